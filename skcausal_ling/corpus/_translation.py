"""Turning trees in UD 1 or in Stanford's scheme (spaCy's English) into UD 2.

Words keep their places. Relations are renamed, and content words are put above the prepositions
and copulas that head them in Stanford's scheme.
"""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from skcausal_ling.corpus._column import Column, chain_ends
from skcausal_ling.corpus._schemes import LABELS, TRANSLATED, universal_part

if TYPE_CHECKING:
    from skcausal_ling.corpus._chunk import Chunk

_NEW_NAMES = {
    "ROOT": "root",
    "abbrev": "appos",
    "auxpass": "aux:pass",
    "complm": "mark",
    "csubjpass": "csubj:pass",
    "dobj": "obj",
    "foreign": "flat:foreign",
    "infmod": "acl",
    "intj": "discourse",
    "meta": "dep",
    "mwe": "fixed",
    "name": "flat",
    "nn": "compound",
    "npadvmod": "nmod:unmarked",
    "nsubjpass": "nsubj:pass",
    "num": "nummod",
    "number": "compound",
    "oprd": "xcomp",
    "partmod": "acl",
    "poss": "nmod:poss",
    "possessive": "case",
    "preconj": "cc:preconj",
    "predet": "det:predet",
    "prt": "compound:prt",
    "purpcl": "advcl",
    "quantmod": "advmod",
    "rcmod": "acl:relcl",
    "relcl": "acl:relcl",
    "remnant": "orphan",
    "tmod": "nmod:tmod",
    "vmod": "acl",
}
# These say what to restructure, so they are renamed last.
_LAST_NAMES = {
    "acomp": "xcomp",
    "agent": "obl:agent",
    "attr": "xcomp",
    "dative": "iobj",
    "neg": "advmod",
    "pcomp": "case",
    "pobj": "nmod",
    "prep": "nmod",
}
_ONLY_OLD = (LABELS["ud1"] | LABELS["stanford"]) - LABELS["ud"]
_ONLY_NEW = LABELS["ud"] - LABELS["ud1"]
_BE = ("be", "am", "is", "are", "was", "were", "been", "being", "'m", "'s", "'re")
_WITH_BARE_INFINITIVE = ("feel", "have", "hear", "help", "let", "make", "see", "watch")
_VERBS = ("VERB", "AUX")


def to_ud(chunk: "Chunk") -> "Chunk":
    """Translate the sentences that need it. A corpus may mix files of several schemes."""
    if chunk.scheme not in ("ud", *TRANSLATED):
        return chunk
    is_old = _in_sentence_with(chunk, _ONLY_OLD)
    if chunk.scheme != "ud":
        is_old |= ~_in_sentence_with(chunk, _ONLY_NEW)
    elif not is_old.any():
        return chunk
    trees = _Trees(chunk)
    trees.rename(_NEW_NAMES)
    _attach_to_conjuncts(trees)
    _lower_prepositions(trees)
    trees.relabel(trees.has("aux") & trees.lemmas.isin(["to"]), "mark")
    trees.relabel(trees.has("neg") & trees.tagged("DET"), "det")
    _find_obliques(trees)
    if chunk.scheme == "stanford":
        _lower_copulas(trees)
        _raise_subjects(trees)
        _find_recipients(trees)
    _put_first_names_on_top(trees, with_compounds=chunk.scheme == "stanford")
    trees.rename(_LAST_NAMES)
    trees.retag(trees.has("aux", "aux:pass", "cop") & trees.tagged("VERB"), "AUX")
    trees.retag(trees.has("mark") & trees.fine_tags.isin(["IN"]), "SCONJ")

    head_ids = np.where(trees.head < 0, 0, trees.head + 1 - chunk.starts[chunk.sentence])
    columns = {"deprel": trees.labels, "upos": trees.tags}
    return replace(
        chunk,
        columns=chunk.columns | {k: chunk[k].replace(is_old, new) for k, new in columns.items()},
        head_ids=np.where(is_old, head_ids, chunk.head_ids).astype(np.int32),
        scheme="ud",
    )


def _in_sentence_with(chunk: "Chunk", labels: frozenset[str]) -> np.ndarray:
    found = chunk["deprel"].where(lambda label: universal_part(label) in labels)
    if not found.any():
        return found
    return np.logical_or.reduceat(found, chunk.starts[:-1])[chunk.sentence]


class _Trees:
    """The heads, relations and tags of a chunk while they are being changed.

    A missing word is -1, so arrays that are indexed by words get a last entry for it.
    """

    def __init__(self, chunk: "Chunk") -> None:
        self.head, self.labels, self.tags = chunk.head.copy(), chunk["deprel"], chunk["upos"]
        self.lemmas, self.fine_tags = chunk["lemma"].lower(), chunk["xpos"]
        self.words = np.arange(len(chunk), dtype=np.int32)

    def has(self, *labels: str) -> np.ndarray:
        return self.labels.isin(labels)

    def tagged(self, *tags: str) -> np.ndarray:
        return self.tags.isin(tags)

    def below(self, mask: np.ndarray) -> np.ndarray:
        """Tell for each word whether the mask holds of its head."""
        return np.append(mask, False)[self.head]

    def child(self, *masks: np.ndarray) -> np.ndarray:
        """Return each word's first dependent under the first mask that has one, or -1."""
        child = np.full(len(self.words) + 1, -1, np.int32)
        for mask in reversed(masks):
            children = np.flatnonzero(mask)[::-1]
            child[self.head[children]] = children  # The last write to a place stands.
        return child[:-1]

    def governs(self, *labels: str) -> np.ndarray:
        return self.child(self.has(*labels)) >= 0

    def relabel(self, mask: np.ndarray, label: str) -> None:
        self.labels = self.labels.replace(mask, Column.repeat(label, len(mask)))

    def retag(self, mask: np.ndarray, tag: str) -> None:
        self.tags = self.tags.replace(mask, Column.repeat(tag, len(mask)))

    def rename(self, names: dict[str, str]) -> None:
        def renamed(label: str) -> str:
            name = universal_part(label)
            return names.get(name, name) + label.removeprefix(name)

        self.labels = self.labels.map(renamed)

    def lower(self, heir: np.ndarray, label: str) -> np.ndarray:
        """Hang each word that has an ``heir`` below it, and return the heirs as a mask.

        The heir takes over the word's head, relation and other dependents. In *out of town*,
        *of* is the heir of *out* and *town* that of *of*, so both end up below *town*.
        """
        lowered = np.flatnonzero(heir >= 0)
        last = np.append(chain_ends(np.where(heir >= 0, heir, self.words)), np.int32(-1))
        tops = np.setdiff1d(lowered, heir[lowered], assume_unique=True)
        source = self.words.copy()
        source[last[tops]] = tops
        self.labels = self.labels.take(source)
        stays = self.has("fixed") & (source == self.words)  # *of* in *because of*
        self.head = np.where(stays, self.head, last[self.head[source]])
        self.head[lowered] = last[lowered]
        self.relabel(heir >= 0, label)
        return source != self.words


def _attach_to_conjuncts(trees: _Trees) -> None:
    """Hang all conjuncts from the first, and *and* from the conjunct that follows it."""
    is_conjunct = trees.has("conj") & (trees.head >= 0)
    first = chain_ends(np.where(is_conjunct, trees.head, trees.words))
    trees.head = np.where(is_conjunct, first, trees.head)
    conjuncts = np.flatnonzero(is_conjunct)
    links = np.flatnonzero(trees.has("cc") & (trees.head >= 0) & (trees.head < trees.words))
    n_words, coordination = len(first), first[trees.head[links]].astype(np.int64)
    places = np.sort(first[conjuncts].astype(np.int64) * n_words + conjuncts)
    following = np.append(places, -1)[places.searchsorted(coordination * n_words + links)]
    found = following // n_words == coordination
    trees.head[links[found]] = following[found] % n_words


def _lower_prepositions(trees: _Trees) -> None:
    inner = trees.has("prep") & trees.below(trees.has("prep", "agent") & trees.tagged("ADP"))
    heir = trees.child(trees.has("pobj"), trees.has("pcomp"), inner)
    is_clause = trees.has("pcomp") & trees.tagged(*_VERBS)
    is_heir = trees.lower(heir, "case")
    trees.relabel(is_heir & trees.has("dative"), "obl")
    trees.relabel(trees.has("dative") & trees.tagged("ADP"), "obl")  # *who I gave it to*
    trees.relabel((heir >= 0) & trees.below(is_clause), "mark")
    trees.retag((heir >= 0) & trees.tagged("PART"), "ADP")  # Penn has one tag for every *to*.
    is_clause &= trees.has("prep")
    trees.relabel(is_clause, "advcl")
    trees.relabel(is_clause & trees.below(trees.tagged("NOUN", "PROPN")), "acl")
    trees.relabel(trees.has("prep"), "nmod")


def _find_obliques(trees: _Trees) -> None:
    """UD 2 keeps ``nmod`` for the dependents of nouns."""
    is_predicate = trees.tagged(*_VERBS, "ADJ", "ADV") | trees.governs("obj", "ccomp", "xcomp")
    is_oblique = trees.below(is_predicate) & ~trees.has("nmod:poss")
    obliques = trees.labels.map(lambda s: "obl" + s[4:] if universal_part(s) == "nmod" else s)
    trees.labels = trees.labels.replace(is_oblique, obliques)


def _lower_copulas(trees: _Trees) -> None:
    """Put the predicate on top, except in *there is*. It may be a place: *he is in Rome*."""
    is_be = trees.lemmas.isin(_BE) & trees.tagged(*_VERBS, "")
    exists = is_be & trees.governs("expl")
    trees.relabel(trees.has("attr") & trees.below(exists), "nsubj")
    may_be_place = trees.below(~trees.governs("ccomp", "xcomp")) & (trees.head < trees.words)
    heir = trees.child(
        trees.has("acomp"),
        trees.has("attr"),
        trees.has("obl") & may_be_place,
        trees.has("advmod") & may_be_place,
    )
    trees.lower(np.where(is_be & ~exists, heir, -1), "cop")


def _raise_subjects(trees: _Trees) -> None:
    """In *want him to go*, *let him go* and *make it easy*, UD has an object and an ``xcomp``."""
    is_to = trees.lemmas.isin(["to"])
    is_bare = ~trees.governs("aux", "aux:pass", "cop", "mark") & (
        trees.tagged("ADJ", "NOUN")
        | trees.fine_tags.isin(["VB"]) & trees.below(trees.lemmas.isin(_WITH_BARE_INFINITIVE))
    )
    marker = trees.child(trees.has("mark"))
    is_open = trees.has("ccomp") & (is_bare | np.append(is_to, False)[marker])
    is_open &= trees.governs("nsubj") & trees.below(trees.tagged("VERB") & ~trees.governs("obj"))
    is_open &= trees.head < trees.child(trees.has("nsubj"))
    subjects = trees.has("nsubj") & trees.below(is_open & ~trees.fine_tags.isin([""]))
    trees.relabel(trees.child(subjects) >= 0, "xcomp")
    trees.head[subjects] = trees.head[trees.head[subjects]]
    trees.relabel(subjects, "obj")


def _find_recipients(trees: _Trees) -> None:
    """spaCy often gives *teach me a lesson* two direct objects. UD allows one: the second.

    They must be the first two dependents after the verb; else one is more likely an adverbial.
    """
    follows = (trees.head >= 0) & (trees.head < trees.words)
    is_first = follows & (trees.child(follows)[trees.head] == trees.words)
    second = trees.child(follows & ~is_first)
    is_ditransitive = np.append(trees.has("obj"), False)[second] & ~trees.governs("dative", "iobj")
    trees.relabel(is_first & trees.has("obj") & trees.below(is_ditransitive), "iobj")


def _put_first_names_on_top(trees: _Trees, with_compounds: bool) -> None:
    is_name = trees.tagged("PROPN")
    is_part = trees.has("flat") | with_compounds & trees.has("compound") & is_name
    is_part &= trees.below(is_name) & (trees.head > trees.words)
    trees.head = np.where(
        is_part, chain_ends(np.where(is_part, trees.head, trees.words)), trees.head
    )
    trees.relabel(is_part, "flat")
    trees.lower(trees.child(is_part), "flat")
