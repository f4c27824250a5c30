"""The universal part of speech for each tag of the common tagsets."""

import re
from functools import lru_cache

# Each universal tag with its spellings in Penn, TreeTagger and Sketch Engine, STTS, CGN, and
# Alpino's own `pos`. The first match wins.
_TAGS = {
    "PUNCT": r"[^\w\s$#]+|SENT|-[LR][RSC]B-|HYPH|NFP|\$[.,(]|LET\b.*|punct",
    "PROPN": r"NNPS?|NPS?Z?|NE|N[(|]eigen.*|SPEC[(|]deeleigen.*|name",
    "NOUN": r"NNS?Z?|N|N[(|].*|noun",
    "AUX": r"MD|V[AM](FIN|INF|IMP|PP)",
    "VERB": r"V[BHV][DGNPZ]?|VV(FIN|INF|IMP|IZU|PP)|V|WW\b.*|verb",
    "ADJ": r"JJ[RS]?|ADJ[AD]|ADJ[(|].*|adj",
    "ADV": r"RB[RS]?|WRB|PRO?AV|PAV|PWAV|BW\b.*|adv|pp",
    "ADP": r"IN(/that)?|RP|APP(R|RART|O)|APZR|PTKVZ|VZ\b.*|prep",
    "DET": r"[PW]?DT|ART|P(D|I|ID|POS|REL|W)AT|LID\b.*|det",
    "PRON": r"(PRP|PP|WP)\$?|PPZ|WPZ|EX|PPER|PRF|P(D|I|POS|REL|W)S|VNW\b.*|pron",
    "CCONJ": r"CONJ|CC|KON|KOKOM|VG[(|]neven.*|vg",
    "SCONJ": r"KOU[SI]|VG\b.*|comp|comparative",
    "PART": r"TO|POS|PTK(ZU|NEG|ANT|A)|part",
    "NUM": r"CDZ?|CARD|TW\b.*|num",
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


@lru_cache(maxsize=4096)
def universal_tag(tag: str) -> str:
    """Return the universal part of speech for a language-specific tag, or "" if it is unknown."""
    match = _TAG_PATTERN.fullmatch(tag)
    return str(match.lastgroup) if match else ""
