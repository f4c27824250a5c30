"""Effects as plain sentences."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from skcausal_ling.report._reading import (
    check_effects,
    contrast_rows,
    curve_at,
    on_fewer_rows,
    shows_overlap,
    term_rows,
    usual_range,
)
from skcausal_ling.report._wording import SCALE_NAMES, Style, listed, p_clause, percent, quantity

KINDS = ("effect", "effect in overlap", "no clear effect", "no answer")
_BEND = 0.03  # a curve that strays this far beyond its ends is not said simply to rise or fall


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
        ``variable``, ``level``, the ``sentence``, the ``subject`` that it opens with, a ``caveat``
        to go with it, and its ``kind``: ``"effect"``, ``"effect in overlap"`` (clear only where
        both levels occur), ``"no clear effect"`` or ``"no answer"``. Sorted by kind, then by size.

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
    writer = _Writer(check_effects(effects), Style(scale, confidence), phrases or {})
    summary = effects.summary(scale, confidence)
    summary["beside"] = shows_overlap(summary)
    summary["fewer_rows"] = on_fewer_rows(effects, summary)
    answered = summary[summary["estimate"].notna()]
    rows = [
        *map(writer.contrast, contrast_rows(answered).itertuples()),
        *map(writer.curve, term_rows(answered).drop_duplicates("variable").itertuples()),
    ]
    for _, lost in summary[summary["estimate"].isna()].groupby(["variable", "note"], sort=False):
        rows.append(_no_answer(lost, summary))
    rows.sort(key=lambda row: (KINDS.index(row["kind"]), -row["size"]))
    columns = ["variable", "level", "kind", "subject", "sentence", "caveat"]
    return pd.DataFrame(rows, columns=columns, dtype=object)


class _Writer:
    def __init__(self, effects: Any, style: Style, phrases: Mapping[Any, str]) -> None:
        self.effects, self.style, self.phrases = effects, style, phrases
        self.outcome = f"the probability of {effects.pos_label_}"
        self.tests = {test.variable: test for test in effects.joint_tests().itertuples()}
        self.averaged = getattr(effects, "estimand", "average") == "average"
        points = effects.probabilities()
        self.rates = {
            (point.variable, point.level): point.estimate for point in points.itertuples()
        }

    def contrast(self, row: Any) -> dict[str, Any]:
        style, clear = self.style, row.p_value < self.style.alpha
        before, after = (self.rates[row.variable, level] for level in (row.reference, row.level))
        sentence = self._claim(row, clear)
        if clear and self.averaged:
            sentence += f", from {percent(before)} to {percent(after)}"
        kind, caveats = KINDS[0 if clear else 2], self._caveats(row, clear, row.p_adjusted)
        if row.beside:
            low, high = row.overlap_ci_low, row.overlap_ci_high
            measure = "effect" if style.scale == "difference" else SCALE_NAMES[style.scale]
            size = self._size(row.overlap_estimate).removeprefix(f"{measure} ")
            shared = f"the {measure} is {size} ({style.ci} {style.interval(low, high)})"
            overlap = _poor_overlap(row, "one of the two levels")
            caveats.insert(0, f"{overlap} Where both occur, {shared}.")
            kind = kind if clear or low <= style.null <= high else KINDS[1]
        return _finding(row, kind, self._subject(row), f"{sentence}.", caveats, abs(after - before))

    def _claim(self, row: Any, clear: bool) -> str:
        style, size, p = self.style, self._size(row.estimate), p_clause(row.p_value)
        evidence = f"{style.ci} {style.interval(row.ci_low, row.ci_high)}, {p}"
        if not clear:
            return f"has no clear effect on {self.outcome}: {size} ({evidence})"
        claim = f"{'raises' if row.estimate > style.null else 'lowers'} {self.outcome}"
        if style.scale != "difference":
            return f"{claim} ({size}, {evidence})"
        low, points, high = sorted(100 * np.abs([row.ci_low, row.estimate, row.ci_high]))
        return f"{claim} by {points:.1f} points ({style.ci} {low:.1f} to {high:.1f}, {p})"

    def curve(self, row: Any) -> dict[str, Any]:
        test = self.tests[row.variable]
        first, last = usual_range(self.effects.probabilities(row.variable), 0.9)
        curve = curve_at(self.effects, row.variable, np.linspace(first, last, 30), 0.95)["estimate"]
        start, end = curve.iloc[[0, -1]]
        clear = test.p_value < self.style.alpha
        course = (
            f"from {percent(start)} at {quantity(first, last - first)} "
            f"to {percent(end)} at {quantity(last, last - first)}"
        )
        turns = [
            f"a {name} of {percent(value)}"
            for name, value in (("high", curve.max()), ("low", curve.min()))
            if clear and min(abs(value - start), abs(value - end)) > _BEND
        ]
        if not clear:
            claim = f"has no clear effect on {self.outcome}, which goes {course}"
        elif turns or abs(end - start) < _BEND:
            claim = f"changes {self.outcome}, which goes {course}"
        else:
            claim = f"{'raises' if end > start else 'lowers'} {self.outcome} as it grows, {course}"
        claim += f", by way of {' and '.join(turns)}" if turns else ""
        caveats = self._caveats(row, clear, test.p_adjusted)
        if row.poor_overlap:
            caveats.insert(0, _poor_overlap(row, "a given value"))
        sentence = f"{claim} (test of a flat curve, {p_clause(test.p_value)})."
        finding = _finding(
            row, KINDS[0 if clear else 2], str(row.variable), sentence, caveats, np.ptp(curve)
        )
        return finding | {"level": None}

    def _subject(self, row: Any) -> str:
        if phrase := self.phrases.get((row.variable, row.level)):
            return phrase[0].upper() + phrase[1:]
        return f"{row.variable} = {row.level} (rather than {row.reference})"

    def _size(self, value: float) -> str:
        shown, unit = self.style.effect(value), SCALE_NAMES[self.style.scale]
        return f"{shown} {unit}" if self.style.scale == "difference" else f"{unit} {shown}"

    def _caveats(self, row: Any, clear: bool, p_adjusted: float) -> list[str]:
        caveats = [f"{row.note[0].upper()}{row.note[1:]}."] if row.note else []
        if row.fewer_rows:
            caveats.append(
                f"This rests on the {row.n_rows:,} of {len(self.effects.outcome_predictions_):,} "
                f"rows in which {row.variable} has a value."
            )
        if clear and p_adjusted >= self.style.alpha:
            caveats.append(
                "With so many comparisons made, this one could be chance "
                f"(adjusted {p_clause(p_adjusted)})."
            )
        return caveats


def _no_answer(lost: pd.DataFrame, summary: pd.DataFrame) -> dict[str, Any]:
    """One sentence for the rows of a variable that lack an estimate for the same reason."""
    row = next(lost.itertuples())
    subject = str(row.variable)
    if len(lost) < (summary["variable"] == row.variable).sum():
        subject += f" = {listed(lost['level'], 'or')} (rather than {row.reference})"
    verb = "was" if row.note.startswith("set aside") else "is"
    return _finding(row, KINDS[3], subject, f"{verb} {row.note}.", [], 0) | {"level": None}


def _poor_overlap(row: Any, what: str) -> str:
    cause = f" (chiefly because of {row.overlap_limited_by})" if row.overlap_limited_by else ""
    return (
        f"Overlap is poor: in {percent(row.unsupported)} of contexts {what} hardly occurs{cause}."
    )


def _finding(
    row: Any, kind: str, subject: str, predicate: str, caveats: list[str], size: float
) -> dict[str, Any]:
    return {
        "variable": row.variable,
        "level": row.level,
        "kind": kind,
        "subject": subject,
        "sentence": f"{subject} {predicate}",
        "caveat": " ".join(caveats),
        "size": size,
    }
