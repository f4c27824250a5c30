"""Sentence and document metadata, kept as the lines that stated it and read on demand.

A note is a comment (``# key = value``), a structure tag (``<text id="a">``) or the start of a
file. Notes about a file, document, paragraph or element last beyond their sentence, so those
still in force at the end of one chunk are carried to the front of the next.
"""

import html
import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skcausal_ling.corpus._column import STRING

FILE_MARK = "\0"
_DOCUMENT_COMMENTS = ("newdoc", "newpar", "meta::")
_LASTING = rf"^(\x00|#\s*({'|'.join(_DOCUMENT_COMMENTS)})|</?([^s/]|s[^\s>/]))"
_TAG = re.compile(r"<(/?)([^\s>/]*)")
_ATTRIBUTE = re.compile(r"""(?<=\s)([^\s=]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+))""")
_SUFFIXES = re.compile(r"(\.p\.\d+\.s\.\d+)?(\.\w+)?(\.(gz|bz2|xz|dz))?$")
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

    If sentences have been taken out of the chunk, ``kept`` has the old index of each other one.
    """

    sentences: np.ndarray
    lines: pa.Array
    kept: np.ndarray | None = None

    @classmethod
    def of(cls, notes: Carried) -> "Notes":
        """Collect (sentence, line) pairs."""
        sentences = np.array([sentence for sentence, _ in notes], np.int64)
        return cls(sentences, pa.array([line for _, line in notes], STRING))

    def after(self, carried: Carried) -> "Notes":
        """Put the notes carried over from earlier chunks (at indices up to 0) in front."""
        earlier = Notes.of(carried)
        sentences = np.concatenate([earlier.sentences, self.sentences])
        return Notes(sentences, pa.concat_arrays([earlier.lines, self.lines]))

    def still_open(self) -> Carried:
        """Return the notes that bear on later chunks."""
        return latest(self._select(self._lasting()))

    def records(self, sentences: np.ndarray) -> list[dict[str, str]]:
        """Return the metadata of each of these sentences, which are in ascending order."""
        sentences = sentences if self.kept is None else self.kept[sentences]
        needed = self._lasting() | np.isin(self.sentences, sentences)
        for start in ("# newdoc id", "# newpar id"):  # Only the last before a sentence matters.
            alike = np.flatnonzero(pc.starts_with(self.lines, start).to_numpy(zero_copy_only=False))
            following = np.searchsorted(sentences, self.sentences[alike])
            needed[alike[:-1][np.diff(following) == 0]] = False
        notes = self._select(needed)
        notes.reverse()
        scope, records = _Scope(), []
        for sentence in sentences.tolist():
            while notes and notes[-1][0] <= sentence:
                scope.read(*notes.pop())
            records.append(scope.close_sentence(sentence))
        return records

    def _lasting(self) -> np.ndarray:
        return pc.match_substring_regex(self.lines, _LASTING).to_numpy(zero_copy_only=False)

    def _select(self, mask: np.ndarray) -> Carried:
        lines = self.lines.take(np.flatnonzero(mask)).to_pylist()
        return list(zip(self.sentences[mask].tolist(), lines, strict=True))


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


class _Scope:
    """The metadata in force while walking through the notes."""

    def __init__(self) -> None:
        self._start_file(0, "")

    def _start_file(self, sentence: int, name: str) -> None:
        self.file, self.stem, self.first = name, _SUFFIXES.sub("", name, count=1), sentence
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
            if name == "s":
                self.sentence |= attributes
            elif tag[1] or line.endswith("/>"):
                self.elements.pop(name, None)
            elif name[:1].isalpha():
                self.elements[name] = attributes
        else:
            key, has_value, value = line[1:].partition("=")
            key, value = "_".join(key.split()), value.strip()
            if key in ("newdoc", "newdoc_id"):
                self.document = {"newdoc_id": value or self._number(sentence)}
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
            if key := next((key for key in keys if key in record), None):
                record[name] = record.pop(key)
        record.setdefault("sent_id", self._number(sentence))
        record.setdefault("document", self.stem or self._number(sentence))
        record["file"] = self.file
        return record

    def _number(self, sentence: int) -> str:
        number = sentence - self.first + 1
        return f"{self.stem}-{number}" if self.stem else str(number)
