import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline

from skcausal_ling import SemanticScale, VariableEffects
from skcausal_ling._held_out import unseen_rows
from skcausal_ling.semantics import _ridge, make_space
from tests.semantics.toys import planted

VECTORS, X, Y = planted(120, 1500, 4, 2, 0.5, seed=0)
SPACE = make_space(vectors=VECTORS)


@pytest.mark.parametrize("n_columns", [4, 60])
def test_ridge_equals_a_plain_search_that_leaves_out_groups(n_columns):
    rng = np.random.default_rng(0)
    rows, weights = rng.normal(size=(30, n_columns)), rng.uniform(0.5, 2, 30)
    groups, y = rng.integers(0, 14, 30), rows[:, 0] + rng.normal(size=30)
    total = weights @ ((rows - np.average(rows, 0, weights)) ** 2).sum(axis=1)

    def fit(alpha, train):
        return Ridge(alpha).fit(rows[train], y[train], weights[train])

    def left_out(alpha):
        models = {group: fit(alpha, groups != group) for group in set(groups)}
        return np.array([models[group].predict(rows[[i]])[0] for i, group in enumerate(groups)])

    best = min(_ridge._PENALTIES * total, key=lambda alpha: weights @ (y - left_out(alpha)) ** 2)
    narrow, widen = _ridge.narrowed(sparse.csr_array(rows))
    found, plain = _ridge.fit_ridge(narrow, y[:, None], weights, groups), fit(best, groups >= 0)
    np.testing.assert_allclose(widen(found.coef[:, 0]), plain.coef_, atol=1e-8)
    np.testing.assert_allclose(found.intercept, plain.intercept_, atol=1e-8)
    np.testing.assert_allclose(found.left_out[:, 0], left_out(best), atol=1e-8)


def test_the_scale_predicts_unseen_words_in_a_pipeline():
    model = make_pipeline(SemanticScale(SPACE), LogisticRegression())
    scores = cross_val_score(model, X, Y, groups=X["verb"], cv=GroupKFold(3), scoring="roc_auc")
    scale = model.fit(X, Y)[0]
    assert scores.mean() > 0.7
    assert scale.cv_results_.loc["verb", "heldout_p_value"] < 0.01
    votes = 1 / X.groupby("verb")["verb"].transform("size")
    pooled = roc_auc_score(Y, scale.transform(X)["verb"], sample_weight=votes)
    assert scale.cv_results_.loc["verb", "heldout_c_index"] == pytest.approx(pooled, abs=0.02)
    shares = scale.poles().groupby("pole")["share"].mean()
    assert shares[False] < 0.3 < 0.7 < shares[True]


def test_a_words_own_outcomes_never_reach_its_score():
    own = (X["verb"] == "w0000").to_numpy()
    asked = pd.DataFrame({"verb": ["w0000", "W0000", "w0000 up"]})
    first, second = (SemanticScale(SPACE).fit(X, y) for y in (Y, Y ^ own))
    np.testing.assert_allclose(first.transform(asked), second.transform(asked))
    np.testing.assert_allclose(first.transform(asked), first.scores().loc["w0000", "score"])
    assert not first.transform(X).equals(second.transform(X))
    assert pickle.loads(pickle.dumps(first)).transform(X).equals(first.fit_transform(X, Y))


def test_noise_with_strong_preferences_is_not_found_significant():
    results = []
    for seed in range(60):
        vectors, X, y = planted(80, 800, 4, 0, 2, seed)
        results.append(SemanticScale(make_space(vectors=vectors)).fit(X, y).cv_results_)
    results = pd.concat(results)
    assert (results["heldout_p_value"] < 0.05).mean() <= 0.1
    error = (results["heldout_c_index"] - 0.5).abs() / results["heldout_std_error"]
    assert (error < 1.96).mean() >= 0.9


def test_bands_run_from_low_to_high_and_other_fillers_are_named():
    table = pd.concat([X, pd.DataFrame({"verb": ["it", None, "yeti"]})], ignore_index=True)
    scale = SemanticScale(SPACE, n_bands=3, pronouns=["it"], pos_label=False).fit(X, Y)
    bands = scale.transform(table)["verb"]
    assert bands[-3:].tolist() == ["pronoun", "empty", "unknown"]
    assert pd.Series(Y).groupby(bands[:-3], observed=True).mean().is_monotonic_decreasing
    assert X.groupby(bands[:-3], observed=True)["verb"].nunique().tolist() == [40] * 3
    assert scale.set_params(n_bands=None).transform(table)["verb"][-3:].tolist() == [0] * 3


@pytest.mark.parametrize("n_bands", [None, 3])
def test_a_scale_is_tested_on_other_words_only(n_bands):
    seen = X["verb"].isin(VECTORS.index[::2]).to_numpy()
    scale = SemanticScale(SPACE, suffix="_scale", n_bands=n_bands).fit(X[seen], Y[seen])
    table = scale.transform(X)
    assert not unseen_rows(X.assign(verb_scale=table["verb_scale"]), "verb_scale").any()
    effects = VariableEffects(["verb_scale"], group_column="verb", weighting="group")
    assert effects.fit(table, Y).summary()["p_value"].isna().all()
    assert effects.fit(table[~seen], Y[~seen]).summary()["p_value"].min() < 0.01


@pytest.mark.parametrize(
    ("options", "y", "message"),
    [
        ({}, None, "requires y"),
        ({}, np.arange(1500) % 3, "two labels"),
        ({"n_bands": 1}, Y, "n_bands"),
        ({"min_count": 100}, Y, "at least 10 distinct words"),
    ],
)
def test_bad_input_is_explained(options, y, message):
    with pytest.raises(ValueError, match=message):
        SemanticScale(SPACE, **options).fit(X, y)
