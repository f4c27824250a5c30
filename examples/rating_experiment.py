"""
A rating experiment
===================

Forty participants rate 24 items from 1 to 7. Each item comes in four conditions: a question is
formed out of an island or not, across a short or a long distance. The island effect is the
interaction: a long distance costs more inside an island.

The ratings are simulated, with harsh and lenient participants, and good and bad items.
"""

# %%
import numpy as np
import pandas as pd

from skcausal_ling import explain
from skcausal_ling.report import ForestDisplay, effects_table

rng = np.random.default_rng(0)
participant, item = np.divmod(np.arange(40 * 24), 24)
condition = (participant + item) % 4  # a Latin square
island, far = condition // 2, condition % 2
liking = 5.3 - 0.3 * island - 0.6 * far - 1.5 * island * far
liking += rng.normal(0, 0.6, 40)[participant] + rng.normal(0, 0.4, 24)[item]
table = pd.DataFrame(
    {
        "Participant": participant,
        "Item": item,
        "Island": np.where(island, "yes", "no"),
        "Distance": pd.Categorical.from_codes(far, ["short", "long"]),
        "Rating": (liking + rng.normal(0, 0.9, len(item))).round().clip(1, 7).astype(int),
    }
)

# %%
# A few whole numbers could also be codes for constructions, so ``outcome_type`` says which they
# are. Participants and items are known by their names, and crossed.
effects = explain(table, "Rating", outcome_type="numeric")
print(effects.roles_[["column", "role", "compared"]])
print(effects_table(effects).to_string(index=False))

# %%
# The cost of distance, in points of the scale, outside and inside an island:
columns = ["subgroup", "estimate", "ci_low", "ci_high", "p_difference"]
print(effects.interaction("Distance", "Island")[columns].round(3))

# %%
# As ordered labels, the ratings need not be equally far apart. Each gets its own probability, and
# the row named after the outcome is the change in the mean rank.
ordinal = explain(table, "Rating", outcome_type="ordinal")
distance = ordinal.summary().query("variable == 'Distance'")
print(distance[["outcome", "estimate", "ci_low", "ci_high"]].round(3))
ForestDisplay.from_estimator(ordinal)
