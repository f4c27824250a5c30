"""The files that a command writes: checked before the work, and written together after it."""

from argparse import Namespace
from collections.abc import Callable, Iterable
from glob import glob
from pathlib import Path
from typing import Any

import pandas as pd

from skcausal_ling.commands._console import Console
from skcausal_ling.report import engine_advice, table_format
from skcausal_ling.roles import as_list
from skcausal_ling.tables import backup_path, write_files

_INPUT_OPTIONS = ("corpus", "table", "automatic", "noun_classes", "patterns", "lexicon", "vectors")


class Outputs:
    def __init__(self, args: Namespace, console: Console) -> None:
        options = vars(args)
        self.console, self.figure_format = console, options.get("figure_format")
        self.tables = [Path(name) for name in args.output or ()]
        self.near_misses, self.report, self.figures = (
            Path(name) if (name := options.get(option)) else None
            for option in ("near_misses", "report", "figures")
        )
        sources = [name for option in _INPUT_OPTIONS for name in as_list(options.get(option))]
        self._inputs = [
            Path(found)
            for name in filter(None, sources)
            for found in (name, *glob(name, recursive=True))
        ]
        self._contents: dict[Path, bytes] = {}

        tables = [*self.tables, *filter(None, [self.near_misses])]
        paths = [*tables, *filter(None, [self.report])]
        self._protect_inputs(paths)
        for path in tables:
            table_format(path)
        if self.report and self.report.suffix.lower() not in (".html", ".htm"):
            raise ValueError(f"{self.report}: the name of a report must end in .html.")
        if len({path.resolve() for path in paths}) < len(paths):
            raise ValueError("Two results would go to the same file. Give each its own name.")
        for path in paths:
            if path.is_dir():
                raise ValueError(f"{path} is a folder. Name a file.")
            if not path.parent.is_dir():
                raise ValueError(f"{path} cannot be written: there is no folder {path.parent}.")
            if path.exists():
                path.open("ab").close()  # fails now if it is read-only or open in Excel
        if self.figures and self.figures.is_file():
            raise ValueError(f"--figures: {self.figures} is a file. Name a folder.")

    def add_table(self, table: pd.DataFrame, paths: Iterable[Path]) -> None:
        self._contents |= {path: table_format(path)(table) for path in paths}

    def add_text(self, text: str, paths: Iterable[Path]) -> None:
        self._contents |= dict.fromkeys(paths, text.encode())

    def add_report(self, make_report: Callable[[], Any]) -> None:
        if self.report is None and self.figures is None:
            return
        self.console.step("Drawing the report ...")
        report = make_report()
        if self.report:
            self._contents[self.report] = report.html().encode()
        if self.figures:
            figures = report.figures(self.figure_format)
            self._contents |= {self.figures / name: content for name, content in figures.items()}

    def keep_old_files(self) -> None:
        """Have a copy made of each file whose contents are about to change."""
        for path, content in list(self._contents.items()):
            if path.exists() and (old := path.read_bytes()) != content:
                self._contents[backup := backup_path(path)] = old
                self.console.note(f"The old {path} is kept as {backup}.")

    def write(self) -> None:
        self._protect_inputs(self._contents)
        if self.figures:
            self.figures.mkdir(parents=True, exist_ok=True)
        write_files(self._contents)
        for path, content in self._contents.items():
            if path.suffix.lower() == ".tex" and (advice := engine_advice(content.decode())):
                self.console.note(f"{path}: {advice}")
        if written := [*self.tables, *filter(None, [self.near_misses, self.report, self.figures])]:
            self.console.step(f"Wrote {', '.join(map(str, written))}")

    def _protect_inputs(self, paths: Iterable[Path]) -> None:
        for path in paths:
            for source in self._inputs:
                if path.exists() and source.exists() and path.samefile(source):
                    raise ValueError(
                        f"{path} is an input, and is never overwritten. Use another name."
                    )
                if source.is_dir() and path.resolve().is_relative_to(source.resolve()):
                    raise ValueError(
                        f"{path} lies in the corpus folder {source}, where it could replace or be "
                        "taken for part of the corpus. Write it elsewhere."
                    )
