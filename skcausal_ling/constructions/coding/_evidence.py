"""What the corpus says about each row of a table, gathered a chunk at a time.

Whatever looks back ends at the first word of the construction, which the choice does not move.
The facts about a slot's head are:

- ``lemma`` (in lower case), ``form``, ``tag``, ``name`` (the lemma as written), and ``ner``;
- ``phrase``, the slot's words;
- ``recent_uses`` of the lemma among ``recent_words`` content words (see ``_past``);
- ``frequency`` of the lemma, and ``corpus_words``, the content words of the whole corpus;
- ``marked``, ``kind``, ``mentioned`` and ``antecedent`` (see ``_entities``).
"""

from collections import defaultdict
from collections.abc import Mapping
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from skcausal_ling.constructions._language import Language
from skcausal_ling.constructions._located import Located, Locator
from skcausal_ling.constructions._pattern import ABSENT, Node, Pattern, holds, match
from skcausal_ling.constructions._phrases import cores
from skcausal_ling.constructions._trees import Trees, join_words
from skcausal_ling.constructions.coding._entities import Entities
from skcausal_ling.constructions.coding._past import Past, is_content
from skcausal_ling.corpus import STRING, Chunk, Column, Corpus

# "The dog that barks": the relative pronoun stands for the noun.
_RELATIVE = Node(tag="PRON", feature="PronType=Rel") | Node(tag="PRON", lemma=["that", "which"])
_ANTECEDENT = _RELATIVE & Node(head=Node(relation="acl:relcl", head=Node("noun")))


class Evidence:
    """The facts about a table's rows.

    Attributes
    ----------
    document, first, last : ndarray
        The number of each row's document, and of its first and last word in the corpus.
    filled : dict of ndarray
        For each slot, whether each row has a word in it.
    facts : dict of dict of ndarray
        For each slot, each fact about all the rows.
    """

    def __init__(self, corpus: Corpus, table: pd.DataFrame, tests: Mapping[str, Pattern]) -> None:
        self.locator, self.language, self._tests = Locator(table, "Annotator"), Language(), tests
        self.document, self.first, self.last = np.full((3, len(table)), -1)
        self.filled = {slot: np.zeros(len(table), dtype=bool) for slot in self.locator.slots}
        self.facts: dict[str, dict[str, np.ndarray]] = defaultdict(dict)
        self._past, self._entities = Past(), Entities()
        corpus = corpus.pinned()
        for chunk in corpus.map(Chunk.as_ud, 1, "Coding occurrences"):
            self._past.read(chunk)
            self._entities.read(chunk, self._past.documents)
            if located := self.locator.locate(chunk):
                self._gather(chunk, located)
        self._count(corpus)

    def _gather(self, chunk: Chunk, located: Located) -> None:
        rows, trees = located.rows, located.trees
        first, last = (words + located.shift for words in located.extent())
        self.document[rows] = self._past.documents[chunk.sentence[first]]
        self.first[rows], self.last[rows] = first + self._past.offset, last + self._past.offset
        self.language.read(trees.chunk)
        if not located.heads:
            return

        # All slots are treated at once, since a step costs the same for few words as for many.
        heads = np.concatenate(list(located.heads.values()))
        filled = np.flatnonzero(heads != ABSENT)
        slots, owners = np.divmod(filled, len(rows))
        words = _referents(trees, cores(trees, heads[filled]))
        in_chunk = words + located.shift[owners]
        lemmas = pc.utf8_lower(trees.chunk["lemma"].take(words).array())
        columns = {"name": "lemma", "form": "form", "tag": "upos"}
        facts = {name: trees.chunk[column].strings(words) for name, column in columns.items()}
        facts["lemma"] = lemmas.to_numpy(zero_copy_only=False)
        facts["ner"] = _named_entities(chunk, in_chunk)
        facts |= self._past.facts(lemmas, first[owners])
        facts |= self._entities.facts(in_chunk, first[owners])
        facts |= {name: holds(test, trees, words) for name, test in self._tests.items()}
        for number, slot in enumerate(located.heads):
            own = slots == number
            phrases = join_words(trees.chunk["form"], *located.phrases[slot], len(rows))
            self._store(slot, "phrase", rows, phrases.to_numpy(zero_copy_only=False))
            self.filled[slot][rows[owners[own]]] = True
            for name, values in facts.items():
                self._store(slot, name, rows[owners[own]], values[own])

    def _store(self, slot: str, name: str, rows: np.ndarray, values: np.ndarray) -> None:
        if name not in self.facts[slot]:
            empty = "" if values.dtype == object else 0
            self.facts[slot][name] = np.full(len(self.first), empty, dtype=values.dtype)
        self.facts[slot][name][rows] = values

    def _count(self, corpus: Corpus) -> None:
        """Count only the lemmas that were met, so that memory does not follow the vocabulary."""
        if not self.facts:
            return
        lemmas = Column.encode(np.concatenate([f["lemma"] for f in self.facts.values()]).tolist())
        totals = sum(corpus.map(partial(_lemma_counts, lemmas.values), None, "Counting words"))
        counts = np.asarray(totals)[lemmas.codes].reshape(len(self.facts), -1)
        for facts, frequency in zip(self.facts.values(), counts, strict=True):
            facts["frequency"] = frequency
            facts["corpus_words"] = np.full(len(frequency), np.asarray(totals)[-1])


def _referents(trees: Trees, words: np.ndarray) -> np.ndarray:
    found = match(_ANTECEDENT, trees, words)
    referents = words.copy()
    referents[found.rows] = found["noun"]
    return referents


def _named_entities(chunk: Chunk, words: np.ndarray) -> np.ndarray:
    """Return the type, such as PERSON, that ``NER=`` in MISC gives each word."""
    misc = chunk["misc"].take(words).array()
    found = pc.extract_regex(misc, r"(?:^|\|)(?:NER|ner)=(?:[BIESLU]-)?(?P<type>[^|]{2,})")
    return pc.struct_field(found, 0).fill_null("").to_numpy(zero_copy_only=False)


def _lemma_counts(lemmas: pa.Array, chunk: Chunk) -> np.ndarray:
    """Return how often each of these lemmas occurs, and last the number of content words."""
    column = chunk["lemma"]
    numbers = pc.index_in(pc.utf8_lower(column.values), lemmas.cast(STRING)).fill_null(len(lemmas))
    by_value = np.bincount(column.codes, minlength=len(column.values))
    counts = np.bincount(numbers.to_numpy(), by_value, len(lemmas) + 1).astype(np.int64)
    counts[-1] = np.count_nonzero(is_content(chunk))
    return counts
