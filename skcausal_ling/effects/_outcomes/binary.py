"""One label against the other, or against all the others."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from skcausal_ling.effects._outcomes._base import Outcome, Response
from skcausal_ling.metrics import c_index
from skcausal_ling.roles import Roles


class Binary(Outcome):
    def __init__(self, roles: Roles) -> None:
        super().__init__(roles)
        self.responses, self.tested = [Response.of_label(roles, roles.positive)], [0]

    def predictions(self, predicted: np.ndarray) -> pd.DataFrame:
        y, positive = self.roles.y, self.roles.positive
        return pd.DataFrame({"observed": y == positive, "probability": predicted[:, positive]})

    def scores(self, predicted: np.ndarray) -> dict[str, Any]:
        observed, p = (column.to_numpy() for _, column in self.predictions(predicted).items())
        weights = self.roles.weights
        share = np.average(observed, weights=weights)
        return {
            "c_index": c_index(observed, p, sample_weight=weights),
            "accuracy": np.average((p > 0.5) == observed, weights=weights),
            "baseline_accuracy": max(share, 1 - share),
        }
