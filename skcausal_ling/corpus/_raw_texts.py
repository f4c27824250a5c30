"""What `parse` reads: the passages of files in any format, or of a table's rows."""

import os
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from skcausal_ling.corpus._corpus import Corpus
from skcausal_ling.corpus._files import File, Text, list_files, open_texts
from skcausal_ling.corpus._layout import PROSE, Options
from skcausal_ling.corpus._metadata import Carried, carry, stem_of
from skcausal_ling.corpus._passages import Passage, one_line, running_text
from skcausal_ling.corpus._pieces import cut, join, layout_of, parse, prose_of, tei_passages

Texts = Iterator[tuple[str, Iterator[Passage]]]
"""The name of each text, with its passages."""

_TABLE = re.compile(r"\.(csv|tsv|xls[xmb]?|ods|parquet|rds|rda|rdata|sav|dta)$", re.IGNORECASE)
_DOCUMENT = re.compile(r"\.(docx?|rtf|odt|epub|pdf|html?)$", re.IGNORECASE)
_NOT_PLAIN = re.compile(r"\.(xml|tei|tar|zip|t?(gz|bz2?|xz)|dz)$", re.IGNORECASE)
_SAMPLE_BYTES = 2**24
# Comments of these names would be taken for the corpus's own.
_RESERVED = ("text", "sent_id", "file", "document", "speaker", "doc_id", "newdoc", "newpar")
_SHORT = {"document": "doc_id", "speaker": "speaker_id"}


def raw_texts(
    source: Any,
    columns: dict[str, str | None],
    format: str | None,
    encoding: str | None,
    output: Path,
) -> Callable[[], Texts]:
    """Return a function that reads the source anew each time that it is called."""
    if hasattr(source, "columns"):
        return partial(_table_texts, [("table", source)], columns)
    corpus = Corpus(source, format=format, encoding=encoding or "utf-8")
    folder = os.path.join(os.path.realpath(output), "")
    if any(os.path.join(os.path.realpath(s), "").startswith(folder) for s in corpus.sources):
        raise ValueError(f"The texts are in the output folder {output}. Choose another one.")
    _check_documents(corpus.sources)
    files = list_files(corpus.sources, os.getcwd(), outside=folder)
    if any(columns.values()) or (format is None and all(_TABLE.search(f.name) for f in files)):
        from skcausal_ling.tables import read_table

        read = partial(read_table, encoding=encoding, merge_spellings=False)
        tables = [(file.name, read(file.path)) for file in files]
        return partial(_table_texts, tables, columns)
    names = [corpus._options.encoding if encoding else _encoding_of(file) for file in files]
    if not encoding and (
        old := [(f, n) for f, n in zip(files, names, strict=True) if n[:3] != "utf"]
    ):
        warnings.warn(
            f"{len(old):,} file(s) are not Unicode, such as {old[0][0].name}, which was read as "
            f"{old[0][1]}. If its accents look wrong, set encoding.",
            stacklevel=3,
        )
    return partial(_file_texts, files, [replace(corpus._options, encoding=n) for n in names])


def _check_documents(sources: Sequence[str]) -> None:
    """A word processor's file is a text to its owner, but would be skipped or read as markup."""
    for path in (Path(source).expanduser() for source in sources):
        if path.is_file() and _DOCUMENT.search(path.name):
            raise ValueError(f"{path.name} is not plain text or TEI. Save it as a .txt file.")
        if found := sorted(file.name for file in path.rglob("*") if _DOCUMENT.search(file.name)):
            warnings.warn(
                f"{len(found):,} file(s) in {path} are left out, such as {found[0]}. To have them "
                "parsed, save them as .txt files.",
                stacklevel=4,
            )


def _encoding_of(file: File) -> str:
    """The texts in a folder come from many programs. XML declares its own encoding."""
    import chardet

    if _NOT_PLAIN.search(file.name):
        return "utf-8"
    with open(file.path, "rb") as stream:
        start = stream.read(_SAMPLE_BYTES)
    name = (chardet.detect(start, max_bytes=_SAMPLE_BYTES)["encoding"] or "ascii").lower()
    return "utf-8" if name in ("ascii", "utf-8-sig") else name


def _file_texts(files: list[File], options: list[Options]) -> Texts:
    for file, own in zip(files, options, strict=True):
        for text in open_texts(file, own.encoding):
            yield text.name, _passages(file, text, own)


def _passages(file: File, text: Text, options: Options) -> Iterator[Passage]:
    layout, text = layout_of(text, options)
    if layout is None:
        return
    if layout.format == "tei":
        yield from tei_passages(text, options)
        return
    carried: Carried = []
    for piece in cut(file, text, options):
        if layout.format in PROSE:
            lines = map(one_line, prose_of(piece, options).split("\n"))
            yield from (Passage(stem_of(text.name), {}, line) for line in lines if line)
            continue
        chunk = parse([piece], join([piece], options), options)
        chunk = chunk.after(carried)
        carried = carry(chunk.notes.still_open(), chunk.n_sentences)
        for record in chunk.sentences().to_dict("records") if len(chunk) else ():
            metadata = {key: value for key, value in record.items() if isinstance(value, str)}
            document, sentence, _ = map(metadata.pop, ("document", "text", "file"))
            # These describe the old annotation.
            metadata = {
                k: v for k, v in metadata.items() if not k.startswith(("global.", "newpar"))
            }
            yield Passage(document, metadata, running_text(one_line(sentence)), True)


def _table_texts(tables: list[tuple[str, Any]], columns: dict[str, str | None]) -> Texts:
    for name, table in tables:
        yield name, _rows(name, table, columns)


def _rows(name: str, table: Any, asked: dict[str, str | None]) -> Iterator[Passage]:
    names = [str(column) for column in table.columns]
    roles = {}
    for role, column in asked.items():
        usual = next((c for c in names if c.lower() in (role, _SHORT.get(role))), None)
        if column not in (None, *names) or (role == "text" and not (column or usual)):
            raise ValueError(
                f"{name} has no column {column or role!r}. Name the one with the {role} as "
                f"{role}_column; the columns are {', '.join(names[:30])}."
            )
        roles[column or usual] = role
    keys = [roles.get(c) or (f"source_{c}" if c in _RESERVED else c) for c in names]
    cells = table.convert_dtypes().astype("string").fillna("")  # 1999 stays 1999 beside a gap.
    for number, row in enumerate(cells.itertuples(index=False, name=None), 1):
        metadata = dict(zip(keys, row, strict=True))
        document = one_line(metadata.pop("document", "")) or f"{stem_of(name)}-{number}"
        paragraphs = map(one_line, re.split(r"\n\s*\n", metadata.pop("text")))
        yield from (Passage(document, metadata, text) for text in paragraphs if text)
