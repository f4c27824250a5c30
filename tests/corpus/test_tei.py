"""TEI, as running text and with words marked."""

import html

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skcausal_ling import Corpus
from skcausal_ling.corpus import CorpusFormatError
from tests.corpus.samples import metadata, values

HEADER = """<teiHeader><fileDesc><titleStmt><title>A <hi>Play</hi></title><author>Ann Lee</author>
</titleStmt><publicationStmt><date>2020</date></publicationStmt>
<sourceDesc><bibl><date when="1901"/></bibl></sourceDesc></fileDesc>
<profileDesc><particDesc><person xml:id="bo" sex="m"><age>40</age></person></particDesc>
</profileDesc></teiHeader>"""


def tei(body, header=HEADER, attributes=""):
    opening = f'<TEI xmlns="http://www.tei-c.org/ns/1.0" {attributes}>'
    return f"{opening}{header}<text><body>{body}</body></text></TEI>"


def sentences(text, **options):
    return [" ".join(forms) for forms in values(Corpus.from_string(text, **options))]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            "<head>One</head><p>Mr. Lee\n came. He <hi>l</hi>eft.</p>",
            "One|Mr . Lee came .|He left .",
        ),
        ("<lg><l>He came</l><l>and left.</l></lg>", "He came and left ."),
        ("<p>He<note>An <hi>editor</hi>'s remark.</note> left<fw>12</fw></p>", "He left"),
        (
            "<p>He <choice>\n<sic>lfet</sic>\n<corr>left</corr></choice>, <del>x</del>too</p>",
            "He left , too",
        ),
        ("<p><app><lem>He</lem><rdg>She</rdg></app> left</p>", "He left"),
        ("<p>a well-\n<lb/> known one - <pb/>it</p>", "a well-known one - it"),
        ('<p>an exam-\n<lb break="no"/>ple of<lb/>it</p>', "an example of it"),
        ("<p>caf&eacute; &amp; <![CDATA[<b>]]><!-- no --></p>", "café & < b >"),
        ("<p><s>One. Two</s><s>Three</s></p>", "One . Two|Three"),
        (
            "<p><w>New York</w><w>is</w>, <w>big</w><pc>.</pc><w>Yes</w></p>",
            "New York is , big .|Yes",
        ),
        ("<s><l><w>He</w></l><p><w>left</w></p></s>", "He left"),
    ],
)
def test_what_is_text(body, expected):
    assert "|".join(sentences(tei(body))) == expected


def test_header_speakers_and_documents():
    talk = '<u who="#bo">Yes. No.</u><sp><speaker>Al:</speaker><p>Well</p></sp><p>End</p>'
    text = "<teiCorpus>" + tei(talk, attributes='xml:id="a"') + tei("<p>B</p>", "") + "</teiCorpus>"
    rows = metadata(Corpus.from_string(text))
    assert [row.get("speaker") for row in rows] == ["bo", "bo", "Al", None, None]
    assert [row["document"] for row in rows] == [*"aaaa", "text-1"]
    expected = {"title": "A Play", "author": "Ann Lee", "date": "1901", "speaker_sex": "m"}
    assert rows[1].items() >= (expected | {"speaker_age": "40"}).items()
    assert "speaker_sex" not in rows[2] and "title" not in rows[4]


def test_the_attributes_of_words():
    words = (
        '<w lemma="dog" pos="NNS">Dogs</w><w c5="VVB" hw="bark" pos="SUBST">bark </w>'
        '<w lemma="it" msd="UPosTag=PRON|Case=Acc">it</w><pc>!</pc>'
    )
    corpus = Corpus.from_string(tei(f'<s xml:id="s7">{words}</s>'))
    assert values(corpus, "lemma") == [["dog", "bark", "it", "!"]]
    assert values(corpus, "upos") == [["NOUN", "VERB", "PRON", "PUNCT"]]
    assert (values(corpus, "feats")[0][2], metadata(corpus)[0]["sent_id"]) == ("Case=Acc", "s7")


def test_a_declared_encoding(tmp_path):
    text = '<?xml version="1.0" encoding="ISO-8859-1"?>' + tei("<p>café</p>")
    (tmp_path / "a.xml").write_bytes(text.encode("latin-1"))
    for options in ({}, {"encoding": "latin-1"}):
        assert values(Corpus(tmp_path, **options)) == [["café"]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (tei("<p>a\n</q>"), "line 6: the XML is malformed"),
        (tei("<p>&mine;</p>"), "&mine; is not defined"),
        ('<!DOCTYPE TEI [<!ENTITY c SYSTEM "c.xml">]>' + tei("<p>&c;</p>"), "not opened"),
        (f"<TEI>{HEADER}</TEI>", "no <text>"),
    ],
)
def test_faults_are_explained(text, message):
    with pytest.raises(CorpusFormatError, match=message):
        Corpus.from_string(text)


WORD = st.text("abé<&#", min_size=1, max_size=4).map(lambda word: (html.escape(word) + " ", word))


def wrapped(parts):
    def element(name, children):
        xml, letters = ("".join(side) for side in zip(("", ""), *children, strict=True))
        return f"<{name}>{xml}</{name}>", "" if name in ("note", "del") else letters

    names = st.sampled_from(
        ["p", "s", "w", "pc", "l", "u", "sp", "div", "hi", "note", "del", "text"]
    )
    return st.builds(element, names, st.lists(parts, max_size=4))


@settings(max_examples=150)
@given(st.recursive(WORD, wrapped, max_leaves=25), st.sampled_from([30, 2**20]))
def test_any_nesting_keeps_every_letter_once(content, chunk_size):
    read = sentences(tei(content[0]), chunk_size=chunk_size)
    assert "".join(read).replace(" ", "") == content[1]


@settings(max_examples=300)
@given(st.data())
def test_damage_gives_a_clear_error_or_a_corpus(data):
    text = tei('<sp who="#bo"><speaker>B</speaker><s><w pos="N">a</w> b.</s><p>c &amp; d</p></sp>')
    text = '<?xml version="1.0" encoding="utf-8"?>' + text
    start = data.draw(st.integers(0, len(text)))
    junk = data.draw(
        st.sampled_from(["", "<", "&", '"', "\t", "\n", "\0", "x", "<w/>", "<teiHeader/>"])
    )
    damaged = text[:start] + junk + text[start + data.draw(st.integers(0, 12)) :]
    try:
        corpus = Corpus.from_string(damaged, format="tei")
    except CorpusFormatError as error:
        assert str(error).startswith("text")
    else:
        assert len(metadata(corpus)) == corpus.n_sentences


def test_a_novel_with_and_without_words(data_dir):
    plain, tagged = (Corpus(data_dir / f"formats/eltec_{k}.xml") for k in ("plain", "tagged"))
    assert (tagged.n_words, tagged.n_sentences) == (14103 + 2434, 840)
    assert plain.n_words == pytest.approx(tagged.n_words, rel=0.01)
    expected = {"document": "ENG18872", "date": "1887", "authorGender": "F", "div_type": "chapter"}
    assert metadata(plain)[-1].items() >= expected.items()
