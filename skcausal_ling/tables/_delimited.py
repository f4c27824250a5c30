"""From a text file to rows of cells."""

import csv
import io
import re
from itertools import pairwise
from pathlib import Path
from statistics import median_high
from typing import Any

import chardet
import clevercsv
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from skcausal_ling.tables._layout import ROWS, TEXT, Grid, Sheet

# A cell between tabs that starts with a quotation mark, but is not enclosed in a pair of them.
_OPEN_QUOTE = r'(?<![^\t\n])"(?!(?:\\"|[^"\t\n]|"")*+" *(?![^\t\n]))'


def split_text(path: Path, encoding: str | None, separator: str | None, notes: list[str]) -> Sheet:
    """Return the cells of a text file."""
    text = _decode(path.read_bytes(), encoding, notes)
    if hint := re.match(r'"?sep=(.)"?(?=\n)', text):  # Excel's own mark
        separator, text = separator or hint[1], text[hint.end() :]
    separator = separator or _find_separator(text)
    if len(separator) != 1:
        raise ValueError(f"separator must be one character, got {separator!r}.")
    if separator == " ":
        text = re.sub(r"(?m) +$", "", text)
    quotes_first_cell = text.startswith('"', text.rfind("\n", 0, -1) + 1)
    return Sheet(*_split(text, separator, notes), (), separator, quotes_first_cell)


def _decode(data: bytes, encoding: str | None, notes: list[str]) -> str:
    name = encoding or chardet.detect(data, max_bytes=len(data) + 1)["encoding"] or "utf-8"
    try:
        text = io.TextIOWrapper(io.BytesIO(data), name).read().removeprefix("\ufeff")
    except (UnicodeError, LookupError) as error:
        raise ValueError(f"this is not {name} text ({error}). Set encoding.") from error
    if not encoding and not text.isascii() and not name.lower().startswith("utf"):
        letters = "".join(sorted(letter for letter in set(text) if not letter.isascii())[:12])
        notes.append(f"read as {name}. If the letters {letters} look wrong, set encoding.")
    return text


def _find_separator(text: str) -> str:
    # Other punctuation would only be tried as quotation marks and escape characters.
    sample = re.sub(r'\\"|[^\w\s;,|".]', "x", text[:20_000])
    lines = re.findall(r"(?m)^.*\w.*", sample)[:15] or ["x"]
    # Concordance lines of equal length are not columns of words.
    has_other = "\t" in lines[-1] or any(all(mark in line for line in lines) for mark in ";,|")
    dialect = clevercsv.Detector().detect("\n".join(lines), list("\t;,|" + " " * (not has_other)))
    if dialect is None:
        raise ValueError("several characters could stand between its cells. Set separator.")
    return dialect.delimiter or "\t"


def _split(text: str, separator: str, notes: list[str]) -> tuple[Grid, Any]:
    """Return the records and their lines. Corpus tools write quotation marks as mere text."""

    def unquoted() -> tuple[Grid, Any]:
        lines = pc.split_pattern(pa.array([text], TEXT), "\n").flatten()
        return Grid.of_rows(pc.split_pattern(lines, separator)), np.arange(len(lines)) + 1

    if separator != " " and (grid := _rectangle(text, separator)):
        return grid, np.arange(len(grid.codes)) + 1
    if '"' not in text and separator != " ":
        return unquoted()
    if separator == "\t" and re.search(_OPEN_QUOTE, text):
        widths = [line.count("\t") for line in text.split("\n") if "\t" in line or '"' in line]
        if min(widths) == max(widths):
            return unquoted()
    try:
        rows, lines = _records(text, separator)
    except ValueError:
        # R's write.table puts a backslash before a quotation mark; people put spaces after one.
        repaired = re.sub(f'" +(?={re.escape(separator)}|\n|$)', '"', text.replace('\\"', '""'))
        rows, lines = _records(repaired, separator)
    if lines[-1] > len(lines) and separator != " ":
        widths = [line.count(separator) + 1 for line in text.split("\n")]
        usual = median_high(len(row) for row in rows if row)
        for first, end in pairwise(lines):
            joined = widths[first - 1 : end - 1]
            are_rows = all(usual / 2 < width <= usual for width in joined)
            if len(joined) > 1 and are_rows and sum(joined) >= (usual - 0.5) * len(joined):
                notes.append(
                    f"read quotation marks as text, since the one on line {first} would join "
                    "whole rows into one cell. If it should, save the table as .xlsx."
                )
                return unquoted()
    return Grid.of_rows(pa.array(rows, ROWS)), lines[:-1]


def _rectangle(text: str, separator: str) -> Grid | None:
    """Split a clean file with Arrow, which is many times as quick as the csv module.

    In a clean file each line is a row of the same width, and quotation marks enclose whole cells.
    """
    data = np.frombuffer(text.encode(), np.uint8)
    quotes = np.flatnonzero(data == ord('"'))
    outside = data.take(np.concatenate([quotes[::2] - 1, quotes[1::2] + 1]), mode="clip")
    if len(quotes) % 2 or not np.isin(outside, list(f'"\n{separator}'.encode())).all():
        return None
    names = [str(place) for place in range(text[: text.find("\n")].count(separator) + 1)]
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(data),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False),
            pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, TEXT), check_utf8=False),
        )
    except ValueError:
        return None
    if len(table) != np.count_nonzero(data[:-1] == ord("\n")) + 1:
        return None
    return Grid.of_columns([x.combine_chunks().dictionary_encode() for x in table.columns])


def _records(text: str, separator: str) -> tuple[list[tuple[str, ...]], list[int]]:
    """Return the records, and the line on which each starts and on which the next would."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    rows, lines = [], [1]
    try:
        for cells in reader:
            rows.append(tuple(cells))  # The garbage collector soon stops visiting tuples.
            lines.append(reader.line_num + 1)
    except csv.Error as error:
        raise ValueError(
            f"line {lines[-1]} has a quotation mark that does not enclose a whole cell ({error}). "
            "Double it and quote the cell, or save the table as .xlsx."
        ) from error
    return rows, lines
