"""A table as the text of its cells, for the console, the page and LaTeX alike."""

import re

import pandas as pd

_FIGURE = re.compile(r"[\d.,+−–<>%() e]*(to [\d.,+−%) e]+)?")


def as_cells(table: pd.DataFrame) -> pd.DataFrame:
    """The table as text for people to read."""

    def show(value: object) -> str:
        if isinstance(value, float) and not pd.isna(value):
            return f"{value:.3f}".replace("-", "−")
        return "" if pd.isna(value) is True else str(value)

    return table.astype(object).map(show)


def figure_columns(cells: pd.DataFrame) -> list[bool]:
    return [all(map(_FIGURE.fullmatch, column)) for _, column in cells.items()]
