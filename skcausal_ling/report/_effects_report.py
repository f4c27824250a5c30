"""The report of an analysis of effects: it asks the estimator, and fills the template."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from skcausal_ling._progress import progress
from skcausal_ling.constructions import describe_coding
from skcausal_ling.report import _tables as tables
from skcausal_ling.report._answers import answer_table, with_measure
from skcausal_ling.report._axes import Display
from skcausal_ling.report._caveats import EXPLANATIONS, alarms, caveats, set_aside
from skcausal_ling.report._curve_plots import CurveDisplay, TrendDisplay
from skcausal_ling.report._digest import class_effects_of
from skcausal_ling.report._distance_plot import DistanceMapDisplay
from skcausal_ling.report._findings import findings
from skcausal_ling.report._interval_plots import (
    MAX_ROWS,
    ForestDisplay,
    ImportanceDisplay,
    InteractionDisplay,
    PreferenceDisplay,
    both_ends,
)
from skcausal_ling.report._model_plots import OverlapDisplay, ReliabilityDisplay, WeightsDisplay
from skcausal_ling.report._page import Picture, Report
from skcausal_ling.report._reading import check_effects, contrast_rows, styled, term_rows
from skcausal_ling.report._wording import label

# How much of each kind the page shows, the most important first. The estimator has the rest.
_OPENING_MARKS, _CURVES, _SUBGROUP_PLOTS, _OVERLAP_PLOTS = 16, 12, 6, 2
_SCREENED, _PAIRS_LISTED, _PAIRS_PLOTTED, _PREFERENCES, _LEVELS_LISTED = 15, 10, 2, 2, 100


class EffectsReport(Report):
    """One self-contained HTML page that answers the questions of a study.

    It opens with the ranking of the variables, their effects and three sentences. Then come counts
    by level, interactions, preferences, every effect in full, the caveats and the methods.

    Parameters
    ----------
    effects : VariableEffects, TMLEEffect or MSMTMLE
        Fitted.
    X, y, groups : optional
        Not needed, since the estimator knows its rows.
    class_effects : list of fitted effect estimators, default=None
        Further analyses of word classes, each with the word as its group. By default, those that
        :func:`~skcausal_ling.study.explain` made.
    title : str, default=None
        The page's heading.
    source : str, default=None
        The table's name, for the default heading.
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
    >>> EffectsReport(effect).html()[:15]
    '<!DOCTYPE html>'
    """

    _template = "effects.html"

    def __init__(
        self,
        effects: Any,
        X: Any = None,
        y: Any = None,
        *,
        groups: Any = None,
        class_effects: Sequence[Any] | None = None,
        title: str | None = None,
        source: str | None = None,
        notes: Sequence[str] = (),
        phrases: Mapping[tuple[Hashable, Any], str] | None = None,
        scale: str = "difference",
        confidence: float = 0.95,
    ) -> None:
        self._summary, self.style = styled(effects, scale, confidence)
        self.effects, self.notes, self.phrases = effects, list(notes), phrases
        self.class_effects = list(map(check_effects, class_effects_of(effects, class_effects)))
        question = f"What shapes {effects.outcome_name_}"
        if effects.pos_label_ is not None:
            question = f"What favours {label(effects.pos_label_)}"
        self.title = title or question + (f" in {source}?" if source else "?")
        self._pictures = {}
        self._parts: dict[str, Any] = {}
        # The differences carry the caveats and the curves, whatever the scale.
        self._plain, self._plain_style = styled(effects, confidence=confidence)
        self._tagged = [self._plain]  # the tables whose caveats the page explains
        self._importance = effects.importance(confidence)
        steps = [self._opening, self._interactions, self._preferences, self._effects]
        steps += [self._subgroups, self._classes, self._mixed_model, self._checks]
        for step in progress(steps, "Report"):
            self._parts |= step()

    def _values(self) -> dict[str, Any]:
        effects, roles = self.effects, self.effects.study_roles_
        return self._parts | {
            "effects": effects,
            "roles": roles,
            "style": self.style,
            "plain_style": self._plain_style,
            "notes": self.notes,
            "roles_table": tables.roles_table(effects),
            "gaps": {
                name: n for name in roles.data if (n := roles.weights @ roles.data[name].isna())
            },
            "coding": describe_coding(effects.coding_, list(roles.data)),
        }

    def _show(self, name: str, display: Display) -> str:
        self._pictures[name] = Picture(display.figsize, display.plot)
        return name

    def _ranked(self, names: Any) -> list[Hashable]:
        """Columns in the order of their importance."""
        names = list(names)
        return [name for name in self._importance["variable"] if name in names]

    def _forest(self, name: str, rows: pd.DataFrame) -> None:
        rows, style = contrast_rows(rows), self.style
        if 0 < len(rows) <= MAX_ROWS:
            self._show(name, ForestDisplay(rows, scale=style.scale, confidence=style.confidence))

    def _opening(self) -> dict[str, Any]:
        effects, importance, style = self.effects, self._importance, self.style
        if len(importance) > 1:
            top = ImportanceDisplay(importance[:_OPENING_MARKS], confidence=style.confidence)
            self._show("ranking", top)
        ranks = dict(zip(importance["variable"], importance["rank"], strict=True))
        rows = contrast_rows(self._summary).dropna(subset="estimate")
        rows = rows.iloc[rows["variable"].map(ranks).argsort(kind="stable")]
        line = rows.groupby(["variable", "level"], sort=False).ngroup()
        first = rows[line < max(_OPENING_MARKS / max(0.42 * rows["outcome"].nunique(), 1), 2)]
        self._forest("main effects" if len(first) < len(rows) else "effects", first)
        found = findings(
            effects, scale=style.scale, confidence=style.confidence, phrases=self.phrases
        )
        # The headline is the largest firm effect of the most important variable that has one.
        clear = found[found["kind"] == "effect"]
        order = pd.DataFrame(
            {"tags": clear["tags"].map(bool), "rank": clear["variable"].map(ranks)}
        )
        tests = effects.joint_tests().dropna(subset="p_value")
        is_clear = tests["p_adjusted"] < style.alpha
        return {
            "importance": importance,
            "ranking": answer_table(effects, "importance", importance, confidence=style.confidence),
            "findings": found,
            "headline": next(
                clear.loc[order.sort_values(["tags", "rank"]).index].itertuples(), None
            ),
            "clear": self._ranked(tests["variable"][is_clear]),
            "unclear": self._ranked(tests["variable"][~is_clear]),
            "unanswered": [
                n for n in effects.study_roles_.variables if n not in set(tests["variable"])
            ],
            "alarms": alarms(effects, self._plain),
            "set_aside": set_aside(effects),
            "counts": tables.counts_table(effects, self._plain_style),
        }

    def _interactions(self) -> dict[str, Any]:
        effects, confidence = self.effects, self.style.confidence
        answered = self._plain.dropna(subset="estimate")["variable"]
        candidates = self._ranked([*answered, *effects.study_roles_.by])
        names, pairs = candidates[:_SCREENED], []
        scale = "log_odds" if self.style.measure == "probability" else "difference"
        screen = _if_possible(effects.interactions, scale, names) if names[1:] else None
        if screen is None or not len(screen := screen.dropna(subset="p_value")):
            return {"interactions": None}
        clear = screen[screen["p_adjusted"] < self.style.alpha]
        for a, b in clear[["variable_a", "variable_b"]].to_numpy()[:_PAIRS_PLOTTED]:
            rows = _if_possible(effects.interaction, a, b, scale, confidence)
            if rows is not None and len(rows) <= MAX_ROWS:
                display = InteractionDisplay(rows, by=b, confidence=confidence)
                pairs.append(self._show(f"interaction {a} {b}", display))
        listed = screen[: max(len(clear), _PAIRS_LISTED)]
        about = {"scale": scale, "n_tested": len(screen), "n_clear": len(clear), "pictures": pairs}
        about |= {"among": len(names) if len(names) < len(candidates) else None}
        return {"interactions": about | {"table": answer_table(effects, "interactions", listed)}}

    def _preferences(self) -> dict[str, Any]:
        effects, roles, confidence = self.effects, self.effects.study_roles_, self.style.confidence
        words = self._ranked(
            name
            for name, found in roles.remarks.items()
            if any(f.code == "many_levels" for f in found)
        )
        columns = list(dict.fromkeys([*words[:1], *roles.group_names, *words]))
        shown, room = [], 1 if effects.outcome_type_ == "multiclass" else _PREFERENCES
        for column in columns[:room]:
            rows = _if_possible(effects.preferences, column, confidence)
            if rows is None or not len(rows):
                continue
            outcomes, pictures = rows["outcome"].unique(), []
            for outcome in outcomes[:4]:
                options = {"outcome": outcome, "n_levels": 20 if len(outcomes) == 1 else 10}
                display = PreferenceDisplay(
                    with_measure(effects, rows), column=column, confidence=confidence, **options
                )
                name = f"preferences {column}" + f" {label(outcome)}" * (len(outcomes) > 1)
                pictures.append(self._show(name, display))
            ends = both_ends(rows, _LEVELS_LISTED // len(outcomes))
            table = answer_table(effects, "preferences", ends, confidence=confidence, column=column)
            shown.append({"pictures": pictures, "table": table, "is_whole": len(ends) == len(rows)})
        return {"preferences": shown, "more_preferences": columns[room:]}

    def _effects(self) -> dict[str, Any]:
        effects, style = self.effects, self.style
        if "effects" not in self._pictures:
            self._forest("effects", self._summary)
        curves = self._ranked(term_rows(self._plain)["variable"])
        for name in curves[:_CURVES]:
            self._show(f"curve {name}", CurveDisplay.prepare(effects, name, None, style.confidence))
        by_label = None
        if style.measure == "mean_rank":
            shares = replace(style, measure="probability", outcome=None)
            rows = contrast_rows(shares.select(effects.summary(confidence=style.confidence)))
            by_label = tables.comparisons_table(rows, shares)
        return {
            "table": tables.comparisons_table(contrast_rows(self._summary), style, effects.n_rows_),
            "tests": tables.joint_tests_table(effects),
            "by_label": by_label,
            "curves": curves,
            "terms": tables.curves_table(effects, confidence=style.confidence),
            "sensitivity": tables.sensitivity_tables(effects, style.confidence),
        }

    def _subgroups(self) -> dict[str, Any]:
        effects, by = self.effects, tables.by_name(self.effects)
        if not by:
            return {"subgroups": None}
        rows, style = tables.subgroup_rows(effects, self.style)
        self._tagged.append(rows)
        compared, pictures, is_smooth = contrast_rows(rows), [], "band_low" in rows
        options: dict[str, Any] = {"by": by, "scale": style.scale, "confidence": style.confidence}
        for name in self._ranked(compared["variable"])[:_SUBGROUP_PLOTS]:
            if len(own := compared[compared["variable"] == name]) <= MAX_ROWS or is_smooth:
                display = (TrendDisplay if is_smooth else InteractionDisplay)(own, **options)
                pictures.append(self._show(f"{name} by {by}", display))
        distances = _if_possible(effects.subgroup_distances, style.confidence)
        if distances is not None:
            if (display := _if_possible(DistanceMapDisplay, distances)) is not None:
                self._show("map", display)
            distances = answer_table(
                effects, "subgroup_distances", distances, confidence=style.confidence
            )
        about = {"by": by, "is_smooth": is_smooth, "pictures": pictures, "distances": distances}
        return {"subgroups": about | {"tables": tables.subgroup_tables(effects, rows, style)}}

    def _classes(self) -> dict[str, Any]:
        classes = []
        for number, fitted in enumerate(self.class_effects, 1):
            summary, style = styled(fitted, self.style.scale, self.style.confidence)
            self._forest(f"classes {number}", summary)
            self._tagged.append(styled(fitted)[0])
            table = tables.comparisons_table(contrast_rows(summary), style)
            classes.append({"fit": fitted, "test": fitted.joint_tests().iloc[0], "table": table})
        return {"classes": classes}

    def _mixed_model(self) -> dict[str, Any]:
        if self.effects.classes_ is None or self.style.scale == "log_odds":
            return {"mixed": None}
        rows, style = styled(self.effects, "log_odds", self.style.confidence)
        rows = contrast_rows(rows).dropna(subset="estimate").assign(status="ok")
        return {"mixed": tables.comparisons_table(rows, style) if len(rows) else None}

    def _checks(self) -> dict[str, Any]:
        effects, rows = self.effects, self._plain
        poor = rows[rows["poor_overlap"] & rows["estimate"].notna() & (rows["kind"] == "level")]
        worst = poor.sort_values("unsupported", ascending=False)["variable"].unique()
        overlaps = [
            self._show(f"overlap {name}", OverlapDisplay(effects.propensities(name), name))
            for name in worst[:_OVERLAP_PLOTS]
        ]
        self._show("calibration", ReliabilityDisplay.prepare(effects))
        if len(effects.weights_) > 1:
            self._show("weights", WeightsDisplay(effects.weights_))
        return {
            "caveats": caveats(*self._tagged),
            "explanations": EXPLANATIONS,
            "overlap": tables.overlap_table(rows),
            "overlap_pictures": overlaps,
        }


def _if_possible(question: Callable[..., Any], *arguments: Any) -> Any:
    """The answer, or None where the estimator refuses a question that these data cannot bear."""
    try:
        return question(*arguments)
    except ValueError:
        return None
