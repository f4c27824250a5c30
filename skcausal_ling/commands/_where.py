"""The rows that ``--where`` keeps."""

import operator
import re

import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from skcausal_ling.commands._console import Console
from skcausal_ling.commands._inputs import level, setting
from skcausal_ling.report import listed

_ORDERS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}
_SIGNS = "|".join(["!=", "=", *_ORDERS])


def select_rows(table: pd.DataFrame, conditions: list[str], console: Console) -> pd.DataFrame:
    keep = pd.Series(True, table.index)
    for condition in conditions:
        name, sign, text = setting(table, "--where", condition, _SIGNS)
        if sign in _ORDERS:
            keep &= _compare(table[name], sign, text)
        else:
            keep &= _is_among(table[name], text) == (sign == "=")
    if not keep.any():
        raise ValueError("--where leaves no rows: a row must meet all the conditions.")
    if conditions:
        console.note(f"Kept the {keep.sum():,} of {len(keep):,} rows with {listed(conditions)}.")
    return table[keep].reset_index(drop=True)


def _compare(values: pd.Series, sign: str, text: str) -> pd.Series:
    if is_bool_dtype(values) or not is_numeric_dtype(values):
        raise ValueError(
            f"--where: {sign} compares numbers, but {values.name!r} holds words or ids. "
            f"List the values to keep: {values.name}=A,B."
        )
    if not re.fullmatch(r"[+-]?\d*\.?\d+([eE][+-]?\d+)?", text):
        raise ValueError(f"--where: {sign} takes a number such as 3 or 2.5, got {text!r}.")
    return _ORDERS[sign](values, float(text))


def _is_among(values: pd.Series, text: str) -> pd.Series:
    """Commas join values, unless they are part of one. No value at all stands for a blank."""
    if not text:
        return values.isna()
    try:
        return values.isin([level(values, "--where", text)])
    except ValueError:
        if "," not in text:
            raise
    if is_numeric_dtype(values) and (dotted := text.replace(",", ".")) in map(str, values):
        raise ValueError(
            f"--where: {text!r} may be one number or two. Write {dotted!r} for one, or "
            f"{text.replace(',', ', ')!r} for two."
        )
    return values.isin([level(values, "--where", part.strip()) for part in text.split(",")])
