import pickle
import re
from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skcausal_ling import Corpus
from skcausal_ling.constructions import Node, find_occurrences
from skcausal_ling.constructions._pattern import _Both, _Either, _Not
from tests.constructions.trees import rows, treebank

pytestmark = pytest.mark.filterwarnings("ignore:No occurrence")
TAGS, RELATIONS = ["NOUN", "VERB"], ["obj", "obl"]


def plain_matches(pattern, sentence, i):
    """List the slot fillers of every match at word i, by recursion on one word at a time."""
    if isinstance(pattern, _Not):
        return [] if plain_matches(pattern.pattern, sentence, i) else [{}]
    if isinstance(pattern, _Either | _Both):
        first, second = (plain_matches(p, sentence, i) for p in (pattern.first, pattern.second))
        both = [a | b for a in first for b in second]
        return both if isinstance(pattern, _Both) else first or second
    word = sentence[i]
    below = [j for j, other in enumerate(sentence) if other["head"] == i + 1]
    if (
        pattern.tag not in (None, word["upos"])
        or pattern.relation not in (None, word["deprel"])
        or any(plain_matches(p, sentence, j) for p in pattern.forbidden for j in below)
    ):
        return []
    above = [{}]
    if pattern.head is not None:
        above = plain_matches(pattern.head, sentence, word["head"] - 1) if word["head"] else []
    found = [(slots | ({pattern.name: i} if pattern.name else {}), []) for slots in above]
    for number, part in enumerate([*pattern.dependents, *pattern.optional]):
        extended = []
        for slots, used in found:
            options = [
                (slots | more, [*used, j])
                for j in below
                if j not in used
                for more in plain_matches(part, sentence, j)
            ]
            extended += options or ([(slots, used)] if number >= len(pattern.dependents) else [])
        found = extended
    pairs = list(combinations(pattern.order, 2))
    return [s for s, _ in found if all(s[a] < s[b] for a, b in pairs if a in s and b in s)]


@st.composite
def sentences(draw):
    order = draw(st.permutations(range(draw(st.integers(2, 7)))))
    heads = {i: draw(st.sampled_from(order[:n])) + 1 if n else 0 for n, i in enumerate(order)}
    return [
        {
            "form": f"w{i}",
            "upos": draw(st.sampled_from(TAGS)),
            "head": heads[i],
            "deprel": draw(st.sampled_from(RELATIONS)),
        }
        for i in sorted(heads)
    ]


@st.composite
def patterns(draw, name="n", depth=2):
    def parts(kind, most):
        n = draw(st.integers(0, most)) if depth else 0
        return [draw(patterns(f"{name}{kind}{i}", depth - 1)) for i in range(n)]

    dependents, optional = parts("d", 2), parts("o", 1)
    rare = draw(st.sampled_from("fh|&~....")) if depth else "."
    other = draw(patterns(f"{name}x", depth - 1)) if rare != "." else None
    names = [name, *(n for part in dependents + optional for n in part.names)]
    node = Node(
        name,
        tag=draw(st.sampled_from([None, None, *TAGS])),
        relation=draw(st.sampled_from([None, None, *RELATIONS])),
        dependents=dependents,
        optional=optional,
        forbidden=[other] if rare == "f" else [],
        head=other if rare == "h" else None,
        order=draw(st.lists(st.sampled_from(names), max_size=2, unique=True)),
    )
    if rare in "|&~":
        return node | other if rare == "|" else node & (other if rare == "&" else ~other)
    return node


@settings(max_examples=100)
@given(patterns(), st.lists(sentences(), min_size=3, max_size=8))
def test_equals_a_plain_recursive_matcher(pattern, corpus):
    expected = [
        (str(number), i + 1, *(f"w{found[0][n]}" if n in found[0] else None for n in pattern.names))
        for number, sentence in enumerate(corpus, start=1)
        for i in range(len(sentence))
        if (found := plain_matches(pattern, sentence, i))
    ]
    table = find_occurrences(Corpus.from_sentences(corpus, cache=False), {"x": pattern})
    assert rows(table, "sent_id", "position", *pattern.names) == expected


@pytest.mark.parametrize(
    ("node", "positions"),
    [
        (Node(lemma="WHO"), [1]),
        (Node(form=["sleeps", "who"]), [1, 2]),
        (Node(form=re.compile("SLEEP")), []),
        (Node(form=re.compile("SLEEP.")), [2]),
        (Node(feature="PronType=Rel"), [1]),
        (Node(feature="Person=3|Number=Sing"), [2]),
        (Node(feature=["Person=3|Number=Plur", "PronType=Int"]), [1]),
        (Node(relation="obl"), []),
        (Node(relation=re.compile("obl(:.*)?")), [3]),
    ],
)
def test_conditions(node, positions):
    corpus = treebank(
        "Who:PRON:2:nsubj+PronType=Int,Rel sleeps/sleep:VERB:0:root+Number=Sing|Person=3 "
        "today:NOUN:2:obl:tmod"
    )
    assert find_occurrences(corpus, {"x": node})["position"].tolist() == positions


def test_prints_and_pickles():
    pattern = Node("a", lemma="x") & ~Node(tag="VERB") | Node()
    shown = "((Node(name='a', lemma='x') & ~Node(tag='VERB')) | Node())"
    assert repr(pickle.loads(pickle.dumps(pattern))) == shown


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Node(lemma=[]), "lemma must be"),
        (lambda: Node(tag=3), "tag must be"),
        (lambda: Node(dependents=Node()), "dependents must be a list"),
        (lambda: Node(optional=["obj"]), "optional must be a list"),
        (lambda: Node(head="verb"), "head must be a pattern"),
        (lambda: Node("a", dependents=[Node("a")]), "both named 'a'"),
        (lambda: Node("a") & Node("a"), "both named 'a'"),
        (lambda: Node("a", order=["a", "b"]), "order must list"),
        (lambda: Node(tag="NOUN") or Node(tag="PRON"), r"\|"),
    ],
)
def test_bad_patterns(build, message):
    with pytest.raises((TypeError, ValueError), match=message):
        build()
