"""The effect of one categorical variable."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any

import pandas as pd

from skcausal_ling.effects._base import BaseEffect
from skcausal_ling.effects._docstrings import with_shared_parameters
from skcausal_ling.effects._inquiry import Options
from skcausal_ling.roles import as_numbers, require_columns


@with_shared_parameters
class TMLEEffect(BaseEffect):
    """How much each level of one variable changes the probability of the outcome.

    The effect of a level is the probability of the outcome had every row that level, less the
    same for the reference level, with the other columns left as they are. It is estimated by
    targeted minimum loss estimation (TMLE).

    Parameters
    ----------
    variable : label
        The column, by its label or, for an array, its position. Numbers are read as levels.
    reference : label, default=None
        The level that the others are compared with: by default the first category, or the first
        in sorted order; but the commonest if that one is rare.
    estimand : {"average", "overlap"}, default="average"
        Average the effect over all rows, or over the contexts in which both levels really occur.
    adjust : list of labels, default=None
        The columns to hold fixed; by default all others. Leave out what the variable itself causes.
    {shared}

    See Also
    --------
    VariableEffects : Every column, from one outcome model.
    MSMTMLE : One numeric variable, as a curve.

    Examples
    --------
    >>> from skcausal_ling.datasets import make_alternation
    >>> sim = make_alternation(random_state=0)
    >>> effect = TMLEEffect("recipient_access", reference="given")
    >>> table = effect.fit(sim.data, sim.target, groups=sim.groups).summary()
    >>> table[["level", "reference"]].to_numpy().tolist()
    [['accessible', 'given'], ['new', 'given']]
    """

    def __init__(
        self,
        variable: Hashable,
        reference: Any = None,
        *,
        estimand: str = "average",
        adjust: Sequence[Hashable] | None = None,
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
        self.variable = variable
        self.reference = reference
        self.estimand = estimand
        self.adjust = adjust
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

    def _question(self, frame: pd.DataFrame) -> tuple[dict[str, Any], Options]:
        name = self.variable
        require_columns([name], frame.columns, "variable")
        column = frame[name]
        if (
            column.dtype.kind == "f"
            and column.nunique() > 20
            and (as_numbers(column) % 1 > 0).any()
        ):
            raise ValueError(f"{name!r} holds real numbers. Use MSMTMLE for its curve.")
        named = {"adjust": {name: self.adjust}, "reference": {name: self.reference}}
        return named | {"variables": [name], "categorical": [name]}, Options(self.estimand)
