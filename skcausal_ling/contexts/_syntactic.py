"""Choosing relations by name: what the contexts that need a parse have in common."""

import warnings
from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase
from functools import partial

import numpy as np

from skcausal_ling.contexts._base import Context
from skcausal_ling.contexts._links import Links, content_links, joined, paper_links
from skcausal_ling.contexts._relations import NEAREST, NOUN_RELATIONS, UNNAMED, VERB_RELATIONS
from skcausal_ling.corpus import Chunk, Index

INVERSE = "-of"
_PAPER_RELATIONS = (*VERB_RELATIONS, *NOUN_RELATIONS)
_ON_MISSING = ("raise", "warn", "ignore")


class SyntacticContext(Context):
    """What Dependencies and Frames share: a set of relations, and their links in a chunk."""

    relations: Sequence[str] | None
    on_missing: str

    def prepare(self, index: Index) -> "SyntacticContext":
        names = self.relations
        is_list = isinstance(names, Collection) and all(isinstance(n, str) for n in names)
        if names is not None and not (is_list and len(names)):
            raise ValueError(f"relations must be a list of names, or None, got {names!r}.")
        if self.on_missing not in _ON_MISSING:
            raise ValueError(f"on_missing must be one of {_ON_MISSING}, got {self.on_missing!r}.")
        index.require("parse", type(self).__name__)
        if any(name.removesuffix(INVERSE) in _PAPER_RELATIONS for name in self._names()):
            index.require("tags", type(self).__name__)
        relations = None if names is None else self._names()
        return type(self)(**(self.get_params(deep=False) | {"relations": relations}))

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

    def _links(self, chunk: Chunk, is_target: np.ndarray) -> Links:
        """Return the links that lead from a target along the relations asked for."""
        names = self._sought()
        stems = {name.removesuffix(INVERSE) for name in names}
        paper, own = _split(stems, chunk.scheme)
        is_wanted = chunk["deprel"].where(
            lambda label: (paper and label not in UNNAMED) or _matches(own, label)
        )
        links = content_links(chunk, is_wanted, is_target)
        views = [paper_links(links, chunk, paper) if paper else None, links if own else None]
        parts = []
        for suffix in ("", INVERSE):
            asked = {n.removesuffix(INVERSE) for n in names if n.endswith(INVERSE) == bool(suffix)}
            for view, patterns in zip(views, _split(asked, chunk.scheme), strict=True):
                if view is not None and patterns:
                    chosen = view.relation.where(partial(_matches, patterns))
                    view = view.swapped(suffix) if suffix else view
                    parts.append(view.take(chosen & is_target.take(view.target)))
        return joined(parts)

    def _found(self, links: Links, scheme: str | None) -> set[str]:
        """Tell which of the names asked for are among these links, in either direction."""
        present = {label.removesuffix(INVERSE) for label in links.relation.counts()}
        found = set()
        for name in self._names():
            paper, own = _split({name.removesuffix(INVERSE)}, scheme)
            if present.intersection(paper) or any(_matches(own, label) for label in present):
                found.add(name)
        return found


def _split(names: set[str], scheme: str | None) -> tuple[list[str], list[str]]:
    """Separate the paper's names, as this scheme can tell them apart, from the scheme's own."""
    paper = names.intersection(_PAPER_RELATIONS if scheme != "other" else ())
    return [n if scheme == "alpino" else NEAREST.get(n, n) for n in paper], list(names - paper)


def _matches(patterns: list[str], label: str) -> bool:
    return label in patterns or any("*" in p and fnmatchcase(label, p) for p in patterns)
