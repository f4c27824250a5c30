import csv
import io
import sys
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from skcausal_ling import read_table
from skcausal_ling.commands._console import Console
from skcausal_ling.report import write_table
from skcausal_ling.tables import write_files

WORDS = ["=1+1", "'=x", "+plus", "-ing", "@home", "-", "één", "null", "a,b", 'say "hi"', "'s"]
TABLE = pd.DataFrame({"=word": WORDS, "n": range(-5, 6), "new": [True, False] * 5 + [True]})


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".parquet"])
def test_a_table_comes_back_as_it_was_written(tmp_path, suffix):
    write_table(TABLE, path := tmp_path / f"table{suffix}")
    assert read_table(path).to_dict("list") == TABLE.to_dict("list")


def test_no_cell_is_a_formula(tmp_path):
    table = TABLE[["=word"]].astype("category")
    write_table(table, tmp_path / "t.csv")
    write_table(table, tmp_path / "t.xlsx")
    cells = [row[0] for row in csv.reader((tmp_path / "t.csv").read_text("utf-8-sig").splitlines())]
    assert [cell for cell in cells if cell[0] in "=+-@"] == ["-"]
    sheet = openpyxl.load_workbook(tmp_path / "t.xlsx").active
    assert {cell.data_type for cell in sheet["A"]} == {"s"}


def test_a_summary_with_levels_of_mixed_types_fits_in_parquet(tmp_path, effects):
    write_table(effects.summary(), tmp_path / "t.parquet")
    assert {"True", "inanimate"} < set(pd.read_parquet(tmp_path / "t.parquet")["level"])


def test_whole_numbers_beside_a_gap_stay_whole(tmp_path):
    write_table(pd.DataFrame({"a": list("xyz"), "n": [10, None, 0.125]}), tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text() == "a,n\nx,10\ny,\nz,0.125\n"


def test_a_failure_leaves_the_old_files_and_nothing_else(tmp_path, monkeypatch):
    (old := tmp_path / "old.csv").write_text("old")
    with pytest.raises(FileNotFoundError, match=r"new\.csv"):
        write_files({old: b"new", tmp_path / "absent" / "new.csv": b"new"})

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Path, "replace", interrupt)
    with pytest.raises(KeyboardInterrupt):
        write_table(TABLE, old)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("old.csv", "old")]


@pytest.mark.parametrize("failing", range(1, 5))
def test_a_failure_halfway_names_the_file_and_replaces_none(tmp_path, monkeypatch, failing):
    paths = [tmp_path / name for name in ("a.csv", "new.csv", "c.csv")]
    for path in paths[::2]:
        path.write_text("old")
    calls, replace = iter(range(99)), Path.replace

    def fail_once(self, target):
        if next(calls) == failing:
            raise PermissionError(13, "in use", str(self))
        return replace(self, target)

    monkeypatch.setattr(Path, "replace", fail_once)
    with pytest.raises(PermissionError) as error:
        write_files(dict.fromkeys(paths, b"new"))
    assert Path(error.value.filename) in paths
    assert {p.name: p.read_text() for p in tmp_path.iterdir()} == {"a.csv": "old", "c.csv": "old"}


def test_parquet_holds_only_what_it_shows(tmp_path):
    table = TABLE.copy()
    table.attrs["note"] = "a sentence of the corpus"
    write_table(table, tmp_path / "t.parquet")
    assert b"a sentence" not in (tmp_path / "t.parquet").read_bytes() and table.attrs


def test_ipa_prints_where_the_stream_has_a_windows_code_page(monkeypatch):
    for name in ("stdout", "stderr"):
        monkeypatch.setattr(sys, name, io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True))
    console = Console()
    console.table(pd.DataFrame({"sound": ["ʃ"]}))
    console.note("ŋ")
    assert "ʃ" in sys.stdout.buffer.getvalue().decode()
    assert "ŋ" in sys.stderr.buffer.getvalue().decode()


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_times_gaps_and_infinity_come_back(tmp_path, suffix):
    table = pd.DataFrame(
        {
            "day": pd.to_datetime(["2020-02-01", None]),
            "pause": pd.to_timedelta([90, 5], unit="s"),
            "ratio": [float("inf"), 0.5],
            "seen": pd.array([None, True], "boolean"),
        }
    )
    write_table(table, path := tmp_path / f"table{suffix}")
    assert read_table(path).to_csv() == table.to_csv()
