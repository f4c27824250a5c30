"""Results kept in memory, so that the many fits of a search share them."""

from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

T = TypeVar("T")


class Recent(Generic[T]):
    """The last result used, and as many earlier ones as have a total ``size`` within ``limit``."""

    def __init__(self, limit: int, size: Callable[[T], int] = lambda _: 1) -> None:
        self._limit, self._size = limit, size
        self._results: dict[Hashable, T] = {}

    def obtain(self, key: Hashable, make: Callable[[], T], afresh: bool = False) -> T:
        """Return the result under ``key``, and make it if need be."""
        result = self._results.pop(key, None)
        self._results[key] = result = make() if result is None or afresh else result
        held = 0
        for name, older in reversed(list(self._results.copy().items())[:-1]):
            held += self._size(older)
            if held > self._limit:
                self._results.pop(name, None)
        return result

    def clear(self) -> None:
        """Forget everything."""
        self._results.clear()
