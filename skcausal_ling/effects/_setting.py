"""What an estimand does to the rows before it averages the outcome over them."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field, replace

import numpy as np


@dataclass(frozen=True)
class Setting:
    """Which columns are set to what, as the encoded table holds it.

    The ``fixed`` columns take one value, or one for each cell. Then ``column`` takes each of
    ``values`` in turn, which gives one mean each; without a column there is one mean.
    """

    column: Hashable = None
    values: np.ndarray = field(default_factory=lambda: np.empty(0))
    fixed: dict[Hashable, float | np.ndarray] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.values) or 1

    def part(self, places: slice) -> Setting:
        return replace(self, values=self.values[places])
