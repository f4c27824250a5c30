"""The effect estimators beside a mixed model with marginaleffects, and on wide and long tables."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from tests.benchmarks.harness import Row, data_dir, time_command, time_python, time_r

ROWS = {"small": 400, "usual": 3263, "large": 32_630}

SETUP = """
import warnings; warnings.simplefilter("ignore")
import lightgbm, pandas as pd
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from skcausal_ling import VariableEffects
X = pd.read_csv({path!r})
y = X.pop("y")
effects = VariableEffects()
"""
FIT = "effects.fit(X, y).summary()"
QUESTIONS = f"""
{FIT}
effects.summary("log_odds"), effects.importance(), effects.preferences("Verb")
effects.interactions("log_odds"), effects.interactions()
effects.interaction("PronomOfRec", "LengthOfTheme"), effects.shift("LengthOfTheme", add=1)
"""
R_SETUP = """
library(lme4); library(glmmTMB); library(marginaleffects)
options(marginaleffects_safe = FALSE)
d <- read.csv("{path}", stringsAsFactors = TRUE)
variables <- setdiff(names(d), c("y", "Speaker", "Verb"))
terms <- ifelse(startsWith(variables, "Length"), sprintf("log(%s)", variables), variables)
f <- reformulate(c(terms, "(1 | Speaker)", "(1 | Verb)"), "y")
"""
R_MODELS = {
    "glmmTMB": "glmmTMB(f, d, binomial)",
    "glmer": "glmer(f, d, binomial)",
    "glmer (nAGQ = 0)": "glmer(f, d, binomial, nAGQ = 0)",
}


def dative(n_rows):
    """The dative table or, at other sizes, rows drawn from it with some cells drawn anew, so that
    a large table is not just a small one repeated. Each written row is its own speaker."""
    table = pd.read_csv(data_dir() / "tables" / "dative.csv")
    table["y"] = (table.pop("RealizationOfRecipient") == "PP").astype(int)
    table["Speaker"] = table["Speaker"].fillna("row" + table.index.to_series().astype(str))
    if n_rows == len(table):
        return table
    rng = np.random.default_rng(0)
    table = table.take(rng.integers(len(table), size=n_rows)).reset_index(drop=True)
    for name in table.columns.drop("y"):
        anew = rng.random(n_rows) < 0.1
        table[name] = table[name].mask(anew, rng.permutation(table[name].to_numpy()))
    return table.assign(Speaker=[f"s{k}" for k in rng.integers(n_rows // 8, size=n_rows)])


def with_words(n_rows=10_000):
    """Five lengths, sixteen factors, four columns of 300 to 3,000 Zipfian words, 300 speakers."""
    rng = np.random.default_rng(0)
    latent = rng.normal(size=(n_rows, 3)) @ rng.normal(0, 0.5, (3, 21))
    latent += rng.normal(size=latent.shape)
    table, score = {}, latent @ rng.normal(0, 0.4, 21) + rng.logistic(size=n_rows)
    for j, values in enumerate(latent.T):
        levels = np.array(list("abcd"))[np.digitize(values, [0.3] if j < 14 else [-1, 0, 1])]
        table[f"x{j}"] = np.ceil(np.exp(0.8 + 0.5 * values)) if j < 5 else levels
    words = {"Verb": 300, "Adverb": 800, "Subject": 2000, "Object": 3000, "Speaker": 300}
    for name, n in words.items():
        chances = np.ones(n) if name == "Speaker" else 1 / np.arange(1, n + 1)
        codes = rng.choice(n, n_rows, p=chances / chances.sum())
        table[name] = [f"w{code}" for code in codes]
        score += rng.normal(0, 0.6, n)[codes]
    return pd.DataFrame(table).assign(y=(score > np.median(score)).astype(int))


def binary(n_columns, n_rows=1000):
    rng = np.random.default_rng(0)
    X = rng.random((n_rows, n_columns)) < rng.uniform(0.2, 0.8, n_columns)
    score = X[:, :10] @ rng.normal(size=10) + rng.logistic(size=n_rows)
    return pd.DataFrame(X).add_prefix("x").assign(y=(score > np.median(score)).astype(int))


def saved(table, folder):
    path = Path(folder, "table.csv")
    table.to_csv(path, index=False)
    return path.as_posix()


def alone(job, interface, size, path, code=FIT):
    return Row(job, interface, size, time_python(SETUP.format(path=path), code), per_core=True)


def on_datives(size, folder):
    path, job = saved(dative(ROWS[size]), folder), "12 variables, speakers and verbs held fixed"
    mine = alone(job, "estimator", size, path)
    # R's time on the large table would be many minutes.
    for name in {"small": ["glmmTMB"], "usual": R_MODELS, "large": []}[size]:
        code = f"avg_comparisons({R_MODELS[name]}, variables = variables, re.form = NULL)"
        peer = time_r(R_SETUP.format(path=path), code)
        yield Row(job, "estimator", size, mine.ours, f"{name} + marginaleffects", peer, True)
    if size == "large":
        yield mine
    piped = "make_pipeline(FunctionTransformer(), effects).fit(X, y)[-1].summary()"
    yield alone(job, "Pipeline", size, path, piped)
    search = (
        "GridSearchCV(effects, {'cv': [3, 5]}, cv=GroupKFold(2)).fit(X, y, groups=X['Speaker'])"
    )
    yield alone("The same, 5 fits", "grid search", size, path, search)
    yield alone("The same, and every further question", "estimator", size, path, QUESTIONS)


def on_wide_tables(folder):
    for n in (100, 200):
        yield alone(f"1,000 rows x {n} binary columns", "estimator", "", saved(binary(n), folder))
    path, job = saved(with_words(), folder), "10,000 rows x 25 columns, four of them words"
    yield alone(job, "estimator", "", path)
    command = [sys.executable, "-m", "skcausal_ling", "explain", path, "--outcome", "y"]
    timing = time_command([*command, "--jobs", "1", "--report", Path(folder, "report.html")])
    yield Row(job, "explain --report", "", timing, per_core=True)


def run(sizes):
    with tempfile.TemporaryDirectory() as folder:
        for size in sizes:
            yield from on_datives(size, folder)
        if "usual" in sizes:
            yield from on_wide_tables(folder)
        if "large" in sizes:
            yield alone("A million datives", "estimator", "", saved(dative(1_000_000), folder))
