"""Telling from a parse's relation names which annotation scheme it follows."""

import re
from collections.abc import Mapping

_UD_COMMON = """
    acl advcl advmod amod appos aux case cc ccomp compound conj cop csubj dep det discourse
    dislocated expl goeswith iobj list mark nmod nsubj nummod parataxis reparandum vocative xcomp
"""
_TIGER = """
    ac adc ag ams app avc cc cd cj cm cp cvc da dep dm ep ju mnr mo ng nk nmc oa oa2 oc og op par
    pd pg ph pm pnc rc re rs sb sbp sp svp uc vo
"""
# Where several schemes fit equally well, the first one is taken.
_LABELS = {
    "ud": f"{_UD_COMMON} clf fixed flat obj obl orphan",
    "ud1": f"{_UD_COMMON} auxpass csubjpass dobj foreign mwe name neg nsubjpass remnant",
    "stanford": f"""{_UD_COMMON} abbrev acomp agent attr auxpass complm csubjpass dative dobj
        infmod intj meta mwe neg nn npadvmod nsubjpass num number oprd partmod pcomp pobj poss
        possessive preconj predet prep prt purpcl quantmod rcmod relcl tmod vmod""",
    "alpino": """app body cmp cnj crd det dlink dp hd hdf ld me mod mwp nucl obcomp obj1 obj2 pc
        pobj1 predc predm rhd sat se su sup svp tag vc whd""",
    "sud": """appos cc comp compound conj det discourse dislocated flat goeswith list mod orphan
        parataxis reparandum subj udep unk vocative""",
    "tiger": _TIGER + _TIGER.upper(),
}
LABELS = {scheme: frozenset(labels.split()) for scheme, labels in _LABELS.items()}
_IN_EVERY_SCHEME = {"root", "ROOT", "punct", "--"}

TRANSLATED = ("stanford", "ud1")
USABLE = ("ud", "alpino", *TRANSLATED)
NAMES = {
    "sud": "Surface-Syntactic UD (SUD)",
    "tiger": "the TIGER scheme, as spaCy's German models do",
    "other": "a scheme that is not known",
}

# A second scheme needs this many labels of its own, so that a slip does not count as one.
_MIN_OWN_LABELS = 3
_MAX_UNKNOWN_SHARE = 0.2


def universal_part(label: str) -> str:
    """Return a relation without its subtype: ``obl`` for ``obl:agent``."""
    return re.split("[:@]", label, maxsplit=1)[0]


def schemes_of(relations: Mapping[str, int]) -> list[str]:
    """Name the schemes that it takes to account for these counts, the main one first."""
    left: dict[str, int] = {}
    for label, count in relations.items():
        if (name := universal_part(label)) not in _IN_EVERY_SCHEME:
            left[name] = left.get(name, 0) + count
    total, schemes = sum(left.values()), list[str]()
    while left:
        best = max(LABELS, key=lambda s: sum(left.get(name, 0) for name in LABELS[s]))
        own = LABELS[best].intersection(left)
        is_slip = len(own) < _MIN_OWN_LABELS and sum(map(left.__getitem__, own)) < total / 100
        if not own or is_slip:
            break
        schemes.append(best)
        left = {name: count for name, count in left.items() if name not in own}
    if sum(left.values()) > _MAX_UNKNOWN_SHARE * total:
        return ["other"]
    return schemes or ["ud"][: bool(relations)]
