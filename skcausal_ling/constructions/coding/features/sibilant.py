"""Whether a slot's phrase ends in a sibilant, after which English avoids the clitic *'s*."""

import re

import numpy as np

from skcausal_ling.constructions.coding._feature import Coded, Feature, Slot

_SIBILANT = re.compile(r"(?i)([sxz]|[cs]h|[cgsxz]e|che|sj|tsch)\W*$")
# Frequent words whose spelling misleads.
_SILENT = re.compile(
    r"(?i)\b(illinois|arkansas|corps|debris|monarch|patriarch|stomach|epoch|tech|czech|munich|\w*ache)$"
)


def code(slot: Slot) -> Coded:
    ends = [_SIBILANT.search(p[-12:]) and not _SILENT.search(p[-12:]) for p in slot.facts["phrase"]]
    return Coded(np.array([*map(bool, ends)], dtype=bool), ["spelling"])


FEATURE = Feature(
    code,
    {"spelling": "A final sibilant was judged from the spelling of the phrase's last word."},
    only_for=("possessor",),
)
