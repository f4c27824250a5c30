"""A three-way merge of a user's table, a new extraction, and the record of the last one."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from skcausal_ling.study._revisions_files import Edits, OpenTable
from skcausal_ling.study._revisions_record import BLANK, ID, UNKNOWN, hash_cells, hash_of

CHANGE_COLUMNS = ["change", ID, "column", "in_table", "extracted", "text"]
# pandas reads these words as missing and saves empty cells, which is no correction.
_LOST_BY_PANDAS = [hash_of(word) for word in ("None", "null", "NULL", "nan", "NaN", "n/a", "N/A")]


class Merge:
    """Works out the ``edits`` to the user's ``table``, their ``changes`` and the next ``hashes``.

    ``fresh`` is the new extraction, indexed by its ids. Without ``hashes`` of the last one, any
    difference may be a correction, so nothing in the table is replaced and no row is added.
    ``restore`` names the rows and columns in which the user gives way, or is True for all absent
    rows.
    """

    def __init__(
        self,
        table: OpenTable,
        fresh: pd.DataFrame,
        hashes: pd.DataFrame | None,
        restore: Collection[str] | bool,
    ) -> None:
        cells, self._marked = table.cells, table.marked_rows
        self.edits = Edits()
        self.changes: list[tuple] = []
        self._fresh, self._new = fresh, hash_cells(fresh)
        self._names, self._n_rows = list(cells.columns), len(cells)
        self._has_record, self._restore_rows = hashes is not None, restore is True
        self._restore = set() if isinstance(restore, bool) else set(restore)

        # Columns go by their places, since a user's may have no name, or the same one twice.
        cells = cells.set_axis(range(len(self._names)), axis=1).reset_index(drop=True)
        self._cells, self._mine = cells.to_numpy(object), hash_cells(cells).to_numpy()
        ids = cells[self._names.index(ID)].astype(object).fillna("").map(str).str.strip()
        ids = ids[(ids != "") & ~ids.duplicated()]  # The copy of a row is the user's own.
        self._rows = pd.Series(ids.index, pd.Index(ids, dtype=object))
        self._base = pd.DataFrame() if hashes is None else hashes
        self._follow_moved_rows()
        self.n_shared = int(self._rows.index.isin(fresh.index).sum())
        self.seen = self._rows.index.union(self._base.index, sort=False)

    def corrections(self, name: str) -> pd.Series:
        """Return the cells that the user has edited in an extracted column, by row id."""
        if name not in self._names or name not in self._base or name in self._restore:
            return pd.Series(dtype=object)
        ids = self._rows.index.intersection(self._base.index).difference(list(self._restore))
        place = self._rows[ids].to_numpy(), self._names.index(name)
        cells = pd.Series(self._cells[place], ids, dtype=object).mask(self._mine[place] == BLANK)
        return cells[_is_edited(self._mine[place], self._base.loc[ids, name].to_numpy())]

    def run(self, wanted: Collection[str]) -> pd.DataFrame:
        """Merge, adding unseen rows only if they are ``wanted``. Return the hashes to record."""
        fresh, base = self._fresh, self._base
        ids = self.seen.union(fresh.index[fresh.index.isin(wanted)], sort=False)
        hashes = base.reindex(ids, columns=base.columns.union(fresh.columns, sort=False))
        self._base = hashes.fillna(UNKNOWN).astype(np.int64)
        hashes = self._new.reindex_like(hashes).fillna(self._base).astype(np.int64)

        for name in dict.fromkeys(self._names):
            if name not in hashes and name:
                self._note("added_column", column=name)
        for name in fresh.columns.difference(self._names, sort=False):
            if name in base and name not in self._restore:
                self._note("deleted_column", column=name)
            else:
                self._note("new_column", column=name)
                self.edits.new_columns.append(name)
        places = [*self._names, *self.edits.new_columns]
        self._places = {name: places.index(name) for name in fresh.columns if name in places}

        shared = self._rows[self._rows.index.isin(fresh.index)]
        for name in self._places:
            # A correction that the extraction has caught up with stays one, should that go back.
            agreed = self._merge_column(name, shared)
            hashes.loc[agreed, name] = self._base.loc[agreed, name]
        dropped = self._drop_gone_rows(base.index)
        self._add_rows(ids.difference(self._rows.index, sort=False), base.index)
        return hashes.drop(dropped)[lambda frame: (frame != UNKNOWN).any(axis=1)]

    def _merge_column(self, name: str, rows: pd.Series) -> pd.Index:
        """Update a column's unedited cells. Return the rows whose edit is now what is extracted."""
        place, ids, numbers = self._places[name], rows.index, rows.to_numpy()
        values = self._fresh.loc[ids, name].to_numpy(object)
        if name in self.edits.new_columns:
            self.edits.cells |= {(n, place): v for n, v in zip(numbers, values, strict=True)}
            return ids[:0]
        mine, shown = self._mine[numbers, place], self._cells[numbers, place]
        base, new = (hashes.loc[ids, name].to_numpy() for hashes in (self._base, self._new))
        edited = _is_edited(mine, base) & ~ids.isin(self._restore) & (name not in self._restore)
        edited &= name != ID
        for i in np.flatnonzero(mine != new):
            if edited[i]:
                change = "edited" if new[i] == base[i] else "conflict"
                self._note(change, ids[i], name, shown[i], values[i])
            else:
                self.edits.cells[numbers[i], place] = values[i]
                if name != ID and (base[i] != new[i] or _is_edited(mine[i], base[i])):
                    self._note("updated", ids[i], name, shown[i], values[i])
        for i in np.flatnonzero(mine == new):  # Saving may have turned the id 007 into 7.
            is_digits = isinstance(values[i], str) and values[i][:1].isdigit()
            if is_digits and str(shown[i]) != values[i]:
                self.edits.cells[numbers[i], place] = values[i]
        return ids[edited & (mine == new) & (base != UNKNOWN)]

    def _drop_gone_rows(self, recorded: pd.Index) -> pd.Index:
        """Drop the rows that are no longer found, unless they hold some of the user's work."""
        gone = self._rows[~self._rows.index.isin(self._fresh.index)]
        base = (
            self._base.reindex(gone.index, columns=self._names).fillna(UNKNOWN).to_numpy(np.int64)
        )
        work = _is_edited(self._mine[gone], np.where(base == UNKNOWN, BLANK, base))
        is_kept = work[:, int(self._has_row_numbers()) :].any(axis=1)
        is_kept |= gone.isin(self._marked).to_numpy()
        is_kept = (is_kept & ~gone.index.isin(self._restore)) | ~gone.index.isin(recorded)
        for (row_id, number), kept in zip(gone.items(), is_kept, strict=True):
            text = self._cells[number, self._names.index("text")] if "text" in self._names else None
            is_own = self._has_record and row_id not in recorded
            change = "added_row" if is_own else "gone_but_kept" if kept else "gone"
            self.changes.append((change, row_id, None, None, None, text))
        for _ in range((self._mine != BLANK).any(axis=1).sum() - len(self._rows)):
            self._note("added_row")
        self.edits.dropped_rows = gone[~is_kept].tolist()
        return gone.index[~is_kept]

    def _add_rows(self, absent: pd.Index, recorded: pd.Index) -> None:
        """Append the rows that the table lacks, unless the user has, or may have, deleted them."""
        added = []
        for row_id in absent[absent.isin(self._fresh.index)]:
            is_new = self._has_record and row_id not in recorded
            if is_new or self._restore_rows or row_id in self._restore:
                added.append(row_id)
                self._note("new", row_id)
            else:
                self._note("deleted" if self._has_record else "held_back", row_id)
        numbers = range(self._n_rows, self._n_rows + len(added))
        for name, place in self._places.items():
            values = self._fresh.loc[added, name].to_numpy(object)
            self.edits.cells |= {(n, place): v for n, v in zip(numbers, values, strict=True)}
        if self._has_row_numbers():
            last = max(int(cell) for cell in self._cells[:, 0] if str(cell).isdigit())
            self.edits.cells |= {(n, 0): last + 1 + n - self._n_rows for n in numbers}

    def _has_row_numbers(self) -> bool:
        """R and pandas write row numbers in a first column without a name."""
        cells = self._cells[self._rows, 0]
        return self._names[0] in ("", "Unnamed: 0") and {str(x).isdigit() for x in cells} == {True}

    def _follow_moved_rows(self) -> None:
        """Give rows their new ids, if sentences were renumbered or a file was renamed."""
        parts = ["document", "position", "text"]
        before = self._base
        if not self._has_record:
            before = pd.DataFrame(self._mine[self._rows], self._rows.index, self._names)
            before = before.loc[:, ~before.columns.duplicated()]
        if (
            set(parts) <= set(before) & set(self._new)
            and not before.index.isin(self._new.index).all()
        ):
            moves = _moves(before[parts], self._new[parts])
            self._rows, self._base = self._rows.rename(moves), self._base.rename(moves)
            for old, new in moves.items():
                self._note("moved", new, ID, old, new)

    def _note(
        self, change: str, row_id: Any = None, column: Any = None, old: Any = None, new: Any = None
    ) -> None:
        self.changes.append((change, row_id, column, old, new, None))


def _is_edited(mine: Any, base: Any) -> Any:
    return (mine != base) & ~((mine == BLANK) & np.isin(base, _LOST_BY_PANDAS))


def _moves(before: pd.DataFrame, after: pd.DataFrame) -> dict[str, str]:
    """Pair old and new ids of the same word in the same line of the same document.

    A document that is gone is the same as a new one if all their lines are. Copies of a line are
    paired in order, and only if their number has not changed.
    """

    def documents(rows: pd.DataFrame, others: pd.DataFrame) -> dict[tuple, list]:
        by_content = defaultdict(list)
        for name, lines in rows[~rows["document"].isin(others["document"])].groupby("document"):
            by_content[tuple(sorted(lines["text"]))].append(name)
        return by_content

    def lines(rows: pd.DataFrame, others: pd.DataFrame) -> dict[tuple, list]:
        by_line = defaultdict(list)
        for row_id, *line in rows[~rows.index.isin(others.index)].itertuples():
            by_line[tuple(line)].append(row_id)
        return by_line

    def pairs(old: dict[tuple, list], new: dict[tuple, list]) -> dict:
        alike = (key for key in old if len(old[key]) == len(new.get(key, ())))
        return {a: b for key in alike for a, b in zip(old[key], new[key], strict=True)}

    renamed = pairs(documents(before, after), documents(after, before))
    before = before.assign(document=[renamed.get(name, name) for name in before["document"]])
    return pairs(lines(before, after), lines(after, before))
