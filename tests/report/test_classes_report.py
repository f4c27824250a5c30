import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from skcausal_ling import SemanticClassesCV, SemanticScale
from skcausal_ling.report import ClassesReport, SemanticMapDisplay
from skcausal_ling.semantics import make_space, semantic_map
from tests.semantics.toys import planted

VECTORS, X, Y = planted(90, 600, 3, 2, 0, seed=0)
MARKUP = '</div><img src=x onerror="alert(1)">$\\x$'


@pytest.fixture(scope="module")
def search():
    return SemanticClassesCV(make_space(vectors=VECTORS), n_clusters=[3]).fit(X, Y)


def test_the_map_keeps_classes_together_and_ignores_the_outcome(search):
    points = semantic_map(search, X, Y)
    places, classes = points[["x", "y"]].to_numpy(), points["label"].map(search.mapping_).to_numpy()
    nearest = np.linalg.norm(places[:, None] - places, axis=2).argsort(axis=1)[:, 1]
    assert (classes[nearest] == classes).all()
    assert (semantic_map(search, X, ~Y)[["x", "y"]] == places).all(axis=None)
    assert points["n_rows"].tolist() == X["verb"].value_counts().tolist()


def test_labels_never_overlap(search):
    ax = Figure(figsize=(6, 4), layout="constrained").subplots()
    display = SemanticMapDisplay.from_estimator(search, X, Y, method="pca", ax=ax)
    ax.figure.draw_without_rendering()
    boxes = [label.get_window_extent() for label in display.labels_]
    assert len(boxes) > 8
    assert display.labels_[0].get_text() == "w0000"
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    assert set(display.dots_) == {"False", "True"}


def test_users_text_stays_text_and_each_dot_has_its_line():
    vectors, table = VECTORS.rename(index={"w0000": MARKUP}), X.replace("w0000", MARKUP)
    y, space = np.where(Y, "_" + MARKUP, "b"), make_space(vectors=vectors)
    search = SemanticClassesCV(space, n_clusters=[3]).fit(table, y)
    scale = SemanticScale(space).fit(table, y)
    report = ClassesReport(search, table.assign(text="[" + table["verb"] + "]"), y, scale=scale)
    page = report.html()
    assert not re.search("<img src=x|<script|https?://", page)
    assert page.count('class="dot"') == page.count('class="tip"') == 90
    assert "<span>[w0089]</span>" in page
    assert "by permuting whole words" in page
    assert report.figures("svg")["map.svg"]


def test_an_unstable_class_has_no_name():
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(90, 40)), VECTORS.index)
    search = SemanticClassesCV(make_space(vectors=noise), n_clusters=[4]).fit(X, Y)
    unstable = search.stability(random_state=0).loc[lambda stability: stability < 0.5]
    report = ClassesReport(search, X, Y)
    shown = report.html() + report.figures("svg")["tree.svg"].decode()
    assert len(unstable) > 1
    assert not any(name[3:] in shown for name in unstable.index)
    assert all(f"{name[0]} (unstable)" in shown for name in unstable.index)
    assert "not clearly better than chance" in shown
