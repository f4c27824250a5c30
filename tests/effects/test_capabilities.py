"""Scales, pairs, subgroups, adjustment sets, missing values, clustering and screening."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

from skcausal_ling import MSMTMLE, TMLEEffect, VariableEffects, read_table
from skcausal_ling._held_out import note_seen_words
from skcausal_ling.datasets import fetch_dative
from skcausal_ling.effects._results import e_value
from tests.effects.tables import near, quick, ridge, simulate, true_probability

X, y, groups = simulate(3000, seed=1, n_groups=300)


@pytest.fixture(scope="module")
def effects():
    return VariableEffects(**quick()).fit(X, y, groups)


def test_probabilities_ratios_and_pairs_are_one_analysis(effects):
    levels = effects.probabilities("access").set_index("level")
    assert all(near(row, true_probability(X, access=k)) for k, row in levels.iterrows())
    p = levels["estimate"]
    odds = p / (1 - p)
    expected = {
        "difference": p["new"] - p["known"],
        "risk_ratio": p["new"] / p["known"],
        "odds_ratio": odds["new"] / odds["known"],
    }
    for scale, value in expected.items():
        assert effects.contrasts("access", [("new", "known")], scale)["estimate"][
            0
        ] == pytest.approx(value)
    refit = TMLEEffect("access", "known", **quick()).fit(X, y, groups).summary()
    columns = ["estimate", "std_error", "overlap_estimate", "unsupported"]
    assert_allclose(effects.contrasts("access")[columns].iloc[2], refit[columns].iloc[1])


def test_e_values(effects):
    assert e_value(3.9) == pytest.approx(7.26, abs=0.005)
    assert e_value(0.5) == e_value(2.0)
    row = effects.summary("risk_ratio").iloc[0]
    assert (row["e_value"], row["e_value_ci"]) == (e_value(row["estimate"]), e_value(row["ci_low"]))
    assert effects.summary("risk_ratio", 1 - 1e-14)["e_value_ci"][1] == 1


def test_joint_inference(effects):
    s = effects.summary().dropna(subset="p_adjusted")
    assert (s["band_low"] < s["ci_low"]).all()
    assert (s["p_adjusted"] >= s["p_value"]).all()
    assert (s["p_adjusted"] <= len(s) * s["p_value"] * (1 + 1e-9)).all()
    tests = effects.joint_tests().set_index("variable")
    assert tests["df"].tolist() == [1, 2, 3, 4]
    assert tests["p_value"]["animate"] == pytest.approx(s["p_value"][0])
    refit = TMLEEffect("access", "new", **quick()).fit(X, y, groups).joint_tests()
    assert refit["statistic"][0] == pytest.approx(tests["statistic"]["access"])


def test_a_real_number_gets_a_curve(effects):
    curve = effects.curve("z", [-1.5, -0.25, 0.0, 1.5])
    truth = np.array([true_probability(X, z=z) for z in curve["value"]])
    sure = effects.curve("z", curve["value"], confidence=0.999)
    assert ((sure["ci_low"] < truth) & (truth < sure["ci_high"])).all()
    assert (curve["ci_high"] - curve["ci_low"]).max() < 0.2
    pointwise = effects.curve("z", curve["value"], simultaneous=False)
    assert (pointwise["ci_low"] > curve["ci_low"]).all()


def test_a_curve_does_not_depend_on_the_origin_of_years():
    fits = [
        MSMTMLE("length", log=False, **quick()).fit(X.assign(length=X["length"] + year), y)
        for year in (10, 1990)
    ]
    early, late = fits[0].curve([11, 13, 15]), fits[1].curve([1991, 1993, 1995])
    assert_allclose(early.iloc[:, 1:], late.iloc[:, 1:], atol=0.005)
    assert_allclose(*(fit.joint_tests()["statistic"] for fit in fits), rtol=0.05)


@pytest.mark.parametrize("estimand", ["average", "overlap"])
def test_subgroups_and_the_test_of_their_difference(estimand):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.random((3000, 3)) < 0.5, columns=["written", "varies", "steady"])
    outcome = (
        rng.random(3000) < 0.3 + 0.25 * (table["written"] & table["varies"]) + 0.2 * table["steady"]
    )
    fit = VariableEffects(by="written", estimand=estimand, cv=3).fit(table, outcome)
    rows = fit.subgroups().set_index(["variable", "subgroup"])
    truths = {
        ("varies", False): 0,
        ("varies", True): 0.25,
        ("steady", False): 0.2,
        ("steady", True): 0.2,
    }
    assert list(rows.index) == list(truths)
    assert all(near(rows.loc[key], truth) for key, truth in truths.items())
    assert rows["p_difference"].iloc[0] < 1e-6 < 0.01 < rows["p_difference"].iloc[2]


def test_a_subgroup_has_its_own_diagnostics_and_may_lack_a_level():
    written = groups % 3 == 0
    table = X.assign(
        written=written, access=X["access"].mask(written & (X["access"] == "new"), "given")
    )
    table["length"] = X["length"].clip(upper=np.where(written, 3, 9))
    fit = VariableEffects(["access", "length"], by="written", **quick()).fit(table, y, groups)
    rows = fit.subgroups().set_index(["subgroup", "level"])
    assert "does not occur" in rows["note"][True, "new"]
    assert np.isnan(rows["p_difference"][False, "new"]) and rows["p_difference"][False, "known"] > 0
    assert rows["effective_rows"][True, "known"] < rows["effective_rows"][False, "known"] / 1.5
    curve = fit.curve("length", [1, 5], subgroup=True)
    assert (curve["ci_high"] - curve["ci_low"]).is_monotonic_increasing


def test_leaving_out_a_mediator_gives_the_total_effect():
    rng = np.random.default_rng(0)
    given = rng.random(3000) < 0.5
    pronoun = rng.random(3000) < 0.2 + 0.6 * given
    table, outcome = (
        pd.DataFrame({"given": given, "pronoun": pronoun}),
        rng.random(3000) < 0.2 + 0.5 * pronoun,
    )
    direct = VariableEffects(**quick()).fit(table, outcome).summary()
    total = VariableEffects(adjust={"given": []}, **quick()).fit(table, outcome).summary()
    assert near(direct.iloc[0], 0) and near(total.iloc[0], 0.3)
    assert total["estimate"][1] == direct["estimate"][1]


def test_overlap_is_diagnosed_and_its_effect_is_for_the_shared_contexts():
    rng = np.random.default_rng(0)
    genre = rng.integers(3, size=4000)
    pronoun = rng.random(4000) < np.array([0.5, 0.2, 0.0])[genre]
    outcome = rng.random(4000) < 0.3 + pronoun * np.array([0.4, 0.1, -0.3])[genre]
    table = pd.DataFrame(
        {"noise": rng.random(4000), "genre": genre.astype(str), "pronoun": pronoun}
    )
    average = TMLEEffect("pronoun").fit(table, outcome).summary().iloc[0]
    overlap = TMLEEffect("pronoun", estimand="overlap").fit(table, outcome).summary().iloc[0]
    assert average["poor_overlap"] and average["overlap_limited_by"] == "genre"
    assert average["unsupported"] == pytest.approx(1 / 3, abs=0.03)
    assert average["effective_rows"] < pronoun.sum() / 4
    assert average["overlap_estimate"] == overlap["estimate"]
    assert near(overlap, (0.25 * 0.4 + 0.16 * 0.1) / 0.41)
    assert overlap["std_error"] < average["std_error"] / 2


def test_two_way_clustering_sees_what_verbs_share():
    rng = np.random.default_rng(0)
    verb, speaker = rng.integers(40, size=3000), rng.integers(300, size=3000)
    table = pd.DataFrame({"motion": verb % 2 == 0, "verb": verb, "speaker": speaker})
    outcome = rng.random(3000) < expit(rng.normal(0, 1.5, 40))[verb]

    def error(ways):
        effect = TMLEEffect("motion", group_column=ways, **quick())
        return effect.fit(table[["motion", *ways]], outcome).summary()["std_error"][0]

    assert error(["speaker", "verb"]) > 3 * error(["speaker"])
    assert error(["speaker", "verb"]) == pytest.approx(error(["verb"]), rel=0.15)


def test_missing_values_are_used_or_counted():
    place = np.arange(len(y))
    table = X.assign(access=X["access"].mask(place % 10 == 1), z=X["z"].mask(place % 20 == 2))
    summary = (
        VariableEffects(**quick()).fit(table, np.where(place < 100, None, y), groups).summary()
    )
    counts = summary.groupby("variable", sort=False)[["n_rows", "n_missing"]].first()
    assert counts["n_missing"].tolist() == [100, 390, 100, 245]
    assert (counts.sum(axis=1) == len(y)).all()
    assert near(
        summary.iloc[0], true_probability(X, animate="yes") - true_probability(X, animate="no")
    )


def test_a_nullable_outcome_keeps_its_labels():
    outcome = pd.Series(y, dtype="boolean").mask(X.index < 5)
    assert TMLEEffect("animate", **quick()).fit(X, outcome).pos_label_ is True


def test_one_label_against_the_rest():
    labels = np.where(y, "PD", np.where(groups % 2, "DO", "passive"))
    three = TMLEEffect("animate", pos_label="PD", **quick()).fit(X, labels)
    two = TMLEEffect("animate", **quick()).fit(X, y)
    assert three.summary()["estimate"][0] == pytest.approx(two.summary()["estimate"][0], abs=0.005)
    assert three.predict_proba(X).shape == (len(y), 3)


def test_ids_text_and_copies_of_the_outcome_are_set_aside():
    order = np.argsort(y, kind="stable")
    table, outcome = X.iloc[order], y[order]
    junk = {"row": np.arange(len(y)), "text": [f"s{i}" for i in order], "copy": 1 - outcome}
    effects = VariableEffects(**quick())
    with pytest.warns(UserWarning, match="set aside"):
        summary = effects.fit(table.assign(**junk), outcome).summary()
    assert effects.flagged_columns_["column"].tolist() == list(junk)
    assert summary["note"].tail(3).str.startswith("set aside").all()
    assert_allclose(summary["estimate"][:-3], effects.fit(table, outcome).summary()["estimate"])


def test_too_many_levels_are_refused():
    table = pd.DataFrame({"verb": (np.arange(6003) // 3).astype(str)})
    with pytest.raises(ValueError, match="2,001 levels"):
        VariableEffects(["verb"]).fit(table, np.arange(6003) % 2)


@pytest.mark.filterwarnings("ignore")
def test_a_real_leak_is_named(data_dir):
    table = read_table(data_dir / "tables" / "switchboard_datives.csv", merge_spellings=False)
    columns = variable, leak, text = ["Number_of_Theme", "Expression_Type_of_Recipient", "Theme"]
    effect = TMLEEffect(variable, **ridge()).fit(table[columns], table["Realized_Construction"])
    flagged = effect.flagged_columns_.set_index("column")
    assert "outcome away" in flagged["reason"][leak]
    assert flagged["set_aside"][text]


@pytest.mark.filterwarnings("error")
def test_the_dative_table(data_dir):
    dative = fetch_dative()
    effects = VariableEffects().fit(dative.data, dative.target, dative.groups)
    summary = effects.summary().set_index(["variable", "level"])
    assert summary["kind"].value_counts()[["level", "range"]].tolist() == [15, 2]
    assert np.isfinite(summary["std_error"]).all()
    theme = summary.loc["PronomOfTheme", "pronominal"]
    assert theme["poor_overlap"] and theme["overlap_ci_low"] > 0
    curve = effects.curve("LengthOfTheme", [1, 10])
    assert curve["ci_low"][0] > curve["ci_high"][1]


def test_classes_chosen_by_the_outcome_are_not_tested():
    table = X.assign(verb=(groups % 20).astype(str))
    note_seen_words(table, "access", "verb", table["verb"])
    summary = VariableEffects(["animate", "access"], **quick()).fit(table, y).summary()
    assert summary["estimate"].isna().tolist() == [False, True]
    assert summary["status"].tolist() == ["ok", "not_tested"]
