"""Targeted estimates of how each variable changes the probability of an outcome."""

from skcausal_ling.effects._msm_tmle import MSMTMLE
from skcausal_ling.effects._tmle_effect import TMLEEffect
from skcausal_ling.effects._variable_effects import VariableEffects

__all__ = ["MSMTMLE", "TMLEEffect", "VariableEffects"]
