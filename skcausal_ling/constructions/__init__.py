"""Find the occurrences of an alternation in a parsed corpus, and the words that each attracts."""

from skcausal_ling._lazy import lazy_exports

__getattr__, __dir__, __all__ = lazy_exports(
    __name__,
    {
        "_causatives": ["find_causatives"],
        "_collexemes": ["distinctive_collexemes"],
        "_datives": ["find_datives"],
        "_occurrences": ["find_occurrences", "predictors"],
        "_pattern": ["Node"],
        "_words": ["DATIVE_VERBS"],
    },
)
