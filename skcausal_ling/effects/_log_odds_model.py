"""The mixed model behind the log odds and the preferences: its terms, and one fit of them."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit

from skcausal_ling.effects._log_odds_priming import fit_with_priming
from skcausal_ling.learners import (
    Design,
    GLMFit,
    MixedFit,
    NumberScale,
    distinct_rows,
    fit_glm,
    fit_mixed,
    indicators,
    row_blocks,
)
from skcausal_ling.roles import Roles

MAX_FIXED_LEVELS = 15  # a factor with more has random intercepts
# One over the prior variance. That of a fixed term only keeps it finite under separation.
FIXED_PENALTY, _MEAN_PENALTY, _START_PENALTY = 0.01, 0.25, 2.0
_BETWEEN = 0.05  # the share of a term's variation within groups below which it is their property
# Each factorisation costs the cube of the random terms beside the largest grouping's levels.
_LAPLACE_TERMS = 700  # with more, Laplace's search takes too long
_COUPLED_LEVELS = 3000  # see Design


@dataclass(frozen=True)
class Grouping:
    """A set of random intercepts: a group of rows, or a factor of many levels."""

    name: Hashable
    codes: np.ndarray
    labels: pd.Index  # None for a row that is a group of one, or for a missing level
    sizes: np.ndarray
    means: np.ndarray  # (levels, terms): each level's means of the terms that vary within levels
    between: set[Hashable]  # the columns that are properties of the levels


class Rows:
    """The distinct rows that a model is fitted to, and each column's terms in them.

    ``outcome`` has a number for every row of ``roles``, or NaN to leave the row out. The factor
    ``shrunk`` has random intercepts however few its levels.
    """

    def __init__(
        self,
        roles: Roles,
        columns: Sequence[Hashable],
        outcome: np.ndarray,
        shrunk: Hashable = None,
    ) -> None:
        used = np.flatnonzero(~np.isnan(outcome))
        data = {name: _as_array(roles.data[name]) for name in columns}
        keys = [values[used] for values in (*data.values(), *roles.groups, outcome)]
        first, inverse = distinct_rows(keys, len(used))
        rows, self.priming = used[first], roles.priming
        self.y, self.weights = outcome[rows], np.bincount(inverse, roles.weights[used])
        self.values = {name: values[rows] for name, values in data.items()}
        self.groups = [codes[rows] for codes in roles.groups]

        self.levels = {
            n: roles.data[n].cat.categories for n in columns if data[n].dtype.kind == "i"
        }
        many = [
            name
            for name, levels in self.levels.items()
            if len(levels) > MAX_FIXED_LEVELS or name == shrunk
        ]
        self._scales: dict[Hashable, list[NumberScale]] = {}
        self._codes: dict[Hashable, np.ndarray] = {}
        for name, values in self.values.items():
            if name not in self.levels:
                self._scales[name] = _scales(values, self.weights)
            elif name not in many:
                sizes = np.bincount(values + 1, self.weights)
                self._codes[name] = np.setdiff1d(np.flatnonzero(sizes), sizes.argmax()) - 1
        self.terms = {n: self.at(n, values) for n, values in self.values.items() if n not in many}

        ids = {name: (self.values[name] + 1, [None, *self.levels[name]]) for name in many}
        for name, codes, labels in zip(
            roles.group_names, self.groups, roles.group_labels, strict=True
        ):
            if name not in self.values:
                ids[name] = codes, labels
        self.groupings = [
            self._grouping(roles, name, codes, pd.Index(labels, dtype=object, tupleize_cols=False))
            for name, (codes, labels) in ids.items()
            if name in many or np.bincount(codes, self.weights).max() > 1
        ]

    def encode(self, name: Hashable, values: Sequence[Any]) -> np.ndarray:
        """Labels as codes, and numbers as floats."""
        if name not in self.levels:
            return np.asarray(values, dtype=float)
        labels = pd.Index(list(values), dtype=object, tupleize_cols=False)
        codes = self.levels[name].astype(object).get_indexer(labels)
        if (codes < 0).any():
            raise ValueError(f"{labels[codes < 0][0]!r} is not a level of {name!r}.")
        return codes

    def at(self, name: Hashable, values: np.ndarray) -> np.ndarray:
        """A column's terms at encoded values.

        A number's first term is its score. A second lets it bend: the plain number beside its log,
        or else its square. So the model holds whichever of these a user of glmer would choose.
        """
        if name in self._codes:
            return 1.0 * (values[:, None] == self._codes[name])
        scores = [scale(values) / 2 for scale in self._scales[name]]
        if self._scales[name][0].shift is None:
            scores[1:] = [score**2 for score in scores[1:]]
        gaps = [np.isnan(values)] if np.isnan(self.values[name]).any() else []
        return np.column_stack([*scores, *gaps])

    def is_seen(self, name: Hashable, values: np.ndarray) -> np.ndarray:
        """Whether each encoded value is a number, or a level that these rows have."""
        return np.isin(values, self.values[name]) | (name not in self.levels)

    def _grouping(
        self, roles: Roles, name: Hashable, codes: np.ndarray, labels: pd.Index
    ) -> Grouping:
        """A level's habits may sway both its contexts and its outcomes, which a random intercept
        alone takes for an effect of the contexts. The level's means absorb that (Mundlak 1978)."""
        members = indicators(codes, len(labels), self.weights).T
        sizes = members.sum(axis=1)
        shared = self.weights * (sizes[codes] > 1)  # a group of one says nothing about habits
        place = roles.group_names.index(name) if name in roles.group_names else None
        means, between = [np.empty((len(labels), 0))], set()
        for column, terms in self.terms.items():
            centred = terms - np.average(terms, axis=0, weights=self.weights)
            totals = members @ centred
            inside = shared @ (centred - totals[codes] / sizes[codes, None]) ** 2
            varies = inside > _BETWEEN * (shared @ centred**2)
            if place in roles.between.get(column, ()) or not varies.any():
                between.add(column)
            # The mean of an earlier choice is nearly the group's outcome: it would explain that.
            elif column not in roles.priming:
                means.append(totals[:, varies] * ((sizes > 1) / (sizes + 3))[:, None])
        return Grouping(name, codes, labels, sizes, np.hstack(means), between)


class Model:
    """Fixed terms, each grouping's means, and each grouping's intercepts, in that order.

    The means have a wide prior, since shrinking a confounder biases the effects. Where they are
    part of the answer, ``shrink_means`` estimates their variance too.

    ``places`` has the slices of ``(column, "terms")``, the ``pair``'s ``("product", "")``,
    ``(grouping, "means")`` and ``(grouping, "levels")``.
    """

    def __init__(
        self, rows: Rows, pair: tuple[Hashable, Hashable] | None = None, shrink_means: bool = False
    ) -> None:
        self.rows, groupings, n = rows, rows.groupings, len(rows.y)
        fixed: dict[tuple[Hashable, str], np.ndarray] = {("intercept", ""): np.ones((n, 1))}
        fixed |= {(name, "terms"): terms for name, terms in rows.terms.items()}
        self.pair = pair
        if pair:
            fixed["product", ""] = products(*(rows.terms[name] for name in pair))
        means = {(g.name, "means"): g.means[g.codes] for g in groupings}
        levels = {(g.name, "levels"): indicators(g.codes, len(g.labels)) for g in groupings}
        self.fixed = np.hstack(list(fixed.values()))
        self.random = Design(
            np.hstack([np.empty((n, 0)), *means.values()]),
            sparse.hstack(list(levels.values())) if levels else None,
            _COUPLED_LEVELS,
        )
        self.laplace = len(self.random.core) <= _LAPLACE_TERMS
        self.places: dict[tuple[Hashable, str], slice] = {}
        self.size = 0
        for key, part in (fixed | means | levels).items():
            self.places[key] = slice(self.size, self.size + part.shape[1])
            self.size += part.shape[1]
        self.blocks, self.penalty = np.zeros(self.size, int), np.full(self.size, FIXED_PENALTY)
        for (_, kind), own in self.places.items():
            if kind == "levels" or (kind == "means" and shrink_means):
                self.blocks[own], self.penalty[own] = self.blocks.max() + 1, _START_PENALTY
            elif kind == "means":
                self.penalty[own] = _MEAN_PENALTY

    @cached_property
    def logistic(self) -> MixedFit:
        data = self.fixed, self.random, self.rows.y, self.rows.weights, self.blocks
        return fit_with_priming(
            self, partial(fit_mixed, *data, avoid_zero=True, laplace=self.laplace)
        )

    @cached_property
    def linear(self) -> GLMFit:
        """The fit to a standardised numeric outcome, with variances as by REML."""
        design, rows = self.random.beside(self.fixed), self.rows
        options: dict[str, Any] = {"blocks": self.blocks, "updates": 30}
        penalty = self.penalty * np.where(self.blocks > 0, 4, 1)  # see RidgeRegressor
        quick = design if self.laplace else design.uncoupled()
        fit = fit_glm(quick, rows.y, rows.weights, family="gaussian", penalty=penalty, **options)
        return replace(fit, design=design)

    @cached_property
    def _spectrum(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The fixed terms' directions that the rows span, their sizes, and the other directions."""
        sizes, axes = np.linalg.eigh(self.fixed.T @ self.fixed)
        spanned = sizes > 1e-11 * sizes.max()
        return axes[:, spanned], sizes[spanned], axes[:, ~spanned]

    def is_identified(self, gradients: np.ndarray) -> np.ndarray:
        """Whether the rows determine each column's combination of the coefficients."""
        unknown = self._spectrum[2].T @ gradients[: self.fixed.shape[1]]
        return np.abs(unknown).max(axis=0, initial=0) < 1e-6

    def beyond_fixed(self, terms: np.ndarray) -> np.ndarray:
        """What is left of some terms after regressing them on the fixed ones."""
        axes, sizes, _ = self._spectrum
        return terms - self.fixed @ (axes @ (axes.T @ (self.fixed.T @ terms) / sizes[:, None]))


def cluster_variances(rows: Rows, fit: GLMFit, solutions: np.ndarray) -> list[np.ndarray]:
    """Cluster-robust variances of some contrasts, for each kind of group. ``solutions`` is the
    fit's inverse precision times the contrasts' gradients."""
    residuals = rows.weights * (rows.y - expit(fit.eta))
    variances = []
    for codes in rows.groups:
        members, n_groups = indicators(codes, codes.max() + 1, residuals).T, len(np.unique(codes))
        squares = [
            ((members @ (fit.design @ solutions[:, some])) ** 2).sum(axis=0)
            for some in row_blocks(solutions.shape[1], len(codes), least=1)
        ]
        variances.append(np.concatenate(squares) * n_groups / max(n_groups - 1, 1))
    return variances


def products(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Each column of ``a`` times each of ``b``."""
    return (a[:, :, None] * b[:, None, :]).reshape(len(a), -1)


def _as_array(column: pd.Series) -> np.ndarray:
    """A factor's codes, with -1 for missing, or a number's floats."""
    is_factor = isinstance(column.dtype, pd.CategoricalDtype)
    return column.cat.codes.to_numpy(np.intp) if is_factor else column.to_numpy(float)


def _scales(values: np.ndarray, weights: np.ndarray) -> list[NumberScale]:
    """A number's scale and, if it has values enough to bend, its scale without any log."""
    scales = [NumberScale.learn(values, weights), NumberScale.learn(values, weights, log=False)]
    return scales if len(np.unique(values[~np.isnan(values)])) > 2 else scales[:1]
