"""Users' text as LaTeX that prints it as it was typed."""

import re
import unicodedata

_SPECIAL = (
    {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    | {"|": r"\textbar{}", "`": r"\textasciigrave{}", "[": "{[}", "*": "{*}"}
    | {"<": "$<$", ">": "$>$", "−": "$-$", "–": "--"}
    | {"∅": r"$\emptyset$", "≥": r"$\geq$", "≤": r"$\leq$", "≠": r"$\neq$", "≈": r"$\approx$"}
    | {"\0": r"\/"}  # marks a ligature to be broken
)
# What pdfLaTeX prints only in another font. In a text that it cannot print anyway, these stay.
_BORROWED = {
    **{x: rf"{{\fontencoding{{T1}}\selectfont {x}}}" for x in "ÐðÞþĐđŊŋĄąĘęĮįŲų«»‹›‚„"},
    **{x: rf"$\{unicodedata.name(x).split()[-1].lower()}$" for x in "αβγδθμσφχ"},
}
_BEYOND_PDFLATEX = re.compile(r"[^\0-\u017fȘșȚț‐-―‘-‚“-„†-•…‹›€←→]|[ĦħĸĿŀŉŦŧſ]")
_OPENING_QUOTE = re.compile(r"""(?<![^\s(\[])(?:"(?=\S)|'(?=\S[^']*'(?!\w)))""")
_LIGATURE = re.compile(r"[-–](?=[-–])|['’](?=['’])|[!?‘](?=‘)|,(?=,)")


def escape(text: str) -> str:
    text = re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", unicodedata.normalize("NFC", text))
    text = _OPENING_QUOTE.sub(lambda quote: "“" if quote[0] == '"' else "‘", text)
    text = _LIGATURE.sub("\\g<0>\0", text.replace('"', "”"))
    borrowed = text.translate(str.maketrans(_SPECIAL | _BORROWED))
    return text.translate(str.maketrans(_SPECIAL)) if engine_advice(borrowed) else borrowed


def engine_advice(latex: str) -> str:
    """What it takes to compile this, if pdfLaTeX cannot."""
    if not (beyond := list(dict.fromkeys(_BEYOND_PDFLATEX.findall(latex)))):
        return ""
    return (
        f"pdfLaTeX cannot print {' '.join(beyond[:8])}{' ...' * (len(beyond) > 8)}: use XeLaTeX or "
        "LuaLaTeX, with fontspec and a font that has these characters."
    )
