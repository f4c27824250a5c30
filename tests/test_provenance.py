import io
import json

import pandas as pd
import pytest

from skcausal_ling import find_causatives
from skcausal_ling._provenance import note_sentences, sentence_keys
from skcausal_ling.constructions import predictors
from skcausal_ling.datasets import make_corpus


@pytest.fixture(scope="module")
def corpus():
    return make_corpus(n_occurrences=40, n_verbs=8, random_state=0).corpus


def test_an_export_holds_no_other_words_than_its_cells(corpus):
    table = find_causatives(corpus)
    note = json.dumps(table[["construction"]].head(2).attrs)
    assert not any(verb in note for verb in [*table["verb"], "laten", "doen"])


def test_keys_follow_selections_and_survive_in_the_id_columns(corpus):
    table = find_causatives(corpus)
    keys = sentence_keys(table)
    read = pd.read_csv(io.StringIO(table.to_csv()))
    merged = read.merge(pd.DataFrame({"construction": ["doen", "laten"], "n": [1, 2]}))
    for X in (table["verb"], table[:3], merged, pd.concat([read[:9], read[9:]]), predictors(read)):
        assert sentence_keys(X) == keys
    assert len(keys.keys) == len(table) and sentence_keys(read[["verb"]]) is None
    by_ids = sentence_keys(predictors(read.drop(columns="text")))
    assert corpus.without(by_ids).n_sentences == corpus.n_sentences - len(table)


def test_the_lines_that_the_first_release_noted_become_keys(corpus):
    table = find_causatives(corpus)
    old = table[["verb"]].copy()
    old.attrs = {"source_sentences": [json.dumps(table["text"].tolist()), True]}
    assert table["verb"][0] not in json.dumps(note_sentences(old).attrs)
    assert corpus.without(sentence_keys(old)).n_sentences == corpus.n_sentences - len(table)


@pytest.mark.parametrize("kept", [["verb"], ["verb", "causer", "causer_length", "causee"]])
def test_lemmas_tell_a_table_s_corpus_from_another_with_the_same_ids(kept):
    own, other = (
        make_corpus(n_occurrences=200, n_verbs=40, random_state=seed).corpus for seed in (0, 1)
    )
    table = pd.read_csv(io.StringIO(find_causatives(own).to_csv()))[[*kept, "document", "sent_id"]]
    assert other.without(table).n_left_out == 200  # Asked for, they go by their ids.
    assert other.without(sentence_keys(table)).n_left_out < (20 if kept == ["verb"] else 5)
    table.loc[:20, "verb"] = "respelt"
    assert own.without(sentence_keys(table)).n_left_out == 200
