"""Ids, free text and copies of the outcome are set aside; real predictors are not."""

import numpy as np
import pandas as pd
import pytest

from skcausal_ling.roles import assign_roles
from skcausal_ling.roles._screening import _loss_removed


def verdict(X, y, column, **options):
    found = assign_roles(X.assign(Extra=column), y, **options).flags.get("Extra")
    return found and (found.code, found.set_aside)


def with_slips(y, n):
    return np.where((y == "split") ^ (np.arange(len(y)) < n), "late", "early")


def test_loss_removed_equals_refitting_without_each_row(rng):
    cells, y = rng.integers(0, 6, 90), rng.integers(0, 3, 90)
    y[cells < 3] = 0
    shares, losses = np.bincount(y) / 90, []
    for prior in (0.1, 1, 10):
        others = [y[(cells == cells[i]) & (np.arange(90) != i)] for i in range(90)]
        hits = [
            ((o == k).sum() + prior * shares[k]) / (len(o) + prior)
            for o, k in zip(others, y, strict=True)
        ]
        losses.append(np.log(hits).sum())
    expected = 1 - max(losses) / np.log(shares[y]).sum()
    assert _loss_removed(cells, [y], np.ones(90)) == pytest.approx(expected)


def test_copies_of_two_labels(X, y, rng):
    noise = rng.random(len(y))
    copies = [
        with_slips(y, 0),
        with_slips(y, 10),
        pd.Series(with_slips(y, 2)).where(noise < 0.3),
        np.where(with_slips(y, 5) == "late", noise, np.nan),
        (with_slips(y, 5) == "late") + noise,
        np.where(y == "split", "x", None),
    ]
    assert [verdict(X, y, copy) for copy in copies] == [("copy", True)] * len(copies)


def test_a_strong_constraint_is_kept_and_flagged(X, y):
    assert verdict(X, y, with_slips(y, 70)) == ("strong_predictor", False)
    one_sided = (y == "split") & (np.arange(len(y)) % 2 == 0)
    assert verdict(X, y, one_sided) == ("strong_predictor", False)
    measure = np.where(one_sided, np.sqrt(np.arange(len(y))), np.nan)
    assert verdict(X, y, measure) == ("strong_predictor", False)
    assert verdict(X, y, with_slips(y, 300)) is None


def test_pure_but_tiny_levels_are_no_copy(X, rng):
    y = rng.random(len(X)) < 0.02
    assert verdict(X, y, [f"w{k}" for k in rng.integers(0, 500, len(X))]) is None


def test_named_columns_and_groups_stay(X, y):
    assert verdict(X, y, with_slips(y, 0), variables=["Extra"]) == ("copy", False)
    speakers = with_slips(y, 0) + (np.arange(len(y)) % 9).astype(str).astype(object)
    assert assign_roles(X.assign(Speaker=speakers), y).group_names == ["Speaker"]


def test_copies_of_many_labels(X, rng):
    y = pd.Series(rng.choice(list("abcd"), len(X)))
    assert verdict(X, y, y.str.upper()) == ("copy", True)
    assert verdict(X, y, y.isin(["a", "b"])) == ("copy", True)
    assert verdict(X, y, np.where(y == "c", rng.random(len(X)), np.nan)) == ("copy", True)


def test_copies_of_a_number(X, rng):
    y, noise = rng.lognormal(size=len(X)), rng.normal(size=len(X))
    assert verdict(X, y, -np.log(y) + 0.05 * noise) == ("copy", True)
    assert verdict(X, y, np.log(y) + 0.3 * noise) == ("strong_predictor", False)
    assert verdict(X, y, np.log(y) + 1.5 * noise) is None
    assert not assign_roles(X[["Given"]], 2.5 * X["Length"] + 0.3 * (X["Given"] == "yes")).flags


def test_ids_text_and_constants(X, y, rng):
    n = len(y)
    assert verdict(X, y, rng.permutation(n)) == ("row_id", True)
    assert verdict(X, y, [f"sentence {k}" for k in range(n)]) == ("free_text", True)
    assert verdict(X, y, "same") == verdict(X, y, np.nan) == ("constant", True)
    assert not assign_roles(X.assign(Year=np.arange(n)), y).flags
    assert verdict(X, y, rng.integers(0, 10**6, n)) is None
    assert verdict(X, y, pd.date_range("2001-01-01", periods=n)) is None


def test_counts_give_the_roles_of_their_rows(X, y, rng):
    X = X[["Given"]].assign(Verb=rng.choice(list("abcdefghijklmn"), len(X)), Copy=with_slips(y, 6))
    cells = X.assign(Order=y).value_counts().reset_index()
    counted = assign_roles(cells[list(X)], cells["Order"], sample_weight=cells["count"])
    pd.testing.assert_frame_equal(counted.frame(), assign_roles(X, y).frame())
    assert counted.flags["Copy"].set_aside


def test_an_extracted_table(X, y):
    n = np.arange(len(y))
    table = pd.DataFrame(
        {
            "row_id": n.astype(str),
            "verb": n % 7 + 0.5,
            "theme": X["Length"].astype(str),
            "theme_phrase": X["Given"],
            "theme_length": X["Length"],
            "theme_definite": n % 2 == 0,
            "theme_position": n % 11,
            "verb_position": X["Given"],
            "position": n % 13,
            "document": n % 3,
        }
    )
    expected = ["verb", "theme_length", "theme_definite", "verb_position", "document"]
    assert assign_roles(table, y).variables == expected
    table["theme_characters"] = 5 * X["Length"] + n % 3
    assert assign_roles(table, y).flags["theme_characters"].code == "twin"
    assert assign_roles(table, y, variables="theme_characters").flags["theme_length"].set_aside
    assert "theme" in assign_roles(table, y, variables=["theme"]).data


def test_classes_are_tested_on_held_out_words_only(X, y):
    word = np.arange(len(y)) % 40
    X = X.assign(verb=word.astype(str), verb_class=word % 3 == 0, verb_held_out=word < 20)
    roles = assign_roles(X, y)
    assert roles.flags["verb_class"].code == "chosen_by_outcome"
    assert roles.variables == ["Given", "Length"] and "verb_held_out" not in roles.data
    assert "verb_class" in assign_roles(X[word < 20], y[word < 20]).variables
