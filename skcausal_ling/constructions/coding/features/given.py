"""Whether a slot's referent is known from the text before the construction, or is present."""

import numpy as np

from skcausal_ling.constructions._pattern import Node
from skcausal_ling.constructions._phrases import DEFINITE, PRONOMINAL
from skcausal_ling.constructions._words import PARTICIPANT_PRONOUNS
from skcausal_ling.constructions.coding._feature import Coded, Feature, Slot, first_known
from skcausal_ling.constructions.coding._past import WINDOW

_TESTS = {
    "participant": PRONOMINAL
    & (Node(form=PARTICIPANT_PRONOUNS) | Node(feature=["Person=1", "Person=2"])),
    "pronoun": PRONOMINAL,
    "definite": DEFINITE,
    # A mass noun, or any noun in a language without articles.
    "bare singular": ~Node(feature="Number=Plur")
    & Node(forbidden=[Node(relation=["det", "nummod", "amod", "compound", "nmod", "acl:relcl"])]),
    "dummy": Node(relation="expl") | Node(feature="PronType=Tot"),
}


def code(slot: Slot) -> Coded:
    facts = slot.facts
    repeated = (facts["definite"] | facts["bare singular"]) & (facts["recent_uses"] > 0)
    by_rule = np.where(facts["pronoun"], facts["definite"] & ~facts["dummy"], repeated)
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
            "as given, and so were names, definite phrases and lone singular nouns whose head had "
            f"occurred in the document's last {WINDOW} content words before the construction."
        ),
    },
    nouns_only=True,
    tests=_TESTS,
)
