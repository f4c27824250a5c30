"""The options of ``skcausal-ling agreement``."""

import argparse

from skcausal_ling.cli._options import TABLE_FILES, several

PURPOSE = "compare a checked table with the automatic coding: accuracy and kappa"


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("table", metavar="CHECKED", help="a table from extract, with your corrections")
    add("automatic", nargs="?", metavar="AUTOMATIC",
        help="another coding of it (default: the one that extract recorded)")  # fmt: skip
    add("--columns", **several(), help="the columns that you checked (default: all coded ones)")
    add("--output", **several("FILE"), help=f"the figures: {TABLE_FILES}")
