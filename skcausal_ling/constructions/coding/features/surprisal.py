"""How unexpected a slot's head is, given the text before the construction.

The model is a cache (Kuhn and De Mori 1990): a word is likely if it is frequent, or was used of
late. An n-gram model would not do, since the words just before a slot depend on the choice.
"""

import numpy as np

from skcausal_ling.constructions.coding._feature import Coded, Feature, Slot
from skcausal_ling.constructions.coding._past import WINDOW


def code(slot: Slot) -> Coded:
    facts = slot.facts
    overall = facts["frequency"] / np.maximum(facts["corpus_words"], facts["frequency"])
    # The corpus as a whole weighs as much as a full window.
    likelihood = (facts["recent_uses"] + WINDOW * overall) / (facts["recent_words"] + WINDOW)
    return Coded(np.round(np.abs(np.log2(likelihood)), 3), ["cache"])


FEATURE = Feature(
    code,
    {
        "cache": (
            "Surprisal is that of the head's lemma in bits, under a cache model that mixes its "
            f"frequency in the corpus with that in the last {WINDOW} content words before the "
            "construction."
        )
    },
)
