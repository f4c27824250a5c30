"""``skcausal-ling classes``: add a column of word classes to a table.

The context and the cut are chosen by the outcome, so some words are kept out of that choice and
marked. `explain` tests the classes on those words alone.
"""

import re
import warnings
from argparse import Namespace
from typing import Any

import pandas as pd

from skcausal_ling.commands._console import Console
from skcausal_ling.commands._inputs import column, describe_outcome, load_corpus, load_table
from skcausal_ling.commands._outputs import Outputs
from skcausal_ling.commands._plan import CLASS, HELD_OUT
from skcausal_ling.contexts import Dependencies, Documents, Frames, Window, paper_context
from skcausal_ling.report import ClassesReport, classes_table, listed, rule, verdict
from skcausal_ling.semantics import CooccurrenceVectorizer, SemanticClassesCV, make_space

_CUTS = (*range(2, 9), 10, 12, 15, 20, 25, 35, 50)
_WORDS_PER_CLASS = 4
_MIN_WORDS = 10
_CONTEXTS = {"dependencies": Dependencies, "frames": Frames, "documents": Documents}


def run(args: Namespace, console: Console) -> None:
    outputs, given = Outputs(args, console), load_table(args, keep_spellings=True)
    if not isinstance(given.index, pd.RangeIndex):
        given = given.reset_index(names="row_name")
    slot, outcome = column(given, "--slot", args.slot), column(given, "--outcome", args.outcome)
    given = _without_earlier_classes(given, slot, console)
    table = _merge_spellings(given, [slot, outcome], args, console)
    search, table = add_classes(load_corpus(args), table, slot, outcome, args, console)
    known = table[table[outcome].notna()]
    X, y = known[[slot]], known[outcome]
    outputs.add_table(
        table.assign(**{name: given[name] for name in (slot, outcome)}), outputs.tables
    )
    title = f"Classes of {slot}, and {outcome}"
    outputs.add_report(lambda: ClassesReport(search, X, y, title=title, notes=console.notes))
    outputs.write()
    console.say(f"{verdict(search)} {rule(search)}")
    console.table(classes_table(search, X, y).drop(columns="Defining contexts"))


def _without_earlier_classes(table: pd.DataFrame, slot: str, console: Console) -> pd.DataFrame:
    taken = [name for name in (slot + CLASS, slot + HELD_OUT) if name in table]
    if taken:
        if slot + HELD_OUT not in table or not pd.api.types.is_bool_dtype(table[slot + HELD_OUT]):
            raise ValueError(
                f"The table already has a column {taken[0]!r}, which the new classes would "
                "replace. Rename or delete it."
            )
        console.note(f"Replacing {listed(taken)}, from an earlier run.")
    return table.drop(columns=taken)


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
) -> tuple[Any, pd.DataFrame]:
    """Return the fitted search, and the table with the classes and the mark of held-out words."""
    if not 0 <= args.hold_out < 1:
        raise ValueError(f"--hold-out must be at least 0 and under 1, got {args.hold_out}.")
    if table[outcome].nunique() != 2:
        raise ValueError(
            f"--outcome must have two values, but has {describe_outcome(table[outcome])}."
        )
    words = pd.Series(sorted(table[slot].dropna().unique()))
    if slot == outcome or not pd.api.types.is_string_dtype(words) or len(words) < _MIN_WORDS:
        raise ValueError(
            f"--slot needs a column of at least {_MIN_WORDS} different lemmas, but {slot!r} has "
            f"{describe_outcome(table[slot])}."
        )
    console.step(f"Counting the contexts of {len(words):,} words ...")
    if "sent_id" in table:
        corpus = corpus.without(table)
        console.note("The table's own sentences were left out of the counts.")
    else:
        console.note(
            "The table has no sent_id, so its sentences cannot be left out of the counts. If they "
            "are in this corpus, rare words will seem to predict better than they do."
        )
    pos = args.pos or _part_of_speech(corpus, words)
    names = args.contexts or _suitable_contexts(corpus, pos)
    contexts = {name: _context(name, args.noun_classes) for name in names}
    no_choice = len(contexts) == 1 and len(set(args.n_clusters or _CUTS)) == 1
    held_out = words if no_choice else _hold_out(words, args.hold_out, args.seed)
    is_held_out = table[slot].isin(held_out)
    rows = table[table[outcome].notna() & (no_choice | ~is_held_out)]
    most = max(rows[slot].nunique() // _WORDS_PER_CLASS, 2)
    search = SemanticClassesCV(
        make_space(corpus, pos=pos),
        contexts=contexts,
        n_clusters=args.n_clusters or [k for k in _CUTS if k <= most],
        vocabulary=words.tolist(),
        random_state=args.seed,
    ).fit(rows[[slot]], rows[outcome])
    if not no_choice:
        console.note(
            f"The search saw the outcomes of {len(words) - len(held_out):,} words. The other "
            f"{len(held_out):,} are marked in {slot + HELD_OUT}, to test the classes on."
        )
    table, place = table.copy(), table.columns.get_loc(slot) + 1
    table.insert(place, slot + HELD_OUT, is_held_out)
    table.insert(place, slot + CLASS, search.transform(table[[slot]])[slot].astype(str))
    return search, table


def _hold_out(words: pd.Series, share: float, seed: int) -> pd.Series:
    """Draw words at random, keeping together spellings that differ only in letter case."""
    folded = words.str.lower()
    return words[folded.isin(folded.drop_duplicates().sample(frac=share, random_state=seed))]


def _part_of_speech(corpus: Any, words: pd.Series) -> list[str] | None:
    tags = pd.Series(CooccurrenceVectorizer(corpus).dominant_pos(words))
    commonest = tags[~tags.isin(["", "PRON"])].mode()
    if commonest.empty:
        return None
    return ["NOUN", "PROPN"] if commonest[0] in ("NOUN", "PROPN") else [commonest[0]]


def _suitable_contexts(corpus: Any, pos: list[str] | None) -> list[str]:
    if corpus.scheme is None:
        return ["window2", "window4"]
    has_frames = pos == ["VERB"] and corpus.scheme in ("ud", "alpino")
    return ["window2", "dependencies", "window4+dependencies", *["frames"] * has_frames]


def _context(name: str, noun_classes: str | None) -> Any:
    if "+" in name:
        return [_context(part, noun_classes) for part in name.split("+")]
    if window := re.fullmatch(r"window(\d+)", name):
        return Window(int(window[1]))
    if name in _CONTEXTS:
        return _CONTEXTS[name]()
    try:
        return paper_context(name, noun_classes)
    except ValueError as error:
        raise ValueError(f"--contexts: {error} Or use windowN, {', '.join(_CONTEXTS)}.") from error
