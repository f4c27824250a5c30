"""The handle on a corpus."""

import codecs
import copy
import io
import os
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from functools import partial
from itertools import chain, islice
from numbers import Integral
from typing import Any, Self, TypeVar

from skcausal_ling._progress import progress
from skcausal_ling._recent import Recent
from skcausal_ling.corpus._cache import Cache, Folder, cache_size, clear_cache
from skcausal_ling.corpus._chunk import Chunk
from skcausal_ling.corpus._exclusion import Exclusion
from skcausal_ling.corpus._files import File, Text, list_files
from skcausal_ling.corpus._index import Index, MissingShard, Shard, index_chunks, read_files
from skcausal_ling.corpus._layout import FORMATS, Options
from skcausal_ling.corpus._memory import describe, to_chunks
from skcausal_ling.corpus._parallel import parallel_map
from skcausal_ling.corpus._pieces import cut, join, parse
from skcausal_ling.corpus._spacy import spacy_chunks

T = TypeVar("T")

CHUNK_SIZE = 16 * 2**20
_recent: Recent[Index] = Recent(5)


class Corpus:
    """A corpus, parsed once into integer columns that are cached on disk.

    This is a light handle: it opens nothing when built, and clones to itself. Each use lists
    the files again, and reads those that have changed.

    Parameters
    ----------
    source : path or list of paths
        Files, folders, globs or archives (zip, tar), plain or compressed (gz, bz2, xz).
    format : str, optional
        One of ``"conllu"``, ``"conllx"``, ``"alpino"``, ``"vertical"``, ``"frog"``, ``"tei"``,
        ``"leipzig"``, ``"word_tag"``, ``"text"``, ``"wrapped"``, ``"lines"`` and ``"tokens"``. By
        default it is found for each file.
    columns : list of str, optional
        The names of tab-separated columns, such as ``["form", "xpos", "lemma"]``. ``id``,
        ``upos``, ``feats``, ``head`` and ``deprel`` have their CoNLL-U meanings, ``"_"`` skips a
        column, and any other name keeps it.
    encoding : str, default="utf-8"
        The encoding of the files.
    cache : path or False, optional
        The cache folder. By default ``$SKCAUSAL_LING_CACHE``, or else the user's cache folder.
        False keeps everything in memory.
    n_jobs : int, optional
        The number of workers that read and count, as in joblib.
    chunk_size : int, default=16 MiB
        About how many bytes of text a worker handles at once. Counts do not depend on it.

    See Also
    --------
    parse : Makes a parsed corpus of raw text.
    CooccurrenceVectorizer : Counts a context over a corpus.

    Examples
    --------
    >>> corpus = Corpus.from_sentences([["the", "dog", "barks"], ["a", "cat", "purrs"]])
    >>> corpus.n_words, corpus.n_sentences
    (6, 2)
    >>> Corpus("novels/*.conllu.gz", n_jobs=2)
    Corpus('novels/*.conllu.gz')
    """

    def __init__(
        self,
        source: Folder | Iterable[Folder],
        *,
        format: str | None = None,
        columns: Sequence[str] | None = None,
        encoding: str = "utf-8",
        cache: Folder | bool | None = None,
        n_jobs: int | None = None,
        chunk_size: int = CHUNK_SIZE,
    ) -> None:
        sources = [source] if isinstance(source, str | os.PathLike) else list(source)
        for item in sources:
            if not isinstance(item, str | os.PathLike):
                raise TypeError(
                    f"source must be a path or a list of paths, but has {item!r:.60}. For text in "
                    "memory, use Corpus.from_sentences, from_string or from_spacy."
                )
        if format is not None and format not in FORMATS:
            raise ValueError(f"format must be one of {FORMATS}, got {format!r}.")
        if not isinstance(chunk_size, Integral) or chunk_size < 1:
            raise ValueError(f"chunk_size must be a positive number of bytes, got {chunk_size!r}.")
        self.sources: list[str] = [os.fspath(item) for item in sources]
        self._folder: str = os.getcwd()  # Workers may start elsewhere.
        self.cache: Folder | bool | None = cache
        self.n_jobs: int | None = n_jobs
        self._options: Options = Options(
            format, _column_names(columns), _codec(encoding), int(chunk_size)
        )
        self._in_memory: Index | None = None
        self._excluded: Exclusion = Exclusion()
        self._as_ud: bool = False
        self._pinned: Index | None = None

    @classmethod
    def from_sentences(
        cls,
        sentences: Iterable[Iterable[Any]],
        metadata: Iterable[Mapping[str, Any]] | None = None,
        **options: Any,
    ) -> Self:
        """Make a corpus of sentences in memory.

        Parameters
        ----------
        sentences : iterable of lists of tokens
            A token is a string, a ``(form, tag)`` or ``(form, tag, lemma)`` tuple, or a dict with
            CoNLL-U's field names in lower case (``head`` counts from 1; 0 is the root).
        metadata : iterable of dict or DataFrame, optional
            One for each sentence, with keys such as ``sent_id``, ``document`` and ``speaker``.
        **options
            ``cache``, ``n_jobs`` or ``chunk_size``.
        """
        sentences = iter(sentences)
        first = list(islice(sentences, 1))
        if first and hasattr(first[0], "has_annotation") and metadata is None:
            return cls.from_spacy(chain(first, sentences), **options)
        described = describe(chain(first, sentences), metadata)
        return cls._of(lambda o: to_chunks(described, o.chunk_size), options)

    @classmethod
    def from_spacy(cls, docs: Iterable[Any], **options: Any) -> Self:
        """Make a corpus of spaCy ``Doc`` objects, with whatever annotation they have.

        Parameters
        ----------
        docs : Doc or iterable of Doc
            For instance ``nlp.pipe(texts)``. Documents are numbered from 1.
        **options
            ``cache``, ``n_jobs`` or ``chunk_size``.
        """
        docs = [docs] if hasattr(docs, "has_annotation") else docs
        return cls._of(lambda o: spacy_chunks(docs, o.chunk_size), options)

    @classmethod
    def from_string(cls, text: str, **options: Any) -> Self:
        """Make a corpus of what would be the content of a file, in any of the formats.

        Parameters
        ----------
        text : str
            The content.
        **options
            Parameters of :class:`Corpus`.
        """

        def chunks(options: Options) -> Iterator[Chunk]:
            file = File("", "text", 0, 0, 0, 0)
            for piece in cut(file, Text("text", io.BytesIO(text.encode()).read, None), options):
                yield parse([piece], join([piece], options), options)

        return cls._of(chunks, options)

    @classmethod
    def _of(cls, chunks: Callable[[Options], Iterable[Chunk]], options: dict[str, Any]) -> Self:
        corpus = cls([], **options)
        corpus._in_memory = index_chunks(chunks(corpus._options))
        return corpus

    def without(self, table: Any) -> Self:
        """Return the corpus less the sentences that a table of occurrences names.

        A rare word's contexts would else include the very sentence whose outcome is predicted.
        Word classes do this by themselves for a table from ``find_datives`` or
        ``find_occurrences``; call it for a table that was made in another way.

        Parameters
        ----------
        table : DataFrame
            With the columns ``sent_id`` and, optionally, ``document``, as ``find_datives`` and
            ``find_causatives`` give them. Their concordance lines in ``text`` go before the
            ids, and take every copy of a sentence. It is an error if none of them is in the corpus.

        Examples
        --------
        >>> import pandas as pd
        >>> corpus = Corpus.from_sentences([["a", "b"], ["c"]], [{"sent_id": s} for s in "xy"])
        >>> corpus.without(pd.DataFrame({"sent_id": ["x"]})).n_words
        1
        """
        return self._view(_excluded=self._excluded.plus(table), _pinned=None)

    def as_ud(self, user: str = "as_ud") -> Self:
        """Return the corpus with its trees in UD 2, as recipes and contexts read them.

        UD 1 and spaCy's English labels are translated; UD 2 and Alpino's stay as they are. Any
        other scheme is an error.

        Parameters
        ----------
        user : str
            What needs UD, to be named in that error.

        Examples
        --------
        >>> words = [("go", "VERB", 0, "ROOT"), ("to", "ADP", 1, "prep"), ("it", "PRON", 2, "pobj")]
        >>> keys = ["form", "upos", "head", "deprel"]
        >>> corpus = Corpus.from_sentences([[dict(zip(keys, word)) for word in words]])
        >>> next(corpus.as_ud().chunks())["deprel"].strings().tolist()
        ['root', 'case', 'obl']
        """
        self.require("ud", user)
        return self if self._as_ud else self._view(_as_ud=True, _pinned=None)

    def for_relations(self, relations: Collection[str], user: str) -> Self:
        """Return the corpus itself if these relations are its own, and else :meth:`as_ud`.

        :meta private:
        """
        return self if self.index().is_own(relations) else self.as_ud(user)

    def pinned(self) -> Self:
        """Return a handle on the text as it is now, which later edits of the files do not reach.

        :meta private:
        """
        return self._view(_pinned=self.index())

    def _view(self, **changes: Any) -> Self:
        view = copy.copy(self)
        vars(view).update(changes)
        return view

    def __sklearn_clone__(self) -> Self:
        return self

    def __repr__(self) -> str:
        shown = ", ".join([*map(repr, self.sources[:3]), *["..."][: len(self.sources) > 3]])
        if self._in_memory is not None:
            shown = f"<{self._in_memory.n_words} words in memory>"
        elif len(self.sources) != 1:
            shown = f"[{shown}]"
        n_excluded = len(self._excluded)
        return f"Corpus({shown})" + (f".without(<{n_excluded} sentences>)" if n_excluded else "")

    @property
    def n_words(self) -> int:
        """The number of tokens, punctuation included."""
        return self.index().n_words

    @property
    def n_sentences(self) -> int:
        """The number of sentences."""
        return self.index().n_sentences

    @property
    def n_left_out(self) -> int:
        """The number of sentences that :meth:`without` has found and left out."""
        return self.index().n_left_out

    @property
    def tags(self) -> dict[str, int]:
        """How often each universal part of speech occurs."""
        return dict(self.index().tags)

    @property
    def relations(self) -> dict[str, int]:
        """How often each dependency relation occurs."""
        index = self.index()
        if not self._as_ud:
            return dict(index.relations)
        counts = self.map(lambda chunk: Counter(chunk["deprel"].counts()), index=index)
        return dict(sum(counts, Counter()).most_common())

    @property
    def scheme(self) -> str | None:
        """Whose relation names the parse has, or None without a parse.

        One of ``"ud"``, ``"ud1"``, ``"stanford"`` (also spaCy's English), ``"alpino"``,
        ``"sud"``, ``"tiger"``, ``"other"`` and ``"mixed"``.
        """
        schemes = self.index().schemes
        return "mixed" if len(schemes) > 1 else next(iter(schemes), None)

    @property
    def is_translatable(self) -> bool:
        """Whether there is a parse that the recipes and the paper's contexts can read."""
        return self.index().is_translatable

    def require(self, annotation: str, user: str) -> None:
        """Raise an error that names ``user`` without ``"tags"``, a ``"parse"`` or ``"ud"``."""
        self.index().require(annotation, user)

    def chunks(self) -> Iterator[Chunk]:
        """Yield the corpus as :class:`Chunk` objects, in order."""
        return self.map(lambda chunk: chunk, n_jobs=1)

    def map(
        self,
        function: Callable[[Chunk], T],
        n_jobs: int | None = None,
        description: str = "Searching",
        index: Index | None = None,
    ) -> Iterator[T]:
        """Yield ``function(chunk)`` for each chunk in order, computed in parallel through joblib.

        Parameters
        ----------
        function : callable
            Takes a :class:`Chunk`. It may run in several threads at once.
        n_jobs : int, optional
            Overrides the corpus's own.
        description : str
            The label of the progress bar.
        index : optional
            What :meth:`index` returned, to be sure that several passes see the same text.
        """
        yield from self.map_shards(partial(_apply, function), n_jobs, description, index)

    def map_shards(
        self,
        function: Callable[[Cache, Shard], T],
        n_jobs: int | None,
        description: str,
        index: Index | None,
    ) -> Iterator[T]:
        """Like :meth:`map`, for a function that loads a chunk only if it needs to.

        :meta private:
        """
        index = index or self.index(n_jobs)
        results = self._results(function, self.n_jobs if n_jobs is None else n_jobs, index)
        with closing(results):
            yield from progress(results, description, len(index.shards))

    def _results(self, function: Callable, n_jobs: int | None, index: Index) -> Any:
        work = partial(function, Cache.at(self.cache))
        done, repaired_at = 0, None
        while done < len(index.shards):
            try:
                with closing(parallel_map(work, index.shards[done:], n_jobs)) as results:
                    for result in results:
                        yield result
                        done += 1
            except MissingShard:
                if repaired_at == done:
                    raise OSError(
                        f"Entries written to the cache folder {Cache.at(self.cache).folder} cannot "
                        "be read back. On a cluster, every worker must see that folder."
                    ) from None
                key, index, repaired_at = index.key, self.index(n_jobs, verify=True), done
                if index.key != key:
                    raise OSError(f"{self!r} changed while it was in use. Try again.") from None

    def index(self, n_jobs: int | None = None, verify: bool = False) -> Index:
        """Bring the cache up to date with the files, and return the list of shards.

        Its ``key`` is a fingerprint of the text: any edit changes it.

        Parameters
        ----------
        n_jobs : int, optional
            Overrides the corpus's own.
        verify : bool, default=False
            Check every cached shard now, and not only when it is used.
        """
        n_jobs, cache = self.n_jobs if n_jobs is None else n_jobs, Cache.at(self.cache)
        if self._pinned is not None and not verify:
            return self._pinned
        if self._as_ud:
            return self._view(_as_ud=False, _pinned=None).index(n_jobs, verify).as_ud()
        if self._excluded:
            whole = self._view(_excluded=Exclusion(), _pinned=None)
            index = whole.index(n_jobs, verify)
            search = partial(whole.map, n_jobs=n_jobs, index=index)
            apply = partial(self._excluded.apply, index, cache, search)
            return _recent.obtain((index.key, cache, self._excluded), apply, verify)
        if self._in_memory is not None:
            return self._in_memory
        if not self.sources:
            raise ValueError("The corpus has no files: source is an empty list.")
        files = list_files(self.sources, self._folder)
        read = partial(read_files, files, self._options, cache, n_jobs, verify)
        return _recent.obtain((tuple(files), self._options, cache), read, verify)

    def cache_size(self) -> int:
        """Return the bytes in this corpus's cache folder, which other corpora may share."""
        return cache_size(self.cache)

    def clear_cache(self) -> None:
        """Remove what the library wrote to this corpus's cache folder, and nothing else."""
        clear_cache(self.cache)


def _apply(function: Callable[[Chunk], T], cache: Cache, shard: Shard) -> T:
    return function(shard.load(cache))


def _column_names(columns: Sequence[str] | None) -> tuple[str, ...] | None:
    if columns is None:
        return None
    names = tuple(columns.replace(",", " ").split() if isinstance(columns, str) else columns)
    if not names or not all(isinstance(name, str) and name for name in names):
        raise ValueError(f"columns must be names, such as ['form', 'xpos'], got {columns!r}.")
    return names


def _codec(encoding: str) -> str:
    try:
        return codecs.lookup(encoding).name.removesuffix("-sig")
    except (LookupError, TypeError):
        raise ValueError(f"encoding must be such as 'latin-1', got {encoding!r}.") from None
