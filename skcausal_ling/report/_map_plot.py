"""The map of words or occurrences: its dots, its labels, and its drawing."""

from collections.abc import Iterator
from itertools import cycle
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from skcausal_ling.report._axes import BLUE, ORANGE, Display, as_text, clip
from skcausal_ling.semantics import semantic_map

FONT_SIZE = 8  # All lengths here are in points.
_COLOURS = (ORANGE, BLUE, "#009E73", "#CC79A7", "#E6A800", "#56B4E9", "#000000")
_MIXED = np.array([0.75, 0.75, 0.75])


class Label(NamedTuple):
    """A point's label, with the place of its lower left corner relative to the point."""

    point: int
    text: str
    dx: float
    dy: float


class SemanticMapDisplay(Display):
    """Words or occurrences in two dimensions, coloured by construction.

    A word's dot grows with its rows, and is greyer the more evenly they divide among the
    constructions. Labels go to the most frequent words first, and never overlap.

    Parameters
    ----------
    points : DataFrame
        From `semantic_map`.
    max_labels : int, default=80

    Attributes
    ----------
    ax_, figure_ : matplotlib Axes and Figure
    dots_ : dict
        The collection of dots of each construction.
    labels_ : list of Annotation

    Examples
    --------
    >>> from skcausal_ling import SemanticClasses
    >>> from skcausal_ling.semantics import make_space
    >>> space = make_space(vectors={"dog": [1, 0], "fox": [2, 1], "ice": [0, 2]}, n_clusters=2)
    >>> words = ["dog", "ice", "dog", "fox"]
    >>> display = SemanticMapDisplay.from_estimator(SemanticClasses(space).fit(words), words)
    >>> [label.get_text() for label in display.labels_]
    ['dog', 'fox', 'ice']
    """

    figsize = (8, 6)

    def __init__(self, points: pd.DataFrame, *, max_labels: int = 80) -> None:
        self.points = points
        self.max_labels = max_labels

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any,
        y: ArrayLike | None = None,
        *,
        max_labels: int = 80,
        ax: Any = None,
        **options: Any,
    ) -> Self:
        """Map the words or rows of ``X``. The ``options`` are those of `semantic_map`."""
        return cls(semantic_map(estimator, X, y, **options), max_labels=max_labels).plot(ax)

    def _draw(self, ax: Any) -> None:
        dots, self.dots_ = styled(self.points), {}
        for (name, own), marker in zip(dots.groupby("construction"), cycle("o^sDvPX")):
            self.dots_[name] = ax.scatter(
                own["x"], own["y"], (2 * own["radius"]) ** 2, own["colour"], marker=marker, lw=0
            )
        key = palette(self.points)
        if any(key):
            names = [" " + as_text(clip(name, 30)) for name in key]
            legend = ax.legend(
                self.dots_.values(), names, loc="upper left", bbox_to_anchor=(1, 1), frameon=False
            )
            for handle, colour in zip(legend.legend_handles, key.values(), strict=True):
                handle.set(color=colour, sizes=[40])
        ax.set_axis_off()
        ax.margins(0.06)
        ax.figure.draw_without_rendering()  # Labels are placed in the final layout.
        to_points = 72 / ax.figure.dpi
        places = (ax.transData.transform(dots[["x", "y"]].to_numpy()) - ax.bbox.min) * to_points
        self.labels_ = [
            ax.annotate(
                as_text(label.text),
                dots[["x", "y"]].iloc[label.point].tolist(),
                (label.dx, label.dy),
                textcoords="offset points",
                va="bottom",
                fontsize=FONT_SIZE,
                in_layout=False,
                bbox={"facecolor": "white", "alpha": 0.6, "lw": 0, "pad": 0},
            )
            for label in place_labels(dots, places, ax.bbox.size * to_points, self.max_labels)
        ]


def palette(points: pd.DataFrame) -> dict[str, str]:
    return dict(zip(sorted(set(points["construction"])), cycle(_COLOURS)))


def styled(points: pd.DataFrame) -> pd.DataFrame:
    """The points with their ``colour`` and ``radius``."""
    from matplotlib.colors import to_hex, to_rgba_array

    colours = palette(points)
    pure = to_rgba_array([colours[name] for name in points["construction"]])[:, :3]
    purity = np.clip(2 * points[["share"]].to_numpy() - 1, 0, 1)
    return points.assign(
        colour=list(map(to_hex, purity * pure + (1 - purity) * _MIXED)),
        radius=np.minimum(2.2 + 0.8 * np.log(points["n_rows"]), 7),
    )


def place_labels(dots: pd.DataFrame, places: NDArray, size: NDArray, limit: int) -> Iterator[Label]:
    """Give each label, the most frequent first, the first free place beside its dot."""
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import text_to_path

    font, height = FontProperties(size=FONT_SIZE), 1.4 * FONT_SIZE
    taken = np.empty((0, 2, 2))
    # Of the occurrences of one word, the one in their middle is labelled.
    frame = pd.DataFrame(places).assign(label=dots["label"].to_numpy())
    gaps = ((places - frame.groupby("label").transform("median")) ** 2).sum(axis=1)
    frequent = dots.groupby("label", sort=False)["n_rows"].sum()
    middles = gaps.groupby(frame["label"]).idxmin()
    for label in frequent.sort_values(ascending=False, kind="stable").index[: 4 * limit]:
        point, text = middles[label], clip(" ".join(str(label).split()), 32)
        width = 1.05 * text_to_path.get_text_width_height_descent(text, font, False)[0] + 2
        gap = dots["radius"].iloc[point] + 1
        beside = [(gap, -height / 2), (-gap - width, -height / 2)]
        for offset in [*beside, (-width / 2, gap), (-width / 2, -gap - height)]:
            low = places[point] + offset
            high = np.add(low, (width, height))
            overlaps = ((low < taken[:, 1]) & (high > taken[:, 0])).all(axis=1).any()
            if len(taken) < limit and not overlaps and (low >= 0).all() and (high <= size).all():
                taken = np.append(taken, [[low, high]], axis=0)
                yield Label(point, text, *offset)
                break


def for_page(points: pd.DataFrame) -> dict[str, Any]:
    """What ``templates/map.html`` draws: dots and labels, placed from the top left corner."""
    dots, size = styled(points), np.array([600.0, 420.0])
    places = dots[["x", "y"]].to_numpy()
    places = size * (0.05 + 0.9 * (places - places.min(0)) / np.maximum(np.ptp(places, 0), 1e-12))
    labels = [
        (label.text, places[label.point, 0] + label.dx, size[1] - places[label.point, 1] - label.dy)
        for label in place_labels(dots, places, size, 80)
    ]
    return {
        "size": size.tolist(),
        "font_size": FONT_SIZE,
        "dots": dots.assign(x=places[:, 0], y=size[1] - places[:, 1]).to_dict("records"),
        "labels": labels,
        "key": palette(points),
    }
