"""Chunks from spaCy's documents."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skcausal_ling.corpus._assembly import assemble
from skcausal_ling.corpus._chunk import Chunk
from skcausal_ling.corpus._column import STRING, Column, combine, concatenate, join_runs
from skcausal_ling.corpus._memory import BYTES_PER_TOKEN
from skcausal_ling.corpus._metadata import FILE_MARK, Carried, Notes
from skcausal_ling.corpus._passages import comments

_COLUMNS = {
    "form": "ORTH",
    "lemma": "LEMMA",
    "upos": "POS",
    "xpos": "TAG",
    "feats": "MORPH",
    "deprel": "DEP",
}
_ATTRIBUTES = [*_COLUMNS.values(), "ENT_TYPE", "ENT_IOB", "HEAD", "SENT_START", "SPACY"]
_BEGINS_ENTITY = 3

Describe = Callable[[int, int], Mapping[str, Any]]
"""Gives a sentence's metadata from the index of its document and its own index in that."""


def spacy_chunks(docs: Iterable[Any], chunk_size: int) -> Iterator[Chunk]:
    """Encode documents a chunk at a time, numbering them from 1."""
    batch: list[Any] = []
    n_tokens = n_before = 0

    def encoded() -> Chunk:
        opening = [] if n_before else [(0, FILE_MARK)]
        return encode_docs(batch, lambda doc, _: {"document": n_before + doc + 1}, opening)

    for number, doc in enumerate(docs, 1):
        if not hasattr(doc, "has_annotation"):
            raise TypeError(f"Expected spaCy Doc objects, but item {number} is {doc!r:.60}.")
        if batch and (n_tokens * BYTES_PER_TOKEN >= chunk_size or doc.vocab is not batch[0].vocab):
            yield encoded()
            batch, n_tokens, n_before = [], 0, number - 1
        batch.append(doc)
        n_tokens += len(doc)
    if batch:
        yield encoded()


def encode_docs(docs: Sequence[Any], describe: Describe, opening: Carried) -> Chunk:
    """Encode documents that share a vocabulary. ``misc`` gets named entities and spacing."""
    table = np.concatenate([doc.to_array(_ATTRIBUTES) for doc in docs])
    values, strings = dict(zip(_ATTRIBUTES, table.T, strict=True)), docs[0].vocab.strings

    def column(attribute: str) -> Column:
        hashes, codes = np.unique(values[attribute], return_inverse=True)
        return Column.encode([strings[key] for key in hashes.tolist()]).take(codes)

    columns = {name: column(attribute) for name, attribute in _COLUMNS.items()}
    columns["deprel"] = columns["deprel"].map(lambda label: "root" if label == "ROOT" else label)
    doc_starts = np.cumsum([0, *map(len, docs)])
    starts = np.union1d(np.flatnonzero(values["SENT_START"] == 1), doc_starts)
    offsets = values["HEAD"].astype(np.int64)
    lengths = np.diff(starts)
    head_ids = (np.arange(len(table)) - starts[:-1].repeat(lengths) + offsets + 1).astype(np.int32)
    head_ids[(offsets == 0) | (head_ids < 1) | (head_ids > lengths.repeat(lengths))] = 0

    form, has_space = columns["form"], values["SPACY"] > 0
    spaces = Column.encode(["", " "]).take(has_space.astype(np.intp))
    texts = join_runs(concatenate(form.array(), spaces.array()), starts, "").to_pylist()
    has_space[:-1] |= form.flagged(pc.utf8_is_space(form.values))[1:]
    has_space[doc_starts[doc_starts > 0] - 1] = True
    columns["misc"] = _misc(column("ENT_TYPE"), values["ENT_IOB"] == _BEGINS_ENTITY, has_space)

    doc_of = doc_starts.searchsorted(starts[:-1], "right") - 1
    numbers = np.arange(len(doc_of)) - doc_of.searchsorted(doc_of)
    notes = [
        (sentence, line)
        for sentence, (doc, number) in enumerate(
            zip(doc_of.tolist(), numbers.tolist(), strict=True)
        )
        for line in comments({**describe(doc, number), "text": texts[sentence]})
    ]
    return assemble(columns, starts, Notes.of(opening + notes), head_ids)


def _misc(entity: Column, begins: np.ndarray, has_space: np.ndarray) -> Column:
    prefixes = Column.encode(["", "NER=I-", "NER=B-"]).take(~entity.isin([""]) * (1 + begins))
    spacing = Column(has_space.astype(np.int32), pa.array(["|SpaceAfter=No", ""], STRING))
    return combine(combine(prefixes, entity), spacing).map(lambda misc: misc.lstrip("|"))
