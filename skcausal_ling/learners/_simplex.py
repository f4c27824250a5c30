"""The convex combination of predictions that has the least risk."""

import numpy as np
from scipy.optimize import nnls

LOSSES = ("squared_error", "log_loss")
_SMALLEST_PROBABILITY = 1e-15


def simplex_weights(
    predictions: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray | None = None,
    loss: str = "squared_error",
) -> np.ndarray:
    """Return one weight per learner, none negative and summing to one, that minimises the risk.

    ``predictions`` is (learners, rows, classes); ``targets`` is (rows, classes), one-hot or
    shares, or one column of numbers; ``weights`` weighs the rows.
    """
    if loss not in LOSSES:
        raise ValueError(f"loss must be one of {LOSSES}, got {loss!r}.")
    shares = np.ones(len(targets)) if weights is None else np.asarray(weights, dtype=float)
    shares = (shares / shares.sum())[:, None]
    if loss == "squared_error":
        residuals = (predictions - targets) * np.sqrt(shares)
        return _nearest_to_origin(residuals.reshape(len(predictions), -1))
    mass = targets * shares
    seen = mass > 0
    return _likeliest_mixture(np.maximum(predictions[:, seen], _SMALLEST_PROBABILITY), mass[seen])


def risk(
    predictions: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray | None = None,
    loss: str = "squared_error",
) -> np.ndarray:
    """Return the weighted mean loss of ``predictions``, which is (..., rows, classes).

    Squared error is half the sum over classes: for two classes, that of one probability.
    For one column of numbers it is the plain square.
    """
    if loss == "squared_error":
        losses = (predictions - targets) ** 2 / min(targets.shape[1], 2)
    else:
        losses = -targets * np.log(np.maximum(predictions, _SMALLEST_PROBABILITY))
    return np.average(losses.sum(axis=-1), axis=-1, weights=weights)


def _nearest_to_origin(points: np.ndarray) -> np.ndarray:
    """Return the convex weights of the point nearest to the origin in the rows' convex hull.

    Over ``u = t w >= 0`` with ``w`` on the simplex, the least of ``|u P|^2 + (1 - sum u)^2`` is
    ``q / (1 + q)`` with ``q = |w P|^2``. That grows with ``q``, so this one non-negative least
    squares problem gives the exact ``w``.
    """
    gram = points @ points.T
    values, vectors = np.linalg.eigh(gram / (gram.diagonal().min() or 1.0))
    root = np.sqrt(values.clip(min=0))[:, None] * vectors.T
    system = np.vstack([root, np.ones(len(root))])
    solution, _ = nnls(system, np.append(np.zeros(len(root)), 1.0), maxiter=100 * len(root))
    return solution / solution.sum()


def _likeliest_mixture(likelihoods: np.ndarray, mass: np.ndarray) -> np.ndarray:
    """Maximise ``mass @ log(w @ likelihoods)`` over the simplex by damped Newton steps."""
    mixture = np.full(len(likelihoods), 1 / len(likelihoods))
    for _ in range(100):
        ratios = likelihoods / (mixture @ likelihoods)
        # The loss is convex, so this bounds its distance from the optimum.
        if (ratios @ mass).max() - mass.sum() < 1e-10:
            break
        # To second order, the loss at v is mass @ (v @ ratios - 2)^2 / 2 plus a constant.
        step = _nearest_to_origin((ratios - 2) * np.sqrt(mass)) - mixture
        # A step may take at most nine tenths of a row's likelihood, where that model holds.
        change = step @ ratios
        size = 0.9 / max(0.9, -change.min())
        while size > 1e-8 and mass @ np.log1p(size * change) < 0:
            size /= 2
        if size <= 1e-8:
            break
        mixture += size * step
    return mixture
