"""The previous choice, and how long ago it was made."""

import numpy as np
import pandas as pd

METHODS = {
    scope: (
        f"The previous construction is the last one {where} that ended before the present one "
        "began, and its distance is in words."
    )
    for scope, where in [
        ("document", "in the same document"),
        ("speaker", "by the same speaker in the same document"),
    ]
}


def previous_rows(
    scopes: np.ndarray, first: np.ndarray, last: np.ndarray, can_prime: np.ndarray
) -> np.ndarray:
    """Return for each row the last row of its scope that ends before it begins, or -1.

    Of two constructions within one another, which comes first depends on their own choices. So
    neither primes the other.
    """
    size = last.max(initial=0) + 2
    primes = np.flatnonzero(can_prime)
    if not len(primes):
        return np.full(len(first), -1)
    primes = primes[np.lexsort((-first[primes], last[primes], scopes[primes]))]
    places = (scopes * size + last)[primes].searchsorted(scopes * size + first) - 1
    previous = primes[places]
    return np.where((places >= 0) & (scopes[previous] == scopes), previous, -1)


def priming_columns(
    table: pd.DataFrame, document: np.ndarray, first: np.ndarray, last: np.ndarray, scope: str
) -> dict[str, pd.api.extensions.ExtensionArray]:
    """Return both columns. Rows that are not in the corpus have the ``document`` -1."""
    scopes = document + 1
    if scope == "speaker":
        speakers = pd.factorize(table["speaker"])[0] + 1
        scopes = pd.factorize(scopes * (speakers.max(initial=0) + 1) + speakers)[0]
    labels = table["construction"]
    previous = previous_rows(scopes, first, last, (document >= 0) & labels.notna().to_numpy())
    return {
        "previous_construction": labels.array.take(previous, allow_fill=True),
        "previous_distance": pd.arrays.IntegerArray(first - last[previous], previous < 0),
    }
