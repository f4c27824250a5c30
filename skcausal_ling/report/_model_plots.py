"""Plots of the models behind the effects: the learners' weights, calibration and overlap."""

from collections.abc import Hashable
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit, logit
from sklearn.utils import check_consistent_length
from sklearn.utils.validation import check_is_fitted

from skcausal_ling.report._axes import BLUE, Display, wrapped
from skcausal_ling.report._reading import check_effects
from skcausal_ling.report._wording import label


class WeightsDisplay(Display):
    """The weight of each learner in an ensemble.

    Parameters
    ----------
    weights : Series
        By learner name.

    Attributes
    ----------
    ax_, figure_ : matplotlib Axes and Figure

    Examples
    --------
    >>> from skcausal_ling import SuperLearnerClassifier
    >>> from skcausal_ling.datasets import make_alternation
    >>> sim = make_alternation(300, random_state=0)
    >>> model = SuperLearnerClassifier().fit(sim.data, sim.target)
    >>> WeightsDisplay.from_estimator(model).ax_.get_xlabel()
    'Weight in the ensemble'
    """

    def __init__(self, weights: pd.Series) -> None:
        self.weights = weights
        self.figsize = (5, 0.9 + 0.4 * len(weights))

    @classmethod
    def from_estimator(cls, estimator: Any, *, ax: Any = None) -> Self:
        """Plot a fitted `SuperLearnerClassifier`, or the outcome model of an effect estimator."""
        check_is_fitted(estimator)
        return cls(estimator.weights_).plot(ax)

    def _draw(self, ax: Any) -> None:
        places = np.arange(len(self.weights))
        ax.bar_label(ax.barh(places, self.weights, 0.6, color=BLUE), fmt="%.2f", padding=3)
        ax.set_yticks(places, [wrapped(name, 24) for name in self.weights.index])
        ax.set(xlim=(0, 1.12), ylim=(len(places) - 0.5, -0.5), xlabel="Weight in the ensemble")
        ax.tick_params(axis="y", length=0)


class ReliabilityDisplay(Display):
    """Calibration: how often the outcome occurs, against the probability predicted for it.

    Parameters
    ----------
    observed : array-like of bool
        Whether each row has the outcome.
    probability : array-like of float
        Its predicted probability, preferably from a model that did not see the row.
    n_bins : int, default=10
        Rows are cut into this many groups of like size; a small table gets fewer.
    pos_label : label, default="the outcome"
        The outcome's name.
    is_probability : bool, default=True
        False for a numeric outcome and its predictions.
    sample_weight : array-like, default=None
        How many rows each stands for.

    Attributes
    ----------
    ax_, figure_ : matplotlib Axes and Figure
    bins_ : DataFrame
        The mean ``probability`` and the ``observed`` share in each group.

    Examples
    --------
    >>> display = ReliabilityDisplay([0, 0, 1, 1] * 10, [0.1, 0.2, 0.8, 0.9] * 10).plot()
    >>> display.bins_["observed"].tolist()
    [0.0, 1.0]
    """

    figsize = (4, 3.8)

    def __init__(
        self,
        observed: ArrayLike,
        probability: ArrayLike,
        *,
        n_bins: int = 10,
        pos_label: Any = "the outcome",
        is_probability: bool = True,
        sample_weight: ArrayLike | None = None,
    ) -> None:
        check_consistent_length(observed, probability)
        self.observed = observed
        self.probability = probability
        self.n_bins = n_bins
        self.pos_label = pos_label
        self.is_probability = is_probability
        self.sample_weight = sample_weight

    @classmethod
    def from_estimator(
        cls, estimator: Any, y: ArrayLike | None = None, *, n_bins: int = 10, ax: Any = None
    ) -> Self:
        """Plot the held-out predictions of a fitted effect estimator or `SuperLearnerClassifier`.

        The latter needs the ``y`` that it was fitted to, and is shown for its last class. An effect
        estimator of several labels is shown for all of them together.
        """
        check_is_fitted(estimator)
        if hasattr(estimator, "outcome_predictions_"):
            return cls.prepare(estimator, n_bins).plot(ax)
        if y is None:
            raise ValueError(f"{type(estimator).__name__} does not keep its outcomes: pass y too.")
        last, probability = estimator.classes_[-1], np.asarray(estimator.cv_predictions_)[:, -1]
        return cls(np.asarray(y) == last, probability, n_bins=n_bins, pos_label=last).plot(ax)

    @classmethod
    def prepare(cls, effects: Any, n_bins: int = 10) -> Self:
        """As `from_estimator` for an effect estimator, without drawing yet."""
        rows, weights = effects.outcome_predictions_, effects.study_roles_.weights
        observed, predicted = rows.iloc[:, 0].to_numpy(), rows.iloc[:, 1:].to_numpy()
        name = effects.outcome_name_ if effects.classes_ is None else effects.pos_label_
        if name is None:
            name, observed = "a label", observed[:, None] == effects.classes_
        return cls(
            observed.ravel(),
            predicted.ravel(),
            n_bins=n_bins,
            pos_label=name,
            is_probability=effects.classes_ is not None,
            sample_weight=weights.repeat(predicted.shape[1]),
        )

    def _draw(self, ax: Any) -> None:
        columns = {"probability": self.probability, "observed": self.observed}
        rows = pd.DataFrame({name: np.asarray(x, float) for name, x in columns.items()})
        rows["n"] = 1.0 if self.sample_weight is None else np.asarray(self.sample_weight)
        rows = rows.dropna().sort_values("probability")
        below = rows["n"].cumsum().groupby(rows["probability"]).transform("mean") / rows["n"].sum()
        bins = np.ceil(below * min(self.n_bins, max(rows["n"].sum() // 20, 2)))
        sums = rows[list(columns)].mul(rows["n"], axis=0).groupby(bins).sum()
        self.bins_ = sums.div(rows["n"].groupby(bins).sum(), axis=0)
        ends = [0, 1] if self.is_probability else self.bins_["probability"].iloc[[0, -1]]
        ax.plot(ends, ends, ":", color="0.4", label="perfect calibration")
        ax.plot(*self.bins_.to_numpy().T, "o-", color=BLUE, ms=5, label="groups of rows")
        what = "probability of " * self.is_probability + label(self.pos_label)
        ax.set_xlabel(wrapped(f"Predicted {what}", 40))
        ax.set_ylabel("Observed share" if self.is_probability else "Observed mean")
        for axis in (ax.xaxis, ax.yaxis) if self.is_probability else ():
            axis.set_major_formatter("{x:.0%}")
        ax.legend(loc="upper left", frameon=False, fontsize="small")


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
        ax.set_title(wrapped(f"{self.variable} = {label(self.level)}", 48), fontsize="medium")
        ax.legend(frameon=False, fontsize="small")
