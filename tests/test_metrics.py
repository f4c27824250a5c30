from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

from skcausal_ling import PolyMARSClassifier
from skcausal_ling.metrics import (
    SCORERS,
    aic,
    c_index,
    goodman_kruskal_gamma,
    nagelkerke_r2,
    somers_dxy,
)

LRM = pd.read_csv(Path(__file__).parent / "reference" / "lrm.csv", index_col=0)


@pytest.fixture(scope="module")
def data():
    """The table of reference/lrm.R."""
    i = np.arange(1, 241)
    frame = pd.DataFrame({"word_class": i % 6, "length": i * 7 % 11, "weight": 1 + i % 4})
    positive = i * 37 % 101 < 15 + 8 * frame["word_class"] + 3 * frame["length"]
    return frame.assign(y=np.where(positive, "laten", "doen"))


def logistic():
    return make_pipeline(
        make_column_transformer((OneHotEncoder(), ["word_class"]), remainder="passthrough"),
        LogisticRegression(C=1e9, tol=1e-10, max_iter=1000),
    )


@pytest.mark.parametrize(
    ("case", "columns"),
    [("classes", ["word_class"]), ("classes_and_length", ["word_class", "length"])],
)
def test_scorers_equal_lrm(data, case, columns):
    model = logistic().fit(data[columns], data["y"])
    scores = [scorer(model, data[columns], data["y"]) for scorer in SCORERS.values()]
    np.testing.assert_allclose(scores, LRM.loc[case] * [1, 1, 1, 1, -1], rtol=1e-6)


def test_weights_equal_lrm_on_repeated_rows(data):
    X, y, weight = data[["word_class", "length"]], data["y"], data["weight"]
    p = logistic().fit(X, y, logisticregression__sample_weight=weight).predict_proba(X)[:, 1]
    measures = [c_index, somers_dxy, goodman_kruskal_gamma, nagelkerke_r2]
    scores = [measure(y, p, sample_weight=weight) for measure in measures]
    scores.append(aic(y, p, n_parameters=7, sample_weight=weight))
    np.testing.assert_allclose(scores, LRM.loc["weighted"], rtol=1e-6)


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 5), st.integers(1, 4)), min_size=2))
def test_rank_measures_equal_a_count_of_pairs(rows):
    y, score, weight = map(np.array, zip(*rows, strict=True))
    assume(0 < y.sum() < len(y))
    signs = np.sign(score[y, None] - score[~y]) * np.outer(weight[y], weight[~y])
    assert c_index(y, score, sample_weight=weight) == pytest.approx(
        roc_auc_score(y, score, sample_weight=weight)
    )
    assert goodman_kruskal_gamma(y, score, sample_weight=weight) == pytest.approx(
        signs.sum() / max(np.abs(signs).sum(), 1)
    )
    assert somers_dxy(y, score, pos_label=False) == pytest.approx(-somers_dxy(y, score))


def test_scorers_serve_cross_validation(data):
    scores = cross_validate(logistic(), data[["word_class", "length"]], data["y"], scoring=SCORERS)
    np.testing.assert_allclose(scores["test_somers_dxy"], 2 * scores["test_c_index"] - 1)
    assert (scores["test_neg_aic"] < 0).all()


def test_certain_predictions_give_finite_values():
    assert nagelkerke_r2([0, 1], [0.0, 1.0]) == pytest.approx(1)
    assert np.isfinite(aic([0, 1], [1.0, 0.0], n_parameters=2))


@pytest.mark.parametrize("kind", [DecisionTreeClassifier, PolyMARSClassifier])
def test_aic_of_an_adaptive_model_is_refused(data, kind):
    model = kind().fit(data[["length"]], data["y"])
    with pytest.raises(TypeError, match=kind.__name__):
        SCORERS["neg_aic"](model, data[["length"]], data["y"])


@pytest.mark.parametrize(
    ("y", "p", "options", "message"),
    [
        ([1, 1], [0.1, 0.2], {}, "two labels, but has 1"),
        (["a", None, "b"], [0.1, 0.2, 0.3], {}, "missing in 1 rows"),
        ([0, 1], [0.1, np.nan], {}, "y_proba contains NaN"),
        ([0, 1], [0.1, 2.0], {}, "must hold probabilities"),
        ([0, 1], [0.1], {}, "inconsistent numbers"),
        ([0, 1], [0.1, 0.2], {"pos_label": "x"}, "pos_label='x'"),
        ([0, 1], [0.1, 0.2], {"sample_weight": [0, 1]}, "both labels"),
    ],
)
def test_bad_input_is_named(y, p, options, message):
    with pytest.raises(ValueError, match=message):
        nagelkerke_r2(y, p, **options)
