"""The text before an occurrence: which document it is in, and which words it has had."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skcausal_ling.corpus import STRING, Chunk, Column

WINDOW = 500  # Content words, or about two pages.
# The words that mark constructions are among these, so counts of the rest do not see the choice.
_FUNCTION_TAGS = ["ADP", "AUX", "CCONJ", "DET", "INTJ", "PART", "PUNCT", "SCONJ"]


def is_content(chunk: Chunk) -> np.ndarray:
    return ~chunk["upos"].isin(_FUNCTION_TAGS)


class Past:
    """Reads one chunk after another, and keeps the last words of the open document."""

    def __init__(self) -> None:
        self.offset = 0
        self.documents = np.full(1, -1)
        self._n_words, self._name = 0, None
        self._tail = Column.empty(0)

    def read(self, chunk: Chunk) -> None:
        """Move on to a chunk. ``offset`` is then its first word's number in the corpus."""
        names = chunk.metadata("document")
        is_new = np.diff(names.codes, prepend=-1) != 0
        first, last = names.strings(np.array([0, -1]))
        is_new[0] = first != self._name
        self.documents = self.documents[-1] + np.cumsum(is_new)
        self.offset, self._n_words, self._name = self._n_words, self._n_words + len(chunk), last

        self._content = np.flatnonzero(is_content(chunk))
        tail = Column.empty(0) if is_new[0] else self._tail
        lemma = chunk["lemma"]
        values = pa.concat_arrays([pc.utf8_lower(lemma.values), tail.values]).cast(STRING)
        codes = np.append(tail.codes + len(lemma.values), lemma.codes.take(self._content))
        self._stream, self._n_tail = Column(codes, values), len(tail)
        # For each new document, its first word, and the place of that in the stream.
        self._first_words = np.append(-1, chunk.starts[:-1][is_new])
        self._firsts = np.append(0, self._place(self._first_words[1:]))
        start = max(self._firsts[-1], len(codes) - WINDOW)
        self._tail = Column.encode(values.take(codes[start:]))

    def facts(self, lemmas: pa.Array, before: np.ndarray) -> dict[str, np.ndarray]:
        """Count each lemma in the window that ends at the word ``before``, within its document."""
        stop = self._place(before)
        document = self._first_words.searchsorted(before, "right") - 1
        start = np.maximum(self._firsts[document], stop - WINDOW)
        asked = Column.encode(lemmas.cast(STRING))
        numbers = pc.index_in(self._stream.values, asked.values).fill_null(-1).to_numpy()
        in_stream = numbers.take(self._stream.codes)
        places = np.flatnonzero(in_stream >= 0)
        # One sorted key for each use of an asked lemma: by the lemma, and then by the place.
        size = len(in_stream) + 1
        keys = np.sort(in_stream[places].astype(np.int64) * size + places)
        base = asked.codes.astype(np.int64) * size
        n_uses = keys.searchsorted(base + stop) - keys.searchsorted(base + start)
        return {"recent_uses": n_uses, "recent_words": stop - start}

    def _place(self, words: np.ndarray) -> np.ndarray:
        return self._content.searchsorted(words) + self._n_tail
