import errno
import os
import time
from pathlib import Path

import pytest

from skcausal_ling import Corpus, Window
from skcausal_ling.contexts import _counting
from skcausal_ling.corpus import _corpus, _index
from tests.corpus.samples import as_conllu, cells, random_sentences, read_back, values

SENTENCES = random_sentences(60)


@pytest.fixture(scope="module")
def expected():
    return cells(Corpus.from_sentences(SENTENCES))


@pytest.fixture
def corpus(tmp_path):
    (tmp_path / "text").mkdir()
    for i in range(2):
        text = as_conllu(SENTENCES[30 * i : 30 * i + 30])
        (tmp_path / f"text/{i}.conllu").write_text(text, encoding="utf-8")
    return Corpus(tmp_path / "text", cache=tmp_path / "cache", chunk_size=2000)


def spy(monkeypatch, name, fail_at=None):
    calls, real = [], getattr(_index, name)

    def recorded(batch, *args):
        if len(calls) == fail_at:
            calls.append("interrupted")
            raise KeyboardInterrupt
        calls.append((batch[0].name, batch[0].offset))
        return real(batch, *args)

    monkeypatch.setattr(_index, name, recorded)
    return calls


def as_in_a_new_process():
    _corpus._recent.clear()
    _counting._recent.clear()


def test_only_a_changed_file_is_read_again(corpus, monkeypatch, tmp_path):
    corpus.index()
    as_in_a_new_process()
    read, parsed = spy(monkeypatch, "join"), spy(monkeypatch, "parse")
    corpus.index()
    assert not read
    (tmp_path / "text/1.conllu").touch()
    corpus.index()
    assert ({name for name, _ in read}, parsed) == ({"1.conllu"}, [])


def test_an_edit_of_the_same_size_and_mtime_gives_fresh_counts(tmp_path):
    path = tmp_path / "a.txt"
    path.write_text("a b")
    corpus, stat = Corpus(path), path.stat()
    for word in "cde":
        path.write_text(f"a {word}")
        os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))
        assert cells(corpus) == {("a", word): 1, (word, "a"): 1}


def test_an_edit_during_the_read_is_refused(corpus, monkeypatch, tmp_path):
    real = _index.parse
    monkeypatch.setattr(
        _index, "parse", lambda *a: (tmp_path / "text/0.conllu").touch() or real(*a)
    )
    with pytest.raises(OSError, match="changed while"):
        corpus.index()


def test_an_interrupted_read_resumes(corpus, monkeypatch, expected):
    parsed = spy(monkeypatch, "parse", fail_at=2)
    with pytest.raises(KeyboardInterrupt):
        corpus.index()
    assert not list(corpus.cache.glob("*.partial"))
    assert cells(corpus) == expected
    assert len(parsed) == len(set(parsed)) == len(corpus.index().shards) + 1


@pytest.mark.parametrize("kinds", [["counts"], ["counts", "shard"], ["counts", "shard", "index"]])
@pytest.mark.parametrize(
    "damage", [lambda b: b[: len(b) // 2], lambda b: b"", lambda b: b[:-99] + b"\1" * 9 + b[-90:]]
)
def test_damaged_entries_are_rebuilt(corpus, expected, kinds, damage):
    cells(corpus)
    for kind in kinds:
        for entry in sorted(corpus.cache.glob(f"*.{kind}"))[::2]:
            entry.write_bytes(damage(entry.read_bytes()))
    as_in_a_new_process()
    assert cells(corpus) == expected


def test_a_full_disk(corpus, expected, monkeypatch):
    def full(*args):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "replace", full)
    with pytest.warns(UserWarning, match="full or cannot be written"):
        assert cells(corpus) == expected
    assert corpus.cache_size() == 0


def test_a_cache_folder_that_cannot_be_made(corpus, expected, tmp_path):
    (tmp_path / "cache").write_text("a file")
    with pytest.warns(UserWarning, match="full or cannot be written"):
        assert cells(corpus) == expected


@pytest.mark.filterwarnings("error")
def test_no_cache(corpus, expected):
    assert cells(Corpus(corpus.sources, cache=False)) == expected


def test_clearing_removes_only_the_librarys_files(corpus, expected):
    cells(corpus, Window(1))
    for name in ("thesis.txt", "my.counts"):
        (corpus.cache / name).write_text("mine")
    assert corpus.cache_size() > 0
    corpus.clear_cache()
    assert sorted(path.name for path in corpus.cache.iterdir()) == ["my.counts", "thesis.txt"]
    assert corpus.cache_size() == 0
    assert cells(corpus) == expected


def test_the_cache_drops_what_was_used_longest_ago(tmp_path, monkeypatch):
    cache, corpora = tmp_path / "cache", []
    for seed in range(3):
        (tmp_path / f"{seed}.conllu").write_text(as_conllu(random_sentences(200, seed)), "utf-8")
        corpora.append(Corpus(tmp_path / f"{seed}.conllu", cache=cache))

    def is_cached(corpus):
        return (cache / f"{corpus.index().shards[0].key}.shard").exists()

    assert corpora[0].n_words and corpora[1].n_words
    (cache / "mine.txt").write_text("not the library's")
    for age, corpus in zip((200, 100), corpora, strict=False):
        os.utime(cache / f"{corpus.index().shards[0].key}.shard", (0, time.time() - age))
    read_back(corpora[0])
    limit = 1.25 * corpora[0].cache_size()
    monkeypatch.setenv("SKCAUSAL_LING_CACHE_GB", str(limit / 1e9))
    assert [is_cached(corpus) for corpus in corpora[::-1]] == [True, False, True]
    assert corpora[0].cache_size() <= limit and (cache / "mine.txt").exists()
    monkeypatch.setenv("SKCAUSAL_LING_CACHE_GB", "0")
    assert read_back(corpora[1]) == random_sentences(200, 1)


def test_a_pinned_corpus_never_shows_an_edit(tmp_path):
    (tmp_path / "a.txt").write_text("old words")
    corpus = Corpus(tmp_path / "a.txt", cache=tmp_path / "cache")
    pinned = corpus.pinned()
    (tmp_path / "a.txt").write_text("new text")
    assert (values(pinned), values(corpus)) == ([["old", "words"]], [["new", "text"]])
    corpus.clear_cache()
    with pytest.raises(OSError, match="changed while it was in use"):
        values(pinned)
