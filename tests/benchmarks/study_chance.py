"""On pure noise, how often the held-out interval covers 0.5 and a result is called significant.

python -m tests.benchmarks.study_chance [DRAWS]

Words have Zipfian frequencies and preferences of their own (standard deviation 1.5 in log odds),
but their vectors have no bearing on the outcome.
"""

import sys

import pandas as pd

from skcausal_ling import SemanticClassesCV, SemanticScale
from skcausal_ling.semantics import make_space
from tests.semantics.toys import planted

DESIGNS = {30: 300, 75: 2000, 400: 2000}  # words and rows


def covers(results):
    return (results["heldout_c_index"] - 0.5).abs() < 1.96 * results["heldout_std_error"]


def draw(n_words, seed):
    vectors, X, y = planted(n_words, DESIGNS[n_words], 6, 0, 1.5, seed)
    space = make_space(vectors=vectors)
    search = SemanticClassesCV(space, n_clusters=[2, 3, 6, 12, 25]).fit(X, y)
    scale = SemanticScale(space).fit(X, y).cv_results_
    cuts = search.cv_results_.set_index("n_clusters")
    return {f"covers, {k} classes": value for k, value in covers(cuts).items()} | {
        "grid better than chance": search.better_than_chance_,
        "covers, scale": covers(scale).item(),
        "scale p < 0.05": scale["heldout_p_value"].item() < 0.05,
    }


if __name__ == "__main__":
    seeds = range(int(sys.argv[1]) if len(sys.argv) > 1 else 300)
    shares = {n: pd.DataFrame(draw(n, seed) for seed in seeds).mean() for n in DESIGNS}
    print(pd.DataFrame(shares).rename_axis(columns="words").round(3).to_string())
