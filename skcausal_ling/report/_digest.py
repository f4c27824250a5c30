"""The results as paragraphs and captioned tables, for the terminal and for LaTeX."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from skcausal_ling.report._caveats import EXPLANATIONS, alarms, caveats, set_aside
from skcausal_ling.report._findings import findings
from skcausal_ling.report._reading import contrast_rows, curves_without_range, styled
from skcausal_ling.report._tables import (
    by_name,
    comparisons_table,
    curves_table,
    joint_tests_table,
    sensitivity_tables,
    subgroup_rows,
    subgroup_tables,
)
from skcausal_ling.report._wording import counted, label, listed, p_clause

Part = str | tuple[str, pd.DataFrame]
_MAX_PARTICULARS = 8


def digest(
    effects: Any, *, scale: str = "difference", class_effects: Sequence[Any] | None = None
) -> list[Part]:
    """The effects, those within subgroups and of word classes, and last every warning."""
    summary, style = styled(effects, scale)
    parts, tagged = list(_effects(effects, scale)), [styled(effects)[0]]
    if effects.study_roles_.by:
        rows, within = subgroup_rows(effects, style)
        tagged.append(rows)
        parts += subgroup_tables(effects, rows, within).items() or [
            f"There are no results within {by_name(effects)}: that needs another variable with an "
            "effect to report, and does not apply to word classes."
        ]
    for fitted in class_effects_of(effects, class_effects):
        test = fitted.joint_tests().iloc[0]
        parts.append(f"Do the classes of {test['variable']} differ? {p_clause(test['p_value'])}")
        parts += _effects(fitted, scale)
        tagged.append(styled(fitted)[0])
    for tag, particulars in caveats(*tagged).items():
        more = len(particulars) - _MAX_PARTICULARS
        rest = [f"The report lists {more:,} more."] * (more > 0)
        parts.append(
            " ".join(
                [f"{tag.capitalize()}:", EXPLANATIONS[tag], *particulars[:_MAX_PARTICULARS], *rest]
            )
        )
    parts += filter(None, [set_aside(effects)])
    parts += [f"WARNING: {alarm}" for alarm in alarms(effects, summary)]
    return [*parts, *sensitivity_tables(effects, style.confidence).items()]


def class_effects_of(effects: Any, given: Sequence[Any] | None) -> Sequence[Any]:
    return getattr(effects, "class_effects_", ()) if given is None else given


def _effects(effects: Any, scale: str) -> Iterator[Part]:
    summary, style = styled(effects, scale)
    size = counted(effects.n_rows_, "row")
    size += f" in {counted(effects.n_groups_, 'group')}" * bool(effects.group_names_)
    if left_out := (~effects.study_roles_.kept).sum():
        size += f"; {left_out:,} without an outcome left out"
    which = ""
    if effects.pos_label_ is not None:
        others = [label(other) for other in effects.classes_ if other != effects.pos_label_]
        which = f" rather than {listed(others, 'or', most=4)}"
    elif style.outcome is None:
        which = f" of {effects.outcome_name_}"
    caption = f"Effects on {style.target}{which} ({style.scale_name}; {size})"
    rows = contrast_rows(summary).dropna(subset="estimate")
    yield (caption, comparisons_table(rows, style, effects.n_rows_)) if len(rows) else caption
    if style.outcome is None and len(rows):
        yield "One test for each variable, over all labels", joint_tests_table(effects)
    if len(curves := curves_without_range(summary)):
        found = findings(effects, scale=scale)
        yield from found["sentence"][found["variable"].isin(curves["variable"])]
        yield (
            f"Terms of the curves for {style.target}; w is the variable's value",
            curves_table(effects),
        )
