"""Which contexts and weightings give classes that predict held-out words, in two languages.

python -m tests.benchmarks.study_class_defaults

Each figure is the held-out C, averaged over three cuts and over a language's three slots.
Contexts are counted without the sentences of the occurrences.
"""

import pandas as pd
from sklearn.decomposition import TruncatedSVD
from sklearn.pipeline import Pipeline

from skcausal_ling import (
    CooccurrenceVectorizer,
    Corpus,
    CosineAgglomerative,
    Dependencies,
    Frames,
    PMIWeighter,
    SemanticClassesCV,
    Window,
    find_causatives,
    find_datives,
)
from tests.benchmarks.harness import data_dir

LANGUAGES = {
    "Dutch": (["nl_novels"], find_causatives, ["verb", "causer", "causee"]),
    "English": (["en_ewt", "en_childes"], find_datives, ["verb", "theme", "recipient"]),
}
CONTEXTS = {
    "window 4": Window(4),
    "window 2": Window(2),
    "dependencies": Dependencies(),
    "window 4 + dependencies": [Window(4), Dependencies()],
    "dependencies + frames": [Dependencies(), Frames()],
}
SMOOTH = {"space__pmi__smoothing": 0.75}
SVD = {n: {"space__svd": TruncatedSVD(n, random_state=0)} for n in (10, 30, 100)}
# Parameters of the search, and of its space.
TREATMENTS = {
    "positive PMI": {},
    "smoothing 0.75": SMOOTH,
    "shift 2": {"space__pmi__shift": 2},
    "local PMI": {"space__pmi__weighting": "local"},
    "log-likelihood": {"space__pmi__weighting": "log_likelihood"},
    "corpus marginals": {"marginals": "corpus"},
    "all contexts": {"space__counts__max_features": None},
    "min_count 20": {"min_count": 20},
    **{f"SVD {n}": svd for n, svd in SVD.items()},
    "SVD 30, smoothing": SVD[30] | SMOOTH,
    "SVD 30, smoothing, min_count 20": SVD[30] | SMOOTH | {"min_count": 20},
    "SVD 30, smoothing, corpus marginals": SVD[30] | SMOOTH | {"marginals": "corpus"},
    "SVD 30, smoothing, all contexts": SVD[30] | SMOOTH | {"space__counts__max_features": None},
}


def results():
    for language, (folders, find, slots) in LANGUAGES.items():
        corpus = Corpus([data_dir() / "corpora" / folder for folder in folders])
        table = find(corpus)
        rest = corpus.without(table)
        for slot in slots:
            pos = "VERB" if slot == "verb" else ["NOUN", "PROPN"]
            for treatment, parameters in TREATMENTS.items():
                steps = {
                    "counts": CooccurrenceVectorizer(rest, pos=pos),
                    "pmi": PMIWeighter(),
                    "svd": "passthrough",
                    "tree": CosineAgglomerative(),
                }
                space = Pipeline(list(steps.items()))
                search = SemanticClassesCV(space, contexts=CONTEXTS, n_clusters=[5, 10, 20])
                search.set_params(**parameters)
                search.fit(table[[slot]], table["construction"])
                yield search.cv_results_.assign(language=language, slot=slot, treatment=treatment)


def show(found, rows, columns):
    means = found.pivot_table("heldout_c_index", rows, columns, margins=True, sort=False)
    print(means.iloc[:-1].round(3).to_string(), end="\n\n")
    return means["All"].squeeze().idxmax()


if __name__ == "__main__":
    found = pd.concat(results())
    best = show(found, "treatment", "language")
    print(f"With {best}:")
    show(found[found["treatment"] == best], "context", ["language", "slot"])
