"""Plots along a number: its own curve, and another variable's effect as it changes."""

from collections.abc import Hashable
from typing import Any, Self

import numpy as np
import pandas as pd

from skcausal_ling.report._axes import (
    BLUE,
    Display,
    in_legend,
    legend_above,
    look,
    on_x_axis,
    wrapped,
)
from skcausal_ling.report._caveats import tags
from skcausal_ling.report._interval_plots import effect_axis, one_variable
from skcausal_ling.report._reading import (
    check_effects,
    curve_at,
    evenly_between,
    of_outcome,
    usual_range,
)
from skcausal_ling.report._tables import by_name
from skcausal_ling.report._wording import Style, label, versus
from skcausal_ling.roles import as_numbers


class CurveDisplay(Display):
    """The probability of the outcome, or its mean, as a number changes and all else stays equal.

    This is Chambaz and Desagulier's Figure 1. The band is simultaneous. Dots are each value's own
    estimate, free of the working model, and the bars at the foot are the weights h. With several
    labels there is a curve for each, and no dots.

    Parameters
    ----------
    curve : DataFrame
        An effect estimator's ``curve``.
    points : DataFrame
        Its ``probabilities`` for the same variable.
    pos_label : label, default="the outcome"
        The label whose probability is explained, or the outcome's name.
    confidence : float, default=0.95
        The level that both tables were made with.
    measure : {"probability", "mean", "mean_rank"}, default="probability"
        What the tables hold.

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

    figsize = (5, 3.4)

    def __init__(
        self,
        curve: pd.DataFrame,
        points: pd.DataFrame,
        *,
        pos_label: Any = "the outcome",
        confidence: float = 0.95,
        measure: str = "probability",
    ) -> None:
        self.curve = curve
        self.points = points
        self.pos_label = pos_label
        self.confidence = confidence
        self.measure = measure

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
        curve_at(effects, variable, None, simultaneous=False)  # says why, if there is no curve
        if values is None:
            values = evenly_between(effects, points["variable"][0], usual_range(points, 0.96), 40)
        curve = curve_at(effects, variable, sorted(values), confidence=confidence)
        measure = {"numeric": "mean", "ordinal": "mean_rank"}.get(effects.outcome_type_)
        name = effects.outcome_name_ if measure else effects.pos_label_
        tables = of_outcome(curve, name), of_outcome(points, name)
        return cls(*tables, pos_label=name, confidence=confidence, measure=measure or "probability")

    def _draw(self, ax: Any) -> None:
        style = Style(confidence=self.confidence, measure=self.measure, outcome=self.pos_label)
        curves = [(None, self.curve)]
        if "outcome" in self.curve:
            curves = list(self.curve.groupby("outcome", sort=False))
        for k, (outcome, curve) in enumerate(curves):
            name = in_legend(label(outcome)) if curves[1:] else f"{100 * self.confidence:g}% band"
            x = on_x_axis(ax, curve["value"])
            _line(ax, x, curve[["estimate", "ci_low", "ci_high"]], k, name, marked=len(curves) > 1)
        if len(curves) == 1:
            self._draw_points(ax, x, style)
        if self.measure == "probability":
            ax.axhline(0, color="0.8", linewidth=0.6, zorder=0)
            ax.set(ylim=(-0.14 * (len(curves) == 1), 1.02), yticks=np.linspace(0, 1, 6))
            ax.yaxis.set_major_formatter("{x:.0%}")
        ax.set_xlabel(wrapped(self.points["variable"].iloc[0]))
        title = style.target.removeprefix("the ")
        ax.set_ylabel(wrapped(title[0].upper() + title[1:], 32))
        legend_above(ax, 3 + (len(curves) > 3))

    def _draw_points(self, ax: Any, along: np.ndarray, style: Style) -> None:
        x = as_numbers(pd.Series(self.points["level"].tolist()))
        inside = (x >= along[0] - 1e-9 * np.ptp(along)) & (x <= along[-1] + 1e-9 * np.ptp(along))
        points, x = self.points[inside], x[inside]
        ax.vlines(x, points["ci_low"], points["ci_high"], color="0.25", linewidth=0.7)
        name = f"each value, {style.ci}"
        ax.plot(x, points["estimate"], "o", color="black", mfc="white", ms=4, label=name)
        low, high = (0, 1) if self.measure == "probability" else ax.get_ylim()
        foot = low - 0.14 * (high - low)
        tops = foot + 0.12 * (high - low) * points["weight"] / self.points["weight"].max()
        ax.vlines(x, foot, tops, color="0.62", linewidth=4, label="weight")
        ax.set_ylim(foot, high)


class TrendDisplay(Display):
    """How one variable's effect changes along the number in ``by``, such as the year.

    The band holds for the whole curve at once.

    Parameters
    ----------
    subgroups : DataFrame
        One variable's rows of an effect estimator's ``subgroups``.
    by : str, default=""
        The number's name.
    scale, confidence
        Those that the table was made with.

    Attributes
    ----------
    ax_, figure_ : matplotlib Axes and Figure

    See Also
    --------
    InteractionDisplay : The effect within each level of a factor.

    Examples
    --------
    >>> from skcausal_ling import TMLEEffect
    >>> from skcausal_ling.datasets import make_alternation
    >>> sim = make_alternation(600, random_state=0)
    >>> X = sim.data.assign(year=1900 + sim.data.index % 100)
    >>> effect = TMLEEffect("modality", by="year").fit(X, sim.target)
    >>> TrendDisplay.from_estimator(effect).ax_.get_xlabel()
    'year'
    """

    figsize = (5, 3.4)

    def __init__(
        self,
        subgroups: pd.DataFrame,
        *,
        by: str = "",
        scale: str = "difference",
        confidence: float = 0.95,
    ) -> None:
        self._style = Style.of(subgroups, scale, confidence)
        self.subgroups = self._style.select(subgroups)
        self.by = by

    @classmethod
    def from_estimator(
        cls,
        effects: Any,
        variable: Hashable = None,
        *,
        scale: str = "difference",
        confidence: float = 0.95,
        ax: Any = None,
    ) -> Self:
        """Plot one ``variable`` of an estimator that was fitted with a number as ``by``."""
        rows = one_variable(check_effects(effects).subgroups(scale, confidence), variable)
        roles = effects.study_roles_
        if len(roles.by) > 1 or roles.data[roles.by[0]].dtype == "category":
            raise ValueError("`by` is not one number. Use InteractionDisplay.from_subgroups.")
        return cls(rows, by=by_name(effects), scale=scale, confidence=confidence).plot(ax)

    def _draw(self, ax: Any) -> None:
        style, rows = self._style, self.subgroups
        unit = 100 if style.in_points else 1
        ends = ["band_low", "band_high"] if "band_low" in rows else ["ci_low", "ci_high"]
        series = rows.groupby(["level", "outcome"], sort=False)
        for k, (_, part) in enumerate(series):
            row, own = next(part.itertuples()), dict.fromkeys(t for x in tags(part) for t in x)
            name = versus(row) + f", {label(row.outcome)}" * (style.outcome is None)
            name = in_legend(name) + f" ({', '.join(own)})" * bool(own)
            values = part[["estimate", *ends]] * unit
            _line(ax, on_x_axis(ax, part["subgroup"]), values, k, name, marked=len(series) > 1)
        ax.axhline(style.null, color="0.45", linewidth=0.8, zorder=0)
        firm = rows.loc[rows["status"] == "ok", ends] * unit
        if 0 < len(firm) < len(rows):  # a weak level's band must not flatten the others
            ax.set_ylim(min(firm.min().min(), style.null), max(firm.max().max(), style.null))
        effect_axis(ax, "y", style, 34, is_band="band_low" in rows)
        ax.set_xlabel(wrapped(self.by))
        ax.legend(title=wrapped(rows["variable"].iloc[0]), frameon=False, fontsize="small")


def _line(ax: Any, x: np.ndarray, values: pd.DataFrame, k: int, name: str, marked: bool) -> None:
    estimate, low, high = values.to_numpy().T
    marks = look(k) | {"markevery": max(len(x) // 4, 1), "ms": 4} if marked else {"color": BLUE}
    ax.fill_between(x, low, high, fc=marks["color"], alpha=0.16)
    ax.plot(x, estimate, linewidth=2, label=name, **marks)
