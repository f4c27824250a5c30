"""Learners that take a mixed table as it comes, and the super learner that combines them."""

from skcausal_ling._lazy import lazy_exports

__getattr__, __dir__, __all__ = lazy_exports(
    __name__,
    {
        "_boosting": ["BoostingClassifier", "BoostingRegressor"],
        "_forest": ["ForestClassifier"],
        "_libraries": ["library"],
        "_mixed": ["MixedEffectsClassifier"],
        "_ndl": ["NDLClassifier"],
        "_polymars": ["PolyMARSClassifier"],
        "_ridge": ["RidgeLogisticClassifier", "RidgeRegressor"],
        "_super_learner": ["SuperLearnerClassifier", "SuperLearnerRegressor"],
    },
    for_siblings={
        "_base": ["check_frame"],
        "_blocks": ["row_blocks"],
        "_design": ["Design", "Factor", "indicators"],
        "_encoding": ["Encoding", "Table", "cut_points", "distinct_rows"],
        "_families": ["FAMILIES"],
        "_fitting": ["Fitted", "fit_learner"],
        "_folds": ["Split", "make_splits", "without_rows"],
        "_glm": ["GLMFit", "fit_glm"],
        "_laplace": ["MixedFit", "fit_mixed"],
        "_numbers": ["NumberScale"],
        "_simplex": ["simplex_weights"],
        "_stacking": ["cross_fit"],
        "_terms": ["MANY_LEVELS", "Terms"],
    },
)
