"""From a text file to rows of cells."""

import csv
import io
import re
import sys
from collections import Counter
from pathlib import Path
from statistics import median_high
from typing import Final

import chardet

from skcausal_ling.tables._layout import Rows

# Other code pages cannot be told from Windows-1252 by the few accents of a typical table.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
# An apostrophe keeps a spreadsheet from running a cell such as -ing, and is no part of it.
_GUARDED_FORMULA = re.compile(r"'+[=+\-@].")
# In order of preference. Spaces separate cells only where nothing else stands beside them.
_SEPARATORS = {"\t": "\t", ";": ";", ",": ",", "|": r"\|", " ": r"(?<=[^\s;,|]) +(?=[^\s;,|])"}


def read_cells(
    path: Path, encoding: str | None, separator: str | None, notes: list[str]
) -> tuple[Rows, str]:
    """Return the cells of each record by its first line's number, and the separator."""
    text = io.StringIO(_decode(path.read_bytes(), encoding, notes), newline=None).read()
    if hint := re.match(r'"?sep=(.)"?(?=\n)', text):
        separator, text = separator or hint[1], text[hint.end() :]
    separator = separator or _find_separator(text[:100_000])
    if len(separator) != 1:
        raise ValueError(f"separator must be one character, got {separator!r}.")
    rows = _split(text, separator)
    if line := _swallowed_rows(text, rows, separator):
        notes.append(
            f"read quotation marks as text, since the one on line {line} would join whole rows "
            "into one cell. If it should, save the table as .xlsx."
        )
        rows = _records(text, separator, quoted=False)
    if _GUARDED_FORMULA.search(text):
        rows = {line: [_unguard(cell) for cell in cells] for line, cells in rows.items()}
    return rows, separator


def _unguard(cell: str) -> str:
    return cell[1:] if _GUARDED_FORMULA.match(cell) else cell


def _decode(data: bytes, encoding: str | None, notes: list[str]) -> str:
    if encoding is None:
        found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)
        encoding = found["encoding"] or "utf-8"
        if encoding == "Windows-1252":
            notes.append("read as Windows-1252. If letters look wrong, name the file's encoding.")
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except (UnicodeDecodeError, LookupError) as error:
        raise ValueError(f"this is not {encoding} text ({error}). Name its encoding.") from error


def _find_separator(sample: str) -> str:
    """Return the separator that gives most lines the same number of cells."""
    unquoted = re.sub(r'"[^"\n]*"', "x", sample)
    lines = [line for line in unquoted.split("\n") if line.strip()][:200]

    def agreeing_lines(separator: str) -> int:
        if separator == " " and all("\t" in line.strip() for line in lines):
            return 0
        counts = [len(re.findall(_SEPARATORS[separator], line)) for line in lines]
        tally = Counter(filter(None, counts))
        times, usual = max(zip(tally.values(), tally, strict=True), default=(0, 0))
        # R writes no header cell above row names.
        return times + (usual > 1 and counts[0] == usual - 1)

    return max(_SEPARATORS, key=agreeing_lines)


def _split(text: str, separator: str) -> Rows:
    """Split into records, whichever way the quotation marks of a concordance line were saved."""
    if separator == "\t" and _quotes_are_text(text):
        return _records(text, separator, quoted=False)
    try:
        return _records(text, separator)
    except ValueError:
        # R's write.table puts a backslash before a quotation mark; people put spaces after one.
        repaired = re.sub(f'" +(?={re.escape(separator)}|\n|$)', '"', text.replace('\\"', '""'))
        return _records(repaired, separator)


def _quotes_are_text(text: str) -> bool:
    """Tell whether each line is a whole row, and yet a cell opens a quotation that it leaves open.

    Corpus tools write tab-separated lines without any quoting.
    """
    if '"' not in text:
        return False
    cells = re.findall(r'(?<![^\t\n])"[^\t\n]*', text)
    if all(re.fullmatch(r'"(?:\\"|[^"]|"")*" *', cell) for cell in cells):
        return False
    return len({line.count("\t") for line in text.split("\n") if "\t" in line or '"' in line}) == 1


def _swallowed_rows(text: str, rows: Rows, separator: str) -> int | None:
    """Return the line of the first quoted cell that holds about a row's separators per line."""
    if separator == " " or '"' not in text:
        return None
    # Prose has a space after a comma. Most files have none after a separator.
    tight = re.compile(re.escape(separator) + "(?! )")
    between = re.compile(re.escape(separator))
    if separator != "\t" and len(tight.findall(text)) >= len(rows) / 2:
        between = tight
    usual = median_high([len(cells) for cells in rows.values() if cells])
    for line, cells in rows.items():
        for cell in cells:
            if "\n" in cell:
                per_line = len(between.findall(cell)) / len(re.findall("\n+", cell))
                if (usual - 1) / 2 < per_line < max(usual, len(cells)):
                    return line
    return None


def _records(text: str, separator: str, quoted: bool = True) -> Rows:
    quoting: Final = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    reader = csv.reader(
        io.StringIO(text), delimiter=separator, quoting=quoting, skipinitialspace=True, strict=True
    )
    records: Rows = {}
    line = 1
    try:
        for cells in reader:
            # Levels repeat, so that one copy of each saves most of the memory.
            records[line] = tuple(map(sys.intern, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(
            f"line {line} has a quotation mark that does not enclose a whole cell ({error}). "
            "Double it and quote the cell, or save the table as .xlsx."
        ) from error
    return records
