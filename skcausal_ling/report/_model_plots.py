"""Plots of the outcome model: the weights of its learners, and its calibration."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import check_consistent_length
from sklearn.utils.validation import check_is_fitted

from skcausal_ling.report._axes import BLUE, Display, wrapped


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
    ) -> None:
        check_consistent_length(observed, probability)
        self.observed = observed
        self.probability = probability
        self.n_bins = n_bins
        self.pos_label = pos_label

    @classmethod
    def from_estimator(
        cls, estimator: Any, y: ArrayLike | None = None, *, n_bins: int = 10, ax: Any = None
    ) -> Self:
        """Plot the held-out predictions of a fitted effect estimator or `SuperLearnerClassifier`.

        The latter needs the ``y`` that it was fitted to, and is shown for its last class.
        """
        check_is_fitted(estimator)
        if hasattr(estimator, "outcome_predictions_"):
            label, rows = estimator.pos_label_, estimator.outcome_predictions_
            observed, probability = rows["observed"], rows["probability"]
        elif y is None:
            raise ValueError(f"{type(estimator).__name__} does not keep its outcomes: pass y too.")
        else:
            label = estimator.classes_[-1]
            observed = np.asarray(y) == label
            probability = np.asarray(estimator.cv_predictions_)[:, -1]
        return cls(observed, probability, n_bins=n_bins, pos_label=label).plot(ax)

    def _draw(self, ax: Any) -> None:
        columns = {"probability": self.probability, "observed": self.observed}
        rows = pd.DataFrame({name: np.asarray(x, float) for name, x in columns.items()}).dropna()
        n_bins = min(self.n_bins, max(len(rows) // 20, 2))
        self.bins_ = rows.groupby(np.ceil(rows["probability"].rank(pct=True) * n_bins)).mean()
        ax.plot([0, 1], [0, 1], ":", color="0.4", label="perfect calibration")
        ax.plot(*self.bins_.to_numpy().T, "o-", color=BLUE, ms=5, label="groups of rows")
        ax.set_xlabel(wrapped(f"Predicted probability of {self.pos_label}", 40))
        ax.set(ylabel="Observed share", xlim=(-0.03, 1.03), ylim=(-0.03, 1.03))
        for axis in (ax.xaxis, ax.yaxis):
            axis.set_major_formatter("{x:.0%}")
        ax.legend(loc="upper left", frameon=False, fontsize="small")
