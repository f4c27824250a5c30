"""Files and objects that are a little off the usual."""

import gzip

import numpy as np
import pandas as pd
import pytest

from skcausal_ling import CooccurrenceVectorizer, Corpus, Documents, Window, find_datives
from skcausal_ling.corpus import CorpusFormatError
from tests.corpus.samples import metadata, values

DATIVE = (
    "1\tgave\tgive\tVERB\t_\t_\t0\troot\t_\t_\n"
    "2\thim\the\tPRON\t_\t_\t1\tiobj\t_\t_\n"
    "3\tthat\tthat\tPRON\t_\t_\t1\tobj\t_\t_\n\n"
)


@pytest.mark.parametrize("chunk_size", [20, 2**20])
@pytest.mark.parametrize(
    "text",
    [
        "<sentence>\nSee\n<ne>\nAT&amp;T\n</ne>\n.\n</sentence>\n<sentence>\nGo\n</sentence>\n",
        "<text>\nSee\n<hi>\nAT&amp;T\n</hi>\n.\nGo\n</text>\n",
        "<text>\n  <s>\nSee\nAT&amp;T\n.\n  </s>\n\t<s>\nGo\n\t</s>\n</text>\n",
    ],
)
def test_vertical_tags_and_entities(tmp_path, text, chunk_size):
    (tmp_path / "a.vrt").write_text(text, encoding="utf-8")
    corpus = Corpus(tmp_path, chunk_size=chunk_size)
    assert values(corpus, "form") == [["See", "AT&T", "."], ["Go"]]


def test_line_ends_converted_twice():
    assert Corpus.from_string(DATIVE.replace("\n", "\r\r\n") * 2).n_sentences == 2


@pytest.mark.parametrize("tags", ["AT0 NN1-VVB VVB AV0 PUN", "AT NN2 VV0 RR ."])
def test_claws_tags(tags):
    corpus = Corpus.from_sentences([[("word", tag) for tag in tags.split()]])
    assert values(corpus, "upos") == [["DET", "NOUN", "VERB", "ADV", "PUNCT"]]


def test_a_tagset_that_is_half_known_is_reported():
    corpus = Corpus.from_sentences([[("a", "VB"), ("b", "Vmip3s"), ("c", "NN")]])
    with pytest.warns(UserWarning, match="33% of the words .* Vmip3s"):
        CooccurrenceVectorizer(corpus, pos="VERB").fit()


def test_words_with_a_tag_and_a_lemma_are_refused():
    with pytest.raises(CorpusFormatError, match="three parts"):
        Corpus.from_string("The_DT_the dogs_NNS_dog bark_VBP_bark\n")


@pytest.mark.parametrize("source", ["", "/*", "/**"])
def test_no_text_is_counted_twice(tmp_path, source):
    for name in ("a.conllu", "a.txt", "README.md", "log.jsonl"):
        (tmp_path / name).write_text(DATIVE, encoding="utf-8")
    (tmp_path / "a.conllu.gz").write_bytes(gzip.compress(DATIVE.encode()))
    assert Corpus(f"{tmp_path}{source}").n_words == 3


def test_running_text_among_a_treebank_is_reported(tmp_path):
    (tmp_path / "a.conllu").write_text(DATIVE, encoding="utf-8")
    (tmp_path / "notes.txt").write_text("About this corpus\n", encoding="utf-8")
    with pytest.warns(UserWarning, match="running text"):
        Corpus(tmp_path).index()


def test_gaps_in_a_frame_are_missing():
    sentences = [[{"form": "a", "lemma": np.nan}], [{"form": "b", "lemma": "nan"}]]
    corpus = Corpus.from_sentences(sentences, pd.DataFrame({"speaker": [np.nan, "Ann"]}))
    assert values(corpus, "lemma") == [["a"], ["nan"]]
    assert pd.DataFrame(metadata(corpus))["speaker"].isna().tolist() == [True, False]


def test_how_far_ids_reach(tmp_path):
    text = f"# doc_id = a\n# newpar id = p\n{DATIVE}# newpar\n{DATIVE}"
    table = pd.DataFrame(metadata(Corpus.from_string(text)))
    assert table["document"].tolist() == ["a", "a"]
    assert table["newpar_id"].isna().tolist() == [False, True]
    for name in ("part.01", "part.02"):
        (tmp_path / name).write_text(DATIVE, encoding="utf-8")
    assert [row["document"] for row in metadata(Corpus(tmp_path))] == ["part.01", "part.02"]


def test_row_ids_survive_a_larger_corpus(tmp_path):
    for folder in "ab":
        (tmp_path / folder).mkdir()
        (tmp_path / folder / f"{folder}.conllu").write_text(DATIVE, encoding="utf-8")
    assert find_datives(tmp_path / "b")["row_id"][0] == find_datives(tmp_path)["row_id"][1]


def test_a_recipe_needs_lemmas():
    text = DATIVE.replace("give", "_").replace("\the\t", "\t_\t").replace("that\tP", "_\tP")
    with pytest.raises(ValueError, match="needs lemmas"):
        find_datives(Corpus.from_string(text * 400))


def test_a_misspelt_field_in_a_union_is_refused():
    counts = CooccurrenceVectorizer(Corpus.from_string(DATIVE), Window(1) + Documents("speeker"))
    with pytest.raises(ValueError, match="no sentence has the metadata 'speeker'"):
        counts.fit()


def test_that_is_a_pronoun_and_mine_is_not():
    tags = {"that": ["SCONJ", "SCONJ", "PRON"], "mine": ["NOUN", "NOUN", "PRON"]}
    corpus = Corpus.from_sentences([[(word, tag) for tag in tags[word]] for word in tags])
    assert CooccurrenceVectorizer(corpus).pronouns() == {"that"}
