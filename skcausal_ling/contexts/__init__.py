"""Definitions of a word's context. Each says which (word, feature) pairs a chunk yields."""

from skcausal_ling._lazy import lazy_exports

__getattr__, __dir__, __all__ = lazy_exports(
    __name__,
    {
        "_base": ["Context", "ContextUnion", "Pairs", "Tokens"],
        "_dependencies": ["Dependencies"],
        "_documents": ["Documents"],
        "_frames": ["Frames"],
        "_presets": ["paper_context", "paper_contexts"],
        "_window": ["Window"],
    },
    for_siblings={"_base": ["Selection"], "_counting": ["Counts", "count", "count_tags"]},
)
