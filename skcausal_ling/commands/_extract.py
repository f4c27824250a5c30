"""``skcausal-ling extract``: from a corpus to a coded table of occurrences."""

from argparse import Namespace
from pathlib import Path

import pandas as pd

from skcausal_ling.commands._console import Console
from skcausal_ling.commands._inputs import describe_outcome, load_corpus
from skcausal_ling.commands._outputs import Outputs
from skcausal_ling.study import extract

_KEPT = {
    "edited": "{} edited cell(s)",
    "deleted": "{} deleted row(s)",
    "added_row": "{} added row(s)",
    "added_column": "{} added column(s)",
    "deleted_column": "{} deleted column(s)",
}
_CHANGED = {
    "new": "{} new row(s)",
    "new_column": "{} new column(s)",
    "gone": "{} row(s) gone, and removed",
    "gone_but_kept": "{} row(s) gone, but kept since they may hold your work",
    "moved": "{} row(s) with a new id, since their sentence moved",
    "updated": "{} cell(s) updated",
    "conflict": "{} cell(s) in conflict, where your value stays",
    "held_back": "{} row(s) held back: with no record of the last run, they may be new or deleted "
    "by you. --restore adds them",
}


def run(args: Namespace, console: Console) -> None:
    outputs, corpus = Outputs(args, console), load_corpus(args)
    latex = [path for path in outputs.tables if path.suffix.lower() == ".tex"]
    misses = outputs.near_misses
    misses_in_latex = misses is not None and misses.suffix.lower() == ".tex"
    what = args.construction or "occurrence"
    console.step(f"Searching for {what}s ...")
    found = extract(
        corpus,
        args.construction,
        patterns=args.patterns,
        verbs=at_commas(args.verbs),
        metadata=at_commas(args.metadata),
        features=at_commas(args.features),
        annotate=not args.no_coding,
        lexicon=args.lexicon,
        sample=args.sample,
        random_state=args.seed,
        output=[path for path in outputs.tables if path not in latex],
        near_misses=misses_in_latex or misses or False,
        restore=args.restore == [] or at_commas(args.restore),
    )
    outputs.add_table(found.table, latex)
    if misses and misses_in_latex:
        outputs.add_table(found.near_misses, [misses])
    outputs.keep_old_files()  # LaTeX cannot be read back, so corrections in it cannot be merged.
    outputs.write()

    table, outcomes = found.table, describe_outcome(found.table["construction"])
    if args.sample:
        console.say(
            f"Found {found.n_found:,} {what}s, and drew {len(table):,} ({outcomes}). Correct wrong "
            "cells, delete wrong rows, and run:"
        )
        console.say(f"skcausal-ling agreement {outputs.tables[0]}", "  ")
    else:
        verbs = f" with {table['verb'].nunique():,} verbs" if "verb" in table else ""
        console.say(
            f"Found {len(table):,} {what}s ({outcomes}){verbs} in {corpus.n_words:,} words."
        )
    for path, changes in found.changes.items():
        _tell_changes(path, changes, console)


def at_commas(items: list[str] | None) -> list[str]:
    return [part.strip() for item in items or () for part in item.split(",") if part.strip()]


def _tell_changes(path: Path, changes: pd.DataFrame, console: Console) -> None:
    counts = changes["change"].value_counts()

    def counted(wordings: dict[str, str]) -> list[str]:
        return [
            text.format(f"{counts[code]:,}") for code, text in wordings.items() if code in counts
        ]

    if kept := counted(_KEPT):
        console.heading(f"{path} keeps your {', '.join(kept)}.")
    if changed := counted(_CHANGED):
        is_listed = any(code in counts for code in _CHANGED if code != "new_column")
        console.heading(
            f"Changes to {path}" + f", listed in {path.name}.changes.tsv" * is_listed + ":"
        )
        for text in changed:
            console.say(text, "  - ")
    if "conflict" in counts:
        conflicts = changes[changes["change"] == "conflict"]
        console.table(conflicts[["row_id", "column", "in_table", "extracted"]].head(5))
    for backup in changes["text"][changes["change"] == "backup"]:
        console.heading(
            f"The old file is kept as {backup}. If {path.name} has formulas or charts, open it, "
            "check them and save it."
        )
