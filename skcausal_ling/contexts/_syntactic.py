"""Choosing relations by name: what the contexts that need a parse have in common."""

import warnings
from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache, partial

import numpy as np

from skcausal_ling.contexts._base import Context
from skcausal_ling.contexts._links import Links, content_links, joined, paper_links
from skcausal_ling.contexts._relations import NEAREST, NOUN_RELATIONS, UNNAMED, VERB_RELATIONS
from skcausal_ling.corpus import Chunk, Index

INVERSE = "-of"
_PAPER_RELATIONS = (*VERB_RELATIONS, *NOUN_RELATIONS)
_ON_MISSING = ("raise", "warn", "ignore")

Names = frozenset[str]


class SyntacticContext(Context):
    """What Dependencies and Frames share: a set of relations, and their links in a chunk."""

    relations: Sequence[str] | None
    on_missing: str
    # Set by ``prepare``: the names that are the paper's, and whether the others are UD 2's.
    _paper: Collection[str] = _PAPER_RELATIONS
    _as_ud = True

    def prepare(self, index: Index) -> "SyntacticContext":
        names = self.relations
        is_list = isinstance(names, Collection) and all(isinstance(n, str) for n in names)
        if names is not None and not (is_list and len(names)):
            raise ValueError(f"relations must be a list of names, or None, got {names!r}.")
        if self.on_missing not in _ON_MISSING:
            raise ValueError(f"on_missing must be one of {_ON_MISSING}, got {self.on_missing!r}.")
        user, stems = type(self).__name__, {name.removesuffix(INVERSE) for name in self._names()}
        index.require("parse", user)
        relations = None if names is None else self._names()
        prepared = type(self)(**(self.get_params(deep=False) | {"relations": relations}))
        paper = stems.intersection(_PAPER_RELATIONS)
        if not index.is_translatable and paper <= set(index.relations):
            paper = set()  # Another scheme has these names too, as TIGER has svp.
        prepared._paper = paper
        prepared._as_ud = (
            index.is_translatable if stems == {"*"} else not index.is_own(stems - paper)
        )
        if paper or prepared._as_ud:
            index.require("ud", user)
        if paper:
            index.require("tags", user)
        return prepared

    def check_relations(self, found: Collection[str], index: Index) -> None:
        # A label that the corpus has is no mistake, even if the targets happen to lack it.
        known = {*found, *index.relations} if found else set()
        missing = [name for name in self._names() if name not in known]
        lacks = f"{type(self).__name__} finds no {', '.join(missing)} in this corpus"
        if not found or (missing and self.relations is not None and self.on_missing == "raise"):
            raise ValueError(
                f"{lacks}, whose relations are {', '.join(index.relations)}. Choose among those "
                "with relations=, and check the vectorizer's pos."
            )
        if missing and self.relations is not None and self.on_missing == "warn":
            warnings.warn(f"{lacks}, and counts the other relations.", stacklevel=2)

    def _names(self) -> list[str]:
        if isinstance(self.relations, str):
            return [self.relations]
        return sorted(map(str, set(self._default() if self.relations is None else self.relations)))

    def _default(self) -> Sequence[str]:
        raise NotImplementedError

    def _sought(self) -> list[str]:
        """The names asked for, with any inverses that they imply."""
        return self._names()

    def _links(
        self, chunk: Chunk, is_target: np.ndarray, is_stop_word: np.ndarray | None = None
    ) -> tuple[Links, set[str]]:
        """Return the links from a target to any but a stop word, and the names that were found."""
        names = self._sought()
        stems = {name.removesuffix(INVERSE) for name in names}
        paper, own = self._split(stems, chunk.scheme)
        views: list[Links | None] = [None, None]
        if paper:
            trees = chunk.as_ud()
            links = content_links(trees, ~trees["deprel"].isin(UNNAMED), is_target)
            views[0] = paper_links(links, trees, paper)
        if own:
            trees = chunk.as_ud() if self._as_ud else chunk
            views[1] = content_links(
                trees, trees["deprel"].where(partial(_matches, own)), is_target
            )
        parts, present = [], set[str]()
        for suffix in ("", INVERSE):
            asked = {n.removesuffix(INVERSE) for n in names if n.endswith(INVERSE) == bool(suffix)}
            for view, patterns in zip(views, self._split(asked, chunk.scheme), strict=True):
                if view is not None and patterns:
                    chosen = view.relation.where(partial(_matches, patterns))
                    chosen &= is_target.take(view.filler if suffix else view.target)
                    present.update(view.relation.take(chosen).counts())
                    view = view.swapped(suffix) if suffix else view
                    if is_stop_word is not None:
                        chosen &= ~is_stop_word.take(view.filler)
                    parts.append(view.take(chosen))
        return joined(parts), self._found(present, chunk.scheme)

    def _found(self, present: set[str], scheme: str | None) -> set[str]:
        """Tell which of the names asked for are among these relations, in either direction."""
        found = set()
        for name in self._names():
            paper, own = self._split({name.removesuffix(INVERSE)}, scheme)
            if present.intersection(paper) or any(_matches(own, label) for label in present):
                found.add(name)
        return found

    def _split(self, names: set[str], scheme: str | None) -> tuple[Names, Names]:
        """Separate the paper's names, as this scheme can tell them apart, from the others."""
        paper = names.intersection(self._paper)
        nearest = (name if scheme == "alpino" else NEAREST.get(name, name) for name in paper)
        return frozenset(nearest), frozenset(names - paper)


@lru_cache(maxsize=2**14)
def _matches(patterns: Names, label: str) -> bool:
    return label in patterns or any("*" in p and fnmatchcase(label, p) for p in patterns)
