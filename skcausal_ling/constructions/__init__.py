"""Find the occurrences of an alternation in a parsed corpus, and the words that each attracts."""

from skcausal_ling._lazy import lazy_exports

__getattr__, __dir__, __all__ = lazy_exports(
    __name__,
    {
        "_collexemes": ["distinctive_collexemes"],
    },
)
