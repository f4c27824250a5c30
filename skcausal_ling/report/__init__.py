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
        "_interval_plots": [
            "ForestDisplay",
            "ImportanceDisplay",
            "InteractionDisplay",
            "PreferenceDisplay",
        ],
        "_curve_plots": ["CurveDisplay", "TrendDisplay"],
        "_distance_plot": ["DistanceMapDisplay"],
        "_model_plots": ["OverlapDisplay", "ReliabilityDisplay", "WeightsDisplay"],
        "_class_plots": ["ClassSearchDisplay", "DendrogramDisplay"],
        "_map_plot": ["SemanticMapDisplay"],
    },
    for_siblings={
        "_cells": ["as_cells", "figure_columns"],
        "_classes_report": ["classes_table", "rule", "scale_verdict", "sources_table", "verdict"],
        "_export": ["table_format", "write_files"],
        "_answers": ["answer_table"],
        "_digest": ["digest"],
        "_latex": ["latex_file"],
        "_latex_text": ["engine_advice"],
        "_wording": ["Style", "counted", "listed"],
    },
)
