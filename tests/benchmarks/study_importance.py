"""How often importance intervals cover the truth, and distances raise a false alarm.

    python -m tests.benchmarks.study_importance [DRAWS] [NAME ...]

Whole speakers are drawn from the dative table, and the outcome from a model of all pairwise
interactions that leaves out the columns in ``IDLE``. Each draw also gets a column of 100 random
words and a random property of its speakers, which have no effect either.
"""

import sys

import numpy as np
import pandas as pd
from scipy.special import expit, softmax
from sklearn.linear_model import LinearRegression, LogisticRegression

from skcausal_ling.datasets import fetch_dative
from skcausal_ling.effects._distances import subgroup_distances
from skcausal_ling.effects._importance import importance
from skcausal_ling.roles import assign_roles
from tests.benchmarks.designs import MASS, NODES, Design, Terms, as_text, design, fitted_truth

IDLE = ["DefinOfRec", "AccessOfTheme"]
FEW = ["LengthOfTheme", "PronomOfRec", "PronomOfTheme", "AnimacyOfRec", "DefinOfTheme", *IDLE]
GROUP_SD = 0.5


def outcomes(kind, score):
    """The possible values of the outcome, a row each, and their chances given the score."""
    if kind == "binary":
        return np.array([[0], [1]]), np.stack([expit(-score), expit(score)], axis=-1)
    if kind == "multiclass":
        return np.eye(3), softmax(np.stack([0 * score, score, -0.5 * score - 1], axis=-1), axis=-1)
    cuts = np.array([-3, -2, -0.5, 1]) if kind == "ordinal" else np.linspace(-12, 12, 49)
    chances = np.diff(expit(cuts - score[..., None]), prepend=0, append=1)
    return np.arange(len(cuts) + 1)[:, None], chances


def true_importance(rows, score, kind, exact):
    """Each column's importance in the population, to the best model of all pairwise interactions.

    If ``exact``, the best prediction is the mean of the rows that agree in all columns. That is a
    harsh truth: a row that is unique in the table gives the left-out column away.
    """
    values, chances = outcomes(kind, score[:, None] + GROUP_SD * NODES)
    chances = np.average(chances, axis=1, weights=MASS)
    means = pd.DataFrame(chances @ values)
    variance = (chances @ values**2).mean(axis=0).sum() - (means.mean() ** 2).sum()

    def error(columns):
        terms, n_labels = Terms(columns)(columns), len(values)
        if exact:
            best = means.groupby([columns[c] for c in columns]).transform("mean")
        elif kind in ("ordinal", "numeric"):
            best = LinearRegression().fit(terms, means).predict(terms)
        else:
            model = LogisticRegression(C=100, solver="newton-cholesky")
            labels = np.arange(n_labels).repeat(len(rows))
            model.fit(np.tile(terms, (n_labels, 1)), labels, chances.T.ravel())
            best = model.predict_proba(terms) @ values
        return ((means - best) ** 2).mean().sum() / variance

    real = rows.drop(columns=IDLE)
    return pd.Series({name: error(rows.drop(columns=name)) for name in real}) - error(rows)


def study_importance(draws, kind="binary", columns=None, n_groups=None):
    data = fetch_dative()
    rows, speakers = as_text(data.data[columns or list(data.data)]), pd.Series(data.groups)
    logit = fitted_truth(rows.drop(columns=IDLE), data.target == "PP", speakers)
    population = Design(rows, logit, speakers, n_groups)
    tables = []
    for seed in range(draws):
        rng = np.random.default_rng(seed)
        X, groups = population.sample(rng)
        chances = outcomes(kind, logit(X) + population.noise(rng, X, groups))[1]
        y = (chances.cumsum(axis=1) < rng.random((len(X), 1))).sum(axis=1)
        X["Word"] = [f"w{k}" for k in rng.integers(100, size=len(X))]
        X["Sex"] = rng.choice(["f", "m"], groups.max() + 1)[groups]
        tables.append(importance(assign_roles(X, y, groups=groups, outcome_type=kind)))
    found = pd.concat(tables, ignore_index=True)
    idle = found[~found["variable"].isin(rows.columns.difference(IDLE))]
    lines = [f"idle columns reach zero {share(idle['ci_low'] == 0, idle)}"]
    for exact in (False, True) if columns else (False,):
        true = found["variable"].map(true_importance(rows, logit(rows), kind, exact)).dropna()
        real = found.loc[true.index]
        covers = true.between(real["ci_low"], real["ci_high"])
        lines.append(f"{'exact' if exact else 'pairwise'} truth covered {share(covers, real)}")
    return "; ".join(lines)


def share(hits, rows):
    rates = hits.groupby(rows["variable"]).mean()
    return f"{rates.mean():.3f} (worst {rates.min():.2f}, {rates.idxmin()})"


def study_distances(draws, name, change=0.0):
    """Speakers are dealt to three varieties, whose rates differ. ``change`` alters one grammar."""
    population, alarms = design(name), []
    for seed in range(draws):
        rng = np.random.default_rng(seed)
        X, groups = population.sample(rng)
        speakers = groups.reshape(len(X), -1)[:, 0]
        variety = rng.permutation(np.arange(speakers.max() + 1) % 3)[speakers]
        score = population.logit(X) + population.noise(rng, X, groups) + 0.5 * variety
        score += change * (variety == 0) * (X["PronomOfRec"] == "pronominal").to_numpy()
        X, y = X.assign(Variety=np.array(list("abc"))[variety]), rng.random(len(X)) < expit(score)
        found = subgroup_distances(assign_roles(X, y, groups=groups, by="Variety"))
        alarms.append(found[found["subgroup_a"] == "a"] if change else found)
    found = pd.concat(alarms)
    rates = (found["p_value"] < 0.05).groupby(found["comparison"], sort=False).mean()
    return "p < .05: " + ", ".join(f"{name} {rate:.3f}" for name, rate in rates.items())


STUDIES = {
    "dative": study_importance,
    "122-speakers": lambda draws: study_importance(draws, n_groups=122),
    **{
        kind: lambda draws, kind=kind: study_importance(draws, kind, FEW)
        for kind in ("binary", "multiclass", "ordinal", "numeric")
    },
    **{
        f"distances-{name}": lambda draws, name=name: study_distances(draws, name)
        for name in ("dative", "slopes", "crossed")
    },
    "distances-changed": lambda draws: study_distances(draws, "dative", 3.0),
}

if __name__ == "__main__":
    for name in sys.argv[2:] or STUDIES:
        print(name, STUDIES[name](int(sys.argv[1]) if sys.argv[1:] else 100), flush=True)
