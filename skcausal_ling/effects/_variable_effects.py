"""The effect of every variable, from one outcome model."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from skcausal_ling.effects._analysis import Question
from skcausal_ling.effects._base import BaseEffect, with_shared_parameters
from skcausal_ling.learners import require_columns


@with_shared_parameters
class VariableEffects(BaseEffect):
    """The effect of each column on the outcome, with the other columns held fixed.

    Strings, categories, booleans and two-valued numbers are treated as by :class:`TMLEEffect`,
    other numbers as by :class:`MSMTMLE`. One outcome model serves them all. A variable that the
    data cannot identify gets a reason, and the others still get their results.

    Parameters
    ----------
    variables : list of labels, default=None
        The columns whose effects are wanted; by default all. The rest are still adjusted for.
    reference : dict, default=None
        Maps a variable to the level that its others are compared with.
    categorical : list of labels, default=None
        Numeric columns to read as levels.
    estimand : {"average", "overlap"}, default="average"
        Average a level's effect over all rows, or over the contexts in which both it and the
        reference really occur. Curves are always averaged over all rows.
    adjust : dict, default=None
        Maps a variable to the columns to hold fixed for it; by default all others. Each distinct
        set of columns costs an outcome model.
    degree, log, h
        The working model of the curves, as in :class:`MSMTMLE`.
    {shared}

    Examples
    --------
    >>> from skcausal_ling.datasets import make_alternation
    >>> sim = make_alternation(random_state=0)
    >>> effects = VariableEffects().fit(sim.data, sim.target, groups=sim.groups)
    >>> list(effects.summary())[:8]
    ['variable', 'level', 'reference', 'estimate', 'std_error', 'ci_low', 'ci_high', 'p_value']
    >>> len(effects.joint_tests()), len(effects.curve("theme_length", [1, 2, 3]))
    (5, 3)
    """

    def __init__(
        self,
        variables: Sequence[Hashable] | None = None,
        *,
        reference: Mapping[Hashable, Any] | None = None,
        categorical: Sequence[Hashable] | None = None,
        estimand: str = "average",
        adjust: Mapping[Hashable, Sequence[Hashable]] | None = None,
        degree: int | None = None,
        log: bool | None = None,
        h: Any = "frequency",
        outcome_model: Any = None,
        propensity_model: Any = None,
        cv: Any = 5,
        pos_label: Any = None,
        group_column: Any = None,
        weighting: str = "row",
        method: str = "robust",
        by: Hashable | None = None,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.variables = variables
        self.reference = reference
        self.categorical = categorical
        self.estimand = estimand
        self.adjust = adjust
        self.degree = degree
        self.log = log
        self.h = h
        self.outcome_model = outcome_model
        self.propensity_model = propensity_model
        self.cv = cv
        self.pos_label = pos_label
        self.group_column = group_column
        self.weighting = weighting
        self.method = method
        self.by = by
        self.n_jobs = n_jobs
        self.random_state = random_state

    def curve(
        self,
        variable: Hashable,
        values: Iterable[float] | None = None,
        confidence: float = 0.95,
        simultaneous: bool = True,
        subgroup: Hashable | None = None,
    ) -> pd.DataFrame:
        """The probability of ``pos_label_`` with the variable set to each value, all else equal.

        Parameters
        ----------
        variable : label
            A numeric column.
        values, confidence, simultaneous, subgroup
            As in :meth:`MSMTMLE.curve`.
        """
        return self._curve(variable, values, confidence, simultaneous, subgroup)

    def _questions(self, columns: list[Hashable]) -> tuple[list[Question], bool]:
        names = columns if self.variables is None else _listed("variables", self.variables, columns)
        if not names:
            raise ValueError("variables is empty. Name some columns, or use None for all.")
        categorical = _listed("categorical", self.categorical, columns)
        reference = _by_variable("reference", self.reference, columns)
        adjust = _by_variable("adjust", self.adjust, columns)
        questions = [
            Question(
                name,
                "factor" if name in categorical else None,
                adjust.get(name),
                reference.get(name),
                self.estimand,
                self.degree,
                self.log,
                self.h,
            )
            for name in names
        ]
        return questions, self.variables is not None


def _listed(parameter: str, names: Any, columns: list[Hashable]) -> list[Hashable]:
    if names is None:
        return []
    names = list(dict.fromkeys(names)) if pd.api.types.is_list_like(names) else [names]
    require_columns(names, columns, parameter)
    return names


def _by_variable(parameter: str, settings: Any, columns: list[Hashable]) -> Mapping[Hashable, Any]:
    if settings is not None and not isinstance(settings, Mapping):
        raise ValueError(f"{parameter}={settings!r} must be a dict with variables as its keys.")
    require_columns(settings or {}, columns, parameter)
    return settings or {}
