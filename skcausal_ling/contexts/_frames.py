"""Subcategorisation frames."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skcausal_ling.contexts._base import Pairs, Tokens
from skcausal_ling.contexts._links import whole_lemmas
from skcausal_ling.contexts._noun_classes import NounClasses
from skcausal_ling.contexts._relations import VERB_RELATIONS
from skcausal_ling.contexts._syntactic import SyntacticContext
from skcausal_ling.corpus import STRING, Column, Index, combine, join_runs, spans

EMPTY_FRAME = "(none)"


class Frames(SyntacticContext):
    """The set of slots that a verb fills, such as ``obj1+obj2+su``: one feature per occurrence.

    The targets are the verbs, unless the vectorizer's ``pos`` says otherwise.

    Parameters
    ----------
    relations : list of str, optional
        The slots that a frame can have, named as for :class:`Dependencies`. By default, the
        paper's 23.
    prepositions : bool, default=False
        Name the preposition of a slot: ``pc(naar)+su``.
    noun_classes : mapping, table or path, optional
        Name the class of a noun that fills a slot: ``obj1:food+su:person``. A noun with several
        classes gets the one that is most frequent in the table; an unlisted noun gets none.
    on_missing : {"raise", "warn", "ignore"}, default="raise"
        What to do if some of ``relations`` never occur. If none does, that is always an error.

    See Also
    --------
    CooccurrenceVectorizer : Counts a context over a corpus.
    Dependencies : Each relation with the word that fills it.

    References
    ----------
    Levshina, N. and Heylen, K. (2014). A radically data-driven Construction Grammar: Experiments
    with Dutch causative constructions. In *Extending the Scope of Construction Grammar*.

    Examples
    --------
    >>> from skcausal_ling import CooccurrenceVectorizer, Corpus
    >>> words = [("cats", "NOUN", 2, "nsubj"), ("eat", "VERB", 0, "root"), ("it", "PRON", 2, "obj")]
    >>> sentence = [dict(form=w, upos=p, head=h, deprel=r) for w, p, h, r in words]
    >>> corpus, context = Corpus.from_sentences([sentence]), Frames(noun_classes={"cats": "animal"})
    >>> CooccurrenceVectorizer(corpus, context).fit().get_feature_names_out()
    array(['obj1+su:animal'], dtype=object)
    """

    def __init__(
        self,
        relations: Sequence[str] | None = None,
        *,
        prepositions: bool = False,
        noun_classes: Any = None,
        on_missing: str = "raise",
    ) -> None:
        self.relations = relations
        self.prepositions = prepositions
        self.noun_classes = noun_classes
        self.on_missing = on_missing

    def _default(self) -> Sequence[str]:
        return VERB_RELATIONS

    def prepare(self, index: Index) -> SyntacticContext:
        prepared = super().prepare(index)
        if self.noun_classes is not None:
            index.require("tags", "Frames with noun_classes")
            prepared.set_params(noun_classes=NounClasses.of(self.noun_classes))
        return prepared

    def pairs(self, tokens: Tokens) -> Iterator[Pairs]:
        chunk = tokens.chunk
        is_verb = chunk.as_ud()["upos"].isin(["VERB"])
        is_target = is_verb if tokens.selection.pos is None else tokens.is_target
        # A verb in a sentence without a parse has an unknown frame, not an empty one.
        targets = np.flatnonzero(is_target & ~chunk["deprel"].isin([""]))
        rank = np.full(len(chunk), -1, np.int32)
        rank[targets] = np.arange(len(targets))
        links, found = self._links(chunk, rank >= 0)
        links = links.take(links.is_first)

        slots = links.slots(chunk, self.prepositions)
        if self.noun_classes is not None:
            nouns = np.flatnonzero(chunk["upos"].isin(["NOUN", "PROPN"])[links.filler])
            classes = self.noun_classes.lookup(whole_lemmas(chunk), links.filler[nouns])
            labels = Column.concatenate([Column.empty(1), classes.map(lambda c: c and f":{c}")])
            which = np.zeros(len(slots), np.intp)
            which[nouns] = np.arange(1, len(nouns) + 1)
            slots = combine(slots, labels.take(which))
        frames = _frames(rank[links.target], slots, len(targets))
        yield Pairs(targets, frames, relations=found)


def _frames(owner: np.ndarray, slots: Column, n_owners: int) -> Column:
    """Name the set of slots of each owner, in alphabetical order."""
    alphabet, position = np.unique(slots.values.to_numpy(zero_copy_only=False), return_inverse=True)
    keys = np.sort(owner.astype(np.int64) << 32 | position[slots.codes])
    keys = keys[np.diff(keys, prepend=-1) > 0]
    bounds = np.append(0, np.cumsum(np.bincount(keys >> 32, minlength=n_owners)))
    # Each owner's run of slot numbers, taken as a string of bytes, is the identity of its frame.
    frames = Column.encode(spans(keys.astype(np.uint32), bounds * 4))
    _, offsets, data = frames.values.buffers()
    offsets = np.frombuffer(offsets, np.int64, len(frames.values) + 1) // 4
    members = pa.array(alphabet, STRING).take(np.frombuffer(data or b"", np.uint32, offsets[-1]))
    names = join_runs(members, offsets, "+")
    return Column(frames.codes, pc.if_else(pc.equal(names, ""), EMPTY_FRAME, names))
