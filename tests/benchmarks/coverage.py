"""How often do the 95% intervals cover the truth? Prints the study's tables as Markdown.

python -m tests.benchmarks.coverage --store DIR [--designs dative zipf] [--draws 50]

Each draw's results are kept in DIR, so a run that is stopped resumes. Empty it after any change.
With ``--peers``, the designs are run with the other estimators instead, beside the default.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from tests.benchmarks.designs import DESIGNS, design
from tests.benchmarks.draws import KEY, one_draw, peer_draw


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
        error=table.get("std_error", np.nan),
    )
    each = table.groupby(KEY)[["covered", "half_width", "bias", "square", "error"]].mean()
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
        "Bias / SE": np.nan if prefix else (each["bias"] / each["error"]).abs().max(),
        "Band": band,
    }


def run_draws(args, name, method):
    seeds = range(args.first_seed, args.first_seed + args.draws)
    done = Parallel(args.jobs)(delayed(one_draw)(args.store, name, s, method) for s in seeds)
    return [pd.concat(part, ignore_index=True) for part in zip(*done, strict=True)]


def show(rows):
    frame = pd.DataFrame(rows)
    print(f"\n| {' | '.join(frame)} |\n{'|---' * frame.shape[1]}|")
    for row in frame.itertuples(index=False):
        cells = [c if isinstance(c, str) else "" if pd.isna(c) else f"{c:.3f}" for c in row]
        print(f"| {' | '.join(cells)} |")


def beside_peers(args, name):
    seeds = range(args.first_seed, args.first_seed + args.draws)
    rows = []
    for peers in args.peers:
        if peers == "paper":
            rows.append(line(name, 'method="paper"', run_draws(args, name, "paper")[0]))
            continue
        draws = (delayed(peer_draw)(args.store, name, seed, peers) for seed in seeds)
        theirs = pd.concat(Parallel(args.jobs)(draws))
        rows += [line(name, peer, part) for peer, part in theirs.groupby("peer")]
    return [*rows, line(name, "default", run_draws(args, name, "robust")[0])]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--store", type=Path, required=True)
    parser.add_argument("--designs", nargs="+", choices=DESIGNS, default=list(DESIGNS))
    parser.add_argument("--draws", type=int, default=100)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--peers", nargs="+", choices=["glmer", "python", "paper"])
    parser.add_argument("--each", action="store_true", help="also list every contrast")
    args = parser.parse_args()
    if args.peers:
        show([row for name in args.designs for row in beside_peers(args, name)])
        return
    average, overlap, bands = [], [], []
    for name in args.designs:
        table, curves = run_draws(args, name, "robust")
        average.append(line(name, "default", table))
        if design(name).has_overlap_truth:
            overlap.append(line(name, "overlap", table, "overlap_"))
        curves = curves.groupby("Variable", as_index=False).mean()
        bands += [{"Design": name} | row for row in curves.to_dict("records")]
        if args.each:
            print(name, scores(name, table)[0].round(3).to_string(), sep="\n")
    for rows in filter(None, (average, overlap, bands)):
        show(rows)


if __name__ == "__main__":
    main()
