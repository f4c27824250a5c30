"""From options to the table, the corpus, and the columns and levels that they name."""

import re
from argparse import Namespace
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any

import pandas as pd

from skcausal_ling.tables import read_table

# `read_table` names its keywords so. Quoted text is matched too, in order to be left alone.
_KEYWORD = re.compile(
    r"""(?<!\w)(?:'[^']*'|"[^"]*")|(\b(?:[Ss]et|Leave|it in|column in|its|file's) |: )"""
    r"(sheet|encoding|separator|header|decimal|missing|words)\b"
)


def load_table(args: Namespace, keep_spellings: bool = False) -> pd.DataFrame:
    try:
        return read_table(
            args.table,
            sheet=args.sheet,
            encoding=args.encoding,
            separator="\t" if args.separator in (r"\t", "tab") else args.separator,
            header=args.header,
            decimal=args.decimal,
            missing=[*(args.missing or ()), *([] if args.keep_na else ["NA"])],
            words=args.words or (),
            merge_spellings=not (keep_spellings or args.keep_spellings),
        )
    except ValueError as error:
        raise ValueError(with_options(str(error))) from error


def with_options(message: str) -> str:
    """A message of `read_table`, with its keywords spelt as options."""
    return _KEYWORD.sub(lambda match: f"{match[1]}--{match[2]}" if match[1] else match[0], message)


def load_corpus(args: Namespace) -> Any:
    from skcausal_ling.corpus import Corpus

    options = {"format": args.format, "columns": args.columns, "encoding": args.corpus_encoding}
    return Corpus(args.corpus, cache=args.cache, n_jobs=args.jobs, **options)


def column(table: pd.DataFrame, option: str, name: str) -> str:
    return _pick(name, table.columns, f"{option}: the table has no column {name!r}.", "columns")


def columns(table: pd.DataFrame, option: str, names: Iterable[str] | None) -> list[str]:
    """The named columns. Names may also be joined by commas, unless a column is called so."""
    parts = (p for name in names or () for p in ([name] if name in table else name.split(",")))
    return list(dict.fromkeys(column(table, option, part.strip()) for part in parts if part))


def level(values: pd.Series, option: str, text: str) -> Any:
    """The value of a column that ``text`` spells, as `read_table` would have read it."""
    known = values.dropna().unique().tolist()
    for value in known:
        if str(value) == text:
            return value
    for value in known:
        if _spelling(f"{value:g}" if isinstance(value, float) else str(value)) == _spelling(text):
            return value
    return _pick(text, known, f"{option}: {values.name!r} has no value {text!r}.", "values")


def setting(table: pd.DataFrame, option: str, text: str, signs: str = "=") -> tuple[str, str, str]:
    """Split ``COL=VALUE`` at one of the ``signs``, which both sides may hold too."""
    splits = [
        (text[: match.start()].strip(), match[0], text[match.end() :].strip())
        for match in re.finditer(signs, text)
    ]
    if not splits:
        raise ValueError(f"{option} takes COLUMN=VALUE, got {text!r}.")
    name, sign, value = next((split for split in splits[::-1] if split[0] in table), splits[0])
    return column(table, option, name), sign, value


def describe_outcome(outcome: pd.Series) -> str:
    counts = outcome.value_counts()
    shown = ", ".join(f"{n:,} {label}" for label, n in counts[counts > 0][:6].items())
    return shown + ", ..." * (outcome.nunique() > 6)


def _spelling(text: str) -> str:
    return text.lower().replace("_", " ")


def _pick(name: str, known: Iterable[Any], problem: str, kind: str) -> Any:
    known = list(known)
    if name in known:
        return name
    spellings = {str(item).lower(): item for item in known}
    close = get_close_matches(name.lower(), spellings, n=1)
    close += [spelling for spelling in spellings if name and name.lower() in spelling]
    if close:
        raise ValueError(f"{problem} Did you mean {spellings[close[0]]!r}?")
    shown = ", ".join(map(str, known[:40])) + ", ..." * (len(known) > 40)
    raise ValueError(f"{problem} Its {kind} are: {shown}.")
