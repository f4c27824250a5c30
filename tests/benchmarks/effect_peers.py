"""Other libraries' estimates of a variable's effect. Runs in the peers' own environment.

As a script it reads a CSV table (with a column ``y``, and maybe ``group``) and prints the interval
for every two-level variable, by the peers named or else by both.
"""

import contextlib
import io
import sys
import warnings

import pandas as pd
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.linear_model import LogisticRegression

FOLDS = 5


def cheap_learners(kind=LGBMClassifier):
    """An outcome model and a propensity model."""
    trees = kind(num_leaves=8, n_jobs=1, verbose=-1, random_state=0)
    return trees, LogisticRegression(max_iter=1000)


def numeric(table, variable):
    """The table with indicators for the other factors, and the variable coded in sorted order."""
    others = pd.get_dummies(table.drop(columns=variable), drop_first=True, dtype=float)
    covariates = [c for c in others if c not in ("y", "group")]
    return others.assign(a=pd.factorize(table[variable], sort=True)[0]), covariates


def cleverly(table, variable, learners=None):
    """With its own defaults if no learners are given."""
    from cleverly.estimators import TMLE

    data, covariates = numeric(table, variable)
    options = {}
    if learners:
        options = {"outcome_learner": learners[0], "treatment_learner": learners[1]}
        options |= {"n_folds": FOLDS, "estimands": "ate"}
    fit = TMLE(random_state=0, **options).fit(
        data, outcome="y", treatment="a", covariates=covariates, id="group"
    )
    result = fit.single()
    if data["a"].max() == 1:
        return result["ate"].psi, *result["ate"].ci


def doubleml(table, variable, learners):
    from doubleml import DoubleMLAPOS, DoubleMLData, DoubleMLIRM

    data, covariates = numeric(table, variable)
    if data["a"].max() > 1:  # its estimator for more levels takes no clusters
        levels = sorted(data["a"].unique())
        data = DoubleMLData(data, "y", "a", covariates)
        DoubleMLAPOS(data, *learners, levels, n_folds=FOLDS).fit().causal_contrast(0)
        return None
    data = DoubleMLData(
        data, "y", "a", covariates, cluster_cols="group" if "group" in data else None
    )
    fit = DoubleMLIRM(data, *learners, n_folds=FOLDS).fit()
    return fit.coef[0], *fit.confint().iloc[0]


def main():
    import numpy as np

    np.random.seed(0)  # noqa: NPY002  (DoubleML draws its folds from the global state)
    warnings.simplefilter("ignore")
    table = pd.read_csv(sys.stdin)
    peers = {"cleverly": cleverly, "DoubleML": doubleml}
    kind = LGBMClassifier if table["y"].nunique() == 2 else LGBMRegressor
    for variable in table.select_dtypes(exclude="number"):
        levels = sorted(table[variable].unique())
        if len(levels) == 2:
            for name in sys.argv[1:] or peers:
                with contextlib.redirect_stdout(io.StringIO()):
                    interval = peers[name](table, variable, cheap_learners(kind))
                print(name, variable, levels[1], levels[0], *interval, sep=",")


if __name__ == "__main__":
    main()
