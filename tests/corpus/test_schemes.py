"""Recognising annotation schemes, and translating UD 1 and spaCy's English into UD 2."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skcausal_ling import Corpus, Dependencies, Frames
from skcausal_ling.corpus._schemes import LABELS
from tests.corpus.samples import cells, parsed, random_sentences, read_back

LISTEN = "we/PRON/2/nsubj hear/VERB/0/ROOT it/PRON/2/dobj on/ADP/2/prep radio/NOUN/4/pobj"
UD = "we/PRON/2/nsubj hear/VERB/0/root it/PRON/2/obj on/ADP/5/case radio/NOUN/2/obl"
TIGER = "wir/PRON/2/sb hören/VERB/0/ROOT das/DET/4/nk Radio/NOUN/2/oa an/ADP/2/svp"
SUD = "we/PRON/2/subj hear/VERB/0/root the/DET/4/det song/NOUN/2/comp:obj well/ADV/2/mod"


def corpus_of(*sentences):
    return Corpus.from_sentences(map(parsed, sentences))


def in_ud(*sentences):
    trees = read_back(corpus_of(*sentences).as_ud())
    return [" ".join("{head}/{deprel}".format(**word) for word in tree) for tree in trees]


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        (LISTEN, "2/nsubj 0/root 2/obj 5/case 2/obl"),
        (
            "give/VERB/0/ROOT it/PRON/1/dobj to/ADP/1/dative Al/PROPN/5/compound Day/PROPN/3/pobj",
            "0/root 1/obj 4/case 1/obl 4/flat",
        ),
        (
            "give/VERB/0/ROOT Al/PROPN/4/poss 's/PART/2/case son/NOUN/1/dative it/PRON/1/dobj",
            "0/root 4/nmod:poss 2/case 1/iobj 1/obj",
        ),
        (
            "he/PRON/2/nsubj is/AUX/0/ROOT not/PART/2/neg king/NOUN/2/attr of/ADP/4/prep "
            "it/PRON/5/pobj",
            "4/nsubj 4/cop 4/advmod 0/root 6/case 4/nmod",
        ),
        (
            "he/PRON/2/nsubj is/AUX/0/ROOT out/ADP/2/prep of/ADP/3/prep town/NOUN/4/pobj",
            "5/nsubj 5/cop 5/case 5/case 0/root",
        ),
        ("there/PRON/2/expl is/VERB/0/ROOT tea/NOUN/2/attr", "2/expl 0/root 2/nsubj"),
        ("he/PRON/2/nsubj seems/VERB/0/ROOT ill/ADJ/2/acomp", "2/nsubj 0/root 2/xcomp"),
        (
            "it/PRON/3/nsubjpass is/AUX/3/auxpass won/VERB/0/ROOT by/ADP/3/agent us/PRON/4/pobj",
            "3/nsubj:pass 3/aux:pass 0/root 5/case 3/obl:agent",
        ),
        ("win/VERB/0/ROOT by/ADP/1/prep trying/VERB/2/pcomp", "0/root 3/mark 1/advcl"),
        (
            "go/VERB/0/ROOT to/ADP/1/prep a/NOUN/2/pobj b/NOUN/3/conj or/CCONJ/4/cc c/NOUN/4/conj",
            "0/root 3/case 1/obl 3/conj 6/cc 3/conj",
        ),
        (
            "see/VERB/0/root Al/PROPN/3/name Day/PROPN/1/dobj in/ADP/5/case town/NOUN/1/nmod "
            "of/ADP/7/case mine/PRON/5/nmod",
            "0/root 1/obj 2/flat 5/case 1/obl 7/case 5/nmod",
        ),
    ],
)
def test_translation(sentence, expected):
    assert in_ud(sentence) == [expected]


def test_ud_2_stays_as_it_is_beside_other_schemes():
    name = "see/VERB/0/root New/PROPN/3/compound York/PROPN/1/obj"
    assert in_ud(name, LISTEN, UD) == ["0/root 3/compound 1/obj", *in_ud(UD) * 2]


@given(st.integers(0, 10**6))
def test_any_tree_stays_a_tree_in_ud_labels(seed):
    rng, sentences = np.random.default_rng(seed), random_sentences(40, seed)
    labels = [*sorted(LABELS["stanford"]), *["prep", "pobj", "conj", "attr", "compound"] * 9]
    for word in (word for sentence in sentences for word in sentence if word["head"]):
        word["deprel"] = str(rng.choice(labels))
        word.update([{}, {}, {"lemma": "be"}, {"upos": "PROPN", "xpos": "NNP"}][rng.integers(4)])
    trees = read_back(Corpus.from_sentences(sentences).as_ud())
    assert Corpus.from_sentences(trees).scheme == "ud"  # Reading refuses a cycle.
    assert all(sum(word["head"] == 0 for word in tree) == 1 for tree in trees)


def test_contexts_count_in_ud_unless_asked_for_the_corpus_s_own_labels():
    corpus = corpus_of(LISTEN)
    assert corpus.relations.keys() == {"nsubj", "ROOT", "dobj", "prep", "pobj"}
    for context in (Dependencies(), Dependencies(["obj", "obl*"]), Frames(prepositions=True)):
        assert cells(corpus, context) == cells(corpus_of(UD), context)
    own = cells(corpus, Dependencies(["dobj", "prep"], inverse=False))
    assert own.keys() == {("hear", "dobj:it"), ("hear", "prep(on):radio")}


@pytest.mark.parametrize(
    ("sentence", "scheme", "own"), [(TIGER, "tiger", "oa"), (SUD, "sud", "comp:obj")]
)
def test_what_cannot_be_translated_is_refused(sentence, scheme, own):
    corpus = corpus_of(sentence)
    assert (corpus.scheme, corpus.is_translatable) == (scheme, False)
    for context in (Frames(), "Vbarel", Dependencies(["det", "obj"], on_missing="ignore")):
        with pytest.raises(ValueError, match=scheme.upper()):
            cells(corpus, context)
    with pytest.raises(ValueError, match=f"mine needs .* part of this corpus .*{scheme.upper()}"):
        corpus_of(*[UD] * 5, sentence).as_ud("mine")
    assert len(cells(corpus, Dependencies([own], inverse=False))) == 1


def test_a_slip_is_no_second_scheme():
    assert corpus_of(*[UD] * 50, UD.replace("nsubj", "subj")).scheme == "ud"


def test_real_ud_1_gives_the_counts_of_ud_2(data_dir):
    corpus = Corpus(data_dir / "corpora/nl_ud")
    old = {"obj": "dobj", "obl": "nmod", "nsubj:pass": "nsubjpass", "flat": "name", "fixed": "mwe"}
    sentences = read_back(corpus)
    for word in (word for sentence in sentences for word in sentence):
        word["deprel"] = old.get(word["deprel"], word["deprel"].replace("obl:", "nmod:"))
    context = Dependencies(["su", "obj1", "pc", "advPP"])
    new, translated = cells(corpus, context), cells(Corpus.from_sentences(sentences), context)
    assert len(new.items() ^ translated.items()) < 0.005 * len(new)
