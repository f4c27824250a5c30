"""Effects in conditional log odds, as a mixed logistic model gives them.

The super learner's predictions are averaged over speakers and unstable near 0 and 1, so they give
no log odds. These are model-based: their intervals hold if the truth is logistic in these terms.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from skcausal_ling._threads import one_thread
from skcausal_ling.effects._estimands.subgroups import all_alike
from skcausal_ling.effects._inference import Estimates
from skcausal_ling.effects._log_odds_model import Model, Rows, cluster_variances, products
from skcausal_ling.effects._log_odds_screen import screen
from skcausal_ling.roles import Roles, require_columns

Pairs = Sequence[tuple[Any, Any]]
_LARGE_DF = 1e9  # makes an F test a chi-squared test


class Comparison(NamedTuple):
    """The log odds of some classes, named ``outcome``, ``against`` others. Other rows are left
    out: under a multinomial truth, any two classes alone follow a logistic model."""

    outcome: Any
    against: Any
    ones: frozenset[int]
    zeros: frozenset[int]


class LogOdds:
    """The mixed models of one table, fitted when first asked for.

    Groups and factors of many levels have random intercepts, and every other column of
    ``roles.data`` is a fixed effect. Levels and values are given as ``roles.data`` holds them.
    """

    def __init__(self, roles: Roles, confidence: float = 0.95) -> None:
        self.roles, self.confidence = roles, confidence
        self._models: dict[Hashable, Model] = {}

    def contrasts(self, variable: Hashable, pairs: Pairs) -> pd.DataFrame:
        """A row for each outcome and each ``(level, reference)`` of a factor or a number."""
        tables = []
        for comparison in self.comparisons():
            model = self.model(comparison, self.columns(variable))
            gradients, seen = _difference(model, variable, pairs)
            table = _describe(variable, pairs, comparison)
            tables.append(table.assign(**self._estimate(model, gradients, seen, [variable])[0]))
        return pd.concat(tables, ignore_index=True)

    def interaction(
        self, a: Hashable, b: Hashable, pairs: Pairs, at: Sequence[Any]
    ) -> pd.DataFrame:
        """``a``'s contrasts at each of ``b``'s values ``at``, from a model with their product.

        ``p_difference`` tests whether a contrast is the same at all those values.
        """
        require_columns([a, b], self.roles.data, "column")
        if a == b:
            raise ValueError(f"An interaction needs two different columns, not {a!r} twice.")
        tables = []
        for comparison in self.comparisons():
            main = self.model(comparison, self.columns(a, b))
            rows = main.rows
            if many := [name for name in (a, b) if name not in rows.terms]:
                raise ValueError(
                    f"{many[0]!r} has {len(rows.levels[many[0]]):,} levels, too many for an "
                    "interaction in log odds. Merge them into classes, or see its preferences()."
                )
            product = products(rows.terms[a], rows.terms[b])
            if np.abs(main.beyond_fixed(product)).max(initial=0) < 1e-6:
                continue
            model, values = Model(rows, (a, b)), rows.encode(b, at)
            plain, seen = _difference(model, a, pairs)
            gradients = np.repeat(plain, len(at), axis=1)
            gradients[model.places["product", ""]] = products(
                gradients[model.places[a, "terms"]].T, np.tile(rows.at(b, values), (len(pairs), 1))
            ).T
            seen = np.outer(seen, rows.is_seen(b, values)).ravel()
            columns, covariance = self._estimate(model, gradients, seen, [a, b])
            table = _describe(a, [pair for pair in pairs for _ in at], comparison)
            table.insert(3, "subgroup", pd.Series(list(at) * len(pairs), dtype=object))
            sets = np.arange(len(table)).reshape(len(pairs), -1)
            tests = [_equality(columns["estimate"][s], covariance[np.ix_(s, s)]) for s in sets]
            tables.append(table.assign(**columns, p_difference=np.repeat(tests, len(at))))
        if not tables:
            raise ValueError(
                f"The data cannot identify the interaction of {a!r} and {b!r}: too few "
                "combinations of their values occur, or other columns determine them."
            )
        return pd.concat(tables, ignore_index=True)

    def interactions(self, variables: Sequence[Hashable] | None = None) -> pd.DataFrame:
        """A test of every pair of variables, the least p-value first. See `screen`."""
        roles = self.roles
        names = list(
            dict.fromkeys([*roles.variables, *roles.by] if variables is None else variables)
        )
        require_columns(names, roles.data, "variables")
        # The commonest label's own comparison only mirrors another.
        distinct = {frozenset([c.ones, c.zeros]): c for c in self.comparisons()}.values()
        with one_thread():
            table = screen([self.model(c, list(roles.data)) for c in distinct], names)
        return table.assign(scale="log_odds")

    def comparisons(self) -> list[Comparison]:
        """One for two labels. For more, each label against the commonest, and that against the
        next. For ordered labels, each label or a higher one against the lower ones."""
        roles = self.roles
        if roles.classes is None:
            raise ValueError(f"{roles.outcome!r} is a number, so its effects have no log odds.")
        labels, every = roles.classes.tolist(), frozenset(range(len(roles.classes)))
        if roles.outcome_type == "binary":
            k = int(roles.positive or 0)
            against = labels[1 - k] if len(labels) == 2 else "others"
            return [Comparison(labels[k], against, frozenset([k]), every - {k})]
        if roles.outcome_type == "ordinal":
            lower = [frozenset(range(k)) for k in range(1, len(labels))]
            return [Comparison(labels[len(low)], "lower", every - low, low) for low in lower]
        first, second = np.argsort(-np.bincount(roles.y, roles.weights), kind="stable")[:2].tolist()
        bases = [second if k == first else first for k in range(len(labels))]
        return [
            Comparison(labels[k], labels[base], frozenset([k]), frozenset([base]))
            for k, base in enumerate(bases)
        ]

    def columns(self, variable: Hashable, *more: Hashable) -> list[Hashable]:
        """The columns of a variable's model: all, unless ``adjust`` names some."""
        wanted = {variable, *more, *self.roles.adjust.get(variable, self.roles.data)}
        return [name for name in self.roles.data if name in wanted]

    def model(self, comparison: Comparison, columns: list[Hashable]) -> Model:
        """The logistic model of one comparison."""

        def make() -> Model:
            ones, zeros = (np.isin(self.roles.y, list(classes)) for classes in comparison[2:])
            return Model(Rows(self.roles, columns, np.where(ones | zeros, ones, np.nan)))

        return self.keep((comparison.ones, comparison.zeros, tuple(columns)), make)

    def keep(self, key: Hashable, make: Callable[[], Model]) -> Model:
        """A model that later questions may need again."""
        if key not in self._models:
            self._models[key] = make()
        return self._models[key]

    @one_thread()
    def _estimate(
        self, model: Model, gradients: np.ndarray, seen: np.ndarray, names: list[Hashable]
    ) -> tuple[dict[str, Any], np.ndarray]:
        """The columns of a table for some combinations of coefficients, and their covariance.

        The error is the model's or, if that gives the wider interval, a cluster-robust one: the
        model has no random slopes, and effects may well vary by speaker.
        """
        fit, rows, p = model.logistic, model.rows, model.fixed.shape[1]
        solutions = fit.joint.factor.solve(gradients)
        fixed = gradients[:p].T @ fit.covariance @ gradients[:p]
        covariance = gradients.T @ solutions if gradients[p:].any() else fixed
        # A property of the speakers is known from as many speakers, less those properties.
        freedom = min(
            (
                np.count_nonzero(g.sizes) - 1 - sum(rows.terms[c].shape[1] for c in g.between)
                for g in rows.groupings
                if g.between.issuperset(names)
            ),
            default=np.inf,
        )
        errors = np.sqrt([covariance.diagonal(), *cluster_variances(rows, fit.joint, solutions)])
        freedoms = np.append(freedom, [len(np.unique(way)) - 1 for way in rows.groups]).clip(1)
        margins = errors * stats.t.ppf((1 + self.confidence) / 2, freedoms)[:, None]
        widest = margins.argmax(axis=0)
        known = seen & model.is_identified(gradients)
        estimate = np.where(known, fit.coef @ gradients, np.nan)
        error = np.where(known, errors[widest, np.arange(len(widest))], np.nan)
        with np.errstate(invalid="ignore"):  # a level against itself has no error
            p_value = 2 * stats.t.sf(np.abs(estimate) / error, freedoms[widest])
            inflation = error / errors[0]
        columns = {
            "estimate": estimate,
            "std_error": error,
            "ci_low": estimate - margins.max(axis=0),
            "ci_high": estimate + margins.max(axis=0),
            "p_value": p_value,
            "status": np.where(known, "ok", "not_identified"),
            "scale": "log_odds",
        }
        return columns, covariance * np.outer(inflation, inflation)


def _difference(model: Model, name: Hashable, pairs: Pairs) -> tuple[np.ndarray, np.ndarray]:
    """Each contrast's gradient in the coefficients, and whether the rows have both its levels."""
    rows, gradients = model.rows, np.zeros((model.size, len(pairs)))
    level, reference = (rows.encode(name, [pair[side] for pair in pairs]) for side in (0, 1))
    if name in rows.terms:
        gradients[model.places[name, "terms"]] = (rows.at(name, level) - rows.at(name, reference)).T
    else:
        (grouping,) = (g for g in rows.groupings if g.name == name)
        for codes, sign in ((level + 1, 1), (reference + 1, -1)):
            gradients[model.places[name, "levels"].start + codes, np.arange(len(pairs))] += sign
            gradients[model.places[name, "means"]] += sign * grouping.means[codes].T
    return gradients, rows.is_seen(name, level) & rows.is_seen(name, reference)


def _describe(variable: Hashable, pairs: Pairs, comparison: Comparison) -> pd.DataFrame:
    rows = [(variable, *pair, comparison.outcome, comparison.against) for pair in pairs]
    names = ["variable", "level", "reference", "outcome", "against"]
    return pd.DataFrame(rows, columns=names, dtype=object)


def _equality(estimates: np.ndarray, covariance: np.ndarray) -> float:
    """The p-value of Wald's test that the estimates that are not NaN are all equal."""
    known = np.flatnonzero(np.isfinite(estimates) & np.isfinite(covariance.diagonal()))
    values, covariances = estimates[known], covariance[None, known[:, None], known]
    return all_alike(Estimates(values, values, covariances, np.empty((0, len(known))), _LARGE_DF))
