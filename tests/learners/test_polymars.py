import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression

from skcausal_ling.learners import PolyMARSClassifier, _blocks
from skcausal_ling.learners._stepwise import fit_terms


def plain_derivatives(basis, counts, coef, alpha):
    """The penalised likelihood's gradient and information, row by row."""
    m = coef.shape[1]
    deviations = (np.eye(m + 1) - 1 / (m + 1))[:, 1:] if m > 1 else np.eye(1)
    information = np.kron(np.diag([1e-6] + [alpha] * (len(coef) - 1)), deviations.T @ deviations)
    gradient = -information @ coef.ravel()
    for x, row in zip(basis, counts, strict=True):
        p = softmax(np.append(0, x @ coef))[1:]
        gradient += np.kron(x, row[1:] - row.sum() * p)
        information += row.sum() * np.kron(np.outer(x, x), np.diag(p) - np.outer(p, p))
    return gradient, information


@given(st.integers(0, 10**6), st.integers(1, 3))
def test_statistics_equal_their_definitions(seed, m):
    rng = np.random.default_rng(seed)
    columns = np.column_stack([np.ones(80), rng.normal(size=(80, 4))])
    counts = rng.poisson(1.5, (80, m + 1)) + np.eye(m + 1)[0]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_blocks, "_BLOCK_CELLS", 1)
        fit = fit_terms(columns[:, :3], counts, 0.7, np.zeros((3, m)))
        scores = fit.score_statistics(lambda rows: columns[rows, 3:], 2)
    gradient, information = plain_derivatives(columns[:, :3], counts, fit.coef, 0.7)
    covariance = np.linalg.inv(information)
    assert gradient @ covariance @ gradient < 1e-4
    wald = fit.coef[2] @ np.linalg.solve(covariance[-m:, -m:], fit.coef[2])
    assert fit.wald_statistics()[2] == pytest.approx(wald)
    padded = np.vstack([fit.coef, np.zeros(m)])
    gradient, information = plain_derivatives(columns[:, [0, 1, 2, 4]], counts, padded, 0.7)
    rao = gradient[-m:] @ np.linalg.inv(information)[-m:, -m:] @ gradient[-m:]
    assert scores[1] == pytest.approx(rao)


@pytest.fixture(scope="module")
def bent():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "length": rng.integers(1, 11, 6000),
            "mode": rng.choice(["spoken", "written"], 6000, p=[0.6, 0.4]),
            "pronoun": rng.random(6000) < 0.4,
            "noise": rng.integers(5, size=6000),
        }
    )
    truth = expit(
        (X["length"] - 6).clip(0) - 2 + 2.5 * ((X["mode"] == "written") & X["pronoun"])
    ).to_numpy()
    return X, rng.random(6000) < truth, truth


def test_finds_a_planted_hinge_and_interaction(bent):
    X, y, truth = bent
    model = PolyMARSClassifier(penalty=np.log(len(y))).fit(X, y)
    coefficients = model.summary()[True]
    assert coefficients["max(length - 6, 0)"] == pytest.approx(1, abs=0.15)
    assert coefficients["mode=written * pronoun=True"] == pytest.approx(2.5, abs=0.4)
    assert {"mode=written", "pronoun=True"} <= set(coefficients.index)
    assert not coefficients.index.str.contains("noise").any()
    assert np.abs(model.predict_proba(X)[:, 1] - truth).mean() < 0.02


def test_limits_on_the_model(bent):
    X, y, _ = bent
    assert max(map(len, PolyMARSClassifier(interactions=False).fit(X, y).terms_)) == 1
    assert len(PolyMARSClassifier(max_terms=3).fit(X, y).terms_) == 3


def test_without_selection_it_is_logistic_regression(bent):
    X, y, _ = bent
    X = (X[["mode", "pronoun"]] == ["written", True]).astype(bool)
    ours = PolyMARSClassifier(penalty=0, interactions=False, alpha=20).fit(X, y)
    theirs = LogisticRegression(C=1 / 20, tol=1e-8).fit(X, y)
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-3)


def test_separable_classes_keep_finite_coefficients():
    X = np.arange(90.0)[:, None] * 1e9
    y = np.repeat([0, 1, 2], 30)
    model = PolyMARSClassifier().fit(X, y)
    assert model.score(X, y) > 0.95
    assert np.abs(model.coef_).max() < 20
