"""Tables of effects, rounded and headed as a journal prints them."""

from typing import Any

import pandas as pd

from skcausal_ling.report._reading import check_effects, contrast_rows, shows_overlap, term_rows
from skcausal_ling.report._wording import BLANK, SCALE_NAMES, Style, number, p_number, ratio, span


def effects_table(
    effects: Any, *, scale: str = "difference", confidence: float = 0.95
) -> pd.DataFrame:
    """The comparisons of levels as a table of text: Chambaz and Desagulier's Table 1.

    Differences are in percentage points. Where overlap is poor, a last column adds the effect
    among the contexts in which both levels occur.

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
        **{
            title: [style.effect(value) for value in rows["estimate"]],
            style.ci: list(map(style.interval, rows["ci_low"], rows["ci_high"])),
            "p": list(map(p_number, rows["p_value"])),
            "Adjusted p": list(map(p_number, rows["p_adjusted"])),
        }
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
        "Log odds": shown["estimate"],
        Style(confidence=confidence).ci: map(span, shown["ci_low"], shown["ci_high"]),
        "p": map(p_number, rows["p_value"]),
    }
    return pd.DataFrame({name: list(cells) for name, cells in columns.items()})


def subgroups_table(effects: Any, style: Style) -> pd.DataFrame:
    rows = contrast_rows(effects.subgroups(style.scale, style.confidence))
    table = _labels(rows)
    table[f"Within {effects.by}"] = list(map(str, rows["subgroup"]))
    table[f"Effect ({style.ci})"] = _with_interval(rows, "", style)
    table["Overlap"] = ["poor" if poor else "" for poor in rows["poor_overlap"]]
    table["p for a difference"] = list(map(p_number, rows["p_difference"]))
    return table.iloc[
        table.groupby(["Variable", "Comparison"], sort=False).ngroup().argsort(kind="stable")
    ]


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
