"""How often do the 95% intervals cover the truth? Prints the study's tables as Markdown.

python -m tests.benchmarks.coverage --store DIR [--designs dative zipf] [--draws 50] [--no-peers]

Each draw's model predictions are kept in DIR. A run that is stopped resumes, and a change to the
targeting or the variance is tried without fitting a model; empty DIR when the models change.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from tests.benchmarks.designs import DESIGNS, design
from tests.benchmarks.draws import KEY, one_draw, peer_draw

PEER_DRAWS = 50


def scores(name, table, prefix=""):
    """Each contrast's coverage, half-width and error over the draws."""
    estimand = "overlap" if prefix else "average"
    truths = {key: design(name).effect(*key, estimand) for key in design(name).contrasts}
    truth = np.array([truths[key] for key in table[KEY].itertuples(index=False, name=None)])
    low, high = table[prefix + "ci_low"], table[prefix + "ci_high"]
    table = table.assign(
        covered=(low <= truth) & (truth <= high),
        half_width=(high - low) / 2,
        bias=table[prefix + "estimate"] - truth,
        square=lambda t: t["bias"] ** 2,
    )
    each = table.groupby(KEY)[["covered", "half_width", "bias", "square"]].mean()
    band = np.nan
    if "band_low" in table and not prefix:
        inside = (table["band_low"] <= truth) & (truth <= table["band_high"])
        band = inside.groupby(table["seed"]).all().mean()
    return each.assign(rmse=np.sqrt(each.pop("square"))), band


def line(name, estimator, table, prefix=""):
    each, band = scores(name, table, prefix)
    return {
        "Design": name,
        "Estimator": estimator,
        "Contrasts x draws": f"{len(each)} x {table['seed'].nunique()}",
        "Coverage": each["covered"].mean(),
        "Worst": each["covered"].min(),
        "Half-width": each["half_width"].mean(),
        "RMSE": each["rmse"].mean(),
        "Band": band,
    }


def run_draws(args, name, method, n_draws):
    seeds = range(args.first_seed, args.first_seed + n_draws)
    done = Parallel(args.jobs)(delayed(one_draw)(args.store, name, s, method) for s in seeds)
    return [pd.concat(part, ignore_index=True) for part in zip(*done, strict=True)]


def show(rows):
    frame = pd.DataFrame(rows)
    print(f"\n| {' | '.join(frame)} |\n{'|---' * frame.shape[1]}|")
    for row in frame.itertuples(index=False):
        cells = [c if isinstance(c, str) else "" if pd.isna(c) else f"{c:.3f}" for c in row]
        print(f"| {' | '.join(cells)} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--store", type=Path, required=True)
    parser.add_argument("--designs", nargs="+", choices=DESIGNS, default=list(DESIGNS))
    parser.add_argument("--draws", type=int, help="default: 300 for the dative designs, else 100")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--each", action="store_true", help="also list every contrast")
    args = parser.parse_args()
    average, overlap, bands, peers, notes = [], [], [], [], []
    for name in args.designs:
        n_draws = args.draws or (300 if name.startswith("dative") else 100)
        table, curves = run_draws(args, name, "robust", n_draws)
        average.append(line(name, "default", table))
        overlap.append(line(name, "overlap", table, "overlap_"))
        curves = curves.groupby(["Variable", "Curve"], as_index=False).mean()
        bands += [{"Design": name} | row for row in curves.to_dict("records")]
        if args.each:
            both = [scores(name, table, prefix)[0] for prefix in ("", "overlap_")]
            print(name, pd.concat(both, axis=1).round(3).to_string(), sep="\n")
        if name == "good-overlap":
            each = scores(name, table)[0]["half_width"]
            ratios = each / [1.96 * design(name).efficient_error(*key) for key in each.index]
            notes.append(
                f"Width over the efficient width: {ratios.min():.3f} to {ratios.max():.3f}"
            )
        if name == "dative" and not args.no_peers:
            n_draws = min(n_draws, PEER_DRAWS)
            seeds = range(args.first_seed, args.first_seed + n_draws)
            paper, curves = run_draws(args, name, "paper", n_draws)
            curves = curves.groupby(["Variable", "Curve"], as_index=False).mean()
            bands += [{"Design": "dative, paper's method"} | r for r in curves.to_dict("records")]
            peers.append(line(name, 'method="paper"', paper))
            theirs = pd.concat(
                Parallel(args.jobs)(delayed(peer_draw)(args.store, s) for s in seeds)
            )
            peers += [line(name, peer, rows) for peer, rows in theirs.groupby("peer")]
            same = table["variable"].isin(theirs["variable"]) & table["seed"].isin(seeds)
            peers.append(line(name, "default", table[same].drop(columns="band_low")))
    for rows in filter(None, (average, peers, overlap, bands)):
        show(rows)
    print("", *notes, sep="\n")


if __name__ == "__main__":
    main()
