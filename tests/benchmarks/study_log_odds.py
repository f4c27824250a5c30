"""Coverage, false alarms and power of the log odds, on real covariates under a logistic truth.

    python -m tests.benchmarks.study_log_odds [--draws 100] [--designs dative] [--no-peer]

Each draw simulates two outcomes from main terms fitted to the real one: one with no interaction,
and one with a planted interaction. The peer is glmer (nAGQ = 0; glm where there are no groups)
with the true main terms. It fits only the planted pair, so for both it and us a pair counts as
found if its p-value passes Holm's first step.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from skcausal_ling import read_table
from skcausal_ling.effects._log_odds import LogOdds
from skcausal_ling.effects._preferences import preferences
from skcausal_ling.roles import assign_roles
from tests.benchmarks import designs
from tests.benchmarks.harness import data_dir, rscript

R_SCRIPT = """
suppressMessages(library(lme4))
fit <- function(f, d) if (!"|" %in% all.names(f)) glm(f, binomial, d) else
    glmer(f, d, binomial, nAGQ = 0)
for (path in commandArgs(TRUE)) {{
    d <- read.csv(path, stringsAsFactors = TRUE)
    small <- suppressMessages(fit(y ~ {terms}, d))
    large <- suppressMessages(fit(y ~ {terms} + planted, d))
    ratio <- pchisq(2 * (logLik(large) - logLik(small)), 1, lower.tail = FALSE)
    cat(coef(summary(large))["planted", 4], ratio, "\\n")
}}
"""


class Truth:
    """Main terms fitted to a real outcome, random intercepts, and one interaction to plant."""

    def __init__(self, X, y, sds, planted, size):
        self.X, self.sds, self.planted, self.size = X, sds, planted, size
        rows = X.drop(columns=list(sds), errors="ignore")
        self.numbers = list(rows.select_dtypes("number"))
        self.levels = {c: sorted(set(rows[c])) for c in rows.drop(columns=self.numbers)}
        self.keys = self.numbers + [(c, k) for c, ks in self.levels.items() for k in ks[1:]]
        model = LogisticRegression(max_iter=1000).fit(self.terms(X), y)
        self.coef, self.intercept = pd.Series(model.coef_[0], self.keys), model.intercept_[0]

    def terms(self, X):
        parts = [np.log(X[k]) if k in self.numbers else X[k[0]] == k[1] for k in self.keys]
        return np.column_stack(parts)

    def sample(self, rng):
        """The rows, and each grouping's true preferences."""
        ids = {name: self.X[name].unique() for name in self.sds}
        return self.X, {n: pd.Series(rng.normal(0, self.sds[n], len(i)), i) for n, i in ids.items()}

    def contrasts(self):
        for name in self.numbers:
            yield name, [(6, 1)], [self.coef[name] * np.log(6)]
        for name, (first, *others) in self.levels.items():
            yield name, [(k, first) for k in others], [self.coef[(name, k)] for k in others]


class Habits(Truth):
    """Sixty speakers of 40 rows, whose one habit sways both their contexts and their choices."""

    def sample(self, rng):
        terms, habit = self.terms(self.X), rng.normal(size=60)
        taste = (terms - terms.mean(axis=0)) @ np.random.default_rng(0).normal(0, 0.6, len(terms.T))
        rows = [rng.choice(len(taste), 40, p=softmax(h * taste / taste.std() / 2)) for h in habit]
        X = self.X.take(np.concatenate(rows)).reset_index(drop=True)
        X["Speaker"] = np.arange(len(X)) // 40
        X["Sex"] = np.where(X["Speaker"] % 2, "m", "f")
        return X, {"Speaker": pd.Series(habit + rng.normal(0, 0.5, 60))}


def truth(name):
    if name == "nerd":
        X = read_table(data_dir() / "tables" / "nerd.RData").astype(str)
        y = X.pop("Noun")
        return Truth(X, y, {}, [("Num", "sg"), ("Century", "XXI")], 0.8)
    X = pd.read_csv(data_dir() / "tables" / "dative.csv")
    y = X.pop("RealizationOfRecipient")
    planted = [("PronomOfRec", "pronominal"), ("DefinOfTheme", "indefinite")]
    if name == "habits":
        sex = np.random.default_rng(0).choice(["f", "m"], len(X))
        return Habits(X.drop(columns="Verb").assign(Sex=sex), y, {"Speaker": 1}, planted, 1.3)
    X["Speaker"] = X["Speaker"].fillna("row" + X.index.to_series().astype(str))
    return Truth(X, y, {"Speaker": 0.5, "Verb": 1.5}, planted, 1.2)


def covered(table, values):
    return list((table["ci_low"] <= values) & (values <= table["ci_high"]))


def one_draw(design, seed, folder):
    rng = np.random.default_rng(seed)
    X, likings = design.sample(rng)
    eta = design.intercept + design.terms(X) @ design.coef.to_numpy()
    eta = eta + sum(liking[X[name]].to_numpy() for name, liking in likings.items())
    (a, level), (b, at) = design.planted
    planted = 1 * ((X[a] == level) & (X[b] == at))
    y = [rng.logistic(size=len(X)) < eta + size * planted for size in (0, design.size)]
    plain, crossed = (LogOdds(assign_roles(X, outcome)) for outcome in y)

    hits = [
        covered(plain.contrasts(name, pairs), values) for name, pairs, values in design.contrasts()
    ]
    result = {"contrasts": sum(hits, [])}  # noqa: RUF017
    result["false alarm"] = (plain.interactions()["p_adjusted"] < 0.05).any()
    for name, liking in likings.items():
        table = preferences(plain, name)
        result[f"preferences of {name}"] = np.mean(
            covered(table, liking[table["level"]].to_numpy())
        )
    table = crossed.interaction(a, b, [(level, design.levels[a][0])], design.levels[b])
    values = design.coef[(a, level)] + design.size * (table["subgroup"] == at)
    result["interaction"] = np.mean(covered(table, values))
    screen = crossed.interactions()
    own = screen["variable_a"].isin([a, b]) & screen["variable_b"].isin([a, b])
    result["threshold"] = 0.05 / screen["p_value"].count()
    result["power"] = screen["p_value"][own].item() < result["threshold"]
    X.assign(y=1 * y[1], planted=planted).to_csv(folder / f"{seed}.csv", index=False)
    return result


def peer_p_values(design, n_draws, folder):
    terms = [f"log({name})" for name in design.numbers] + list(design.levels)
    terms += [f"(1 | {name})" for name in design.sds]
    (folder / "peer.R").write_text(R_SCRIPT.format(terms=" + ".join(terms)))
    paths = [folder / f"{seed}.csv" for seed in range(n_draws)]
    output = subprocess.check_output([rscript(), folder / "peer.R", *paths], text=True)
    return np.array(output.split(), float).reshape(-1, 2)


def priming(n_rows, burn_in, n_draws):
    """Coverage and bias of the three effects beside a column of the speaker's last choice."""
    design, tables = designs.priming(n_rows, burn_in=burn_in), []
    effects = {"Sex": ("m", "f", 1.2), "Pronoun": ("yes", "no", -1), "Previous": ("1", "0", 0.6)}
    for seed in range(n_draws):
        X, y, speakers = design.draw(seed)
        fitted = LogOdds(assign_roles(X, y, groups=speakers, priming=["Previous"]))
        for name, (level, reference, value) in effects.items():
            table = fitted.contrasts(name, [(level, reference)])
            bias = (table["estimate"] - value) / table["std_error"]
            tables.append(table.assign(covered=covered(table, value), bias_in_errors=bias))
    return pd.concat(tables).groupby("variable")[["covered", "bias_in_errors"]].mean()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--draws", type=int, default=100)
    parser.add_argument("--designs", nargs="+", default=["dative", "habits", "nerd", "priming"])
    parser.add_argument("--no-peer", action="store_true")
    args = parser.parse_args()
    for name in args.designs:
        if name == "priming":
            for n_rows, burn_in in [(5, 5), (5, 0), (10, 5), (40, 5)]:
                table = priming(n_rows, burn_in, args.draws).round(2)
                print(f"priming, {n_rows} rows a speaker, {burn_in} unrecorded:", table, sep="\n")
            continue
        with tempfile.TemporaryDirectory() as folder:
            design = truth(name)
            draws = pd.DataFrame([one_draw(design, s, Path(folder)) for s in range(args.draws)])
            each, threshold = (
                np.mean(draws.pop("contrasts").tolist(), axis=0),
                draws.pop("threshold"),
            )
            figures = {"contrasts": each.mean(), "worst contrast": each.min(), **draws.mean()}
            if not args.no_peer:
                found = peer_p_values(design, args.draws, Path(folder)) < np.c_[threshold]
                figures["glmer, Wald"], figures["glmer, likelihood ratio"] = found.mean(axis=0)
        print(f"{name}: " + "; ".join(f"{k} {v:.3f}" for k, v in figures.items()), flush=True)


if __name__ == "__main__":
    main()
