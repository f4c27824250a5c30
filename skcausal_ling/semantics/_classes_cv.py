"""Choose a context and a number of classes by how well they predict an outcome."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import product
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, check_consistent_length, check_random_state
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import check_is_fitted

from skcausal_ling._concordance import is_positive
from skcausal_ling._progress import progress
from skcausal_ling.semantics._checks import check_levels, check_option, check_space
from skcausal_ling.semantics._classes import SemanticClasses
from skcausal_ling.semantics._columns import without_own_sentences
from skcausal_ling.semantics._heldout import CHANCE_LEVEL
from skcausal_ling.semantics._scoring import ClassScorer, Score, score_table
from skcausal_ling.semantics._slots import Slot
from skcausal_ling.semantics._tree import WordTree, grow_tree
from skcausal_ling.semantics._vectors import Vocabulary, counters

_PAPER_CUTS = (*range(2, 10), *range(10, 101, 5))


class SemanticClassesCV(SemanticClasses):
    """`SemanticClasses` with the context and the cut that best predict a two-valued outcome.

    Each context's tree is built once and cut many times. Only rows with a word to classify are
    scored, so not pronouns and empty slots; unknown words form one more class. Several columns,
    or several levels, are scored together as in `score_combined_classes`.

    Classes chosen by an outcome must not then be tested on the same words. So their names end in
    ``"(chosen)"``, and the effect estimators test them only on other words. Fit on some words, and
    estimate effects on the others, as `classify_words` and `explain` do.

    Parameters
    ----------
    space : Pipeline
        From words to a `CosineAgglomerative`. See `make_space`.
    contexts : dict or list, optional
        The candidates for the vectorizer's ``context``, by name; or a list of contexts or of the
        paper's model names. A Pipeline among them stands for a whole space, to compare
        weightings or pretrained vectors. By default, the space's own context.
    n_clusters : list of int, default=2 to 10, then every fifth number to 100
        The cuts to try. A tuple among them, such as ``(5, 35)``, is several levels at once.
    criterion : {"heldout_c_index", "c_index", "aic"}, default="heldout_c_index"
        What to choose by. ``"c_index"``, in sample, is the paper's; it favours many classes.
    tolerance : float, optional
        Take the fewest classes that come this close to the best. By default one standard error
        for ``"heldout_c_index"``, and 0 otherwise.
    cv : int, default=5
        The number of folds, which hold out whole words.
    n_repeats : int, default=10
        How often the words are dealt into folds.
    n_shuffles : int, optional
        How often classes are shuffled over the words, to measure chance. At least 100; for several
        columns or levels, at least 20 and by default 40.
    columns, suffix, vocabulary, min_count, marginals, pronouns
        As in `SemanticClasses`.
    n_jobs : int, optional
        How many contexts to work on at once.
    random_state : int or RandomState, default=0
        For the folds and shuffles.

    Attributes
    ----------
    cv_results_ : DataFrame
        A row for each ``context`` and ``n_clusters``. In sample, the paper's ``c_index``,
        ``somers_dxy``, ``gamma``, ``nagelkerke_r2`` and ``aic``, and ``chance_c_index`` for
        shuffled classes. On held-out words, ``heldout_c_index``, ``heldout_std_error``,
        ``heldout_chance_c_index``, and ``heldout_p_value``: how often the best of all rows does
        as well after a shuffle.
    best_index_ : int
        The chosen row.
    best_params_ : dict
        Its ``context`` (the name) and ``n_clusters``.
    best_score_ : float
        Its criterion. Being chosen among many, it is a little optimistic.
    best_estimator_ : SemanticClasses
        The chosen classes. The search itself has their attributes and methods too.
    better_than_chance_ : bool
        Whether their ``heldout_p_value`` is at most 0.025.

    See Also
    --------
    SemanticClasses : Classes that are fixed before looking at the outcome.
    SemanticScale : Keeps the signal that a cut of the tree loses.

    References
    ----------
    Levshina, N. and Heylen, K. (2014). A radically data-driven Construction Grammar: Experiments
    with Dutch causative constructions. In *Extending the Scope of Construction Grammar*.

    Examples
    --------
    >>> from skcausal_ling import Dependencies, Window
    >>> from skcausal_ling.datasets import make_corpus
    >>> from skcausal_ling.semantics import make_space
    >>> data = make_corpus(n_occurrences=1500, n_verbs=80, n_classes=2, random_state=0)
    >>> search = SemanticClassesCV(
    ...     make_space(data.corpus, pos="VERB"),
    ...     contexts={"window": Window(4), "dependencies": Dependencies()},
    ...     n_clusters=range(2, 8),
    ... )
    >>> search.fit(data.frame[["verb"]], data.frame["construction"]).best_params_
    {'context': 'dependencies', 'n_clusters': 2}
    """

    def __init__(
        self,
        space: Pipeline,
        *,
        contexts: Mapping[str, Any] | Iterable[Any] | None = None,
        n_clusters: Any = _PAPER_CUTS,
        criterion: str = "heldout_c_index",
        tolerance: float | None = None,
        cv: int = 5,
        n_repeats: int = 10,
        n_shuffles: int | None = None,
        columns: Any = None,
        suffix: str | None = None,
        vocabulary: Iterable[str] | None = None,
        min_count: int = 1,
        marginals: str = "fitted",
        pronouns: str | Iterable[str] = "auto",
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        super().__init__(
            space,
            columns=columns,
            suffix=suffix,
            n_clusters=n_clusters,
            vocabulary=vocabulary,
            min_count=min_count,
            marginals=marginals,
            pronouns=pronouns,
        )
        self.contexts = contexts
        self.criterion = criterion
        self.tolerance = tolerance
        self.cv = cv
        self.n_repeats = n_repeats
        self.n_shuffles = n_shuffles
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Score every context at every cut against the outcome ``y``, and keep the best."""
        check_option("criterion", self.criterion, ("heldout_c_index", "c_index", "aic"))
        tolerance = self.tolerance
        if tolerance is not None and not (isinstance(tolerance, Real) and tolerance >= 0):
            raise ValueError(f"tolerance must be None or a number from 0 up, got {tolerance!r}.")
        if y is None:
            raise ValueError("SemanticClassesCV requires y to be passed, but the target y is None.")
        cuts, spaces, slots = self._cuts(), self._spaces(), self._read_slots(X)
        scorer = _scorer(slots, y, self.cv, self.n_repeats, self.n_shuffles, self.random_state)
        vocabulary = self._vocabulary(slots)
        jobs = Parallel(self.n_jobs, return_as="generator")(
            delayed(_score_space)(without_own_sentences(space, X, y), vocabulary, scorer, cuts)
            for space in spaces.values()
        )
        results = dict(zip(spaces, progress(jobs, "Contexts", len(spaces)), strict=True))
        settings = pd.DataFrame(
            {"context": name, "n_clusters": _as_given(cut)} for name, cut in product(spaces, cuts)
        )
        scores = [score for _, scores in results.values() for score in scores]
        self.cv_results_ = settings.join(score_table(scores))
        self.best_index_ = self._choose()
        best, levels = self.cv_results_.iloc[self.best_index_], cuts[self.best_index_ % len(cuts)]
        self.best_params_ = {"context": best["context"], "n_clusters": _as_given(levels)}
        self.best_score_ = float(best[self.criterion])
        self.better_than_chance_ = bool(best["heldout_p_value"] <= CHANCE_LEVEL)
        seen = (word for slot in slots for word in slot.words)
        self._seen = frozenset(seen if len(scores) > 1 else ())
        tree, plain = results[best["context"]][0], SemanticClasses(spaces[best["context"]])
        shared = plain.get_params(deep=False).keys() - {"space", "n_clusters"}
        plain.set_params(
            n_clusters=_as_given(levels), **{key: getattr(self, key) for key in shared}
        )
        plain._read_slots(X)
        plain._seen = self._seen
        self.best_estimator_ = plain._name_classes(tree, levels)
        return self._name_classes(tree, levels)

    def at(self, n_clusters: Any) -> SemanticClasses:
        """Return fitted classes at another cut, or several, of the chosen context's tree."""
        check_is_fitted(self)
        return self.best_estimator_.at(n_clusters)

    def _cuts(self) -> list[list[int]]:
        cuts = list(self.n_clusters) if isinstance(self.n_clusters, Iterable) else []
        return [check_levels(cut) for cut in cuts or [self.n_clusters]]

    def _spaces(self) -> dict[str, Pipeline]:
        space, contexts = check_space(self.space), self.contexts
        if contexts is None:
            return {str(getattr(space[0], "context", None) or "default"): space}
        if not isinstance(contexts, Mapping):
            listed = contexts if pd.api.types.is_list_like(contexts) else [contexts]
            contexts = {" ".join(str(context).split()): context for context in listed}
        if not contexts:
            raise ValueError("contexts is empty. Give at least one, or None for the space's own.")
        return {
            name: given if isinstance(given, Pipeline) else _with_context(space, given)
            for name, given in contexts.items()
        }

    def _choose(self) -> int:
        results = self.cv_results_
        merit = results[self.criterion] * (-1 if self.criterion == "aic" else 1)
        tolerance = self.tolerance
        if tolerance is None and self.criterion == "heldout_c_index":
            tolerance = np.nan_to_num(results["heldout_std_error"][merit.idxmax()])
        good = np.flatnonzero(merit >= merit.max() - (tolerance or 0))
        return int(min(good, key=lambda i: (np.sum(results["n_clusters"][i]), -merit[i])))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


def score_combined_classes(
    classes: Mapping[Hashable, SemanticClasses],
    X: pd.DataFrame,
    y: ArrayLike,
    n_clusters: Mapping[Hashable, Iterable[Any]] | None = None,
    *,
    cv: int = 5,
    n_repeats: int = 3,
    n_shuffles: int = 20,
    random_state: Any = 0,
) -> pd.DataFrame:
    """Score the classes of several slots together, in a main-effects logistic model.

    Pronouns and empty slots keep their own labels, and are never shuffled. Folds hold out the
    words of the slot that is most often filled, and these have one vote each. Where a test row's
    word in another slot also occurs in a training row, its class is hidden there.

    Parameters
    ----------
    classes : dict
        For each column of ``X``, a fitted `SemanticClasses` or `SemanticClassesCV`.
    X : DataFrame
    y : array-like
        The two-valued outcome.
    n_clusters : dict, optional
        The cuts to try for some columns, in every combination; the others keep their fitted cut.
        A tuple, such as ``(5, 35)``, is several levels of one tree at once.
    cv, n_repeats, n_shuffles, random_state
        As in `SemanticClassesCV`.

    Returns
    -------
    DataFrame
        A column for each slot's cut, then the measures of ``SemanticClassesCV.cv_results_``.

    Examples
    --------
    >>> from skcausal_ling import Dependencies
    >>> from skcausal_ling.datasets import make_corpus
    >>> from skcausal_ling.semantics import make_space
    >>> data = make_corpus(n_occurrences=1500, n_verbs=80, random_state=0)
    >>> X, y = data.frame[["verb"]], data.frame["construction"]
    >>> verbs = SemanticClasses(make_space(data.corpus, pos="VERB", context=Dependencies())).fit(X)
    >>> score_combined_classes({"verb": verbs}, X, y, {"verb": [4, (4, 20)]})["verb"].tolist()
    [4, (4, 20)]
    """
    n_clusters = n_clusters or {}
    for name, columns, known in (("classes", classes, X), ("n_clusters", n_clusters, classes)):
        if strays := [column for column in columns if column not in known]:
            raise ValueError(f"{name} names {strays}, which is not among {list(known)}.")
    slots, options = [], []
    for column, fitted in classes.items():
        check_is_fitted(fitted)
        slots.append(slot := Slot.read(X[column], fitted._pronouns))
        own = [level or len(fitted.class_names_) for level in fitted._levels]
        cuts = map(check_levels, n_clusters.get(column, [own]))
        options.append([(_as_given(cut), _labels(fitted._vectors, slot, cut)) for cut in cuts])
    scorer = _scorer(slots, y, cv, n_repeats, n_shuffles, random_state)
    combinations = list(product(*options))
    scores = [
        scorer.score([labels for _, labels in combination])
        for combination in progress(combinations, "Cuts")
    ]
    settings = [[cut for cut, _ in combination] for combination in combinations]
    return pd.DataFrame(settings, columns=list(classes)).join(score_table(scores))


def _with_context(space: Pipeline, context: Any) -> Pipeline:
    if not counters(space := clone(space)):
        raise ValueError(
            f"contexts has {context!r}, but the space counts no contexts. Give whole spaces."
        )
    counters(space)[0].context = context
    return space


def _score_space(
    space: Pipeline, vocabulary: Vocabulary, scorer: ClassScorer, cuts: list[list[int]]
) -> tuple[WordTree, list[Score]]:
    tree = grow_tree(space, vocabulary, n_clusters=1)
    return tree, [
        scorer.score([_labels(tree, slot, levels) for slot in scorer.slots]) for levels in cuts
    ]


def _scorer(
    slots: list[Slot], y: ArrayLike, cv: int, n_repeats: int, n_shuffles: int | None, seed: Any
) -> ClassScorer:
    check_consistent_length(slots[0].places, y)
    return ClassScorer(slots, is_positive(y), cv, n_repeats, n_shuffles, check_random_state(seed))


def _labels(tree: WordTree, slot: Slot, levels: Sequence[int]) -> np.ndarray:
    return np.array([tree.labels(slot.words, level) for level in levels])


def _as_given(levels: list[int]) -> int | tuple[int, ...]:
    return levels[0] if len(levels) == 1 else tuple(levels)
