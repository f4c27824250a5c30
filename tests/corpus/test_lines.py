"""Cutting lines at their tabs, against ``split``."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skcausal_ling import Corpus
from skcausal_ling.corpus import CorpusFormatError
from tests.corpus.samples import read_back

NAMES = ["form", "a", "b", "c"]
FIELD = st.integers(1, 130).map(lambda length: "é" * (length % 3) + "x" * length)
ROWS = st.lists(st.lists(FIELD, min_size=4, max_size=4), min_size=1, max_size=8)


def read(rows, id_place):
    lines = ([*row[:id_place], str(i), "0", *row[id_place:]] for i, row in enumerate(rows, 1))
    columns = [*NAMES[:id_place], "id", "head", *NAMES[id_place:]]
    text = "\n".join(map("\t".join, lines))
    (words,) = read_back(Corpus.from_string(text, format="conllu", columns=columns), NAMES)
    return [list(word.values()) for word in words]


@settings(max_examples=100)
@given(ROWS, st.integers(0, 4))
def test_fields_of_any_length(rows, id_place):
    assert read(rows, id_place) == rows


@settings(max_examples=100)
@given(ROWS, st.integers(0, 4), st.sampled_from([0, 1, 2, 3, 5, 9]), st.data())
def test_a_line_of_another_width_is_found(rows, id_place, width, data):
    line = data.draw(st.integers(0, len(rows) - 1))
    rows[line] = (rows[line] * 3)[:width]
    with pytest.raises(CorpusFormatError, match=f"line {line + 1}: expected 6"):
        read(rows, id_place)


def test_ids_of_three_digits():
    assert len(read([list("abcd")] * 250, 0)) == 250
