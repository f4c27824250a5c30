"""Plots of word classes: their predictive power beside chance, and their tree."""

from collections.abc import Hashable, Sequence
from itertools import cycle
from textwrap import fill
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from skcausal_ling.report._axes import as_text, clip, new_axes

_MEASURES = {
    "c_index": ("C in sample", "chance_c_index"),
    "heldout_c_index": ("C on held-out words", "heldout_chance_c_index"),
}
# Lines differ in marker and dashes as well as in colour, so that they survive greyscale.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#000000", "#CC79A7")
_MARKERS = "os^vDPX<>"
_DASHES = ("-", "--", "-.", ":")


class ClassSearchDisplay:
    """C against the number of classes, a line for each context, with the line of chance.

    These are Levshina and Heylen's Figures 2 to 4 and, for several slots, their Figure 5.

    Parameters
    ----------
    results : DataFrame
        ``SemanticClassesCV.cv_results_``, or the result of `score_combined_classes`.
    x : label, default="n_clusters"
        The column for the horizontal axis. For combined classes, name a slot.
    chosen : int, optional
        The position of a row to ring.

    Attributes
    ----------
    ax_, figure_ : matplotlib Axes and Figure
    lines_ : dict
        Each legend entry's line.
    chance_line_ : Line2D
        The mean C of shuffled classes. A grey band spans the lines' own chance levels.

    Examples
    --------
    >>> from skcausal_ling import SemanticClassesCV
    >>> from skcausal_ling.datasets import make_corpus
    >>> from skcausal_ling.semantics import make_space
    >>> data = make_corpus(n_occurrences=500, n_verbs=40, random_state=0)
    >>> search = SemanticClassesCV(make_space(data.corpus, pos="VERB"), n_clusters=[2, 4, 8])
    >>> _ = search.fit(data.frame[["verb"]], data.frame["construction"])
    >>> ClassSearchDisplay.from_estimator(search, measure="heldout_c_index").ax_.get_ylabel()
    'C on held-out words'
    """

    def __init__(
        self, results: pd.DataFrame, *, x: Hashable = "n_clusters", chosen: int | None = None
    ) -> None:
        self.results = results
        self.x = x
        self.chosen = chosen

    @classmethod
    def from_estimator(cls, search: Any, *, measure: str = "c_index", ax: Any = None) -> Self:
        """Plot a fitted `SemanticClassesCV`, and ring its choice."""
        check_is_fitted(search, "cv_results_")
        return cls(search.cv_results_, chosen=search.best_index_).plot(ax, measure=measure)

    @classmethod
    def from_results(
        cls,
        results: pd.DataFrame,
        *,
        x: Hashable = "n_clusters",
        measure: str = "c_index",
        ax: Any = None,
    ) -> Self:
        """Plot a table of results, or some of its rows."""
        return cls(results, x=x).plot(ax, measure=measure)

    def plot(self, ax: Any = None, *, measure: str = "c_index") -> Self:
        """Draw ``measure``, ``"c_index"`` or ``"heldout_c_index"``, on ``ax`` or a new figure."""
        if measure not in _MEASURES:
            raise ValueError(f"measure must be one of {list(_MEASURES)}, got {measure!r}.")
        title, chance_column = _MEASURES[measure]
        points = self._points()
        self.ax_ = ax = ax or new_axes(8, 4.5)
        self.figure_, self.lines_ = ax.figure, {}

        styles = zip(cycle(_COLOURS), cycle(_MARKERS), cycle(_DASHES))
        for name, line in points.groupby("line", sort=False):
            colour, marker, dashes = next(styles)
            (self.lines_[name],) = ax.plot(
                *line.sort_values("x")[["x", measure]].to_numpy().T,
                color=colour,
                marker=marker,
                linestyle=dashes,
                linewidth=1,
                markersize=4,
            )
        chance = points.groupby("x")[chance_column].agg(["min", "mean", "max"])
        ax.fill_between(chance.index, chance["min"], chance["max"], color="0.9", zorder=0)
        (self.chance_line_,) = ax.plot(chance["mean"], color="0.3", alpha=0.55, linewidth=4)
        legend = [*self.lines_.items(), ("chance (shuffled classes)", self.chance_line_)]
        if self.chosen is not None:
            best = points.iloc[self.chosen]
            error = best["heldout_std_error"] if measure == "heldout_c_index" else None
            ring = ax.errorbar(
                best["x"], best[measure], error, fmt="ko", ms=12, mfc="none", capsize=3, zorder=3
            )
            legend.append(("chosen" if error is None else "chosen, ± standard error", ring))

        slot = "" if self.x == "n_clusters" else f" of {self.x}"
        ax.set(xlabel=as_text(f"Number of classes{slot}"), ylabel=title)
        ax.locator_params(axis="x", integer=True)
        ax.spines[["top", "right"]].set_visible(False)
        ax.legend(
            [handle for _, handle in legend],
            # The space keeps matplotlib 3.8 from dropping a name that starts with an underscore.
            [" " + as_text(fill(name, 32, max_lines=3)) for name, _ in legend],
            loc="upper left",
            bbox_to_anchor=(1, 1),
            ncols=1 + len(legend) // 21,
            frameon=False,
            fontsize="small",
            handlelength=3,
        )
        return self

    def _points(self) -> pd.DataFrame:
        """The results, with each row's place on the axis and the name of its line."""
        settings = self.results.columns[: self.results.columns.get_loc("c_index")].tolist()
        if self.x not in settings:
            raise ValueError(f"x must be one of {settings}, got {self.x!r}.")
        places, names = [], []
        for row in self.results[settings].to_dict("records"):
            *coarser, finest = np.atleast_1d(row.pop(self.x)).tolist()
            parts = [
                str(value) if key == "context" else f"{key} {value}" for key, value in row.items()
            ]
            places.append(finest)
            names.append(", ".join(parts + [f"with level {k}" for k in coarser]) or "classes")
        return self.results.assign(x=places, line=names)


class DendrogramDisplay:
    """The tree of a set of classes, lying on its side so that long names can be read.

    Parameters
    ----------
    tree : CosineAgglomerative
        Fitted. It is drawn down to as many branches as there are ``names``.
    names : list of str
        The name of each class of ``tree.cut(len(names))``.

    Attributes
    ----------
    ax_, figure_ : matplotlib Axes and Figure
    lines_ : list of Line2D
        One for each merge.

    Examples
    --------
    >>> from skcausal_ling import SemanticClasses
    >>> from skcausal_ling.datasets import make_corpus
    >>> from skcausal_ling.semantics import make_space
    >>> data = make_corpus(n_occurrences=500, n_verbs=40, random_state=0)
    >>> classes = SemanticClasses(make_space(data.corpus, pos="VERB", n_clusters=4))
    >>> len(DendrogramDisplay.from_estimator(classes.fit(data.frame[["verb"]])).lines_)
    3
    """

    def __init__(self, tree: Any, names: Sequence[str]) -> None:
        self.tree = tree
        self.names = names

    @classmethod
    def from_estimator(cls, classes: Any, *, words: bool = False, ax: Any = None) -> Self:
        """Plot a fitted `SemanticClasses` or `SemanticClassesCV`, down to classes or ``words``."""
        check_is_fitted(classes)
        tree = classes.space_[-1]
        if not hasattr(tree, "linkage_matrix_"):
            raise TypeError(f"{tree} has no tree to draw; end the space in CosineAgglomerative.")
        if words:
            leaves = pd.Series(classes.words_).groupby(tree.cut(len(classes.words_)))
            return cls(tree, leaves.agg(", ".join).tolist()).plot(ax)
        sizes = pd.Series(classes.mapping_).value_counts()
        names = [f"{clip(name, 55)} ({sizes[name]})" for name in classes.class_names_]
        return cls(tree, names).plot(ax)

    def plot(self, ax: Any = None) -> Self:
        """Draw on ``ax``, or on a new figure that grows with the number of names."""
        matrix, leaves, k = self.tree.linkage_matrix_, self.tree.leaves_, len(self.names)
        n = len(matrix) + 1
        if not 1 <= k <= min(n, 1000):
            raise ValueError(f"This tree can be drawn with 1 to {min(n, 1000)} names, not {k}.")
        self.ax_ = ax = ax or new_axes(8, 1.2 + 0.2 * k)
        self.figure_, self.lines_ = ax.figure, []

        place, height = np.zeros(2 * n - 1), np.zeros(2 * n - 1)
        place[leaves[leaves >= 0]] = self.tree.cut(k)[leaves >= 0]
        for node, (a, b) in enumerate(matrix[:, :2].astype(int), start=n):
            place[node] = (place[a] + place[b]) / 2
            if node >= 2 * n - k:
                height[node] = matrix[node - n, 2]
                bracket = height[[a, node, node, b]], place[[a, a, b, b]]
                self.lines_ += ax.plot(*bracket, color="black", linewidth=1)

        names = [as_text(clip(str(name), 70)) for name in self.names]
        ax.set_yticks(range(k), names, fontsize="small")
        ax.set(xlim=(1.03 * height.max() or 1, 0), ylim=(k - 0.5, -0.5))
        ax.set_xlabel("Ward distance" if self.tree.linkage == "ward" else "Cosine distance")
        ax.yaxis.tick_right()
        ax.tick_params(axis="y", length=0)
        ax.spines[["top", "left", "right"]].set_visible(False)
        return self
