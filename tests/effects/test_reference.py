"""The fast code against R's tmle and against slow, literal versions of the equations."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, logit
from sklearn.base import BaseEstimator, ClassifierMixin

from skcausal_ling import MSMTMLE, TMLEEffect
from skcausal_ling.effects._setting import Setting
from skcausal_ling.effects._weights import InversePropensities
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


class Given(ClassifierMixin, BaseEstimator):
    """The predictions of `nuisances`: of the outcome from a and z, or of a from z."""

    def fit(self, X, y, sample_weight=None):
        self.classes_ = np.unique(y)
        return self

    def predict_proba(self, X):
        z = X[:, -1]  # a's column marks its rarer level, which is 0
        p = expit(0.8 * z if X.shape[1] == 1 else 0.5 - 0.3 * X[:, 0] - 0.5 * z)
        return np.column_stack([1 - p, p])


def fit_given(method):
    d = nuisances()
    effect = TMLEEffect("a", outcome_model=Given(), propensity_model=Given(), method=method)
    return effect.fit(d[["a", "z"]], d["y"])


@pytest.mark.parametrize("place", ["weight", "covariate"])
def test_one_epsilon_per_arm_equals_r_tmle(place):
    inquiry = fit_given("paper")._analysis.inquiry("a")
    level, inverse, population = inquiry.level, 1 / inquiry.g, inquiry.population
    balance = population * inverse[np.arange(len(level)), level]
    covariate = inverse if place == "covariate" else np.ones_like(inverse)
    weights = InversePropensities(level, balance, covariate, np.eye(2))
    targeted = inquiry.targeter.estimate(
        [Setting("a", inquiry.variable.encoded)], population, weights
    )
    effect = targeted.means[0].map(np.array([[-1.0, 1.0]]))
    # R divides the variance by n - 1.
    assert_allclose(
        [effect.values[0], effect.std_error[0] * np.sqrt(500 / 499)], R_TMLE[place], 1e-6
    )


@pytest.mark.parametrize(("method", "distance"), [("paper", 0.15), ("robust", 0.3)])
def test_both_methods_agree_with_r_tmle(method, distance):
    estimate, error = R_TMLE["covariate"]
    row = fit_given(method).summary().iloc[0]
    assert abs(row["estimate"] - estimate) < distance * error
    assert 0.95 * error < row["std_error"] < 1.15 * error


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
