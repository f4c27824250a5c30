"""The reader for TEI, as running text or with ``<s>`` and ``<w>``.

The XML is read as a stream into passages. For a ``Corpus`` these are written as CoNLL-U, which
can be cut between sentences as XML cannot.
"""

import re
from collections.abc import Iterable, Iterator
from html.entities import name2codepoint
from itertools import zip_longest
from typing import NamedTuple
from xml.etree.ElementTree import TreeBuilder
from xml.parsers import expat

from skcausal_ling.corpus._errors import CorpusFormatError
from skcausal_ling.corpus._metadata import stem_of
from skcausal_ling.corpus._passages import Passage, Word, comments, one_line, running_text
from skcausal_ling.corpus._prose import SENTENCE_ENDS, break_sentences, tokens_of
from skcausal_ling.corpus._tagsets import UNIVERSAL_TAGS
from skcausal_ling.corpus._tei_header import speaker_metadata, work_metadata

_DOCUMENTS = {"TEI", "TEI.2", "teiCorpus", "teiCorpus.2", "bncDoc"}
_TEXTS = {"text", "wtext", "stext"}
_DIVISIONS = {"div", *(f"div{level}" for level in range(8))}
# No sentence crosses these, unless an <s> says so.
_BLOCKS = {
    *_DOCUMENTS,
    *_TEXTS,
    *_DIVISIONS,
    *("ab", "argument", "back", "body", "byline", "castItem", "cell", "closer", "dateline"),
    *("docAuthor", "docImprint", "epigraph", "front", "head", "item", "label", "lg", "opener"),
    *("p", "post", "salute", "signed", "sp", "titlePart", "trailer", "u"),
}
_SPACES = {"l", "space", "pause", "addrLine"}
_BREAKS = {"lb", "pb", "cb"}
_BREAK = "\f"  # White space that XML cannot hold, so it marks where a printed line ended.
_HYPHEN_AT_BREAK = re.compile(rf"(?<=\w-)[^\S{_BREAK}]*{_BREAK}\s*(?=\w)")
# Not the words of the author or the speaker.
_SKIPPED = {
    *("del", "desc", "figDesc", "formula", "fs", "fw", "gap", "incident", "index", "interpGrp"),
    *("kinesic", "linkGrp", "note", "spanGrp", "stage", "surplus", "vocal", "wit", "witDetail"),
}
_ALTERNATIVES = {"choice", "app"}
_UNEDITED = {"sic", "orig", "abbr", "am"}
_AFTER_THE_END = (*SENTENCE_ENDS, "”", "’", ")", "]")
# A soft hyphen stands for a break within a word.
_SOFT_BREAK = re.compile(r"(?:-?(?<!\s)\s*\xad)+\s*")
# Stands in for a DTD, which is never fetched.
_ENTITIES = "".join(
    f'<!ENTITY {name} "&#{code};">' for name, code in name2codepoint.items() if code > 127
)


class _Open(NamedTuple):
    """An element that has not ended yet, and what holds within it."""

    name: str
    is_read: bool
    document: str
    metadata: dict[str, str]
    roles: set[str]  # "word", "sentence", "label" of a speech, or an alternative is "chosen"


def read_passages(name: str, blocks: Iterable[bytes], encoding: str | None) -> Iterator[Passage]:
    """Yield the passages of a file. ``encoding`` overrides the one that it declares."""
    parser, reader = expat.ParserCreate(encoding), _Reader(stem_of(name))

    def refuse(cause: str) -> CorpusFormatError:
        return CorpusFormatError(f"{name}, line {parser.CurrentLineNumber}: {cause}.")

    def external(context: str | None, _: object, path: str | None, __: object) -> int:
        if context is not None:
            raise refuse(f"an entity stands for the file {path!r}, which is not opened")
        return parser.ExternalEntityParserCreate(None).Parse(_ENTITIES, True)

    def undefined(entity: str, _: object) -> None:
        raise refuse(f"the entity &{entity}; is not defined in this file")

    parser.buffer_text = True
    parser.UseForeignDTD(True)
    parser.SetParamEntityParsing(expat.XML_PARAM_ENTITY_PARSING_ALWAYS)
    parser.ExternalEntityRefHandler, parser.SkippedEntityHandler = external, undefined
    parser.StartElementHandler, parser.EndElementHandler = reader.start, reader.end
    parser.CharacterDataHandler = reader.data
    try:
        for block in blocks:
            parser.Parse(block)
            yield from reader.passages
            reader.passages.clear()
        parser.Parse(b"", True)
    except expat.ExpatError as error:
        raise refuse(f"the XML is malformed: {expat.ErrorString(error.code)}") from None
    except CorpusFormatError:
        raise
    except (LookupError, ValueError) as error:
        raise refuse(f"{error}. Pass the file's encoding as encoding=") from None
    yield from reader.passages
    if not reader.has_text:
        raise CorpusFormatError(f"{name} has no <text>, which is where TEI has its words.")


class _Reader:
    """Collects passages from the events of an XML parser."""

    def __init__(self, stem: str) -> None:
        self.passages: list[Passage] = []
        self.has_text = False
        self._stem, self._n_unnamed = stem, 0
        self._stack = [_Open("", False, stem, {}, set())]
        self._speakers: dict[str, dict[str, str]] = {}
        self._header: TreeBuilder | None = None
        self._within: set[str] = set()  # the roles of the open elements
        self._text: list[str] = []
        self._words: list[Word] = []
        self._word: dict[str, str] = {}

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        name, above = tag.rpartition(":")[2], self._stack[-1]
        attributes = {key.removeprefix("xml:"): value for key, value in attributes.items()}
        roles: set[str] = set()
        if name == "teiHeader" and self._header is None:
            self._header, roles = TreeBuilder(), {"header"}
        if self._header is not None:
            self._header.start(name, attributes)
            self._stack.append(above._replace(name=name, is_read=False, roles=roles))
            return
        is_read = above.is_read and name not in _SKIPPED
        if name in _TEXTS and above.name in ("", *_DOCUMENTS):
            is_read = True
        if above.name in _ALTERNATIVES:
            is_read &= name not in _UNEDITED and "chosen" not in above.roles
            above.roles.update(["chosen"] * is_read)
        # A corpus may keep its texts in files of their own.
        self.has_text |= name in _TEXTS or name == "teiCorpus"
        if is_read and (role := self._role(name, attributes)):
            roles.add(role)
        if is_read:
            self._enter(name, attributes, roles)
        self._within |= roles
        document, metadata = self._scope(name, attributes, above)
        self._stack.append(_Open(name, is_read, document, metadata, roles))

    def _role(self, name: str, attributes: dict[str, str]) -> str | None:
        if self._within & {"word", "label"}:
            return None
        if name in ("w", "pc") or (name == "c" and attributes.keys() & {"c5", "pos"}):
            return "word"
        if "sentence" in self._within:
            return None
        return {"s": "sentence", "speaker": "label"}.get(name)

    def _enter(self, name: str, attributes: dict[str, str], roles: set[str]) -> None:
        if "word" in roles:
            self._tokenise_loose_text()
            self._word = attributes | {"element": name}
        elif roles or (name in _BLOCKS and not self._within):
            self._end_passage(self._stack[-1])
        elif attributes.get("break") == "no":
            self._text.append("\xad")
        elif name in _BREAKS and attributes.get("break") != "yes":
            self._text.append(_BREAK)
        elif name in _SPACES or name in _BREAKS or name in _BLOCKS:
            self._text.append(" ")

    def _scope(self, name: str, attributes: dict[str, str], above: _Open) -> tuple[str, dict]:
        """Return the document and the metadata that hold within an element."""
        if name in _DOCUMENTS:
            is_member = bool(above.name) and not attributes.get("id")
            self._n_unnamed += is_member
            numbered = f"{self._stem}-{self._n_unnamed}" if is_member else self._stem
            return one_line(attributes.get("id", "")) or numbered, above.metadata.copy()
        own = {}
        if name in _DIVISIONS:
            own = {f"div_{key}": attributes[key] for key in ("type", "n") if key in attributes}
        elif name == "s" and "id" in attributes:
            own = {"sent_id": attributes["id"]}
        elif name in ("u", "sp", "post"):
            who = one_line(attributes.get("who", "").replace("#", ""))
            others = {k: v for k, v in above.metadata.items() if not k.startswith("speaker")}
            return above.document, others | self._speakers.get(who, {}) | {"speaker": who}
        return above.document, above.metadata | own if own else above.metadata

    def data(self, text: str) -> None:
        element = self._stack[-1]
        if self._header is not None:
            self._header.data(text)
        elif element.is_read and element.name not in _ALTERNATIVES:
            self._text.append(text)

    def end(self, tag: str) -> None:
        element = self._stack.pop()
        self._within -= element.roles
        above = self._stack[-1]
        if self._header is not None:
            header = self._header.end(element.name)
            if element.roles:
                above.metadata.update(work_metadata(header))
                self._speakers |= speaker_metadata(header)
                self._header = None
        elif not element.is_read:
            return
        elif "word" in element.roles:
            self._end_word()
        elif "label" in element.roles:
            label = self._take_text().rstrip(".: ")
            if above.metadata.get("speaker") == "":
                above.metadata["speaker"] = label
        elif "sentence" in element.roles or (element.name in _BLOCKS and not self._within):
            self._end_passage(element)
        elif element.name == "l" or element.name in _BLOCKS:
            self._text.append(" ")

    def _take_text(self) -> str:
        text = "".join(self._text)
        text = _HYPHEN_AT_BREAK.sub("", text) if _BREAK in text else text
        self._text.clear()
        return one_line(_SOFT_BREAK.sub("", text) if "\xad" in text else text)

    def _end_word(self) -> None:
        word = {key: one_line(value) for key, value in self._word.items()}.get
        tag = word("c5") or word("pos") or word("type") or word("ana", "").lstrip("#")
        features = word("msd", "").split("|")
        upos = next((f[8:] for f in features if f.startswith("UPosTag=")), word("upos", ""))
        upos = upos or (tag if tag in UNIVERSAL_TAGS else "PUNCT" * (word("element") == "pc"))
        feats = "|".join(f for f in features if "=" in f and not f.startswith("UPosTag="))
        if form := self._take_text():
            self._words.append(Word(form, word("lemma") or word("hw", ""), upos, tag, feats))

    def _tokenise_loose_text(self) -> None:
        self._words += _untagged(self._take_text())

    def _end_passage(self, element: _Open) -> None:
        if self._words:
            self._tokenise_loose_text()
        words, self._words = tuple(self._words), []
        text = running_text(" ".join(word.form for word in words)) if words else self._take_text()
        if text:
            metadata, is_sentence = element.metadata.copy(), "sentence" in element.roles
            self.passages.append(Passage(element.document, metadata, text, is_sentence, words))


def _untagged(text: str) -> list[Word]:
    forms = (form for word in text.split() for form in tokens_of(word))
    return [Word(form, upos="PUNCT" * (not any(map(str.isalnum, form)))) for form in forms]


def as_conllu(passages: Iterable[Passage]) -> Iterator[bytes]:
    """Write passages as CoNLL-U. Where sentences are not marked, they end at . ! and ?"""
    document = None
    for passage in passages:
        lines = comments({"newdoc id": passage.document}) if passage.document != document else []
        document, described = passage.document, comments(passage.metadata)
        for text, words in _sentences(passage):
            lines += [*described, f"# text = {text}"]
            lines += (
                "\t".join([str(i), *(field or "_" for field in word), "_\t_\t_\t_"])
                for i, word in enumerate(words, 1)
            )
            lines.append("")
        yield "\n".join([*lines, ""]).encode()


def _sentences(passage: Passage) -> Iterator[tuple[str, Iterable[Word]]]:
    if passage.is_sentence:
        yield passage.text, passage.words or _untagged(passage.text)
    elif not passage.words:
        yield from ((text, _untagged(text)) for text in break_sentences(passage.text).split("\n"))
    else:
        words, first, has_ended = passage.words, 0, False
        for end, (word, following) in enumerate(zip_longest(words, words[1:]), 1):
            has_ended |= word.form in SENTENCE_ENDS
            if following is None or (has_ended and following.form not in _AFTER_THE_END):
                yield running_text(" ".join(w.form for w in words[first:end])), words[first:end]
                first, has_ended = end, False
