"""Covariates that the models cannot learn, and columns that leave nothing to compare."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

from skcausal_ling import MSMTMLE, TMLEEffect, VariableEffects
from tests.effects.tables import near, quick, ridge, simulate


def verbs(seed, n_verbs, n=2000):
    """Verbs prefer both a level of ``a`` and an outcome. ``a`` and ``size`` have no effect."""
    rng = np.random.default_rng(seed)
    verb = rng.integers(n_verbs, size=n)
    taste = rng.normal(size=n_verbs)[verb]
    X = pd.DataFrame({"a": rng.random(n) < expit(1.2 * taste), "verb": verb.astype(str)})
    return X.assign(size=rng.binomial(4, expit(taste))), rng.random(n) < expit(1.5 * taste)


@pytest.mark.parametrize(("n_verbs", "grouped"), [(250, False), (40, True), (6, True)])
def test_a_verb_that_confounds_is_held_fixed(n_verbs, grouped):
    rows = []
    for seed in range(5):
        X, y = verbs(seed, n_verbs)
        assert y[X["a"]].mean() > y[~X["a"]].mean()
        effect = TMLEEffect("a", adjust=["verb"], **quick())
        rows.append(effect.fit(X, y, groups=X["verb"] if grouped else None).summary())
    rows = pd.concat(rows)
    means = rows[["estimate", "overlap_estimate"]].mean()
    assert (means.abs() < 3 * rows["std_error"].mean() / np.sqrt(5)).all()
    assert (rows["p_value"] < 0.05).sum() <= 2
    assert rows["std_error"].mean() < 0.04 or n_verbs < 10


def test_repeating_the_rows_does_not_narrow_the_interval_within_verbs():
    X, y = verbs(0, 60, n=600)
    once, fivefold = (
        TMLEEffect("a", **quick()).fit(X.iloc[rows], y[rows], groups=rows // 10).summary()
        for rows in (np.arange(600), np.arange(600).repeat(5))
    )
    assert fivefold["std_error"][0] > once["std_error"][0] and near(fivefold.iloc[0], 0)


def test_a_curve_is_flat_within_verbs():
    X, y = verbs(0, 40)
    curve = MSMTMLE("size", adjust=["verb"], **quick()).fit(X, y, groups=X["verb"]).curve()
    assert np.ptp(curve["estimate"]) < 0.15 < 0.4 < np.ptp(pd.Series(y).groupby(X["size"]).mean())


@pytest.mark.parametrize(
    ("derived", "columns"),
    [
        (lambda X: np.log(X["length"]) - X["z"], "'length' and 'z'"),
        (lambda X: X["z"] ** 2, "'z'"),
        (lambda X: X["z"].abs() > 1, "'z'"),
        (lambda X: (X["animate"] == "yes") == (X["length"] > 2), "'animate' and 'length'"),
    ],
)
def test_a_derived_variable_is_not_identified(derived, columns):
    X, y, _ = simulate()
    (row,) = VariableEffects(["d"], **quick()).fit(X.assign(d=derived(X)), y).summary().itertuples()
    assert (row.note, np.isnan(row.estimate)) == (f"not identified: determined by {columns}", True)


def test_sex_beside_age_is_identified():
    rng = np.random.default_rng(3)
    speaker = np.arange(1200) // 30
    X = pd.DataFrame({"sex": speaker % 2, "age": rng.permutation(np.arange(18, 98, 2))[speaker]})
    y = rng.random(1200) < 0.3 + 0.3 * X["sex"]
    row = VariableEffects(**ridge()).fit(X, y, speaker).summary().iloc[0]
    assert row["status"] == "ok" and near(row, 0.3) and row["std_error"] < 0.06


def test_a_variety_beside_a_measure_with_many_decimals_is_identified():
    rng = np.random.default_rng(0)
    text = np.arange(1500) // 10
    X = pd.DataFrame({"variety": np.array(list("abc"))[text % 3], "ttr": rng.random(150)[text]})
    y = rng.random(1500) < 0.3 + 0.2 * (X["variety"] == "b")
    rows = VariableEffects(["variety"], **ridge()).fit(X, y).summary()
    assert (rows["status"] == "ok").all() and near(rows.iloc[0], 0.2) and near(rows.iloc[1], 0)


def test_a_contrast_that_the_data_hardly_bear_on_names_its_cause():
    X, y, _ = simulate(1000)
    X["late"] = X["z"] + np.random.default_rng(4).normal(0, 0.03, 1000)
    rows = VariableEffects(["late", "animate"], **ridge()).fit(X, y).summary()
    rows = rows[rows["kind"] != "term"]
    late, animate = (rows.set_index("variable").loc[name] for name in ("late", "animate"))
    assert (late["status"], late["cause"], animate["status"]) == ("extrapolated", "z", "ok")
    assert near(late, 0) and late["std_error"] > 2 * animate["std_error"]


@pytest.mark.parametrize(
    "leak",
    [
        lambda y, noise: pd.Series("to", range(len(y))).where(y == 1),
        lambda y, noise: np.where(y == 1, noise, np.nan),
        lambda y, noise: (y - 0.5) * noise,
        lambda y, noise: np.argsort(np.argsort(noise)) * 7 + (noise > 0.5),
    ],
)
def test_leaks_and_sparse_row_numbers_are_set_aside(leak):
    X, y, _ = simulate()
    plain = TMLEEffect("animate", **quick()).fit(X, y).summary()["estimate"]
    with pytest.warns(UserWarning, match="'extra' .* set aside"):
        X["extra"] = leak(y, np.random.default_rng(0).random(len(y)))
        assert_allclose(TMLEEffect("animate", **quick()).fit(X, y).summary()["estimate"], plain)


@pytest.mark.filterwarnings("error")
def test_a_sorted_measurement_is_no_row_id():
    X, y, _ = simulate(n=60)
    X["frequency"] = np.sort(np.random.default_rng(0).choice(10**6, 60, replace=False))
    assert TMLEEffect("animate", **quick()).fit(X, y).flagged_columns_.empty


def test_a_curve_with_zeros_does_not_depend_on_the_unit():
    rng = np.random.default_rng(0)
    count = np.floor(rng.lognormal(1, 1.5, 800))
    y, at = rng.random(800) < expit(np.log1p(count) - 1), np.array([0, 1, 10, 50])
    fits = [MSMTMLE(0, **quick()).fit((count * unit)[:, None], y) for unit in (1, 1e-6)]
    assert_allclose(fits[0].curve(at)["estimate"], fits[1].curve(at * 1e-6)["estimate"], atol=1e-4)
    assert [fit.summary()["level"][2] for fit in fits] == ["log(w+1)", "log(w+1e-06)"]
