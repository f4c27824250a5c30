"""Importing an optional dependency."""

from importlib import import_module
from typing import Any


def require(module: str, extra: str) -> Any:
    """Import ``module``, or say which command installs the extra that brings it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"This needs {module}, which is not installed. In a copy of skcausal_ling's "
            f'repository, run: pip install ".[{extra}]"',
            name=error.name,
        ) from error
