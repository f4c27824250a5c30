"""Vectors of occurrences, senses, and how predictable a choice is."""

import pickle
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from skcausal_ling import Corpus, OccurrenceVectors, SemanticClasses, WordSenses, find_datives
from skcausal_ling.constructions import Node, find_occurrences, get_recipe
from skcausal_ling.semantics import _transformer, make_space, predictability
from tests.constructions.rewritings import PAIRS


def sentence(verb, *nouns):
    words = [{"form": noun, "upos": "NOUN", "head": 1, "deprel": "obj"} for noun in nouns]
    return [{"form": verb, "upos": "VERB", "head": 0, "deprel": "root"}, *words]


def uses(verbs, topics, seed=0):
    """A corpus in which each verb takes four nouns of its topic, and the table of those uses."""
    rng = np.random.default_rng(seed)
    nouns = [[f"t{topic}n{i}" for i in rng.choice(15, 4, replace=False)] for topic in topics]
    corpus = Corpus.from_sentences(sentence(v, *own) for v, own in zip(verbs, nouns, strict=True))
    return corpus, find_occurrences(corpus, {"use": Node("verb", tag="VERB")})


@pytest.mark.filterwarnings("ignore:The table's own")
@pytest.mark.parametrize("with_model", [False, True])
@pytest.mark.parametrize("name", PAIRS)
def test_a_rewritten_sentence_keeps_its_vector(name, with_model, request):
    recipe = get_recipe(name)
    options = {"model": request.getfixturevalue("model")} if with_model else {}
    for pair in PAIRS[name]:
        tables = [recipe.find(corpus) for corpus in pair]
        assert tables[0]["construction"][0] != tables[1]["construction"][0]
        for slot in (None, recipe.slots[0]):
            one, other = (
                OccurrenceVectors(corpus, slot, **options).fit_transform(table)
                for corpus, table in zip(pair, tables, strict=True)
            )
            np.testing.assert_allclose(one, other, atol=1e-6)
            assert one.any() or not with_model


def test_a_users_own_choice_of_word_is_hidden_in_every_fold():
    rng = np.random.default_rng(0)
    corpus, _ = uses(rng.choice(["begin", "start"], 300), rng.integers(0, 30, 300))
    table = find_occurrences(corpus, {w: Node("verb", lemma=w) for w in ("begin", "start")})
    X, y = table.drop(columns="construction"), table["construction"]
    model = make_pipeline(OccurrenceVectors(corpus, slot=None), LogisticRegression())
    assert cross_val_score(model, X, y, cv=3, scoring="roc_auc").mean() < 0.6
    vectors = pickle.loads(pickle.dumps(model.fit(X, y)[0]))
    np.testing.assert_allclose(vectors.transform(X[5:6]), vectors.transform(X)[5:6])


def test_given_vectors_are_summed():
    corpus = Corpus.from_sentences([sentence("see", *nouns) for nouns in ("ab", "ba", "cd", "x")])
    table = find_occurrences(corpus, {"use": Node("verb", tag="VERB")})
    vectors = OccurrenceVectors(corpus, vectors=dict(zip("abcd", np.eye(4), strict=True)))
    rows = vectors.fit_transform(table)
    assert np.sign(rows).tolist() == [[1, 1, -1, -1]] * 2 + [[-1, -1, 1, 1], [0] * 4]
    with pytest.raises(ValueError, match=r"needs the column noun_position.*\['verb'\]"):
        vectors.set_params(slot="noun").fit(table)


def test_a_transformers_vector_is_the_mean_of_the_words_pieces(model, monkeypatch):
    import torch
    from transformers import AutoModel, AutoTokenizer

    corpus = Corpus.from_sentences([sentence("blickify", "dogs"), sentence("see", *"abcdefg")])
    table = find_occurrences(corpus, {"use": Node("verb", tag="VERB")})
    inputs = AutoTokenizer.from_pretrained(model)("blickify dogs", return_tensors="pt")
    with torch.inference_mode():
        states = AutoModel.from_pretrained(model)(**inputs, output_hidden_states=True).hidden_states
    word = OccurrenceVectors(corpus, model=model).fit_transform(table)[0]
    np.testing.assert_allclose(word, states[4][0, 1:-2].mean(0), atol=1e-4)
    monkeypatch.setattr(_transformer, "_load", None)  # The first encoding serves every slot.
    whole = OccurrenceVectors(corpus, None, model=model).fit_transform(table)[0]
    np.testing.assert_allclose(whole, states[-1][0, 1:-1].mean(0), atol=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_planted_senses_are_parted_and_one_sense_stays_whole(seed):
    verbs = ["two"] * 100 + ["three"] * 120 + ["one"] * 100 + ["rare"] * 20
    topics = np.r_[[0] * 70, [1] * 30, [0, 2, 3] * 40, [1] * 100, [0, 1] * 10]
    corpus, table = uses(verbs, topics, seed)
    senses = WordSenses(corpus)
    found = senses.fit_transform(table)["verb_sense"]
    assert set(found[220:]) == {"one", "rare"}
    for rows in (slice(100), slice(100, 220)):
        assert adjusted_rand_score(topics[rows], found[rows]) > 0.95
    first = senses.senses_.loc[found[0]]
    assert found[0].startswith("two #1: t0n")
    assert (first["word"], first["n_rows"]) == ("two", 70)
    assert set(first["examples"]) <= set(table["text"][:70])
    assert senses.transform(table[::-7])["verb_sense"].equals(found[::-7])
    assert list(clone(senses).fit_transform(table)) == senses.get_feature_names_out().tolist()
    classes = SemanticClasses(make_space(vectors=senses.vectors_, n_clusters=4)).fit(found[:320])
    assert adjusted_rand_score(topics[:320], found[:320].map(classes.mapping_)) > 0.95


def test_merged_real_verbs_are_parted_again(model, data_dir):
    corpus = Corpus(data_dir / "corpora" / "en_ewt")
    verbs = ["eat", "buy", "send", "call", "think", "help", "pay"]
    table = find_occurrences(corpus, {"use": Node("verb", lemma=verbs, tag="VERB")})
    table = table.groupby("verb").sample(40, random_state=0)
    pairs = list(combinations(verbs, 2))[:20]
    merged = pd.concat(
        table[table["verb"].isin(pair)].assign(truth=table["verb"], verb="".join(pair))
        for pair in pairs
    )
    found = WordSenses(corpus, model=model).fit_transform(merged).groupby("verb")
    assert np.mean([adjusted_rand_score(w["truth"], w["verb_sense"]) for _, w in found]) >= 0.6


def test_predictability_keeps_the_word_and_its_sentence_apart():
    rng = np.random.default_rng(0)
    topics = rng.integers(0, 2, 500)
    verbs = rng.choice([f"verb{i}" for i in range(60)], 500)
    corpus, table = uses(verbs, topics)
    table["choice"] = np.where(rng.random(500) < 0.1 + 0.8 * topics, "a", "b")
    table["noise"], table["copy"] = rng.random(500), table["choice"]
    space = make_space(vectors={verb: rng.normal(size=5) for verb in verbs})
    scores = predictability(corpus, table, "choice", space=space, cv=3)["heldout_c_index"]
    assert scores[["occurrence", "context", "coded+context"]].min() > 0.8
    assert scores[["word", "coded"]].max() < 0.62


def test_datives_do_not_show_their_construction(data_dir):
    corpus = Corpus(data_dir / "corpora" / "en_ewt")
    scores = predictability(corpus, find_datives(corpus), slot="theme", cv=3)["heldout_c_index"]
    assert 0.55 < scores["context"] < 0.9
