"""The report of an analysis of effects."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_consistent_length

from skcausal_ling.learners import as_frame, split_off_groups
from skcausal_ling.metrics import c_index
from skcausal_ling.report._effect_plots import (
    MAX_FOREST_ROWS,
    CurveDisplay,
    ForestDisplay,
    OverlapDisplay,
)
from skcausal_ling.report._findings import KINDS, findings
from skcausal_ling.report._html import Html, Picture, Report, alert, bullets, folded, table, tag
from skcausal_ling.report._methods import assumptions, methods_paragraph
from skcausal_ling.report._model_plots import ReliabilityDisplay, WeightsDisplay
from skcausal_ling.report._reading import check_effects, contrast_rows, redundancy, term_rows
from skcausal_ling.report._regression import logistic_regression
from skcausal_ling.report._tables import (
    comparison_table,
    curves_table,
    effects_table,
    subgroup_tables,
)
from skcausal_ling.report._wording import Style, counted, listed, p_clause, percent

_HEADINGS = {
    "What makes a difference": "",
    "Clear only where both levels occur": "These are not corrected for the number of comparisons.",
    "No clear effect": "This is not “no effect”: the interval says how large one could be.",
}
_MAX_OVERLAP_PLOTS = 6
_MAX_OPEN_NULLS = 10


class EffectsReport(Report):
    """One self-contained HTML page: findings as sentences, tables, plots, limits and methods.

    Parameters
    ----------
    effects : VariableEffects, TMLEEffect or MSMTMLE
        Fitted.
    X, y, groups
        What it was fitted to. They serve the logistic regression that is shown for comparison.
    class_effects : list of fitted effect estimators, default=()
        Further analyses of word classes, each with the word as its group.
    title : str, default=None
        The page's heading.
    notes : list of str, default=()
        What was done to the data beforehand.
    phrases, scale, confidence
        As in `findings`.

    Examples
    --------
    >>> from skcausal_ling import TMLEEffect
    >>> from skcausal_ling.datasets import make_alternation
    >>> sim = make_alternation(300, random_state=0)
    >>> effect = TMLEEffect("recipient_access").fit(sim.data, sim.target, groups=sim.groups)
    >>> report = EffectsReport(effect, sim.data, sim.target, groups=sim.groups)
    >>> report.html()[:15]
    '<!DOCTYPE html>'
    """

    def __init__(
        self,
        effects: Any,
        X: Any,
        y: Any,
        *,
        groups: Any = None,
        class_effects: Sequence[Any] = (),
        title: str | None = None,
        notes: Sequence[str] = (),
        phrases: Mapping[tuple[Hashable, Any], str] | None = None,
        scale: str = "difference",
        confidence: float = 0.95,
    ) -> None:
        self._summary = check_effects(effects).summary(scale, confidence)
        self.effects, self.class_effects = effects, list(map(check_effects, class_effects))
        self.title = title or f"What favours {effects.pos_label_}?"
        self.notes, self.phrases, self.style = list(notes), phrases, Style(scale, confidence)
        self._read_data(X, y, groups)
        self._curves = term_rows(self._summary)["variable"].unique().tolist()
        self._pictures = dict(self._plan_pictures())

    def _read_data(self, X: Any, y: Any, groups: Any) -> None:
        effects = self.effects
        check_consistent_length(X, y)
        frame, codes = split_off_groups(as_frame(X), groups, effects.group_column)
        labels = np.asarray(y).ravel()
        known = ~pd.isna(labels)
        self._positive = effects.outcome_predictions_["observed"].to_numpy()
        self._groups = None if codes is None else pd.factorize(codes[known, 0])[0]
        n_groups = known.sum() if self._groups is None else self._groups.max() + 1
        same_outcomes = np.array_equal(labels[known] == effects.pos_label_, self._positive)
        if not same_outcomes or n_groups != effects.n_groups_:
            raise ValueError("X, y and groups must be those that the estimator was fitted to.")
        flags = effects.flagged_columns_
        self._X = frame[known].drop(
            columns=[row.column for row in flags.itertuples() if row.set_aside]
        )
        if not known.all():
            self.notes.append(f"Left out for having no outcome: {counted((~known).sum(), 'row')}.")
        self._grouping = "" if codes is None else counted(n_groups, "group")
        if names := effects.group_column or getattr(groups, "name", None):
            first, *second = names if isinstance(names, list) else [names]
            self._grouping += f" ({first}{''.join(f', crossed with {name}' for name in second)})"

    def _plan_pictures(self) -> Iterator[tuple[str, Picture]]:
        effects, style = self.effects, self.style
        for number, fitted in enumerate([effects, *self.class_effects]):
            summary = fitted.summary(style.scale, style.confidence)
            if 0 < len(contrast_rows(summary)) <= MAX_FOREST_ROWS:
                forest = ForestDisplay(summary, pos_label=fitted.pos_label_, **vars(style))
                yield (
                    f"classes {number}" if number else "effects",
                    Picture(forest.figsize, forest.plot),
                )
        for name in self._curves:
            curve = CurveDisplay.prepare(effects, name, None, style.confidence)
            yield f"curve {name}", Picture(curve.figsize, curve.plot)
        for name in self._poorest_overlap():
            overlap = OverlapDisplay(effects.propensities(name), name)
            yield f"overlap {name}", Picture(overlap.figsize, overlap.plot)
        if len(effects.weights_) > 1:
            weights = WeightsDisplay(effects.weights_)
            yield "weights", Picture(weights.figsize, weights.plot)
        rows = effects.outcome_predictions_
        fit = ReliabilityDisplay(
            rows["observed"], rows["probability"], pos_label=effects.pos_label_
        )
        yield "calibration", Picture(fit.figsize, fit.plot)

    def _poor_rows(self) -> pd.DataFrame:
        return self._summary[self._summary["poor_overlap"] & self._summary["estimate"].notna()]

    def _poorest_overlap(self) -> list[Hashable]:
        worst = contrast_rows(self._poor_rows()).sort_values("unsupported", ascending=False)
        return worst["variable"].unique().tolist()[:_MAX_OVERLAP_PLOTS]

    def _introduction(self) -> list[Html]:
        effects, label = self.effects, self.effects.pos_label_
        others = listed([other for other in effects.classes_ if other != label], "or")
        within = f" in {self._grouping}" if self._grouping else ""
        alarms: list[object] = [
            (tag("b", flag.column), f" {flag.reason}. If that follows from how the column was "
             "coded, recode or drop it: it distorts every effect below.")
            for flag in effects.flagged_columns_.itertuples()
            if not flag.set_aside
        ]  # fmt: skip
        alarms += filter(None, [redundancy(self._summary)])
        if effects.method == "paper":
            alarms.append(
                "The paper's method was used. Its intervals are too narrow where overlap is poor."
            )
        set_aside = [
            (tag("b", flag.column), f" was set aside: it {flag.reason}.")
            for flag in effects.flagged_columns_.itertuples()
            if flag.set_aside
        ]
        return [
            tag(
                "p",
                f"Of {counted(len(self._positive), 'row')}{within}, "
                f"{percent(self._positive.mean())} have {label} rather than {others}. Each finding "
                f"says how the probability of {label} changes when one variable changes and the "
                "other columns stay as they are. A point is a percentage point.",
            ),
            alert("Check before you rely on these results", alarms),
            bullets(set_aside) if set_aside else Html(),
        ]

    def _sections(self) -> Iterator[tuple[str, list[Html]]]:
        found = self._findings(self.effects)
        yield "Findings", _answered(found)
        yield "Effects", self._contrasts()
        yield "Curves", self._curve_section()
        yield f"Within each level of {self.effects.by}", self._subgroups()
        yield (
            "Word classes",
            [part for pair in enumerate(self.class_effects, 1) for part in self._classes(*pair)],
        )
        yield "Where the data cannot answer", self._limits(found)
        yield "Logistic regression", self._regression()
        yield "The outcome model", self._model()
        yield (
            "Assumptions",
            [bullets((tag("b", a), " ", b) for a, b in assumptions(self._grouping))],
        )
        methods = methods_paragraph(self.effects, self._X, self._grouping, bool(self._curves))
        source = (
            "Chambaz, A. and Desagulier, G. 2014. Predicting is not explaining: targeted learning "
            "of the dative alternation. hal-01073005."
        )
        yield "Methods", [tag("p", methods), tag("p", source)]
        yield "Notes on the data", [bullets(self.notes)] if self.notes else []

    def _findings(self, effects: Any) -> pd.DataFrame:
        return findings(effects, phrases=self.phrases, **vars(self.style))

    def _contrasts(self) -> list[Html]:
        if contrast_rows(self._summary).empty:
            return []
        caption = (
            f"Each level against its reference, with its {self.style.ci}. An interval that "
            "crosses the vertical line is compatible with no effect."
        )
        return [
            self._figure("effects", caption),
            table(effects_table(self.effects, **vars(self.style)), latex=True),
        ]

    def _subgroups(self) -> list[Html]:
        tables = subgroup_tables(self.effects, self.style).items()
        return [x for title, rows in tables for x in (tag("p", f"{title}."), table(rows, True))]

    def _curve_section(self) -> list[Html]:
        if not self._curves:
            return []
        explanation = (
            "Each curve sets one number to each value in turn and keeps the rest of every row. Its "
            "band holds for the whole curve at once. The dots are each value's own estimate, and "
            "the bars show how much each value counts. The rarest values are not drawn."
        )
        figures = (self._figure(f"curve {name}", "") for name in self._curves)
        terms = table(curves_table(self.effects, confidence=self.style.confidence), latex=True)
        return [
            tag("p", explanation),
            tag("div", *figures, class_="grid"),
            folded("The terms of the curves (w is the value)", terms),
        ]

    def _classes(self, number: int, fitted: Any) -> list[Html]:
        test, found = fitted.joint_tests().iloc[0], self._findings(fitted)
        verdict = "differ" if test["p_value"] < self.style.alpha else "do not clearly differ"
        text = (
            f"A class is known by its words, so each of {counted(fitted.n_groups_, 'word')} "
            f"({counted(len(fitted.outcome_predictions_), 'row')}) has one vote here."
        )
        if pd.notna(test["p_value"]):
            text += f" Taken together, the classes {verdict} ({p_clause(test['p_value'])})."
        return [
            tag("h3", test["variable"]),
            tag("p", text),
            self._figure(f"classes {number}", "Each class against the reference."),
            table(effects_table(fitted, **vars(self.style)), latex=True),
            folded("As sentences", _sentences(found)),
        ]

    def _limits(self, found: pd.DataFrame) -> list[Html]:
        lost, poor = found[found["kind"] == KINDS[3]], self._poor_rows()
        lost = lost[~lost["sentence"].str.contains("was set aside: the column", regex=False)]
        parts = []
        if len(lost):
            explanation = (
                "The table holds no rows that differ in these respects alone. To study one, leave "
                "out the column that determines it, or merge levels."
            )
            parts += [tag("h3", "Not identified"), tag("p", explanation), _sentences(lost)]
        if len(poor):
            explanation = (
                "In some contexts one level hardly ever occurs, so there are no rows to compare. "
                "The average over all contexts then leans on the model. The effect where both "
                "levels occur answers a narrower question, on firmer ground: report both."
            )
            rows = pd.concat([contrast_rows(poor), term_rows(poor).drop_duplicates("variable")])
            levels = [
                "curve" if pd.isna(row.reference) else f"{row.level} vs {row.reference}"
                for row in rows.itertuples()
            ]
            columns = {
                "Variable": rows["variable"],
                "Comparison": levels,
                "Contexts without both": rows["unsupported"].map(percent),
                "Effective rows": rows["effective_rows"].map("{:,.0f}".format),
                "Chiefly because of": rows["overlap_limited_by"],
            }
            figures = (self._figure(f"overlap {name}", "") for name in self._poorest_overlap())
            reading = "Below, a comparison is possible where bars stand on both sides of the axis."
            parts += [
                tag("h3", "Poor overlap"),
                tag("p", explanation),
                table(pd.DataFrame(columns)),
            ]
            if self._poorest_overlap():
                parts += [tag("p", reading), tag("div", *figures, class_="grid")]
        scope = "Word classes aside, every" if self.class_effects else "Every"
        return parts or [tag("p", f"{scope} effect is identified, and none has poor overlap.")]

    def _regression(self) -> list[Html]:
        style = Style(confidence=self.style.confidence)
        summary = self.effects.summary(confidence=style.confidence)
        references = {row.variable: row.reference for row in contrast_rows(summary).itertuples()}
        fit = logistic_regression(
            self._X, self._positive, self._groups, references, style.confidence
        )
        errors = "clustered by group" if self._grouping else "the usual ones"
        explanation = (
            "For comparison: one main-terms logistic regression on all columns, in which every row "
            f"counts equally. Standard errors are {errors}, and brackets hold {style.ci}s. "
            "Its odds ratios are also turned into points (average marginal effects). It assumes "
            "that log odds add up and that numbers act in straight lines, which buys narrower "
            "intervals and an answer even where no rows support one. A dash marks a term that it "
            "cannot estimate."
        )
        rows = comparison_table(summary, fit, style)
        return [tag("p", explanation), table(rows, latex=True)] if len(rows) else []

    def _model(self) -> list[Html]:
        probability = self.effects.outcome_predictions_["probability"]
        correct = np.mean((probability > 0.5) == self._positive)
        baseline = max(self._positive.mean(), 1 - self._positive.mean())
        rows = "that it did not see" if self.effects.method == "robust" else "that it was fitted to"
        text = (
            f"On rows {rows}, the model behind the effects has a concordance index C of "
            f"{c_index(self._positive, probability):.2f} (0.5 is chance), and predicts "
            f"{percent(correct)} of choices. Guessing the commoner one gets {percent(baseline)}."
        )
        figures = (
            self._figure("calibration", "Dots near the diagonal mean trustworthy probabilities."),
            self._figure("weights", "How much each learner contributes."),
        )
        return [tag("p", text), tag("div", *figures, class_="grid")]


def _answered(found: pd.DataFrame) -> list[Html]:
    parts = []
    for kind, (heading, remark) in zip(KINDS, _HEADINGS.items(), strict=False):
        if len(rows := found[found["kind"] == kind]):
            sentences = _sentences(rows)
            if kind == KINDS[2] and len(rows) > _MAX_OPEN_NULLS:
                sentences = folded(f"{len(rows)} comparisons", sentences)
            parts += [tag("h3", heading), tag("p", remark) if remark else Html(), sentences]
    return parts or [tag("p", "The data identify none of the effects; the reasons follow.")]


def _sentences(found: pd.DataFrame) -> Html:
    return bullets(
        (
            tag("b", row.subject),
            row.sentence.removeprefix(row.subject),
            tag("span", row.caveat, class_="caveat") if row.caveat else "",
        )
        for row in found.itertuples()
    )
