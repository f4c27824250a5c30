"""The effect of every variable, from one outcome model."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from skcausal_ling.effects._base import BaseEffect
from skcausal_ling.effects._docstrings import with_shared_parameters
from skcausal_ling.effects._inquiry import Options


@with_shared_parameters
class VariableEffects(BaseEffect):
    """The effect of each column on the outcome, with the other columns held fixed.

    Strings, categories, booleans and two-valued numbers are treated as by :class:`TMLEEffect`,
    other numbers as by :class:`MSMTMLE`. One outcome model serves them all. A variable that the
    data cannot identify gets a reason, and the others still get their results.

    Parameters
    ----------
    variables : list of labels, default=None
        The columns whose effects are wanted; by default all but factors of over 15 levels. The
        rest are still held fixed.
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

    See Also
    --------
    TMLEEffect : One categorical variable.
    MSMTMLE : One numeric variable, as a curve.
    skcausal_ling.explain : The same from a file, with the options of the command line.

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
        outcome_type: str | None = None,
        group_column: Any = None,
        priming: Sequence[Hashable] | None = None,
        weighting: str = "row",
        method: str = "robust",
        by: Hashable | Sequence[Hashable] | None = None,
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
        self.outcome_type = outcome_type
        self.group_column = group_column
        self.priming = priming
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
        """The probability, or the mean, with the variable set to each value, all else equal.

        Parameters
        ----------
        variable : label
            A numeric column.
        values, confidence, simultaneous, subgroup
            As in :meth:`MSMTMLE.curve`.
        """
        return self._curve(variable, values, confidence, simultaneous, subgroup)

    def _question(self, frame: pd.DataFrame) -> tuple[dict[str, Any], Options]:
        named = {n: getattr(self, n) for n in ("variables", "categorical", "reference", "adjust")}
        return named, Options(self.estimand, self.degree, self.log, self.h)
