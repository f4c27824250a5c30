"""Which format a text is in, what its columns are, and where it may be cut."""

import re
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from statistics import mode

from skcausal_ling.corpus._errors import Malformed
from skcausal_ling.corpus._prose import is_wrapped
from skcausal_ling.corpus._tagsets import UNIVERSAL_TAGS, universal_tag

PROSE = ("text", "wrapped", "lines")
FORMATS = (
    *("conllu", "conllx", "alpino", "vertical", "frog", "tei", "leipzig", "word_tag", "tokens"),
    *PROSE,
)
SAMPLE_SIZE = 2**16
# The elements of a vertical file that no sentence crosses; and more, where sentences have no tags.
MAJOR_TAGS = "s|sentence|p|doc|text|u|sp|speaker|article|file"
BLOCK_TAGS = f"{MAJOR_TAGS}|paragraph|head|title|div|chapter|turn"

_CONLLU = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "_", "misc")
_FROG = ("id", "form", "lemma", "morphemes", "xpos", "_", "entity", "phrase", "head", "deprel")
_SYNONYMS = {
    "word": "form",
    "token": "form",
    "tag": "xpos",
    "pos": "xpos",
    "postag": "xpos",
    "rel": "deprel",
    "dep": "deprel",
    "deps": "_",
}
_COLUMN_NAMES = {*_CONLLU, *_SYNONYMS, "lempos"} - {"_"}
_S_TAG = re.compile(rb"^[ \t]*<(s|sentence)( [^\n>]*)?>[ \t]*$", re.MULTILINE)
_BOUNDARIES = {
    "blank lines": re.compile(rb"\n[ \t\r]*\n"),
    "s tags": re.compile(rb"\n[ \t]*</(s|sentence)>[ \t\r]*\n"),
    "punctuation": re.compile(rb"\n(?:[.!?](?:\t[^\n]*)?| *</(?:%b)>)\r*\n" % BLOCK_TAGS.encode()),
    "line ends": re.compile(rb"\n"),
    "paragraphs": re.compile(rb"\n[ \t\r]*\n|[a-z]{4}[.!?]\r*\n(?=[A-Za-z])"),
    "xml": re.compile(rb"</alpino_ds\s*>"),
}
_WORD_LINE = re.compile(rb"^(?!#[^\t\n]|#$|[ \t]*<[^\t\n]*>\s*$|\0)[^\n]*?\S[^\n]*", re.MULTILINE)
_DECLARED_COLUMNS = re.compile(
    rb"^(?:# *global\.columns *=|<!-- #vrt positional-attributes:)([^\n>]*?)(?:-->)?\s*$", re.M
)
_TEI_ROOT = re.compile(rb"<(\w+:)?(TEI|teiCorpus|bncDoc)[\s>./]")
_NUMBERED = re.compile(rb"\d+\t[^\t]+")
_XML_ENCODING = re.compile(rb"""<\?xml[^>]{0,99}encoding=["']([\w.-]+)""")


@dataclass(frozen=True)
class Options:
    """What the user said about the files."""

    format: str | None
    columns: tuple[str, ...] | None
    encoding: str
    chunk_size: int


@dataclass(frozen=True)
class Layout:
    """All that a reader needs in order to start in the middle of a text."""

    format: str
    boundary: str
    columns: tuple[str, ...] = ()
    separator: str = ""
    encoding: str = "utf-8"
    header: bytes = b""

    def last_cut(self, data: bytes) -> int:
        """Return an offset near the end of ``data`` that lies between sentences, or 0."""
        for start in (max(len(data) - SAMPLE_SIZE, 0), 0):
            ends = [match.end() for match in _BOUNDARIES[self.boundary].finditer(data, start)]
            if ends:
                return ends[-1]
        return 0


def normalise_newlines(data: bytes) -> bytes:
    """Turn Windows and classic Mac line ends into ``\\n``."""
    if b"\r" not in data:
        return data
    if b"\n" not in data:
        return data.replace(b"\r", b"\n")
    # Text that was converted twice has two returns.
    return data.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n")


def detect(name: str, start: bytes, options: Options) -> Layout:
    """Find the layout of a text from its name and its first bytes.

    This is quick. Columns that only a closer look can name are left to :func:`name_columns`.
    """
    start = normalise_newlines(start[:SAMPLE_SIZE])
    first = _WORD_LINE.search(start)
    fields = first[0].rstrip().split(b"\t") if first else []
    declared = _DECLARED_COLUMNS.search(start, 0, first.start() if first else len(start))
    stated = (declared[1] if declared else b"").decode(errors="replace").split()
    cells = [field.decode(errors="replace").strip().lower() for field in fields]
    is_header = len(set(cells)) == len(cells) > 1 and _COLUMN_NAMES.issuperset(cells[:2])
    header = first[0] if first and is_header else b""
    columns = options.columns or stated or (cells if header else None)
    format = options.format or _format(name.lower(), start, fields, bool(columns))
    if format == "alpino":
        own = _XML_ENCODING.match(start.lstrip()) if options.encoding == "utf-8" else None
        return Layout(format, "xml", encoding=own[1].decode().lower() if own else "utf-8")
    if format == "tei":
        return Layout(format, "blank lines", _CONLLU)
    if format == "wrapped" or (format == "text" and is_wrapped(start.decode(errors="replace"))):
        return Layout("wrapped", "paragraphs")
    if format in (*PROSE, "leipzig", "tokens"):
        return Layout(format, "line ends")
    if format == "word_tag":
        return Layout(format, "line ends", separator=_tag_separator(start) or "_")
    if columns:
        names = tuple(_SYNONYMS.get(name, name) for name in (c.lower().strip("/") for c in columns))
    elif format == "vertical":
        widths = [line.rstrip().count(b"\t") + 1 for line in _WORD_LINE.findall(start[:1024])]
        names = ("?",) * mode(widths or [len(fields) or 1])
    else:
        names = _FROG[: len(fields) or None] if format == "frog" else _CONLLU
        names = (*names[:8], "_", "_") if format == "conllx" else names
    boundary = _vertical_boundary(start) if format == "vertical" else "blank lines"
    return Layout(format, boundary, names, header=header)


def _vertical_boundary(start: bytes) -> str:
    if _S_TAG.search(start):
        return "s tags"
    spaced = re.search(rb"[^>\s][ \t]*\n[ \t]*\n\s*[^<\s]", start)
    return "blank lines" if spaced else "punctuation"


def _format(name: str, start: bytes, fields: list[bytes], has_columns: bool) -> str:
    if re.search(rb"<alpino_ds[\s>]", start) and start.lstrip().startswith(b"<"):
        return "alpino"
    lines = [line for line in _WORD_LINE.findall(start[:4096]) if not line.startswith(b"#")]
    tabbed = len(fields) > 1 and sum(b"\t" in line.strip() for line in lines) > len(lines) / 2
    is_vertical = tabbed or re.search(r"\.(vrt|vert)\b[^/]*$", name)
    if _TEI_ROOT.search(start) and start.lstrip().startswith(b"<") and not is_vertical:
        return "tei"
    if re.search(r"\.(conllu|conllup|cupt)\b[^/]*$", name):
        return "conllu"
    numbered = len(fields) > 2 and re.match(rb"\d", fields[0])
    if has_columns:
        return "conllu" if b"global.columns" in start else "vertical"
    if numbered and len(fields) > 5 and re.fullmatch(rb"[01]\.\d{3,}", fields[5]):
        return "frog"
    if numbered and len(fields) == 10:
        return "conllx" if re.search(r"\.conllx\b", name) else "conllu"
    if _are_numbered_sentences([line.strip() for line in lines]):
        return "leipzig"
    if is_vertical or _S_TAG.search(start):
        return "vertical"
    if lines and re.search(r"\.xml\b[^/]*$", name):
        raise Malformed(0, "this XML is not TEI, Alpino or vertical text, so it cannot be read")
    if re.search(r"\.conllx?\b[^/]*$", name) or re.search(rb"(?m)^# (sent_id|text) =", start):
        return "conllu"
    if _has_spaced_columns(lines):
        raise Malformed(
            0,
            "the lines look like columns, but tabs must separate those, not spaces. If this is "
            "running text, pass format='text'",
        )
    return "word_tag" if _tag_separator(start) else "text"


def _are_numbered_sentences(lines: list[bytes]) -> bool:
    """Numbered words are a vertical file, so most lines must have a space."""
    whole = lines[:-1] or lines
    return all(map(_NUMBERED.fullmatch, whole)) and sum(b" " in s for s in whole) > len(whole) / 2


def _has_spaced_columns(lines: list[bytes]) -> bool:
    rows = [line.decode(errors="replace").split() for line in lines]
    columns = islice(zip(*rows[:-1], strict=False), 1, 4) if len(rows) > 3 else ()
    return any(
        sum(t[0].isupper() and bool(universal_tag(t)) for t in c) > len(c) / 2 for c in columns
    )


def _tag_separator(start: bytes) -> str:
    words = start[:4096].split()
    for separator in "_/":
        tagged = sum(separator.encode() in word[1:-1] for word in words)
        if words and tagged >= 0.8 * len(words):
            return separator
    return ""


def name_columns(layout: Layout, start: bytes) -> Layout:
    """Name the columns of a vertical file by what they hold, if nothing else has."""
    if "?" not in layout.columns:
        return layout
    lines = _WORD_LINE.findall(normalise_newlines(start[:SAMPLE_SIZE]))[:500]
    rows = [line.rstrip().decode(errors="replace").split("\t") for line in lines]
    if not rows:
        return replace(layout, columns=("form",))
    whole = [row for row in rows if len(row) == len(layout.columns)]
    names = _guess_columns(list(zip(*whole, strict=True)))
    if names is None:
        raise Malformed(
            0,
            f"cannot tell what the columns are in lines such as {rows[0]}. Name them, as in "
            "columns=['form', 'xpos', 'lemma'], with '_' for any to skip. If this is running "
            "text, pass format='text'",
        )
    return replace(layout, columns=names)


def _guess_columns(columns: list[tuple[str, ...]]) -> tuple[str, ...] | None:
    names: dict[int, str] = {}

    def claim(name: str, scores: list[float], threshold: float) -> int | None:
        free = [i for i, score in enumerate(scores) if i not in names and score >= threshold]
        best = max(free, key=scores.__getitem__, default=None)
        if best is not None:
            names[best] = name
        return best

    def shares(hits: list[list[bool]]) -> list[float]:
        return [sum(column) / len(column) for column in hits]

    numeric = [float(all(map(str.isdecimal, column))) for column in columns]
    if len(columns) > 1:
        counting = [bool(n) and _counts_up(c) for n, c in zip(numeric, columns, strict=True)]
        if claim("id", list(map(float, counting)), 1) is not None and sum(numeric) == 2:
            head = claim("head", numeric, 1)
            if head is not None and head + 1 < len(columns) and head + 1 not in names:
                names[head + 1] = "deprel"
    form = claim("form", [1.0] * len(columns), 1)
    if form is None or sum(word.count(" ") for word in columns[form]) > len(columns[form]):
        return None
    stems = [word[:2].lower() for word in columns[form]]
    claim("upos", shares([[tag in UNIVERSAL_TAGS for tag in c] for c in columns]), 1)
    # Sketch Engine leaves the ending off some words.
    claim("lempos", shares([[bool(re.search(r".-[a-z]$", w)) for w in c] for c in columns]), 0.4)
    alike = [[w[:2].lower() == stem for w, stem in zip(c, stems, strict=True)] for c in columns]
    lemma = claim("lemma", shares(alike), 0.5)
    claim("xpos", shares([[bool(universal_tag(tag)) for tag in c] for c in columns]), 0.6)
    if len(names) == len(columns) - 1 and not {"xpos", "upos"} & set(names.values()):
        claim("xpos", [1 - n for n in numeric], 1)  # The one column left, in an unknown tagset.
    elif (
        len(names) == len(columns) - 1
        and len(columns) == 3
        and lemma is None
        and "lempos" not in names.values()
    ):
        claim("lemma", [1 - n for n in numeric], 1)
    return tuple(names[i] for i in sorted(names)) if len(names) == len(columns) else None


def _counts_up(column: tuple[str, ...]) -> bool:
    """Tell whether each number is 1 or the successor of the one before."""
    numbers = [0, *(int(number[:9]) for number in column)]
    return all(now in (1, before + 1) for before, now in pairwise(numbers))
