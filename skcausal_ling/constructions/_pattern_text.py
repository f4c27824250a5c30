"""Patterns given as text: one at a time, or a whole alternation in a TOML file."""

import json
import os
import re
import tomllib
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from skcausal_ling.constructions._cql import parse_cql
from skcausal_ling.constructions._errors import PatternError
from skcausal_ling.constructions._grew import parse_grew
from skcausal_ling.constructions._pattern import Pattern

_LISTS = ("phrases", "clauses", "metadata", "columns")
_TABLES = ("constructions", "flags", "exclude")
# A request opens with a comment, or with a word and a brace. CQL never does.
_GREW = re.compile(r"\s*(%|\w+\s*\{|(pattern|with|without|global)\b(?!\s*:))")


def read_patterns(constructions: Any, tables: dict[str, Any]) -> tuple[dict[str, Any], dict]:
    """Return the arguments that ``constructions`` gives, and the ``tables`` of conditions, read."""
    if isinstance(constructions, str | os.PathLike):
        given = _read_file(constructions)
    elif isinstance(constructions, Mapping):
        given = {"constructions": _parse_all(constructions)}
    else:
        return {"constructions": constructions}, tables
    return given, {name: _parse_all(table, _slots(given)) for name, table in tables.items()}


def _slots(given: dict[str, Any]) -> set[str]:
    patterns = given["constructions"].values()
    return {name for pattern in patterns for name in getattr(pattern, "names", ())}


def parse_pattern(text: str, slots: Collection[str] = ()) -> Pattern:
    """Read a Grew request, which may refer to ``slots``, or a CQL query."""
    return parse_grew(text, slots) if _GREW.match(text) else parse_cql(text)


def _parse_all(patterns: Mapping[str, Any], slots: Collection[str] = ()) -> dict[str, Any]:
    """Read the values that are text, also within a mapping of slots to patterns."""
    parsed = dict(patterns)
    for name, value in patterns.items():
        if isinstance(value, Mapping):
            parsed[name] = _parse_all(value)
        elif isinstance(value, str):
            try:
                parsed[name] = parse_pattern(value, slots)
            except PatternError as error:
                raise PatternError(
                    error.problem, value, error.offset, f"Pattern {name!r}"
                ) from None
    return parsed


def _read_file(path: str | os.PathLike) -> dict[str, Any]:
    """Return the arguments of ``find_occurrences`` that a file gives."""
    try:
        source = Path(path).expanduser().read_text(encoding="utf-8-sig")
        given = tomllib.loads(source)
    except UnicodeDecodeError as error:
        raise ValueError(f"{path} must be saved as UTF-8 ({error}).") from None
    except tomllib.TOMLDecodeError as error:
        place = re.fullmatch(
            r"(.*) \(at (?:line (\d+), column (\d+)|end of document)\)", str(error)
        )
        assert place is not None
        before = source.split("\n")[: int(place[2] or 1) - 1]
        offset = sum(map(len, before)) + len(before) + int(place[3] or len(source) + 1) - 1
        problem = f"this is not TOML ({place[1]}). Write a pattern as label = '''...'''"
        raise PatternError(problem, source, offset, str(path)) from None

    def mistake(problem: str, key: str) -> PatternError:
        found = re.search(rf"(?m)^[ \t\[\"']*({re.escape(key)})[ \t\"']*[=\].]", source)
        return PatternError(problem, source, found.start(1) if found else 0, str(path))

    for key, value in given.items():
        if key not in _LISTS + _TABLES:
            raise mistake(f"{key!r} is not one of {', '.join(_TABLES + _LISTS)}", key)
        if key in _LISTS and not (isinstance(value, list) and _all_text(value)):
            raise mistake(f'{key} must be a list of names, as in {key} = ["a", "b"]', key)
        if key in _TABLES and not isinstance(value, dict):
            raise mistake(f"{key} must be a section: [{key}]", key)
        for name, text in value.items() if key in _TABLES else ():
            by_slot = key != "constructions" and isinstance(text, dict) and bool(text)
            if not _all_text(text.values() if by_slot else [text]):
                advice = "stand before the first section" if name in _LISTS else "be text"
                raise mistake(f"{name!r} must {advice}", name)
    if not given.get("constructions"):
        raise mistake("a section [constructions] must give each label's pattern", "constructions")

    try:
        given["constructions"] = _parse_all(given["constructions"])
        return given | {
            key: _parse_all(given.get(key, {}), _slots(given)) for key in ("flags", "exclude")
        }
    except PatternError as error:
        raise _in_file(error, source, str(path)) from None


def _all_text(values: Any) -> bool:
    return all(isinstance(value, str) for value in values)


def _in_file(error: PatternError, source: str, path: str) -> PatternError:
    """Count an error's place from the start of the file, where its pattern can be found there."""
    for spell in (str, lambda text: json.dumps(text, ensure_ascii=False)[1:-1]):
        if found := re.search(rf"=\s*['\"]+\n?({re.escape(spell(error.text))})['\"]", source):
            offset = found.start(1) + len(spell(error.text[: error.offset]))
            return PatternError(error.problem, source, offset, path)
    return PatternError(error.problem, error.text, error.offset, f"{path}: {error.source}")
