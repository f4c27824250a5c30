"""Stretches of a document with their metadata, on the way from TEI or raw text to CoNLL-U."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

# No space goes before closing punctuation and English clitics, or after opening punctuation.
_NO_SPACE = re.compile(
    r" (?=(?:[.,;:!?)\]”’]+|n['’]t|['’](?:s|m|d|re|ve|ll))(?: |$))|(?<=[(\[“‘]) "
)


class Word(NamedTuple):
    """A token of a tagged text."""

    form: str
    lemma: str = ""
    upos: str = ""
    xpos: str = ""
    feats: str = ""


class Passage(NamedTuple):
    """A paragraph or a turn, or with ``is_sentence`` one sentence.

    ``words`` has its tokens if the source marks them.
    """

    document: str
    metadata: dict[str, str]
    text: str
    is_sentence: bool = False
    words: tuple[Word, ...] = ()


def running_text(tokens: str) -> str:
    """Undo the spacing of tokenised text."""
    return _NO_SPACE.sub("", tokens)


def one_line(text: Any) -> str:
    """Return a value as text with single spaces, which cannot break a line or a field."""
    return " ".join(str(text).replace("\0", " ").split())


def comments(metadata: Mapping[str, Any]) -> list[str]:
    """Write metadata as CoNLL-U's comment lines."""
    pairs = ((one_line(key).replace("=", "_"), one_line(value)) for key, value in metadata.items())
    return [f"# {key} = {value}" for key, value in pairs if value]
