"""The learners beside R's SuperLearner, polspline and glmmTMB.

Every comparison is per core, on the dative table with folds that keep speakers apart.
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss
from sklearn.model_selection import PredefinedSplit, StratifiedGroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from skcausal_ling.datasets import fetch_dative
from skcausal_ling.learners import (
    MixedEffectsClassifier,
    PolyMARSClassifier,
    SuperLearnerClassifier,
)
from tests.benchmarks.harness import Row, data_dir, time_python, time_r
from tests.learners import mixed_models

R_SETUP = """
library(SuperLearner); library(polspline); set.seed(0)
d <- read.csv("{path}", stringsAsFactors = TRUE)
y <- d$y; X <- d[setdiff(names(d), c("y", "fold"))]; M <- model.matrix(~ ., X)[, -1]
log_loss <- function(p) -mean(log(pmax(ifelse(y == 1, p, 1 - p), 1e-15)))
"""
# As in our cv_predictions_, each fold is scored with weights from the other folds.
R_SUPER_LEARNER = """
fit <- SuperLearner(y, X, family = binomial(),
    SL.library = c("SL.glm", "SL.rpart", "SL.randomForest", "SL.polymars"),
    cvControl = list(V = 10, validRows = split(seq_along(y), d$fold)))
p <- numeric(length(y))
for (test in fit$validRows) {
    weights <- nnls::nnls(fit$Z[-test, ], y[-test])$x
    p[test] <- fit$Z[test, ] %*% weights / sum(weights)
}
result <- log_loss(p)
"""
R_POLYCLASS = """
p <- numeric(length(y))
for (test in split(seq_along(y), d$fold %% 5))
    p[test] <- ppolyclass(cov = M[test, ], fit = polyclass(y[-test], M[-test, ]))[, 2]
result <- log_loss(p)
"""


def table(size):
    """The dative table with outcome ``y`` and ten folds; a tenth of it; or ten noisy copies."""
    dative = fetch_dative()
    frame = dative.data.assign(y=(dative.target == "PP").astype(int), fold=0)
    folds = StratifiedGroupKFold(10, shuffle=True, random_state=0)
    for number, (_, test) in enumerate(folds.split(frame, frame["y"], dative.groups)):
        frame.loc[test, "fold"] = number
    if size == "small":
        return frame.sample(frac=0.1, random_state=0, ignore_index=True)
    if size == "large":
        # A tenth of the cells are swapped, so that the copies are not mere repeats.
        frame, rng = pd.concat([frame] * 10, ignore_index=True), np.random.default_rng(0)
        for name in dative.data:
            rows = np.flatnonzero(rng.random(len(frame)) < 0.1)
            frame.loc[rows, name] = frame[name].to_numpy()[rng.permutation(rows)]
    return frame


def load(size):
    frame = table(size)
    return frame.drop(columns=["y", "fold"]), frame["y"], frame["fold"].to_numpy()


def paper_ensemble(X, y, fold, in_pipeline):
    model = SuperLearnerClassifier("paper", cv=PredefinedSplit(fold), random_state=0)
    (make_pipeline(FunctionTransformer(), model) if in_pipeline else model).fit(X, y)
    return [log_loss(y, model.cv_predictions_)]


def heldout_loss(build, X, y, fold, n_folds=5):
    """Log loss over outer folds; ``build`` makes a model from its inner folds."""
    p = np.empty(len(y))
    for train, test in PredefinedSplit(fold % n_folds).split():
        inner = PredefinedSplit(np.unique(fold[train], return_inverse=True)[1] % 4)
        model = build(inner).fit(X.iloc[train], y.iloc[train])
        p[test] = model.predict_proba(X.iloc[test])[:, 1]
    return [log_loss(y, p)]


def polymars_loss(X, y, fold):
    return heldout_loss(lambda _: PolyMARSClassifier(), X, y, fold)


def ours(size, call):
    setup = f"""
        import lightgbm
        from tests.benchmarks.bench_learners import *
        data = load({size!r})
    """
    return time_python(setup, f"result = {call}")


def in_r(size, job):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "dative.csv")
        table(size).to_csv(path, index=False)
        return time_r(R_SETUP.format(path=path.as_posix()), job)


def row(job, interface, size, mine, peer_name, peer):
    """A row that gives the held-out loss of both."""
    note = f"log loss {mine.result[0]:.4f} against {peer.result[0]:.4f}"
    return Row(job, interface, size, mine, peer_name, peer, True, note)


def against_r(size):
    mine = ours(size, "polymars_loss(*data)")
    job = "Super learner, the paper's library"
    if size == "large":  # R is too slow to wait for
        yield Row("PolyMARS, 5 fits", "estimator", size, mine, per_core=True)
        yield Row(job, "estimator", size, ours(size, "paper_ensemble(*data, False)"), per_core=True)
        return
    polyclass = in_r(size, R_POLYCLASS)
    yield row("PolyMARS, 5 fits", "estimator", size, mine, "R polyclass", polyclass)
    peer = in_r(size, R_SUPER_LEARNER)
    for interface in ("estimator", "Pipeline"):
        mine = ours(size, f"paper_ensemble(*data, {interface == 'Pipeline'})")
        yield row(job, interface, size, mine, "R SuperLearner", peer)
    mine = ours(
        size, "heldout_loss(lambda cv: SuperLearnerClassifier(cv=cv, random_state=0), *data, 10)"
    )
    job = "Super learner, the default library, refitted in 10 outer folds"
    yield row(job, "estimator", size, mine, "R SuperLearner", peer)


def mixed_table(size):
    """The dative table with speakers and verbs; a tenth of it; or ten copies with new speakers."""
    X, y, model = mixed_models.dative(data_dir())
    X = X.assign(y=y.astype(int))
    if size == "small":
        X = X.sample(frac=0.1, random_state=0)
    if size == "large":
        X = pd.concat([X.assign(Speaker=X["Speaker"] + f"-{k}") for k in range(10)])
        X["y"] ^= np.random.default_rng(0).random(len(X)) < 0.02
    return X.drop(columns="y"), X["y"], model


def mixed_model(X, y, model):
    return MixedEffectsClassifier(**model).fit(X, y)


def against_glmmtmb(size):
    X, y, model = mixed_table(size)
    setup = f"from tests.benchmarks.bench_learners import *\nX, y, model = mixed_table({size!r})"
    mine = time_python(setup, "result = [mixed_model(X, y, model).aic_]")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "dative.csv")
        X.assign(y=y).to_csv(path, index=False)
        setup = f'library(glmmTMB); d <- read.csv("{path.as_posix()}", stringsAsFactors = TRUE)'
        peer = time_r(
            setup, f"result <- AIC(glmmTMB({mixed_models.formula(X, model)}, d, binomial))"
        )
    note = f"AIC {mine.result[0]:.2f} against {peer.result[0]:.2f}"
    yield Row(
        "Mixed model, speakers and verbs", "estimator", size, mine, "R glmmTMB", peer, True, note
    )


def run(sizes):
    for size in sizes:
        yield from against_glmmtmb(size)
        yield from against_r(size)
