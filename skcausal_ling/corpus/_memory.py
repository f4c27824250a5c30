"""Chunks from lists of tokens."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, repeat
from typing import Any, cast

import numpy as np
import pyarrow as pa

from skcausal_ling.corpus._assembly import STANDARD_COLUMNS, assemble
from skcausal_ling.corpus._chunk import Chunk
from skcausal_ling.corpus._column import STRING, Column
from skcausal_ling.corpus._errors import CorpusFormatError, Malformed
from skcausal_ling.corpus._metadata import FILE_MARK, Carried, Notes

# About what a token takes in CoNLL-U, so that chunk_size means the same as for files.
BYTES_PER_TOKEN = 48
_END = object()

Described = tuple[Sequence[Any], Mapping[str, Any] | None]


def describe(
    sentences: Iterable[Any], metadata: Iterable[Mapping[str, Any]] | None
) -> Iterator[Described]:
    """Pair each sentence with its metadata."""
    if hasattr(metadata, "columns"):
        metadata = cast(Any, metadata).to_dict("records")
    records: Iterator[Any] = repeat(None) if metadata is None else chain(metadata, [_END])
    for number, (sentence, record) in enumerate(zip(sentences, records, strict=False), 1):
        if record is _END:
            break
        if isinstance(sentence, str | bytes) or not isinstance(sentence, Iterable):
            raise TypeError(
                f"Each sentence must be a list of tokens, but sentence {number} is "
                f"{sentence!r:.60}. Split it, or pass running text to Corpus.from_string."
            )
        own = getattr(sentence, "metadata", None)
        yield sentence if isinstance(sentence, list) else list(sentence), record or own
    else:
        if metadata is None or next(records) is _END:
            return
    raise ValueError("metadata must have one entry for each sentence.")


def to_chunks(sentences: Iterable[Described], chunk_size: int) -> Iterator[Chunk]:
    """Encode sentences, a chunk at a time."""
    batch: list[Sequence[Any]] = []
    notes: Carried = [(0, FILE_MARK)]
    n_tokens = n_before = 0
    for tokens, record in sentences:
        if not tokens:
            continue
        if record:
            notes += [(len(batch), f"# {k} = {v}") for k, v in record.items() if _is_given(v)]
        batch.append(tokens)
        n_tokens += len(tokens)
        if n_tokens * BYTES_PER_TOKEN >= chunk_size:
            yield _encode(batch, notes, n_before)
            batch, notes, n_tokens, n_before = [], [], 0, n_before + len(batch)
    if batch:
        yield _encode(batch, notes, n_before)


def _encode(sentences: list[Sequence[Any]], notes: Carried, n_before: int) -> Chunk:
    if isinstance(sentences[0][0], Mapping):
        # As the conllu package gives them: a range or an empty node has a tuple for an id.
        sentences = [[t for t in s if not isinstance(_get(t, "id"), tuple)] for s in sentences]
    starts = np.cumsum([0, *map(len, sentences)])
    try:
        columns, heads = _columns(sentences)
        return assemble(columns, starts, Notes.of(notes), heads)
    except Malformed as fault:
        sentence = int(np.searchsorted(starts, fault.position, "right")) - 1
        place = f"Sentence {n_before + sentence + 1}, word {fault.position - starts[sentence] + 1}"
        raise CorpusFormatError(f"{place}: {fault.cause}.") from None


def _get(token: Any, key: str) -> Any:
    return token.get(key) if isinstance(token, Mapping) else None


def _columns(sentences: list[Sequence[Any]]) -> tuple[dict[str, Column], np.ndarray | None]:
    if isinstance(sentences[0][0], str):
        try:
            forms = pa.array(sentences, pa.large_list(STRING)).values
        except (pa.ArrowException, UnicodeError):
            pass  # Not all strings: the general path reads the others or names the culprit.
        else:
            if not forms.null_count:
                return {"form": Column.encode(forms)}, None
    tokens = [_as_dict(token, i) for i, token in enumerate(chain.from_iterable(sentences))]
    columns = {
        name: Column.encode([_as_text(token.get(name)) for token in tokens])
        for name in STANDARD_COLUMNS
    }
    return columns, np.array([_head(token, i) for i, token in enumerate(tokens)], np.int32)


def _head(token: Mapping[str, Any], position: int) -> int:
    head = str(token.get("head") or 0)
    if not (head.isdecimal() and len(head) < 10):
        raise Malformed(position, f"the head must be a whole number, but is {head:.40}")
    return int(head)


def _as_dict(token: Any, position: int) -> Mapping[str, Any]:
    fields = token
    if isinstance(token, str):
        fields = {"form": token}
    elif isinstance(token, tuple | list) and len(token) <= 3:
        fields = dict(zip(("form", "xpos", "lemma"), token, strict=False))
    if not isinstance(_get(fields, "form"), str):
        raise Malformed(
            position,
            "a token must be a string, a (form, tag) or (form, tag, lemma) tuple, or a dict "
            f"with a 'form', but this is {token!r:.60}",
        )
    return fields


def _as_text(value: Any) -> str:
    if isinstance(value, Mapping):
        return "|".join(f"{key}={item}" for key, item in value.items())
    return str(value) if _is_given(value) else ""


def _is_given(value: Any) -> bool:
    """Tell a value from None, and from the gaps of a DataFrame."""
    if isinstance(value, str):
        return True
    return value is not None and str(value) not in ("nan", "<NA>", "NaT")
