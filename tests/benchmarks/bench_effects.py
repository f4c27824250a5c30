"""The effect estimators beside cleverly, DoubleML and R's tmle."""

import tempfile
from pathlib import Path

import numpy as np

from skcausal_ling.datasets import fetch_dative
from tests.benchmarks.harness import Row, peer_python, ratio, time_python, time_r

ROWS = {"small": 400, "usual": 3263, "large": 32_630}

READ = """
import warnings; warnings.simplefilter("ignore")
import pandas as pd
from tests.benchmarks import effect_peers as peers
table = pd.read_csv({path!r})
X, y, groups = table.drop(columns=["y", "group"]), table["y"], table["group"]
factors = list(X.select_dtypes(exclude="number"))
"""
OURS = """
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from skcausal_ling import MSMTMLE, TMLEEffect, VariableEffects
same = dict(zip(["outcome_model", "propensity_model"], peers.cheap_learners()), cv=peers.FOLDS)
"""
PEERS = "import cleverly.estimators, doubleml"
R_TMLE = """
covariates <- d[setdiff(names(d), c("y", "group", "AnimacyOfRec"))]
W <- as.data.frame(model.matrix(~., covariates)[, -1])
fit <- tmle(d$y, as.integer(d$AnimacyOfRec == "inanimate"), W, family = "binomial", id = d$group,
            Q.SL.library = "SL.glm", g.SL.library = "SL.glm", V.Q = 5, V.g = 5)
"""


def write_table(folder, n_rows):
    """The dative table or, at other sizes, rows drawn from it with some cells drawn anew, so that
    a large table is not just a small one repeated."""
    dative = fetch_dative()
    table = dative.data.assign(y=(dative.target == "PP").astype(int))
    groups = dative.groups.factorize()[0]
    if n_rows != len(table):
        rng = np.random.default_rng(0)
        table = table.take(rng.integers(len(table), size=n_rows)).reset_index(drop=True)
        for name in dative.data:
            anew = rng.random(n_rows) < 0.1
            table[name] = table[name].mask(anew, rng.permutation(table[name].to_numpy()))
        groups = rng.integers(n_rows // 3, size=n_rows)
    path = Path(folder) / f"{n_rows}.csv"
    table.assign(group=groups).to_csv(path, index=False)
    return str(path)


def compare(job, interface, size, ours, name, peer, least):
    met = ratio(peer, ours, per_core=True) >= least
    return Row(job, interface, size, ours, name, peer, True, f">= {least}x", met)


def against_peers(size, path):
    read = READ.format(path=path)

    def ours(job):
        return time_python(read + OURS, job)

    def peer(job):
        return time_python(read + PEERS, job, peer_python())

    everything = ours("VariableEffects(n_jobs=2).fit(X, y, groups).summary()")
    target = ("about 10 s", everything.seconds <= 10) if size == "usual" else ("", None)
    yield Row("All 12 variables, two jobs", "estimator", size, everything, "", None, False, *target)
    step = "VariableEffects(group_column='group')"
    piped = f"make_pipeline(FunctionTransformer(), {step}).fit(table.drop(columns='y'), y)"
    yield Row("All 12 variables", "Pipeline", size, ours(piped))
    search = f"GridSearchCV({step}, {{'cv': [3, 5]}}, cv=GroupKFold(2))"
    searched = ours(f"{search}.fit(table.drop(columns='y'), y, groups=groups)")
    yield Row("All 12 variables, 5 fits", "grid search", size, searched)
    if size == "usual":
        job = "All 12 variables, against one of the peer's 10, both with their defaults"
        mine = ours("VariableEffects().fit(X, y, groups).summary()")
        theirs = peer("peers.cleverly(table, 'AnimacyOfRec')")
        yield compare(job, "estimator", size, mine, "cleverly", theirs, 10)

    mine = ours("VariableEffects(factors, **same).fit(X, y, groups).summary()")
    # DoubleML fails on the small table, where a rare level has one outcome only.
    for name in ("cleverly",) if size == "small" else ("cleverly", "DoubleML"):
        theirs = peer(f"for v in factors: peers.{name.lower()}(table, v, peers.cheap_learners())")
        yield compare("10 factors, same learners", "estimator", size, mine, name, theirs, 5)
    mine = ours("TMLEEffect('AnimacyOfRec', **same).fit(X, y, groups).summary()")
    theirs = peer("peers.cleverly(table, 'AnimacyOfRec', peers.cheap_learners())")
    yield compare("One factor, same learners", "estimator", size, mine, "cleverly", theirs, 2)
    glm = "LogisticRegression(C=1e8, solver='newton-cholesky')"
    models = f"outcome_model={glm}, propensity_model={glm}"
    mine = ours(f"TMLEEffect('AnimacyOfRec', {models}).fit(X, y, groups).summary()")
    theirs = time_r(f"library(tmle); d <- read.csv('{path}')", R_TMLE)
    yield compare("One factor, logistic models", "estimator", size, mine, "R tmle", theirs, 2)


def at_scale(folder):
    fit = "VariableEffects(n_jobs=2).fit(X, y, groups).summary()"
    for n_rows in (100_000, 1_000_000):
        timing = time_python(READ.format(path=write_table(folder, n_rows)) + OURS, fit)
        target = "about 5 min, under 4 GB", timing.seconds <= 300 and timing.peak_mb < 4096
        job = "All 12 variables, two jobs", "estimator", f"{n_rows:,} rows"
        yield Row(*job, timing, "", None, False, *(target if n_rows == 1_000_000 else ("", None)))
    read = READ.format(path=write_table(folder, ROWS["large"])) + OURS
    read += "import numpy as np; rng = np.random.default_rng(0)\n"
    extras = {
        "a 500-level verb": "X['Verb'] = (rng.zipf(1.2, len(X)) % 500).astype(str)",
        "a 200-value length": "X['Length'] = 1 + rng.geometric(0.02, len(X)) % 200",
    }
    for label, extra in extras.items():
        yield Row(f"And {label}, two jobs", "estimator", "large", time_python(read + extra, fit))


def run(sizes):
    with tempfile.TemporaryDirectory() as folder:
        for size in sizes:
            yield from against_peers(size, write_table(folder, ROWS[size]))
        if "large" in sizes:
            yield from at_scale(folder)
