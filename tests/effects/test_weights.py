"""The balancing weights against designs that are built in full and solved densely."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from skcausal_ling import VariableEffects
from skcausal_ling.effects._basis import VariedBasis
from skcausal_ling.effects._setting import Setting
from skcausal_ling.effects._weights import Balancing
from tests.effects.tables import ridge, simulate

X, y, groups = simulate(300, n_groups=12)
ROW = np.arange(300)
SETTINGS = [
    Setting(),
    Setting("access", np.arange(3.0)),
    Setting("z", np.array([-3, 0.1, 1])),
    Setting("verb", np.array([0.0, 7, 19])),
    Setting("length", np.array([1.0, 4]), {"animate": 1.0}),
    Setting(fixed={"length": np.linspace(1, 9, 300)}),
]


@pytest.fixture(scope="module")
def targeter():
    table = X.assign(verb=(ROW % 20).astype(str), length=X["length"].mask(ROW % 11 == 0))
    study = VariableEffects(["animate"], **ridge()).fit(table, y, groups)._analysis.study
    return study.targeter(study.columns)


def dense(design):
    return np.hstack([design.dense, design.sparse.toarray()])


def built(targeter, setting):
    """(values, cells, terms): every term, from the columns as the setting leaves them."""
    basis, designs = targeter.basis, []
    for k in range(len(setting)):
        table = targeter.cells.table.values.copy()
        varied = {setting.column: setting.values[k]} if len(setting.values) else {}
        for name, value in (setting.fixed | varied).items():
            table[:, basis.names.index(name)] = value
        features = np.vstack([*(f(table[:, j]) for j, f in basis.features.items()), np.ones(300)])
        design = dense(basis.design)
        design[:, basis.first :][:, : len(basis.parts)] = features[basis.parts].prod(axis=1).T
        for j, own in basis.word_terms.items():
            design[:, own] = np.eye(own.stop - own.start)[table[:, j].astype(int)]
        designs.append(design)
    return np.array(designs)


@pytest.mark.parametrize("setting", SETTINGS)
def test_the_varied_basis_equals_a_built_design(targeter, setting):
    designs, varied = built(targeter, setting), VariedBasis(targeter.basis, setting)
    rng = np.random.default_rng(0)
    coef, weights = rng.normal(size=designs.shape[2]), rng.normal(size=(300, len(setting)))
    assert_allclose(varied @ coef, (designs @ coef).T, atol=1e-9)
    assert_allclose(varied.rmatvec(weights), np.einsum("lit,il->tl", designs, weights), atol=1e-9)


@pytest.mark.parametrize("setting", SETTINGS[1:4])
def test_the_weights_have_the_least_noise_plus_expected_squared_bias(targeter, setting):
    """The same minimum is found here with one unknown for each row, not for each term."""
    model, population = targeter._starts[0], np.full(300, 1 / 300)
    means = np.random.default_rng(0).uniform(0.1, 0.9, (300, len(setting)))
    found = Balancing()(model, VariedBasis(targeter.basis, setting), population, means)

    goal = np.einsum("lit,il->tl", built(targeter, setting), means * (1 - means) / 300)
    moved = dense(targeter.basis.design) * model.slope[:, None]
    noise = np.diag(model.slope / model.mass)
    alpha = np.linalg.solve((moved * model.prior) @ moved.T + noise, (moved * model.prior) @ goal)
    assert_allclose(found.alpha, alpha, atol=1e-8)
    imbalance = goal - moved.T @ alpha
    assert_allclose(found.doubt, imbalance * np.sqrt(model.prior)[:, None], atol=1e-8)


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("outcome", [y, y + (ROW % 4 == 0) * 1.5], ids=["labels", "numbers"])
def test_an_aggregated_table_gives_what_its_rows_give(outcome, grouped):
    rows = X[["animate", "access"]].assign(long=X["length"].clip(upper=3), who=groups * grouped)
    rows["y"] = outcome
    cells = rows.value_counts().reset_index()
    assert len(cells) < len(rows)
    fits = [
        VariableEffects(cv=3).fit(t.iloc[:, :3], t["y"], t["who"] if grouped else None, counts)
        for t, counts in ((rows, None), (cells, cells["count"]))
    ]
    for table in ("summary", "probabilities", "counts"):
        pd.testing.assert_frame_equal(*(getattr(fit, table)() for fit in fits), atol=1e-6)


@pytest.mark.parametrize(
    ("weights", "message"), [(ROW - 1, "not negative"), (np.full(300, 1 / 300), "not shares")]
)
def test_weights_that_are_no_counts_are_refused(weights, message):
    with pytest.raises(ValueError, match=message):
        VariableEffects().fit(X, y, sample_weight=weights)
