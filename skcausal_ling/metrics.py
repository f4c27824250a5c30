"""How well a model separates two constructions: the five measures of R's ``rms::lrm``.

``SCORERS`` holds each as a scikit-learn scorer, for ``scoring=SCORERS["c_index"]`` or, all at
once, ``cross_validate(..., scoring=SCORERS)``.
"""

from collections.abc import Hashable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.metrics import make_scorer
from sklearn.pipeline import Pipeline
from sklearn.utils import check_array, check_consistent_length, column_or_1d

from skcausal_ling._concordance import Concordance, is_positive, rank

__all__ = ["SCORERS", "aic", "c_index", "goodman_kruskal_gamma", "nagelkerke_r2", "somers_dxy"]


def c_index(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    pos_label: Hashable = None,
) -> float:
    """Concordance index: how often a positive row outscores a negative one, ties counting half.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        Any two labels.
    y_score : array-like of shape (n_samples,)
        Higher where ``pos_label`` is more likely.
    sample_weight : array-like of shape (n_samples,), optional
        A weight of 2 equals a repeated row.
    pos_label : optional
        By default the second label in sorted order.

    Returns
    -------
    float
        0.5 for chance, 1 for perfect separation; the area under the ROC curve.

    Examples
    --------
    >>> c_index(["doen", "doen", "laten", "laten"], [0.1, 0.6, 0.6, 0.9])
    0.875
    """
    return float(_concordance(y_true, y_score, sample_weight, pos_label).c_index)


def somers_dxy(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    pos_label: Hashable = None,
) -> float:
    """Somers' rank correlation, ``2 C - 1``. The parameters are those of `c_index`.

    Examples
    --------
    >>> somers_dxy([0, 0, 1, 1], [0.1, 0.6, 0.6, 0.9])
    0.75
    """
    return float(_concordance(y_true, y_score, sample_weight, pos_label).somers_dxy)


def goodman_kruskal_gamma(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    pos_label: Hashable = None,
) -> float:
    """Somers' Dxy without the tied pairs; 0 if all tie. The parameters are those of `c_index`.

    Examples
    --------
    >>> goodman_kruskal_gamma([0, 0, 1, 1], [0.1, 0.6, 0.6, 0.9])
    1.0
    """
    return float(_concordance(y_true, y_score, sample_weight, pos_label).gamma)


def nagelkerke_r2(
    y_true: ArrayLike,
    y_proba: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    pos_label: Hashable = None,
) -> float:
    """Nagelkerke's R²: the gain in likelihood over a constant, as a share of the greatest gain.

    ``y_proba`` is the probability of ``pos_label``; the other parameters are those of `c_index`.
    On new data the result is negative if the model predicts worse than a constant.

    Examples
    --------
    >>> round(nagelkerke_r2([0, 0, 1, 1], [0.1, 0.6, 0.6, 0.9]), 3)
    0.577
    """
    return _concordance(y_true, y_proba, sample_weight, pos_label, probabilities=True).nagelkerke_r2


def aic(
    y_true: ArrayLike,
    y_proba: ArrayLike,
    *,
    n_parameters: int,
    sample_weight: ArrayLike | None = None,
    pos_label: Hashable = None,
) -> float:
    """Akaike's information criterion; lower is better.

    ``y_proba`` is the fitted probability of ``pos_label``, and ``n_parameters`` counts the
    intercept too: k classes have k. The other parameters are those of `c_index`.

    Examples
    --------
    >>> round(aic([0, 0, 1, 1], [0.1, 0.6, 0.6, 0.9], n_parameters=2), 3)
    7.276
    """
    return _concordance(y_true, y_proba, sample_weight, pos_label, probabilities=True).aic(
        n_parameters
    )


def _concordance(
    y_true: ArrayLike,
    y_score: ArrayLike,
    sample_weight: ArrayLike | None,
    pos_label: Hashable,
    probabilities: bool = False,
) -> Concordance:
    check_consistent_length(y_true, y_score, sample_weight)
    positive = is_positive(y_true, pos_label)
    score = _numbers(y_score, "y_proba" if probabilities else "y_score")
    if probabilities and (score.min() < 0 or score.max() > 1):
        raise ValueError(
            f"y_proba must hold probabilities, but runs from {score.min():g} to {score.max():g}."
        )
    weight = np.ones(len(score))
    if sample_weight is not None:
        weight = _numbers(sample_weight, "sample_weight")
    if weight.min() < 0 or not (weight[positive].any() and weight[~positive].any()):
        raise ValueError("sample_weight must be non-negative, and give both labels some weight.")
    return Concordance(score, weight * positive, weight * ~positive)


def _numbers(values: ArrayLike, name: str) -> NDArray:
    return column_or_1d(check_array(values, ensure_2d=False, dtype=float, input_name=name))


def _neg_aic(estimator: Any, X: Any, y: ArrayLike) -> float:
    """Score a linear model, alone or ending a Pipeline, by the rank of its design."""
    y_proba = estimator.predict_proba(X)[:, 1]
    while isinstance(estimator, Pipeline):
        X = estimator[:-1].transform(X) if len(estimator) > 1 else X
        estimator = estimator[-1]
    # Other models with coefficients, such as PolyMARS, do not have one for each column of X.
    if not (hasattr(estimator, "coef_") and hasattr(estimator, "intercept_")):
        raise TypeError(
            f"AIC needs a number of parameters, which {type(estimator).__name__} does not have. "
            "Use LogisticRegression, or call aic(..., n_parameters=...)."
        )
    design = sparse.csr_array(check_array(X, accept_sparse=True, dtype=float))
    if getattr(estimator, "fit_intercept", True):
        design = sparse.hstack([design, np.ones((design.shape[0], 1))])
    return -aic(y, y_proba, n_parameters=rank((design.T @ design).toarray()))


_RANKING = ("decision_function", "predict_proba")
SCORERS = {
    "c_index": make_scorer(c_index, response_method=_RANKING),
    "somers_dxy": make_scorer(somers_dxy, response_method=_RANKING),
    "gamma": make_scorer(goodman_kruskal_gamma, response_method=_RANKING),
    "nagelkerke_r2": make_scorer(nagelkerke_r2, response_method="predict_proba"),
    "neg_aic": _neg_aic,
}
