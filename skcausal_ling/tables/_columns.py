"""What each column of a table holds: numbers, booleans, ids or words."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_bool_dtype, is_numeric_dtype

from skcausal_ling.tables._layout import HEADER_HINT, StoredFloat, tidy

_UNITS = "speaker|subject|subj|participant|informant|respondent|author|item|text|file|doc|document"
_ID_NAME = re.compile(rf"(.* )?id|({_UNITS}|dialogue|conversation) ?(id|no|nr|code)?")
# With fractions, these are more likely to be measures: diversity_idx, ID_score.
_WHOLE_ID_NAME = re.compile(r"(.* )?idx|id .*")
_WHOLE = re.compile(r"-?\d+([.,]0)?")
_BOOLEANS = {"true": True, "false": False}
_SPREADSHEET_ERRORS = {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?"}
# These mean "no value" among numbers, and may be levels among words.
_NO_NUMBER = re.compile(r"[-–—.?]+|n[/.]a\.?", re.IGNORECASE)
_INFINITY = re.compile(r"[+-]?inf(inity)?", re.IGNORECASE)
_BIN = re.compile(r"\d+ ?\+|[<>≤≥]=? ?\d+|\d+ ?[-–] ?\d+")
_SPACES = " \u00a0\u202f"
_OTHER_MARK = {".": ",", ",": "."}
_NUMBER = {
    mark: re.compile(
        rf"[+\-−]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{other}{_SPACES}]\d{{3}})+)(?:[{mark}]\d+)?|[{mark}]\d+)"
        rf"(?:[eE][+-]?\d+)?(?:[{_SPACES}]?%)?"
    )
    for mark, other in _OTHER_MARK.items()
}
_LARGEST_EXACT = 2**53
_PLAIN_SIGNS = str.maketrans(",−", ".-", _SPACES + "%")


@dataclass
class ColumnReader:
    """Gives columns their types, and appends what it changed to ``notes``.

    It works on each column's distinct values, with their counts.
    """

    missing: set[str]
    words: set[str]
    decimal: str | None
    separator: str | None
    merge_spellings: bool
    notes: list[str]
    _lookalikes: list[str] = field(default_factory=list)

    def read(self, table: pd.DataFrame, typed: bool) -> pd.DataFrame:
        """Convert a table of text cells or, if ``typed``, one that came with column types."""
        if unknown := self.words - set(table.columns):
            raise ValueError(f"words names {sorted(unknown)}, but the columns are {list(table)}.")
        if "" in table.columns:
            labels = pd.Index(table[""].tolist())
            table = table.drop(columns="")
        else:
            labels = pd.RangeIndex(len(table)) if not typed else table.index
        convert = self._convert_typed if typed else self._convert_text
        table = pd.DataFrame({name: convert(name, table) for name in table.columns})
        if self._lookalikes:
            self.notes.append(
                f"kept apart spellings that may be one level: {_listed(self._lookalikes, str)}."
            )
        if is_numeric_dtype(labels) or all(str(label).isdigit() for label in labels):
            return table
        return table.set_axis(labels.tolist())

    def _convert_text(self, name: str, table: pd.DataFrame) -> pd.Series:
        cells = table[name]
        counts = cells.value_counts(sort=False).drop(["", *self.missing], errors="ignore")
        if errors := sorted(_SPREADSHEET_ERRORS.intersection(counts.index)):
            self.notes.append(f"read {_listed(errors)} in column {name!r} as missing.")
            counts = counts.drop(errors)
        if name in self.words:
            return _recode(cells, self._levels(name, counts))
        if len(counts) and all(value.lower() in _BOOLEANS for value in counts.index):
            return _booleans(_recode(cells, {v: _BOOLEANS[v.lower()] for v in counts.index}))
        numerals = self._numerals(name, cells, counts)
        if numerals is None:
            return _recode(cells, self._levels(name, counts))
        if _is_id(name, whole=False) and not all(map(_WHOLE.fullmatch, numerals)):
            return _recode(cells, {value: value for value in numerals})
        return self._numeric(name, self._parse(name, cells, numerals, table))

    def _convert_typed(self, name: str, table: pd.DataFrame) -> pd.Series:
        column = table[name].reset_index(drop=True)
        if is_bool_dtype(column) or infer_dtype(column) == "boolean":
            return _booleans(column)
        if is_numeric_dtype(column):
            return self._numeric(name, column)
        is_factor = isinstance(column.dtype, pd.CategoricalDtype)
        if infer_dtype(column.cat.categories if is_factor else column) != "string":
            return column
        counts = column.value_counts(sort=False)
        tidied = {value: tidy(value) for value in counts.index}
        counts = counts.groupby(np.array(list(tidied.values()), dtype=object), sort=False).sum()
        levels = self._levels(name, counts.drop("", errors="ignore"))
        recoded = _recode(column, {old: levels[new] for old, new in tidied.items() if new})
        if not is_factor:
            return recoded
        order = list(dict.fromkeys(levels.values()))
        return recoded.astype(pd.CategoricalDtype(order, column.cat.ordered))

    def _numeric(self, name: str, column: pd.Series) -> pd.Series:
        """Return integers where nothing is missing, floats otherwise, and ids as words."""
        present = column.dropna()
        whole = len(present) > 0 and bool((present % 1 == 0).all())
        if name in self.words or (len(present) and _is_id(name, whole)):
            return _recode(column, {v: str(int(v) if whole else v) for v in present.unique()})
        if whole and len(present) == len(column) and present.abs().max() < 2**63:
            return column.astype(np.int64)
        return column.astype(float)

    def _numerals(self, name: str, cells: pd.Series, counts: pd.Series) -> list[str] | None:
        """Return the values that are numbers, or None for a column of words."""
        if counts.empty:
            return []
        numerals = [value for value in counts.index if _marks([value])]
        others = counts.drop(numerals)
        blanks = [value for value in others.index if _NO_NUMBER.fullmatch(value)]
        others = others.drop(blanks)
        if counts[numerals].sum() <= others.sum():
            return None
        if codes := list(filter(_is_code, numerals)):
            padded = len(codes) > 1 and len(set(map(len, numerals))) == 1
            if not (_is_id(name) or padded or 2 * len(codes) >= len(numerals)):
                self.notes.append(
                    f"read column {name!r} as words, since {_found(codes, cells)} "
                    "would lose digits as a number."
                )
            return None
        infinite = [value for value in others.index if _INFINITY.fullmatch(value)]
        if strays := others.drop(infinite).index.tolist():
            if not _is_id(name):
                self._report_strays(name, strays, cells, numerals)
            return None
        if percentages := [value for value in numerals if value.endswith("%")]:
            if plain := [value for value in numerals if not value.endswith("%")]:
                self.notes.append(
                    f"read column {name!r} as words, since it holds both "
                    f"{_found(percentages, cells)} and {_found(plain, cells)}."
                )
                return None
            self.notes.append(f"read the percentages in {name!r} as numbers, so that 50% is 50.")
        if blanks:
            self.notes.append(f"read {_listed(blanks)} among the numbers of {name!r} as missing.")
        return numerals + infinite

    def _report_strays(
        self, name: str, strays: list[str], cells: pd.Series, numerals: list[str]
    ) -> None:
        seen = f"column {name!r} holds numbers, but also {_found(strays, cells)}"
        # A few numbers are likely to be levels, as in the persons 1, 2, 3 and "none"; so is "5+".
        n_plain = sum(not value.endswith("%") for value in numerals)
        if n_plain > 3 and not all(map(_BIN.fullmatch, strays)):
            raise ValueError(
                f"{seen}. Correct that, or list it in missing, or the column in words."
                + (f" {HEADER_HINT}" if cells.iloc[0] in strays else "")
            )
        self.notes.append(f"{seen}, so it was read as words.")

    def _parse(
        self, name: str, cells: pd.Series, numerals: list[str], table: pd.DataFrame
    ) -> pd.Series:
        """Return a column's numbers: stored ones as they are, and text by its decimal mark."""
        written = set(_written(cells)).intersection(numerals)
        marked = sorted(value for value in written if "." in value or "," in value)
        mark = self._decimal_mark(name, marked, table) if marked else "."
        numbers = _recode(cells, {value: _number(value, mark) for value in written})
        stored = _is_stored(cells) & cells.isin(numerals).to_numpy()
        numbers[stored] = cells[stored].to_numpy(float)
        return numbers

    def _decimal_mark(self, name: str, marked: list[str], table: pd.DataFrame) -> str:
        """Return the one mark that fits the numerals or, if both do, the one the file uses."""
        fitting = _marks(marked).intersection(self.decimal or _NUMBER)
        if not fitting:
            examples = {("." in value, "," in value): value for value in marked}.values()
            raise ValueError(
                f"no decimal mark fits all of column {name!r} ({_listed(examples)}). "
                "Use one mark throughout, or list the column in words."
            )
        if len(fitting) == 1:
            return fitting.pop()
        example = marked[0]
        shown = self._marks_shown(table)
        # Programs put semicolons between cells where the comma is the decimal mark.
        usual = "," if self.separator == ";" else "."
        if set(shown) <= {usual} and all(usual in value for value in marked):
            return usual
        if len(shown) == 1:
            mark, source = shown.popitem()
            self.notes.append(
                f"read {example!r} in column {name!r} as {_number(example, mark):g}, "
                f"since the decimal mark of {source!r} is {mark!r}."
            )
            return mark
        raise ValueError(
            f"{example!r} in column {name!r} may be {_number(example, '.'):g} or "
            f"{_number(example, ','):g}. Set decimal to '.' or ','."
        )

    def _marks_shown(self, table: pd.DataFrame) -> dict[str, str]:
        """Return each decimal mark that alone fits a column of numbers, with that column."""
        shown = {}
        for name in table.columns:
            if name not in self.words and not _is_id(name, whole=False):
                values = set(_written(table[name])) - {"", *self.missing, *_SPREADSHEET_ERRORS}
                marks = _marks([value for value in values if not _NO_NUMBER.fullmatch(value)])
                if len(marks) == 1:
                    shown[marks.pop()] = name
        return shown

    def _levels(self, name: str, counts: pd.Series) -> dict[str, str]:
        """Return the level that each spelling stands for."""
        levels = {value: value for value in counts.index}
        is_free_text = len(counts) > max(50, counts.sum() / 2)
        if is_free_text:
            return levels
        # A tie goes to the spelling in lower case.
        ranked = [
            value for _, value in sorted(zip(counts, counts.index, strict=True), reverse=True)
        ]
        if self.merge_spellings and (clashes := _clashes(ranked, _plain_spelling)):
            levels |= {value: same[0] for same in clashes for value in same}
            merges = [f"{_listed(same[1:])} into {same[0]!r}" for same in clashes]
            self.notes.append(f"in column {name!r}, merged {_listed(merges, str)}.")
        if clashes := _clashes(dict.fromkeys(levels.values()), _without_punctuation):
            self._lookalikes.append(f"{clashes[0][0]!r} and {clashes[0][1]!r} in {name!r}")
        return levels


def _is_id(name: str, whole: bool = True) -> bool:
    """Tell whether numbers under this name, ``whole`` ones or not, are ids."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", name).lower().strip()
    return bool(_ID_NAME.fullmatch(spaced) or (whole and _WHOLE_ID_NAME.fullmatch(spaced)))


def _marks(values: list[str]) -> set[str]:
    """Return the decimal marks with which all the values are numbers."""
    return {mark for mark, number in _NUMBER.items() if all(map(number.fullmatch, values))}


def _number(numeral: str, mark: str) -> float:
    return float(numeral.replace(_OTHER_MARK[mark], "").translate(_PLAIN_SIGNS))


def _is_stored(cells: pd.Series) -> np.ndarray:
    return np.array([isinstance(cell, StoredFloat) for cell in cells.tolist()])


def _written(cells: pd.Series) -> np.ndarray:
    """Return the distinct cells that the file holds as text."""
    return pd.unique(cells.to_numpy()[~_is_stored(cells)])


def _is_code(numeral: str) -> bool:
    """Tell whether digits would be lost by reading them as a number."""
    return numeral.isdigit() and (
        (numeral[0] == "0" and len(numeral) > 1) or float(numeral) >= _LARGEST_EXACT
    )


def _plain_spelling(level: str) -> str:
    return level.lower().replace("_", " ")


def _without_punctuation(level: str) -> str:
    return unicodedata.normalize("NFKC", level).rstrip(".")


def _clashes(values: Iterable[str], key: Callable[[str], str]) -> list[list[str]]:
    groups = defaultdict(list)
    for value in values:
        groups[key(value)].append(value)
    return [same for same in groups.values() if len(same) > 1]


def _recode(column: pd.Series, values: dict) -> pd.Series:
    """Replace each cell by its entry in ``values``, and by NaN if it has none."""
    codes, distinct = pd.factorize(column)
    recoded = pd.Series([*(values.get(value, np.nan) for value in distinct), np.nan])
    return recoded.take(codes).reset_index(drop=True)


def _booleans(column: pd.Series) -> pd.Series:
    return column.astype("boolean" if column.hasnans else bool)


def _found(values: list[str], cells: pd.Series) -> str:
    return f"{_listed(values)} (first on line {cells.isin(values).idxmax()})"


def _listed(items: Iterable[str], show: Callable[[str], str] = repr) -> str:
    items = list(items)
    return ", ".join(map(show, items[:3])) + (f" and {len(items) - 3} more" if items[3:] else "")
