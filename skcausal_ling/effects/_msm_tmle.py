"""The effect of one numeric variable, as a curve."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import pandas as pd

from skcausal_ling.effects._base import BaseEffect
from skcausal_ling.effects._docstrings import with_shared_parameters
from skcausal_ling.effects._inquiry import Options
from skcausal_ling.roles import is_quantity, require_columns


@with_shared_parameters
class MSMTMLE(BaseEffect):
    """How the probability of the outcome follows one numeric variable, all else equal.

    The probability had every row a given value is estimated by TMLE for each value, and summed up
    in a marginal structural model: a logistic polynomial in the value.

    Parameters
    ----------
    variable : label
        The column, by its label or, for an array, its position: a count or any other number.
    degree : int, default=None
        Degree of the logistic polynomial, lowered if there are too few values for it. The default
        is a curve flexible enough to be read as the truth: a cubic (with many well-filled values a
        quartic), in the log of a long-tailed variable. Under ``method="paper"`` the default is the
        paper's quadratic.
    log : bool, default=None
        Whether the polynomial is in the log of the value. ``None`` takes logs only for the
        default curve, so that a ``degree`` alone gives the paper's polynomial in the value itself.
    h : {"frequency", "uniform"}, mapping or function, default="frequency"
        How much each value counts when the curve is fitted. Values that a mapping lacks count zero.
    adjust : list of labels, default=None
        The columns to hold fixed; by default all others. Leave out what the variable itself causes.
    {shared}

    See Also
    --------
    VariableEffects : Every column, from one outcome model.
    TMLEEffect : One categorical variable.

    Examples
    --------
    >>> from skcausal_ling.datasets import make_alternation
    >>> sim = make_alternation(random_state=0)
    >>> effect = MSMTMLE("theme_length", degree=2).fit(sim.data, sim.target, groups=sim.groups)
    >>> effect.summary()["level"].tolist()
    ['1', 'w', 'w^2']
    >>> list(effect.curve([1, 2, 3]))
    ['value', 'estimate', 'ci_low', 'ci_high']
    """

    def __init__(
        self,
        variable: Hashable,
        degree: int | None = None,
        *,
        log: bool | None = None,
        h: Any = "frequency",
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
        self.degree = degree
        self.log = log
        self.h = h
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

    def curve(
        self,
        values: Iterable[float] | None = None,
        confidence: float = 0.95,
        simultaneous: bool = True,
        subgroup: Hashable | None = None,
    ) -> pd.DataFrame:
        """The probability, or the mean, with the variable set to each value, all else equal.

        Parameters
        ----------
        values : iterable of numbers, default=None
            Where to evaluate the curve; by default at the values in the data.
        confidence : float, default=0.95
            Level of the intervals.
        simultaneous : bool, default=True
            Make the intervals hold for all ``values`` at once, as in the paper's Figure 1.
        subgroup : label, default=None
            A level of the column ``by``, for the curve within it.

        Returns
        -------
        DataFrame
            ``value``, ``estimate``, ``ci_low`` and ``ci_high``; and, unless one label is explained,
            ``outcome``.
        """
        return self._curve(None, values, confidence, simultaneous, subgroup)

    def _question(self, frame: pd.DataFrame) -> tuple[dict[str, Any], Options]:
        name = self.variable
        require_columns([name], frame.columns, "variable")
        if not is_quantity(frame[name]):
            raise ValueError(f"{name!r} is not numeric. Use TMLEEffect for its levels.")
        named = {"variables": [name], "numeric": [name], "adjust": {name: self.adjust}}
        return named, Options("average", self.degree, self.log, self.h)
