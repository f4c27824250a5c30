"""What every classifier promises on mixed tables, which scikit-learn's checks cannot feed them."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone

from skcausal_ling.learners import (
    BoostingClassifier,
    ForestClassifier,
    NDLClassifier,
    PolyMARSClassifier,
    RidgeLogisticClassifier,
    SuperLearnerClassifier,
    _forest,
)

SINGLE = [
    BoostingClassifier(n_estimators=30),
    ForestClassifier(n_estimators=20, random_state=0),
    NDLClassifier(),
    PolyMARSClassifier(),
    RidgeLogisticClassifier(),
]


def for_each(models):
    return pytest.mark.parametrize("model", models, ids=lambda model: type(model).__name__)


every_classifier = for_each([*SINGLE, SuperLearnerClassifier(cv=2, random_state=0)])


@every_classifier
def test_learns_from_a_table_as_it_comes(model, messy):
    X, y, _ = messy
    model = clone(model).fit(X[:300], y[:300])
    assert model.score(X[300:], y[300:]) > 0.7
    batch = model.predict_proba(X)
    assert_allclose(pickle.loads(pickle.dumps(model)).predict_proba(X), batch)
    for row in range(5):
        assert_allclose(model.predict_proba(X.iloc[[row]]), batch[[row]])
    strange = X[:3].assign(verb=["unheard", None, "v1"], access="other", length=[np.nan, 900, 0])
    probabilities = model.predict_proba(strange)
    assert probabilities.min() >= 0
    assert_allclose(probabilities.sum(axis=1), 1)


@every_classifier
def test_row_order_and_column_types_change_nothing(model, messy):
    X, y, _ = messy
    order = np.random.default_rng(0).permutation(len(y))
    other = X.astype({"verb": "category", "access": object, "length": float, "pronoun": "boolean"})
    assert_allclose(
        clone(model).fit(other.iloc[order], pd.Series(y[order], dtype="category")).predict_proba(X),
        clone(model).fit(X, y).predict_proba(X),
        atol=1e-6,
    )


@for_each(SINGLE)
def test_a_weight_is_a_number_of_copies(model, messy):
    X, y, _ = messy
    copies = np.random.default_rng(0).integers(3, size=len(y))
    rows = np.repeat(np.arange(len(y)), copies)
    assert_allclose(
        clone(model).fit(X, y, sample_weight=copies).predict_proba(X),
        clone(model).fit(X.iloc[rows], y[rows]).predict_proba(X),
        atol=1e-6,
    )


@every_classifier
def test_constant_and_empty_columns_give_the_class_shares(model):
    X = pd.DataFrame({"one": 1.0, "word": "a", "none": [np.nan] * 200})
    y = np.repeat(["a", "b", "c"], [100, 60, 40])
    assert_allclose(clone(model).fit(X, y).predict_proba(X[:1]), [[0.5, 0.3, 0.2]], atol=0.03)


@pytest.mark.parametrize(
    ("model", "parameter"),
    [
        (NDLClassifier(n_bins=1), "n_bins"),
        (ForestClassifier(n_estimators=0), "n_estimators"),
        (ForestClassifier(min_leaf=0), "min_leaf"),
        (PolyMARSClassifier(penalty=-1), "penalty"),
        (PolyMARSClassifier(alpha=0), "alpha"),
        (PolyMARSClassifier(max_terms=0), "max_terms"),
        (SuperLearnerClassifier("papers"), "learners.*'paper'"),
        (SuperLearnerClassifier([]), "learners"),
        (SuperLearnerClassifier([("ndl", NDLClassifier)]), "learners"),
        (SuperLearnerClassifier([("a", NDLClassifier())] * 2), "Rename the learner 'a'"),
        (SuperLearnerClassifier([("cv", NDLClassifier())]), "Rename the learner 'cv'"),
        (SuperLearnerClassifier(loss="auc"), "loss"),
        (SuperLearnerClassifier(cv=1), "cv"),
        (SuperLearnerClassifier(group_column="verbs"), "Did you mean 'verb'"),
    ],
)
def test_bad_parameters_are_named(model, parameter, messy):
    with pytest.raises(ValueError, match=parameter):
        model.fit(*messy[:2])


@pytest.mark.parametrize("n_classes", [2, 3])
def test_trees_grown_at_once_equal_trees_grown_alone(monkeypatch, n_classes):
    """With one column nothing is left to chance but the samples, which are fixed here."""

    class Samples(np.random.RandomState):
        source = None

        def multinomial(self, *arguments):
            self.source = self.source or np.random.RandomState(0)
            return self.source.multinomial(*arguments)

    rng = np.random.default_rng(0)
    X, y, weights = rng.normal(size=(80, 1)), rng.integers(n_classes, size=80), rng.random(80) * 50
    new = np.linspace(-9, 9, 200)[:, None]
    together = ForestClassifier(21, min_leaf=90, random_state=Samples(0)).fit(X, y, weights)
    monkeypatch.setattr(_forest, "_ROWS_AT_ONCE", 1)
    alone = ForestClassifier(21, min_leaf=90, random_state=Samples(0)).fit(X, y, weights)
    assert (len(together.batches_), len(alone.batches_)) == (2, 21)
    assert_allclose(together.predict_proba(new), alone.predict_proba(new), atol=1e-9)
