"""The one parallel map: through joblib, in order, with bounded memory and a clean stop."""

import threading
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

import numpy as np
from joblib import Parallel, cpu_count, delayed, effective_n_jobs

T = TypeVar("T")
R = TypeVar("R")

_running: set[threading.Event] = set()
_inside_task = threading.local()

# Once it has freed a block this large, glibc keeps freed memory for reuse. Otherwise it hands
# each chunk's arrays back to the system, and page faults take a third of the time.
np.empty(30 * 2**20, np.uint8)


def parallel_map(
    function: Callable[[T], R], items: Iterable[T], n_jobs: int | None, prefer: str = "threads"
) -> Generator[R, None, None]:
    """Yield ``function(item)`` for each item.

    Threads are preferred because numpy, scipy and Arrow release the interpreter lock, and
    because they start at once. ``joblib.parallel_config`` overrides that.
    """
    # joblib runs ahead however slowly results are taken, so it gets a round of tasks at a time.
    round_size = 16 * max(effective_n_jobs(n_jobs), 2)
    tasks = (delayed(_tracked)(function, item) for item in items)
    try:
        with Parallel(n_jobs, prefer=prefer, return_as="generator", batch_size=1) as parallel:
            for first in tasks:
                yield from parallel(chain([first], islice(tasks, round_size - 1)))
    except BaseException:
        # joblib kills its processes, but abandons its threads in the middle of their tasks.
        if not getattr(_inside_task, "depth", 0):
            for finished in _running.copy():
                finished.wait()
        raise


def thread_map(function: Callable[[T], R], items: Iterable[T], n_jobs: int | None) -> list[R]:
    """Map in this process whatever the backend, for items too large to send anywhere."""
    n_threads = min(effective_n_jobs(n_jobs), cpu_count())
    if n_threads == 1:
        return list(map(function, items))
    with ThreadPoolExecutor(n_threads) as pool:
        return list(pool.map(function, items))


def _tracked(function: Callable[[T], R], item: T) -> R:
    finished = threading.Event()
    _inside_task.depth = getattr(_inside_task, "depth", 0) + 1
    try:
        _running.add(finished)
        return function(item)
    finally:
        finished.set()
        _running.discard(finished)
        _inside_task.depth -= 1
