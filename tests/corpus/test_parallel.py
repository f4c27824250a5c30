"""Several workers, several processes, a cluster, and stopping midway."""

import multiprocessing
import os
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from functools import partial

import joblib
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from skcausal_ling import CooccurrenceVectorizer, Corpus, Dependencies, Frames, Window
from skcausal_ling.corpus import _cache
from tests.corpus.samples import ALPINO, as_conllu, cells, random_sentences

SENTENCES = random_sentences(200)
CONTEXT = Window(3) + Dependencies() + Frames()


@pytest.fixture
def corpus(tmp_path):
    (tmp_path / "text.conllu").write_text(as_conllu(SENTENCES), encoding="utf-8")
    return Corpus(tmp_path / "text.conllu", cache=tmp_path / "cache", chunk_size=4000)


@pytest.fixture(scope="module")
def expected():
    return cells(Corpus.from_sentences(SENTENCES), CONTEXT)


def test_two_jobs_give_the_same_counts(corpus, expected):
    assert cells(corpus, CONTEXT, n_jobs=2) == expected


def test_xml_is_read_by_processes(tmp_path):
    (tmp_path / "many.xml").write_text(ALPINO * 20)
    assert Corpus(tmp_path, n_jobs=2, chunk_size=5000).n_words == 200


class LoggedVectorizer(CooccurrenceVectorizer):
    """Notes each cache entry that its process writes."""

    def fit(self, X, y=None):
        real = _cache.Cache.write

        def write(cache, name, payload):
            with open(cache.folder / "writes.log", "a") as log:
                log.write(name + "\n")
            return real(cache, name, payload)

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(_cache.Cache, "write", write)
            return super().fit(X)


def test_a_parallel_grid_search_parses_and_counts_once(corpus):
    model = make_pipeline(LoggedVectorizer(corpus), LogisticRegression())
    grid = {"loggedvectorizer__context": [Window(2), Dependencies(), Frames()]}
    search = GridSearchCV(model, grid, cv=2, n_jobs=2, error_score="raise")
    search.fit(["see", "give", "run", "over_lopen"], [0, 1, 0, 1])
    writes = (corpus.cache / "writes.log").read_text().split()
    n_shards = len(corpus.index().shards)
    assert Counter(name.rpartition(".")[2] for name in writes) == {
        "shard": n_shards,
        "index": 1,
        "counts": 3,
    }


def die_once(flag):
    """Kill this worker, unless another has died already."""
    with suppress(FileExistsError):
        flag.touch(exist_ok=False)
        assert multiprocessing.parent_process() is not None
        os._exit(1)


def die_at_third_write(flag):
    real, calls = _cache.Cache.write, []

    def write(cache, name, payload):
        calls.append(name)
        if len(calls) == 3:
            (cache.scratch / "half-written").write_bytes(b"x")
            die_once(flag)
        return real(cache, name, payload)

    _cache.Cache.write = write


class Deadly(Window):
    def pairs(self, tokens):
        if "s100" in tokens.chunk.metadata("sent_id").strings():
            die_once(self.flag)
        return super().pairs(tokens)


def test_dask_gives_the_same_counts_though_workers_die(corpus, expected, tmp_path):
    distributed = pytest.importorskip("distributed")
    deadly = Deadly(2)
    deadly.flag = tmp_path / "died counting"
    cluster = partial(distributed.LocalCluster, host="127.0.0.1", dashboard_address="127.0.0.1:0")
    with cluster(n_workers=2, threads_per_worker=1) as local, distributed.Client(local) as client:
        client.run(die_at_third_write, tmp_path / "died reading")
        with joblib.parallel_config(backend="dask"):
            counts = cells(corpus, CONTEXT)
            client.wait_for_workers(2)
            windows = cells(corpus, deadly)
    assert len(list(tmp_path.glob("died *"))) == 2
    assert counts == expected
    assert windows == cells(Corpus.from_sentences(SENTENCES), Window(2))


# Reads slowly enough to be stopped, with each worker noting its process id.
SLOW_READ = """
import os, signal, sys, time, joblib
from skcausal_ling.corpus import Corpus, _index
signal.signal(signal.SIGINT, signal.default_int_handler)
path, cache, backend = sys.argv[1:]
def slow(task, **options):
    from skcausal_ling.corpus._index import _shard
    open(f"{cache}/{os.getpid()}.pid", "w").close()
    time.sleep(0.3)
    return task.unit, [_shard(task.batch, **options)]
_index._run = slow
with joblib.parallel_config(backend=backend):
    Corpus(path, cache=cache, chunk_size=500, n_jobs=2).index()
"""


def stopped_midway(corpus, backend, stop):
    command = [sys.executable, "-c", SLOW_READ, *corpus.sources, str(corpus.cache), backend]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not list(corpus.cache.glob("*.shard")):
            time.sleep(0.02)
        process.send_signal(stop)
        return process.communicate(timeout=60)[1]


@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_ctrl_c_leaves_no_worker_and_no_partial_file(corpus, backend):
    assert stopped_midway(corpus, backend, signal.SIGINT).rstrip().endswith("KeyboardInterrupt")
    assert {path.suffix for path in corpus.cache.iterdir()} <= {".shard", ".lock", ".pid"}
    assert len(list(corpus.cache.glob("*.shard"))) < 20
    for path in corpus.cache.glob("*.pid"):
        with pytest.raises(ProcessLookupError):
            os.kill(int(path.stem), 0)


@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
def test_a_killed_run_leaves_nothing_that_harms_the_next(corpus):
    stopped_midway(corpus, "threading", signal.SIGKILL)
    assert list(corpus.cache.glob("*.partial"))
    again = Corpus(corpus.sources, cache=corpus.cache, chunk_size=500)
    assert cells(again) == cells(Corpus.from_sentences(SENTENCES))
    assert not list(corpus.cache.glob("*.partial"))
