"""The options of ``skcausal-ling extract``."""

import argparse

from skcausal_ling.cli._options import TABLE_FILES, add_corpus_options, add_seed_option, several
from skcausal_ling.constructions import recipe_names

PURPOSE = "make a coded table of an alternation from a corpus; a rerun keeps your corrections"


def add_options(parser: argparse.ArgumentParser) -> None:
    add_corpus_options(parser, "--encoding")
    add = parser.add_mutually_exclusive_group(required=True).add_argument
    add("--construction", choices=recipe_names(), help="a built-in recipe")
    add("--patterns", metavar="FILE", help="your own alternation, as Grew or CQL patterns")
    add = parser.add_argument
    add("--output", required=True, **several("FILE"), help=f"the table: {TABLE_FILES}")
    add("--near-misses", metavar="FILE", help="also write what was left out, with the reasons")
    add("--verbs", **several("LEMMA"), help="the verbs to look for, in place of the recipe's list")
    add("--sample", type=int, metavar="N", help="write only N random rows, to check")
    add_seed_option(parser)
    add("--restore", **several("NAME", "*"),
        help="undo your corrections in these row ids or columns; alone: bring back deleted rows",
    )  # fmt: skip
    add = parser.add_argument_group("columns").add_argument
    add("--metadata", **several("KEY"), help="sentence or document metadata, such as genre")
    add("--features", **several("SLOT.KEY"), help="FEATS or MISC values, such as theme.Number")
    add("--lexicon", metavar="FILE", help="the noun classes from which animacy is coded")
    add("--no-lexicon", dest="lexicon", action="store_false", default=None,
        help="code animacy without WordNet, which is otherwise fetched once")  # fmt: skip
    add("--no-coding", action="store_true", help="leave out animacy, givenness, priming and so on")
