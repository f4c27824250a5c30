"""Adaptive logistic regression on hinge splines and their products."""

from __future__ import annotations

from itertools import combinations
from numbers import Integral, Real
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.utils import check_scalar
from sklearn.utils.validation import check_is_fitted

from skcausal_ling.learners._base import TableClassifier
from skcausal_ling.learners._blocks import row_blocks
from skcausal_ling.learners._encoding import Encoding, Table, cut_points
from skcausal_ling.learners._stepwise import TermsFit, fit_terms

_KNOTS = 12  # quantile groups whose edges are tried as knots
_LEVELS = 100  # the most frequent levels of a factor, which alone are tried
_PATIENCE = 8  # additions in a row that may fail to improve the criterion


class _Piece(NamedTuple):
    """A function of one column: ``(x - at) / spread``, its positive part, or an indicator."""

    column: int
    kind: str  # "linear", "hinge", "level" or "missing"
    at: float = 0.0
    spread: float = 1.0

    def __call__(self, values: np.ndarray) -> np.ndarray:
        x = values[:, self.column]
        if self.kind == "level":
            return x == self.at
        if self.kind == "missing":
            return np.isnan(x)
        z = (x - self.at) / self.spread
        return np.fmax(z, 0) if self.kind == "hinge" else np.where(np.isnan(z), 0, z)

    def describe(self, column: Encoding) -> str:
        if self.kind == "level":
            return column.describe(int(self.at))
        if self.kind == "missing":
            return f"{column.name} missing"
        shifted = f"{column.name} {'+' if self.at < 0 else '-'} {abs(self.at):.6g}"
        return f"max({shifted}, 0)" if self.kind == "hinge" else f"({shifted})"


Term = tuple[_Piece, ...]  # a product, in the order of the columns; () is the intercept


class PolyMARSClassifier(TableClassifier):
    """Logistic regression that chooses its own hinge splines and two-way interactions.

    This is the method of Kooperberg, Bose and Stone, and of R's ``polspline::polyclass``. Terms
    are added one at a time by their score statistic, then removed one at a time by their Wald
    statistic, and the best model met on the way is kept. A hinge needs its column's linear term,
    and a product needs both of its factors.

    Parameters
    ----------
    penalty : float, default=4.0
        The deviance that a parameter must save to be kept: 2 is AIC, and ``log(n_rows)`` BIC.
    max_terms : int, optional
        The largest model tried. By default ``4 * n_rows ** (1 / 3)``, and at most 60.
    interactions : bool, default=True
        Whether to try products of two columns. False gives an additive model.
    alpha : float, default=1.0
        The penalty ``alpha * coef**2 / 2``, with numbers standardised. It keeps coefficients finite
        where a level has only one outcome.

    Attributes
    ----------
    terms_ : list
        The chosen terms. `summary` shows them by name, with their coefficients.

    See Also
    --------
    RidgeLogisticClassifier : Keeps all bends and pairs, and shrinks them.

    References
    ----------
    Kooperberg, Bose and Stone (1997). Polychotomous regression. *Journal of the American
    Statistical Association* 92(437).

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"length": [1, 2, 3, 4, 5] * 40, "mode": ["spoken", "written"] * 100})
    >>> model = PolyMARSClassifier().fit(X, X["length"].isin([1, 5]))
    >>> model.predict(X[:5]).tolist()
    [True, False, False, False, True]
    """

    def __init__(
        self,
        penalty: float = 4.0,
        max_terms: int | None = None,
        interactions: bool = True,
        alpha: float = 1.0,
    ) -> None:
        self.penalty = penalty
        self.max_terms = max_terms
        self.interactions = interactions
        self.alpha = alpha

    def fit_counts(self, table: Table, counts: np.ndarray) -> None:
        check_scalar(self.penalty, "penalty", Real, min_val=0)
        check_scalar(self.alpha, "alpha", Real, min_val=0, include_boundaries="neither")
        limit = (
            min(int(4 * counts.sum() ** (1 / 3)) + 1, 60)
            if self.max_terms is None
            else self.max_terms
        )
        check_scalar(limit, "max_terms", Integral, min_val=1)
        search = _Search(table, counts, self.alpha, self.penalty * (counts.shape[1] - 1))
        search.grow(limit, self.interactions)
        search.prune()
        self.terms_, self.coef_ = search.best_terms, search.best_coef

    def predict_table(self, table: Table) -> np.ndarray:
        logits = np.zeros((len(table), self.coef_.shape[1] + 1))
        for rows in row_blocks(len(table), len(self.terms_)):
            logits[rows, 1:] = _evaluate(self.terms_, table.values[rows]) @ self.coef_
        return softmax(logits, axis=1)

    def summary(self) -> pd.DataFrame:
        """Each term's coefficient in the log odds of each class against the first."""
        check_is_fitted(self)
        names = [
            " * ".join(piece.describe(self.columns_[piece.column]) for piece in term) or "intercept"
            for term in self.terms_
        ]
        spreads = np.array([np.prod([piece.spread for piece in term]) for term in self.terms_])
        return pd.DataFrame(self.coef_ / spreads[:, None], names, self.classes_[1:])


class _Search:
    """The stepwise search: the current model, and the best one so far."""

    def __init__(self, table: Table, counts: np.ndarray, alpha: float, cost: float) -> None:
        self.values, self.counts = np.asfortranarray(table.values), counts
        self.alpha, self.cost = alpha, cost
        self.pieces = [
            piece
            for j, column in enumerate(table.columns)
            for piece in _pieces(j, column, self.values[:, j], counts.sum(axis=1))
        ]
        self.linear = {piece.column: piece for piece in self.pieces if piece.kind == "linear"}
        self.parents: dict[Term, list[Term]] = {}
        self.best_criterion = np.inf
        self.terms: list[Term] = [()]
        self._refit(np.ones((len(table), 1)), np.zeros((1, counts.shape[1] - 1)))

    def grow(self, limit: int, interactions: bool) -> None:
        while len(self.terms) < min(limit, len(self.best_terms) + _PATIENCE):
            candidates = self._candidates(interactions)
            if not candidates:
                break
            scores = self._scores(candidates)
            # Rounding lets the simpler of two equivalent terms win, on any machine.
            self.terms.append(candidates[scores.round(6).argmax()])
            basis = np.vstack([self.fit.basis.T, _evaluate(self.terms[-1:], self.values).T]).T
            self._refit(basis, np.pad(self.fit.coef, ((0, 1), (0, 0))))

    def prune(self) -> None:
        # Deviance only rises from here on, so stop when not even a free model could win.
        while len(self.terms) > 1 and self.fit.deviance + self.cost < self.best_criterion:
            needed = {parent for term in self.terms for parent in self._parents(term)}
            statistics = self.fit.wald_statistics()
            statistics[[term in needed for term in self.terms]] = np.inf
            weakest = int(statistics.round(6).argmin())
            del self.terms[weakest]
            self._refit(np.delete(self.fit.basis, weakest, 1), np.delete(self.fit.coef, weakest, 0))

    def _scores(self, candidates: list[Term]) -> np.ndarray:
        return self.fit.score_statistics(
            lambda rows: _evaluate(candidates, self.values[rows]), len(candidates)
        )

    def _refit(self, basis: np.ndarray, start: np.ndarray) -> None:
        self.fit: TermsFit = fit_terms(basis, self.counts, self.alpha, start)
        criterion = self.fit.deviance + self.cost * len(self.terms)
        if criterion < self.best_criterion:
            self.best_criterion = criterion
            self.best_terms, self.best_coef = list(self.terms), self.fit.coef

    def _candidates(self, interactions: bool) -> list[Term]:
        present = set(self.terms)
        terms: list[Term] = [(piece,) for piece in self.pieces]
        if interactions:
            singles = sorted(term[0] for term in self.terms if len(term) == 1)
            terms += [(a, b) for a, b in combinations(singles, 2) if a.column != b.column]
        return [t for t in terms if t not in present and present.issuperset(self._parents(t))]

    def _parents(self, term: Term) -> list[Term]:
        """The terms that a model must have before it may have this one."""
        if term not in self.parents:
            self.parents[term] = parents = []
            for i, piece in enumerate(term):
                parents.append(term[:i] + term[i + 1 :])
                if piece.kind == "hinge":
                    parents.append((*term[:i], self.linear[piece.column], *term[i + 1 :]))
        return self.parents[term]


def _pieces(j: int, column: Encoding, values: np.ndarray, weights: np.ndarray) -> list[_Piece]:
    """The functions of one column that the search may use."""
    if not column.is_numeric:
        # With two levels, either indicator says all.
        codes = range(column.known <= 2, min(column.known, _LEVELS))
        return [_Piece(j, "level", code) for code in codes]
    seen = ~np.isnan(values)
    pieces = [] if seen.all() else [_Piece(j, "missing")]
    knots = cut_points(values, weights, _KNOTS)
    if len(knots) == 0:
        return pieces
    values, weights = values[seen], weights[seen]
    mean = np.average(values, weights=weights)
    spread = np.average((values - mean) ** 2, weights=weights) ** 0.5
    hinges = [_Piece(j, "hinge", knot, spread) for knot in knots if knot > values.min()]
    return [*pieces, _Piece(j, "linear", mean, spread), *hinges]


def _evaluate(terms: list[Term], values: np.ndarray) -> np.ndarray:
    """One column for each term."""
    computed = {piece: piece(values) for piece in set().union(*terms)}
    matrix = np.ones((len(terms), len(values)))
    for row, term in zip(matrix, terms, strict=True):
        for piece in term:
            row *= computed[piece]
    return matrix.T
