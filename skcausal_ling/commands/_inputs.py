"""From options to the table and the corpus, and from keywords in messages to options."""

import re
from argparse import Namespace
from typing import Any

import pandas as pd

from skcausal_ling.study import column as column
from skcausal_ling.tables import read_table

# `read_table` names its keywords so. Quoted text is matched too, in order to be left alone.
_KEYWORD = re.compile(
    r"""(?<!\w)(?:'[^']*'|"[^"]*")|(\b(?:[Ss]et|Leave|it in|column in|its|file's) |: )"""
    r"(sheet|encoding|separator|header|decimal|missing|words)\b"
)
# Other messages put a keyword in backticks, or name one that is no word of English.
_PARAMETER = re.compile(
    r"""(?<!\w)(?:'[^']*'|"[^"]*")|`([a-z_]+)`|\b(pos_label|outcome_type|sample_weight|group_column)\b"""
)
_OPTIONS = {"pos_label": "positive", "sample_weight": "weights", "group_column": "groups"}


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


def with_parameters(message: str) -> str:
    """A message of the library, with its parameters spelt as options."""

    def option(match: re.Match) -> str:
        name = match[1] or match[2]
        return "--" + _OPTIONS.get(name, name).replace("_", "-") if name else match[0]

    return _PARAMETER.sub(option, message)


def load_corpus(args: Namespace) -> Any:
    from skcausal_ling.corpus import Corpus

    options = {"format": args.format, "columns": args.columns, "encoding": args.corpus_encoding}
    return Corpus(args.corpus, cache=args.cache, n_jobs=args.jobs, **options)


def describe_outcome(outcome: pd.Series) -> str:
    counts = outcome.value_counts()
    shown = ", ".join(f"{n:,} {label}" for label, n in counts[counts > 0][:6].items())
    return shown + ", ..." * (outcome.nunique() > 6)
