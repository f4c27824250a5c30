"""The terms of a model that is reported as R's would be: one level against a reference, and
numbers in their own units."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from skcausal_ling.learners._encoding import Encoding, Table

MAX_TERMS = 1000


class Part(NamedTuple):
    """A function of one column: the indicator of a ``level``, or with None the number itself.
    A number's one level is NaN, for "missing"."""

    column: int
    level: float | None

    def __call__(self, table: Table, columns: Sequence[Encoding]) -> np.ndarray:
        values = table.values[:, self.column]
        if self.level is None:
            return np.nan_to_num(values, nan=columns[self.column].fill)
        return 1.0 * (np.isnan(values) if np.isnan(self.level) else values == self.level)

    def name(self, columns: Sequence[Encoding]) -> str:
        column = columns[self.column]
        if self.level is None:
            return str(column.name)
        return f"{column.name} missing" if column.is_numeric else column.describe(int(self.level))


Term = tuple[Part, ...]  # a product; () is the intercept


def column_parts(table: Table, j: int, reference: Mapping[Any, Any]) -> list[Part]:
    """A number, or each level in use but the reference: by default the first in sorted order."""
    column, values = table.columns[j], table.values[:, j]
    if column.levels is None:
        if column.name in reference:
            raise ValueError(f"reference names {column.name!r}, which is a number, not a factor.")
        return [Part(j, None)] + [Part(j, np.nan)] * bool(np.isnan(values).any())
    used = np.unique(values).astype(np.intp)
    places = pd.factorize(column.levels[used], sort=True)[0]
    codes = used[np.argsort(np.where(places < 0, len(used), places))].tolist()
    labels = column.levels[codes].tolist()
    if column.name not in reference:
        return [Part(j, code) for code in codes[1:]]
    if reference[column.name] not in [label for label in labels if not pd.isna(label)]:
        raise ValueError(
            f"reference: {reference[column.name]!r} is not a level of {column.name!r}. "
            f"Its levels are {labels[:20]}."
        )
    del codes[labels.index(reference[column.name])]
    return [Part(j, code) for code in codes]


def fixed_terms(
    table: Table, parts: dict[int, list[Part]], interactions: list[tuple[int, ...]]
) -> list[Term]:
    """The intercept, main terms, and each interaction with those below it, as R's ``a * b``."""
    sets: list[tuple[int, ...]] = [(j,) for j in parts]
    for size in range(2, max(map(len, interactions), default=0) + 1):
        sets += [subset for columns in interactions for subset in combinations(columns, size)]
    sets = list({frozenset(columns): columns for columns in sets}.values())
    sizes = [np.prod([len(parts[j]) for j in columns], dtype=float) for columns in sets]
    if sum(sizes) > MAX_TERMS:
        largest = ":".join(str(table.columns[j].name) for j in sets[np.argmax(sizes)])
        raise ValueError(
            f"The model would have {sum(sizes):,.0f} fixed terms, and takes at most {MAX_TERMS:,}. "
            f"{largest!r} alone has {max(sizes):,.0f}: name a column of many levels in `random`."
        )
    return [(), *(term for columns in sets for term in product(*(parts[j] for j in columns)))]


def term_values(terms: Sequence[Term], table: Table, columns: Sequence[Encoding]) -> np.ndarray:
    """A column for each term."""
    ones = np.ones(len(table))
    values = [reduce(np.multiply, (part(table, columns) for part in term), ones) for term in terms]
    return np.array(values).T


def term_name(term: Term, columns: Sequence[Encoding]) -> str:
    return ":".join(part.name(columns) for part in term) or "intercept"


def orthogonalize(matrix: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The columns that the earlier ones do not determine, and a matrix ``R`` for which
    ``matrix[:, kept] @ R`` has uncorrelated columns of mean square one.

    Fitting on those makes a year, or a product with one, as well behaved as a z-score.
    """
    weighted = matrix * np.sqrt(weights / weights.sum())[:, None]
    sizes = np.linalg.norm(weighted, axis=0)
    triangle: Any = np.linalg.qr(weighted, mode="r")
    kept = np.arange(matrix.shape[1])
    while True:
        left = np.zeros(len(kept))
        left[: len(triangle)] = np.abs(triangle.diagonal())
        aliased = np.flatnonzero(left <= 1e-10 * sizes[kept])
        if not len(aliased):
            return kept, np.linalg.inv(triangle)
        # Only the first is sure: the decomposition goes astray after it.
        kept = np.delete(kept, aliased[0])
        triangle = np.linalg.qr(np.delete(triangle, aliased[0], axis=1), mode="r")
