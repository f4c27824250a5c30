"""Making a chunk of what a reader found, the same way for every format."""

from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from skcausal_ling.corpus._chunk import Chunk, Edges
from skcausal_ling.corpus._column import Column, chain_ends
from skcausal_ling.corpus._errors import Malformed
from skcausal_ling.corpus._metadata import Notes
from skcausal_ling.corpus._tagsets import universal_tag

STANDARD_COLUMNS = ("form", "lemma", "upos", "xpos", "feats", "deprel", "misc")
# What CoNLL, TreeTagger, Sketch Engine, MElt, TXM, spaCy 2 and others write for "no lemma".
_NO_LEMMA = (
    *("", "_", "<unknown>", "<UNKNOWN>", "UNKNOWN", "<unk>", "<UNK>", "UNK", "<none>", "<nolem>"),
    *("__UNDEF__", "@card@", "@ord@", "[number]", "-PRON-"),
)


def assemble(
    columns: dict[str, Column],
    starts: np.ndarray,
    notes: Notes,
    head_ids: np.ndarray | None = None,
    secondary: Edges | None = None,
) -> Chunk:
    """Fill in the columns that follow from the others, check the trees and drop spaces.

    Raises ``Malformed`` with the index of a token.
    """
    n_tokens = int(starts[-1])
    columns = dict.fromkeys(STANDARD_COLUMNS, Column.empty(n_tokens)) | columns
    for name in STANDARD_COLUMNS[2:]:
        if pc.any(pc.equal(columns[name].values, "_")).as_py():
            values = columns[name].values
            columns[name] = columns[name].relabel(pc.if_else(pc.equal(values, "_"), "", values))
    form, missing = columns["form"], columns["lemma"].isin(_NO_LEMMA)
    columns["lemma"] = form if missing.all() else columns["lemma"].replace(missing, form)
    # The coarse tags of CoNLL-X are a language's own.
    columns["upos"] = columns["upos"].map(lambda tag: universal_tag(tag) or tag)
    untagged = columns["upos"].isin([""])
    if untagged.any():
        columns["upos"] = columns["upos"].replace(untagged, columns["xpos"].map(universal_tag))
    heads = np.zeros(n_tokens, np.int32) if head_ids is None else head_ids
    chunk = Chunk(columns, starts, heads, notes)
    if head_ids is not None:
        _check_trees(chunk)
    if secondary is not None:
        return replace(chunk, secondary=secondary)
    is_space = form.flagged(pc.or_(pc.utf8_is_space(form.values), pc.equal(form.values, "")))
    return _without_spaces(chunk, is_space) if is_space.any() else chunk


def _without_spaces(chunk: Chunk, is_space: np.ndarray) -> Chunk:
    """spaCy makes tokens of extra white space. What hangs from one moves up to its head."""
    above = np.append(np.where(is_space, chunk.head, np.arange(len(chunk))), -1)
    head = chain_ends(above)[chunk.head][~is_space]
    n_before = np.append(0, np.cumsum(~is_space))
    starts = n_before[chunk.starts]
    head_ids = np.where(head < 0, 0, n_before[head] + 1 - starts[chunk.sentence[~is_space]])
    columns = {name: column.take(~is_space) for name, column in chunk.columns.items()}
    if chunk["lemma"] is chunk["form"]:
        columns["lemma"] = columns["form"]
    notes = chunk.notes.only(np.diff(starts) > 0)
    return Chunk(columns, np.unique(starts), head_ids.astype(np.int32), notes)


def _check_trees(chunk: Chunk) -> None:
    lengths, head_ids = np.diff(chunk.starts), chunk.head_ids
    if len(chunk) and (np.maximum.reduceat(head_ids, chunk.starts[:-1]) > lengths).any():
        token = int(np.argmax(head_ids > lengths[chunk.sentence]))
        head, length = head_ids[token], lengths[chunk.sentence[token]]
        raise Malformed(token, f"the head is {head}, but the sentence has {length} words")
    # Each round doubles the distance climbed; the extra entry is where roots end up and stay.
    ancestor = np.append(chunk.head, -1).astype(np.intp, copy=False)
    for _ in range(int(lengths.max(initial=0)).bit_length()):
        ancestor = ancestor.take(ancestor, mode="wrap")
        if ancestor.max() < 0:
            return
    for token in ancestor[ancestor >= 0][:1]:
        raise Malformed(token, "the heads form a cycle: this word is its own ancestor")
