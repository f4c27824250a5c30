"""Lemmas, tags and features for older Alpino trees, which have only ``pos`` and ``root``.

There a verb's root is its stem (*laat*, *loop_over*), and pronouns and names count as nouns.
"""

import re
from functools import lru_cache

_IRREGULAR = {"ben": "zijn", "kan": "kunnen", "mag": "mogen", "zal": "zullen"}
_PRONOUNS = frozenset(
    """alles dat datgene degene deze die dit elkaar er ge gij haar hem hen het hij hun iedereen
    iemand iets ik je jij jou jullie me men mij mezelf niemand niets niks ons u wat we wie wij ze
    zich zichzelf zij""".split()  # noqa: SIM905
)
_PARTICLE = re.compile(
    "aan|achter|af|bij|binnen|door|in|los|mee|na|neer|om|onder|op|over|rond|samen|tegen|terug|toe"
    "|uit|vast|voort|voor|weg"
)
_PREFIX = "(?:be|er|ge|her|ont|ver|voor|over|onder)"
# Stem and ending of the infinitive, by the rules of Dutch spelling. The first match wins.
_SPELLING = [
    (re.compile(pattern), ending)
    for pattern, ending in [
        (r"(ga|sta|sla)$", r"\1an"),
        (r"(doe|zie)$", r"\1n"),
        (r"kom$", "komen"),
        (
            r"((?<![rp])eis|heers|schors|ruis|kruis|hijs|krijs|dans|wens|wals|pers|surf|golf)$",
            r"\1en",
        ),
        (r"([aeou])\1f$", r"\1ven"),
        (r"([aeou])\1s$", r"\1zen"),
        (r"(ij|ie|oe|ui|[lr])f$", r"\1ven"),
        (r"(ij|ie|ei|eu|oe|ui|[lrn])s$", r"\1zen"),
        (r"ieer$", "iëren"),
        (r"([aeou])\1([^aeiouw])$", r"\1\2en"),
        # An unstressed last syllable (wandel, eindig), which a prefix does not make (vertel).
        (rf"^(?!{_PREFIX}[^aeiou]+e[lmnr]$)(.*[aeiouy].*(?:e[lmnr]|ig))$", r"\1en"),
        (r"((?:^|[^aeiou])[aeiou])([^aeiouwxj])$", r"\1\2\2en"),
        (r"$", "en"),
    ]
]


@lru_cache(maxsize=2**14)
def infinitive(root: str) -> str:
    """Spell a verb's root as newer treebanks spell its lemma: *over_lopen* for *loop_over*."""
    stem, *particles = root.split("_")
    spelt = (p.sub(ending, stem, count=1) for p, ending in _SPELLING if p.search(stem))
    verb = _IRREGULAR.get(stem) or next(spelt)
    return "_".join([*particles, verb])


def lemma_of(form: str, root: str, pos: str) -> str:
    """Return a word's lemma. The oldest trees leave a verb's particle out of its root."""
    if pos != "verb":
        return root.removesuffix("_DIM")
    particle = _PARTICLE.match(form.lower())
    if particle and "_" not in root and root[0] in form[particle.end() :][:3]:
        root += "" if root.startswith(particle[0][:2]) else f"_{particle[0]}"
    return infinitive(root)


def tag_of(lemma: str, pos: str) -> str:
    """Return a word's universal tag where ``pos`` alone would mislead, and else ""."""
    if pos == "noun":
        return "PRON" if lemma.lower() in _PRONOUNS else "PROPN" * lemma[:1].isupper()
    return "ADP" * (pos == "part" or (pos == "comp" and lemma in ("te", "om")))


def features_of(form: str, lemma: str, pos: str, category: str) -> str:
    """Mark an infinitive: by the phrase that it heads, or else by its form."""
    is_alone = category in ("", "conj") and form.lower().endswith(lemma.rpartition("_")[2])
    return "VerbForm=Inf" * (pos == "verb" and (category == "inf" or is_alone))
