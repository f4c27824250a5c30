"""Reading a table's words from a file of vectors, beside gensim, which loads the whole file."""

import tempfile
from pathlib import Path

import numpy as np

from tests.benchmarks.harness import Row, peer_python, time_python

N_WORDS = {"small": 5000, "usual": 50_000, "large": 500_000}


def write(path, n_words, binary):
    row = np.random.default_rng(0).normal(size=300).astype("<f4")
    numbers = row.tobytes() if binary else " ".join(f"{x:.4f}" for x in row).encode()
    with path.open("wb") as file:
        file.write(b"%d 300\n" % n_words)
        file.writelines(b"w%d %s\n" % (i, numbers) for i in range(n_words))


def run(sizes):
    for size in sizes:
        for binary in (False, True):
            with tempfile.TemporaryDirectory() as folder:
                write(path := Path(folder, "vectors.txt"), n := N_WORDS[size], binary)
                words = f"[f'w{{i}}' for i in range({n - 1}, 0, -{n // 1000})]"
                given = f"path, words = {str(path)!r}, {words}"
                ours = time_python(
                    f"from skcausal_ling import PretrainedVectors; {given}",
                    "PretrainedVectors(path).fit_transform(words)",
                )
                peer = time_python(
                    f"from gensim.models import KeyedVectors; {given}",
                    f"KeyedVectors.load_word2vec_format(path, binary={binary})[words]",
                    peer_python(),
                )
            job = f"1,000 words from a {'binary' if binary else 'text'} file of {n:,} vectors"
            yield Row(job, "estimator", size, ours, "gensim", peer, per_core=True)
