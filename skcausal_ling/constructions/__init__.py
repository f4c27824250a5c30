"""Find the occurrences of an alternation in a corpus, and code what may explain the choice."""

from skcausal_ling._lazy import lazy_exports

__getattr__, __dir__, __all__ = lazy_exports(
    __name__,
    {
        "_collexemes": ["distinctive_collexemes"],
        "_errors": ["PatternError"],
        "_occurrences": ["find_occurrences"],
        "_pattern": ["Node"],
        "_predictors": ["predictors"],
        "_registry": ["Recipe", "get_recipe", "recipe_names"],
        "_words": ["DATIVE_VERBS"],
        "coding._annotator": ["Annotator"],
        "recipes.causative": ["find_causatives"],
        "recipes.complementizer": ["find_complementizers"],
        "recipes.dative": ["find_datives"],
        "recipes.genitive": ["find_genitives"],
        "recipes.particle": ["find_particles"],
    },
    for_siblings={
        "_shared": ["Hiding", "SharedContext", "hiding_of", "shared_contexts"],
        "coding._record": ["describe_coding"],
    },
)
