"""What each command does: a thin layer over the estimators, one module a command."""

import sys
import warnings
from argparse import Namespace
from importlib import import_module

from skcausal_ling.commands._console import Console
from skcausal_ling.commands._inputs import with_options
from skcausal_ling.tables import TableWarning


def run(args: Namespace) -> None:
    """Run ``args.command``. The library's warnings become notes to the user."""
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")
    command, console = import_module(f"{__name__}._{args.command}"), Console()

    def note(message: Warning | str, *_: object, **__: object) -> None:
        is_of_table = isinstance(message, TableWarning)
        console.note(with_options(str(message)) if is_of_table else str(message))

    with warnings.catch_warnings():
        warnings.simplefilter("always", UserWarning)
        for meant_for_programmers in (DeprecationWarning, FutureWarning):
            warnings.simplefilter("ignore", meant_for_programmers)
        warnings.showwarning = note
        command.run(args, console)
