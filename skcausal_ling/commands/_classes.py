"""``skcausal-ling classes``: add a column of word classes to a table."""

import re
import warnings
from argparse import Namespace
from typing import Any

import pandas as pd

from skcausal_ling._held_out import HELD_OUT
from skcausal_ling.commands._console import Console
from skcausal_ling.commands._inputs import column, load_corpus, load_table
from skcausal_ling.commands._outputs import Outputs
from skcausal_ling.report import (
    ClassesReport,
    classes_table,
    listed,
    rule,
    scale_verdict,
    sources_table,
    verdict,
)
from skcausal_ling.semantics import OccurrenceVectors, predictability
from skcausal_ling.study import classify_words

_OPTIONS = ("pos", "contexts", "vectors", "scale", "n_clusters", "noun_classes", "hold_out")
_LEADING_KEYWORD = re.compile(r"^(slot|outcome|contexts|hold_out)\b")


def run(args: Namespace, console: Console) -> None:
    if args.table is None:
        if args.vectors is None:
            raise ValueError("Give a corpus and a table, or a table and --vectors.")
        args.table = args.corpus.pop()
    outputs, given = Outputs(args, console), load_table(args, keep_spellings=True)
    if not isinstance(given.index, pd.RangeIndex):
        given = given.reset_index(names="row_name")
    slot, outcome = column(given, "--slot", args.slot), column(given, "--outcome", args.outcome)
    table = _merge_spellings(given, [slot, outcome], args, console)
    corpus = load_corpus(args) if args.corpus else None
    found = add_classes(corpus, table, slot, outcome, args, console)
    known = table[table[outcome].notna()]
    X, y, search = known[[slot]], known[outcome], found.search
    outputs.add_table(
        found.table.assign(**{name: given[name] for name in (slot, outcome)}), outputs.tables
    )
    extras = {"title": f"Classes of {slot}, and {outcome}", "scale": found.scale}
    if args.sentences is not None:
        if corpus is None:
            raise ValueError("--sentences needs the corpus that the table was found in.")
        console.step("Predicting from the sentences ...")
        options = {"slot": slot, "model": args.sentences or None}
        extras["occurrences"] = OccurrenceVectors(corpus, **options).fit(known, y)
        options |= {"space": search.best_estimator_.space, "random_state": args.seed}
        extras["predictability"] = predictability(corpus, known, outcome, **options)
    outputs.add_report(lambda: ClassesReport(search, known, y, notes=console.notes, **extras))
    outputs.write()
    console.say(f"{verdict(search)} {rule(search)}")
    if found.scale is not None:
        console.say(scale_verdict(found.scale))
    console.table(classes_table(search, X, y).drop(columns="Defining contexts", errors="ignore"))
    if args.sentences is not None:
        console.table(sources_table(extras["predictability"]))


def _merge_spellings(
    table: pd.DataFrame, names: list[str], args: Namespace, console: Console
) -> pd.DataFrame:
    """Spell the named columns as `explain` will read them."""
    with warnings.catch_warnings(action="ignore"):
        merged = load_table(args).filter(names).set_axis(table.index)
    if changed := [name for name in merged if merged[name].nunique() < table[name].nunique()]:
        console.note(
            f"In {listed(changed)}, spellings that differ only in letter case or '_' count as "
            "one. (--keep-spellings keeps them apart.)"
        )
    return table.assign(**merged)


def add_classes(
    corpus: Any, table: pd.DataFrame, slot: str, outcome: str, args: Namespace, console: Console
) -> Any:
    """Call `classify_words` with the command's options, and note what it did."""
    console.step(f"Classifying {table[slot].nunique():,} words ...")
    options = {name: getattr(args, name) for name in _OPTIONS}
    try:
        found = classify_words(corpus, table, slot, outcome, random_state=args.seed, **options)
    except ValueError as error:
        message = _LEADING_KEYWORD.sub(lambda word: "--" + word[0].replace("_", "-"), str(error))
        raise ValueError(message) from error
    if found.replaced:
        console.note(f"Replacing {listed(found.replaced)}, from an earlier run.")
    if n_left_out := found.search.n_sentences_left_out_:
        console.note(f"The table's own sentences ({n_left_out:,}) were left out of the counts.")
    if found.n_searched:
        console.note(
            f"The search saw the outcomes of {found.n_searched:,} words. The other "
            f"{found.n_held_out:,} are marked in {slot + HELD_OUT}, to test the classes on."
        )
    return found
