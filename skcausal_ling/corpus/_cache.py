"""The cache folder: named arrays under content keys, checksummed and written atomically."""

import os
import re
import shutil
import uuid
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
from filelock import FileLock
from platformdirs import user_cache_path
from xxhash import xxh3_64_digest, xxh3_128

from skcausal_ling import __version__
from skcausal_ling.corpus._column import POOL

# Part of every key: raise it when what is read or counted changes.
_REVISION = f"{__version__}/8"
# Release 0.1.0 had keys of 40 digits.
_OWN_NAME = re.compile(r"[0-9a-f]{32}([0-9a-f]{8})?\.(shard|index|counts|vectors|lock|partial)")
DEFAULT_LIMIT_GB = 10
_CHECKSUM_SIZE = 8

Folder = str | os.PathLike[str]


def content_key(*parts: object) -> str:
    """Hash bytes, and the ``repr`` of anything else."""
    digest = xxh3_128(_REVISION.encode())
    for part in parts:
        data = part if isinstance(part, bytes | pa.Buffer) else ascii(part).encode()
        digest.update(b"%d:" % len(data))
        digest.update(data)
    return digest.hexdigest()


def pack(arrays: dict[str, np.ndarray | pa.Array]) -> pa.Buffer:
    """Serialise arrays of any lengths as one row of Arrow lists."""
    lists = {name: pa.LargeListArray.from_arrays([0, len(a)], a) for name, a in arrays.items()}
    batch = pa.record_batch(lists)
    size = pa.ipc.get_record_batch_size(batch) + batch.schema.serialize().size + 64
    payload = pa.allocate_buffer(size, POOL)
    sink = pa.FixedSizeBufferWriter(payload)
    with pa.ipc.new_stream(sink, batch.schema) as writer:
        writer.write(batch)
    return payload[: sink.tell()]


def unpack(payload: pa.Buffer) -> dict:
    """Undo :func:`pack` without copying: numbers come back in numpy, strings in Arrow."""
    batch = pa.ipc.open_stream(payload).read_next_batch()
    arrays = zip(batch.schema.names, (column.values for column in batch.columns), strict=True)
    return {name: a if pa.types.is_large_string(a.type) else a.to_numpy() for name, a in arrays}


@dataclass(frozen=True)
class Cache:
    """A cache folder, or none. It can be written to only inside :meth:`locked`."""

    folder: Path | None
    scratch: Path | None = None

    @classmethod
    def at(cls, folder: Folder | bool | None) -> "Cache":
        """Resolve a ``cache`` parameter."""
        if folder is False:
            return cls(None)
        if folder is None or folder is True:
            default = user_cache_path("skcausal_ling", appauthor=False)
            folder = os.environ.get("SKCAUSAL_LING_CACHE") or default
        return cls(Path(folder).expanduser().absolute())

    def read(self, name: str) -> pa.Buffer | None:
        """Return an entry, or None if it is absent or fails its checksum."""
        if self.folder is None:
            return None
        try:
            with pa.OSFile(str(self.folder / name), memory_pool=POOL) as file:
                data = file.read_buffer()
        except OSError:
            return None
        if len(data) <= _CHECKSUM_SIZE:
            return None
        payload = data[: len(data) - _CHECKSUM_SIZE]
        self.touch(name)
        return payload if xxh3_64_digest(payload) == data[len(payload) :].to_pybytes() else None

    def touch(self, name: str) -> None:
        """Note that an entry was used just now."""
        if self.folder is not None:
            with suppress(OSError):
                os.utime(self.folder / name)

    def write(self, name: str, payload: pa.Buffer | bytes) -> bool:
        """Store an entry, and tell whether the disk took it."""
        if self.folder is None or self.scratch is None:
            return False
        draft = self.scratch / uuid.uuid4().hex
        try:
            with draft.open("wb") as file:
                file.write(payload)
                file.write(xxh3_64_digest(payload))
            draft.replace(self.folder / name)
        except OSError:
            with suppress(OSError):
                draft.unlink()
            return False
        return True

    @contextmanager
    def locked(self, key: str) -> Iterator["Cache"]:
        """Wait for other processes doing the job ``key``, and yield a cache to write to.

        Drafts go to a folder of the job's own, which leaves with the job or, if that is killed,
        with its next run. When the job ends, the cache is brought within its size limit.
        """
        with ExitStack() as stack:
            writable = self
            if self.folder is not None:
                scratch = self.folder / f"{key}.partial"
                with suppress(OSError):  # Then writes fail, and the writer says so.
                    self.folder.mkdir(parents=True, exist_ok=True)
                    stack.enter_context(FileLock(self.folder / f"{key}.lock"))
                    stack.callback(shutil.rmtree, scratch, ignore_errors=True)
                    scratch.mkdir(exist_ok=True)
                    os.utime(scratch)  # The job's start, by the clock of the file system.
                    stack.callback(_trim, self.folder, _limit(), scratch.stat().st_mtime_ns)
                    writable = replace(self, scratch=scratch)
            yield writable

    def obtain(
        self, key: str, kind: str, make: Callable[["Cache"], pa.Buffer | bytes]
    ) -> pa.Buffer:
        """Return an entry. If need be make it, while other processes wait for the result.

        ``make`` is given a cache for its intermediate results, which goes when it is done.
        """
        name = f"{key}.{kind}"
        payload = self.read(name)
        if payload is None:
            with self.locked(key) as writable:
                payload = self.read(name)
                if payload is None:
                    payload = make(Cache(writable.scratch, writable.scratch))
                    if not writable.write(name, payload):
                        self.warn_unwritable()
        return payload

    def warn_unwritable(self) -> None:
        """Say that results stay in memory, unless no cache was wanted."""
        if self.folder is not None:
            warnings.warn(
                f"The cache folder {self.folder} is full or cannot be written to, so results are "
                "kept in memory. Choose another with Corpus(cache=...) or SKCAUSAL_LING_CACHE.",
                stacklevel=2,
            )


def _limit() -> float:
    """Return how many bytes a cache folder may hold."""
    text = os.environ.get("SKCAUSAL_LING_CACHE_GB") or str(DEFAULT_LIMIT_GB)
    with suppress(ValueError):
        if float(text) >= 0:
            return float(text) * 1e9
    raise ValueError(f"SKCAUSAL_LING_CACHE_GB must be a number of gigabytes, got {text!r}.")


def _trim(folder: Path, limit: float, spared_since: int) -> None:
    """Remove the entries that were used longest ago, until the folder is within its limit.

    What the last job used stays, or a corpus above the limit would be read again at every step.
    """
    entries = []
    for path in _entries(folder):
        with suppress(OSError):
            if path.suffix not in (".lock", ".partial"):
                stat = path.stat()
                entries.append((stat.st_mtime_ns, stat.st_size, path))
    excess = sum(size for _, size, _ in entries) - limit
    for used, size, path in sorted(entries):
        if excess <= 0 or used >= spared_since:
            break
        with suppress(OSError):
            path.unlink()
            excess -= size


def is_cache_file(name: str) -> bool:
    """Tell whether the library gives this name to a file or folder of its cache."""
    return _OWN_NAME.fullmatch(name) is not None


def _entries(cache: Folder | bool | None) -> list[Path]:
    folder = Cache.at(cache).folder
    return [path for path in folder.glob("*") if is_cache_file(path.name)] if folder else []


def cache_size(cache: Folder | bool | None = None) -> int:
    """Return the bytes that the library holds in a cache folder.

    Parameters
    ----------
    cache : path, optional
        The folder, as given to :class:`Corpus`. By default the default one.

    Examples
    --------
    >>> cache_size("no such folder")
    0
    """
    size = 0
    for entry in _entries(cache):
        for path in entry.glob("*") if entry.is_dir() else [entry]:
            with suppress(FileNotFoundError):
                size += path.stat().st_size
    return size


def clear_cache(cache: Folder | bool | None = None) -> None:
    """Remove what the library wrote to a cache folder, and nothing else.

    Parameters
    ----------
    cache : path, optional
        The folder, as given to :class:`Corpus`. By default the default one.

    Examples
    --------
    >>> clear_cache("no such folder")
    """
    for entry in _entries(cache):
        if entry.is_dir():
            shutil.rmtree(entry, ignore_errors=True)
        else:
            entry.unlink(missing_ok=True)
