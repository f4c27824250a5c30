import csv
import shutil
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from openpyxl.styles import Font
from openpyxl.worksheet.table import Table

from skcausal_ling import read_table
from skcausal_ling.report import write_table
from skcausal_ling.study import agreement, update_table

pytestmark = pytest.mark.filterwarnings("error")
FORMATS = ["csv", "tsv", "xlsx", "parquet"]


def found(numbers=range(6), **columns):
    """A table as a search gives it, with the cells that saving tends to change."""
    rows = [
        {
            "row_id": f"r{n}",
            "construction": ["DO", "PD"][n % 2],
            "theme": ["tea", "null", "=x", "Zoë", "-ing", "007"][n % 6],
            "animate": [True, False, None][n % 3],
            "surprisal": 1.25 * n,
            "speaker": f"0{n % 3}",
            "document": "talk",
            "position": 2,
            "text": f'"So, [give] secret{n}',
        }
        for n in numbers
    ]
    return pd.DataFrame(rows).astype({"animate": "boolean"}).assign(**columns)


def load(path):
    if path.suffix in (".csv", ".tsv"):
        return pd.read_csv(path, sep="," if path.suffix == ".csv" else "\t")
    if path.suffix == ".xlsx":
        return pd.read_excel(path, engine="openpyxl")
    return pd.read_parquet(path)


def edit(path, change):
    """Open, change and save a file as a user of pandas does."""
    table = change(load(path).set_index("row_id")).reset_index()
    if path.suffix == ".xlsx":
        write_table(table, path)
    elif path.suffix == ".parquet":
        table.to_parquet(path)
    else:
        table.to_csv(path, sep="," if path.suffix == ".csv" else "\t", index=False)


def put(row, column, value):
    return lambda table: table.assign(**{column: table[column].mask(table.index == row, value)})


def listed(changes):
    return sorted(" ".join(row.dropna()) for _, row in changes.iloc[:, :3].iterrows())


@pytest.fixture(params=FORMATS)
def path(request, tmp_path):
    update_table(found(), path := tmp_path / f"table.{request.param}")
    return path


def test_saving_alone_is_no_correction(path):
    edit(path, lambda table: table)
    assert listed(update_table(found(), path)) == []
    table = read_table(path)
    assert table["theme"].tolist() == found()["theme"].tolist()
    assert table["speaker"].tolist() == found()["speaker"].tolist()


def test_every_kind_of_change_on_both_sides(path):
    def work(table):
        table = put("r0", "theme", "coffee")(put("r1", "construction", "DO")(table))
        table = table.drop(index="r2", columns="surprisal").assign(mine=None)
        table.loc["own", "construction"] = "PD"
        return put("r4", "mine", "odd")(table)[::-1]

    edit(path, work)
    fresh = found([0, 1, 2, 3, 6], length=1)
    fresh.loc[[0, 3], "theme"] = "milk"
    assert listed(update_table(fresh, path)) == [
        "added_column mine",
        "added_row own",
        "conflict r0 theme",
        "deleted r2",
        "deleted_column surprisal",
        "edited r1 construction",
        "gone r5",
        "gone_but_kept r4",
        "new r6",
        "new_column length",
        "updated r3 theme",
    ]
    table = read_table(path).set_index("row_id")
    assert table.index.tolist() == ["own", "r4", "r3", "r1", "r0", "r6"]
    assert table["theme"].tolist()[1:] == ["-ing", "milk", "null", "coffee", "tea"]
    assert table.at["r4", "mine"] == "odd" and "surprisal" not in table
    assert table["length"].count() == 4
    changes = read_table(f"{path}.changes.tsv")
    assert changes.iloc[0, :5].tolist() == ["conflict", "r0", "theme", "coffee", "milk"]

    before = path.read_bytes()
    assert "edited r0 theme" in listed(update_table(fresh, path))
    assert path.read_bytes() == before


@pytest.mark.parametrize("seed", range(8))
def test_many_reruns_equal_corrections_laid_over_the_last(tmp_path, seed):
    rng, path = np.random.default_rng(seed), tmp_path / f"table.{FORMATS[seed % 4]}"
    edits, deleted = {}, set()
    for step in range(6):
        numbers = [0, *np.flatnonzero(rng.random(12) < 0.7) + 1]
        fresh = found(numbers, theme=rng.choice(["a", "b", "c"], len(numbers)))
        update_table(fresh, path)
        expected = dict(zip(fresh["row_id"], fresh["theme"], strict=True)) | edits
        table = load(path).set_index("row_id")
        assert table["theme"].to_dict() == {k: v for k, v in expected.items() if k not in deleted}
        changed, dropped = rng.choice(table.index.drop("r0"), 2, replace=False)
        edits[changed] = f"mine{step}"
        deleted.add(dropped)
        edit(path, put(changed, "theme", edits[changed]))
        edit(path, lambda table, row=dropped: table.drop(row))


def test_a_correction_outlives_an_extraction_that_agreed_with_it(path):
    edit(path, put("r0", "construction", "PD"))
    update_table(found(construction="PD"), path)
    update_table(found(), path)
    assert load(path)["construction"][0] == "PD"


def test_a_cleared_cell_stays_empty_until_it_is_restored(path):
    edit(path, lambda table: put("r0", "theme", None)(table).drop(["r2", "r3"]))
    update_table(found(), path, restore=["r2"])
    assert pd.isna(load(path)["theme"][0]) and len(load(path)) == 5
    update_table(found(), path, restore=["theme"])
    assert load(path)["theme"][0] == "tea" and len(load(path)) == 5
    update_table(found(), path, restore=True)
    assert len(load(path)) == 6
    with pytest.raises(ValueError, match="'thema' cannot be restored"):
        update_table(found(), path, restore=["thema"])


def test_without_a_record_nothing_is_replaced_or_brought_back(path):
    edit(path, lambda table: put("r0", "theme", "coffee")(table).drop("r2"))
    Path(f"{path}.record.json").unlink()
    changes = listed(update_table(found([0, 2, 3, 4, 5], length=1), path))
    assert changes == ["conflict r0 theme", "gone_but_kept r1", "held_back r2", "new_column length"]
    update_table(found([0, 2, 3, 4, 5, 6], length=1), path)
    assert load(path)["row_id"].tolist() == ["r0", "r1", "r3", "r4", "r5", "r6"]
    assert load(path)["theme"][0] == "coffee"


def test_a_damaged_record_counts_as_none(path):
    edit(path, lambda table: table.drop("r2"))
    Path(f"{path}.record.json").write_text('{"format": 1')
    with pytest.warns(UserWarning, match="is ignored"):
        assert "held_back r2" in listed(update_table(found(), path))


@pytest.mark.parametrize("document", ["talk", "renamed"])
def test_corrections_follow_sentences_that_get_new_ids(path, document):
    edit(path, lambda table: put("r0", "theme", "coffee")(table).drop("r2"))
    update_table(found(row_id=[f"s{n}" for n in range(6)], document=document), path)
    table = load(path)
    assert table["row_id"].tolist() == ["s0", "s1", "s3", "s4", "s5"]
    assert table["theme"][0] == "coffee" and set(table["document"]) == {document}


def test_a_correction_never_moves_to_the_same_line_of_another_document(path):
    edit(path, put("r0", "theme", "coffee"))
    fresh = found()
    fresh.loc[0, ["row_id", "document"]] = ["s0", "other"]
    assert listed(update_table(fresh, path)) == ["gone_but_kept r0", "new s0"]


def test_another_study_replaces_only_an_untouched_table(path):
    update_table(found(range(10, 14)).drop(columns="theme"), path)
    assert "theme" not in load(path) and len(load(path)) == 4
    edit(path, lambda table: table.assign(mine="x"))
    with pytest.raises(ValueError, match="none of the rows"):
        update_table(found(), path)


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_file_of_something_else_is_left_alone(tmp_path, suffix):
    (path := tmp_path / f"notes.{suffix}").write_text("my,notes\n1,2\n")
    with pytest.raises(ValueError, match=f"notes.{suffix} is already there"):
        update_table(found(), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["my,notes\n1,2\n"]


def test_tables_without_rows(path):
    edit(path, lambda table: table[:0])
    assert listed(update_table(found([0, 7]), path)) == ["deleted r0", "new r7"]
    assert listed(update_table(found()[:0], path)) == ["gone r7"]
    update_table(found()[:0], empty := path.with_stem("empty"))
    assert listed(update_table(found([1]), empty)) == ["new r1"]


def test_the_record_holds_no_text(path):
    record = Path(f"{path}.record.json").read_text()
    assert "secret" not in record and "tea" not in record


def test_a_text_file_keeps_the_form_that_a_spreadsheet_gave_it(tmp_path):
    update_table(found(), path := tmp_path / "table.csv")
    table = pd.read_csv(path, dtype={"animate": str}).replace({"True": "TRUE", "False": "FALSE"})
    table["note"] = ["two\nlines", "1.50", "NA", "New", "new", ""]
    path.write_text("My datives\n" + table.to_csv(sep=";", decimal=","), "utf-8-sig")
    assert listed(update_table(found(range(8)), path)) == ["added_column note", "new r6", "new r7"]
    with path.open(encoding="utf-8-sig", newline="") as file:
        title, _, *rows = csv.reader(file, delimiter=";")
    assert title == ["My datives"] and rows[-1][:6] == ["7", "r7", "PD", "null", "False", "8,75"]
    assert [row[-1] for row in rows[:6]] == table["note"].tolist()


def test_a_workbook_keeps_its_sheets_and_its_styles(tmp_path):
    update_table(found(), path := tmp_path / "table.xlsx")
    book = openpyxl.load_workbook(path)
    book.active["C6"].font = Font(bold=True)
    book.active.auto_filter.ref = "A1:I7"
    book.create_sheet("codebook", 0).append(["DO", "double object"])
    book.save(path)
    update_table(found([0, 2, 4, 5, 8], length=1), path)
    book = openpyxl.load_workbook(path)
    sheet = book["Sheet1"]
    assert list(book["codebook"].values) == [("DO", "double object")]
    assert [cell.value for cell in sheet["A"]] == ["row_id", "r0", "r2", "r4", "r5", "r8"]
    assert sheet["C4"].font.bold
    assert (sheet["C6"].value, sheet["C6"].data_type) == ("=x", "s")
    assert sheet.auto_filter.ref == "A1:J6"


def test_formulas_keep_pointing_at_their_rows(tmp_path):
    update_table(found(), path := tmp_path / "table.xlsx")
    book = openpyxl.load_workbook(path)
    book.active["J1"], book.active["J7"] = "double", "=2*E7"
    book.active.add_table(Table(displayName="Datives", ref="A1:J7"))
    book.save(path)
    before = path.read_bytes()
    update_table(found(range(1, 7), length=1), path)
    sheet = openpyxl.load_workbook(path).active
    assert [sheet[cell].value for cell in ("A2", "A7", "J7")] == [None, "r5", "=2*E7"]
    assert sheet.tables["Datives"].ref == "A1:K8"
    assert (tmp_path / "table.backup1.xlsx").read_bytes() == before


def test_agreement_with_the_record_and_with_a_second_table(path):
    automatic = shutil.copy(path, path.with_stem("automatic"))
    edit(path, lambda table: put("r0", "construction", "PD")(table).drop("r5"))
    for other in (None, automatic):
        figures = agreement(path, other, columns=["construction", "animate"]).set_index("column")
        assert figures["n_rows"].to_dict() == {"row_id": 6, "construction": 5, "animate": 4}
        assert figures["accuracy"].tolist() == [5 / 6, 0.8, 1]
        chance = 2 / 5 * 3 / 5 * 2
        assert figures.at["construction", "kappa"] == pytest.approx((0.8 - chance) / (1 - chance))
        assert figures.at["construction", "ci_low"] == pytest.approx(0.3755, abs=1e-4)
    assert agreement(path)["column"].tolist() == ["row_id", "construction", "theme", "animate"]
    with pytest.raises(ValueError, match="No record"):
        agreement(automatic)


def test_agreement_names_a_label_that_the_coding_never_uses():
    with pytest.warns(UserWarning, match="'animate' has the label 'yes'"):
        agreement(found(animate=["yes", False, None] * 2), found())
