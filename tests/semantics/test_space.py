import numpy as np
import pytest
from sklearn.base import clone
from sklearn.metrics.pairwise import cosine_similarity

from skcausal_ling.semantics import cosine_similarities, nearest_neighbors
from tests.semantics.toys import ANIMALS, STUFFS


def test_cosines_are_those_of_the_weighted_rows(space):
    words = [*STUFFS, *ANIMALS]
    cosines = cosine_similarities(space, [*words, "yeti", "dog"])
    assert list(cosines.index) == list(cosines.columns) == [*words, "yeti"]
    expected = cosine_similarity(clone(space)[:-1].fit_transform(words))
    np.testing.assert_allclose(cosines.loc[words, words], expected)
    assert cosines["yeti"].isna().all()
    assert cosines.equals(cosine_similarities(space[:-1], cosines.index))


def test_neighbours_are_the_top_of_a_row_of_cosines(space):
    words = [*STUFFS, *ANIMALS, "yeti"]
    expected = cosine_similarities(space, words)["ice"].drop("ice").nlargest(4)
    found = nearest_neighbors(space, "ice", 4, among=words)
    assert found.to_dict() == pytest.approx(expected.to_dict())
    assert found.is_monotonic_decreasing


def test_neighbours_come_from_the_whole_corpus_by_default(space):
    assert set(nearest_neighbors(space, "Ice", 5).index) == set(STUFFS) - {"ice"}


def test_a_word_without_contexts_has_no_neighbours(space):
    with pytest.raises(ValueError, match="'yeti' has no contexts"):
        nearest_neighbors(space, "yeti")
