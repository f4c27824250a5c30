"""The English genitive alternation, in Universal Dependencies."""

import re
from collections.abc import Sequence

import pandas as pd

from skcausal_ling.constructions._occurrences import find_by_recipe
from skcausal_ling.constructions._pattern import Node
from skcausal_ling.constructions._registry import Recipe
from skcausal_ling.constructions._search import Condition
from skcausal_ling.constructions._words import (
    CONTENT_NOUNS,
    NAME_LIKE_NOUNS,
    NAMED_NOUNS,
    PEOPLE,
    QUANTITY_NOUNS,
    RELATIONAL_NOUNS,
)
from skcausal_ling.corpus import Corpus

CLITIC = Node(relation="case", form=re.compile("['’`]?s|['’]"))
OF = Node(relation="case", lemma="of")
DETERMINER = Node(relation=["det", "nmod:poss", "nummod"])
PLURAL = Node(feature="Number=Plur") | Node(xpos="NNS")
AGENT_NOUN = re.compile(".{3,}(er|or|ist|an|ant|[di]ent|ee)")
DAY = re.compile(r"\d+(st|nd|rd|th)|.*(teen|tie)th|morning|afternoon|evening|night")
ARTICLE = Node(relation="det", lemma="the")


def find_genitives(
    corpus: Corpus,
    *,
    near_misses: bool = False,
    metadata: Sequence[str] = (),
    columns: Sequence[str] = (),
) -> pd.DataFrame:
    """Find English *s*-genitives (*Ann's dog*) and *of*-genitives (*the dog of Ann*).

    Only those count that could be put the other way. An *s*-genitive is definite, so an
    *of*-genitive must begin with *the*; and the possessor must be a noun phrase that refers.

    Parameters
    ----------
    corpus : Corpus
        Parsed English, or the path of such a corpus.
    near_misses : bool, default=False
        Return the candidates that were left out instead, each with its ``reason``.
    metadata : list of str, default=()
        Sentence or document metadata to add as columns.
    columns : list of str, default=()
        Values in FEATS or MISC to add as columns, such as ``"possessor.Number"``.

    Returns
    -------
    DataFrame
        As from :func:`find_occurrences`. ``construction`` is ``"s"`` or ``"of"``, and the slots
        are ``possessor`` and ``possessum``. Their phrases omit *'s*, *of* and the possessum's
        *the*. The possessum is always definite, so no column says so.

    References
    ----------
    Rosenbach, A. (2014). English genitive variation: the state of the art. *English Language
    and Linguistics* 18, 215-262.

    Examples
    --------
    >>> from skcausal_ling import Corpus
    >>> corpus = Corpus.from_string(
    ...     "1\\tAnn\\tAnn\\tPROPN\\t_\\t_\\t3\\tnmod:poss\\t_\\t_\\n"
    ...     "2\\t's\\t's\\tPART\\t_\\t_\\t1\\tcase\\t_\\t_\\n"
    ...     "3\\tdog\\tdog\\tNOUN\\t_\\t_\\t0\\troot\\t_\\t_\\n"
    ... )
    >>> find_genitives(corpus)[["construction", "possessor", "possessum", "possessum_length"]]
      construction possessor possessum  possessum_length
    0            s       Ann       dog                 1
    """
    with_clitic = Node(dependents=[CLITIC]) | Node(dependents=[Node(dependents=[CLITIC])])
    before = Node("possessor", relation="nmod:poss") & with_clitic
    after = Node("possessor", relation="nmod", dependents=[OF])
    table = find_by_recipe(
        corpus,
        "find_genitives",
        {
            "s": Node("possessum", dependents=[before], order=["possessor", "possessum"]),
            "of": Node("possessum", dependents=[after], order=["possessum", "possessor"]),
        },
        phrases=["possessor", "possessum"],
        exclude=_not_interchangeable(),
        near_misses=near_misses,
        metadata=metadata,
        columns=columns,
    )
    return table.drop(columns="possessum_definite")


def _not_interchangeable() -> dict[str, Condition]:
    """A reason that both constructions can have holds for both, or it would sway the effects."""
    after_of = Node(relation="nmod")
    bare = Node(tag="NOUN", forbidden=[DETERMINER])
    counted = Node(dependents=[Node(lemma=["few", "many", "other", "several", "various"])])
    refers = Node(lemma=NAME_LIKE_NOUNS) | PLURAL & (
        Node(lemma=PEOPLE) | Node(lemma=AGENT_NOUN) | counted
    )
    locative = Node(relation="case", lemma=["at", "by", "for", "in", "on", "to"])
    possessor = Node(relation="nmod:poss") | after_of & Node(dependents=[OF])
    return {
        "possessum is no noun": ~Node(tag=["NOUN", "PROPN"]),
        "possessor is no noun": {"possessor": ~Node(tag=["NOUN", "PROPN"])},
        "double genitive": {"possessor": after_of & Node(dependents=[CLITIC])},
        "possessum without 'the'": {"possessor": after_of, "possessum": Node(forbidden=[ARTICLE])},
        "classifying": {
            "possessor": ~after_of,
            "possessum": Node(dependents=[Node(relation="det")]),
        },
        "name or title": Node(tag="PROPN"),
        "quantity or kind": Node(lemma=QUANTITY_NOUNS),
        "apposition": {
            "possessor": after_of & Node(tag="PROPN"),
            "possessum": Node(lemma=NAMED_NOUNS),
        },
        "date": {"possessor": after_of, "possessum": Node(lemma=DAY)},
        "content or object": {"possessor": after_of, "possessum": Node(lemma=CONTENT_NOUNS)},
        "set phrase": Node(
            lemma=RELATIONAL_NOUNS, dependents=[locative], forbidden=[Node(relation="amod")]
        ),
        "second of-phrase": Node(dependents=[possessor, after_of & Node(dependents=[OF])]),
        "possessor does not refer": {"possessor": bare & ~refers},
    }


RECIPE = Recipe(
    "English Ann's dog, or the dog of Ann",
    find_genitives,
    labels=("s", "of"),
    slots=("possessor", "possessum"),
    movable=("possessor", "possessum"),
)
