import pytest
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)

from skcausal_ling.learners import (
    BoostingClassifier,
    ForestClassifier,
    NDLClassifier,
    PolyMARSClassifier,
    RidgeLogisticClassifier,
    SuperLearnerClassifier,
)

CLASSIFIERS = [
    BoostingClassifier(n_estimators=10, learning_rate=0.3),
    ForestClassifier(n_estimators=5),
    NDLClassifier(),
    PolyMARSClassifier(max_terms=5),
    RidgeLogisticClassifier(interactions=True),
    SuperLearnerClassifier([("glm", RidgeLogisticClassifier()), ("ndl", NDLClassifier())], cv=2),
]


@pytest.mark.filterwarnings("ignore:invalid value encountered in cast")
@parametrize_with_checks(CLASSIFIERS)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", CLASSIFIERS, ids=lambda estimator: type(estimator).__name__)
def test_column_names_are_checked(estimator):
    check_dataframe_column_names_consistency(type(estimator).__name__, estimator)
