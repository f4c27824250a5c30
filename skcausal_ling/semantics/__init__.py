"""Word classes from distributions: counts, weights, a tree, and the choice of a cut."""

from skcausal_ling._lazy import lazy_exports

__getattr__, __dir__, __all__ = lazy_exports(
    __name__,
    {
        "_vectorizer": ["CooccurrenceVectorizer"],
        "_pretrained": ["PretrainedVectors"],
        "_pmi": ["PMIWeighter"],
        "_agglomerative": ["CosineAgglomerative"],
        "_space": ["cosine_similarities", "make_space", "nearest_neighbors"],
        "_classes": ["SemanticClasses"],
        "_scale": ["SemanticScale"],
        "_occurrences": ["OccurrenceVectors"],
        "_senses": ["WordSenses"],
        "_predictability": ["predictability"],
        "_map": ["semantic_map"],
        "_classes_cv": ["SemanticClassesCV", "score_combined_classes"],
    },
)
