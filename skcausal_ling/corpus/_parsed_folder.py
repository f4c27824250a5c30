"""The folder that `parse` writes, and which of its files are still to be made.

A file's first line has a hash of the text and model that it was made from, and a hash of its
other lines. The first tells whether it is up to date, the second whether a user has edited it.
"""

import json
import os
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from xxhash import xxh3_64_hexdigest as _hash

from skcausal_ling.corpus._files import list_files
from skcausal_ling.corpus._metadata import stem_of
from skcausal_ling.corpus._passages import Passage
from skcausal_ling.corpus._prose import break_sentences
from skcausal_ling.corpus._raw_texts import Texts

PART_CHARACTERS = 100_000
# spaCy's memory grows with the length of a text.
_MAX_PASSAGE = 20_000
# As much as fits, up to the end of a sentence or else of a word.
_FITTING = re.compile(
    "|".join(f".{{1,{_MAX_PASSAGE}}}{end}" for end in (r"(?:\n|$)", " ", "")), re.S
)
_STAMP = "# global.checksums = "
_LATER_PART = re.compile(r"\.part\d+(?=\.conllu$)")


@dataclass(frozen=True)
class Part:
    """A text, or a stretch of a long one, and the ``name`` of the file for its parse."""

    name: str
    passages: list[Passage]

    @property
    def size(self) -> int:
        return sum(len(passage.text) for passage in self.passages)

    @cached_property
    def key(self) -> str:
        return _hash(json.dumps(self.passages).encode())


def split_into_parts(texts: Texts) -> Iterator[Part]:
    """Cut texts into parts, and number each document's passages in their ``sent_id``."""
    taken: set[str] = set()
    n_passages: Counter[str] = Counter()
    for name, passages in texts:
        stem = _free_stem(name, taken)
        held: list[Passage] = []
        size, suffix, n_parts = 0, "", 1
        for passage in (short for long in passages for short in _shortened(long)):
            if size + len(passage.text) > PART_CHARACTERS and held:
                yield Part(f"{stem}{suffix}.conllu", held)
                n_parts += 1
                held, size, suffix = [], 0, f".part{n_parts:05}"
            n_passages[passage.document] += 1
            number = {"sent_id": f"{passage.document}-{n_passages[passage.document]}"}
            held.append(passage._replace(metadata=number | passage.metadata, words=()))
            size += len(passage.text)
        if held:
            yield Part(f"{stem}{suffix}.conllu", held)


def _free_stem(name: str, taken: set[str]) -> str:
    """A member of an archive may have any name, but its file must stay inside the folder."""
    steps = (re.sub(r'[\\:*?"<>|]', "_", step).lstrip(".") for step in stem_of(name).split("/"))
    stem = wanted = "/".join(filter(None, steps)) or "text"
    number = 1
    while stem.lower() in taken:
        number += 1
        stem = f"{wanted}-{number}"
    taken.add(stem.lower())
    return stem


def _shortened(passage: Passage) -> Iterator[Passage]:
    if len(passage.text) <= _MAX_PASSAGE:
        yield passage
        return
    metadata = {key: value for key, value in passage.metadata.items() if key != "sent_id"}
    for text in _FITTING.findall(break_sentences(passage.text)):
        if text.strip():
            yield Passage(passage.document, metadata, text.replace("\n", " ").strip())


class ParsedFolder:
    """The output of one model."""

    def __init__(self, path: Path, model: str, components: Sequence[str]) -> None:
        self._path, self._model, self._components = path, model, list(components)
        self._names: list[str] = []
        self._surplus: list[Path] = []

    def plan(self, parts: Iterable[Part]) -> dict[str, int]:
        """Return the sizes of the parts to be parsed, unless that would cost a user's work."""
        missing = {}
        for part in parts:
            self._names.append(part.name)
            if _stamp(self._path / part.name)[0] != self._source_key(part.key):
                missing[part.name] = part.size
        if not self._names:
            raise ValueError("There is no text to parse: the source is empty.")
        # A text that has become shorter leaves parts behind.
        names = set(self._names)
        for path in self._path.rglob("*.part*.conllu"):
            name = path.relative_to(self._path).as_posix()
            if name not in names and _LATER_PART.sub("", name) in names:
                self._surplus.append(path)
        for path in [*(self._path / name for name in missing), *self._surplus]:
            if path.exists() and _stamp(path)[1] != _hash(path.read_bytes().partition(b"\n")[2]):
                raise FileExistsError(
                    f"{path} would be replaced, but it has been edited or was not written by "
                    "parse. Move it away, or choose another output folder."
                )
        self._path.mkdir(parents=True, exist_ok=True)
        return missing

    def write(self, name: str, key: str, conllu: str) -> None:
        """Write a file whole or not at all."""
        path = self._path / name
        body = f"# global.parser = {self._model}\n{conllu}".encode()
        draft = path.with_name(f".{path.name}.partial")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(f"{_STAMP}{self._source_key(key)} {_hash(body)}\n".encode() + body)
            draft.replace(path)
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(path)) from None
        finally:
            draft.unlink(missing_ok=True)

    def finish(self) -> Path | list[Path]:
        """Remove outdated parts, and return the folder or, if it holds more, this run's files."""
        for path in self._surplus:
            path.unlink(missing_ok=True)
        own = [self._path / name for name in self._names]
        listed = {file.path for file in list_files([str(self._path)], os.getcwd())}
        if others := sorted(listed - set(map(os.path.abspath, own))):
            warnings.warn(
                f"{self._path} also holds {len(others):,} file(s) that are not from these texts, "
                f"such as {Path(others[0]).name}. They count too whenever that folder is read.",
                stacklevel=3,
            )
        return own if others or len(listed) != len(own) else self._path

    def _source_key(self, part_key: str) -> str:
        return _hash(json.dumps([part_key, self._model, self._components]).encode())


def _stamp(path: Path) -> tuple[str, str]:
    """Return the two hashes of a file's first line; empty ones if there are none."""
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            line = file.readline(200)
    except FileNotFoundError:
        return "", ""
    source, _, body = line.removeprefix(_STAMP).strip().partition(" ")
    return source, body
