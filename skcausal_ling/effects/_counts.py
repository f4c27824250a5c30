"""Raw counts and shares by level: the table that a study of an alternation opens with."""

from __future__ import annotations

import numpy as np
import pandas as pd

from skcausal_ling.effects._variable import objects
from skcausal_ling.learners import cut_points
from skcausal_ling.roles import Roles, format_value


def counts(roles: Roles) -> pd.DataFrame:
    """``variable``, ``level``, ``outcome``, ``n_rows`` and the outcome's ``share`` of the level's
    rows; for a numeric outcome, its ``mean``. A number is cut into up to four ranges."""
    frames = []
    for name in roles.variables:
        codes, levels = _levels(roles, name)
        seen, n = codes >= 0, len(levels)
        codes, weights, y = codes[seen], roles.weights[seen], roles.y[seen]
        totals = np.bincount(codes, weights, n)
        if roles.classes is None:
            outcomes = [roles.outcome]
            numbers = {"n_rows": totals, "mean": np.bincount(codes, weights * y, n) / totals}
        else:
            outcomes = roles.classes.tolist()
            cells = np.bincount(codes * len(outcomes) + y, weights, n * len(outcomes))
            numbers = {"n_rows": cells, "share": cells / totals.repeat(len(outcomes))}
        labels = {
            "variable": objects([name] * n * len(outcomes)),
            "level": objects(level for level in levels for _ in outcomes),
            "outcome": objects(outcomes * n),
        }
        frames.append(pd.DataFrame(labels | numbers))
    if not frames:
        return pd.DataFrame(columns=["variable", "level", "outcome", "n_rows", "share"])
    table = pd.concat(frames, ignore_index=True)
    return table if (table["n_rows"] % 1).any() else table.astype({"n_rows": int})


def _levels(roles: Roles, name: object) -> tuple[np.ndarray, list]:
    column = roles.data[name]
    if hasattr(column, "cat"):
        return column.cat.codes.to_numpy(np.intp), column.cat.categories.tolist()
    values = column.to_numpy()
    codes = np.searchsorted(cut_points(values, roles.weights, 4), values)
    codes[np.isnan(values)] = -1
    ends = column[codes >= 0].groupby(codes[codes >= 0]).agg(["min", "max"]).to_numpy()
    spans = [dict.fromkeys(map(format_value, roles.to_values(name, pair))) for pair in ends]
    return codes, [" to ".join(span) for span in spans]
