import shlex
import shutil
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from skcausal_ling import read_table
from skcausal_ling.cli import main
from skcausal_ling.datasets import make_corpus
from skcausal_ling.report import write_table
from skcausal_ling.study import extract, update_table

RELEASED = Path(__file__).parent / "reference" / "format1"
DATIVES = "extract talk.conllu --construction dative --lexicon nouns.tsv --jobs 1"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copy(RELEASED / "talk.conllu", tmp_path)
    Path("nouns.tsv").write_text("lemma\tclass\ntea\tfood\nbook\tartifact\nchild\tperson\n")

    def run(command, code=0):
        assert main(shlex.split(command)) == code
        return " ".join("".join(capsys.readouterr()).split())

    return run


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir() if path.is_file()}


def test_the_table_is_coded_by_default_and_equals_that_of_python(run):
    run(f"{DATIVES} --features theme.upos --output t.parquet")
    table = pd.read_parquet("t.parquet")
    assert {"recipient_animate", "previous_construction", "coded_by"} < set(table)
    assert table["theme_upos"].tolist()[:2] == ["NOUN", "PRON"]
    same = extract("talk.conllu", "dative", lexicon="nouns.tsv", features=["theme.upos"]).table
    assert table.to_csv() == same.to_csv()
    run(f"{DATIVES} --no-coding --output t.parquet")
    assert "coded_by" not in pd.read_parquet("t.parquet")


def test_patterns_from_a_file(run):
    Path("mine.toml").write_text(
        "[constructions]\n"
        "double = 'pattern { verb -[obj]-> theme; verb -[iobj]-> _other }'\n"
        "single = 'pattern { verb -[obj]-> theme }'\n"
    )
    said = run("extract talk.conllu --patterns mine.toml --lexicon nouns.tsv --output t.csv")
    assert "Found 5 occurrences (3 double, 2 single)" in said


def test_a_rerun_keeps_corrections_and_says_what_changed(run):
    command = f"{DATIVES} --output t.csv --near-misses out.csv"
    run(command)
    table = pd.read_csv("t.csv").assign(mine="x")
    table.loc[0, "theme"] = "chai"
    table.drop(1).to_csv("t.csv", index=False)
    corpus = Path("talk.conllu").read_text("utf-8")
    first = corpus.split("\n\n")[0].replace("talk", "more")
    Path("talk.conllu").write_text(f"{corpus}{first}\n\n", "utf-8")
    said = run(command)
    assert "keeps your 1 edited cell(s), 1 deleted row(s), 1 added column(s)" in said
    assert "1 new row(s)" in said and "t.csv.changes.tsv" in said
    assert read_table("t.csv")["theme"].tolist() == ["chai", "null", "book", "007", "tea"]
    run(f"{command} --restore")
    assert read_table("t.csv")["theme"].tolist()[::5] == ["chai", "it"]


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "parquet"])
def test_a_table_of_release_0_1_0_keeps_its_ids_and_gains_the_coding(run, suffix):
    before = read_table(shutil.copy(RELEASED / f"extract.{suffix}", f"t.{suffix}"))
    said = run(f"{DATIVES} --output t.{suffix}")
    after = read_table(f"t.{suffix}")
    assert "gone" not in said and "held back" not in said and "new id" not in said
    pd.testing.assert_frame_equal(after[before.columns], before)
    assert after["theme_characters"].count() == 5


def test_a_failed_rerun_changes_no_file(run):
    run(f"{DATIVES} --no-coding --output a.csv")
    Path("b.csv").write_text("my,notes\n1,2\n")
    before = files()
    assert "b.csv is already there" in run(f"{DATIVES} --output a.csv b.csv c.tex", code=1)
    assert files() == before


def test_latex_is_copied_before_it_is_replaced(run):
    Path("t.tex").write_text("my table")
    run(f"{DATIVES} --no-coding --output t.tex")
    assert (
        Path("t.backup1.tex").read_text() == "my table" and "tabular" in Path("t.tex").read_text()
    )


def test_a_sample_is_checked_and_grows_into_the_whole_table(run):
    make_corpus("nl.conllu", n_occurrences=60, n_verbs=8, sentences_per_verb=0, random_state=0)
    command = "extract nl.conllu --construction causative --no-coding --jobs 1 --output"
    assert "Found 60 causatives, and drew 10" in run(f"{command} s.csv --sample 10")
    run(f"{command} other.csv --sample 10 --seed 1")
    sample = pd.read_csv("s.csv")
    assert set(sample["row_id"]) != set(pd.read_csv("other.csv")["row_id"])
    sample.loc[0, "verb"] = "mine"
    sample[:8].to_csv("s.csv", index=False)
    said = run("agreement s.csv --columns verb,construction --output figures.csv")
    assert "You kept 8 of 10 rows" in said
    assert pd.read_csv("figures.csv")["accuracy"].tolist() == [0.8, 0.875, 1]

    run(f"{command} s.csv --sample 20")
    assert len(pd.read_csv("s.csv")) == 18
    run(f"{command} s.csv")
    assert len(pd.read_csv("s.csv")) == 58 and pd.read_csv("s.csv")["verb"][0] == "mine"
    assert "another file" in run(f"{command} s.csv --sample 10", code=1)


@pytest.mark.parametrize("name", ["t.csv", "t.parquet"])
def test_priming_follows_the_corrected_constructions(run, name):
    run(f"{DATIVES} --output {name}")
    table = read_table(name)
    automatic = table["previous_construction"].dropna().tolist()
    other = {"DO": "PD", "PD": "DO"}[table["construction"][0]]
    table.loc[:1, "construction"] = [other, None]
    write_table(table, name)
    assert "updated" in run(f"{DATIVES} --output {name}")
    assert read_table(name)["previous_construction"][1:3].tolist() == [other, other]
    assert "updated" not in run(f"{DATIVES} --output {name}")
    run(f"{DATIVES} --output {name} --restore construction")
    assert read_table(name)["previous_construction"].dropna().tolist() == automatic


def test_a_comment_or_a_colour_keeps_a_row_that_is_no_longer_found(run):
    table = extract("talk.conllu", "dative", annotate=False, output="t.xlsx").table
    book = openpyxl.load_workbook("t.xlsx")
    book.active["B2"].comment = openpyxl.comments.Comment("an idiom?", "Ann")
    book.active["C3"].fill = openpyxl.styles.PatternFill("solid", fgColor="FFFF00")
    book.save("t.xlsx")
    changes = update_table(table[3:], "t.xlsx")["change"].tolist()
    assert changes[:3] == ["gone_but_kept", "gone_but_kept", "gone"]
