"""The options of ``skcausal-ling extract``."""

import argparse

from skcausal_ling.cli._options import (
    TABLE_FILES,
    add_corpus_options,
    several,
)

PURPOSE = "make a table of datives or causatives from a parsed corpus"


def add_options(parser: argparse.ArgumentParser) -> None:
    add_corpus_options(parser, "--encoding")
    add = parser.add_argument
    add("--construction", required=True, choices=["dative", "causative"],
        help="English datives, or Dutch doen and laten")  # fmt: skip
    add("--output", required=True, **several("FILE"), help=f"the table: {TABLE_FILES}")
    add("--near-misses", metavar="FILE", help="also write what was left out, with the reasons")
    add("--metadata", **several("KEY"), help="sentence metadata to add as columns")
    add("--verbs", **several("LEMMA"), help="the dative verbs, in place of the built-in list")
