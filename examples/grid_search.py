"""
A plain grid search over contexts and cuts
==========================================

Which definition of context, and how many verb classes, best predict Dutch *doen* or *laten*?

Set ``SKCAUSAL_LING_DATA`` to a folder whose ``corpora/nl_novels`` holds public-domain novels
(Project Gutenberg, OpenBoek) parsed by spaCy's ``nl_core_news_md`` (CC BY-SA 4.0).
"""

import os
import sys
from pathlib import Path

import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedGroupKFold
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder

from skcausal_ling import (
    CooccurrenceVectorizer,
    Corpus,
    CosineAgglomerative,
    Dependencies,
    Frames,
    PMIWeighter,
    SemanticClasses,
    Window,
    find_causatives,
)
from skcausal_ling.metrics import SCORERS

if "SKCAUSAL_LING_DATA" not in os.environ:
    sys.exit(__doc__)
corpus = Corpus(Path(os.environ["SKCAUSAL_LING_DATA"], "corpora", "nl_novels"))
table = find_causatives(corpus)
print(f"{len(table):,} causatives with {table['verb'].nunique():,} verbs")

# %%
# The table's own sentences are not counted, so that they cannot give a row's outcome away.
space = Pipeline(
    [
        ("counts", CooccurrenceVectorizer(corpus, pos="VERB")),
        ("pmi", PMIWeighter()),
        ("tree", CosineAgglomerative()),
    ]
)
# The tree never sees the outcome, so it may hold every verb in every fold.
model = make_pipeline(
    SemanticClasses(space, vocabulary=table["verb"]),
    OneHotEncoder(handle_unknown="ignore"),
    LogisticRegression(),
)
CONTEXT = "semanticclasses__space__counts__context"
CUT = "semanticclasses__space__tree__n_clusters"
search = GridSearchCV(
    model,
    {CONTEXT: [Window(2), Window(15), Dependencies(), Frames()], CUT: [5, 15, 35, 70]},
    scoring=SCORERS["c_index"],
    # Whole verbs are held out. Row-wise folds would reward any classes that split frequent verbs.
    cv=StratifiedGroupKFold(),
    return_train_score=True,
)
search.fit(table[["verb"]], table["construction"], groups=table["verb"])

# %%
# More classes fit the training verbs better, but not the held-out ones.
results = search.cv_results_
scores = pd.DataFrame(
    {
        "context": [repr(context) for context in results[f"param_{CONTEXT}"]],
        "classes": results[f"param_{CUT}"],
        "C, training verbs": results["mean_train_score"],
        "C, held-out verbs": results["mean_test_score"],
        "sd over folds": results["std_test_score"],
    }
)
print(scores.round(3).to_string(index=False))
curves = scores.pivot(index="classes", columns="context", values="C, held-out verbs")
curves.plot(marker="o", ylabel="C on held-out verbs")

classes = search.best_estimator_[0].summary(table[["verb"]], table["construction"], n_examples=4)
print(f"\nBest: {search.best_params_[CONTEXT]!r} with {search.best_params_[CUT]} classes.")
print("Its largest classes, with their share of laten:")
print(classes.nlargest(8, "n_rows")[["n_words", "n_rows", "share"]].round(2).to_string())
