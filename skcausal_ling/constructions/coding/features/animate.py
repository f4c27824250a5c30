"""Whether a slot refers to a person or an animal."""

import numpy as np

from skcausal_ling.constructions._pattern import Node
from skcausal_ling.constructions._phrases import PRONOMINAL
from skcausal_ling.constructions._words import ANIMATE_PRONOUNS, INANIMATE_PRONOUNS, PEOPLE
from skcausal_ling.constructions.coding._feature import Coded, Feature, Slot, first_known

_PRONOUN = Node(tag=["PRON", "DET"])
_TESTS = {
    "animate pronoun": PRONOMINAL
    & (Node(form=ANIMATE_PRONOUNS) | Node(feature=["Person=1", "Person=2"])),
    "inanimate pronoun": _PRONOUN & Node(form=INANIMATE_PRONOUNS),
    "animate by feature": Node(feature=["Animacy=Anim", "Animacy=Hum", "Animacy=Nhum"]),
    "inanimate by feature": Node(feature="Animacy=Inan"),
    "people": Node(tag="NOUN", lemma=PEOPLE),
    "has article": Node(dependents=[Node(relation="det")]),
    "compound": Node(dependents=[Node(relation=["compound", "amod"])]),
    "full name": Node(dependents=[Node(relation=["flat", "flat:name", "mwp"], tag="PROPN")]),
    "place": Node(
        dependents=[Node(relation="case", lemma=["in", "into", "near", "across", "naar", "te"])]
    ),
}


def code(slot: Slot) -> Coded:
    facts = slot.facts
    is_name, is_noun = facts["tag"] == "PROPN", facts["tag"] == "NOUN"
    by_features = facts["animate by feature"] | facts["inanimate by feature"]
    has_kind = facts["kind"] != ""
    sources: list[tuple[str, np.ndarray, np.ndarray | bool]] = [
        ("marks", has_kind, np.isin(facts["kind"], ["person", "animal"])),
        ("features", by_features, facts["animate by feature"]),
        ("rules", facts["animate pronoun"] | facts["people"], True),
        ("rules", facts["inanimate pronoun"], False),
        ("entities", is_name & (facts["ner"] != ""), np.isin(facts["ner"], ["PERSON", "PER"])),
    ]
    open_rows = ~np.any([applies for _, applies, _ in sources], axis=0)
    if (open_rows & is_noun).any() and (lexicon := slot.lexicon()):
        words = list(zip(facts["lemma"].tolist(), is_noun.tolist(), strict=True))
        shares = {word: lexicon.share(word[0], or_head=word[1]) for word in set(words)}
        share = np.array([shares[word] for word in words])
        listed = ~np.isnan(share) & (is_noun | is_name & ~facts["full name"])
        sources.append((lexicon.method, listed, np.where(is_name, share > 0.5, share >= 0.5)))
    is_thing = facts["has article"] | facts["compound"] | facts["place"]
    is_brand = np.array([not form.istitle() for form in facts["form"]], dtype=bool)  # NASA, eBay
    sources += [
        ("rules", is_name, ~is_thing & (facts["full name"] | ~is_brand)),
        ("rules", np.isin(facts["tag"], ["VERB", "AUX", "ADV", "NUM", "SYM"]), False),
    ]
    return first_known(len(is_name), sources)


FEATURE = Feature(
    code,
    {
        "marks": "People and animals were coded as animate by the corpus's own entity marks.",
        "features": "Animacy was read from the corpus's morphological features.",
        "rules": "The animacy of pronouns and names was coded automatically, by rules.",
        "entities": "Names were coded as animate if the parser took them for people.",
        "wordnet": "Nouns were coded as animate if they mostly name people or animals in WordNet.",
        "lexicon": "Nouns were coded as animate by a lexicon of noun classes.",
    },
    nouns_only=True,
    tests=_TESTS,
)
