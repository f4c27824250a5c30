"""The record of how columns were made: codes in the table, and sentences for a report."""

import re
from collections.abc import Collection, Mapping

from skcausal_ling.constructions.coding._feature import all_features
from skcausal_ling.constructions.coding._priming import METHODS

PRIMING = "priming"


def write_record(methods: Mapping[str, list[str]]) -> str:
    """Spell features and their methods as "animate=rules+wordnet;given=rules"."""
    return ";".join(f"{name}={'+'.join(codes)}" for name, codes in methods.items() if codes)


def describe_coding(record: str | None, columns: Collection[str] | None = None) -> list[str]:
    """Say how the features in a record were coded: all, or those that are among ``columns``."""
    sentences = {name: feature.methods for name, feature in all_features().items()}
    sentences[PRIMING] = METHODS
    used = {
        PRIMING if str(column).startswith("previous_") else str(column).rpartition("_")[2]
        for column in (sentences if columns is None else columns)
    }
    codes = {
        (name, code)
        for name, joined in re.findall(r"(\w+)=([\w+]+)", record or "")
        for code in joined.split("+")
    }
    return [
        sentence
        for name, methods in sentences.items()
        for code, sentence in methods.items()
        if name in used and (name, code) in codes
    ]
