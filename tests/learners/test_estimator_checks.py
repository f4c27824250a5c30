import pytest
import sklearn
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)

from skcausal_ling.learners import (
    BoostingClassifier,
    BoostingRegressor,
    ForestClassifier,
    MixedEffectsClassifier,
    NDLClassifier,
    PolyMARSClassifier,
    RidgeLogisticClassifier,
    RidgeRegressor,
    SuperLearnerClassifier,
    SuperLearnerRegressor,
)

LEARNERS = [
    BoostingClassifier(n_estimators=10, learning_rate=0.3),
    ForestClassifier(n_estimators=5),
    MixedEffectsClassifier(),
    NDLClassifier(),
    PolyMARSClassifier(max_terms=5),
    RidgeLogisticClassifier(interactions=True),
    SuperLearnerClassifier([("glm", RidgeLogisticClassifier()), ("ndl", NDLClassifier())], cv=2),
    BoostingRegressor(n_estimators=10, learning_rate=0.3),
    RidgeRegressor(interactions=True),
    SuperLearnerRegressor(cv=2).set_params(boosting__n_estimators=3),
]


@pytest.mark.filterwarnings("ignore:invalid value encountered in cast")
@pytest.mark.filterwarnings("ignore:.*(separation|Other terms determine)")
@parametrize_with_checks(LEARNERS)
def test_scikit_learn_checks(estimator, check):
    is_old = tuple(map(int, sklearn.__version__.split(".")[:2])) < (1, 8)
    if is_old and isinstance(estimator, MixedEffectsClassifier) and "equivalence" in str(check):
        pytest.skip("the check gives a two-label classifier other labels in each of its two fits")
    check(estimator)


@pytest.mark.parametrize("estimator", LEARNERS, ids=lambda estimator: type(estimator).__name__)
def test_column_names_are_checked(estimator):
    check_dataframe_column_names_consistency(type(estimator).__name__, estimator)
