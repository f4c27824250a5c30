import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from sklearn.model_selection import GroupKFold, KFold, ShuffleSplit

from skcausal_ling.learners._encoding import Table
from skcausal_ling.learners._folds import make_splits, split_off_groups


def folds(cv, y, groups, x=None):
    table = Table.learn(pd.DataFrame({"x": np.arange(len(y)) if x is None else x}))
    fold = np.full(len(y), -1)
    for number, (train, test) in enumerate(make_splits(cv, table, y, groups, 0)):
        assert sorted([*train, *test]) == list(range(len(y)))
        assert (fold[test] == -1).all()
        fold[test] = number
    assert fold.min() == 0
    return fold


@given(st.integers(0, 10**6), st.integers(2, 10), st.integers(2, 30))
def test_groups_stay_whole_whatever_the_row_order(seed, n_folds, n_groups):
    rng = np.random.default_rng(seed)
    groups = np.append(np.arange(n_groups), rng.integers(n_groups, size=50))
    y, order = rng.integers(3, size=len(groups)), rng.permutation(len(groups))
    fold = folds(n_folds, y, groups)
    assert pd.Series(fold).groupby(groups).nunique().max() == 1
    assert len(set(fold)) == min(n_folds, n_groups)
    assert_array_equal(folds(n_folds, y[order], 99 - groups[order], x=order), fold[order])


@given(st.lists(st.integers(0, 2), min_size=5), st.integers(2, 5))
def test_each_class_is_spread_evenly(labels, n_folds):
    y = np.array(labels)
    counts = pd.crosstab(folds(n_folds, y, None), y)
    assert (counts.max() - counts.min()).max() <= 1


def test_splitters_are_used_only_if_they_keep_groups_whole():
    y, groups = np.arange(12) % 2, np.arange(12) % 4
    assert pd.Series(folds(GroupKFold(2), y, groups)).groupby(groups).nunique().max() == 1
    with pytest.raises(ValueError, match="one group on both sides"):
        folds(KFold(2), y, groups)
    with pytest.raises(ValueError, match="exactly one test fold"):
        folds(ShuffleSplit(2), y, None)
    with pytest.raises(ValueError, match="two or more groups"):
        folds(5, y, np.zeros(12, dtype=int))


def test_a_missing_id_is_a_group_of_one_and_the_column_wins():
    frame = pd.DataFrame({"x": range(4), "who": ["a", None, "a", None]})
    covariates, groups = split_off_groups(frame, [0, 0, 0, 0], "who")
    assert list(covariates) == ["x"]
    assert groups[:, 0].tolist() == [0, 1, 0, 2]
    with pytest.raises(ValueError, match="groups has 2 entries, but X has 4 rows"):
        split_off_groups(frame, [1, 2], None)
