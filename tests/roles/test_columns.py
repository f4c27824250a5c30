"""Quantities, factors, references and outcomes."""

import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose

from skcausal_ling.roles import as_numbers, assign_roles, format_value, is_quantity, parse_times

DATES = pd.Series(pd.to_datetime(["1970-01-02", None, "1999-12-31"]))
DAYS, SECONDS = [1, np.nan, 10956], [90, np.nan, 3600]


@pytest.mark.parametrize(
    ("values", "numbers"),
    [
        (DATES, DAYS),
        (DATES.dt.tz_localize("UTC"), DAYS),
        (DATES.dt.date, DAYS),
        (DATES.dt.to_period("D"), DAYS),
        (DATES.astype(pd.ArrowDtype(pa.date32())), DAYS),
        (["1970-01-02", None, "1999-12-31T01:00:00+01:00"], DAYS),
        (["1600-01", None, "1970-02"], [-135140, np.nan, 31]),
        (pd.to_timedelta(SECONDS, "s"), SECONDS),
        ([dt.time(0, 1, 30), None, dt.time(1)], SECONDS),
        (["00:01:30", None, "1:00:00"], SECONDS),
        (["PT1M30S", None, "0 days 01:00:00"], SECONDS),
        ([Decimal("90.0"), None, Decimal(3600)], SECONDS),
        (pd.array([Decimal(90), None, Decimal(3600)], pd.ArrowDtype(pa.decimal128(6, 1))), SECONDS),
    ],
)
def test_quantities(values, numbers):
    assert is_quantity(pd.Series(values))
    assert_allclose(as_numbers(pd.Series(values)), numbers)


@pytest.mark.parametrize(
    "values",
    [["P1", "P2"], ["1900-49", "1950-99"], ["3:16", "4:12"], [True, None], ["1", "2"], [None]],
)
def test_labels_are_no_quantities(values):
    assert not is_quantity(pd.Series(values))
    assert parse_times(pd.Series(values)) is None


@pytest.mark.parametrize(
    ("column", "shown"),
    [
        (["1588-07-29", "1700-01-01", "1800-01-01"], "1588-07-29"),
        (pd.date_range("2020-03-01 09:30", periods=3, tz="Asia/Tokyo"), "2020-03-01 09:30"),
        ([dt.time(9, 5), dt.time(10), dt.time(11)], "09:05:00"),
        (pd.to_timedelta([90, 100, 110], "s"), "0:01:30"),
        ([1990, 2000, 2010], "1990"),
        ([Decimal("0.25"), Decimal(1), Decimal(2)], "0.25"),
    ],
)
def test_quantities_print_as_what_they_are(column, shown):
    roles = assign_roles(pd.DataFrame({"x": column}), [0, 1, 0])
    values = roles.to_values("x", roles.data["x"])
    assert format_value(values[0]) == shown
    assert_allclose(roles.to_numbers("x", values), roles.data["x"])


@pytest.mark.parametrize("blank", [None, ""])
def test_x_or_blank_has_two_levels_in_new_rows_too(X, y, blank):
    X["Idiom"] = np.where(X["Length"] > 6, "x", blank)
    roles = assign_roles(X, y)
    assert roles.reference["Idiom"] == "(blank)" and roles.data["Idiom"].notna().all()
    pd.testing.assert_frame_equal(roles.prepare(X), roles.data)
    assert roles.prepare(X[:1].assign(Given="new"))["Given"].tolist() == ["new"]


def test_references_and_many_levels(X, y, rng):
    X["Kind"] = ["?", *rng.choice(["b", "c", "c"], len(X) - 1)]
    X["Verb"] = rng.integers(0, 16, len(X)).astype(str)
    roles = assign_roles(X, y)
    assert (roles.reference["Kind"], roles.reference["Given"]) == ("c", "no")
    assert roles.held_fixed == ["Verb"]
    assert assign_roles(X, y, reference={"Kind": "?"}).reference["Kind"] == "?"


@pytest.mark.parametrize(
    ("labels", "options", "kind", "positive"),
    [
        ([0, 1], {}, "binary", 1),
        (pd.Categorical(["PP", "NP"], ["PP", "unused", "NP"]), {}, "binary", "NP"),
        (pd.array([True, False, None], "boolean"), {}, "binary", True),
        (list("abc"), {}, "multiclass", None),
        (list("abc"), {"pos_label": "a"}, "binary", "a"),
        (pd.Categorical(list("abc"), list("cab"), ordered=True), {}, "ordinal", None),
        ([1, 2, 3], {"outcome_type": "ordinal"}, "ordinal", None),
        ([1, 2, 3], {"outcome_type": "numeric"}, "numeric", None),
        ([0.5, 2, 3], {}, "numeric", None),
    ],
)
def test_outcome_types(X, rng, labels, options, kind, positive):
    y = pd.Series(labels).sample(len(X), replace=True, random_state=0)
    roles = assign_roles(X, y, **options)
    assert roles.outcome_type == kind
    assert (None if roles.positive is None else roles.classes[roles.positive]) == positive
    decoded = roles.y if roles.classes is None else roles.classes[roles.y]
    assert decoded.tolist() == y.dropna().tolist()


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        (np.arange(1200) % 7, {}, "ratings or codes.*outcome_type"),
        ((np.arange(1200) % 300).astype(str), {}, "300 labels"),
        (["a", "b"] * 599 + ["B", "B"], {}, r"'B' \(2\)"),
        (["a", "b", "c"] * 400, {"outcome_type": "ordinal"}, "order of the labels"),
        (["a", "b"] * 600, {"sample_weight": -np.ones(1200)}, "negative"),
        (["a", None] * 600, {}, "one class"),
    ],
)
def test_bad_outcomes(X, y, options, message):
    with pytest.raises(ValueError, match=message):
        assign_roles(X, y, **options)
