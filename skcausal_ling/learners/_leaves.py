"""LightGBM's scores for every row at every value of one column, as a product of two matrices.

A row reaches a leaf at a value if the row passes the splits on the other columns and the value
passes those on its own. So rows and values go down the trees apart, and meet only in the product.
"""

from __future__ import annotations

from typing import Any

import numpy as np

_BATCH_CELLS = 4_000_000


def scores_by_value(booster: Any, X: np.ndarray, j: int, values: np.ndarray) -> np.ndarray:
    """The raw scores, (rows, values), of a booster with one tree a round."""
    columns, scores = np.ascontiguousarray(X.T), np.zeros((len(X), len(values)))
    # For each set of values that reach a leaf, the rows' scores from all such leaves.
    sums: dict[bytes, np.ndarray] = {}
    for tree in booster.dump_model()["tree_info"]:
        nodes = [(tree["tree_structure"], np.ones(len(X), bool), np.ones(len(values), bool))]
        while nodes:
            node, rows, reached = nodes.pop()
            if "leaf_value" in node:
                key = reached.tobytes()
                sums[key] = sums.get(key, 0) + rows * node["leaf_value"]
            elif node["split_feature"] == j:
                left = _goes_left(node, values)
                nodes += [(child, rows, reached & side) for child, side in _children(node, left)]
            else:
                left = _goes_left(node, columns[node["split_feature"]])
                nodes += [(child, rows & side, reached) for child, side in _children(node, left)]
        if len(sums) * len(X) > _BATCH_CELLS:
            scores += _spread(sums)
            sums = {}
    return scores + _spread(sums) if sums else scores


def _children(node: dict[str, Any], left: np.ndarray) -> list[tuple[dict[str, Any], np.ndarray]]:
    return [(node["left_child"], left), (node["right_child"], ~left)]


def _goes_left(node: dict[str, Any], x: np.ndarray) -> np.ndarray:
    if node["decision_type"] == "==":
        return np.isin(x.astype(np.intp), np.array(node["threshold"].split("||"), np.intp))
    # Where training met no missing value, LightGBM reads one as zero.
    if_missing = node["default_left"] if node["missing_type"] == "NaN" else node["threshold"] >= 0
    return ~(x > node["threshold"]) if if_missing else x <= node["threshold"]


def _spread(sums: dict[bytes, np.ndarray]) -> np.ndarray:
    reached = np.frombuffer(b"".join(sums), bool).reshape(len(sums), -1)
    return np.array(list(sums.values())).T @ reached.astype(float)
