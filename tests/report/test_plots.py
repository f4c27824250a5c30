import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from skcausal_ling import SuperLearnerClassifier
from skcausal_ling.report import (
    CurveDisplay,
    ForestDisplay,
    OverlapDisplay,
    ReliabilityDisplay,
    WeightsDisplay,
)


def marks(ax, marker):
    return next(line for line in ax.lines if line.get_marker() == marker)


@pytest.mark.parametrize(("scale", "unit"), [("difference", 100), ("odds_ratio", 1)])
def test_forest_draws_the_summary_with_overlap_beside_it(effects, scale, unit):
    ax = plt.subplots()[1]
    assert ForestDisplay.from_estimator(effects, scale=scale, ax=ax).ax_ is ax
    rows = effects.summary(scale).dropna(subset="reference")
    np.testing.assert_allclose(marks(ax, "o").get_xdata(), unit * rows["estimate"])
    pronoun = rows[rows["variable"] == "pronoun"]
    np.testing.assert_allclose(marks(ax, "D").get_xdata(), unit * pronoun["overlap_estimate"])
    assert [text.get_text() for text in ax.texts] == ["not identified"] * 2


def test_long_labels_stay_apart_and_inside_the_figure(effects):
    rows = effects.summary().dropna(subset="reference")
    rows["variable"] = [f"{'Person/Pronominality_of_' * 8}{i}" for i in range(len(rows))]
    display = ForestDisplay(rows).plot()
    display.figure_.canvas.draw()
    labels = display.ax_.get_yticklabels()
    boxes = [label.get_window_extent() for label in labels]
    assert all(box.x0 >= 0 for box in boxes)
    assert not any(box.overlaps(boxes[i + 1]) for i, box in enumerate(boxes[:-1]))
    assert len({label.get_text() for label in labels}) == len(rows)


def test_curve_shows_the_model_and_each_value(effects):
    ax = CurveDisplay.from_estimator(effects, "length", values=[3, 1, 2]).ax_
    curve, points = effects.curve("length", [1, 2, 3]), effects.probabilities("length")[:3]
    np.testing.assert_allclose(ax.lines[0].get_ydata(), curve["estimate"])
    np.testing.assert_allclose(marks(ax, "o").get_ydata(), points["estimate"])
    heights = np.array([bar.get_height() for bar in ax.patches])
    np.testing.assert_allclose(heights / heights[0], points["weight"] / points["weight"][0])


@pytest.mark.parametrize("variable", ["pronoun", "length"])
def test_overlap_accounts_for_every_row(effects, variable):
    above, below = OverlapDisplay.from_estimator(effects, variable).ax_.patches
    assert above.get_data().values.sum() == pytest.approx(1)
    assert below.get_data().values.sum() == pytest.approx(-1)


def test_weights_and_calibration_of_a_super_learner(data):
    X, y = data[0][["animacy", "length"]], data[1]
    model = SuperLearnerClassifier(random_state=0).fit(X, y)
    bars = WeightsDisplay.from_estimator(model).ax_.patches
    np.testing.assert_allclose([bar.get_width() for bar in bars], model.weights_)
    bins = ReliabilityDisplay.from_estimator(model, y).bins_
    assert (bins["probability"] - bins["observed"]).abs().mean() < 0.08
    with pytest.raises(ValueError, match="pass y"):
        ReliabilityDisplay.from_estimator(model)


def test_the_wrong_plot_for_a_variable_is_explained(effects):
    with pytest.raises(ValueError, match="it is categorical"):
        CurveDisplay.from_estimator(effects, "animacy")
    with pytest.raises(ValueError, match="use CurveDisplay"):
        ForestDisplay(effects.summary().query("variable == 'length'"))
    with pytest.raises(TypeError, match="Expected a fitted VariableEffects"):
        ForestDisplay.from_estimator(pd.DataFrame())
