"""The reader for Alpino XML, which turns phrase trees into dependencies between words.

A phrase's head word takes the phrase's relation, as in Alpino's own triples. An empty node
that is co-indexed with another gives a secondary edge.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from xml.parsers.expat import ErrorString

import numpy as np

from skcausal_ling.corpus._assembly import assemble
from skcausal_ling.corpus._chunk import Chunk, Edges
from skcausal_ling.corpus._column import Column
from skcausal_ling.corpus._dutch_roots import features_of, lemma_of, tag_of
from skcausal_ling.corpus._errors import Malformed
from skcausal_ling.corpus._layout import Layout
from skcausal_ling.corpus._metadata import Carried, Notes

MAX_DEPTH = 200

_LANDMARK = re.compile(rb"\0[^\n]*|<alpino_ds(?=[\s>])|</alpino_ds\s*>")
# Which daughter heads a phrase, best first.
_HEAD_RANK = {rel: i for i, rel in enumerate(["hd", "cmp", "rhd", "whd", "crd", "nucl"])}


class _BadTree(Exception):
    """Well-formed XML that is not an Alpino tree."""


def read_alpino(data: bytes, layout: Layout) -> Chunk:
    """Read any number of ``<alpino_ds>`` elements. What lies between them is not parsed."""
    fields: dict[str, list] = defaultdict(list)
    notes: Carried = []
    starts = [0]
    offsets: list[int] = []
    secondary: list[tuple[int, int, str]] = []
    for offset, xml in _documents(data):
        if xml.startswith(b"\0"):
            notes.append((len(offsets), xml.decode()))
            continue
        try:
            root = ElementTree.fromstring(xml.decode(layout.encoding))
            tree = _Tree(root)
        except ElementTree.ParseError as error:
            line = data.count(b"\n", 0, offset) + error.position[0] - 1
            raise Malformed(line, f"the XML is malformed: {ErrorString(error.code)}") from None
        except (_BadTree, UnicodeError, LookupError) as error:
            raise Malformed(data.count(b"\n", 0, offset), str(error)) from None
        if not tree.words:
            continue
        for name, values in tree.columns().items():
            fields[name] += values
        secondary += [(starts[-1] + d, starts[-1] + h, rel) for d, h, rel in tree.secondary]
        notes += [(len(offsets), f"# {key} = {value}") for key, value in _metadata(root) if value]
        offsets.append(offset)
        starts.append(starts[-1] + len(tree.words))

    heads = np.array(fields.pop("head", []), np.int32)
    dependents, governors = (np.array([edge[i] for edge in secondary], np.int32) for i in (0, 1))
    edges = Edges(dependents, governors, Column.encode([rel for _, _, rel in secondary]))
    columns = {name: Column.encode(values) for name, values in fields.items()}
    try:
        return assemble(columns, np.array(starts), Notes.of(notes), heads, edges)
    except Malformed as fault:
        offset = offsets[np.searchsorted(starts, fault.position, "right") - 1]
        raise Malformed(data.count(b"\n", 0, offset), fault.cause) from None


def _documents(data: bytes) -> Iterator[tuple[int, bytes]]:
    """Yield each file mark and each ``<alpino_ds>`` element, with its offset."""
    opened = None
    for mark in _LANDMARK.finditer(data):
        closes = mark[0].startswith(b"</")
        if closes and opened is not None:
            yield opened, data[opened : mark.end()]
            opened = None
        elif closes:
            raise Malformed(data.count(b"\n", 0, mark.start()), "</alpino_ds> was never opened")
        elif opened is not None:
            break
        elif mark[0].startswith(b"<"):
            opened = mark.start()
        else:
            yield mark.start(), mark[0]
    if opened is not None:
        raise Malformed(data.count(b"\n", 0, opened), "<alpino_ds> is never closed")


def _metadata(root: Element) -> Iterator[tuple[str, str | None]]:
    sentence = root.find("sentence")
    yield "sent_id", root.get("id")
    if sentence is not None:
        yield "sent_id", sentence.get("sentid")
        yield "text", sentence.text
    for meta in root.iterfind("metadata/meta"):
        yield meta.get("name", ""), meta.get("value")


def _lemma_from_root(node: Element) -> str:
    form, root = node.attrib["word"], node.get("root")
    return lemma_of(form, root, node.get("pos", "")) if root else form


class _Tree:
    """The dependencies of one sentence. Words are numbered from 0 in the order of the text."""

    def __init__(self, root: Element) -> None:
        try:
            leaves = (node for node in root.iter("node") if "word" in node.attrib)
            self.words = sorted(leaves, key=lambda node: int(node.attrib["begin"]))
        except (KeyError, ValueError):
            raise _BadTree("a word's <node> has no whole number as its 'begin'") from None
        self.number = {node: i for i, node in enumerate(self.words)}
        self.lemmas = [node.get("lemma") or _lemma_from_root(node) for node in self.words]
        self.units = self.lemmas.copy()
        self.heads = [0] * len(self.words)
        self.relations = ["root"] * len(self.words)
        self.categories = [""] * len(self.words)
        self.secondary: list[tuple[int, int, str]] = []
        self._indexed: dict[str | None, int] = {}
        # Edges that touch an empty node name it by its index until every index is known.
        self._deferred: list[tuple[int | str, int | str, str]] = []
        for top in root.iterfind("node"):
            self._head_of(top, 0)
        for dependent, head, relation in self._deferred:
            self._attach_deferred(dependent, head, relation)

    def columns(self) -> dict[str, list]:
        tags, features = [""] * len(self.words), [""] * len(self.words)
        for i, node in enumerate(self.words):
            if "postag" not in node.attrib:
                form, pos = node.attrib["word"], node.get("pos", "")
                tags[i] = tag_of(self.lemmas[i], pos)
                features[i] = features_of(form, self.lemmas[i], pos, self.categories[i])
        return {
            "upos": tags,
            "feats": features,
            "form": [node.attrib["word"] for node in self.words],
            "lemma": self.lemmas,
            "xpos": [node.get("postag") or node.get("pos", "") for node in self.words],
            "deprel": self.relations,
            "head": self.heads,
            "cat": self.categories,
            "mwu": self.units,
        }

    def _head_of(self, node: Element, depth: int) -> int | str | None:
        """Attach all within ``node``; return its head word, or the index that stands for it."""
        head: int | str | None = self.number.get(node)
        if len(node):
            if depth > MAX_DEPTH:
                raise _BadTree(f"the tree is nested more than {MAX_DEPTH} levels deep")
            found = [(d, self._head_of(d, depth + 1)) for d in node if d.tag == "node"]
            daughters = [(d, word) for d, word in found if word is not None]
            if daughters:
                head = self._join(node, daughters)
        if isinstance(head, int):
            self._indexed[node.get("index")] = head
        return node.get("index") if head is None else head

    def _join(self, phrase: Element, daughters: list[tuple[Element, int | str]]) -> int | str:
        def rank(daughter: tuple[Element, int | str]) -> tuple[int, bool]:
            node = daughter[0]
            is_punctuation = node.get("pos") == "punct" or node.get("pt") == "let"
            return _HEAD_RANK.get(node.get("rel", ""), len(_HEAD_RANK)), is_punctuation

        chosen, head = min(daughters, key=rank)
        for daughter in daughters:
            node, word = daughter
            if node is chosen:
                continue
            relation = node.get("rel", "dep")
            if relation == "--":
                relation = "punct" if rank(daughter)[1] else "dp"
            if isinstance(word, int) and isinstance(head, int):
                self.heads[word], self.relations[word] = head + 1, relation
            else:
                self._deferred.append((word, head, relation))
        if isinstance(head, int):
            category = phrase.get("cat", "")
            if category != "top":
                self.categories[head] = category
            if category == "mwu":
                parts = [self.lemmas[word] for _, word in daughters if isinstance(word, int)]
                self.units[head] = " ".join(parts)
        return head

    def _attach_deferred(self, dependent: int | str, head: int | str, relation: str) -> None:
        word, governor = (
            self._indexed.get(x) if isinstance(x, str) else x for x in (dependent, head)
        )
        if word is None or governor is None or word == governor:
            return
        if isinstance(dependent, int) and not self._dominates(word, governor):
            # The word's own head was elided (gapping), so its antecedent is the only head it has.
            self.heads[word], self.relations[word] = governor + 1, relation
        else:
            self.secondary.append((word, governor, relation))

    def _dominates(self, word: int, other: int) -> bool:
        while other >= 0 and other != word:
            other = self.heads[other] - 1
        return other == word
