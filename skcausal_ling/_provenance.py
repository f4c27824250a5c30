"""Hashed keys by which a table of occurrences names its sentences.

Word classes must not be counted in the very sentences whose outcome they predict. The keys come
from a table's columns ``text``, ``document`` and ``sent_id``. They are also noted in its ``attrs``,
where they follow a selection such as ``table[["verb"]]``. pandas writes ``attrs`` to Parquet, so
the note holds hashes and no text; and pandas copies it at every step, so it is one string.
"""

import json
import re
import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

from xxhash import xxh3_64_hexdigest as _hash

CODED_BY = "coded_by"
_NOTE = "sentence_keys"
# Parquet files of release 0.1.0 have the concordance lines themselves under this name.
_NOTE_OF_LINES = "source_sentences"
# The word in brackets. A line may hold other brackets, so matches may overlap.
_KEYWORD = re.compile(r"\[(?<!\S\[)(?=(\S.{0,99}?)\](?!\S))")


class Key(NamedTuple):
    """What one row says of its sentence, hashed. A part that the row lacks is empty.

    ``line`` is the `text_key` of its concordance line, and ``keywords`` those of the words in
    brackets or, for a row without a line, of its slots' lemmas. ``name`` and ``folders`` are the
    `name_key` of its ids.
    """

    line: str
    keywords: tuple[str, ...]
    name: str
    folders: tuple[str, ...]


class SentenceKeys(NamedTuple):
    """The keys of a table's rows."""

    keys: frozenset[Key]


def text_key(text: str) -> str:
    """Hash a line or a word, in a spelling that survives the tidying of a table."""
    return _hash(unicodedata.normalize("NFC", text).strip().lower().encode("utf-8", "replace"))


def plain_name(document: Any, sent_id: Any) -> tuple[tuple[str, str], str]:
    """Return a sentence's ids, and apart from them its document's folders.

    The folders in a name depend on which folder the corpus was given. ``document`` is None for
    a table without that column.
    """
    folders, base = _plain_document(document)
    return (base, _plain_id(sent_id).removeprefix(folders)), folders


def name_key(document: Any, sent_id: Any) -> tuple[str, tuple[str, ...]]:
    """Hash both parts of the `plain_name`; the innermost folder comes first."""
    name, folders = plain_name(document, sent_id)
    return _hash("\t".join(name).encode("utf-8", "replace")), _folder_keys(folders)


def sentence_keys(X: Any, *, noted: bool = True) -> SentenceKeys | None:
    """Return the keys of a frame's or Series' sentences, or None if it has none.

    With ``noted``, they include those of the table that ``X`` was selected from, so that the
    training rows of a split also name the sentences of its test rows.
    """
    notes = _notes(X, getattr(X, "attrs", {}) if noted else {})
    return SentenceKeys(_decode(*notes)) if notes else None


def note_sentences(table: Any) -> Any:
    """Note the keys of a frame in its ``attrs``, if it has any, and return it."""
    if notes := _notes(table, table.attrs):
        rows = notes if len(notes) == 1 else dict.fromkeys("\n".join(notes).split("\n"))
        table.attrs[_NOTE] = "\n".join(rows)
    table.attrs.pop(_NOTE_OF_LINES, None)
    return table


def _notes(X: Any, attrs: dict) -> list[str]:
    """Return the distinct notes that the columns and ``attrs`` give. A note has a key a line."""
    notes = [_from_columns(X), attrs.get(_NOTE)]
    if _NOTE_OF_LINES in attrs:
        lines = tuple(json.loads(attrs[_NOTE_OF_LINES][0]))
        notes.append(_encode(lines, *[(None,) * len(lines)] * 2))
    return list(dict.fromkeys(filter(None, notes)))


def _from_columns(table: Any) -> str:
    columns = list(getattr(table, "columns", ()))
    if "text" not in columns and "sent_id" not in columns:
        return ""

    def values(name: str) -> tuple:
        if columns.count(name) != 1:
            return (None,) * len(table)
        return tuple(table[name].to_numpy(dtype=object, na_value=None).tolist())

    slots = [c for c in columns if c == "verb" or {f"{c}_position", f"{c}_length"} & {*columns}]
    return _encode(*map(values, ["text", "document", "sent_id", *slots * ("text" not in columns)]))


@lru_cache(maxsize=4)  # A grid search asks for the same rows at every fit.
def _encode(lines: Sequence, documents: Sequence, sent_ids: Sequence, *lemmas: Sequence) -> str:
    """Spell the four parts of each row's `Key`, with commas between them."""
    word_key, rows = cache(text_key), []
    for row, (line, document, sent_id) in enumerate(zip(lines, documents, sent_ids, strict=True)):
        name, folders = ("", ()) if sent_id is None else name_key(document, sent_id)
        if isinstance(line, str) and (words := _KEYWORD.findall(line)):
            line = text_key(line)
        elif name:  # A name of several words is known by its first.
            line, words = "", [x[row].partition(" ")[0] for x in lemmas if isinstance(x[row], str)]
        else:
            continue
        rows.append(f"{line},{' '.join(map(word_key, words))},{name},{' '.join(folders)}")
    return "\n".join(rows)


@lru_cache(maxsize=4)
def _decode(*notes: str) -> frozenset[Key]:
    rows = (row.split(",") for row in set("\n".join(notes).split("\n")))
    return frozenset(
        Key(line, tuple(words.split()), name, tuple(folders.split()))
        for line, words, name, folders in rows
    )


@lru_cache(maxsize=1024, typed=True)
def _plain_document(document: Any) -> tuple[str, str]:
    folders, slash, base = ("" if document is None else _plain_id(document)).rpartition("/")
    return folders + slash, _plain_id(base)


@lru_cache(maxsize=1024)
def _folder_keys(folders: str) -> tuple[str, ...]:
    return tuple(map(text_key, folders.split("/")[-2::-1]))


def _plain_id(value: Any) -> str:
    """Spell an id so that it survives a spreadsheet, where 007 turns into 7 or 7.0."""
    text = str(int(value) if isinstance(value, float) and value.is_integer() else value)
    return text.lstrip("0") or "0" if text.isdecimal() else text


def coding_of(X: Any) -> str | None:
    """Return the record of how ``Annotator`` made a table's columns, from its column or note."""
    if list(getattr(X, "columns", ())).count(CODED_BY) == 1:
        return ";".join(map(str, X[CODED_BY].dropna().unique())) or None
    return getattr(X, "attrs", {}).get(CODED_BY)
