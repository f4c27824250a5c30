import pandas as pd
import pytest

from skcausal_ling import find_causatives
from skcausal_ling.cli import main
from skcausal_ling.datasets import make_corpus
from skcausal_ling.study import classify_words

OPTIONS = "table.csv --slot verb --outcome construction --output out.csv"


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data = make_corpus("text.conllu", n_occurrences=500, n_verbs=48, n_classes=2, random_state=0)
    find_causatives(data.corpus).to_csv("table.csv", index=False)
    rows = (f"{w} {k} {1 - k} {i / 200}\n" for i, (w, k) in enumerate(data.classes.items()))
    (tmp_path / "vectors.txt").write_text("".join(rows))
    return data


def run(arguments):
    assert not main(["classes", *arguments.split()])
    return pd.read_csv("out.csv")


def test_python_and_the_command_agree(data):
    written = run(f"text.conllu {OPTIONS} --scale")
    result = classify_words(data.corpus, pd.read_csv("table.csv"), "verb", scale=True)
    new = ["verb_class", "verb_scale", "verb_held_out"]
    pd.testing.assert_frame_equal(written[new], result.table[new])
    assert result.search.n_sentences_left_out_ == 500
    assert result.n_searched == result.n_held_out == 24


def test_a_separate_reference_corpus(data, tmp_path, capsys):
    others = [s for s in data.path.read_text().split("\n\n") if "narrator" in s]
    (tmp_path / "reference.conllu").write_text("\n\n".join(others) + "\n\n")
    found = run(f"reference.conllu {OPTIONS} --contexts dependencies --n-clusters 2")
    assert found.groupby(found["verb"].map(data.classes))["verb_class"].nunique().tolist() == [1, 1]
    assert "left out" not in capsys.readouterr().err


@pytest.mark.parametrize("corpus", ["", "text.conllu --contexts dependencies+vectors --seed 0"])
def test_pretrained_vectors(data, corpus):
    found = run(f"{corpus} {OPTIONS} --vectors vectors.txt --n-clusters 2")
    assert found.groupby(found["verb"].map(data.classes))["verb_class"].nunique().tolist() == [1, 1]
    assert found["verb_held_out"].all()


def test_the_report_sets_the_sentence_beside_the_word(data, tmp_path, capsys):
    run(f"text.conllu {OPTIONS} --contexts dependencies --sentences --report r.html")
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "The whole context" in capsys.readouterr().out
    assert "The word and its sentence" in page
    assert page.count('class="dot"') == 48 + 500


def test_neither_corpus_nor_vectors(data, capsys):
    assert main(["classes", *OPTIONS.split()]) == 1
    assert "Give a corpus and a table" in capsys.readouterr().err
