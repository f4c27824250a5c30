from typing import ClassVar

import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from sklearn.svm import LinearSVC

from skcausal_ling.datasets import fetch_dative
from skcausal_ling.learners import NDLClassifier, SuperLearnerClassifier, library
from skcausal_ling.learners._simplex import simplex_weights

GLM = ("glm", LogisticRegression())
FOREST = ("forest", RandomForestClassifier(5, min_samples_leaf=3))


@pytest.fixture(scope="module")
def numbers():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(150, 3))
    return X, np.digitize(X[:, 0] + X[:, 1] ** 2 + rng.normal(size=150), [0, 2])


class Spy(ClassifierMixin, BaseEstimator):
    """Reads the speaker from the first column, and records whether it is tested on one it knows."""

    overlaps: ClassVar = []

    def fit(self, X, y, sample_weight=None):
        self.classes_, self.speakers_ = np.unique(y), set(X[:, 0])
        return self

    def predict_proba(self, X):
        Spy.overlaps.append((len(self.speakers_), bool(self.speakers_ & set(X[:, 0]))))
        return np.full((len(X), 2), 0.5)


class Faulty(LogisticRegression):
    """Fails when it is fitted to ``n_rows`` rows."""

    def __init__(self, n_rows=0, fault="raise"):
        super().__init__()
        self.n_rows, self.fault = n_rows, fault

    def fit(self, X, y):
        super().fit(X, y)
        if len(X) == self.n_rows:
            if self.fault == "raise":
                raise RuntimeError("no convergence")
            self.coef_ *= np.nan
        return self


@pytest.mark.parametrize("loss", ["squared_error", "log_loss"])
def test_equals_plain_stacking(numbers, loss):
    X, y = numbers
    weights = np.random.default_rng(1).uniform(0.2, 2, len(y))
    learners, cv = [GLM, ("bayes", GaussianNB()), ("mean", DummyClassifier())], KFold(4)
    options = {"cv": cv, "method": "predict_proba", "params": {"sample_weight": weights}}
    heldout = np.array([cross_val_predict(m, X, y, **options) for _, m in learners])
    mixture = simplex_weights(heldout, np.eye(3)[y], weights, loss)
    whole = [clone(m).fit(X, y, sample_weight=weights).predict_proba(X) for _, m in learners]

    model = SuperLearnerClassifier(learners, cv=cv, loss=loss).fit(X, y, sample_weight=weights)
    assert_allclose(model.weights_, mixture, atol=1e-6)
    assert_allclose(model.predict_proba(X), np.tensordot(mixture, whole, 1), atol=1e-6)
    if loss == "log_loss":
        risks = [log_loss(y, p, sample_weight=weights) for p in [*heldout, model.cv_predictions_]]
        assert_allclose([*model.summary()["risk"], model.cv_risk_], risks)


def test_the_same_learner_twice_changes_nothing(numbers):
    once = SuperLearnerClassifier([GLM, FOREST], cv=3, random_state=0).fit(*numbers)
    twice = clone(once).set_params(learners=[GLM, FOREST, ("again", FOREST[1])]).fit(*numbers)
    assert twice.weights_.min() >= 0
    assert twice.weights_.sum() == pytest.approx(1)
    assert_allclose(twice.predict_proba(numbers[0]), once.predict_proba(numbers[0]), atol=1e-7)


def test_noise_with_three_positives():
    X, y = np.random.default_rng(0).normal(size=(100, 5)), np.arange(100) < 3
    learners, cv = [GLM, ("bayes", GaussianNB())], KFold(5, shuffle=True, random_state=0)
    model = SuperLearnerClassifier(learners, cv=cv).fit(X, y)
    heldout = [cross_val_predict(m, X, y, cv=cv, method="predict_proba")[:, 1] for _, m in learners]
    assert model.weights_.sum() == pytest.approx(1)
    assert np.mean((model.weights_.to_numpy() @ heldout - y) ** 2) <= model.cv_risks_.min() + 1e-12


def test_a_class_missing_from_a_training_fold_keeps_its_column(numbers):
    X, y = numbers
    labels = np.where(np.arange(len(y)) == 0, "a", np.where(y > 0, "b", "c"))
    model = SuperLearnerClassifier([GLM], random_state=0).fit(X, labels)
    assert model.cv_predictions_[0, 0] == 0
    assert model.cv_predictions_[labels == "b", 1].mean() > 0.7


@pytest.mark.parametrize("fault", ["raise", "nan"])
@pytest.mark.parametrize("n_rows", [113, 150], ids=["in two folds", "on all rows"])
def test_a_failing_learner_is_dropped_by_name(numbers, n_rows, fault):
    wrong = ("wrong", DummyClassifier(strategy="constant", constant=0))
    model = SuperLearnerClassifier([("shaky", Faulty(n_rows, fault)), wrong], cv=KFold(4))
    with pytest.warns(FitFailedWarning, match="Dropped the learner 'shaky'"):
        model.fit(*numbers)
    assert model.weights_.to_dict() == {"shaky": 0, "wrong": 1}
    assert np.isnan(model.cv_risks_["shaky"])
    assert_array_equal(model.predict_proba(numbers[0][:1]), [[1, 0, 0]])


def test_unusable_libraries_are_refused(numbers):
    with pytest.raises(ValueError, match=r"Every learner failed: 'shaky'.*no convergence"):
        SuperLearnerClassifier([("shaky", Faulty(150))]).fit(*numbers)
    with pytest.raises(TypeError, match=r"LinearSVC.* has no predict_proba"):
        SuperLearnerClassifier([GLM, ("svm", LinearSVC())]).fit(*numbers)


def test_a_learner_that_takes_no_weights_still_follows_them():
    X, y = np.random.default_rng(0).normal(size=(200, 1)), np.arange(200) % 2
    model = SuperLearnerClassifier([KNeighborsClassifier(50)], cv=2, random_state=0)
    with pytest.warns(UserWarning, match="KNeighborsClassifier takes no sample_weight"):
        model.fit(X, y, sample_weight=1 + 8 * y)
    assert model.predict_proba(X)[:, 1].mean() == pytest.approx(0.9, abs=0.05)


def test_a_learner_with_its_own_encoder_gets_the_table(messy):
    X, y, _ = messy
    encoder = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["verb", "pronoun"]))
    own = make_pipeline(encoder, LogisticRegression())
    model = SuperLearnerClassifier({"own": own}, cv=2).fit(X, y)
    new = X.assign(verb="unheard")
    assert_allclose(model.predict_proba(new), own.fit(X, y).predict_proba(new), atol=1e-6)


@pytest.fixture
def speakers():
    Spy.overlaps.clear()
    speaker = np.repeat(np.arange(24), 4)
    return pd.DataFrame({"leak": speaker, "speaker": speaker}), np.arange(96) % 2, speaker


def assert_speakers_kept_apart(n_in_final_fit):
    in_folds = [overlap for n, overlap in Spy.overlaps if n < n_in_final_fit]
    assert in_folds
    assert not any(in_folds)


def test_the_spy_sees_a_leak(speakers):
    SuperLearnerClassifier([Spy()], random_state=0).fit(*speakers[:2])
    assert all(overlap for _, overlap in Spy.overlaps)


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("group_column", [None, "speaker"])
def test_speakers_stay_apart_in_a_pipeline_in_a_search(speakers, routing, group_column):
    X, y, speaker = speakers
    model = SuperLearnerClassifier([Spy()], cv=3, group_column=group_column)
    grid = {"superlearnerclassifier__loss": ["log_loss"]}
    params = {"groups": speaker}
    if not routing and group_column is None:
        params["superlearnerclassifier__groups"] = speaker
    with config_context(enable_metadata_routing=routing, transform_output="pandas"):
        pipeline = make_pipeline(FunctionTransformer(), model)
        GridSearchCV(pipeline, grid, cv=GroupKFold(2), refit=False).fit(X, y, **params)
    assert_speakers_kept_apart(12)


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize(
    "inner",
    [
        SuperLearnerClassifier([Spy()], cv=2),
        SuperLearnerClassifier([Spy()], cv=2, group_column="speaker"),
        make_pipeline(FunctionTransformer(), SuperLearnerClassifier([Spy()], cv=2)),
        GridSearchCV(Spy(), {}, cv=2, scoring="neg_log_loss"),
        CalibratedClassifierCV(Spy(), cv=2),
    ],
    ids=["ensemble", "group_column", "pipeline", "search", "calibration"],
)
def test_speakers_stay_apart_in_a_learners_own_folds(speakers, inner, routing):
    with config_context(enable_metadata_routing=routing):
        SuperLearnerClassifier([inner], cv=2, group_column="speaker").fit(*speakers[:2])
    assert any(n == 6 for n, _ in Spy.overlaps)
    assert_speakers_kept_apart(12)


def test_group_column_is_the_groups_and_no_covariate(messy):
    X, y, speaker = messy
    model = SuperLearnerClassifier([NDLClassifier()], random_state=0)
    by_name = clone(model).set_params(group_column="who").fit(X.assign(who=speaker), y)
    model.fit(X, y, groups=speaker)
    assert_array_equal(by_name.cv_predictions_, model.cv_predictions_)
    assert_array_equal(by_name.predict_proba(X.assign(who="new")), model.predict_proba(X))


def test_learners_parameters_are_reached_by_name():
    model = SuperLearnerClassifier("paper").set_params(forest__n_estimators=7, tree=GaussianNB())
    params = clone(model).get_params()
    assert params["forest__n_estimators"] == 7
    assert isinstance(params["tree"], GaussianNB)
    assert dict(library("paper"))["forest"].n_estimators == 1000


@pytest.fixture(scope="module")
def same_as_serial(messy):
    X, y, speaker = messy
    model = SuperLearnerClassifier([*library("paper"), library()[-1]], cv=2, random_state=0)
    model.set_params(forest__n_estimators=10)
    expected = clone(model).fit(X, y, groups=speaker)
    assert expected.cv_risks_.notna().all()

    def check():
        fitted = clone(model).set_params(n_jobs=2).fit(X, y, groups=speaker)
        assert_array_equal(fitted.cv_risks_, expected.cv_risks_)
        assert_array_equal(fitted.predict_proba(X), expected.predict_proba(X))

    return check


def test_same_result_in_threads(same_as_serial):
    same_as_serial()


def test_same_result_on_dask(same_as_serial):
    distributed = pytest.importorskip("distributed")
    loopback = {"protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.Client(processes=False, n_workers=2, **loopback),
        joblib.parallel_config(backend="dask"),
    ):
        same_as_serial()


def test_on_the_dative_table_the_verb_helps(data_dir):
    def heldout_loss(include_verb):
        dative = fetch_dative(include_verb=include_verb)
        model = SuperLearnerClassifier(random_state=0)
        model.fit(dative.data, dative.target, groups=dative.groups)
        return log_loss(dative.target, model.cv_predictions_)

    assert heldout_loss(True) < heldout_loss(False) < 0.25
