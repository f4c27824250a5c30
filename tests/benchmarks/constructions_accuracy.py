"""Precision and recall of the recipes, and their agreement between Alpino and UD.

python -m tests.benchmarks.constructions_accuracy [--parser nl_core_news_md]

``constructions_labels.tsv`` is model-labelled: a language model read each candidate in its
sentence, without seeing the tree or the recipes' output. docs/constructions.md says how the
candidates were drawn, from files that were set aside before the recipes were written.
"""

import argparse
from pathlib import Path

import pandas as pd
from scipy.stats import binomtest

from skcausal_ling import Corpus, find_causatives, find_datives
from tests.benchmarks.harness import data_dir

LABELS = Path(__file__).with_name("constructions_labels.tsv")
KEY = ["sent_id", "position"]


def judged():
    """Return the labelled candidates, each with what the recipe made of it."""
    labels = pd.read_csv(LABELS, sep="\t", dtype={"sent_id": str})
    parts = []
    for source, candidates in labels.groupby("source", sort=False):
        corpus = Corpus(data_dir() / "corpora" / source)
        known = pd.concat(chunk.sentences() for chunk in corpus.chunks())["sent_id"]
        assert candidates["sent_id"].isin(known).all(), f"{source} lacks labelled sentences"
        found = (find_datives if source.startswith("en_") else find_causatives)(corpus)
        parts.append(candidates.merge(found[[*KEY, "construction"]], how="left", validate="1:1"))
    return pd.concat(parts).fillna({"construction": "none"})


def share(hits):
    interval = binomtest(int(hits.sum()), len(hits)).proportion_ci(method="wilson")
    return f"{hits.mean():.2f} ({hits.sum()}/{len(hits)}; {interval.low:.2f}-{interval.high:.2f})"


def print_accuracy(candidates):
    print("| Corpus | Candidates | Precision | Recall |\n|---|---|---|---|")
    for name, rows in candidates.groupby(candidates["source"].str.split("/").str[0], sort=False):
        right = rows["label"] == rows["construction"]
        precision, recall = (share(right[rows[c] != "none"]) for c in ("construction", "label"))
        print(f"| `{name}` | {len(rows)} | {precision} | {recall} |")


def print_agreement(parser):
    """The treebanks share no sentence, so a UD parser annotates Alpino's, on Alpino's tokens."""
    import spacy

    alpino = Corpus(data_dir() / "corpora/nl_alpino_cdb.zip")
    sentences = pd.concat(chunk.sentences() for chunk in alpino.chunks())
    auxiliary = r"(?i)\b(?:doe[nt]?|deed|deden|laat|laten|liet|lieten)\b"
    sentences = sentences[sentences["text"].str.contains(auxiliary)]
    nlp = spacy.load(parser, exclude=["ner"])
    docs = [
        spacy.tokens.Doc(nlp.vocab, words, sent_starts=[True] + [False] * (len(words) - 1))
        for words in sentences["text"].str.split()
    ]
    ud = find_causatives(Corpus.from_spacy(list(nlp.pipe(docs))))
    both = find_causatives(alpino).merge(ud, on="text", how="outer", suffixes=("", "_ud"))
    shared = both["construction"] == both["construction_ud"]
    print(f"\nFound in both schemes, of those found in either: {share(shared)}")
    for slot in ("verb", "causer", "causee"):
        ours, theirs = (
            both.loc[shared, column].fillna("").str.replace("_", "").str.lower()
            for column in (slot, f"{slot}_ud")
        )
        print(f"The same {slot}: {share(ours == theirs)}")


if __name__ == "__main__":
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--parser", help="a Dutch spaCy model, for the comparison of schemes")
    parser = arguments.parse_args().parser
    print_accuracy(judged())
    if parser:
        print_agreement(parser)
