"""Sentence and document metadata, kept as the lines that stated it and read on demand.

A note is a comment (``# key = value``), a structure tag (``<text id="a">``) or the start of a
file. Notes about a file, document, paragraph or element last beyond their sentence, so those
still in force at the end of one chunk are carried to the front of the next.
"""

import html
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skcausal_ling.corpus._column import STRING, ranges

FILE_MARK = "\0"
_ID = "# sent_id = "
_DOCUMENT_COMMENTS = ("newdoc", "newpar", "meta::", "doc_id", "global.")
_LASTING = rf"^(\x00|#\s*({'|'.join(_DOCUMENT_COMMENTS)})|</?([^s/]|s[^\s>/]))"
_TAG = re.compile(r"<(/?)([^\s>/]*)")
_ATTRIBUTE = re.compile(r"""(?<=\s)([^\s=]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+))""")
_SUFFIXES = re.compile(r"(\.p\.\d+\.s\.\d+)?(\.[^\W\d]\w*)?(\.(gz|bz2|xz|dz))?$")
# Where each standard field is looked for, in order.
_FIELDS = {
    "sent_id": ("sent_id", "s_id", "sentence_id"),
    "document": ("document", "newdoc_id", "doc_id", "text_id", "article_id"),
    "speaker": ("speaker", "speaker_name", "speaker_who", "speaker_id", "u_who", "sp_who"),
}

Carried = list[tuple[int, str]]


@dataclass(frozen=True, eq=False)
class Notes:
    """Lines of metadata, each with the index of the sentence that follows it.

    ``lasting`` lists the lines that reach beyond their sentence, and ``carried`` has those of
    earlier chunks, at indices up to 0. If sentences have been taken out of the chunk, ``kept`` has
    the old index of each other one.
    """

    sentences: np.ndarray
    lines: pa.Array
    lasting: np.ndarray
    carried: Sequence[tuple[int, str]] = ()
    kept: np.ndarray | None = None

    @classmethod
    def read(cls, sentences: np.ndarray, lines: pa.Array) -> "Notes":
        """Collect lines, in the order of their sentences."""
        return cls(sentences, lines, np.flatnonzero(_found(lines, _LASTING)))

    @classmethod
    def of(cls, notes: Carried) -> "Notes":
        """Collect (sentence, line) pairs."""
        sentences = np.array([sentence for sentence, _ in notes], np.int64)
        return cls.read(sentences, pa.array([line for _, line in notes], STRING))

    def only(self, remains: np.ndarray) -> "Notes":
        """Renumber the sentences that remain, and drop the notes that are only about the others."""
        keep = np.append(remains, True)[self.sentences]
        keep[self.lasting] = True
        numbers = np.append(0, np.cumsum(remains))
        return self.read(numbers[self.sentences[keep]], self.lines.filter(keep))

    def still_open(self) -> Carried:
        """Return the notes that bear on later chunks."""
        return latest(self._select(self.lasting))

    def records(
        self, sentences: np.ndarray, keys: Collection[str] | None = None
    ) -> list[dict[str, str]]:
        """Return the metadata of each of these sentences, which are in ascending order.

        Given ``keys``, other fields may be left out, which is quicker.
        """
        sentences = sentences if self.kept is None else self.kept[sentences]
        starts = self.sentences.searchsorted(sentences)
        own = ranges(starts, self.sentences.searchsorted(sentences, "right") - starts)
        lines = np.union1d(own, self._in_force(sentences))
        if keys is not None:
            lines = lines[_found(self.lines.take(lines), _may_state(keys))]
        notes = self._select(lines)
        notes.reverse()
        scope, records = _Scope(), []
        for sentence in sentences.tolist():
            while notes and notes[-1][0] <= sentence:
                scope.read(*notes.pop())
            records.append(scope.close_sentence(sentence))
        return records

    def may_have_ids(self, ids: pa.Array, n_sentences: int) -> np.ndarray:
        """List the sentences, less those whose comment plainly gives another ``sent_id``.

        Leading zeros are ignored, and an id that may start with folders could be any.
        """
        lines = np.flatnonzero(pc.starts_with(self.lines, _ID).to_numpy(zero_copy_only=False))
        stated = pc.binary_replace_slice(self.lines.take(lines), 0, len(_ID), "")
        stated = pc.utf8_ltrim(pc.utf8_trim_whitespace(stated), "0")
        listed = pc.or_(pc.is_in(stated, pc.utf8_ltrim(ids, "0")), pc.match_substring(stated, "/"))
        owners = self.sentences[lines]
        others = np.setdiff1d(owners, owners[listed.to_numpy(zero_copy_only=False)])
        every = np.arange(n_sentences) if self.kept is None else self.kept
        return np.flatnonzero(~np.isin(every, others))

    def turning_points(self, key: str, n_sentences: int) -> np.ndarray:
        """List the sentences at which a field may differ from that of the sentence before."""
        every = np.arange(n_sentences) if self.kept is None else self.kept
        starts = [*(line for _, line in self.carried), *self.lines[:1].to_pylist()]
        if key == "sent_id" or (key == "document" and FILE_MARK in starts):
            return np.arange(n_sentences)  # These default to the number of the sentence.
        stating = _found(self.lines, _may_state([key]))
        passing = stating.copy()  # What these lines state ends with their sentence.
        passing[self.lasting] = False
        changes = np.concatenate([[0], self.sentences[stating], self.sentences[passing] + 1])
        points = np.unique(every.searchsorted(changes))
        return points[points < n_sentences]

    def _in_force(self, sentences: np.ndarray) -> np.ndarray:
        """The lasting lines, less the ids that another replaces before any of these sentences."""
        lines, needed = self.lines.take(self.lasting), np.ones(len(self.lasting), bool)
        for start in ("# newdoc id", "# newpar id"):
            alike = np.flatnonzero(pc.starts_with(lines, start).to_numpy(zero_copy_only=False))
            following = np.searchsorted(sentences, self.sentences[self.lasting[alike]])
            needed[alike[:-1][np.diff(following) == 0]] = False
        return self.lasting[needed]

    def _select(self, lines: np.ndarray) -> Carried:
        own = zip(self.sentences[lines].tolist(), self.lines.take(lines).to_pylist(), strict=True)
        return [*self.carried, *own]


def _found(lines: pa.Array, regex: str) -> np.ndarray:
    return pc.match_substring_regex(lines, regex).to_numpy(zero_copy_only=False)


def _may_state(keys: Collection[str]) -> str:
    """A regular expression for all lines but the comments that surely state other fields."""
    names = [name for key in keys for name in _FIELDS.get(key, [key])]
    # A key's own underscores cannot be told from the spaces that they replace.
    spelt = (re.sub(r"[^A-Za-z0-9]+", "[^A-Za-z0-9]+", name) for name in names)
    resets = "newdoc|newpar" if "newpar_id" in keys else "newdoc"
    return rf"^[^#]|^#[^A-Za-z0-9]*({resets}|({'|'.join(spelt)})[^A-Za-z0-9]*=)"


def latest(notes: Carried) -> Carried:
    """Keep, in order, the last note on each subject."""
    last: dict[str, tuple[int, str]] = {}
    for sentence, line in notes:
        if line.startswith(FILE_MARK):
            last.clear()
        tag = _TAG.match(line)
        subject = tag[2] if tag else line.partition("=")[0]
        last.pop(subject, None)
        last[subject] = sentence, line
    return list(last.values())


def carry(notes: Carried, n_sentences: int) -> Carried:
    """Return what the next chunk inherits, with the sentences counted back from its start."""
    return [(sentence - n_sentences, line) for sentence, line in latest(notes)]


def stem_of(name: str) -> str:
    """Return a file's name without its endings, which is the default name of its document."""
    return _SUFFIXES.sub("", name, count=1)


class _Scope:
    """The metadata in force while walking through the notes."""

    def __init__(self) -> None:
        self._start_file(0, "")

    def _start_file(self, sentence: int, name: str) -> None:
        self.file, self.stem, self.first = name, stem_of(name), sentence
        self.document: dict[str, str] = {}
        self.elements: dict[str, dict[str, str]] = {}
        self.sentence: dict[str, str] = {}

    def read(self, sentence: int, line: str) -> None:
        if line.startswith(FILE_MARK):
            self._start_file(sentence, line[1:])
        elif tag := _TAG.match(line):
            name = tag[2]
            attributes = {
                f"{name}_{key}": html.unescape("".join(values))
                for key, *values in _ATTRIBUTE.findall(line)
            }
            if name in ("s", "sentence"):
                self.sentence |= attributes
            elif tag[1] or line.endswith("/>"):
                self.elements.pop(name, None)
            elif name[:1].isalpha():
                self.elements[name] = attributes
        else:
            key, has_value, value = line[1:].partition("=")
            key, value = "_".join(key.split()), value.strip()
            if key in ("newdoc", "newdoc_id"):
                self.document = {k: v for k, v in self.document.items() if k.startswith("global.")}
                self.document["newdoc_id"] = value or self._number(sentence)
            elif key == "newpar":
                self.document.pop("newpar_id", None)
            elif has_value and key != "global.columns":
                lasting = key.startswith(_DOCUMENT_COMMENTS)
                (self.document if lasting else self.sentence)[key] = value

    def close_sentence(self, sentence: int) -> dict[str, str]:
        record = self.document.copy()
        for attributes in self.elements.values():
            record |= attributes
        record |= self.sentence
        self.sentence = {}
        for name, keys in _FIELDS.items():
            for key in keys:
                if key in record:
                    record[name] = record.pop(key)
                    break
        record.setdefault("sent_id", self._number(sentence))
        record.setdefault("document", self.stem or self._number(sentence))
        record["file"] = self.file
        return record

    def _number(self, sentence: int) -> str:
        number = sentence - self.first + 1
        return f"{self.stem}-{number}" if self.stem else str(number)
