"""Many labels, ordered labels and numbers."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, softmax
from sklearn.base import is_regressor
from sklearn.datasets import load_diabetes
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skcausal_ling import MSMTMLE, TMLEEffect, VariableEffects
from tests.effects.tables import log_odds, near, ridge, simulate

X, _, groups = simulate(1500)
NOISE = np.random.default_rng(1).logistic(size=len(X))


def test_many_labels_sum_to_one_and_their_effects_to_zero():
    def shares(X):
        return softmax(np.column_stack([0 * X["z"], log_odds(X), 0.5 * X["z"]]), axis=1)

    labels = np.array(["a", "b", "c"])[(expit(NOISE) > shares(X).cumsum(axis=1).T).sum(axis=0)]
    effects = VariableEffects(["animate", "access", "length"], **ridge()).fit(X, labels, groups)
    rows = effects.summary().query("kind != 'term'")
    assert_allclose(rows.groupby(["variable", "level"], sort=False)["estimate"].sum(), 0, atol=1e-9)
    assert_allclose(effects.probabilities("access").groupby("level")["estimate"].sum(), 1)
    assert_allclose(effects.curve("length").groupby("value")["estimate"].sum(), 1)
    truth = (shares(X.assign(animate="yes")) - shares(X.assign(animate="no"))).mean(axis=0)
    assert rows["outcome"][:3].tolist() == ["a", "b", "c"]
    assert all(near(rows.iloc[k], truth[k]) for k in range(3))
    tests = effects.joint_tests()
    assert tests["df"].tolist()[:2] == [2, 4] and len(tests) == 3 and tests["p_value"][0] < 1e-4


def test_ordered_labels_have_a_mean_rank_and_each_a_probability():
    def mean_rank(X):
        return 1 + expit(log_odds(X)[:, None] - [-1, 0, 1]).sum(axis=1).mean()

    labels = ["never", "rarely", "often", "always"]
    rating = pd.cut(log_odds(X) + NOISE, [-np.inf, -1, 0, 1, np.inf], labels=labels)
    effect = TMLEEffect("animate", **ridge()).fit(X, pd.Series(rating, name="rating"), groups)
    rows = effect.summary()
    assert rows["outcome"].tolist() == ["rating", *labels]
    assert near(
        rows.iloc[0], mean_rank(X.assign(animate="yes")) - mean_rank(X.assign(animate="no"))
    )
    assert rows["estimate"][1:] @ np.arange(1, 5) == pytest.approx(rows["estimate"][0], abs=0.02)
    assert effect.joint_tests()["df"][0] == 1
    assert effect.summary("odds_ratio")["outcome"].tolist() == labels


def test_a_few_whole_numbers_need_their_type():
    rating = np.digitize(log_odds(X) + NOISE, [-1, 0, 1])
    with pytest.raises(ValueError, match="outcome_type"):
        TMLEEffect("animate").fit(X, rating)
    effect = TMLEEffect("animate", outcome_type="numeric", **ridge(True)).fit(X, rating)
    assert effect.classes_ is None and not hasattr(effect, "predict_proba")
    with pytest.raises(ValueError, match="is a number"):
        effect.summary("odds_ratio")


@pytest.mark.parametrize("unit", [1e-9, 1e12])
def test_a_numeric_effect_is_in_the_outcomes_unit(unit):
    y, columns = (log_odds(X) + NOISE)[:400], ["estimate", "std_error"]
    plain, scaled = (
        TMLEEffect("animate", cv=3).fit(X[:400], each, groups[:400]).summary()
        for each in (y, (y + 1000) * unit)
    )
    assert near(plain.iloc[0], 1)
    assert_allclose(scaled[columns] / unit, plain[columns], rtol=0.01)


def test_the_diabetes_data():
    data, target = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    effects = VariableEffects(["sex", "bmi"]).fit(data, target)
    slopes = pd.Series(LinearRegression().fit(data, target).coef_, data.columns)
    for row in (effects.summary().iloc[0], effects.shift("bmi", add=1).iloc[0]):
        assert abs(row["estimate"] - slopes[row["variable"]]) < row["std_error"]
        assert row["p_value"] < 0.01
    assert 0.4 < effects.scores_["r2"] < effects.score(data, target)


def test_participants_crossed_with_items():
    rng = np.random.default_rng(0)
    participant, item = np.divmod(np.arange(30 * 24), 24)
    table = pd.DataFrame({"island": (participant + item) % 2, "long": item < 12})
    y = rng.normal(size=30)[participant] + rng.normal(size=24)[item] - table["island"]
    table = table.assign(participant=participant, item=item)
    effects = VariableEffects().fit(table, y + rng.normal(0, 0.5, len(y)))
    island, long = (row for _, row in effects.summary().iterrows())
    assert effects.group_names_ == ["participant", "item"]
    assert near(island, -1) and island["std_error"] < 0.06  # 2 * 0.5 / sqrt(720) is 0.04
    assert near(long, 0) and 0.25 < long["std_error"] < 0.6  # 2 / sqrt(24) is 0.41


def test_a_regression_in_a_pipeline_and_a_search():
    effect = MSMTMLE(1, 1, outcome_model=Ridge(), cv=3)
    grid = {"msmtmle__outcome_model__alpha": [1e6, 1.0]}
    search = GridSearchCV(make_pipeline(StandardScaler(), effect), grid, cv=2)
    best = search.fit(X[["length", "z"]], 2 * X["z"] + NOISE).best_estimator_[-1]
    assert is_regressor(best) and best.outcome_model.alpha == 1
    assert near(best.summary().iloc[1], 2 * X["z"].std())
