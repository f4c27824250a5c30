"""A self-contained page. Any text that is not `Html` is escaped on its way in."""

import io
import os
import re
import warnings
from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from html import escape
from importlib import metadata, resources
from pathlib import Path
from platform import python_version
from typing import Any

import pandas as pd

from skcausal_ling import __version__
from skcausal_ling.report._cells import as_cells, figure_columns
from skcausal_ling.report._export import write_files
from skcausal_ling.report._latex import to_latex

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_NO_DATE = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}


class Html(str):
    """Markup, as opposed to text."""


def tag(name: str, /, *content: object, **attributes: str) -> Html:
    """An element. Write ``class_`` for ``class``."""
    settings = "".join(f' {key.rstrip("_")}="{escape(x)}"' for key, x in attributes.items() if x)
    inner = "".join(part if isinstance(part, Html) else escape(str(part)) for part in content)
    return Html(f"<{name}{settings}>" + ("" if name in ("img", "meta") else f"{inner}</{name}>"))


def bullets(items: Iterable[object]) -> Html:
    return tag(
        "ul", *(tag("li", *item) if isinstance(item, tuple) else tag("li", item) for item in items)
    )


def alert(title: str, items: Sequence[object]) -> Html:
    box = tag("div", tag("h2", title), bullets(items), class_="alert")
    return box if items else Html()


def table(frame: pd.DataFrame, latex: bool = False) -> Html:
    cells = as_cells(frame)
    looks = ["figure" * right for right in figure_columns(cells)]

    def row(kind: str, values: Iterable[object]) -> Html:
        return tag("tr", *(tag(kind, x, class_=c) for x, c in zip(values, looks, strict=True)))

    body = tag("tbody", *(row("td", values) for values in cells.to_numpy()))
    grid = tag("div", tag("table", tag("thead", row("th", cells)), body), class_="scroll")
    source = folded("This table in LaTeX", tag("pre", to_latex(frame))) if latex else ""
    return Html(grid + source)


def folded(title: str, *content: object) -> Html:
    return tag("details", tag("summary", title), *content)


def versions() -> str:
    others = (f"{name} {metadata.version(name)}" for name in ("scikit-learn", "lightgbm", "numpy"))
    return f"skcausal_ling {__version__} (Python {python_version()}, {', '.join(others)})"


@dataclass(frozen=True)
class Picture:
    """How to draw a figure, which is rendered without pyplot in whichever format is wanted."""

    size: tuple[float, float]
    draw: Callable[[Any], object]

    def render(self, format: str) -> bytes:
        from matplotlib import rc_context
        from matplotlib.figure import Figure

        settings: Any = {"svg.fonttype": "none", "svg.hashsalt": "fixed", "pdf.fonttype": 42}
        with rc_context(settings), warnings.catch_warnings():
            if format == "svg":  # the browser supplies the glyphs
                warnings.filterwarnings("ignore", "Glyph .* missing")
            figure, buffer = Figure(self.size), io.BytesIO()
            self.draw(figure.subplots())
            figure.tight_layout(pad=0.4)
            figure.savefig(buffer, format=format, dpi=300, metadata=_NO_DATE[format])
        return buffer.getvalue()


class Report:
    """Subclasses give a ``title``, an introduction and the sections, and register their figures."""

    title: str
    _pictures: dict[str, Picture]

    def html(self) -> str:
        """Return the page. It holds its own figures, and loads nothing."""
        sections = {heading: parts for heading, parts in self._sections() if any(parts)}
        anchors = {heading: _slug(heading).lower() for heading in sections}
        head = tag(
            "head",
            tag("meta", charset="utf-8"),
            tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
            tag("meta", **{"http-equiv": "Content-Security-Policy", "content": _POLICY}),
            tag("title", self.title),
            tag("style", Html(resources.files(__package__).joinpath("style.css").read_text())),
        )
        body = tag(
            "body",
            tag("h1", self.title),
            tag("nav", *(tag("a", heading, href=f"#{anchors[heading]}") for heading in sections)),
            *self._introduction(),
            *(
                tag("section", tag("h2", heading), *parts, id=anchors[heading])
                for heading, parts in sections.items()
            ),
        )
        return f"<!DOCTYPE html>\n{tag('html', head, body, lang='en')}\n"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page to ``path``. A file that is already there is replaced in one step."""
        write_files({Path(path): self.html().encode()})

    def figures(self, format: str = "pdf") -> dict[str, bytes]:
        """Return each figure's file name and content, as ``"pdf"``, ``"svg"`` or ``"png"``."""
        if format not in _NO_DATE:
            raise ValueError(f"format={format!r} must be one of {list(_NO_DATE)}.")
        files: dict[str, bytes] = {}
        for name, picture in self._pictures.items():
            stem = _slug(name)
            while f"{stem}.{format}".lower() in map(str.lower, files):
                stem += "_"
            files[f"{stem}.{format}"] = picture.render(format)
        return files

    def _repr_html_(self) -> str:
        return tag("iframe", srcdoc=self.html(), style="width: 100%; height: 40rem; border: 0")

    def _figure(self, name: str, caption: str) -> Html:
        if (picture := self._pictures.get(name)) is None:
            return Html()
        source = "data:image/svg+xml;base64," + b64encode(picture.render("svg")).decode()
        image = tag("img", src=source, alt=f"Plot: {name}")
        return tag("figure", image, tag("figcaption", caption))

    def _introduction(self) -> list[Html]:
        raise NotImplementedError

    def _sections(self) -> Iterator[tuple[str, list[Html]]]:
        raise NotImplementedError


def _slug(name: str) -> str:
    return re.sub(r"\W+", "-", name).strip("-")[:80]
