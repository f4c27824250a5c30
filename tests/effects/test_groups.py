"""Speakers' habits, their properties, and their previous choices."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

from skcausal_ling import TMLEEffect, VariableEffects
from tests.effects.tables import near, quick, ridge


def speakers(n_speakers, n_rows, priming=0.0, seed=0):
    """A habit sways both a speaker's pronouns and choices; pronouns have no effect.

    Returns X, y, the speakers, and the true effects of sex and of the previous choice.
    """
    rng = np.random.default_rng(seed)
    habit, sex = rng.normal(0, 1.2, n_speakers), np.arange(n_speakers) % 2
    choices = [rng.random(n_speakers) < expit(habit)]
    for _ in range(n_rows + 3):
        choices.append(rng.random(n_speakers) < expit(habit + sex - 0.5 + priming * choices[-1]))
    y, previous = np.ravel(choices[-n_rows:]), np.ravel(choices[-n_rows - 1 : -1])
    speaker = np.tile(np.arange(n_speakers), n_rows)
    habit, sex = habit[speaker], sex[speaker]
    X = pd.DataFrame({"pronoun": rng.random(len(y)) < expit(habit), "sex": sex})
    truths = {
        "sex": expit(habit + 0.5 + priming * previous) - expit(habit - 0.5 + priming * previous),
        "previous": expit(habit + sex - 0.5 + priming) - expit(habit + sex - 0.5),
    }
    return X.assign(previous=previous), y, speaker, {k: v.mean() for k, v in truths.items()}


X, y, speaker, truths = speakers(60, 40)
X = X.drop(columns="previous")


@pytest.mark.parametrize("options", [{}, quick()], ids=["default", "propensity model"])
def test_a_variable_is_compared_within_speakers(options):
    effect = TMLEEffect("pronoun", **options)
    assert effect.fit(X, y).summary()["estimate"][0] > 0.15
    row = effect.fit(X, y, speaker).summary().iloc[0]
    assert near(row, 0) and row["std_error"] < 0.03
    assert row["overlap_ci_low"] < 0.02
    compared = effect.roles_.set_index("column")["compared"]
    assert compared[["pronoun", "sex"]].tolist() == ["within groups", "between groups"]


def test_one_mistyped_cell_barely_moves_an_estimate():
    effect, columns = TMLEEffect("sex", **ridge()), ["estimate", "std_error"]
    clean = effect.fit(X, y, speaker).summary()
    assert near(clean.iloc[0], truths["sex"])
    with pytest.warns(UserWarning, match="slips"):
        effect.fit(X.assign(sex=X["sex"] ^ (X.index == 100)), y, speaker)
    assert_allclose(effect.summary()[columns], clean[columns], atol=0.01)


def test_a_column_may_be_a_group_and_held_fixed():
    effect = TMLEEffect("pronoun", adjust=["speaker"], group_column="speaker", **ridge())
    row = effect.fit(X.assign(speaker=speaker), y).summary().iloc[0]
    assert effect.n_groups_ == 60 and "speaker" in effect.study_roles_.data
    assert near(row, 0) and row["std_error"] < 0.04


def test_groups_of_one_row_are_no_groups():
    effect, columns = TMLEEffect("pronoun", **ridge()), ["estimate", "std_error"]
    alone, none = (effect.fit(X, y, ids).summary()[columns] for ids in (np.arange(len(y)), None))
    assert_allclose(alone, none, atol=0.002)


@pytest.mark.parametrize("priming", [0, 1])
@pytest.mark.parametrize("n_rows", [5, 10, 40])
def test_priming_and_the_effects_beside_it(n_rows, priming):
    X, y, speaker, truths = speakers(4000 // n_rows, n_rows, priming)
    rows = VariableEffects(**ridge()).fit(X, y, speaker).summary().set_index("variable")
    assert all(near(rows.loc[name], truth) for name, truth in (truths | {"pronoun": 0}).items())
    assert rows["std_error"]["previous"] < 0.03


def test_priming_needs_neither_the_order_of_the_rows_nor_the_outcomes_labels():
    X, y, speaker, _ = speakers(200, 5, priming=1)
    effect, columns = TMLEEffect("previous", **ridge()), ["estimate", "std_error"]
    expected = effect.fit(X, y, speaker).summary()[columns]
    order = np.random.default_rng(0).permutation(len(y))
    assert_allclose(
        effect.fit(X.iloc[order], y[order], speaker[order]).summary()[columns], expected
    )
    renamed = X.assign(before=np.where(X["previous"], "a", "b")).drop(columns="previous")
    effect.set_params(variable="before", reference="b", priming=["before"])
    assert_allclose(effect.fit(renamed, y, speaker).summary()[columns], expected, atol=0.005)
