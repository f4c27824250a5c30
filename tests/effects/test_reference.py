"""The fast code against R's tmle and against slow, literal versions of the equations."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import expit, logit

from skcausal_ling import MSMTMLE, TMLEEffect
from skcausal_ling.effects import _targeting
from skcausal_ling.effects._dependence import Dependence
from skcausal_ling.effects._results import contrast
from skcausal_ling.effects._targeting import Floored, Problem, target_plain, target_robust
from tests.effects.tables import glm, simulate

# Estimate and standard error of R tmle 2.1.1, with 1/g as the weight and as the covariate.
R_TMLE = {"weight": (0.1584679219, 0.0428172859), "covariate": (0.1568072256, 0.0424431586)}


def nuisances(n=500, seed=1):
    """A binary variable, with predictions of the outcome that are off on purpose."""
    rng = np.random.RandomState(seed)  # its stream is frozen, as the stored values need
    z = rng.normal(size=n)
    g1 = expit(0.8 * z)
    a = (rng.random_sample(n) < g1).astype(int)
    y = (rng.random_sample(n) < expit(a - z)).astype(int)
    q0, q1 = expit(0.2 - 0.5 * z), expit(0.5 - 0.5 * z)
    return pd.DataFrame({"y": y, "a": a, "z": z, "q0": q0, "q1": q1, "g1": g1})


def as_problem(d, groups=None):
    q, g = d[["q0", "q1"]].to_numpy(), np.column_stack([1 - d["g1"], d["g1"]])
    own = np.arange(len(d)), d["a"].to_numpy()
    groups = np.arange(len(d)) if groups is None else groups
    share = np.full(len(d), 1 / len(d))
    y = d["y"].to_numpy(float)
    return Problem(
        y, own[1], q[own], q, share, share / g[own], groups[:, None], (groups.max() + 1,)
    ), g


@pytest.mark.parametrize("place", ["weight", "covariate"])
def test_one_epsilon_per_arm_equals_r_tmle(place):
    problem, g = as_problem(nuisances())
    means = target_plain(problem, g if place == "covariate" else None, np.eye(2))
    effect = contrast(means.select([1, 0]))
    # R divides the variance by n - 1.
    assert_allclose(
        [effect.values[0], effect.std_error[0] * np.sqrt(500 / 499)], R_TMLE[place], 1e-6
    )


def test_both_methods_agree_with_r_tmle():
    problem, g = as_problem(nuisances())
    estimate, error = R_TMLE["covariate"]
    paper = target_plain(problem, g, np.array([[-1.0], [1.0]]))
    for means in (paper, target_robust(problem, Dependence(), np.eye(2), Floored(g, np.zeros(2)))):
        effect = contrast(means.select([1, 0]))
        assert abs(effect.values[0] - estimate) < 0.15 * error
        assert 0.98 * error < effect.std_error[0] < 1.15 * error


def irls(design, y, weights, offset=0.0):
    coef = np.zeros(design.shape[1])
    for _ in range(50):
        p = expit(offset + design @ coef)
        coef += np.linalg.solve(
            (design.T * (weights * p * (1 - p))) @ design, design.T @ (weights * (y - p))
        )
    return coef


def plain_models(X, y, variable, weights):
    """The levels, Q at each of them and g, from main-terms models of all the rows."""
    levels = sorted(X[variable].unique())
    frames = [X, *(X.assign(**{variable: level}) for level in levels)]
    rows = np.split(pd.get_dummies(pd.concat(frames), drop_first=True).to_numpy(float), len(frames))
    outcome = glm().fit(rows[0], y, weights)
    others = pd.get_dummies(X.drop(columns=variable), drop_first=True).to_numpy(float)
    g = glm().fit(others, X[variable], weights).predict_proba(others)
    return levels, np.column_stack([outcome.predict_proba(r)[:, 1] for r in rows[1:]]), g


def clustered_error(curve, weights, groups):
    sums = pd.DataFrame(curve * weights[:, None] / weights.sum()).groupby(groups).sum()
    return np.sqrt((sums**2).sum()).to_numpy()


@pytest.mark.parametrize("weighting", ["row", "group"])
@pytest.mark.parametrize("variable", ["animate", "access"])
def test_paper_method_is_equations_21_22_24_25(variable, weighting):
    X, y, groups = simulate()
    w = 1 / np.bincount(groups)[groups] if weighting == "group" else np.ones(len(y))
    levels, q, g = plain_models(X, y, variable, w)
    at = X[variable].to_numpy()[:, None] == np.array(levels, dtype=object)

    def clever(indicators):
        return (indicators / g)[:, 1:] - (indicators / g)[:, :1]

    epsilon = irls(clever(at), y, w, logit(q[at]))
    unit = np.eye(len(levels))
    targeted = np.column_stack(
        [expit(logit(q[:, k]) + clever(e) @ epsilon) for k, e in enumerate(unit)]
    )
    gain = targeted[:, 1:] - targeted[:, :1]
    psi = np.average(gain, axis=0, weights=w)
    curve = gain - psi + (y - targeted[at])[:, None] * clever(at)

    models = {"outcome_model": glm(), "propensity_model": glm()}
    fit = TMLEEffect(variable, method="paper", weighting=weighting, **models).fit(X, y, groups)
    assert_allclose(fit.summary()["estimate"], psi, atol=1e-6)
    assert_allclose(fit.summary()["std_error"], clustered_error(curve, w, groups), rtol=1e-5)
    assert_allclose(
        fit.summary()["initial_estimate"], w @ (q[:, 1:] - q[:, :1]) / w.sum(), atol=1e-6
    )


@pytest.mark.parametrize(("degree", "h"), [(2, "frequency"), (1, "uniform"), (3, lambda w: 1 / w)])
def test_marginal_structural_model_is_appendix_a33(degree, h):
    X, y, groups = simulate(1500)
    n, w = len(y), np.ones(len(y))
    values, q, g = plain_models(X, y, "length", w)
    values = np.array(values)
    at = X["length"].to_numpy()[:, None] == values
    mass = (
        h(values) if callable(h) else at.mean(axis=0) if h == "frequency" else np.ones(len(values))
    )
    phi = np.vander(values.astype(float), degree + 1, increasing=True)
    clever = (at * mass / g) @ phi  # equation 26
    targeted = expit(logit(q) + mass / g * (phi @ irls(clever, y, w, logit(q[at]))))
    theta = irls(
        np.tile(phi, (n, 1)), targeted.ravel(), np.tile(mass, n)
    )  # one row a row and value
    f = expit(phi @ theta)
    curve = ((targeted - f) * mass) @ phi + (y - targeted[at])[:, None] * clever  # equation 23
    curve = curve @ np.linalg.inv((phi.T * (mass * f * (1 - f))) @ phi)

    models = {"outcome_model": glm(), "propensity_model": glm()}
    fit = MSMTMLE("length", degree, h=h, method="paper", **models).fit(X, y, groups)
    assert_allclose(fit.summary()["estimate"], theta, atol=1e-4)
    assert_allclose(fit.summary()["std_error"], clustered_error(curve, w, groups), rtol=1e-3)
    assert_allclose(fit.curve(values)["estimate"], f, atol=1e-5)


@given(st.integers(0, 10_000), st.integers(200, 1000))
def test_mean_influence_curve_after_targeting(seed, n):
    problem, g = as_problem(nuisances(n, seed))
    paper = contrast(target_plain(problem, g, np.array([[-1.0], [1.0]])))
    assert abs(paper.influence.sum()) < 1e-9
    robust = contrast(target_robust(problem, Dependence(), np.eye(2), Floored(g, np.zeros(2))))
    assert abs(robust.influence.sum()) < 0.35 * robust.std_error[0]


def test_jackknife_equals_targeting_again_without_each_group(monkeypatch):
    monkeypatch.setattr(_targeting, "PRIOR_PRECISION", 0.0)
    d = nuisances(2000)
    groups = np.random.default_rng(0).choice(15, 2000, p=np.arange(1, 16) / 120)

    def means(rows):
        problem, g = as_problem(d[rows], groups[rows])
        return target_robust(problem, Dependence(), np.eye(2), Floored(g, np.zeros(2)))

    whole = means(groups >= 0)
    slow = np.array([whole.values - means(groups != k).values for k in range(15)])
    assert_allclose(whole.influence, slow, atol=0.03 * np.abs(slow).max())
