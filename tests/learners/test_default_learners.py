"""The penalised logistic model and the boosted trees of the default library."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

from skcausal_ling.learners import (
    BoostingClassifier,
    RidgeLogisticClassifier,
    SuperLearnerClassifier,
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


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "model", [BoostingClassifier(), RidgeLogisticClassifier(True), SuperLearnerClassifier(cv=2)]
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
