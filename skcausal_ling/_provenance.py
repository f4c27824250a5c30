"""Hashed keys by which a table of occurrences names its sentences.

Word classes must not be counted in the very sentences whose outcome they predict. The keys come
from a table's columns ``text``, ``document`` and ``sent_id``. They are also noted in its ``attrs``,
where they follow a selection such as ``table[["verb"]]``. pandas writes ``attrs`` to Parquet, so
the note holds hashes and no text; and pandas copies it at every step, so it is one string.
"""

import json
import re
import unicodedata
from functools import cache, lru_cache, reduce
from hashlib import blake2b
from operator import or_
from typing import Any, NamedTuple

CODED_BY = "coded_by"
_NOTE = "sentence_keys"
# Parquet files of release 0.1.0 have the concordance lines themselves under this name.
_NOTE_OF_LINES = "source_sentences"
# The word in brackets. A line may hold other brackets, so matches may overlap.
_KEYWORD = re.compile(r"\[(?<!\S\[)(?=(\S.{0,99}?)\](?!\S))")


class Key(NamedTuple):
    """What one row says of its sentence, hashed. A part that the row lacks is empty.

    ``line`` is the `text_key` of its concordance line, and ``keywords`` those of the words in
    brackets. ``name`` and ``folders`` are the `name_key` of its ids.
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
    plain = unicodedata.normalize("NFC", text).strip().lower()
    return blake2b(plain.encode(errors="replace"), digest_size=8).hexdigest()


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
    digest = blake2b("\t".join(name).encode(errors="replace"), digest_size=8).hexdigest()
    return digest, _folder_keys(folders)


def sentence_keys(X: Any, *, noted: bool = True) -> SentenceKeys | None:
    """Return the keys of a frame's or Series' sentences, or None if it has none.

    With ``noted``, they include those of the table that ``X`` was selected from, so that the
    training rows of a split also name the sentences of its test rows.
    """
    attrs = getattr(X, "attrs", {}) if noted else {}
    found = [_from_columns(X)]
    if _NOTE in attrs:
        found.append(_decode(attrs[_NOTE]))
    if _NOTE_OF_LINES in attrs:
        lines = json.loads(attrs[_NOTE_OF_LINES][0])
        found.append(_hash_rows(tuple((line, None, None) for line in lines)))
    known = [keys for keys in found if keys]
    return SentenceKeys(reduce(or_, known)) if known else None


def note_sentences(table: Any) -> Any:
    """Note the keys of a frame in its ``attrs``, if it has any, and return it."""
    if found := sentence_keys(table):
        table.attrs[_NOTE] = json.dumps(sorted(found.keys), check_circular=False)
    table.attrs.pop(_NOTE_OF_LINES, None)
    return table


@lru_cache(maxsize=4)
def _decode(note: str) -> frozenset[Key]:
    rows = json.loads(note)
    return frozenset(Key(line, tuple(w), name, tuple(folders)) for line, w, name, folders in rows)


def _from_columns(table: Any) -> frozenset[Key] | None:
    columns = list(getattr(table, "columns", ()))

    def values(name: str) -> list:
        if columns.count(name) != 1:
            return [None] * len(table)
        return table[name].to_numpy(dtype=object, na_value=None).tolist()

    if "text" not in columns and "sent_id" not in columns:
        return None
    rows = tuple(zip(values("text"), values("document"), values("sent_id"), strict=True))
    return _hash_rows(rows)


@lru_cache(maxsize=4)  # A grid search asks for the same rows at every fit.
def _hash_rows(rows: tuple[tuple[Any, Any, Any], ...]) -> frozenset[Key]:
    keys, word_key = set(), cache(text_key)
    for line, document, sent_id in rows:
        words = tuple(map(word_key, _KEYWORD.findall(line))) if isinstance(line, str) else ()
        name = ("", ()) if sent_id is None else name_key(document, sent_id)
        keys.add(Key(text_key(line) if words else "", words, *name))
    keys.discard(Key("", (), "", ()))
    return frozenset(keys)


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
