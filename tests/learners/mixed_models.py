"""The mixed models that are checked against lme4, and the script that asks lme4.

    python -m tests.learners.mixed_models    # rewrites lme4_reference.json

It needs SKCAUSAL_LING_DATA, and R with lme4 (SKCAUSAL_LING_RSCRIPT names its Rscript).
"""

import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

REFERENCE = Path(__file__).with_name("lme4_reference.json")
R_SCRIPT = """
suppressMessages(library(lme4))
d <- read.csv("{path}", stringsAsFactors = TRUE)
m <- glmer({formula}, d, binomial, glmerControl("bobyqa", optCtrl = list(maxfun = 1e6)))
r <- as.data.frame(ranef(m)); r <- r[r$grpvar == "{last}" & r$term == "(Intercept)", ]
v <- as.data.frame(VarCorr(m))
show <- function(x) cat(x, "\\n", sep = "\\t")
show(names(fixef(m))); show(fixef(m)); show(sqrt(diag(as.matrix(vcov(m)))))
show(paste(sub("\\\\.[0-9]$", "", v$grp), v$var1)); show(v$sdcor); show(AIC(m))
show(as.character(r$grp[1:5])); show(r$condval[1:5]); show(r$condsd[1:5])
"""


def dative(folder):
    """Bresnan, Cueni, Nikitina and Baayen's table. Each written row is its own speaker."""
    X = pd.read_csv(folder / "tables" / "dative.csv")
    X = X.loc[:, ~X.columns.str.startswith("Unnamed")]
    X["Speaker"] = X["Speaker"].fillna("row" + X.index.to_series().astype(str))
    y = X.pop("RealizationOfRecipient") == "PP"
    return X, y, {"random": ["Speaker", "Verb"]}


def spoken_dative(folder):
    """Its spoken rows, with logged lengths, an interaction and a slope for each verb."""
    X, y, _ = dative(folder)
    X = X.assign(Theme=np.log(X["LengthOfTheme"]), Recipient=np.log(X["LengthOfRecipient"]))
    spoken = X["Modality"] == "spoken"
    columns = ["Speaker", "Verb", "Theme", "Recipient", "PronomOfRec", "PronomOfTheme"]
    model = {"slopes": {"Verb": "Theme"}, "interactions": [("PronomOfRec", "PronomOfTheme")]}
    return X.loc[spoken, columns], y[spoken], {"random": ["Speaker", "Verb"], **model}


def experiment(folder=None):
    """Simulated: 40 participants by 24 items, with slopes for both."""
    rng = np.random.RandomState(0)  # its streams are the same in every version of numpy
    who, item = np.divmod(np.arange(960), 24)
    primed, x = (who + item) % 2, rng.normal(size=960)
    eta = rng.normal(size=40)[who] + 0.8 * rng.normal(size=24)[item] - 0.5
    eta += primed * (1 + rng.normal(size=40)[who]) + x * (0.5 + 0.5 * rng.normal(size=24)[item])
    X = pd.DataFrame({"who": who, "item": item, "primed": primed, "x": x})
    X["list"] = np.array(list("abc"))[who % 3]
    model = {"slopes": {"who": "primed", "item": "x"}, "interactions": [("x", "list")]}
    return X, rng.logistic(size=960) < eta, {"random": ["who", "item"], **model}


def small_groups(folder=None):
    """Simulated: 300 very different speakers of four rows, where Laplace's correction is large."""
    rng = np.random.RandomState(1)
    who, x = np.arange(1200) // 4, rng.normal(size=1200)
    X = pd.DataFrame({"who": who, "x": x, "sex": np.array(["f", "m"])[who % 2]})
    eta = 2 * rng.normal(size=300)[who] + 1.5 * x + who % 2 - 1.5
    return X, rng.logistic(size=1200) < eta, {"random": ["who"]}


MODELS = {f.__name__: f for f in (dative, spoken_dative, experiment, small_groups)}


def formula(X, model):
    terms = [name for name in X if name not in model["random"]]
    terms += [":".join(pair) for pair in model.get("interactions", [])]
    terms += [f"(1 | {name})" for name in model["random"]]
    terms += [f"(0 + {x} | {name})" for name, x in model.get("slopes", {}).items()]
    return "y ~ " + " + ".join(terms)


def ask_lme4(X, y, model):
    from tests.benchmarks.harness import rscript

    with tempfile.TemporaryDirectory() as folder:
        path, script = Path(folder, "table.csv"), Path(folder, "fit.R")
        X.assign(y=1 * np.asarray(y)).to_csv(path, index=False)
        fields = {"formula": formula(X, model), "last": model["random"][-1]}
        script.write_text(R_SCRIPT.format(path=path.as_posix(), **fields))
        output = subprocess.check_output([rscript(), script], text=True)
    names = "term estimate std_error random std_dev aic level mode mode_error".split()  # noqa: SIM905
    return {
        name: line.split("\t")[:-1] if i % 3 == 0 else [float(x) for x in line.split()]
        for i, (name, line) in enumerate(zip(names, output.splitlines(), strict=True))
    }


if __name__ == "__main__":
    from tests.benchmarks.harness import data_dir

    results = {name: ask_lme4(*make(data_dir())) for name, make in MODELS.items()}
    lines = [f'"{name}": {json.dumps(result)}' for name, result in results.items()]
    REFERENCE.write_text("{\n" + ",\n".join(lines) + "\n}\n")
