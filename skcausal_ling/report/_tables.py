"""Tables of effects, rounded and headed as a journal prints them."""

from functools import partial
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
from skcausal_ling.report._wording import (
    BLANK,
    SCALE_NAMES,
    Style,
    number,
    p_number,
    quantity,
    ratio,
    span,
)


def effects_table(
    effects: Any, *, scale: str = "difference", confidence: float = 0.95
) -> pd.DataFrame:
    """The comparisons of levels as a table of text: Chambaz and Desagulier's Table 1.

    Differences are in percentage points. Where overlap is poor, a last column adds the effect
    among the contexts in which both levels occur. Where a variable has missing values, a column
    gives the number of rows behind each effect.

    Parameters
    ----------
    effects : VariableEffects or TMLEEffect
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
    style = Style(scale, confidence)
    rows = contrast_rows(check_effects(effects).summary(scale, confidence))
    title = "Effect (points)" if scale == "difference" else SCALE_NAMES[scale].capitalize()
    table = _labels(rows).assign(
        **_row_counts(effects, rows),
        **{
            title: [style.effect(value) for value in rows["estimate"]],
            style.ci: list(map(style.interval, rows["ci_low"], rows["ci_high"])),
            "p": list(map(p_number, rows["p_value"])),
            "Adjusted p": list(map(p_number, rows["p_adjusted"])),
        },
    )
    if (beside := shows_overlap(rows)).any():
        table["Where both occur"] = _with_interval(rows, "overlap_", style).where(beside.array, "")
    return table


def curves_table(effects: Any, *, confidence: float = 0.95) -> pd.DataFrame:
    """The terms of the curves, in log odds, as a table of text: Chambaz and Desagulier's Table 2.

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
    rows = term_rows(check_effects(effects).summary(confidence=confidence))
    shown = rows[["estimate", "ci_low", "ci_high"]].map(number, spec="#.3g")
    columns = {
        "Variable": map(str, rows["variable"]),
        "Term": rows["level"],
        **_row_counts(effects, rows),
        "Log odds": shown["estimate"],
        Style(confidence=confidence).ci: map(span, shown["ci_low"], shown["ci_high"]),
        "p": map(p_number, rows["p_value"]),
    }
    return pd.DataFrame({name: list(cells) for name, cells in columns.items()})


def subgroup_tables(effects: Any, style: Style) -> dict[str, pd.DataFrame]:
    """The comparisons and the curves within each level of ``by``, under their captions."""
    if effects.by is None:
        return {}
    rows = effects.subgroups(style.scale, style.confidence)
    outcome, within = f"probability of {effects.pos_label_}", f"within each level of {effects.by}"
    comparisons = _subgroup_contrasts(effects, contrast_rows(rows), style)
    curves = _subgroup_curves(effects, rows[rows["reference"].isna()], style)
    tables = {
        f"Effects on the {outcome} ({SCALE_NAMES[style.scale]}), {within}": comparisons,
        f"The {outcome} at a low and a high value, {within}": curves,
    }
    return {caption: table for caption, table in tables.items() if len(table)}


def _subgroup_contrasts(effects: Any, rows: pd.DataFrame, style: Style) -> pd.DataFrame:
    table = _labels(rows)
    table[f"Within {effects.by}"] = list(map(str, rows["subgroup"]))
    table["Rows"] = list(map("{:,}".format, rows["n_rows"]))
    table[f"Effect ({style.ci})"] = _with_interval(rows, "", style)
    table["Overlap"] = ["poor" if poor else "" for poor in rows["poor_overlap"]]
    table["p for a difference"] = list(map(p_number, rows["p_difference"]))
    return table.iloc[
        table.groupby(["Variable", "Comparison"], sort=False).ngroup().argsort(kind="stable")
    ]


def _subgroup_curves(effects: Any, rows: pd.DataFrame, style: Style) -> pd.DataFrame:
    """Each subgroup's curve at the ends of the variable's usual range, as far as it reaches."""
    cells = []
    curves = rows[rows["variable"].isin(term_rows(effects.summary())["variable"])]
    for row in curves.drop_duplicates(["variable", "subgroup"]).itertuples():
        ends = [BLANK] * 3
        if pd.notna(row.estimate):
            curve = partial(
                curve_at, effects, row.variable, confidence=style.confidence, subgroup=row.subgroup
            )
            reach = curve(None)["value"].agg(["min", "max"])
            low, high = usual_range(effects.probabilities(row.variable), 0.9)
            points = curve(np.clip([low, high], *reach), simultaneous=False)
            ends = [span(*(quantity(value, high - low) for value in points["value"]))] + [
                f"{p.estimate:.0%} ({p.ci_low:.0%} to {p.ci_high:.0%})" for p in points.itertuples()
            ]
        overlap = "poor" if row.poor_overlap else ""
        cells.append([str(row.variable), str(row.subgroup), f"{row.n_rows:,}", *ends, overlap])
    names = ["Values", f"At the low one ({style.ci})", f"At the high one ({style.ci})", "Overlap"]
    return pd.DataFrame(cells, columns=["Variable", f"Within {effects.by}", "Rows", *names])


def comparison_table(summary: pd.DataFrame, regression: pd.DataFrame, style: Style) -> pd.DataFrame:
    """Targeted differences beside a regression's, for the variables and levels of ``summary``."""
    one_term = term_rows(summary).drop_duplicates("variable")
    asked = summary.loc[contrast_rows(summary).index.union(one_term.index)]
    places = {key: place for place, key in enumerate(_keys(regression))}
    fitted = regression.reindex([places.get(key, -1) for key in _keys(asked)])
    odds = fitted[["odds_ratio", "or_low", "or_high"]].map(ratio).to_numpy()
    table = _labels(asked)
    numeric = asked["reference"].isna().to_numpy()
    table.loc[numeric, "Comparison"] = "each step of 1"
    table["Odds ratio"] = [x if x == BLANK else f"{x} ({span(low, high)})" for x, low, high in odds]
    table["p"] = list(map(p_number, fitted["p_value"]))
    table["Regression (points)"] = _with_interval(fitted, "", style).mask(numeric, "")
    table["Targeted (points)"] = _with_interval(asked, "", style).mask(numeric, "")
    return table


def _row_counts(effects: Any, rows: pd.DataFrame) -> dict[str, list[str]]:
    counts = [f"{n:,}" for n in rows["n_rows"]]
    return {"Rows": counts} if on_fewer_rows(effects, rows).any() else {}


def _keys(rows: pd.DataFrame) -> list[tuple[Any, Any]]:
    return [
        (row.variable, None if pd.isna(row.reference) else row.level) for row in rows.itertuples()
    ]


def _labels(rows: pd.DataFrame) -> pd.DataFrame:
    labels = [(str(row.variable), f"{row.level} vs {row.reference}") for row in rows.itertuples()]
    return pd.DataFrame(labels, columns=["Variable", "Comparison"])


def _with_interval(rows: pd.DataFrame, prefix: str, style: Style) -> pd.Series:
    numbers = rows[[prefix + name for name in ("estimate", "ci_low", "ci_high")]].to_numpy()
    cells = [
        BLANK if pd.isna(value) else f"{style.effect(value)} ({style.interval(low, high)})"
        for value, low, high in numbers
    ]
    return pd.Series(cells, dtype=object)
