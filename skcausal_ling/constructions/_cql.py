"""Reading a sequence of words in CQL, the query language of CWB and Sketch Engine."""

import re
from functools import reduce
from operator import and_, or_

from lark import Token, Transformer, v_args

from skcausal_ling.constructions._errors import PatternError
from skcausal_ling.constructions._labels import LabelTest
from skcausal_ling.constructions._pattern import Label, Node, Pattern
from skcausal_ling.constructions._sequences import (
    Choice,
    Element,
    Repeat,
    Series,
    Word,
    WordSequence,
)
from skcausal_ling.constructions._syntax import mistake, parse, regex_label

_GRAMMAR = r"""
start: choice _WITHIN_SENTENCE? ";"?
?choice: series ("|" series)*
?series: repeat+
?repeat: unit | unit QUANTIFIER
?unit: word | "(" choice ")"
word: [LABEL] (bare | "[" any_of "]" | "[" anything "]")
anything:
bare: QUOTED_VALUE [FLAGS]
?any_of: all_of ("|" all_of)*
?all_of: condition ("&" condition)*
?condition: ATTRIBUTE EQUALS_SIGN QUOTED_VALUE [FLAGS] -> attribute
    | "!" condition -> negation
    | "(" any_of ")"

_WITHIN_SENTENCE.2: /within\s+(s\b|<s\s*\/>)/
LABEL: /[^\W\d]\w*\s*:(?!:)/
ATTRIBUTE: /[^\W\d]\w*/
EQUALS_SIGN: "!==" | "==" | "!=" | "="
QUOTED_VALUE: /"(\\.|[^"\\\n])*"/ | /'(\\.|[^'\\\n])*'/
FLAGS: /%[a-z]+/
QUANTIFIER: /[?*+]|\{\s*([0-9]{1,4}\s*(,\s*[0-9]{0,4})?|,\s*[0-9]{1,4})\s*\}/
%ignore /\s+/
"""
_UNSUPPORTED = {
    "A global constraint": r"::|(?<=[\]\"])\s*&\s*\w+\.\w+",
    "'within' anything but a sentence": r"\bwithin\b",
    "'containing'": r"\bcontaining\b",
    "'meet' or 'union'": r"\b(MU|meet|union)\b",
    "A structure tag": r"</?\w+[^>]*>",
    "The target mark '@'": r"@",
    "A numbered label (give it a name)": r"\d+:",
    "A macro": r"/\w+\[",
    "A word list or saved query": r"\$\w+",
    "'contains' or 'matches'": r"\b(contains|matches)\b",
    "A comparison between words": r"=\s*\w+\.\w+",
}
# Each attribute's column, and whether it ignores case. Any other is a column, or in FEATS or MISC.
_ATTRIBUTES = {"word": ("form", False), "lc": ("form", True), "lemma_lc": ("lemma", True)}
_QUANTIFIERS = {"?": "{0,1}", "*": "{0,}", "+": "{1,}"}


def parse_cql(text: str) -> Pattern:
    """Return the pattern that a query describes."""
    return parse(text, _GRAMMAR, _Builder(text), _UNSUPPORTED)


@v_args(inline=True)
class _Builder(Transformer):
    """Turns each rule of the grammar into its value."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self.text = text

    def start(self, element: Element) -> WordSequence:
        if element.openings()[1]:
            raise PatternError("every word is optional; one must be required", self.text, 0)
        return WordSequence(self.text, element)

    def choice(self, *parts: Element) -> Element:
        return Choice(list(parts))

    def series(self, *parts: Element) -> Element:
        return Series(list(parts))

    def repeat(self, part: Element, quantifier: Token) -> Element:
        bounds = [
            bound.strip() for bound in _QUANTIFIERS.get(quantifier, quantifier)[1:-1].split(",")
        ]
        least, most = int(bounds[0] or 0), int(bounds[-1]) if bounds[-1] else None
        if most is not None and most < least:
            raise mistake(f"{quantifier} has its greater number first", self.text, quantifier)
        return Repeat(part, least, most)

    def word(self, label: Token | None, condition: Pattern) -> Element:
        return Word(condition, label[:-1].strip() if label else None)

    def anything(self) -> Pattern:
        return Node()

    def bare(self, value: Token, flags: Token | None) -> Pattern:
        return self.attribute("word", "=", value, flags)

    def any_of(self, *conditions: Pattern) -> Pattern:
        return reduce(or_, conditions)

    def all_of(self, *conditions: Pattern) -> Pattern:
        return reduce(and_, conditions)

    def negation(self, condition: Pattern) -> Pattern:
        return ~condition

    def attribute(self, name: str, sign: str, value: Token, flags: Token | None) -> Pattern:
        if flags and (unknown := flags[1:].strip("cl")):
            raise mistake(f"The flag %{unknown[0]} is not supported", self.text, flags)
        column, caseless = _ATTRIBUTES.get(name, (str(name), False))
        regex = value[1:-1]
        if sign.endswith("==") or "l" in (flags or ""):
            regex = re.escape(re.sub(r"\\([\\\"'])", r"\1", regex))

        def test(column: str) -> Pattern:
            return regex_label(column, regex, caseless or "c" in (flags or ""), self.text, value)

        if name in ("tag", "pos"):  # The corpus's own tag, or else the universal one.
            found = test("xpos") | Label(LabelTest("xpos", ("",))) & test("upos")
        else:
            found = test(column)
        return ~found if sign.startswith("!") else found
