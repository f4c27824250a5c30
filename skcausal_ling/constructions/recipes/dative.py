"""The English dative alternation, in Universal Dependencies."""

from collections.abc import Collection, Sequence
from functools import reduce
from operator import or_

import pandas as pd

from skcausal_ling.constructions._occurrences import find_by_recipe
from skcausal_ling.constructions._pattern import Node
from skcausal_ling.constructions._phrases import FREE_RELATIVE
from skcausal_ling.constructions._registry import Recipe
from skcausal_ling.constructions._search import Condition
from skcausal_ling.constructions._words import DATIVE_IDIOMS, DATIVE_VERBS, PLACES
from skcausal_ling.corpus import Corpus


def find_datives(
    corpus: Corpus,
    *,
    verbs: Collection[str] = DATIVE_VERBS,
    near_misses: bool = False,
    metadata: Sequence[str] = (),
    columns: Sequence[str] = (),
) -> pd.DataFrame:
    """Find English double objects (*give Mary the book*) and *to*-datives (*give it to Mary*).

    Both the theme and the recipient must follow an active verb, since only there does the
    speaker have the choice. Idioms (*give rise to*) and clauses as themes are left out too.

    Parameters
    ----------
    corpus : Corpus
        English in Universal Dependencies, or the path of such a corpus.
    verbs : list of str, default=DATIVE_VERBS
        The verbs that alternate. The trees do not tell a recipient from a goal (*drive it to
        Paris*), so the list decides, for both constructions alike.
    near_misses : bool, default=False
        Return the candidates that were left out instead, each with its ``reason``.
    metadata : list of str, default=()
        Sentence or document metadata to add as columns, such as ``"speaker_role"``.
    columns : list of str, default=()
        Values in FEATS or MISC to add as columns, such as ``"theme.Number"``.

    Returns
    -------
    DataFrame
        As from :func:`find_occurrences`. ``construction`` is ``"DO"`` or ``"PD"``, and the slots
        are ``verb``, ``recipient`` and ``theme``. The recipient's phrase and length omit *to*.

    Examples
    --------
    >>> from skcausal_ling import Corpus, find_datives
    >>> corpus = Corpus.from_string(
    ...     "1\\tGive\\tgive\\tVERB\\t_\\t_\\t0\\troot\\t_\\t_\\n"
    ...     "2\\tit\\tit\\tPRON\\t_\\t_\\t1\\tobj\\t_\\t_\\n"
    ...     "3\\tto\\tto\\tADP\\t_\\t_\\t4\\tcase\\t_\\t_\\n"
    ...     "4\\tMary\\tMary\\tPROPN\\t_\\t_\\t1\\tobl\\t_\\t_\\n"
    ... )
    >>> find_datives(corpus)[["construction", "verb", "theme", "recipient", "recipient_length"]]
      construction  verb theme recipient  recipient_length
    0           PD  give    it      Mary                 1
    """
    to = Node(relation="case", lemma="to")
    bare = Node("recipient", relation="iobj", forbidden=[to])
    with_to = Node("recipient", relation=["obl", "obl:arg", "iobj"], dependents=[to])
    theme = Node("theme", relation="obj")
    either = Node("object") & (theme | bare | with_to)
    alternating = Node(lemma=verbs)
    # Among the near misses, double objects of any verb show what the list lacks.
    ditransitive = Node() if near_misses else alternating
    constructions = {
        "DO": ditransitive & Node("verb", dependents=[bare], optional=[theme]),
        "PD": alternating & Node("verb", dependents=[with_to], optional=[theme]),
    }
    idioms = (
        Node(lemma=verb, dependents=[Node(relation="obj", lemma=themes.split())])
        for verb, themes in DATIVE_IDIOMS.items()
    )
    exclude: dict[str, Condition] = {
        "passive": Node(dependents=[Node(relation=["aux:pass", "nsubj:pass"])]),
        "no theme": Node(forbidden=[Node(relation="obj")]),
        "verb not listed": ~alternating,
        "theme or recipient before the verb": Node(
            "verb", dependents=[either], order=["object", "verb"]
        ),
        "to-phrase is a place": {"recipient": Node(lemma=PLACES, dependents=[to])},
        "theme is a clause": {"theme": FREE_RELATIVE | Node(tag=["VERB", "AUX"])},
        "idiom": reduce(or_, idioms),
    }
    return find_by_recipe(
        corpus,
        "find_datives",
        constructions,
        phrases=["recipient", "theme"],
        exclude=exclude,
        near_misses=near_misses,
        metadata=metadata,
        columns=columns,
    )


RECIPE = Recipe(
    "English give Ann tea, or give tea to Ann",
    find_datives,
    labels=("DO", "PD"),
    slots=("verb", "recipient", "theme"),
    movable=("recipient", "theme"),
)
