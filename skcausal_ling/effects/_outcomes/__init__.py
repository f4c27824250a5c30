"""The types of outcome. Each is the class of its name in the module of its name."""

from importlib import import_module

from skcausal_ling.effects._outcomes._base import Identity, Logit, Outcome, Response
from skcausal_ling.roles import Roles

__all__ = ["Identity", "Logit", "Outcome", "Response", "outcome_of"]


def outcome_of(roles: Roles) -> Outcome:
    name = roles.outcome_type
    return getattr(import_module(f"{__name__}.{name}"), name.capitalize())(roles)
