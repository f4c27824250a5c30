"""Users' learners with other estimators inside them."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import StackingClassifier, VotingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from skcausal_ling import SuperLearnerClassifier

RNG = np.random.default_rng(0)
X = pd.DataFrame({"verb": RNG.choice(list("abc"), 200), "speaker": RNG.integers(20, size=200)})
y = RNG.random(200) < X["verb"].map({"a": 0.2, "b": 0.5, "c": 0.8})


class Watcher(LogisticRegression):
    """Fails on meeting a speaker that it was fitted to, unless it was fitted to all."""

    def fit(self, X, y):
        self.speakers_ = set(X[:, -1])
        return super().fit(X, y)

    def predict_proba(self, X):
        assert len(self.speakers_) == 20 or self.speakers_.isdisjoint(X[:, -1])
        return super().predict_proba(X)


def search(model):
    return GridSearchCV(model, {}, scoring="neg_log_loss", error_score="raise")


@pytest.mark.parametrize("columns", [["verb"], [0]])
@pytest.mark.parametrize(
    "wrap", [CalibratedClassifierCV, lambda model: VotingClassifier([("a", model)], voting="soft")]
)
def test_a_wrapped_pipeline_gets_the_table(wrap, columns):
    encoder = make_column_transformer((OneHotEncoder(), columns))
    model = wrap(make_pipeline(encoder, LogisticRegression()))
    ensemble = SuperLearnerClassifier([model]).fit(X, y)
    assert_allclose(ensemble.predict_proba(X), model.fit(X, y).predict_proba(X))


@pytest.mark.filterwarnings("error")
def test_a_search_inside_a_vote_keeps_groups_together():
    vote = VotingClassifier([("search", search(Watcher()))], voting="soft")
    assert SuperLearnerClassifier([vote]).fit(X, y, groups=X["speaker"]).weights_.tolist() == [1]


def test_folds_that_cannot_be_grouped_are_named():
    model = search(CalibratedClassifierCV(LogisticRegression(), cv=2))
    with pytest.warns(UserWarning, match="folds of CalibratedClassifierCV"):
        SuperLearnerClassifier([model], cv=2).fit(X, y, groups=X["speaker"])


def test_a_default_stack_and_object_labels():
    stack = StackingClassifier([("glm", LogisticRegression())])
    model = SuperLearnerClassifier([stack], cv=2).fit(X, y.astype(object))
    assert model.classes_.tolist() == [False, True]


def test_a_gap_in_a_list_of_labels_is_no_class():
    with pytest.raises(ValueError, match="1 labels are missing"):
        SuperLearnerClassifier().fit(X, [np.nan, *y.map({True: "PD", False: "DO"})[1:]])
