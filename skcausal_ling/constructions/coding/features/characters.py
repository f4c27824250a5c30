"""The length of a slot's phrase in characters."""

import numpy as np

from skcausal_ling.constructions.coding._feature import Coded, Feature

FEATURE = Feature(
    lambda slot: Coded(np.array([*map(len, slot.facts["phrase"])], dtype=np.int64), ["phrase"]),
    {"phrase": "Length in characters includes the spaces between words."},
)
