"""Ordered labels: the mean rank, counted from 1, and each label's probability."""

from __future__ import annotations

import numpy as np

from skcausal_ling.effects._outcomes._base import Identity, Outcome, Response
from skcausal_ling.roles import Roles


class Ordinal(Outcome):
    def __init__(self, roles: Roles) -> None:
        super().__init__(roles)
        ranks = np.arange(1, len(roles.classes) + 1)
        labels = [Response.of_label(roles, k) for k in range(len(ranks))]
        self.responses = [Response(roles.outcome, Identity(), ranks.astype(float)), *labels]
        self.tested, self.shares = [0], tuple(ranks)
