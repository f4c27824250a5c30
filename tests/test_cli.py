import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from skcausal_ling import VariableEffects, read_table
from skcausal_ling.cli import main
from skcausal_ling.datasets import make_alternation, make_corpus

EXPLAIN = "explain table.csv --outcome construction"
QUICK = f"{EXPLAIN} --variables modality --adjust"
CLASSES = "classes corpus found.csv --slot verb --outcome construction"


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    table = make_alternation(300, random_state=0).frame
    table.assign(line=[f"=line {i}" for i in range(300)]).to_csv(folder / "table.csv", index=False)
    (folder / "corpus").mkdir()
    size = {"n_occurrences": 700, "n_verbs": 48, "n_classes": 2, "sentences_per_verb": 25}
    make_corpus(folder / "corpus" / "a.conllu", **size, random_state=0)
    extract = ["extract", folder / "corpus", "--construction", "causative", "--output"]
    assert main([*map(str, extract), str(folder / "found.csv")]) == 0
    return folder


@pytest.fixture
def run(inputs, tmp_path, monkeypatch, capsys):
    """Run a command in a folder that holds the inputs, and return what it printed."""
    monkeypatch.chdir(tmp_path)
    for path in filter(Path.is_file, inputs.rglob("*")):
        (copy := tmp_path / path.relative_to(inputs)).parent.mkdir(exist_ok=True)
        copy.write_bytes(path.read_bytes())

    def run(command, code=0):
        capsys.readouterr()
        returned = main([*shlex.split(command), "--jobs", "1"])
        printed = capsys.readouterr()
        assert returned == code, printed.err
        return printed

    return run


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "skcausal_ling", "explain", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--outcome" in result.stdout
    assert "numpy" not in result.stderr


def test_explain_gives_the_estimators_numbers_and_says_what_it_decided(run):
    printed = run(f"{EXPLAIN} --output effects.csv effects.tex")
    assert "grouped by speaker" in printed.err
    assert "Set aside: line is an id or free text" in printed.out
    X = read_table("table.csv").drop(columns="line")
    y = X.pop("construction")
    expected = VariableEffects(group_column="speaker").fit(X, y).summary()
    numbers = ["estimate", "ci_low", "p_adjusted"]
    pd.testing.assert_frame_equal(pd.read_csv("effects.csv")[numbers], expected[numbers])
    assert r"recipient\_access" in Path("effects.tex").read_text()


def test_the_same_input_gives_the_same_bytes(run):
    command = f"{QUICK} --by theme_definite --output e.csv --report r.html --figures figures"
    first = run(command).out, files()
    assert Path("figures/effects.pdf").read_bytes().startswith(b"%PDF")
    assert "Within each level of theme_definite" in Path("r.html").read_text("utf-8")
    assert (run(command).out, files()) == first


def test_rows_and_levels_are_chosen_by_their_spelling(run):
    options = "--where theme_definite=TRUE recipient_access!=new --reference modality=written"
    printed = run(f"{QUICK} {options} --positive DO --no-groups --output e.csv")
    table, row = read_table("table.csv"), pd.read_csv("e.csv").iloc[0]
    assert row["n_rows"] == (table["theme_definite"] & (table["recipient_access"] != "new")).sum()
    assert row["reference"] == "written"
    assert "probability of DO" in printed.out


def test_a_rare_first_level_is_not_the_reference(run):
    table = read_table("table.csv")
    table.loc[:2, "modality"] = "?"
    table.to_csv("table.csv", index=False)
    run(f"{QUICK} --output e.csv")
    assert set(pd.read_csv("e.csv")["reference"]) == {table["modality"].mode()[0]}


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("explain table.csv --outcome Constrution", "Did you mean 'construction'?"),
        (f"{EXPLAIN} --drop access", "Did you mean 'recipient_access'?"),
        (f"{EXPLAIN} --positive PDD", "Did you mean 'PD'?"),
        ("explain table.csv --outcome recipient_access", "--positive"),
        ("explain absent.csv --outcome x", "absent.csv"),
        (f"{EXPLAIN} --variables construction", "cannot be in both"),
        (f"{EXPLAIN} --reference modality", "COLUMN=VALUE"),
        (f"{EXPLAIN} --where modality=spoken modality=written", "no rows"),
        (f"{EXPLAIN} --output corpus/../table.csv", "never overwritten"),
        (f"{EXPLAIN} --output absent/e.csv", "no folder"),
        (f"{EXPLAIN} --output e.docx", ".xlsx"),
        (f"{EXPLAIN} --report e.pdf", ".html"),
        ("extract corpus --construction causative --output corpus/t.csv", "corpus folder"),
        ("extract corpus --construction dative --output t.csv", "No dative was found"),
        (f"{CLASSES} --output found.csv", "never overwritten"),
        (f"{CLASSES} --contexts windw", "windowN"),
        (f"{CLASSES} --slot negated", "lemmas"),
    ],
)
def test_an_error_is_one_line_and_changes_no_file(run, command, message):
    before = files()
    errors = [line for line in run(command, code=1).err.splitlines() if "error:" in line]
    assert len(errors) == 1
    assert message in errors[0]
    assert files() == before


def test_each_command_feeds_the_next(run):
    assert "2 classes from the context" in run(f"{CLASSES} --output c.csv --report c.html").out
    table = read_table("c.csv")
    held_out = table[table["verb_held_out"]]
    assert not set(held_out["verb"]) & set(table["verb"][~table["verb_held_out"]])

    run("explain c.csv --outcome construction --output e.csv --report r.html")
    effects = pd.read_csv("e.csv").set_index("variable")
    assert effects.at["causee_definite", "estimate"] < 0
    assert effects.at["verb_class", "p_value"] < 0.001
    assert effects.at["verb_class", "n_rows"] == len(held_out)
    assert not {"verb", "position", "verb_held_out"} & set(effects.index)
    assert f"each of {held_out['verb'].nunique()} words" in Path("r.html").read_text("utf-8")


def test_the_outcomes_of_held_out_words_do_not_touch_the_search(run):
    first = run(f"{CLASSES} --output c.csv").out
    table = read_table("c.csv")
    table.loc[table["verb_held_out"], "construction"] = "doen"
    table.to_csv("found.csv", index=False)
    assert run(f"{CLASSES} --output again.csv").out.split("\n\n")[0] == first.split("\n\n")[0]
    assert read_table("again.csv")["verb_class"].equals(table["verb_class"])


def test_classes_are_tested_on_all_words_or_none(run):
    run(f"{CLASSES} --contexts dependencies --n-clusters 2 --output c.csv")
    assert read_table("c.csv")["verb_held_out"].all()
    run(f"{CLASSES} --contexts dependencies --hold-out 0 --output c.csv")
    printed = run("explain c.csv --outcome construction --variables negated verb_class --adjust")
    assert "verb_class is not tested" in printed.err


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
def test_ctrl_c_leaves_no_file(run):
    make_alternation(30_000, random_state=0).frame.to_csv("table.csv", index=False)
    before = files()
    # A process that was started in the background passes an ignored SIGINT on.
    program = (
        "import signal, sys; from skcausal_ling.cli import main; "
        "signal.signal(signal.SIGINT, signal.default_int_handler); sys.exit(main())"
    )
    command = [sys.executable, "-c", program, *f"{EXPLAIN} --output e.csv --report r.html".split()]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if line.startswith("Estimating"))
        process.send_signal(signal.SIGINT)
        assert process.stderr.read().strip() == "skcausal-ling: interrupted"
    assert process.returncode == 130
    assert files() == before


def test_the_demo_finds_what_was_planted(run):
    lines = run("demo").out.splitlines()
    assert lines[0].startswith("SIMULATED")
    rows = [line.split() for line in lines if line.endswith((" yes", " no"))]
    assert {row[0] for row in rows} >= {"causer_pronominal", "negated", "verb_class"}
    assert all(abs(float(row[-6]) - float(row[-2])) < 15 for row in rows)


def test_the_dative_demo_prints_both_tables(run, data_dir):
    printed = run("demo dative").out
    first, second = printed.split("Table 2:")
    assert first.count(" vs ") == 15
    assert "LengthOfTheme" in second


def test_a_real_r_file(run, data_dir):
    table = shlex.quote(str(data_dir / "tables" / "doenLaten.RData"))
    run(f"explain {table} --outcome Aux --drop EPTrans1 --output e.csv")
    assert pd.read_csv("e.csv").set_index("level").at["Inducive", "ci_low"] > 0.4
