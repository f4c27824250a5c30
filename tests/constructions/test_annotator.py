import io
import pickle
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from skcausal_ling import Corpus
from skcausal_ling._provenance import coding_of
from skcausal_ling.constructions import (
    Annotator,
    describe_coding,
    find_datives,
    find_genitives,
    find_occurrences,
    predictors,
)
from skcausal_ling.constructions.coding import _lexicon, _past
from tests.constructions.trees import rows, treebank, word

LEXICON = {"dog": ["animal", "food"], "bone": "body", "woman": "person"}
DO = "give:VERB:0:root the:DET:3:det {}:NOUN:1:iobj the:DET:5:det {}:NOUN:1:obj"
PD = "give:VERB:0:root the:DET:3:det {1}:NOUN:1:obj to:ADP:6:case the:DET:6:det {0}:NOUN:1:obl"
TEXT = [
    DO.format("dog", "bone"),
    "the:DET:2:det man:NOUN:0:root",
    PD.format("chairwoman", "bone"),
    DO.format("man", "wug"),
    DO.format("dog", "dog"),
]
WHERE = [{"document": d, "speaker": s} for d, s in ["aA", "aA", "aB", "aA", "bA"]]


@pytest.fixture(scope="module")
def corpus():
    return treebank(*TEXT, metadata=WHERE)


def code(corpus, table=None, **options):
    table = find_datives(corpus) if table is None else table
    return Annotator(corpus, **{"lexicon": LEXICON} | options).fit_transform(table)


def test_values(corpus):
    coded = code(corpus)
    assert rows(coded, "recipient_animate", "theme_animate", "recipient_given", "theme_given") == [
        (True, False, False, False),
        (True, False, False, True),
        (True, None, True, False),
        (True, True, False, False),
    ]
    assert coded["recipient_frequency"].tolist() == [3, 1, 2, 3]
    assert coded["recipient_characters"].tolist() == [7, 14, 7, 7]
    # "Bone" is 2 of 13 content words, and 1 of the 4 before the second row.
    expected = -np.log2([2 / 13, (1 + 500 * 2 / 13) / 504])
    assert coded["theme_surprisal"][:2].tolist() == pytest.approx(expected, abs=1e-3)
    assert "verb_animate" not in coded and "verb_frequency" in coded


def test_priming(corpus):
    columns = "previous_construction", "previous_distance"
    assert rows(code(corpus), *columns) == [(None, None), ("DO", 3), ("PD", 1), (None, None)]
    by_speaker = rows(code(corpus, priming="speaker"), *columns)
    assert by_speaker == [(None, None), (None, None), ("DO", 9), (None, None)]
    assert columns[0] not in code(corpus, priming=None)


def test_constructions_within_one_another_do_not_prime_each_other():
    nested = (
        "the:DET:2:det tail:NOUN:0:root of:ADP:6:case Liz:PROPN:6:nmod:poss 's:PART:4:case "
        "dog:NOUN:2:nmod"
    )
    corpus = treebank(nested, nested, metadata=[{"document": "a"}] * 2)
    coded = code(corpus, find_genitives(corpus))
    assert coded["previous_construction"].isna().tolist() == [True, True, False, False]
    assert coded["possessor_sibilant"].tolist() == [False, True] * 2


def test_a_row_is_coded_alike_alone_shuffled_and_after_a_round_trip(corpus):
    table = find_datives(corpus)
    annotator = pickle.loads(pickle.dumps(clone(Annotator(corpus, lexicon=LEXICON)).fit(table)))
    whole = annotator.transform(table)
    saved = pd.read_csv(io.StringIO(table.to_csv(index=False)))
    for part in (table.iloc[[2]], table.iloc[[3, 1, 1, 0]], saved.drop(columns="text")):
        added = whole.columns.difference(table.columns).drop("coded_by")
        assert rows(annotator.transform(part), *added) == rows(whole.loc[part.index], *added)


@given(st.lists(st.tuples(st.sampled_from(TEXT), st.booleans()), min_size=2, max_size=25))
def test_chunks_change_nothing(drawn):
    sentences = [TEXT[0], *(sentence for sentence, _ in drawn)]
    where = [{"document": n} for n in np.cumsum([0, *(is_new for _, is_new in drawn)]) // 3]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_past, "WINDOW", 7)
        whole, pieces = (
            code(treebank(*sentences, metadata=where, chunk_size=size, cache=False))
            for size in (10**6, 400)
        )
    pd.testing.assert_frame_equal(whole, pieces)


def marked(*sentences, **options):
    words = [[word(w.partition("@")[0]) | misc(w) for w in s.split()] for s in sentences]
    return Corpus.from_sentences(words, [{"document": "a"}] * len(words), **options)


def misc(text):
    return {"misc": text.partition("@")[2]}


@pytest.mark.parametrize("chunk_size", [1, 10**6])
def test_the_corpus_marks_come_first(chunk_size):
    corpus = marked(
        "a:DET:2:det@Entity=(e1-animal-2 bone:NOUN:0:root@Entity=e1)",
        "it:PRON:0:root@Entity=(e1-animal-1)",
        "give:VERB:0:root it:PRON:1:iobj@Entity=(e1-animal-1) "
        "its:PRON:4:nmod:poss@Entity=(e2-object-2(e1-animal-1) bone:NOUN:1:obj@Entity=e2)",
        chunk_size=chunk_size,
    )
    coded = code(corpus)
    assert rows(coded, "recipient_animate", "recipient_given", "recipient_noun") == [
        (True, True, "bone")
    ]
    assert rows(coded, "theme_animate", "theme_given") == [(False, False)]
    assert coded["coded_by"][0].count("=marks") == 3


def test_a_mention_within_the_construction_makes_nothing_given():
    corpus = marked(
        "show:VERB:0:root Jo:PROPN:1:iobj@Entity=(1-person) Jo:PROPN:1:obj@Entity=(1-person)"
    )
    assert rows(code(corpus), "recipient_given", "theme_given") == [(False, False)]


def test_named_entities_and_features():
    corpus = marked(
        "give:VERB:0:root Paris:PROPN:1:iobj@NER=B-PERSON Jordan:PROPN:1:obj@NER=B-GPE",
        "give:VERB:0:root коту:NOUN:1:iobj+Animacy=Anim сыр:NOUN:1:obj+Animacy=Inan",
    )
    coded = code(corpus, lexicon=False)
    assert rows(coded, "recipient_animate", "theme_animate") == [(True, False)] * 2


def test_words_without_a_parse():
    corpus = Corpus.from_sentences([["we", "will", "go"], ["we", "shall", "go"]], WHERE[:2])
    table = find_occurrences(corpus, {w: f'"{w}" verb:[]' for w in ("will", "shall")})
    assert rows(code(corpus, table), "verb_frequency", "previous_construction") == [
        (2, None),
        (2, "will"),
    ]


def test_the_users_columns_stay_and_features_can_be_chosen(corpus):
    table = find_datives(corpus).assign(theme_animate="mine")
    coded = code(corpus, table, features=["animate", "theme_sibilant"], priming=None)
    assert [*coded.columns.difference(table.columns)] == [
        "coded_by",
        "recipient_animate",
        "theme_sibilant",
    ]
    pd.testing.assert_frame_equal(coded[table.columns], table)


def test_the_record_reaches_the_predictors(corpus):
    steps = make_pipeline(Annotator(corpus, lexicon=LEXICON), FunctionTransformer(predictors))
    X = steps.fit_transform(find_datives(corpus))
    assert not [name for name in X if name.endswith("position") or name == "coded_by"]
    (sentence,) = describe_coding(coding_of(X), ["theme_frequency"])
    assert sentence.startswith("Frequency is")
    assert "lexicon of noun classes" in " ".join(describe_coding(coding_of(X)))
    assert describe_coding(None) == []


@pytest.mark.parametrize("text", ["dog\tanimal\nbone\tbody\n", "noun;animate\ndog;yes\nbone;no\n"])
def test_a_lexicon_file(corpus, tmp_path, text):
    (tmp_path / "nouns.csv").write_text(text)
    coded = code(corpus, lexicon=tmp_path / "nouns.csv")
    assert rows(coded, "recipient_animate", "theme_animate")[0] == (True, False)


@pytest.fixture
def unfetched(monkeypatch):
    monkeypatch.delenv("SKCAUSAL_LING_DATA", raising=False)
    _lexicon._wordnet.cache_clear()
    yield
    _lexicon._wordnet.cache_clear()


def test_wordnet_is_read_for_both_languages(tmp_path, monkeypatch, unfetched):
    files = {
        "wordnet.zip": {
            "wordnet/data.noun": "  1 a licence\n00000001 05 n 02 dog 0 Head 1 000 | a gloss\n"
            "00000002 08 n 01 head 0 000 | a gloss\n",
            "wordnet/cntlist.rev": "head%1:08:00:: 1 8\nhead%2:38:00:: 1 50\n",
        },
        "omw-1.4.zip": {
            "omw-1.4/nld/wn-data-nld.tab": "00000001-n\tlemma\thond\n00000002-n\tnld:lemma\tkop\n"
        },
    }
    for name, members in files.items():
        with zipfile.ZipFile(tmp_path / name, "w") as archive:
            for member, text in members.items():
                archive.writestr(member, text)
    monkeypatch.setattr(_lexicon, "_fetch", lambda name: tmp_path / name)
    assert _lexicon.default_lexicon("en").shares == {"dog": 1, "head": 0.1}
    assert _lexicon.default_lexicon("nl").share("waakhond", or_head=True) == 1


def test_without_a_lexicon_nouns_are_missing_with_a_warning(corpus, monkeypatch, unfetched):
    def offline(name):
        raise OSError("no network")

    monkeypatch.setattr(_lexicon, "_fetch", offline)
    with pytest.warns(UserWarning, match="could not be fetched .*no network"):
        assert code(corpus, lexicon=None)["theme_animate"].isna().all()


def test_rows_that_are_not_in_the_corpus(corpus):
    table = find_datives(corpus)
    table.loc[1, "sent_id"] = "99"
    with pytest.warns(UserWarning, match="1 of the 4 rows are not in the corpus"):
        assert code(corpus, table)["verb_frequency"].isna().tolist() == [False, True, False, False]
    other = treebank(*[DO.replace("give", "send").format("a", "b")] * 5, metadata=WHERE)
    with pytest.raises(ValueError, match="made from these very files"):
        code(other, find_datives(corpus))


def test_an_empty_table(corpus):
    table = find_datives(corpus)
    assert set(code(corpus, table[:0])) >= set(code(corpus, table))


@pytest.mark.parametrize(
    ("options", "dropped", "message"),
    [
        ({}, "^sent_id", "lacks .'sent_id'"),
        ({}, "_position", "Extract the table again"),
        ({"features": ["animacy"]}, "^$", "features must be"),
        ({"priming": "text"}, "^$", "priming must be"),
        ({"priming": "speaker"}, "speaker", "needs speakers"),
        ({"lexicon": {"dog": "canine"}}, "^$", "no animate noun"),
    ],
)
def test_bad_input(corpus, options, dropped, message):
    table = find_datives(corpus)
    with pytest.raises(ValueError, match=message):
        code(corpus, table.drop(columns=table.filter(regex=dropped).columns), **options)


def test_what_needs_ud_is_not_guessed_in_another_scheme():
    corpus = treebank("she:PRON:2:sb reads:VERB:0:ROOT the:DET:4:nk book:NOUN:2:oa")
    table = find_occurrences(corpus, {"x": "pattern { V -[oa]-> object }"}, phrases=["object"])
    assert table["object_definite"].isna().all()
    with pytest.warns(UserWarning, match="their rules need UD"):
        coded = code(corpus, table)
    assert "object_given" not in coded and "object_frequency" in coded
    with pytest.raises(ValueError, match="find_datives"):
        find_datives(corpus)
