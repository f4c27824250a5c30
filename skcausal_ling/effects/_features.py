"""The functions of one column from which the balanced terms are made."""

from __future__ import annotations

import numpy as np

from skcausal_ling.learners import Encoding, NumberScale, cut_points

MAX_INTERACTING_LEVELS = 15  # a factor with more has an intercept for each level, and no products


class Features:
    """Maps a column's encoded values to (features, values). ``kinds`` names each feature's kind.

    Main features are centred, so that their products overlap little with them. A missing value
    has zeros and a feature of its own, the last.
    """

    kinds: list[str]

    def __init__(self, values: np.ndarray, counts: np.ndarray) -> None:
        missing = self.is_missing(values)
        self.missing_share = counts @ missing / counts.sum()
        self.kinds = [] if missing.all() else self._learn(values[~missing], counts[~missing])
        self.n_known = len(self.kinds)
        self.kinds += ["main"] * bool(0 < self.missing_share < 1)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        missing = self.is_missing(values)
        result = np.empty((len(self.kinds), len(values)))
        if self.n_known:
            result[: self.n_known] = self._known(values) * ~missing
        result[self.n_known :] = missing - self.missing_share
        return result

    def is_missing(self, values: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _learn(self, values: np.ndarray, counts: np.ndarray) -> list[str]:
        raise NotImplementedError

    def _known(self, values: np.ndarray) -> np.ndarray:
        raise NotImplementedError


class LevelFeatures(Features):
    """An indicator for each level that occurs, or one in all for two levels."""

    def __init__(self, column: Encoding, values: np.ndarray, counts: np.ndarray) -> None:
        self._missing_codes = np.flatnonzero(column.levels.isna())
        super().__init__(values, counts)

    def is_missing(self, values: np.ndarray) -> np.ndarray:
        return np.isin(values, self._missing_codes)

    def _learn(self, values: np.ndarray, counts: np.ndarray) -> list[str]:
        shares = np.bincount(values.astype(np.intp), counts) / counts.sum()
        codes = np.flatnonzero(shares)
        self._codes = codes if len(codes) > 2 else codes[1:]
        self._shares = shares[self._codes]
        return ["main"] * len(self._codes)

    def _known(self, values: np.ndarray) -> np.ndarray:
        return (values == self._codes[:, None]) - self._shares[:, None]


class NumberFeatures(Features):
    """A number's standard score, with bends at its quintiles and steps at its deciles."""

    def __init__(self, values: np.ndarray, counts: np.ndarray, flexible: bool) -> None:
        self._flexible = flexible
        super().__init__(values, counts)

    def is_missing(self, values: np.ndarray) -> np.ndarray:
        return np.isnan(values)

    def _learn(self, values: np.ndarray, counts: np.ndarray) -> list[str]:
        self._scale = NumberScale.learn(values, counts)
        z = self._scale.sign * self._scale(values)
        tail = cut_points(z, counts, 50)[-1:]
        self._knots, self._cuts = (
            np.union1d(cut_points(z, counts, n), tail) if self._flexible else tail[:0]
            for n in (5, 10)
        )
        self._knots = self._knots[self._knots > z.min()]
        self._cuts = self._cuts + 1e-9
        self._above = (z > self._cuts[:, None]) @ counts / counts.sum()
        return ["main", *["bend"] * len(self._knots), *["step"] * len(self._cuts)]

    def _known(self, values: np.ndarray) -> np.ndarray:
        z = self._scale.sign * self._scale(values)
        bends = np.maximum(z - self._knots[:, None], 0)
        # Halved, a score has the spread of an even two-level factor, and so takes the same prior.
        return np.vstack([z / 2, bends, (z > self._cuts[:, None]) - self._above[:, None]])
