"""The options of ``skcausal-ling demo``."""

import argparse

from skcausal_ling.cli._options import (
    add_result_options,
    add_seed_option,
)

PURPOSE = "run every step on a simulated corpus, or on the real dative data"


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "data",
        nargs="?",
        choices=["simulated", "dative"],
        default="simulated",
        help="'dative' downloads Bresnan et al.'s table once (default: simulated)",
    )
    add_result_options(parser, "the effects")
    add_seed_option(parser)
