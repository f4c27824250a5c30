"""Definitions of a word's context. Each says which (word, feature) pairs a chunk yields."""

from skcausal_ling.contexts._base import Context, ContextUnion, Pairs, Tokens
from skcausal_ling.contexts._dependencies import Dependencies
from skcausal_ling.contexts._documents import Documents
from skcausal_ling.contexts._frames import Frames
from skcausal_ling.contexts._presets import paper_context, paper_contexts
from skcausal_ling.contexts._window import Window

__all__ = [
    "Context",
    "ContextUnion",
    "Dependencies",
    "Documents",
    "Frames",
    "Pairs",
    "Tokens",
    "Window",
    "paper_context",
    "paper_contexts",
]
