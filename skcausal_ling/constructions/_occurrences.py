"""From patterns to a table with one row per occurrence."""

import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from hashlib import blake2b
from typing import TypeGuard

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from skcausal_ling._provenance import note_sentences
from skcausal_ling.constructions._excerpts import Excerpt, batches
from skcausal_ling.constructions._pattern import ABSENT, Matches, Pattern, candidates, holds, match
from skcausal_ling.constructions._phrases import describe, lemmas
from skcausal_ling.constructions._trees import Trees
from skcausal_ling.corpus import Chunk, Corpus

Condition = Pattern | Mapping[str, Pattern]
SENTENCE_COLUMNS = ["speaker", "document", "sent_id"]
NOT_PREDICTORS = ["row_id", "construction", "reason", *SENTENCE_COLUMNS, "position", "text"]


def find_occurrences(
    corpus: Corpus,
    constructions: Mapping[str, Pattern],
    *,
    phrases: Sequence[str] = (),
    flags: Mapping[str, Condition] | None = None,
    exclude: Mapping[str, Condition] | None = None,
    near_misses: bool = False,
    metadata: Sequence[str] = (),
) -> pd.DataFrame:
    """Find the occurrences of competing constructions in a parsed corpus.

    An occurrence is a word that the top of a pattern matches. It counts once, for the first
    construction that fits, and with the leftmost dependents that fit.

    Parameters
    ----------
    corpus : Corpus
        A parsed corpus, or the path of one.
    constructions : dict of str to pattern
        Each construction's label and its :class:`Node`.
    phrases : list of str, default=()
        The slots to describe as noun phrases, with ``SLOT_phrase``, ``SLOT_length`` (in words,
        without punctuation or the phrase's own preposition), ``SLOT_pronominal`` and
        ``SLOT_definite``. Other slots get a lemma only.
    flags : dict of str to condition, default=None
        Further true-or-false columns. A condition is a pattern for the top word, or a dict of
        slot names and patterns that must all hold. A flag replaces a column of the same name,
        such as ``theme_definite``.
    exclude : dict of str to condition, default=None
        Reasons to leave an occurrence out, each with its condition.
    near_misses : bool, default=False
        Return the occurrences that were left out instead, with the first ``reason`` that applies.
    metadata : list of str, default=()
        Sentence or document metadata to add as columns, such as ``"speaker_role"``.

    Returns
    -------
    DataFrame
        In corpus order: ``row_id``, ``construction``, the slots' columns (missing for an empty
        slot), flags, metadata, ``speaker``, ``document``, ``sent_id``, the top word's
        ``position`` in its sentence, and a concordance line, ``text``. A ``row_id`` depends only
        on the last four, so it survives changes to the patterns, the parse and other sentences.

    Examples
    --------
    >>> from skcausal_ling.constructions import Node, find_occurrences
    >>> from skcausal_ling.datasets import make_corpus
    >>> corpus = make_corpus(n_occurrences=100, sentences_per_verb=0, random_state=0).corpus
    >>> subject = Node("subject", relation="nsubj")
    >>> table = find_occurrences(
    ...     corpus,
    ...     {
    ...         "negated": Node("verb", dependents=[subject, Node(lemma="niet")]),
    ...         "plain": Node("verb", dependents=[subject]),
    ...     },
    ...     phrases=["subject"],
    ... )
    >>> table.loc[0, ["construction", "subject", "text"]].tolist()
    ['negated', 'zij', 'zij zullen een klonk niet [laten] frankeren']
    """
    search = _Search(constructions, phrases, flags or {}, exclude or {}, near_misses, metadata)
    corpus = parsed_corpus(corpus, "find_occurrences")
    excerpts = corpus.map(search.excerpt, description="Finding occurrences")
    found = pa.concat_tables(map(search.tabulate, batches(excerpts)))
    if not len(found) and not near_misses:
        warnings.warn(
            "No occurrence was found. Check the language, and the patterns against the corpus's "
            f"tags {sorted(corpus.tags)} and relations {sorted(corpus.relations)}.",
            stacklevel=2,
        )
    for key in metadata:
        if 0 < len(found) == found[key].null_count:
            raise ValueError(f"metadata names {key!r}, which no matching sentence has.")
    return note_sentences(_to_frame(found.add_column(0, "row_id", _row_ids(found))))


def predictors(table: pd.DataFrame, *, lemmas: bool | Sequence[str] = True) -> pd.DataFrame:
    """Select the columns of a table of occurrences that may predict its construction.

    The construction itself, ids, phrases and the concordance line are left out.

    Parameters
    ----------
    table : DataFrame
        A table of occurrences, also after a round trip through a file or with columns added.
    lemmas : bool or list of str, default=True
        Which lemma columns to keep: all, none, or those listed. ``verb`` and the slots that
        have a phrase count as lemma columns.

    Examples
    --------
    >>> from skcausal_ling.constructions import find_causatives, predictors
    >>> from skcausal_ling.datasets import make_corpus
    >>> table = find_causatives(make_corpus(n_occurrences=50, n_verbs=8, random_state=0).corpus)
    >>> predictors(table, lemmas=["verb"]).columns.tolist()
    ['verb', 'causer_length', 'causer_pronominal', 'causer_definite', 'causee_length',
     'causee_pronominal', 'causee_definite', 'negated', 'reflexive']
    """
    phrases = [name for name in table.columns if str(name).endswith("_phrase")]
    slots = ["verb", *(name.removesuffix("_phrase") for name in phrases)]
    if isinstance(lemmas, bool):
        lemmas = slots if lemmas else []
    elif isinstance(lemmas, str) or not set(lemmas) <= set(table.columns):
        raise ValueError(f"lemmas must be True, False or a list among {slots}; got {lemmas!r}.")
    unwanted = [*NOT_PREDICTORS, *phrases, *(slot for slot in slots if slot not in lemmas)]
    return table.drop(columns=unwanted, errors="ignore")


def parsed_corpus(source: Corpus, needed_by: str, schemes: Sequence[str] = ()) -> Corpus:
    """Return the corpus or open its path, and make sure that it has trees of a known scheme."""
    corpus = source if isinstance(source, Corpus) else Corpus(source)
    corpus.require("parse", needed_by)
    if schemes and corpus.scheme not in schemes:
        raise ValueError(
            f"{needed_by} reads the annotation schemes {schemes}, and this corpus has "
            f"{corpus.scheme!r}. Write patterns for its relations with find_occurrences."
        )
    # A few example sentences can do without.
    if schemes and corpus.n_words > 1000 and not corpus.index().has_lemmas:
        raise ValueError(
            f"{needed_by} needs lemmas, and this corpus has none, so inflected verbs would be "
            "missed. Parse it with a lemmatiser."
        )
    return corpus


@dataclass(frozen=True)
class _Search:
    """The checked arguments of a search, and its two steps."""

    constructions: Mapping[str, Pattern]
    phrases: Sequence[str]
    flags: Mapping[str, Condition]
    exclude: Mapping[str, Condition]
    near_misses: bool
    metadata: Sequence[str]

    def __post_init__(self) -> None:
        if not _maps_to_patterns(self.constructions):
            raise TypeError(
                "constructions must be a dict of labels and patterns, such as "
                f"{{'split': Node(...)}}; got {self.constructions!r}."
            )
        for parameter in ("phrases", "metadata"):
            if isinstance(value := getattr(self, parameter), str):
                raise TypeError(f"{parameter} must be a list: write {parameter}=[{value!r}].")
        used = set(self.phrases)
        for name, condition in [*self.flags.items(), *self.exclude.items()]:
            if _maps_to_patterns(condition):
                used.update(condition)
            elif not isinstance(condition, Pattern):
                raise TypeError(f"{name!r} must be a pattern, or a dict of slots and patterns.")
        if unknown := sorted(used - set(self.slots)):
            raise ValueError(f"No slot is named {unknown[0]!r}; the patterns have {self.slots}.")
        columns = [*NOT_PREDICTORS, *self.slots, *self.flags, *self.metadata]
        if clashes := [name for name in columns if columns.count(name) > 1]:
            raise ValueError(f"The table already has a column {clashes[0]!r}; use another name.")

    @property
    def slots(self) -> list[str]:
        return list(dict.fromkeys(name for p in self.constructions.values() for name in p.names))

    def excerpt(self, chunk: Chunk) -> Excerpt:
        return Excerpt.around(candidates(self.constructions.values(), chunk), chunk)

    def tabulate(self, excerpt: Excerpt) -> pa.Table:
        trees = Trees(excerpt)
        found, labels = self._match(trees)
        reasons = np.full(len(labels), None)
        for reason, condition in reversed(list(self.exclude.items())):
            reasons[_satisfied(condition, trees, found)] = reason
        wanted = pd.notna(reasons) == self.near_misses
        found = found.take(wanted)

        columns = {"construction": pa.array(list(self.constructions)).take(labels[wanted])}
        if self.near_misses:
            columns["reason"] = pa.array(reasons[wanted], pa.string())
        for slot in self.slots:
            if not slot.startswith("_"):
                columns |= self._slot_columns(trees, found, slot)
        for name, condition in self.flags.items():
            columns[name] = _satisfied(condition, trees, found)
        return pa.table(columns | self._source_columns(excerpt, found.rows))

    def _match(self, trees: Trees) -> tuple[Matches, np.ndarray]:
        """Return one match per top word, with the number of its construction."""
        words = np.arange(len(trees.chunk))
        matches = [match(pattern, trees, words) for pattern in self.constructions.values()]
        labels = np.repeat(np.arange(len(matches)), [len(each.rows) for each in matches])
        found = reduce(Matches.append, matches)
        first = np.unique(found.rows, return_index=True)[1]
        return found.take(first), labels[first]

    def _slot_columns(self, trees: Trees, found: Matches, slot: str) -> dict[str, pa.Array]:
        filled = found[slot] != ABSENT
        words = found[slot][filled]
        columns = {slot: lemmas(trees, words)}
        if slot in self.phrases:
            properties = describe(trees, words, found.rows[filled])
            columns |= {f"{slot}_{name}": values for name, values in properties.items()}
        places = pa.array(np.cumsum(filled) - 1, mask=~filled)
        return {name: pc.take(values, places) for name, values in columns.items()}

    def _source_columns(self, excerpt: Excerpt, words: np.ndarray) -> dict[str, pa.Array]:
        chunk = excerpt.chunk
        sentence = chunk.sentence[words]
        distinct, rows = np.unique(sentence, return_inverse=True)
        keys = [*self.metadata, *SENTENCE_COLUMNS]
        records = excerpt.records(distinct, keys)
        columns = {
            key: pa.array([record.get(key) for record in records], pa.string()).take(rows)
            for key in keys
        }
        position = words - chunk.starts[sentence] + 1
        return columns | {"position": position, "text": chunk.concordance(words)}


def _maps_to_patterns(value: object) -> TypeGuard[Mapping[str, Pattern]]:
    parts = list(value.values()) if isinstance(value, Mapping) else []
    return bool(parts) and all(isinstance(part, Pattern) for part in parts)


def _satisfied(condition: Condition, trees: Trees, found: Matches) -> np.ndarray:
    if isinstance(condition, Pattern):
        return holds(condition, trees, found.rows)
    return np.all([holds(p, trees, found[slot]) for slot, p in condition.items()], axis=0)


def _row_ids(found: pa.Table) -> pa.Array:
    """Hash where each row is and what it says. Exact copies are numbered."""
    parts = [found[name].cast(pa.string()) for name in ("document", "sent_id", "position", "text")]
    # The folders in a name depend on what else is in the corpus.
    parts[:2] = (pc.replace_substring_regex(part, "^.*/", "") for part in parts[:2])
    seen: Counter[str] = Counter()
    ids = []
    for key in pc.binary_join_element_wise(*parts, "\t").to_pylist():
        digest = blake2b(key.encode(), digest_size=8).hexdigest()
        seen[digest] += 1
        ids.append(f"r{digest}" if seen[digest] == 1 else f"r{digest}-{seen[digest]}")
    return pa.array(ids, pa.string())


def _to_frame(found: pa.Table) -> pd.DataFrame:
    """Use nullable types only where a value is missing, since not every estimator takes them."""
    nullable = {pa.bool_(): pd.BooleanDtype(), pa.int64(): pd.Int64Dtype()}
    frame = pd.DataFrame(
        {
            name: column.to_pandas(types_mapper=nullable.get if column.null_count else None)
            for name, column in zip(found.column_names, found.columns, strict=True)
        }
    )
    # Text gets pandas' usual type, also where all of it is missing.
    return frame.astype(dict.fromkeys(frame.columns[frame.dtypes == "O"], pd.Series([""]).dtype))
