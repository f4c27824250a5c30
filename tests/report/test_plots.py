import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from skcausal_ling import SuperLearnerClassifier, TMLEEffect
from skcausal_ling.report import (
    CurveDisplay,
    DistanceMapDisplay,
    ForestDisplay,
    ImportanceDisplay,
    InteractionDisplay,
    OverlapDisplay,
    PreferenceDisplay,
    ReliabilityDisplay,
    TrendDisplay,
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
    heights = np.array([np.ptp(bar[:, 1]) for bar in ax.collections[-1].get_segments()])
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
        ForestDisplay(effects.summary().query("kind == 'term'"))
    with pytest.raises(TypeError, match="Expected a fitted VariableEffects"):
        ForestDisplay.from_estimator(pd.DataFrame())


def names(ax):
    return [name.get_text() for name in ax.get_yticklabels()]


def test_an_edited_summary_keeps_its_unit_and_its_labels(study):
    rows = study("numeric", "date").summary().dropna(subset="reference").sort_values("estimate")
    ax = ForestDisplay(rows).plot().ax_
    np.testing.assert_allclose(marks(ax, "o").get_xdata(), rows["estimate"])
    assert "units of Y" in ax.get_xlabel()
    rows = study("multiclass").summary().query("kind == 'level'").sort_values("estimate")
    ax = ForestDisplay(rows).plot().ax_
    first = rows[rows["outcome"] == rows["outcome"].iloc[-1]]
    drawn = next(x for x in ax.lines if np.array_equal(x.get_xdata(), 100 * first["estimate"]))
    lines = np.abs(np.subtract.outer(drawn.get_ydata(), ax.get_yticks())).argmin(axis=1)
    for line, row in zip(lines, first.itertuples(), strict=True):
        assert row.level[:8] in names(ax)[line]


def test_importance_and_preferences_are_drawn_in_order(effects):
    ax, rows = ImportanceDisplay.from_estimator(effects).ax_, effects.importance()
    assert names(ax) == rows["variable"].tolist()
    np.testing.assert_allclose(marks(ax, "o").get_xdata(), 100 * rows["estimate"])
    ax = PreferenceDisplay.from_estimator(effects, "speaker", n_levels=4).ax_
    ends = effects.preferences("speaker")["estimate"].iloc[[0, 1, -2, -1]]
    np.testing.assert_allclose(marks(ax, "o").get_xdata(), ends)
    assert "log odds" in ax.get_xlabel()


@pytest.mark.parametrize(
    ("scale", "unit", "said"), [("difference", 100, "points"), ("log_odds", 1, "log odds")]
)
def test_an_interaction_says_its_scale(study, scale, unit, said):
    rows = study("binary", "variety").interaction("animacy", "variety", scale)
    ax = InteractionDisplay(rows).plot().ax_
    np.testing.assert_allclose(marks(ax, "o").get_xdata(), unit * rows["estimate"])
    assert said in ax.get_xlabel()


def test_a_weak_subgroup_is_marked(data):
    X = data[0][["animacy"]].assign(region=["north"] * 30 + ["south"] * 870)
    X.loc[:29, "animacy"] = ["inanimate"] + ["animate"] * 29
    effect = TMLEEffect("animacy", by="region").fit(X, data[1])
    north, south = names(InteractionDisplay.from_subgroups(effect).ax_)
    assert "weak" in north
    assert south == "region = south"
    with pytest.raises(ValueError, match="not one number"):
        TrendDisplay.from_estimator(effect)


def test_a_trend_runs_along_dates(study):
    effects = study("numeric", "date")
    display = TrendDisplay.from_estimator(effects, "animacy")
    rows = effects.subgroups().query("variable == 'animacy'")
    np.testing.assert_allclose(display.ax_.lines[0].get_ydata(), rows["estimate"])
    display.figure_.canvas.draw()
    assert "1980" in [tick.get_text() for tick in display.ax_.get_xticklabels()]


def test_the_map_joins_only_the_varieties_that_are_alike(study):
    display = DistanceMapDisplay.from_estimator(study("binary", "variety"))
    (line,) = display.ax_.collections[0].get_segments()
    joined = [
        text.get_text() for text in display.ax_.texts if list(text.xy) in line.round(6).tolist()
    ]
    assert len(joined) == 2
    assert "GB" not in joined
