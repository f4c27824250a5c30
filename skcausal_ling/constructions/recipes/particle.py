"""English particle placement, in Universal Dependencies."""

import re
from collections.abc import Sequence
from functools import reduce
from operator import or_

import pandas as pd

from skcausal_ling.constructions._occurrences import find_by_recipe
from skcausal_ling.constructions._pattern import Node
from skcausal_ling.constructions._phrases import FREE_RELATIVE
from skcausal_ling.constructions._registry import Recipe
from skcausal_ling.constructions._search import Condition
from skcausal_ling.constructions._words import ADVERBIAL_PARTICLES, PARTICLE_IDIOMS
from skcausal_ling.corpus import Corpus

PERSONAL_PRONOUN = Node(
    form=["me", "you", "u", "ya", "him", "her", "it", "us", "them", "em", "'em"]
)
REFLEXIVE = Node(tag="PRON", form=re.compile(".*sel(f|ves)"))


def find_particles(
    corpus: Corpus,
    *,
    near_misses: bool = False,
    metadata: Sequence[str] = (),
    columns: Sequence[str] = (),
) -> pd.DataFrame:
    """Find English particle verbs, joined (*pick up the box*) and split (*pick the box up*).

    A personal pronoun always precedes the particle, and a modified particle (*right up*) always
    follows the object. Both are left out, since the speaker has no choice.

    Parameters
    ----------
    corpus : Corpus
        Parsed English, or the path of such a corpus.
    near_misses : bool, default=False
        Return the candidates that were left out instead, each with its ``reason``.
    metadata : list of str, default=()
        Sentence or document metadata to add as columns.
    columns : list of str, default=()
        Values in FEATS or MISC to add as columns, such as ``"object.Number"``.

    Returns
    -------
    DataFrame
        As from :func:`find_occurrences`. ``construction`` is ``"joined"`` or ``"split"``, and the
        slots are ``verb``, ``particle`` and ``object``.

    References
    ----------
    Gries, S. Th. (2003). *Multifactorial Analysis in Corpus Linguistics: A Study of Particle
    Placement*. Continuum.

    Examples
    --------
    >>> from skcausal_ling import Corpus
    >>> corpus = Corpus.from_string(
    ...     "1\\tPick\\tpick\\tVERB\\t_\\t_\\t0\\troot\\t_\\t_\\n"
    ...     "2\\tAnn\\tAnn\\tPROPN\\t_\\t_\\t1\\tobj\\t_\\t_\\n"
    ...     "3\\tup\\tup\\tADP\\t_\\t_\\t1\\tcompound:prt\\t_\\t_\\n"
    ... )
    >>> find_particles(corpus)[["construction", "verb", "particle", "object"]]
      construction  verb particle object
    0        split  pick       up    Ann
    """
    parts = [
        Node("particle")
        & (Node(relation="compound:prt") | Node(relation="advmod", lemma=ADVERBIAL_PARTICLES)),
        Node("object", relation="obj"),
    ]
    idioms = (
        Node(lemma=verb, dependents=[Node(relation="obj", lemma=objects.split())])
        for verb, objects in PARTICLE_IDIOMS.items()
    )
    exclude: dict[str, Condition] = {
        "object or particle before the verb": ~Node(
            "verb", dependents=parts, order=["verb", "object"]
        )
        | ~Node("verb", dependents=parts, order=["verb", "particle"]),
        "object is a personal pronoun": {
            "object": (PERSONAL_PRONOUN | REFLEXIVE) & Node(forbidden=[Node(relation="conj")])
        },
        "object is a clause": {"object": FREE_RELATIVE | Node(tag=["VERB", "AUX"])},
        "particle has dependents": {"particle": Node(dependents=[~Node(relation="punct")])},
        "idiom": reduce(or_, idioms),
    }
    return find_by_recipe(
        corpus,
        "find_particles",
        {
            "joined": Node("verb", tag="VERB", dependents=parts, order=["particle", "object"]),
            "split": Node("verb", tag="VERB", dependents=parts, order=["object", "particle"]),
        },
        phrases=["object"],
        exclude=exclude,
        near_misses=near_misses,
        metadata=metadata,
        columns=columns,
    )


RECIPE = Recipe(
    "English pick up the box, or pick the box up",
    find_particles,
    labels=("joined", "split"),
    slots=("verb", "particle", "object"),
    movable=("particle", "object"),
)
