"""Package exports that are imported on first use (PEP 562)."""

from collections.abc import Callable
from importlib import import_module
from typing import Any


def lazy_exports(
    package: str, public: dict[str, list[str]], for_siblings: dict[str, list[str]] | None = None
) -> tuple[Callable[[str], Any], Callable[[], list[str]], list[str]]:
    """Return ``__getattr__``, ``__dir__`` and ``__all__`` for a package.

    Both mappings lead from a submodule to the names that the package exports from it. Only the
    ``public`` names enter ``__all__``, and so the API reference; the others serve sibling packages.
    """
    exports = [*public.items(), *(for_siblings or {}).items()]
    homes = {name: module for module, names in exports for name in names}
    listed = sorted(name for names in public.values() for name in names)

    def load(name: str) -> Any:
        if name in homes:
            return getattr(import_module(f"{package}.{homes[name]}"), name)
        if name in public:
            return import_module(f"{package}.{name}")
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return load, lambda: listed, listed
