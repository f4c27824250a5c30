"""Plots with a row for each estimate and its interval: effects, importance and preferences."""

from collections.abc import Hashable, Iterable
from typing import Any, Self

import numpy as np
import pandas as pd

from skcausal_ling.report._answers import preference_style, with_measure
from skcausal_ling.report._axes import ORANGE, Display, in_legend, legend_above, look, wrapped
from skcausal_ling.report._caveats import tags
from skcausal_ling.report._reading import check_effects, contrast_rows, of_outcome, shows_overlap
from skcausal_ling.report._tables import by_name
from skcausal_ling.report._wording import Style, label, p_clause, versus

MAX_ROWS = 200
_LABEL_WIDTH = 42
_NUMBERS = ["estimate", "ci_low", "ci_high"]


class _Intervals(Display):
    """Subclasses give the rows with `_arrange`, and label the axis."""

    def _arrange(
        self, rows: pd.DataFrame, names: list[str], style: Style, bands: Iterable, heading: str = ""
    ) -> None:
        """Rows about several labels that are otherwise alike share a line. Lines are shaded by
        turns, as ``bands`` changes."""
        if not len(rows):
            raise ValueError("The table has no rows to plot.")
        self._rows, self._style, self._heading = (
            rows,
            style,
            "\n".join(wrapped(line, 38) for line in heading.splitlines()),
        )
        self._series, self._outcomes = np.zeros(len(rows), int), [None]
        self._line = np.arange(len(rows))
        if style.outcome is None:
            self._series, self._outcomes = pd.factorize(rows["outcome"], use_na_sentinel=False)
            keys = [key for key in ("variable", "level", "reference", "subgroup") if key in rows]
            self._line = rows.groupby(keys, sort=False).ngroup().to_numpy()
        first = np.unique(self._line, return_index=True)[1]
        if len(first) > MAX_ROWS:
            raise ValueError(f"A plot shows at most {MAX_ROWS} rows, not {len(first)}. Pass some.")
        self._names = [names[row] for row in first]
        self._bands = pd.factorize(pd.Series(list(bands), dtype=object))[0][first]
        least = 0.42 * len(self._outcomes)
        self._heights = np.array([max(1 + 0.6 * name.count("\n"), least) for name in self._names])
        width = 3.4 + 0.065 * max(len(line) for name in self._names for line in name.split("\n"))
        width += 0.7 * (style.outcome is None)
        above = 0.2 * len(self._heading.splitlines()) + 0.2 * ((len(self._outcomes) + 2) // 4)
        self.figsize = (width, 1 + above + 0.23 * self._heights.sum())

    def _draw(self, ax: Any) -> None:
        rows, style, n = self._rows, self._style, len(self._outcomes)
        bottoms = self._heights.cumsum()
        middles = bottoms - self._heights / 2
        y = middles[self._line] + 0.36 * (self._series - (n - 1) / 2)
        beside = shows_overlap(rows).to_numpy() & (n == 1)
        unit = 100 if style.in_points else 1
        ax.axvline(style.null, color="0.45", linewidth=0.8)
        for k, outcome in enumerate(self._outcomes):
            own, name = self._series == k, in_legend(label(outcome)) if n > 1 else "all contexts"
            _marks(ax, unit * rows[_NUMBERS][own], (y - 0.19 * beside)[own], label=name, **look(k))
        if beside.any():
            shared = unit * rows[[f"overlap_{name}" for name in _NUMBERS]][beside]
            diamond = {"color": ORANGE, "marker": "D", "mfc": "white"}
            _marks(ax, shared, y[beside] + 0.19, label="where both levels occur", **diamond)
        if beside.any() or n > 1:
            legend_above(ax, 4)
        note = {"va": "center", "style": "italic", "size": "small", "color": "0.3"}
        for line in np.flatnonzero(np.bincount(self._line, rows["estimate"].notna()) == 0):
            status = rows["status"].to_numpy()[self._line == line][0].replace("_", " ")
            ax.text(0.02, middles[line], status, transform=ax.get_yaxis_transform(), **note)
        shaded = self._bands % 2 == 0
        for band in np.split(np.arange(len(shaded)), np.flatnonzero(np.diff(shaded)) + 1):
            if shaded[band[0]] and not shaded.all():
                top = bottoms[band[0]] - self._heights[band[0]]
                ax.axhspan(top, bottoms[band[-1]], fc="0.95", lw=0, zorder=0)
        ax.set_yticks(middles, self._names, fontsize=9)
        ax.set_ylim(bottoms[-1], 0)
        legend_lines = (n + 3) // 4 if ax.get_legend() else 0
        ax.set_title(self._heading, fontsize="medium", pad=6 + 14 * legend_lines)
        ax.tick_params(axis="y", length=0)
        ax.spines["left"].set_visible(False)
        self._label_axis(ax)

    def _label_axis(self, ax: Any) -> None:
        effect_axis(ax, "x", self._style, 36 + 4 * (self._style.outcome is None))


class ForestDisplay(_Intervals):
    """Each level's effect against its reference, and each number's high value against its low one.

    Where overlap is poor, a hollow diamond adds the effect among the contexts in which both
    levels occur. Three or more labels get a mark each, and ordered labels one for the mean rank.

    Parameters
    ----------
    summary : DataFrame
        An effect estimator's ``summary``, or some of its rows. Terms of curves are left out.
    pos_label : label, default=None
        What to call the outcome; by default what the summary calls it.
    scale, confidence
        Those that the summary was made with.

    Attributes
    ----------
    ax_, figure_ : matplotlib Axes and Figure

    Examples
    --------
    >>> from skcausal_ling import TMLEEffect
    >>> from skcausal_ling.datasets import make_alternation
    >>> sim = make_alternation(300, random_state=0)
    >>> effect = TMLEEffect("recipient_access").fit(sim.data, sim.target)
    >>> print(ForestDisplay.from_estimator(effect).ax_.get_xlabel())
    Change in the probability of PD
    (points, 95% CI)
    """

    def __init__(
        self,
        summary: pd.DataFrame,
        *,
        pos_label: Any = None,
        scale: str = "difference",
        confidence: float = 0.95,
    ) -> None:
        style = Style.of(summary, scale, confidence)
        if pos_label is not None and style.outcome is not None:
            style = style.about(pos_label)
        rows = self.summary = contrast_rows(style.select(summary)).reset_index(drop=True)
        if not len(rows):
            raise ValueError(
                "The summary has no comparisons. For a curve's terms, use CurveDisplay."
            )
        heading, names = "", [_comparison(row) for row in rows.itertuples()]
        if rows["level"].nunique() > 1 and rows[["variable", "reference"]].nunique().max() == 1:
            heading = f"{rows['variable'][0]}, against {label(rows['reference'][0])}"
            names = [wrapped(label(level), _LABEL_WIDTH) for level in rows["level"]]
        names = _tagged(names, rows, shows_overlap(rows) & (style.outcome is not None))
        self._arrange(rows, names, style, rows["variable"], heading)

    @classmethod
    def from_estimator(
        cls, effects: Any, *, scale: str = "difference", confidence: float = 0.95, ax: Any = None
    ) -> Self:
        """Plot a fitted effect estimator."""
        summary = check_effects(effects).summary(scale, confidence)
        return cls(summary, scale=scale, confidence=confidence).plot(ax)


class InteractionDisplay(_Intervals):
    """One variable's effect at each value of another, or within each subgroup.

    Parameters
    ----------
    table : DataFrame
        An effect estimator's ``interaction``, or one variable's rows of its ``subgroups``.
    by : str, default="subgroup"
        The other column's name.
    scale, confidence
        Those that the table was made with.

    Attributes
    ----------
    ax_, figure_ : matplotlib Axes and Figure

    See Also
    --------
    TrendDisplay : The effect along a number.

    Examples
    --------
    >>> from skcausal_ling import VariableEffects
    >>> from skcausal_ling.datasets import make_alternation
    >>> sim = make_alternation(300, random_state=0)
    >>> effects = VariableEffects().fit(sim.data, sim.target)
    >>> display = InteractionDisplay.from_estimator(effects, "theme_length", "modality")
    >>> [name.get_text() for name in display.ax_.get_yticklabels()]
    ['modality = spoken...', 'modality = written...']
    """

    def __init__(
        self,
        table: pd.DataFrame,
        *,
        by: Hashable = "subgroup",
        scale: str = "difference",
        confidence: float = 0.95,
    ) -> None:
        style = Style.of(table, scale, confidence)
        rows = contrast_rows(style.select(table))
        levels = pd.factorize(rows["level"])[0]
        rows = self.table = rows.iloc[levels.argsort(kind="stable")]
        heading = "".join(map(str, rows["variable"][:1]))
        names = [f"{by} = {label(value)}" for value in rows["subgroup"]]
        if levels.any():
            names = [
                f"{versus(row)}, {name}" for row, name in zip(rows.itertuples(), names, strict=True)
            ]
        elif len(rows):
            heading += f": {versus(next(rows.itertuples()))}"
            if style.outcome is not None and pd.notna(p := rows["p_difference"].max()):
                heading += f"\n(for a difference, {p_clause(p)})"
        names = _tagged([wrapped(name, _LABEL_WIDTH) for name in names], rows)
        self._arrange(
            rows.drop(columns="overlap_estimate", errors="ignore"),
            names,
            style,
            rows["level"],
            heading,
        )

    @classmethod
    def from_estimator(
        cls,
        effects: Any,
        a: Hashable,
        b: Hashable,
        *,
        scale: str = "difference",
        confidence: float = 0.95,
        ax: Any = None,
    ) -> Self:
        """Plot the effect of ``a`` with ``b`` set to each of its values."""
        table = check_effects(effects).interaction(a, b, scale, confidence)
        return cls(table, by=b, scale=scale, confidence=confidence).plot(ax)

    @classmethod
    def from_subgroups(
        cls,
        effects: Any,
        variable: Hashable = None,
        *,
        scale: str = "difference",
        confidence: float = 0.95,
        ax: Any = None,
    ) -> Self:
        """Plot the effect of ``variable`` within each subgroup of an estimator with ``by``."""
        table = one_variable(check_effects(effects).subgroups(scale, confidence), variable)
        return cls(table, by=by_name(effects), scale=scale, confidence=confidence).plot(ax)


class ImportanceDisplay(_Intervals):
    """The columns in the order of their importance, with its interval.

    Parameters
    ----------
    importance : DataFrame
        An effect estimator's ``importance``, or some of its rows.
    confidence : float, default=0.95
        The level that it was made with.

    Attributes
    ----------
    ax_, figure_ : matplotlib Axes and Figure

    Examples
    --------
    >>> from skcausal_ling import VariableEffects
    >>> from skcausal_ling.datasets import make_alternation
    >>> sim = make_alternation(300, random_state=0)
    >>> effects = VariableEffects().fit(sim.data, sim.target)
    >>> print(ImportanceDisplay.from_estimator(effects).ax_.get_xlabel())
    Variance that only it explains
    (%, 95% CI)
    """

    def __init__(self, importance: pd.DataFrame, *, confidence: float = 0.95) -> None:
        self.importance = importance
        names = [wrapped(name, 30) for name in importance["variable"]]
        self._arrange(importance, names, Style(confidence=confidence), range(len(names)))
        self.figsize = (self.figsize[0] - 0.6, self.figsize[1])

    @classmethod
    def from_estimator(cls, effects: Any, *, confidence: float = 0.95, ax: Any = None) -> Self:
        """Plot a fitted effect estimator's columns; of very many, the first 200."""
        rows = check_effects(effects).importance(confidence)
        return cls(rows[:MAX_ROWS], confidence=confidence).plot(ax)

    def _label_axis(self, ax: Any) -> None:
        ax.set_xlabel(f"Variance that only it explains\n(%, {self._style.ci})")


class PreferenceDisplay(_Intervals):
    """The verbs, speakers or other levels that lean furthest towards an outcome and away from it.

    Parameters
    ----------
    preferences : DataFrame
        An effect estimator's ``preferences``.
    column : str, default=""
        The column whose levels they are.
    outcome : label, default=None
        Of three or more labels, the one to show; by default the first.
    n_levels : int, default=30
        The most levels to show: half of them from each end.
    confidence : float, default=0.95
        The level that the table was made with.

    Attributes
    ----------
    ax_, figure_ : matplotlib Axes and Figure

    Examples
    --------
    >>> from skcausal_ling import VariableEffects
    >>> from skcausal_ling.datasets import make_alternation
    >>> sim = make_alternation(300, random_state=0)
    >>> effects = VariableEffects().fit(sim.data, sim.target, groups=sim.groups)
    >>> display = PreferenceDisplay.from_estimator(effects, "speaker", n_levels=6)
    >>> len(display.ax_.get_yticklabels())
    6
    """

    def __init__(
        self,
        preferences: pd.DataFrame,
        *,
        column: Hashable = "",
        outcome: Any = None,
        n_levels: int = 30,
        confidence: float = 0.95,
    ) -> None:
        outcomes = preferences["outcome"].unique().tolist()
        if outcome is not None and outcome not in outcomes:
            raise ValueError(f"outcome={outcome!r} must be one of {outcomes}.")
        every = of_outcome(preferences, outcomes[0] if outcome is None else outcome)
        rows = self.preferences = both_ends(every, n_levels)
        names = [
            f"{wrapped(label(row.level), 30)} ({row.n_rows:,.0f})" for row in rows.itertuples()
        ]
        heading = str(column) + f" ({len(rows)} of {len(every):,} levels)" * (
            len(rows) < len(every)
        )
        bands = (np.arange(len(rows)) >= (len(rows) + 1) // 2) & (len(rows) < len(every))
        self._arrange(rows, names, preference_style(rows, confidence), bands, heading)

    @classmethod
    def from_estimator(
        cls,
        effects: Any,
        column: Hashable,
        *,
        outcome: Any = None,
        n_levels: int = 30,
        confidence: float = 0.95,
        ax: Any = None,
    ) -> Self:
        """Plot the levels of a factor or a group. The numbers in brackets are their rows."""
        rows = with_measure(effects, check_effects(effects).preferences(column, confidence))
        options = {"outcome": outcome, "n_levels": n_levels, "confidence": confidence}
        return cls(rows, column=column, **options).plot(ax)


def both_ends(preferences: pd.DataFrame, n: int) -> pd.DataFrame:
    """Each outcome's first and last rows, at most ``n`` in all."""
    parts = preferences.groupby("outcome", sort=False)
    return preferences[(parts.cumcount() < n - n // 2) | (parts.cumcount(ascending=False) < n // 2)]


def one_variable(rows: pd.DataFrame, variable: Hashable) -> pd.DataFrame:
    """A variable's comparisons; without a name, those of the only one."""
    rows = contrast_rows(rows)
    names = rows["variable"].unique().tolist()
    if variable not in names and (variable is not None or len(names) != 1):
        raise ValueError(f"variable={variable!r} must be one of {names}.")
    return rows if variable is None else rows[rows["variable"] == variable]


def effect_axis(ax: Any, axis: str, style: Style, width: int, is_band: bool = False) -> None:
    """Label an axis of effects with their scale. Ratios get a log axis."""
    unit = "model-based" if style.scale == "log_odds" else style.scale_name
    what = "Effect on" if style.is_ratio else "Change in"
    interval = style.ci.replace("CI", "band") if is_band else style.ci
    lines = (wrapped(f"{what} {style.target}", width), wrapped(f"({unit}, {interval})", width))
    ax.set(**{f"{axis}label": "\n".join(lines)})
    if style.is_ratio:
        getattr(ax, f"set_{axis}scale")("log", base=2)
        getattr(ax, f"{axis}axis").set_major_formatter("{x:.3g}")


def _comparison(row: Any) -> str:
    if len(line := f"{row.variable}: {versus(row)}") <= _LABEL_WIDTH:
        return wrapped(line, _LABEL_WIDTH)
    return f"{wrapped(row.variable, _LABEL_WIDTH)}:\n{wrapped(versus(row), _LABEL_WIDTH)}"


def _tagged(names: list[str], rows: pd.DataFrame, overlap_shown: Any = False) -> list[str]:
    """Add each estimate's caveats to its name."""
    tagged = []
    for name, own, estimate in zip(names, tags(rows, overlap_shown), rows["estimate"], strict=True):
        note = f"({', '.join(own)})" if own and pd.notna(estimate) else ""
        fits = len(name.rpartition("\n")[2]) + len(note) < _LABEL_WIDTH
        tagged.append((name + (" " if fits else "\n") + note).rstrip())
    return tagged


def _marks(ax: Any, values: pd.DataFrame, y: np.ndarray, **looks: Any) -> None:
    estimate, low, high = values.to_numpy().T
    ax.hlines(y, low, high, color=looks["color"], linewidth=1.3)
    ax.plot(estimate, y, linestyle="", ms=4.5, **looks)
