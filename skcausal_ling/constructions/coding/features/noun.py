"""A slot's lemma, with a pronoun replaced by its antecedent's noun."""

import numpy as np

from skcausal_ling.constructions.coding._feature import Coded, Feature, Slot


def code(slot: Slot) -> Coded:
    facts = slot.facts
    if not facts["marked"].any():
        return Coded(None, [])
    is_replaced = np.isin(facts["tag"], ["PRON", "DET"]) & (facts["antecedent"] != "")
    own = np.where(facts["tag"] == "PROPN", facts["name"], facts["lemma"])
    return Coded(np.where(is_replaced, facts["antecedent"], own), ["marks"])


FEATURE = Feature(
    code,
    {"marks": "A pronoun took the noun that had last named its referent, by the corpus's marks."},
    nouns_only=True,
)
