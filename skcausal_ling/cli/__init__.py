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

from raw text:
  skcausal-ling parse texts/ --output parsed/
  skcausal-ling extract parsed/ --construction genitive --output table.csv
  skcausal-ling explain table.csv --outcome construction --report report.html

with word classes:
  skcausal-ling classes parsed/ table.csv --slot verb --outcome construction --output classes.csv

exit codes: 0 done, 1 the input cannot be used, 2 wrong options, 130 interrupted"""
# A command's options are in the module of its name here, and its work in `commands`.
COMMANDS = ("parse", "extract", "agreement", "classes", "explain", "demo")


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
    except (ValueError, TypeError, OSError, ModuleNotFoundError) as error:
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
    for name in COMMANDS:
        options = import_module(f"{__name__}._{name}")
        purpose = options.PURPOSE
        command = commands.add_parser(name, help=purpose, description=f"{purpose.capitalize()}.")
        options.add_options(command)
        add = command.add_argument_group("running").add_argument
        add("--jobs", type=int, default=-1, metavar="N", help="cores to use (default: all)")
        add("--traceback", action="store_true", help="show where an error arose")
    return parser
