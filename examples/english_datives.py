"""From two English treebanks to the effects behind the dative alternation.

    SKCAUSAL_LING_DATA=FOLDER python examples/english_datives.py

FOLDER/corpora holds en_ewt (UD English EWT, by Stanford and the UD contributors) and en_childes
(the gold part of UD English CHILDES), both CC BY-SA 4.0.
"""

import os
import sys
from pathlib import Path

import pandas as pd
from sklearn.pipeline import make_pipeline

from skcausal_ling import (
    Corpus,
    Dependencies,
    Frames,
    SemanticClasses,
    SemanticClassesCV,
    VariableEffects,
    Window,
    find_datives,
)
from skcausal_ling.constructions import distinctive_collexemes, predictors
from skcausal_ling.semantics import make_space

ESTIMATES = ["variable", "level", "reference", "estimate", "ci_low", "ci_high"]
OVERLAP = ["poor_overlap", "overlap_estimate", "overlap_ci_low", "overlap_ci_high"]


def show(title, table):
    print(f"\n{title}\n{'-' * len(title)}\n{table.round(3).to_string()}")


if "SKCAUSAL_LING_DATA" not in os.environ:
    sys.exit(__doc__)
folder = Path(os.environ["SKCAUSAL_LING_DATA"], "corpora")
web, home = Corpus(folder / "en_ewt"), Corpus(folder / "en_childes")
both = Corpus([folder / "en_ewt", folder / "en_childes"])

# 1. The occurrences. A web document has one writer; a child's file has a speaker for each role.
written = find_datives(web).assign(register="web", speaker=lambda rows: rows["document"])
spoken = find_datives(home, metadata=["speaker_role"])
role = spoken.pop("speaker_role")
spoken["register"] = role.eq("Target_Child").map({True: "child", False: "adult"})
spoken["speaker"] = spoken["document"] + "/" + role
table = pd.concat([written, spoken], ignore_index=True)
construction = table["construction"]
show("Datives found", pd.crosstab(table["register"], construction, margins=True))
show("Left out", find_datives(both, near_misses=True)["reason"].value_counts())

# 2. Which verbs prefer which construction.
collexemes = distinctive_collexemes(table["verb"], construction)
show(
    "Distinctive verbs",
    collexemes.query("q_value < 0.05")[["n", "prefers", "strength", "delta_p_construction"]],
)

# 3. What each variable does to the probability of a to-dative, with the rest and the verb fixed.
X = predictors(table, lemmas=["verb"])
effects = VariableEffects(variables=X.columns.drop("verb").tolist())
summary = effects.fit(X, construction, groups=table["speaker"]).summary()
show("Effects on P(to-dative)", summary.dropna(subset="reference")[[*ESTIMATES, *OVERLAP]])
for length in ("recipient_length", "theme_length"):
    show(f"P(to-dative) by {length}", effects.curve(length, [1, 2, 3, 5]).set_index("value"))

# 4. Do classes of words predict the choice for words that were held out? Contexts are counted
# in the other sentences: a noun seen once, as an indirect object, would give its outcome away.
rest = both.without(table)
contexts = {"window": Window(4), "dependencies": Dependencies()}
slots = {
    "verb": ("VERB", contexts | {"frames": Frames()}),
    "theme": (["NOUN", "PROPN"], contexts),
    "recipient": (["NOUN", "PROPN"], contexts),
}
best = {}
for slot, (tags, candidates) in slots.items():
    space = make_space(rest, pos=tags)
    search = SemanticClassesCV(space, contexts=candidates, n_clusters=[2, 3, 5, 8, 12])
    search.fit(table[[slot]], construction)
    best[slot] = search.cv_results_.loc[search.best_index_]
scores = ["c_index", "chance_c_index", "heldout_c_index", "heldout_std_error"]
show(
    "The chosen classes (held out, chance is 0.5)",
    pd.DataFrame(best).T.infer_objects()[["context", "n_clusters", *scores]],
)

# 5. The effect of a noun theme's class. The context and the cut are fixed in advance, not taken
# from step 4, and each noun has one vote, so that the test is a fair one.
nouns = table[~table["theme_pronominal"]]
space = make_space(rest, context=Dependencies(), pos=["NOUN", "PROPN"], n_clusters=4)
study = make_pipeline(
    SemanticClasses(space, columns=["theme"], suffix="_class", pronouns=[]),
    VariableEffects(variables=["theme_class"], group_column="theme", weighting="group"),
)
study.fit(predictors(nouns, lemmas=["verb", "theme"]), nouns["construction"])
show("Effects of the theme's class", study[-1].summary()[ESTIMATES])
show("Do the classes differ?", study[-1].joint_tests())
