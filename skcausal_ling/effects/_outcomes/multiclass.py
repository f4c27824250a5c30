"""Three or more labels with no order."""

from __future__ import annotations

import numpy as np

from skcausal_ling.effects._outcomes._base import Outcome, Response
from skcausal_ling.roles import Roles


class Multiclass(Outcome):
    def __init__(self, roles: Roles) -> None:
        super().__init__(roles)
        self.shares = tuple(range(len(roles.classes)))
        self.responses = [Response.of_label(roles, k) for k in self.shares]
        # Effects sum to zero, so the commonest label's follow from the others'.
        commonest = np.bincount(roles.y, roles.weights).argmax()
        self.tested = [k for k in self.shares if k != commonest]
