"""``skcausal-ling extract``: from a parsed corpus to a table of occurrences."""

from argparse import Namespace
from functools import partial

from skcausal_ling.commands._console import Console
from skcausal_ling.commands._inputs import describe_outcome, load_corpus
from skcausal_ling.commands._outputs import Outputs
from skcausal_ling.constructions import find_causatives, find_datives


def run(args: Namespace, console: Console) -> None:
    outputs, corpus = Outputs(args, console), load_corpus(args)
    is_dative = args.construction == "dative"
    if args.verbs and not is_dative:
        raise ValueError("--verbs is for --construction dative; a causative takes any verb.")
    verbs = {"verbs": _at_commas(args.verbs)} if args.verbs else {}
    recipe = find_datives if is_dative else find_causatives
    find = partial(recipe, corpus, metadata=_at_commas(args.metadata or []), **verbs)
    console.step(f"Searching for {args.construction}s ...")
    table = find()
    if table.empty:
        raise ValueError(
            f"No {args.construction} was found in {corpus.n_words:,} words. This recipe is for "
            f"{'English' if is_dative else 'Dutch'}, with lemmas."
        )
    outputs.add_table(table, outputs.tables)
    if outputs.near_misses:
        outputs.add_table(find(near_misses=True), [outputs.near_misses])
    outputs.write()
    console.say(
        f"Found {len(table):,} {args.construction}s ({describe_outcome(table['construction'])}) "
        f"with {table['verb'].nunique():,} verbs in {corpus.n_words:,} words."
    )


def _at_commas(items: list[str]) -> list[str]:
    return [part.strip() for item in items for part in item.split(",") if part.strip()]
