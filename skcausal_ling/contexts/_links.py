"""Links between content words, whichever way a scheme attaches function words.

UD hangs prepositions and complementisers under the word that they introduce. Alpino puts them
on top, as it does with coordinators. A link goes through these to the word below.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from skcausal_ling.contexts._relations import MARKERS, WITH_PREPOSITION, classify
from skcausal_ling.corpus import Chunk, Column, combine, compact, ranges

_MARKER_KINDS = (None, "other", *MARKERS)
_WORD_CLASSES = ("other", "verb", "noun", "adjective")
_CLASS_OF_TAG = {"VERB": 1, "AUX": 1, "NOUN": 2, "PROPN": 2, "ADJ": 3}


@dataclass(frozen=True, eq=False)
class Links:
    """Token indices (-1 for none) and a relation for each link from a target to a filler."""

    target: np.ndarray
    filler: np.ndarray
    relation: Column
    preposition: np.ndarray
    marker: np.ndarray
    is_first: np.ndarray  # False for a later conjunct in a slot that is already filled.

    def take(self, which: np.ndarray) -> "Links":
        """Return the links at these positions, or under this mask."""
        if which.dtype == bool:
            if which.all():
                return self
            which = np.flatnonzero(which)
        return Links(**{name: array.take(which) for name, array in vars(self).items()})

    def swapped(self, suffix: str = "") -> "Links":
        """Return the links as seen from their other end."""
        relation = self.relation.map(lambda name: name + suffix)
        return replace(self, target=self.filler, filler=self.target, relation=relation)

    def slots(self, chunk: Chunk, prepositions: bool) -> Column:
        """Name each link by its relation and, if wanted, its preposition: ``pc(naar)``."""
        if not prepositions:
            return self.relation
        has_one = np.flatnonzero(self.preposition >= 0)
        lemmas = whole_lemmas(chunk)
        used, codes = compact(lemmas.codes[self.preposition[has_one]])
        labels = ["", *(f"({word.lower()})" for word in lemmas.values.take(used).to_pylist())]
        which = np.zeros(len(self.target), np.int32)
        which[has_one] = codes + 1
        return combine(self.relation, Column.encode(labels).take(which))


def joined(parts: list[Links]) -> Links:
    """Put lists of links end to end."""
    parts = [part for part in parts if len(part.target)] or parts[:1]
    if len(parts) == 1:
        return parts[0]
    fields = {name: [vars(part)[name] for part in parts] for name in vars(parts[0])}
    relation = Column.concatenate(fields.pop("relation"))
    return Links(relation=relation, **{name: np.concatenate(a) for name, a in fields.items()})


def whole_lemmas(chunk: Chunk) -> Column:
    """Return the lemmas, with a multiword unit spelt out at its first word."""
    return chunk.columns.get("mwu", chunk["lemma"])


def content_links(chunk: Chunk, is_wanted: np.ndarray, is_target: np.ndarray) -> Links:
    """Return a link from head to dependent for each edge, with the scheme's own labels.

    To save time, edges may be left out unless their dependent is wanted and one end is a target.
    """
    labels, upos = chunk["deprel"], chunk["upos"]
    is_plain = chunk.scheme == "ud" and not labels.isin(["obj1", "body", "cnj"]).any()
    if is_plain:
        relevant = is_wanted & (is_target | is_target.take(chunk.head)) & (chunk.head_ids > 0)
        dependent = np.flatnonzero(relevant)
        head, deprel = chunk.head.take(dependent).astype(np.intp), labels.take(dependent)
    else:
        dependent, head, deprel = chunk.edges
    case = _first_child(chunk, labels.isin(["case"]) & ~upos.isin(["PART"])).take(dependent)
    mark = _first_child(chunk, labels.isin(["mark"])).take(dependent)
    links = Links(head, dependent, deprel, case, mark, np.ones(len(head), bool))
    return links if is_plain else _through_function_words(links, chunk)


def _first_child(chunk: Chunk, is_child: np.ndarray) -> np.ndarray:
    """For each token, its first dependent under the mask, or -1."""
    children = np.flatnonzero(is_child)[::-1]
    child = np.full(len(chunk) + 1, -1, np.int32)
    child[chunk.head.take(children)] = children  # The last write to a place stands.
    return child[:-1]


def _through_function_words(edges: Links, chunk: Chunk) -> Links:
    def below(relation: str, tags: list[str]) -> np.ndarray:
        return edges.relation.isin([relation]) & chunk["upos"].isin(tags)[edges.target]

    is_conjunct = below("cnj", ["CCONJ", "PUNCT"])
    # In a tree that has a translation, the object is the word that UD puts above the preposition.
    is_turned = chunk.as_ud().head[edges.target] == edges.filler
    is_object = (
        below("obj1", ["ADP"]) | is_turned & chunk["upos"].isin(["ADP", "PART"])[edges.target]
    )
    is_body = below("body", ["ADP", "CCONJ", "PART", "SCONJ"])
    # The first conjunct heads the others, as in UD.
    first = _first_child(chunk, chunk["deprel"].isin(["cnj"]))[edges.target]
    links = replace(edges, target=np.where(is_conjunct & (first >= 0), first, edges.target))
    links = links.take(links.target != links.filler)
    # The longest path is as in "om [te slapen] en [te dromen en rusten]".
    steps = [(is_conjunct, None), (is_object, "preposition"), (is_body, "marker")]
    for is_step, field in [*steps, steps[0], steps[2], steps[0]]:
        links = _descend(links, edges.take(is_step), field, len(chunk))
    return links


def _descend(links: Links, steps: Links, field: str | None, n_tokens: int) -> Links:
    """Replace each filler that heads ``steps`` by their fillers, noting it in ``field``."""
    n_below = np.bincount(steps.target, minlength=n_tokens)
    moves = n_below[links.filler] > 0
    if not moves.any():
        return links
    moving = links.take(moves)
    lengths, starts = n_below[moving.filler], (np.cumsum(n_below) - n_below)[moving.filler]
    positions = ranges(starts, lengths)
    moved = moving.take(np.repeat(np.arange(len(lengths)), lengths))
    changes = {
        "filler": steps.filler[np.argsort(steps.target, kind="stable")][positions],
        "is_first": moved.is_first & (positions == np.repeat(starts, lengths)),
    }
    if field is not None:
        changes[field] = np.where(getattr(moved, field) < 0, moved.filler, getattr(moved, field))
    return joined([links.take(~moves), Links(**(vars(moved) | changes))])


def paper_links(links: Links, chunk: Chunk, wanted: Collection[str]) -> Links:
    """Rename links as the paper does, keeping those that get one of the ``wanted`` names."""
    upos = chunk["upos"]
    classes = [_CLASS_OF_TAG.get(tag, 0) for tag in upos.values.to_pylist()]
    word_class = np.array(classes, np.int8).take
    marked = np.flatnonzero(links.marker >= 0)
    marker = np.zeros(len(links.marker), np.int8)
    marker[marked] = _marker_kinds(chunk["lemma"], links.marker[marked])
    traits = (
        (links.relation.codes, links.relation.values.to_pylist()),
        (links.preposition >= 0, (False, True)),
        (marker, _MARKER_KINDS),
        (word_class(upos.codes.take(links.target)), _WORD_CLASSES),
        (word_class(upos.codes.take(links.filler)), _WORD_CLASSES),
    )
    # Few combinations of traits occur, so the rules can be plain Python.
    case = np.zeros(len(marker), np.int32)
    for codes, values in traits:
        case = case * len(values) + codes
    present, case = compact(case)
    indices = np.unravel_index(present, [len(values) for _, values in traits])
    described = (np.array(v, object)[i] for i, (_, v) in zip(indices, traits, strict=True))
    names = list(map(classify, *described))

    sides = []
    for side in (0, 1):
        relation = Column.encode([n[side] if n[side] in wanted else "" for n in names])
        kept = np.flatnonzero((~relation.isin([""])).take(case))
        sides.append(replace(links.take(kept), relation=relation.take(case.take(kept))))
    named = joined([sides[0], sides[1].swapped()])
    named.preposition[~named.relation.isin(WITH_PREPOSITION)] = -1
    return named


def _marker_kinds(lemmas: Column, markers: np.ndarray) -> np.ndarray:
    used, codes = compact(lemmas.codes[markers])
    kind = {word: _MARKER_KINDS.index(name) for name, words in MARKERS.items() for word in words}
    kinds = [kind.get(word.lower(), 1) for word in lemmas.values.take(used).to_pylist()]
    return np.array(kinds, np.int8)[codes]
