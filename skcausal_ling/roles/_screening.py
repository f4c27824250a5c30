"""Columns that are no explanation: constants, ids, free text, and copies of the outcome."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import xlogy

from skcausal_ling.roles._columns import Reading, shares_below
from skcausal_ling.roles._names import names_counter, names_measure, names_previous_choice
from skcausal_ling.roles._outcome import FEW_VALUES, MIN_ROWS, Outcome
from skcausal_ling.roles._quantities import format_value
from skcausal_ling.roles._roles import Flag, flag

# Shares of the held-out log loss that one column removes. With two equally common labels, a copy
# that is wrong in 1.6% of the rows removes 88%, and a column that is wrong in 11% removes half.
_COPY, _STRONG = 0.88, 0.5
_ONE_SIDED_SHARE = 0.2
_SAMPLE_ROWS = 50_000
_QUARTILES = (0.25, 0.5, 0.75)
_YES_OR_NO = {"yes", "no", "y", "n", "true", "false", "t", "f", "ja", "nee", "nein", "oui", "non"}


def useless(name: Hashable, reading: Reading, values: Any, counts: np.ndarray) -> Flag | None:
    """Flag a column that never varies, or that tells every row from the others."""
    present = ~pd.isna(values)
    rows = counts[present].sum()
    n_values = len(pd.unique(values[present]) if reading.unit else values.categories)
    if n_values < 2:
        return flag("constant")
    if rows < MIN_ROWS:
        return None
    if reading.unit is None:
        return flag("free_text", values=n_values, rows=int(rows)) if n_values > rows / 2 else None
    if reading.unit.kind != "number" or n_values < max(MIN_ROWS, 0.95 * present.sum()):
        return None
    distinct = np.unique(values[present])
    # A measurement ties with its neighbour about once in two gaps' width; a row id never does.
    ties = np.sum(0.5 / np.diff(distinct))
    is_id = names_counter(name) or (
        ties >= 9 and rows - n_values <= ties / 20 and not names_measure(name)
    )
    return flag("row_id") if is_id and not (distinct % 1).any() else None


class Screen:
    """Measures how much of the outcome one column alone tells, on a sample of a large table."""

    def __init__(self, outcome: Outcome, counts: np.ndarray, groups: np.ndarray | None) -> None:
        rows = np.arange(len(counts))
        if len(rows) > _SAMPLE_ROWS:
            rows = np.random.default_rng(0).choice(rows, _SAMPLE_ROWS, replace=False)
        self.outcome, self.rows, self.counts = outcome, rows, counts[rows]
        y = outcome.y
        if outcome.positive is not None:
            y = y == outcome.positive
        self.ranks = shares_below(y[rows], self.counts)
        # Ratings, which are a few whole numbers, are judged as labels even if taken as numbers.
        self.is_measure = outcome.classes is None and (
            len(pd.unique(y)) > FEW_VALUES or (y % 1).any()
        )
        self.labels = np.unique(self.ranks, return_inverse=True)[1]
        self.targets = [self.labels]
        if self.is_measure:  # Numbers are judged as labels: above or below each quartile.
            self.targets = [(self.ranks > cut).astype(np.intp) for cut in _QUARTILES]
            self.labels = sum(self.targets[1:], self.targets[0])
        shares = np.bincount(self.labels, self.counts) / self.counts.sum()
        self.cuts = np.concatenate([shares.cumsum(), 1 - shares.cumsum()])
        codes = pd.Series(pd.factorize(y)[0])
        earlier = (codes if groups is None else codes.groupby(groups)).shift(fill_value=-1)
        self.previous = earlier.to_numpy()[rows] + 1

    def leak(self, values: Any) -> Flag | None:
        """Flag a column that all but copies the outcome, or that may do so."""
        if self.counts.sum() < MIN_ROWS:
            return None
        values, counts = values[self.rows], self.counts
        cells = self._cells(values)
        present = cells > 0
        if _loss_removed(self.labels, [present.astype(np.intp)], counts) >= _COPY:
            return flag("copy", evidence="the outcome decides where it is missing")
        share, rows = _loss_removed(cells, self.targets, counts), "the log loss"
        if not present.all():  # A second coder may have seen only some of the rows.
            seen = [target[present] for target in self.targets]
            if (own := _loss_removed(cells[present], seen, counts[present])) > share:
                share, rows = own, "the log loss where it has a value"
        evidence = f"alone it removes {share:.0%} of {rows}"
        if share >= _COPY:
            return flag("copy", evidence=evidence)
        if not self.is_measure and _loss_removed(self.labels, [cells], counts) >= _COPY:
            return flag("copy", evidence="it is the outcome with some labels merged")
        if self.is_measure and not isinstance(values, pd.Categorical):
            agreement = _rank_agreement(values[present], self.ranks[present], counts[present])
            if agreement >= _COPY:
                return flag("copy", evidence="it puts the rows in nearly the same order")
        if share >= _STRONG:
            return flag("strong_predictor", evidence=evidence)
        if self.is_measure:
            return None
        if examples := self._one_sided(values):
            return flag("strong_predictor", evidence=f"one outcome only occurs with {examples}")
        if not present.all() and self._one_sided(np.where(present, 1.0, np.nan)):
            return flag("strong_predictor", evidence="it has a value for one outcome only")
        return None

    def is_priming(self, name: Hashable, values: Any, suspicion: Flag | None) -> bool:
        """Whether a column holds the outcome of an earlier row: by its name, labels or content.

        A column under ``suspicion`` that has the outcome's labels is more likely a second coding.
        """
        if suspicion and suspicion.code == "copy":
            return False
        is_factor, outcome = isinstance(values, pd.Categorical), self.outcome
        if names_previous_choice(name, outcome.name):
            return is_factor or outcome.type in ("numeric", "ordinal")
        if not is_factor or self.is_measure:
            return False
        labels = {str(x).casefold() for x in ([] if outcome.classes is None else outcome.classes)}
        levels = {str(x).casefold() for x in values.categories[: 2 * len(labels) + 3]}
        # Many columns say yes or no, or hold digits, without being about the outcome.
        telling = {x for x in labels & levels if x not in _YES_OR_NO and any(map(str.isalpha, x))}
        if len(telling) >= 2 and len(values.categories) <= len(telling) + 2 and not suspicion:
            return True
        return _loss_removed(self.previous, [self._cells(values[self.rows])], self.counts) >= _COPY

    def _cells(self, values: Any) -> np.ndarray:
        """A code for each level or range of numbers, and 0 for a missing value.

        Ranges also end where a threshold that copied the outcome would lie.
        """
        if isinstance(values, pd.Categorical):
            return values.codes.astype(np.intp) + 1
        present, cells = ~np.isnan(values), np.zeros(len(values), dtype=np.intp)
        even = np.linspace(0, 1, min(int(self.counts.sum() ** 0.5), 100) + 1)
        ranks = shares_below(values[present], self.counts[present])
        cells[present] = np.searchsorted(np.sort(np.append(even, self.cuts)), ranks) + 1
        return cells

    def _one_sided(self, values: Any) -> str:
        """Name values that occur with one outcome only, far more often than chance allows."""
        codes, known = pd.factorize(values, use_na_sentinel=False)
        table = _crossed(codes, self.labels, self.counts)
        sizes, rates = table.sum(axis=1), table.sum(axis=0) / table.sum()
        surprise = -sizes * np.log(rates[table.argmax(axis=1)])
        sizes *= (np.count_nonzero(table, axis=1) == 1) & (surprise > 10 + np.log(len(known)))
        if sizes.sum() < _ONE_SIDED_SHARE * table.sum():
            return ""
        largest = [k for k in np.argsort(-sizes, kind="stable")[:3] if sizes[k]]
        shown = ("a blank" if pd.isna(known[k]) else repr(format_value(known[k])) for k in largest)
        return ", ".join(shown)


def _crossed(first: np.ndarray, second: np.ndarray, counts: np.ndarray) -> np.ndarray:
    shape = first.max() + 1, second.max() + 1
    return np.bincount(first * shape[1] + second, counts, shape[0] * shape[1]).reshape(shape)


def _loss_removed(cells: np.ndarray, targets: list[np.ndarray], counts: np.ndarray) -> float:
    """The share of the targets' log loss that knowing the cell removes, each row held out in turn.

    A row is predicted by the other rows of its cell, shrunk towards the overall shares by
    whichever of three priors does best.
    """
    priors, loss, baseline = np.array([0.1, 1.0, 10.0]), np.zeros(3), 0.0
    for target in targets if len(cells) else ():
        table = _crossed(cells, target, counts)
        totals = table.sum(axis=0)
        if totals.sum() - totals.max() < MIN_ROWS / 2:  # so few rows could agree by chance
            return 0.0
        cell, label = np.nonzero(table)
        shares, n = totals / totals.sum(), table[cell, label]
        others = table.sum(axis=1)[cell] - 1
        loss -= np.log((n - 1 + np.outer(priors, shares[label])) / (others + priors[:, None])) @ n
        baseline -= xlogy(totals, shares).sum()
    return 1 - loss.min() / baseline if baseline else 0.0


def _rank_agreement(numbers: np.ndarray, outcome: np.ndarray, counts: np.ndarray) -> float:
    """Spearman's footrule: 1 if two measures order the rows alike or in reverse, 0 by chance."""
    if counts.sum() < MIN_ROWS:
        return 0.0
    ranks, target = shares_below(numbers, counts), shares_below(outcome, counts)
    return 1 - 3 * min(np.average(abs(r - target), weights=counts) for r in (ranks, 1 - ranks))
