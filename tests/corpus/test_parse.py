"""Parsing raw text. A pipeline without a model tests the files; spaCy's models test the trees."""

import zipfile

import pandas as pd
import pytest

from skcausal_ling import Corpus, find_datives
from skcausal_ling.cli import main
from skcausal_ling.corpus import _parse, _parsed_folder, parse
from tests.corpus.samples import metadata, values
from tests.corpus.test_tei import tei

spacy = pytest.importorskip("spacy")


@pytest.fixture(scope="module")
def nlp():
    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    return nlp


@pytest.fixture
def english():
    if not spacy.util.is_package("en_core_web_sm"):
        pytest.skip("en_core_web_sm is not installed")
    return "en_core_web_sm"


@pytest.fixture
def texts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "texts").mkdir()
    return tmp_path / "texts"


@pytest.fixture
def small_parts(monkeypatch):
    monkeypatch.setattr(_parsed_folder, "PART_CHARACTERS", 40)
    monkeypatch.setattr(_parse, "TASK_CHARACTERS", 40)


def fields(corpus, *names):
    return [tuple(row.get(name) for name in names) for row in metadata(corpus)]


def test_documents_speakers_and_headers_are_kept(texts, nlp):
    (texts / "a.txt").write_text("One.  Two.\n\nThree\n")
    (texts / "a.xml").write_text(tei('<u who="#bo"><s>Yes. No</s></u>', attributes='xml:id="p"'))
    (texts / "c-sentences.txt").write_text("7\tIt is. Is it?\n")
    assert fields(parse(texts, nlp), "document", "sent_id", "speaker", "author", "text") == [
        ("p", "p-1", "bo", "Ann Lee", "Yes. No"),
        ("a", "a-1-1", None, None, "One."),
        ("a", "a-1-2", None, None, "Two."),
        ("a", "a-2-1", None, None, "Three"),
        ("c-sentences", "7", None, None, "It is. Is it?"),
    ]


def test_a_table(texts, nlp):
    table = pd.DataFrame(
        {"Said": ["Hi. Bye.", None, "A\nb"], "Speaker": [*"xyz"], "year": [1999, 1, None]}
    )
    table.to_csv(texts / "talk.csv", index=False)
    for source, name in ((table, "table"), (texts / "talk.csv", "talk")):
        corpus = parse(source, nlp, name, text_column="Said")
        assert fields(corpus, "document", "speaker", "year", "text") == [
            (f"{name}-1", "x", "1999", "Hi."),
            (f"{name}-1", "x", "1999", "Bye."),
            (f"{name}-3", "z", None, "A b"),
        ]
    with pytest.raises(ValueError, match=r"no column 'text'.*Said"):
        parse(texts / "talk.csv", nlp)


def test_a_stopped_run_resumes(texts, nlp, small_parts, monkeypatch):
    (texts / "a.txt").write_text("".join(f"This is the line with number {i}.\n" for i in range(9)))
    done, real = [], _parse._parse_parts

    def stop_once(model, scheme, parts):
        done.append(parts[0].name)
        if len(done) == 5:
            raise KeyboardInterrupt
        return real(model, scheme, parts)

    monkeypatch.setattr(_parse, "_parse_parts", stop_once)
    with pytest.raises(KeyboardInterrupt):
        parse(texts, nlp)
    assert {path.suffix for path in (texts.parent / "parsed").iterdir()} == {".conllu"}
    corpus = parse(texts, nlp)
    assert len(done) == 10
    assert [words[-2] for words in values(corpus)] == list("012345678")
    (texts / "a.txt").write_text("Shorter.")
    assert values(parse(texts, nlp)) == [["Shorter", "."]]


def test_a_corrected_file_is_never_replaced(texts, nlp):
    (texts / "a.txt").write_text("Teh end")
    parse(texts, nlp)
    parsed = texts.parent / "parsed/a.conllu"
    parsed.write_text(parsed.read_text().replace("Teh", "The"))
    assert values(parse(texts, nlp)) == [["The", "end"]]
    (texts / "a.txt").write_text("Another")
    with pytest.raises(FileExistsError, match="has been edited"):
        parse(texts, nlp)
    assert values(Corpus(parsed)) == [["The", "end"]]


def test_the_output_is_no_input_and_strangers_are_reported(texts, nlp):
    for name in "ab":
        (texts / f"{name}.txt").write_text(name)
    for _ in range(2):
        assert values(parse(texts, nlp, texts / "out")) == [["a"], ["b"]]
    (texts / "b.txt").unlink()
    with pytest.warns(UserWarning, match=r"b\.conllu"):
        assert values(parse(texts, nlp, texts / "out")) == [["a"]]
    with pytest.raises(ValueError, match="in the output folder"):
        parse(texts, nlp, texts)


def test_files_stay_inside_the_output(texts, nlp):
    with zipfile.ZipFile(texts / "x.zip", "w") as archive:
        archive.writestr("../../up.txt", "Up")
    assert parse(texts, nlp).n_words == 1
    assert [p.relative_to(texts.parent).parts[0] for p in texts.parent.rglob("*.conllu")] == [
        "parsed"
    ]


def test_a_text_without_line_ends(texts, nlp):
    (texts / "a.txt").write_text("So it goes on. " * 2000 + "and on " * 4000)
    assert parse(texts, nlp).n_words == 18000


def test_workers_write_the_same_files(texts, nlp, small_parts):
    distributed = pytest.importorskip("distributed")
    joblib = pytest.importorskip("joblib")
    (texts / "a.txt").write_text("".join(f"This is the line with number {i}.\n" for i in range(3)))
    parse(texts, "blank:en", "one")
    with (
        distributed.Client(processes=False, n_workers=1, dashboard_address=None),
        joblib.parallel_config(backend="dask"),
    ):
        parse(texts, "blank:en", "many", n_jobs=2)
    one, many = (
        {p.name: p.read_bytes() for p in (texts.parent / d).iterdir()} for d in ("one", "many")
    )
    assert one == many and len(one) == 3


def test_a_missing_model_gives_its_command(texts, capsys):
    (texts / "a.txt").write_text("Hi")
    assert main(["parse", "texts", "--model", "xx_none_sm", "--output", "out"]) == 1
    assert "python -m spacy download xx_none_sm" in capsys.readouterr().err


def test_english_comes_out_in_ud_with_names(texts, english):
    (texts / "a.txt").write_text("She gave the book to John Smith. She gave him the book.")
    assert main(["parse", "texts", "--output", "parsed"]) == 0
    corpus = Corpus("parsed")
    assert corpus.scheme == "ud"
    assert values(corpus, "deprel")[0][2:7] == ["det", "obj", "case", "obl", "flat"]
    entities = next(corpus.chunks()).feature("NER").strings()
    assert entities[4:7].tolist() == ["", "B-PERSON", "I-PERSON"]
    assert find_datives(corpus)["construction"].tolist() == ["PD", "DO"]


def test_the_parser_keeps_marked_sentences(texts, english):
    (texts / "a.xml").write_text(tei("<s>She left. He stayed at home.</s>"))
    (heads,) = values(parse(texts, english), "head")
    assert heads.count(0) == 1


def test_a_folder_may_mix_encodings_and_its_other_documents_are_named(texts, nlp):
    line = "Zoë had a café crème, and then she said “voilà”."
    for encoding in ("cp1252", "utf-16", "utf-8", "utf-8-sig"):
        (texts / f"{encoding}.txt").write_text(line, encoding=encoding)
    (texts / "letter.rtf").write_text(r"{\rtf1\ansi Dear Ann}")
    with pytest.warns(UserWarning) as notes:
        assert fields(parse(texts, nlp), "text") == [(line,)] * 4
    assert "letter.rtf" in str(notes[0].message) and "cp1252.txt" in str(notes[1].message)
    with pytest.raises(ValueError, match=r"letter\.rtf is not plain text"):
        parse(texts / "letter.rtf", nlp)
