"""A number: a rating, a reading time, or any other regression target."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import r2_score, root_mean_squared_error

from skcausal_ling.effects._outcomes._base import Identity, Outcome, Response
from skcausal_ling.roles import Roles


class Numeric(Outcome):
    def __init__(self, roles: Roles) -> None:
        super().__init__(roles)
        self.responses, self.tested = [Response(roles.outcome, Identity())], [0]

    def predictions(self, predicted: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame({"observed": self.roles.y, "prediction": predicted[:, 0]})

    def scores(self, predicted: np.ndarray) -> dict[str, Any]:
        return {
            name: score(self.roles.y, predicted[:, 0], sample_weight=self.roles.weights)
            for name, score in (("r2", r2_score), ("rmse", root_mean_squared_error))
        }
