"""Reading a request in the syntax of Grew-match."""

import re
from collections.abc import Collection
from functools import reduce
from operator import and_, or_
from typing import Any, NamedTuple

from lark import Token, Transformer, v_args

from skcausal_ling.constructions._errors import PatternError
from skcausal_ling.constructions._labels import LabelTest
from skcausal_ling.constructions._pattern import Label, Node, Pattern
from skcausal_ling.constructions._requests import (
    Agreement,
    Block,
    Distance,
    Dominance,
    Edge,
    Request,
)
from skcausal_ling.constructions._syntax import mistake, parse, regex_label

_GRAMMAR = r"""
start: block+
block: PATTERN_OR_WITH_OR_WITHOUT "{" (_clause | ";")* "}"
_clause: node | edge | order | dominance | distance | comparison

node: NAME features ("|" features)*
features: "[" (feature ("," feature)* ","?)? "]"
feature: NAME -> defined
    | "!" NAME -> undefined
    | NAME EQUALS_SIGN values -> valued
values: (VALUE | QUOTED_VALUE) ("|" (VALUE | QUOTED_VALUE))* | REGEX | STAR

edge: (NAME | STAR) relation (NAME | STAR)
    | NAME ":" NAME relation NAME -> named_edge
relation: "->" -> any_relation
    | "-[" [NOT] [MAIN_PART] (RELATION ("|" RELATION)* | REGEX) "]->"

order: NAME ORDER_SIGN NAME
dominance: NAME "->>" NAME
distance: MEASURE NAME "," NAME ")" COMPARISON_SIGN NUMBER
comparison: FIELD EQUALS_SIGN (FIELD | values)

PATTERN_OR_WITH_OR_WITHOUT: /(pattern|without|with)\b/
MEASURE.2: /(length|delta)\s*\(/
FIELD.2: /[^\W\d]\w*\.\w+/
REGEX.2: /re"(\\.|[^"\\\n])*"/ | /\/(\\.|[^\/\\\n])+\/i?/
MAIN_PART.2: /1\s*=/
NAME: /[^\W\d]\w*/
VALUE: /\w+(-\w+)*/
QUOTED_VALUE: /"(\\.|[^"\\\n])*"/
RELATION: /\w[\w:@]*/
EQUALS_SIGN: "=" | "<>"
ORDER_SIGN: "<<" | ">>" | "<" | ">"
COMPARISON_SIGN: "<=" | ">=" | "=" | "<" | ">"
NUMBER: /-?[0-9]{1,6}/
NOT: "^"
STAR: "*"
%ignore /\s+|%[^\n]*/
"""
_UNSUPPORTED = {
    "A 'global' block": r"\bglobal\b",
    "A 'commands' block": r"\bcommands\b",
    "A node with '$', which may share its word,": r"\w+\$",
    "A constraint on the positions of edges": r"><|\w+\s*<>\s*\w+\s*[;}\n]",
    "An edge feature other than '1='": r"-\[[^\]]*[=<!][^\]]*\]",
}
# What Grew makes up for each word, and a corpus does not hold.
_DERIVED = ("textform", "wordform")
_ORDERS = {"<": ("=", 1), "<<": (">", 0), ">": ("=", -1), ">>": ("<", 0)}
_ANY = Node()


def parse_grew(text: str, slots: Collection[str] = ()) -> Pattern:
    """Return the pattern that a request describes. It may refer to ``slots`` as to its nodes."""
    return parse(text, _GRAMMAR, _Builder(text, slots), _UNSUPPORTED)


class _Closed(NamedTuple):
    """A block, the nodes that it declares, and those that its constraints mention."""

    kind: str
    block: Block
    declared: set[str]
    mentions: list[Token]


@v_args(inline=True)
class _Builder(Transformer):
    """Turns each rule of the grammar into its value. A clause is added to the open block."""

    def __init__(self, text: str, slots: Collection[str]) -> None:
        super().__init__()
        self.text, self.slots, self.open = text, slots, Block()
        self.declared: set[str] = set()
        self.mentions: list[Token] = []
        self.edge_names: set[str] = set()

    def start(self, *blocks: _Closed) -> Request:
        pattern, known = Block(), set(self.slots)
        for block in (each.block for each in blocks if each.kind == "pattern"):
            for name, conditions in block.nodes.items():
                pattern.nodes.setdefault(name, []).extend(conditions)
            pattern.edges += block.edges
            pattern.constraints += block.constraints
        known.update(*(each.declared for each in blocks if each.kind == "pattern"))
        for each in blocks:
            for name in each.mentions:
                if name in self.edge_names:
                    raise mistake("A constraint on an edge is not supported", self.text, name)
                if name not in known | each.declared:
                    raise mistake(f"no node is named {name}", self.text, name)
        if not known:
            raise PatternError("a request needs a 'pattern' block with a node", self.text, 0)
        filters = [(each.block, each.kind == "with") for each in blocks if each.kind != "pattern"]
        return Request(self.text, pattern, filters)

    def block(self, kind: Token, *_: None) -> _Closed:
        closed = _Closed(str(kind), self.open, self.declared, self.mentions)
        self.open, self.declared, self.mentions = Block(), set(), []
        return closed

    def node(self, name: Token, *alternatives: Pattern) -> None:
        self._declare(name).append(reduce(or_, alternatives))

    def features(self, *conditions: Pattern) -> Pattern:
        return reduce(and_, conditions, _ANY)

    def defined(self, key: Token) -> Pattern:
        return ~self.undefined(key)

    def undefined(self, key: Token) -> Pattern:
        return Label(LabelTest(self._key(key), ("",)))

    def valued(self, key: Token, sign: Token, values: list[Token]) -> Pattern:
        column, first = self._key(key), values[0]
        if first.type == "STAR":
            listed: Pattern = _ANY
        elif first.type == "REGEX":
            listed = self._regex(column, first)
        else:
            plain = (v if v.type == "VALUE" else re.sub(r"\\(.)", r"\1", v[1:-1]) for v in values)
            listed = Label(LabelTest(column, tuple(map(str, plain))))
        return (listed if sign == "=" else ~listed) & self.defined(key)

    def values(self, *tokens: Token) -> list[Token]:
        return list(tokens)

    def edge(self, head: Token, label: Pattern, dependent: Token) -> None:
        if head == "*" == dependent:
            raise mistake("an edge needs a node at one end", self.text, head)
        if head == "*":
            self._declare(dependent).append(label)
        elif dependent == "*":
            self._declare(head).append(Node(dependents=[label]))
        elif isinstance(label, Label) and label.test.wanted == ("root",):
            problem = "The anchor node is not supported; write * -[root]-> X"
            raise mistake(problem, self.text, head)
        else:
            self._declare(head)
            self._declare(dependent)
            self.open.edges.append(Edge(str(head), str(dependent), label))

    def named_edge(self, name: Token, *edge: Any) -> None:
        self.edge_names.add(str(name))
        self.edge(*edge)

    def any_relation(self) -> Pattern:
        return _ANY

    def relation(self, negated: Token | None, main_part: Token | None, *names: Token) -> Pattern:
        if names[0].type == "REGEX":
            label = self._regex("deprel", names[0])
        elif enhanced := [name for name in names if name.startswith("E:")]:
            raise mistake("An enhanced dependency is not supported", self.text, enhanced[0])
        else:
            label = Label(LabelTest("deprel", tuple(map(str, names))))
            if main_part:
                label |= Label(LabelTest("deprel", re.compile(f"({'|'.join(names)})[:@].*")))
        return ~label if negated else label

    def order(self, first: Token, sign: Token, second: Token) -> None:
        self._mention(first, second)
        self.open.constraints.append(Distance(str(first), str(second), *_ORDERS[sign]))

    def dominance(self, first: Token, second: Token) -> None:
        self._declare(first)
        self._declare(second)
        self.open.constraints.append(Dominance(str(first), str(second)))

    def distance(self, measure: Token, first: Token, second: Token, sign: Token, n: Token) -> None:
        signed = measure.startswith("delta")
        self._mention(first, second)
        self.open.constraints.append(Distance(str(first), str(second), str(sign), int(n), signed))

    def comparison(self, field: Token, sign: Token, other: Token | list[Token]) -> None:
        name, key = _split(field)
        self._mention(name)
        if isinstance(other, list):
            self.open.nodes[name].append(self.valued(key, sign, other))
            return
        other_name, other_key = _split(other)
        self._mention(other_name)
        self.open.nodes[name].append(self.defined(key))
        self.open.nodes[other_name].append(self.defined(other_key))
        keys = self._key(key), self._key(other_key)
        self.open.constraints.append(Agreement(str(name), str(other_name), keys, sign == "="))

    def _declare(self, name: Token) -> list[Pattern]:
        self.declared.add(str(name))
        return self.open.nodes.setdefault(str(name), [])

    def _mention(self, *names: Token) -> None:
        for name in names:
            self.open.nodes.setdefault(str(name), [])
        self.mentions += names

    def _key(self, key: Token) -> str:
        if key in _DERIVED:
            raise mistake(f"The feature {key} is not supported; use form", self.text, key)
        return re.sub(r"(?<=\w)__(\w+)$", r"[\1]", str(key))  # Number__psor is Number[psor].

    def _regex(self, column: str, token: Token) -> Pattern:
        if token.startswith("re"):  # OCaml's syntax, which writes \( \| \) for ( | ).
            regex = re.sub(r"\\([(|)])|(\\.)", lambda found: found[1] or found[2], token[3:-1])
        else:
            regex = token[1:].rpartition("/")[0]
        return regex_label(column, regex, token.endswith("i"), self.text, token)


def _split(field: Token) -> tuple[Token, Token]:
    """Split X.lemma into two tokens, which both point to where it stands."""
    name, _, key = field.partition(".")
    return field.update(value=name), field.update(value=key)
