"""The penalised logistic model and the boosted trees of the default library."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.base import clone, is_classifier
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

from skcausal_ling.learners import (
    BoostingClassifier,
    BoostingRegressor,
    NumberScale,
    RidgeLogisticClassifier,
    RidgeRegressor,
    SuperLearnerClassifier,
    SuperLearnerRegressor,
)
from skcausal_ling.learners._terms import PAIRS


@given(st.integers(0, 1000), st.integers(2, 4), st.floats(0.1, 10))
def test_plain_ridge_equals_scikit_learn(seed, n_classes, alpha):
    rng = np.random.default_rng(seed)
    X = scale(rng.normal(size=(150, 3)))
    y = (X @ rng.normal(size=(3, n_classes)) + rng.gumbel(size=(150, n_classes))).argmax(axis=1)
    ours = RidgeLogisticClassifier(flexible=False, alpha=alpha).fit(X, y).predict_proba(X)
    theirs = LogisticRegression(C=1 / alpha, tol=1e-10, max_iter=1000).fit(X, y).predict_proba(X)
    assert_allclose(ours, theirs, atol=1e-4)


def error(model, log_odds, n=3000):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.random((n, 8)) < 0.5).assign(n=rng.geometric(0.3, n)).rename(columns=str)
    p = expit(log_odds(X))
    return np.abs(model.fit(X, rng.random(n) < p).predict_proba(X)[:, 1] - p).mean()


def test_interactions_are_found_when_real_and_shrunk_away_when_not():
    def additive(X):
        return 1.0 * X["0"] - np.log(X["n"])

    def crossed(X):
        return 2.0 * (X["0"] ^ X["1"]) - np.log(X["n"])

    main, pairs = RidgeLogisticClassifier(), RidgeLogisticClassifier(interactions=True)
    assert error(pairs, crossed) < error(main, crossed) / 3
    assert error(BoostingClassifier(), crossed) < 0.8 * error(main, crossed)
    largest = np.abs(pairs.coef_[pairs.terms_.blocks == PAIRS]).max()
    error(pairs, additive)
    assert np.abs(pairs.coef_[pairs.terms_.blocks == PAIRS]).max() < largest / 10


@pytest.mark.parametrize("n_levels", [100, 1500])
@pytest.mark.parametrize("model", [RidgeLogisticClassifier(), BoostingClassifier()], ids=repr)
def test_many_levels_and_an_unseen_one(model, n_levels):
    rng = np.random.default_rng(0)
    verb = rng.zipf(1.1, 12_000) % n_levels
    p = expit(rng.normal(0, 1.5, n_levels))[verb]
    model.fit(pd.DataFrame({"verb": verb.astype(str)}), rng.random(len(p)) < p)
    fitted = model.predict_proba(pd.DataFrame({"verb": [*verb.astype(str), "unseen"]}))[:, 1]
    assert np.corrcoef(fitted[:-1], p)[0, 1] > 0.6
    assert 0.2 < fitted[-1] < 0.8


def test_scikit_learns_logistic_model_is_unchanged_by_merging_equal_rows():
    rng = np.random.default_rng(0)
    X, y = rng.integers(3, size=(300, 2)).astype(float), rng.integers(3, size=300)
    model, weights = LogisticRegression(C=0.1, tol=1e-10), rng.random(300)
    ours = SuperLearnerClassifier([model], random_state=0).fit(X, y, weights).predict_proba(X)
    assert_allclose(ours, model.fit(X, y, weights).predict_proba(X), atol=1e-6)


CLASSIFIERS = [BoostingClassifier(), RidgeLogisticClassifier(True), SuperLearnerClassifier(cv=2)]
REGRESSORS = [BoostingRegressor(), RidgeRegressor(True), SuperLearnerRegressor(cv=2)]


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    ("model", "n_classes"),
    [(model, k) for model in CLASSIFIERS for k in (2, 3)] + [(model, 50) for model in REGRESSORS],
)
def test_varying_a_column_equals_predicting_every_row(model, seed, n_classes):
    rng, n = np.random.default_rng(seed), 1500
    verb, size, gappy = rng.zipf(1.3, n) % 40, rng.normal(size=n), rng.normal(size=n)
    mode = rng.integers(4, size=n)
    score = rng.normal(size=40)[verb] * (1 + size) + gappy * (mode - 1) + rng.normal(size=n)
    gappy[score > rng.normal(2, size=n)] = np.nan
    X = pd.DataFrame({"verb": verb.astype(str), "size": size, "gappy": gappy, "mode": mode})
    X["mode"] = X["mode"].astype(str)
    model.fit(X, pd.qcut(score, n_classes, labels=False))
    X.loc[:9, ["verb", "mode"]], X.loc[5:19, "size"] = "unseen", np.nan
    table = model._encode(X[:60])
    for j, column in enumerate(table.values.T):
        values = np.unique(column)
        plain = model.predict_table(table.varied(j, values))
        assert_allclose(model.predict_varied(table, j, values), plain, atol=1e-10)


@pytest.mark.parametrize("n_columns", [4, 40])
def test_predictions_equal_the_design_times_the_coefficients(messy, n_columns):
    X, y, _ = messy
    noise = np.random.default_rng(0).integers(3, size=(len(X), n_columns))
    X = X.assign(**{f"x{j}": column.astype(str) for j, column in enumerate(noise.T)})
    model = RidgeLogisticClassifier(interactions=True).fit(X, y)
    table = model._encode(X)
    assert len(np.unique(model.terms_.pairs)) == min(len(model.terms_.owners), 30)
    plain = expit(model.terms_.design(table) @ model.coef_[:, 0])
    assert_allclose(model.predict_table(table)[:, 1], plain)


@pytest.mark.parametrize("model", CLASSIFIERS + REGRESSORS, ids=repr)
def test_a_fit_does_not_depend_on_units_origins_or_signs(model, messy):
    X, y, speaker = messy
    X = X.assign(frequency=np.exp(2 * X["frequency"]), length=X["length"].astype(float))
    other = X.assign(frequency=3 - X["frequency"] / 70, length=scale(X["length"]))
    model = clone(model)
    model.set_params(**{"random_state": 0} if "cv" in model.get_params() else {})
    if is_classifier(model):
        first, second = (model.fit(rows, y).predict_proba(rows) for rows in (X, other))
    else:
        y = (y == "PD") + speaker / 20
        first, second = model.fit(X, y).predict(X), model.fit(other, 9 - y / 50).predict(other)
        second = (9 - second) * 50
    assert_allclose(first, second, atol=1e-4)


def test_long_tails_are_read_on_the_log_scale():
    rng = np.random.default_rng(0)
    for x in (rng.geometric(0.6, 2000), rng.lognormal(5, 1.5, 2000), rng.zipf(2, 2000)):
        negated = 1 - x / 3.0
        assert np.corrcoef(NumberScale.learn(negated)(negated), -np.log(x))[0, 1] > 0.995
    years = np.arange(1900.0, 2000)
    assert_allclose(NumberScale.learn(years)(years), scale(years))


@pytest.mark.parametrize("n_classes", [2, 3])
def test_thousands_of_levels_are_shrunk_as_much_as_they_need(n_classes):
    rng, n = np.random.default_rng(0), 12_000
    X = pd.DataFrame({name: rng.integers(1500, size=n) for name in ("verb", "noun")})
    scores = rng.normal(0, 1.5, (1500, n_classes))[X["verb"]] + rng.gumbel(size=(n, n_classes))
    model = RidgeLogisticClassifier().fit(X.astype(str), scores.argmax(axis=1))
    verb, noun = (model.coef_[model.terms_.sources[:, 0] == j].std() for j in (0, 1))
    assert verb > 0.6
    assert noun < 0.1
