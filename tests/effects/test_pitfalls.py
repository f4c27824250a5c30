"""Inputs on which other tools have gone wrong."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import expit
from sklearn.tree import DecisionTreeClassifier

from skcausal_ling import MSMTMLE, TMLEEffect, VariableEffects
from tests.effects.tables import quick, simulate

X, y, groups = simulate()
NUMBERS = ["estimate", "std_error", "ci_low", "ci_high"]


@pytest.mark.parametrize(("ids", "weighting"), [(groups, "group"), (np.arange(len(y)), "row")])
def test_repeating_rows_within_groups_adds_no_information(ids, weighting):
    effects = VariableEffects(["animate", "length"], weighting=weighting, cv=3)
    once = effects.fit(X, y, ids).summary()
    rows = np.repeat(np.arange(len(y)), 5)
    five = effects.fit(X.iloc[rows], y[rows], ids[rows]).summary()
    comparisons = once["kind"] != "term"
    five, once = five[comparisons], once[comparisons]
    assert_allclose(five["estimate"], once["estimate"], atol=0.005)
    assert_allclose(five["std_error"] / once["std_error"], 1.02, atol=0.04)
    assert_allclose(five["effective_rows"], once["effective_rows"], rtol=0.1)


def test_variance_comes_from_group_sums_when_sizes_are_unequal():
    ids = np.where(np.arange(len(y)) < 300, np.arange(len(y)) // 30, np.arange(len(y)))
    effect = TMLEEffect("animate", **quick())
    grouped, plain = (effect.fit(X, y, g).summary()["std_error"][0] for g in (ids, None))
    assert grouped == pytest.approx(plain, rel=0.25)  # the rows are in truth independent


def test_few_groups_give_fewer_folds_and_t_intervals():
    row = TMLEEffect("animate", cv=10, **quick()).fit(X, y, groups % 4).summary().iloc[0]
    assert (row["ci_high"] - row["estimate"]) / row["std_error"] > stats.t.ppf(0.975, 3) - 1e-9
    with pytest.raises(ValueError, match="1 group"):
        TMLEEffect("animate").fit(X, y, np.zeros(len(y)))


def test_a_missing_group_id_is_a_group_of_one():
    ids = np.where(groups < 10, None, groups)
    assert TMLEEffect("animate", **quick()).fit(X, y, ids).n_groups_ == 50 + (groups < 10).sum()


@pytest.mark.parametrize("method", ["robust", "paper"])
def test_a_level_of_one_speaker_and_a_lone_long_phrase(method):
    table = X.assign(access=X["access"].mask(groups == 3, "idiolect"))
    table.loc[0, "length"] = 46
    summary = VariableEffects(method=method, cv=3).fit(table, y, groups).summary()
    assert np.isfinite(summary[NUMBERS].to_numpy()).all()
    assert summary["level"][summary["note"].str.contains("weak")].tolist() == ["idiolect"]
    usual = TMLEEffect("access", method=method, cv=3).fit(X, y, groups).summary()
    kept = summary[summary["level"].isin(["known", "new"])]
    assert_allclose(kept["estimate"], usual["estimate"], atol=0.04)


@pytest.mark.parametrize("model", [None, DecisionTreeClassifier()], ids=["default", "tree"])
def test_a_level_with_one_outcome_keeps_an_honest_width(model):
    rare = np.arange(len(y)) < 8
    effect = TMLEEffect("rare", outcome_model=model).fit(X.assign(rare=rare), np.where(rare, 1, y))
    row = effect.probabilities().iloc[1]
    assert row["estimate"] < 1
    # Eight successes in eight leave 0.63 plausible, by the exact binomial interval.
    assert row["ci_low"] < 0.75
    assert 0.08 < effect.summary()["std_error"][0] < 0.4


@pytest.mark.filterwarnings("ignore:Column 'a' gives the outcome away")
def test_an_outcome_without_exceptions_leaves_room_for_some():
    table = X[["z"]][:100].assign(a=np.arange(100) % 2)
    row = TMLEEffect("a").fit(table, table["a"]).summary().iloc[0]
    assert 0.8 < row["ci_low"] < 0.95
    assert row["ci_high"] == 1


def test_a_string_column_is_adjusted_for():
    rng = np.random.default_rng(0)
    genre = rng.integers(3, size=3000)
    table = pd.DataFrame({"genre": np.array(list("abc"))[genre], "n": rng.poisson(2 + genre)})
    outcome = rng.random(3000) < expit(1.5 * (genre - 1))
    adjusted = MSMTMLE("n", degree=1).fit(table, outcome).summary().iloc[1]
    crude = MSMTMLE("n", degree=1, adjust=[]).fit(table, outcome).summary().iloc[1]
    assert adjusted["ci_low"] < 0 < adjusted["ci_high"] < crude["ci_low"]


def test_the_type_of_the_variable_does_not_matter():
    flag = X["animate"] == "yes"
    unused = pd.Categorical(X["animate"], ["maybe", "no", "yes"])
    summaries = [
        VariableEffects(["animate"], cv=3).fit(X.assign(animate=column), y, groups).summary()
        for column in (X["animate"], flag, flag.astype(int), flag.astype("boolean"), unused)
    ]
    assert [s["level"][0] for s in summaries] == ["yes", True, 1, True, "yes"]
    for summary in summaries[1:]:
        assert_allclose(summary[NUMBERS], summaries[0][NUMBERS])


@pytest.mark.parametrize("estimand", ["average", "overlap"])
def test_swapping_the_reference_or_the_outcome_flips_the_sign(estimand):
    usual, *swapped = (
        TMLEEffect("animate", estimand=estimand, **quick(), **options).fit(X, y).summary()
        for options in ({}, {"reference": "yes"}, {"pos_label": 0})
    )
    for summary in swapped:
        assert_allclose(
            summary[["estimate", "std_error"]] * [-1, 1], usual[["estimate", "std_error"]]
        )


def test_a_determined_variable_gets_a_reason_and_the_rest_their_results():
    table = X.assign(old=X["access"] == "given", positive=X["z"] > 0, constant="x")
    table["syllables"] = 2 * table["length"]
    table["both"] = (X["animate"] == "yes") & (X["length"] > 2)
    effects = VariableEffects(cv=3).fit(table.assign(free=groups % 2), y)
    summary = effects.summary().drop_duplicates("variable").set_index("variable")
    causes = {"old": "'access'", "positive": "'z'", "syllables": "'length'"}
    for name, cause in (causes | {"both": "'animate'"}).items():
        assert summary.loc[name, [*NUMBERS, "p_value", "overlap_estimate"]].isna().all()
        assert summary.loc[name, "note"].startswith("not identified")
        assert cause in summary.loc[name, "note"]
    assert summary.loc["constant", "note"] == "set aside: the column never varies"
    assert summary.loc["free", NUMBERS].notna().all()
    assert effects.probabilities("old")["estimate"].isna().all()
    with pytest.raises(ValueError, match="determined by 'length'"):
        effects.curve("syllables")


@pytest.mark.parametrize("scale", ["difference", "risk_ratio", "odds_ratio"])
def test_p_values_and_intervals_agree(scale):
    effects = VariableEffects(**quick()).fit(X, y, groups % 12)
    for confidence in (0.3, 0.6, 0.8, 0.9, 0.95, 0.99, 0.9999):
        s = effects.summary(scale, confidence)
        null = s["reference"].notna() * float(scale != "difference")
        for p, low, high in (
            ("p_value", "ci_low", "ci_high"),
            ("p_adjusted", "band_low", "band_high"),
        ):
            assert ((s[p] < 1 - confidence) == ((s[low] > null) | (s[high] < null))).all()
