"""The scikit-learn contract, which its own checks cannot test on these estimators."""

import pickle

import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from sklearn import config_context
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder

from skcausal_ling import MSMTMLE, SuperLearnerClassifier, TMLEEffect, VariableEffects
from tests.effects.tables import glm, quick, simulate

X, y, groups = simulate(400)


@pytest.fixture(params=[TMLEEffect("access"), MSMTMLE("length"), VariableEffects()], ids=repr)
def estimator(request):
    return clone(request.param).set_params(cv=3, **quick())


def test_clone_pickle_and_repeated_fit(estimator):
    given, parameters = X.copy(), joblib.hash(estimator.get_params())
    first = estimator.fit(given, y, groups).summary()
    assert_frame_equal(given, X)
    assert joblib.hash(estimator.get_params()) == parameters
    restored = pickle.loads(pickle.dumps(estimator))
    assert_frame_equal(restored.summary(), first)
    assert_allclose(restored.predict_proba(X), estimator.predict_proba(X))
    assert_frame_equal(clone(estimator).fit(X, y, groups).summary(), first)
    estimator.fit(*simulate(200, seed=1))
    assert_frame_equal(estimator.fit(X, y, groups).summary(), first)


def test_order_of_rows_index_and_spelling_of_groups_do_not_matter(estimator):
    expected = estimator.fit(X, y, groups).summary()
    order = np.random.default_rng(0).permutation(len(y))
    shuffled = X.iloc[order].set_axis(order // 2)
    names = pd.Series([f"speaker {59 - g}" for g in groups[order]])
    assert_frame_equal(estimator.fit(shuffled, pd.Series(y[order]), names).summary(), expected)


def test_predictions_are_the_outcome_models_whatever_the_batch(estimator):
    estimator.set_params(outcome_model=glm()).fit(X, y)
    plain = pd.get_dummies(X, drop_first=True).to_numpy(float)
    assert_allclose(estimator.predict_proba(X), glm().fit(plain, y).predict_proba(plain), atol=1e-5)
    assert_allclose(estimator.predict_proba(X[7:8]), estimator.predict_proba(X)[7:8])
    assert estimator.score(X, y) == glm().fit(plain, y).score(plain, y)


def test_use_before_fit(estimator):
    for name in ("summary", "probabilities", "joint_tests", "contrasts", "propensities"):
        with pytest.raises(NotFittedError):
            getattr(estimator, name)()
    with pytest.raises(NotFittedError):
        estimator.predict(X)


def test_feature_names(estimator):
    estimator.fit(X, y)
    assert estimator.feature_names_in_.tolist() == list(X)
    with pytest.raises(ValueError, match="feature names"):
        estimator.predict(X.rename(columns={"z": "w"}))


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (TMLEEffect("acess"), "Did you mean 'access'"),
        (TMLEEffect("access", "old"), "reference='old' is not a level"),
        (TMLEEffect("access", method="plain"), "method='plain'"),
        (TMLEEffect("access", weighting="speaker"), "weighting='speaker'"),
        (TMLEEffect("access", weighting="group"), "needs groups"),
        (TMLEEffect("access", estimand="treated"), "estimand='treated'"),
        (TMLEEffect("access", cv=1), "cv=1"),
        (TMLEEffect("access", pos_label="PP"), "pos_label='PP'"),
        (TMLEEffect("access", adjust="z"), "list of columns"),
        (TMLEEffect("access", group_column="speaker"), "group_column='speaker'"),
        (TMLEEffect("z"), "Use MSMTMLE"),
        (MSMTMLE("access"), "not numeric"),
        (MSMTMLE("length", degree=0), "degree=0"),
        (MSMTMLE("length", h="flat"), "h='flat'"),
        (MSMTMLE("length", h={1: 1.0}), "two or more values"),
        (MSMTMLE("z", log=True), "log=True"),
        (VariableEffects(["length"], reference={"length": 1}), "categorical"),
        (VariableEffects(reference="given"), "must be a dict"),
        (VariableEffects([]), "empty"),
        (VariableEffects(by=["z", "animate"]), "cut numbers into ranges"),
    ],
)
def test_bad_parameters_are_named(estimator, message):
    with pytest.raises(ValueError, match=message):
        clone(estimator).set_params(**quick()).fit(X, y)


def test_bad_data_is_named():
    effect = TMLEEffect("access", **quick())
    with pytest.raises(ValueError, match="one class"):
        effect.fit(X, np.zeros(len(y)))
    with pytest.raises(ValueError, match="inconsistent numbers"):
        effect.fit(X, y[1:])
    with pytest.raises(ValueError, match="'z' contains infinity"):
        effect.fit(X.assign(z=X["z"].mask(X.index == 0, np.inf)), y)


def test_arrays_name_variables_by_position():
    named = VariableEffects(**quick()).fit(X, y).summary()
    placed = VariableEffects(**quick()).fit(X.to_numpy(), y).summary()
    assert placed["variable"].unique().tolist() == [0, 1, 2, 3]
    assert_frame_equal(placed.iloc[:, 1:9], named.iloc[:, 1:9])


def test_one_fit_equals_a_fit_for_each_variable():
    together = VariableEffects(**quick()).fit(X, y, groups).summary().iloc[:, :9]
    singles = [TMLEEffect("animate"), TMLEEffect("access"), MSMTMLE("length"), MSMTMLE("z")]
    apart = [each.set_params(**quick()).fit(X, y, groups).summary() for each in singles]
    assert_frame_equal(together, pd.concat(apart, ignore_index=True).iloc[:, :9])


def test_same_result_for_any_number_of_jobs_and_on_dask():
    effects = VariableEffects(["animate", "length"], cv=2)
    expected = effects.fit(X, y, groups).summary()
    effects.set_params(n_jobs=2)
    assert_frame_equal(effects.fit(X, y, groups).summary(), expected, check_exact=True)
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        distributed.LocalCluster(**options) as cluster,
        distributed.Client(cluster),
        joblib.parallel_config(backend="dask"),
    ):
        assert_frame_equal(effects.fit(X, y, groups).summary(), expected, check_exact=True)


@pytest.mark.parametrize("routing", [False, True])
def test_groups_reach_the_estimator_in_a_pipeline_and_a_search(routing):
    effect = TMLEEffect("animate", outcome_model=LogisticRegression(), cv=3)
    expected = clone(effect).fit(X, y, groups).summary()
    with config_context(enable_metadata_routing=routing, transform_output="pandas"):
        pipeline = make_pipeline(FunctionTransformer(), clone(effect))
        pipeline.fit(X, y, **{"groups" if routing else "tmleeffect__groups": groups})
        assert_frame_equal(pipeline[-1].summary(), expected)
        table = X if routing else X.assign(speaker=groups)
        effect.set_params(group_column=None if routing else "speaker")
        grid = {"outcome_model__C": [1e-6, 1.0]}
        search = GridSearchCV(effect, grid, scoring="neg_log_loss", cv=GroupKFold(2))
        assert_frame_equal(search.fit(table, y, groups=groups).best_estimator_.summary(), expected)


class Spy(LogisticRegression):
    """Fails if asked about a new row (by z) of a speaker (the last column) whom it has met."""

    def fit(self, X, y, sample_weight=None):
        self.rows_, self.speakers_ = X[:, -2], set(X[:, -1])
        return super().fit(X[:, :-1], y, sample_weight)

    def predict_proba(self, X):
        assert not self.speakers_ & set(X[~np.isin(X[:, -2], self.rows_), -1])
        return super().predict_proba(X[:, :-1])


@pytest.mark.filterwarnings("error")
def test_no_speaker_is_on_both_sides_of_any_split():
    nested = SuperLearnerClassifier([("spy", Spy()), ("other", Spy(C=0.1))], cv=2)
    effect = TMLEEffect("animate", outcome_model=nested, propensity_model=Spy(), cv=3)
    assert effect.fit(X.assign(who=groups + 0.5), y, groups).summary()["estimate"].notna().all()
    with pytest.raises(ValueError, match="both sides"):
        effect.set_params(cv=KFold(3)).fit(X, y, groups)


def test_a_model_may_encode_the_frame_for_itself():
    encode = make_column_transformer(
        (OneHotEncoder(drop="first"), ["animate", "access"]), remainder="passthrough"
    )
    fits = [TMLEEffect("access", outcome_model=m) for m in (make_pipeline(encode, glm()), glm())]
    assert_allclose(*(fit.fit(X, y).summary()["estimate"] for fit in fits), atol=1e-6)
