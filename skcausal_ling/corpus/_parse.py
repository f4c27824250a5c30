"""From raw text to a folder of CoNLL-U, with a spaCy model."""

import os
import warnings
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from joblib import effective_n_jobs

from skcausal_ling._extras import require
from skcausal_ling._progress import progress
from skcausal_ling.corpus._cache import Folder
from skcausal_ling.corpus._chunk import Chunk
from skcausal_ling.corpus._column import STRING, concatenate, join_runs
from skcausal_ling.corpus._corpus import Corpus
from skcausal_ling.corpus._parallel import parallel_map
from skcausal_ling.corpus._parsed_folder import ParsedFolder, Part, split_into_parts
from skcausal_ling.corpus._passages import Passage
from skcausal_ling.corpus._raw_texts import raw_texts
from skcausal_ling.corpus._schemes import NAMES, USABLE, schemes_of
from skcausal_ling.corpus._spacy import encode_docs

# A task takes a few seconds: that much is lost when a run is stopped.
TASK_CHARACTERS = 100_000


def parse(
    source: Any,
    model: Any = "en_core_web_sm",
    output: Folder = "parsed",
    *,
    text_column: str | None = None,
    document_column: str | None = None,
    speaker_column: str | None = None,
    format: str | None = None,
    encoding: str | None = None,
    n_jobs: int | None = None,
) -> Corpus:
    """Parse raw text with a spaCy model, and write it as CoNLL-U with UD labels.

    Documents, speakers and other metadata are kept as comments, and named entities as
    ``NER=B-PERSON`` in the last column. A second call parses only what is new or has changed,
    so a run that was stopped goes on where it was.

    Parameters
    ----------
    source : path, list of paths or DataFrame
        Plain text or TEI, as files, folders, globs or archives; or a table with a column of
        text. Any other format of :class:`Corpus` is parsed anew, sentence by sentence.
    model : str, path or spacy.Language, default="en_core_web_sm"
        An installed spaCy model. It needs the ``spacy`` extra.
    output : path, default="parsed"
        The folder to write to: a file for each text, or several for a long one. A file that you
        have corrected there is never overwritten.
    text_column : str, optional
        The column of a table that has the text; by default ``text``. The other columns become
        metadata.
    document_column, speaker_column : str, optional
        By default the columns ``document`` and ``speaker``, if the table has them. Without
        documents, each row is one.
    format : str, optional
        As for :class:`Corpus`. By default it is found for each file.
    encoding : str, optional
        The encoding of the files. By default it is found for each; archives are taken as UTF-8.
    n_jobs : int, optional
        The number of processes, as in joblib. Each loads the model.

    Returns
    -------
    Corpus
        The parsed files.

    See Also
    --------
    Corpus.from_spacy : Takes documents that you have parsed yourself.

    Examples
    --------
    >>> from skcausal_ling.corpus import parse
    >>> corpus = parse("texts/", model="en_core_web_sm", output="parsed/")  # doctest: +SKIP
    """
    columns = {"text": text_column, "document": document_column, "speaker": speaker_column}
    texts = raw_texts(source, columns, format, encoding, Path(output))
    is_named = isinstance(model, str | os.PathLike)
    model = os.path.abspath(model) if is_named and os.path.isdir(model) else model
    nlp = _load(os.fspath(model)) if is_named else model
    if not hasattr(nlp, "pipe_labels"):
        raise TypeError(
            f"model must be the name of a spaCy model, or one loaded, got {model!r:.60}."
        )
    folder = ParsedFolder(
        Path(output), "{lang}_{name} {version}".format_map(nlp.meta), nlp.pipe_names
    )

    # Reading everything once is quick, and finds any fault before hours are spent on parsing.
    missing = folder.plan(progress(split_into_parts(texts()), "Reading texts"))
    n_tasks = sum(1 for _ in _tasks(missing.items()))
    scheme = _scheme(nlp)
    parts = (part for part in split_into_parts(texts()) if part.name in missing)
    tasks = _tasks((part, part.size) for part in parts) if missing else iter(())
    n_workers = n_jobs if n_tasks >= effective_n_jobs(n_jobs) else max(n_tasks, 1)
    work = partial(_parse_parts, model, scheme)
    with closing(parallel_map(work, tasks, n_workers, "processes")) as results:
        for written in progress(results, "Parsing", n_tasks):
            for name, key, conllu in written:
                folder.write(name, key, conllu)
    return Corpus(folder.finish(), n_jobs=n_jobs)


@lru_cache(maxsize=1)
def _load(model: str) -> Any:
    spacy = require("spacy", extra="spacy")
    if not (os.path.isdir(model) or spacy.util.is_package(model) or model.startswith("blank:")):
        raise OSError(
            f"The spaCy model {model!r} is not installed. Run: python -m spacy download {model}"
        )
    return spacy.load(model)


def _scheme(nlp: Any) -> str | None:
    """Go by all the labels that the model knows, since a short text may show none that tells."""
    labels = dict.fromkeys(nlp.pipe_labels.get("parser", ()), 1)
    scheme = next(iter(schemes_of(labels)), None)
    if scheme is not None and scheme not in USABLE:
        warnings.warn(
            f"This model's relations follow {NAMES[scheme]}, which cannot be translated into UD. "
            "They are written as they are, and only patterns on those labels can search them.",
            stacklevel=3,
        )
    return scheme


def _tasks(sized: Iterable[tuple[Any, int]]) -> Iterator[list]:
    """Pack small parts, since spaCy is much faster on many texts at once."""
    task, total = [], 0
    for item, size in sized:
        task.append(item)
        total += size
        if total >= TASK_CHARACTERS / 2:
            yield task
            task, total = [], 0
    if task:
        yield task


def _parse_parts(model: Any, scheme: str | None, parts: list[Part]) -> list[tuple[str, str, str]]:
    """Return the name, key and CoNLL-U of each part."""
    nlp = _load(model) if isinstance(model, str) else model
    passages = [passage for part in parts for passage in part.passages]
    docs = list(nlp.pipe(_tokenised(nlp, passage) for passage in passages))
    firsts = np.cumsum([0, *(len(part.passages) for part in parts)])
    opens_file = set(firsts.tolist())

    def describe(doc: int, sentence: int) -> dict[str, str]:
        passage = passages[doc]
        is_new = doc in opens_file or passage.document != passages[doc - 1].document
        sent_id = passage.metadata["sent_id"] + ("" if passage.is_sentence else f"-{sentence + 1}")
        opening = {"newdoc id": passage.document} if is_new and not sentence else {}
        return opening | passage.metadata | {"sent_id": sent_id}

    chunk = encode_docs(docs, describe, [])
    scheme = scheme or next(iter(schemes_of(chunk["deprel"].counts())), None)
    sentences = _as_conllu(replace(chunk, scheme=scheme).as_ud())
    bounds = chunk.starts.searchsorted(np.cumsum([0, *map(len, docs)])[firsts])
    texts = join_runs(sentences, bounds, "").to_pylist()
    return [(part.name, part.key, text) for part, text in zip(parts, texts, strict=True)]


def _tokenised(nlp: Any, passage: Passage) -> Any:
    doc = nlp.make_doc(passage.text)
    if passage.is_sentence:  # The parser keeps the boundaries that it is given.
        starts = np.where(np.arange(len(doc)) == 0, 1, -1)
        doc.from_array(["SENT_START"], starts.astype(np.uint64).reshape(-1, 1))
    return doc


def _as_conllu(chunk: Chunk) -> pa.Array:
    """Return the lines of each sentence, with its comments."""

    def field(name: str) -> pa.Array:
        column = chunk[name]
        return pc.if_else(pc.equal(column.values, ""), "_", column.values).take(column.codes)

    ids = pa.array(np.arange(len(chunk)) - chunk.starts[chunk.sentence] + 1).cast(STRING)
    heads = pa.array(chunk.head_ids).cast(STRING)
    heads = pc.if_else(chunk["deprel"].isin([""]), "_", heads)
    fields = [ids, *map(field, ["form", "lemma", "upos", "xpos", "feats"]), heads, field("deprel")]
    words = concatenate(*(part for one in fields for part in (one, "\t")), "_\t", field("misc"))
    note_starts = chunk.notes.sentences.searchsorted(np.arange(chunk.n_sentences + 1))
    notes = join_runs(chunk.notes.lines, note_starts, "\n")
    return concatenate(notes, "\n", join_runs(words, chunk.starts, "\n"), "\n\n")
