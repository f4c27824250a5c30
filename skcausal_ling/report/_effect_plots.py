"""Plots of effects: the forest, a numeric variable's curve, and overlap."""

from collections.abc import Hashable
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from skcausal_ling.report._axes import BLUE, ORANGE, Display, wrapped
from skcausal_ling.report._reading import (
    check_effects,
    contrast_rows,
    curve_at,
    shows_overlap,
    usual_range,
)
from skcausal_ling.report._wording import SCALE_NAMES, Style

MAX_FOREST_ROWS = 200
_LABEL_WIDTH = 46


class ForestDisplay(Display):
    """Each level's effect against its reference, with its interval.

    Where overlap is poor, a hollow diamond adds the effect among the contexts in which both
    levels occur.

    Parameters
    ----------
    summary : DataFrame
        An effect estimator's ``summary``, or some of its rows. Terms of curves are left out.
    pos_label : label, default="the outcome"
        The outcome whose probability is explained.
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
    >>> ForestDisplay.from_estimator(effect).ax_.get_xlabel()
    'Change in the probability of PD (points, 95% CI)'
    """

    def __init__(
        self,
        summary: pd.DataFrame,
        *,
        pos_label: Any = "the outcome",
        scale: str = "difference",
        confidence: float = 0.95,
    ) -> None:
        self.summary = contrast_rows(summary).reset_index(drop=True)
        self.pos_label = pos_label
        self.scale = scale
        self.confidence = confidence
        if not 0 < len(self.summary) <= MAX_FOREST_ROWS:
            raise ValueError(
                f"A forest shows 1 to {MAX_FOREST_ROWS} comparisons of levels, and the summary has "
                f"{len(self.summary)}. Pass some of its rows; for numbers, use CurveDisplay."
            )
        self._labels = [_contrast_label(row) for row in self.summary.itertuples()]
        self._heading = ""
        if len(self.summary) > 1 and self.summary[["variable", "reference"]].nunique().max() == 1:
            self._labels = [wrapped(level, _LABEL_WIDTH) for level in self.summary["level"]]
            self._heading = "{variable}, against {reference}".format(**self.summary.iloc[0])
        self._heights = np.array([1 + 0.6 * label.count("\n") for label in self._labels])
        self.figsize = (7.5, 1 + 0.4 * bool(self._heading) + 0.27 * self._heights.sum())

    @classmethod
    def from_estimator(
        cls, effects: Any, *, scale: str = "difference", confidence: float = 0.95, ax: Any = None
    ) -> Self:
        """Plot a fitted `VariableEffects` or `TMLEEffect`."""
        summary = check_effects(effects).summary(scale, confidence)
        display = cls(summary, pos_label=effects.pos_label_, scale=scale, confidence=confidence)
        return display.plot(ax)

    def _draw(self, ax: Any) -> None:
        rows, style = self.summary, Style(self.scale, self.confidence)
        bottoms = self._heights.cumsum()
        y = bottoms - self._heights / 2
        beside = shows_overlap(rows).to_numpy()
        unit = 100 if self.scale == "difference" else 1
        average = unit * rows[["estimate", "ci_low", "ci_high"]].to_numpy()
        shared = unit * rows[["overlap_estimate", "overlap_ci_low", "overlap_ci_high"]].to_numpy()
        ax.axvline(style.null, color="0.45", linewidth=0.8)
        _intervals(ax, average, y - 0.19 * beside, BLUE, "o", BLUE, "averaged over all contexts")
        if beside.any():
            label = "where both levels occur (overlap is poor)"
            _intervals(ax, shared[beside], y[beside] + 0.19, ORANGE, "D", "white", label)
            _legend_above(ax)
        for place in y[rows["estimate"].isna()]:
            note = {"va": "center", "style": "italic", "size": "small", "color": "0.3"}
            ax.text(0.02, place, "not identified", transform=ax.get_yaxis_transform(), **note)
        for row in np.flatnonzero(pd.factorize(rows["variable"])[0] % 2 == 0):
            ax.axhspan(bottoms[row] - self._heights[row], bottoms[row], fc="0.95", lw=0, zorder=0)

        ax.set_yticks(y, self._labels, fontsize=9)
        ax.set_ylim(bottoms[-1], 0)
        ax.set_title(wrapped(self._heading, 56), fontsize="medium", pad=6 + 14 * beside.any())
        ax.tick_params(axis="y", length=0)
        ax.spines["left"].set_visible(False)
        title = f"Change in the probability of {self.pos_label} (points, {style.ci})"
        if self.scale != "difference":
            title = f"{SCALE_NAMES[self.scale].capitalize()} of {self.pos_label} ({style.ci})"
            ax.set_xscale("log", base=2)
            ax.xaxis.set_major_formatter("{x:g}")
        ax.set_xlabel(wrapped(title, 56))


class CurveDisplay(Display):
    """The probability of the outcome as a numeric variable changes, all else being equal.

    This is Chambaz and Desagulier's Figure 1. The band is simultaneous. Dots are each value's own
    estimate, free of the working model, and the bars at the foot are the weights h.

    Parameters
    ----------
    curve : DataFrame
        An effect estimator's ``curve``.
    points : DataFrame
        Its ``probabilities`` for the same variable.
    pos_label : label, default="the outcome"
        The outcome whose probability is explained.
    confidence : float, default=0.95
        The level that both tables were made with.

    Attributes
    ----------
    ax_, figure_ : matplotlib Axes and Figure

    Examples
    --------
    >>> from skcausal_ling import MSMTMLE
    >>> from skcausal_ling.datasets import make_alternation
    >>> sim = make_alternation(300, random_state=0)
    >>> effect = MSMTMLE("theme_length").fit(sim.data, sim.target)
    >>> CurveDisplay.from_estimator(effect).ax_.get_xlabel()
    'theme_length'
    """

    def __init__(
        self,
        curve: pd.DataFrame,
        points: pd.DataFrame,
        *,
        pos_label: Any = "the outcome",
        confidence: float = 0.95,
    ) -> None:
        self.curve = curve
        self.points = points
        self.pos_label = pos_label
        self.confidence = confidence

    @classmethod
    def from_estimator(
        cls,
        effects: Any,
        variable: Hashable = None,
        *,
        values: Any = None,
        confidence: float = 0.95,
        ax: Any = None,
    ) -> Self:
        """Plot a fitted `MSMTMLE`, or one ``variable`` of a `VariableEffects`.

        By default the ``values`` span the middle 96% of the rows, so that a long tail does not
        squeeze the rest.
        """
        return cls.prepare(effects, variable, values, confidence).plot(ax)

    @classmethod
    def prepare(cls, effects: Any, variable: Hashable, values: Any, confidence: float) -> Self:
        """As `from_estimator`, without drawing yet."""
        points = check_effects(effects).probabilities(variable, confidence)
        if values is None:
            curve_at(effects, variable, None, confidence)  # says why, if there is no curve
            values = np.linspace(*usual_range(points, 0.96), 60)
        curve = curve_at(effects, variable, sorted(values), confidence)
        return cls(curve, points, pos_label=effects.pos_label_, confidence=confidence)

    def _draw(self, ax: Any) -> None:
        curve, style = self.curve, Style(confidence=self.confidence)
        points = self.points[self.points["level"].between(*curve["value"].iloc[[0, -1]])]
        x, y = points["level"].to_numpy(float), points["estimate"].to_numpy()
        band = f"curve, {100 * self.confidence:g}% band"
        ax.fill_between(curve["value"], curve["ci_low"], curve["ci_high"], fc=BLUE, alpha=0.18)
        ax.plot(curve["value"], curve["estimate"], color=BLUE, linewidth=2, label=band)
        ax.vlines(x, points["ci_low"], points["ci_high"], color="0.25", linewidth=0.7)
        ax.plot(x, y, "o", color="black", mfc="white", ms=4, label=f"each value, {style.ci}")
        if len(points):
            gap = np.diff(x).min() if len(x) > 1 else np.ptp(curve["value"]) / 10
            heights = 0.12 * points["weight"] / self.points["weight"].max()
            width = max(0.7 * gap, np.ptp(curve["value"]) / 100)
            ax.bar(x, heights, width, bottom=-0.14, color="0.62", label="weight")
        ax.axhline(0, color="0.8", linewidth=0.6, zorder=0)
        ax.set(ylim=(-0.14, 1.02), yticks=np.linspace(0, 1, 6))
        ax.yaxis.set_major_formatter("{x:.0%}")
        ax.locator_params(axis="x", integer=bool((x % 1 == 0).all()))
        ax.set_xlabel(wrapped(self.points["variable"].iloc[0]))
        ax.set_ylabel(wrapped(f"Probability of {self.pos_label}", 32))
        _legend_above(ax)


class OverlapDisplay(Display):
    """How likely one level of a variable is, given the other columns, in rows with and without it.

    Only contexts that have rows on both sides of the axis allow a comparison.

    Parameters
    ----------
    propensities : DataFrame
        An effect estimator's ``propensities``.
    variable : label
        The variable's name.
    level : label, default=None
        One of the columns of ``propensities``; by default the one that is most often improbable.

    Attributes
    ----------
    ax_, figure_ : matplotlib Axes and Figure

    Examples
    --------
    >>> from skcausal_ling import TMLEEffect
    >>> from skcausal_ling.datasets import make_alternation
    >>> sim = make_alternation(300, random_state=0)
    >>> effect = TMLEEffect("recipient_access").fit(sim.data, sim.target)
    >>> OverlapDisplay.from_estimator(effect, level="new").ax_.get_title()
    'recipient_access = new'
    """

    figsize = (5, 3.2)

    def __init__(self, propensities: pd.DataFrame, variable: Hashable, level: Any = None) -> None:
        levels = propensities.columns.tolist()
        if len(levels) < 2:
            raise ValueError(f"{variable!r} has no levels to compare, so no overlap to show.")
        if level is None:
            level = levels[int(np.log(propensities + 1e-6).mean().argmin())]
        if level not in levels:
            raise ValueError(f"level={level!r} must be one of {levels[:20]}.")
        self.propensities = propensities
        self.variable = variable
        self.level = level

    @classmethod
    def from_estimator(
        cls, effects: Any, variable: Hashable = None, *, level: Any = None, ax: Any = None
    ) -> Self:
        """Plot one ``variable`` of a fitted effect estimator; one that has only one needs none."""
        propensities = check_effects(effects).propensities(variable)
        name = effects.joint_tests()["variable"].iloc[0] if variable is None else variable
        return cls(propensities, name, level).plot(ax)

    def _draw(self, ax: Any) -> None:
        place = self.propensities.columns.tolist().index(self.level)
        edges = np.linspace(logit(0.0005), logit(0.9995), 31)
        log_odds = logit(self.propensities.iloc[:, place].clip(*expit(edges[[0, -1]] * 0.999)))
        has_level = np.array([level == self.level for level in self.propensities.index])
        sides: list[tuple[np.ndarray, int, dict[str, Any]]] = [
            (has_level, 1, {"fc": BLUE, "label": "rows with it"}),
            (~has_level, -1, {"fc": "0.85", "ec": "0.3", "lw": 0.5, "label": "rows without"}),
        ]
        for rows, sign, look in sides:
            shares = np.histogram(log_odds[rows], edges)[0] / max(rows.sum(), 1)
            ax.stairs(sign * shares, edges, fill=True, **look)
        ax.axhline(0, color="black", linewidth=0.8)
        ax.use_sticky_edges = False
        ticks = [0.001, 0.01, 0.1, 0.5, 0.9, 0.99, 0.999]
        ax.set_xticks(logit(ticks), [f"{100 * tick:g}%" for tick in ticks])
        ax.yaxis.set_major_formatter(lambda share, _: f"{100 * abs(share):.3g}%")
        ax.set(xlabel="Its probability, given the other columns", ylabel="Share of those rows")
        ax.set_title(wrapped(f"{self.variable} = {self.level}", 48), fontsize="medium")
        ax.legend(frameon=False, fontsize="small")


def _contrast_label(row: Any) -> str:
    levels = f"{row.level} vs {row.reference}"
    if len(line := f"{row.variable}: {levels}") <= _LABEL_WIDTH:
        return wrapped(line, _LABEL_WIDTH)
    return f"{wrapped(row.variable, _LABEL_WIDTH)}:\n{wrapped(levels, _LABEL_WIDTH)}"


def _intervals(
    ax: Any, values: np.ndarray, y: np.ndarray, colour: str, marker: str, fill: str, label: str
) -> None:
    ax.hlines(y, values[:, 1], values[:, 2], color=colour, linewidth=1.3)
    ax.plot(values[:, 0], y, marker, color=colour, mfc=fill, ms=4.5, label=label)


def _legend_above(ax: Any) -> None:
    tight = {"borderaxespad": 0.1, "columnspacing": 1, "handletextpad": 0.4, "handlelength": 1.2}
    ax.legend(
        loc="lower right", bbox_to_anchor=(1, 1), ncols=3, frameon=False, fontsize="small", **tight
    )
