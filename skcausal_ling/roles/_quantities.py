"""Numbers, dates, times and durations: telling them from labels, and to floats and back."""

from __future__ import annotations

import datetime as dt
import re
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

_DAY = 86_400
_EPOCH = dt.datetime(1970, 1, 1, tzinfo=dt.UTC)
_DATE = re.compile(r"\d{4}-\d\d(-\d\d([T ]\d\d:\d\d.*)?)?")
_CLOCK = re.compile(
    r"(?:(-?\d+) days?,? \+?)?(\d\d|\d+(?=:..:)):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?"
)
_SPAN = re.compile(
    r"P(?=.*\d)(?:#Y)?(?:#M)?(?:#W)?(?:#D)?(?:T(?:#H)?(?:#M)?(?:#S)?)?".replace("#", r"([\d.]+)")
)
_SPAN_SECONDS = (365.25 * _DAY, 365.25 * _DAY / 12, 7 * _DAY, _DAY, 3600, 60, 1)


@dataclass(frozen=True)
class Unit:
    """What a quantity's floats count: for a date, days from 1970; for a duration, or a time of
    day, seconds."""

    kind: str  # "number", "date", "time" or "duration"
    zone: Any = None

    def values(self, numbers: Any) -> pd.Index:
        """The floats as the user knows them."""
        numbers = np.atleast_1d(np.asarray(numbers, dtype=float))
        if self.kind == "number":
            whole = (numbers % 1 == 0).all() and (np.abs(numbers) < 2**53).all()
            return pd.Index(numbers.astype(np.int64) if whole else numbers)
        if self.kind == "date":
            dates = pd.DatetimeIndex(np.round(numbers * _DAY * 1000).astype("datetime64[ms]"))
            return dates.tz_localize("UTC").tz_convert(self.zone) if self.zone else dates
        spans = pd.TimedeltaIndex(np.round(numbers * 1e6).astype("timedelta64[us]"))
        return pd.Index((pd.Timestamp(0) + spans).time) if self.kind == "time" else spans


def unit_of(series: pd.Series) -> Unit | None:
    """The unit of a column of quantities; None for a column of labels."""
    if types.is_bool_dtype(series) or isinstance(series.dtype, pd.CategoricalDtype):
        return None
    if types.is_numeric_dtype(series):
        return Unit("number")
    if isinstance(series.dtype, np.dtype | pd.DatetimeTZDtype) and series.dtype.kind in "mM":
        return Unit("duration") if series.dtype.kind == "m" else Unit("date", series.dt.tz)
    try:
        for value in series.iloc[:20].dropna():  # Most columns of labels end here, at no cost.
            _read(value)
        if _iso_dates(series) is not None:
            return Unit("date")
        kinds = {_read(value)[0] for value in series.dropna().unique()}
    except (TypeError, ValueError):
        return None
    return Unit(kinds.pop()) if len(kinds) == 1 else None


def is_quantity(series: pd.Series) -> bool:
    """Whether a column holds numbers, dates, times or durations, as opposed to labels."""
    return unit_of(series) is not None


def as_numbers(series: pd.Series) -> np.ndarray:
    """A quantity as floats, in its `Unit`, with NaN for a missing value."""
    if types.is_complex_dtype(series):
        raise ValueError(f"Complex data not supported (column {series.name!r}).")
    if (dates := _iso_dates(series)) is not None:
        series = dates
    if isinstance(series.dtype, pd.DatetimeTZDtype):
        series = series.dt.tz_convert(None)
    if types.is_numeric_dtype(series):
        numbers = series.to_numpy(dtype=float, na_value=np.nan)
    elif isinstance(series.dtype, np.dtype) and series.dtype.kind == "M":
        numbers = (series.to_numpy() - np.datetime64(0, "s")) / np.timedelta64(1, "D")
    elif isinstance(series.dtype, np.dtype) and series.dtype.kind == "m":
        numbers = series.to_numpy() / np.timedelta64(1, "s")
    else:
        try:
            codes, values = pd.factorize(series)
            numbers = np.array([*map(_as_number, values), np.nan])[codes]
        except (TypeError, ValueError) as error:
            raise ValueError(f"Column {series.name!r} must hold numbers, but {error}.") from error
    if np.isinf(numbers).any():
        raise ValueError(
            f"Column {series.name!r} contains infinity (the log of zero?). "
            "Use a finite number or a missing value."
        )
    return numbers


def parse_times(texts: pd.Series) -> pd.Series | None:
    """A column of ISO dates as datetime64, or of times and durations as timedelta64; else None."""
    if (dates := _iso_dates(texts)) is not None:
        return dates.dt.tz_convert(None)
    unit = unit_of(texts)
    if unit is None or unit.kind == "number":
        return None
    values = Unit("date" if unit.kind == "date" else "duration").values(as_numbers(texts))
    return pd.Series(values, index=texts.index, name=texts.name)


def _iso_dates(series: pd.Series) -> pd.Series | None:
    """Text that is all ISO dates, read at once: value by value takes ten times as long."""
    if not types.is_string_dtype(series.dtype) or series.dtype == "category":
        return None
    texts = series.dropna()
    if texts.empty or not _DATE.fullmatch(str(texts.iloc[0])):
        return None
    try:
        dates = pd.to_datetime(series, format="ISO8601", utc=True)
    except (TypeError, ValueError):  # Before pandas 3, that includes any date before 1677.
        return None
    return dates if dates.count() == len(texts) else None


def _as_number(value: Any) -> float:
    try:
        return _read(value)[1]
    except ValueError:
        return float(value)


def _read(value: Any) -> tuple[str, float]:
    """One value's kind and its float. Text must follow ISO 8601, where day and month are plain."""
    if isinstance(value, str):
        if clock := _CLOCK.fullmatch(value):
            return "duration", _seconds(clock.groups("0"))
        if span := _SPAN.fullmatch(value):
            return "duration", _seconds(span.groups("0"))
        if _DATE.fullmatch(value):
            value = dt.datetime.fromisoformat(value + "-01" * (len(value) == 7))
    if isinstance(value, pd.Period):
        value = value.start_time
    if isinstance(value, np.datetime64 | np.timedelta64):
        value = pd.Timestamp(value) if value.dtype.kind == "M" else pd.Timedelta(value)
    if isinstance(value, dt.datetime):
        moment = value if value.tzinfo else value.replace(tzinfo=dt.UTC)
        return "date", moment.timestamp() / _DAY
    if isinstance(value, dt.date):
        return "date", (value - _EPOCH.date()).days
    if isinstance(value, dt.time):
        return (
            "time",
            value.hour * 3600 + value.minute * 60 + value.second + value.microsecond / 1e6,
        )
    if isinstance(value, dt.timedelta):
        return "duration", value.total_seconds()
    if isinstance(value, Real | Decimal) and not isinstance(value, bool):
        return "number", float(value)
    raise ValueError(f"{value!r} is no number, date or duration")


def _seconds(parts: tuple[str, ...]) -> float:
    """The length of a duration whose last parts are days, hours, minutes and seconds."""
    units = _SPAN_SECONDS[-len(parts) :]
    return sum(float(part) * seconds for part, seconds in zip(parts, units, strict=True))


def format_value(value: Any) -> str:
    """A level or a quantity as a reader would write it: 2.5, 1990, 1990-03-01, 0:01:30."""
    if isinstance(value, dt.datetime) and value is not pd.NaT:
        return value.isoformat(" ", "seconds")[:19].removesuffix(":00").removesuffix(" 00:00")
    if isinstance(value, dt.time):
        return value.isoformat("seconds")
    if isinstance(value, dt.timedelta):
        seconds = value.total_seconds()
        if abs(seconds) < 60:
            return f"{seconds:.3g} s"
        if abs(seconds) >= _DAY:
            return f"{format_value(seconds / _DAY)} day{'s' * (abs(seconds) != _DAY)}"
        return "-" * (seconds < 0) + str(dt.timedelta(seconds=round(abs(seconds))))
    if isinstance(value, float | np.floating | Decimal):
        return f"{value:.0f}" if abs(float(value)) >= 1000 else f"{float(value):.4g}"
    return str(value)
