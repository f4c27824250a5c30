"""How often the lemma of a slot's head occurs in the corpus."""

from skcausal_ling.constructions.coding._feature import Coded, Feature

FEATURE = Feature(
    lambda slot: Coded(slot.facts["frequency"], ["corpus"]),
    {"corpus": "Frequency is the number of times that the head's lemma occurs in the corpus."},
)
