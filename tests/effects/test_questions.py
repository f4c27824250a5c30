"""What a fitted estimator is asked afterwards: values, shifts, interactions and subgroups."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy.special import expit

from skcausal_ling import MSMTMLE, VariableEffects
from tests.effects.tables import near, ridge, simulate, true_probability

X, y, groups = simulate(1500)
NUMBERS = ["estimate", "std_error"]


@pytest.fixture(scope="module")
def effects():
    return VariableEffects(by="animate", **ridge()).fit(X, y, groups)


def test_a_number_leads_with_two_readable_values(effects):
    row = effects.summary().query("variable == 'length'").iloc[0]
    assert (row["kind"], row["level"], row["reference"]) == ("range", 4, 1)
    assert near(row, true_probability(X, length=4) - true_probability(X, length=1))
    assert row["mean_level"] - row["mean_reference"] == pytest.approx(row["estimate"])
    assert effects.contrasts("length")["estimate"][0] == pytest.approx(row["estimate"])


def test_any_two_values_a_step_and_a_doubling(effects):
    now = true_probability(X)
    pair = effects.contrasts("z", [(0.5, -1)]).iloc[0]
    assert near(pair, true_probability(X, z=0.5) - true_probability(X, z=-1))
    step, double = effects.shift("length", add=1), effects.shift("length", multiply=2)
    assert near(step.iloc[0], true_probability(X, length=X["length"] + 1) - now)
    assert near(double.iloc[0], true_probability(X, length=X["length"] * 2) - now)
    assert step["ci_high"][0] < 0


def test_values_beyond_the_data_and_a_number_that_hardly_varies_are_noted(effects):
    rows = effects.contrasts("length", [(5, 1), (30, 1)])
    assert rows["status"].tolist() == ["ok", "extrapolated"] and "from 1 to 6" in rows["note"][1]
    assert [effects.shift("length", add=k)["status"][0] for k in (1, 5)] == ["ok", "extrapolated"]
    rare = MSMTMLE("pauses", **ridge()).fit(X.assign(pauses=(4 - X.index).where(X.index < 4, 0)), y)
    assert rare.summary()["status"][0] == "weak"


def test_dates_are_compared_and_shifted_as_numbers_are():
    def day(number):
        return pd.Timestamp("2000-01-01") + pd.to_timedelta(number, "D")

    numbers, dates = (
        MSMTMLE("length", **ridge()).fit(X.assign(length=column), y)
        for column in (X["length"], day(X["length"]))
    )
    found = dates.contrasts(pairs=[(day(5), "2000-01-03")])
    assert found["level"][0] == day(5)
    assert_allclose(found[NUMBERS], numbers.contrasts(pairs=[(5, 2)])[NUMBERS], atol=1e-4)
    for add in (2, pd.Timedelta(days=2)):
        assert_allclose(dates.shift(add=add)[NUMBERS], numbers.shift(add=2)[NUMBERS], atol=1e-4)
    with pytest.raises(ValueError, match="cannot be multiplied"):
        dates.shift(multiply=2)


@pytest.mark.parametrize(("factor", "origin"), [(1e-3, -0.5), (-7, 2000)])
def test_a_curve_does_not_depend_on_centring_scaling_or_sign(factor, origin):
    frequency = np.ceil(np.exp(4 + 1.5 * X["z"][:600]))
    at = np.quantile(frequency, [0.05, 0.5, 0.95])
    plain, moved = (
        MSMTMLE("z", cv=3).fit(X[:600].assign(z=a * frequency + b), y[:600]).curve(a * at + b)
        for a, b in ((1, 0), (factor, origin))
    )
    assert_allclose(moved.iloc[:, 1:], plain.iloc[:, 1:], atol=0.005)


def test_an_interaction_in_points_is_found_and_measured():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"a": rng.random(3000) < 0.5, "b": rng.random(3000) < 0.5})
    table["x"] = rng.integers(5, size=3000)
    outcome = rng.random(3000) < 0.2 + 0.1 * table["a"] * table["x"] + 0.2 * table["b"]
    effects = VariableEffects(**ridge()).fit(table, outcome)
    rows = effects.interaction("a", "x")
    assert rows["subgroup"].tolist() == [0, 2, 4] and rows["p_difference"][0] < 1e-6
    assert all(near(row, 0.1 * row["subgroup"]) for _, row in rows.iterrows())
    screen = effects.interactions()
    assert screen.iloc[0, :2].tolist() == ["a", "x"]
    assert (screen["p_adjusted"] < 0.05).tolist() == [True, False, False]
    refit = VariableEffects(["a", "b"], **ridge()).fit(table, outcome).interactions()
    assert refit["p_value"][0] == pytest.approx(
        effects.interaction("a", "b")["p_difference"][0], 0.05
    )


def test_the_two_scales_may_disagree():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.random((4000, 2)) < 0.5, columns=["a", "b"])
    outcome = rng.random(4000) < expit(1.5 * table["a"] - 2.5 * table["b"] - 0.75)
    effects = VariableEffects(**ridge()).fit(table, outcome)
    points, odds = effects.interactions(), effects.interactions("log_odds")
    assert points["p_value"][0] < 1e-6 < 0.01 < odds["p_value"][0]
    assert all(near(row, 1.5) for _, row in effects.interaction("a", "b", "log_odds").iterrows())


def test_an_effect_along_a_number_and_within_crossed_columns():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.random((3000, 3)) < 0.5, columns=["a", "written", "british"])
    table["year"] = rng.integers(1900, 2000, 3000)
    outcome = rng.random(3000) < 0.3 + table["a"] * (table["year"] - 1900) / 200
    rows = VariableEffects(["a"], by="year", **ridge()).fit(table, outcome).subgroups()
    truth = (rows["subgroup"].astype(float) - 1900) / 200
    assert truth.between(rows["band_low"], rows["band_high"]).all()
    assert (rows["band_low"] < rows["ci_low"]).all() and rows["p_difference"][0] < 1e-4
    crossed = VariableEffects(["a"], by=["written", "british"], **ridge()).fit(table, outcome)
    rows = crossed.subgroups()
    assert rows["subgroup"].tolist() == [(a, b) for a in (False, True) for b in (False, True)]
    assert all(near(row, 0.25) for _, row in rows.iterrows()) and rows["n_rows"].sum() == 3000


def test_sensitivity_equals_a_fit_without_the_suspect(effects):
    assert effects.sensitivity().empty
    table = X.assign(marked=(y == 1) & (np.arange(len(y)) % 3 > 0))
    with pytest.warns(UserWarning, match="sensitivity"):
        suspect = VariableEffects(["animate"], **ridge()).fit(table, y, groups)
    (row,) = suspect.sensitivity().itertuples()
    assert (row.without, row.estimate) == ("marked", suspect.summary()["estimate"][0])
    assert row.estimate_without == pytest.approx(effects.summary()["estimate"][0], abs=0.01)


def test_counts_are_a_crosstab(effects):
    rows = effects.counts().query("variable == 'access'")
    assert_allclose(rows["n_rows"], pd.crosstab(X["access"], y).to_numpy().ravel())
    assert_allclose(rows["share"], pd.crosstab(X["access"], y, normalize="index").stack())


def test_every_answer_survives_pickling_and_other_questions(effects):
    questions = [
        lambda e: e.summary("log_odds"),
        lambda e: e.contrasts("access", scale="odds_ratio"),
        lambda e: e.shift("z", add=1),
        lambda e: e.interaction("access", "z"),
        lambda e: e.interactions(variables=["animate", "z"]),
        lambda e: e.preferences("group"),
        lambda e: e.importance(),
        lambda e: e.subgroups(),
        lambda e: e.summary(),
    ]
    for ask in questions:
        answer = ask(effects)
        assert_frame_equal(ask(pickle.loads(pickle.dumps(effects))), answer)


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda e: e.shift("access", add=1), "is categorical"),
        (lambda e: e.shift("z", add=pd.Timedelta(days=1)), "plain numbers"),
        (lambda e: e.shift("z"), "either add or multiply"),
        (lambda e: e.shift("z", multiply=1), "change the values"),
        (lambda e: e.contrasts("access", [("new", "old")]), "not a pair of the levels"),
        (lambda e: e.contrasts("z", [(1, np.nan)]), "missing"),
        (lambda e: e.interaction("z", "z"), "two different columns"),
        (lambda e: e.interaction("z", "lenght"), "Did you mean 'length'"),
        (lambda e: e.preferences("z"), "is a number"),
        (lambda e: e.curve("access"), "categorical"),
        (lambda e: e.summary(confidence=95), "between 0 and 1"),
    ],
)
def test_bad_questions_are_named(effects, ask, message):
    with pytest.raises(ValueError, match=message):
        ask(effects)
