"""True average effects under a simulation's own outcome model."""

from collections.abc import Callable, Iterable

import pandas as pd
from numpy.typing import ArrayLike

Probability = Callable[[pd.DataFrame], ArrayLike]


def adjusted_rates(
    probability: Probability, rows: pd.DataFrame, variable: str, levels: Iterable[object]
) -> pd.Series:
    """Return the mean probability of the outcome if every row took each level in turn."""
    under = {level: probability(rows.assign(**{variable: level})) for level in levels}
    return pd.DataFrame(under).mean().rename_axis(variable).rename("probability")


def true_effects(
    probability: Probability, rows: pd.DataFrame, levels: dict[str, list]
) -> pd.DataFrame:
    """Return each level's average effect against its variable's first level."""
    contrasts = []
    for variable, (reference, *others) in levels.items():
        base, *rates = adjusted_rates(probability, rows, variable, levels[variable])
        for level, rate in zip(others, rates, strict=True):
            contrasts.append((variable, level, reference, rate - base))
    return pd.DataFrame(contrasts, columns=["variable", "level", "reference", "effect"])
