"""For each recipe, sentences written in one construction and rewritten in the other."""

from tests.constructions.trees import treebank

BEFORE = "Ann:PROPN:2:nsubj saw/see:VERB:0:root a:DET:4:det dog:NOUN:2:obj"
SENTENCES = {
    "dative": [
        (
            "She/she:PRON:2:nsubj gave/give:VERB:0:root the:DET:4:det dog:NOUN:2:iobj "
            "a:DET:7:det uh:INTJ:7:discourse bone:NOUN:2:obj today:NOUN:2:obl:tmod",
            "She/she:PRON:2:nsubj gave/give:VERB:0:root a:DET:4:det bone:NOUN:2:obj "
            "today:NOUN:2:obl:tmod to:ADP:8:case the:DET:8:det dog:NOUN:2:obl",
        ),
        (
            "Show/show:VERB:0:root the:DET:3:det cat:NOUN:1:iobj and:CCONJ:5:cc Jo:PROPN:3:conj "
            "the:DET:7:det cat:NOUN:1:obj",
            "Show/show:VERB:0:root the:DET:3:det cat:NOUN:1:obj to:ADP:6:case the:DET:6:det "
            "cat:NOUN:1:obl and:CCONJ:9:cc to:ADP:9:case Jo:PROPN:6:conj",
        ),
    ],
    "genitive": [
        (
            "It/it:PRON:7:nsubj is/be:AUX:7:cop not:PART:7:advmod Ann:PROPN:7:nmod:poss "
            "'s:PART:4:case old:ADJ:7:amod dog:NOUN:0:root",
            "It/it:PRON:6:nsubj is/be:AUX:6:cop not:PART:6:advmod the:DET:6:det old:ADJ:6:amod "
            "dog:NOUN:0:root of:ADP:8:case Ann:PROPN:6:nmod",
        ),
        (
            "The/the:DET:2:det boss:NOUN:4:nmod:poss 's:PART:2:case wife:NOUN:7:nsubj "
            "and:CCONJ:6:cc Jo:PROPN:4:conj left/leave:VERB:0:root",
            "The/the:DET:2:det wife:NOUN:8:nsubj of:ADP:5:case the:DET:5:det boss:NOUN:2:nmod "
            "and:CCONJ:7:cc Jo:PROPN:2:conj left/leave:VERB:0:root",
        ),
        (
            "In/in:ADP:4:case Ann:PROPN:4:nmod:poss 's:PART:2:case house:NOUN:5:obl go:VERB:0:root",
            "In/in:ADP:3:case the:DET:3:det house:NOUN:6:obl of:ADP:5:case Ann:PROPN:3:nmod "
            "go:VERB:0:root",
        ),
    ],
    "particle": [
        (
            "Pick/pick:VERB:0:root up:ADP:1:compound:prt the:DET:4:det dog:NOUN:1:obj "
            "now:ADV:1:advmod",
            "Pick/pick:VERB:0:root the:DET:3:det dog:NOUN:1:obj up:ADP:1:compound:prt "
            "now:ADV:1:advmod",
        )
    ],
    "complementizer": [
        (
            "I:PRON:2:nsubj think:VERB:0:root that:SCONJ:7:mark the:DET:5:det dog:NOUN:7:nsubj "
            "is/be:AUX:7:cop old:ADJ:2:ccomp",
            "I:PRON:2:nsubj think:VERB:0:root the:DET:4:det dog:NOUN:6:nsubj is/be:AUX:6:cop "
            "old:ADJ:2:ccomp",
        )
    ],
    "causative": [
        (
            "Zij/zij:PRON:2:nsubj deed/doen:VERB:0:root het:DET:4:det kind:NOUN:2:obj "
            "lachen:VERB:2:xcomp+inf",
            "Zij/zij:PRON:2:nsubj liet/laten:VERB:0:root het:DET:4:det kind:NOUN:2:obj "
            "lachen:VERB:2:xcomp+inf",
        )
    ],
}


def in_a_text(sentence):
    return treebank(BEFORE, sentence, metadata=[{"document": "text"}] * 2)


PAIRS = {
    name: [(in_a_text(one), in_a_text(other)) for one, other in pairs]
    for name, pairs in SENTENCES.items()
}
