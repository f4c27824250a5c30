import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="module")
def messy():
    """A table with every kind of column, its outcome, and its speakers."""
    rng = np.random.default_rng(0)
    n = 400
    zipf = 1 / np.arange(1, 76)
    X = pd.DataFrame(
        {
            "verb": [f"v{k}" for k in rng.choice(75, n, p=zipf / zipf.sum())],
            "access": pd.Categorical(rng.choice(["given", "new", None], n), ["new", "given", "no"]),
            "pronoun": rng.random(n) < 0.4,
            "length": pd.array(rng.geometric(0.3, n), dtype="Int64"),
            "frequency": np.where(rng.random(n) < 0.1, np.nan, rng.normal(size=n)),
        },
        index=rng.integers(50, size=n),
    )
    logit = 3 * X["pronoun"] - 1.5 * np.log(X["length"].astype(float)) + (X["access"] == "new")
    y = np.where(rng.logistic(size=n) < logit, "PD", "DO")
    return X, y, rng.integers(30, size=n)
