"""Writing a table of occurrences over an earlier one, without losing a user's corrections."""

import os
from collections.abc import Callable, Collection
from pathlib import Path

import pandas as pd

from skcausal_ling.study._revisions_files import open_table
from skcausal_ling.study._revisions_merge import CHANGE_COLUMNS, Merge
from skcausal_ling.study._revisions_record import (
    ID,
    Record,
    checksum,
    hash_cells,
    read_record,
    record_path,
)
from skcausal_ling.tables import FORMATS, backup_path, table_format, write_files

# The changes that a user may have to act on. The others are the user's own.
LISTED = ["conflict", "gone_but_kept", "held_back", "new", "gone", "updated", "moved"]


def update_table(
    table: pd.DataFrame, path: str | os.PathLike[str], *, restore: Collection[str] | bool = False
) -> pd.DataFrame:
    """Write a table of occurrences, and keep the corrections in the file that is already there.

    Edited cells, added rows and columns, deletions and a workbook's other sheets stay. They are
    told from changes in the corpus by the hashes in ``PATH.record.json``, which is written too.
    Without that file, every cell that differs stays, and no row is added.

    Parameters
    ----------
    table : DataFrame
        The occurrences as they were found and coded, with their ``row_id``.
    path : str or path
        Ends in ``.csv``, ``.tsv``, ``.xlsx`` or ``.parquet``.
    restore : list of str or True, default=False
        Row ids and column names in which to give up your corrections. True brings back every
        row that the file lacks.

    Returns
    -------
    DataFrame
        A row for each difference: ``change``, ``row_id``, ``column``, the values ``in_table``
        and ``extracted``, and the concordance line, ``text``. ``change`` is ``new``, ``gone``,
        ``gone_but_kept``, ``held_back``, ``moved``, ``updated`` or ``conflict``; these are also
        written to ``PATH.changes.tsv``. Or it is ``new_column``; or your own ``edited``,
        ``deleted``, ``added_row``, ``added_column`` or ``deleted_column``; or ``backup``, with
        the name of a copy of the old file as its ``text``.

    See Also
    --------
    extract : Finds and codes occurrences, and writes them in this way.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> found = pd.DataFrame({"row_id": ["r1", "r2"], "theme": ["tea", "bok"]})
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "table.csv")
    ...     _ = update_table(found, path)
    ...     _ = path.write_text(path.read_text().replace("bok", "book"))
    ...     update_table(found, path).iloc[0, :5].tolist()
    ['edited', 'r2', 'theme', 'book', 'bok']
    """
    files, changes = revise(table, Path(path).expanduser(), restore)
    write_files(files)
    return changes


def revise(
    table: pd.DataFrame,
    path: Path,
    restore: Collection[str] | bool = False,
    sample: tuple[int, pd.Index] | None = None,
    recode: Callable[[pd.Series], pd.DataFrame] | None = None,
) -> tuple[dict[Path, bytes], pd.DataFrame]:
    """Return the files to write and the changes. A ``sample`` is a size and the ids to draw.

    ``recode`` takes the constructions as the user has corrected them, and returns the columns
    that follow from them.
    """
    to_bytes = table_format(path)
    if ID not in table or table[ID].hasnans or not table[ID].is_unique:
        raise ValueError(f"The table needs a column {ID} that gives each row an id of its own.")
    fresh = table.rename(columns=str).set_axis(pd.Index(table[ID].astype(str), dtype=object))
    if not isinstance(restore, bool):
        restore = [restore] if isinstance(restore, str) else restore
    size, order = sample or (len(fresh), fresh.index)

    def afresh(ids: pd.Index) -> dict[Path, bytes]:
        content = to_bytes(rows := fresh[fresh.index.isin(ids)])
        record = Record(hash_cells(rows), checksum(content))
        return {path: content, record_path(path): record.to_bytes()}

    if not (old := path.read_bytes() if path.exists() else b""):
        return afresh(order[:size]), pd.DataFrame(columns=CHANGE_COLUMNS)
    record, opened = read_record(path), open_table(path)
    is_untouched = record is not None and record.checksum == checksum(old)
    recorded = record.hashes if record else None
    merge = Merge(opened, fresh, recorded, restore)
    if recode and len(corrected := merge.corrections("construction")):
        labels = fresh["construction"].astype(object)
        labels = labels.mask(labels.index.isin(corrected.index), corrected)
        fresh = fresh.assign(**{str(name): x.array for name, x in recode(labels).items()})
        merge = Merge(opened, fresh, recorded, restore)
    if not merge.n_shared and len(fresh) and len(opened.cells) and not is_untouched:
        raise ValueError(
            f"{path} is already there, and has none of the rows that were found now. It was left "
            "as it is. Use another name, or delete it."
        )
    known = {*fresh.index, *fresh.columns, *merge.seen}
    if not isinstance(restore, bool) and (unknown := [x for x in restore if x not in known]):
        raise ValueError(
            f"{unknown[0]!r} cannot be restored: it is no {ID} and no extracted column."
        )
    drawn = order[order.isin(merge.seen)]
    if len(drawn) > size:
        raise ValueError(f"{path} has more than {size} rows. Write the sample to another file.")
    wanted = drawn.append(order[~order.isin(drawn)])[:size]
    hashes = merge.run(wanted)

    if is_untouched:
        files = afresh(wanted)
    else:
        files = {record_path(path): Record(hashes).to_bytes()}
        if merge.edits:
            files[path] = opened.save(merge.edits)
        if merge.edits and opened.fragile:
            files[backup := backup_path(path)] = old
            merge.changes.append(("backup", None, None, None, None, str(backup)))
    changes = pd.DataFrame(merge.changes, columns=CHANGE_COLUMNS, dtype=object)
    if "text" in fresh:
        is_found = changes[ID].isin(fresh.index)
        changes.loc[is_found, "text"] = fresh.loc[changes[ID][is_found], "text"].to_numpy(object)
    listed = pd.concat([changes[changes["change"] == change] for change in LISTED])
    if len(listed):
        files[path.with_name(f"{path.name}.changes.tsv")] = FORMATS[".tsv"](listed)
    return files, changes
