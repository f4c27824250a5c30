"""Bag-of-words contexts."""

from collections.abc import Iterator
from numbers import Integral

import numpy as np
import pyarrow as pa

from skcausal_ling.contexts._base import Context, Pairs, Span, Tokens
from skcausal_ling.corpus import STRING, Column, Index

MAX_SIZE = 1000
_WEIGHTINGS = (None, "harmonic", "linear")


class Window(Context):
    """The words near the target, within its sentence.

    Stop words and punctuation keep their places: they take up room in the window.

    Parameters
    ----------
    size : int, default=4
        How many tokens to look at on each side, at most 1,000.
    left, right : int, optional
        The size on that side, if it differs from ``size``. May be 0.
    weighting : {"harmonic", "linear"}, optional
        A word at distance d counts for ``1 / d`` (as in GloVe) or ``(size - d + 1) / size`` (as
        in word2vec), instead of 1.

    See Also
    --------
    CooccurrenceVectorizer : Counts a context over a corpus.
    Dependencies : The words that are linked to the target, however far away.

    References
    ----------
    Levshina, N. and Heylen, K. (2014). A radically data-driven Construction Grammar: Experiments
    with Dutch causative constructions. In *Extending the Scope of Construction Grammar*.

    Examples
    --------
    >>> from skcausal_ling import CooccurrenceVectorizer, Corpus
    >>> corpus = Corpus.from_sentences([["a", "b", "c"]])
    >>> context = Window(left=0, right=2, weighting="harmonic")
    >>> counts = CooccurrenceVectorizer(corpus, context).fit()
    >>> counts.get_feature_names_out().tolist(), counts.transform(["a"]).toarray().tolist()
    (['b', 'c'], [[1.0, 0.5]])
    """

    def __init__(
        self,
        size: int = 4,
        *,
        left: int | None = None,
        right: int | None = None,
        weighting: str | None = None,
    ) -> None:
        self.size = size
        self.left = left
        self.right = right
        self.weighting = weighting

    def prepare(self, index: Index) -> "Window":
        for name in ("size", "left", "right"):
            value = getattr(self, name)
            in_range = isinstance(value, Integral) and 0 <= int(value) <= MAX_SIZE
            if not in_range and (name == "size" or value is not None):
                raise ValueError(
                    f"Window's {name} must be an integer from 0 to {MAX_SIZE}, got {value!r}."
                )
        if self._sides() == (0, 0):
            raise ValueError(f"{self!r} is empty: its size must be at least 1 on one side.")
        if self.weighting not in _WEIGHTINGS:
            raise ValueError(f"weighting must be one of {_WEIGHTINGS}, got {self.weighting!r}.")
        return self

    def key(self) -> str | None:
        return super().key() and f"Window{self._sides(), self.weighting}"

    def pairs(self, tokens: Tokens) -> Iterator[Pairs]:
        chunk, words = tokens.chunk, tokens.words
        reach = max(int(np.diff(chunk.starts).max()) - 1, 1)
        left, right = (min(side, reach) for side in self._sides())
        # With a gap between sentences, every window is a plain stretch of the sequence.
        gap, nothing = max(left, right), len(words.values)
        places = np.repeat(gap * np.arange(1, chunk.n_sentences + 1), np.diff(chunk.starts))
        places += np.arange(len(chunk))
        sequence = np.full(places[-1] + gap + 1, nothing, np.int32)
        sequence[places] = np.maximum(words.codes, tokens.is_stop_word * np.int32(nothing))
        features = Column(sequence, pa.concat_arrays([words.values, pa.array([""], STRING)]))
        targets, offsets = np.flatnonzero(tokens.is_target), np.r_[-left:0, 1 : right + 1]
        yield Pairs(
            targets, features, span=Span(places.take(targets), offsets, self._weights(offsets))
        )

    def _sides(self) -> tuple[int, int]:
        left, right = (int(self.size if s is None else s) for s in (self.left, self.right))
        return left, right

    def _weights(self, offsets: np.ndarray) -> np.ndarray:
        if self.weighting == "linear":
            size = np.where(offsets < 0, *self._sides())
            return (size - abs(offsets) + 1) / size
        return 1 / abs(offsets) if self.weighting == "harmonic" else np.ones(len(offsets), np.int16)
