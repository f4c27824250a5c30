"""The report of a search for word classes."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import pandas as pd
from sklearn.utils.validation import check_is_fitted

from skcausal_ling._held_out import CHOSEN
from skcausal_ling.report._class_plots import ClassSearchDisplay, DendrogramDisplay
from skcausal_ling.report._map_plot import SemanticMapDisplay, for_page
from skcausal_ling.report._page import Picture, Report
from skcausal_ling.report._wording import BLANK, number, p_clause, percent
from skcausal_ling.semantics import semantic_map

_CRITERIA = {"heldout_c_index": "held-out C", "c_index": "C in sample", "aic": "AIC"}
_SOURCES = {
    "word": "The word alone",
    "occurrence": "The word in its sentence",
    "context": "The whole context",
    "coded": "The coded variables",
    "coded+context": "The coded variables and the whole context",
}
_STABLE = 0.5
_UNSTABLE = "(unstable)"


class ClassesReport(Report):
    """One self-contained HTML page on word classes: what they hold, and whether they predict.

    Parameters
    ----------
    search : SemanticClassesCV
        Fitted, to one column of words.
    X, y
        Occurrences and their two-valued outcome, to be counted in each class. Give the whole
        table as ``X`` for the map to show its concordance lines.
    title : str, default="Word classes"
        The page's heading.
    notes : list of str, default=()
        What was done to the data beforehand.
    scale : SemanticScale, optional
        Fitted to the same column, to show its poles.
    predictability : DataFrame, optional
        From `predictability`, to set what the sentence predicts beside what the word does.
    occurrences : OccurrenceVectors or WordSenses, optional
        Fitted, for a map of the rows of ``X``.

    Examples
    --------
    >>> from skcausal_ling import SemanticClassesCV
    >>> from skcausal_ling.datasets import make_corpus
    >>> from skcausal_ling.semantics import make_space
    >>> sim = make_corpus(n_occurrences=500, n_verbs=40, random_state=0)
    >>> X, y = sim.frame[["verb"]], sim.frame["construction"]
    >>> search = SemanticClassesCV(make_space(sim.corpus, pos="VERB"), n_clusters=[2, 4]).fit(X, y)
    >>> list(ClassesReport(search, X, y).figures("svg"))
    ['held-out.svg', 'in-sample.svg', 'tree.svg', 'map.svg']
    """

    _template = "classes.html"

    def __init__(
        self,
        search: Any,
        X: Any,
        y: Any,
        *,
        title: str = "Word classes",
        notes: Sequence[str] = (),
        scale: Any = None,
        predictability: pd.DataFrame | None = None,
        occurrences: Any = None,
    ) -> None:
        check_is_fitted(search, "cv_results_")
        self.search, self.title, self.notes = search, title, list(notes)
        self.scale, self.predictability = scale, predictability
        self._classes = classes_table(search, X, y)
        names = [
            f"{label} {typical} ({n})" if typical == _UNSTABLE else f"{name} ({n})"
            for name, (label, typical, n) in zip(
                (name.removesuffix(CHOSEN) for name in search.class_names_),
                self._classes[["Class", "Typical words", "Words"]].to_numpy(),
                strict=False,
            )
        ]
        curves = partial(ClassSearchDisplay.from_estimator, search)
        tree = DendrogramDisplay(search.space_[-1], names)
        self._pictures = {
            "held out": Picture((7.5, 3.6), lambda ax: curves(measure="heldout_c_index", ax=ax)),
            "in sample": Picture((7.5, 3.6), lambda ax: curves(measure="c_index", ax=ax)),
            "tree": Picture((7.5, 0.9 + 0.2 * len(names)), tree.plot),
        }
        mapped = {"map": search if len(search.words_) > 1 else None, "occurrences": occurrences}
        self._maps = {
            name: semantic_map(fitted, X, y)
            for name, fitted in mapped.items()
            if fitted is not None
        }
        for name, points in self._maps.items():
            self._pictures[name] = Picture((7.5, 5.5), SemanticMapDisplay(points).plot)

    def _values(self) -> dict[str, Any]:
        search, maps = self.search, {name: for_page(each) for name, each in self._maps.items()}
        return {
            "search": search,
            "verdict": verdict(search),
            "rule": rule(search),
            "choice": _choice(search),
            "classes": self._classes,
            "stable": _STABLE,
            "best_cuts": self._best_cuts(),
            "steps": list(dict.fromkeys(_step_names(search.space_))),
            "word_map": maps.get("map"),
            "occurrence_map": maps.get("occurrences"),
            "scale_verdict": self.scale and scale_verdict(self.scale),
            "poles": self.scale and _poles_table(self.scale),
            "sentences": None
            if self.predictability is None
            else sources_table(self.predictability),
            "notes": self.notes,
        }

    def _best_cuts(self) -> pd.DataFrame:
        results = self.search.cv_results_
        best = results.sort_values("heldout_c_index", ascending=False).drop_duplicates("context")
        names = {
            "context": "Context",
            "n_clusters": "Classes at the highest C",
            "heldout_c_index": "Held-out C",
            "heldout_std_error": "Standard error",
            "c_index": "C in sample",
            "chance_c_index": "Shuffled, in sample",
        }
        return best[list(names)].rename(columns=names)


def _step_names(space: Any) -> list[str]:
    steps = [step for step in space.get_params().values() if hasattr(step, "fit")]
    return [type(step).__name__ for step in steps if not hasattr(step, "__getitem__")]


def verdict(search: Any) -> str:
    best = search.cv_results_.iloc[search.best_index_]
    judgement = (
        "better than chance, though the best of many scores is a little optimistic"
        if search.better_than_chance_
        else "not clearly better than chance"
    )
    return (
        f"The search chose {best['n_clusters']} classes from the context {best['context']}. On "
        f"unseen words they predict the outcome with C = {number(best['heldout_c_index'])} "
        f"(standard error {number(best['heldout_std_error'])}), against "
        f"{number(best['heldout_chance_c_index'])} for shuffled classes: {judgement}."
    )


def scale_verdict(scale: Any) -> str:
    score = scale.cv_results_.iloc[0]
    return (
        f"On unseen words the scale predicts the outcome with C = "
        f"{number(score['heldout_c_index'])} (standard error {number(score['heldout_std_error'])}; "
        f"{p_clause(score['heldout_p_value'])} by permuting whole words)."
    )


def rule(search: Any) -> str:
    """How the cut was chosen, and which one scored best if that is another."""
    results, text = search.cv_results_, f"The rule is to take {_choice(search)}."
    scores = results[search.criterion]
    top = results.loc[scores.idxmin() if search.criterion == "aic" else scores.idxmax()]
    if top.name == search.best_index_:
        return text if len(results) > 1 else "There was only one classification to choose."
    return (
        f"{text} That best score is {number(top[search.criterion])}, with {top['n_clusters']} "
        f"classes from {top['context']}."
    )


def _choice(search: Any) -> str:
    best, tolerance = f"the best {_CRITERIA[search.criterion]}", search.tolerance
    if tolerance is None and search.criterion == "heldout_c_index":
        return f"the fewest classes within one standard error of {best}"
    return f"the fewest classes within {tolerance:g} of {best}" if tolerance else best


def classes_table(search: Any, X: Any, y: Any) -> pd.DataFrame:
    """A row for each class. One that is not stable shows no words that could pass for a name."""
    label = pd.Series(y).drop_duplicates().sort_values().iloc[-1]
    if isinstance(X, pd.DataFrame) and hasattr(search, "feature_names_in_"):
        X = X.filter(search.feature_names_in_)
    rows = search.summary(X, y, pos_label=label, n_examples=6)
    stability = search.stability(random_state=0).reindex(rows.index)
    columns = {
        "Class": [name.partition(":")[0] for name in rows.index],
        "Typical words": rows["typical"].mask(stability < _STABLE, _UNSTABLE),
        "Words": rows["n_words"],
        "Rows": rows["n_rows"],
        f"{label}, by row": rows["share"].map(percent),
        f"{label}, by word": rows["share_by_word"].map(percent),
        "Stability": stability,
    }
    if rows["contexts"].str.len().any():
        columns["Defining contexts"] = rows["contexts"].mask(stability < _STABLE, BLANK)
    return pd.DataFrame(columns).reset_index(drop=True)


def sources_table(predictability: pd.DataFrame) -> pd.DataFrame:
    columns = {
        "Predicted from": predictability.index.map(_SOURCES),
        "Held-out C": predictability["heldout_c_index"],
        "Standard error": predictability["heldout_std_error"],
    }
    return pd.DataFrame(columns).reset_index(drop=True)


def _poles_table(scale: Any) -> pd.DataFrame:
    poles = scale.poles()
    columns = {
        "Pole": poles["pole"].map(str),
        "Word": poles.index,
        "Score": poles["score"],
        "Rows": poles["n_rows"],
        f"{scale.pos_label_}, by row": poles["share"].map(percent),
    }
    return pd.DataFrame(columns).reset_index(drop=True)
