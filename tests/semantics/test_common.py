"""What every estimator on words must do. scikit-learn's checks cannot feed them."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.decomposition import TruncatedSVD
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedGroupKFold
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils import estimator_checks

from skcausal_ling import SemanticClasses, SemanticClassesCV, SemanticScale, Window
from skcausal_ling.semantics import make_space
from tests.semantics.toys import ANIMALS, STUFFS

X = pd.DataFrame({"noun": [*ANIMALS, *STUFFS] * 2 + ["she", "yeti", None]})
Y = X["noun"].isin(ANIMALS).to_numpy()

ESTIMATORS = {
    "vectorizer": lambda space: space[0],
    "space": lambda space: space,
    "space with SVD": lambda space: Pipeline(
        [*space.steps[:2], ("svd", TruncatedSVD(4, random_state=0)), space.steps[-1]]
    ),
    "default space": lambda space: make_space(space[0].corpus, pos="NOUN", n_clusters=2),
    "classes": SemanticClasses,
    "classes with SVD": lambda space: SemanticClasses(ESTIMATORS["default space"](space)),
    "search": lambda space: SemanticClassesCV(space, n_clusters=[2, 3], n_shuffles=2),
    "scale": lambda space: SemanticScale(space, cv=2),
}
ON_THEIR_OWN = ["vectorizer", "classes", "search", "scale"]


@pytest.fixture(params=ESTIMATORS)
def estimator(request, space):
    return ESTIMATORS[request.param](space)


def values(output):
    return (output.toarray() if sparse.issparse(output) else np.asarray(output)).tolist()


@pytest.mark.parametrize("estimator", ON_THEIR_OWN, indirect=True)
@pytest.mark.parametrize("check", ["check_get_params_invariance", "check_estimator_repr"])
def test_parameter_conventions(estimator, check):
    getattr(estimator_checks, check)(type(estimator).__name__, estimator)


@pytest.mark.parametrize("estimator", ON_THEIR_OWN, indirect=True)
def test_fit_changes_neither_parameters_nor_input(estimator):
    before, table = estimator.get_params(), X.copy()
    assert estimator.fit(table, Y) is estimator
    assert all(value is before[name] for name, value in estimator.get_params().items())
    assert not any(hasattr(value, "labels_") for value in before.values())
    pd.testing.assert_frame_equal(table, X)


def test_clone_pickle_and_a_second_fit_agree(estimator):
    expected = values(estimator.fit_transform(X, Y))
    assert values(estimator.transform(X)) == expected
    assert values(pickle.loads(pickle.dumps(estimator)).transform(X)) == expected
    assert values(clone(estimator).fit(X, Y).transform(X)) == expected
    assert values(estimator.fit(X[1:12], Y[1:12]).fit(X, Y).transform(X)) == expected


def test_a_row_does_not_depend_on_the_other_rows(estimator):
    table = pd.concat([X, pd.DataFrame({"noun": ["wolf", "anna"]})])
    whole = values(estimator.fit(X, Y).transform(table))
    assert [values(estimator.transform(table.iloc[[i]]))[0] for i in range(len(table))] == whole


def test_the_order_of_the_rows_does_not_matter(estimator):
    expected = values(estimator.fit(X, Y).transform(X))
    assert values(estimator.fit(X[::-1], Y[::-1]).transform(X)) == expected


@pytest.mark.parametrize(
    "convert",
    [
        lambda X: X["noun"],
        lambda X: X["noun"].tolist(),
        lambda X: X.to_numpy(),
        lambda X: X.astype("category"),
        lambda X: X.astype("string").set_axis([7] * len(X)),
    ],
)
def test_words_come_in_any_container(estimator, convert):
    expected = values(estimator.fit_transform(X, Y))
    assert values(estimator.transform(convert(X))) == expected
    assert values(estimator.fit_transform(convert(X), Y)) == expected


def test_use_before_fit_is_refused(estimator):
    with pytest.raises(NotFittedError):
        estimator.transform(X)
    with pytest.raises(NotFittedError):
        estimator.get_feature_names_out()


def test_there_is_a_name_for_each_feature(estimator):
    width = estimator.fit_transform(X, Y).shape[1]
    names = estimator.get_feature_names_out()
    assert names.dtype == object
    assert len(set(names)) == len(names) == width


@pytest.mark.parametrize("estimator", ON_THEIR_OWN, indirect=True)
def test_each_bad_parameter_is_named(estimator):
    # These are checked by whoever uses them: joblib, scikit-learn, a named context. Any
    # number is a fill_value.
    for name in estimator.get_params(deep=False).keys() - {
        "n_jobs",
        "random_state",
        "noun_classes",
        "fill_value",
    }:
        with pytest.raises((TypeError, ValueError), match=rf"{name}|-1\.5"):
            clone(estimator).set_params(**{name: -1.5}).fit(X, Y)


def test_pandas_output_changes_no_value(estimator):
    expected = values(estimator.fit_transform(X, Y))
    assert values(clone(estimator).set_output(transform="pandas").fit_transform(X, Y)) == expected
    with config_context(transform_output="pandas"):
        assert values(estimator.fit_transform(X, Y)) == expected


@pytest.mark.parametrize("routing", [False, True])
def test_grid_search_over_the_context(estimator, routing):
    steps = [estimator]
    if isinstance(estimator, SemanticClasses):
        steps.append(OneHotEncoder(handle_unknown="ignore", sparse_output=False))
    with config_context(enable_metadata_routing=routing, transform_output="pandas"):
        model = make_pipeline(*steps, LogisticRegression())
        key = next(name for name in model.get_params() if name.endswith("__context"))
        search = GridSearchCV(
            model, {key: [Window(1), Window(2)]}, scoring="roc_auc", cv=StratifiedGroupKFold(2)
        )
        table = pd.DataFrame({"noun": [*ANIMALS, *STUFFS]})
        if isinstance(estimator, SemanticClassesCV):
            estimator.set_params(cv=2)
        assert search.fit(table, Y[:12], groups=table["noun"]).best_score_ == 1
