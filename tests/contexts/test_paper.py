"""The paper's relations and models, on each scheme."""

import pandas as pd
import pytest

from skcausal_ling import Corpus, Dependencies, Documents, Frames, Window
from skcausal_ling.contexts import paper_context, paper_contexts
from tests.corpus.samples import ALPINO, cells, parsed

pytestmark = pytest.mark.filterwarnings("ignore:.*finds no")

GIVE = parsed(
    "girl/NOUN/2/nsubj give/VERB/0/root dog/NOUN/2/iobj bone/NOUN/2/obj "
    "in/ADP/6/case park/NOUN/2/obl"
)


def features(sentence, context, word, **options):
    corpus = Corpus.from_sentences([parsed(sentence)]) if isinstance(sentence, str) else sentence
    return {feature for target, feature in cells(corpus, context, **options) if target == word}


@pytest.mark.parametrize(
    ("sentence", "frame"),
    [
        # Alpino
        ("het/PRON/2/sup v/VERB/0/root dat/SCONJ/2/su x/VERB/3/body", "su+sup"),
        (
            "ik/PRON/2/su v/VERB/0/root het/PRON/2/pobj1 dat/SCONJ/2/vc x/VERB/4/body",
            "ccl+pobj1+su",
        ),
        (
            "v/VERB/0/root papa/NOUN/1/obj2 kus/NOUN/1/obj1 zich/PRON/1/se uit/ADP/1/svp",
            "obj1+obj2+se+svp",
        ),
        ("v/VERB/0/root naar/ADP/1/pc radio/NOUN/2/obj1 euro/NOUN/1/me", "me+pc(naar)"),
        ("v/VERB/0/root thuis/ADV/1/ld naar/ADP/1/ld huis/NOUN/3/obj1", "ld+ldPP(naar)"),
        ("v/VERB/0/root goed/ADJ/1/mod over/ADP/1/mod week/NOUN/3/obj1", "adv+advPP(over)"),
        ("v/VERB/0/root dronken/ADJ/1/predm lekker/ADJ/1/predc", "predc+predm"),
        ("v/VERB/0/root of/SCONJ/1/vc x/VERB/2/body", "cclof"),
        ("v/VERB/0/root te/ADP/1/vc x/VERB/2/body", "cvte"),
        ("v/VERB/0/root om/ADP/1/mod te/ADP/2/body x/VERB/3/body", "cvom"),
        ("kan/VERB/0/root v/VERB/1/vc", "invaux"),
        ("x/VERB/0/root te/ADP/1/vc v/VERB/2/body", "invte"),
        ("x/VERB/0/root om/ADP/1/vc te/ADP/2/body v/VERB/3/body", "invomte"),
        ("x/VERB/0/root aan/ADP/1/vc het/DET/2/mwp v/VERB/2/body", "invaanhet"),
        # UD
        ("bone/NOUN/3/nsubj:pass be/AUX/3/aux:pass v/VERB/0/root", "invaux+obj1"),
        ("het/PRON/2/expl v/VERB/0/root zich/PRON/2/expl:pv uit/ADP/2/compound:prt", "se+sup+svp"),
        ("v/VERB/0/root naar/ADP/3/case radio/NOUN/1/obl:arg week/NOUN/1/obl", "me+pc(naar)"),
        ("v/VERB/0/root whether/SCONJ/3/mark x/VERB/1/ccomp well/ADV/1/advmod", "adv+cclof"),
        ("v/VERB/0/root to/PART/3/mark x/VERB/1/xcomp sad/ADJ/1/xcomp", "cvte+predc"),
        ("x/VERB/0/root om/ADP/4/mark te/ADP/4/mark v/VERB/1/xcomp", "invomte"),
        # Stanford
        ("v/VERB/0/root it/PRON/1/dobj at/ADP/1/prep home/NOUN/3/pobj", "advPP(at)+obj1"),
        ("x/VERB/0/root to/PART/3/aux v/VERB/1/xcomp it/PRON/3/dobj", "invte+obj1"),
    ],
)
def test_table_5(sentence, frame):
    assert features(sentence, "23relprep", "v") == {frame}


@pytest.mark.parametrize(
    "sentence",
    [
        "oud/ADJ/2/mod kat/NOUN/6/cnj met/ADP/2/mod hoed/NOUN/3/obj1 Tom/PROPN/2/app en/CCONJ/8/su "
        "mier/NOUN/6/cnj slapen/VERB/0/root",
        "oud/ADJ/2/amod kat/NOUN/8/nsubj met/ADP/4/case hoed/NOUN/2/nmod Tom/PROPN/2/appos "
        "en/CCONJ/7/cc mier/NOUN/2/conj slapen/VERB/0/root",
    ],
    ids=["alpino", "ud"],
)
def test_table_4(sentence):
    expected = {"su-of:slapen", "adj:oud", "pmPP(met):hoed", "app:tom", "cnj:mier"}
    assert features(sentence, "DEPREL8", "kat") == expected
    assert "cnj:kat" in features(sentence, "DEPREL8", "mier")


def test_alpino_co_indexing_coordination_and_multiword_units():
    corpus = Corpus.from_string(ALPINO)
    expected = {"su:jan", "su:piet", "ldPP(naar):den haag", "invte:proberen"}
    assert features(corpus, "rVrel", "rijden") == expected
    classes = {"jan": "man", "piet": "boy", "Den Haag": "place"}
    frames = features(corpus, "9richsubcat", "rijden", noun_classes=classes)
    assert frames == {"ldPP(naar):place+su:man"}


def test_all_18_models():
    corpus, classes = Corpus.from_sentences([GIVE]), {"girl": "person", "park": "place"}
    contexts = paper_contexts(classes)
    found = {name: features(corpus, context, "give") for name, context in contexts.items()}
    assert (len(found), len(paper_contexts(classes, "VERB")), len(paper_contexts())) == (18, 16, 12)
    assert found["Vbarel"] == {"su:girl", "obj2:dog", "obj1:bone"}
    assert found["Varel"] == found["Vbarel"] | {"advPP(in):park"}
    assert found["5syn"] == {"obj1+obj2+su"}
    assert found["5richsubcat"] == found["5sclass"] == {"obj1+obj2+su:person"}
    assert found["23richsubcat"] == {"advPP(in):place+obj1+obj2+su:person"}


ROWS = [("dog", "animal"), ("dog", "person"), ("Girl", "person"), ("boy", "person")]


@pytest.mark.parametrize(
    "classes",
    [
        {"dog": ["animal", "person"], "girl": "person", "bone": "unknown", "park": None},
        pd.DataFrame(ROWS),
        pd.DataFrame(ROWS).set_index(0)[1],
        "lemma\tclass\n" + "".join(f"{noun}\t{name}\n" for noun, name in ROWS),
        "\ufeff" + "".join(f'"{noun}";{name}\r\n' for noun, name in ROWS),
    ],
)
def test_a_polysemous_noun_gets_the_commonest_class_and_an_unlisted_one_none(classes, tmp_path):
    if isinstance(classes, str):
        (tmp_path / "classes").write_bytes(classes.encode())
        classes = tmp_path / "classes"
    found = features(Corpus.from_sentences([GIVE]), Frames(noun_classes=classes), "give")
    assert found == {"advPP+obj1+obj2:person+su:person"}


def test_edited_noun_classes_give_fresh_counts(tmp_path):
    corpus, path = Corpus.from_sentences([GIVE]), tmp_path / "classes.tsv"
    for name in "ab":
        path.write_text(f"girl\t{name}\n")
        assert features(corpus, Frames(["su"], noun_classes=path), "give") == {f"su:{name}"}


def test_users_own_relations():
    corpus = Corpus.from_sentences([GIVE])
    context = Dependencies(["*obj", "obl-of"], inverse=False, prepositions=False)
    assert set(cells(corpus, context)) == {
        ("give", "obj:bone"),
        ("give", "iobj:dog"),
        ("park", "obl-of:give"),
    }


def test_a_preset_says_which_relations_the_corpus_lacks():
    with pytest.warns(UserWarning, match="finds no ld, pc, predc"):
        cells(Corpus.from_sentences([GIVE, GIVE]), "Varel")


@pytest.mark.parametrize(
    ("context", "options", "message"),
    [
        (Dependencies(["obj", "dobj"]), {}, "finds no dobj in this corpus, whose relations are"),
        (Frames(["xcomp"], on_missing="ignore"), {}, "finds no xcomp"),
        (Frames(), {"pos": "NOUN"}, "check the vectorizer's pos"),
        (Documents("speaker"), {}, "finds no context"),
        (Dependencies([]), {}, "relations must be"),
        (Frames(on_missing="shrug"), {}, "on_missing must be"),
        (Frames(noun_classes=3), {}, "noun_classes must be"),
        (Frames(noun_classes={}), {}, "gives no noun a class"),
        (Window(0), {}, "is empty"),
        (Window(left=2.5), {}, "left must be an integer"),
        (Window(weighting="gauss"), {}, "weighting must be"),
        ("23sclass", {}, "needs noun_classes"),
        ("5relprep", {}, "Choose from BOW5"),
    ],
)
def test_a_context_that_cannot_be_counted_says_why(context, options, message):
    with pytest.raises(ValueError, match=message):
        cells(Corpus.from_sentences([GIVE]), context, **options)


@pytest.mark.parametrize("context", [Dependencies(), paper_context("5syn"), Window() + Frames()])
def test_syntax_needs_a_parse(context):
    with pytest.raises(ValueError, match="no dependency parse"):
        cells(Corpus.from_sentences([["a", "b"]]), context)
