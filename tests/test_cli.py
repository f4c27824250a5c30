import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from skcausal_ling import VariableEffects, explain, read_table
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


def change(name="table.csv", **columns):
    """Rewrite an input with other columns, and return it."""
    table = read_table(name).assign(**columns)
    table.to_csv(name, index=False)
    return table


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "skcausal_ling", "explain", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--outcome" in result.stdout
    assert "numpy" not in result.stderr


def test_explain_gives_the_estimators_numbers_and_says_what_it_decided(run):
    printed = run(f"{EXPLAIN} --output effects.csv effects.tex")
    assert "speaker (group) has a usual name" in printed.err
    assert "'line' is an id or free text" in printed.err
    X = read_table("table.csv")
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


@pytest.mark.parametrize(
    ("condition", "query"),
    [
        ("theme_length>=3", "theme_length >= 3"),
        ("'theme_length < 3'", "theme_length < 3"),
        ("theme_length=1,2", "theme_length in (1, 2)"),
        ("recipient_access!=new,given", "recipient_access not in ('new', 'given')"),
        ("a>b=x,y", "`a>b` == 'x,y'"),
        ("a>b=", "`a>b`.isna()"),
    ],
)
def test_where_compares_numbers_and_takes_lists(run, condition, query):
    table = change(**{"a>b": ["x,y", "x", None, "y", "x,y"] * 60})
    run(f"{QUICK} --where {condition} --output e.csv")
    assert pd.read_csv("e.csv").at[0, "n_rows"] == len(table.query(query))


def test_where_does_not_take_a_decimal_comma_for_a_list(run):
    change(rate=[1, 1.5, 5] * 100)
    assert "one number or two" in run(f"{QUICK} --where rate=1,5", code=1).err


@pytest.mark.parametrize("groups", ["", "--groups speaker"])
def test_ids_that_are_written_once_are_refused(run, groups):
    change(speaker=lambda table: table["speaker"].mask(table["speaker"].duplicated()))
    assert "Fill the ids down" in run(f"{QUICK} {groups}", code=1).err
    run(f"{QUICK} --no-groups")


def test_rows_without_an_id_are_counted_and_no_ids_at_all_are_refused(run):
    table = change(speaker=lambda table: table["speaker"].mask(table.index < 100))
    printed = run(QUICK)
    assert "speaker (group) is blank in 100 rows" in printed.err
    assert f"in {100 + table['speaker'].nunique()} groups" in printed.out
    change(speaker=None)
    assert "'speaker' is empty" in run(f"{QUICK} --groups speaker", code=1).err


def test_an_effect_on_fewer_rows_says_so(run):
    change(
        modality=lambda table: table["modality"].mask(table.index < 100),
        theme_length=lambda table: table["theme_length"].mask(table.index >= 250),
    )
    printed = run(f"{QUICK} --variables theme_length").out
    assert " 200 " in next(line for line in printed.splitlines() if line.startswith("modality"))
    assert " 250 " in next(line for line in printed.splitlines() if line.startswith("theme_l"))


@pytest.mark.parametrize("mark", ["x", 1, True])
def test_a_blank_beside_a_mark_is_the_other_level(run, mark):
    command = f"{EXPLAIN} --drop line theme_length --output e.csv"
    run(command)
    expected = pd.read_csv("e.csv").set_index("variable")
    change(modality=lambda table: np.where(table["modality"] == "written", mark, None))
    assert "so a blank counts as the other level" in run(command).err
    found = pd.read_csv("e.csv").set_index("variable")
    assert found.loc["modality", ["level", "reference"]].tolist() == [str(mark), "(blank)"]
    assert found["estimate"].tolist() == pytest.approx(expected["estimate"].tolist(), abs=0.01)


def test_where_does_not_turn_missing_values_into_a_level(run):
    change(modality=lambda table: table["modality"].mask(table.index < 100))
    printed = run(f"{EXPLAIN} --where modality!=written --variables theme_definite")
    assert "never varying: modality" in printed.err


@pytest.mark.parametrize(("option", "n_missing"), [("", 60), ("--keep-na", 30)])
def test_missing_adds_to_na(run, option, n_missing):
    change(modality=["NA", "?", *["spoken", "written"] * 4] * 30)
    run(f"{QUICK} --missing ? {option} --output e.csv")
    assert set(pd.read_csv("e.csv")["n_missing"]) == {n_missing}


def test_the_separator_and_the_header_can_be_named(run):
    expected, table = run(QUICK).out, read_table("table.csv")
    title = "\t".join(f"Question {letter}" for letter in "abcdefghijklmnop"[: table.shape[1]])
    Path("table.csv").write_text(title + "\n" + table.to_csv(sep="\t", index=False))
    assert "--header to 1 or 2" in run(QUICK, code=1).err
    assert run(rf"{QUICK} --separator '\t' --header 2").out == expected


def test_errors_of_reading_name_options_and_leave_cells_alone(run):
    change(rate=[*range(299), "set header"])
    error = run(QUICK, code=1).err
    assert all(text in error for text in ("'set header'", "in --missing", "in --words"))


def test_subgroups_reach_the_screen_and_every_file(run):
    options = "--variables theme_length --by theme_definite --output e.csv e.tex --report r.html"
    printed = run(f"{QUICK} {options}").out
    X = read_table("table.csv")
    used = ["speaker", "modality", "theme_length", "theme_definite"]
    effects = VariableEffects(["modality", "theme_length"], group_column="speaker", by=used[-1])
    effects.fit(X[[name for name in X if name in used]], X["construction"])
    written = pd.read_csv("e.csv").dropna(subset="subgroup")
    assert written["estimate"].tolist() == pytest.approx(effects.subgroups()["estimate"].tolist())
    cell = f"{100 * abs(effects.subgroups()['estimate'][0]):.1f}"
    assert cell in printed
    assert cell in Path("r.html").read_text("utf-8")
    latex = Path("e.tex").read_text("utf-8")
    assert r"within each level of theme\_definite" in latex and cell in latex


def test_further_questions_are_the_estimators_answers(run):
    days = pd.Timestamp("2001-01-01") + pd.to_timedelta(np.arange(300) % 90, "D")
    table = change(day=days)
    questions = (
        "--importance --interactions --interaction modality theme_length --preferences speaker "
        "--shift theme_length-1 'theme_length*2' "
        "--contrast theme_length=4,2 day=2001-03-01,2001-01-15"
    )
    printed = run(f"{QUICK} --variables theme_length day {questions} --output e.csv e.tex").out
    effects = explain(
        table, "construction", variables=["modality", "theme_length", "day"], adjust=[]
    )
    expected = {
        "importance": effects.importance(),
        "interactions": effects.interactions(),
        "interaction": effects.interaction("modality", "theme_length"),
        "preferences": effects.preferences("speaker"),
        "shift": pd.concat(
            [effects.shift("theme_length", **s) for s in ({"add": -1}, {"multiply": 2})]
        ),
        "contrasts": pd.concat(
            [
                effects.contrasts("theme_length", [(4, 2)]),
                effects.contrasts("day", [(days[59], days[14])]),
            ]
        ),
    }
    written = pd.read_csv("e.csv").groupby("question")
    for question, frame in expected.items():
        name = "estimate" if "estimate" in frame else "p_value"
        assert written.get_group(question)[name].tolist() == pytest.approx(frame[name].tolist())
    for text in ("1 vs as observed", "times 2", "2001-03-01 vs 2001-01-15"):
        assert text in printed and text in Path("e.tex").read_text("utf-8")


@pytest.mark.parametrize(
    ("options", "outcomes"),
    [
        ("--outcome recipient_access", {"accessible", "given", "new"}),
        ("--outcome recipient_access --positive new", {"new"}),
        (
            "--outcome recipient_access --order given accessible new",
            {"recipient_access", "given", "accessible", "new"},
        ),
        ("--outcome theme_length --outcome-type numeric", {"theme_length"}),
        ("--outcome construction --scale log_odds", {"PD"}),
    ],
)
def test_every_kind_of_outcome(run, options, outcomes):
    run(f"explain table.csv {options} --variables modality --adjust --output e.csv e.tex")
    assert set(pd.read_csv("e.csv").dropna(subset="estimate")["outcome"]) == outcomes


def test_counts_give_what_their_rows_would(run):
    rows = read_table("table.csv")[["modality", "theme_definite", "construction"]]
    rows.to_csv("table.csv", index=False)
    rows.value_counts().reset_index().to_csv("cells.csv", index=False)
    run(f"{EXPLAIN} --output rows.csv")
    run("explain cells.csv --outcome construction --weights count --output e.csv")
    found, expected = (
        pd.read_csv(name)[["estimate", "std_error"]] for name in ("e.csv", "rows.csv")
    )
    pd.testing.assert_frame_equal(found, expected, atol=0.003)


def test_a_suspect_column_and_a_weak_subgroup_reach_the_screen(run):
    change(
        hint=lambda table: (table["construction"] == "PD") ^ (table.index % 15 == 0),
        region=["north", "south"] * 147 + ["east"] * 6,
    )
    printed = " ".join(run(f"{EXPLAIN} --variables modality --adjust hint --by region").out.split())
    assert "hint may give the outcome away" in printed and "ithout hint" in printed
    assert "within east is weak" in printed


def test_by_a_number_or_several_columns(run):
    run(f"{QUICK} --by theme_length --output e.csv")
    assert pd.read_csv("e.csv").dropna(subset="subgroup")["band_low"].notna().all()
    printed = run(f"{QUICK} --by theme_definite recipient_pronominal --output e.csv")
    assert pd.read_csv("e.csv")["subgroup"].nunique() == 4 and "theme_definite" in printed.out


def test_by_says_when_it_has_nothing_to_show(run):
    assert "no results within modality" in run(f"{QUICK} --by modality").out


def test_latex_that_needs_another_engine_is_noted(run):
    change(modality=["да", "нет"] * 150)
    assert "e.tex: pdfLaTeX cannot print н е т д а" in run(f"{QUICK} --output e.tex").err


def test_extract_splits_verbs_at_commas(run):
    words = [
        "She she PRON 2 nsubj",
        "{0}s {0} VERB 0 root",
        "him he PRON 2 iobj",
        "it it PRON 2 obj",
    ]
    rows = [word.split() for word in words]
    sentence = "".join(
        "\t".join([str(i), *row[:3], "_", "_", *row[3:], "_", "_"]) + "\n"
        for i, row in enumerate(rows, 1)
    )
    Path("en.conllu").write_text(
        "".join(sentence.format(v) + "\n" for v in ("give", "send", "owe"))
    )
    run("extract en.conllu --construction dative --verbs give,send --output t.csv")
    assert read_table("t.csv")["verb"].tolist() == ["give", "send"]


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
        ("explain table.csv --outcome theme_length", "Set --outcome-type"),
        ("explain table.csv --outcome line", "300 labels"),
        (f"{EXPLAIN} --weights modality", "--weights must hold a count"),
        ("explain table.csv --outcome recipient_access --order given new", "lacks ['accessible']"),
        (f"{EXPLAIN} --distances", "--by"),
        (f"{EXPLAIN} --shift theme_length", "COLUMN+N"),
        (f"{EXPLAIN} --contrast theme_length=1", "COLUMN=A,B"),
        (f"{EXPLAIN} --interaction modality acces", "Did you mean 'recipient_access'?"),
        ("explain absent.csv --outcome x", "absent.csv"),
        (f"{EXPLAIN} --variables construction", "cannot be in both"),
        (f"{EXPLAIN} --reference modality", "COLUMN=VALUE"),
        (f"{EXPLAIN} --where modality=spoken modality=written", "no rows"),
        (f"{EXPLAIN} --where modality>3", "compares numbers"),
        (f"{EXPLAIN} --where theme_length>=long", "takes a number"),
        (f"{EXPLAIN} --where theme_lenght>=3", "Did you mean 'theme_length'?"),
        (f"{EXPLAIN} --where modality=spoken,writen", "Did you mean 'written'?"),
        (f"{EXPLAIN} --header 999", "--header is 999"),
        (f"{EXPLAIN} --separator ab", "--separator must"),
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
    rule = "the fewest classes within one standard error of the best held-out C"
    assert rule in Path("c.html").read_text("utf-8")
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


@pytest.mark.parametrize(
    "deleted", ["row_id", "row_id sent_id verb", "causer_phrase causee_phrase"]
)
def test_an_extracted_table_is_known_without_all_its_columns(run, deleted):
    read_table("found.csv").drop(columns=deleted.split()).to_csv("found.csv", index=False)
    notes = run("explain found.csv --outcome construction --variables negated").err.splitlines()
    aside = next(note for note in notes if "Set aside as ids" in note)
    assert all(name in aside for name in ("position", "causer,", "causee,"))


def test_position_is_a_predictor_in_other_tables(run):
    change(position=["initial", "final"] * 150, sent_id=range(300))
    assert "initial vs final" in run(EXPLAIN).out


def test_classes_replace_their_own_columns_only(run):
    command = f"{CLASSES} --contexts dependencies --n-clusters 2 --output"
    run(f"{command} c.csv")
    run(f"{command.replace('found.csv', 'c.csv')} again.csv")
    assert Path("again.csv").read_bytes() == Path("c.csv").read_bytes()
    change("found.csv", verb_class="transfer")
    assert "already has a column 'verb_class'" in run(f"{command} d.csv", code=1).err


def test_classes_leave_the_other_cells_as_they_were(run):
    cells = pd.read_csv("found.csv", dtype=str)
    cells = cells.assign(phrase=["Het", "het"] * 350, n=["1", None, "20", "2.5"] * 175)
    cells.loc[0, ["verb", "construction"]] = cells.loc[0, ["verb", "construction"]].str.upper()
    cells.to_csv("found.csv", index=False)
    run(f"{CLASSES} --contexts dependencies --n-clusters 2 --output c.csv")
    written = pd.read_csv("c.csv", dtype=str)
    pd.testing.assert_frame_equal(written[cells.columns], cells)
    assert written.groupby(written["verb"].str.lower())["verb_class"].nunique().max() == 1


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
    assert all(name in first for name in ("Modality", "LengthOfTheme", "AccessOfTheme"))
    assert "LengthOfTheme" in second


def test_a_real_r_file(run, data_dir):
    table = shlex.quote(str(data_dir / "tables" / "doenLaten.RData"))
    run(f"explain {table} --outcome Aux --drop EPTrans1 --output e.csv")
    row = pd.read_csv("e.csv").set_index("level").loc["Inducive"]
    assert row["outcome"] == "doen" and row["ci_high"] < -0.4  # the factor's second level
