"""Each occurrence's sentence, reduced to what it would be in either construction."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from skcausal_ling.constructions._located import Located, Locator, check_table, slots_of
from skcausal_ling.constructions._occurrences import as_corpus
from skcausal_ling.constructions._registry import recipe_with
from skcausal_ling.corpus import Corpus

_FILLERS = ("PUNCT", "INTJ")


class SharedContext(NamedTuple):
    """Words, with the index of each filled slot's head, and of a choice that was blanked out."""

    forms: list[str]
    lemmas: list[str]
    tags: list[str]
    inflections: list[str]
    slots: dict[str, int]
    mask: int | None


class Hiding(NamedTuple):
    """How a choice is hidden.

    The top word is blanked if it is ``masked``. With ``drops_markers``, the words that mark the
    construction go, and the phrases of the ``movable`` slots are put in this order. Other words
    within the construction then follow them, or go too (``drops_gaps``) if they might be markers.
    """

    masked: bool = False
    drops_markers: bool = False
    movable: tuple[str, ...] = ()
    drops_gaps: bool = False


def shared_contexts(
    corpus: Corpus, table: pd.DataFrame, hiding: Hiding | None = None
) -> list[SharedContext]:
    """Return for each row its sentence, in a form that does not show the construction.

    For a few rows of a study, pass the `hiding_of` its whole table.
    """
    locator = Locator(table, "The context of an occurrence")
    hiding = hiding_of(table) if hiding is None else hiding
    contexts: dict[int, SharedContext] = {}
    for chunk in as_corpus(corpus).map(lambda chunk: chunk.as_ud(), 1, "Reading contexts"):
        if located := locator.locate(chunk):
            contexts.update(zip(located.rows.tolist(), _contexts(located, hiding), strict=True))
    if not locator.found.all():
        raise ValueError(locator.describe_missing())
    return [contexts[row] for row in range(len(table))]


def hiding_of(table: pd.DataFrame, labels: Collection[str] | None = None) -> Hiding:
    """Decide how to hide a table's choice. One label that is no recipe's leaves none to hide.

    ``labels`` are the constructions, if the table has no such column.
    """
    check_table(table, "The context of an occurrence")
    slots = slots_of(table)
    if labels is None:
        labels = table["construction"].dropna().unique() if "construction" in table else ()
    if recipe := recipe_with(labels, slots):
        return Hiding(recipe.masked, not recipe.masked, recipe.movable)
    if len(labels) < 2:
        return Hiding()
    # Nothing is known of a user's alternation, so all that might show the choice is hidden.
    tops = [slot for slot in slots if table[f"{slot}_position"].eq(table["position"]).all()]
    is_choice = True
    if tops and {tops[0], "construction"} <= set(table.columns):
        is_choice = (table.groupby(tops[0])["construction"].nunique() == 1).all()
    return Hiding(bool(is_choice), True, tuple(slots), True)


def _contexts(located: Located, hiding: Hiding) -> Iterator[SharedContext]:
    chunk = located.trees.chunk
    forms, lemmas, tags, xpos, feats = (
        chunk[name].strings() for name in ("form", "lemma", "upos", "xpos", "feats")
    )
    inflections = xpos + " " + feats
    starts, stops = located.trees.sentence_bounds(located.top)
    if hiding.drops_markers:  # The choice may decide which word comes first.
        first = np.unique(starts)
        first = first[(tags[first] != "PROPN") & (forms[first] != "I")]
        forms[first] = [
            form[0].lower() + form[1:] if form.istitle() else form for form in forms[first]
        ]
    phrases = {slot: _by_owner(*pair) for slot, pair in located.phrases.items()}
    markers = _by_owner(*located.markers)

    for row, (start, stop, top) in enumerate(zip(starts, stops, located.top, strict=True)):
        words = [
            word
            for word in range(start, stop)
            if not hiding.drops_markers or word not in markers[row]
        ]
        if moved := [word for slot in hiding.movable for word in phrases[slot][row]]:
            moved = list(dict.fromkeys([top] * (hiding.drops_gaps and top not in moved) + moved))
            low, high, placed = min(moved), max(moved), set(moved)
            gaps = [
                w for w in words if low < w < high and w not in placed and tags[w] not in _FILLERS
            ]
            before, after = [w for w in words if w < low], [w for w in words if w > high]
            words = before + moved + ([] if hiding.drops_gaps else gaps) + after
        place = {word: index for index, word in enumerate(words)}
        columns = [column[words].tolist() for column in (forms, lemmas, tags, inflections)]
        mask = place.get(top) if hiding.masked else None
        for column in columns if mask is not None else ():
            column[mask] = ""
        slots = {slot: place[w[row]] for slot, w in located.heads.items() if w[row] in place}
        yield SharedContext(columns[0], columns[1], columns[2], columns[3], slots, mask)


def _by_owner(owners: np.ndarray, words: np.ndarray) -> dict[int, list[int]]:
    grouped = defaultdict(list)
    for word, owner in sorted(zip(words.tolist(), owners.tolist(), strict=True)):
        grouped[owner].append(word)
    return grouped
