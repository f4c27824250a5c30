import gzip
import re
import zipfile

import pytest

from skcausal_ling import Corpus
from skcausal_ling.corpus import CorpusFormatError
from tests.corpus.samples import (
    ALPINO,
    VERTICAL,
    alpino,
    as_conllu,
    leaf,
    metadata,
    phrase,
    plain_conllu,
    random_sentences,
    read_back,
    values,
)

SENTENCES = random_sentences(30)
CONLLU = as_conllu(SENTENCES)
VARIANTS = {
    "clean": CONLLU,
    "crlf": CONLLU.replace("\n", "\r\n"),
    "cr": CONLLU.replace("\n", "\r"),
    "bom": "\ufeff" + CONLLU,
    "files joined": CONLLU.replace("# newdoc", "\ufeff# newdoc"),
    "doubled separators": CONLLU.replace("\n\n", "\n\n\n"),
    "tabs as separators": CONLLU.replace("\n\n", "\n\t\t\n"),
    "trailing tabs": CONLLU.replace("_\n", "_\t\n"),
    "no last newline": CONLLU.rstrip(),
    "ranges": CONLLU.replace("\n2\t", "\n2-3\tdu\t_\t_\t_\t_\t_\t_\t_\t_\n2\t"),
    "empty nodes": CONLLU.replace("\n2\t", "\n1.1\tgone\tgo\tVERB\t_\t_\t_\t_\t1:conj\t_\n2\t"),
}


@pytest.fixture
def corpus_of(tmp_path):
    def write(content, name="corpus", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return Corpus(tmp_path / name, **options)

    return write


@pytest.mark.parametrize("chunk_size", [700, 2**20])
@pytest.mark.parametrize("variant", VARIANTS)
def test_conllu_as_it_is_saved(corpus_of, variant, chunk_size):
    assert read_back(corpus_of(VARIANTS[variant], chunk_size=chunk_size)) == SENTENCES


@pytest.mark.parametrize("encoding", ["utf-16", "latin-1"])
def test_other_encodings_are_read_when_named(corpus_of, encoding):
    with pytest.raises(CorpusFormatError, match="encoding="):
        corpus_of(CONLLU.encode(encoding)).index()
    corpus = corpus_of(CONLLU.encode(encoding), encoding=encoding, chunk_size=900)
    assert read_back(corpus) == SENTENCES


@pytest.mark.parametrize("mark", ["_", "<unknown>", "UNKNOWN", "@card@", "-PRON-"])
def test_the_form_stands_in_for_an_unknown_lemma(mark):
    words = [("a", "x"), ("b", mark), ("_", "_")]
    lines = (f"{i}\t{form}\t{lemma}" + "\t_" * 7 for i, (form, lemma) in enumerate(words, 1))
    corpus = Corpus.from_string("\n".join(lines))
    assert values(corpus, "lemma") == [["x", "b", "_"]]
    assert corpus.scheme is None


def test_conllu_plus(corpus_of):
    corpus = corpus_of(
        "# global.columns = ID FORM UPOS PARSEME:MWE\n1\tgive\tVERB\t1:VPC\n2\tup\tADP\t1\n"
    )
    assert values(corpus, "parseme:mwe") == [["1:VPC", "1"]]
    assert values(corpus, "lemma") == [["give", "up"]]


def test_conllx(corpus_of):
    corpus = corpus_of(
        "1\tJan\tJan\tN\tN\teigen\t2\tsu\t_\t_\n2\tslaapt\tslaap\tV\tV\tott\t0\tROOT\t_\t_\n"
    )
    assert (values(corpus, "upos"), corpus.scheme) == ([["NOUN", "VERB"]], "alpino")


@pytest.mark.parametrize("chunk_size", [40, 2**20])
def test_vertical_structure_and_metadata(corpus_of, chunk_size):
    corpus = corpus_of(VERTICAL, "v.vrt", chunk_size=chunk_size)
    assert values(corpus, "lemma") == [["dog", "bark", ".", "<"], ["#", "Phasmids"], ["cat"]]
    assert [
        (m["sent_id"], m["document"], m.get("speaker"), m.get("doc_year")) for m in metadata(corpus)
    ] == [
        ("1", "a", "Ann & Bob", "1999"),
        ("v-2", "a", None, "1999"),
        ("v-3", "b", None, None),
    ]


@pytest.mark.parametrize(
    ("line", "columns"),
    [
        ("{0}\t{1}\t{2}", None),
        ("{0}\t{2}\t{1}", None),
        ("{0}\t{1}\t{2}-n", None),
        ("x\t{2}\t{0}\ty\t{1}", ["_", "lemma", "word", "extra", "tag"]),
    ],
)
def test_vertical_columns(corpus_of, line, columns):
    rows = [
        ("Dogs", "NNS", "dog"),
        ("barked", "VBD", "bark"),
        (".", "SENT", "."),
        ("Go", "VB", "go"),
    ]
    corpus = corpus_of("\n".join(line.format(*row) for row in rows), columns=columns)
    assert values(corpus, "lemma") == [["dog", "bark", "."], ["go"]]
    assert values(corpus, "upos") == [["NOUN", "VERB", "PUNCT"], ["VERB"]]


@pytest.mark.parametrize(
    "start",
    ["Word\tLemma\tPOS\tnote\n", "<!-- #vrt positional-attributes: word lemma pos note -->\n"],
)
def test_a_file_can_name_its_columns(corpus_of, start):
    corpus = corpus_of(start + "Went\tgo\tVBD\tx\n")
    assert (values(corpus, "lemma"), corpus.tags) == ([["go"]], {"VERB": 1})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a\tq\tr\ts\nb\tq\tr\ts\n", "columns="),
        ("A whole sentence.\ta\nAnd yet another one.\tb\n", "columns="),
        ("Dogs NNS dog\nbark VBP bark\n" * 3, "tabs must separate"),
    ],
)
def test_ambiguous_columns_are_not_guessed(corpus_of, text, message):
    with pytest.raises(CorpusFormatError, match=message):
        corpus_of(text).index()


@pytest.mark.parametrize("separator", "_/")
def test_word_tag(corpus_of, separator):
    corpus = corpus_of("New_York_NNP sleeps_VBZ ._.\n\nHi_UH\n".replace("_", separator))
    assert values(corpus) == [[f"New{separator}York", "sleeps", "."], ["Hi"]]
    assert values(corpus, "upos") == [["PROPN", "VERB", "PUNCT"], ["INTJ"]]


def test_plain_text(corpus_of):
    text = "It's 3.5, well-nigh “four”. Really?\n\tनमस्ते x\n"
    first = ["It's", "3.5", ",", "well-nigh", "“", "four", "”", "."]
    assert values(corpus_of(text)) == [first, ["Really", "?"], ["नमस्ते", "x"]]
    assert values(corpus_of(text, format="tokens")) == [line.split() for line in text.splitlines()]


def test_alpino_gives_dependencies_between_words(corpus_of):
    corpus = corpus_of(ALPINO)
    (chunk,) = corpus.chunks()
    form = chunk["form"].strings()
    edges = zip(
        form[chunk.edges.head],
        chunk.edges.deprel.strings(),
        form[chunk.edges.dependent],
        strict=True,
    )
    assert {" ".join(edge) for edge in edges} == {
        *("proberen su en", "en cnj Jan", "en cnj Piet", "proberen vc te", "te body rijden"),
        *("rijden su en", "rijden ld naar", "naar obj1 Den", "Den mwp Haag", "proberen punct ."),
    }
    assert chunk["mwu"].strings()[5] == "Den Haag"
    assert (corpus.scheme, metadata(corpus)[0]["text"][-7:]) == ("alpino", "rijden.")


def test_alpino_gapping_keeps_a_tree(corpus_of):
    full = phrase(
        "cnj", "smain", leaf("su", 0, "Jan", "name"), leaf("hd", 1, "eet", "verb", index=1)
    )
    gapped = phrase("cnj", "smain", leaf("su", 3, "Piet", "name"), '<node rel="hd" index="1"/>')
    corpus = corpus_of(alpino(phrase("--", "conj", full, leaf("crd", 2, "en", "vg"), gapped)))
    assert values(corpus, "head") == [[2, 3, 0, 2]]


def test_alpino_collections_follow_their_declared_encoding(corpus_of):
    text = ALPINO.replace("UTF-8", "ISO-8859-1").replace("Piet", "Zoë") * 5
    corpus = corpus_of(text.encode("latin-1"), chunk_size=2000)
    assert [words[2] for words in values(corpus)] == ["Zoë"] * 5


@pytest.mark.parametrize("compress", [bytes, gzip.compress])
@pytest.mark.parametrize("chunk_size", [500, 2**20])
@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("1\ta\ta\tX\t_\t_\t0\troot", "expected 10 tab-separated fields, found 8"),
        ("1 a a X _ _ 0 root _ _", "expected 10 .* Spaces do not separate"),
        ("x\ta\ta\tX\t_\t_\t0\troot\t_\t_", "the id must be a whole number"),
        ("2\ta\ta\tX\t_\t_\t0\troot\t_\t_", "the id is 2, but this is word 1"),
        ("1\ta\ta\tX\t_\t_\t7\tobj\t_\t_", "the head is 7"),
        ("1\ta\ta\tX\t_\t_\t1\tobj\t_\t_", "the heads form a cycle"),
        ("1\t\ta\tX\t_\t_\t0\troot\t_\t_", "the word is empty"),
    ],
)
def test_a_malformed_line_is_located(tmp_path, line, cause, chunk_size, compress):
    (tmp_path / "a.conllu").write_text(CONLLU, encoding="utf-8")
    (tmp_path / "b.conllu").write_bytes(compress(f"{CONLLU}{line}\n\n{CONLLU}".encode()))
    number = CONLLU.count("\n") + 1
    with pytest.raises(CorpusFormatError, match=f"b.conllu, line {number}: {cause}"):
        Corpus(tmp_path, chunk_size=chunk_size).index()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ALPINO.replace('word="Jan"', "word=Jan"), "line 4: the XML is malformed"),
        (ALPINO[:-20], "line 2: <alpino_ds> is never closed"),
        ("a_DT b_NN c_NN d_NN\ne_DT f\n", "line 2: 'f' has no tag"),
        ("<?xml version='1.0'?>\n<doc><p>Some <b>text</b>\nhere</p></doc>", "not TEI, Alpino"),
    ],
)
def test_other_formats_locate_their_faults(corpus_of, text, message):
    with pytest.raises(CorpusFormatError, match=message):
        corpus_of(text, "x.xml" if text[0] == "<" else "x").index()


def test_metadata_is_the_same_for_any_chunk_size(corpus_of):
    text = CONLLU.replace("# newdoc id = d1\n", "# newdoc\n# meta::author = Zoë = Z\n")
    whole = metadata(corpus_of(text))
    assert metadata(corpus_of(text, chunk_size=300)) == whole
    assert [m["document"] for m in whole[6:15]] == ["d0", *["corpus-8"] * 7, "d2"]
    assert [m.get("meta::author") for m in whole[6:15]] == [None, *["Zoë = Z"] * 7, None]


@pytest.mark.parametrize(
    ("name", "n_words", "n_sentences", "scheme"),
    [
        ("en_treetagger.txt", 617, 17, None),
        ("en_word_TAG.txt", 1607, 120, None),
        ("fr_sequoia_annodis.er.conllu", 11723, 524, "ud"),
        ("germaparl_BT_18_001.vrt", 8402, 553, None),
        ("nl_frog_output.tsv", 10762, 596, "alpino"),
        ("qlvl_StanfDepSents.conll", 264, 36, "stanford"),
    ],
)
def test_real_formats(data_dir, name, n_words, n_sentences, scheme):
    corpus = Corpus(data_dir / "formats" / name, encoding="cp1252" if "TAG" in name else "utf-8")
    assert (corpus.n_words, corpus.n_sentences, corpus.scheme) == (n_words, n_sentences, scheme)
    assert corpus.tags["VERB"] > n_words / 20


def test_real_conllu_equals_a_plain_reading(data_dir):
    path = data_dir / "corpora/nl_ud/nl_alpino-ud-dev.conllu.gz"
    assert read_back(Corpus(path)) == plain_conllu(gzip.decompress(path.read_bytes()).decode())


def test_real_alpino_keeps_every_word_in_one_tree(data_dir):
    with zipfile.ZipFile(data_dir / "corpora/nl_alpino_cdb.zip") as archive:
        text = b"".join(map(archive.read, archive.namelist()[:300])).decode()
    heads = values(Corpus.from_string(text), "head")
    assert sum(map(len, heads)) == len(re.findall(r' word="', text))
    assert [sentence.count(0) for sentence in heads] == [1] * 300
