"""Small tables with a known truth."""

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from skcausal_ling.learners import RidgeLogisticClassifier, RidgeRegressor


def log_odds(X):
    access = X["access"].map({"given": 0.0, "known": 0.5, "new": 1.0}).astype(float)
    return (
        1.0 * (X["animate"] == "yes") + access - 1.2 * X["z"] - 0.7 * np.log(X["length"])
    ).to_numpy()


def simulate(n=600, seed=0, n_groups=60):
    """X, y and groups. ``z`` confounds the other three columns."""
    rng = np.random.default_rng(seed)
    z = rng.normal(size=n)
    X = pd.DataFrame(
        {
            "animate": np.where(rng.random(n) < expit(0.9 * z), "yes", "no"),
            "access": np.array(["given", "known", "new"])[
                np.digitize(0.8 * z + rng.logistic(size=n), [-0.7, 0.7])
            ],
            "length": 1 + rng.binomial(5, expit(0.5 * z - 0.7)),
            "z": z,
        }
    )
    return X, (rng.random(n) < expit(log_odds(X))).astype(int), rng.integers(n_groups, size=n)


def true_probability(X, **setting):
    return expit(log_odds(X.assign(**setting))).mean()


def quick():
    """Options for a fast fit."""
    return {
        "outcome_model": RidgeLogisticClassifier(),
        "propensity_model": RidgeLogisticClassifier(),
    }


def ridge(numeric=False):
    """Options for a fast fit with the default weights."""
    return {"outcome_model": RidgeRegressor() if numeric else RidgeLogisticClassifier(), "cv": 3}


def near(row, truth):
    return abs(row["estimate"] - truth) < 3 * row["std_error"]


def glm():
    return LogisticRegression(C=1e7, solver="newton-cholesky", tol=1e-12)
