"""What the readers of patterns as text share: the parser, and errors that say where."""

import re
import warnings
from collections.abc import Mapping
from functools import cache

from lark import Lark, Token, Transformer
from lark.exceptions import UnexpectedInput, UnexpectedToken, VisitError

from skcausal_ling.constructions._errors import PatternError
from skcausal_ling.constructions._labels import LabelTest
from skcausal_ling.constructions._pattern import Label, Pattern

# Far above real patterns, and low enough for Python's stack.
MAX_PARTS = 300


def parse(text: str, grammar: str, builder: Transformer, unsupported: Mapping[str, str]) -> Pattern:
    """Build a pattern from text.

    ``unsupported`` maps the names of syntax that the grammar lacks to regular expressions for it,
    so that a mistake within one is refused by its name.
    """
    try:
        tree = _parser(grammar).parse(text)
    except UnexpectedInput as error:
        at_end = isinstance(error, UnexpectedToken) and error.token.type == "$END"
        offset = len(text.rstrip()) if at_end else error.pos_in_stream or 0
        for name, regex in unsupported.items():
            for found in re.finditer(regex, text):
                if found.start() <= offset <= found.end():
                    raise PatternError(f"{name} is not supported", text, found.start()) from None
        seen = "the pattern ends too soon" if at_end else f"unexpected {_word_at(text, offset)!r}"
        raise PatternError(seen + _expected(error, grammar), text, offset) from None
    if sum(1 for _ in tree.iter_subtrees()) > MAX_PARTS:
        raise PatternError(f"a pattern may have at most {MAX_PARTS} parts", text, 0)
    try:
        return builder.transform(tree)
    except VisitError as error:
        raise error.orig_exc from None


def mistake(problem: str, text: str, token: Token) -> PatternError:
    return PatternError(problem, text, token.start_pos or 0)


def regex_label(key: str, regex: str, caseless: bool, text: str, token: Token) -> Pattern:
    """Return a test by a regular expression; a mere list of words gets a quicker one."""
    if re.fullmatch(r"[\w' |-]*", regex):
        words = tuple((regex.lower() if caseless else regex).split("|"))
        return Label(LabelTest(key, words, "caseless" if caseless else "exact"))
    try:
        with warnings.catch_warnings(action="error", category=FutureWarning):
            return Label(LabelTest(key, re.compile(regex, re.IGNORECASE if caseless else 0)))
    except FutureWarning:
        raise mistake("a class such as [[:alpha:]] is not supported", text, token) from None
    except (re.error, OverflowError, RecursionError) as error:
        raise mistake(f"{token} is no regular expression ({error})", text, token) from None


@cache
def _parser(grammar: str) -> Lark:
    return Lark(grammar, parser="lalr", maybe_placeholders=True)


def _word_at(text: str, offset: int) -> str:
    return re.split(r"(?<=\w)\W|\s", text[offset : offset + 20], maxsplit=1)[0] or text[offset]


def _expected(error: UnexpectedInput, grammar: str) -> str:
    names = getattr(error, "accepts", None) or getattr(error, "allowed", None) or ()
    terminals = (_parser(grammar).get_terminal(name) for name in names if name != "$END")
    shown = sorted(
        repr(t.pattern.value) if t.pattern.type == "str" else t.name.lower().replace("_", " ")
        for t in terminals
    )
    return f"; expected {' or '.join(shown)}" if shown else ""
