"""Tables of effects, rounded and headed as a journal prints them."""

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
import pandas as pd

from skcausal_ling.report._caveats import tags
from skcausal_ling.report._reading import (
    contrast_rows,
    curve_at,
    curves_without_range,
    of_outcome,
    shows_overlap,
    styled,
    term_rows,
    usual_range,
)
from skcausal_ling.report._wording import (
    BLANK,
    Style,
    label,
    number,
    p_number,
    percent,
    span,
    versus,
)


def effects_table(
    effects: Any, *, scale: str = "difference", confidence: float = 0.95
) -> pd.DataFrame:
    """The comparisons of levels, and of each number's high and low value, as a table of text.

    Differences in probability are in percentage points; for ordered labels they are in mean ranks.
    Further columns appear where they are needed: the label, if there are several; the rows behind
    each effect, if values are missing; the effect where both levels occur, if overlap is poor; and
    any caveat.

    Parameters
    ----------
    effects : VariableEffects, TMLEEffect or MSMTMLE
        Fitted.
    scale, confidence
        As in the estimator's ``summary``.

    Examples
    --------
    >>> from skcausal_ling import TMLEEffect
    >>> from skcausal_ling.datasets import make_alternation
    >>> sim = make_alternation(300, random_state=0)
    >>> list(effects_table(TMLEEffect("modality").fit(sim.data, sim.target)))
    ['Variable', 'Comparison', 'Effect (points)', '95% CI', 'p', 'Adjusted p']
    """
    summary, style = styled(effects, scale, confidence)
    return comparisons_table(contrast_rows(summary), style, effects.n_rows_)


def comparisons_table(
    rows: pd.DataFrame, style: Style, n_rows: int = 0, within: str = "Within"
) -> pd.DataFrame:
    """Any rows like a summary's. ``within`` heads their subgroups, if they have any."""
    columns = _naming(rows, style)
    if "subgroup" in rows:
        columns[within] = map(label, rows["subgroup"])
    if "n_rows" in rows and (rows["estimate"].notna() & (rows["n_rows"] < n_rows)).any():
        columns["Rows"] = map("{:,}".format, rows["n_rows"])
    title = f"Effect ({style.unit})" if style.scale == "difference" else style.unit.capitalize()
    columns[title] = map(style.effect, rows["estimate"])
    columns[style.ci] = map(style.interval, rows["ci_low"], rows["ci_high"])
    headings = {"p_value": "p", "p_adjusted": "Adjusted p", "p_difference": "p for a difference"}
    for name, heading in headings.items():
        if name == "p_value" or (name in rows and rows[name].notna().any()):
            columns[heading] = map(p_number, rows[name])
    beside = shows_overlap(rows) & ("subgroup" not in rows)
    tagged = tags(rows, beside)
    if beside.any():
        shared = with_interval(rows, style.effect, "overlap_")
        columns["Where both occur"] = np.where(beside, shared, "")
    if any(tagged):
        columns["Caveat"] = map(", ".join, tagged)
    return text_table(columns)


def curves_table(effects: Any, *, confidence: float = 0.95) -> pd.DataFrame:
    """The terms of the curves as a table of text: Chambaz and Desagulier's Table 2.

    They are in log odds for a probability, and otherwise in the outcome's unit.

    Parameters
    ----------
    effects : VariableEffects or MSMTMLE
        Fitted.
    confidence : float, default=0.95
        Level of the intervals.

    Examples
    --------
    >>> from skcausal_ling import MSMTMLE
    >>> from skcausal_ling.datasets import make_alternation
    >>> sim = make_alternation(300, random_state=0)
    >>> curves_table(MSMTMLE("theme_length", degree=2).fit(sim.data, sim.target))["Term"].tolist()
    ['1', 'w', 'w^2']
    """
    summary, style = styled(effects, confidence=confidence)
    rows = term_rows(summary)
    shown = rows[["estimate", "ci_low", "ci_high"]].map(number, spec="#.3g")
    columns = _naming(rows, style, "Term", lambda row: row.level)
    if (rows["n_rows"] < effects.n_rows_).any():
        columns["Rows"] = map("{:,}".format, rows["n_rows"])
    columns["Log odds" if style.in_points else "Coefficient"] = shown["estimate"]
    columns[style.ci] = map(span, shown["ci_low"], shown["ci_high"])
    return text_table(columns | {"p": map(p_number, rows["p_value"])})


def subgroup_rows(effects: Any, style: Style) -> tuple[pd.DataFrame, Style]:
    """The rows of ``subgroups`` that are shown. They have no log odds, so those become points."""
    if style.scale == "log_odds":
        style = styled(effects, confidence=style.confidence)[1]
    return style.select(effects.subgroups(style.scale, style.confidence)), style


def subgroup_tables(effects: Any, rows: pd.DataFrame, style: Style) -> dict[str, pd.DataFrame]:
    """The comparisons and the curves within the subgroups, under their captions."""
    by, compared = by_name(effects), contrast_rows(rows)
    where, curves = f"within each level of {by}", curves_without_range(rows)
    parts = compared.groupby(["variable", "level", "outcome"], sort=False)
    if "band_low" in rows:
        place, last = parts.cumcount(), parts["variable"].transform("size") - 1
        where, curves = f"at three points along {by}", curves[:0]
        compared = compared[(place == 0) | (place == last // 2) | (place == last)]
    else:
        compared = compared.iloc[parts.ngroup().argsort(kind="stable")]
    tables = {
        f"Effects on {style.target} ({style.scale_name}), {where}": comparisons_table(
            compared, style, effects.n_rows_, by
        ),
        f"Values of {style.target} at both ends of each curve, {where}": _curve_ends(
            effects, curves, style
        ),
    }
    return {caption: table for caption, table in tables.items() if len(table)}


def _curve_ends(effects: Any, rows: pd.DataFrame, style: Style) -> pd.DataFrame:
    """Each subgroup's curve at the ends of the variable's usual range, as far as it reaches."""
    cells = []
    for row in rows.itertuples():
        options = {"confidence": style.confidence, "subgroup": row.subgroup, "simultaneous": False}
        reach = curve_at(effects, row.variable, None, **options)["value"]
        usual = usual_range(effects.probabilities(row.variable), 0.9)
        ends = [min(max(end, reach.min()), reach.max()) for end in usual]
        points = of_outcome(curve_at(effects, row.variable, ends, **options), row.outcome)
        cells.append([span(*map(label, ends)), *with_interval(points, style.mean)])
    names = ["Values", f"At the low one ({style.ci})", f"At the high one ({style.ci})"]
    columns = _naming(rows, style, by_name(effects), lambda row: label(row.subgroup))
    columns |= {"Rows": map("{:,}".format, rows["n_rows"])}
    columns |= dict(pd.DataFrame(cells, columns=names).items())
    return text_table(columns | {"Caveat": map(", ".join, tags(rows))})


def counts_table(effects: Any, style: Style) -> pd.DataFrame:
    """The field's Table 1: each level's rows, and each outcome's share of them or its mean."""
    counts = effects.counts()
    n = 1 if effects.classes_ is None else len(effects.classes_)
    levels, sizes = counts[::n], counts["n_rows"].to_numpy().reshape(-1, n)
    columns = {
        "Variable": map(str, levels["variable"]),
        "Level": map(label, levels["level"]),
        "Rows": map("{:,.0f}".format, sizes.sum(axis=1)),
    }
    if effects.classes_ is None:
        return text_table(columns | {f"Mean of {style.outcome}": map(style.mean, counts["mean"])})
    cells = [f"{row.n_rows:,.0f} ({row.share:.0%})" for row in counts.itertuples()]
    shares = pd.DataFrame(np.reshape(cells, (-1, n)), columns=list(map(label, effects.classes_)))
    return pd.concat([text_table(columns), shares], axis=1)


def joint_tests_table(effects: Any) -> pd.DataFrame:
    """One test for each variable, over all its levels and all labels."""
    rows = effects.joint_tests().dropna(subset="p_value")
    columns = {
        "Variable": rows["variable"],
        "df": rows["df"],
        "F": map(number, rows["statistic"]),
        "p": map(p_number, rows["p_value"]),
        "Adjusted p": map(p_number, rows["p_adjusted"]),
    }
    return text_table(columns)


def overlap_table(summary: pd.DataFrame) -> pd.DataFrame:
    """Where overlap is poor, how poor it is, and why."""
    rows = summary[summary["poor_overlap"] & summary["estimate"].notna()]
    rows = pd.concat([contrast_rows(rows), curves_without_range(rows)])
    rows = rows.drop_duplicates(["variable", "level"])
    columns = {
        "Variable": map(str, rows["variable"]),
        "Comparison": (
            versus(row) if row.kind == "level" else "curve" for row in rows.itertuples()
        ),
        "Contexts without both": map(percent, rows["unsupported"]),
        "Effective rows": map("{:,.0f}".format, rows["effective_rows"]),
        "Chiefly because of": rows["overlap_limited_by"],
    }
    return text_table(columns)


def sensitivity_tables(effects: Any, confidence: float) -> dict[str, pd.DataFrame]:
    """The other effects with and without each suspect column, under their captions."""
    if not len(rows := effects.sensitivity(confidence)):
        return {}
    style, tables = styled(effects, confidence=confidence)[1], {}
    for name, part in of_outcome(rows, style.outcome).groupby("without", sort=False):
        without = with_interval(part.assign(estimate=part["estimate_without"]), style.effect)
        columns = {
            "With it": map(style.effect, part["estimate"]),
            f"Without it ({style.ci})": without,
        }
        caption = f"Effects on {style.target} ({style.scale_name}), with and without {name}"
        tables[caption] = text_table(_naming(part, style) | columns)
    return tables


def roles_table(effects: Any) -> pd.DataFrame:
    roles = effects.roles_
    columns = {
        "Column": map(str, roles["column"]),
        "Role": roles["role"],
        "Reference": ("" if value is None else label(value) for value in roles["reference"]),
        "Compared": roles["compared"],
        "Remark": roles["reason"],
    }
    table = text_table(columns)
    return table.loc[:, table.ne("").any()]


def by_name(effects: Any) -> str:
    return " × ".join(map(str, effects.study_roles_.by))


def with_interval(rows: pd.DataFrame, show: Callable[[float], str], prefix: str = "") -> list[str]:
    numbers = rows[[prefix + name for name in ("estimate", "ci_low", "ci_high")]].to_numpy()
    return [
        BLANK if pd.isna(value) else f"{show(value)} ({show(low)} to {show(high)})"
        for value, low, high in numbers
    ]


def text_table(columns: dict[str, Any]) -> pd.DataFrame:
    return pd.DataFrame(
        {name: list(map(str, cells)) for name, cells in columns.items()}, dtype=object
    )


def _naming(
    rows: pd.DataFrame, style: Style, heading: Hashable = "Comparison", describe: Any = versus
) -> dict[Any, Any]:
    """The columns that say what each row is about."""
    columns: dict[Any, Any] = {"Variable": rows["variable"]}
    columns[heading] = map(describe, rows.itertuples())
    if style.outcome is None:
        columns["Label"] = ("" if value is None else label(value) for value in rows["outcome"])
        if "against" in rows:
            columns["Against"] = (
                "" if value is None else label(value) for value in rows["against"]
            )
    return columns
