"""What the table says about a slot: its lemma, phrase, length, pronominality and definiteness."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skcausal_ling.constructions._pattern import Node, holds, match
from skcausal_ling.constructions._trees import Trees, join_words
from skcausal_ling.constructions._words import DEFINITE_DETERMINERS, INDEFINITE_PRONOUNS

PRONOMINAL = Node(tag=["PRON", "DET"])
_DETERMINER = ["det", "det:poss"]
_DEFINITE_MARKER = (
    Node(relation="nmod:poss")
    | Node(relation=_DETERMINER, feature=["Definite=Def", "PronType=Dem", "Poss=Yes"])
    | Node(relation=_DETERMINER, lemma=DEFINITE_DETERMINERS) & ~Node(feature="Definite=Ind")
    | Node(relation=_DETERMINER, tag="PROPN")
)
_INDEFINITE = Node(feature=["PronType=Ind", "PronType=Int", "PronType=Neg"])
DEFINITE = (
    Node(dependents=[_DEFINITE_MARKER])
    | Node(feature="Definite=Def")
    | Node(tag="PROPN", forbidden=[Node(relation="det")])
    | PRONOMINAL & ~(_INDEFINITE | Node(lemma=INDEFINITE_PRONOUNS))
)
_NAME = Node(tag="PROPN")
_REST_OF_NAME = Node(relation=["flat", "flat:name", "mwp"], head=_NAME)
_COORDINATION = Node(dependents=[Node("first", relation="cnj")])
_PREPOSITION = Node(relation="case")


def lemmas(trees: Trees, words: np.ndarray) -> pa.Array:
    """Return the lemmas in lower case, but names whole and as they are (*Van Hecke*)."""
    words = _cores(trees, words)
    owners, parts = trees.children(words)
    in_name = holds(_REST_OF_NAME, trees, parts)
    owners = np.append(np.arange(len(words)), owners[in_name])
    whole = join_words(trees.chunk["lemma"], owners, np.append(words, parts[in_name]), len(words))
    return pc.if_else(holds(_NAME, trees, words), whole, pc.utf8_lower(whole))


def describe(
    trees: Trees, words: np.ndarray, anchors: np.ndarray
) -> dict[str, pa.Array | np.ndarray]:
    """Describe the phrases that the words head, each in the construction around its anchor."""
    owners, members = _phrase_members(trees, words, anchors)
    cores = _cores(trees, words)
    return {
        "phrase": join_words(trees.chunk["form"], owners, members, len(words)),
        "length": np.bincount(owners, minlength=len(words)),
        "pronominal": holds(PRONOMINAL, trees, cores),
        "definite": holds(DEFINITE, trees, cores),
    }


def _cores(trees: Trees, words: np.ndarray) -> np.ndarray:
    """Let the first conjunct stand for a coordination in Alpino's scheme, as it does in UD."""
    found = match(_COORDINATION, trees, words)
    rows, first = np.unique(found.rows, return_index=True)
    cores = words.copy()
    cores[rows] = found["first"][first]
    return cores


def _phrase_members(
    trees: Trees, words: np.ndarray, anchors: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the words of each phrase, without punctuation.

    Its own preposition would give the construction away, and so would a relative clause that
    holds the construction. Both are left out.
    """
    owners, branches = trees.children(words)
    branch_of, members = trees.descendants(branches)
    around_anchor = branch_of[members == anchors[owners[branch_of]]]
    dropped = holds(_PREPOSITION, trees, branches)
    dropped[around_anchor] = True

    heads = trees.chunk.head[members]
    in_conjunct = heads == branches[branch_of]
    in_conjunct &= trees.chunk["deprel"].take(heads).isin(["conj"])
    keep = ~dropped[branch_of] & ~trees.chunk["deprel"].take(members).isin(["punct"])
    keep &= ~(in_conjunct & holds(_PREPOSITION, trees, members))
    return (
        np.append(np.arange(len(words)), owners[branch_of[keep]]),
        np.append(words, members[keep]),
    )
