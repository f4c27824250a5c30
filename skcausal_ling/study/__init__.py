"""Whole steps of a study, each the function that a command runs."""

from skcausal_ling._lazy import lazy_exports

__getattr__, __dir__, __all__ = lazy_exports(
    __name__,
    {
        # From a corpus to a table
        "_extract": ["Extraction", "extract"],
        "_revisions": ["update_table"],
        "_agreement": ["agreement"],
        # Word classes
        "_classes": ["classify_words"],
        # From a table to effects
        "_explain": ["explain"],
        "_class_effects": ["class_effects"],
    },
    for_siblings={"_lookup": ["column", "level", "setting"]},
)
