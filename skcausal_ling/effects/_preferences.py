"""Which verbs or speakers prefer which outcome, with the other columns held fixed."""

from __future__ import annotations

from collections.abc import Hashable

import numpy as np
import pandas as pd
from scipy import stats

from skcausal_ling._threads import one_thread
from skcausal_ling.effects._log_odds import LogOdds
from skcausal_ling.effects._log_odds_model import MAX_FIXED_LEVELS, Model, Rows
from skcausal_ling.learners import GLMFit
from skcausal_ling.roles import require_columns


@one_thread()
def preferences(models: LogOdds, column: Hashable) -> pd.DataFrame:
    """Each level's shrunken departure from the typical level, the highest first.

    For labels it is in log odds, of each label against all others. For a number it is in the
    outcome's unit, and for ordered labels in ranks. ``variance`` is that of the levels' true
    preferences, the same in every row of an outcome.
    """
    roles = models.roles
    require_columns([column], dict.fromkeys([*roles.group_names, *roles.data]), "column")
    if column in roles.data and not isinstance(roles.data[column].dtype, pd.CategoricalDtype):
        raise ValueError(f"{column!r} is a number: only a factor or a group has preferences.")
    is_linear, unit = roles.outcome_type in ("numeric", "ordinal"), 1.0
    if is_linear:
        centred = roles.y - np.average(roles.y, weights=roles.weights)
        unit = np.average(centred**2, weights=roles.weights) ** 0.5 or 1.0
        outcomes = [(roles.outcome, centred / unit)]
    else:
        outcomes = [(c.outcome, 1.0 * np.isin(roles.y, list(c.ones))) for c in models.comparisons()]
    tables, scale = [], "outcome" if is_linear else "log_odds"
    for outcome, y in outcomes:
        model = _model(models, column, outcome, y)
        if column not in [grouping.name for grouping in model.rows.groupings]:
            raise ValueError(f"Every level of {column!r} has one row, which shows no preference.")
        fit = model.linear if is_linear else model.logistic.joint
        coef = fit.coef if is_linear else model.logistic.coef
        table, variance = _levels(model, fit, coef, column)
        table[["estimate", "std_error"]] *= unit
        table.insert(1, "outcome", pd.Series([outcome] * len(table), dtype=object))
        margin = stats.norm.ppf((1 + models.confidence) / 2) * table["std_error"]
        table = table.assign(ci_low=table["estimate"] - margin, ci_high=table["estimate"] + margin)
        tables.append(table.assign(variance=variance * unit**2, scale=scale))
    return pd.concat(tables, ignore_index=True)


def _model(models: LogOdds, column: Hashable, outcome: Hashable, y: np.ndarray) -> Model:
    """One model serves all the groups and the factors that have random intercepts anyway."""
    roles, columns = models.roles, models.columns(column)
    is_fixed = column in roles.data and roles.data[column].nunique() <= MAX_FIXED_LEVELS
    shrunk = column if is_fixed else None
    return models.keep(
        ("preferences", outcome, tuple(columns), shrunk),
        lambda: Model(Rows(roles, columns, y, shrunk), shrink_means=True),
    )


def _levels(
    model: Model, fit: GLMFit, coef: np.ndarray, column: Hashable
) -> tuple[pd.DataFrame, float]:
    """A level's preference is its random intercept plus what its means predict."""
    (grouping,) = (g for g in model.rows.groupings if g.name == column)
    own, of_means = model.places[column, "levels"], model.places[column, "means"]
    used = grouping.sizes > 0
    means = grouping.means - grouping.means[used].mean(axis=0)
    estimate = coef[own] + means @ coef[of_means]

    variances = fit.factor.inverse_diagonal()[own]
    inverse = fit.factor.solve(np.eye(model.size, means.shape[1], -of_means.start))
    of_habits = ((means @ inverse[of_means]) * means).sum(axis=1)
    errors = variances + 2 * (inverse[own] * means).sum(axis=1) + of_habits
    # The variance is itself estimated. Add how far each estimate moves with its log, times the
    # sampling variance of that log (Kass and Steffey 1989).
    precision, pull = fit.penalty[own.start], np.zeros(model.size)
    pull[own] = precision * fit.coef[own]
    slopes = fit.factor.solve(pull)
    freedom = np.sum((1 - precision * variances) ** 2)
    errors += (slopes[own] + means @ slopes[of_means]) ** 2 * 2 / (freedom + 1)

    habits = np.mean(((means @ coef[of_means]) ** 2 + of_habits)[used])
    table = pd.DataFrame({"level": grouping.labels}, dtype=object)
    table = table.assign(n_rows=grouping.sizes, estimate=estimate, std_error=np.sqrt(errors))
    if not (grouping.sizes % 1).any():
        table["n_rows"] = grouping.sizes.astype(int)
    table = table[used & grouping.labels.notna()]
    table = table.sort_values("estimate", ascending=False, kind="stable", ignore_index=True)
    return table, float(1 / precision + habits)
