"""The ``skcausal-ling`` command: its options and exit codes. The work is in `commands`.

Nothing heavy is imported here, so that ``--help`` and mistyped options answer at once.
"""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from skcausal_ling import __version__

EXAMPLES = """\
from your own table:
  skcausal-ling explain table.xlsx --outcome Construction --groups Speaker --report report.html

from a parsed corpus:
  skcausal-ling extract novels/ --construction causative --output table.csv
  skcausal-ling classes novels/ table.csv --slot verb --outcome construction --output classes.csv
  skcausal-ling explain classes.csv --outcome construction --report report.html

exit codes: 0 done, 1 the input cannot be used, 2 wrong options, 130 interrupted"""
TABLE_FILES = ".csv, .tsv, .xlsx, .parquet or .tex"


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit code."""
    parser = build_parser()
    args = parser.parse_args(argv)
    if args.command is None:
        parser.print_help(sys.stderr)
        return 2
    try:
        import_module("skcausal_ling.commands").run(args)
        sys.stdout.flush()
    except KeyboardInterrupt:
        print("skcausal-ling: interrupted", file=sys.stderr)
        return 130
    except BrokenPipeError:  # as in `skcausal-ling ... | head`; the files are already written
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (ValueError, TypeError, OSError) as error:
        if args.traceback:
            raise
        message = str(error)
        if isinstance(error, OSError) and error.filename:
            message = f"{error.filename}: {error.strerror}."
        print("skcausal-ling: error:", *message.split(), file=sys.stderr)
        return 1
    return 0


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="skcausal-ling",
        description="Find out why speakers choose one construction over another.",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"skcausal-ling {__version__}")
    commands = parser.add_subparsers(dest="command", title="commands", metavar="COMMAND")
    for name, add_options, purpose in (
        ("explain", _explain, "estimate each variable's effect on the choice, from a table"),
        ("extract", _extract, "make a table of datives or causatives from a parsed corpus"),
        ("classes", _classes, "add word classes, learnt from a corpus, to a table"),
        ("demo", _demo, "run every step on a simulated corpus, or on the real dative data"),
    ):
        command = commands.add_parser(name, help=purpose, description=f"{purpose.capitalize()}.")
        add_options(command)
        add = command.add_argument_group("running").add_argument
        if name != "extract":
            add("--seed", type=int, default=0, metavar="N", help="random seed (default: 0)")
        add("--jobs", type=int, default=-1, metavar="N", help="cores to use (default: all)")
        add("--traceback", action="store_true", help="show where an error arose")
    return parser


def _several(metavar: str = "COL", nargs: str = "+") -> dict:
    return {"nargs": nargs, "action": "extend", "metavar": metavar}


def _explain(parser: argparse.ArgumentParser) -> None:
    _table(parser)
    add = parser.add_argument_group("the question").add_argument
    add("--positive", metavar="LEVEL", help="the outcome to explain (default: the second, sorted)")
    add("--groups", **_several(), help="speaker or text ids; two columns if crossed (default: a "
        "column named like speaker or document)")  # fmt: skip
    add("--no-groups", action="store_true", help="treat all rows as independent")
    add("--variables", **_several(), help="report these only; the rest are still held fixed")
    add("--adjust", **_several(nargs="*"), help="besides --variables, use only these")
    add("--drop", **_several(), help="leave these columns out altogether")
    add("--where", **_several("COL=VALUE"), help="keep only such rows; or COL=A,B, COL!=VALUE, "
        "or in quotes 'COL>=3'")  # fmt: skip
    add("--reference", **_several("COL=LEVEL"), help="the level that others are compared with")
    add("--categorical", **_several(), help="compare these numbers as levels, with no curve")
    add("--by", metavar="COL", help="also estimate the effects within each level of this column")
    add = parser.add_argument_group("the method").add_argument
    for option, choices, meaning in (
        ("--scale", ["difference", "risk_ratio", "odds_ratio"], "how probabilities are compared"),
        ("--estimand", ["average", "overlap"], "over all contexts, or those with both levels"),
        ("--weighting", ["row", "group"], "what counts equally"),
        ("--method", ["robust", "paper"], "'paper' is for replication: its intervals are narrow"),
    ):
        add(option, choices=choices, default=choices[0], help=f"{meaning} (default: {choices[0]})")
    _results(parser, "the effects")


def _extract(parser: argparse.ArgumentParser) -> None:
    _corpus(parser, "--encoding")
    add = parser.add_argument
    add("--construction", required=True, choices=["dative", "causative"],
        help="English datives, or Dutch doen and laten")  # fmt: skip
    add("--output", required=True, **_several("FILE"), help=f"the table: {TABLE_FILES}")
    add("--near-misses", metavar="FILE", help="also write what was left out, with the reasons")
    add("--metadata", **_several("KEY"), help="sentence metadata to add as columns")
    add("--verbs", **_several("LEMMA"), help="the dative verbs, in place of the built-in list")


def _classes(parser: argparse.ArgumentParser) -> None:
    _corpus(parser, "--corpus-encoding")
    _table(parser)
    parser.add_argument("--slot", required=True, metavar="COL", help="the column of lemmas")
    add = parser.add_argument_group("the search").add_argument
    add("--pos", **_several("TAG"), help="the words' part of speech (default: their commonest)")
    add("--contexts", **_several("NAME"), help="windowN, dependencies, frames, documents or one of "
        "the paper's models; join with + (default: those that suit the corpus)")  # fmt: skip
    add("--n-clusters", type=int, **_several("K"), help="numbers of classes (default: 2 to 50)")
    add("--noun-classes", metavar="FILE", help="nouns and classes, for models that need them")
    add("--hold-out", type=float, default=0.5, metavar="SHARE", help="words kept out of the "
        "search, on which explain can test the classes (default: 0.5)")  # fmt: skip
    _results(parser, "the table with its classes")


def _demo(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "data",
        nargs="?",
        choices=["simulated", "dative"],
        default="simulated",
        help="'dative' downloads Bresnan et al.'s table once (default: simulated)",
    )
    _results(parser, "the effects")


def _table(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("table", metavar="TABLE", help="a text, Excel, Parquet or R file")
    parser.add_argument("--outcome", required=True, metavar="COL", help="the construction chosen")
    add = parser.add_argument_group("reading the table (seldom needed)").add_argument
    add("--sheet", metavar="NAME", help="the sheet of a workbook, or data frame of an R file")
    add("--header", type=int, metavar="LINE", help="the line of the column names, counted from 1")
    add("--encoding", metavar="NAME", help="if not Unicode or Windows-1252")
    add("--separator", metavar="CHAR", help=r"the character between cells; 'tab' or '\t' for a tab")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark: . or ,")
    add("--missing", **_several("TEXT"), help="marks of no value, besides NA and an empty cell")
    add("--keep-na", action="store_true", help="read NA as a word, not as a missing value")
    add("--words", **_several(), help="read these columns as words, not as numbers")
    add("--keep-spellings", action="store_true", help="keep apart 'New' and 'new', 'a b' and 'a_b'")


def _corpus(parser: argparse.ArgumentParser, encoding: str) -> None:
    parser.add_argument("corpus", nargs="+", metavar="CORPUS", help="files, folders or archives")
    add = parser.add_argument_group("reading the corpus (seldom needed)").add_argument
    add("--format", metavar="NAME", help="such as conllu or alpino (default: found for each file)")
    add("--columns", **_several("NAME"), help="the columns of a vertical file: form xpos lemma")
    add(encoding, dest="corpus_encoding", default="utf-8", metavar="NAME", help="default: utf-8")
    add("--cache", metavar="FOLDER", help="where the parsed corpus is kept")


def _results(parser: argparse.ArgumentParser, what: str) -> None:
    add = parser.add_argument_group("results").add_argument
    add("--output", **_several("FILE"), help=f"{what}: {TABLE_FILES}")
    add("--report", metavar="FILE", help="a self-contained HTML report")
    add("--figures", metavar="FOLDER", help="the report's figures as files")
    add("--figure-format", choices=["pdf", "svg", "png"], default="pdf", help="default: pdf")
