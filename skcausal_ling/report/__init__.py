"""Plots, sentences, tables and HTML reports of fitted estimators."""

from skcausal_ling._lazy import lazy_exports

__getattr__, __dir__, __all__ = lazy_exports(
    __name__,
    {
        "_effects_report": ["EffectsReport"],
        "_classes_report": ["ClassesReport"],
        "_findings": ["findings"],
        "_tables": ["curves_table", "effects_table"],
        "_export": ["write_table"],
        "_latex": ["to_latex"],
        "_effect_plots": ["CurveDisplay", "ForestDisplay", "OverlapDisplay"],
        "_model_plots": ["ReliabilityDisplay", "WeightsDisplay"],
        "_class_plots": ["ClassSearchDisplay", "DendrogramDisplay"],
    },
)
