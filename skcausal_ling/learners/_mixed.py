"""Logistic regression with random intercepts and slopes."""

from __future__ import annotations

import warnings
from collections.abc import Hashable, Mapping
from difflib import get_close_matches
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse, stats
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skcausal_ling.learners._base import TableClassifier, check_frame
from skcausal_ling.learners._design import Design, indicators
from skcausal_ling.learners._encoding import Table, distinct_rows
from skcausal_ling.learners._folds import split_off_groups
from skcausal_ling.learners._formula import (
    Term,
    column_parts,
    fixed_terms,
    orthogonalize,
    term_name,
    term_values,
)
from skcausal_ling.learners._laplace import fit_mixed
from skcausal_ling.roles import as_list, require_columns

_NO_PENALTY = 1e-5  # on standardised terms; keeps a coefficient finite under separation
_ENDLESS_ERROR = 15  # in log odds
_EXACT_LEVELS = 4000  # see Design's max_coupled


class _Grouping(NamedTuple):
    name: Hashable
    column: int | None  # None if the groups were passed beside the table
    values: np.ndarray  # each level as the table encodes it; NaN for a row without an id
    terms: list[Term]  # the intercept, and any slopes


class MixedEffectsClassifier(TableClassifier):
    """Logistic regression with crossed random intercepts and uncorrelated random slopes.

    This is the model of R's ``glmer(family = binomial)``, fitted as there by Laplace's
    approximation. Every column of ``X`` that is not in ``random`` is a fixed effect. A number
    enters as it is, and a factor as each level against a reference. A missing level is a level of
    its own, and a missing number is filled with the mean and flagged. The outcome has two labels,
    and coefficients are log odds of the second.

    Parameters
    ----------
    random : column label or list, optional
        The columns whose levels get random intercepts: ``["Speaker", "Verb"]`` is R's
        ``(1 | Speaker) + (1 | Verb)``. A row without an id is a group of one. By default the
        ``groups`` given to `fit`, if any.
    slopes : dict, optional
        For a column in ``random``, the columns whose effects vary by its levels:
        ``{"Speaker": ["Length"]}`` adds ``(0 + Length | Speaker)``. Each level of a factor but the
        reference has a slope and a variance of its own.
    interactions : list, optional
        Tuples of columns such as ``("Mode", "Length")``, or names such as ``"Mode:Length"``.
    reference : dict, optional
        A factor's reference level. By default its first, in category order or else sorted.

    Attributes
    ----------
    coef_ : Series
        The fixed coefficients, by term. NaN for a term that the earlier ones determine.
    covariance_ : DataFrame
        Their covariance matrix.
    variances_ : DataFrame
        A row for each random term: ``group``, ``term``, ``n_levels``, ``variance``, ``std_dev``.
    log_likelihood_, aic_, bic_ : float
        Laplace's approximation to the log likelihood, and the two criteria.
    classes_ : ndarray
        The two labels, sorted.

    See Also
    --------
    VariableEffects : Effects in points, whose intervals do not rest on one logistic model.
    SuperLearnerClassifier : Takes this model as one of its learners.

    References
    ----------
    Bates, Mächler, Bolker and Walker (2015). Fitting linear mixed-effects models using lme4.
    *Journal of Statistical Software* 67(1).

    Examples
    --------
    >>> from skcausal_ling.datasets import make_alternation
    >>> data = make_alternation(random_state=0)
    >>> X = data.data.assign(speaker=data.groups)
    >>> model = MixedEffectsClassifier(random="speaker").fit(X, data.target)
    >>> model.summary().columns.tolist()
    ['term', 'estimate', 'std_error', 'z', 'p_value', 'ci_low', 'ci_high']
    >>> model.variances_[["group", "term"]]
         group       term
    0  speaker  intercept
    """

    def __init__(
        self,
        random: Any = None,
        *,
        slopes: Mapping[Hashable, Any] | None = None,
        interactions: Any = None,
        reference: Mapping[Hashable, Any] | None = None,
    ) -> None:
        self.random = random
        self.slopes = slopes
        self.interactions = interactions
        self.reference = reference

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Estimate the coefficients and variances.

        Parameters
        ----------
        X : DataFrame or array of shape (n_rows, n_columns)
        y : array of shape (n_rows,)
            Two labels.
        sample_weight : array of shape (n_rows,), optional
            Counts: a weight of 2 stands for two rows.
        groups : array of shape (n_rows,) or (n_rows, 2), optional
            Groups that are no column of ``X``. They get random intercepts if ``random`` is None,
            and otherwise stand for the names in ``random`` that ``X`` lacks. Predictions average
            over them.
        """
        frame, codes = split_off_groups(check_frame(self, X, reset=True), groups, None)
        self._fit_frame(frame, y, sample_weight, codes)
        # These concern the coefficients and not the predictions, so an ensemble does not warn.
        for category, message in self._cautions:
            warnings.warn(message, category, stacklevel=2)
        return self

    def fit_table(
        self,
        table: Table,
        y: np.ndarray,
        n_classes: int | None,
        weights: np.ndarray,
        groups: np.ndarray | None,
    ) -> None:
        if n_classes != 2:
            raise ValueError(
                f"Only binary classification is supported, but y has {n_classes} labels. Fit one "
                "label against another, or use VariableEffects, which takes many."
            )
        self._encodings = table.columns
        ids = self._ids(table, groups)
        # Equal rows become one, with the share of the second label as its outcome.
        levels = [_levels(values) for _, values in ids.values()]
        first, inverse = distinct_rows([*table.values.T, *(c for c, _ in levels)], len(y))
        totals = np.bincount(inverse, weights)
        rows, shares = first[totals > 0], np.bincount(inverse, weights * y)[totals > 0]
        table, weights = table.take(rows), totals[totals > 0]

        self._set_terms(table, ids, [values for _, values in levels])
        fixed = term_values(self._terms, table, table.columns)
        kept, rotation = orthogonalize(fixed, weights)
        self._check_interactions(kept)
        parts, units, sizes = [], [], []
        for grouping, (codes, _) in zip(self._groupings, levels, strict=True):
            for values in term_values(grouping.terms, table, table.columns).T:
                units.append(np.average(values**2, weights=weights) ** 0.5 or 1.0)
                parts.append(indicators(codes[rows], len(grouping.values), values / units[-1]))
                sizes.append(np.bincount(codes[rows], weights, len(grouping.values)))
        lengths = [len(kept), *map(len, sizes)]
        blocks = np.repeat(np.arange(len(lengths)), lengths)
        fit = fit_mixed(
            fixed[:, kept] @ rotation,
            Design(
                np.empty((len(rows), 0)), sparse.hstack(parts) if parts else None, _EXACT_LEVELS
            ),
            shares / weights,
            weights,
            blocks,
            penalty=np.where(blocks > 0, 2.0, _NO_PENALTY),
        )

        names = [term_name(term, table.columns) for term in self._terms]
        coef, covariance = np.full(len(names), np.nan), np.full((len(names),) * 2, np.nan)
        coef[kept] = rotation @ fit.coef[: len(kept)]
        covariance[np.ix_(kept, kept)] = rotation @ fit.covariance @ rotation.T
        self.coef_, self.covariance_ = (
            pd.Series(coef, names),
            pd.DataFrame(covariance, names, names),
        )
        own = [blocks[len(kept) :] == block for block in range(1, len(lengths))]
        errors = np.sqrt(fit.modes.factor.inverse_diagonal())
        self._effects = [
            (size, fit.modes.coef[terms] / unit, errors[terms] / unit)
            for size, terms, unit in zip(sizes, own, units, strict=True)
        ]
        self.variances_ = pd.DataFrame(
            [(g.name, term_name(t, table.columns), len(g.values)) for g, t in self._random_terms()],
            columns=["group", "term", "n_levels"],
        ).assign(variance=(fit.sds / units) ** 2, std_dev=fit.sds / units)
        self.log_likelihood_, n_parameters = fit.log_likelihood, len(kept) + len(units)
        self.aic_ = 2 * n_parameters - 2 * fit.log_likelihood
        self.bic_ = np.log(weights.sum()) * n_parameters - 2 * fit.log_likelihood
        self._cautions = self._find_cautions(fixed, fit.converged)

    def predict_table(self, table: Table) -> np.ndarray:
        eta = term_values(self._terms, table, self._encodings) @ self.coef_.fillna(0).to_numpy()
        variance = np.zeros(len(table))  # of the effects of groups that fit never saw
        parts = zip(self._random_terms(), self._effects, self.variances_["variance"], strict=True)
        for (grouping, term), (_, modes, _), spread in parts:
            values = term_values([term], table, self._encodings)[:, 0]
            places, seen = np.zeros(len(table), np.intp), np.zeros(len(table), bool)
            if grouping.column is not None:
                ids = table.values[:, grouping.column]
                places = np.searchsorted(grouping.values, ids).clip(max=len(modes) - 1)
                seen = grouping.values[places] == ids
            eta += np.where(seen, modes[places], 0) * values
            variance += np.where(seen, 0, spread) * values**2
        nodes, mass = np.polynomial.hermite_e.hermegauss(21 if variance.any() else 1)
        p = sum(m * expit(eta + x * variance**0.5) for x, m in zip(nodes, mass, strict=True))
        p = np.minimum(p / mass.sum(), 1)
        return np.column_stack([1 - p, p])

    def summary(self, confidence: float = 0.95) -> pd.DataFrame:
        """A row for each fixed term, in log odds, with Wald's test and interval."""
        check_is_fitted(self)
        estimate, error = self.coef_.to_numpy(), np.sqrt(np.diag(self.covariance_))
        table = pd.DataFrame({"term": self.coef_.index, "estimate": estimate, "std_error": error})
        z = estimate / error
        return _with_interval(table.assign(z=z, p_value=2 * stats.norm.sf(abs(z))), confidence)

    def random_effects(self, confidence: float = 0.95) -> pd.DataFrame:
        """A row for each level of each random term, as R's ``ranef`` with its conditional errors.

        The columns are ``group``, ``term``, ``level``, ``n_rows``, ``estimate``, ``std_error``,
        ``ci_low`` and ``ci_high``. Rows without an id are left out.
        """
        check_is_fitted(self)
        columns = ["group", "term", "level", "n_rows", "estimate", "std_error"]
        tables = []
        for (grouping, term), effects in zip(self._random_terms(), self._effects, strict=True):
            named = ~np.isnan(grouping.values)
            labels = pd.Index(grouping.values[named].astype(np.intp))
            if grouping.column is not None:
                levels = self._encodings[grouping.column].levels
                labels = pd.Index(grouping.values[named]) if levels is None else levels[labels]
            cells = [grouping.name, term_name(term, self._encodings), labels.astype(object)]
            cells += [values[named] for values in effects]
            tables.append(pd.DataFrame(dict(zip(columns, cells, strict=True))))
        table = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=columns)
        if not (table["n_rows"] % 1).any():
            table = table.astype({"n_rows": int})
        return _with_interval(table, confidence)

    def _label_columns(self) -> list[Hashable]:
        return as_list(self.random)

    def _ids(
        self, table: Table, groups: np.ndarray | None
    ) -> dict[Hashable, tuple[int | None, np.ndarray]]:
        """For each grouping, its column if it has one, and each row's id, NaN if missing."""
        columns = [column.name for column in table.columns]
        beside = [] if groups is None else list(groups.reshape(len(table), -1).T.astype(float))
        names = as_list(self.random)
        if self.random is None:
            names = ["groups"] if len(beside) == 1 else [f"groups {i}" for i in range(len(beside))]
        ids: dict[Hashable, tuple[int | None, np.ndarray]] = {}
        for name in names:
            # A name that is a column, or a slip away from one, does not stand for the groups.
            meant = get_close_matches(str(name).lower(), [str(c).lower() for c in columns], 1, 0.85)
            if beside and (self.random is None or not meant):
                ids[name] = None, beside.pop(0)
                continue
            require_columns([name], columns, "random")
            j = columns.index(name)
            values, levels = table.values[:, j], table.columns[j].levels
            if levels is not None:
                values = np.where(levels.isna()[values.astype(np.intp)], np.nan, values)
            ids[name] = j, values
        for name, (_, values) in ids.items():
            if np.all(values == values[0]) or np.isnan(values).all():
                raise ValueError(f"A random effect needs two or more levels; {name!r} has fewer.")
        return ids

    def _set_terms(self, table: Table, ids: dict[Hashable, Any], levels: list[np.ndarray]) -> None:
        for parameter in ("slopes", "reference"):
            if not isinstance(getattr(self, parameter) or {}, Mapping):
                raise TypeError(f"{parameter} must be a dict whose keys are columns of X.")
        reference, slopes = self.reference or {}, self.slopes or {}
        fixed = {c.name: j for j, c in enumerate(table.columns) if c.name not in ids}

        def places(names: Any, parameter: str) -> tuple[int, ...]:
            if grouping := [name for name in names if name in ids]:
                raise ValueError(f"{parameter} names {grouping[0]!r}, which is a random effect.")
            require_columns(names, fixed, parameter)
            return tuple(fixed[name] for name in names)

        places(reference, "reference")
        parts = {j: column_parts(table, j, reference) for j in fixed.values()}
        given = self.interactions
        given = [given] if isinstance(given, str) else [] if given is None else given
        self._interactions = []
        for entry in given:
            names = [n.strip() for n in entry.split(":")] if isinstance(entry, str) else entry
            if len(as_list(names)) < 2:
                raise ValueError(
                    f"interactions: {entry!r} must name two or more columns, as in [('a', 'b')]."
                )
            self._interactions.append(places(as_list(names), "interactions"))
        self._terms = fixed_terms(table, parts, self._interactions)
        if stray := [name for name in slopes if name not in ids]:
            raise ValueError(f"slopes names {stray[0]!r}, which must be in `random` too.")
        self._groupings = []
        for (name, (column, _)), values in zip(ids.items(), levels, strict=True):
            varying = [(p,) for j in places(as_list(slopes.get(name)), "slopes") for p in parts[j]]
            self._groupings.append(_Grouping(name, column, values, [(), *varying]))

    def _random_terms(self) -> list[tuple[_Grouping, Term]]:
        return [(grouping, term) for grouping in self._groupings for term in grouping.terms]

    def _check_interactions(self, kept: np.ndarray) -> None:
        estimable = {frozenset(part.column for part in self._terms[i]) for i in kept}
        for columns in self._interactions:
            if frozenset(columns) not in estimable:
                names = " and ".join(repr(self._encodings[j].name) for j in columns)
                raise ValueError(
                    f"The data cannot identify the interaction of {names}: too few combinations "
                    "of their values occur."
                )

    def _find_cautions(self, fixed: np.ndarray, converged: bool) -> list[tuple[type, str]]:
        cautions: list[tuple[type, str]] = []
        if aliased := self.coef_.index[self.coef_.isna()].tolist():
            message = f"Other terms determine {aliased}, so they were left out and show as NaN."
            cautions.append((UserWarning, message))
        # Under separation, the prediction for some rows is left all but undetermined.
        covariance = self.covariance_.fillna(0).to_numpy()
        variances = np.einsum("ij,ij->i", fixed @ covariance, fixed)
        if variances.max() > _ENDLESS_ERROR**2:
            spans = np.sqrt(covariance.diagonal()) * np.ptp(fixed, axis=0)
            endless = self.coef_.index[spans >= min(_ENDLESS_ERROR, spans.max())].tolist()
            message = f"Some rows' outcome follows from {endless} without exception (separation), "
            message += "so those estimates and their errors mean little."
            cautions.append((UserWarning, message))
        if not converged:
            message = "The mixed model did not converge. Try fewer random slopes or interactions."
            cautions.append((ConvergenceWarning, message))
        return cautions

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


def _levels(ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's level, and the levels' sorted ids. Each NaN is a level of its own."""
    values, codes = np.unique(ids, return_inverse=True, equal_nan=False)
    return codes, values


def _with_interval(table: pd.DataFrame, confidence: float) -> pd.DataFrame:
    if not 0 < confidence < 1:
        raise ValueError(f"confidence={confidence!r} must lie between 0 and 1, as 0.95 does.")
    margin = stats.norm.ppf((1 + confidence) / 2) * table["std_error"]
    return table.assign(ci_low=table["estimate"] - margin, ci_high=table["estimate"] + margin)
