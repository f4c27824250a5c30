import bz2
import gzip
import lzma
import pickle
import shutil

import pandas as pd
import pytest
from sklearn.base import clone

from skcausal_ling import Corpus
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
