"""Does priming's interval cover the truth, when speakers have habits?

python -m tests.benchmarks.priming [--draws 100] [--priming 0]

Each draw is a corpus of conversations between two speakers, who differ in how much they like the
to-dative. It is searched, coded and explained under the defaults. With no priming, a speaker's
choices still resemble the previous one, and the interval should cover zero all the same.
"""

import argparse
import warnings

import numpy as np
from scipy.special import expit

from skcausal_ling import Annotator, Corpus, explain, find_datives

N_DOCUMENTS, N_ROWS, HABITS, TURN_TAKING = 30, 30, 1.2, 0.25


def sentence(has_to, is_pronoun):
    who = ("him", "PRON") if is_pronoun else ("Ann", "PROPN")
    words = [("give", "VERB", 0, "root"), (*who, 1, "iobj"), ("tea", "NOUN", 1, "obj")]
    if has_to:
        words = [words[0], words[2], ("to", "ADP", 4, "case"), (*who, 1, "obl")]
    return [dict(zip(("form", "upos", "head", "deprel"), word, strict=True)) for word in words]


def draw(rng, priming):
    """Return a corpus, and the true effect of a previous to-dative on the rows that have one."""
    sentences, metadata, effects = [], [], []
    for document in range(N_DOCUMENTS):
        habits, speaker, previous = rng.normal(0, HABITS, 2), 0, 0.5
        for row in range(N_ROWS):
            speaker ^= rng.random() < TURN_TAKING
            is_pronoun = rng.random() < 0.5
            log_odds = habits[int(speaker)] + 0.5 - is_pronoun
            previous = rng.random() < expit(log_odds + priming * (previous - 0.5))
            effects += [expit(log_odds + priming / 2) - expit(log_odds - priming / 2)] * (row > 0)
            words = sentence(previous, is_pronoun)
            sentences.append([word | {"lemma": word["form"].lower()} for word in words])
            metadata.append({"document": document, "speaker": f"{document}-{int(speaker)}"})
    return Corpus.from_sentences(sentences, metadata, cache=False), np.mean(effects)


def estimate(corpus):
    table = Annotator(corpus, features=[]).fit_transform(find_datives(corpus))
    summary = explain(table, "construction", variables=["previous_construction"]).summary()
    (row,) = summary[summary["level"].isin(["DO", "PD"])].itertuples()
    interval = np.array([row.ci_low, row.estimate, row.ci_high])
    naive = table["construction"].eq("PD").groupby(table["previous_construction"]).mean()
    return *(interval if row.level == "PD" else -interval[::-1]), naive["PD"] - naive["DO"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=100)
    parser.add_argument("--priming", type=float, default=0, help="in log odds")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    results = []
    for seed in range(options.draws):
        corpus, truth = draw(np.random.default_rng(seed), options.priming)
        results.append((*estimate(corpus), truth))
    low, middle, high, naive, truth = np.array(results).T
    print(f"Covered: {np.mean((low <= truth) & (truth <= high)):.2f} of {options.draws} draws")
    print(
        f"Truth {truth.mean():.3f}; estimate {middle.mean():.3f}; raw difference {naive.mean():.3f}"
    )
    print(f"Half-width {np.mean(high - low) / 2:.3f}; above zero in {np.mean(low > 0):.2f}")
