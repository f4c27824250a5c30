"""What each command does: a thin layer over one public function, one module a command."""

import warnings
from argparse import Namespace
from importlib import import_module

from skcausal_ling.commands._console import Console
from skcausal_ling.commands._inputs import with_options, with_parameters
from skcausal_ling.tables import TableWarning


def run(args: Namespace) -> None:
    """Run ``args.command``. The library's warnings become notes, and its keywords options."""
    command, console = import_module(f"{__name__}._{args.command}"), Console()

    def note(message: Warning | str, *_: object, **__: object) -> None:
        translate = with_options if isinstance(message, TableWarning) else with_parameters
        console.note(translate(str(message)))

    with warnings.catch_warnings():
        warnings.simplefilter("always", UserWarning)
        for meant_for_programmers in (DeprecationWarning, FutureWarning):
            warnings.simplefilter("ignore", meant_for_programmers)
        warnings.showwarning = note
        try:
            command.run(args, console)
        except ValueError as error:
            raise ValueError(with_parameters(str(error))) from error
