"""Precision and recall of the recipes, on treebanks and on spaCy's parses of the same sentences.

python -m tests.benchmarks.constructions_accuracy [--spacy]

``constructions_labels.tsv`` is model-labelled: a language model read each candidate in its
sentence, without seeing the tree or the recipes' output, and named its construction only if the
other one could stand there too. docs/constructions.md says how the candidates were drawn.
"""

import argparse
import warnings
from pathlib import Path

import pandas as pd
from scipy.stats import binomtest

from skcausal_ling import Corpus, find_causatives
from skcausal_ling.constructions import get_recipe
from tests.benchmarks.harness import data_dir

LABELS = Path(__file__).with_name("constructions_labels.tsv")
KEY = ["sent_id", "position"]
MODELS = {"en": "en_core_web_sm", "nl": "nl_core_news_md"}


def words_of(corpus):
    """Map each sentence's id to its words."""
    words = {}
    for chunk in corpus.chunks():
        forms, ids = chunk["form"].strings(), chunk.metadata("sent_id").strings()
        for sent_id, start, stop in zip(ids, chunk.starts, chunk.starts[1:], strict=False):
            words[sent_id] = forms[start:stop].tolist()
    return words


def reparsed(words, nlp):
    """Parse sentences on the treebank's tokens, so that positions stay the same."""
    from spacy.tokens import Doc

    docs = [Doc(nlp.vocab, w, sent_starts=[True] + [False] * (len(w) - 1)) for w in words.values()]
    return Corpus.from_spacy(nlp.pipe(docs)), dict(enumerate(words, start=1))


def found_at_candidates(recipe, table, words):
    """Place each row at the word that was labelled: the verb, the particle, or 's or of."""
    if recipe == "particle":
        table["position"] = table["particle_position"]
    elif recipe == "genitive":
        table["position"] = [marker(row, words[row.sent_id]) for row in table.itertuples()]
    return table[[*KEY, "construction"]].drop_duplicates(KEY)


def marker(row, words):
    if row.construction == "of":
        places = range(row.possessum_position, row.possessor_position)
    else:
        places = range(row.possessum_position, row.possessor_position, -1)
    wanted = ["of"] if row.construction == "of" else ["s", ""]
    return next((i for i in places if words[i - 1].lower().strip("'’`") in wanted), 0)


def judged(parsers=None):
    """Return the labelled candidates, each with what the recipe made of it."""
    labels = pd.read_csv(LABELS, sep="\t", dtype={"sent_id": str})
    parts = []
    for source, in_source in labels.groupby("source", sort=False):
        if parsers and source.startswith("nl_novels"):
            continue  # These are spaCy's parses already.
        corpus = Corpus(data_dir() / "corpora" / source)
        words = words_of(corpus)
        words = {sent_id: words[sent_id] for sent_id in in_source["sent_id"]}
        if parsers:
            corpus, ids = reparsed(words, parsers[source[:2]])
        for recipe, candidates in in_source.groupby("recipe"):
            table = get_recipe(recipe).find(corpus)
            if parsers:
                table["sent_id"] = table["document"].astype(int).map(ids)
            found = found_at_candidates(recipe, table[table["sent_id"].isin(words)].copy(), words)
            parts.append(candidates.merge(found, how="left"))
    return pd.concat(parts).fillna({"construction": "none"})


def share(hits):
    interval = binomtest(int(hits.sum()), len(hits)).proportion_ci(method="wilson")
    return f"{hits.mean():.2f} ({hits.sum()}/{len(hits)}; {interval.low:.2f}-{interval.high:.2f})"


def print_accuracy(candidates):
    print("| Recipe | Candidates | Precision | Recall |\n|---|---|---|---|")
    names = candidates["recipe"].mask(candidates["source"].str.startswith("nl_novels"), "novels")
    for name, rows in candidates.groupby(names.to_numpy()):
        right = rows["label"] == rows["construction"]
        precision, recall = (share(right[rows[c] != "none"]) for c in ("construction", "label"))
        print(f"| {name} | {len(rows)} | {precision} | {recall} |")


def print_agreement(nlp):
    """The treebanks share no sentence, so a UD parser annotates Alpino's, on Alpino's tokens."""
    from spacy.tokens import Doc

    alpino = Corpus(data_dir() / "corpora/nl_alpino_cdb.zip")
    sentences = pd.concat(chunk.sentences() for chunk in alpino.chunks())
    auxiliary = r"(?i)\b(?:doe[nt]?|deed|deden|laat|laten|liet|lieten)\b"
    sentences = sentences[sentences["text"].str.contains(auxiliary)]
    docs = [
        Doc(nlp.vocab, words, sent_starts=[True] + [False] * (len(words) - 1))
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
    arguments.add_argument("--spacy", action="store_true", help=f"needs {list(MODELS.values())}")
    with_spacy = arguments.parse_args().spacy
    warnings.filterwarnings("ignore", "No occurrence")
    print_accuracy(judged())
    if with_spacy:
        import spacy

        parsers = {language: spacy.load(name) for language, name in MODELS.items()}
        print("\nOn spaCy's parses:")
        print_accuracy(judged(parsers))
        print_agreement(parsers["nl"])
