"""The answers to further questions, each as a caption and a rounded table."""

from collections.abc import Hashable
from typing import Any

import pandas as pd

from skcausal_ling.report._reading import styled
from skcausal_ling.report._tables import by_name, comparisons_table, text_table
from skcausal_ling.report._wording import Style, label, number, p_number, span

Answer = tuple[str, pd.DataFrame]
COMPARISONS = {
    "significance": "which variables count",
    "strength": "how strongly",
    "ranking": "in what order",
    "combined": "all three",
}


def answer_table(
    effects: Any,
    question: str,
    frame: pd.DataFrame,
    *,
    scale: str = "difference",
    confidence: float = 0.95,
    column: Hashable = None,
) -> Answer:
    """``frame`` is what the estimator's method ``question`` returned. ``column`` is the one whose
    preferences it holds, or across whose values an interaction is shown."""
    if question == "importance":
        return _importance(effects, frame, Style(confidence=confidence))
    if question == "interactions":
        return _interactions(effects, frame)
    if question == "preferences":
        return _preferences(
            frame, preference_style(with_measure(effects, frame), confidence), column
        )
    if question == "subgroup_distances":
        return _distances(effects, frame, confidence)
    style = Style.of(frame, scale, confidence)
    caption = f"Effect of {frame['variable'].iloc[0]} on {style.target} ({style.scale_name})"
    other = "the other column" if column is None else str(column)
    caption += f", at each value of {other}" * (question == "interaction")
    return caption, comparisons_table(style.select(frame), style, within=other)


def _importance(effects: Any, rows: pd.DataFrame, style: Style) -> Answer:
    shown = rows[["estimate", "ci_low", "ci_high"]].map(number, spec=".1%")
    columns = {
        "Rank": rows["rank"],
        "Variable": rows["variable"],
        "Importance": shown["estimate"],
        style.ci: map(span, shown["ci_low"], shown["ci_high"]),
    }
    caption = f"Importance: the share of the variance of {effects.outcome_name_} that only this"
    return f"{caption} column explains, in held-out data", text_table(columns)


def _interactions(effects: Any, rows: pd.DataFrame) -> Answer:
    columns = {
        "Variable": rows["variable_a"],
        "With": rows["variable_b"],
        "df": rows["df"],
        "Statistic": map(number, rows["statistic"]),
        "p": map(p_number, rows["p_value"]),
        "Adjusted p": map(p_number, rows["p_adjusted"]),
    }
    in_log_odds = (rows["scale"] == "log_odds").any()
    style = Style("log_odds") if in_log_odds else styled(effects)[1]
    return f"Tests of interaction between pairs of variables ({style.scale_name})", text_table(
        columns
    )


def with_measure(effects: Any, preferences: pd.DataFrame) -> pd.DataFrame:
    is_ordinal = effects.outcome_type_ == "ordinal"
    return preferences.assign(measure="mean_rank") if is_ordinal else preferences


def preference_style(rows: pd.DataFrame, confidence: float) -> Style:
    """Preferences are in log odds for labels, and otherwise in the outcome's unit or its ranks."""
    if rows["scale"].iloc[0] == "outcome":
        rows = rows.assign(scale="difference", measure=rows.get("measure", "mean"))
    return Style.of(rows.assign(reference=0), confidence=confidence)


def _preferences(rows: pd.DataFrame, style: Style, column: Hashable) -> Answer:
    columns: dict[str, Any] = {"Level": map(label, rows["level"])}
    if style.outcome is None:
        columns["Label"] = map(label, rows["outcome"])
    columns["Rows"] = map("{:,.0f}".format, rows["n_rows"])
    columns["Preference"] = map(style.effect, rows["estimate"])
    columns[style.ci] = map(style.interval, rows["ci_low"], rows["ci_high"])
    variances = ", ".join(
        number(row.variance, ".3g") + f" for {label(row.outcome)}" * (style.outcome is None)
        for row in rows.drop_duplicates("outcome").itertuples()
    )
    each = "each level" if column is None else f"each level of {column}"
    caption = f"How far {each} moves {style.target}, shrunken by a mixed model"
    return f"{caption} (variance {variances})", text_table(columns)


def _distances(effects: Any, rows: pd.DataFrame, confidence: float) -> Answer:
    """A row for each pair of subgroups, and a column for each comparison."""
    pairs = rows[rows["comparison"] == "combined"]
    columns: dict[str, Any] = {
        "Between": map(label, pairs["subgroup_a"]),
        "And": map(label, pairs["subgroup_b"]),
    }
    for name, heading in COMPARISONS.items():
        columns[heading.capitalize()] = [
            f"{number(row.distance)} ({number(row.chance)})"
            + " *" * (row.distance > row.chance_high)
            for row in rows[rows["comparison"] == name].itertuples()
        ]
    caption = (
        f"Distances between the grammars of the levels of {by_name(effects)}, with what sampling "
        f"alone would give in brackets (* more than that, p < {1 - confidence:.3g})"
    )
    return caption, text_table(columns)
