"""The 18 models of Levshina and Heylen's Table 6, by name."""

from typing import Any

from skcausal_ling.contexts._base import Context
from skcausal_ling.contexts._dependencies import Dependencies
from skcausal_ling.contexts._frames import Frames
from skcausal_ling.contexts._relations import VERB_RELATIONS
from skcausal_ling.contexts._window import Window

_BARE = ("su", "obj1", "obj2")
_ARGUMENTS = (*_BARE, "pc", "ld", "ldPP", "predc")
_WINDOWS = {"BOW4": 4, "BOW15": 15, "BOW5": 5}
_DEPENDENCIES = {
    "Vbarel": _BARE,
    "Varel": _ARGUMENTS,
    "rVrel": (*_ARGUMENTS, "me", "adv", "advPP", "predm", "invomte", "invte"),
    "DEPREL8": ("su-of", "obj1-of", "pc-of", "advPP-of", "pmPP", "adj", "app", "cnj"),
}
_SLOTS = {5: (*_BARE, "sup", "se"), 9: (*_ARGUMENTS, "sup", "se"), 23: VERB_RELATIONS}
# Whether each kind of frame names prepositions, and noun classes.
_DETAIL = {
    "syn": (False, False),
    "relprep": (True, False),
    "sclass": (False, True),
    "richsubcat": (True, True),
}
_FRAMES = {
    f"{size}{kind}": (relations, *detail)
    for kind, detail in _DETAIL.items()
    for size, relations in _SLOTS.items()
    if (size, kind) != (5, "relprep")
}
_NOUN_MODELS = ("BOW5", "DEPREL8")
_VERB_MODELS = tuple(n for n in (*_WINDOWS, *_DEPENDENCIES, *_FRAMES) if n not in _NOUN_MODELS)
_MODELS = {None: _NOUN_MODELS + _VERB_MODELS, "NOUN": _NOUN_MODELS, "VERB": _VERB_MODELS}


def paper_context(name: str, noun_classes: Any = None) -> Context:
    """Return one of the paper's 18 contexts.

    Parameters
    ----------
    name : str
        Its name in Table 6, in any letter case.
    noun_classes : mapping, table or path, optional
        As for :class:`Frames`. The ``sclass`` and ``richsubcat`` models need it.

    Examples
    --------
    >>> paper_context("BOW15")
    Window(size=15)
    """
    known = {model.lower(): model for model in _MODELS[None]}
    if str(name).lower() not in known:
        raise ValueError(f"No context is named {name!r}. Choose from {', '.join(known.values())}.")
    name = known[name.lower()]
    if name in _WINDOWS:
        return Window(_WINDOWS[name])
    if name in _DEPENDENCIES:
        return Dependencies(_DEPENDENCIES[name], inverse=False, on_missing="warn")
    relations, prepositions, has_classes = _FRAMES[name]
    if has_classes and noun_classes is None:
        raise ValueError(
            f"The context {name!r} needs noun_classes: a mapping from noun to class, or the path "
            "of a two-column file."
        )
    classes = noun_classes if has_classes else None
    return Frames(relations, prepositions=prepositions, noun_classes=classes, on_missing="warn")


def paper_contexts(noun_classes: Any = None, pos: str | None = None) -> dict[str, Context]:
    """Return the paper's contexts by name.

    Parameters
    ----------
    noun_classes : mapping, table or path, optional
        As for :class:`Frames`. Without it, the six models that need it are left out.
    pos : {"NOUN", "VERB"}, optional
        Only the 2 models for nouns, or the 16 for verbs.

    Examples
    --------
    >>> list(paper_contexts(pos="NOUN"))
    ['BOW5', 'DEPREL8']
    >>> len(paper_contexts({"dog": "animal"}))
    18
    """
    if pos not in list(_MODELS):
        raise ValueError(f"pos must be 'NOUN', 'VERB' or None, got {pos!r}.")
    return {
        name: paper_context(name, noun_classes)
        for name in _MODELS[pos]
        if noun_classes is not None or not (name in _FRAMES and _FRAMES[name][2])
    }
