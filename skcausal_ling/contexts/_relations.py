"""Levshina and Heylen's relations (their Tables 4 and 5) in the labels of Alpino and of UD 2.

The two schemes' labels do not clash, so one set of rules serves both.
"""

from functools import lru_cache

VERB_RELATIONS = (
    *("su", "sup", "obj1", "pobj1", "obj2", "se", "svp", "pc", "me", "ld", "ldPP", "adv", "advPP"),
    *("predm", "predc", "ccl", "cclof", "cvte", "cvom", "invaux", "invte", "invomte", "invaanhet"),
)
NOUN_RELATIONS = ("pmPP", "adj", "app", "cnj")
WITH_PREPOSITION = ("pc", "ldPP", "advPP", "pmPP")
# What stands in for a relation that only Alpino tells apart.
NEAREST = {"ld": "adv", "ldPP": "advPP", "pobj1": "sup"}

# The words that introduce a clause, under the Dutch word for their kind.
MARKERS = {
    "te": ("te", "to", "zu"),
    "om": ("om", "um"),
    "of": ("of", "whether", "if", "ob", "si"),
    "aan": ("aan",),
}

_LABELS = {
    "su": "su nsubj csubj",
    "sup": "sup expl",
    "obj1": "obj1 obj nsubj:pass csubj:pass",
    "pobj1": "pobj1",
    "obj2": "obj2 iobj",
    "se": "se expl:pv",
    "svp": "svp compound:prt",
    "pc": "pc obl:arg",
    "me": "me",
    "adv": "advmod",
    "predm": "predm",
    "predc": "predc",
    "invaux": "aux",
}
# The commonest labels that have no name in the paper.
UNNAMED = ("punct", "det", "case", "mark", "cc", "cop", "flat", "fixed", "mwp", "parataxis")
_RELATION_OF = {label: name for name, labels in _LABELS.items() for label in labels.split()}


@lru_cache(maxsize=2**14)
def classify(
    label: str, preposition: bool, marker: str | None, head: str, dependent: str
) -> tuple[str, str]:
    """Name a link as seen from its head, and as seen from its dependent; "" for no name.

    ``marker`` is a key of ``MARKERS``, "other" or None. ``head`` and ``dependent`` are "verb",
    "noun", "adjective" or "other".
    """
    kind = label.partition(":")[0]
    if kind in ("cnj", "conj"):
        return ("cnj", "cnj") if head == dependent else ("", "")
    if head == "noun":
        return _of_noun(kind, preposition, marker, dependent), ""
    if head != "verb" or (kind == "aux" and dependent != "verb"):
        return "", ""
    if kind in ("vc", "xcomp", "ccomp"):
        return _of_complement(kind, marker, dependent)
    return _RELATION_OF.get(label) or _of_verb(kind, preposition, marker, dependent), ""


def _of_noun(kind: str, preposition: bool, marker: str | None, dependent: str) -> str:
    if kind in ("app", "appos"):
        return "app"
    if preposition:
        return "pmPP" if kind in ("mod", "nmod") else ""
    attributive = kind == "mod" and marker is None and dependent in ("adjective", "verb")
    return "adj" if attributive or kind == "amod" else ""


def _of_verb(kind: str, preposition: bool, marker: str | None, dependent: str) -> str:
    if kind == "ld":
        return "ldPP" if preposition else "ld"
    if kind in ("mod", "advcl") and marker is not None:
        return "cvom" if marker == "om" or (marker, kind) == ("te", "advcl") else ""
    if kind == "advcl":
        return "predm" if dependent == "adjective" else ""
    if kind in ("mod", "obl", "nmod"):
        return "advPP" if preposition else "me" if kind in ("obl", "nmod") else "adv"
    return _RELATION_OF.get(kind, "")


def _of_complement(kind: str, marker: str | None, dependent: str) -> tuple[str, str]:
    if kind == "xcomp" and dependent != "verb" and marker != "te":
        return "predc", ""
    if marker is None and dependent == "verb" and kind != "ccomp":
        return "", "invaux"
    return {
        "te": ("cvte", "invte"),
        "om": ("cvom", "invomte"),
        "aan": ("", "invaanhet"),
        "of": ("cclof", ""),
    }.get(marker or "", ("ccl", ""))
