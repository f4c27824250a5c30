import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from skcausal_ling.learners._encoding import Table, cut_points, distinct_rows
from skcausal_ling.roles import as_frame


@given(st.integers(0, 10**6), st.integers(1, 40), st.integers(1, 60))
def test_distinct_rows_equal_numpys(seed, n_rows, n_columns):
    rng = np.random.default_rng(seed)
    values = rng.choice([np.nan, 0, 1, 2.5], (5, n_columns))[rng.integers(5, size=n_rows)]
    examples, inverse = distinct_rows(values.T, n_rows)
    assert_array_equal(values[examples][inverse], values)
    assert len(examples) == len(np.unique(np.nan_to_num(values, nan=-1), axis=0))


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(1, 4)), min_size=1), st.integers(2, 5))
def test_cut_points_are_quantiles_that_leave_no_group_empty(pairs, n_groups):
    values, weights = np.array(pairs).T
    ordered = np.sort(np.repeat(values, weights))
    quantiles = [ordered[-(-len(ordered) * k // n_groups) - 1] for k in range(1, n_groups)]
    below_top = values[values < values.max()]
    expected = np.unique(np.minimum(quantiles, below_top.max())) if len(below_top) else []
    assert_array_equal(cut_points(values.astype(float), weights, n_groups), expected)


def test_one_hot_with_missing_and_unseen_values():
    train = pd.DataFrame(
        {"w": ["a", "a", "b", None], "x": [1, 3, np.nan, 2], "b": [True] * 3 + [0]}
    )
    new = pd.DataFrame({"w": ["b", "c", pd.NA], "x": [np.nan, 5, 1], "b": [True, False, True]})
    columns = Table.learn(train.astype({"b": bool})).columns
    expected = [[0, 1, 0, 2, 1, 0], [0, 0, 0, 5, 0, 1], [0, 0, 1, 1, 0, 0]]
    assert_array_equal(Table.encode(new, columns).one_hot(), expected)


def test_frame_gives_back_the_labels_even_unseen_ones():
    columns = Table.learn(pd.DataFrame({"w": pd.Categorical(["null", "that"])})).columns
    table = Table.encode(pd.DataFrame({"w": ["that", "if", "null"]}), columns)
    assert table.frame()["w"].tolist() == ["that", "if", "null"]


@pytest.mark.parametrize("gap", [None, np.nan, pd.NA])
def test_numbers_among_words_stay_numbers(gap):
    table = Table.learn(as_frame([["a", 1], ["b", gap], ["a", 2.5]]))
    assert [column.is_numeric for column in table.columns] == [False, True]
    assert_array_equal(table.values[:, 1], [1, np.nan, 2.5])


def test_dates_are_numbers_of_days():
    dates = pd.DataFrame({"d": pd.to_datetime(["1970-01-03", None])})
    assert_array_equal(Table.learn(dates).values[:, 0], [2, np.nan])


def test_bad_tables_are_refused_by_column():
    with pytest.raises(ValueError, match="'x' contains infinity"):
        Table.learn(pd.DataFrame({"x": [1, np.inf]}))
    with pytest.raises(ValueError, match="'x' must hold numbers"):
        Table.encode(pd.DataFrame({"x": ["long"]}), Table.learn(pd.DataFrame({"x": [1]})).columns)
    with pytest.raises(ValueError, match=r"more than one column named \['x'\]"):
        as_frame(pd.DataFrame([[1, 2]], columns=["x", "x"]))
