"""Options that several commands share."""

import argparse

TABLE_FILES = ".csv, .tsv, .xlsx, .parquet or .tex"


def several(metavar: str = "COL", nargs: str = "+") -> dict:
    return {"nargs": nargs, "action": "extend", "metavar": metavar}


def add_table_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("table", metavar="TABLE", help="a text, spreadsheet, R, SPSS or Stata file")
    parser.add_argument("--outcome", required=True, metavar="COL", help="the column to explain")
    add = parser.add_argument_group("reading the table (seldom needed)").add_argument
    add("--sheet", metavar="NAME", help="the sheet of a workbook, or data frame of an R file")
    add("--header", type=int, metavar="LINE", help="the line of the column names, counted from 1")
    add("--encoding", metavar="NAME", help="if not Unicode or Windows-1252")
    add("--separator", metavar="CHAR", help=r"the character between cells; 'tab' or '\t' for a tab")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark: . or ,")
    add("--missing", **several("TEXT"), help="marks of no value, besides NA and an empty cell")
    add("--keep-na", action="store_true", help="read NA as a word, not as a missing value")
    add("--words", **several(), help="read these columns as words, not as numbers")
    add("--keep-spellings", action="store_true", help="keep apart 'New' and 'new', 'a b' and 'a_b'")


def add_corpus_options(parser: argparse.ArgumentParser, encoding: str) -> None:
    parser.add_argument("corpus", nargs="+", metavar="CORPUS", help="files, folders or archives")
    add = parser.add_argument_group("reading the corpus (seldom needed)").add_argument
    add("--format", metavar="NAME", help="such as conllu or alpino (default: found for each file)")
    add("--columns", **several("NAME"), help="the columns of a vertical file: form xpos lemma")
    add(encoding, dest="corpus_encoding", default="utf-8", metavar="NAME", help="default: utf-8")
    add("--cache", metavar="FOLDER", help="where the parsed corpus is kept")


def add_result_options(parser: argparse.ArgumentParser, what: str) -> None:
    add = parser.add_argument_group("results").add_argument
    add("--output", **several("FILE"), help=f"{what}: {TABLE_FILES}")
    add("--report", metavar="FILE", help="a self-contained HTML report")
    add("--figures", metavar="FOLDER", help="the report's figures as files")
    add("--figure-format", choices=["pdf", "svg", "png"], default="pdf", help="default: pdf")


def add_seed_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="random seed (default: 0)")
