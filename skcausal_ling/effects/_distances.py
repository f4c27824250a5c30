"""Distances between the grammars of subgroups, after Szmrecsanyi, Grafmiller and Rosseel (2019).

Each subgroup gets a regression of its own. The distances that sampling alone would give come from
a wild score bootstrap (Kline and Santos 2012) of one regression that all subgroups share.
"""

from __future__ import annotations

import warnings
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.utils import check_random_state

from skcausal_ling._threads import one_thread
from skcausal_ling.effects._importance_model import (
    FREE,
    MAIN_PENALTY,
    Regression,
    Sample,
    effective_groups,
    two_way,
)
from skcausal_ling.learners import (
    FAMILIES,
    Design,
    NumberScale,
    Terms,
    distinct_rows,
    fit_glm,
    indicators,
    row_blocks,
)
from skcausal_ling.roles import Roles

COMPARISONS = ("significance", "strength", "ranking", "combined")
_DRAWS = 999
_MIN_ROWS = 20


def subgroup_distances(
    roles: Roles, *, confidence: float = 0.95, random_state: Any = 0
) -> pd.DataFrame:
    """A row for each of `COMPARISONS` and each pair of subgroups.

    The columns are comparison, subgroup_a, subgroup_b, distance, chance (its mean if the two had
    one grammar), chance_high (its ``confidence`` quantile then), p_value, and the two subgroups'
    places on a map: x_a, y_a, x_b, y_b.
    """
    if not 0 < confidence < 1:
        raise ValueError(f"confidence={confidence!r} must lie between 0 and 1.")
    sample = Sample.of(roles, [*roles.variables, *roles.by])
    members = _subgroups(roles, sample)
    rng = np.random.default_rng(check_random_state(random_state).randint(2**31))
    with one_thread():
        grammars = _Grammars(roles, sample, list(members.values()))
        profiles = grammars.profiles(rng, confidence)
    pairs = list(combinations(range(len(members)), 2))
    # Axes: pair, comparison, and the observed distance followed by the simulated ones.
    distances = np.array([_between(profiles[a], profiles[b]) for a, b in pairs])
    labels, (a, b), tables = pd.Series(list(members), dtype=object), np.transpose(pairs), []
    for name, values in zip(COMPARISONS, distances.transpose(1, 0, 2), strict=True):
        observed, simulated = values[:, 0], values[:, 1:]
        places = _map(a, b, observed)
        as_large = (values >= observed[:, None] - 1e-12).mean(axis=1)
        columns = {
            "comparison": name,
            "subgroup_a": labels.array[a],
            "subgroup_b": labels.array[b],
            "distance": observed,
            "chance": simulated.mean(axis=1),
            "chance_high": np.quantile(simulated, confidence, axis=1, method="higher"),
            "p_value": np.where(np.isnan(observed), np.nan, as_large),
        }
        columns |= dict(
            zip(["x_a", "y_a", "x_b", "y_b"], [*places[a].T, *places[b].T], strict=True)
        )
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables, ignore_index=True)


def _subgroups(roles: Roles, sample: Sample) -> dict[Any, np.ndarray]:
    """The rows of each subgroup that is large enough for a regression."""
    if not roles.by or any(roles.data[name].dtype != "category" for name in roles.by):
        raise ValueError(
            "Distances are between the levels of a factor: fit with by='Variety', say. "
            "Cut a number into ranges first, or list it in `categorical`."
        )
    by = roles.data[roles.by].iloc[sample.rows].reset_index(drop=True)
    groups = by.groupby(roles.by if len(roles.by) > 1 else roles.by[0], observed=True)
    members = {label: rows.index.to_numpy() for label, rows in groups}
    small = [
        label
        for label, rows in members.items()
        if sample.weights[rows].sum() < _MIN_ROWS or not np.ptp(sample.y[rows], axis=0).any()
    ]
    need = f"{_MIN_ROWS} rows and an outcome that varies"
    if len(members) - len(small) < 2:
        raise ValueError(f"Distances need two subgroups that have {need}.")
    if small:
        warnings.warn(f"{small} get no distances: a subgroup needs {need}.", stacklevel=4)
    return {label: rows for label, rows in members.items() if label not in small}


class _Grammars:
    """The subgroups' regressions on the variables. Other columns act alike in all subgroups."""

    def __init__(self, roles: Roles, sample: Sample, members: list[np.ndarray]) -> None:
        self.sample, self.members = sample, members
        self.terms, self.owners = _variable_terms(roles, sample)
        self.offset = _held_fixed(roles, sample)
        self.penalty = np.where(self.owners < 0, FREE, MAIN_PENALTY)
        # The shared regression has an intercept for each subgroup: rates are not grammar.
        rows = np.concatenate(members)
        subgroup = np.repeat(np.arange(len(members)), list(map(len, members)))
        design = Design(self.terms[rows, 1:], indicators(subgroup, len(members)))
        penalty = np.append(self.penalty[1:], [FREE] * len(members))
        coef = self._fit(design, rows, sample.y[rows], penalty)
        slopes, intercepts = np.split(coef, [len(self.owners) - 1])
        self.shared = [np.insert(slopes, 0, intercept, axis=0) for intercept in intercepts]

    def _fit(self, design: Design, rows: np.ndarray, y: np.ndarray, penalty: Any) -> np.ndarray:
        weights, family = self.sample.weights[rows], self.sample.family
        options = {"penalty": penalty, "offset": self.offset[rows], "tol": 1e-6, "updates": 0}
        return fit_glm(design, y, weights, family=family, **options).coef

    def profiles(self, rng: np.random.Generator, confidence: float) -> list[list[np.ndarray]]:
        """Each subgroup's `_profile`. The first row is observed, and the others are simulated."""
        expected, inverses, influences = zip(
            *map(self._under_one_grammar, self.members, self.shared), strict=True
        )
        errors, profiles = self._sampling_errors(list(influences), rng), []
        for s, rows in enumerate(self.members):
            own = self._fit(Design(self.terms[rows]), rows, self.sample.y[rows], self.penalty)
            coefs = np.vstack([own.ravel(), expected[s] + errors[s]])
            profiles.append(self._profile(rows, coefs, inverses[s], confidence))
        return profiles

    def _under_one_grammar(self, rows: np.ndarray, coef: np.ndarray) -> tuple[np.ndarray, ...]:
        """If ``coef`` is true of a subgroup: its regression's expected coefficients (flattened),
        their inverse Hessian, and each row's influence on them."""
        terms, n = self.terms[rows], len(rows)
        family = FAMILIES[self.sample.family](self.sample.y[rows], self.sample.weights[rows])
        point = family.at(terms @ coef + self.offset[rows])
        scores = terms[:, :, None] * point.residuals.reshape(n, 1, -1)
        units = np.eye(scores.shape[2]).reshape(-1, 1, *coef.shape[1:])
        blocks = [
            [(terms.T * w) @ terms for w in family.curvature(point, unit).reshape(n, -1).T]
            for unit in units
        ]
        hessian = np.transpose(blocks, (2, 0, 3, 1)).reshape(coef.size, -1)
        inverse = np.linalg.inv(hessian + np.diag(self.penalty.repeat(len(units))))
        expected = self._fit(Design(terms), rows, point.mean, self.penalty)
        return expected.ravel(), inverse, scores.reshape(n, -1) @ inverse

    def _sampling_errors(self, influences: list[np.ndarray], rng: Any) -> list[np.ndarray]:
        """Draws of each subgroup's errors, in which a group's rows share one random multiplier."""
        sample, ways = self.sample, list(self.sample.groups.T)
        if not ways:  # a count stands for that many independent rows
            ways = [np.arange(len(sample.y))]
            influences = [
                x / np.sqrt(sample.weights[rows, None])
                for x, rows in zip(influences, self.members, strict=True)
            ]
        errors = [np.zeros((_DRAWS, x.shape[1])) for x in influences]
        variances = []
        for way in ways:
            sums = [_sums(x, way[rows]) for x, rows in zip(influences, self.members, strict=True)]
            variances.append([(part**2).sum(axis=0) for _, part in sums])
            for draws in row_blocks(_DRAWS, way.max() + 1):
                multipliers = rng.standard_normal((len(errors[0][draws]), way.max() + 1))
                for error, (groups, part) in zip(errors, sums, strict=True):
                    error[draws] += multipliers[:, groups] @ part
        if len(ways) == 2:  # adding the two groupings counted each row's own variance twice
            cells = distinct_rows(ways, len(sample.y))[1]
            for s, (first, second) in enumerate(zip(*variances, strict=True)):
                both = (_sums(influences[s], cells[self.members[s]])[1] ** 2).sum(axis=0)
                errors[s] *= np.sqrt(two_way(first, second, both) / (first + second + 1e-300))
        return errors

    def _profile(
        self, rows: np.ndarray, coefs: np.ndarray, inverse: np.ndarray, confidence: float
    ) -> list[np.ndarray]:
        """Which variables are significant, the coefficients, and the variables' importance.

        Importance is the Wald statistic less its mean under no effect, so that many levels do not
        raise it. The test allows for groups by Rao and Scott's correction. What does not vary in
        the subgroup is NaN.
        """
        width, weights = len(inverse) // len(self.owners), self.sample.weights[rows]
        varies = ((np.ptp(self.terms[rows], axis=0) > 0) & (self.owners >= 0)).repeat(width)
        n = min(
            [weights.sum(), *(effective_groups(g[rows], weights) for g in self.sample.groups.T)]
        )
        significant, importance = np.full((2, len(coefs), self.owners.max() + 1), np.nan)
        for j in np.unique(self.owners.repeat(width)[varies]):
            own = varies & (self.owners.repeat(width) == j)
            white = coefs[:, own] @ np.linalg.cholesky(np.linalg.inv(inverse[np.ix_(own, own)]))
            noise = np.atleast_2d(np.cov(white[1:].T)) + 1e-12
            wald, mean = (white**2).sum(axis=1), np.trace(noise)
            critical = stats.f.ppf(confidence, mean**2 / (noise**2).sum(), max(n - 1, 1))
            significant[:, j], importance[:, j] = wald > mean * critical, wald - mean
        return [significant, np.where(varies, coefs, np.nan), importance]


def _variable_terms(roles: Roles, sample: Sample) -> tuple[np.ndarray, np.ndarray]:
    """An intercept and the variables' terms, with the variable of each (-1 for none).

    A factor is coded against its reference, and a number in steps of two standard deviations,
    which makes their coefficients comparable (Gelman 2008).
    """
    chosen = [name for name, flag in roles.flags.items() if flag.code == "chosen_by_outcome"]
    names = [name for name in roles.variables if name not in (*roles.by, *chosen)]
    if not names:
        raise ValueError("Distances need a variable to compare, besides the columns in `by`.")
    terms, owners = [np.ones(len(sample.y))], [-1]
    for j, name in enumerate(names):
        column = roles.data[name].iloc[sample.rows]
        if column.dtype == "category":
            levels = column.cat.categories.drop(roles.reference.get(name), errors="ignore")
            own = [(column == level).to_numpy() for level in levels]
        else:
            own = [NumberScale.learn(column.to_numpy(), sample.weights)(column.to_numpy()) / 2]
        gaps = [column.isna().to_numpy()] * column.hasnans
        terms, owners = terms + own + gaps, owners + [j] * len(own) + [-1] * len(gaps)
    return np.column_stack(terms), np.array(owners)


def _held_fixed(roles: Roles, sample: Sample) -> np.ndarray:
    """What the columns that are only held fixed add to the linear predictor of a pooled fit."""
    held = [j for j, name in enumerate(sample.names) if name not in (*roles.variables, *roles.by)]
    if not held:
        return np.zeros(sample.y.shape)
    pooled = Regression(sample, Terms(sample.table, sample.weights))
    return pooled.fit.design @ (pooled.fit.coef.T * np.isin(pooled.sources[:, 0], held)).T


def _sums(values: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The codes that occur, and the sum of the rows of ``values`` for each."""
    present, places = np.unique(codes, return_inverse=True)
    return present, indicators(places, len(present)).T @ values


def _between(first: list[np.ndarray], second: list[np.ndarray]) -> np.ndarray:
    """Each of `COMPARISONS` between two profiles, over what varies in both subgroups."""
    distances = np.full((3, len(first[0])), np.nan)
    for line, (a, b) in enumerate(zip(first, second, strict=True)):
        both = ~np.isnan(a[0] + b[0])
        a, b, n = a[:, both], b[:, both], both.sum()
        if line == 0 and n:
            distances[0] = (a != b).mean(axis=1)
        elif line == 1 and n:  # 1 is the distance between coefficients all +1 and all -1
            distances[1] = np.sqrt(((a - b) ** 2).mean(axis=1)) / 2
        elif n > 1:  # one minus Spearman's correlation
            steps = a.argsort(axis=1).argsort(axis=1) - b.argsort(axis=1).argsort(axis=1)
            distances[2] = 6 * (steps**2).sum(axis=1) / (n**3 - n)
    return np.vstack([distances, np.ma.masked_invalid(distances).mean(axis=0).filled(np.nan)])


def _map(a: np.ndarray, b: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """Places in a plane, by classical scaling. An unknown distance counts as an average one."""
    known, n = ~np.isnan(distances), b.max() + 1
    if not known.any():
        return np.full((n, 2), np.nan)
    squares = np.zeros((n, n))
    squares[a, b] = squares[b, a] = np.where(known, distances, distances[known].mean()) ** 2
    centre = np.eye(n) - 1 / n
    sizes, axes = np.linalg.eigh(-centre @ squares @ centre / 2)
    places = (axes * np.sqrt(sizes.clip(0)))[:, :-3:-1]
    return places * np.where(places[0] > 0, -1, 1)  # an axis has no sign of its own
