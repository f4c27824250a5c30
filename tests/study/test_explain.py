"""`explain` chooses rows and columns, and leaves the rest to the estimator."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from sklearn.linear_model import LogisticRegression

from skcausal_ling import VariableEffects, explain
from skcausal_ling.datasets import make_alternation
from skcausal_ling.study import class_effects

pytestmark = pytest.mark.filterwarnings("ignore:Column")
QUICK = {"outcome_model": LogisticRegression(), "cv": 2}


@pytest.fixture
def table():
    return make_alternation(400, n_speakers=20, random_state=0).frame


def roles(effects):
    return effects.roles_.set_index("column")["role"]


def test_the_same_numbers_as_the_estimator_from_a_frame_or_a_file(table, tmp_path):
    table["idiom"] = np.where(table.index % 4 == 0, "x", None)
    table.to_csv(tmp_path / "t.csv", index=False)
    X = table.drop(columns="construction")
    expected = VariableEffects(**QUICK).fit(X, table["construction"]).summary()
    assert_frame_equal(explain(table, "construction", **QUICK).summary(), expected)
    assert_frame_equal(explain(tmp_path / "t.csv", "construction", **QUICK).summary(), expected)


def test_every_column_gets_a_role(table):
    options = {"variables": "modality", "adjust": ["line"], "drop": "theme_length", "weights": "n"}
    effects = explain(table.assign(line=table.index, n=2), "construction", **options, **QUICK)
    assert roles(effects).to_dict() == {
        "construction": "outcome",
        "speaker": "group",
        "modality": "variable",
        "line": "held fixed",
        "n": "weights",
        **dict.fromkeys(table.filter(regex="recipient|theme"), "set aside"),
    }
    assert effects.n_rows_ == 800


@pytest.mark.parametrize("options", [{"adjust": "verb"}, {"variables": ["modality", "verb"]}])
def test_a_group_may_be_held_fixed_or_reported(table, options):
    table["verb"] = np.resize(list("abcdefg"), len(table))
    effects = explain(table, "construction", groups=["speaker", "verb"], **options, **QUICK)
    assert effects.group_names_ == ["speaker", "verb"]
    assert "verb" in effects.study_roles_.data
    assert effects.summary().set_index("variable").at["modality", "status"] == "ok"


def test_where_compares_dates_and_keeps_blanks_missing(table):
    table["day"] = pd.date_range("2001-01-01", periods=len(table)).astype(str)
    table.loc[::5, "modality"] = None
    where = ["day>=2001-02-01", "modality!=written"]
    effects = explain(table, "construction", where=where, **QUICK)
    assert effects.n_rows_ == (table["modality"][31:] != "written").sum()
    assert roles(effects)["modality"] == "set aside"
    with pytest.raises(ValueError, match="takes 1990-01-31"):
        explain(table, "construction", where="day>2001")


@pytest.fixture
def classified():
    """Classes that sort the searched words by their outcomes, and mean nothing for the others."""
    rng = np.random.default_rng(0)
    word, rate = rng.integers(60, size=1500), rng.uniform(0.1, 0.9, 60)
    held_out = np.arange(60) % 2 == 0
    label = np.where(held_out, rng.random(60), rate) > 0.5
    return pd.DataFrame(
        {
            "verb": [f"v{k}" for k in word],
            "verb_class": np.where(label[word], "2: b", "1: a"),
            "verb_held_out": held_out[word],
            "negated": rng.random(1500) < 0.5,
            "construction": rng.random(1500) < rate[word],
        }
    )


@pytest.mark.parametrize("drop", [None, "verb", "verb_held_out"])
def test_classes_are_tested_on_held_out_words(classified, drop):
    effects = explain(classified, "construction", drop=drop, **QUICK)
    (test,) = effects.class_effects_
    assert effects.summary().dropna(subset="estimate")["variable"].tolist() == ["negated"]
    assert (test.n_rows_, test.n_groups_) == (classified["verb_held_out"].sum(), 30)
    alone = class_effects(classified, "construction", "verb_class", **QUICK)
    assert_frame_equal(test.summary(), alone.summary())
    assert test.summary()["p_value"][0] > 0.05


def test_classes_without_held_out_words_are_not_tested(classified):
    classified["verb_held_out"] = False
    with pytest.warns(UserWarning, match="verb_class is not tested"):
        assert explain(classified, "construction", **QUICK).class_effects_ == []
    with pytest.raises(ValueError, match="not tested"):
        class_effects(classified, "construction", "verb_class")


def test_a_scale_is_tested_without_the_classes_of_the_same_words(classified):
    classified["verb_scale"] = classified["verb"].str[1:].astype(int) / 60
    tests = explain(classified, "construction", **QUICK).class_effects_
    assert [list(test.study_roles_.data) for test in tests] == [
        ["verb_class", "negated"],
        ["negated", "verb_scale"],
    ]
