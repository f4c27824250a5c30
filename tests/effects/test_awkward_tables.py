"""Every question on small and odd tables gets a usable answer, with no RuntimeWarning."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

from skcausal_ling import VariableEffects
from tests.effects.tables import log_odds, simulate

X, y, groups = simulate(120, n_groups=8)
ROW, rng = np.arange(120), np.random.default_rng(1)
NUMBER = log_odds(X) + rng.normal(size=120)
LABELS = np.where(y, "a", np.where(ROW % 2, "b", "c"))
RANKS = pd.Series(pd.qcut(NUMBER, 3, labels=["low", "mid", "high"]))
TABLES = {
    "twelve rows": (X[:12], y[:12], ROW[:12] % 3, {}),
    "thirty ranks": (X[:30], RANKS[:30], None, {"by": "animate"}),
    "gaps everywhere": (X.mask(rng.random(X.shape) < 0.3), LABELS, groups, {"by": "animate"}),
    "nested groups": (X.assign(sex=groups % 2), NUMBER, np.c_[groups, groups // 2], {}),
    "constant and rare": (X.assign(k=1, rare=ROW == 5, three=ROW % 3), y, ROW, {"by": "three"}),
    "no noise": (X, log_odds(X) * 1e12, groups, {}),
    "one speaker's variety": (X.assign(own=groups == 0), y, groups, {"by": "own"}),
    "tuples as names": (X.set_axis([("x", k) for k in range(4)], axis=1), y, None, {}),
}


@pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::UserWarning")
@pytest.mark.parametrize("name", TABLES)
def test_every_question_is_answered(name):
    table, outcome, ids, options = TABLES[name]
    effects = VariableEffects(**options).fit(table, outcome, ids)
    two, three, _, number = table.columns[:4]
    questions = [effects.probabilities, effects.importance, partial(effects.curve, number)]
    questions += [partial(effects.shift, number, add=1), partial(effects.preferences, three)]
    questions += [effects.subgroups] * ("by" in options)
    for scale in ["difference"] if effects.classes_ is None else ["difference", "log_odds"]:
        questions += [
            partial(effects.summary, scale),
            partial(effects.contrasts, three, scale=scale),
            partial(effects.interaction, two, number, scale),
        ]
        assert effects.interactions(scale, [two, number])["p_value"].between(0, 1).all()
    for ask in questions:
        rows = ask()
        if "status" in rows:
            rows = rows[~rows["status"].isin(["not_identified", "set_aside"])]
        assert len(rows) and np.isfinite(rows[["ci_low", "ci_high"]]).all(axis=None)
        assert rows["estimate"].between(rows["ci_low"], rows["ci_high"]).all()
