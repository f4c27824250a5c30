"""
Meaning and the Dutch causatives
================================

Levshina and Heylen's study, extended: how well do the paper's classes, classes of pretrained
vectors, scales and senses predict *doen* or *laten*, and how much does the sentence add? The same
table is then made for English datives. Every figure is for held-out words. Cuts are fixed
beforehand, and penalties are chosen inside the training folds.

Set ``SKCAUSAL_LING_DATA`` to a folder with ``corpora/nl_novels`` (Project Gutenberg and OpenBoek,
parsed by spaCy), ``corpora/en_ewt`` and ``corpora/en_childes`` (Stanford and the UD contributors).
Set ``SKCAUSAL_LING_DOWNLOAD=1`` to allow the three Hugging Face models below to be fetched, 1.7 GB
in all. spaCy's ``nl_core_news_md`` must be installed. The first run encodes for about six minutes.
"""

import os
import sys
import warnings
from pathlib import Path

import pandas as pd

from skcausal_ling import (
    Corpus,
    Dependencies,
    PretrainedVectors,
    SemanticClassesCV,
    SemanticScale,
    Window,
    WordSenses,
    find_causatives,
    find_datives,
)
from skcausal_ling.report import SemanticMapDisplay
from skcausal_ling.semantics import make_space, predictability

if not {"SKCAUSAL_LING_DATA", "SKCAUSAL_LING_DOWNLOAD"} <= set(os.environ):
    sys.exit(__doc__)
corpora = Path(os.environ["SKCAUSAL_LING_DATA"], "corpora")
warnings.filterwarnings("ignore", ".* finds no ")

XLM_R = "FacebookAI/xlm-roberta-base"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
NOUNS = ["NOUN", "PROPN"]
SCORES = {"heldout_c_index": "C", "heldout_std_error": "error", "heldout_chance_c_index": "chance"}


# %%
# One slot's column of the table. ``paper`` is the paper's context and cut for such a slot.
def study(corpus, table, slot, pos, paper, vectors, model):
    y, (paper_context, paper_cut) = table["construction"], paper
    pronouns = [] if pos == "VERB" else make_space(corpus)["counts"].pronouns()
    cut = min(35, table[slot].nunique() // 8)

    def classes(space, n_clusters, X=table[[slot]]):
        search = SemanticClassesCV(space, n_clusters=[n_clusters], pronouns=pronouns)
        return search.fit(X, y).cv_results_.iloc[0]

    def scale(space, X=table[[slot]]):
        return SemanticScale(space, pronouns=pronouns).fit(X, y).cv_results_.iloc[0]

    context = [Window(4), Dependencies()]
    plain = make_space(corpus, pos=pos, context=paper_context, n_components=None)
    counts, pretrained = make_space(corpus, pos=pos, context=context), make_space(vectors=vectors)
    both = make_space(corpus, pos=pos, context=context, vectors=vectors)
    rows = {
        ("word", "the paper's classes"): classes(plain, min(paper_cut, cut)),
        ("word", "classes of counts"): classes(counts, cut),
        ("word", "pretrained classes"): classes(pretrained, cut),
        ("word", "scale of counts"): scale(counts),
        ("word", "pretrained scale"): scale(pretrained),
        ("word", "scale of both"): scale(both),
    }

    senses = WordSenses(corpus, slot, model=model).fit(table)
    print(f"\nSenses of the {slot}\n{senses.senses_[['n_rows', 'stability']].round(2)}")
    X, space = senses.transform(table)[[f"{slot}_sense"]], make_space(vectors=senses.vectors_)
    rows["sentence", "classes of senses"] = classes(space, cut, X)
    rows["sentence", "scale of senses"] = scale(space, X)
    sources = predictability(corpus, table, slot=slot, model=model, space=both)
    rows |= {("sentence", source): row for source, row in sources.drop("word").iterrows()}
    return pd.DataFrame(rows).T[list(SCORES)].rename(columns=SCORES).astype(float), both


# %%
# A transformer sees each word in a neutral sentence.
def dutch(template):
    return [
        "nl_core_news_md",
        *(PretrainedVectors(m, template=template) for m in (XLM_R, MULTILINGUAL)),
    ]


corpus = Corpus(corpora / "nl_novels")
table = find_causatives(corpus)
verbs, _ = study(corpus, table, "verb", "VERB", ("23syn", 35), dutch("Ze zullen {} ."), XLM_R)
causers, space = study(
    corpus, table, "causer", NOUNS, ("DEPREL8", 6), dutch("Daar is de {} ."), XLM_R
)
print(pd.concat({"verb": verbs, "causer": causers}, axis=1).round(3).to_string())

scale = SemanticScale(space, columns="causer").fit(table, table["construction"])
print(scale.poles(8).round(2))
SemanticMapDisplay.from_estimator(scale, table)

# %%
# English datives.
corpus = Corpus([corpora / "en_ewt", corpora / "en_childes"])
table = find_datives(corpus)
slots = {
    "verb": ("VERB", ("23syn", 35), [PretrainedVectors(ENGLISH, template="They will {} .")]),
    "theme": (NOUNS, ("DEPREL8", 6), [PretrainedVectors(ENGLISH, template="There is the {} .")]),
    "recipient": (
        NOUNS,
        ("DEPREL8", 6),
        [PretrainedVectors(ENGLISH, template="There is the {} .")],
    ),
}
results = {slot: study(corpus, table, slot, *given, ENGLISH)[0] for slot, given in slots.items()}
print(pd.concat(results, axis=1).round(3).to_string())
