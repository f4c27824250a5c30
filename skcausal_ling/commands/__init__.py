"""What each command does: a thin layer over the estimators, one module a command."""

import sys
import warnings
from argparse import Namespace
from importlib import import_module

from skcausal_ling.commands._console import Console


def run(args: Namespace) -> None:
    """Run ``args.command``. The library's warnings become notes to the user."""
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")
    command, console = import_module(f"{__name__}._{args.command}"), Console()
    with warnings.catch_warnings():
        warnings.simplefilter("always", UserWarning)
        for meant_for_programmers in (DeprecationWarning, FutureWarning):
            warnings.simplefilter("ignore", meant_for_programmers)
        warnings.showwarning = lambda message, *_, **__: console.note(str(message))
        command.run(args, console)
