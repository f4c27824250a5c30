import bz2
import gzip
import lzma
import os
import pickle
import struct
import tracemalloc
import zipfile

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder

from skcausal_ling import CosineAgglomerative, PretrainedVectors, SemanticClasses, SemanticClassesCV
from skcausal_ling.semantics import _transformer, make_space, nearest_neighbors
from tests.semantics.toys import ANIMALS, STUFFS, planted

WORDS = ["the", "NA", "#", "één", "New_York", "no\N{NO-BREAK SPACE}way", "1990"]
ROWS = np.random.default_rng(0).normal(size=(len(WORDS), 5)).astype(np.float32)
HEADER = f"{len(WORDS)} 5\n".encode()
FARM = {w: [w in ANIMALS, w in STUFFS, i / 50] for i, w in enumerate([*ANIMALS, *STUFFS])}


def lines(separator=" ", end="\n"):
    rows = (separator.join([word, *map(str, row)]) for word, row in zip(WORDS, ROWS, strict=True))
    return "".join(row + end for row in rows).encode()


def binary(end):
    pairs = zip(WORDS, ROWS, strict=True)
    return HEADER + b"".join(word.encode() + b" " + row.tobytes() + end for word, row in pairs)


FILES = {
    "glove": lines(),
    "word2vec": HEADER + lines(),
    "fasttext": HEADER + lines(end=" \n"),
    "saved on Windows": b"\xef\xbb\xbf" + HEADER + lines("\t", "\r\n") + b"\r\n",
    "binary": binary(b"\n"),
    "binary without newlines": binary(b""),
}
PACKERS = {"txt": bytes, "gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress}


@pytest.mark.parametrize("suffix", PACKERS)
@pytest.mark.parametrize("kind", FILES)
def test_every_format_gives_the_same_rows(tmp_path, kind, suffix):
    (path := tmp_path / f"vectors.{suffix}").write_bytes(PACKERS[suffix](FILES[kind]))
    vectors = PretrainedVectors(path).fit(WORDS[:2])
    np.testing.assert_allclose(vectors.transform(WORDS), ROWS, rtol=1e-6)
    found = vectors.transform(["THE", "New York", "e\N{COMBINING ACUTE ACCENT}én", "yeti", None])
    np.testing.assert_allclose(found, [*ROWS[[0, 4, 3]], [0] * 5, [0] * 5], rtol=1e-6)
    assert vectors.vocabulary(3) == WORDS[:3]


def test_a_file_in_an_archive(tmp_path):
    with zipfile.ZipFile(tmp_path / "v.zip", "w") as archive:
        archive.writestr("a.txt", FILES["glove"])
        archive.writestr("README", "Vectors")
    with pytest.raises(ValueError, match=r"holds \['a.txt', 'README'\]"):
        PretrainedVectors(tmp_path / "v.zip").fit()
    assert PretrainedVectors(tmp_path / "v.zip" / "a.txt").fit_transform(["the"]).any()


def test_fasttext_builds_a_word_from_its_n_grams(tmp_path):
    settings = struct.pack("<14id", 793712314, 12, 2, *[0] * 7, 7, 3, 3, 0, 0)
    dictionary = struct.pack("<3i2q", 1, 1, 0, 1, -1) + b"a\0" + struct.pack("<qb", 1, 0)
    rows = np.arange(16, dtype="<f4").reshape(8, 2)
    content = settings + dictionary + struct.pack("<?2q", False, 8, 2) + rows.tobytes()
    (tmp_path / "v.bin").write_bytes(content)

    def row(gram):
        code = 2166136261
        for byte in gram.encode():
            code = (code ^ byte) * 16777619 % 2**32
        return rows[1 + code % 7]

    expected = [(rows[0] + row("<a>")) / 2, (row("<ab") + row("ab>")) / 2]
    assert (PretrainedVectors(tmp_path / "v.bin").fit_transform(["a", "ab"]) == expected).all()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no file of word2vec"),
        (b"word,x,y\ndog,1,2\n", "no file of word2vec"),
        (b"2 3\ncat 1 2\ndog 1 2\n", "no file of word2vec"),
        (b"cat 1 2\ndog 1\n", "'dog' is not followed by 2"),
        (b"cat 1 2\ndog 1 2 3\n", "not followed by 2"),
        (b"cat 1 2\ndog 1 nan\n", "finite"),
        (FILES["binary"][:-30], "cut short"),
        (b"9 2\ncat 1 2\n", "1 of its 9 words"),
    ],
)
def test_a_bad_file_is_explained(tmp_path, content, message):
    (tmp_path / "v.txt").write_bytes(content)
    with pytest.raises(ValueError, match=message):
        PretrainedVectors(tmp_path / "v.txt").fit(["dog"])


def test_another_encoding_is_noticed_and_can_be_named(tmp_path):
    (path := tmp_path / "v.txt").write_bytes("één 1 2\n. . . 3 4\n".encode("latin-1"))
    with pytest.warns(UserWarning, match="encoding="):
        assert PretrainedVectors(path).fit(["één", "."]).unknown_words_ == [".", "één"]
    assert PretrainedVectors(path, encoding="latin-1").fit_transform(["één", ". . ."]).all()


@pytest.mark.parametrize("name", ["missing/vectors.txt", "cc.nl.300.vec.gz"])
def test_a_missing_file_is_not_sought_online(name, monkeypatch):
    monkeypatch.setattr(_transformer, "_commit", None)
    with pytest.raises(FileNotFoundError, match="no file"):
        PretrainedVectors(name).fit()


def test_a_large_file_is_streamed(tmp_path):
    (path := tmp_path / "v.txt").write_text("".join(f"w{i}{' 0.5' * 200}\n" for i in range(10_000)))
    tracemalloc.start()
    assert PretrainedVectors(path).fit_transform(["w9999"]).sum() == 100
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < path.stat().st_size / 10


def test_an_edited_file_is_never_mixed_with_the_old(tmp_path):
    (path := tmp_path / "v.txt").write_text("cat 1 2\ndog 3 4\n")
    vectors, before = pickle.loads(pickle.dumps(PretrainedVectors(path).fit(["cat"]))), path.stat()
    while path.stat().st_ctime_ns == before.st_ctime_ns:
        path.write_text("cat 5 6\ndog 7 8\n")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert vectors.transform(["cat"]).tolist() == [[1, 2]]
    with pytest.raises(OSError, match="changed since the fit"):
        vectors.transform(["dog"])
    assert vectors.fit_transform(["cat"]).tolist() == [[5, 6]]


def test_a_spacy_model_loaded_or_saved(tmp_path):
    nlp = pytest.importorskip("spacy").blank("en")
    with pytest.raises(ValueError, match="no word vectors"):
        PretrainedVectors(nlp).fit()
    nlp.vocab.set_vector("dog", ROWS[0])
    nlp.to_disk(tmp_path)
    for source in (nlp, tmp_path):
        assert (PretrainedVectors(source).fit_transform(["Dog", "x"]) == [ROWS[0], [0] * 5]).all()


def test_min_count_is_a_number_of_rows_and_not_a_norm():
    vectors = {
        word: np.multiply(row, 1000 if word == "owl" else 0.01) for word, row in FARM.items()
    }
    space = Pipeline([("vectors", PretrainedVectors(vectors)), ("tree", CosineAgglomerative(2))])
    classes = SemanticClasses(space, min_count=3).fit(["cat", "dog", "ice", "wax"] * 3 + ["owl"])
    assert classes.words_.tolist() == ["cat", "dog", "ice", "wax"]
    assert classes.mapping_["owl"] == classes.mapping_["cat"]
    assert classes.summary()["contexts"].tolist() == ["", ""]
    assert nearest_neighbors(space, "cow", 2).index.isin(["cat", "dog"]).all()


def test_a_class_is_named_by_words_that_are_central_and_frequent():
    vectors = {
        "Jan": [1, 0],
        "hope": [1, 0.05],
        "fear": [1, -0.1],
        "joy": [1, 0.1],
        "it": [1, -0.4],
    }
    vectors |= {"woe": [1, 0.35], "ice": [-1, 0]}
    words = ["Jan", "woe", "ice"] + ["hope", "fear", "joy"] * 5 + ["it"] * 50
    space = Pipeline([("vectors", PretrainedVectors(vectors)), ("tree", CosineAgglomerative(2))])
    name = SemanticClasses(space).fit(words).mapping_["Jan"]
    assert set(name[3:].split(", ")) == {"hope", "fear", "joy"}


def test_vectors_beside_counts(farm_corpus):
    space = make_space(farm_corpus, vectors=FARM | {"yeti": FARM["cat"]}, pos="NOUN", n_clusters=2)
    classes = SemanticClasses(space, marginals="corpus").fit([*FARM, "yeti", "wolf", "she", "x"])
    labels = classes.mapping_
    assert labels["yeti"] == labels["wolf"] == labels["cat"] != labels["ice"]
    assert (labels["she"], labels["x"]) == ("pronoun", "unknown")
    assert "melts" in classes.summary().loc[labels["ice"], "contexts"]


def test_searches_compare_vectors():
    vectors, X, y = planted(90, 900, 3, 2.5, 0, seed=0)
    noise = vectors.iloc[:, 3:]
    spaces = {"noise": make_space(vectors=noise), "signal": make_space(vectors=vectors)}
    search = SemanticClassesCV(spaces["noise"], contexts=spaces, n_clusters=[3]).fit(X, y)
    assert search.best_params_["context"] == "signal"
    classes = SemanticClasses(spaces["noise"], n_clusters=3)
    model = make_pipeline(classes, OneHotEncoder(handle_unknown="ignore"), LogisticRegression())
    grid = {"semanticclasses__space": list(spaces.values())}
    search = GridSearchCV(model, grid, scoring="roc_auc", cv=GroupKFold(3))
    assert search.fit(X, y, groups=X["verb"]).best_index_ == 1


def test_a_transformer_knows_words_and_encodes_each_once(model, tmp_path, monkeypatch):
    words = pd.Series(["dog", "cat", "horse", "table", "chair", "sofa"])
    space = make_space(vectors=PretrainedVectors(model, cache=tmp_path), n_clusters=2)
    labels = space.fit_predict(words).tolist()
    assert labels in ([0, 0, 0, 1, 1, 1], [1, 1, 1, 0, 0, 0])
    alone = PretrainedVectors(model, cache=False).fit_transform(["horse"])
    monkeypatch.setattr(_transformer, "_load", None)
    again = PretrainedVectors(model, cache=tmp_path).fit_transform(words)
    np.testing.assert_allclose(again[2], alone[0], atol=1e-4)
