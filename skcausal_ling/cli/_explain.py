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
    add = parser.add_argument_group("the study").add_argument
    add("--positive", metavar="LEVEL", help="one outcome to explain (default: the second of two)")
    add("--outcome-type", choices=["binary", "multiclass", "ordinal", "numeric"],
        help="needed for an outcome of a few whole numbers, such as ratings")  # fmt: skip
    add("--order", **several("LEVEL"), help="the outcome's labels from low to high, if ordered")
    add("--groups", **several(), help="speaker or text ids; two columns if crossed (default: "
        "columns named like speaker, participant, item or document)")  # fmt: skip
    add("--no-groups", action="store_true", help="treat all rows as independent")
    add("--weights", metavar="COL", help="how many occurrences each row stands for")
    add("--variables", **several(), help="report these only; the rest are still held fixed")
    add("--adjust", **several(nargs="*"), help="besides --variables, use only these")
    add("--drop", **several(), help="leave these columns out altogether")
    add("--where", **several("COL=VALUE"), help="keep only such rows; or COL=A,B, COL!=VALUE, "
        "or in quotes 'COL>=3'")  # fmt: skip
    add("--reference", **several("COL=LEVEL"), help="the level that others are compared with")
    add("--categorical", **several(), help="compare these numbers as levels, with no curve")
    add("--priming", **several(nargs="*"), help="columns of an earlier choice (default: found)")
    add = parser.add_argument_group("further questions").add_argument
    add("--by", **several(), help="the effects within each level of these, or along a number")
    add("--distances", action="store_true", help="how far apart the subgroups of --by are")
    add("--importance", action="store_true", help="rank the variables")
    add("--interactions", action="store_true", help="test every pair of variables")
    add("--interaction", nargs=2, action="append", metavar=("A", "B"),
        help="the effect of A across the values of B")  # fmt: skip
    add("--contrast", **several("COL=A,B"), help="compare any two levels or values")
    add("--shift", **several("COL+N"), help="add to a number; or multiply it, as in 'COL*2'")
    add("--preferences", **several(), help="which verbs or speakers prefer which outcome")
    add = parser.add_argument_group("the method").add_argument
    for option, choices, meaning in (
        ("--scale", ["difference", "risk_ratio", "odds_ratio", "log_odds"],
         "how probabilities are compared; log_odds is a mixed model's, as glmer's"),
        ("--estimand", ["average", "overlap"], "over all contexts, or those with both levels"),
        ("--weighting", ["row", "group"], "what counts equally"),
        ("--method", ["robust", "paper"], "'paper' is for replication: its intervals are narrow"),
    ):  # fmt: skip
        add(option, choices=choices, default=choices[0], help=f"{meaning} (default: {choices[0]})")
    add_result_options(parser, "the effects")
    add_seed_option(parser)
