"""The options of ``skcausal-ling parse``."""

import argparse

PURPOSE = "parse plain text, TEI or a table's text column into a corpus"


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("texts", nargs="+", metavar="TEXTS", help="files, folders or archives, or a table")
    add("--model", default="en_core_web_sm", help="a spaCy model (default: en_core_web_sm)")
    add("--output", required=True, metavar="FOLDER", help="for CoNLL-U; a second run resumes")
    add = parser.add_argument_group("a table's columns (the others become metadata)").add_argument
    for role in ("text", "document", "speaker"):
        add(f"--{role}-column", metavar="COL", help=f"default: {role}")
    add = parser.add_argument_group("reading the texts (seldom needed)").add_argument
    add("--format", metavar="NAME", help="such as tei, wrapped or lines (default: found per file)")
    add("--encoding", metavar="NAME", help="such as cp1252 (default: found per file)")
