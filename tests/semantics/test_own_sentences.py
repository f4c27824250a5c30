"""A table's own sentences must not tell word classes its outcome."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import train_test_split

from skcausal_ling import (
    CooccurrenceVectorizer,
    Corpus,
    Dependencies,
    SemanticClasses,
    SemanticClassesCV,
    find_causatives,
    find_datives,
    read_table,
)
from skcausal_ling.datasets import make_corpus
from skcausal_ling.semantics import make_space


def sentence(*words):
    return [dict(zip(("form", "upos", "head", "deprel"), word, strict=True)) for word in words]


def dative(noun, has_to):
    start = [("give", "VERB", 0, "root"), ("it", "PRON", 1, "obj")]
    if has_to:
        return sentence(*start, ("to", "ADP", 4, "case"), (noun, "NOUN", 1, "obl"))
    return sentence(*start, (noun, "NOUN", 1, "iobj"))


RNG = np.random.default_rng(0)
NOUNS = [f"noun{i}" for i in range(200)]
DATIVES = [dative(noun, RNG.random() < 0.5) for noun in NOUNS]
OTHERS = [
    sentence((noun, "NOUN", 2, "nsubj"), (f"verb{RNG.integers(9)}", "VERB", 0, "root"))
    for noun in NOUNS
]


@pytest.fixture(scope="module")
def corpus():
    return Corpus.from_sentences(DATIVES + OTHERS)


def space(corpus):
    return make_space(corpus, pos="NOUN", context=Dependencies(), n_clusters=4)


def contexts(classes):
    return {name.partition(":")[0] for name in classes.space_[0].get_feature_names_out()}


def test_a_random_outcome_cannot_be_predicted(corpus):
    table = find_datives(corpus)
    search = SemanticClassesCV(space(corpus), n_clusters=[18], n_shuffles=2)
    assert search.fit(table[["recipient"]], table["construction"]).best_score_ < 0.65
    table.attrs.clear()
    assert search.fit(table[["recipient"]], table["construction"]).best_score_ > 0.95


def test_the_note_follows_selections(corpus):
    table = find_datives(corpus)
    for X in (table["recipient"], train_test_split(table[["recipient"]], random_state=0)[0]):
        assert contexts(SemanticClasses(space(corpus)).fit(X)) == {"nsubj-of"}


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_saved_table_has_the_note(corpus, tmp_path, suffix):
    getattr(find_datives(corpus), f"to_{suffix}")(tmp_path / f"table.{suffix}", index=False)
    X = read_table(tmp_path / f"table.{suffix}")[["recipient"]]
    assert contexts(SemanticClasses(space(corpus)).fit(X)) == {"nsubj-of"}


def test_a_vectorizer_leaves_them_out_only_beside_an_outcome(corpus):
    table = find_datives(corpus)
    counts = CooccurrenceVectorizer(corpus, Dependencies(), pos="NOUN")
    assert counts.fit_transform(table["recipient"], table["construction"]).sum() == 200
    assert counts.fit_transform(table["recipient"]).sum() == 400


@pytest.mark.filterwarnings("error")
def test_another_corpus_stays_whole(corpus):
    other = Corpus.from_sentences(OTHERS, [{"document": "other"}] * len(OTHERS))
    classes = SemanticClasses(space(other)).fit(find_datives(corpus)[["recipient"]])
    assert classes.space_[0].corpus.index().key == other.index().key


def test_a_corpus_of_nothing_else_is_refused():
    corpus = Corpus.from_sentences(DATIVES)
    with pytest.raises(ValueError, match="other text than the table's own sentences"):
        SemanticClasses(space(corpus)).fit(find_datives(corpus)[["recipient"]])


def test_joined_tables_can_be_left_out_by_hand(corpus):
    table = find_datives(corpus)
    joined = pd.concat([table[:50], pd.DataFrame(table[50:].to_dict())])
    classes = SemanticClasses(space(corpus.without(joined))).fit(joined[["recipient"]])
    assert contexts(classes) == {"nsubj-of"}


def test_causatives_need_no_note():
    corpus = make_corpus(n_occurrences=100, n_verbs=10, random_state=0).corpus
    table = find_causatives(corpus)
    counts = CooccurrenceVectorizer(corpus, Dependencies()).fit(
        table["verb"], table["construction"]
    )
    assert not table.attrs
    assert not [n for n in counts.get_feature_names_out() if n.endswith((":doen", ":laten"))]
