import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from skcausal_ling.learners import NDLClassifier


def events(seed, n):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"a": rng.choice(list("pqr"), n), "b": rng.choice(list("uv"), n)})
    X["copy"] = X["a"]
    y = np.resize(["x", "y", "z"], n)
    cues = pd.get_dummies(X, prefix_sep="=").astype(float)
    return X, y, cues, pd.get_dummies(y).to_numpy(float)


@given(st.integers(0, 10**6), st.integers(3, 60))
def test_solves_danks_equations(seed, n):
    X, y, cues, outcomes = events(seed, n)
    C = cues.to_numpy()
    frequencies = C.sum(axis=0)[:, None]
    expected = np.linalg.pinv(C.T @ C / frequencies, 1e-10) @ (C.T @ outcomes / frequencies)
    model = NDLClassifier().fit(X, y)
    assert_allclose(model.summary().loc[cues.columns], expected, atol=1e-8)
    assert_allclose(model.activations(X), C @ expected, atol=1e-8)


def test_is_where_rescorla_wagner_learning_ends():
    X, y, cues, outcomes = events(0, 50)
    C, associations = cues.to_numpy(), np.zeros((cues.shape[1], 3))
    for _ in range(2000):
        associations += 0.005 * C.T @ (outcomes - C @ associations)
    assert_allclose(NDLClassifier().fit(X, y).summary().loc[cues.columns], associations, atol=1e-6)


def test_cut_points_are_fixed_in_fit():
    X = pd.DataFrame({"length": [1, 1, 2, 2, 5, 9, 9, 40]})
    model = NDLClassifier().fit(X, [0, 0, 0, 1, 0, 1, 1, 1])
    assert model.cues_ == ["length in (-inf, 2]", "length in (2, inf]"]
    assert_allclose(model.predict_proba(X.assign(length=9))[:, 1], 0.75)
    assert_allclose(model.predict_proba(X[:1]), [[0.75, 0.25]])


def test_a_number_that_is_mostly_its_maximum_is_still_cut():
    X = pd.DataFrame({"flag": [0, 1, 1, 1, 1]})
    assert NDLClassifier().fit(X, X["flag"]).predict(X).tolist() == [0, 1, 1, 1, 1]
