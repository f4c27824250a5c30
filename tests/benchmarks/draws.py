"""One draw of the coverage study, with its model predictions kept on disk."""

import io
import pickle
import subprocess
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit

from skcausal_ling import VariableEffects
from skcausal_ling._threads import one_thread
from skcausal_ling.effects._fluctuation import fit_logistic
from tests.benchmarks.designs import design
from tests.benchmarks.harness import ROOT, peer_python

LENGTHS = np.arange(1, 11)
KEY = ["variable", "level", "reference"]


def stored(path, compute):
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".part")
        partial.write_bytes(pickle.dumps(compute()))
        partial.replace(path)
    return pickle.loads(path.read_bytes())


def predictions(name, seed, method):
    """``VariableEffects.fit`` as far as its model predictions."""
    X, y, groups = design(name).draw(seed)
    effects = VariableEffects(
        design(name).variables, weighting=design(name).weighting, method=method
    )
    tasks, _ = effects._plan(X, y, groups)
    return [(replace(task, outcome=None), task.nuisance()) for task in tasks]


def finish(work, **question):
    """The rest of the fit."""
    effects = VariableEffects()
    results = [replace(t, question=replace(t.question, **question)).run(n) for t, n in work]
    effects._store(results)
    return effects


def one_draw(store, name, seed, method):
    """A row for each contrast and a row for each curve. What has no interval is a miss."""
    with one_thread(), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        work = stored(
            store / name / f"{method}-{seed}.pkl", lambda: predictions(name, seed, method)
        )
        effects = finish([(t, n) for t, n in work if not t.variable.is_curve])
        wanted = pd.DataFrame(design(name).contrasts, columns=KEY, dtype=object)
        contrasts = wanted.merge(effects.summary(), how="left", on=KEY).assign(seed=seed)
        curves = []
        for task, nuisance in [(t, n) for t, n in work if t.variable.is_curve]:
            variable = task.variable.name
            truth = design(name).curve(variable, LENGTHS)
            fit = finish([(task, nuisance)])
            goals = {"default: true curve": (fit, truth)}
            goals["default: projection"] = fit, projection(name, variable, fit)
            if method == "paper":
                goals = {}
            h = frequencies(name, variable)[LENGTHS]
            fit = finish([(task, nuisance)], degree=2, h=h)
            goals["quadratic on 1 to 10: projection"] = fit, projection(name, variable, fit, h)
            for label, (fit, goal) in goals.items():
                band = fit.curve(variable, LENGTHS)
                covered = ((band["ci_low"] <= goal) & (goal <= band["ci_high"])).all()
                curves.append(
                    (variable, label, covered, (band["ci_high"] - band["ci_low"]).mean() / 2)
                )
    return contrasts, pd.DataFrame(curves, columns=["Variable", "Curve", "Coverage", "Half-width"])


def frequencies(name, variable):
    return pd.Series(design(name).weights).groupby(design(name).rows[variable]).sum()


def projection(name, variable, fit, h=None):
    """The working model that best fits the true curve, at LENGTHS."""
    h = frequencies(name, variable) if h is None else h
    model = fit._results[variable].model
    truth = design(name).curve(variable, h.index)
    coef = fit_logistic(truth, h.to_numpy(), np.arange(len(h)), model.design(h.index.to_numpy()))
    return expit(model.design(LENGTHS) @ coef)


def peer_draw(store, seed):
    """The peers' intervals for the two-level variables, from their own environment."""

    def ask():
        X, y, groups = design("dative").draw(seed)
        command = [peer_python(), ROOT / "tests" / "benchmarks" / "effect_peers.py"]
        table = X.assign(y=y, group=groups).to_csv(index=False)
        return subprocess.check_output(command, input=table, text=True)

    text = io.StringIO(stored(store / "peers" / f"{seed}.pkl", ask))
    return pd.read_csv(text, names=["peer", *KEY, "estimate", "ci_low", "ci_high"]).assign(
        seed=seed
    )
