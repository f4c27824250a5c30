"""The tree and the class search, beside the same jobs written with scikit-learn alone."""

import tempfile
import time
import warnings
from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.cluster import AgglomerativeClustering
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedGroupKFold
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, normalize

from skcausal_ling import (
    CooccurrenceVectorizer,
    Corpus,
    CosineAgglomerative,
    PMIWeighter,
    SemanticClasses,
    SemanticClassesCV,
)
from skcausal_ling.contexts import paper_contexts
from tests.benchmarks.harness import Row, data_dir, time_python

IMPORT = "from tests.benchmarks.bench_classes import *\n"
TREE_ROWS = {"small": 1000, "usual": 3000, "large": 10_000}
# Verbs, rows and contexts. The usual size is the paper's grid.
GRIDS = {"small": (200, 1000, 4), "usual": (1155, 6863, 16), "large": (6000, 68_630, 16)}
CUTS = list(range(5, 101, 5))


def zipf(n, offset=1):
    weights = 1 / np.arange(offset, n + offset)
    return weights / weights.sum()


def weighted_rows(n):
    """Positive PMI of ``n`` words and 4,000 contexts, both Zipfian; about 5% of cells are full."""
    rng = np.random.default_rng(0)
    words = np.repeat(np.arange(n), 60 * n // np.arange(1, n + 1))
    contexts = rng.choice(4000, len(words), p=zipf(4000, 10))
    return PMIWeighter().fit_transform(sparse.csr_matrix((np.ones(len(words)), (words, contexts))))


def sklearn_tree(rows, n_clusters=35, memory=None):
    model = AgglomerativeClustering(n_clusters, memory=memory, compute_full_tree=True)
    return model.fit_predict(normalize(rows.toarray()))


class PlainClasses(TransformerMixin, BaseEstimator):
    """What a user would write: a tree on the dense rows of all verbs, weighted beforehand."""

    def __init__(self, search=None, context=None, n_clusters=2, memory=None):
        self.search = search
        self.context = context
        self.n_clusters = n_clusters
        self.memory = memory

    def fit(self, X, y=None):
        labels = sklearn_tree(self.search.rows[self.context], self.n_clusters, self.memory)
        self.mapping_ = dict(zip(self.search.verbs, labels, strict=True))
        return self

    def transform(self, X):
        return X["verb"].map(self.mapping_).to_frame()


class Search:
    """The most frequent verbs of the Dutch novels, with a simulated outcome and cached counts."""

    def __init__(self, size):
        warnings.filterwarnings("ignore", ".* finds no ")  # The novels' parser has no obl:arg.
        n_verbs, n_rows, n_contexts = GRIDS[size]
        counts = CooccurrenceVectorizer(Corpus(data_dir() / "corpora" / "nl_novels"), pos="VERB")
        self.space = Pipeline(
            [("counts", counts), ("pmi", PMIWeighter()), ("tree", CosineAgglomerative())]
        )
        contexts = paper_contexts(data_dir() / "lexicons" / "nl_noun_classes.tsv", pos="VERB")
        self.contexts = dict(islice(contexts.items(), n_contexts))
        self.verbs = counts.frequencies().index[:n_verbs].tolist()
        self.rows = {
            name: self.space.set_params(counts__context=context)[:2].fit_transform(self.verbs)
            for name, context in self.contexts.items()
        }
        rng = np.random.default_rng(0)
        verb = np.r_[:n_verbs, rng.choice(n_verbs, n_rows - n_verbs, p=zipf(n_verbs))]
        self.X = pd.DataFrame({"verb": np.array(self.verbs)[verb]})
        self.y = rng.logistic(size=n_rows) < rng.normal(0, 1.5, n_verbs)[verb]

    def __sklearn_clone__(self):
        return self

    def with_classes_cv(self):
        search = SemanticClassesCV(self.space, contexts=self.contexts, n_clusters=CUTS)
        search.fit(self.X, self.y)

    def with_our_estimators(self):
        grid = {"space__counts__context": list(self.contexts.values()), "n_clusters": CUTS}
        self._grid_search(SemanticClasses(self.space, vocabulary=self.verbs), grid)

    def with_sklearn(self, memory=None):
        grid = {"context": list(self.contexts), "n_clusters": [35]}
        self._grid_search(PlainClasses(self, memory=memory), grid)

    def with_sklearn_cache(self):
        """Return the seconds that a second cut takes, once `memory` holds the trees."""
        with tempfile.TemporaryDirectory() as folder:
            self.with_sklearn(folder)
            start = time.process_time()
            self.with_sklearn(folder)
            return time.process_time() - start

    def _grid_search(self, classes, grid):
        model = make_pipeline(classes, OneHotEncoder(handle_unknown="ignore"), LogisticRegression())
        grid = {f"{model.steps[0][0]}__{name}": values for name, values in grid.items()}
        folds = list(StratifiedGroupKFold().split(self.X, self.y, self.X["verb"]))
        search = GridSearchCV(
            model, grid, scoring="roc_auc", cv=folds, refit=False, error_score="raise"
        )
        search.fit(self.X, self.y)


def scaled(timing, factor):
    return replace(timing, seconds=timing.seconds * factor, cpu_seconds=timing.cpu_seconds * factor)


def compare(job, interface, size, ours, peer_name, peer, note=""):
    return Row(job, interface, size, ours, peer_name, peer, per_core=True, note=note)


def tree_rows(size):
    n = TREE_ROWS[size]
    setup = f"{IMPORT}rows = weighted_rows({n})"
    ours = time_python(setup, "CosineAgglomerative(35).fit(rows)")
    peer = time_python(setup, "sklearn_tree(rows)")
    yield compare(f"Tree of {n:,} words", "estimator", size, ours, "scikit-learn", peer)
    if size == "large":
        ours = time_python(
            f"{IMPORT}rows = weighted_rows(20_000)", "CosineAgglomerative(35).fit(rows)"
        )
        yield Row("Tree of 20,000 words", "estimator", size, ours, per_core=True)


def search_rows(size):
    n_verbs, _, n_contexts = GRIDS[size]
    job = f"{n_contexts} contexts x {len(CUTS)} cuts, {n_verbs:,} verbs"
    setup = f"{IMPORT}search = Search({size!r})"
    ours = time_python(setup, "search.with_classes_cv()")
    if size != "small":
        yield Row(job, "SemanticClassesCV", size, ours, per_core=True)
    if size == "large":
        return
    # GridSearchCV repeats the same work for every cut, and the paper's grid would take it long.
    note = f"peer timed on one cut, times {len(CUTS)}"
    peer = scaled(time_python(setup, "search.with_sklearn()"), len(CUTS))
    yield compare(job, "SemanticClassesCV", size, ours, "scikit-learn", peer, note)
    cached = time_python(setup, "result = search.with_sklearn_cache()")
    cached = scaled(cached, 1 + (len(CUTS) - 2) * cached.result / cached.cpu_seconds)
    name = "scikit-learn, trees cached with memory="
    yield compare(job, "SemanticClassesCV", size, ours, name, cached, "peer timed on two cuts")
    plain = time_python(setup, "search.with_our_estimators()")
    yield compare(job, "GridSearchCV", size, plain, "scikit-learn", peer, note)


def run(sizes):
    for size in sizes:
        yield from tree_rows(size)
        yield from search_rows(size)
