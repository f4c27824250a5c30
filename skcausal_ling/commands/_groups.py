"""Which columns tell `explain` that rows belong together, and whether they can."""

import re

import pandas as pd

from skcausal_ling.commands._console import Console

MIN_GROUPS = 5
_GROUP_NAMES = ("speaker", "participant", "informant", "author", "document", "file")


def find_groups(table: pd.DataFrame, console: Console) -> list[str]:
    for kind in _GROUP_NAMES:
        for name, values in table.items():
            is_id = re.fullmatch(rf"{kind}[\W_]?(id|no|nr|code|name)?", name, re.IGNORECASE)
            if is_id and values.nunique() >= MIN_GROUPS:
                console.note(
                    f"Rows are grouped by {name}. (Change that with --groups or --no-groups.)"
                )
                return [name]
    console.note(
        "Rows are taken as independent. If speakers or texts recur, name them in --groups."
    )
    return []


def check_ids(ids: pd.Series, whole_column: pd.Series, console: Console) -> None:
    """A row without an id counts as separate evidence, so blanks must not pass unseen."""
    name, n_blank = ids.name, ids.isna().sum()
    if n_blank == len(ids):
        where = " in the rows that --where keeps" if whole_column.notna().any() else ""
        raise ValueError(
            f"{name!r} is empty{where}, so it cannot group the rows. Fill it in, name another "
            "column in --groups, or use --no-groups."
        )
    if not n_blank:
        return
    if whole_column.dropna().is_unique:
        raise ValueError(
            f"{name!r} is blank in {n_blank:,} of {len(ids):,} rows and no id occurs twice, as if "
            "each were written only in the first row of its block. Fill the ids down, or use "
            "--no-groups if all rows are independent."
        )
    console.note(
        f"{name} is blank in {n_blank:,} of {len(ids):,} rows, and each of those is a group of "
        "one. If a blank means 'as above', fill the ids down: otherwise intervals are too narrow."
    )
