"""The one error formula.

    variance = max(cluster-robust, modelled) + extrapolation

The cluster-robust variance needs no model, but is noisy and too small with few or unequal groups
and rare levels. The modelled variance is stable, but knows nothing of speakers who differ in their
slopes. The allowance for extrapolation is the expected square of the bias that no weighting of
these rows can remove. The paper's method has the cluster-robust variance alone.
"""

from __future__ import annotations

from dataclasses import dataclass, fields, replace

import numpy as np

from skcausal_ling.effects._inference import Estimates, positive_part
from skcausal_ling.learners import row_blocks


@dataclass(frozen=True)
class Errors:
    """Means, and independent sources of their error. Every array has a column for each mean, and
    a row for each source: so the covariance of the means is ``array.T @ array``."""

    values: np.ndarray
    initial: np.ndarray
    influence: list[np.ndarray]  # of each group, for each entry of `Cells.cluster_sums`
    sampling: list[np.ndarray]  # the part of it that comes from which contexts were drawn
    noise: list[np.ndarray]  # the rows' own and the groups' intercepts, as the model has them
    doubt: list[np.ndarray]  # the imbalance in each term

    @classmethod
    def join(cls, parts: list[Errors]) -> Errors:
        if len(parts) == 1:
            return parts[0]
        values, initial, *sources = ([getattr(p, f.name) for p in parts] for f in fields(cls))
        joined = [[np.hstack(each) for each in zip(*source, strict=True)] for source in sources]
        return cls(np.concatenate(values), np.concatenate(initial), *joined)

    def estimates(self, df: float) -> Estimates:
        rivals = _clustered(self.influence)
        if self.noise:
            rivals = [rival * (df + 1) / df for rival in rivals]
            rivals.append(_clustered(self.sampling)[-1] + _covariance(self.noise))
        covariances = np.array(rivals) + _covariance(self.doubt)
        return Estimates(self.values, self.initial, covariances, self.influence[0], df)


def with_least_variance(probabilities: Estimates, rows: np.ndarray) -> Estimates:
    """Raise each modelled variance to that of so many ``rows`` with no exception among them.

    A level whose rows all have one outcome shows no variance, but leaves room for exceptions: as
    if it had two more rows of each outcome (Agresti and Coull 1998).
    """
    least = 2 * (rows + 2) / (rows + 4) ** 3
    covariances = probabilities.covariances.copy()
    covariances[-1] += np.diag(np.maximum(least - covariances[-1].diagonal(), 0))
    return replace(probabilities, covariances=covariances)


def _covariance(sources: list[np.ndarray]) -> np.ndarray | float:
    """Summed in double precision, though a large table's sources are kept in single."""
    slabs = (each[rows].astype(float) for each in sources for rows in row_blocks(*each.shape))
    return sum((slab.T @ slab for slab in slabs), 0.0)


def _clustered(sums: list[np.ndarray]) -> list[np.ndarray]:
    """The covariance by the first grouping and, with two, that plus what the second adds beyond
    their intersection (Cameron, Gelbach and Miller 2011)."""
    first, *others = (np.asarray(_covariance([each])) for each in sums)
    return [first + positive_part(others[0] - others[1])] if others else [first]
