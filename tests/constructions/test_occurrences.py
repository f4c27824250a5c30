import io

import pandas as pd
import pytest

from skcausal_ling import Corpus
from skcausal_ling.constructions import Node, _excerpts, find_occurrences, predictors
from tests.constructions.trees import rows, treebank

OBJECT = Node("object", relation="obj")
PARTICLE = Node("particle", relation="compound:prt")
PLACEMENT = {
    "joined": Node("verb", dependents=[OBJECT, PARTICLE], order=["verb", "particle", "object"]),
    "split": Node("verb", dependents=[OBJECT, PARTICLE], order=["verb", "object", "particle"]),
}
SPLIT = "Pick/pick:VERB:0:root it:PRON:1:obj up:ADP:1:compound:prt"
JOINED = "Put:VERB:0:root down:ADP:1:compound:prt a:DET:6:det big:ADJ:6:amod ,:PUNCT:6:punct "
JOINED += "box:NOUN:1:obj"
OTHER = "Sit:VERB:0:root down:ADP:1:compound:prt"


def test_columns_and_values():
    corpus = treebank(SPLIT, OTHER, JOINED, metadata=[{"speaker": "Ann", "age": "3"}, {}, {}])
    table = find_occurrences(corpus, PLACEMENT, phrases=["object"], metadata=["age"])
    described = [f"object_{name}" for name in ("phrase", "length", "pronominal", "definite")]
    assert rows(table, "construction", "verb", *described, "speaker", "age") == [
        ("split", "pick", "it", 1, True, True, "Ann", "3"),
        ("joined", "put", "a big box", 3, False, False, None, None),
    ]
    assert rows(table, "sent_id", "position", "text")[0] == ("1", 1, "[Pick] it up")
    assert table["object_length"].dtype == "int64" and table["object_definite"].dtype == bool


def test_an_empty_slot_is_missing_throughout():
    pattern = Node(dependents=[PARTICLE], optional=[OBJECT])
    table = find_occurrences(treebank(OTHER, SPLIT), {"x": pattern}, phrases=["object"])
    assert table.filter(like="object").isna().sum(axis=1).tolist() == [6, 0]


def test_no_match_gives_a_warning_and_the_same_columns():
    full = find_occurrences(treebank(SPLIT), PLACEMENT, phrases=["object"])
    with pytest.warns(UserWarning, match="No occurrence.*compound:prt"):
        empty = find_occurrences(treebank(OTHER), PLACEMENT, phrases=["object"])
    pd.testing.assert_frame_equal(empty, full.iloc[:0])


def test_near_misses_are_what_exclusion_removes():
    corpus = treebank(SPLIT, JOINED)
    exclude = {"pronoun": {"object": Node(tag="PRON")}, "pick": Node(lemma="pick")}
    kept = find_occurrences(corpus, PLACEMENT, exclude=exclude)
    missed = find_occurrences(corpus, PLACEMENT, exclude=exclude, near_misses=True)
    assert missed["reason"].tolist() == ["pronoun"]
    everything = pd.concat([missed.drop(columns="reason"), kept], ignore_index=True)
    pd.testing.assert_frame_equal(everything, find_occurrences(corpus, PLACEMENT))


def test_a_flag_can_redefine_definiteness():
    flags = {"object_definite": {"object": Node(lemma="box")}}
    table = find_occurrences(treebank(SPLIT, JOINED), PLACEMENT, phrases=["object"], flags=flags)
    assert table["object_definite"].tolist() == [False, True]


def test_row_ids_survive_other_changes_and_never_pass_to_another_sentence():
    def ids(*sentences, names, patterns=PLACEMENT):
        corpus = treebank(*sentences, metadata=[{"sent_id": n, "document": "d"} for n in names])
        return find_occurrences(corpus, patterns)["row_id"].tolist()

    (original,) = ids(SPLIT, names="a")
    assert original == "r2e42837669a04a08"
    assert ids(JOINED, SPLIT, names="ba", patterns={"any": Node(tag="VERB")})[1] == original
    assert ids(JOINED, names="a") != [original]
    assert ids(SPLIT, SPLIT, names="aa") == [original, f"{original}-2"]


def test_chunks_batches_and_jobs_change_nothing(monkeypatch):
    sentences = [OTHER] * 30 + [SPLIT, OTHER, JOINED] * 20
    whole = find_occurrences(treebank(*sentences), PLACEMENT, phrases=["object"])
    monkeypatch.setattr(_excerpts, "BATCH_CHUNKS", 3)
    pieces = treebank(*sentences, chunk_size=300, n_jobs=2)
    assert len(list(pieces.chunks())) > 6
    pd.testing.assert_frame_equal(find_occurrences(pieces, PLACEMENT, phrases=["object"]), whole)


def test_predictors_after_a_round_trip():
    table = find_occurrences(treebank(SPLIT, JOINED), PLACEMENT, phrases=["object"])
    table = pd.read_csv(io.StringIO(table.assign(animate=True).to_csv(index=False)))
    described = ["object_length", "object_pronominal", "object_definite"]
    assert list(predictors(table)) == ["verb", "object", *described, "particle", "animate"]
    assert list(predictors(table, lemmas=["object"]))[:2] == ["object", "object_length"]
    assert list(predictors(table, lemmas=False))[:3] == described
    with pytest.raises(ValueError, match="lemmas must be"):
        predictors(table, lemmas=["subject"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"constructions": OBJECT}, "constructions must be a dict"),
        ({"constructions": {"x": Node("text")}}, "already has a column 'text'"),
        ({"phrases": ["subject"]}, "No slot is named 'subject'"),
        ({"phrases": "object"}, r"write phrases=\['object'\]"),
        ({"exclude": {"why": {"subject": Node()}}}, "No slot is named 'subject'"),
        ({"flags": {"odd": 3}}, "'odd' must be a pattern"),
        ({"metadata": ["age"]}, "metadata names 'age'"),
        ({"corpus": Corpus.from_sentences([["no", "parse"]])}, "pars"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        find_occurrences(**{"corpus": treebank(SPLIT), "constructions": PLACEMENT} | arguments)


def vast(heads):
    return Corpus.from_sentences([[{"form": "w", "head": h, "deprel": "obj"} for h in heads]])


def test_a_vast_sentence_is_searched_or_refused():
    flat, chain = vast([0] + [1] * 20_000), vast(range(20_000))
    table = find_occurrences(flat, {"x": Node(dependents=[OBJECT])}, phrases=["object"])
    assert len(table) == 1 and len(table["text"][0]) < 100
    with pytest.raises(ValueError, match=r"Sentence 1 .* too large"):
        find_occurrences(flat, {"x": Node(dependents=[OBJECT, Node()])})
    with pytest.raises(ValueError, match="too large"):
        find_occurrences(chain, {"x": Node(dependents=[OBJECT])}, phrases=["object"])
