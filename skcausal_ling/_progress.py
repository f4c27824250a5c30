"""The one progress bar: drawn on a terminal or in a notebook, silent elsewhere."""

import sys
from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")


def progress(items: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    """Yield ``items``, with a bar once the work has taken two seconds."""
    on_terminal = sys.stderr is not None and sys.stderr.isatty()
    if not on_terminal and "ipykernel" not in sys.modules:
        return items
    from tqdm import tqdm

    return tqdm(items, desc=description, total=total, delay=2, leave=False)
