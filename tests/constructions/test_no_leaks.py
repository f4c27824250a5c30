"""Rewriting a sentence into the other construction changes nothing but the outcome."""

import pandas as pd
import pytest

from skcausal_ling import Corpus
from skcausal_ling.constructions import (
    Annotator,
    Node,
    find_occurrences,
    get_recipe,
    predictors,
    recipe_names,
    shared_contexts,
)
from tests.constructions.rewritings import PAIRS
from tests.constructions.trees import rows, treebank

CASES = [(name, pair) for name in recipe_names() for pair in PAIRS[name]]


@pytest.mark.parametrize(("name", "pair"), CASES)
def test_a_recipe(name, pair):
    recipe = get_recipe(name)
    one, other = map(recipe.find, pair)
    assert (*one["construction"], *other["construction"]) == recipe.labels
    one, other = (
        Annotator(corpus, lexicon={"dog": "animal"}).fit_transform(table)
        for corpus, table in zip(pair, (one, other), strict=True)
    )
    pd.testing.assert_frame_equal(predictors(one), predictors(other))
    assert shared_contexts(pair[0], one) == shared_contexts(pair[1], other)


@pytest.mark.parametrize(
    ("name", "words", "slots"),
    [
        ("dative", "she gave the dog a bone today", {"verb": 1, "recipient": 3, "theme": 5}),
        ("causative", "Zij  het kind lachen", {"causer": 0, "causee": 3, "verb": 4}),
    ],
)
def test_what_is_shared(name, words, slots):
    corpus = PAIRS[name][0][1]
    (context,) = shared_contexts(corpus, get_recipe(name).find(corpus))
    assert (" ".join(context.forms), context.slots) == (words, slots)
    assert context.mask == (1 if name == "causative" else None)


def test_a_pattern_of_the_users():
    patterns = {
        label: Node("possessum", dependents=[Node("possessor", relation=relation)])
        for label, relation in [("s", "nmod:poss"), ("of", "nmod")]
    }
    for pair, phrase in zip(PAIRS["genitive"], ["old dog", "wife", "house"], strict=True):
        one, other = (
            find_occurrences(corpus, patterns, phrases=["possessum", "possessor"])
            for corpus in pair
        )
        assert rows(one, "possessum_phrase", "possessum_definite") == [(phrase, None)]
        pd.testing.assert_frame_equal(predictors(one), predictors(other))


def test_sequences_share_their_context():
    corpus = Corpus.from_sentences(s.split() for s in ["we help to cook it", "we help cook it"])
    patterns = {"to": '"help" "to" verb:[]', "bare": '"help" verb:[]'}
    table = find_occurrences(corpus, patterns)
    one, other = shared_contexts(corpus, table)
    assert one == other and one.forms == ["we", "", "cook", "it"]
    assert shared_contexts(corpus, table[:1])[0].forms == ["we", "help", "to", "cook", "it"]


def test_a_clause_that_is_predicated_of_the_slot():
    corpus = treebank(
        "and:CCONJ:5:cc he:PRON:5:nsubj is:AUX:5:cop very:ADV:5:amod Ann:PROPN:0:root "
        "and:CCONJ:7:cc sings:VERB:5:conj"
    )
    table = find_occurrences(corpus, {"x": Node("name", tag="PROPN")}, phrases=["name"])
    assert table["name_phrase"].tolist() == ["very Ann"]


@pytest.mark.parametrize(
    ("noun", "definite"),
    [
        ("книгу:NOUN:1:obj", None),
        ("книгу:NOUN:1:obj эту:DET:2:det+PronType=Dem", True),
        ("Анну:PROPN:1:obj", True),
        ("что-то:PRON:1:obj+PronType=Ind", False),
        ("Bücher:NOUN:1:obj Buch:NOUN:1:obl das:DET:3:det+Definite=Def", False),
        ("books:NOUN:1:obj she:PRON:1:nsubj", False),
    ],
)
def test_definiteness_is_missing_where_the_language_does_not_mark_it(noun, definite):
    pattern = Node(dependents=[Node("object", relation="obj")])
    table = find_occurrences(treebank(f"v:VERB:0:root {noun}"), {"x": pattern}, phrases=["object"])
    assert rows(table, "object_definite") == [(definite,)]
