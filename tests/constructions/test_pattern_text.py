import itertools
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skcausal_ling import Corpus
from skcausal_ling.constructions import PatternError, find_occurrences, find_particles
from skcausal_ling.constructions._pattern_text import parse_pattern
from tests.constructions.test_pattern import sentences
from tests.constructions.trees import rows, treebank

pytestmark = pytest.mark.filterwarnings("ignore:No occurrence", "ignore:The patterns test")
CORPUS = treebank(
    "Dogs/dog:NOUN:2:nsubj+Number=Plur see:VERB:0:root+Number=Plur|Tense=Pres the:DET:4:det "
    "dog:NOUN:2:obj+Number=Sing today:NOUN:2:obl:tmod"
)


def positions(text, corpus=CORPUS):
    return find_occurrences(corpus, {"x": text})["position"].tolist()


@pytest.mark.parametrize(
    ("clauses", "expected"),
    [
        ("X [upos=NOUN|DET, lemma<>today]", [1, 3, 4]),
        ('X [form="dogs"]', []),
        ("X [form=/dogs?/i]", [1, 4]),
        (r'X [lemma=re"\(d\|t\)o.*"]', [1, 4, 5]),
        ("X [Number]", [1, 2, 4]),
        ("X [Number=*, !Tense]", [1, 4]),
        ("X [Number<>Plur]", [4]),
        ("X [upos=DET]|[Tense=Pres]", [2, 3]),
        ("X []; V -[nsubj|obj]-> X", [1, 4]),
        ("X []; V -[^nsubj|obj]-> X", [3, 5]),
        ("X []; V -[obl]-> X", []),
        ("X []; e: V -[1=obl]-> X", [5]),
        ('X []; V -[re".*bj"]-> X', [1, 4]),
        ("* -[root]-> X", [2]),
        ("X -[det]-> *", [4]),
        ("X [upos=NOUN]; Y [upos=DET]; Y < X", [4]),
        ("X [upos=NOUN]\n Y [upos=DET] % a comment\n X << Y", [1]),
        ("X []; Y [upos=DET]; X ->> Y", [2, 4]),
        ("X []; Y []; X.lemma = Y.lemma", [1, 4]),
        ("X []; V -> X; X.Number <> V.Number", [4]),
        ('X []; X.lemma = "see"', [2]),
        ("X []; V -> X; length(X, V) >= 2", [4, 5]),
        ("X []; V -> X; delta(X, V) = 1", [1, 3]),
        ("X [upos=NOUN] } without { X -> Y", [1, 5]),
        ("X []; V -> X } with { V -[obj]-> O } without { X << V", [5]),
    ],
)
def test_requests(clauses, expected):
    assert positions(f"pattern {{ {clauses} }}") == expected


NODES = st.sampled_from("ABC")
CLAUSES = st.one_of(
    st.tuples(NODES, st.sampled_from(["->", "-[obj]->", "<", "<<"]), NODES),
    st.tuples(NODES, st.just("is"), st.sampled_from(["NOUN", "VERB"])),
)


def spelt(clauses, declared):
    parts = [f"{a} [upos={b}]" if sign == "is" else f"{a} {sign} {b}" for a, sign, b in clauses]
    return "; ".join([*(f"{name} []" for name in declared), *parts])


def met(clauses, words, at):
    def holds(a, sign, b):
        if sign == "is":
            return words[at[a]]["upos"] == b
        if "<" in sign:
            return at[a] + 1 == at[b] if sign == "<" else at[a] < at[b]
        return words[at[b]]["head"] == at[a] + 1 and (
            sign == "->" or words[at[b]]["deprel"] == "obj"
        )

    return all(holds(*clause) for clause in clauses)


@settings(max_examples=60)
@given(st.lists(CLAUSES, max_size=3), st.lists(CLAUSES, min_size=1, max_size=2), sentences())
def test_a_request_equals_trying_every_assignment(required, banned, words):
    required = [clause for clause in required if "C" not in clause]
    expected = {
        a + 1
        for a, b in itertools.permutations(range(len(words)), 2)
        if met(required, words, {"A": a, "B": b})
        and not any(
            met(banned, words, {"A": a, "B": b, "C": c}) for c in {*range(len(words))} - {a, b}
        )
    }
    text = f"pattern {{ {spelt(required, 'AB')} }} without {{ {spelt(banned, 'C')} }}"
    assert positions(text, Corpus.from_sentences([words], cache=False)) == sorted(expected)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ('"dogs"', []),
        ('"dogs?"%c', [1, 4]),
        ('[lc="dogs"] [tag="V.*"]', [1]),
        ('[lemma="dog" & !(word="D.*" | upos="VERB")]', [4]),
        ('[lemma=="d.g"]', []),
        ('[Number="Sing"]', [4]),
        ('[upos="DET"]? [lemma="dog"] within <s/>', [1, 3]),
        ('"see" []{0,1} "today"', []),
        ('"see" [upos!="VERB"]+ "today";', [2]),
        ('("see" | "the") "dog"', [3]),
    ],
)
def test_cql(query, expected):
    assert positions(query) == expected


REGEXES = st.recursive(
    st.sampled_from("ab."),
    lambda inner: (
        st.builds("({}{})".format, inner, inner)
        | st.builds("({}|{})".format, inner, inner)
        | st.builds("({}){}".format, inner, st.sampled_from(["?", "*", "+", "{2}", "{1,2}"]))
    ),
    max_leaves=5,
)


@settings(max_examples=60)
@given(REGEXES, st.lists(st.text("abc", min_size=1, max_size=6), min_size=1, max_size=3))
def test_cql_equals_a_regular_expression_over_letters(regex, texts):
    regex += "c"
    expected = []
    for text in texts:
        first_start = {}
        for start in range(len(text)):
            ends = [e for e in range(start, len(text) + 1) if re.fullmatch(regex, text[start:e])]
            first_start.setdefault(ends[0], start + 1) if ends else None
        expected += sorted(first_start.values())
    query = re.sub("[abc]", r'"\g<0>"', regex).replace(".", "[]")
    assert positions(query, Corpus.from_sentences(map(list, texts), cache=False)) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("pattern {\n  X [upos=]\n}", r"line 2, column 11: unexpected '\]'"),
        ("pattern { X [] ", "column 15: the pattern ends too soon"),
        ("patern { X [] }", "column 1: unexpected 'patern'"),
        ("pattern { X []; X << Y }", "column 22: no node is named Y"),
        ('pattern { X [lemma=re"("] }', "column 20: .* no regular expression"),
        ("without { X [] }", "needs a 'pattern' block"),
        ("pattern { X [] } global { is_tree }", "column 18: A 'global' block is not supported"),
        ("pattern { X -> Y$ }", "'\\$'.* is not supported"),
        ("pattern { e: X -> Y; f: Y -> Z; e >< f }", "positions of edges is not supported"),
        ("pattern { e: X -> Y; e.label = obj }", "constraint on an edge is not supported"),
        ("pattern { X -[1=obl, 2=agent]-> Y }", "edge feature .* is not supported"),
        ("pattern { X -[E:nsubj]-> Y }", "enhanced dependency is not supported"),
        ("pattern { X -[root]-> Y }", "anchor node is not supported"),
        ('[lemma="a"', "column 11: the pattern ends too soon"),
        ('"a"?', "every word is optional"),
        ('"a"{3,1}', "greater number first"),
        ('"a" within <doc/>', "'within' .* is not supported"),
        ('<s> "a"', "structure tag is not supported"),
        ("a:[] b:[] :: a.tag = b.tag", "global constraint is not supported"),
        ('"a"%d', "flag %d is not supported"),
        ('"[[:alpha:]]"', "is not supported"),
        ("[] " * 400, "at most 300 parts"),
    ],
)
def test_mistakes(text, message):
    with pytest.raises(PatternError, match=message):
        positions(text)


VALID = [
    'pattern { V [upos=VERB, !Mood]; V -[obj|iobj]-> O; V << O; O.lemma = re"d.*" }'
    "without { O -> D }",
    'a:[lemma="dog" & tag!="V.*"] ([]{0,2} | "the"%c)+ b:[]',
]


@settings(max_examples=300)
@given(st.sampled_from(VALID), st.data())
def test_a_damaged_pattern_is_read_or_refused(text, data):
    for _ in range(data.draw(st.integers(1, 3))):
        start = data.draw(st.integers(0, len(text)))
        filler = data.draw(st.text('[]{}()<>-=|!*.,;:"\\/%$^ \nXV01é', max_size=2))
        text = text[:start] + filler + text[start + data.draw(st.integers(0, 3)) :]
    try:
        parse_pattern(text)
    except PatternError as error:
        assert 1 <= error.line <= text.count("\n") + 1 and str(error)
    else:
        assert set(positions(text)) <= {1, 2, 3, 4, 5}


FILE = """\
phrases = ["object"]
columns = ["object.Number"]

[constructions]
joined = '''
pattern { verb -[obj]-> object; verb -[compound:prt]-> particle; particle << object }
'''
split = "pattern { verb -[obj]-> object; verb -[compound:prt]-> particle; object << particle }"

[flags]
bare = "without { object -[det]-> X }"

[exclude]
pronoun = { object = '[upos="PRON"]' }
"""
PLACED = treebank(
    "Put:VERB:0:root down:ADP:1:compound:prt the:DET:4:det box:NOUN:1:obj+Number=Sing",
    "Put:VERB:0:root it:PRON:1:obj down:ADP:1:compound:prt",
    "Put:VERB:0:root boxes:NOUN:1:obj down:ADP:1:compound:prt",
)


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_a_file(tmp_path, encoding, newline):
    (tmp_path / "p.toml").write_text(FILE, encoding, newline=newline)
    table = find_occurrences(PLACED, tmp_path / "p.toml")
    assert rows(table, "object_Number", "bare") == [("Sing", False), (None, True)]
    recipe = find_particles(PLACED)
    assert table[recipe.columns].equals(recipe)
    missed = find_occurrences(PLACED, str(tmp_path / "p.toml"), near_misses=True)
    assert rows(missed, "reason", "object") == [("pronoun", "it")]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("particle << object", "particle <<< object", "line 6, column 77: unexpected"),
        ("object << particle", 'object.lemma = \\"a\\" ?', "line 8, column 96: unexpected '\\?'"),
        ("object -[det]-> X", "thing << object", "line 11, column 19: no node is named thing"),
        ("phrases", "frases", "line 1, column 1: 'frases' is not one of"),
        ('["object"]', '"object"', "phrases must be a list"),
        ("[flags]", "[flags", "line 10, column 7: this is not TOML"),
        ("[flags]", "clauses = []", "line 10, column 1: 'clauses' must stand before the first"),
    ],
)
def test_a_mistake_in_a_file(tmp_path, old, new, message):
    (tmp_path / "p.toml").write_text(FILE.replace(old, new))
    with pytest.raises(PatternError, match=message):
        find_occurrences(PLACED, tmp_path / "p.toml")


def test_a_word_of_one_construction_gets_no_column_and_is_in_no_phrase():
    patterns = {
        "the": "pattern { V -[obj]-> object; object -[det]-> D }",
        "bare": "pattern { V -[obj]-> object }",
    }
    table = find_occurrences(PLACED, patterns, phrases=["object"])
    assert "D" not in table and table["object_length"].tolist() == [1, 1, 1]


def test_an_attribute_that_no_word_has():
    with pytest.warns(UserWarning, match="test 'lema', which is no column"):
        positions('[lema!="dog"]')


def test_labels_as_written_and_as_translated():
    corpus = treebank("go:VERB:0:ROOT to:ADP:1:prep my:PRON:4:poss room:NOUN:2:pobj it:PRON:1:dobj")
    for request in ("P -[pobj]-> place", "V -[obl]-> place"):
        table = find_occurrences(corpus, {"x": f"pattern {{ {request} }}"}, phrases=["place"])
        assert rows(table, "place_phrase", "place_definite") == [("my room", True)]


def test_a_misspelt_relation_is_named():
    corpus = treebank(*["Dogs/dog:NOUN:2:nsubj see:VERB:0:root cats:NOUN:2:obj"] * 400)
    with pytest.warns(UserWarning, match=r"the relations \['nsubjj'\], which no word has"):
        positions("pattern { V -[obj]-> O } without { V -[nsubjj]-> S }", corpus)
