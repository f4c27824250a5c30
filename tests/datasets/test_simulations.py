import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline

from skcausal_ling import (
    CooccurrenceVectorizer,
    CosineAgglomerative,
    Dependencies,
    Frames,
    PMIWeighter,
    Window,
    find_causatives,
)
from skcausal_ling.datasets import make_alternation, make_corpus


@pytest.fixture(scope="module")
def simulated():
    return make_corpus(random_state=0)


def assert_adjustment_finds_the_truth(X, y, effects, confounded):
    """Standardise with a logistic model; the raw difference must mislead for one variable."""
    model = LogisticRegression(C=100).fit(pd.get_dummies(X), y)
    for row in effects.itertuples():
        rates = []
        for level in (row.level, row.reference):
            changed = X.assign(**{row.variable: level}).astype(X.dtypes)
            rates.append(model.predict_proba(pd.get_dummies(changed))[:, 1].mean())
        assert rates[0] - rates[1] == pytest.approx(row.effect, abs=0.02)
    assert effects.set_index("variable").loc[confounded, "effect"] == 0
    assert y.groupby(X[confounded], observed=True).mean().diff().iloc[1] > 0.08


def test_table_has_its_stated_effects():
    datives = make_alternation(40_000, random_state=0)
    X = datives.data.astype(dict.fromkeys(["modality", "recipient_access"], "category"))
    X["theme_length"] = np.log(X["theme_length"])
    assert_adjustment_finds_the_truth(X, datives.target == "PD", datives.effects, "modality")
    assert datives.length_curve.is_monotonic_decreasing


def test_corpus_has_its_stated_effects():
    truth = make_corpus(n_occurrences=30_000, sentences_per_verb=0, random_state=0)
    X = truth.frame[[*truth.variables, "verb_class"]].astype({"verb_class": "category"})
    laten = truth.frame["construction"] == "laten"
    assert_adjustment_finds_the_truth(X, laten, truth.effects, "negated")
    assert truth.class_rates.diff().min() > 0.15


def test_the_recipe_recovers_every_row(simulated):
    truth = simulated.frame.drop(columns="verb_class")
    pd.testing.assert_frame_equal(find_causatives(simulated.corpus)[truth.columns], truth)


@pytest.mark.parametrize(
    ("context", "reveals"), [(Dependencies(), True), (Window(4), False), (Frames(), False)]
)
def test_only_dependencies_reveal_the_classes(simulated, context, reveals):
    counts = CooccurrenceVectorizer(simulated.corpus, context=context)
    space = make_pipeline(counts, PMIWeighter(), CosineAgglomerative(n_clusters=4))
    agreement = adjusted_rand_score(simulated.classes, space.fit_predict(simulated.classes.index))
    assert agreement > 0.95 if reveals else agreement < 0.05


def test_verb_preferences_without_a_class_effect():
    truth = make_corpus(class_effect=0, verb_effect=2, sentences_per_verb=0, random_state=0)
    assert truth.class_rates.nunique() == 1
    by_verb = (truth.frame["construction"] == "laten").groupby(truth.frame["verb"])
    assert by_verb.mean()[by_verb.size() >= 30].std() > 0.2


def test_the_seed_fixes_the_file_and_no_file_is_overwritten(tmp_path):
    small = {"n_occurrences": 20, "n_verbs": 500, "sentences_per_verb": 1, "random_state": 1}
    first = make_corpus(tmp_path / "a.conllu", **small)
    assert first.classes.index.is_unique
    with pytest.raises(FileExistsError):
        make_corpus(first.path, n_occurrences=5)
    assert first.path.read_bytes() == make_corpus(**small).path.read_bytes()


def test_bad_sizes():
    with pytest.raises(ValueError, match="n_verbs"):
        make_corpus(n_verbs=3, n_classes=4)
    with pytest.raises(ValueError, match="n_samples"):
        make_alternation(0)
