"""The options of ``skcausal-ling explain``."""

import argparse

from skcausal_ling.cli._options import (
    add_result_options,
    add_seed_option,
    add_table_options,
    several,
)

PURPOSE = "estimate each variable's effect on the choice, from a table"


def add_options(parser: argparse.ArgumentParser) -> None:
    add_table_options(parser)
    add = parser.add_argument_group("the question").add_argument
    add("--positive", metavar="LEVEL", help="the outcome to explain (default: the second, sorted)")
    add("--groups", **several(), help="speaker or text ids; two columns if crossed (default: a "
        "column named like speaker or document)")  # fmt: skip
    add("--no-groups", action="store_true", help="treat all rows as independent")
    add("--variables", **several(), help="report these only; the rest are still held fixed")
    add("--adjust", **several(nargs="*"), help="besides --variables, use only these")
    add("--drop", **several(), help="leave these columns out altogether")
    add("--where", **several("COL=VALUE"), help="keep only such rows; or COL=A,B, COL!=VALUE, "
        "or in quotes 'COL>=3'")  # fmt: skip
    add("--reference", **several("COL=LEVEL"), help="the level that others are compared with")
    add("--categorical", **several(), help="compare these numbers as levels, with no curve")
    add("--by", metavar="COL", help="also estimate the effects within each level of this column")
    add = parser.add_argument_group("the method").add_argument
    for option, choices, meaning in (
        ("--scale", ["difference", "risk_ratio", "odds_ratio"], "how probabilities are compared"),
        ("--estimand", ["average", "overlap"], "over all contexts, or those with both levels"),
        ("--weighting", ["row", "group"], "what counts equally"),
        ("--method", ["robust", "paper"], "'paper' is for replication: its intervals are narrow"),
    ):
        add(option, choices=choices, default=choices[0], help=f"{meaning} (default: {choices[0]})")
    add_result_options(parser, "the effects")
    add_seed_option(parser)
