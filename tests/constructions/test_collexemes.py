import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.special import gammaln
from scipy.stats import chi2_contingency, fisher_exact
from sklearn.metrics import confusion_matrix

from skcausal_ling.constructions import distinctive_collexemes


@given(st.lists(st.tuples(st.sampled_from("abcde"), st.sampled_from(["DO", "PD"])), min_size=8))
def test_equals_one_table_at_a_time(rows):
    words, chosen = np.array(rows).T
    assume(len(set(words)) > 1 and len(set(chosen)) > 1)
    for word, row in distinctive_collexemes(words, chosen).iterrows():
        (a, b), (c, d) = cells = confusion_matrix(words != word, chosen != "PD")
        g2 = chi2_contingency(cells, correction=False, lambda_="log-likelihood")
        assert (row["n"], row["observed"]) == (a + b, a)
        assert row["expected"] == pytest.approx(g2.expected_freq[0, 0])
        assert row["p_value"] == pytest.approx(fisher_exact(cells).pvalue)
        assert row["log_likelihood"] == pytest.approx(g2.statistic, abs=1e-9)
        assert row["delta_p_construction"] == pytest.approx(a / (a + b) - c / (c + d))
        assert row["delta_p_word"] == pytest.approx(a / (a + c) - b / (b + d))
        assert (row["prefers"] == "PD") == (a * d > b * c)


def test_strength_survives_where_the_p_value_underflows():
    table = distinctive_collexemes(["a"] * 2000 + ["b"] * 2000, [0] * 2000 + [1] * 2000)
    log_tables = gammaln(4001) - 2 * gammaln(2001)
    assert table["p_value"].eq(0).all()
    np.testing.assert_allclose(table["strength"], (log_tables - np.log(2)) / np.log(10))


def test_classes_with_empty_slots_unused_levels_and_another_index():
    classes = pd.Series(pd.Categorical(["x", None, "y", "y"], ["x", "y", "z"]), index=[3, 3, 1, 0])
    table = distinctive_collexemes(classes, pd.Series(["DO", "DO", "PD", "PD"]))
    assert table[["n", "prefers"]].sort_index().to_numpy().tolist() == [[1, "DO"], [2, "PD"]]


def test_one_construction_against_the_rest():
    table = distinctive_collexemes(list("aabb"), list("xxyz"), pos_label="x")
    assert table["prefers"].to_dict() == {"a": "x", "b": "not x"}


@pytest.mark.parametrize(
    ("words", "chosen", "message"),
    [
        ("abc", "xy", "one length"),
        ("ab", "xx", "two constructions"),
        ("aa", "xy", "nothing to compare"),
        ("abc", "xyz", "pos_label must be one of"),
    ],
)
def test_bad_input(words, chosen, message):
    with pytest.raises(ValueError, match=message):
        distinctive_collexemes(list(words), list(chosen))


def test_one_sided_goes_the_way_each_word_leans():
    words, chosen = ["a"] * 10 + ["b"] * 6 + ["c"] * 4, ["DO"] * 9 + ["PD"] * 9 + ["DO"] * 2
    table = distinctive_collexemes(words, chosen, alternative="one-sided")
    for _, row in table.iterrows():
        cells = [
            [row.observed, row.n - row.observed],
            [9 - row.observed, 11 - row.n + row.observed],
        ]
        side = "greater" if row.prefers == "PD" else "less"
        assert row.p_value == pytest.approx(fisher_exact(cells, alternative=side).pvalue)
    with pytest.raises(ValueError, match="alternative must be"):
        distinctive_collexemes(words, chosen, alternative="less")
