"""Counts against plain loops."""

import gzip
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skcausal_ling import Corpus, Dependencies, Documents, Frames, Window
from skcausal_ling.contexts import Context, Pairs, _passes, _sums
from skcausal_ling.corpus import Column
from tests.corpus.samples import as_conllu, cells, plain_conllu, random_sentences

FUNCTION_TAGS = {"ADP", "AUX", "CCONJ", "DET", "PART", "PRON", "PUNCT", "SCONJ"}
SLOTS = ["nsubj", "obj", "obl"]


def word(token):
    return token["lemma"].lower()


def is_function_word(token):
    is_causative = token["upos"] == "VERB" and word(token) in ("doen", "laten")
    return token["upos"] in FUNCTION_TAGS or is_causative


def window_pairs(sentence, left=4, right=4, weighting=None):
    for i, target in enumerate(sentence):
        for j in range(max(i - left, 0), min(i + right + 1, len(sentence))):
            size, distance = left if j < i else right, abs(i - j)
            if distance:
                weights = {"harmonic": 1 / distance, "linear": (size - distance + 1) / size}
                yield target, sentence[j], word(sentence[j]), weights.get(weighting, 1)


def preposition(sentence, number):
    cases = [t for t in sentence if (t["head"], t["deprel"]) == (number, "case")]
    return next((f"({word(t)})" for t in cases if t["upos"] != "PART"), "")


def dependency_pairs(sentence):
    for number, token in enumerate(sentence, 1):
        if token["head"]:
            head, via = sentence[token["head"] - 1], preposition(sentence, number)
            yield head, token, f"{token['deprel']}{via}:{word(token)}", 1
            yield token, head, f"{token['deprel']}-of{via}:{word(head)}", 1


def frame_pairs(sentence):
    for number, verb in enumerate(sentence, 1):
        slots = {
            token["deprel"] + preposition(sentence, i)
            for i, token in enumerate(sentence, 1)
            if token["head"] == number and token["deprel"] in SLOTS
        }
        yield verb, None, "+".join(sorted(slots)) or "(none)", 1


def plain_counts(sentences, pairs, pos=None, stop_words=None, max_features=None):
    counts, totals = Counter(), Counter()
    for sentence in sentences:
        for target, other, feature, weight in pairs(sentence):
            if other and stop_words is None and is_function_word(other):
                continue
            if pos in (None, target["upos"]) and not (other and word(other) in (stop_words or ())):
                counts[word(target), feature] += weight
                totals[feature] += weight
    kept = set(sorted(totals, key=lambda name: (-round(totals[name], 5), name))[:max_features])
    return {cell: count for cell, count in counts.items() if cell[1] in kept}


CASES = {
    "window": (Window(), window_pairs, "NOUN"),
    "dependencies": (Dependencies(), dependency_pairs, None),
    "frames": (Frames(SLOTS, prepositions=True), frame_pairs, "VERB"),
}
OPTIONS = st.fixed_dictionaries(
    {
        "stop_words": st.sampled_from([None, [], ["dog", "to"]]),
        "max_features": st.sampled_from([None, 1, 7]),
        "pos": st.sampled_from(["VERB", "NOUN"]),
    }
)


def generated(seed):
    sentences = random_sentences(30, seed)
    chunk_size, cache = [3000, 2**20][seed % 2], seed % 3 == 0
    return sentences, Corpus.from_sentences(sentences, chunk_size=chunk_size, cache=cache)


@given(
    st.integers(0, 99),
    st.integers(0, 12),
    st.integers(1, 3),
    st.sampled_from([None, "harmonic", "linear"]),
    OPTIONS,
)
def test_windows(seed, left, right, weighting, options):
    sentences, corpus = generated(seed)
    expected = plain_counts(sentences, lambda s: window_pairs(s, left, right, weighting), **options)
    found = cells(corpus, Window(left=left, right=right, weighting=weighting), **options)
    assert found == pytest.approx(expected)


@pytest.mark.parametrize("case", ["dependencies", "frames"])
@given(seed=st.integers(0, 99), options=OPTIONS)
def test_syntactic_contexts(case, seed, options):
    (context, pairs, _), (sentences, corpus) = CASES[case], generated(seed)
    assert cells(corpus, context, **options) == plain_counts(sentences, pairs, **options)


@pytest.mark.parametrize("case", CASES)
def test_a_real_treebank(data_dir, case):
    path, (context, pairs, pos) = data_dir / "corpora/nl_ud/nl_alpino-ud-dev.conllu.gz", CASES[case]
    sentences = plain_conllu(gzip.decompress(path.read_bytes()).decode())
    options = {"pos": pos, "stop_words": None, "max_features": 4000}
    found = cells(Corpus(path, chunk_size=2**18), context, **options)
    assert found == plain_counts(sentences, pairs, **options)


@pytest.mark.parametrize("case", CASES)
def test_the_paths_that_only_large_corpora_take(monkeypatch, case):
    monkeypatch.setattr(_sums, "_MIN_PENDING", 300)
    monkeypatch.setattr(_passes, "_PAIRS_AT_ONCE", 50)
    monkeypatch.setattr(_passes, "_MAX_TABLE", 0)
    (context, pairs, pos), (sentences, corpus) = CASES[case], generated(0)
    options = {"pos": pos, "stop_words": [], "max_features": 9}
    assert cells(corpus, context, **options) == plain_counts(sentences, pairs, **options)


def test_more_cells_than_32_bits_can_number():
    words = [f"w{i}" for i in range(70_000)]
    counts = cells(Corpus.from_sentences([words], cache=False), Window(left=0, right=1))
    assert counts == dict.fromkeys(pairwise(words), 1)


def test_sums_outgrow_32_bits():
    tally, total = _sums.Tally(Column.encode(["a"]).values, 1), _sums.RunningSum(n_jobs=1)
    for _ in range(2):
        total.add(tally.deal(tally.row_keys, np.array([2**30], np.int32)))
    assert total.total().values.tolist() == [2**31]


@pytest.mark.parametrize(
    ("text", "context", "expected"),
    [
        ("a b c", Window(5), {(x, y): 1 for x in "abc" for y in "abc" if x != y}),
        ("x y x", Window(2), {("x", "x"): 2, ("x", "y"): 2, ("y", "x"): 2}),
        ("p q|p q|q p", Window(left=0), {("p", "q"): 2, ("q", "p"): 1}),
        ("cat the dog", Window(1), {("the", "cat"): 1, ("the", "dog"): 1}),
    ],
)
def test_known_pitfalls(text, context, expected):
    corpus = Corpus.from_sentences(sentence.split() for sentence in text.split("|"))
    assert cells(corpus, context, stop_words=["the"]) == expected


def test_documents_run_across_chunks():
    sentences = random_sentences(30)
    expected = Counter((word(t), f"d{i // 7}") for i, s in enumerate(sentences) for t in s)
    assert cells(Corpus.from_string(as_conllu(sentences), chunk_size=400), Documents()) == expected


def test_a_union_sets_its_members_side_by_side():
    _, corpus = generated(0)
    members = {"window1": Window(1), "window2": Window(2, weighting="linear"), "frames": Frames()}
    expected = {
        (target, f"{name}__{feature}"): count
        for name, context in members.items()
        for (target, feature), count in cells(corpus, context).items()
    }
    assert cells(corpus, list(members.values())) == expected


def test_a_users_own_context_is_never_stale():
    class Own(Context):
        def pairs(self, tokens):
            yield Pairs(np.arange(len(tokens.chunk)), tokens.chunk[column])

    corpus = Corpus.from_sentences([[("dog", "NN")]])
    for column, tag in [("xpos", "NN"), ("upos", "NOUN")]:  # noqa: B007
        assert cells(corpus, Own()) == {("dog", tag): 1}
