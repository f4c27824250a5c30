"""Tables as LaTeX that fits an article's page."""

import re
from collections.abc import Mapping
from itertools import product, zip_longest
from textwrap import wrap

import pandas as pd

from skcausal_ling.report._cells import as_cells, figure_columns
from skcausal_ling.report._latex_text import engine_advice, escape

# Characters to a line of the article class, and between two columns: in normal and in small type.
_LINE, _GAP = 66, 2.4
_SMALL_LINE, _SMALL_GAP = 84, 1.5
_SMALL_TYPE = r"\footnotesize\setlength{\tabcolsep}{3pt}"
_MIN_WRAP = 12
_POWER = re.compile(r"(w|log\(w(?:\+[\d.e+-]+)?\))(?:\^(\d+))?")


def to_latex(table: pd.DataFrame) -> str:
    r"""Return a table as a LaTeX ``tabular``, which needs the ``booktabs`` package.

    Special characters are escaped, and columns of figures are set flush right. A table too wide
    for an article's page gets smaller type and wrapped cells. If the text needs XeLaTeX or
    LuaLaTeX, the opening comment says so.

    Examples
    --------
    >>> print(to_latex(pd.DataFrame({"Variable": ["theme_length"], "95% CI": ["1 to 2"]})))
    % Needs \usepackage{booktabs}.
    \begin{tabular}{lr}
    \toprule
    Variable & 95\% CI \\
    \midrule
    theme\_length & 1 to 2 \\
    \bottomrule
    \end{tabular}
    """
    return _with_comment(_tabular(table))


def latex_file(tables: Mapping[str, pd.DataFrame]) -> str:
    """Tables under their captions. They do not float, so the file can be input anywhere."""
    parts = [
        f"{{\\raggedright {escape(caption)}.\\par}}\\nopagebreak\\smallskip\n"
        f"\\noindent\n{_tabular(table)}\\par\\bigskip\n"
        for caption, table in tables.items()
        if len(table)
    ]
    return _with_comment("\n".join(parts))


def _with_comment(latex: str) -> str:
    return rf"% Needs \usepackage{{booktabs}}. {engine_advice(latex)}".rstrip() + f"\n{latex}"


def _tabular(table: pd.DataFrame) -> str:
    cells = as_cells(table).rename(columns=str)
    widths = [max(map(len, [name, *column])) for name, column in cells.items()]
    is_wide = sum(widths) + _GAP * len(widths) > _LINE
    headings = [""] * len(cells)
    if is_wide and list(cells).count("Variable") == 1 and len(widths) > 1:
        names = cells.pop("Variable")
        headings = names.mask(names == names.shift(), "").tolist()
    right = figure_columns(cells)
    if is_wide:
        widths = _narrowed(cells, right)
    alignment = "".join("r" if is_figure else "l" for is_figure in right)
    body: list[str] = []
    for heading, row in zip(headings, cells.to_numpy(), strict=True):
        if heading:
            span = rf"\multicolumn{{{len(row)}}}{{@{{}}l}}{{\textbf{{{escape(heading)}}}}} \\"
            body += [r"\addlinespace"] * bool(body) + [span]
        pieces = list(map(_wrap, row, widths, right))
        body += _lines(pieces, list(cells))
    titles = [_wrap(name, width, False) for name, width in zip(cells, widths, strict=True)]
    height = max(map(len, titles), default=0)
    head = _lines([[""] * (height - len(lines)) + lines for lines in titles], [""] * len(right))
    columns = f"@{{}}{alignment}@{{}}" if is_wide else alignment
    lines = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", *head, r"\midrule", *body]
    latex = "\n".join([*lines, r"\bottomrule", r"\end{tabular}"])
    return f"{{{_SMALL_TYPE}%\n{latex}}}\n" if is_wide else f"{latex}\n"


def _narrowed(cells: pd.DataFrame, right: list[bool]) -> list[int]:
    """Widths that fit the line, if any do: headings wrap first, then text, and figures last."""
    least, most = [], []
    for (name, column), is_figure in zip(cells.items(), right, strict=True):
        words = [*name.split(), *(word for cell in column for word in _wrap(cell, 1, is_figure))]
        least.append(max(map(len, words), default=1))
        most.append(max([least[-1], *map(len, column)]))
    room = _SMALL_LINE - _SMALL_GAP * (len(right) - 1)
    for figures, limit in product((most, least), range(max([_MIN_WRAP, *most]), _MIN_WRAP - 1, -1)):
        widths = [
            figures[i] if is_figure else max(least[i], min(most[i], limit))
            for i, is_figure in enumerate(right)
        ]
        if sum(widths) <= room:
            break
    return widths


def _wrap(text: str, width: int, is_figure: bool) -> list[str]:
    """A cell's lines. A figure breaks only before its interval."""
    if is_figure:
        return [text] if len(text) <= width else re.split(r" (?=\()", text)
    return wrap(text, max(width, 1), break_long_words=False, break_on_hyphens=False) or [""]


def _lines(columns: list[list[str]], names: list[str]) -> list[str]:
    return [
        " & ".join(map(_cell, line, names)) + r" \\" for line in zip_longest(*columns, fillvalue="")
    ]


def _cell(text: str, column: str) -> str:
    if column == "Term" and (term := _POWER.fullmatch(text)):
        power = f"^{{{term[2]}}}" if term[2] else ""
        return "$" + term[1].replace("log", r"\log") + power + "$"
    return escape(text)
