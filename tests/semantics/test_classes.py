import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline

from skcausal_ling import PMIWeighter, SemanticClasses, Window
from skcausal_ling.semantics import make_space
from tests.semantics.toys import ANIMALS, STUFFS, farm, lookup_space, planted

NOUNS = [*ANIMALS, *STUFFS]


def test_classes_are_those_of_the_types_whatever_their_frequency(space):
    space.set_params(tree__n_clusters=5)
    classes = SemanticClasses(space).fit(NOUNS + ["dog"] * 50 + ["Ice", "ICE"])
    assert adjusted_rand_score([*map(classes.mapping_.get, NOUNS)], space.fit_predict(NOUNS)) == 1
    assert classes.mapping_["Ice"] == classes.mapping_["ice"]


def test_each_kind_of_filler_gets_its_label(space):
    classes = SemanticClasses(space).fit([*NOUNS, "She", "yeti", None])
    new = ["wolf", "Anna Karenina", " dog ", "she", "yeti", "runs", "NA", "", " ", None, np.nan]
    expected = [classes.mapping_["dog"]] * 3 + ["pronoun"] + ["unknown"] * 3 + ["empty"] * 4
    assert classes.transform(new)["x0"].tolist() == expected
    assert (classes.mapping_["She"], classes.mapping_["yeti"]) == ("pronoun", "unknown")
    assert "wolf" not in classes.mapping_
    assert classes.transform([None])["x0"].tolist() == ["empty"]


def test_pronouns_can_be_listed(space):
    mapping = SemanticClasses(space, pronouns=["Dog"]).fit([*NOUNS, "she"]).mapping_
    assert (mapping["dog"], mapping["she"]) == ("pronoun", "unknown")


def test_slots_chain_and_leave_the_rest_alone(space, farm_corpus):
    verbs = make_space(farm_corpus, pos="VERB", context=Window(1), n_clusters=2)
    table = pd.DataFrame(
        {
            "noun": NOUNS,
            "length": pd.array([1, None] * 6, dtype="Int64"),
            "verb": ["eats", "runs", "melts", "drips"] * 3,
        },
        index=[3, 3, 1] * 4,
    )
    chain = make_pipeline(
        SemanticClasses(space, columns="noun"),
        SemanticClasses(verbs, columns=["verb"], suffix="_class"),
    )
    result = chain.fit_transform(table)
    assert list(result) == list(chain.get_feature_names_out()) == [*table, "verb_class"]
    pd.testing.assert_frame_equal(result[["length", "verb"]], table[["length", "verb"]])
    assert result["noun"].cat.categories[2:].tolist() == ["unknown", "pronoun", "empty"]
    assert {min(name[3:].split(", ")) for name in result["verb_class"]} == {"eats", "drips"}


def test_columns_share_one_tree(space):
    result = SemanticClasses(space).fit_transform(np.array([NOUNS, NOUNS[::-1]]).T)
    assert result["x0"].tolist() == result["x1"].tolist()[::-1]


def test_levels_are_nested_cuts_of_one_tree(space):
    table = pd.DataFrame({"noun": NOUNS})
    classes = SemanticClasses(space, n_clusters=[5, 2]).fit(table)
    result = classes.transform(table)
    assert result.nunique().to_dict() == {"noun_2": 2, "noun_5": 5}
    assert len(result.drop_duplicates()) == 5
    coarse = classes.at(2)
    assert coarse.transform(table)["noun"].tolist() == result["noun_2"].tolist()
    assert coarse.mapping_ == clone(coarse).fit(table).mapping_
    assert (coarse.space_[-1].n_clusters_, classes.space_[-1].n_clusters_) == (2, 5)


def test_a_vocabulary_gives_every_fold_the_same_tree(space):
    classes = SemanticClasses(space, n_clusters=4, vocabulary=NOUNS)
    one, other = (clone(classes).fit(fold) for fold in (["dog", "wolf"], STUFFS))
    assert one.transform(NOUNS).equals(other.transform(NOUNS))
    assert "wolf" in one.mapping_
    assert "wolf" not in one.words_


def test_rare_words_join_the_tree_without_shaping_it(space):
    classes = SemanticClasses(space, min_count=5).fit(NOUNS)
    assert set(NOUNS) - set(classes.words_) == {"owl"}
    assert classes.mapping_["owl"] == classes.mapping_["dog"]


def test_corpus_marginals_do_not_depend_on_the_words(space):
    def probabilities(words, **options):
        return SemanticClasses(space, **options).fit(words).space_["pmi"].context_probabilities_

    assert (probabilities(ANIMALS) != probabilities(NOUNS)).any()
    assert (probabilities(ANIMALS, marginals="corpus") > 0).all()


def test_fitted_words_need_no_corpus(tmp_path):
    classes = SemanticClasses(make_space(farm(tmp_path), context=Window(1), n_clusters=2))
    words = [*NOUNS, "she", "yeti"]
    stored = pickle.dumps(classes.fit(words))
    (tmp_path / "farm.conllu").unlink()
    assert pickle.loads(stored).transform(words)["x0"].tolist() == [
        *map(classes.mapping_.get, words)
    ]


def test_any_clusterer_can_end_the_space(space):
    space.set_params(tree=KMeans(2, random_state=0), pmi="passthrough")
    classes = SemanticClasses(space).fit(NOUNS)
    assert (
        classes.transform(["wolf"])["x0"][0] == classes.mapping_["dog"] != classes.mapping_["ice"]
    )
    with pytest.raises(TypeError, match="cannot be cut"):
        classes.at(3)


@pytest.mark.parametrize("reduction", ["passthrough", TruncatedSVD(3), TruncatedSVD(8)])
def test_summary_describes_each_class(space, reduction):
    space = make_pipeline(space[0], PMIWeighter(), reduction, space[-1])
    words = ["dog"] * 4 + NOUNS + ["she", None]
    y = ["laten"] * 5 + ["doen"] * 12 + ["laten"]
    classes = SemanticClasses(space).fit(words)
    summary = classes.summary(words, y)
    animals = summary.loc[classes.mapping_["dog"]]
    assert set(animals["typical"].split(", ")) == set(ANIMALS)
    assert set(animals["contexts"].split(", ")) == {"eats", "runs", "sleeps", "hides"}
    assert (animals["n_words"], animals["n_rows"], animals["share"]) == (6, 10, 0.5)
    assert animals["share_by_word"] == pytest.approx((1 + 4 / 5) / 6)
    assert summary["share"].iloc[2:].to_dict() == {"pronoun": 0, "empty": 1}
    assert classes.summary().equals(summary.iloc[:2, :3])


def test_real_classes_are_stable_and_splits_of_noise_are_not():
    vectors, table, _ = planted(120, 120, 3, 0, 0, seed=0)
    classes = SemanticClasses(lookup_space(vectors, 3)).fit(table)
    assert (classes.stability(5, random_state=0) == 1).all()
    assert classes.at(15).stability(5, random_state=0).mean() < 0.8


@pytest.mark.parametrize(
    ("options", "table", "message"),
    [
        ({"columns": ["verb"]}, {"noun": NOUNS}, "columns names 'verb'"),
        ({"columns": []}, {"noun": NOUNS}, "columns is empty"),
        ({}, {"noun": NOUNS, "length": range(12)}, "'length' holds no words"),
        ({}, {"noun": ["she", None]}, "only pronouns and empty slots"),
        ({}, {"noun": ["yeti"]}, r"such as \['yeti'\]"),
        ({"columns": "a", "suffix": "2"}, {"a": NOUNS, "a2": 1}, "named 'a2'"),
    ],
)
def test_unusable_tables_are_explained(space, options, table, message):
    with pytest.raises((TypeError, ValueError), match=message):
        SemanticClasses(space, **options).fit(pd.DataFrame(table))


def test_other_columns_than_fitted_are_refused(space):
    classes = SemanticClasses(space).fit(pd.DataFrame({"a": NOUNS, "b": NOUNS}))
    with pytest.raises(ValueError, match="same order"):
        classes.transform(pd.DataFrame({"b": NOUNS, "a": NOUNS}))
    with pytest.raises(ValueError, match="has 1 columns"):
        classes.transform(NOUNS)
