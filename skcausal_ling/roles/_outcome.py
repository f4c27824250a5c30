"""The outcome: two labels, many, ordered labels or numbers."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from skcausal_ling.roles._frames import as_labels
from skcausal_ling.roles._quantities import as_numbers, is_quantity

OUTCOME_TYPES = ("binary", "multiclass", "ordinal", "numeric")
MAX_LABELS = 30
FEW_VALUES = 20
MIN_ROWS = 20  # A smaller table shows nothing about its columns, and is taken as it comes.
_MIN_LABEL_ROWS = 3


@dataclass(frozen=True)
class Outcome:
    name: Hashable
    type: str
    y: np.ndarray  # places in ``classes``, or the numbers
    classes: np.ndarray | None = None
    positive: int | None = None


def as_outcome_column(y: Any) -> pd.Series:
    """``y`` as a named Series with a fresh index, its order of categories kept."""
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    if isinstance(y, pd.DataFrame) and y.shape[1] == 1:
        y = y.iloc[:, 0]
    name = getattr(y, "name", None)
    column = pd.Series(y if isinstance(y, pd.Series | pd.Categorical) else as_labels(y))
    return column.reset_index(drop=True).rename("y" if name in (None, "") else name)


def read_outcome(
    column: pd.Series, weights: np.ndarray, pos_label: Any, outcome_type: str | None
) -> Outcome:
    """Check and encode an outcome that has no missing values."""
    name, column = column.name, column.infer_objects()
    if outcome_type not in (None, *OUTCOME_TYPES):
        raise ValueError(f"outcome_type={outcome_type!r} must be None or one of {OUTCOME_TYPES}.")
    if pos_label is not None and outcome_type not in (None, "binary"):
        raise ValueError(
            f"pos_label sets one label against the rest, and outcome_type={outcome_type!r} keeps "
            "them all apart. Give one of the two."
        )
    codes, values = pd.factorize(column, sort=True)
    if len(values) < 2:
        raise ValueError(
            f"{name!r} never varies: it has one class only ({values.tolist()}), so there is no "
            "choice to explain. If a blank is the other choice, give it a name."
        )
    kind = outcome_type or ("binary" if pos_label is not None else _usual_type(column, values))
    if kind == "numeric":
        return Outcome(name, kind, as_numbers(column))
    labels = values.tolist()
    kind = "binary" if len(labels) == 2 else kind
    if kind == "ordinal" and column.dtype != "category" and not is_quantity(column):
        raise ValueError(
            f"The order of the labels of {name!r} ({_some(labels)}) is not known. Give them as "
            "numbers or as an ordered Categorical, or list them in explain's `order`."
        )
    counts, positive = np.bincount(codes, np.maximum(weights, 1)), None
    if kind == "binary":
        positive = _positive(name, labels, pos_label)
    elif len(labels) > MAX_LABELS:
        raise ValueError(
            f"{name!r} has {len(labels):,} labels ({_some(labels)}); the limit is {MAX_LABELS}. Is "
            "it the right column? If so, merge rare labels, or name one to explain in pos_label."
        )
    compared = [positive] if positive is not None and len(labels) > 2 else range(len(labels))
    rare = [f"{labels[k]!r} ({counts[k]:g})" for k in compared if counts[k] < _MIN_LABEL_ROWS]
    if rare and counts.sum() >= MIN_ROWS:
        raise ValueError(
            f"{name!r} has too few rows of {', '.join(rare)}: a label needs {_MIN_LABEL_ROWS}. "
            "Correct it if it is a slip, merge it with another, or leave its rows out."
        )
    return Outcome(name, kind, codes, pd.Series(labels).to_numpy(), positive)


def _usual_type(column: pd.Series, values: pd.Index) -> str:
    if len(values) == 2:
        return "binary"
    if not is_quantity(column):
        return "ordinal" if getattr(column.dtype, "ordered", False) else "multiclass"
    if len(values) <= FEW_VALUES and not (as_numbers(pd.Series(values)) % 1).any():
        raise ValueError(
            f"{column.name!r} holds {len(values)} whole numbers ({_some(values.tolist())}), which "
            "may be ratings or codes for constructions. Set outcome_type to 'numeric' or 'ordinal' "
            "for ratings and to 'multiclass' for codes, or name one to explain in pos_label."
        )
    return "numeric"


def _positive(name: Hashable, labels: list, pos_label: Any) -> int:
    """The place of the label to explain: by default the second, as in R's glm."""
    if pos_label is None and len(labels) > 2:
        raise ValueError(
            f"{name!r} has {len(labels)} labels ({_some(labels)}). Set pos_label to the one to "
            "explain; it is compared with all the others."
        )
    if pos_label is not None and pos_label not in labels:
        raise ValueError(
            f"pos_label={pos_label!r} is not a label of {name!r}, which has {_some(labels)}."
        )
    return 1 if pos_label is None else labels.index(pos_label)


def _some(labels: list) -> str:
    return ", ".join(map(repr, labels[:8])) + ", ..." * (len(labels) > 8)
