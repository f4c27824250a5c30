"""
Three ways to say who did what
==============================

English speakers introduce a relative clause with *that*, with *which* or *who*, or with nothing.
One fit explains all three: a variable's effects on the three labels sum to zero, since what one
form gains the others lose.

The table is simulated, so the estimates can be set beside the truth.
"""

# %%
# Sixty speakers each have their own liking for each form. Writing favours *wh*, a pronoun as the
# clause's subject favours zero, and a definite antecedent makes no difference.
import numpy as np
import pandas as pd
from scipy.special import softmax

from skcausal_ling import explain
from skcausal_ling.report import ForestDisplay, effects_table

rng, n, forms = np.random.default_rng(0), 2400, ["that", "wh", "zero"]
speaker = rng.integers(60, size=n)
written = rng.random(n) < 0.4
table = pd.DataFrame(
    {
        "Speaker": speaker,
        "Written": written,
        "PronounSubject": rng.random(n) < np.where(written, 0.4, 0.7),
        "Definite": rng.random(n) < 0.5,
    }
)
habits = rng.normal(0, 0.5, (60, 3))[speaker]


def probabilities(rows):
    pulls = np.outer(rows["Written"], [0, 1.2, -0.4]) + np.outer(
        rows["PronounSubject"], [0, 0, 1.5]
    )
    return softmax(habits + pulls + [0, -0.5, -1], axis=1)


table["Relativizer"] = [rng.choice(forms, p=p) for p in probabilities(table)]

# %%
# Nothing needs to be said about the number of labels. There is one test for each variable.
effects = explain(table, "Relativizer")
print(effects_table(effects).to_string(index=False))
print(effects.joint_tests())
ForestDisplay.from_estimator(effects)

# %%
# The true effects of writing, and the estimates.
# By chance, one interval in twenty misses the truth.
truth = probabilities(table.assign(Written=True)) - probabilities(table.assign(Written=False))
found = effects.summary().query("variable == 'Written'").set_index("outcome")
found["truth"] = pd.Series(truth.mean(axis=0), forms)
print(found[["truth", "estimate", "ci_low", "ci_high"]].round(3))
