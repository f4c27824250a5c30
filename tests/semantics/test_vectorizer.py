import pickle
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.decomposition import TruncatedSVD
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from skcausal_ling import CooccurrenceVectorizer, Corpus, Window
from tests.corpus.samples import cells, random_sentences

SENTENCES = random_sentences(80)
WORDS = ["dog", "see", "NA", "cat", "dog", "tea"]


@pytest.fixture(scope="module")
def corpus():
    return Corpus.from_sentences(SENTENCES)


@pytest.fixture
def fitted(corpus):
    return CooccurrenceVectorizer(corpus).fit(WORDS)


def same(a, b):
    return np.array_equal(a.toarray(), b.toarray())


@pytest.mark.parametrize(
    "form", [tuple, np.array, pd.Series, pd.Categorical, pd.DataFrame, lambda w: [[x] for x in w]]
)
def test_any_column_of_words(fitted, form):
    assert same(fitted.transform(form(WORDS)), fitted.transform(WORDS))


def test_a_row_does_not_depend_on_the_other_words(corpus, fitted):
    alone = CooccurrenceVectorizer(corpus).fit_transform(["tea", "see"])
    assert same(alone, fitted.transform(WORDS)[[5, 1]])


def test_missing_and_unseen_words_have_zero_rows(fitted):
    rows = fitted.transform([None, "dog", np.nan, pd.NA, "", "zebra", 3])
    assert (rows.getnnz(axis=1) > 0).tolist() == [False, True] + [False] * 5
    assert fitted.transform([]).shape == (0, rows.shape[1])


def test_clone_pickle_and_refit(fitted):
    for copy in (clone(fitted).fit(), pickle.loads(pickle.dumps(fitted)), fitted.fit(["x"])):
        assert same(copy.transform(WORDS), fitted.transform(WORDS))
    assert clone(fitted).corpus is fitted.corpus


def test_the_cached_counts_cannot_be_altered(corpus, fitted):
    before = fitted.transform(WORDS).copy()
    fitted.transform(WORDS).data[:] = 0
    fitted.feature_counts_[:] = 0
    assert same(CooccurrenceVectorizer(corpus).fit_transform(WORDS), before)
    assert np.array_equal(fitted.feature_counts_, fitted.transform(fitted.words_).toarray().sum(0))


def test_use_before_fit(corpus):
    with pytest.raises(NotFittedError):
        CooccurrenceVectorizer(corpus).transform(WORDS)
    assert not hasattr(CooccurrenceVectorizer(corpus), "words_")


def test_defaults_leave_out_function_words_and_letter_case(corpus, fitted):
    names = fitted.get_feature_names_out().tolist()
    assert names == sorted(names)
    assert "cat" in names and not {"Cat", "to", "she", ","} & set(names)
    assert ("Cat", "to") in cells(corpus, lowercase=False)


def test_pos_and_unit():
    corpus = Corpus.from_sentences([[("runs", "NNS", "run"), ("ran", "VBD", "run"), ("far", "RB")]])
    assert cells(corpus, Window(1), pos="NOUN") == {("run", "run"): 1}
    assert set(cells(corpus, Window(1), pos=["VBD"], unit="form")) == {
        ("ran", "runs"),
        ("ran", "far"),
    }


def test_what_the_corpus_says_of_words(corpus):
    verbs = CooccurrenceVectorizer(corpus, pos="VERB")
    expected = Counter(t["lemma"].lower() for s in SENTENCES for t in s if t["upos"] == "VERB")
    assert verbs.frequencies().to_dict() == expected
    assert verbs.frequencies().is_monotonic_decreasing
    assert verbs.frequencies(["See", "dog"]).tolist() == [expected["see"], 0]
    assert verbs.dominant_pos(["dog", "She", "zebra"]).tolist() == ["NOUN", "PRON", ""]
    assert verbs.pronouns() == {"she"}
    assert CooccurrenceVectorizer(Corpus.from_sentences([["she"]])).pronouns() == set()


@pytest.mark.parametrize("routing", [False, True])
def test_the_default_contexts_size_can_be_searched(corpus, routing):
    model = make_pipeline(CooccurrenceVectorizer(corpus), LogisticRegression())
    search = GridSearchCV(model, {"cooccurrencevectorizer__context__size": [1, 2]}, cv=2)
    with config_context(enable_metadata_routing=routing):
        best = search.fit(WORDS, [0, 1] * 3).best_estimator_[0]
    assert best.context.size in (1, 2)
    assert CooccurrenceVectorizer(corpus).fit().context is None


def test_pandas_output_leaves_the_counts_sparse(corpus):
    model = make_pipeline(CooccurrenceVectorizer(corpus), TruncatedSVD(2))
    assert model.set_output(transform="pandas").fit_transform(WORDS).shape == (6, 2)
    with config_context(transform_output="pandas"):
        assert sparse.issparse(model[0].fit_transform(WORDS))


@pytest.mark.parametrize(
    ("parameters", "X", "message"),
    [
        ({"corpus": "novels/"}, WORDS, "corpus must be a Corpus"),
        ({"corpus": Corpus.from_sentences([])}, WORDS, "has no words"),
        ({"context": 4}, WORDS, "context must be"),
        ({"max_features": 0}, WORDS, "max_features must be"),
        ({"stop_words": "english"}, WORDS, "stop_words must be a list"),
        ({"pos": "verb"}, WORDS, "matches no word: the corpus has the tags"),
        ({"pos": ["VERB", "NUON"]}, WORDS, "NUON"),
        ({"unit": "stem"}, WORDS, "no column 'stem'"),
        ({"lowercase": "no"}, WORDS, "lowercase must be"),
        ({}, "dog", "Put it in a list"),
        ({}, [["a", "b"], ["c"]], "one column of words"),
        ({}, pd.DataFrame({"a": WORDS, "b": WORDS}), "one column of words"),
    ],
)
def test_bad_input_is_explained(corpus, parameters, X, message):
    with pytest.raises((TypeError, ValueError), match=message):
        CooccurrenceVectorizer(corpus).set_params(**parameters).fit(X)
