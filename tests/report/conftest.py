import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from skcausal_ling import VariableEffects
from skcausal_ling.learners import RidgeLogisticClassifier

MARKUP = "<script>alert(1)</script> & $x^$"


@pytest.fixture(autouse=True)
def no_windows():
    plt.switch_backend("agg")
    yield
    plt.close("all")


@pytest.fixture(scope="session")
def data():
    """A strong effect, a null, a curve, poor overlap, two copies of one column, and an id."""
    rng, n = np.random.default_rng(0), 900
    length = rng.integers(1, 7, n)
    X = pd.DataFrame(
        {
            "animacy": rng.choice(["animate", "inanimate"], n),
            "noise": rng.choice(["0", MARKUP], n),
            "length": length,
            "pronoun": rng.random(n) < np.where(length <= 2, 0.5, 0.0),
            "genre": rng.choice(["news", "talk"], n),
            "line": [f"line {i}" for i in range(n)],
            "speaker": rng.integers(40, size=n),
        }
    )
    X["genre_again"] = X["genre"].str.upper()
    odds = 1.5 * (X["animacy"] == "inanimate") - 0.5 * length + X["pronoun"] + 0.5
    return X, pd.Series(np.where(rng.random(n) < expit(odds), "PP", "NP"))


@pytest.fixture(scope="session")
def effects(data):
    model = VariableEffects(group_column="speaker", propensity_model=RidgeLogisticClassifier())
    with pytest.warns(UserWarning, match="'line'"):
        return model.fit(*data)
