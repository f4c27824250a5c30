"""Names that annotation schemes give to parts of speech and to relations."""

import re
from collections.abc import Mapping
from functools import lru_cache

# Each universal tag with its spellings in Penn and TreeTagger, STTS, CGN, and Alpino's own `pos`.
# The first match wins.
_TAGS = {
    "PUNCT": r"[^\w\s$#]+|SENT|-[LR][RSC]B-|HYPH|NFP|\$[.,(]|LET\b.*|punct",
    "PROPN": r"NNPS?|NPS?|NE|N[(|]eigen.*|SPEC[(|]deeleigen.*|name",
    "NOUN": r"NNS?|N|N[(|].*|noun",
    "AUX": r"MD|V[AM](FIN|INF|IMP|PP)",
    "VERB": r"V[BHV][DGNPZ]?|VV(FIN|INF|IMP|IZU|PP)|V|WW\b.*|verb",
    "ADJ": r"JJ[RS]?|ADJ[AD]|ADJ[(|].*|adj",
    "ADV": r"RB[RS]?|WRB|PRO?AV|PAV|PWAV|BW\b.*|adv|pp",
    "ADP": r"IN(/that)?|RP|APP(R|RART|O)|APZR|PTKVZ|VZ\b.*|prep",
    "DET": r"[PW]?DT|ART|P(D|I|ID|POS|REL|W)AT|LID\b.*|det",
    "PRON": r"(PRP|PP|WP)\$?|EX|PPER|PRF|P(D|I|POS|REL|W)S|VNW\b.*|pron",
    "CCONJ": r"CC|KON|KOKOM|VG[(|]neven.*|vg",
    "SCONJ": r"KOU[SI]|VG\b.*|comp|comparative",
    "PART": r"TO|POS|PTK(ZU|NEG|ANT|A)|part",
    "NUM": r"CD|CARD|TW\b.*|num",
    "INTJ": r"UH|ITJ|TSW\b.*|tag",
    "SYM": r"[$#]",
    "X": r"FW|LS|FM|XY|TRUNC|SPEC\b.*|fixed",
}
# The same for CLAWS 5 and 7, the tags of the BNC and COCA. BNC's doubtful NN1-VVB is its first.
_CLAWS = {
    "PUNCT": r"PU[LNQR]|Y(?:BL|BR|COL|COM|DSH|EX|LIP|QUE|QUO|SCOL|STP)",
    "PROPN": r"NP[012]|NP[DM][12]",
    "NOUN": r"NN[012AB]|NN[LOTU][12]?|ND1",
    "AUX": r"VM[0K]?",
    "VERB": r"V[BDHV](?:[0BI]|D|G|N|Z|D[RZ]|[MR]|[GN]K)",
    "ADJ": r"AJ[0CS]|JJT|JK",
    "ADV": r"AV[0Q]|R[AGLRT][RT]?|R[GR]QV?|REX",
    "ADP": r"AVP|I[FIOW]|RPK",
    "DET": r"AT[01]?|DPS|DT[0Q]|APPGE|D[ABD][12]?[RT]?|DDQ(?:GE|V)?",
    "PRON": r"PN[1IPQX]?|PNQ[OSV]|PNX1|PPGE|PP[HI][OS]?[12]|PPX[12]|PPY|EX0",
    "CCONJ": r"CJC|CCB",
    "SCONJ": r"CJ[ST]|CS[ANTW]?|BCL",
    "PART": r"TO0|XX0?|GE",
    "NUM": r"CRD|ORD|MC(?:1|2|GE|MC)?|MF",
    "X": r"UNC|ZZ[012]|F[OU]",
}
UNIVERSAL_TAGS = tuple(_TAGS)
FUNCTION_TAGS = ("ADP", "AUX", "CCONJ", "DET", "PART", "PRON", "PUNCT", "SCONJ")
_TAG_PATTERN = re.compile(
    "|".join(
        f"(?P<{tag}>{tag}|{rest}|(?:{_CLAWS.get(tag, tag)})(?:-[A-Z]{{2}}[A-Z0-9])?)"
        for tag, rest in _TAGS.items()
    )
)

# Relations that only one scheme has.
_TELLTALES = {
    "ud": {"obj", "obl", "case", "nmod", "flat", "fixed"},
    "stanford": {"dobj", "pobj", "prep", "nsubjpass", "auxpass", "acomp", "attr", "dative"},
    "alpino": {"su", "obj1", "obj2", "vc", "body", "cnj", "predc", "ld", "mwp"},
}
_UD_OR_STANFORD = {"nsubj", "iobj", "expl", "amod", "advmod", "xcomp", "ccomp", "aux", "conj"}


@lru_cache(maxsize=4096)
def universal_tag(tag: str) -> str:
    """Return the universal part of speech for a language-specific tag, or "" if it is unknown."""
    match = _TAG_PATTERN.fullmatch(tag)
    return str(match.lastgroup) if match else ""


def scheme_of(relations: Mapping[str, int]) -> str | None:
    """Name the scheme whose own relations are commonest among these counts."""
    if not relations:
        return None
    votes = {
        scheme: sum(n for label, n in relations.items() if label.partition(":")[0] in labels)
        for scheme, labels in _TELLTALES.items()
    }
    if any(votes.values()):
        return max(votes, key=votes.__getitem__)
    return (
        "ud" if any(label.partition(":")[0] in _UD_OR_STANFORD for label in relations) else "other"
    )
