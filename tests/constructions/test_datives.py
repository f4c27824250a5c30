import pandas as pd
import pytest

from skcausal_ling import Corpus, find_datives
from skcausal_ling.constructions import predictors
from tests.constructions.trees import rows, treebank

pytestmark = pytest.mark.filterwarnings("ignore:No occurrence")
GIVE = "give:VERB:0:root "


@pytest.mark.parametrize(
    ("double_object", "to_dative"),
    [
        ("Ann:PROPN:1:iobj it:PRON:1:obj", "it:PRON:1:obj to:ADP:4:case Ann:PROPN:1:obl"),
        (
            "my:PRON:3:nmod:poss son:NOUN:1:iobj and:CCONJ:5:cc Ann:PROPN:3:conj tea:NOUN:1:obj",
            "tea:NOUN:1:obj to:ADP:5:case my:PRON:5:nmod:poss son:NOUN:1:obl and:CCONJ:8:cc "
            "to:ADP:8:case Ann:PROPN:5:conj",
        ),
    ],
)
def test_no_predictor_gives_the_construction_away(double_object, to_dative):
    table = find_datives(treebank(GIVE + double_object, GIVE + to_dative))
    assert table["construction"].tolist() == ["DO", "PD"]
    assert table["recipient_phrase"].nunique() == 1
    assert predictors(table).nunique().eq(1).all()


@pytest.mark.parametrize(
    ("theme", "pronominal", "definite"),
    [
        ("tea:NOUN:1:obj", False, False),
        ("tea:NOUN:1:obj The/the:DET:3:det", False, True),
        ("tea:NOUN:1:obj yon:DET:3:det+PronType=Dem", False, True),
        ("Bert:PROPN:1:obj a:DET:3:det", False, False),
        ("something:PRON:1:obj", True, False),
        ("that:DET:1:obj", True, True),
    ],
)
def test_pronominality_and_definiteness(theme, pronominal, definite):
    table = find_datives(treebank(f"{GIVE} me:PRON:1:iobj {theme}"))
    assert rows(table, "theme_pronominal", "theme_definite") == [(pronominal, definite)]


@pytest.mark.parametrize(
    ("sentence", "reason"),
    [
        ("tell:VERB:0:root him:PRON:1:iobj you:PRON:1:nsubj", "no theme"),
        ("ask:VERB:0:root her:PRON:1:iobj to:PART:4:mark go:VERB:1:xcomp", "no theme"),
        ("buy:VERB:0:root her:PRON:1:iobj tea:NOUN:1:obj", "verb not listed"),
        ("send:VERB:0:root him:PRON:1:obj to:ADP:4:case bed:NOUN:1:obl", "to-phrase is a place"),
        ("what:PRON:2:obj give:VERB:0:root her:PRON:2:iobj", "theme or recipient before the verb"),
        ("was:AUX:2:aux:pass sent/send:VERB:0:root to:ADP:4:case me:PRON:2:obl", "passive"),
    ],
)
def test_near_misses(sentence, reason):
    assert find_datives(treebank(sentence)).empty
    assert find_datives(treebank(sentence), near_misses=True)["reason"].tolist() == [reason]


def test_the_verb_list_decides():
    corpus = treebank("drive:VERB:0:root it:PRON:1:obj to:ADP:4:case Paris:PROPN:1:obl")
    assert find_datives(corpus).empty
    assert len(find_datives(corpus, verbs=["drive"])) == 1


def test_another_scheme_is_refused():
    with pytest.raises(ValueError, match="this corpus has 'alpino'"):
        find_datives(treebank("hij:PRON:2:su ziet:VERB:0:root haar:PRON:2:obj1"))


def test_real_text_in_small_chunks(data_dir):
    path = data_dir / "corpora/en_ewt/email.conllu.gz"
    table = find_datives(path)
    assert table["construction"].value_counts().min() > 30 and table["row_id"].is_unique
    assert not table["recipient_phrase"].str.lower().str.startswith("to ").any()
    pd.testing.assert_frame_equal(find_datives(Corpus(path, chunk_size=100_000)), table)


def test_the_first_of_spacy_s_two_direct_objects_is_the_recipient():
    table = find_datives(
        treebank("Teach/teach:VERB:0:ROOT my:PRON:3:poss son:NOUN:1:dobj Latin:PROPN:1:dobj")
    )
    assert table.loc[0, ["construction", "recipient", "theme"]].tolist() == ["DO", "son", "Latin"]
