import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from skcausal_ling.report._regression import logistic_regression


@pytest.mark.parametrize("clustered", [False, True])
def test_equals_a_plain_regression(data, clustered):
    X, y = data[0], (data[1] == "PP").to_numpy()
    groups = pd.factorize(X["speaker"])[0] if clustered else None
    found = logistic_regression(X[["animacy", "length"]], y, groups, {"animacy": "animate"}, 0.95)

    design = np.column_stack([np.ones(len(y)), X["animacy"] == "inanimate", X["length"]])
    coef = LogisticRegression(C=1e12, fit_intercept=False, tol=1e-10).fit(design, y).coef_[0]
    p = expit(design @ coef)
    covariance, margin = np.linalg.inv((design.T * p * (1 - p)) @ design), stats.norm.ppf(0.975)
    if clustered:
        sums = pd.DataFrame(design * (y - p)[:, None]).groupby(groups).sum().to_numpy()
        covariance = covariance @ sums.T @ sums @ covariance * 40 / 39
        margin = stats.t.ppf(0.975, 39)
    np.testing.assert_allclose(found["odds_ratio"], np.exp(coef[1:]), rtol=1e-4)
    high = np.exp(coef + margin * np.sqrt(np.diag(covariance)))
    np.testing.assert_allclose(found["or_high"], high[1:], rtol=1e-4)

    def marginal(coef):
        rest = coef[0] + coef[2] * X["length"]
        return np.mean(expit(rest + coef[1]) - expit(rest))

    gradient = optimize.approx_fprime(coef, marginal)
    expected = marginal(coef) + np.array([0, margin]) * np.sqrt(gradient @ covariance @ gradient)
    np.testing.assert_allclose(found[["estimate", "ci_high"]].iloc[0], expected, rtol=1e-4)


def test_aliased_terms_get_no_number_and_gaps_do_no_harm(data):
    X = data[0][["genre", "genre_again", "animacy", "length", "line"]].copy()
    X.loc[::7, ["animacy", "length"]] = np.nan
    references = {"genre": "news", "animacy": "animate"}
    found = logistic_regression(X, (data[1] == "PP").to_numpy(), None, references, 0.95)
    odds = found.set_index("variable")["odds_ratio"]
    assert np.isnan(odds["genre"])
    assert odds["length"] < 1 < odds["animacy"]
