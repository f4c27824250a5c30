"""What all reports share: a Jinja template becomes one HTML file that holds its own figures."""

import io
import os
import re
import warnings
from base64 import b64encode
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path
from platform import python_version
from typing import Any, ClassVar

from jinja2 import Environment, PackageLoader, StrictUndefined

from skcausal_ling import __version__
from skcausal_ling.report._cells import as_cells, figure_columns
from skcausal_ling.report._export import write_files
from skcausal_ling.report._latex import to_latex
from skcausal_ling.report._wording import counted, label, listed, number, p_clause, percent

# Without a date, the same figure is the same file.
_NO_DATE = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}


@cache
def templates() -> Environment:
    """The files in ``templates/``. Every value is escaped, so users' text stays text."""
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    helpers = [
        as_cells,
        figure_columns,
        to_latex,
        counted,
        label,
        listed,
        number,
        p_clause,
        percent,
    ]
    environment.filters |= {helper.__name__: helper for helper in helpers} | {"slug": _slug}
    environment.globals |= {"versions": _versions, "zip": zip}
    return environment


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
            figure.set_layout_engine(None)  # or savefig would draw everything twice
            figure.savefig(buffer, format=format, dpi=300, metadata=_NO_DATE[format])
        return buffer.getvalue()

    def data_url(self) -> str:
        return "data:image/svg+xml;base64," + b64encode(self.render("svg")).decode()


class Report:
    """A subclass names its template, sets ``title`` and ``_pictures``, and gives the values."""

    _template: ClassVar[str]
    title: str
    _pictures: dict[str, Picture]

    def _values(self) -> dict[str, Any]:
        """The variables of the template, besides ``title`` and ``pictures``."""
        raise NotImplementedError

    def html(self) -> str:
        """Return the page. It holds its own figures, and loads nothing."""
        shared = {"title": self.title, "pictures": self._pictures, "headings": []}
        return templates().get_template(self._template).render(shared | self._values())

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
        return templates().get_template("notebook.html").render(page=self.html())


def _versions() -> str:
    others = (f"{name} {metadata.version(name)}" for name in ("scikit-learn", "lightgbm", "numpy"))
    return f"skcausal_ling {__version__} (Python {python_version()}, {', '.join(others)})"


def _slug(name: str) -> str:
    return re.sub(r"\W+", "-", name).strip("-")[:80]
