"""Log odds, their interactions and preferences, where the truth is a known logistic model."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy.special import expit

from skcausal_ling.effects._log_odds import LogOdds
from skcausal_ling.effects._preferences import preferences
from skcausal_ling.roles import assign_roles

N = 3000
YES = [(True, False)]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def X(rng):
    return pd.DataFrame(
        {
            "speaker": np.arange(N) // 30,
            "verb": rng.integers(40, size=N).astype(str),
            "a": rng.random(N) < 0.5,
            "b": rng.choice(list("xyz"), N),
            "length": rng.geometric(0.3, N),
        }
    )


def models(X, y, **options):
    return LogOdds(assign_roles(X, y, **options))


def assert_near(table, truth):
    assert (abs(table["estimate"] - truth) < 3 * table["std_error"]).all(), table


@pytest.mark.parametrize("shape", [np.log, lambda x: x / 3])
def test_conditional_effects_of_a_factor_and_a_number(X, rng, shape):
    eta = 1.5 * X["a"] - shape(X["length"]) + rng.normal(0, 1.5, 100)[X["speaker"]]
    fitted = models(X, rng.logistic(size=N) < eta)
    table = fitted.contrasts("a", YES)
    assert_near(table, 1.5)
    assert table["std_error"].item() < 0.13
    assert_near(fitted.contrasts("length", [(2, 1), (9, 2)]), -np.diff(shape(np.array([1, 2, 9]))))


def test_speakers_habits_are_no_effect(X, rng):
    habit = rng.normal(size=300)[speaker := np.arange(N) // 10]
    X = X.assign(speaker=speaker, a=rng.logistic(size=N) < 2 * habit)
    assert_near(models(X, rng.logistic(size=N) < 1.5 * habit).contrasts("a", YES), 0)


def test_slopes_that_vary_by_speaker_widen_the_interval(X, rng):
    X["speaker"] //= 5
    eta = (X["a"] - 0.5) * rng.normal(0, 2, 20)[X["speaker"]]
    assert models(X, rng.logistic(size=N) < eta).contrasts("a", YES)["std_error"].item() > 0.2


def test_a_planted_interaction_is_found_and_measured(X, rng):
    fitted = models(X, rng.logistic(size=N) < X["a"] * (0.5 + 1.2 * (X["b"] == "z")) - 0.5)
    screen = fitted.interactions()
    assert screen.loc[0, ["variable_a", "variable_b", "df"]].tolist() == ["a", "b", 2]
    assert (screen["p_adjusted"] < 0.05).tolist() == [True, False, False]
    table = fitted.interaction("a", "b", YES, list("xyz"))
    assert_near(table, [0.5, 0.5, 1.7])
    assert table["p_difference"].max() < 1e-3
    assert fitted.interaction("a", "length", YES, [1, 3, 7])["p_difference"].min() > 0.01


def test_what_the_data_cannot_identify(X, rng):
    X = X.assign(nested=X["a"] & (rng.random(N) < 0.5), coarse=X["b"] == "x")
    X.loc[X["a"] & (X["b"] == "z"), "b"] = "y"
    fitted = models(X, rng.random(N) < 0.5)
    with pytest.raises(ValueError, match="cannot identify the interaction of 'a' and 'nested'"):
        fitted.interaction("a", "nested", YES, [False, True])
    with pytest.raises(ValueError, match="'verb' has 40 levels"):
        fitted.interaction("a", "verb", YES, ["1"])
    screen = fitted.interactions().set_index(["variable_a", "variable_b"])
    assert screen.loc[("a", "nested"), "df"] == 0
    assert np.isnan(screen.loc[("a", "nested"), "p_adjusted"])
    assert fitted.contrasts("coarse", YES)["status"].item() == "not_identified"
    table = fitted.interaction("a", "b", YES, list("xyz"))
    assert table["estimate"].isna().tolist() == [False, False, True]


def test_three_labels_and_ordered_labels(X, rng):
    eta = np.outer(X["a"], [0, 1, -1]) + np.array([1, 0, 0])
    labels = np.array(list("pqr"))[(eta + rng.gumbel(size=(N, 3))).argmax(axis=1)]
    table = models(X, labels).contrasts("a", YES)
    assert (table["outcome"] + table["against"]).tolist() == ["pq", "qp", "rp"]
    assert_near(table, [-1, 1, -1])
    ranks = np.digitize(X["a"] + rng.logistic(size=N), [-1, 1])
    table = models(X, ranks, outcome_type="ordinal").contrasts("a", YES)
    assert table["outcome"].tolist() == [1, 2]
    assert_near(table, 1)


@pytest.mark.parametrize("numeric", [False, True])
def test_preferences_are_adjusted_and_shrunken(X, rng, numeric):
    liking, verb = rng.normal(size=40), X["verb"].astype(int)
    X["a"] = rng.logistic(size=N) < rng.normal(0, 2, 40)[verb]
    score = 2 * X["a"] + liking[verb] - 1 + rng.logistic(size=N)
    unit = 50 if numeric else 1
    fitted = models(X, unit * score if numeric else score > 0)
    table = preferences(fitted, "verb")
    truth = unit * (liking - liking.mean())[table["level"].astype(int)]
    assert truth[0] > 0 > truth[-1]
    assert ((table["ci_low"] < truth) & (truth < table["ci_high"])).mean() >= 0.9
    assert table["variance"].iloc[0] == pytest.approx(unit**2 * liking.var(), rel=0.35)
    assert table["n_rows"].sum() == N
    assert preferences(fitted, "speaker")["estimate"].abs().max() < 0.3 * unit


def test_counts_equal_rows_and_a_numbers_unit_does_not_matter(X, rng):
    y, counts = rng.logistic(size=N) < np.log(X["length"]) - 1, rng.integers(1, 3, N)
    rows = X.index.repeat(counts)
    long, short = models(X.loc[rows], y[rows]), models(X, y, sample_weight=counts)
    assert_frame_equal(long.interactions(), short.interactions())
    negated = models(X.assign(length=7 - X["length"] / 2), y, sample_weight=counts)
    ours, theirs = negated.contrasts("length", [(4, 6)]), short.contrasts("length", [(6, 2)])
    assert_allclose(ours[["estimate", "std_error"]], theirs[["estimate", "std_error"]], rtol=1e-3)


def test_a_table_of_one_column_and_no_groups(X, rng):
    y = rng.logistic(size=N) < X["a"]
    fitted, cells = models(X[["a"]], y), pd.crosstab(X["a"], y).to_numpy()
    table = fitted.contrasts("a", YES)
    assert table["estimate"].item() == pytest.approx(np.log(cells).ravel() @ [1, -1, -1, 1], 1e-3)
    assert table["std_error"].item() == pytest.approx((1 / cells).sum() ** 0.5, 1e-3)
    assert fitted.interactions().empty
    with pytest.raises(ValueError, match="is a number, so its effects have no log odds"):
        models(X, rng.normal(size=N)).contrasts("a", YES)


def test_the_screen_keeps_its_level_with_many_terms_for_the_rows(rng):
    X = pd.DataFrame(rng.random((400, 70)) < 0.5)
    eta = (X.iloc[:, :10] - 0.5) @ rng.normal(0, 1.2, 10)
    screen = models(X, rng.logistic(size=400) < eta).interactions()
    assert 0.03 < (screen["p_value"] < 0.05).mean() < 0.07


def test_the_quick_fit_for_many_levels_is_near_laplaces(monkeypatch, rng):
    verb, speaker = rng.integers(40, size=(2, 2000))
    X = pd.DataFrame({"a": rng.random(2000) < 0.5, "x": rng.normal(size=2000), "verb": verb})
    y = rng.random(2000) < expit(X["a"] + rng.normal(0, 0.7, 40)[verb])
    roles = assign_roles(X, y, groups=speaker, categorical=["verb"])

    def answers():
        models = LogOdds(roles)
        verbs = preferences(models, "verb").sort_values("level")
        rows = pd.concat([models.contrasts("a", [(True, False)]), verbs], ignore_index=True)
        return rows["estimate"], rows["std_error"], models.interactions()["statistic"]

    estimate, error, statistic = answers()
    monkeypatch.setattr("skcausal_ling.effects._log_odds_model._LAPLACE_TERMS", 0)
    quick = answers()
    assert 0 < (abs(quick[0] - estimate) / error).max() < 0.4
    assert np.allclose(quick[1], error, rtol=0.1) and np.allclose(quick[2], statistic, atol=0.2)


def test_a_speakers_habit_is_no_priming(rng):
    choices = rng.logistic(size=(600, 6)) < rng.normal(0, 1.5, (600, 1))
    X = pd.DataFrame({"speaker": np.arange(N) // 5, "last": choices[:, :-1].ravel()})
    fitted = models(X.assign(a=rng.random(N) < 0.5), choices[:, 1:].ravel(), priming=["last"])
    assert_near(fitted.contrasts("last", YES), 0)
    assert_near(fitted.interaction("last", "a", YES, [False, True]), 0)
    assert fitted.interactions()["p_value"].item() > 0.01
