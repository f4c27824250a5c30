"""English complement clauses with and without *that*, in Universal Dependencies."""

import re
from collections.abc import Sequence

import pandas as pd

from skcausal_ling.constructions._occurrences import find_by_recipe
from skcausal_ling.constructions._pattern import Node
from skcausal_ling.constructions._phrases import FREE_RELATIVE, WH_WORD
from skcausal_ling.constructions._registry import Recipe
from skcausal_ling.constructions._search import Condition
from skcausal_ling.constructions._sequences import followed_by
from skcausal_ling.corpus import Corpus

SUBJECT = Node(relation=re.compile("[nc]subj.*|expl"))
AUXILIARY = Node(relation=["aux", "aux:pass", "cop"])
BREAK = Node(form=re.compile("[,:;\"“”'‘’`–—-]+"))
# Verbs whose clause is a bare infinitive, a participle or a question, never a statement.
NO_STATEMENT = [
    "ask",
    "get",
    "have",
    "help",
    "keep",
    "let",
    "like",
    "make",
    "need",
    "want",
    "watch",
]


def find_complementizers(
    corpus: Corpus,
    *,
    near_misses: bool = False,
    metadata: Sequence[str] = (),
    columns: Sequence[str] = (),
) -> pd.DataFrame:
    """Find English clauses with *that* (*I think that she left*) and without (*I think she left*).

    The clause must be a finite statement that follows its verb. Questions and direct speech are
    left out, as is a verb that is set off by a comma (*you know, she left*).

    Parameters
    ----------
    corpus : Corpus
        Parsed English, or the path of such a corpus.
    near_misses : bool, default=False
        Return the candidates that were left out instead, each with its ``reason``.
    metadata : list of str, default=()
        Sentence or document metadata to add as columns.
    columns : list of str, default=()
        Values in FEATS or MISC to add as columns, such as ``"verb.Tense"``.

    Returns
    -------
    DataFrame
        As from :func:`find_occurrences`. ``construction`` is ``"that"`` or ``"zero"``. The slots
        are ``verb`` (*think*), the clause's ``subject`` (*she*), the rest of the ``clause``
        (*left*), and the verb's own subject, ``matrix_subject`` (*I*), if it has one.

    References
    ----------
    Jaeger, T. F. (2010). Redundancy and reduction: speakers manage syntactic information
    density. *Cognitive Psychology* 61, 23-62.

    Examples
    --------
    >>> from skcausal_ling import Corpus
    >>> corpus = Corpus.from_string(
    ...     "1\\tSay\\tsay\\tVERB\\t_\\t_\\t0\\troot\\t_\\t_\\n"
    ...     "2\\tAnn\\tAnn\\tPROPN\\t_\\t_\\t3\\tnsubj\\t_\\t_\\n"
    ...     "3\\tleft\\tleave\\tVERB\\t_\\t_\\t1\\tccomp\\t_\\t_\\n"
    ... )
    >>> find_complementizers(corpus)[["construction", "verb", "subject", "clause"]]
      construction verb subject clause
    0         zero  say     Ann  leave
    """
    parts = {"that": [Node(relation="mark", lemma="that")], "zero": []}
    constructions = {
        label: Node(
            "verb",
            tag="VERB",
            dependents=[
                Node(
                    "clause",
                    relation="ccomp",
                    dependents=that,
                    optional=[Node("subject") & SUBJECT],
                )
            ],
            optional=[Node("matrix_subject", relation=["nsubj", "nsubj:pass"])],
        )
        for label, that in parts.items()
    }
    return find_by_recipe(
        corpus,
        "find_complementizers",
        constructions,
        phrases=["subject", "matrix_subject"],
        clauses=["clause"],
        exclude=_no_choice(),
        near_misses=near_misses,
        metadata=metadata,
        columns=columns,
    )


def _no_choice() -> dict[str, Condition]:
    that = Node(relation="mark", lemma="that")
    zero = Node(forbidden=[that])
    wh_word = WH_WORD & ~FREE_RELATIVE
    wh_phrase = wh_word
    for _ in range(3):  # "how", "how many", "how many books", "of how many books"
        part = Node(relation=re.compile("(nsubj|obj|obl|advmod|amod|det|nmod|xcomp).*"))
        wh_phrase = wh_word | Node(dependents=[part & wh_phrase])
    not_finite = Node(feature=["VerbForm=Inf", "VerbForm=Part", "VerbForm=Ger"]) | ~Node(
        tag=["VERB", "AUX"]
    )
    inverted = Node(
        dependents=[Node("auxiliary") & AUXILIARY, Node("subject") & SUBJECT],
        forbidden=[Node(relation="expl")],
        order=["auxiliary", "subject"],
    )
    clause, subject = Node("clause", relation="ccomp"), Node("subject") & SUBJECT
    opener = Node("opener", form=[":", '"', "“"])
    return {
        "clause before the verb": ~Node("verb", dependents=[clause], order=["verb", "clause"]),
        "no subject": {"clause": Node(forbidden=[SUBJECT])},
        "other conjunction": {"clause": zero & Node(dependents=[Node(relation="mark")])},
        "question": {"clause": zero & (wh_phrase | inverted)},
        "not finite": {"clause": zero & not_finite & Node(forbidden=[AUXILIARY])},
        "verb takes no statement": {"verb": Node(lemma=NO_STATEMENT), "clause": zero},
        "direct speech or aside": followed_by(BREAK)
        | followed_by(Node(tag="PRON", relation="iobj"), BREAK)
        | Node("verb", dependents=[opener, clause], order=["verb", "opener", "clause"])
        | Node(
            dependents=[clause & Node(dependents=[opener, subject], order=["opener", "subject"])]
        ),
    }


RECIPE = Recipe(
    "English I think that she left, or I think she left",
    find_complementizers,
    labels=("that", "zero"),
    slots=("matrix_subject", "verb", "subject", "clause"),
)
