"""Running text without a parser: its paragraphs, sentences and tokens."""

import re
from itertools import pairwise

SENTENCE_ENDS = (".", "!", "?")
# Python's \w lacks combining marks, so a word is defined by what it is not made of.
_MARKS = r"!-/:-@\[-^`{-~¡«·»¿\u2010-\u2027\u2030-\u205e\u0964\u0965\u060c\u061f\u3001\u3002"
_TOKEN = re.compile(rf"[^{_MARKS}]+(?:(?:[-'’]|(?<=\d)[.,:](?=\d))[^{_MARKS}]+)*|\.{{2,}}|.")
_CLOSERS = r"""["'”’»)\]]*"""
_TITLES = "".join(rf"(?<!\b{title}\.)" for title in ("Mr", "Mrs", "Ms", "Dr", "St", "Prof"))
_SENTENCE_END = re.compile(rf"([.!?](?<!\.\.){_TITLES}{_CLOSERS})[^\S\n]+(?![\s.!?])")
_ENDS_LINE = re.compile(rf"[.!?…。]{_CLOSERS}$")
_WIDTHS = range(25, 200)  # at which programs wrap text
_RAGGED = 0.8  # A line that fills this share of the width may have been broken by hand.


def tokens_of(word: str) -> list[str]:
    """Split the punctuation off a string without white space."""
    return [word] if word.isalpha() else _TOKEN.findall(word)


def break_sentences(text: str) -> str:
    """Start a new line after each sentence."""
    return _SENTENCE_END.sub("\\1\n", text)


def is_wrapped(text: str) -> bool:
    """Tell text that was wrapped at a fixed width from text with a sentence or paragraph a line.

    In wrapped text most lines end in mid-sentence, where the next word would not have fitted.
    """
    lines = [line.rstrip() for line in text.split("\n")]
    broken = [(line, after.split()[0]) for line, after in pairwise(lines) if line and after]
    if not broken or not re.search("[.!?]", text):
        return False
    width = sorted(len(line) for line, _ in broken)[len(broken) * 9 // 10]
    n_forced = sum(
        len(line) + 1 + len(word) > _RAGGED * width and not _ENDS_LINE.search(line[-9:])
        for line, word in broken
    )
    return width in _WIDTHS and n_forced > len(broken) / 2


def unwrap(text: str) -> str:
    """Put each paragraph on one line. A word that was broken at its hyphen is joined again."""
    lines = "\n".join(line.strip() for line in text.split("\n"))
    paragraphs = re.sub(r"-\n(?<=[^\s-]-\n)(?=\w)", "-", lines).split("\n\n")
    return "\n".join(paragraph.replace("\n", " ").strip() for paragraph in paragraphs) + "\n"
