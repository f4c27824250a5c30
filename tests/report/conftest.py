import warnings

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from skcausal_ling import VariableEffects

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
    with pytest.warns(UserWarning, match="'line'"):
        return VariableEffects(group_column="speaker").fit(*data)


@pytest.fixture(scope="session")
def study():
    """Fits to a score that one variety and the passing years tie more closely to animacy."""
    rng, n = np.random.default_rng(0), 900
    speaker, days = rng.integers(30, size=n), rng.integers(20_000, size=n)
    X = pd.DataFrame(
        {
            "animacy": rng.choice(["animate", "inanimate"], n),
            "date": pd.Timestamp("1950-01-01") + pd.to_timedelta(days, "D"),
            "variety": np.array(["GB", "_US", MARKUP])[speaker % 3],
            "speaker": speaker,
        }
    )
    slope = days / 10_000 + 3 * (X["variety"] == "GB")
    score = slope * (X["animacy"] == "inanimate") + rng.normal(0, 0.6, 30)[speaker]
    score += rng.logistic(size=n) - 1
    thirds = pd.cut(score, [-99, -1, 1, 99], labels=["low", "mid", MARKUP])
    outcomes = {
        "binary": score > 0,
        "multiclass": thirds.astype(str),
        "ordinal": thirds,
        "numeric": 600 + 50 * score,
    }
    fits = {}

    def fit(kind, by=None):
        if (kind, by) not in fits:
            with warnings.catch_warnings(action="ignore"):
                fits[kind, by] = VariableEffects(by=by).fit(X, outcomes[kind].rename("Y"))
        return fits[kind, by]

    return fit
