"""The super learner for a numeric outcome, with participants crossed with items."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.neighbors import KNeighborsRegressor

from skcausal_ling import SuperLearnerRegressor
from skcausal_ling.learners import RidgeRegressor, Table, make_splits


@pytest.fixture(scope="module")
def ratings():
    rng = np.random.default_rng(0)
    who, item = np.divmod(np.arange(900), 30)
    X = pd.DataFrame({"who": who, "item": item, "frequency": rng.lognormal(size=30)[item]})
    X["order"] = np.where((who + item) % 2, "canonical", "scrambled")
    truth = 4 + 1.5 * (X["order"] == "canonical")
    return X, truth + rng.normal(size=30)[item] + rng.normal(0, 0.5, 900), truth


def test_crossed_folds_share_neither_participants_nor_items(ratings):
    X, y, _ = ratings
    groups = X[["who", "item"]].to_numpy()
    splits = make_splits(5, Table.learn(X), y.to_numpy(), groups, 0)
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(len(X)))
    assert [len(train) for train, _ in splits] == [400] * 9
    assert not any(np.isin(way[a], way[b]).any() for way in groups.T for a, b in splits)
    nested = np.column_stack([X["who"], X["who"] // 3])
    splits = make_splits(5, Table.learn(X), y.to_numpy(), nested, 0)
    assert [len(np.unique(nested[test, 1])) for _, test in splits] == [2] * 5


def test_an_items_property_is_not_memorised(ratings):
    X, y, truth = ratings
    crossed = SuperLearnerRegressor(group_column=["who", "item"], random_state=0).fit(X, y)
    single = SuperLearnerRegressor(random_state=0).fit(X.iloc[:, 2:], y, groups=X["who"])
    assert 2 * single.cv_risk_ < 0.9 * np.var(y - truth) < crossed.cv_risk_
    assert crossed.cv_risk_ == pytest.approx(np.mean((crossed.cv_predictions_ - y) ** 2))
    assert crossed.weights_.sum() == pytest.approx(1)


def test_counts_equal_rows(ratings):
    X, y, _ = ratings
    counts = np.random.default_rng(0).integers(4, size=len(X))
    rows, X = X.index.repeat(counts), X.astype({"item": str})
    expected = RidgeRegressor(True).fit(X.loc[rows], y[rows]).predict(X)
    assert_allclose(RidgeRegressor(True).fit(X, y, counts).predict(X), expected)


def test_any_regressor_joins_and_a_search_reaches_it(ratings):
    X, y, _ = ratings
    learners = [("ols", LinearRegression()), ("forest", RandomForestRegressor(5))]
    model = SuperLearnerRegressor(learners, cv=2, group_column="who", random_state=0)
    search = GridSearchCV(model, {"forest__max_depth": [1, 12]}, cv=GroupKFold(3))
    assert search.fit(X, y, groups=X["who"]).best_params_ == {"forest__max_depth": 12}
    with pytest.warns(UserWarning, match="takes no sample_weight"):
        model.set_params(ols=KNeighborsRegressor()).fit(X, y, sample_weight=1 + X["item"] % 2)


def test_bad_input(ratings):
    X, y, _ = ratings
    with pytest.raises(ValueError, match="needs numbers in y"):
        SuperLearnerRegressor().fit(X, X["order"])
    with pytest.raises(TypeError, match="is no regressor"):
        SuperLearnerRegressor([LogisticRegression()]).fit(X, y)
    with pytest.raises(ValueError, match=r"one of \('default',\)"):
        SuperLearnerRegressor("paper").fit(X, y)
    assert_allclose(SuperLearnerRegressor().fit(X, 0 * y + 3).predict(X), 3)
