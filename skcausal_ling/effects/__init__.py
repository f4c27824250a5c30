"""Targeted estimates of how each variable changes an outcome."""

from skcausal_ling._lazy import lazy_exports

__getattr__, __dir__, __all__ = lazy_exports(
    __name__,
    {
        "_msm_tmle": ["MSMTMLE"],
        "_tmle_effect": ["TMLEEffect"],
        "_variable_effects": ["VariableEffects"],
    },
)
