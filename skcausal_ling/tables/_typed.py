"""The data files of R, SPSS and Stata, with their labels and dates."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from skcausal_ling._extras import require

_SECONDS = {"secs": 1, "mins": 60, "hours": 3600, "days": 86400, "weeks": 604800}


def read_labelled(path: Path, encoding: str | None) -> pd.DataFrame:
    """Read an SPSS or Stata file. What it declares as missing is missing."""
    pyreadstat = require("pyreadstat", extra="spss")
    read = pyreadstat.read_dta if path.suffix.lower() == ".dta" else pyreadstat.read_sav
    try:
        table, about = read(str(path), encoding=encoding)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise ValueError(f"this is not a readable SPSS or Stata file ({error}).") from error
    for name, labels in about.variable_value_labels.items():
        table[name] = _with_labels(table[name], labels)
    return table


def read_r(path: Path, encoding: str | None) -> dict[str, pd.DataFrame]:
    """Return the data frames of an R file, by name."""
    import rdata

    classes: dict[Any, Any] = {
        "data.frame": _frame,
        "factor": _factor,
        "haven_labelled": _labelled,
        "labelled": _labelled,
        "Date": lambda days, _: pd.to_datetime(_floats(days), unit="D"),
        "POSIXct": _moment,
        "POSIXlt": _clock_time,
        "difftime": lambda x, a: pd.to_timedelta(_floats(x) * _SECONDS[a["units"][0]], unit="s"),
        "integer64": lambda x, _: pd.Series(x.view("i8"), dtype="Int64").replace(-(2**63), None),
    }
    try:
        with warnings.catch_warnings():
            # A tibble or data.table is read as the plain data frame that it also is.
            warnings.filterwarnings("ignore", "Missing constructor|Wrong extension|Unknown file")
            warnings.filterwarnings("error", "Exception while decoding")
            parsed = rdata.parser.parse_file(path)
            _keep_label_names(parsed.object, rdata.parser.RObjectType)
            content = rdata.conversion.convert(
                parsed, classes, default_encoding=encoding or "utf-8"
            )
    except UserWarning as error:
        raise ValueError(f"its text is not {encoding or 'UTF-8'}. Set encoding.") from error
    except Exception as error:
        raise ValueError(f"this is not a readable R data file ({error!r}).") from error
    objects = content if isinstance(content, dict) else {path.stem: content}
    return {str(name): item for name, item in objects.items() if isinstance(item, pd.DataFrame)}


def _keep_label_names(node: Any, kinds: Any) -> None:
    """rdata keeps the names of a list but not those of strings, so haven's labels become a list."""
    tag = node.tag.referenced_object or node.tag if node.tag else None
    if tag and tag.info.type == kinds.SYM and tag.value.value == b"labels":
        labels = node.value[0].info
        labels.type = kinds.VEC if labels.type == kinds.STR else labels.type
    parts = node.value if node.info.type in (kinds.LIST, kinds.VEC) else ()
    for part in filter(None, [*parts, node.attributes]):
        _keep_label_names(part, kinds)


def _with_labels(values: pd.Series, labels: Mapping) -> pd.Series:
    """Make a factor in the order of its codes. A scale labelled only at its ends stays numbers."""
    used = values.dropna().unique()
    if 2 * sum(code in labels for code in used) <= len(used):
        return values
    levels = {code: str(labels.get(code, code)).removesuffix(".0") for code in sorted(used)}
    return values.map(levels).astype(pd.CategoricalDtype(list(dict.fromkeys(levels.values()))))


def _frame(columns: Mapping[str, Any], attrs: Mapping[str, Any]) -> pd.DataFrame:
    if len(columns) < len(attrs["names"]):
        raise ValueError("several columns have the same name")
    flat = {}
    for name, column in columns.items():
        if getattr(column, "ndim", 1) == 2:  # scale() gives a matrix of one column, poly() of more.
            names = getattr(column, "coords", {}).get("dim_1", getattr(column, "columns", None))
            parts = getattr(column, "values", column).T
            names = np.arange(len(parts)) + 1 if names is None else np.asarray(names)
            for part, values in zip(names, parts, strict=True):
                flat[f"{name}.{part}" if len(parts) > 1 else name] = _vector(values)
        else:
            flat[name] = _vector(column)
    table, rows = pd.DataFrame(flat), attrs["row.names"]
    return table.set_axis(rows.tolist()) if rows.dtype.kind == "U" else table


def _vector(values: Any) -> pd.Series:
    if np.ma.is_masked(values):
        return pd.Series(values.tolist()).convert_dtypes()
    # rdata gives a named vector as an xarray, whose values these are.
    return pd.Series(values.values if hasattr(values, "coords") else values)


def _floats(values: Any) -> pd.Series:
    return _vector(values).astype(float).replace([np.inf, -np.inf], np.nan)


def _factor(codes: Any, attrs: Mapping[str, Any]) -> pd.Categorical:
    """The level that addNA() adds is a level like any other, called NA."""
    levels = pd.Series(["NA" if level is None else str(level) for level in attrs["levels"]])
    values = levels.reindex(_floats(codes) - 1)
    return pd.Categorical(values, levels.unique(), ordered="ordered" in attrs["class"])


def _labelled(values: Any, attrs: Mapping[str, Any]) -> pd.Series:
    column, labels = _vector(values), attrs.get("labels")
    if "na_range" in attrs:
        column = column.mask(column.between(*attrs["na_range"]))
    column = column.mask(column.isin(attrs.get("na_values", [])))
    return _with_labels(column, {} if labels is None else _by_value(labels))


def _by_value(labels: Any) -> dict:
    if isinstance(labels, dict):
        return {code: name for name, code in labels.items()}
    names = labels.coords["dim_0"].values if hasattr(labels, "coords") else []
    return dict(zip(_vector(labels), names, strict=False))


def _moment(seconds: Any, attrs: Mapping[str, Any]) -> pd.Series:
    """Return the time on the clock in the column's own zone."""
    moments = pd.to_datetime(_floats(seconds), unit="s", utc=True)
    return moments.dt.tz_convert(str(attrs.get("tzone", [""])[0]) or "UTC").dt.tz_localize(None)


def _clock_time(parts: Mapping[str, Any], _: Any) -> pd.Series:
    """``strptime`` gives a list of parts, with years from 1900 and months from 0."""
    year, month, day, hour, minute, second = (
        _floats(parts[name]) for name in ("year", "mon", "mday", "hour", "min", "sec")
    )
    days = pd.to_datetime(pd.DataFrame({"year": year + 1900, "month": month + 1, "day": day}))
    return days + pd.to_timedelta(3600 * hour + 60 * minute + second, unit="s")
