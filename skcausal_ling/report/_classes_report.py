"""The report of a search for word classes."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import pandas as pd
from scipy.stats import norm
from sklearn.utils.validation import check_is_fitted

from skcausal_ling.report._class_plots import ClassSearchDisplay, DendrogramDisplay
from skcausal_ling.report._html import Html, Picture, Report, alert, bullets, table, tag, versions
from skcausal_ling.report._methods import seed_phrase
from skcausal_ling.report._wording import counted, listed, number, percent

_CRITERIA = {"heldout_c_index": "held-out C", "c_index": "C in sample", "aic": "AIC"}


class ClassesReport(Report):
    """One self-contained HTML page on word classes: what they hold, and whether they predict.

    Parameters
    ----------
    search : SemanticClassesCV
        Fitted, to one column of words.
    X, y
        Occurrences and their two-valued outcome, to be counted in each class.
    title : str, default="Word classes"
        The page's heading.
    notes : list of str, default=()
        What was done to the data beforehand.

    Examples
    --------
    >>> from skcausal_ling import SemanticClassesCV
    >>> from skcausal_ling.datasets import make_corpus
    >>> from skcausal_ling.semantics import make_space
    >>> sim = make_corpus(n_occurrences=500, n_verbs=40, random_state=0)
    >>> X, y = sim.frame[["verb"]], sim.frame["construction"]
    >>> search = SemanticClassesCV(make_space(sim.corpus, pos="VERB"), n_clusters=[2, 4]).fit(X, y)
    >>> list(ClassesReport(search, X, y).figures("svg"))
    ['held-out.svg', 'in-sample.svg', 'tree.svg']
    """

    def __init__(
        self, search: Any, X: Any, y: Any, *, title: str = "Word classes", notes: Sequence[str] = ()
    ) -> None:
        check_is_fitted(search, "cv_results_")
        self.search, self.title, self.notes = search, title, list(notes)
        self._classes = classes_table(search, X, y)
        curves = partial(ClassSearchDisplay.from_estimator, search)
        self._pictures = {
            "held out": Picture((7.5, 3.6), lambda ax: curves(measure="heldout_c_index", ax=ax)),
            "in sample": Picture((7.5, 3.6), lambda ax: curves(measure="c_index", ax=ax)),
            "tree": Picture(
                (7.5, 0.9 + 0.2 * len(search.class_names_)),
                lambda ax: DendrogramDisplay.from_estimator(search, ax=ax),
            ),
        }

    def _introduction(self) -> list[Html]:
        finding = verdict(self.search)
        if beats_chance(self.search):
            return [tag("p", finding)]
        return [alert("Check before you rely on these classes", [finding])]

    def _sections(self) -> Iterator[tuple[str, list[Html]]]:
        about = (
            "Words are in one class because they occur in similar contexts; the outcome plays no "
            "part in the tree. The share by word gives each word one vote, so that a frequent "
            "word does not speak for its class."
        )
        yield "The classes", [
            tag("p", about),
            table(self._classes, latex=True),
            self._figure("tree", "How the classes would merge, with the number of words in each."),
        ]  # fmt: skip
        held_out = "C on words whose outcomes were not seen. This is the fair test; 0.5 is chance."
        in_sample = (
            "C in sample, as Levshina and Heylen report it. It rises with the number of classes "
            "even when they are shuffled, so compare it with the grey line."
        )
        yield "The search", [
            tag("p", rule(self.search)),
            self._figure("held out", held_out),
            self._figure("in sample", in_sample),
            table(self._best_cuts(), latex=True),
        ]  # fmt: skip
        yield "Methods", [tag("p", self._methods())]
        yield "Notes on the data", [bullets(self.notes)] if self.notes else []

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

    def _methods(self) -> str:
        search = self.search
        steps = (
            type(step).__name__ for _, step in search.space_.steps if not isinstance(step, str)
        )
        contexts = search.cv_results_["context"].unique()
        return (
            "Following Levshina and Heylen (A radically data-driven Construction Grammar), words "
            f"were clustered by their contexts in a corpus, in the steps {listed(steps)}. We "
            f"compared {counted(len(search.cv_results_), 'classification')} from the contexts "
            f"{listed(contexts)}, and chose {_choice(search)}. Held-out C comes from "
            f"{search.n_repeats} rounds of {search.cv}-fold cross-validation that holds out whole "
            "words and gives each word one vote. Chance was measured by shuffling the classes "
            f"over the words. We used {versions()} with {seed_phrase(search.random_state)}."
        )


def beats_chance(search: Any) -> bool:
    """Whether held-out C exceeds that of shuffled classes, allowing for the number tried."""
    best = search.cv_results_.iloc[search.best_index_]
    margin = norm.isf(0.025 / len(search.cv_results_)) * best["heldout_std_error"]
    return best["heldout_c_index"] - best["heldout_chance_c_index"] > margin


def verdict(search: Any) -> str:
    best = search.cv_results_.iloc[search.best_index_]
    judgement = (
        "better than chance, though the best of many scores is a little optimistic"
        if beats_chance(search)
        else "not clearly better than chance"
    )
    return (
        f"The search chose {best['n_clusters']} classes from the context {best['context']}. On "
        f"unseen words they predict the outcome with C = {number(best['heldout_c_index'])} "
        f"(standard error {number(best['heldout_std_error'])}), against "
        f"{number(best['heldout_chance_c_index'])} for shuffled classes: {judgement}."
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
    label = pd.Series(y).drop_duplicates().sort_values().iloc[-1]
    rows = search.summary(X, y, pos_label=label, n_examples=6)
    columns = {
        "Class": [name.partition(":")[0] for name in rows.index],
        "Typical words": rows["typical"],
        "Words": rows["n_words"],
        "Rows": rows["n_rows"],
        f"{label}, by row": rows["share"].map(percent),
        f"{label}, by word": rows["share_by_word"].map(percent),
        "Defining contexts": rows["contexts"],
    }
    return pd.DataFrame(columns).reset_index(drop=True)
