"""A table's own sentences must not tell word classes its outcome."""

import io
import warnings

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
from skcausal_ling.constructions import predictors
from skcausal_ling.datasets import make_corpus
from skcausal_ling.semantics import make_space


def sentence(*words):
    fields = "lemma", "form", "upos", "head", "deprel"
    return [dict(zip(fields, (word[0], *word), strict=True)) for word in words]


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
    return Corpus.from_sentences(DATIVES + OTHERS * 2)


def space(corpus):
    return make_space(corpus, pos="NOUN", context=Dependencies(), n_clusters=4)


def contexts(classes):
    return {name.partition(":")[0] for name in classes.space_[0].get_feature_names_out()}


def heldout_c(corpus, X, y, **options):
    search = SemanticClassesCV(space(corpus), n_clusters=[18], columns="recipient")
    search.set_params(**options).fit(X, y)
    return search.best_score_, search.n_sentences_left_out_


ROUTES = {
    "column": lambda table: table[["recipient"]],
    "predictors": predictors,
    "merge": lambda table: table.merge(pd.DataFrame({"verb": ["give"], "mine": [1]})),
    "concat": lambda table: pd.concat([table[:9], pd.DataFrame(table[9:].to_dict("list"))]),
    "ids only": lambda table: pd.read_csv(io.StringIO(table.drop(columns="text").to_csv())),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("route", ROUTES)
def test_a_random_outcome_cannot_be_predicted(corpus, route):
    table = find_datives(corpus)
    c_index, n_left_out = heldout_c(corpus, ROUTES[route](table), table["construction"])
    assert c_index < 0.65
    assert n_left_out == len(DATIVES)


def test_a_table_without_keys_is_warned_of(corpus):
    table = find_datives(corpus)
    X, y = pd.DataFrame({"recipient": table["recipient"].tolist()}), table["construction"]
    with pytest.warns(UserWarning, match="does not say which sentences"):
        assert heldout_c(corpus, X, y)[0] > 0.95
    with pytest.warns(UserWarning, match="does not say which sentences"):
        CooccurrenceVectorizer(corpus).fit(X, y)
    with warnings.catch_warnings(action="error"):
        assert heldout_c(corpus.without(table), X, y)[0] < 0.65
        assert heldout_c(corpus, table, y, space__counts__own_sentences="include")[1] == 0


def test_english_recipients_are_not_flattered(data_dir):
    corpus = Corpus([data_dir / "corpora" / name for name in ("en_ewt", "en_childes")])
    table = find_datives(corpus)
    X, y, options = predictors(table), table["construction"], {"n_clusters": [10]}
    options["space__counts__pos"] = ["NOUN", "PROPN"]
    counted = heldout_c(corpus, X, y, space__counts__own_sentences="include", **options)[0]
    assert heldout_c(corpus, X, y, **options)[0] < min(0.66, counted - 0.05)


def test_a_fitted_vectorizer_outlives_an_edit(tmp_path):
    path = tmp_path / "text.txt"
    path.write_text("dog barks .\ncat purrs .\n")
    counts = CooccurrenceVectorizer(Corpus(path, format="tokens")).fit()
    path.write_text("dog barks .\ndog bites .\ndog runs .\n")
    assert counts.frequencies(["dog", "cat"]).tolist() == [1, 1]
    assert counts.transform(["dog"]).sum() == counts.transform(["cat"]).sum()
    assert counts.fit().frequencies(["dog", "cat"]).tolist() == [3, 0]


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
    assert counts.fit_transform(table["recipient"], table["construction"]).sum() == 400
    assert counts.fit_transform(table["recipient"]).sum() == 600


@pytest.mark.filterwarnings("error")
def test_another_corpus_stays_whole(corpus):
    other = Corpus.from_sentences(OTHERS)
    classes = SemanticClasses(space(other)).fit(find_datives(corpus)[["recipient"]])
    assert classes.n_sentences_left_out_ == 0


def test_a_corpus_of_nothing_else_is_refused():
    corpus = Corpus.from_sentences(DATIVES)
    with pytest.raises(ValueError, match="other text than the table's own sentences"):
        SemanticClasses(space(corpus)).fit(find_datives(corpus)[["recipient"]])


def test_a_joined_table_is_known_by_its_concordance_lines(corpus):
    joined = pd.concat([find_datives(Corpus.from_sentences(DATIVES[i::2])) for i in range(2)])
    assert not joined.attrs
    assert contexts(SemanticClasses(space(corpus), columns=["recipient"]).fit(joined)) == {
        "nsubj-of"
    }
    classes = SemanticClasses(space(corpus.without(joined))).fit(joined[["recipient"]])
    assert contexts(classes) == {"nsubj-of"}


def test_repeated_ids_take_no_other_sentence():
    corpus = Corpus.from_sentences(DATIVES + OTHERS, [{"sent_id": 1, "document": "a"}] * 400)
    assert corpus.without(find_datives(corpus)).n_sentences == len(OTHERS)


def test_an_edited_line_falls_back_on_the_id(corpus):
    table = find_datives(corpus)
    table.loc[:9, "text"] = "my [own] words"
    assert corpus.without(table).n_sentences == 2 * len(OTHERS)


def test_losing_most_of_the_corpus_is_reported():
    corpus = Corpus.from_sentences(DATIVES + OTHERS)
    with pytest.warns(UserWarning, match="only 400 of the corpus's"):
        SemanticClasses(space(corpus)).fit(find_datives(corpus)[["recipient"]])


@pytest.mark.parametrize("stop_words", [None, [], ["de"]])
def test_no_stop_word_list_lets_the_causative_in(stop_words):
    corpus = make_corpus(n_occurrences=100, n_verbs=10, random_state=0).corpus
    table = find_causatives(corpus)
    counts = CooccurrenceVectorizer(corpus, Dependencies(), pos="VERB", stop_words=stop_words)
    names = counts.fit(table["verb"], table["construction"]).get_feature_names_out()
    assert not [name for name in names if name.endswith((":doen", ":laten"))]
