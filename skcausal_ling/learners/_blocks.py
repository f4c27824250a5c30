"""Working through a tall matrix a few rows at a time."""

_BLOCK_CELLS = 500_000


def row_blocks(n_rows: int, width: int, cells: int | None = None, least: int = 64) -> list[slice]:
    """Slices of rows that keep a matrix of this width to about so many cells."""
    size = max((cells or _BLOCK_CELLS) // width, least)
    return [slice(start, start + size) for start in range(0, n_rows, size)]
