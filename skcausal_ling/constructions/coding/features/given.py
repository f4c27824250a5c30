"""Whether a slot's referent is known from the text before the construction, or is present."""

import numpy as np

from skcausal_ling.constructions._pattern import Node
from skcausal_ling.constructions._phrases import DEFINITE, MARKED_INDEFINITE, PRONOMINAL
from skcausal_ling.constructions._words import PARTICIPANT_PRONOUNS
from skcausal_ling.constructions.coding._feature import Coded, Feature, Slot, first_known
from skcausal_ling.constructions.coding._past import WINDOW

_TESTS = {
    "participant": PRONOMINAL
    & (Node(form=PARTICIPANT_PRONOUNS) | Node(feature=["Person=1", "Person=2"])),
    "pronoun": PRONOMINAL,
    "definite": DEFINITE,
    "indefinite": MARKED_INDEFINITE,
    "dummy": Node(relation="expl"),
}


def code(slot: Slot) -> Coded:
    facts = slot.facts
    may_refer_back = facts["definite"] if slot.has_articles else ~facts["indefinite"]
    by_rule = np.where(
        facts["pronoun"],
        facts["definite"] & ~facts["dummy"],
        may_refer_back & (facts["recent_uses"] > 0),
    )
    sources = [
        ("marks", facts["marked"], facts["mentioned"] | facts["participant"]),
        ("rules", np.ones(len(by_rule), dtype=bool), by_rule),
    ]
    return first_known(len(by_rule), sources)


FEATURE = Feature(
    code,
    {
        "marks": (
            "A referent was coded as given if it is the speaker or the hearer, or if the corpus's "
            "coreference marks show a mention of it before the construction."
        ),
        "rules": (
            "Where there were no coreference marks, personal and demonstrative pronouns were coded "
            "as given, and so were names and definite phrases whose head had occurred in the "
            f"document's last {WINDOW} content words before the construction."
        ),
    },
    nouns_only=True,
    tests=_TESTS,
)
