"""Reading files into cached shards, and the index that lists a corpus's shards in order.

Files are grouped into units: one large file, or a pack of small ones. A unit whose files have
not changed is known by its record. Any other is read again, but of its shards, which are named
by their text, only the missing ones are parsed.
"""

import copy
import fnmatch
import json
import warnings
import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, groupby
from operator import itemgetter

import pyarrow as pa

from skcausal_ling._progress import progress
from skcausal_ling.corpus._cache import Cache, content_key, pack, unpack
from skcausal_ling.corpus._chunk import Chunk
from skcausal_ling.corpus._files import File, wait_until_settled
from skcausal_ling.corpus._layout import PROSE, Options
from skcausal_ling.corpus._metadata import Carried, carry
from skcausal_ling.corpus._parallel import parallel_map
from skcausal_ling.corpus._pieces import Piece, batches, join, parse
from skcausal_ling.corpus._schemes import (
    LABELS,
    NAMES,
    TRANSLATED,
    USABLE,
    schemes_of,
    universal_part,
)

# Opening a file costs about as much as parsing this many bytes.
_FILE_OVERHEAD = 4096


class MissingShard(Exception):
    """A shard that the index lists is gone from the cache, or damaged."""


@dataclass(frozen=True)
class Summary:
    """What is known of a shard without loading it."""

    key: str
    format: str
    n_words: int
    n_sentences: int
    tags: dict[str, int]
    fine_tags: dict[str, int]
    relations: dict[str, int]
    open_notes: Carried
    has_lemmas: bool

    @classmethod
    def of(cls, chunk: Chunk, key: str, format: str) -> "Summary":
        """Summarise a chunk."""
        relations = chunk["deprel"].counts() if chunk.head_ids.any() else {}
        tags = chunk["upos"].counts(), chunk["xpos"].counts()
        open_notes = chunk.notes.still_open()
        has_lemmas = chunk["lemma"] is not chunk["form"]
        sizes = len(chunk), chunk.n_sentences
        return cls(key, format, *sizes, *tags, relations, open_notes, has_lemmas)


Stored = tuple[Summary, pa.Buffer | None]
"""A shard's summary, with its bytes if they are not in the cache."""


@dataclass(frozen=True)
class Shard:
    """All that a worker needs to load one chunk."""

    key: str
    payload: pa.Buffer | None
    carried: Carried
    scheme: str | None
    dropped: tuple[int, ...] = ()
    as_ud: bool = False

    @property
    def chunk_key(self) -> str:
        """The key of the chunk that :meth:`load` returns."""
        return content_key(self.key, self.carried, self.dropped, self.as_ud)

    def load(self, cache: Cache) -> Chunk:
        """Return the chunk, with what it inherits from the rest of the corpus."""
        payload = self.payload or cache.read(f"{self.key}.shard")
        if payload is None:
            raise MissingShard(self.key)
        chunk = Chunk.from_arrays(unpack(payload)).after(self.carried)
        chunk = replace(chunk, scheme=self.scheme, key=self.chunk_key)
        chunk = chunk.without(self.dropped) if self.dropped else chunk
        return chunk.as_ud() if self.as_ud else chunk


class Index:
    """The shards of one state of a corpus, and their totals."""

    def __init__(self, stored: list[Stored]) -> None:
        summaries = [summary for summary, _ in stored]
        self.key = content_key([summary.key for summary in summaries])
        self.set_totals(summaries)
        schemes = {
            format: schemes_of(_total(s.relations for s in summaries if s.format == format))
            for format in {summary.format for summary in summaries}
        }
        self.schemes = set(chain.from_iterable(schemes.values()))
        self.n_left_out = 0
        self.shards: list[Shard] = []
        carried: Carried = []
        for summary, payload in stored:
            if summary.n_words:
                # Translation leaves UD 2 alone, so a mixture goes by the scheme that needs it.
                found = schemes[summary.format]
                scheme = next(chain((s for s in TRANSLATED if s in found), found), None)
                self.shards.append(Shard(summary.key, payload, carried, scheme))
            carried = carry(carried + summary.open_notes, summary.n_sentences)

    def set_totals(self, summaries: list[Summary]) -> None:
        """Add up the shards' words, sentences, tags and relations."""
        self.n_words = sum(summary.n_words for summary in summaries)
        self.n_sentences = sum(summary.n_sentences for summary in summaries)
        self.has_lemmas = any(summary.has_lemmas for summary in summaries)
        self.tags = _total(summary.tags for summary in summaries)
        self.fine_tags = _total(summary.fine_tags for summary in summaries)
        self.relations = _total(summary.relations for summary in summaries)

    @property
    def is_translatable(self) -> bool:
        """Whether there is a parse, and all of it is in UD or Alpino or can be put in UD."""
        return set() < self.schemes <= set(USABLE)

    def require(self, annotation: str, user: str) -> None:
        """Raise unless the corpus has ``"tags"``, a ``"parse"``, or one in ``"ud"`` or Alpino."""
        if not (self.tags if annotation == "tags" else self.relations):
            lacks = "known part-of-speech tags" if annotation == "tags" else "dependency parse"
            raise ValueError(
                f"{user} needs a corpus with annotation, but this one has no {lacks}. Annotate it "
                "with `skcausal-ling parse` (spaCy), or name its columns with columns=."
            )
        for scheme in sorted(self.schemes.difference(USABLE)) if annotation == "ud" else ():
            raise ValueError(
                f"{user} needs a parse in Universal Dependencies (UD), spaCy's English labels or "
                f"Alpino's, but {'part of ' * (len(self.schemes) > 1)}this corpus follows "
                f"{NAMES[scheme]}, which cannot be translated. Parse it with a model trained on "
                f"UD, or ask for its own relations: {', '.join(list(self.relations)[:40])}."
            )

    def is_own(self, relations: Collection[str]) -> bool:
        """Tell whether these relations are meant as the corpus has them, and not as in UD 2.

        They are if the corpus has them all, or if it has one that UD 2 lacks. Names may hold
        ``*``.
        """
        found = {name for name in relations if fnmatch.filter(self.relations, name)}
        if not self.is_translatable:  # Such a scheme may share a few names with UD, as det.
            return not any(_is_ud(name) for name in set(relations) - found)
        if not all(map(_is_ud, found)):
            return True
        return bool(found) and found == set(relations) and len(self.schemes) == 1

    def as_ud(self) -> "Index":
        """Return the index of the same shards, which translate their trees when loaded."""
        index = copy.copy(self)
        index.key = content_key(self.key, "ud")
        index.schemes = {"ud" if scheme in TRANSLATED else scheme for scheme in self.schemes}
        index.shards = [replace(shard, as_ud=True) for shard in self.shards]
        return index


def _is_ud(relation: str) -> bool:
    return bool(fnmatch.filter([*LABELS["ud"], "root", "punct"], universal_part(relation)))


def _total(counts: Iterable[dict[str, int]]) -> dict[str, int]:
    total: Counter[str] = Counter()
    for part in counts:
        total.update(part)
    return dict(total.most_common())


def read_files(
    files: list[File], options: Options, cache: Cache, n_jobs: int | None, verify: bool
) -> Index:
    """Index the files, reading those that the cache lacks. ``verify`` checks every shard too."""
    units = {content_key(unit, options): unit for unit in _units(files, options.chunk_size)}
    stored = {key: _recall(key, cache, verify) for key in units}
    if None in stored.values():
        with cache.locked(content_key(list(units))) as writable:
            # Another process may have done the work while this one waited.
            stored = {key: known or _recall(key, cache, verify) for key, known in stored.items()}
            missing = {key: units[key] for key, known in stored.items() if known is None}
            stored |= _read_units(missing, options, writable, n_jobs) if missing else {}
            for key, unit in stored.items():  # The whole corpus is in use, not only its new part.
                for name in [f"{key}.index", *(f"{s.key}.shard" for s, _ in unit or ())]:
                    cache.touch(name)
    shards = [shard for unit in stored.values() for shard in unit or ()]
    if any(payload is not None for _, payload in shards):
        cache.warn_unwritable()
    formats = {summary.format for summary, _ in shards if summary.n_words}
    if formats & set(PROSE) and formats - {*PROSE, "tei", "leipzig"}:
        warnings.warn(
            "Some files of this annotated corpus were read as running text, and are counted with "
            "it. If they are notes or unparsed copies, name the others, as in 'folder/*.conllu'.",
            stacklevel=2,
        )
    return Index(shards)


def _units(files: list[File], chunk_size: int) -> Iterator[list[File]]:
    """Pack small files. Their names decide where packs end, so an edit leaves other packs be."""
    unit: list[File] = []
    total = 0
    for file in files:
        weight = file.weight + _FILE_OVERHEAD
        if unit and total + weight > chunk_size:
            yield unit
            unit, total = [], 0
        unit.append(file)
        total += weight
        if zlib.crc32(file.name.encode(errors="replace")) / 2**32 < weight / chunk_size:
            yield unit
            unit, total = [], 0
    if unit:
        yield unit


def _recall(key: str, cache: Cache, verify: bool) -> list[Stored] | None:
    record = cache.read(f"{key}.index")
    if record is None:
        return None
    summaries = [Summary(**fields) for fields in json.loads(record.to_pybytes())]
    if verify and any(cache.read(f"{summary.key}.shard") is None for summary in summaries):
        return None
    return [(summary, None) for summary in summaries]


@dataclass(frozen=True)
class _Task:
    """Files for a worker to read whole, or one batch of a file too large for that."""

    unit: str
    files: list[File]
    batch: list[Piece] | None = None


def _read_units(
    units: dict[str, list[File]], options: Options, cache: Cache, n_jobs: int | None
) -> dict[str, list[Stored]]:
    def tasks() -> Iterator[_Task]:
        for key, files in units.items():
            if files[0].weight > options.chunk_size:
                yield from (_Task(key, [], batch) for batch in batches(files, options))
            else:
                yield _Task(key, files)

    files = list(chain.from_iterable(units.values()))
    wait_until_settled(files)
    n_tasks = sum(unit[0].weight // options.chunk_size + 1 for unit in units.values())
    work = partial(_run, options=options, cache=cache)
    prefer = "processes" if n_tasks > 1 and _is_xml(files[0], options) else "threads"
    stored: dict[str, list[Stored]] = {key: [] for key in units}
    with closing(parallel_map(work, tasks(), n_jobs, prefer)) as results:
        for key, parts in groupby(progress(results, "Reading", n_tasks), itemgetter(0)):
            stored[key] = [shard for _, shards in parts for shard in shards]
            for file in units[key]:
                if File.at(file.path, file.name) != file:
                    raise OSError(f"{file.path} changed while it was being read. Try again.")
            if all(payload is None for _, payload in stored[key]):
                record = json.dumps([vars(summary) for summary, _ in stored[key]])
                cache.write(f"{key}.index", record.encode())
    return stored


def _is_xml(file: File, options: Options) -> bool:
    """XML trees are walked in Python, which threads cannot share."""
    first = next(batches([file], replace(options, chunk_size=2**14)), None)
    return first is not None and first[0].layout.format in ("alpino", "tei")


def _run(task: _Task, options: Options, cache: Cache) -> tuple[str, list[Stored]]:
    todo = [task.batch] if task.batch else batches(task.files, options)
    return task.unit, [_shard(batch, options, cache) for batch in todo]


def _shard(batch: list[Piece], options: Options, cache: Cache) -> Stored:
    data, layout = join(batch, options), batch[0].layout
    key = content_key(layout, data)
    payload = cache.read(f"{key}.shard")
    if payload is not None:
        return Summary.of(Chunk.from_arrays(unpack(payload)), key, layout.format), None
    chunk = parse(batch, data, options)
    payload = pack(chunk.to_arrays())
    written = cache.write(f"{key}.shard", payload)
    return Summary.of(chunk, key, layout.format), None if written else payload


def index_chunks(chunks: Iterable[Chunk]) -> Index:
    """Index chunks that have no file behind them, and so stay in memory."""
    stored: list[Stored] = []
    for chunk in chunks:
        payload = pack(chunk.to_arrays())
        stored.append((Summary.of(chunk, content_key(payload), "memory"), payload))
    return Index(stored)
