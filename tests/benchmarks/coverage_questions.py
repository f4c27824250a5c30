"""Coverage of the intervals for other outcomes and estimands, on the dative table's variables.

python -m tests.benchmarks.coverage_questions --store DIR [--studies labels ratings] [--draws 100]

Each study gives, for one draw, rows of (what is asked, which interval, its truth, and its ends).
A band is one row, which covers only if all its points do.
"""

import argparse
import io
import subprocess
import warnings
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.special import expit, ndtr, softmax

from skcausal_ling import VariableEffects
from tests.benchmarks.coverage import show
from tests.benchmarks.designs import MASS, NODES, Terms, design
from tests.benchmarks.draws import stored
from tests.benchmarks.harness import ROOT, peer_python

FEW = ["PronomOfRec", "DefinOfTheme", "AnimacyOfRec", "AccessOfTheme", "LengthOfTheme", "Modality"]
PAIRS = [("PronomOfRec", "DefinOfTheme"), ("AnimacyOfRec", "Modality")]
PAIRS += [("PronomOfRec", "LengthOfTheme"), ("LengthOfTheme", "AccessOfTheme")]
SHARES = MASS / MASS.sum()


def row(question, key, truth, found, ends=("ci_low", "ci_high")):
    low, high = (np.asarray(found[end], dtype=float) for end in ends)
    error = np.sqrt(np.mean((np.asarray(found["estimate"], dtype=float) - truth) ** 2))
    covered = bool(np.all((low <= truth) & (truth <= high)))
    return question, str(key), covered, np.mean(high - low) / 2, error


def contrast_rows(question, table, mean):
    """``mean(outcome, variable, value)`` is the truth."""
    for found in table[table["kind"].isin(["level", "range"])].to_dict("records"):
        level, reference = (
            mean(found["outcome"], found["variable"], found[side])
            for side in ("level", "reference")
        )
        name = found["level"] if found["kind"] == "level" else "range"
        yield row(question, (found["outcome"], found["variable"], name), level - reference, found)


def chance(log_odds, sd=0.5):
    return expit(np.asarray(log_odds)[:, None] + sd * NODES) @ SHARES


@cache
def dative_mean(*setting):
    population = design("dative")
    return chance(population.logit(population.rows.assign(**dict(setting)))).mean()


def numbers(seed):
    """The dative design: two values of a length, a step, a doubling, and four interactions."""
    effects = VariableEffects(FEW).fit(*design("dative").draw(seed))
    for name in ("LengthOfTheme", "LengthOfRecipient"):
        for high, low in ((2, 1), (5, 2), (8, 1)):
            truth = dative_mean((name, high)) - dative_mean((name, low))
            found = effects.contrasts(name, [(high, low)])
            yield row("Two values of a number", (name, high, low), truth, found)
        for way, size in (("add", 1), ("multiply", 2)):
            found = effects.shift(name, **{way: size})
            yield row("A step or a doubling", (name, way), shifted(name, way, size), found)
    for a, b in PAIRS:
        for k, found in enumerate(effects.interaction(a, b).to_dict("records")):
            at = b, found["subgroup"]
            truth = dative_mean((a, found["level"]), at) - dative_mean((a, found["reference"]), at)
            yield row("An effect at another variable's values", (a, b, k), truth, found)


@cache
def shifted(name, way, size):
    population = design("dative")
    moved = population.rows[name] + size if way == "add" else population.rows[name] * size
    return chance(population.logit(population.rows.assign(**{name: moved}))).mean() - dative_mean()


@cache
def other_scores():
    """A second linear predictor on the same variables, with small interactions."""
    rows = design("dative").rows[FEW]
    terms, rng = Terms(rows), np.random.default_rng(0)
    centre, n_main = terms(rows).mean(axis=0), Terms(rows, pairs=False)(rows).shape[1]
    coef = rng.normal(0, np.where(np.arange(len(centre)) < n_main, 0.8, 0.3))
    return lambda X: (terms(X[FEW]) - centre) @ coef


def label_chances(X, habit):
    first = design("dative").logit(X) + habit
    return softmax(np.column_stack([np.zeros(len(X)), first, other_scores()(X) - 0.5]), axis=1)


@cache
def label_mean(outcome, variable, value):
    X = design("dative").rows.assign(**{variable: value})
    first, second = design("dative").logit(X), other_scores()(X) - 0.5
    scores = np.broadcast_arrays(0, first[:, None] + 0.5 * NODES, second[:, None])
    return (softmax(scores, axis=0) @ SHARES)["abc".index(outcome)].mean()


def draw_labels(rng, chances):
    return (chances.cumsum(axis=1) < rng.random((len(chances), 1))).sum(axis=1)


def labels(seed):
    """Three constructions."""
    rng = np.random.default_rng(seed)
    X, groups = design("dative").sample(rng)
    chances = label_chances(X, rng.normal(0, 0.5, groups.max() + 1)[groups])
    y = np.array(list("abc"))[draw_labels(rng, chances)]
    effects = VariableEffects(FEW).fit(X, y, groups)
    yield from contrast_rows("Three labels", effects.summary(), label_mean)
    for name in FEW[:4]:
        for found in effects.probabilities(name).to_dict("records"):
            key = found["outcome"], name, found["level"]
            yield row("Three labels: each probability", key, label_mean(*key), found)


def rating(X):
    return 0.3 * design("dative").logit(X) + 0.5 * np.tanh(other_scores()(X))


@cache
def rating_mean(_, variable, value):
    return rating(design("dative").rows.assign(**{variable: value})).mean()


def experiment(rng):
    """Forty participants crossed with 48 items, each with an intercept and a slope."""
    rows = design("dative").rows
    groups = np.column_stack([np.repeat(np.arange(40), 48), np.tile(np.arange(48), 40)])
    X = rows.take(rng.integers(len(rows), size=len(groups))).reset_index(drop=True)
    slope = (X["PronomOfRec"] == "pronominal").to_numpy() - 0.5
    own = [rng.normal(0, (0.6, 0.3), (48, 2))[way] for way in groups.T]
    return X, rating(X) + sum(u[:, 0] + u[:, 1] * slope for u in own), groups


def ratings(seed):
    """A number, from participants crossed with items."""
    rng = np.random.default_rng(seed)
    X, mean, groups = experiment(rng)
    effects = VariableEffects(FEW).fit(X, mean + rng.normal(size=len(X)), groups)
    yield from contrast_rows("A number, crossed groups", effects.summary(), rating_mean)
    truth = [rating_mean(None, "LengthOfTheme", k) for k in range(1, 11)]
    band = effects.curve("LengthOfTheme", range(1, 11))
    yield row("A number, crossed groups: band over a curve", "", np.array(truth), band)


CUTS = np.array([-1.8, -0.7, 0.4])


@cache
def ordered_mean(outcome, variable, value):
    # Two intercepts, two slopes at half their size, and the noise, all normal.
    sd = np.sqrt(2 * 0.6**2 + 2 * 0.15**2 + 1)
    mean = rating(design("dative").rows.assign(**{variable: value}))
    below = ndtr((CUTS[:, None] - mean) / sd).mean(axis=1)
    chances = np.diff([0, *below, 1])
    return chances @ np.arange(1, 5) if outcome == "y" else chances[outcome - 1]


def ordered(seed):
    """The same experiment, rated from 1 to 4."""
    rng = np.random.default_rng(seed)
    X, mean, groups = experiment(rng)
    y = 1 + np.searchsorted(CUTS, mean + rng.normal(size=len(X)))
    table = VariableEffects(FEW[:4], outcome_type="ordinal").fit(X, y, groups).summary()
    for measure, rows in table.groupby("measure"):
        yield from contrast_rows(f"Ordered labels: {measure.replace('_', ' ')}", rows, ordered_mean)


def independent(seed):
    """A number on independent rows, beside DoubleML, for the two-level variables."""
    rng, rows = np.random.default_rng(seed), design("dative").rows
    X = rows.take(rng.integers(len(rows), size=2000)).reset_index(drop=True)
    y, names = rating(X) + rng.normal(size=len(X)), [c for c in X if X[c].nunique() == 2]
    references = {name: min(X[name]) for name in names}
    table = VariableEffects(names, reference=references).fit(X, y).summary()
    yield from contrast_rows("A number, independent rows", table, rating_mean)
    command = [peer_python(), ROOT / "tests" / "benchmarks" / "effect_peers.py", "DoubleML"]
    text = subprocess.check_output(command, input=X.assign(y=y).to_csv(index=False), text=True)
    columns = ["outcome", "variable", "level", "reference", "estimate", "ci_low", "ci_high"]
    theirs = pd.read_csv(io.StringIO(text), names=columns).assign(kind="level")
    yield from contrast_rows("The same by DoubleML", theirs, rating_mean)


def changing(X, years):
    """The construction spreads, and a pronoun's effect fades along an S-curve."""
    progress = expit((np.asarray(years) - 1950) / 15)
    pronoun = (X["PronomOfRec"] == "pronominal").to_numpy()
    return design("dative").logit(X) + progress * (0.5 + 1.5 * pronoun)


@cache
def changing_effect(variable, level, reference, year):
    rows = design("dative").rows
    high, low = (chance(changing(rows.assign(**{variable: k}), year)) for k in (level, reference))
    return (high - low).mean()


def over_time(seed):
    """Each speaker speaks in one year of a century."""
    rng = np.random.default_rng(seed)
    X, groups = design("dative").sample(rng)
    years = rng.integers(1900, 2001, groups.max() + 1)[groups]
    log_odds = changing(X, years) + rng.normal(0, 0.5, groups.max() + 1)[groups]
    y = rng.random(len(X)) < expit(log_odds)
    effects = VariableEffects(FEW[:2], by="Year").fit(X.assign(Year=years), y, groups)
    for key, part in effects.subgroups().groupby(["variable", "level", "reference"]):
        truth = np.array([changing_effect(*key, year) for year in part["subgroup"]])
        yield row("An effect over time: band", key, truth, part, ("band_low", "band_high"))
        for k in (0, len(part) // 2, len(part) - 1):
            yield row(
                "An effect over time: one year",
                (key, round(2 * k / len(part))),
                truth[k],
                part.iloc[k],
            )


STUDIES = {f.__name__: f for f in (numbers, labels, ratings, ordered, independent, over_time)}


def one_draw(store, name, seed):
    with warnings.catch_warnings(action="ignore"):
        return stored(store / name / f"{seed}.pkl", lambda: list(STUDIES[name](seed)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--store", type=Path, required=True)
    parser.add_argument("--studies", nargs="+", choices=STUDIES, default=list(STUDIES))
    parser.add_argument("--draws", type=int, default=100)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=-1)
    args = parser.parse_args()
    seeds = range(args.first_seed, args.first_seed + args.draws)
    draws = (delayed(one_draw)(args.store, name, s) for name in args.studies for s in seeds)
    rows = [row for draw in Parallel(args.jobs)(draws) for row in draw]
    table = pd.DataFrame(rows, columns=["Question", "key", "Coverage", "Half-width", "square"])
    each = table.assign(square=table["square"] ** 2).groupby(["Question", "key"], sort=False).mean()
    show(
        {
            "Question": question,
            "Intervals x draws": f"{len(part)} x {args.draws}",
            "Coverage": part["Coverage"].mean(),
            "Worst": part["Coverage"].min(),
            "Half-width": part["Half-width"].mean(),
            "RMSE": np.sqrt(part["square"]).mean(),
        }
        for question, part in each.groupby("Question", sort=False)
    )


if __name__ == "__main__":
    main()
