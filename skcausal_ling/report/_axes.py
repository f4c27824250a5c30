"""What all plots share: new axes, and labels that stay plain text and fit."""

from textwrap import fill
from typing import Any, Self

BLUE, ORANGE = "#0B5394", "#D55E00"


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
