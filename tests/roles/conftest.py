import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture
def X(rng):
    return pd.DataFrame(
        {"Given": rng.choice(["no", "yes"], 1200), "Length": rng.integers(1, 9, 1200)}
    )


@pytest.fixture
def y(rng, X):
    split = rng.random(1200) < np.where(X["Given"] == "yes", 0.65, 0.35)
    return pd.Series(np.where(split, "split", "joined"), name="Order")
