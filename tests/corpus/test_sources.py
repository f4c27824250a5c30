import bz2
import gzip
import lzma
import pickle
import shutil

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone

from skcausal_ling import Corpus
from skcausal_ling._provenance import note_sentences, sentence_keys
from tests.corpus.samples import (
    ALPINO,
    as_conllu,
    cells,
    metadata,
    random_sentences,
    read_back,
    values,
)

SENTENCES = random_sentences(40)


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "corpus [1]"
    (folder / "sub").mkdir(parents=True)
    codecs = {
        "a.conllu": bytes,
        "b.conllu.gz": gzip.compress,
        "c.bz2": bz2.compress,
        "sub/d.xz": lzma.compress,
    }
    for i, (name, compress) in enumerate(codecs.items()):
        (folder / name).write_bytes(compress(as_conllu(SENTENCES[10 * i : 10 * i + 10]).encode()))
    for name in ("README.md", "LICENSE.txt", ".DS_Store", "notes.pdf"):
        (folder / name).write_text("not part of the corpus")
    (folder / "empty.conllu").touch()
    return folder


@pytest.mark.parametrize("chunk_size", [800, 2**20])
def test_a_folder_with_its_cache_inside(folder, chunk_size):
    (folder / "a.txt").write_text("the raw text of a.conllu")
    corpus = Corpus(folder, cache=folder / "cache", chunk_size=chunk_size)
    assert read_back(corpus) == read_back(corpus) == SENTENCES
    assert metadata(corpus)[-1]["file"] == "sub/d.xz"


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar", "xztar"])
def test_archives(folder, kind):
    (folder / "a.txt").write_text("the raw text of a.conllu")
    corpus = Corpus(shutil.make_archive(folder.parent / "all", kind, folder))
    assert sorted(values(corpus)) == sorted([word["form"] for word in s] for s in SENTENCES)


def test_globs_and_lists_read_each_file_once(folder, monkeypatch):
    monkeypatch.chdir(folder)
    corpus = Corpus(["a.conllu", "*.conllu*"])
    monkeypatch.chdir(folder.parent)
    assert read_back(corpus) == SENTENCES[:20]


def test_the_handle_opens_nothing_and_clones_to_itself(tmp_path):
    corpus = Corpus(tmp_path / "later", cache=tmp_path / "cache")
    assert clone(corpus) is corpus
    assert not list(tmp_path.iterdir())
    with pytest.raises(FileNotFoundError, match="later"):
        corpus.index()


def test_sentences_in_memory():
    corpus = Corpus.from_sentences(
        iter(SENTENCES), ({"speaker": i} for i in range(40)), chunk_size=999
    )
    assert read_back(pickle.loads(pickle.dumps(corpus))) == SENTENCES
    assert [(m["sent_id"], m["speaker"]) for m in metadata(corpus)][-1] == ("40", "39")


@pytest.mark.filterwarnings("ignore:.*finds no")
@pytest.mark.parametrize("chunk_size", [400, 2**20])
def test_without_sentences(tmp_path, chunk_size):
    (tmp_path / "a.conllu").write_text(
        as_conllu(SENTENCES).replace("= s", "= 00"), encoding="utf-8"
    )
    corpus = Corpus(tmp_path / "a.conllu", chunk_size=chunk_size)
    pd.DataFrame(metadata(corpus)[:10]).to_csv(tmp_path / "table.csv")
    rest = corpus.without(pd.read_csv(tmp_path / "table.csv")).without(
        pd.DataFrame({"sent_id": [39]})
    )
    plain = Corpus.from_sentences(SENTENCES[10:39])
    assert cells(corpus, "23syn") != cells(rest, "23syn") == cells(plain, "23syn")
    assert (metadata(rest), rest.tags) == (metadata(corpus)[10:39], plain.tags)
    corpus.clear_cache()
    assert read_back(pickle.loads(pickle.dumps(rest))) == SENTENCES[10:39]


def test_without_keeps_secondary_edges_and_reports_strangers():
    corpus = Corpus.from_string(ALPINO * 2)
    with pytest.warns(UserWarning, match="1 of the 2 sentences"):
        (chunk,) = corpus.without(pd.DataFrame({"sent_id": ["text-1", "x"]})).chunks()
    assert (chunk.secondary.head.tolist(), chunk.secondary.dependent.tolist()) == ([8], [1])
    assert chunk.sentences()["sent_id"].tolist() == ["text-2"]
    with pytest.raises(ValueError, match="not in the corpus"):
        corpus.without(pd.DataFrame({"sent_id": ["text-1"], "document": ["other"]})).index()


@pytest.mark.parametrize("comment", ["", "# sent_id = 1\n"])
def test_without_knows_a_file_from_any_folder_above_it(tmp_path, comment):
    for folder in "ab":
        (tmp_path / folder).mkdir()
        word = f"{comment}1\t{folder}\t_\t_\t_\t_\t_\t_\t_\t_\n"
        (tmp_path / folder / "01.conllu").write_text(word, encoding="utf-8")
    whole, part = Corpus(tmp_path), Corpus(tmp_path / "a")
    from_whole, from_part = pd.DataFrame(metadata(whole)[:1]), pd.DataFrame(metadata(part))
    assert from_whole["document"][0] != from_part["document"][0]
    assert values(whole.without(from_whole), "form") == [["b"]]
    assert ["a"] not in values(whole.without(from_part), "form")
    assert part.without(from_whole).n_words == 0


def test_tuples_and_strings_mix():
    corpus = Corpus.from_sentences([["a", ("dogs", "NNS", "dog")], [], [("ran", "VERB")]])
    assert values(corpus, "lemma") == [["a", "dog"], ["ran"]]
    assert corpus.tags == {"NOUN": 1, "VERB": 1}


def test_spacy_docs():
    spacy = pytest.importorskip("spacy")
    doc = spacy.tokens.Doc(
        spacy.vocab.Vocab(),
        words=["Dogs", " ", "chase", "cats", "Run"],
        lemmas=["dog", " ", "chase", "cat", "run"],
        pos=["NOUN", "SPACE", "VERB", "NOUN", "VERB"],
        heads=[2, 0, 2, 2, 4],
        deps=["nsubj", "dep", "ROOT", "dobj", "ROOT"],
    )
    for corpus in (Corpus.from_spacy([doc, doc]), Corpus.from_sentences([doc, doc])):
        assert values(corpus, "lemma") == [["dog", "chase", "cat"], ["run"]] * 2
        assert values(corpus, "head") == [[2, 0, 2], [0]] * 2
        assert ([m["document"] for m in metadata(corpus)], corpus.scheme) == (
            list("1122"),
            "ud1",
        )


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Corpus([["a", "b"]]), "from_sentences"),
        (lambda: Corpus("x", format="docx"), "format must be one of"),
        (lambda: Corpus("x", encoding="klingon"), "encoding must be"),
        (lambda: Corpus("x", chunk_size=0), "chunk_size must be"),
        (lambda: Corpus("x", columns=[1]), "columns must be"),
        (lambda: Corpus.from_sentences(["a b"]), "list of tokens"),
        (lambda: Corpus.from_sentences([["a"], ["b", None]]), "Sentence 2, word 2"),
        (lambda: Corpus.from_sentences([[{"form": "a", "head": 1}]]), "cycle"),
        (lambda: Corpus.from_sentences([[{"form": "a", "head": "x"}]]), "whole number"),
        (lambda: Corpus.from_sentences([["a"]], [{}, {}]), "one entry for each"),
        (lambda: Corpus.from_sentences([["a"], ["b"]], [{}]), "one entry for each"),
    ],
)
def test_bad_input_is_explained(make, message):
    with pytest.raises((TypeError, ValueError), match=message):
        make()


def numbered(*texts):
    names = [{"document": "d", "sent_id": i} for i in range(len(texts))]
    return Corpus.from_sentences([text.split() for text in texts], names)


@pytest.mark.filterwarnings("error")
def test_noted_keys_take_only_the_table_s_own_sentences():
    lines = ["[give] it", "[give] me tea", "[give] him (sic) tea"]
    table = pd.DataFrame({"document": "d", "sent_id": [0, 1, 2], "text": lines})
    rest = ["the rest of the corpus is much longer than these sentences are"]
    own = numbered("give it", "give me tea", "give him tea", *rest)
    reference = numbered("give up", "give it", "give way", *rest)
    ids = table[["document", "sent_id"]]
    assert own.without(sentence_keys(table)).n_left_out == 3  # One line was edited.
    assert own.without(sentence_keys(ids)).n_left_out == 3
    for X in (table, note_sentences(table.copy())[["document", "sent_id"]]):
        assert [s[1] for s in values(reference.without(sentence_keys(X)))] == ["up", "way", "rest"]


@pytest.mark.parametrize("key", ["document", "speaker", "newpar_id", "meta::year", "u_n"])
@given(st.lists(st.integers(0, 11), max_size=60))
def test_a_field_of_metadata_agrees_with_the_table_of_sentences(key, picks):
    lines = ["# newdoc", "# newdoc id = {}", "# newpar id = {}", "# newpar", "# speaker = {}"]
    lines += ["# meta::year = {}", '<u who="w{0}" n="{0}">', "</u>", *["<s>\nw\tNN\n</s>"] * 4]
    text = "".join(lines[pick].format(i) + "\n" for i, pick in enumerate([8, *picks]))
    corpus = Corpus.from_string(text, chunk_size=150, format="vertical", columns=["form", "xpos"])
    for whole in corpus.chunks():
        for chunk in (whole, whole.without([1] * (whole.n_sentences > 2))):
            expected = chunk.sentences().reindex(columns=[key])[key].astype(object).fillna("")
            assert chunk.metadata(key).strings().tolist() == expected.tolist()


def test_features_come_from_feats_or_misc():
    words = [{"form": "a", "feats": "Case=Nom|Number=Sing"}, {"form": "b", "misc": "Number=2"}, "c"]
    chunk = next(Corpus.from_sentences([words]).chunks())
    assert chunk.feature("Number").strings().tolist() == ["Sing", "2", ""]


def test_empty_spacy_docs():
    nlp = pytest.importorskip("spacy").blank("en")
    assert Corpus.from_spacy([nlp("")]).n_words == 0
    corpus = Corpus.from_spacy(nlp.pipe(["", " ", "a  b"]))
    assert (values(corpus), metadata(corpus)[0]["document"]) == ([["a", "b"]], "3")


def test_shared_ids_are_not_enough_for_a_table_with_lines():
    table = pd.DataFrame({"document": "d", "sent_id": [0, 1], "text": ["[give] it", "[send] it"]})
    with pytest.raises(ValueError, match="2 of the 2 sentences"):
        numbered("other words", "and more").without(table).index()
