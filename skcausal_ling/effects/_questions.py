"""Further questions to a fitted estimator. Each is worked out when it is asked."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from skcausal_ling._progress import progress
from skcausal_ling._threads import one_thread
from skcausal_ling.effects._analysis import estimate
from skcausal_ling.effects._counts import counts
from skcausal_ling.effects._distances import subgroup_distances
from skcausal_ling.effects._estimands.interaction import Axis, interaction, screen
from skcausal_ling.effects._estimands.levels import compare_levels
from skcausal_ling.effects._estimands.subgroups import all_alike
from skcausal_ling.effects._estimands.values import compare_values, shift_values
from skcausal_ling.effects._frames import ABOUT, ESTIMATE, MEANS, as_table, effect_table
from skcausal_ling.effects._importance import importance
from skcausal_ling.effects._inference import holm
from skcausal_ling.effects._inquiry import Inquiry
from skcausal_ling.effects._notes import describe
from skcausal_ling.effects._preferences import preferences
from skcausal_ling.effects._results import Item
from skcausal_ling.effects._tables import EffectTables, check_choice
from skcausal_ling.effects._variable import objects
from skcausal_ling.roles import format_value


class EffectQuestions(EffectTables):
    @one_thread()
    def contrasts(
        self,
        variable: Hashable | None = None,
        pairs: Iterable[tuple[Any, Any]] | None = None,
        scale: str = "difference",
        confidence: float = 0.95,
    ) -> pd.DataFrame:
        """Compare any ``(level, reference)`` pairs of a variable's levels, or of a number's values.

        By default all pairs of levels are compared, and a number's high value with its low one.
        The columns are those of `summary`.
        """
        alpha, inquiry = self._alpha(confidence, scale), self._inquiry(variable)
        labels, is_curve = inquiry.variable.labels, inquiry.variable.is_curve
        if pairs is None and is_curve:
            pairs = [self.study_roles_.to_values(inquiry.name, inquiry.variable.typical[[-1, 0]])]
        elif pairs is None:
            pairs = [(second, first) for first, second in combinations(labels, 2)]
        pairs = list(pairs)
        for pair in pairs:
            is_pair = pd.api.types.is_list_like(pair) and len(pair) == 2 and pair[0] != pair[1]
            if not is_pair or not (is_curve or all(label in labels for label in pair)):
                among = "values" if is_curve else f"the levels {labels[:20]}"
                raise ValueError(f"{pair!r} is not a pair of {among}.")
        if is_curve:
            self._require_robust("Comparing two values of a number")
            items = [compare_values(inquiry, self._numbers(inquiry.name, p)) for p in pairs]
        else:
            items = compare_levels(inquiry, [(labels.index(a), labels.index(b)) for a, b in pairs])
        return self._comparisons(inquiry, items, alpha, scale)

    @one_thread()
    def shift(
        self,
        variable: Hashable | None = None,
        add: Any = None,
        multiply: float | None = None,
        scale: str = "difference",
        confidence: float = 0.95,
    ) -> pd.DataFrame:
        """The effect of moving a number from where it is in each row: by a step, or by a factor.

        Parameters
        ----------
        variable : label
            A numeric column.
        add : number or timedelta, optional
            The step, such as 1 for one more word. A number counts days for a date, and seconds for
            a duration.
        multiply : number, optional
            The factor, such as 2 for a doubling.
        scale, confidence
            As in `summary`, which has the same columns; but not in log odds.
        """
        alpha, inquiry = self._alpha(confidence, scale), self._inquiry(variable)
        self._require_robust("A shift")
        values = self.study_roles_.to_values(inquiry.name, [0]) if inquiry.variable.is_curve else ()
        if not len(values):
            raise ValueError(f"{inquiry.name!r} is categorical. Compare its levels with contrasts.")
        if scale == "log_odds":
            raise ValueError("A shift has no log odds. Compare two values with contrasts.")
        if (add is None) == (multiply is None):
            raise ValueError("Give either add or multiply, such as add=1 or multiply=2.")
        is_date = isinstance(values, pd.DatetimeIndex)
        if is_date and multiply is not None:
            raise ValueError(f"{inquiry.name!r} holds dates, which cannot be multiplied.")
        step, factor, label = 0.0 if add is None else add, 1.0, f"plus {format_value(add)}"
        if multiply is not None:
            factor, label = float(multiply), f"times {format_value(multiply)}"
        elif not isinstance(add, int | float | np.number):
            if not isinstance(values, pd.DatetimeIndex | pd.TimedeltaIndex):
                raise ValueError(f"{inquiry.name!r} holds plain numbers, unlike add={add!r}.")
            step = pd.Timedelta(add) / pd.Timedelta(1, "D" if is_date else "s")
        if not np.isfinite([step, factor]).all() or (step, factor) == (0, 1):
            raise ValueError(f"A shift must be finite and change the values, unlike {label!r}.")
        return self._comparisons(
            inquiry, [shift_values(inquiry, step, factor, label)], alpha, scale
        )

    @one_thread()
    def interaction(
        self, a: Hashable, b: Hashable, scale: str = "difference", confidence: float = 0.95
    ) -> pd.DataFrame:
        """The effect of ``a`` with ``b`` set to each of its values, all else equal.

        A number ``b`` is set to a low, a middle and a high value, shown in ``subgroup``.
        ``p_difference`` tests whether a row's effect is the same at all of them. Two effects that
        add up in log odds do not add up in points, so the column ``scale`` says which is shown.
        """
        alpha = self._alpha(confidence, scale)
        if a == b:
            raise ValueError(f"An interaction needs two different columns, not {a!r} twice.")
        first, second = Axis.of(self._inquiry(a)), Axis.of(self._inquiry(b), with_middle=True)
        if scale == "log_odds":
            return self._log_odds_interaction(first, second, confidence)
        self._require_robust("An interaction in points")
        rows, outcome = [], self._analysis.study.outcome
        for items, across in interaction(first, second):
            for label, item in zip(second.labels, items, strict=True):
                for k, row in item.rows(outcome, alpha, scale):
                    p = all_alike(item.effect(across[k], scale))
                    rows.append(row | {"subgroup": label, "p_difference": p})
        about = {"variable": a, "scale": scale}
        columns = ["variable", "subgroup", *ESTIMATE, "p_difference", *ABOUT[2:], *MEANS, "scale"]
        return as_table((row | about for row in rows), columns)

    @one_thread()
    def interactions(
        self, scale: str = "difference", variables: Sequence[Hashable] | None = None
    ) -> pd.DataFrame:
        """A test of every pair of variables, the least p-value first, with Holm's adjustment.

        Parameters
        ----------
        scale : {"difference", "log_odds"}, default="difference"
            The scale on which two effects are said to add up. In log odds, the test is that of a
            product term in the mixed logistic model.
        variables : list of labels, default=None
            The columns to pair; by default the reported variables.

        Returns
        -------
        DataFrame
            ``variable_a``, ``variable_b``, ``df``, ``statistic``, ``p_value``, ``p_adjusted`` and
            ``scale``. A pair that the data cannot identify has ``df`` 0 and no p-value.
        """
        self._alpha(0.95, scale)
        check_choice("scale", scale, ("difference", "log_odds"))
        roles, analysis = self.study_roles_, self._analysis
        if variables is None:
            variables = [n for n in [*roles.variables, *roles.by] if not analysis.untestable(n)]
        names = tuple(dict.fromkeys([variables] if isinstance(variables, str) else variables))

        def run() -> pd.DataFrame:
            axes = [Axis.of(self._inquiry(name)) for name in names]
            if scale == "log_odds":
                return self._log_odds(0.95).interactions(names)
            self._require_robust("An interaction in points")
            rows = progress(screen(axes), "Interactions", len(names) * (len(names) - 1) // 2)
            columns = ["variable_a", "variable_b", "df", "statistic", "p_value"]
            table = pd.DataFrame(rows, columns=columns)
            table = table.sort_values("p_value", kind="stable", ignore_index=True)
            return table.assign(p_adjusted=holm(table["p_value"]), scale=scale)

        return analysis.study.keep(("interactions", scale, names), run).copy()

    def importance(self, confidence: float = 0.95) -> pd.DataFrame:
        """How much each column adds to predicting held-out groups, the largest first.

        Returns
        -------
        DataFrame
            ``variable``, ``estimate``, ``ci_low``, ``ci_high`` and ``rank``. The estimate is the
            share of the outcome's variance that is lost when the model is refitted without it.
        """
        return self._from_roles(importance, confidence)

    def subgroup_distances(self, confidence: float = 0.95) -> pd.DataFrame:
        """How far apart the grammars of the subgroups are, beside what sampling alone would give.

        Returns
        -------
        DataFrame
            For each pair of subgroups and each ``comparison`` (which variables count, how
            strongly, in what order, and all three combined): ``distance``, ``chance``,
            ``chance_high``, ``p_value``, and the two subgroups' places on a map.
        """
        return self._from_roles(subgroup_distances, confidence)

    def preferences(self, column: Hashable, confidence: float = 0.95) -> pd.DataFrame:
        """Which levels of a factor or a group prefer which outcome, all else equal.

        Returns
        -------
        DataFrame
            ``level``, ``outcome``, ``n_rows``, ``estimate``, ``std_error``, ``ci_low``,
            ``ci_high``, and the ``variance`` of the true preferences. An estimate is the level's
            shrunken departure from the typical level: a random intercept of the mixed model.
        """
        self._alpha(confidence)
        return preferences(self._log_odds(confidence), column)

    def counts(self) -> pd.DataFrame:
        """The raw counts and shares at each level, with nothing held fixed."""
        check_is_fitted(self)
        return counts(self.study_roles_)

    @one_thread()
    def sensitivity(self, confidence: float = 0.95) -> pd.DataFrame:
        """How the other effects change without each column that all but gives the outcome away.

        Returns
        -------
        DataFrame
            The column left out (``without``); each comparison's ``estimate`` as in `summary`; and
            ``estimate_without`` with its interval. It has no rows if no column is suspect.
        """
        alpha, analysis = self._alpha(confidence), self._analysis
        study, roles = analysis.study, self.study_roles_
        suspects = [name for name, flag in roles.flags.items() if flag.code == "strong_predictor"]

        def without(suspect: Hashable) -> Iterable[dict]:
            for name, result in analysis.results.items():
                if name == suspect or not result.items or suspect not in study.columns_for(name):
                    continue
                inquiry = analysis.inquiry(name)
                inquiry = replace(
                    inquiry, columns=tuple(c for c in inquiry.columns if c != suspect)
                )
                rows = result.rows(study.outcome, alpha, "difference")
                before = {(item.level, k): row.get("estimate") for item, k, row in rows}
                for item, k, row in estimate(inquiry).rows(study.outcome, alpha, "difference"):
                    if item.kind in ("level", "range"):
                        row |= {"without": suspect, "estimate_without": row.get("estimate")}
                        yield row | {"estimate": before.get((item.level, k))}

        def run() -> pd.DataFrame:
            rows = [row for name in progress(suspects, "Sensitivity") for row in without(name)]
            columns = ["without", "variable", "level", "reference", "outcome", "estimate"]
            return as_table(rows, [*columns, "estimate_without", "ci_low", "ci_high"])

        return study.keep(("sensitivity", confidence), run).copy()

    def _from_roles(self, function: Any, confidence: float) -> pd.DataFrame:
        self._alpha(confidence)
        study = self._analysis.study
        options = {"confidence": confidence, "random_state": study.seed}
        return study.keep((function, confidence), lambda: function(study.roles, **options)).copy()

    def _inquiry(self, variable: Hashable | None) -> Inquiry:
        name = self._name(variable)
        if notes := self._analysis.untestable(name):
            raise ValueError(f"{name!r} has no effect to report: {describe(notes)['note']}.")
        return self._analysis.inquiry(name)

    def _require_robust(self, what: str) -> None:
        if not self._analysis.study.robust:
            raise ValueError(f"{what} is not in the paper. Fit with the default method.")

    def _comparisons(
        self, inquiry: Inquiry, items: list[Item], alpha: float, scale: str
    ) -> pd.DataFrame:
        result = replace(inquiry.blank_result(), items=items)
        if scale == "log_odds":
            rows = list(self._log_odds_rows(result, items, 1 - alpha))
        else:
            rows = [row for *_, row in result.rows(inquiry.outcome, alpha, scale)]
        return effect_table(rows, scale, ["variable", *ESTIMATE, "initial_estimate"])

    def _log_odds_interaction(self, a: Axis, b: Axis, confidence: float) -> pd.DataFrame:
        def held(axis: Axis) -> list:
            return axis.encoded.tolist() if axis.inquiry.variable.is_curve else axis.labels

        pairs = [
            (level, held(a)[a.reference]) for level in held(a) if level != held(a)[a.reference]
        ]
        names = a.inquiry.name, b.inquiry.name
        table = self._log_odds(confidence).interaction(*names, pairs, held(b))
        for column, axis in (("level", a), ("reference", a), ("subgroup", b)):
            table[column] = objects(axis.labels[held(axis).index(x)] for x in table[column])
        return table.assign(kind="range" if a.inquiry.variable.is_curve else "level")
