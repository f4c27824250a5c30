"""The tables of what ``fit`` has estimated."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from copy import copy
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from skcausal_ling._threads import one_thread
from skcausal_ling.effects._analysis import Analysis
from skcausal_ling.effects._estimands.curve import evaluate_curve
from skcausal_ling.effects._frames import ESTIMATE, SCALES, as_table, effect_table
from skcausal_ling.effects._inference import holm
from skcausal_ling.effects._log_odds import LogOdds
from skcausal_ling.effects._notes import Note, describe
from skcausal_ling.effects._results import Item, Result, Row
from skcausal_ling.effects._variable import objects
from skcausal_ling.roles import Roles, require_columns

_JOINT = ["band_low", "band_high", "p_adjusted"]


def check_choice(name: str, value: Any, choices: tuple) -> None:
    if not any(
        value is choice or (isinstance(value, str) and value == choice) for choice in choices
    ):
        raise ValueError(f"{name}={value!r} must be one of {', '.join(map(repr, choices))}.")


class EffectTables:
    """Reads the results that ``fit`` left."""

    _analysis: Analysis
    study_roles_: Roles

    def summary(self, scale: str = "difference", confidence: float = 0.95) -> pd.DataFrame:
        """One row for each level against its reference, and for each number's range and curve.

        Parameters
        ----------
        scale : {"difference", "risk_ratio", "odds_ratio", "log_odds"}, default="difference"
            How two adjusted means are compared. For a ratio, ``std_error`` is that of its log, and
            risk ratios come with E-values. ``"log_odds"`` is conditional and comes from a mixed
            logistic model, as glmer's coefficients do.
        confidence : float, default=0.95
            Level of the intervals.

        Returns
        -------
        DataFrame
            ``variable``, ``level``, ``reference``, ``estimate``, ``std_error``, ``ci_low``,
            ``ci_high``, ``p_value``; ``initial_estimate``, before targeting; ``band_low``,
            ``band_high`` and ``p_adjusted``, which hold for all rows at once; ``poor_overlap``,
            and the effect where both levels occur (``overlap_estimate`` and its interval);
            ``unsupported``, the share of rows for which one level is all but absent;
            ``effective_rows`` of the weaker level; ``overlap_limited_by``, the columns that cause
            poor overlap; ``n_rows`` used and ``n_missing``; a ``note`` wherever a number is missing
            or doubtful, with its ``status`` and the columns that are its ``cause``; the
            ``outcome`` label, or the name of a numeric ``y``, and its ``measure``; the ``kind`` of
            row; and the two means that it compares, ``mean_level`` and ``mean_reference``.
        """
        alpha, analysis = self._alpha(confidence, scale), self._analysis
        rows: list[Row] = []
        for result in analysis.results.values():
            if scale == "log_odds":
                rows += self._log_odds_rows(result, self._readable(result), confidence)
                continue
            outcome, family = analysis.study.outcome, analysis.family
            jointly = result.rows(
                outcome, family.pointwise_alpha(alpha) if family else alpha, scale
            )
            for (item, _, row), (*_, joint) in zip(
                result.rows(outcome, alpha, scale), jointly, strict=True
            ):
                if family and item.is_tested:
                    numbers = joint["ci_low"], joint["ci_high"], family.adjust(row["p_value"])
                    row.update(zip(_JOINT, map(float, numbers), strict=True))
                rows.append(row)
        return effect_table(rows, scale, ["variable", *ESTIMATE, "initial_estimate", *_JOINT])

    def probabilities(
        self, variable: Hashable | None = None, confidence: float = 0.95
    ) -> pd.DataFrame:
        """The adjusted probability, or mean, at each level or value, over all rows.

        A curve's values have their own estimates here, free of the working model, and their
        ``weight`` h. Without ``variable``, all variables are listed.
        """
        alpha, analysis = self._alpha(confidence), self._analysis
        results = analysis.results.values() if variable is None else [self._result(variable)]
        frames = []
        for result in (result for result in results if len(result.levels)):
            for k, response in enumerate(analysis.study.outcome.responses):
                numbers = np.full((4, len(result.levels)), np.nan)
                if result.means is not None:
                    means, link = result.means[k], response.link
                    scale = "odds_ratio" if link.is_probability else "difference"
                    bounds = link.inverse(np.array(means.on_scale(scale).interval(alpha)))
                    numbers = np.array([means.values, means.std_error, *bounds])
                    numbers[:, np.isnan(means.values)] = np.nan
                frame = result.levels.assign(outcome=objects([response.name] * len(numbers.T)))
                frame.insert(0, "variable", objects([result.name] * len(frame)))
                for place, name in enumerate(["estimate", "std_error", "ci_low", "ci_high"]):
                    frame.insert(place + 2, name, numbers[place])
                frames.append(frame)
        if not frames:
            columns = ["variable", "level", "estimate", "std_error", "ci_low", "ci_high"]
            return as_table([], [*columns, "n_rows", "n_groups", "weight", "outcome"])
        return pd.concat(frames, ignore_index=True)

    def joint_tests(self) -> pd.DataFrame:
        """One F test for each variable: are all its levels alike, or is its curve flat?

        It covers all labels at once, and for ordered labels the mean rank. ``p_adjusted`` is
        Holm's adjustment over the variables.
        """
        check_is_fitted(self)
        rows = [(result.name, *result.test) for result in self._analysis.results.values()]
        frame = pd.DataFrame(rows, columns=["variable", "df", "statistic", "p_value"])
        return frame.assign(p_adjusted=holm(frame["p_value"]))

    def subgroups(self, scale: str = "difference", confidence: float = 0.95) -> pd.DataFrame:
        """The summary within each subgroup that ``by`` makes.

        ``p_difference`` tests whether the row's effect, on the scale shown, is the same in all
        subgroups that identify it. If ``by`` is a number with more than five values, the effects
        lie on a smooth curve, and ``band_low`` and ``band_high`` hold for all its points at once.
        """
        alpha, analysis = self._alpha(confidence, scale), self._analysis
        if analysis.subgroups is None:
            raise ValueError("There are no subgroups: set `by` to a column and fit again.")
        if scale == "log_odds":
            raise ValueError("For log odds within subgroups, use interaction(variable, by).")
        rows = [
            row
            for result in analysis.results.values()
            for row in analysis.subgroups.rows(analysis.study, result, alpha, scale)
        ]
        table = effect_table(rows, scale, ["variable", "subgroup", *ESTIMATE, "p_difference"])
        if rows and "band_low" in rows[0]:
            table = table.assign(**{end: [row[end] for row in rows] for end in _JOINT[:2]})
        return table

    def propensities(self, variable: Hashable | None = None) -> pd.DataFrame:
        """Each level's probability given the other columns, for at most 5,000 evenly spread rows.

        The index holds the level that the row has. A curve's rare values are pooled into ranges.
        """
        return self._result(variable).propensities.copy()

    def _curve(
        self,
        variable: Hashable | None,
        values: Iterable[Any] | None,
        confidence: float,
        simultaneous: bool,
        subgroup: Hashable | None,
    ) -> pd.DataFrame:
        alpha, result = self._alpha(confidence), self._result(variable)
        if subgroup is not None:
            if subgroup not in result.subgroups:
                raise ValueError(f"subgroup={subgroup!r} is not one of {list(result.subgroups)}.")
            result = result.subgroups[subgroup]
        if result.curve is None:
            why = "it is categorical" if result.items else describe(result.notes)["note"]
            raise ValueError(f"{result.name!r} has no curve: {why}.")
        if values is None:
            values = result.levels["level"][result.levels["weight"] > 0]
        shown, outcome = pd.Series(list(values), name="value"), self._analysis.study.outcome
        numbers = self._numbers(result.name, shown)
        bands = evaluate_curve(result.curve, outcome, numbers, alpha, simultaneous)
        frames = [
            shown.to_frame().assign(estimate=estimate, ci_low=low, ci_high=high)
            for estimate, low, high in bands
        ]
        table = pd.concat(frames, ignore_index=True)
        if outcome.roles.outcome_type != "binary":
            table["outcome"] = objects(r.name for r in outcome.responses for _ in numbers)
        return table

    def _numbers(self, name: Hashable, values: Iterable[Any]) -> np.ndarray:
        numbers = self.study_roles_.to_numbers(name, list(values))
        if not len(numbers) or np.isnan(numbers).any():
            raise ValueError(f"Give one or more values of {name!r}, none of them missing.")
        return numbers

    def _log_odds(self, confidence: float) -> LogOdds:
        """The mixed models. Copies at other levels of confidence share their fits."""
        models = copy(self._analysis.study.keep("log odds", lambda: LogOdds(self.study_roles_)))
        models.confidence = confidence
        return models

    def _readable(self, result: Result) -> list[Item]:
        """A result's comparisons; for a curve that has only terms, that of its range."""
        if not result.items or result.items[0].kind != "term":
            return [item for item in result.items if item.kind != "term"]
        typical = self._analysis.inquiry(result.name).variable.typical[[-1, 0]]
        return [Item("range", *self.study_roles_.to_values(result.name, typical).tolist())]

    def _log_odds_rows(self, result: Result, items: list[Item], confidence: float) -> Iterator[Row]:
        about = {"variable": result.name, "scale": "log_odds"} | result.counts
        if not items:
            yield about | describe(result.notes)
            return
        pairs = [(item.level, item.reference) for item in items]
        if items[0].kind == "range":
            pairs = [tuple(self._numbers(result.name, pair)) for pair in pairs]
        rows = self._log_odds(confidence).contrasts(result.name, pairs).to_dict("records")
        for k, row in enumerate(rows):
            item = items[k % len(items)]
            notes = [*item.notes, *result.notes, Note("model_based")]
            notes += [Note("collinear")] * (row["status"] != "ok" and item.is_tested)
            said = describe(notes)
            if said["status"] == "not_identified":
                row = {name: row[name] for name in ("outcome", "against")}
            yield row | about | said | {n: getattr(item, n) for n in ("kind", "level", "reference")}

    def _alpha(self, confidence: float, scale: str = "difference") -> float:
        check_is_fitted(self)
        check_choice("scale", scale, SCALES)
        if scale != "difference" and self.study_roles_.classes is None:
            raise ValueError(f"The outcome is a number, so it has no scale={scale!r}.")
        if not 0 < confidence < 1:
            raise ValueError(f"confidence={confidence!r} must be between 0 and 1, such as 0.95.")
        return 1 - confidence

    def _name(self, variable: Hashable | None) -> Hashable:
        """The column meant: without a name, the only variable."""
        check_is_fitted(self)
        names = list(self._analysis.results)
        if variable is None and len(names) != 1:
            raise ValueError(f"variable=None must be one of those analysed: {names}.")
        variable = names[0] if variable is None else variable
        require_columns([variable], dict.fromkeys([*names, *self.study_roles_.data]), "variable")
        return variable

    def _result(self, variable: Hashable | None) -> Result:
        name = self._name(variable)
        with one_thread():
            return self._analysis.result(name)
