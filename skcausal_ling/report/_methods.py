"""The report's account of the method and its assumptions, worded to go into a paper."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from skcausal_ling.report._html import versions
from skcausal_ling.report._wording import counted, listed

_LEARNERS = {
    "glm": "penalised logistic regression",
    "pairs": "the same with pairwise interactions",
    "boosting": "gradient-boosted trees",
}


def methods_paragraph(effects: Any, X: pd.DataFrame, grouping: str, has_curves: bool) -> str:
    robust = effects.method == "robust"
    weights = (f"{_LEARNERS.get(k, k)} (weight {w:.2f})" for k, w in effects.weights_.items())
    outcome = f"a super learner of {listed(weights)}"
    if effects.outcome_model is not None:
        outcome = type(effects.outcome_model).__name__
    propensity = "logistic models and boosted trees" if robust else "a main-terms logistic model"
    if effects.propensity_model is not None:
        propensity = type(effects.propensity_model).__name__
    folds = f"{effects.cv} folds" if isinstance(effects.cv, int) else type(effects.cv).__name__
    unit = "group" if effects.weighting == "group" else "observation"
    population = f"over all contexts, with equal weight for each {unit}"
    if getattr(effects, "estimand", "average") == "overlap":
        population = "over the contexts in which both levels occur (overlap weights)"
    sentences = [
        f"We estimated each variable's effect on the probability of {effects.pos_label_} by "
        "targeted minimum loss estimation (TMLE; Chambaz and Desagulier 2014), from "
        f"{counted(len(effects.outcome_predictions_), 'observation')}.",
        f"An effect compares the probabilities at two levels, averaged {population}.",
        f"The columns in the analysis were {listed(X)}. For each variable, the others were "
        f"held fixed{_exceptions(effects.adjust)}.",
        _missing_values(X),
        f"The outcome was modelled by {outcome}, and each variable, given the others, by "
        f"{propensity}.",
        f"The models were cross-fitted over {folds}, very small propensities were bounded, and "
        "each variance is the largest of several estimates, which keeps intervals honest where "
        "overlap is poor."
        if robust
        else "As in that paper, the models were not cross-fitted, and variances come from the "
        "influence curve alone.",
        "Numeric variables were summarised by a marginal structural model (a logistic polynomial) "
        "with a simultaneous band." * has_curves,
        f"Standard errors allow for dependence within {grouping}."
        if grouping
        else "Observations were treated as independent.",
        "Adjusted p-values hold for all comparisons at once.",
        f"We used {versions()} with {seed_phrase(effects.random_state)}.",
    ]
    return " ".join(filter(None, sentences))


def _missing_values(X: pd.DataFrame) -> str:
    gaps = [f"{name} ({counted(n, 'row')})" for name, n in X.isna().sum().items() if n]
    if not gaps:
        return ""
    return (
        f"Values were missing in {listed(gaps)}; such a row was left out of that variable's own "
        "effect and kept for the others, with its being missing held fixed."
    )


def _exceptions(adjust: Any) -> str:
    if not isinstance(adjust, Mapping):
        return "" if adjust is None else f" only if among {listed(adjust or ['none'])}"
    limits = (f"for {name} only {listed(kept or ['none'])}" for name, kept in adjust.items())
    return f" ({'; '.join(limits)})" if adjust else ""


def seed_phrase(random_state: Any) -> str:
    return f"random seed {random_state}" if isinstance(random_state, int) else "no fixed seed"


def assumptions(grouping: str) -> list[tuple[str, str]]:
    independence = (
        f"Rows may depend on each other within {grouping}, but not across them."
        if grouping
        else "Every row counts as separate evidence. If speakers or texts gave several rows each, "
        "name them as groups: otherwise the intervals are too narrow."
    )
    return [
        (
            "Nothing important is left out.",
            "An effect is causal only if the table holds everything that influences both the "
            "variable and the choice. The data cannot test this. Without it, read each effect as "
            "a difference between otherwise similar rows.",
        ),
        (
            "No column is a result of the choice.",
            "A column that follows from the construction, such as a length that counts its "
            "preposition, distorts every effect. And holding a variable's own consequences fixed "
            "leaves only its direct effect.",
        ),
        (
            "Both levels can occur in each context.",
            "Where they do not, the average rests on the model rather than on rows. Such "
            "comparisons are marked as having poor overlap.",
        ),
        ("The evidence is independent.", independence),
    ]
