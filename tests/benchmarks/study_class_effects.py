"""How often the joint test of word classes rejects at the 5% level, by each route.

python -m tests.benchmarks.study_class_effects [--draws 200] [--designs ...] [--routes ...]

Words have Zipfian frequencies, six planted classes, and preferences of their own (standard
deviation 1.5 in log odds). With a class effect of 0, every rejection is false.
"""

import argparse
import warnings

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.model_selection import GroupShuffleSplit

from skcausal_ling import SemanticClasses, SemanticClassesCV, SemanticScale, VariableEffects
from tests.semantics.toys import lookup_space, planted

# Verbs, rows, and the class effect: the outer classes' log odds are minus and plus this.
DESIGNS = {
    "null-75": (75, 3263, 0),
    "null-1155": (1155, 6863, 0),
    "effect-75": (75, 3263, 2),
    "effect-1155": (1155, 6863, 0.75),
}
ROUTES = {
    "fixed": "six classes fixed beforehand; a vote for each verb",
    "fine": "35 classes fixed beforehand; a vote for each verb",
    "split": "chosen on half of the verbs, tested on the others; a vote for each verb",
    "scale": "a scale from half of the verbs, tested on the others; a vote for each verb",
    "rows": "six classes fixed beforehand; rows as independent",
}


def p_value(design, route, seed):
    n_verbs, n_rows, effect = DESIGNS[design]
    vectors, X, y = planted(n_verbs, n_rows, 6, effect, 1.5, seed)
    rng = np.random.default_rng([seed, 1])
    X["negated"] = rng.random(n_rows) < 0.3
    y = y | (X["negated"].to_numpy() & (rng.random(n_rows) < 0.2))
    choose = test = np.arange(n_rows)
    if route in ("split", "scale"):
        halves = GroupShuffleSplit(1, test_size=0.5, random_state=seed)
        choose, test = next(halves.split(X, groups=X["verb"]))

    space = lookup_space(vectors, 35 if route == "fine" else 6)
    options = {"columns": ["verb"], "suffix": "_class", "vocabulary": vectors.index}
    classes = SemanticClasses(space, **options)
    if route == "scale":
        classes = SemanticScale(space, **options)
    if route == "split":
        # The planted space, and three that know nothing of the classes.
        noise = [pd.DataFrame(rng.normal(size=vectors.shape), vectors.index) for _ in range(3)]
        contexts = {str(i): lookup_space(each) for i, each in enumerate([vectors, *noise])}
        classes = SemanticClassesCV(
            space, contexts=contexts, n_clusters=[2, 3, 4, 6, 8, 10, 15], **options
        )
    table = classes.fit(X.iloc[choose], y[choose]).transform(X.iloc[test])

    effects = VariableEffects(["verb_class"], group_column="verb", weighting="group")
    if route == "rows":
        effects, table = VariableEffects(["verb_class"]), table.drop(columns="verb")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return effects.fit(table, y[test]).joint_tests()["p_value"].item()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=200)
    parser.add_argument("--designs", nargs="+", choices=DESIGNS, default=list(DESIGNS))
    parser.add_argument("--routes", nargs="+", choices=ROUTES, default=list(ROUTES))
    parser.add_argument("--n-jobs", type=int)
    args = parser.parse_args()
    print("| Design | Route | Rejected | No test | Draws |\n|---|---|---|---|---|")
    for design in args.designs:
        for route in args.routes:
            draws = (delayed(p_value)(design, route, seed) for seed in range(args.draws))
            p = np.array(Parallel(args.n_jobs)(draws))
            shares = f"{np.mean(p < 0.05):.3f} | {np.isnan(p).mean():.3f}"
            print(f"| {design} | {ROUTES[route]} | {shares} | {args.draws} |", flush=True)


if __name__ == "__main__":
    main()
