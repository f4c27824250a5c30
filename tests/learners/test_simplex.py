import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize, nnls

from skcausal_ling.learners._simplex import LOSSES, risk, simplex_weights


def problem(seed, learners=4, rows=60, classes=2):
    rng = np.random.default_rng(seed)
    targets = np.eye(classes)[rng.integers(classes, size=rows)]
    noise = rng.dirichlet(np.full(classes, 0.5), size=(learners, rows))
    skill = rng.uniform(0, 0.4, size=(learners, 1, 1))
    return skill * targets + (1 - skill) * noise, targets, rng.uniform(0.1, 3, rows)


@pytest.mark.parametrize("loss", LOSSES)
@given(st.integers(0, 10**6), st.integers(1, 6), st.integers(1, 60), st.integers(2, 4))
def test_no_general_optimiser_finds_a_lower_risk(loss, seed, learners, rows, classes):
    predictions, targets, weights = problem(seed, learners, rows, classes)

    def objective(mixture):
        return risk(np.tensordot(mixture, predictions, 1), targets, weights, loss)

    reference = minimize(
        objective,
        np.full(learners, 1 / learners),
        bounds=[(0, 1)] * learners,
        constraints={"type": "eq", "fun": lambda mixture: mixture.sum() - 1},
        tol=1e-12,
    ).x
    mixture = simplex_weights(predictions, targets, weights, loss)
    assert mixture.min() >= 0
    assert mixture.sum() == pytest.approx(1)
    assert objective(mixture) <= objective(reference / reference.sum()) + 1e-9


@pytest.mark.parametrize("loss", LOSSES)
@given(st.integers(0, 10**6))
def test_copies_of_learners_change_no_prediction(loss, seed):
    predictions, targets, weights = problem(seed)
    copies = predictions[[0, 0, 1, 2, 3, 1, 0]]
    np.testing.assert_allclose(
        np.tensordot(simplex_weights(copies, targets, weights, loss), copies, 1),
        np.tensordot(simplex_weights(predictions, targets, weights, loss), predictions, 1),
        atol=1e-6,
    )


@pytest.mark.parametrize("loss", LOSSES)
def test_a_perfect_learner_takes_all_and_a_perfectly_wrong_one_nothing(loss):
    predictions, targets, _ = problem(0)
    library = np.stack([1 - targets, predictions[0], targets])
    np.testing.assert_allclose(simplex_weights(library, targets, None, loss), [0, 0, 1], atol=1e-7)


def test_beats_rescaled_non_negative_least_squares():
    predictions, targets, _ = problem(1)
    predictions[:, :, 1] *= [[0.2], [1], [0.5], [1]]
    predictions[:, :, 0] = 1 - predictions[:, :, 1]
    rescaled = nnls(predictions[:, :, 1].T, targets[:, 1])[0]
    mixtures = [simplex_weights(predictions, targets), rescaled / rescaled.sum()]
    exact, approximate = risk(np.tensordot(mixtures, predictions, 1), targets)
    assert exact < approximate - 1e-3
