"""Why speakers choose one construction over another, as scikit-learn estimators.

Names are imported on first use, so that one half of the library never loads the other.
"""

from skcausal_ling._lazy import lazy_exports

__version__ = "0.2.0.dev0"

__getattr__, __dir__, __all__ = lazy_exports(
    __name__,
    {
        "corpus": ["Corpus", "parse"],
        "contexts": ["Dependencies", "Documents", "Frames", "Window"],
        "semantics": [
            "CooccurrenceVectorizer",
            "CosineAgglomerative",
            "OccurrenceVectors",
            "PMIWeighter",
            "PretrainedVectors",
            "SemanticClasses",
            "SemanticClassesCV",
            "SemanticScale",
            "WordSenses",
        ],
        "constructions": [
            "Annotator",
            "find_causatives",
            "find_complementizers",
            "find_datives",
            "find_genitives",
            "find_particles",
        ],
        "learners": [
            "MixedEffectsClassifier",
            "NDLClassifier",
            "PolyMARSClassifier",
            "SuperLearnerClassifier",
            "SuperLearnerRegressor",
        ],
        "effects": ["MSMTMLE", "TMLEEffect", "VariableEffects"],
        "study": ["agreement", "explain", "extract"],
        "tables": ["read_table"],
        "datasets": [],
        "metrics": [],
        "report": [],
    },
)
