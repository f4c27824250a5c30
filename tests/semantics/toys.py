"""Small spaces with known classes."""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

from skcausal_ling import Corpus, CosineAgglomerative

ANIMALS = ["cat", "cow", "dog", "fox", "hen", "owl"]
STUFFS = ["butter", "ice", "lead", "snow", "tar", "wax"]


def farm(folder: Path) -> Corpus:
    """A treebank in which animals do some things and stuffs others, and "she" does all."""
    rng = np.random.default_rng(0)
    sentences = []
    for nouns, verbs in (
        ([*ANIMALS, "wolf", "Anna", "she"], ["eats", "runs", "sleeps", "hides"]),
        ([*STUFFS, "she"], ["melts", "drips", "hardens", "flows"]),
    ):
        for noun in nouns:
            tag = {"she": "PRON", "Anna": "PROPN"}.get(noun, "NOUN")
            sentences += [
                f"1\t{noun}\t{noun}\t{tag}\t_\t_\t2\tnsubj\t_\t_\n"
                f"2\t{verb}\t{verb}\tVERB\t_\t_\t0\troot\t_\t_\n\n"
                for verb in rng.choice(verbs, 4 if noun == "owl" else 40)
            ]
    (folder / "farm.conllu").write_text("".join(sentences), encoding="utf-8")
    return Corpus(folder / "farm.conllu")


def lookup_space(vectors: pd.DataFrame, n_clusters=2) -> Pipeline:
    """A space on ready-made vectors, as a user with word embeddings would write it."""
    lookup = FunctionTransformer(lambda words: vectors.reindex(words, fill_value=0.0).to_numpy())
    return Pipeline([("vectors", lookup), ("tree", CosineAgglomerative(n_clusters))])


def planted(n_words, n_rows, n_classes, class_effect, word_effect, seed):
    """Return vectors in classes, each row's word (Zipfian), and the outcome."""
    rng = np.random.default_rng(seed)
    classes = rng.permutation(n_words) % n_classes
    words = np.array([f"w{i:04}" for i in range(n_words)])
    vectors = np.eye(n_classes + 8)[classes] + rng.normal(0, 0.1, (n_words, n_classes + 8))
    frequency = 1 / np.arange(1, n_words + 1)
    rows = np.r_[:n_words, rng.choice(n_words, n_rows - n_words, p=frequency / frequency.sum())]
    logit = np.linspace(-class_effect, class_effect, n_classes)[classes]
    logit += rng.normal(0, word_effect, n_words)
    y = rng.logistic(size=n_rows) < logit[rows]
    return pd.DataFrame(vectors, index=words), pd.DataFrame({"verb": words[rows]}), y
