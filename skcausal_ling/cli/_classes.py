"""The options of ``skcausal-ling classes``."""

import argparse

from skcausal_ling.cli._options import (
    add_corpus_options,
    add_result_options,
    add_seed_option,
    add_table_options,
    several,
)

PURPOSE = "add word classes, from a corpus or pretrained vectors, to a table"


def add_options(parser: argparse.ArgumentParser) -> None:
    add_corpus_options(parser, "--corpus-encoding")
    add_table_options(parser)
    # With --vectors alone no corpus is needed, and the one name given is the table's.
    next(action for action in parser._actions if action.dest == "table").required = False
    parser.add_argument("--slot", required=True, metavar="COL", help="the column of lemmas")
    add = parser.add_argument_group("the search").add_argument
    add("--pos", **several("TAG"), help="the words' part of speech (default: their commonest)")
    add("--contexts", **several("NAME"), help="windowN, dependencies, frames, documents or one of "
        "the paper's models; join with + (default: those that suit the corpus)")  # fmt: skip
    add("--vectors", **several("SOURCE"), help="pretrained vectors in place of counts: a word2vec, "
        "GloVe or fastText file, or a spaCy or Hugging Face model; with --contexts "
        "window2+vectors, beside counts")  # fmt: skip
    add("--scale", action="store_true", help="also add the direction that predicts the outcome")
    add("--n-clusters", type=int, **several("K"), help="numbers of classes (default: 2 to 50)")
    add("--noun-classes", metavar="FILE", help="nouns and classes, for models that need them")
    add("--hold-out", type=float, default=0.5, metavar="SHARE", help="words kept out of the "
        "search, on which explain can test the classes (default: 0.5)")  # fmt: skip
    add("--sentences", nargs="?", const="", metavar="MODEL", help="also measure what the whole "
        "sentence predicts, with a Hugging Face model if one is named")  # fmt: skip
    add_result_options(parser, "the table with its classes")
    add_seed_option(parser)
