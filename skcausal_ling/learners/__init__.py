"""Classifiers that take a mixed table as it comes, and the super learner that combines them."""

from skcausal_ling._lazy import lazy_exports

__getattr__, __dir__, __all__ = lazy_exports(
    __name__,
    {
        "_boosting": ["BoostingClassifier"],
        "_forest": ["ForestClassifier"],
        "_libraries": ["library"],
        "_ndl": ["NDLClassifier"],
        "_polymars": ["PolyMARSClassifier"],
        "_ridge": ["RidgeLogisticClassifier"],
        "_super_learner": ["SuperLearnerClassifier"],
    },
)
