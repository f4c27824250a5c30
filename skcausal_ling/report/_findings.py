"""Effects as plain sentences."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from skcausal_ling.report._caveats import tags
from skcausal_ling.report._reading import (
    contrast_rows,
    curve_at,
    curves_without_range,
    evenly_between,
    of_outcome,
    shows_overlap,
    styled,
    usual_range,
)
from skcausal_ling.report._wording import Style, label, listed, p_clause, percent

KINDS = EFFECT, IN_OVERLAP, UNCLEAR, NO_ANSWER = (
    "effect",
    "effect in overlap",
    "no clear effect",
    "no answer",
)
_BEND = 0.2  # a curve turns if it strays beyond its ends by this share of its whole range


def findings(
    effects: Any,
    *,
    scale: str = "difference",
    confidence: float = 0.95,
    phrases: Mapping[tuple[Hashable, Any], str] | None = None,
) -> pd.DataFrame:
    """Put each comparison of levels, and each curve, into a sentence.

    Parameters
    ----------
    effects : VariableEffects, TMLEEffect or MSMTMLE
        Fitted.
    scale, confidence
        As in the estimator's ``summary``.
    phrases : dict, default=None
        Your own words for some ``(variable, level)`` pairs, such as "an inanimate recipient".

    Returns
    -------
    DataFrame
        ``variable``, ``level`` (None for a number), the ``sentence``, the ``subject`` that it opens
        with, a ``caveat`` to go with it and the same as short ``tags``, the ``outcome`` that it is
        about, and its ``kind``: ``"effect"``, ``"effect in overlap"`` (clear only where both
        levels occur), ``"no clear effect"`` or ``"no answer"``. Sorted by kind, then by size.

    Examples
    --------
    >>> from skcausal_ling import TMLEEffect
    >>> from skcausal_ling.datasets import make_alternation
    >>> sim = make_alternation(random_state=0)
    >>> effect = TMLEEffect("recipient_pronominal").fit(sim.data, sim.target)
    >>> words = {("recipient_pronominal", True): "a pronominal recipient"}
    >>> findings(effect, phrases=words)["sentence"][0]
    'A pronominal recipient lowers the probability of PD by ... points (95% CI ...), from ...'
    """
    summary, style = styled(effects, scale, confidence)
    summary = summary.assign(beside=shows_overlap(summary), tags=tags(summary))
    writer, answered = _Writer(effects, style, phrases or {}), summary[summary["estimate"].notna()]
    rows = [
        *map(writer.comparison, contrast_rows(answered).itertuples()),
        *map(writer.curve, curves_without_range(answered).itertuples()),
    ]
    for _, lost in summary[summary["estimate"].isna()].groupby(["variable", "note"], sort=False):
        rows.append(_no_answer(lost, summary))
    rows.sort(key=lambda row: (KINDS.index(row["kind"]), -row["size"]))
    columns = ["variable", "level", "kind", "subject", "sentence", "caveat", "tags", "outcome"]
    return pd.DataFrame(rows, columns=columns, dtype=object)


class _Writer:
    def __init__(self, effects: Any, style: Style, phrases: Mapping[Any, str]) -> None:
        self.effects, self.style, self.phrases = effects, style, phrases
        self.tests = {test.variable: test for test in effects.joint_tests().itertuples()}

    def comparison(self, row: Any) -> dict[str, Any]:
        style, clear = self.style, row.p_value < self.style.alpha
        subject, claim, kind = (
            self._subject(row),
            self._claim(row, clear),
            EFFECT if clear else UNCLEAR,
        )
        if clear and pd.notna(row.mean_level):
            claim += f", from {style.mean(row.mean_reference)} to {style.mean(row.mean_level)}"
        is_curve = row.kind == "range" and style.scale != "log_odds"
        if is_curve and self.tests[row.variable].p_value < style.alpha:
            turns = self._turns(self._course(row, [row.reference, row.level]))
            if turns and not clear and style.outcome is not None:
                return self.curve(row)
            claim += turns if clear else ""
        if row.beside and not clear and not row.overlap_ci_low <= style.null <= row.overlap_ci_high:
            kind = IN_OVERLAP
        size = abs(
            row.estimate if style.scale == "log_odds" else row.mean_level - row.mean_reference
        )
        return self._finding(row, kind, subject, claim, size, row.p_adjusted)

    def curve(self, row: Any) -> dict[str, Any]:
        """A number that the comparison of its two ends does not sum up, or that has none."""
        style, test = self.style.about(row.outcome), self.tests[row.variable]
        ends = [row.reference, row.level]
        if row.kind == "term":
            ends = usual_range(self.effects.probabilities(row.variable), 0.9)
        values, clear = self._course(row, ends), test.p_value < style.alpha
        first, last = (f"{style.mean(values[k])} at {label(ends[k])}" for k in (0, -1))
        course = f"from {first} to {last}"
        if not clear:
            claim = f"has no clear effect on {style.target}, which goes {course}"
        elif turns := self._turns(values):
            claim = f"changes {style.target}, which goes {course}{turns}"
        else:
            verb = "raises" if values[-1] > values[0] else "lowers"
            claim = f"{verb} {style.target} as it grows, {course}"
        claim += f" (test of a flat curve, {p_clause(test.p_value)})"
        kind = EFFECT if clear else UNCLEAR
        return self._finding(row, kind, str(row.variable), claim, np.ptp(values), test.p_adjusted)

    def _course(self, row: Any, ends: list[Any]) -> np.ndarray:
        values = evenly_between(self.effects, row.variable, ends, 30)
        curve = curve_at(self.effects, row.variable, values, simultaneous=False)
        return of_outcome(curve, row.outcome)["estimate"].to_numpy()

    def _turns(self, values: np.ndarray) -> str:
        turns = [
            f"a {name} of {self.style.mean(value)}"
            for name, value in (("high", values.max()), ("low", values.min()))
            if np.abs(values[[0, -1]] - value).min() > _BEND * np.ptp(values)
        ]
        return f", by way of {' and '.join(turns)}" if turns else ""

    def _subject(self, row: Any) -> str:
        if phrase := self.phrases.get((row.variable, row.level)):
            return phrase[0].upper() + phrase[1:]
        return f"{row.variable} = {label(row.level)} (rather than {label(row.reference)})"

    def _claim(self, row: Any, clear: bool) -> str:
        style, p = self.style.about(row.outcome), p_clause(row.p_value)
        target = style.target
        if style.scale == "log_odds":
            lower = self.effects.outcome_type_ == "ordinal"
            target += " or higher" if lower else f" against {label(row.against)}"
        evidence = f"{style.ci} {style.interval(row.ci_low, row.ci_high)}, {p}"
        if not clear:
            return f"has no clear effect on {target}: {self._size(row.estimate)} ({evidence})"
        claim = f"{'raises' if row.estimate > style.null else 'lowers'} {target}"
        if style.is_ratio:
            return f"{claim} ({self._size(row.estimate)}, {evidence})"
        sizes = np.sort(np.abs([row.ci_low, row.estimate, row.ci_high]))
        low, size, high = (style.effect(value).lstrip("+") for value in sizes)
        return f"{claim} by {size}{' points' * style.in_points} ({style.ci} {low} to {high}, {p})"

    def _size(self, value: float) -> str:
        style, shown = self.style, self.style.effect(value)
        return f"{style.unit} {shown}" if style.is_ratio else shown + " points" * style.in_points

    def _finding(
        self, row: Any, kind: str, subject: str, claim: str, size: float, p_adjusted: float
    ) -> dict[str, Any]:
        style, n_rows = self.style, self.effects.n_rows_
        caveats, own = [], list(row.tags)
        if row.poor_overlap:
            what = "one of the two levels" if row.kind == "level" else "a given value"
            cause = f" (chiefly because of {row.overlap_limited_by})" * bool(row.overlap_limited_by)
            share = percent(row.unsupported)
            caveats.append(f"Overlap is poor: in {share} of contexts {what} hardly occurs{cause}.")
        if row.beside:
            size_there = ("" if style.is_ratio else "effect ") + self._size(row.overlap_estimate)
            interval = style.interval(row.overlap_ci_low, row.overlap_ci_high)
            caveats.append(f"Where both occur: {size_there} ({style.ci} {interval}).")
        if row.note:
            caveats.append(f"{row.note[0].upper()}{row.note[1:]}.")
        if row.n_rows < n_rows:
            caveats.append(
                f"This rests on the {row.n_rows:,} of {n_rows:,} rows in which {row.variable} has "
                "a value."
            )
        if kind == EFFECT and p_adjusted >= style.alpha:
            own.append("may be chance")
            caveats.append(
                "With so many comparisons made, this one could be chance "
                f"(adjusted {p_clause(p_adjusted)})."
            )
        about = {"caveat": " ".join(caveats), "tags": own, "outcome": row.outcome, "size": size}
        about["level"] = row.level if row.kind == "level" else None
        return _sentence(row, kind, subject, claim) | about


def _no_answer(lost: pd.DataFrame, summary: pd.DataFrame) -> dict[str, Any]:
    """One sentence for the rows of a variable that lack an estimate for the same reason."""
    row = next(lost.itertuples())
    subject = str(row.variable)
    if len(lost) < (summary["variable"] == row.variable).sum():
        levels = listed(map(label, lost["level"].unique()), "or")
        subject += f" = {levels} (rather than {label(row.reference)})"
    claim = f"{'was' if row.status == 'set_aside' else 'is'} {row.note}"
    blanks: dict[str, Any] = {"level": None, "caveat": "", "tags": [], "outcome": None, "size": 0}
    return _sentence(row, NO_ANSWER, subject, claim) | blanks


def _sentence(row: Any, kind: str, subject: str, claim: str) -> dict[str, Any]:
    sentence = f"{subject} {claim}."
    return {"variable": row.variable, "kind": kind, "subject": subject, "sentence": sentence}
