"""Results go to standard output; progress and notes to standard error."""

import re
import sys
from textwrap import fill

import pandas as pd

from skcausal_ling.report import as_cells, figure_columns

WIDTH = 100
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_PLAIN_SIGNS = str.maketrans("−–", "--")


class Console:
    """Prints, and keeps the ``notes`` for the report."""

    def __init__(self) -> None:
        self.notes: list[str] = []
        self.quiet = False  # keeps progress and notes off the screen
        # Windows gives a redirected stream its old code page, which has no IPA.
        for stream in (sys.stdout, sys.stderr):
            if hasattr(stream, "reconfigure"):
                stream.reconfigure(encoding="utf-8", errors="backslashreplace")

    def step(self, text: str) -> None:
        if not self.quiet:
            print(_plain(text), file=sys.stderr, flush=True)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.step(f"note: {text}")
            self.notes.append(text)

    def say(self, text: str, indent: str = "") -> None:
        margins = {"initial_indent": indent, "subsequent_indent": " " * len(indent)}
        print(fill(_plain(text), WIDTH, break_long_words=False, **margins))  # type: ignore[arg-type]

    def heading(self, text: str) -> None:
        print()
        self.say(text)

    def table(self, frame: pd.DataFrame) -> None:
        cells, columns = as_cells(frame), []
        for (name, column), right in zip(cells.items(), figure_columns(cells), strict=True):
            texts = [_plain(str(text)) for text in (name, *column)]
            width = max(map(len, texts))
            texts.insert(1, "-" * width)
            columns.append([text.rjust(width) if right else text.ljust(width) for text in texts])
        print("", *("  ".join(row).rstrip() for row in zip(*columns, strict=True)), sep="\n")


def _plain(text: str) -> str:
    """Text that any terminal shows, and that cannot steer it."""
    return _CONTROL.sub(" ", text).translate(_PLAIN_SIGNS)
