"""Whether WordSenses parts two real verbs that were merged into one.

python -m tests.benchmarks.study_senses [MODEL]

Sixteen frequent verbs of UD English EWT, 80 occurrences each, in 20 pairs. Either only the lemmas
are merged, or the forms in the text become a made-up word too, which leaves only the context.
"""

import sys
from itertools import combinations

import numpy as np
from sklearn.metrics import adjusted_rand_score

from skcausal_ling import Corpus, WordSenses
from skcausal_ling.constructions import Node, find_occurrences
from tests.benchmarks.harness import data_dir

MODEL = "sentence-transformers/all-MiniLM-L6-v2"


def rewritten(corpus, table):
    """A corpus of the rows' sentences, in which each row's verb is a made-up word."""
    wanted, sentences = table.groupby("sent_id")["position"].agg(set), []
    for chunk in corpus.chunks():
        columns = {name: chunk[name].strings() for name in ("form", "lemma", "upos", "xpos")}
        columns |= {name: chunk[name].strings() for name in ("feats", "deprel")}
        columns["head"] = chunk.head_ids
        for record in chunk.sentences().query("sent_id in @wanted.index").itertuples():
            span = range(*chunk.starts[record.Index : record.Index + 2])
            words = [{name: values[i] for name, values in columns.items()} for i in span]
            for position in wanted[record.sent_id]:
                words[position - 1] |= {"form": "blick", "lemma": "blick"}
            sentences.append((words, {"sent_id": record.sent_id, "document": record.document}))
    return Corpus.from_sentences(*zip(*sentences, strict=True))


def main(model):
    corpus = Corpus(data_dir() / "corpora" / "en_ewt")
    table = find_occurrences(corpus, {"use": Node("verb", tag="VERB")})
    counts = table["verb"].value_counts().drop(["be", "have", "do"], errors="ignore")
    verbs = sorted(np.random.RandomState(0).permutation(counts.index[counts >= 100])[:16])
    table = table[table["verb"].isin(verbs)].groupby("verb").sample(80, random_state=0)
    senses = WordSenses(corpus, model=model).fit(table).senses_
    print(f"Left whole: {16 - senses['word'].nunique()} of 16 real verbs")
    for name, text in {"Lemmas": corpus, "Forms too": rewritten(corpus, table)}.items():
        scores = []
        for pair in list(combinations(verbs, 2))[::6]:
            rows = table[table["verb"].isin(pair)].drop(columns="text")
            found = WordSenses(text, model=model).fit_transform(rows.assign(verb="blick"))
            scores.append(adjusted_rand_score(rows["verb"], found["verb_sense"]))
        print(f"{name} merged: adjusted Rand index {np.mean(scores):.2f} over {len(scores)} pairs")


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else MODEL)
