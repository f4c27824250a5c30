"""Dutch causatives with *doen* and *laten*, in Universal Dependencies and in Alpino's scheme."""

import re
from collections.abc import Callable, Sequence
from functools import reduce
from itertools import starmap
from operator import or_

import pandas as pd

from skcausal_ling.constructions._occurrences import find_by_recipe
from skcausal_ling.constructions._pattern import Node, Pattern
from skcausal_ling.constructions._registry import Recipe
from skcausal_ling.constructions._search import Condition
from skcausal_ling.constructions._words import (
    DOEN,
    LATEN,
    MOTION_VERBS,
    OBJECT_CONTROL_VERBS,
    OBJECT_PRONOUNS,
    PARTICLES,
    PERCEPTION_VERBS,
)
from skcausal_ling.corpus import Corpus

# How many verbs up a causer or an antecedent is sought.
MAX_CHAIN = 4

# Each list has the UD names, then Alpino's. No name is in both schemes, so one pattern serves.
SUBJECT = ["nsubj", "nsubj:pass", "su"]
OBJECT = ["obj", "obj1", "se"]
INDIRECT_OBJECT = ["iobj", "obj2"]
PARTICLE = ["compound:prt", "svp"]
COMPLEMENT = ["xcomp", "ccomp", "compound:prt", "fixed", "vc", "svp", "mwp"]

INFINITIVE = (
    Node(feature="VerbForm=Inf")
    | Node(xpos=re.compile(r"WW[(|]inf.*"))
    # A plural present looks like an infinitive, and parsers confuse them.
    | Node(
        relation=["xcomp", "compound:prt"], feature="VerbForm=Fin", form=re.compile(".*(en|aan)")
    )
    # Without morphology, the ending must tell.
    | Node(relation="xcomp", tag="VERB", form=re.compile(".*(en|aan)"))
    & Node(feature=re.compile("(?!.*VerbForm).*"), xpos=re.compile("(?!WW[(|]).*"))
)
NOT_BARE = (
    Node(relation="body")
    | Node(dependents=[Node(relation="mark")])
    | Node(relation="ccomp", dependents=[Node(relation=["aux", "aux:pass"])])
)
BARE_INFINITIVE = INFINITIVE & ~NOT_BARE
REFLEXIVE = Node(lemma=["zich", "zichzelf"]) | Node(feature="Reflex=Yes")
# The first and second persons have no reflexive of their own: "ik laat me vallen".
SAME_PERSON = {"ik": "me mij", "we wij": "ons", "je jij ge gij u": "je u"}
LATE = Node(lemma="laat", tag=["ADJ", "ADV"])
ANYTHING = Node()


def find_causatives(
    corpus: Corpus,
    *,
    near_misses: bool = False,
    metadata: Sequence[str] = (),
    columns: Sequence[str] = (),
) -> pd.DataFrame:
    """Find Dutch causatives: *doen* or *laten* with a bare infinitive.

    A causer may be shared with a governing or coordinated verb, and a relative pronoun stands
    for its antecedent. The causee is the auxiliary's object or a phrase with *door* or *aan*. A
    reflexive pronoun is no causee, and sets ``reflexive`` instead.

    Parameters
    ----------
    corpus : Corpus
        Dutch in Universal Dependencies or in Alpino's scheme, or the path of such a corpus.
    near_misses : bool, default=False
        Return the candidates that were left out instead, each with its ``reason``: *laat staan*
        "let alone", *doen alsof* "pretend", *laten we* "let's", or an infinitive that is not bare.
    metadata : list of str, default=()
        Sentence or document metadata to add as columns.
    columns : list of str, default=()
        Values in FEATS or MISC to add as columns, such as ``"causer.Number"``.

    Returns
    -------
    DataFrame
        As from :func:`find_occurrences`. ``construction`` is ``"doen"`` or ``"laten"``, the slots
        are ``verb`` (the infinitive), ``causer`` and ``causee``, and the flags are ``negated``
        and ``reflexive``.

    Examples
    --------
    >>> from skcausal_ling import find_causatives
    >>> from skcausal_ling.datasets import make_corpus
    >>> corpus = make_corpus(n_occurrences=50, n_verbs=8, random_state=0).corpus
    >>> find_causatives(corpus)[["construction", "causer", "causee", "verb"]].head(3)
      construction causer causee       verb
    0        laten  slump  grimp  slesperen
    1        laten    zij  slulf  drankeren
    2        laten  blurt  snart  slalferen
    """
    verb = Node("verb")
    infinitive = _governs(verb & BARE_INFINITIVE) | _governs(
        verb & INFINITIVE | _has(Node("verb", relation="body") & INFINITIVE)
    )
    particle = _in_clause(
        Node("particle", relation=PARTICLE, lemma=PARTICLES, forbidden=[ANYTHING])
    )
    causer = _inherited(lambda relation: _filler("causer", relation), MAX_CHAIN)
    slots = infinitive & (particle | ANYTHING) & (causer | ANYTHING) & (_causee() | ANYTHING)
    table = find_by_recipe(
        corpus,
        "find_causatives",
        {"laten": Node(lemma=DOEN + LATEN) & ~LATE & slots},
        schemes=["ud", "alpino", "mixed"],
        phrases=["causer", "causee"],
        flags={
            "doen": Node(lemma=DOEN),
            "negated": _in_clause(Node(lemma=["niet", "nimmer", "nooit"])),
            "reflexive": _in_clause(REFLEXIVE) | _same_person(),
        },
        exclude=_decoys(),
        near_misses=near_misses,
        metadata=metadata,
        columns=columns,
    )
    # The two constructions differ in one word, so a single pass finds both.
    table.loc[table.pop("doen"), "construction"] = "doen"
    # Treebanks put a detached particle into the verb's lemma. Parsers often do not.
    particles, verbs = table.pop("particle").fillna(""), table["verb"]
    table["verb"] = verbs.where(verbs.str.startswith(tuple(PARTICLES)), particles + verbs)
    return table.drop(columns="particle_position")


RECIPE = Recipe(
    "Dutch doen or laten with an infinitive",
    find_causatives,
    labels=("doen", "laten"),
    slots=("causer", "causee", "verb"),
    masked=True,
)


def _has(dependent: Pattern) -> Pattern:
    return Node(dependents=[dependent])


def _governs(verb: Pattern) -> Pattern:
    """An auxiliary with this complement. In Alpino, a conjunction heads coordinated ones."""
    return _has(Node(relation=COMPLEMENT) & (verb | _has(Node(relation="cnj") & verb)))


def _of_infinitive(dependent: Pattern) -> Pattern:
    return _governs(BARE_INFINITIVE & _has(dependent))


def _in_clause(dependent: Pattern) -> Pattern:
    """An auxiliary that has this dependent, or whose infinitive has."""
    return _has(dependent) | _of_infinitive(dependent)


def _filler(name: str, relation: list[str]) -> Pattern:
    """A dependent fills the slot, unless it is a relative pronoun: then its antecedent does."""
    relative = Node(feature="PronType=Rel") | Node(lemma=["die", "hetwelk", "welk", "welke"])
    nominal = Node(name, tag=["ADJ", "NOUN", "NUM", "PRON", "PROPN"])
    in_ud = relative & Node(head=_in_relative_clause(Node(name), MAX_CHAIN))
    in_alpino = Node(tag="PRON", dependents=[Node(relation="body")], head=nominal)
    return Node(relation=relation) & (in_ud | in_alpino | Node(name))


def _in_relative_clause(antecedent: Pattern, depth: int) -> Pattern:
    top = Node(relation="acl:relcl", head=antecedent)
    if depth == 0:
        return top
    return top | Node(relation=COMPLEMENT, head=_in_relative_clause(antecedent, depth - 1))


def _inherited(subject: Callable[[list[str]], Pattern], depth: int) -> Pattern:
    """A verb's subject, or the one that it inherits. Alpino's trees already share theirs."""
    own = _has(subject(SUBJECT))
    if depth == 0:
        return own
    controller = Node(lemma=OBJECT_CONTROL_VERBS) & _has(subject(["obj", "iobj"]))
    return (
        own
        | Node(relation="xcomp", head=controller)
        | Node(relation=["xcomp", "conj"], head=_inherited(subject, depth - 1))
    )


def _same_person() -> Pattern:
    def pair(subjects: str, objects: str) -> Pattern:
        shared = _inherited(lambda relation: Node(relation=relation, form=subjects.split()), 1)
        return _in_clause(Node(relation=OBJECT + INDIRECT_OBJECT, form=objects.split())) & shared

    return reduce(or_, starmap(pair, SAME_PERSON.items()))


def _marked_causee(preposition: str) -> Pattern:
    oblique = _filler("causee", ["obl", "obl:agent", "obl:arg", "iobj"])
    in_ud = _has(Node(relation="case", lemma=preposition)) & oblique
    in_alpino = Node(relation=["mod", "obj2"], lemma=preposition) & _has(_filler("causee", OBJECT))
    return in_ud | in_alpino


def _causee() -> Pattern:
    direct = ~REFLEXIVE & _filler("causee", OBJECT)
    indirect = ~REFLEXIVE & _filler("causee", INDIRECT_OBJECT)
    agent = _marked_causee("door")
    by_agent = ~_governs(Node(lemma=MOTION_VERBS)) & (
        _of_infinitive(agent) | ~_has(direct) & _has(agent)
    )
    perceived = _of_infinitive(Node(relation=OBJECT)) | _in_clause(
        Node(relation=["ccomp", "vc"]) & ~BARE_INFINITIVE
    )
    perceiver = _governs(Node(lemma=PERCEPTION_VERBS)) & (
        _in_clause(_marked_causee("aan") | indirect)
        | _has(Node(form=OBJECT_PRONOUNS) & direct)
        | perceived & _has(direct)
        | ANYTHING
    )
    # Parsers often take the causee for the infinitive's subject.
    own_subject = _of_infinitive(~REFLEXIVE & _filler("causee", ["nsubj"]))
    return by_agent | _same_person() | perceiver | _has(indirect) | _has(direct) | own_subject


def _decoys() -> dict[str, Condition]:
    """What looks like a causative and is none."""
    loose = ["cc", "discourse", "intj", "mark", "parataxis", "punct", "vocative"]
    earlier = Node("earlier") & ~Node(relation=loose)
    first = ~Node("auxiliary", dependents=[earlier], order=["earlier", "auxiliary"])
    urging = Node(relation=SUBJECT, form=["ik", "we", "wij", "hij", "ze", "zij", "men"])
    us = Node(relation=[*SUBJECT, *OBJECT], form="ons")
    stand = Node("stand", form="staan")
    left_standing = Node(dependents=[Node("it", relation=OBJECT), stand], order=["it", "stand"])
    as_if = Node(lemma=["als", "alsof", "of"], relation=["mark", "vc"])
    return {
        "laat staan": Node(form="laat", dependents=[stand], forbidden=[Node(relation=SUBJECT)])
        & ~left_standing,
        "doen alsof": Node(lemma=DOEN) & ~_governs(BARE_INFINITIVE) & _governs(as_if | _has(as_if)),
        "infinitive is not bare": {"verb": NOT_BARE},
        "hortative": Node(form=["laat", "laten"])
        & first
        & (_has(urging) | _has(us) & ~_has(Node(relation=SUBJECT) & ~us)),
    }
