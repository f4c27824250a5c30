"""Turn co-occurrence counts into association scores."""

from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from scipy.special import xlogy
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data

from skcausal_ling.semantics._checks import check_option

_WEIGHTINGS = ("ppmi", "pmi", "local", "log_likelihood")


class PMIWeighter(
    OneToOneFeatureMixin,
    TransformerMixin,
    BaseEstimator,
    auto_wrap_output_keys=None,  # type: ignore[call-arg]
):
    """Weigh counts by pointwise mutual information, ``log(P(context | word) / P(context))``.

    ``P(context | word)`` comes from the row itself, and ``P(context)`` from the rows seen in
    `fit`. The weights, and classes built on them, therefore depend on which words were fitted,
    unless ``marginals`` is given. A count of zero stays zero under every weighting, and so does
    a context never seen in `fit`.

    Parameters
    ----------
    weighting : {"ppmi", "pmi", "local", "log_likelihood"}, default="ppmi"
        Positive PMI, in natural logarithms; PMI with its negative values; the count times PMI;
        or the G² of the cell's 2 x 2 table, negative where the count is below expectation.
    shift : float, default=1
        Multiply expected counts by this, which subtracts ``log(shift)`` from PMI. Not for
        ``"log_likelihood"``.
    smoothing : float in (0, 1], default=1
        Raise the context totals to this power. 0.75 is the usual way to damp rare contexts.
    marginals : array-like of shape (n_features,), optional
        Context totals to use in place of the fitted rows', such as a vectorizer's corpus-wide
        ``feature_counts_``. ``SemanticClasses(marginals="corpus")`` passes those for you.
        A Series is matched to a frame's columns by its labels.

    Attributes
    ----------
    context_probabilities_ : ndarray of shape (n_features,)
        ``P(context)``, after smoothing.
    total_ : float
        The sum of the context totals.

    See Also
    --------
    CooccurrenceVectorizer : Gives the counts.

    References
    ----------
    Church, K. W. and Hanks, P. (1990). Word association norms, mutual information, and
    lexicography. *Computational Linguistics*, 16, 22-29.

    Examples
    --------
    >>> PMIWeighter().fit_transform([[3, 1, 0], [1, 1, 2]]).round(2)
    array([[0.41, 0.  , 0.  ],
           [0.  , 0.  , 0.69]])
    """

    def __init__(
        self,
        weighting: str = "ppmi",
        *,
        shift: float = 1.0,
        smoothing: float = 1.0,
        marginals: ArrayLike | None = None,
    ) -> None:
        self.weighting = weighting
        self.shift = shift
        self.smoothing = smoothing
        self.marginals = marginals

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn how frequent each context is from a non-negative matrix, dense or sparse."""
        self._check_parameters()
        counts = self._validate(X, reset=True)
        totals = np.asarray(counts.sum(axis=0)).ravel()
        if self.marginals is not None:
            marginals = self.marginals
            if isinstance(marginals, pd.Series) and isinstance(X, pd.DataFrame):
                marginals = marginals.loc[X.columns]
            totals = check_array(marginals, ensure_2d=False, input_name="marginals")
            if totals.shape != (counts.shape[1],) or totals.min() < 0:
                raise ValueError(
                    f"marginals must hold a non-negative total for each of the {counts.shape[1]} "
                    f"contexts, got shape {totals.shape} and a minimum of {totals.min():g}."
                )
        smoothed = totals.astype(float) ** self.smoothing
        self.context_probabilities_ = smoothed / (smoothed.sum() or 1)
        self.total_ = float(totals.sum())
        return self

    def transform(self, X: Any) -> Any:
        """Return the weights: sparse for sparse counts, a frame for a frame, else an array."""
        check_is_fitted(self)
        counts = self._validate(X, reset=False)
        weights = counts.copy() if sparse.issparse(counts) else sparse.csr_array(counts)
        weights.sum_duplicates()
        weights.data[self.context_probabilities_[weights.indices] == 0] = 0
        weights.eliminate_zeros()
        word_totals = np.repeat(np.asarray(weights.sum(axis=1)).ravel(), np.diff(weights.indptr))
        shares = self.context_probabilities_[weights.indices]
        weights.data = self._weigh(weights.data, word_totals, shares)
        weights.eliminate_zeros()
        if isinstance(X, pd.DataFrame):
            return pd.DataFrame(weights.toarray(), index=X.index, columns=X.columns)
        return weights if sparse.issparse(counts) else weights.toarray()

    def set_output(self, *, transform: str | None = None) -> Self:
        """Do nothing, so that sparse counts pass through a Pipeline set to pandas output."""
        return self

    def _weigh(self, observed: NDArray, word_totals: NDArray, shares: NDArray) -> NDArray:
        pmi = np.log(observed / (word_totals * shares * self.shift))
        # Rounding must not give a direction to a word that is exactly average.
        pmi[np.abs(pmi) < 1e-12] = 0
        if self.weighting == "ppmi":
            return np.maximum(pmi, 0)
        if self.weighting == "local":
            return observed * pmi
        if self.weighting == "log_likelihood":
            return np.sign(pmi) * _g_squared(observed, word_totals, shares, self.total_)
        return pmi

    def _check_parameters(self) -> None:
        check_option("weighting", self.weighting, _WEIGHTINGS)
        if not isinstance(self.shift, Real) or not 0 < self.shift < np.inf:
            raise ValueError(f"shift must be a positive number (1 for none), got {self.shift!r}.")
        if not isinstance(self.smoothing, Real) or not 0 < self.smoothing <= 1:
            raise ValueError(f"smoothing must be in (0, 1] (1 for none), got {self.smoothing!r}.")
        if self.weighting == "log_likelihood" and self.shift != 1:
            raise ValueError(
                f"shift={self.shift!r} has no meaning for weighting='log_likelihood'; use shift=1."
            )

    def _validate(self, X: Any, reset: bool) -> Any:
        X = validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=reset)
        check_non_negative(X, "PMIWeighter")
        return X

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.positive_only = True
        return tags


def _g_squared(observed: NDArray, word_totals: NDArray, shares: NDArray, total: float) -> NDArray:
    """G² of this word or another, in this context or another."""
    word = np.array([observed, word_totals - observed])
    everyone = total * np.array([shares, 1 - shares])
    # A word met after `fit` can exceed the fitted totals, which then cannot include it.
    others = np.where((everyone - word > -1e-6).all(axis=0), everyone - word, everyone)
    table = np.array([word, np.maximum(others, 0)])
    rows, columns = table.sum(axis=1), table.sum(axis=0)
    n = rows.sum(axis=0)
    margins = xlogy(rows, rows).sum(axis=0) + xlogy(columns, columns).sum(axis=0)
    return 2 * np.maximum(xlogy(table, table).sum(axis=(0, 1)) - margins + xlogy(n, n), 0)
