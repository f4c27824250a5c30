"""The rows that meet conditions such as ``Genre=news`` and ``Year>=1950``."""

import operator

import numpy as np
import pandas as pd

from skcausal_ling.roles import as_numbers, is_quantity
from skcausal_ling.study._lookup import level, setting

_ORDERS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}
_SIGNS = "|".join(["!=", "=", *_ORDERS])


def select_rows(table: pd.DataFrame, conditions: list[str]) -> pd.DataFrame:
    """The rows that meet all the conditions."""
    keep = np.ones(len(table), dtype=bool)
    for condition in conditions:
        name, sign, text = setting(table, "`where`", condition, _SIGNS)
        if sign in _ORDERS:
            keep &= _compare(table[name], sign, text)
        else:
            keep &= _is_among(table[name], text).to_numpy() == (sign == "=")
    if not keep.any():
        raise ValueError("`where` leaves no rows: a row must meet all the conditions.")
    rows = table[keep].copy()
    # A column left with one value and blanks keeps its other levels, lest it pass for "x or blank".
    for name in rows.columns[rows.nunique() == 1]:
        rows[name] = table[name].astype("category")[keep].array
    return rows


def _compare(values: pd.Series, sign: str, text: str) -> np.ndarray:
    if not is_quantity(values):
        raise ValueError(
            f"`where`: {sign} compares numbers or dates, but {values.name!r} holds words or ids. "
            f"List the values to keep: {values.name}=A,B."
        )
    bound = pd.Series([text])
    if pd.api.types.is_numeric_dtype(values) or not is_quantity(bound):
        bound = pd.to_numeric(bound, errors="coerce")
    if bound.isna().any() or _is_number(bound) != _is_number(values):
        example = "a number such as 2.5" if _is_number(values) else "1990-01-31 or 00:01:30"
        raise ValueError(f"`where`: {sign} takes {example} for {values.name!r}, got {text!r}.")
    return _ORDERS[sign](as_numbers(values), as_numbers(bound)[0])


def _is_number(values: pd.Series) -> bool:
    kind = pd.api.types.infer_dtype(values)
    return kind in ("integer", "floating", "mixed-integer-float", "decimal")


def _is_among(values: pd.Series, text: str) -> pd.Series:
    """Commas join values, unless they are part of one. No value at all stands for a blank."""
    if not text:
        return values.isna()
    try:
        return values.isin([level(values, "`where`", text)])
    except ValueError:
        if "," not in text:
            raise
    if _is_number(values) and (dotted := text.replace(",", ".")) in map(str, values):
        raise ValueError(
            f"`where`: {text!r} may be one number or two. Write {dotted!r} for one, or "
            f"{text.replace(',', ', ')!r} for two."
        )
    return values.isin([level(values, "`where`", part.strip()) for part in text.split(",")])
