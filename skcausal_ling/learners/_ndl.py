"""Naive discriminative learning at Danks's equilibrium."""

from __future__ import annotations

from itertools import pairwise
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.linalg import lsqr
from sklearn.utils import Tags, check_scalar
from sklearn.utils.validation import check_is_fitted

from skcausal_ling.learners._base import TableClassifier
from skcausal_ling.learners._encoding import Encoding, Table, cut_points

_SMALLEST_ACTIVATION = 1e-3


class NDLClassifier(TableClassifier):
    """Naive discriminative learning: cues predict outcomes by Rescorla-Wagner association.

    Each level of each column is a cue, and each number is cut into quantile groups. The
    associations are those at which learning stops changing them (Danks's equilibrium), which is
    the smallest least-squares fit of the outcomes on the cues.

    A class's activation is the sum of the associations of a row's cues. Its probability is that
    activation, raised to at least 0.001, over the row's total. It never depends on other rows.

    Parameters
    ----------
    n_bins : int, default=2
        The quantile groups of each numeric column. Ties may leave fewer.

    Attributes
    ----------
    cues_ : list of str
        The name of each cue.
    coef_ : ndarray of shape (n_cues, n_classes)
        The associations. `summary` shows them with their names.

    See Also
    --------
    SuperLearnerClassifier : Its library "paper" has this learner.

    References
    ----------
    Danks (2003). Equilibria of the Rescorla-Wagner model. *Journal of Mathematical Psychology*
    47(2).

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"recipient": ["pronoun"] * 4 + ["noun"] * 4})
    >>> NDLClassifier().fit(X, ["DO", "DO", "DO", "PD", "DO", "PD", "DO", "PD"]).summary().round(2)
                         DO    PD
    recipient=noun     0.50  0.50
    recipient=pronoun  0.75  0.25
    """

    def __init__(self, n_bins: int = 2) -> None:
        self.n_bins = n_bins

    def fit_counts(self, table: Table, counts: np.ndarray) -> None:
        check_scalar(self.n_bins, "n_bins", Integral, min_val=2)
        totals = counts.sum(axis=1)
        self.cuts_ = {
            j: cut_points(table.values[:, j], totals, self.n_bins)
            for j, column in enumerate(table.columns)
            if column.is_numeric
        }
        names = [_cue_names(column, self.cuts_.get(j)) for j, column in enumerate(table.columns)]
        self.cues_ = [name for column in names for name in column]
        self.offsets_ = np.cumsum([0, *map(len, names)])
        roots = np.sqrt(totals)[:, None]
        cues = sparse.csr_array(self._cues(table) * roots)
        # Started from zero, LSQR ends at the smallest solution, as learning itself does.
        options = {"atol": 1e-12, "btol": 1e-12, "iter_lim": 10 * len(self.cues_)}
        self.coef_ = np.column_stack([lsqr(cues, y, **options)[0] for y in (counts / roots).T])

    def predict_table(self, table: Table) -> np.ndarray:
        activations = np.maximum(self._cues(table) @ self.coef_, _SMALLEST_ACTIVATION)
        return activations / activations.sum(axis=1, keepdims=True)

    def activations(self, X: Any) -> np.ndarray:
        """The support of each row's cues for each of ``classes_``. A new level gives none."""
        return self._cues(self._encode(X)) @ self.coef_

    def summary(self) -> pd.DataFrame:
        """The association of each cue (rows) with each class (columns)."""
        check_is_fitted(self)
        return pd.DataFrame(self.coef_, index=self.cues_, columns=self.classes_)

    def _cues(self, table: Table) -> sparse.csr_array:
        codes = table.values.copy()
        for j, cuts in self.cuts_.items():
            values = table.values[:, j]
            codes[:, j] = np.where(np.isnan(values), len(cuts) + 1, np.searchsorted(cuts, values))
        rows, columns = np.nonzero(codes < np.diff(self.offsets_))
        places = (rows, self.offsets_[columns] + codes[rows, columns].astype(np.intp))
        return sparse.csr_array((np.ones(len(rows)), places), (len(table), len(self.cues_)))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # on numbers, of which it sees only the halves
        return tags


def _cue_names(column: Encoding, cuts: np.ndarray | None) -> list[str]:
    if cuts is None:
        return [column.describe(code) for code in range(column.known)]
    edges = [-np.inf, *cuts, np.inf]
    names = [f"{column.name} in ({low:g}, {high:g}]" for low, high in pairwise(edges)]
    return names + [f"{column.name} missing"] * column.has_missing
