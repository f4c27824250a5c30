"""How a column enters the models: as a quantity, or as a factor with a reference level."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from skcausal_ling.roles._names import is_id_name
from skcausal_ling.roles._quantities import Unit, as_numbers, format_value, unit_of

BLANK = "(blank)"
MAX_REPORTED_LEVELS = 15
_RARE_SHARE = 0.05


@dataclass(frozen=True, eq=False)
class Reading:
    """A quantity has a ``unit``, and a factor ``levels``. A mark is a factor coded "x or blank"."""

    unit: Unit | None = None
    levels: pd.Index | None = None
    is_mark: bool = False
    ordered: bool = False

    def convert(self, series: pd.Series) -> Any:
        """Floats, or a Categorical in which labels not seen before follow the known ones."""
        if self.levels is None:
            return as_numbers(without_blanks(series))
        if self.is_mark:
            marked = without_blanks(series).notna()
            return pd.Categorical.from_codes(marked.to_numpy(np.int8), self.levels)
        codes, labels = _factorize(series)
        places = self.levels.astype(object).get_indexer(labels.astype(object))
        unseen = places < 0
        places[unseen] = len(self.levels) + np.arange(unseen.sum())
        levels = self.levels.append(labels[unseen]) if unseen.any() else self.levels
        return pd.Categorical.from_codes(np.append(places, -1)[codes], levels, self.ordered)


def read_column(given: pd.Series, kept: np.ndarray, force: str | None) -> tuple[Reading, Any]:
    """Decide how to read a column, and convert its ``kept`` rows.

    ``force`` is "factor" or "quantity" where the user has said which it is.
    """
    # Among several labels, empty text may be one more: the zero article.
    if (filled := without_blanks(given)) is not given and (filled.nunique() < 2 or _unit(filled)):
        given = filled
    series = given if kept.all() else given[kept]
    unit = None if force == "factor" else _unit(series)
    if unit:
        numbers = as_numbers(series)
        is_id = force is None and is_id_name(series.name) and not (numbers % 1 > 0).any()
        if not is_id and (force or _exceeds_two_values(numbers)):
            return Reading(unit), numbers
    codes, levels = _factorize(series)
    if len(levels) == 1 and (codes < 0).any() and _is_mark(given):
        reading = Reading(levels=pd.Index([BLANK, format_value(levels[0])]), is_mark=True)
        return reading, reading.convert(series)
    ordered = bool(getattr(series.dtype, "ordered", False))
    return Reading(None, levels, False, ordered), pd.Categorical.from_codes(codes, levels, ordered)


def without_blanks(series: pd.Series) -> pd.Series:
    """The column with missing values for empty text; the same object if it has none."""
    if series.dtype == "category":
        blanks = [label for label in ("", " ") if label in series.cat.categories.tolist()]
        return series.cat.remove_categories(blanks) if blanks else series
    if pd.api.types.is_string_dtype(series.dtype) and (blank := series.isin(["", " "])).any():
        return series.mask(blank)
    return series


def _unit(series: pd.Series) -> Unit | None:
    """R makes factors of all text, so a factor of many dates is a quantity all the same."""
    if series.dtype == "category" and len(series.cat.categories) > MAX_REPORTED_LEVELS:
        unit = unit_of(pd.Series(series.cat.categories))
        return unit if unit and unit.kind != "number" else None
    return unit_of(series)


def _exceeds_two_values(numbers: np.ndarray) -> bool:
    low, high = np.fmin.reduce(numbers), np.fmax.reduce(numbers)
    return bool(((numbers > low) & (numbers < high)).any())


def _is_mark(given: pd.Series) -> bool:
    """Whether the one value is the only one that the column could have, and says "yes"."""
    values = given.cat.categories if given.dtype == "category" else given.dropna().unique()
    return len(values) == 1 and values[0] not in (False,)


def _factorize(series: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """Codes (-1 for missing) and the labels in use, in category order or else sorted."""
    try:
        codes, labels = pd.factorize(series, sort=True)
    except TypeError as error:
        raise TypeError(
            f"Column {series.name!r}: each argument must be a string or a number ({error})."
        ) from error
    return codes, pd.Index(labels.tolist(), tupleize_cols=False)


def level_counts(factor: pd.Categorical, weights: np.ndarray) -> np.ndarray:
    return np.bincount(factor.codes.astype(np.intp) + 1, weights, len(factor.categories) + 1)[1:]


def default_reference(factor: pd.Categorical, weights: np.ndarray) -> int:
    """The place of the first level or, if that is rare, of the commonest.

    A rare reference would make every comparison a weak one. Two levels have only one comparison.
    """
    counts = level_counts(factor, weights)
    is_rare = counts[0] < min(_RARE_SHARE * counts.sum(), counts.max() / 2)
    return int(counts.argmax()) if is_rare and len(counts) > 2 else 0


def shares_below(numbers: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each number's rank as a share from 0 to 1; ties get the middle of their span."""
    place = np.unique(numbers, return_inverse=True)[1]
    sizes = np.bincount(place, weights)
    return ((sizes.cumsum() - sizes / 2) / sizes.sum())[place]
