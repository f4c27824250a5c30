"""What the table says about a slot: its lemma, phrase, length, pronominality and definiteness.

None of it may depend on the construction. So a phrase leaves out the other slots and the words
that mark the construction, as well as whatever is not part of the phrase as a linguist counts it.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skcausal_ling.constructions._pattern import Node, holds, match
from skcausal_ling.constructions._trees import Trees, join_words
from skcausal_ling.constructions._words import DEFINITE_DETERMINERS, INDEFINITE_PRONOUNS, WH_WORDS

WH_WORD = Node(feature="PronType=Int") | Node(lemma=WH_WORDS)
# UD makes "what" the head of "what you made".
FREE_RELATIVE = WH_WORD & Node(dependents=[Node(relation=re.compile("acl.*|advcl:relcl"))])
PRONOMINAL = Node(tag=["PRON", "DET"]) & ~FREE_RELATIVE
_DETERMINER = ["det", "det:poss"]
_DEFINITE_MARKER = (
    Node(relation="nmod:poss")
    | Node(relation=_DETERMINER, feature=["Definite=Def", "PronType=Dem", "Poss=Yes"])
    | Node(relation=_DETERMINER, lemma=DEFINITE_DETERMINERS) & ~Node(feature="Definite=Ind")
    | Node(relation=_DETERMINER, tag="PROPN")
)
_INDEFINITE = Node(feature=["PronType=Ind", "PronType=Int", "PronType=Neg", "Definite=Ind"])
DEFINITE = (
    Node(dependents=[_DEFINITE_MARKER])
    | Node(feature="Definite=Def")
    | Node(tag="PROPN", forbidden=[Node(relation="det")])
    | PRONOMINAL & ~(_INDEFINITE | Node(lemma=INDEFINITE_PRONOUNS))
)
_MARKED_INDEFINITE = _INDEFINITE | Node(
    dependents=[Node(relation="det") & (_INDEFINITE | Node(lemma=["a", "an", "een"]))]
)
_NAME = Node(tag="PROPN")
_REST_OF_NAME = Node(relation=["flat", "flat:name", "mwp"], head=_NAME)
_COORDINATION = Node(dependents=[Node("first", relation="cnj")])

_MARKER = Node(relation=["case", "mark"])
_ARTICLE = Node(relation="det") & (Node(feature="Definite=Def") | Node(lemma=["the", "de", "het"]))
_POSSESSOR = Node(relation=re.compile("nmod.*"))
_FUNCTION_WORD = Node(relation=["case", "cop"])
_NOT_COUNTED = Node(relation=["punct", "discourse", "reparandum"]) | Node(tag=["PUNCT", "INTJ"])
_REPEATED_PREPOSITION = Node(relation="case", head=Node(relation="conj"))
# In UD a predicate noun heads its clause ("it is not Ann's dog, however").
_COPULA_OR_SUBJECT = Node(relation=re.compile("cop|[nc]subj.*"))
_OF_THE_CLAUSE = ~Node(head=Node(tag="VERB")) & (
    Node(relation=re.compile("(cop|[nc]subj|aux|expl|obl|advcl|dislocated)(:(?!relcl).*)?"))
    | Node(relation="advmod", head=Node(dependents=[_COPULA_OR_SUBJECT]))
    | Node(relation="conj") & (Node(tag=["VERB", "AUX"]) | Node(dependents=[_COPULA_OR_SUBJECT]))
)
_BESIDE = Node(relation=["cc", "parataxis", "vocative", "list"])
_SECOND_PHRASE = Node(relation=["conj", "appos"])


class Phrases(NamedTuple):
    """The ``words`` of several phrases, and the ``markers`` that were left out of them.

    Both are pairs of arrays: the number of a phrase, and a word. ``possessed`` tells for each
    phrase whether another slot is its possessor.
    """

    words: tuple[np.ndarray, np.ndarray]
    markers: tuple[np.ndarray, np.ndarray]
    possessed: np.ndarray


def lemmas(trees: Trees, words: np.ndarray) -> pa.Array:
    """Return the lemmas in lower case, but names whole and as they are (*Van Hecke*)."""
    words = cores(trees, words)
    owners, parts = trees.children(words)
    in_name = holds(_REST_OF_NAME, trees, parts)
    owners = np.append(np.arange(len(words)), owners[in_name])
    whole = join_words(trees.chunk["lemma"], owners, np.append(words, parts[in_name]), len(words))
    return pc.if_else(holds(_NAME, trees, words), whole, pc.utf8_lower(whole))


def describe(
    trees: Trees, words: np.ndarray, others: Iterable[np.ndarray], is_clause: bool
) -> dict[str, pa.Array | np.ndarray]:
    """Describe the phrases that the words head; see `phrases_of`.

    ``definite`` is missing where nothing marks it, and where a possessor that is another slot
    stands in the article's place. ``bare`` tells the first of these cases.
    """
    phrases = phrases_of(trees, words, others, is_clause)
    columns = {
        "phrase": join_words(trees.chunk["form"], *phrases.words, len(words)),
        "length": np.bincount(phrases.words[0], minlength=len(words)),
    }
    if is_clause:
        return columns
    heads = cores(trees, _content_heads(trees, words))
    definite = holds(DEFINITE, trees, heads)
    bare = ~definite & ~holds(_MARKED_INDEFINITE, trees, heads)
    return columns | {
        "pronominal": holds(PRONOMINAL, trees, heads),
        "definite": pa.array(definite, mask=bare | phrases.possessed),
        "bare": bare & ~phrases.possessed,
    }


def cores(trees: Trees, words: np.ndarray) -> np.ndarray:
    """Let the first conjunct stand for a coordination in Alpino's scheme, as it does in UD."""
    found = match(_COORDINATION, trees, words)
    rows, first = np.unique(found.rows, return_index=True)
    result = words.copy()
    result[rows] = found["first"][first]
    return result


def phrases_of(
    trees: Trees, words: np.ndarray, others: Iterable[np.ndarray], is_clause: bool
) -> Phrases:
    """Find the phrases that the words head, without the branches that hold the ``others``.

    Each array of ``others`` has a word of the same occurrence, or -1, for each of the words.
    """
    words = _content_heads(trees, words)
    owners, branches = trees.children(words)
    to_other = np.zeros(len(branches), dtype=bool)
    for other in others:
        to_other |= trees.branch_to(words, other)[owners] == branches
    possessed = np.zeros(len(words), dtype=bool)
    possessed[owners[to_other & holds(_POSSESSOR, trees, branches)]] = True

    # "Ann's dog and the cat" and "the dog of Ann and the cat" both have the possessum "dog".
    of_possessed = np.where(possessed[owners], branches, -1)
    is_marker = holds(_MARKER, trees, branches) | holds(_ARTICLE, trees, of_possessed)
    dropped = to_other | is_marker | holds(_SECOND_PHRASE, trees, of_possessed)
    dropped |= holds(_NOT_COUNTED | _BESIDE, trees, branches)
    if not is_clause:
        dropped |= holds(_OF_THE_CLAUSE, trees, branches)

    kept, kept_owners = branches[~dropped], owners[~dropped]
    branch_of, members = trees.descendants(kept, lambda below: ~holds(_NOT_COUNTED, trees, below))
    member_owners = kept_owners[branch_of]
    in_conjunct = np.where(trees.chunk.head[members] == kept[branch_of], members, -1)
    repeated = holds(_REPEATED_PREPOSITION, trees, in_conjunct)
    return Phrases(
        (
            np.append(np.arange(len(words)), member_owners[~repeated]),
            np.append(words, members[~repeated]),
        ),
        (
            np.append(owners[is_marker], member_owners[repeated]),
            np.append(branches[is_marker], members[repeated]),
        ),
        possessed,
    )


def _content_heads(trees: Trees, words: np.ndarray) -> np.ndarray:
    """Move up from a preposition or a copula, which other schemes than UD make a phrase's head."""
    above = trees.chunk.head[words]
    return np.where(holds(_FUNCTION_WORD, trees, words) & (above >= 0), above, words)
