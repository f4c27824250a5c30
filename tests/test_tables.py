import csv
import datetime as dt
import io
import warnings
import zipfile
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
import rdata
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from skcausal_ling.tables import TableWarning, read_table

pytestmark = pytest.mark.filterwarnings("error")

CLEAN = """\
speaker,verb,complementiser,length,rate,negated
12,créer,null,3,1.5,TRUE
7,geven,that,1,0.25,FALSE
NA,geven,None,12,NA,FALSE
12,créer,nan,2,1200.75,TRUE
7,geven,that,5,3,FALSE
"""
EXPECTED = pd.DataFrame(
    {
        "speaker": ["12", "7", np.nan, "12", "7"],
        "verb": ["créer", "geven", "geven", "créer", "geven"],
        "complementiser": ["null", "that", "None", "nan", "that"],
        "length": [3, 1, 12, 2, 5],
        "rate": [1.5, 0.25, np.nan, 1200.75, 3],
        "negated": [True, False, False, True, False],
    }
)
HEADER, *ROWS = CLEAN.splitlines()
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")


def with_row_names(header, separator):
    rows = [f'"{number}",{row}' for number, row in enumerate(ROWS, start=1)]
    return "\n".join([header, *rows]).replace(",", separator)


@pytest.fixture
def read(tmp_path):
    def read(content, name="table.csv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(tmp_path / name, **options)

    return read


@pytest.fixture
def read_sheet(tmp_path):
    def read_sheet(rows, merged=(), **options):
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        for cells in merged:
            book.active.merge_cells(cells)
        book.save(tmp_path / "table.xlsx")
        return read_table(tmp_path / "table.xlsx", **options)

    return read_sheet


SAME_IN_SILENCE = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": SEMICOLONS,
    "decimal commas and tabs": SEMICOLONS.replace(";", "\t"),
    "thousands with points": SEMICOLONS.replace("1200", "1.200"),
    "thousands with spaces": SEMICOLONS.replace("1200", "1\u00a0200"),
    "separator line": "sep=;\n" + SEMICOLONS,
    "write.csv": with_row_names('"",' + HEADER, ","),
    "write.table": with_row_names(HEADER, " "),
    "write.table with tabs": with_row_names(HEADER, "\t"),
    "write.table with decimal commas": with_row_names(HEADER, " ").replace(".", ","),
    "aligned with spaces": CLEAN.replace(",", "   ").replace("\n", " \n"),
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "UTF-16 without BOM": CLEAN.encode("utf-16-le"),
    "a boolean typed as 1": CLEAN.replace("TRUE", "1", 1),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n  \n,,,,,\n"),
    "stray spaces": CLEAN.replace(",", " , ").replace("that", "that\u00a0"),
    "spaces around quotes": CLEAN.replace("geven", ' "geven" '),
    "empty column": CLEAN.replace("\n", ",\n"),
    "one decomposed accent": CLEAN.replace("é", "e\u0301", 1),
    "header repeated": "\n".join([HEADER, *ROWS[:2], HEADER, *ROWS[2:]]),
    "ids with a decimal point": CLEAN.replace("\n12,", "\n12.0,").replace("\n7,", "\n7.0,"),
}
SAME_AND_REPORTED = {
    "as Windows-1252": CLEAN.encode("cp1252"),
    "line 3 as the header.*'My clauses'": "My clauses,,,,,\n,,,,,\n" + CLEAN,
    "line 3 as the header.*2 line": "Made by;me\nClauses, coded, 2020\n" + SEMICOLONS,
    "line 2 as the header": "Some clauses\n" + with_row_names(HEADER, " "),
    "line 2 as the header.*'# exported": "# exported, by me, today, as, a, table\n" + CLEAN,
    "line 4 as the header.*'Project:": "Project:,Datives,By:,JS,In:,May\nYear:,2020,,,,\n\n"
    + CLEAN,
    "row of units": "\n".join([HEADER, ",,,(words),[%],", *ROWS]),
    "'Total 23' below": CLEAN + "Total,,,23,,\n",
    "'Source: novels' below": CLEAN + "\nSource: novels\n",
    "merged 'Geven' into 'geven'": CLEAN.replace("geven", "Geven", 1),
    "'n/a' among the numbers": CLEAN.replace("12,NA", "12,n/a"),
    "'#DIV/0!'": CLEAN.replace("12,NA", "12,#DIV/0!"),
}
REFUSED = {
    "is empty": "",
    "no rows below the header": HEADER,
    "line 1 holds data": "\n".join(ROWS),
    "lines 1 and 2 both look like column names. Set header": "Who,Verb,Word,Words,Rate,Not\n"
    + "\n".join([HEADER, *ROWS * 2]),
    "Set header to 1 or 2": "My study,2021\ncx,anim\nDO,a\nPD,i\nDO,i\n",
    "but also 'n'.*set header": "Words\nn\n1\n2\n3\n4\n",
    "line 7 has 7 cells, but the header has 6": CLEAN + "7,a,well, that,1,2,TRUE\n",
    "line 3 has 5 cells": CLEAN.replace(",", " ").replace("that 1", "1"),
    "line 3 has a quotation mark": CLEAN.replace("that", '"that', 1),
    "several columns are named 'verb'": CLEAN.replace("length", "verb"),
    r"'length' holds numbers, but also 'about 5' \(first on line 6": CLEAN.replace(
        ",5", ",about 5"
    ),
    "'rate' holds numbers, but also 'nan'": CLEAN.replace("12,NA", "12,nan"),
    "no decimal mark fits all of column 'rate'": SEMICOLONS.replace("1,5", "1.5"),
    "'1,234' in column 'n' may be 1234 or 1.234": "verb\tn\ngive\t1,234\nsend\t12\n",
    "'2.345' in column 'n' may be": "n\ta\tb\n2.345\t0,5\t0.5\n",
    "'4.100' in column 'n' may be 4.1 or 4100": "verb,n\ngive,4.100\nsend,310\n",
    "'4,100' in column 'n' may be 4100 or 4.1": "verb;n\ngive;4,100\nsend;310\n",
    "line 3 has 3 cells, but the header has 2": "hit,cx\n1,DO,\n2,PD,odd\n3,DO,\n",
    "line 2 has 3 cells, but the header has 2": "Nr,cx\n1,DO,fine\n2,PD,odd\n",
    "line 2 has 4 cells": "verb\tn\tcx\ngive\t1\tDO\tfine\nsend\t2\tPD\todd\n",
    "line 3 has 4 cells": 'v,n,cx\n"a","1","DO",\n"b","2","PD","odd"\n',
    "'1.234' in column 'n' may be 1.234 or 1234": "verb;n\ngive;1.234\nsend;12\n",
}


@pytest.mark.parametrize("case", SAME_IN_SILENCE)
def test_ways_of_saving_give_the_clean_table(read, case):
    assert_frame_equal(read(SAME_IN_SILENCE[case]), EXPECTED)


@pytest.mark.parametrize("message", SAME_AND_REPORTED)
def test_repairs_are_reported(read, message):
    with pytest.warns(TableWarning, match=message):
        assert_frame_equal(read(SAME_AND_REPORTED[message]), EXPECTED)


@pytest.mark.parametrize("message", REFUSED)
def test_ambiguous_files_get_a_message_with_the_cause(read, message):
    with pytest.raises(ValueError, match=f"^table.csv: .*{message}"):
        read(REFUSED[message])


def test_options_settle_what_is_ambiguous(read):
    text = "verb\tn\tregion\tperson\nEssen\t1,234\tNA\t1\nessen\t?\tEU\t3\n"
    table = read(text, decimal=",", missing=["?"], words=["person"], merge_spellings=False)
    assert table.iloc[0].tolist() == ["Essen", 1.234, "NA", "1"]
    assert read(text, decimal=".", missing="?", merge_spellings=False)["n"][0] == 1234
    assert read("a,b\nдать,1\n".encode("cp1251"), encoding="cp1251")["a"][0] == "дать"
    assert list(read("a:b\nx:y\n", separator=":")) == ["a", "b"]
    with pytest.raises(ValueError, match=r"words names \['preson'\]"):
        read(text, words=["preson"])


def test_ids_stay_ids_and_measures_stay_numbers(read):
    table = read(
        "Speaker_id,textID,code,tweet,SpeakerAge,LengthOfSubject,valid\n"
        "1,5,007,1234567890123456789,30,2,1\n2,5,7,1234567890123456788,41,1,0\n"
    )
    assert table.iloc[0].tolist() == ["1", "5", "007", "1234567890123456789", 30, 2, 1]


def test_words_that_look_like_something_else_stay_words(read):
    table = read("verb,form,class,mark,n\nsum,Inf,T,-,1\ngo,Fin,F,+,2\ntotal,Inf,T,-,4\n")
    assert table.iloc[-1].tolist() == ["total", "Inf", "T", "-", 4]


def test_binned_numbers_are_levels(read):
    with pytest.warns(TableWarning, match="read as words"):
        table = read("verb,length\na,1\nb,2\nc,3\nd,4\ne,5+\n")
    assert table["length"].tolist() == ["1", "2", "3", "4", "5+"]


def test_lookalike_levels_are_named_and_free_text_keeps_its_case(read):
    lines = [f"line {n},noun" for n in range(60)] + ["Line 0,noun."]
    with pytest.warns(TableWarning, match="'noun' and 'noun.' in 'type'"):
        table = read("\n".join(["text,type", *lines]))
    assert table.nunique().tolist() == [61, 2]


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ('s\tn\n"Give it\t1\nto me"\t2\n', ['"Give it', 'to me"']),
        ('s\tn\n"No" he said\t1\nso\t2\n', ['"No" he said', "so"]),
        ('s\tn\n"two\nlines"\t1\n"a ""b"""\t2\n', ["two\nlines", 'a "b"']),
        ('"s" "n"\n"1" "say \\"no\\", then" 1\n"2" "so" 2\n', ['say "no", then', "so"]),
        ("s,n\nV;PST;3,1\nV;PRS;1,2\n", ["V;PST;3", "V;PRS;1"]),
    ],
)
def test_punctuation_in_concordance_lines(read, text, sentences):
    assert read(text).to_dict("list") == {"s": sentences, "n": [1, 2]}


def test_an_underscore_for_a_space_is_the_same_level(read):
    with pytest.warns(TableWarning, match="'type', merged 'proper_noun' into 'proper noun'"):
        table = read("type,n\nproper noun,1\nproper_noun,2\nproper noun,3\nmass_noun,4\n")
    assert table["type"].tolist() == ["proper noun"] * 3 + ["mass_noun"]


def test_the_apostrophe_that_guards_a_formula_is_taken_off(read):
    table = read("'-ing,n\n'=SUM(A1),1\n''@x,2\n's,3\n'-,4\n")
    assert table["-ing"].tolist() == ["=SUM(A1)", "'@x", "'s", "'-"]


def test_row_names_that_are_words_become_the_index(read):
    table = read('"DO" "PD"\n"give" 5 1\n"send" 2 7\n')
    assert table.to_dict("index") == {"give": {"DO": 5, "PD": 1}, "send": {"DO": 2, "PD": 7}}


@given(
    st.lists(
        st.tuples(
            # A cell with both separators and line breaks may look like several rows.
            (st.text("abé ,;\t\"'|", max_size=8) | st.text("abé \"'\n|", max_size=8)).map(
                "w{}w".format
            ),
            st.integers(-999, 999),
            st.floats(-1e6, 1e6),
        ),
        min_size=1,
        max_size=8,
    ),
    st.sampled_from(",;\t"),
    st.sampled_from(["\n", "\r\n"]),
)
def test_what_a_csv_writer_writes_is_read_back(tmp_path_factory, rows, separator, newline):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=newline).writerows(
        [("s", "n", "x"), *rows]
    )
    path = tmp_path_factory.mktemp("written") / "table.txt"
    path.write_bytes(text.getvalue().encode())
    assert list(read_table(path, decimal=".").itertuples(index=False, name=None)) == rows


def test_workbooks(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Coded in May"])
    sheet = book.create_sheet("data")
    for row in [["Clauses"], [], list(EXPECTED), *EXPECTED.fillna(np.nan).to_numpy().tolist()]:
        sheet.append([None, *(None if pd.isna(cell) else cell for cell in row)])
    sheet["B4"] = 12
    book.save(path := tmp_path / "table.xlsx")
    with pytest.warns(TableWarning, match="much shorter|line 3 as the header"):
        assert_frame_equal(read_table(path), EXPECTED)
    book.copy_worksheet(sheet).title = "copy"
    book.save(path)
    with pytest.raises(ValueError, match=r"several tables.*'data', 'copy'"):
        read_table(path)
    with pytest.warns(TableWarning, match="line 3 as the header"):
        assert_frame_equal(read_table(path, sheet="copy"), EXPECTED)


@pytest.mark.parametrize("suffix", [".parquet", ".rds", ".RData"])
def test_typed_files_are_tidied_too_and_factors_keep_their_order(tmp_path, suffix):
    saved = EXPECTED.assign(
        speaker=[12, 7, np.nan, 12, 7],
        verb=pd.Categorical.from_codes([1, 0, 2, 1, 0], ["geven", "créer", "Geven "]),
    ).astype({"complementiser": object})
    path = tmp_path / f"table{suffix}"
    if suffix == ".parquet":
        saved.to_parquet(path)
    elif hasattr(rdata, "write_rds"):
        write = rdata.write_rds if suffix == ".rds" else rdata.write_rda
        write(path, saved if suffix == ".rds" else {"clauses": saved, "seed": 1})
    else:
        pytest.skip("this rdata cannot write")
    with pytest.warns(TableWarning, match="merged 'Geven' into 'geven'"):
        table = read_table(path)
    assert_frame_equal(table, EXPECTED.astype({"verb": pd.CategoricalDtype(["geven", "créer"])}))


@pytest.mark.parametrize("name", ["t.xlsx", "t.rds", "t.parquet", "t.xls"])
def test_a_file_that_is_not_what_its_name_says(read, name):
    with pytest.raises(ValueError, match=f"^{name}: "):
        read(CLEAN, name)


def test_header_names_the_line_of_the_column_names(read):
    assert_frame_equal(read("Who,Verb,Word,Words,Rate,Not\n\n" + CLEAN, header=3), EXPECTED)
    assert list(read("1990,2000\n1,2\n", header=1)) == ["1990", "2000"]
    for line in (0, 1, 99):
        with pytest.raises(ValueError, match=f"header is {line}, but no row starts"):
            read("\n" + CLEAN, header=line)


def test_a_row_is_kept_that_equals_a_header_of_levels(read):
    text = "animate,given\nanimate,given\nanimate,new\ninanimate,given\n"
    with pytest.raises(ValueError, match=r"line 1 holds data.*set header"):
        read(text)
    assert read(text, header=1)["given"].tolist() == ["given", "new", "given"]
    assert len(read("animate,given\nanimate,given\ninanimate,given\ninanimate,new\n")) == 3


@pytest.mark.parametrize("separator", [";", ",", "\t", ", "])
@pytest.mark.parametrize("last", [2, 30])
def test_stray_quotation_marks_do_not_swallow_rows(read, separator, last):
    left = [f"w{n} said" for n in range(40)]
    left[1], left[last] = '"Well he said', 'that is all"'
    rows = [["left", "cx", "n", "note"], *([s, "DO", "1", "x"] for s in left)]
    rows[2].pop()
    with pytest.warns(TableWarning, match="the one on line 3 would join|fewer cells"):
        table = read("\n".join(map(separator.join, rows)))
    assert table["left"].tolist() == left


@pytest.mark.parametrize(
    "cell", ["Well, yes, he\nsaid, no", "a,b\n\nc\nd", "1,a,b,c,d,e\n2,a,b,c,d,e"]
)
def test_a_cell_may_span_lines_and_hold_separators(read, cell):
    assert read(f's,cx,n\n"{cell}",DO,1\nso,PD,2\n')["s"].tolist() == [cell, "so"]


def test_numbers_that_excel_stores_keep_their_value(read_sheet):
    table = read_sheet([["x"], [1.234], [2.345], ["1,5"], ["1.234"], [2], [-9.5]], missing=["-9.5"])
    np.testing.assert_equal(table["x"].tolist(), [1.234, 2.345, 1.5, 1234, 2, np.nan])
    table = read_sheet([["x", "y", "z"], [1.234, 1.25, "1,500"], [2.345, 2.5, "2"]], decimal=",")
    assert table.to_dict("list") == {"x": [1.234, 2.345], "y": [1.25, 2.5], "z": [1.5, 2]}


@pytest.mark.parametrize(
    "text", ["n\tx\n1.234\t0,5\n12\t-\n7\t1\n", "n;x\n1,234;0.5\n12;1\n7;NA\n"]
)
def test_a_column_that_reads_both_ways_follows_the_others(read, text):
    with pytest.warns(TableWarning, match="as 1234, since the decimal mark of 'x'|among the"):
        assert read(text)["n"].tolist() == [1234, 12, 7]


def test_thousands_points_in_the_text_cells_of_a_workbook(read_sheet):
    with pytest.warns(TableWarning, match="'5.117' in column 'n' as 5117"):
        assert read_sheet([["n", "x"], ["5.117", "9,6"], [12, "1"]])["n"].tolist() == [5117, 12]


@pytest.mark.parametrize("name", ["sent_id", "document", "textID"])
def test_ids_with_a_point_are_kept_as_written(read, name):
    table = read(f"{name};diversity_idx;x\n258.80;0,5;1,234\n258.8;0,50;2\n")
    assert table.to_numpy().tolist() == [["258.80", 0.5, 1.234], ["258.8", 0.5, 2]]


@pytest.mark.parametrize("cell", ["05", "5%"])
def test_the_cell_that_turns_numbers_into_words_is_named(read, cell):
    with pytest.warns(TableWarning, match=rf"'n' is read as words.*'{cell}' \(first on line 4"):
        assert read(f"n\n12\n11\n{cell}\n")["n"].tolist() == ["12", "11", cell]


def test_padded_codes_need_no_note(read):
    codes = [f"{n:03}" for n in range(98, 110)]
    assert read("\n".join(["hit", *codes]))["hit"].tolist() == codes


def test_percentages_are_numbers(read):
    with pytest.warns(TableWarning, match="percentages in 'x'"):
        assert read("verb;x\na;12,5%\nb;40 %\n")["x"].tolist() == [12.5, 40]


def test_merged_cells_below_the_header_get_their_value(read_sheet):
    rows = [
        ["My clauses"],
        ["speaker", "cx", "x", "y"],
        [None, None, "(s)", "(s)"],
        [12, "DO", 1.234, "0,5"],
        [None, "PD", None, "1,5"],
        [7, "DO", 3],
        [None, "PD", 4, 5],
        ["Source: novels"],
    ]
    merged = ["A1:D1", "A2:A3", "A4:A5", "C4:C5", "A6:A7", "C6:D6", "A8:D9"]
    with pytest.warns(TableWarning) as notes:
        table = read_sheet(rows, merged)
    assert "merged cells their value in 3 row(s), first on line 5" in str(notes[-1].message)
    assert table.to_dict("list") == {
        "speaker": ["12", "12", "7", "7"],
        "cx": ["DO", "PD", "DO", "PD"],
        "x": [1.234, 1.234, 3, 4],
        "y": [0.5, 1.5, 3, 5],
    }


def test_a_title_is_left_out_above_rows_that_are_half_merged(read_sheet):
    rows = [["Clauses"], ["speaker", "n"], ["A", 0], *([None, n] for n in range(1, 12))]
    with pytest.warns(TableWarning, match="line 2 as the header|merged cells"):
        table = read_sheet(rows, ["A1:B1", "A3:A14"])
    assert table.to_dict("list") == {"speaker": ["A"] * 12, "n": list(range(12))}


def test_names_may_equal_their_levels(read):
    rows = ["DO,animate,given", "PD,inanimate,new", "DO,inanimate,given"]
    with pytest.warns(TableWarning, match="names are also levels"):
        table = read("\n".join(["cx,animate,given", *rows]))
    assert table["cx"].tolist() == ["DO", "PD", "DO"]
    with pytest.raises(ValueError, match="line 1 holds data"):
        read("\n".join(rows * 2))


def test_names_that_end_in_a_colon_are_still_the_header(read):
    table = read("Verb:,Length:\ngive,NA\nsend,2\nsend,3\n")
    assert table["Verb:"].tolist() == ["give", "send", "send"]


def test_tabs_separate_rows_that_end_early_and_hold_one_space_each(read):
    with pytest.warns(TableWarning, match="fewer cells"):
        table = read("left\tn\tnote\nhe said\t1\nshe said\t2\nwe said\t3\tx\nI said\t4\tx\n")
    assert table["n"].tolist() == [1, 2, 3, 4]


def test_quoted_row_names_may_have_blanks_in_the_last_column(read):
    table = read('"cx"\t"note"\n"1"\t"DO"\t""\n"2"\t"PD"\t"odd"\n')
    assert table["cx"].tolist() == ["DO", "PD"]


def test_three_decimals_are_decimals_unless_small_counts_stand_beside_them(read):
    assert read("v,x\na,1.234\nb,2.500\n")["x"].tolist() == [1.234, 2.5]
    assert read("v,x,y\na,1.234,0.5\nb,2,1\n")["x"].tolist() == [1.234, 2]


def test_a_long_column_of_measures(read):
    x = np.random.default_rng(0).normal(size=1500)
    text = pd.DataFrame({"v": "a", "x": x}).to_csv(index=False)
    np.testing.assert_equal(read(text + "a,NA\n")["x"].to_numpy(), [*x, np.nan])
    with pytest.raises(ValueError, match="also 'nan'"):
        read(text + "a,nan\n")


TIMES = pd.DataFrame(
    {
        "day": [dt.date(1999, 12, 31), dt.date(2001, 2, 3), None],
        "moment": [dt.datetime(2020, 1, 1), dt.datetime(2020, 1, 1, 8, 30), None],
        "clock": [dt.time(8, 30), dt.time(0, 0, 5), dt.time(23)],
        "pause": [dt.timedelta(seconds=1.5), dt.timedelta(hours=30), None],
        "rate": [Decimal("0.25"), Decimal("1.50"), Decimal("2.00")],
    },
    dtype=object,
)


@pytest.mark.parametrize("kind", ["csv", "xlsx", "parquet", "parquet of text"])
def test_times_and_decimals_are_quantities_in_every_format(read, read_sheet, kind):
    if kind == "xlsx":
        table = read_sheet([list(TIMES), *TIMES.to_numpy().tolist()])
    elif kind == "csv":
        table = read(TIMES.to_csv(index=False))
    else:
        text = TIMES.map(str, na_action="ignore").assign(rate=TIMES["rate"])
        table = read((TIMES if kind == "parquet" else text).to_parquet(), "table.parquet")
    assert "".join(dtype.kind for dtype in table.dtypes) == "MMmmf"
    assert table.iloc[1].tolist() == [
        pd.Timestamp("2001-02-03"),
        pd.Timestamp("2020-01-01 08:30"),
        pd.Timedelta(seconds=5),
        pd.Timedelta(hours=30),
        1.5,
    ]


def test_local_dates_are_read_where_the_order_shows(read):
    table = read("a,b,c\n03/02/2001,02/03/2001,3.2.2001\n31/12/1999,12/31/1999,1.1.1999\n")
    assert set(table.iloc[0]) == {pd.Timestamp("2001-02-03")}
    with pytest.warns(TableWarning, match="day or the month"):
        assert read("a,n\n03/02/2001,1\n04/02/2001,2\n")["a"][0] == "03/02/2001"


def test_what_stands_among_dates_is_named(read):
    text = "day,n\n2001-02-03,1\n{},2\n2001-02-05,3\n"
    with pytest.warns(TableWarning, match=r"'\?' .* as missing"):
        assert read(text.format("?"))["day"].dt.day.dropna().tolist() == [3, 5]
    with pytest.warns(TableWarning, match=r"'May' \(first on line 3\) among the dates"):
        assert read(text.format("May"))["day"][1] == "May"


def test_what_a_workbook_holds_besides_its_table(tmp_path):
    book = openpyxl.Workbook()
    for row in [["cx", "n", "double"], ["DO_x000D_\n", 1, "=2*B2"], ["PD", "#DIV/0!", "=2*B3"]]:
        book.active.append(row)
    book.active.cell(2, 3000, " ")
    lists = book.create_sheet("lists")
    lists.sheet_state = "hidden"
    for word in ["verb", *"abcdefghijklmnopqrstuvwxyz"]:
        lists.append([word])
    book.save(path := tmp_path / "table.xlsx")
    with pytest.warns(TableWarning) as notes:
        table = read_table(path)
    assert table.shape == (2, 3) and table["cx"].tolist() == ["DO", "PD"]
    assert "#DIV/0!" in str(notes[0].message) and "['double']. Formulas" in str(notes[1].message)
    assert len(read_table(path, sheet="lists")) == 26


def test_an_empty_column_needs_no_note_without_formulas(read_sheet):
    assert read_sheet([["cx", "speaker"], ["DO", None], ["PD", None]])["speaker"].isna().all()


def test_merged_cells_of_an_ods_file_get_their_value(tmp_path):
    def cell(text, span=""):
        return f'<table:table-cell office:value-type="string" {span}><text:p>{text}</text:p></table:table-cell>'  # noqa: E501

    gap, covered = (
        '<table:table-cell table:number-columns-repeated="2"/>',
        "<table:covered-table-cell/>",
    )
    rows = [
        cell("speaker") + cell("cx"),
        cell("Ann", 'table:number-rows-spanned="2"') + cell("DO"),
        covered + cell("PD"),
        cell("Bob") + cell("PD"),
    ]
    body = f'<table:table-row table:number-rows-repeated="2">{gap}</table:table-row>'
    body += "".join(f"<table:table-row>{gap}{row}</table:table-row>" for row in rows)
    names = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    with zipfile.ZipFile(path := tmp_path / "table.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {names}><office:body><office:spreadsheet>"
            f'<table:table table:name="coded">{body}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    with pytest.warns(TableWarning, match="merged cells their value in 1 row"):
        assert read_table(path)["speaker"].tolist() == ["Ann", "Ann", "Bob"]


def test_the_columns_that_r_users_save():
    table = read_table(Path(__file__).parent / "reference" / "columns.rds")
    assert table["z"].std() == pytest.approx(1)
    assert table["p.1"].corr(table["z"]) == pytest.approx(1)
    assert table["p.2"].corr(table["z"]) == pytest.approx(0)
    assert table["gap"].tolist() == ["b", "NA", "a", "b", "NA"]
    assert list(table["cx"].cat.categories) == ["PD", "DO"] and table["rank"].cat.ordered
    assert list(table["access"].cat.categories) == ["old", "new"]
    assert table["access"].cat.codes.tolist() == [1, 0, -1, 1, -1]
    assert table["rating"].tolist() == [1, 2, 3, 4, 5]
    assert table.loc[1, ["day", "whole_day", "moment", "pause", "clock"]].tolist() == [
        *map(pd.Timestamp, ["1999-12-31", "1970-01-02", "2020-07-01 12:00:01"]),
        *map(pd.Timedelta, ["2min", "61s"]),
    ]
    assert table["sex"].dropna().tolist() == ["female", "male", "female", "male"]
    assert table["parsed"][1] == pd.Timestamp("2020-07-01 12:00:01") and len(table) == 5
    assert table.count()[["cx", "day", "count", "seen", "word"]].tolist() == [4] * 5


@pytest.mark.parametrize("suffix", ["sav", "dta"])
def test_spss_and_stata_keep_their_labels(tmp_path, suffix):
    pyreadstat = pytest.importorskip("pyreadstat")
    saved = pd.DataFrame({"cx": [2, 1, np.nan], "age": [30, 41, 99], "day": TIMES["day"]})
    labels = {"cx": {1: "to", 2: "double"}, "age": {99: "or more"}}
    path = tmp_path / f"table.{suffix}"
    getattr(pyreadstat, f"write_{suffix}")(saved, str(path), variable_value_labels=labels)
    table = read_table(path)
    assert list(table["cx"].cat.categories) == ["to", "double"]
    assert table.iloc[1].tolist() == ["to", 41, pd.Timestamp("2001-02-03")]


def test_real_tables(data_dir):
    folder = data_dir / "tables"
    dative = read_table(folder / "dative.csv")
    assert_frame_equal(read_table(folder / "dative.rda").astype(object), dative.astype(object))
    assert dative["Speaker"].isna().sum() == 903
    assert read_table(folder / "doenLaten.RData")["Aux"].cat.categories[0] == "laten"
    with warnings.catch_warnings(action="ignore", category=TableWarning):
        switchboard = read_table(folder / "switchboard_datives.csv")
    assert switchboard.shape == (2360, 38)
    assert switchboard["Speaker_id"][0] == "1176"


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "parquet"])
@pytest.mark.parametrize("command", ["extract", "classes"])
def test_tables_of_release_0_1_0_open_whole(command, suffix):
    """The files in format1 were written by that release, and are never written again."""
    folder = Path(__file__).parent / "reference" / "format1"
    stored = pd.read_parquet(folder / f"{command}.parquet")
    table = read_table(folder / f"{command}.{suffix}")

    def cells(frame):
        return frame.astype(object).where(frame.notna(), None).to_dict("list")

    assert cells(table) == cells(stored)
    assert not any(line in str(table.attrs) for line in table["text"])
