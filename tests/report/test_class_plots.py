import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from skcausal_ling import SemanticClasses, SemanticClassesCV
from skcausal_ling.report import ClassSearchDisplay, DendrogramDisplay
from skcausal_ling.semantics import score_combined_classes
from tests.semantics.toys import lookup_space, planted

VECTORS, X, Y = planted(30, 200, 3, 2, 0, seed=0)


@pytest.fixture
def ax():
    return Figure(figsize=(8, 5), layout="constrained").subplots()


@pytest.fixture(scope="module")
def search():
    contexts = {f"_model ${i}^$": lookup_space(VECTORS.iloc[:, i % 4 :]) for i in range(16)}
    search = SemanticClassesCV(lookup_space(VECTORS), contexts=contexts, n_clusters=[6, 2, 3])
    return search.set_params(n_shuffles=3).fit(X, Y)


@pytest.mark.parametrize("measure", ["c_index", "heldout_c_index"])
def test_lines_show_the_results_and_differ_without_colour(search, ax, measure):
    display = ClassSearchDisplay.from_estimator(search, measure=measure, ax=ax)
    results = search.cv_results_.sort_values("n_clusters")
    for name, rows in results.groupby("context"):
        np.testing.assert_allclose(display.lines_[name].get_xydata(), rows[["n_clusters", measure]])
    chance = results.groupby("n_clusters")[measure.replace("c_index", "chance_c_index")].mean()
    np.testing.assert_allclose(display.chance_line_.get_ydata(), chance)
    assert (
        len({(line.get_marker(), line.get_linestyle()) for line in display.lines_.values()}) == 16
    )
    assert len(ax.get_legend().get_texts()) == 18
    ax.figure.draw_without_rendering()


def test_combined_slots_have_a_line_for_each_other_cut(search, ax):
    table = X.assign(noun=X["verb"].to_numpy()[::-1])
    cuts = {"verb": [3, 6, (2, 6)], "noun": [2, 4]}
    results = score_combined_classes({"verb": search, "noun": search}, table, Y, cuts, n_repeats=1)
    display = ClassSearchDisplay.from_results(results, x="verb", ax=ax)
    assert set(display.lines_) == {
        f"noun {k}{more}" for k in (2, 4) for more in ("", ", with level 2")
    }
    with pytest.raises(ValueError, match=r"x must be one of \['verb', 'noun'\]"):
        ClassSearchDisplay.from_results(results, ax=ax)


def test_dendrogram_draws_the_merges_above_the_cut(search, ax):
    classes = search.at(5)
    display = DendrogramDisplay.from_estimator(classes, ax=ax)
    heights = [line.get_xdata().max() for line in display.lines_]
    np.testing.assert_allclose(heights, classes.space_[-1].linkage_matrix_[-4:, 2])
    tips = [y for line in display.lines_ for x, y in line.get_xydata() if x == 0]
    assert sorted(tips) == [0, 1, 2, 3, 4]
    assert [
        label.get_text().rpartition(" (")[0] for label in ax.get_yticklabels()
    ] == classes.class_names_


def test_dendrogram_of_long_words_stays_inside_the_figure(ax):
    vectors = VECTORS.rename(index=lambda word: f"{word}$\\x${'lang' * 30}")
    classes = SemanticClasses(lookup_space(vectors, 3)).fit(vectors.index)
    DendrogramDisplay.from_estimator(classes, words=True, ax=ax).figure_.draw_without_rendering()
    labels = ax.get_yticklabels()
    assert max(label.get_window_extent().x1 for label in labels) <= ax.figure.bbox.x1
    by_stem = {word[:5]: name for word, name in classes.mapping_.items()}
    assert pd.Series([by_stem[label.get_text()[:5]] for label in labels]).is_monotonic_increasing
