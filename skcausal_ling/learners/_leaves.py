"""How LightGBM's scores change when one column is set to other values, without predicting anew.

A row reaches a leaf at a value if the row passes the splits on the other columns and the value
passes those on its own. So rows and values go down the trees apart, and meet in one matrix
product, over only the leaves that lie below a split on that column.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from skcausal_ling.learners._blocks import row_blocks


class Leaves:
    """The leaves of a booster on whole-numbered bins, where bin 0 of a number means missing.

    ``allowed[k][bin, leaf]`` says whether a bin of column k passes the splits above a leaf. The
    last bin listed stands for all higher ones.
    """

    def __init__(self, booster: Any) -> None:
        self.n_scores = booster.num_model_per_iteration()
        values: list[float] = []
        scores: list[int] = []
        # For each column: its splits' bins that go left, and the leaves to their left and right.
        splits: dict[int, list[tuple[list[int], slice, slice]]] = {}

        def visit(node: dict[str, Any]) -> slice:
            if "leaf_value" in node:
                values.append(node["leaf_value"])
                return slice(len(values) - 1, len(values))
            left, right = visit(node["left_child"]), visit(node["right_child"])
            splits.setdefault(node["split_feature"], []).append((_left_bins(node), left, right))
            return slice(left.start, right.stop)

        for number, tree in enumerate(booster.dump_model()["tree_info"]):
            leaves = visit(tree["tree_structure"])
            scores += [number % self.n_scores] * (leaves.stop - leaves.start)
        self.values, self.scores = np.array(values), np.array(scores)
        self.allowed: dict[int, np.ndarray] = {}
        self.depends = np.zeros((booster.num_feature(), len(values)), bool)
        for k, nodes in splits.items():
            n_bins = max(max(bins, default=0) for bins, _, _ in nodes) + 2
            allowed = np.ones((len(values), n_bins), bool)
            for bins, left, right in nodes:
                goes_left = np.zeros(n_bins, bool)
                goes_left[bins] = True
                allowed[left] &= goes_left
                allowed[right] &= ~goes_left
            self.allowed[k], self.depends[k] = allowed.T, ~allowed.all(axis=1)

    def change(self, bins: Callable[[int], np.ndarray], j: int, new: np.ndarray) -> np.ndarray:
        """What each of the ``new`` bins of column ``j`` adds: (rows, new bins, scores).

        ``bins(k)`` gives the rows' bins in column k.
        """
        now = bins(j)
        change = np.zeros((len(now), len(new), self.n_scores))
        involved = np.flatnonzero(self.depends[:, self.depends[j]].any(axis=1))
        others = {k: bins(k) for k in involved.tolist() if k != j}
        for score in np.unique(self.scores[self.depends[j]]):
            leaves = np.flatnonzero(self.depends[j] & (self.scores == score))
            # Eight leaves to a byte, while the other columns rule them out.
            passes = {k: np.packbits(self.allowed[k][:, leaves], axis=1) for k in others}
            passes = {k: np.ascontiguousarray(bits) for k, bits in passes.items()}
            gains = self.allowed[j][:, leaves] * self.values[leaves]
            old_bins, new_bins = (np.minimum(b, len(gains) - 1) for b in (now, new))
            for rows in row_blocks(len(now), len(leaves), 200_000):
                own = old_bins[rows]
                bits = np.full((len(own), (len(leaves) + 7) // 8), 255, np.uint8)
                for k, column in others.items():
                    bits &= passes[k].take(column[rows], axis=0, mode="clip")
                reached = np.unpackbits(bits, axis=1, count=len(leaves)).astype(float)
                if len(gains) <= 2 * len(new) + 16:
                    by_bin = reached @ gains.T
                    after, before = by_bin[:, new_bins], by_bin[np.arange(len(own)), own]
                else:
                    after = reached @ gains[new_bins].T
                    before = np.einsum("ij,ij->i", reached, gains[own])
                change[rows, :, score] = after - before[:, None]
        return change


def _left_bins(node: dict[str, Any]) -> list[int]:
    if node["decision_type"] == "==":
        return [int(level) for level in node["threshold"].split("||")]
    # A split of the missing values from all others has an endless threshold.
    last = int(min(np.floor(node["threshold"]), 255))
    missing_goes_right = node["missing_type"] == "NaN" and not node["default_left"]
    return list(range(missing_goes_right, last + 1))
