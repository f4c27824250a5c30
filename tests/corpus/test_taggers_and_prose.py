"""Spaces as tokens, Sketch Engine, old Alpino trees, and wrapped and numbered text."""

import re
import textwrap
import zipfile

import numpy as np
import pytest

from skcausal_ling import Corpus, find_causatives
from skcausal_ling.corpus._dutch_roots import infinitive
from tests.corpus.samples import metadata, values

PARAGRAPH = (
    "Mrs. Lee sat in the drawing-room and gave the long letter to her brother, who read it twice. "
    "“Is that all?” He put it down without another word, and went out into the garden. "
) * 4


@pytest.mark.parametrize("space", [" ", "  ", "\xa0"])
def test_a_space_is_no_word(space):
    def line(i, form, head, relation):
        return f"{i}\t{form}\t{form}\tX\t_\t_\t{head}\t{relation}\t_\t_\n"

    first = line(1, "we", 3, "nsubj") + line(2, space, 3, "dep") + line(3, "go", 0, "root")
    blank = f"# speaker = nobody\n{line(1, space, 0, 'root')}"
    text = "\n".join([first + line(4, "on", 2, "advmod"), blank, line(1, "yes", 0, "root")])
    corpus = Corpus.from_string(text)
    assert values(corpus) == [["we", "go", "on"], ["yes"]]
    assert values(corpus, "head") == [[2, 0, 2], [0]]
    assert "speaker" not in metadata(corpus)[1]
    vertical = Corpus.from_string(f"<s>\nwe\tPRP\twe\n{space}\t_SP\t{space}\ngo\tVB\tgo\n</s>\n")
    assert values(vertical) == [["we", "go"]]


def test_sketch_engine():
    words = "Her\tPPZ\ther-d\nAl's\tNPZ\tAl-n\nis\tVBZ\tbe-v\ne-mail\tNN\te-mail-n\n.\tSENT\t.\n"
    corpus = Corpus.from_string(f"<s>\n{words}</s>\n")
    assert values(corpus, "lemma") == [["her", "Al", "be", "e-mail", "."]]
    assert values(corpus, "upos") == [["PRON", "PROPN", "VERB", "NOUN", "PUNCT"]]


def test_dutch_stems():
    roots = "laat doe ben zet lees blijf wandel vertel eis ga_uit roep studeer"
    verbs = "laten doen zijn zetten lezen blijven wandelen vertellen eisen uit_gaan roepen studeren"
    assert list(map(infinitive, roots.split())) == verbs.split()


def test_alpino_with_only_pos_and_root(data_dir):
    with zipfile.ZipFile(data_dir / "corpora/nl_alpino_cdb.zip") as archive:
        trees = (archive.read(name).decode() for name in archive.namelist())
        text = "".join(tree for tree in trees if re.search('lemma="(laten|doen)"', tree))
    newer = r' (?!(?:rel|cat|pos|root|word|begin|index|version|sentid)=)\w+="[^"]*"'
    full, bare = (find_causatives(Corpus.from_string(t)) for t in (text, re.sub(newer, "", text)))
    both = full.merge(bare, on="row_id")
    assert len(both) > 0.95 * max(len(full), len(bare)) > 50
    for column in ("construction", "verb", "causer_pronominal"):
        assert np.mean(both[f"{column}_x"].map(repr) == both[f"{column}_y"].map(repr)) > 0.85


@pytest.mark.parametrize("width", [40, 72, 100])
@pytest.mark.parametrize("gap", ["\n\n", "\r\n\r\n", "\n"])
def test_wrapped_text_has_the_sentences_of_unwrapped(width, gap):
    expected = values(Corpus.from_string(f"{PARAGRAPH}\n" * 3))
    assert len(expected) == 36
    text = gap.join([textwrap.fill(PARAGRAPH, width)] * 3)
    assert values(Corpus.from_string(text)) == expected
    assert values(Corpus.from_string(text, chunk_size=200)) == expected
    assert Corpus.from_string(text, format="lines").n_sentences > 36


@pytest.mark.parametrize("end", ["", "."])
def test_a_sentence_a_line_is_not_joined(end):
    lengths = np.random.default_rng(0).integers(2, 20, 200)
    text = "Hello.\n" + "".join(f"{' '.join(['word'] * n)}{end}\n" for n in lengths)
    assert Corpus.from_string(text).n_sentences == 201


def test_leipzig(tmp_path):
    (tmp_path / "eng-sentences.txt").write_text("1\tHe left at 5 p.m. today.\n17\tDid he, Al?\n")
    (tmp_path / "eng-words.txt").write_text("1\the\t2\n")
    corpus = Corpus(tmp_path)
    assert [row["sent_id"] for row in metadata(corpus)] == ["1", "17"]
    assert values(corpus)[1] == ["Did", "he", ",", "Al", "?"]
