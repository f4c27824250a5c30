"""A run of whole sentences as integer columns: what readers make and contexts consume."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skcausal_ling.corpus._column import Column, flatten, join_runs, narrow, ranges, unflatten
from skcausal_ling.corpus._metadata import Carried, Notes
from skcausal_ling.corpus._once import computed_once
from skcausal_ling.corpus._translation import to_ud

if TYPE_CHECKING:
    import pandas as pd

_CONCORDANCE_WIDTH = 20


class Edges(NamedTuple):
    """Dependency edges: token indices of the dependent and its head, and the relation."""

    dependent: np.ndarray
    head: np.ndarray
    deprel: Column


def _no_edges() -> Edges:
    return Edges(np.zeros(0, np.int32), np.zeros(0, np.int32), Column.empty(0))


@dataclass(frozen=True, eq=False)
class Chunk:
    """Whole sentences of a corpus. ``chunk["lemma"]`` is a :class:`Column`, an entry a token.

    Attributes
    ----------
    columns : dict of Column
        ``form``, ``lemma``, ``upos``, ``xpos``, ``feats``, ``deprel``, ``misc`` and any others.
    starts : ndarray of shape (n_sentences + 1,)
        The index of each sentence's first token, then the number of tokens.
    head_ids : ndarray
        Heads as CoNLL numbers them: from 1 within the sentence, 0 for none. See ``head``.
    secondary : Edges
        Edges outside the tree: Alpino's co-indexed nodes.
    scheme : str or None
        Whose relation names these are, as for :attr:`Corpus.scheme`; None without a parse.
    key : str
        Tells this chunk from the others of its corpus.

    Examples
    --------
    >>> from skcausal_ling import Corpus
    >>> chunk = next(Corpus.from_sentences([["dogs", "bark"], ["hush"]]).chunks())
    >>> chunk["form"].strings().tolist(), chunk.sentence.tolist()
    (['dogs', 'bark', 'hush'], [0, 0, 1])
    """

    columns: dict[str, Column]
    starts: np.ndarray
    head_ids: np.ndarray
    notes: Notes
    secondary: Edges = field(default_factory=_no_edges)
    scheme: str | None = None
    key: str = ""

    def __len__(self) -> int:
        return int(self.starts[-1])

    def __getitem__(self, name: str) -> Column:
        if name not in self.columns:
            raise ValueError(f"The corpus has no column {name!r}. It has {list(self.columns)}.")
        return self.columns[name]

    @property
    def n_sentences(self) -> int:
        """The number of sentences."""
        return len(self.starts) - 1

    @computed_once
    def sentence(self) -> np.ndarray:
        """For each token, the index of its sentence."""
        return np.repeat(np.arange(self.n_sentences, dtype=np.int32), np.diff(self.starts))

    @computed_once
    def head(self) -> np.ndarray:
        """For each token, the index of its head in the chunk, or -1."""
        before = np.repeat(self.starts[:-1].astype(np.int32) - 1, np.diff(self.starts))
        return before * (self.head_ids > 0) + self.head_ids - (self.head_ids == 0)

    @computed_once
    def edges(self) -> Edges:
        """The edges of the trees, then the secondary ones."""
        dependent = np.flatnonzero(self.head_ids)
        return Edges(
            np.concatenate([dependent, self.secondary.dependent]),
            np.concatenate([self.head[dependent], self.secondary.head]),
            Column.concatenate([self["deprel"].take(dependent), self.secondary.deprel]),
        )

    def as_ud(self) -> "Chunk":
        """Return the same words with their trees in UD 2, if these are in UD 1 or Stanford's."""
        return self if self._translated is None else self._translated

    @computed_once
    def _translated(self) -> "Chunk | None":
        translated = to_ud(self)
        return None if translated is self else translated  # A cycle would keep the chunk alive.

    def feature(self, key: str) -> Column:
        """Return each token's value of a key in ``feats`` or else in ``misc``, such as "Number"."""
        pattern = rf"(?:^|\|){re.escape(key)}=(?P<value>[^|]*)"
        feats, misc = (
            column.relabel(
                pc.struct_field(pc.extract_regex(column.values, pattern), 0).fill_null("")
            )
            for column in (self["feats"], self["misc"])
        )
        return feats.replace(feats.isin([""]), misc)

    def metadata(self, key: str) -> Column:
        """Return one field of :meth:`sentences` as a column with an entry per sentence."""
        points = self.notes.turning_points(key, self.n_sentences)
        column = Column.encode(
            [record.get(key, "") for record in self.notes.records(points, [key])]
        )
        return Column(column.codes.repeat(np.diff(points, append=self.n_sentences)), column.values)

    def sentences(self, indices: Sequence[int] | np.ndarray | None = None) -> "pd.DataFrame":
        """Describe these sentences (by default all), a row each.

        The columns are ``sent_id``, ``document``, ``speaker``, ``text``, ``file`` and whatever
        other metadata the sentences have.
        """
        import pandas as pd

        asked = np.arange(self.n_sentences) if indices is None else np.asarray(indices, np.intp)
        distinct, rows = np.unique(asked, return_inverse=True)
        texts = self._joined(self.starts[distinct], self.starts[distinct + 1]).to_pylist()
        pairs = zip(self.notes.records(distinct), texts, strict=True)
        table = pd.DataFrame([{"text": text} | record for record, text in pairs])
        first = ["sent_id", "document", "speaker", "text", "file"]
        if "speaker" not in table:
            table["speaker"] = None
        table = table.reindex(columns=list(dict.fromkeys([*first, *table.columns])))
        return table.take(rows).reset_index(drop=True)

    def concordance(self, words: np.ndarray) -> pa.Array:
        """Return a line for each of these tokens: it in brackets, with 20 on either side."""
        sentence = self.starts.searchsorted(words, "right") - 1
        first = np.maximum(self.starts[sentence], words - _CONCORDANCE_WIDTH)
        end = np.minimum(self.starts[sentence + 1], words + 1 + _CONCORDANCE_WIDTH)
        before, word, after = (
            self._joined(*stretch).cast(pa.string())
            for stretch in ((first, words), (words, words + 1), (words + 1, end))
        )
        return pc.utf8_trim(pc.binary_join_element_wise(before, " [", word, "] ", after, ""), " ")

    def _joined(self, starts: np.ndarray, ends: np.ndarray) -> pa.Array:
        """The forms of stretches of tokens, with spaces between."""
        forms = self["form"].take(ranges(starts, ends - starts)).array()
        return join_runs(forms, np.append(0, np.cumsum(ends - starts)), " ")

    def after(self, carried: Carried) -> "Chunk":
        """Return the chunk with the notes that it inherits from those before it."""
        return replace(self, notes=replace(self.notes, carried=carried))

    def without(self, sentences: Sequence[int]) -> "Chunk":
        """Return the chunk less these sentences. The others keep their metadata."""
        lengths = np.diff(self.starts)
        kept = np.delete(np.arange(self.n_sentences), sentences)
        tokens = ranges(self.starts[kept], lengths[kept])
        dependent, head, deprel = self.secondary
        stays = np.isin(self.sentence[head], kept)
        dependent, head = np.searchsorted(tokens, [dependent[stays], head[stays]])
        return replace(
            self,
            columns={name: column.take(tokens) for name, column in self.columns.items()},
            starts=np.append(0, np.cumsum(lengths[kept])),
            head_ids=self.head_ids.take(tokens),
            notes=replace(
                self.notes, kept=kept if self.notes.kept is None else self.notes.kept[kept]
            ),
            secondary=Edges(dependent, head, deprel.take(stays)),
        )

    def to_arrays(self) -> dict[str, np.ndarray | pa.Array]:
        """Flatten the chunk for the cache, each array in the narrowest type that holds it."""
        arrays = {
            "starts": self.starts,
            "head_ids": narrow(self.head_ids),
            "notes": self.notes.lines,
            "note_sentences": self.notes.sentences,
            "lasting_notes": self.notes.lasting,
            "dependents": self.secondary.dependent,
            "heads": self.secondary.head,
        }
        columns = {**self.columns, "": self.secondary.deprel}
        if columns["lemma"] is columns["form"]:
            del columns["lemma"]
        return arrays | flatten(columns)

    @classmethod
    def from_arrays(cls, arrays: dict) -> "Chunk":
        """Undo :meth:`to_arrays`."""
        columns = unflatten(arrays)
        columns = dict.fromkeys(("form", "lemma"), columns["form"]) | columns
        secondary = Edges(arrays["dependents"], arrays["heads"], columns.pop(""))
        notes = Notes(arrays["note_sentences"], arrays["notes"], arrays["lasting_notes"])
        return cls(columns, arrays["starts"], arrays["head_ids"].astype(np.int32), notes, secondary)
