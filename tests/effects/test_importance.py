import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from skcausal_ling.effects._distances import subgroup_distances
from skcausal_ling.effects._importance import importance
from skcausal_ling.roles import assign_roles


def ranked(X, y, **options):
    return importance(assign_roles(X, y, **options)).set_index("variable")


def distances(X, y, **options):
    found = subgroup_distances(assign_roles(X, y, **{"by": "variety"} | options))
    return found.set_index(["comparison", "subgroup_a", "subgroup_b"]).sort_index()


def labels(rng, n, *choices):
    return rng.choice(choices, n)


def test_importance_is_the_share_of_variance_that_only_this_column_explains():
    rng, n = np.random.default_rng(0), 4000
    X = pd.DataFrame(rng.normal(size=(n, 3)), columns=["large", "small", "none"])
    X["echo"] = X["large"] + rng.normal(size=n)  # leaves half of large's variance to it alone
    X["word"] = [f"w{k}" for k in rng.integers(200, size=n)]
    found = ranked(X, 2 * X["large"] + X["small"] + rng.normal(size=n))
    assert found.index[:2].tolist() == ["large", "small"]
    assert found["rank"].tolist() == [1, 2, 3, 4, 5]
    np.testing.assert_allclose(found["estimate"], [2 / 6, 1 / 6, 0, 0, 0], atol=0.025)
    assert (found["ci_low"] > 0).tolist() == [True, True, False, False, False]
    assert found["estimate"].between(found["ci_low"], found["ci_high"]).all()


@pytest.mark.parametrize("kind", ["binary", "multiclass", "ordinal", "numeric"])
def test_a_pure_interaction_and_a_column_of_words_are_found_for_every_outcome(kind):
    rng, n = np.random.default_rng(1), 1500
    X = pd.DataFrame({f"x{j}": labels(rng, n, "a", "b") for j in range(24)})
    verb = rng.integers(40, size=n)
    score = 2.5 * (X["x22"] == X["x23"]) + rng.normal(size=40)[verb] + rng.logistic(size=n)
    y = score if kind == "numeric" else np.digitize(score, [1] if kind == "binary" else [0, 2])
    found = ranked(X.assign(verb=[f"v{k}" for k in verb]), y, outcome_type=kind)
    assert set(found.index[:3]) == {"x22", "x23", "verb"}
    assert (found["ci_low"][:3] > 0).all()


def test_what_only_tells_speakers_or_items_apart_is_not_important():
    rng = np.random.default_rng(2)
    speaker, item = np.divmod(np.arange(30 * 24), 24)
    X = pd.DataFrame({"age": rng.normal(size=30)[speaker], "size": rng.normal(size=24)[item]})
    X["order"] = labels(rng, len(X), "a", "b")
    y = rng.normal(size=30)[speaker] + rng.normal(size=24)[item] + (X["order"] == "b")
    found = ranked(X, y + rng.normal(0, 0.3, len(X)), groups=np.column_stack([speaker, item]))
    assert found["ci_low"].gt(0).to_dict() == {"order": True, "age": False, "size": False}


@pytest.fixture(scope="module")
def varieties():
    """Two varieties with one grammar and different rates, and a third with another grammar."""
    rng, n = np.random.default_rng(0), 4500
    X = pd.DataFrame({name: labels(rng, n, "no", "yes") for name in "abcd"})
    speaker = rng.integers(90, size=n)
    X["variety"] = np.array(["east", "west", "island"])[speaker % 3]
    grammar = np.array([[2, 1, 0.5, 0], [2, 1, 0.5, 0], [0, 0.5, 1, -2]])[speaker % 3]
    odds = ((X[list("abcd")] == "yes") * grammar).sum(axis=1) - 1 - (X["variety"] == "west")
    return X, pd.Series(rng.random(n) < expit(odds)), speaker


@pytest.mark.parametrize("question", [ranked, distances])
def test_counts_give_what_their_rows_would(varieties, question):
    X, y, _ = varieties
    cells = X.assign(y=y).value_counts().reset_index()
    aggregated = question(cells[list(X)], cells["y"], sample_weight=cells["count"])
    pd.testing.assert_frame_equal(aggregated, question(X, y), atol=1e-6)


def test_only_a_different_grammar_is_further_than_sampling_would_put_it(varieties):
    X, y, speaker = varieties
    found = distances(X, y, groups=speaker)
    beyond = found["distance"] > found["chance_high"]
    for comparison in ("strength", "ranking", "combined"):
        assert beyond[comparison].tolist() == [True, False, True]  # east-west is in the middle
    assert (found["p_value"].lt(0.05) == beyond).all()
    on_map = np.hypot(found["x_a"] - found["x_b"], found["y_a"] - found["y_b"])
    np.testing.assert_allclose(on_map["strength"], found["distance"]["strength"])


def test_strength_is_the_distance_between_separate_regressions(varieties):
    X, y, _ = varieties
    coef = {
        name: LogisticRegression(C=4, tol=1e-8)
        .fit(rows[list("abcd")] == "yes", y[rows.index])
        .coef_
        for name, rows in X.groupby("variety")
    }
    expected = np.linalg.norm(coef["east"] - coef["island"]) / np.linalg.norm([2, 2, 2, 2])
    found = distances(X, y).at[("strength", "east", "island"), "distance"]
    assert found == pytest.approx(expected, rel=1e-3)


def test_repeating_rows_within_their_groups_does_not_shrink_the_chance_distance(varieties):
    X, y, _ = varieties
    rows, once = np.arange(len(X)).repeat(5), distances(X, y)["chance"]["strength"]
    repeated = distances(X.iloc[rows], y.iloc[rows], groups=rows)["chance"]["strength"]
    np.testing.assert_allclose(repeated, once, rtol=0.1)


@pytest.mark.parametrize("kind", ["multiclass", "ordinal", "numeric"])
def test_distances_for_other_outcomes(varieties, kind):
    X, y, speaker = varieties
    y = y * (1 + np.random.default_rng(1).integers(2, size=len(y)))
    found = distances(X, y, groups=speaker, outcome_type=kind)
    assert found["p_value"]["strength"].lt(0.05).tolist() == [True, False, True]


def test_subgroups_that_cannot_be_compared_are_named(varieties):
    X, y, _ = varieties
    with pytest.raises(ValueError, match="levels of a factor"):
        distances(X.assign(year=np.arange(len(X)) % 90), y, by="year")
    with pytest.warns(UserWarning, match="'rock'"):
        found = distances(X.assign(variety=X["variety"].mask(X.index < 3, "rock")), y)
    assert len(found) == 4 * 3


def test_two_groups_that_agree_give_no_narrower_interval_than_their_rows(varieties):
    X, y = varieties[0][:300], varieties[1][:300]
    rows = np.tile(np.arange(300), 2)
    twins = ranked(X.iloc[rows], y.iloc[rows], groups=np.arange(600) // 300)
    plain = ranked(X.iloc[rows], y.iloc[rows])
    assert (twins["ci_high"] - twins["ci_low"])["a"] > (plain["ci_high"] - plain["ci_low"])["a"]
