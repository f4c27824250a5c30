"""One draw of the coverage study, ours or a peer's, kept on disk so that a run resumes."""

import io
import pickle
import subprocess
import warnings

import numpy as np
import pandas as pd

from skcausal_ling import VariableEffects
from tests.benchmarks.designs import design
from tests.benchmarks.harness import ROOT, peer_python, rscript

LENGTHS = np.arange(1, 11)
KEY = ["variable", "level", "reference"]
INTERVAL = ["estimate", "ci_low", "ci_high"]

# Main terms, logged numbers and an intercept for each group, as the field fits them. The average
# comparisons are those of marginaleffects, with the delta method written out: that is far quicker.
GLMER = """
suppressMessages(library(lme4))
d <- read.csv(file("stdin"), stringsAsFactors = TRUE)
names(d)[names(d) == "group"] <- "speaker"
columns <- setdiff(names(d), c("y", "speaker"))
factors <- columns[sapply(d[columns], is.factor)]
terms <- c(factors, sprintf("log(%s)", setdiff(columns, factors)), "(1 | speaker)")
fit <- suppressMessages(glmer(reformulate(terms, "y"), d, binomial, nAGQ = 0))
own <- ranef(fit)$speaker[as.character(d$speaker), 1]
at <- function(name, level) {
  d[[name]] <- factor(level, levels(d[[name]]))
  X <- model.matrix(reformulate(head(terms, -1)), d)
  p <- plogis(drop(X %*% fixef(fit)) + own)
  c(mean(p), colMeans(X * p * (1 - p)))
}
V <- as.matrix(vcov(fit))
for (name in factors) for (level in levels(d[[name]])[-1]) {
  reference <- levels(d[[name]])[1]
  e <- at(name, level) - at(name, reference)
  margin <- qnorm(0.975) * sqrt(drop(e[-1] %*% V %*% e[-1]))
  cat("glmer", name, level, reference, e[1], e[1] - margin, e[1] + margin, sep = ",")
  cat("\\n")
}
"""


def stored(path, compute):
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".part")
        partial.write_bytes(pickle.dumps(compute()))
        partial.replace(path)
    return pickle.loads(path.read_bytes())


def one_draw(store, name, seed, method):
    """A row for each contrast and a row for each curve. What has no interval is a miss."""
    return stored(store / name / f"{method}-{seed}.pkl", lambda: _estimate(name, seed, method))


def _estimate(name, seed, method):
    population = design(name)
    X, y, groups = population.draw(seed)
    references = {variable: reference for variable, _, reference in population.contrasts}
    options = {"reference": references, "weighting": population.weighting, "method": method}
    with warnings.catch_warnings(action="ignore"):
        effects = VariableEffects(population.variables, **options).fit(X, y, groups)
    wanted = pd.DataFrame(population.contrasts, columns=KEY, dtype=object)
    contrasts = wanted.merge(effects.summary(), how="left", on=KEY).assign(seed=seed)
    curves = []
    for variable in (v for v in population.variables if v not in population.factors):
        band, truth = effects.curve(variable, LENGTHS), population.curve(variable, LENGTHS)
        covered = ((band["ci_low"] <= truth) & (truth <= band["ci_high"])).all()
        curves.append((variable, covered, (band["ci_high"] - band["ci_low"]).mean() / 2))
    return contrasts, pd.DataFrame(curves, columns=["Variable", "Coverage", "Half-width"])


def peer_draw(store, name, seed, peers):
    """The intervals of "glmer" or of the "python" peers, from their own environments."""

    def ask():
        X, y, groups = design(name).draw(seed)
        command = [rscript(), "-e", GLMER] if peers == "glmer" else None
        command = command or [peer_python(), ROOT / "tests" / "benchmarks" / "effect_peers.py"]
        table = X.assign(y=y, group=groups).to_csv(index=False)
        return subprocess.check_output(command, input=table, text=True)

    text = io.StringIO(stored(store / name / f"{peers}-{seed}.pkl", ask))
    return pd.read_csv(text, names=["peer", *KEY, *INTERVAL]).assign(seed=seed)
