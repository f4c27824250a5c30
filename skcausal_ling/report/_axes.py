"""What all plots share: new axes, and labels that stay plain text and fit."""

import datetime as dt
from textwrap import fill
from typing import Any, Self

import numpy as np
import pandas as pd

from skcausal_ling.roles import as_numbers, format_value

BLUE, ORANGE = "#0B5394", "#D55E00"
# Okabe and Ito's colours, which colour-blind readers tell apart.
_COLOURS = [BLUE, ORANGE, "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "black"]


class Display:
    """Subclasses give ``figsize`` and draw themselves."""

    figsize: tuple[float, float] = (5, 3.6)

    def plot(self, ax: Any = None) -> Self:
        """Draw on ``ax``, or on a new figure of size ``figsize``."""
        self.ax_ = new_axes(*self.figsize) if ax is None else ax
        self.figure_ = self.ax_.figure
        self.ax_.spines[["top", "right"]].set_visible(False)
        self._draw(self.ax_)
        return self

    def _draw(self, ax: Any) -> None:
        raise NotImplementedError


def new_axes(width: float, height: float) -> Any:
    import matplotlib.pyplot as plt

    return plt.subplots(figsize=(width, height), layout="constrained")[1]


def as_text(label: str) -> str:
    """Keep matplotlib from reading a word as mathematics."""
    return label.replace("$", r"\$")


def clip(label: str, width: int = 55) -> str:
    return label if len(label) <= width else label[: width - 1] + "…"


def wrapped(label: object, width: int = 44, lines: int = 2) -> str:
    """A label on a few lines. One that is too long loses its middle, since ends tell most."""
    text, half = " ".join(str(label).split()), (width * lines - width // 4) // 2
    if len(text) > 2 * half + 1 and len(text) > width:
        text = f"{text[:half]}…{text[-half:]}"
    return as_text(fill(text, width))


def look(k: int) -> dict[str, Any]:
    """The colour and marker of the k-th series. The first 56 all differ."""
    return {"color": _COLOURS[k % 7], "marker": "os^vPX<>"[k % 8]}


def on_x_axis(ax: Any, values: pd.Series) -> np.ndarray:
    """The places of numbers, dates or durations, on an axis that is labelled in kind."""
    first, x = values.iloc[0], as_numbers(pd.Series(values.tolist()))
    if isinstance(first, dt.date):  # matplotlib too counts days from 1970
        from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

        locator = AutoDateLocator(getattr(first, "tzinfo", None), minticks=3, maxticks=7)
        ax.xaxis.set_major_locator(locator)
        ax.xaxis.set_major_formatter(ConciseDateFormatter(locator, locator.tz))
    elif isinstance(first, dt.timedelta | dt.time):
        ax.xaxis.set_major_formatter(lambda s, _: format_value(dt.timedelta(seconds=s)))
        ax.locator_params(axis="x", nbins=4)
    else:
        ax.locator_params(axis="x", nbins=6, integer=bool(np.ptp(x) > 3 and x[0] % 1 == 0))
        ax.ticklabel_format(axis="x", useOffset=False)
    return x


def legend_above(ax: Any, columns: int = 3) -> None:
    tight = {"borderaxespad": 0.1, "columnspacing": 1, "handletextpad": 0.3, "handlelength": 1.2}
    place = {"loc": "lower right", "bbox_to_anchor": (1, 1), "ncols": columns}
    ax.legend(frameon=False, fontsize="small", **place, **tight)


def in_legend(text: str) -> str:
    """The space keeps matplotlib from hiding a label that starts with an underscore."""
    return " " + as_text(clip(text, 32))
