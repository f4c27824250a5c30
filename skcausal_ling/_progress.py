"""Progress of a long job: a bar on a terminal or in a notebook, and an occasional line in a log."""

import sys
from collections.abc import Iterable, Iterator
from operator import length_hint
from time import monotonic
from typing import TypeVar

T = TypeVar("T")

FIRST_LINE_AFTER = 5.0  # seconds in one step
LINE_EVERY = 30.0  # seconds between the lines of one step

# When each step last wrote a line. A grid search runs the same step many times.
_last_lines: dict[str, float] = {}


def progress(items: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    """Yield ``items``, and show how far the work is once it has taken a few seconds."""
    if sys.stderr is None:
        return items
    if not sys.stderr.isatty() and "ipykernel" not in sys.modules:
        return _logged(items, description, total or length_hint(items))
    from tqdm import tqdm

    return tqdm(items, desc=description, total=total, delay=2, leave=False)


def _logged(items: Iterable[T], description: str, total: int) -> Iterator[T]:
    start = monotonic()
    for number, item in enumerate(items, start=1):
        now = monotonic()
        is_due = now - _last_lines.get(description, float("-inf")) >= LINE_EVERY
        if is_due and now - start >= FIRST_LINE_AFTER:
            _last_lines[description] = now
            share = f"{number:,} of {total:,}" if total else f"{number:,}"
            print(f"{description}: {share}, after {now - start:.0f} s", file=sys.stderr, flush=True)
        yield item
