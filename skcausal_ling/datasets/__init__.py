"""The dative table of Bresnan and colleagues, and simulated data with a known truth."""

from skcausal_ling._lazy import lazy_exports

__getattr__, __dir__, __all__ = lazy_exports(
    __name__,
    {"_alternation": ["make_alternation"], "_corpus": ["make_corpus"], "_dative": ["fetch_dative"]},
)
