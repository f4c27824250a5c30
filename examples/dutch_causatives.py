"""
Dutch doen and laten
====================

Levshina and Heylen's study, from a parsed corpus to effects.

Set ``SKCAUSAL_LING_DATA`` to a folder whose ``corpora/nl_novels`` holds public-domain novels
(Project Gutenberg, OpenBoek) parsed by spaCy's ``nl_core_news_md`` (CC BY-SA 4.0): 2 million words,
where the paper had 380 million of newspapers. ``lexicons/nl_noun_classes.tsv`` is from Open Dutch
WordNet (CC BY-SA 4.0).
"""

import os
import sys
import warnings
from pathlib import Path

import pandas as pd
from sklearn.model_selection import GroupShuffleSplit

from skcausal_ling import Corpus, SemanticClassesCV, VariableEffects, find_causatives
from skcausal_ling.contexts import paper_contexts
from skcausal_ling.report import ClassSearchDisplay
from skcausal_ling.semantics import make_space, score_combined_classes

# The paper's headline for each slot: its context, its number of classes, and its C in sample.
PAPER = {
    "causer": ("DEPREL8", 6, 0.80),
    "causee": ("DEPREL8", 100, 0.74),
    "verb": ("23syn", 35, 0.88),
}
TAGS = {"causer": ["NOUN", "PROPN"], "causee": ["NOUN", "PROPN"], "verb": "VERB"}
SCORES = ["c_index", "chance_c_index", "heldout_c_index", "heldout_std_error"]


def show(title, table, index=True):
    print(f"\n{title}\n{'-' * len(title)}\n{table.round(3).to_string(index=index)}")


def search_for(slot):
    """All of the paper's spaces and cuts for a slot, on the words of the whole table."""
    pos, lexicon = "VERB" if slot == "verb" else "NOUN", data / "lexicons" / "nl_noun_classes.tsv"
    search = SemanticClassesCV(
        make_space(corpus, pos=TAGS[slot]),
        contexts=paper_contexts(lexicon, pos=pos),
        columns=[slot],
        suffix="_class",
        vocabulary=table[slot],
    )
    return search.set_params(n_clusters=range(5, 101, 5)) if slot == "verb" else search


if "SKCAUSAL_LING_DATA" not in os.environ:
    sys.exit(__doc__)
data = Path(os.environ["SKCAUSAL_LING_DATA"])
warnings.filterwarnings("ignore", ".* finds no ")
print("This parser has no label for prepositional complements, so the paper's pc is left out.")

# %%
# The occurrences. Contexts are counted in the other sentences: in its own, a rare verb's only
# context would be the auxiliary that is to be predicted.
corpus = Corpus(data / "corpora" / "nl_novels")
table = find_causatives(corpus)
y = table["construction"]
show("Causatives", y.value_counts().to_frame())

# %%
# Each slot alone: the paper's Figures 2 to 4.
searches, chosen = {}, {}
for slot in PAPER:
    searches[slot] = search = search_for(slot).fit(table, y)
    results = search.cv_results_[["context", "n_clusters", *SCORES]]
    chosen[slot] = results.loc[search.best_index_]
    best = results.loc[results.groupby("context", sort=False)["heldout_c_index"].idxmax()]
    show(f"The {slot}: each space at its best cut", best, index=False)
show("Chosen on held-out words (chance is 0.5)", pd.DataFrame(chosen).T.infer_objects())
ClassSearchDisplay.from_estimator(searches["verb"])

# %%
# The paper's own choices, without the SVD that make_space adds.
rows = {}
for slot, (context, n_classes, c_index) in PAPER.items():
    space = make_space(corpus, pos=TAGS[slot], n_components=None)
    search = SemanticClassesCV(space, contexts=[context], n_clusters=[n_classes])
    results = search.fit(table[[slot]], y).cv_results_
    rows[slot] = results[["context", "n_clusters", *SCORES]].assign(paper=c_index)
show("The paper's choices, on this corpus", pd.concat(rows).droplevel(-1))

for slot, search in searches.items():
    classes = search.summary(table, y, n_examples=2).join(search.stability(random_state=0))
    largest = classes.drop(columns="typical").nlargest(12, "n_words")
    show(f"The largest {slot} classes, with their share of laten", largest)

# %%
# The slots together, and two levels of the verbs' tree at once.
cuts = {"causer": [2, 10], "causee": [10], "verb": [5, 35, (5, 35)]}
combined = score_combined_classes(searches, table, y, cuts)
show("Three slots together", combined[[*cuts, *SCORES, "heldout_chance_c_index"]], index=False)

# %%
# Effects. Classes are chosen on half of a slot's words and tested on the other half, where
# each word has one vote. The other slots' form, negation and the novel are held fixed.
form = ["causer_pronominal", "causee_pronominal", "negated", "reflexive", "document"]
for slot, search in searches.items():
    rows = table[~search.transform(table)[f"{slot}_class"].isin(["pronoun", "empty"])]
    halves = GroupShuffleSplit(1, test_size=0.5, random_state=0)
    choose, test = (
        rows.iloc[half] for half in next(halves.split(rows, groups=rows[slot].str.lower()))
    )
    search = search_for(slot).fit(choose, choose["construction"])
    test = search.transform(test)
    test = test[test[f"{slot}_class"].isin(search.class_names_)]
    X = test[[slot, f"{slot}_class", *(column for column in form if slot not in column)]]
    effects = VariableEffects([f"{slot}_class"], group_column=slot, weighting="group")
    effects.fit(X, test["construction"])
    title = (
        f"P(laten) by {slot} class, adjusted: {search.best_params_}, {test[slot].nunique()} words"
    )
    show(title, effects.probabilities()[["level", "estimate", "ci_low", "ci_high"]], index=False)
    print(f"Joint test: p = {effects.joint_tests()['p_value'].item():.2g}")
