"""The solver, against dense linear algebra and scikit-learn."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression

from skcausal_ling.learners import Design, fit_glm, indicators


def make_design(rng, n=400, p=4, levels=(7, 30, 12), order="C", **options):
    dense = np.asarray(rng.normal(size=(n, p)), order=order)
    dense[:, :1] = 1
    parts = [
        indicators(rng.integers(-1, k, n), k, rng.normal(size=n) if i == 2 else None)
        for i, k in enumerate(levels)
    ]
    design = Design(dense, sparse.hstack(parts) if parts else None, **options)
    return design, np.hstack([dense, *(part.toarray() for part in parts)])


@pytest.mark.parametrize("levels", [(), (20,), (7, 30, 12), (500, 3)])
@pytest.mark.parametrize(("p", "order"), [(0, "C"), (1, "C"), (5, "C"), (5, "F")])
def test_factor_equals_dense_algebra(levels, p, order):
    rng = np.random.default_rng(0)
    design, X = make_design(rng, p=p, levels=levels, order=order)
    weights, penalty = rng.random(len(X)), rng.random(X.shape[1]) + 0.1
    H = X.T @ (weights[:, None] * X) + np.diag(penalty)
    factor, rhs = design.factorize(weights, penalty), rng.normal(size=(X.shape[1], 3))
    assert len(design.diagonal) >= max(levels, default=0)
    assert_allclose(design @ rhs, X @ rhs, atol=1e-10)
    assert_allclose(design.rmatvec(weights), X.T @ weights, atol=1e-10)
    assert_allclose(factor.solve(rhs), np.linalg.solve(H, rhs), atol=1e-8)
    assert_allclose(factor.solve(rhs[:, 0]), np.linalg.solve(H, rhs[:, 0]), atol=1e-8)
    assert_allclose(factor.inverse_diagonal(), np.linalg.inv(H).diagonal())
    assert_allclose(factor.row_variances(), (X @ np.linalg.inv(H) @ X.T).diagonal(), atol=1e-10)
    assert factor.logdet == pytest.approx(np.linalg.slogdet(H)[1])


def test_rare_levels_are_solved_exactly_and_their_variances_nearly():
    rng = np.random.default_rng(1)
    design, X = make_design(rng, levels=(150, 200), max_coupled=10)
    weights, rhs = np.full(len(X), 0.2), rng.normal(size=(X.shape[1], 2)) * [1, 0]
    H = 0.2 * X.T @ X + np.eye(X.shape[1])
    factor = design.factorize(weights, 1.0)
    assert_allclose(factor.solve(rhs), np.linalg.solve(H, rhs), atol=1e-6)
    assert factor.inverse_diagonal().sum() == pytest.approx(np.linalg.inv(H).trace(), rel=0.05)


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("options", [{}, {"p": 60}, {"max_coupled": 3}])
def test_fit_equals_scikit_learn(n_classes, options):
    rng = np.random.default_rng(2)
    design, X = make_design(rng, **options)
    p = softmax(X @ rng.normal(size=(X.shape[1], n_classes)) / 2, axis=1)
    y, weights = (rng.random((len(X), 1)) > p.cumsum(axis=1)).sum(axis=1), rng.random(len(X))
    peer = LogisticRegression(C=2, fit_intercept=False, solver="newton-cg", tol=1e-10)
    expected = peer.fit(X, y, weights).coef_.T.squeeze()
    family, y = ("binomial", y) if n_classes == 2 else ("multinomial", np.eye(n_classes)[y])
    fit = fit_glm(design, y, weights, family=family, penalty=0.5)
    assert_allclose(fit.coef, expected, atol=1e-5)


def test_no_penalty_with_wild_units_a_copy_and_an_empty_column():
    rng = np.random.default_rng(3)
    x, offset = rng.normal(size=(200, 3)), rng.normal(size=200)
    shares = expit(x @ [1, -1, 0.5] + offset)
    X = np.column_stack([x * [1e-9, 1, 1e9], x[:, 1], np.zeros(200)])
    fit = fit_glm(Design(X), shares, penalty=0, offset=offset)
    assert_allclose(expit(fit.eta), shares, atol=1e-9)


def test_separation_ends_with_finite_coefficients():
    x = np.linspace(-1, 1, 20)[:, None]
    fit = fit_glm(Design(x), x[:, 0] > 0, penalty=0, offset=-50 * x[:, 0])
    assert np.isfinite(fit.coef).all()
    assert fit.loss < 1e-8


@pytest.mark.parametrize("family", ["gaussian", "binomial", "multinomial"])
def test_blocks_find_their_variances(family):
    rng = np.random.default_rng(4)
    n, levels = 12_000, (200, 100)
    design, X = make_design(rng, n, 1, levels)
    blocks = np.repeat([0, 1, 2], [1, *levels])
    effects = rng.normal(size=(301, 3)) * np.array([0, 1.0, 0.4])[blocks, None]
    y = {
        "gaussian": X @ effects[:, 0] + 2 * rng.normal(size=n),
        "binomial": rng.random(n) < expit(X @ effects[:, 0]),
        "multinomial": rng.multinomial(1, softmax(X @ effects, axis=1)),
    }[family]
    fit = fit_glm(design, y, family=family, penalty=np.where(blocks, 4, 0), blocks=blocks)
    assert_allclose(fit.penalty[[1, -1]] ** -0.5, [1, 0.4], rtol=0.2)
    assert fit.scale == pytest.approx(4 if family == "gaussian" else 1, rel=0.05)
