"""Consistency and coverage, in small seeded simulations; tests/benchmarks has the full study."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import expit
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier

from skcausal_ling import MSMTMLE, TMLEEffect
from skcausal_ling.effects._inference import Estimates, Family
from skcausal_ling.effects._variable import merge_neighbours
from tests.benchmarks import coverage
from tests.benchmarks.draws import one_draw
from tests.effects.tables import quick, simulate, true_probability


def plausible(hits, rate=0.95):
    """Whether so few hits could come from the nominal rate."""
    return stats.binom.cdf(np.sum(hits), len(hits), rate) > 0.005


@pytest.mark.parametrize("method", ["robust", "paper"])
@pytest.mark.parametrize("wrong", ["outcome_model", "propensity_model"])
def test_either_model_may_be_wrong(method, wrong):
    X, y, _ = simulate(10_000)
    options = quick() | {wrong: DummyClassifier(), "method": method, "cv": 2}
    row = TMLEEffect("animate", **options).fit(X, y).summary().iloc[0]
    truth = true_probability(X, animate="yes") - true_probability(X, animate="no")
    assert row["estimate"] == pytest.approx(truth, abs=0.02)
    assert (abs(row["initial_estimate"] - truth) > 0.1) == (wrong == "outcome_model")
    curve = MSMTMLE("length", 2, log=True, **options).fit(X, y).curve([1, 2, 3, 4])
    assert_allclose(
        curve["estimate"], [true_probability(X, length=k) for k in (1, 2, 3, 4)], atol=0.03
    )


def test_no_effect_and_a_fully_grown_forest():
    hits = []
    for seed in range(30):
        X, y, _ = simulate(300, seed)
        X["null"] = np.random.default_rng(seed + 1000).random(300) < expit(X["z"])
        options = quick() | {"outcome_model": RandomForestClassifier(8), "cv": 2}
        hits.append(TMLEEffect("null", **options).fit(X, y).summary()["p_value"][0] > 0.05)
    assert plausible(hits)


def test_a_variable_that_is_constant_within_a_few_unequal_speakers():
    hits = []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        speaker = np.repeat(np.arange(16), np.ceil(rng.lognormal(3, 0.9, 16)).astype(int))
        X = pd.DataFrame({"sex": speaker % 2, "z": rng.normal(size=len(speaker))})
        y = rng.random(len(X)) < expit(X["z"] + rng.normal(0, 1.5, 16)[speaker])
        hits.append(
            TMLEEffect("sex", cv=2, **quick()).fit(X, y, speaker).summary()["p_value"][0] > 0.05
        )
    assert plausible(hits)


def test_the_coverage_study_in_small(data_dir, tmp_path):
    draws = [one_draw(tmp_path, "300-rows", seed, "robust") for seed in range(5)]
    contrasts, curves = (pd.concat(part, ignore_index=True) for part in zip(*draws, strict=True))
    assert coverage.line("300-rows", "default", contrasts)["Coverage"] >= 0.9
    assert coverage.line("300-rows", "overlap", contrasts, "overlap_")["Coverage"] >= 0.88
    assert curves["Coverage"].mean() >= 0.85


@pytest.mark.parametrize(("loading", "expected"), [(0.0, 1 - 0.95**0.2), (1e6, 0.05)])
def test_max_t_runs_from_sidak_to_no_correction(loading, expected):
    influence = np.vstack([np.eye(5), np.full(5, loading)])
    family = Family(
        Estimates(*np.zeros((2, 5)), (influence.T @ influence)[None], influence, np.inf)
    )
    assert family.pointwise_alpha(0.05) == pytest.approx(expected, rel=0.1)


@given(st.lists(st.integers(1, 50), min_size=1, max_size=30), st.integers(1, 100))
def test_pools_are_runs_that_reach_the_minimum(sizes, minimum):
    pools = merge_neighbours(np.array(sizes), minimum)
    assert pools[0] == 0 and set(np.diff(pools)) <= {0, 1}
    assert np.bincount(pools, sizes).min() >= min(minimum, sum(sizes))
    for pool in range(pools.max()):  # and no run but the last is longer than it need be
        assert np.array(sizes)[pools == pool][:-1].sum() < minimum
