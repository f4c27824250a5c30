"""The semantic classes of nouns that frames can mention."""

import csv
import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from skcausal_ling.contexts._base import compact, positions
from skcausal_ling.corpus import STRING, Column, content_key, pack

# What SemanticClasses.mapping_ says of a word that it could not classify.
_UNLISTED = ("", "unknown")


@dataclass(frozen=True, eq=False)
class NounClasses:
    """One class for each noun, in any letter case."""

    key: str
    nouns: pa.Array = field(repr=False)
    classes: Column = field(repr=False)  # With one more entry, for any other noun.

    @classmethod
    def of(cls, source: Any) -> "NounClasses":
        """Read a mapping, a Series, a two-column frame or file, or (noun, class) pairs."""
        if isinstance(source, NounClasses):
            return source
        if isinstance(source, str | os.PathLike):
            with open(os.path.expanduser(source), "rb") as file:
                return _parse(file.read(), os.fspath(source))
        if hasattr(source, "itertuples"):
            source = source.itertuples(index=source.shape[1] == 1)
        elif hasattr(source, "items"):
            source = source.items()
        try:
            rows = tuple((noun, name) for noun, names in source for name in _several(names))
        except (TypeError, ValueError):
            raise ValueError(
                "noun_classes must be a mapping from noun to class, a table of two columns, or "
                f"the path of such a file, got {source!r:.80}."
            ) from None
        return _resolve(rows)

    def lookup(self, lemmas: Column, tokens: np.ndarray) -> Column:
        """Return the classes of these tokens, with "" for one that is not listed."""
        used, codes = compact(lemmas.codes.take(tokens))
        row = positions(pc.utf8_lower(lemmas.values.take(used)), self.nouns)
        return self.classes.take(row).take(codes)


def _several(names: Any) -> Iterable[Any]:
    return names if isinstance(names, list | tuple | set | frozenset) else [names]


@lru_cache(maxsize=4)
def _parse(content: bytes, path: str) -> NounClasses:
    try:
        lines = content.decode("utf-8-sig").splitlines()
    except UnicodeDecodeError as error:
        raise ValueError(f"noun_classes: {path} must be saved as UTF-8 ({error}).") from None
    first = next((line for line in lines if line.strip()), "")
    delimiter = next((mark for mark in "\t;," if mark in first), " ")
    unquoted = delimiter == "\t" and not first.startswith('"')
    quoting: Any = csv.QUOTE_NONE if unquoted else csv.QUOTE_MINIMAL
    rows = []
    for number, row in enumerate(csv.reader(lines, delimiter=delimiter, quoting=quoting), 1):
        cells = tuple(filter(None, map(str.strip, row)))
        if len(cells) == 2:
            rows.append(cells)
        elif len(cells) > 2 or len(row) == len(cells) == 1:
            raise ValueError(f"{path}, line {number}: expected a noun and a class, found {row}.")
    is_header = (
        rows and rows[0][0].lower() in ("lemma", "noun", "word") and "class" in rows[0][1].lower()
    )
    return _resolve(tuple(rows[1:] if is_header else rows))


@lru_cache(maxsize=4)
def _resolve(rows: tuple[tuple[Any, ...], ...]) -> NounClasses:
    """Give a polysemous noun whichever of its classes is the most frequent overall."""
    table = pd.DataFrame(rows, columns=["noun", "name"], dtype=object).dropna().astype(str)
    table = table[~table["name"].isin(_UNLISTED)].drop_duplicates()
    if table.empty:
        raise ValueError("noun_classes gives no noun a class.")
    frequency = table["name"].value_counts().sort_index()
    names = frequency.sort_values(ascending=False, kind="stable").index
    nouns = Column.encode(table["noun"].tolist()).lower()
    best = np.full(len(nouns.values) + 1, len(names), np.int32)
    np.minimum.at(best, nouns.codes, names.get_indexer(table["name"]))
    classes = Column(best, pa.array([*names, ""], STRING))
    key = content_key(pack({"nouns": nouns.values, "codes": best, "names": classes.values}))
    return NounClasses(key, nouns.values, classes)
