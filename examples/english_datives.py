"""
Bresnan's dative model, with no coding by hand
==============================================

Bresnan, Cueni, Nikitina and Baayen (2007) coded 3,263 English datives by hand. Here the datives of
three treebanks are found and coded automatically, and the same model is fitted to both tables.

Run it as ``SKCAUSAL_LING_DATA=FOLDER python examples/english_datives.py``. ``FOLDER/corpora`` holds
``en_ewt`` (UD English EWT, by Stanford and the UD contributors), ``en_childes`` (the gold part of
UD English CHILDES) and ``en_gum`` (UD English GUM, by Zeldes and the GUM annotators).
"""

import os
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from skcausal_ling import Annotator, Corpus, MixedEffectsClassifier, find_datives
from skcausal_ling.constructions import distinctive_collexemes
from skcausal_ling.datasets import fetch_dative

if "SKCAUSAL_LING_DATA" not in os.environ:
    sys.exit(__doc__)

# %%
# Find the datives and code them. GUM has its own marks of animacy and coreference; the other two
# treebanks are coded by rules and WordNet.
folder = Path(os.environ["SKCAUSAL_LING_DATA"], "corpora")
corpus = Corpus([folder / name for name in ("en_ewt", "en_childes", "en_gum")])
table = Annotator(corpus).fit_transform(find_datives(corpus))
print(table["construction"].value_counts())
print(find_datives(corpus, near_misses=True)["reason"].value_counts())

# %%
# Which verbs prefer which construction?
collexemes = distinctive_collexemes(table["verb"], table["construction"])
print(collexemes.query("q_value < 0.05")[["n", "prefers", "strength"]].round(1))

# %%
# Give both tables the same columns. A noun of unknown animacy is counted as inanimate.
ours = pd.DataFrame({"verb": table["verb"]})
hers = (frame := fetch_dative().frame)[["Verb"]].rename(columns=str.lower)
for slot, suffix in [("recipient", "OfRec"), ("theme", "OfTheme")]:
    for name, column in [
        ("pronominal", "Pronom"),
        ("definite", "Defin"),
        ("given", "Access"),
        ("animate", "Animacy"),
    ]:
        ours[f"{name} {slot}"] = table[f"{slot}_{name}"].fillna(False).astype(float)
        hers[f"{name} {slot}"] = (frame[column + suffix] == name).astype(float)
LENGTH = "log length, recipient less theme"
ours[LENGTH] = np.log(table["recipient_length"] / table["theme_length"])
hers[LENGTH] = np.log(frame["LengthOfRecipient"] / frame["LengthOfTheme"])

# %%
# Fit a logistic regression with an intercept for each verb. Positive coefficients favour *to*.
studies = {
    "coded by hand": (hers, frame["RealizationOfRecipient"] == "PP"),
    "automatic": (ours, table["construction"] == "PD"),
}
results = {}
for name, (X, y) in studies.items():
    model = MixedEffectsClassifier(random="verb").fit(X, y)
    results[name] = model.summary().set_index("term").iloc[1:]
    print(f"{name}: {len(y):,} rows, {y.mean():.0%} with 'to', accuracy {model.score(X, y):.2f}")
print(pd.concat({k: r[["estimate", "std_error"]] for k, r in results.items()}, axis=1).round(2))

figure, axes = plt.subplots(figsize=(7, 4), layout="constrained")
for shift, (name, result) in zip((-0.15, 0.15), results.items(), strict=True):
    rows, margin = np.arange(len(result)), result["ci_high"] - result["estimate"]
    axes.errorbar(result["estimate"], rows + shift, xerr=margin, fmt="o", label=name)
axes.axvline(0, color="grey", linewidth=0.8)
axes.set_yticks(rows, result.index)
axes.invert_yaxis()
axes.set_xlabel("Log odds of the to-dative, with 95% intervals")
axes.legend()
