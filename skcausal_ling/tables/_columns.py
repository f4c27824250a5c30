"""What each column of a table holds: numbers, booleans, times, ids or words."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.types import infer_dtype, is_numeric_dtype

from skcausal_ling import roles
from skcausal_ling.roles import parse_times
from skcausal_ling.tables._layout import HEADER_HINT, STORED, Cells, tidy

is_id_name = lru_cache(roles.is_id_name)

_SPACES = " \u00a0\u202f"
_OTHER_MARK = {".": ",", ",": "."}
_NUMBER = {
    mark: rf"[+\-−]?((\d+|[1-9]\d{{0,2}}([{other}{_SPACES}]\d{{3}})+)([{mark}]\d+)?|[{mark}]\d+)"
    rf"([eE][+-]?\d+)?([{_SPACES}]?%)?|.*{STORED}"
    for mark, other in _OTHER_MARK.items()
}
_BOOLEANS = {"true": True, "false": False, "1": True, "0": False, "1.0": True, "0.0": False}
_ERRORS = ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!", "#SPILL!"]
_NO_NUMBER = r"[-–—.?]+|(?i:n[/.]a\.?)"  # "No value" among numbers; perhaps levels among words.
_ISO_DATE = r"\d{4}-\d\d(-\d\d([T ].*)?)?"
_DATE_FORMATS = ["%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%m/%d/%y", "%d-%m-%Y", "%m-%d-%Y"]
_DATE_FORMATS += ["%d.%m.%Y", "%Y/%m/%d", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y"]
_BIN = r"\d+ ?\+|[<>≤≥]=? ?\d+|\d+ ?[-–] ?\d+"


@dataclass
class ColumnReader:
    """Gives columns their types, and appends what it changed to ``notes``."""

    missing: list[str]
    words: list[str]
    decimal: str | None
    separator: str | None
    merge_spellings: bool
    notes: list[str]

    def from_text(self, name: str, table: dict[str, Cells]) -> pd.Series:
        """Convert a column of a text file or a workbook, one distinct value at a time."""
        return pd.Series(self._distinct(name, table).array.take(table[name].codes), copy=False)

    def _distinct(self, name: str, table: dict[str, Cells]) -> pd.Series:
        cells = table[name]
        values, counts = cells.values, cells.counts
        present = self._present(values)
        errors = [error for error in _ERRORS if error not in self.missing]
        if not present.all() and (broken := _among(values, errors)).any():
            self.notes.append(f"read {_found(broken, cells)} in column {name!r} as missing.")
        if name not in self.words and len(values) < 20:
            lower = pc.utf8_lower(values).to_numpy(False)
            if {"true", "false"} & set(lower[present]) and set(lower[present]) <= set(_BOOLEANS):
                answers = [
                    _BOOLEANS[x] if has else None for x, has in zip(lower, present, strict=True)
                ]
                return pd.Series(answers, dtype=bool if present.all() else "boolean")
        if name not in self.words and (numbers := self._numbers(name, table, present)) is not None:
            return self._numeric(name, pd.Series(numbers))
        texts = pc.utf8_rtrim(values, STORED).to_numpy(False)
        if name not in self.words and any(re.fullmatch(_ISO_DATE, text) for text in texts[:5]):
            odd = present & ~_matches(values, _ISO_DATE)
            if 0 < 2 * counts[odd].sum() < counts[present].sum() and not is_id_name(name):
                are_blanks = _matches(values, _NO_NUMBER)[odd].all()
                result = "as missing" if are_blanks else "as a word, and so the dates too"
                self.notes.append(
                    f"read {_found(odd, cells)} among the dates of {name!r} {result}."
                )
                present &= ~(odd & are_blanks)
        return self._times_or_words(name, np.where(present, texts, np.nan), counts)

    def from_typed(self, name: str, table: pd.DataFrame) -> pd.Series:
        """Convert a column of a format that stores types."""
        column = table[name]
        is_factor = isinstance(column.dtype, pd.CategoricalDtype)
        kind = infer_dtype(column.cat.categories if is_factor else column)
        if kind == "string":
            factor = column.astype("category").cat
            texts = tidy(pa.array(factor.categories.tolist(), pa.string())).to_numpy(False)
            counts = np.bincount(factor.codes + 1, minlength=len(texts) + 1)
            texts = np.append(np.nan, np.where(texts == "", np.nan, texts))
            levels = self._times_or_words(name, texts, counts)
            if is_factor and levels.dtype.kind not in "mM":
                levels = levels.astype(
                    pd.CategoricalDtype(levels.dropna().unique(), factor.ordered)
                )
            return levels.take(factor.codes + 1)
        if is_factor:
            return column
        if kind == "boolean":
            return column.astype("boolean" if column.hasnans else bool)
        if kind in ("date", "time"):
            return parse_times(column.map(str, na_action="ignore"))
        if kind == "decimal" or is_numeric_dtype(column):
            return self._numeric(name, column.astype(float) if kind == "decimal" else column)
        return column

    def _present(self, values: pa.Array) -> np.ndarray:
        absent = ["", *_ERRORS, *self.missing, *(text + STORED for text in self.missing)]
        return ~_among(values, absent)

    def _numeric(self, name: str, column: pd.Series) -> pd.Series:
        """Return integers where nothing is missing, floats otherwise, and ids as words."""
        numbers = column.to_numpy(float, na_value=np.nan)
        missing = np.isnan(numbers)
        numbers = np.where(missing, np.nan, numbers)  # R's NA is a NaN on which arithmetic warns.
        whole = ((np.rint(numbers) == numbers) & (abs(numbers) < 2**63) | missing).all()
        if name in self.words or (is_id_name(name, whole) and not missing.all()):
            codes, ids = pd.factorize(column)
            return pd.Series([*(str(int(v) if whole else v) for v in ids), np.nan]).take(codes)
        return column.astype(np.int64) if whole and not missing.any() else pd.Series(numbers)

    def _numbers(
        self, name: str, table: dict[str, Cells], present: np.ndarray
    ) -> np.ndarray | None:
        """Return the number that each value stands for, or None for a column of words or ids."""
        cells = table[name]
        values, counts = cells.values, cells.counts
        if not present.any():
            return np.full(len(values), np.nan)
        if is_id_name(name, whole=False):  # Only 12.0 is respelt, as 12. 258.80 is not 258.8.
            if (present > _matches(values, r"(0|[1-9]\d{0,14})([.,]0)?")).any():
                return None
            return _parse(
                values, present, "," if pc.any(pc.ends_with(values, ",0")).as_py() else "."
            )
        if len(values) > 1000 and _only_mark(values[:100], present[:100]) == ".":
            try:  # A measure has a value a row, and the patterns below would take most of the time.
                numbers = pc.if_else(present, values, None).cast(pa.float64()).to_numpy(False)
                if not np.isnan(numbers[present]).any():
                    return numbers
            except pa.ArrowInvalid:
                pass
        first = pc.utf8_slice_codeunits(pc.utf8_ltrim(values, "+-−.,"), 0, 1)
        if not pc.any(pc.utf8_is_digit(first)).as_py():
            return None
        numeral = present & _matches(values, "|".join(_NUMBER.values()))
        blank = present & _matches(values, _NO_NUMBER)
        infinite = present & _matches(values, "(?i:[+-]?inf(inity)?)")
        stray = present & ~numeral & ~blank & ~infinite
        if counts[numeral].sum() <= counts[stray].sum():
            return None
        code = numeral & _matches(values, r"0\d+|\d{16,}")  # These would lose digits as numbers.
        percent = numeral & pc.ends_with(values, "%").to_numpy(False)
        if is_id_name(name) and (code | stray).any():
            return None
        if code.any():
            lengths = pc.utf8_length(values).to_numpy()[numeral]
            if 2 * code.sum() >= numeral.sum() or (code.sum() > 1 and np.ptp(lengths) == 0):
                return None
        # A few numbers are likely to be levels, as in the persons 1, 2, 3 and "none"; so is "5+".
        elif (numeral > percent).sum() > 3 and (stray > _matches(values, _BIN)).any():
            raise ValueError(
                f"column {name!r} holds numbers, but also {_found(stray, cells)}. Correct that, or "
                f"list it in missing, or the column in words. {HEADER_HINT * int(stray[0])}".strip()
            )
        if (odd := code | stray | (percent & (numeral > percent).any())).any():
            self.notes.append(f"{name!r} is read as words, since it has {_found(odd, cells)}.")
            return None
        if percent.any():
            self.notes.append(f"read the percentages in {name!r} as numbers, so that 50% is 50.")
        if blank.any():
            found = _listed(map(repr, values.filter(blank).to_pylist()))
            self.notes.append(f"read {found} among the numbers of {name!r} as missing.")
        return _parse(values, numeral | infinite, self._decimal_mark(name, table, numeral))

    def _decimal_mark(self, name: str, table: dict[str, Cells], numeral: np.ndarray) -> str:
        """Return the one mark that fits a column's numerals or, if both do, the file's mark."""
        values = table[name].values
        marked = numeral & _matches(values, f"[^{STORED}]*[.,][^{STORED}]*")
        if not marked.any():
            return "."
        fitting = [m for m in self.decimal or ".," if _matches(values, _NUMBER[m])[marked].all()]
        if not fitting:
            raise ValueError(
                f"no decimal mark fits all of column {name!r}: {_found(marked, table[name])}. "
                "Use one mark throughout, or list the column in words."
            )
        if len(fitting) == 1:
            return fitting[0]
        example = values[int(marked.argmax())].as_py()
        shown = {
            _only_mark(cells.values, self._present(cells.values)): other
            for other, cells in table.items()
            if other not in self.words and not is_id_name(other, whole=False)
        }
        shown.pop(None, None)
        # Programs put semicolons between cells where the comma is the decimal mark. But beside
        # 870, 12.345 is what a count with a mark for thousands looks like; `extract` writes none.
        usual = "," if self.separator == ";" else "."
        may_be_counts = (
            "row_id" not in table and (numeral & _matches(values, r"-?[1-9]\d{0,2}")).any()
        )
        if usual in example and (set(shown) == {usual} or not (shown or may_be_counts)):
            return usual
        read = {m: f"{_parse(values, marked, m)[marked][0]:g}" for m in ".,"}
        if len(shown) != 1:
            raise ValueError(
                f"{example!r} in column {name!r} may be {read['.']} or {read[',']}. "
                "Set decimal to '.' or ','."
            )
        mark, source = shown.popitem()
        self.notes.append(
            f"read {example!r} in column {name!r} as {read[str(mark)]}, "
            f"since the decimal mark of {source!r} is {mark!r}."
        )
        return str(mark)

    def _times_or_words(self, name: str, texts: np.ndarray, counts: np.ndarray) -> pd.Series:
        """Return the time, or else the level, that each distinct text stands for."""
        levels = pd.Series(texts.tolist())
        first = next((text for text in texts if isinstance(text, str)), "")
        if name not in self.words and re.match(r"[-P]?T?\d", first) and not is_id_name(name):
            times = parse_times(levels)
            if times is not None or (times := self._local_dates(name, levels, first)) is not None:
                return times
        if levels.count() > max(50, counts[levels.notna().to_numpy()].sum() / 2):  # free text
            return levels
        pairs = [(n, text) for n, text in zip(counts, texts, strict=True) if isinstance(text, str)]
        spellings = defaultdict(list)
        for _, text in sorted(pairs, reverse=True):  # A tie goes to the spelling in lower case.
            spellings[text.lower().replace("_", " ") if self.merge_spellings else text].append(text)
        merges = {text: best for best, *rest in spellings.values() for text in rest if text != best}
        if merges:
            listed = _listed(f"{text!r} into {best!r}" for text, best in merges.items())
            self.notes.append(f"in column {name!r}, merged {listed}.")
            levels = pd.Series([merges.get(text, text) for text in texts])
        for key, (text, *_) in spellings.items():
            if (
                plain := unicodedata.normalize("NFKC", key).rstrip(".")
            ) != key and plain in spellings:
                twin = spellings[plain][0]
                self.notes.append(
                    f"kept apart {twin!r} and {text!r} in {name!r}, perhaps one level."
                )
                break
        return levels

    def _local_dates(self, name: str, texts: pd.Series, first: str) -> pd.Series | None:
        """Read dates as a spreadsheet writes them in a text file, if one order fits them all."""
        if not (found := re.fullmatch(r"\d+([./ -])\w+\1\d{1,4}( \d\d?:\d\d)?(:\d\d)?", first)):
            return None
        clock = " %H:%M" * bool(found[2]) + ":%S" * bool(found[3])
        formats = [each + clock for each in _DATE_FORMATS if found[1] in each]
        readings = [pd.to_datetime(texts, format=each, errors="coerce") for each in formats]
        fitting = [dates for dates in readings if dates.count() == texts.count()]
        if len(fitting) > 1:
            self.notes.append(
                f"read column {name!r} as words, since its dates, such as {first!r}, do not show "
                "whether the day or the month comes first. Write them as in 2024-12-31."
            )
        return fitting[0].dt.as_unit("ms") if len(fitting) == 1 else None


def _matches(values: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(values, f"^(?:{pattern})$").to_numpy(False)


def _among(values: pa.Array, texts: list[str]) -> np.ndarray:
    return pc.is_in(values, pa.array(texts, values.type)).to_numpy(False)


def _only_mark(values: pa.Array, present: np.ndarray) -> str | None:
    """Return the decimal mark that alone makes numbers of all the values."""
    marks = [m for m in ".," if _matches(values, f"{_NUMBER[m]}|{_NO_NUMBER}")[present].all()]
    return marks[0] if len(marks) == 1 else None


def _parse(values: pa.Array, numeral: np.ndarray, mark: str) -> np.ndarray:
    digits = pc.if_else(numeral, values, None)
    plain = pc.replace_substring_regex(digits, f"[{_OTHER_MARK[mark]}{_SPACES}%]", "")
    plain = pc.replace_substring(pc.replace_substring(plain, ",", "."), "−", "-")
    plain = pc.if_else(pc.ends_with(digits, STORED), pc.utf8_rtrim(digits, STORED), plain)
    return plain.cast(pa.float64()).to_numpy(False)


def _found(chosen: np.ndarray, cells: Cells) -> str:
    listed = _listed(
        repr(value.rstrip(STORED)) for value in cells.values.filter(chosen).to_pylist()
    )
    return f"{listed} (first on line {cells.lines[chosen[cells.codes]][0]})"


def _listed(items: Iterable[str]) -> str:
    items = list(items)
    return ", ".join(items[:3]) + (f" and {len(items) - 3} more" if items[3:] else "")
