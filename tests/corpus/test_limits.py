"""Hostile and broken input: a correct read or a clear refusal."""

import gzip
import tracemalloc
import zipfile
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skcausal_ling import Corpus, Dependencies, Window
from skcausal_ling.corpus import CorpusFormatError, _files, _pieces
from tests.corpus.samples import (
    ALPINO,
    VERTICAL,
    alpino,
    as_conllu,
    cells,
    leaf,
    metadata,
    random_sentences,
    token,
    values,
)

CONLLU = as_conllu(random_sentences(6))
SCRAPS = st.sampled_from(["", *'\t\n _-.#<>/"=019é\0\r', "\n\n", "</node>", "</s>\n", 'index="1"'])
EDITS = st.lists(st.tuples(st.integers(0, 5000), st.integers(0, 12), SCRAPS), max_size=3)


def edited(text, edits):
    for position, length, scrap in edits:
        start = position % (len(text) + 1)
        text = text[:start] + scrap + text[start + length :]
    return text


@settings(max_examples=150)
@given(EDITS, st.sampled_from([150, 2**20]))
def test_damaged_conllu_is_read_rightly_or_refused(edits, chunk_size):
    text = edited(CONLLU, edits)
    with suppress(CorpusFormatError):
        found = values(Corpus.from_string(text, format="conllu", chunk_size=chunk_size))
        lines = [[f.strip() for f in line.split("\t") if f.strip()] for line in text.split("\n")]
        words = [fields[1] for fields in lines if len(fields) > 2 and fields[0].isdigit()]
        assert [word for sentence in found for word in sentence] == words


@settings(max_examples=60)
@pytest.mark.parametrize(
    "text", [ALPINO * 2, VERTICAL, "a_DT b_NN ._.\nc_VB\n", "Some text, here.\n"]
)
@given(edits=EDITS)
def test_damaged_text_reads_the_same_in_any_chunks(text, edits):
    def outcome(**options):
        try:
            corpus = Corpus.from_string(edited(text, edits), **options)
        except CorpusFormatError:
            return "refused"
        assert len(metadata(corpus)) == corpus.n_sentences
        return values(corpus)

    assert outcome(chunk_size=30) == outcome()


def test_a_sentence_of_100_000_words(tmp_path):
    n = 100_000
    chain = [token(f"w{i % 50}", "NOUN", i, "nmod" if i else "root") for i in range(n)]
    (tmp_path / "long.conllu").write_text(as_conllu([chain]))
    corpus = Corpus(tmp_path, chunk_size=2**20)
    assert sum(cells(corpus, Window(2)).values()) == 4 * n - 6
    assert sum(cells(corpus, Dependencies()).values()) == 2 * (n - 1)
    chain[0]["head"] = n
    with pytest.raises(ValueError, match="cycle"):
        Corpus.from_string(as_conllu([chain]))


def test_deep_xml():
    def nested(depth):
        return alpino('<node rel="hd">' * depth + leaf("hd", 0, "x", "noun") + "</node>" * depth)

    assert Corpus.from_string(nested(190)).n_words == 1
    with pytest.raises(CorpusFormatError, match="nested more than 200"):
        Corpus.from_string(nested(100_000))


def test_xml_entities_are_never_expanded():
    dtd = '<!DOCTYPE alpino_ds [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;&a;">]>\n<alpino_ds'
    with pytest.raises(CorpusFormatError, match="undefined entity"):
        Corpus.from_string(ALPINO.replace("<alpino_ds", dtd).replace("Jan", "&b;"))


@pytest.mark.parametrize(
    ("filling", "message"),
    [(b"\0", "not text"), (b"a", "expands"), (b"a b\n", "expands")],
)
def test_a_decompression_bomb_is_refused_in_little_memory(tmp_path, monkeypatch, filling, message):
    monkeypatch.setattr(_files, "FREE_EXPANSION", 2**19)
    (tmp_path / "bomb.gz").write_bytes(gzip.compress(filling * 2**22) * 250)
    tracemalloc.start()
    try:
        with pytest.raises(CorpusFormatError, match=message):
            Corpus(tmp_path, chunk_size=2**16).index()
        assert tracemalloc.get_traced_memory()[1] < 2**25
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("compress", [bytes, gzip.compress])
def test_a_sentence_without_an_end(tmp_path, monkeypatch, compress):
    monkeypatch.setattr(_pieces, "MAX_SENTENCE_BYTES", 2**17)
    (tmp_path / "a.vrt").write_bytes(compress(b"dog\tNN\n" * 2**16))
    with pytest.raises(CorpusFormatError, match="no sentence ends"):
        Corpus(tmp_path, chunk_size=2**16).index()


def test_a_bomb_spread_over_an_archive(tmp_path, monkeypatch):
    monkeypatch.setattr(_files, "FREE_EXPANSION", 2**19)
    with zipfile.ZipFile(tmp_path / "bomb.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for i in range(20):
            archive.writestr(f"{i}.txt", b" " * 2**18 + b"\n")
    with pytest.raises(CorpusFormatError, match="expands"):
        Corpus(tmp_path).index()


@pytest.mark.parametrize("options", [{}, {"n_jobs": 2, "chunk_size": 2**13}])
def test_a_truncated_download(tmp_path, options):
    (tmp_path / "a.conllu.gz").write_bytes(gzip.compress(CONLLU.encode() * 150)[:-20])
    with pytest.raises(CorpusFormatError, match=r"a\.conllu\.gz is damaged or cut short"):
        Corpus(tmp_path, **options).index()
