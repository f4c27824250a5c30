"""Adding word classes to a table, so that they can then be tested."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from skcausal_ling._held_out import CLASS, HELD_OUT, SCALE, family
from skcausal_ling._provenance import note_sentences
from skcausal_ling.contexts import Dependencies, Documents, Frames, Window, paper_context
from skcausal_ling.corpus import Corpus
from skcausal_ling.semantics import (
    CooccurrenceVectorizer,
    SemanticClassesCV,
    SemanticScale,
    make_space,
)

_CUTS = (*range(2, 9), 10, 12, 15, 20, 25, 35, 50)
_WORDS_PER_CLASS = 4
_MIN_WORDS = 10
_CONTEXTS = {"dependencies": Dependencies, "frames": Frames, "documents": Documents}
_VECTORS = "vectors"


@dataclass(frozen=True)
class ClassifiedWords:
    """What `classify_words` returns."""

    table: pd.DataFrame
    search: SemanticClassesCV
    scale: SemanticScale | None
    n_searched: int
    n_held_out: int
    replaced: list[str]


def classify_words(
    corpus: Corpus | None,
    table: pd.DataFrame,
    slot: str,
    outcome: Hashable = "construction",
    *,
    pos: str | list[str] | None = None,
    contexts: Sequence[str] | None = None,
    vectors: Any = None,
    scale: bool = False,
    n_clusters: Sequence[int] | None = None,
    noun_classes: Any = None,
    hold_out: float = 0.5,
    random_state: int | None = 0,
) -> ClassifiedWords:
    """Choose classes on some of a slot's words, and mark the others to test them on.

    This is what the command ``classes`` runs. The table gains ``SLOT_class`` and
    ``SLOT_held_out``, and `explain` then tests the classes on the held-out words alone.

    Parameters
    ----------
    corpus : Corpus or None
        The text to count in, less the table's own sentences. Not needed for ``vectors`` alone.
    table : DataFrame
        A row for each occurrence.
    slot, outcome : str
        The column of lemmas, and that of the two-valued outcome.
    pos : str or list of str, optional
        The words' part of speech; by default their commonest in the corpus.
    contexts : list of str, optional
        The spaces to compare: ``"windowN"``, ``"dependencies"``, ``"frames"``, ``"documents"``,
        one of the paper's models or ``"vectors"``, or several joined by ``+``. By default
        ``"vectors"`` if they are given, and else the contexts that suit the corpus.
    vectors : source or list of sources, optional
        Pretrained vectors, as in `make_space`. They compete alone if no context names them.
    scale : bool, default=False
        Also add ``SLOT_scale``: a `SemanticScale` in the chosen space, from the same words.
    n_clusters : list of int, optional
        The cuts to try. By default 14 from 2 to 50, up to a quarter of the words searched.
    noun_classes : mapping, table or path, optional
        For the paper's models that need them.
    hold_out : float, default=0.5
        The share of words kept out of the search. With one space, one cut and no scale, nothing is
        chosen, and all words are marked.
    random_state : int, default=0
        For the held-out words, the folds and the shuffles.

    Returns
    -------
    result
        With the new ``table``, the fitted ``search`` and ``scale``, the numbers of words
        ``n_searched`` and ``n_held_out``, and the columns of an earlier run that were ``replaced``.

    Examples
    --------
    >>> from skcausal_ling import find_causatives
    >>> from skcausal_ling.datasets import make_corpus
    >>> corpus = make_corpus(n_occurrences=1000, n_verbs=60, random_state=0).corpus
    >>> result = classify_words(corpus, find_causatives(corpus), "verb")
    >>> result.table.filter(regex="verb_(class|held_out)").columns.tolist()
    ['verb_class', 'verb_held_out']
    """
    words = _checked_words(table, slot, outcome, hold_out)
    replaced = _earlier_columns(table, slot)
    if corpus is not None:
        corpus = corpus if isinstance(corpus, Corpus) else Corpus(corpus)
        pos = pos or _part_of_speech(corpus, words)
    names = _space_names(corpus, pos, contexts, vectors)
    spaces = {name: _space(name, corpus, pos, vectors, noun_classes) for name in names}
    cuts = None if n_clusters is None else list(dict.fromkeys(np.atleast_1d(n_clusters).tolist()))
    chooses = len(spaces) > 1 or len(cuts or _CUTS) > 1 or scale
    held_out = _draw_families(words, hold_out, random_state) if chooses else words
    is_held_out = table[slot].isin(held_out)
    # The note of the whole table's sentences follows the rows that are selected from it.
    noted = note_sentences(table.copy(deep=False))
    rows = noted[table[outcome].notna() & ~(is_held_out & chooses)]
    X, y = rows[[slot]], rows[outcome]
    most = max(rows[slot].nunique() // _WORDS_PER_CLASS, 2)
    shared: dict[str, Any] = {
        "vocabulary": table[slot].dropna(),
        "pronouns": _pronouns(corpus, pos),
        "random_state": random_state,
    }
    search = SemanticClassesCV(
        spaces[names[0]],
        contexts=spaces,
        n_clusters=cuts or [k for k in _CUTS if k <= most],
        **shared,
    ).fit(X, y)
    new = {slot + CLASS: search.transform(table[[slot]])[slot].astype(str)}
    direction = None
    if scale:
        direction = SemanticScale(search.best_estimator_.space, fill_value=np.nan, **shared)
        new[slot + SCALE] = direction.fit(X, y).transform(table[[slot]])[slot]
    table = table.drop(columns=replaced)
    for name, values in reversed((new | {slot + HELD_OUT: is_held_out}).items()):
        table.insert(table.columns.get_loc(slot) + 1, name, values.array)
    n_searched = len(words) - len(held_out)
    return ClassifiedWords(table, search, direction, n_searched, len(held_out), replaced)


def _checked_words(table: pd.DataFrame, slot: str, outcome: Hashable, hold_out: float) -> pd.Series:
    if not 0 <= hold_out < 1:
        raise ValueError(f"hold_out must be at least 0 and under 1, got {hold_out}.")
    for parameter, name in (("slot", slot), ("outcome", outcome)):
        if name not in table:
            raise ValueError(f"{parameter} names {name!r}, but the columns are {list(table)}.")
    if len(labels := table[outcome].dropna().unique().tolist()) != 2:
        raise ValueError(f"outcome must have two values, but has {len(labels)}: {labels[:6]}.")
    words = table[slot].dropna().unique().tolist()
    if slot == outcome or len(words) < _MIN_WORDS or not all(isinstance(w, str) for w in words):
        raise ValueError(
            f"slot needs a column of at least {_MIN_WORDS} different lemmas, but {slot!r} has "
            f"{len(words):,} values, such as {words[:3]}."
        )
    return pd.Series(sorted(words))


def _earlier_columns(table: pd.DataFrame, slot: str) -> list[str]:
    taken = [slot + ending for ending in (CLASS, SCALE, HELD_OUT) if slot + ending in table]
    is_ours = slot + HELD_OUT in table and pd.api.types.is_bool_dtype(table[slot + HELD_OUT])
    if taken and not is_ours:
        raise ValueError(
            f"The table already has a column {taken[0]!r}, which the new classes would replace. "
            "Rename or delete it."
        )
    return taken


def _draw_families(words: pd.Series, share: float, seed: int | None) -> pd.Series:
    """Draw words at random, keeping together those that may share a vector."""
    families = words.map(family)
    return words[families.isin(families.drop_duplicates().sample(frac=share, random_state=seed))]


def _part_of_speech(corpus: Corpus, words: pd.Series) -> list[str] | None:
    tags = pd.Series(CooccurrenceVectorizer(corpus).dominant_pos(words))
    commonest = tags[~tags.isin(["", "PRON"])].mode()
    if commonest.empty:
        return None
    return ["NOUN", "PROPN"] if commonest[0] in ("NOUN", "PROPN") else [commonest[0]]


def _pronouns(corpus: Corpus | None, pos: Any) -> list[str]:
    """The corpus's pronouns, also for a space of pretrained vectors, which cannot tell them."""
    return [] if corpus is None else sorted(CooccurrenceVectorizer(corpus, pos=pos).slot_pronouns())


def _space_names(corpus: Corpus | None, pos: Any, contexts: Any, vectors: Any) -> list[str]:
    names = [contexts] if isinstance(contexts, str) else list(contexts or ())
    if vectors is not None and not any(_VECTORS in name.split("+") for name in names):
        names.append(_VECTORS)
    if corpus is None and names != [_VECTORS]:
        raise ValueError("Contexts are counted in a corpus. Give one, or pretrained vectors alone.")
    if names or corpus is None:
        return list(dict.fromkeys(names))
    if corpus.scheme is None:
        return ["window2", "window4"]
    has_frames = pos in ("VERB", ["VERB"]) and corpus.is_translatable
    return ["window2", "dependencies", "window4+dependencies", *["frames"] * has_frames]


def _space(name: str, corpus: Corpus | None, pos: Any, vectors: Any, noun_classes: Any) -> Any:
    parts = name.split("+")
    if _VECTORS in parts and vectors is None:
        raise ValueError(f"contexts has {name!r}, but no vectors were given.")
    counted = [_context(part, noun_classes) for part in parts if part != _VECTORS]
    return make_space(
        corpus if counted else None,
        vectors=vectors if _VECTORS in parts else None,
        pos=pos,
        context=counted[0] if len(counted) == 1 else counted,
    )


def _context(name: str, noun_classes: Any) -> Any:
    if window := re.fullmatch(r"window(\d+)", name):
        return Window(int(window[1]))
    if name in _CONTEXTS:
        return _CONTEXTS[name]()
    try:
        return paper_context(name, noun_classes)
    except ValueError as error:
        raise ValueError(f"contexts: {error} Or use windowN, {', '.join(_CONTEXTS)}.") from error
