"""The metadata of a TEI header: the work's, and that of its speakers."""

from xml.etree.ElementTree import Element

from skcausal_ling.corpus._passages import one_line

# Where each field is looked for, in order. The header's own date is that of the digital edition.
_FIELDS = {
    "title": [".//titleStmt/title"],
    "author": [".//titleStmt/author", ".//sourceDesc//author"],
    "date": [
        ".//creation//date",
        ".//settingDesc//date",
        ".//sourceDesc//bibl[@type='firstEdition']//date",
        ".//sourceDesc//date",
    ],
    "language": [".//langUsage/language"],
    "genre": [".//classCode", ".//catRef"],
}
_VALUE_ATTRIBUTES = ("when", "ident", "key", "value", "target")


def work_metadata(header: Element) -> dict[str, str]:
    """Return the title, author, date and so on, with whatever ``<textDesc>`` has."""
    fields = {child.tag: _value(child) for child in header.iterfind(".//textDesc/*")}
    fields["keywords"] = "; ".join(map(_value, header.iterfind(".//keywords/term")))
    for name, paths in _FIELDS.items():
        values = (_value(element) for path in paths for element in header.iterfind(path))
        fields[name] = next(filter(None, values), "")
    return {name: value for name, value in fields.items() if value}


def speaker_metadata(header: Element) -> dict[str, dict[str, str]]:
    """Return what is said of each ``<person>``, by id, as ``speaker_sex`` and the like."""
    speakers = {}
    for person in header.iter("person"):
        fields = {child.tag: _value(child) for child in reversed(person)} | person.attrib
        name = fields.pop("id", "")
        speakers[name] = {f"speaker_{key}": value for key, value in fields.items() if value}
    return speakers


def _value(element: Element) -> str:
    """A date or a code is best in its attribute, and a name as it is written."""
    text = one_line(" ".join(element.itertext()))
    coded = next((element.get(key, "") for key in _VALUE_ATTRIBUTES if element.get(key)), "")
    is_name = element.tag in ("title", "author", "persName", "term")
    return (text or coded if is_name else coded or text or element.get("type", "")).lstrip("#")
