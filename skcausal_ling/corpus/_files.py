"""Finding a corpus's files, and opening them whether compressed, archived or plain."""

import bz2
import glob
import gzip
import io
import lzma
import os
import re
import tarfile
import time
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import IO, Any, NamedTuple

from skcausal_ling.corpus._cache import is_cache_file
from skcausal_ling.corpus._errors import CorpusFormatError

MAX_EXPANSION = 200
FREE_EXPANSION = 128 * 2**20

_DECOMPRESSORS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ\x00": lzma.open,
    **{b"BZh%d1AY&SY" % level: bz2.open for level in range(1, 10)},
}
_COMPRESSED = re.compile(r"\.(gz|bz2|xz|dz|zip|tgz|tbz2?|txz)$", re.IGNORECASE)
_NOT_CORPUS = re.compile(
    r"(readme|licen[cs]e|copying|changelog|contributing|makefile)(\.\w+)?|stats\.xml"
    r"|.*\.(md|rst|pdf|docx?|rtf|odt|epub|xlsx?|csv|jsonl?|ya?ml|toml|cff|ini|log|html?|dtd|xsl"
    r"|rng|odd|css|index|db|sql|py|ipynb|r|sh|png|jpe?g|wav|mp3|bak)|.*~",
    re.IGNORECASE,
)
_LEIPZIG_LISTS = ("words", "sources", "meta", "inv_so", "inv_w", "co_n", "co_s", "sim_w_co")
_DAMAGE = (
    EOFError,
    OSError,
    NotImplementedError,
    lzma.LZMAError,
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
)


class File(NamedTuple):
    """A file, its name within the corpus, and the marks by which a change to it shows."""

    path: str
    name: str
    size: int
    modified: int
    changed: int
    inode: int

    @classmethod
    def at(cls, path: str, name: str) -> "File":
        """Look the file up."""
        stat = os.stat(path)
        return cls(path, name, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_ino)

    @property
    def weight(self) -> int:
        """About how many bytes of text the file holds."""
        return self.size * (6 if _COMPRESSED.search(self.name) else 1)


def list_files(sources: Sequence[str], folder: str, outside: str = "") -> list[File]:
    """Expand files, folders and globs from ``folder``, in a fixed order and each file once.

    Files in the folder ``outside`` are left out.
    """
    paths = list(dict.fromkeys(path for source in sources for path in _expand(source, folder)))
    if outside:
        paths = [path for path in paths if not os.path.realpath(path).startswith(outside)]
    # Names leave out the folder that all the paths share.
    start = os.path.commonprefix(paths).rfind(os.sep) + 1  # noqa: RUF071
    return [File.at(path, path[start:].replace(os.sep, "/")) for path in paths]


def _expand(source: str, folder: str) -> list[str]:
    pattern = os.path.expanduser(source)
    matches = [pattern]
    if not os.path.exists(os.path.join(folder, pattern)):
        matches = sorted(glob.glob(pattern, root_dir=folder, recursive=True))
        if pattern.endswith("*"):  # It names no kind of file, so it is as good as a folder.
            wanted = set(matches) - _second_copies(matches)
            matches = [m for m in matches if m in wanted and _is_corpus_file(os.path.basename(m))]
    found = [
        path
        for match in (os.path.abspath(os.path.join(folder, match)) for match in matches)
        for path in (_walk(match) if os.path.isdir(match) else [match])
    ]
    if not found:
        raise FileNotFoundError(f"No corpus files found at {source!r}.")
    return found


def _walk(folder: str, above: tuple[str, ...] = ()) -> Iterator[str]:
    real = os.path.realpath(folder)
    if real in above:
        return
    with os.scandir(folder) as scan:
        entries = {entry.name: entry for entry in scan}
    for name in sorted(entries.keys() - _second_copies(entries)):
        entry = entries[name]
        if entry.is_dir():
            if not _is_hidden(name):
                yield from _walk(entry.path, (*above, real))
        elif entry.is_file() and _is_corpus_file(name):
            yield entry.path


def _second_copies(names: Collection[str]) -> set[str]:
    """Companions, and the compressed files that have been unpacked beside themselves."""
    return _companions(names) | {f"{n}.{suffix}" for n in names for suffix in ("gz", "bz2", "xz")}


def _companions(names: Collection[str]) -> set[str]:
    """A treebank comes with its raw text, and a Leipzig corpus with lists: neither is counted."""
    raw = {name.rpartition(".conllu")[0] + ".txt" for name in names if ".conllu" in name}
    stems = [name.removesuffix("sentences.txt") for name in names if name.endswith("sentences.txt")]
    return raw | {f"{stem}{kind}.txt" for stem in stems for kind in _LEIPZIG_LISTS}


def _is_hidden(name: str) -> bool:
    return (name.startswith((".", "__MACOSX")) and name not in (".", "..")) or is_cache_file(name)


def _is_corpus_file(name: str) -> bool:
    parts = name.split("/")
    return not (any(map(_is_hidden, parts)) or _NOT_CORPUS.fullmatch(parts[-1]))


def wait_until_settled(files: Sequence[File]) -> None:
    """Let the clock tick past the last change, so that any later edit has a later time."""
    newest = max(file.changed for file in files)
    tick = 2.0 if newest % 10**9 == 0 else 0.02  # Some file systems keep only whole seconds.
    time.sleep(min(max(newest / 1e9 + tick - time.time(), 0), tick))


class Text(NamedTuple):
    """One text of a file: the file itself, or a member of an archive.

    ``read(n)`` gives UTF-8. ``seekable`` is the open file if its bytes are the text's.
    """

    name: str
    read: Callable[[int], bytes]
    seekable: IO[bytes] | None


def open_texts(file: File, encoding: str) -> Iterator[Text]:
    """Yield the texts of a file. Each can be read until the next is asked for."""
    expanded = 0

    def text(name: str, stream: IO[bytes]) -> Text:
        decoded = None if encoding == "utf-8" else io.TextIOWrapper(stream, encoding, newline="")

        def read(size: int) -> bytes:
            nonlocal expanded
            with _explained(name, encoding):
                data = stream.read(size) if decoded is None else decoded.read(size).encode()
            expanded += len(data)
            _check_expansion(file, expanded, raw.tell())
            return data

        return Text(name, read, raw if stream is raw and decoded is None else None)

    with open(file.path, "rb") as raw, _explained(file.name, encoding):
        stream = _decompressed(raw)
        start = stream.peek(512)
        if start.startswith(b"PK\x03\x04"):
            members = _zip_members(stream)
        elif start[257:263] in (b"ustar\0", b"ustar "):
            members = _tar_members(stream, file)
        else:
            yield text(file.name, stream)
            return
        for name, member in members:
            if _is_corpus_file(name):
                yield text(f"{file.name}/{name.removeprefix('./')}", _decompressed(member))


def _check_expansion(file: File, expanded: int, consumed: int) -> None:
    """Refuse a bomb as soon as its start shows where it is heading."""
    rate = expanded / max(consumed, 1)
    if rate > MAX_EXPANSION and min(rate * file.size, 16 * expanded) > FREE_EXPANSION:
        raise CorpusFormatError(
            f"{file.name} expands to more than {MAX_EXPANSION} times its size, which no real text "
            "does. If it is a corpus all the same, unpack it first."
        )


def _decompressed(stream: Any) -> Any:
    start = stream.peek(10)
    opener = next((f for magic, f in _DECOMPRESSORS.items() if start.startswith(magic)), None)
    return stream if opener is None else opener(stream)


def _zip_members(stream: IO[bytes]) -> Iterator[tuple[str, Any]]:
    with zipfile.ZipFile(stream) as archive:
        companions = _companions(archive.namelist())
        for info in archive.infolist():
            if info.flag_bits & 1:
                raise zipfile.BadZipFile(f"{info.filename} is encrypted")
            if not info.is_dir() and info.filename not in companions:
                with archive.open(info) as member:
                    yield info.filename, member


def _tar_members(stream: IO[bytes], file: File) -> Iterator[tuple[str, Any]]:
    def listing() -> Iterator[tarfile.TarInfo]:
        for info in archive:
            _check_expansion(file, info.offset_data + info.size, file.size)
            yield info

    with tarfile.open(fileobj=stream, mode="r:") as archive:
        # Looking ahead means decompressing twice, so it waits until there is a reason.
        companions = cache(lambda: _companions([info.name for info in listing()]))
        for info in listing():
            if info.isfile() and not (info.name.endswith(".txt") and info.name in companions()):
                yield info.name, archive.extractfile(info)
    stream.read(2**20)  # A decompressor checks its sum on reaching the end.


@contextmanager
def _explained(name: str, encoding: str) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        message = f"{name} is not {encoding} text ({error}). Pass its encoding as encoding=."
        raise CorpusFormatError(message) from None
    except _DAMAGE as error:
        raise CorpusFormatError(f"{name} is damaged or cut short: {error}") from None
