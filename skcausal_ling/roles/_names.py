"""What a column's name says about it."""

from __future__ import annotations

import re
from collections.abc import Hashable

# Each kind's usual names, the most telling first.
_SOURCES = {
    "person": "speaker participant informant respondent interviewee talker signer child "
    "targetchild author writer learner student rater worker spk spkr ppt subject subj sprecher "
    "spreker locuteur hablante proband kid infant toddler pid user",
    "document": "document doc file sourcefile transcript conversation dialogue interview "
    "recording essay text",
    "item": "item stimulus stim",
}
# These also name a clause's subject, a concordance line or a word, so the values must decide.
_AMBIGUOUS = {"subject", "subj", "text", "item", "user"}
_ID_ENDING = "(?:id|no|nr|num|number|code|name|label)"
_COUNTERS = {"id", "idx", "index", "no", "nr", "line", "row", "hit"}
_MEASURES = {"year", "month", "week", "day", "date", "time", "age", "onset", "duration", "rt"}
_EARLIER = {"previous", "prev", "prior", "last", "preceding", "lag", "lagged", "prime", "primed"}
_EARLIER |= {"priming", "persistence"}
_CHOICE = {"construction", "cx", "cxn", "choice", "variant", "response", "resp", "outcome", "y"}
_CHOICE |= {"answer", "structure", "realization", "realisation", "type", "use", "used", "1"}


def _words(name: Hashable) -> list[str]:
    """``SpeakerID`` and ``speaker.id`` both give speaker, id."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z\d])", " ", str(name))
    return re.findall(r"[^\W_]+", spaced.lower())


def source_names(columns: list[Hashable], kind: str) -> list[Hashable]:
    """The columns named like a "person", a "document" or an "item", the most telling first."""
    joined = {name: "".join(_words(name)) for name in columns}
    patterns = (re.compile(f"(?:id)?{usual}{_ID_ENDING}?") for usual in _SOURCES[kind].split())
    return [name for pattern in patterns for name in columns if pattern.fullmatch(joined[name])]


def is_ambiguous(name: Hashable) -> bool:
    return "".join(_words(name)) in _AMBIGUOUS


def is_id_name(name: Hashable, whole: bool = True) -> bool:
    """Whether numbers under this name are ids, whose order means nothing.

    Numbers that are not ``whole`` are more likely measures under ``diversity_idx`` or ``ID_score``.
    """
    words = _words(name)
    if words[-1:] == ["id"] or any(source_names([name], kind) for kind in _SOURCES):
        return True
    return whole and (words[-1:] == ["idx"] or words[:1] == ["id"])


def names_counter(name: Hashable) -> bool:
    """Whether a name such as ``Nr`` or ``hit_no`` suggests a running number."""
    return bool(_COUNTERS.intersection(_words(name)[-1:]))


def names_measure(name: Hashable) -> bool:
    """Whether a name such as ``Year`` makes even a running number a quantity."""
    return bool(_MEASURES.intersection(_words(name)))


def names_previous_choice(name: Hashable, outcome: Hashable) -> bool:
    """True of ``PrevVariant`` and ``prime``; false of ``previous_distance`` and ``PrevWord``."""
    words = set(_words(name))
    return bool(words & _EARLIER) and words <= _EARLIER | _CHOICE | set(_words(outcome))
