"""Generate CoNLL-U of any size whose vocabulary keeps growing, as real text's does.

Sentences are drawn from the parsed Dutch novels, and each noun, name, verb and adjective is
replaced by a draw from a Zipf-Mandelbrot law with no last rank. Words are drawn independently,
so the count matrices are fuller than those of real text. Files are kept and reused, in
$SKCAUSAL_LING_SCRATCH or else the temporary folder.
"""

import gzip
import os
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skcausal_ling import Corpus
from skcausal_ling.corpus._column import STRING, concatenate, ranges
from tests.benchmarks.harness import data_dir

# Each open class with the prefix of its words, and the exponent and offset of its law.
LAWS = {
    "NOUN": ("naam", 1.5, 400),
    "PROPN": ("Eigen", 1.5, 400),
    "VERB": ("werk", 2.0, 100),
    "ADJ": ("bijv", 1.7, 100),
}
SENTENCES_AT_ONCE = 20_000


def scratch():
    default = Path(tempfile.gettempdir()) / "skcausal_ling_benchmarks"
    folder = Path(os.environ.get("SKCAUSAL_LING_SCRATCH", default))
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def reused(name, make):
    """Return a path in the scratch folder, calling ``make(draft)`` if nothing is there yet."""
    path = scratch() / name
    if not path.exists():
        draft = path.with_name(f"{name}.draft")
        make(draft)
        draft.rename(path)
    return path


def novels():
    """The real novels, as one plain file."""
    files = sorted((data_dir() / "corpora/nl_novels").glob("*.gz"))
    texts = (gzip.decompress(file.read_bytes()) for file in files)
    return reused("novels.conllu", lambda draft: draft.write_bytes(b"".join(texts)))


def one_file(n_words):
    def make(draft):
        with draft.open("wb") as file:
            for sentences in generate(n_words):
                file.write(joined(sentences))

    return reused(f"generated-{n_words}.conllu", make)


def many_files(n_words, n_files):
    def make(draft):
        draft.mkdir(exist_ok=True)
        sentences = pa.concat_arrays(list(generate(n_words)))
        bounds = np.linspace(0, len(sentences), n_files + 1).astype(int)
        for i in range(n_files):
            (draft / f"{i:06}.conllu").write_bytes(joined(sentences[bounds[i] : bounds[i + 1]]))

    return reused(f"generated-{n_words}-in-{n_files}", make)


def noun_classes():
    """Eleven classes, as in the paper, for the 40,000 commonest generated nouns."""
    lines = "".join(f"naam{rank}\tclass{rank % 11}\n" for rank in range(40_000))
    return reused("noun-classes.tsv", lambda draft: draft.write_text(lines))


def joined(strings):
    return runs(strings, [0, len(strings)])[0].as_buffer()


def runs(strings, bounds):
    """Join the strings between each bound and the next."""
    return pc.binary_join(pa.LargeListArray.from_arrays(bounds, strings), pa.scalar("", STRING))


def generate(n_words):
    """Yield arrays of sentences, with just over ``n_words`` words in all."""
    (model,) = Corpus(novels(), cache=False, chunk_size=2**30).chunks()
    lengths, rng = np.diff(model.starts), np.random.default_rng(0)

    def text(name):
        column = model[name].map(lambda value: value or "_")
        return column.values.take(column.codes)

    def digits(numbers):
        return pa.array(numbers).cast(STRING)

    law = np.select([model["upos"].isin([tag]) for tag in LAWS], range(len(LAWS)), -1)
    prefixes, exponents, offsets = map(np.array, zip(*LAWS.values(), strict=True))
    prefix = pa.array(prefixes[law], STRING)
    form, lemma = (pc.if_else(law >= 0, prefix, text(name)) for name in ("form", "lemma"))
    ids = digits(np.arange(len(model)) - model.starts[model.sentence] + 1)
    tags = concatenate("\t", text("upos"), "\t_\t", text("feats"), "\t")
    # A line is these three parts, with the drawn rank (if any) between them.
    parts = [
        concatenate(ids, "\t", form),
        concatenate("\t", lemma),
        concatenate(tags, digits(model.head_ids), "\t", text("deprel"), "\t_\t_\n"),
    ]
    n_sentences = 0
    while n_words > 0:
        drawn = rng.integers(model.n_sentences, size=SENTENCES_AT_ONCE)
        drawn = drawn[: np.searchsorted(np.cumsum(lengths[drawn]), n_words) + 1]
        tokens = ranges(model.starts[drawn], lengths[drawn])
        laws = law[tokens]
        tail = (1 - rng.random(len(tokens))) ** (-1 / (exponents[laws] - 1))
        ranks = np.minimum(offsets[laws] * (tail - 1), 1e15).astype(np.int64)
        rank = pa.array(ranks, mask=laws < 0).cast(STRING).fill_null("")
        first, second, third = (part.take(tokens) for part in parts)
        lines = concatenate(first, rank, second, rank, third)
        bodies = runs(lines, np.append(0, np.cumsum(lengths[drawn])))
        yield concatenate(
            "# sent_id = ", digits(n_sentences + np.arange(len(drawn))), "\n", bodies, "\n"
        )
        n_words, n_sentences = n_words - len(tokens), n_sentences + len(drawn)
