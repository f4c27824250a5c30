"""From patterns to a table with one row per occurrence."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from hashlib import blake2b

import numpy as np
import pandas as pd

from skcausal_ling.constructions._pattern import ABSENT, Matches, Pattern, holds, match
from skcausal_ling.constructions._phrases import describe, lemmas
from skcausal_ling.constructions._trees import Trees, join_words, stretches
from skcausal_ling.corpus import Chunk, Corpus

Condition = Pattern | Mapping[str, Pattern]
CONCORDANCE_WIDTH = 20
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
    parts = list(corpus.map(search, description="Finding occurrences"))
    table = pd.concat([part for part in parts if len(part)] or parts[:1], ignore_index=True)
    for key in metadata:
        if len(table) and table[key].isna().all():
            raise ValueError(f"metadata names {key!r}, which no matching sentence has.")
    table.insert(0, "row_id", _row_ids(table))
    # Plain types wherever no value is missing, since not every estimator takes nullable ones.
    complete = table.select_dtypes(["boolean", "Int64"]).dropna(axis="columns")
    return table.astype({name: dtype.numpy_dtype for name, dtype in complete.dtypes.items()})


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
    return corpus


@dataclass(frozen=True)
class _Search:
    """The work on one chunk."""

    constructions: Mapping[str, Pattern]
    phrases: Sequence[str]
    flags: Mapping[str, Condition]
    exclude: Mapping[str, Condition]
    near_misses: bool
    metadata: Sequence[str]

    def __post_init__(self) -> None:
        if not self.constructions or not _maps_to_patterns(self.constructions):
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

    def __call__(self, chunk: Chunk) -> pd.DataFrame:
        trees = Trees(chunk)
        found, labels = self._match(trees)
        reasons = np.full(len(labels), None)
        for reason, condition in reversed(list(self.exclude.items())):
            reasons[_satisfied(condition, trees, found)] = reason
        wanted = pd.notna(reasons) == self.near_misses
        found = found.take(wanted)

        columns = {"construction": _strings(labels[wanted])}
        if self.near_misses:
            columns["reason"] = _strings(reasons[wanted])
        for slot in self.slots:
            if not slot.startswith("_"):
                columns |= self._slot_columns(trees, found, slot)
        for name, condition in self.flags.items():
            columns[name] = _satisfied(condition, trees, found)
        return pd.DataFrame(columns | self._source_columns(chunk, found.rows))

    def _match(self, trees: Trees) -> tuple[Matches, np.ndarray]:
        """Return one match per top word, with its construction's label."""
        words = np.arange(len(trees.chunk))
        found, labels = Matches(words[:0], {}), np.empty(0, dtype=object)
        for label, pattern in self.constructions.items():
            matches = match(pattern, trees, words)
            found = found.append(matches)
            labels = np.append(labels, np.full(len(matches.rows), label, dtype=object))
        first = np.unique(found.rows, return_index=True)[1]
        return found.take(first), labels[first]

    def _slot_columns(self, trees: Trees, found: Matches, slot: str) -> dict[str, object]:
        filled = found[slot] != ABSENT
        words = found[slot][filled]
        columns = {slot: lemmas(trees, words)}
        if slot in self.phrases:
            properties = describe(trees, words, found.rows[filled])
            columns |= {f"{slot}_{name}": values for name, values in properties.items()}
        places = np.where(filled, np.cumsum(filled) - 1, ABSENT)
        return {
            name: (_strings(values) if values.dtype == object else pd.array(values)).take(
                places, allow_fill=True
            )
            for name, values in columns.items()
        }

    def _source_columns(self, chunk: Chunk, words: np.ndarray) -> dict[str, object]:
        sentence = chunk.sentence[words]
        about = chunk.sentences(sentence).reindex(columns=[*self.metadata, *SENTENCE_COLUMNS])
        starts, stops = chunk.starts[sentence], chunk.starts[sentence + 1]
        left = stretches(np.maximum(starts, words - CONCORDANCE_WIDTH), words)
        right = stretches(words + 1, np.minimum(stops, words + 1 + CONCORDANCE_WIDTH))
        before, after = (join_words(chunk["form"], *side, len(words)) for side in (left, right))
        line = before + " [" + chunk["form"].strings(words) + "] " + after
        return {
            **{name: _strings(values.to_numpy(object)) for name, values in about.items()},
            "position": (words - starts + 1).astype(np.int64),
            "text": _strings(np.array([text.strip() for text in line], dtype=object)),
        }


def _maps_to_patterns(value: object) -> bool:
    return isinstance(value, Mapping) and all(isinstance(p, Pattern) for p in value.values())


def _satisfied(condition: Condition, trees: Trees, found: Matches) -> np.ndarray:
    if isinstance(condition, Pattern):
        return holds(condition, trees, found.rows)
    return np.all([holds(p, trees, found[slot]) for slot, p in condition.items()], axis=0)


def _strings(values: np.ndarray) -> pd.api.extensions.ExtensionArray:
    """Return pandas' usual type for text, even for a chunk in which every value is missing."""
    return pd.Series(values, dtype=pd.Series(["text"]).dtype).array


def _row_ids(table: pd.DataFrame) -> pd.Series:
    """Hash where each row is and what it says. Exact copies are numbered."""
    keys = table[["document", "sent_id", "position", "text"]].to_numpy(object).tolist()
    digests = [blake2b("\t".join(map(str, key)).encode(), digest_size=8) for key in keys]
    ids = pd.Series(_strings(np.array([f"r{d.hexdigest()}" for d in digests], dtype=object)))
    copy = ids.groupby(ids).cumcount()
    return ids.mask(copy > 0, ids + "-" + copy.astype(str))
