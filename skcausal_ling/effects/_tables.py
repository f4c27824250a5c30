"""The tables that a fitted effect estimator gives."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from skcausal_ling.effects._inference import Family, stack
from skcausal_ling.effects._results import CurveResult, FactorResult, Result, Row, compacted

SCALES = ("difference", "risk_ratio", "odds_ratio")
_ESTIMATE = ["level", "reference", "estimate", "std_error", "ci_low", "ci_high", "p_value"]
_JOINT = ["band_low", "band_high", "p_adjusted"]
_DIAGNOSTICS = [
    "poor_overlap",
    "overlap_estimate",
    "overlap_ci_low",
    "overlap_ci_high",
    "unsupported",
    "effective_rows",
    "overlap_limited_by",
    "n_rows",
    "n_missing",
    "note",
]


def check_choice(name: str, value: Any, choices: tuple) -> None:
    if not any(
        value is choice or (isinstance(value, str) and value == choice) for choice in choices
    ):
        raise ValueError(f"{name}={value!r} must be one of {', '.join(map(repr, choices))}.")


class EffectTables:
    """Reads the results that ``fit`` left; nothing here fits a model."""

    def _store(self, results: list[Result]) -> None:
        tested = [result.tested for result in results if result.tested is not None]
        self._family = Family(stack(tested)) if tested else None
        self._results = {result.name: compacted(result) for result in results}

    def summary(self, scale: str = "difference", confidence: float = 0.95) -> pd.DataFrame:
        """One row for each level against its reference, and for each term of a curve.

        Parameters
        ----------
        scale : {"difference", "risk_ratio", "odds_ratio"}, default="difference"
            How two probabilities are compared. For a ratio, ``std_error`` is that of its log.
            Risk ratios come with E-values. A curve's terms are log odds on every scale.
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
            poor overlap; ``n_rows`` used and ``n_missing``; and a ``note``, which gives the reason
            wherever a number is missing.
        """
        alpha = self._alpha(confidence, scale)
        rows = []
        for result in self._results.values():
            pointwise = result.rows(alpha, scale)
            if self._family is not None and (tested := result.tested_labels()):
                jointly = result.rows(self._family.pointwise_alpha(alpha), scale)
                for row, joint in zip(pointwise, jointly, strict=True):
                    if row["level"] in tested:
                        adjusted = float(self._family.adjust(row["p_value"]))
                        row |= dict(
                            zip(_JOINT, (joint["ci_low"], joint["ci_high"], adjusted), strict=True)
                        )
            rows += pointwise
        return _frame(rows, scale, ["variable", *_ESTIMATE, "initial_estimate", *_JOINT])

    def contrasts(
        self,
        variable: Hashable | None = None,
        pairs: Iterable[tuple[Any, Any]] | None = None,
        scale: str = "difference",
        confidence: float = 0.95,
    ) -> pd.DataFrame:
        """Compare any ``(level, reference)`` pairs of a variable's levels; by default, all."""
        alpha = self._alpha(confidence, scale)
        result = self._result(variable, FactorResult)
        levels = result.levels["level"].tolist()
        if pairs is None:
            pairs = [(second, first) for first, second in combinations(levels, 2)]
        rows = []
        for pair in pairs:
            if len(pair) != 2 or pair[0] == pair[1] or any(label not in levels for label in pair):
                raise ValueError(f"{pair!r} is not a pair of the levels {levels[:20]}.")
            rows.append(
                result.compare((levels.index(pair[0]), levels.index(pair[1])), alpha, scale)
            )
        return _frame(rows, scale, ["variable", *_ESTIMATE, "initial_estimate"])

    def probabilities(
        self, variable: Hashable | None = None, confidence: float = 0.95
    ) -> pd.DataFrame:
        """The adjusted probability of ``pos_label_`` at each level or value, over all rows.

        A curve's values have their own estimates here, free of the working model, and their
        ``weight`` h. Without ``variable``, all variables are listed.
        """
        alpha = self._alpha(confidence)
        results = self._results.values() if variable is None else [self._result(variable)]
        frames = [result.probabilities(alpha) for result in results if len(result.levels)]
        return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()

    def joint_tests(self) -> pd.DataFrame:
        """One F test for each variable: are all its levels alike, or is its curve flat?

        ``p_adjusted`` is Holm's adjustment over the variables.
        """
        check_is_fitted(self)
        rows = [(r.name, len(r.tested_labels()), *r.test()) for r in self._results.values()]
        frame = pd.DataFrame(rows, columns=["variable", "df", "statistic", "p_value"])
        p = frame["p_value"].dropna().sort_values()
        return frame.assign(p_adjusted=(p * np.arange(len(p), 0, -1)).cummax().clip(upper=1))

    def subgroups(self, scale: str = "difference", confidence: float = 0.95) -> pd.DataFrame:
        """The summary within each level of the column ``by``.

        ``p_difference`` tests whether the row's difference in probability (or its term of the
        curve) is the same in all subgroups that identify it.
        """
        alpha = self._alpha(confidence, scale)
        if getattr(self, "by", None) is None:
            raise ValueError("There are no subgroups: set `by` to a column and fit again.")
        rows = [
            row | {"subgroup": label, "p_difference": result.subgroup_tests.get(row.get("level"))}
            for result in self._results.values()
            for label, part in result.subgroups.items()
            for row in part.rows(alpha, scale)
        ]
        return _frame(rows, scale, ["variable", "subgroup", *_ESTIMATE, "p_difference"])

    def propensities(self, variable: Hashable | None = None) -> pd.DataFrame:
        """Each level's probability given the other columns, for at most 5,000 evenly spread rows.

        The index holds the level that the row has. A curve's rare values are pooled into ranges.
        """
        return self._result(variable).propensities.copy()

    def _curve(
        self,
        variable: Hashable | None,
        values: Iterable[float] | None,
        confidence: float,
        simultaneous: bool,
        subgroup: Hashable | None,
    ) -> pd.DataFrame:
        alpha = self._alpha(confidence)
        result = self._result(variable)
        if subgroup is not None:
            if subgroup not in result.subgroups:
                raise ValueError(f"subgroup={subgroup!r} is not one of {list(result.subgroups)}.")
            result = result.subgroups[subgroup]
        result = _require(result, CurveResult)
        if values is None:
            values = result.levels["level"][result.levels["weight"] > 0]
        return result.curve(pd.Series(list(values)), alpha, simultaneous)

    def _alpha(self, confidence: float, scale: str = "difference") -> float:
        check_is_fitted(self)
        check_choice("scale", scale, SCALES)
        if not 0 < confidence < 1:
            raise ValueError(f"confidence={confidence!r} must be between 0 and 1, such as 0.95.")
        return 1 - confidence

    def _result(self, variable: Hashable | None, kind: type = Result) -> Any:
        check_is_fitted(self)
        names = list(self._results)
        if variable is None and len(names) == 1:
            variable = names[0]
        if variable not in names:
            raise ValueError(f"variable={variable!r} must be one of those analysed: {names}.")
        return _require(self._results[variable], kind)


def _require(result: Result, kind: type) -> Any:
    if isinstance(result, kind):
        return result
    wanted = "curve" if kind is CurveResult else "levels to compare"
    why = {FactorResult: "it is categorical", CurveResult: "it is numeric"}.get(type(result))
    raise ValueError(f"{result.name!r} has no {wanted}: {why or result.note}.")


def _frame(rows: list[Row], scale: str, first: list[str]) -> pd.DataFrame:
    columns = first + (["e_value", "e_value_ci"] if scale == "risk_ratio" else []) + _DIAGNOSTICS
    labels = {"variable", "subgroup", "level", "reference"}
    blank = {
        "poor_overlap": False,
        "overlap_limited_by": "",
        "note": "",
        "n_rows": 0,
        "n_missing": 0,
    }

    def column(name: str) -> pd.Series:
        if name in labels:  # object, so that the level 1 does not turn into 1.0 beside a gap
            return pd.Series([row.get(name) for row in rows], dtype=object)
        values = [row.get(name, blank.get(name)) for row in rows]
        return pd.Series(values, dtype=None if name in blank else float)

    return pd.DataFrame({name: column(name) for name in columns})
