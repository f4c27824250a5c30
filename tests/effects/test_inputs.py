"""Outcomes, splits and column types as users have them."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import config_context
from sklearn.model_selection import PredefinedSplit

from skcausal_ling import MSMTMLE, TMLEEffect
from tests.effects.tables import quick, simulate

X, y, _ = simulate()
KNOWN = np.arange(len(y)) % 7 > 0
LABELS = [["DO", "PD"][label] if known else np.nan for label, known in zip(y, KNOWN, strict=True)]


def estimate(X, y, **options):
    return TMLEEffect("animate", **options).fit(X, y).summary()["estimate"]


def test_gaps_in_a_list_of_labels_are_missing():
    fit = TMLEEffect("animate", **quick()).fit(X, LABELS)
    assert (fit.classes_.tolist(), fit.summary()["n_missing"][0]) == (["DO", "PD"], 86)
    assert fit.score(X, LABELS) == np.mean((fit.predict(X) == "PD")[KNOWN] == y[KNOWN])


@pytest.mark.parametrize("form", [PredefinedSplit, lambda f: list(PredefinedSplit(f).split())])
def test_given_splits_count_the_rows_without_an_outcome(form):
    folds = np.arange(len(y)) % 3
    expected = estimate(X[KNOWN], y[KNOWN], cv=form(folds[KNOWN]), **quick())
    assert_allclose(estimate(X, LABELS, cv=form(folds), **quick()), expected)


def test_arrow_columns():
    arrow = X.convert_dtypes(dtype_backend="pyarrow")
    assert_allclose(estimate(arrow, y, **quick()), estimate(X, y, **quick()))


@pytest.mark.filterwarnings("error")
def test_global_pandas_output_changes_nothing():
    with config_context(transform_output="pandas"):
        found = estimate(X, y)
    assert_allclose(found, estimate(X, y))


def test_a_curve_over_dates():
    dates = pd.Timestamp("2000-01-01") + pd.to_timedelta(X["length"], "D")
    by_date = MSMTMLE("length", 1, **quick()).fit(X.assign(length=dates), y).curve(dates[:3])
    by_number = MSMTMLE("length", 1, **quick()).fit(X, y).curve(X["length"][:3])
    assert by_date["value"].tolist() == dates[:3].tolist()
    assert_allclose(by_date["estimate"], by_number["estimate"], atol=0.02)
