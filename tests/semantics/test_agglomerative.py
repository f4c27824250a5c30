import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse
from scipy.cluster import hierarchy
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize
from sklearn.utils.estimator_checks import parametrize_with_checks

from skcausal_ling import CosineAgglomerative
from skcausal_ling._recent import Recent
from skcausal_ling.semantics import _agglomerative

LINKAGES = ["ward", "average", "complete", "single"]


def scipy_tree(rows, linkage):
    return hierarchy.linkage(
        normalize(rows), linkage, "euclidean" if linkage == "ward" else "cosine"
    )


@parametrize_with_checks([CosineAgglomerative()])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("linkage", LINKAGES)
def test_tree_equals_scipys(linkage, container):
    # More rows than one block, and columns from full to nearly empty.
    rng = np.random.default_rng(0)
    rows = rng.random((600, 40)) * (rng.random((600, 40)) < 3 / np.arange(1, 41))
    tree = CosineAgglomerative(7, linkage=linkage).fit(container(rows))
    expected = scipy_tree(rows, linkage)
    np.testing.assert_allclose(tree.linkage_matrix_, expected, atol=1e-9)
    assert adjusted_rand_score(tree.labels_, hierarchy.fcluster(expected, 7, "maxclust")) == 1


@pytest.mark.parametrize("linkage", LINKAGES)
def test_a_repeated_row_weighs_as_often_as_it_occurs(linkage):
    rng = np.random.default_rng(1)
    rows = rng.normal(size=(30, 5))[rng.zipf(1.3, 200) % 30]
    tree, expected = CosineAgglomerative(linkage=linkage).fit(rows), scipy_tree(rows, linkage)
    heights = tree.linkage_matrix_[:, 2]
    np.testing.assert_allclose(heights, expected[-len(heights) :, 2])
    assert adjusted_rand_score(tree.cut(6), hierarchy.fcluster(expected, 6, "maxclust")) == 1


@given(arrays(float, (14, 3), elements=st.integers(0, 2)), st.sampled_from(LINKAGES), st.randoms())
def test_cuts_are_exact_nested_and_blind_to_order_among_ties(rows, linkage, random):
    assume(rows.any())
    order = random.sample(range(len(rows)), len(rows))
    tree, shuffled = (CosineAgglomerative(1, linkage=linkage).fit(X) for X in (rows, rows[order]))
    directions = {tuple(row) for row in normalize(rows).round(9) if row.any()}
    coarser = tree.labels_
    for k in range(1, len(directions) + 1):
        labels = tree.cut(k)
        assert set(labels) - {-1} == set(range(k))
        assert len(set(zip(labels, coarser, strict=True))) == len(set(labels))
        np.testing.assert_array_equal(labels == -1, ~rows.any(axis=1))
        np.testing.assert_array_equal(tree.at(k).predict(3 * rows), labels)
        np.testing.assert_array_equal(shuffled.cut(k), labels[order])
        coarser = labels


@pytest.mark.parametrize("linkage", LINKAGES)
def test_orthogonal_rows_give_exactly_k_classes(linkage):
    assert set(CosineAgglomerative(3, linkage=linkage).fit_predict(np.eye(6))) == {0, 1, 2}


def test_training_rows_keep_their_label_and_new_rows_join_the_nearest_class():
    rng = np.random.default_rng(2)
    rows, new = rng.normal(size=(200, 6)), rng.normal(size=(50, 6))
    tree = CosineAgglomerative(8).fit(rows)
    centers = normalize([normalize(rows)[tree.labels_ == k].mean(axis=0) for k in range(8)])
    assert ((rows @ centers.T).argmax(axis=1) != tree.labels_).any()
    np.testing.assert_array_equal(tree.predict(rows + 1e-13), tree.labels_)
    np.testing.assert_array_equal(tree.predict(new), (new @ centers.T).argmax(axis=1))
    np.testing.assert_array_equal(tree.transform(rows), np.eye(8)[tree.labels_])


def test_a_row_unrelated_to_every_class_has_none():
    tree = CosineAgglomerative().fit([[1, 0, 0], [0, 1, 0]])
    assert tree.predict([[0, 0, 1], [0, 0, 0]]).tolist() == [-1, -1]
    assert not tree.transform([[0, 0, 1]]).any()


@pytest.mark.parametrize("linkage", LINKAGES)
def test_the_single_precision_of_large_trees_gives_the_same_tree(linkage, monkeypatch):
    rows = sparse.csr_array(np.random.default_rng(4).normal(size=(80, 9))[np.arange(100) % 80])
    expected = CosineAgglomerative(linkage=linkage).fit(rows).linkage_matrix_
    monkeypatch.setattr("skcausal_ling.semantics._linkage._DOUBLE_PRECISION_ROWS", 10)
    monkeypatch.setattr(_agglomerative, "_recent", Recent(0))
    found = CosineAgglomerative(linkage=linkage).fit(rows).linkage_matrix_
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_two_million_columns_stay_sparse():
    rng = np.random.default_rng(3)
    row = np.repeat(np.arange(500), 20)
    column = rng.integers(100, size=len(row)) * 1000 + row % 2 * 1_900_000
    X = sparse.csr_array((np.ones(len(row)), (row, column)), shape=(500, 2_000_000))
    tree = CosineAgglomerative().fit(X[:400])
    assert adjusted_rand_score(tree.predict(X), np.arange(500) % 2) == 1


def test_too_few_distinct_rows_warn():
    with pytest.warns(UserWarning, match="only 2 distinct"):
        tree = CosineAgglomerative(3).fit([[1, 0], [2, 0], [0, 1]])
    assert tree.n_clusters_ == len(tree.get_feature_names_out()) == 2


def test_too_many_rows_are_refused_before_the_distances():
    with pytest.raises(ValueError, match="200,000 distinct rows, more than max_leaves=30,000"):
        CosineAgglomerative().fit(sparse.eye(200_000))


@pytest.mark.parametrize(
    "options", [{"n_clusters": 0}, {"n_clusters": 2.5}, {"linkage": "x"}, {"max_leaves": None}]
)
def test_bad_parameters_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        CosineAgglomerative(**options).fit(np.eye(3))


def test_a_tree_is_reused_only_for_the_same_rows_and_linkage(monkeypatch):
    grown, grow = [], _agglomerative.agglomerate
    monkeypatch.setattr(_agglomerative, "agglomerate", lambda *a: grown.append(1) or grow(*a))
    monkeypatch.setattr(_agglomerative, "_recent", Recent(9))
    rows = np.random.default_rng(0).random((30, 5))
    first = CosineAgglomerative(2).fit(rows)
    expected = first.linkage_matrix_.copy()
    first.linkage_matrix_[:] = 0
    again = CosineAgglomerative(7).fit(rows.copy())
    assert (len(grown), again.n_clusters_) == (1, 7)
    assert (again.linkage_matrix_ == expected).all()
    CosineAgglomerative(linkage="single").fit(rows)
    CosineAgglomerative().fit(rows[[*range(30), 0]])
    rows[3, 3] += 1e-9
    CosineAgglomerative().fit(rows)
    assert len(grown) == 4
