"""The mixed model, against lme4's stored results and against its own definition."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.optimize import approx_fprime
from sklearn.linear_model import LogisticRegression

from skcausal_ling import MixedEffectsClassifier, SuperLearnerClassifier
from skcausal_ling.learners import Design, indicators, library
from skcausal_ling.learners._laplace import _Laplace
from tests.learners.mixed_models import MODELS, REFERENCE, experiment, small_groups


@pytest.mark.parametrize("name", MODELS)
def test_agrees_with_lme4(name, request):
    X, y, options = MODELS[name](request.getfixturevalue("data_dir") if "dative" in name else None)
    lme4, model = json.loads(REFERENCE.read_text())[name], MixedEffectsClassifier(**options)
    table = model.fit(X, y).summary()
    assert table["term"].str.replace("=", "").tolist()[1:] == lme4["term"][1:]
    assert (abs(table["estimate"] - lme4["estimate"]) < 0.03 * np.array(lme4["std_error"])).all()
    assert_allclose(table["std_error"], lme4["std_error"], rtol=0.05)
    assert model.aic_ == pytest.approx(lme4["aic"][0], abs=0.02)
    sds = dict(zip(lme4["random"], lme4["std_dev"], strict=True))
    for row in model.variances_.itertuples():
        key = f"{row.group} {row.term}".replace("intercept", "(Intercept)")
        assert row.std_dev == pytest.approx(sds[key], abs=0.01)
    effects = model.random_effects()
    effects = effects[
        (effects["group"] == options["random"][-1]) & (effects["term"] == "intercept")
    ]
    effects = effects.set_index(effects["level"].astype(str)).loc[lme4["level"]]
    assert_allclose(effects["estimate"], lme4["mode"], atol=0.01)
    assert_allclose(effects["std_error"], lme4["mode_error"], atol=0.01)


@pytest.mark.parametrize("max_coupled", [100, 5])
def test_gradient_equals_finite_differences(max_coupled):
    rng, n = np.random.default_rng(0), 300
    parts = [indicators(rng.integers(k, size=n), k, rng.normal(1, 1, n)) for k in (8, 25, 10)]
    random = Design(rng.normal(size=(n, 2)), sparse.hstack(parts), max_coupled)
    blocks = np.repeat([0, 1, 2, 3], [2, 8, 25, 10])
    data = rng.normal(size=(n, 2)), random, rng.random(n), rng.integers(1, 4, n)
    laplace = _Laplace(*data, blocks, np.full(47, 0.3), True, np.zeros(45))
    point = np.array([0.5, -1, 0.7, -1.2, 0.3])

    def exact(x):
        return [laplace(x) for _ in range(5)][-1]  # each call starts from the last one's mode

    assert_allclose(exact(point)[1], approx_fprime(point, lambda x: exact(x)[0], 1e-5), atol=3e-3)


def test_without_random_effects_it_is_logistic_regression():
    X, y, _ = experiment()
    X = X[["primed", "x"]]
    ours, theirs = MixedEffectsClassifier().fit(X, y), LogisticRegression(C=1e9, tol=1e-9).fit(X, y)
    assert_allclose(ours.coef_, [*theirs.intercept_, *theirs.coef_[0]], atol=1e-3)
    assert ours.random_effects().empty


def test_counts_units_references_and_groups_change_only_what_they_should():
    X, y, options = small_groups()
    counts = np.random.default_rng(0).integers(3, size=len(y))
    plain = MixedEffectsClassifier(**options).fit(X.loc[X.index.repeat(counts)], y.repeat(counts))
    other = MixedEffectsClassifier(reference={"sex": "m"})
    other.fit(X.drop(columns="who").assign(x=1e6 + X["x"] / 100), y, counts, groups=X["who"])
    assert other.aic_ == pytest.approx(plain.aic_, abs=1e-3)
    assert other.coef_["x"] == pytest.approx(100 * plain.coef_["x"], rel=1e-3)
    assert other.coef_["sex=f"] == pytest.approx(-plain.coef_["sex=m"], abs=1e-3)


def test_a_new_speaker_is_averaged_over_and_a_missing_one_is_a_group_of_one():
    X, y, options = small_groups()
    model = MixedEffectsClassifier(**options).fit(X.assign(who=X["who"].where(X.index >= 8)), y)
    assert model.variances_["n_levels"].item() == 298 + 8
    assert len(model.random_effects()) == 298
    new = pd.DataFrame({"who": [-1, np.nan], "x": 2.0, "sex": "f"})
    draws = np.random.default_rng(0).normal(size=10**6) * model.variances_["std_dev"].item()
    expected = np.mean(1 / (1 + np.exp(-model.coef_.iloc[:2] @ [1, 2] - draws)))
    assert_allclose(model.predict_proba(new)[:, 1], expected, atol=2e-3)


def test_as_a_learner_it_takes_the_group_column_from_the_ensemble():
    X, y, _ = experiment()
    learners = [library()[0], ("mixed", MixedEffectsClassifier(["who", "item"]))]
    model = SuperLearnerClassifier(learners, cv=3, group_column="who", random_state=0).fit(X, y)
    assert model.weights_["mixed"] > 0.5  # the other learner takes the item for a number
    assert model.predict_proba(X[:2]).shape == (2, 2)


def test_aliased_and_separating_terms_are_named():
    X, y, options = small_groups()
    with pytest.warns(UserWarning, match=r"determine \['twice'\]"):
        model = MixedEffectsClassifier(**options).fit(X.assign(twice=2 * X["x"]), y)
    assert model.summary()["estimate"].isna().tolist() == [False, False, False, True]
    with pytest.warns(UserWarning, match=r"from \['tell=True'\] without exception"):
        MixedEffectsClassifier(**options).fit(X.assign(tell=y & (X.index % 9 == 0)), y)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"random": "whoo"}, "Did you mean 'who'"),
        ({"random": "one"}, "two or more levels"),
        ({"random": "who", "slopes": {"sex": "x"}}, "must be in `random`"),
        ({"random": "who", "interactions": ["x:who"]}, "is a random effect"),
        ({"random": "who", "interactions": ["x", "sex"]}, "two or more columns"),
        ({"random": "who", "interactions": "sex:man"}, "cannot identify the interaction"),
        ({"random": "who", "reference": {"sex": "F"}}, "not a level of 'sex'"),
        ({"interactions": ["word:x"]}, "name a column of many levels in `random`"),
    ],
)
def test_bad_input(options, message):
    X, y, _ = small_groups()
    X = X.assign(one="a", man=X["sex"] == "m")
    X = X if "random" in options else X.assign(word=(X.index % 600).astype(str))
    with pytest.raises(ValueError, match=message):
        MixedEffectsClassifier(**options).fit(X, y)
