import io

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score, roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from skcausal_ling import (
    CosineAgglomerative,
    Dependencies,
    Frames,
    SemanticClasses,
    SemanticClassesCV,
    VariableEffects,
    Window,
    find_causatives,
)
from skcausal_ling._held_out import unseen_rows
from skcausal_ling.datasets import make_corpus
from skcausal_ling.metrics import SCORERS
from skcausal_ling.semantics import make_space, score_combined_classes
from skcausal_ling.semantics._scoring import ClassScorer
from skcausal_ling.semantics._slots import Slot
from tests.semantics.toys import lookup_space, planted

PAPERS_MEASURES = ["c_index", "somers_dxy", "gamma", "nagelkerke_r2", "aic"]


def logistic(C):
    encoder = OneHotEncoder(handle_unknown="ignore")
    return make_pipeline(encoder, LogisticRegression(C=C, tol=1e-10, max_iter=5000))


def plain_measures(classes, y):
    model = logistic(1e8).fit(classes, y)
    return [abs(scorer(model, classes, y)) for scorer in SCORERS.values()]


def test_finds_the_planted_context_and_classes():
    data = make_corpus(random_state=0)
    contexts = {"window": Window(4), "dependencies": Dependencies(), "frames": Frames()}
    search = SemanticClassesCV(make_space(data.corpus, pos="VERB"), contexts=contexts)
    X = data.frame[["verb"]]
    search.set_params(n_clusters=range(2, 13)).fit(X, data.frame["construction"])
    assert search.best_params_ == {"context": "dependencies", "n_clusters": 4}
    assert adjusted_rand_score(search.transform(X)["verb"], data.frame["verb_class"]) > 0.95
    fixed = clone(search.best_estimator_).fit(X).mapping_
    assert {word: f"{name} (chosen)" for word, name in fixed.items()} == search.mapping_


def test_each_tree_is_built_once(monkeypatch):
    fits, fit = [], CosineAgglomerative.fit
    monkeypatch.setattr(CosineAgglomerative, "fit", lambda *args: fits.append(1) or fit(*args))
    vectors, X, y = planted(60, 300, 3, 1, 0, seed=0)
    spaces = {"a": lookup_space(vectors), "b": lookup_space(vectors.iloc[:, 3:])}
    search = SemanticClassesCV(spaces["a"], contexts=spaces, n_clusters=[2, 3, 9, 999]).fit(X, y)
    assert len(search.at(9).class_names_) == 9
    assert (len(fits), len(search.cv_results_)) == (2, 8)


def test_in_sample_measures_are_a_logistic_models_on_the_classified_rows():
    vectors, X, y = planted(60, 900, 3, 1, 0.5, seed=1)
    X.loc[::5, "verb"], X.loc[::7, "verb"], X.loc[::11, "verb"] = "it", None, "unheard"
    search = SemanticClassesCV(lookup_space(vectors), n_clusters=[5], pronouns=["it"]).fit(X, y)
    classes = search.transform(X)
    scored = ~classes["verb"].isin(["pronoun", "empty"])
    expected = plain_measures(classes[scored], y[scored])
    np.testing.assert_allclose(search.cv_results_.loc[0, PAPERS_MEASURES].tolist(), expected, 1e-5)


@pytest.mark.parametrize("cuts", [[6], [3, 6]])
def test_held_out_c_equals_a_plain_loop(cuts):
    _, X, y = planted(90, 600, 3, 1, 1, seed=2)
    slot = Slot.read(X["verb"], pronouns=[])
    labels = np.array([np.random.default_rng(0).permutation(90) % k for k in cuts])
    scorer = ClassScorer([slot], y, 5, 2, 1, np.random.RandomState(0))
    classes, weight = labels.T[slot.places], 1 / np.bincount(slot.places)[slot.places]
    scores = []
    for test in (folds[slot.places] == fold for folds in scorer.folds for fold in range(5)):
        if len(cuts) == 1:
            mean = np.average(y[~test], weights=weight[~test])
            votes = [weight * ~test * (classes[:, 0] == label) for label in classes[test, 0]]
            predicted = [(vote @ y + 4 * mean) / (vote.sum() + 4) for vote in votes]
        else:
            model = logistic(1).fit(
                classes[~test], y[~test], logisticregression__sample_weight=weight[~test]
            )
            predicted = model.decision_function(classes[test])
        scores.append(roc_auc_score(y[test], np.round(predicted, 7), sample_weight=weight[test]))
    result = scorer.score([labels]).held_out
    np.testing.assert_allclose(result.folds.ravel(), scores, atol=1e-4)
    spread = np.var(np.reshape(scores, (2, 5)), axis=1, ddof=1).mean()
    assert result.std_error >= 0.999 * np.sqrt(spread / 5)


@pytest.mark.parametrize("n_words", [75, 1155])
def test_shuffled_classes_flatter_in_sample_but_not_held_out(n_words):
    vectors, X, y = planted(n_words, 6863, 6, 1, 2, seed=3)
    results = SemanticClassesCV(lookup_space(vectors)).fit(X, y).cv_results_
    assert results["heldout_chance_c_index"].between(0.48, 0.52).all()
    assert results["chance_c_index"].iloc[-1] > 0.75


def test_the_standard_error_is_near_the_spread_over_new_samples_of_words():
    draws = []
    for seed in range(40):
        vectors, X, y = planted(120, 2000, 4, 1.8, 0.5, seed)
        search = SemanticClassesCV(lookup_space(vectors), n_clusters=[4], n_shuffles=1)
        draws.append(search.fit(X, y).cv_results_)
    results = pd.concat(draws)
    # The planted classes never vary in size, which the error allows for: it may be the larger.
    assert 0.7 < results["heldout_std_error"].mean() / results["heldout_c_index"].std() < 2


def test_noise_is_seldom_told_from_chance():
    covered, better = [], []
    for seed in range(60):
        vectors, X, y = planted(100, 1000, 6, 0, 1.5, seed)
        search = SemanticClassesCV(lookup_space(vectors), n_clusters=[2, 6, 20]).fit(X, y)
        results = search.cv_results_
        covered += list((results.heldout_c_index - 0.5).abs() < 1.96 * results.heldout_std_error)
        better.append(search.better_than_chance_)
    assert np.mean(covered) >= 0.93
    assert np.mean(better) <= 0.07
    vectors, X, y = planted(100, 1000, 6, 2, 1, 0)
    assert SemanticClassesCV(lookup_space(vectors)).fit(X, y).better_than_chance_


def test_each_criterion_follows_its_rule():
    vectors, X, y = planted(200, 2000, 3, 2, 1, seed=4)
    search = SemanticClassesCV(lookup_space(vectors), n_clusters=[40, 2, 3, 4, 10], n_shuffles=1)
    results = search.fit(X, y).cv_results_.set_index("n_clusters")

    def choice(**options):
        return clone(search).set_params(**options).fit(X, y).best_params_["n_clusters"]

    best = results.loc[results["heldout_c_index"].idxmax()]
    close = results["heldout_c_index"] >= best["heldout_c_index"] - best["heldout_std_error"]
    assert choice() == results.index[close].min() == 3
    assert choice(tolerance=0) == best.name
    assert choice(criterion="c_index") == 40
    assert choice(criterion="c_index", tolerance=1) == 2
    assert choice(criterion="aic") == results["aic"].idxmin()


def test_the_result_does_not_depend_on_n_jobs(space):
    words = ["cat", "cow", "dog", "fox", "butter", "ice", "lead", "snow"]
    search = SemanticClassesCV(space, contexts=["BOW5", Dependencies()], n_clusters=[2, 3], cv=2)
    serial = search.fit(words, np.arange(8) < 3).cv_results_
    assert serial["context"].unique().tolist() == ["BOW5", "Dependencies()"]
    with parallel_config(backend="threading"):
        assert serial.equals(search.set_params(n_jobs=2).fit(words, np.arange(8) < 3).cv_results_)


@pytest.fixture(scope="module")
def two_slots():
    """Nouns with strong preferences of their own but no class effect, beside verbs with one."""
    verb_vectors, X, verb_y = planted(150, 1500, 3, 1.5, 0, seed=5)
    noun_vectors, nouns, noun_y = planted(60, 1500, 3, 0, 9, seed=6)
    rng = np.random.default_rng(0)
    order = rng.permutation(1500)
    X["noun"] = nouns["verb"].to_numpy()[order]
    classes = {
        "verb": SemanticClasses(lookup_space(verb_vectors, 3)).fit(X["verb"]),
        "noun": SemanticClasses(lookup_space(noun_vectors, 3), pronouns=["it"]).fit(X["noun"]),
    }
    return classes, X, np.where(rng.random(1500) < 0.5, verb_y, noun_y[order])


def test_combined_measures_are_a_logistic_models(two_slots):
    classes, X, y = two_slots
    X = X.assign(noun=X["noun"].mask(X.index % 4 == 0, "it").mask(X.index % 9 == 0))
    results = score_combined_classes(classes, X, y, {"verb": [2, 4, (2, 4)]}, n_shuffles=1)
    assert results["verb"].tolist() == [2, 4, (2, 4)]
    assert set(results["noun"]) == {3}
    table = pd.concat(
        [classes["verb"].at(4).transform(X["verb"]), classes["noun"].transform(X["noun"])], axis=1
    )
    for row in (1, 2):
        found = results.loc[row, PAPERS_MEASURES].tolist()
        np.testing.assert_allclose(found, plain_measures(table, y), rtol=1e-5)


def test_a_second_slots_words_do_not_leak_into_held_out_c(two_slots):
    classes, X, y = two_slots
    # With a class for each noun, only a leak could tell what a test noun prefers.
    none, each = score_combined_classes(classes, X, y, {"noun": [1, 60]}).to_dict("records")
    assert each["c_index"] > none["c_index"] + 0.1
    assert each["heldout_c_index"] == pytest.approx(none["heldout_c_index"], abs=0.02)


def test_pronouns_are_never_shuffled(two_slots):
    classes, X, y = two_slots
    results = score_combined_classes(classes, X.assign(noun=X["noun"].mask(y, "it")), y)
    assert results["chance_c_index"].item() == 1


ROUTES = {
    "at once": lambda search, X, y: clone(search).fit_transform(X, y),
    "in steps": lambda search, X, y: search.transform(X),
    "best estimator": lambda search, X, y: search.best_estimator_.transform(X),
    "another cut": lambda search, X, y: search.at(4).transform(X),
    "assigned": lambda search, X, y: X.assign(verb_class=search.transform(X)["verb_class"]),
    "mapped": lambda search, X, y: X.assign(verb_class=X["verb"].map(search.mapping_)),
    "merged": lambda search, X, y: X.merge(search.transform(X).drop_duplicates()),
    "joined": lambda search, X, y: pd.concat(search.transform(part) for part in (X[:9], X[9:])),
    "saved": lambda search, X, y: pd.read_csv(io.StringIO(search.transform(X).to_csv())),
}


@pytest.mark.parametrize("route", ROUTES)
def test_no_route_frees_the_words_that_chose_the_classes(route):
    vectors, X, y = planted(30, 200, 3, 2, 0, seed=8)
    search = SemanticClassesCV(lookup_space(vectors), n_clusters=[2, 3], suffix="_class").fit(X, y)
    assert not unseen_rows(ROUTES[route](search, X, y), "verb_class").any()
    assert X.attrs == {}


def test_other_words_are_free_and_fixed_classes_unmarked():
    vectors, X, y = planted(40, 200, 3, 2, 0, seed=8)
    seen = X["verb"].isin(vectors.index[::2]).to_numpy()
    search = SemanticClassesCV(lookup_space(vectors), n_clusters=[2, 3], suffix="_class")
    search.fit(X[seen], y[seen])
    assert (unseen_rows(search.transform(X), "verb_class") == ~seen).all()
    assert unseen_rows(search.transform(X)[~seen], "verb_class").all()
    assert unseen_rows(search.transform(X[~seen])[["verb_class"]], "verb_class").all()
    assert not unseen_rows(search.transform(X[seen].map(str.upper)), "verb_class").any()
    assert unseen_rows(search.transform([*X["verb"][~seen], "W0000"]), "verb_class").all()
    fixed = search.set_params(n_clusters=[3]).fit_transform(X, y)
    assert unseen_rows(fixed, "verb_class") is None


def test_chosen_classes_are_tested_on_other_words_only():
    vectors, X, y = planted(120, 1200, 3, 2, 0.5, seed=9)
    X["negated"], half = X.index % 3 == 0, X["verb"].isin(vectors.index[::2])
    search = SemanticClassesCV(
        lookup_space(vectors),
        n_clusters=[2, 3],
        columns="verb",
        suffix="_class",
        vocabulary=X["verb"],
    )
    effects = VariableEffects(group_column="verb", weighting="group")
    reused = make_pipeline(search, effects).fit(X, y)[-1].summary().set_index("variable")
    assert reused.loc[["verb_class"], "estimate"].isna().all()
    effects.fit(search.fit(X[half], y[half]).transform(X[~half]), y[~half])
    assert effects.joint_tests().set_index("variable").loc["verb_class", "p_value"] < 0.001


@pytest.mark.parametrize("tuned", ["semanticclasses__n_clusters", "variableeffects__cv"])
def test_classes_that_a_grid_search_tuned_are_not_tested_on_its_words(tuned):
    vectors, X, y = planted(60, 600, 3, 2, 0.5, seed=9)
    classes = SemanticClasses(lookup_space(vectors, 3), columns="verb", suffix="_class")
    pipeline = make_pipeline(classes, VariableEffects(group_column="verb"))
    best = GridSearchCV(pipeline, {tuned: [2, 3]}, cv=2).fit(X, y).best_estimator_
    assert best[-1].joint_tests()["p_value"].isna().all() == tuned.startswith("semanticclasses")


def test_a_search_can_choose_several_levels():
    vectors, X, y = planted(90, 600, 3, 2, 0, seed=7)
    search = SemanticClassesCV(lookup_space(vectors), n_clusters=[1, (2, 3)], n_repeats=2)
    assert list(search.fit_transform(X, y)) == ["verb_2", "verb_3"]


@pytest.mark.parametrize(
    ("words", "y", "message"),
    [
        (range(12), None, "requires y"),
        (range(12), np.arange(12) % 3, "two labels, but has 3"),
        (range(12), [0, 1], "inconsistent numbers"),
        ([0, 1, 2] * 4, np.arange(12) % 2, "at least 10 distinct words"),
        ([*range(11), None], np.arange(12) == 11, "all rows have one outcome"),
    ],
)
def test_unusable_outcomes_are_explained(words, y, message):
    vectors, *_ = planted(12, 12, 2, 0, 0, seed=0)
    with pytest.raises(ValueError, match=message):
        SemanticClassesCV(lookup_space(vectors)).fit(
            [None if i is None else vectors.index[i] for i in words], y
        )


def test_the_auxiliary_does_not_give_the_outcome_away():
    # Rare verbs with strong preferences and no class effect: there is nothing to find.
    data = make_corpus(
        n_occurrences=1500,
        n_verbs=300,
        sentences_per_verb=2,
        class_effect=0,
        verb_effect=4,
        random_state=0,
    )
    table = find_causatives(data.corpus)
    space = make_space(data.corpus, pos="VERB", context=Dependencies())
    search = SemanticClassesCV(space, n_clusters=[5, 20, 50], n_shuffles=1)
    assert search.fit(table[["verb"]], table["construction"]).best_score_ < 0.58
