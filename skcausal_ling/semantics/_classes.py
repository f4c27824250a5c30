"""Replace the words of a table by named classes."""

import traceback
from collections.abc import Hashable, Iterable, Sequence
from copy import copy
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.pipeline import Pipeline
from sklearn.utils import check_consistent_length, check_random_state
from sklearn.utils.validation import check_is_fitted

from skcausal_ling._concordance import is_positive
from skcausal_ling._held_out import CHOSEN, UNCLASSIFIED
from skcausal_ling.semantics._checks import check_integer, check_levels
from skcausal_ling.semantics._columns import WordTransformer, without_own_sentences
from skcausal_ling.semantics._describe import defining_contexts, jaccard_stability, outcome_shares
from skcausal_ling.semantics._slots import Slot
from skcausal_ling.semantics._tree import WordTree, grow_tree

_WORDS_IN_A_NAME = 3


class SemanticClasses(WordTransformer):
    """Cluster the word types of a table, and replace each word by its class.

    Frame in, frame out: other columns pass through, so steps for several slots, each with its
    own space, chain in a Pipeline. A class is named after its number and members that are both
    central and frequent, as in ``"3: melt, rise, fade"``. Three more labels stand for a word with
    no vector (``"unknown"``), a ``"pronoun"`` and an ``"empty"`` slot. A word first met in
    `transform` joins the nearest class. The outcome plays no part: if ``X`` comes from a table
    of occurrences, its own sentences, which would give the outcome away, are not counted.

    Parameters
    ----------
    space : Pipeline
        From words to classes: a vectorizer, any transformers, a clusterer. See `make_space`.
    columns : label or list of labels, optional
        The columns of words (positions, for an array); by default all. They share one tree.
    suffix : str, optional
        Keep the words, and put their classes after them in a column named with this suffix.
    n_clusters : int or list of int, optional
        Cut here, whatever the space's last step says. A list gives several levels of the tree
        at once, a column for each: ``verb_5``, ``verb_35``.
    vocabulary : list of str, optional
        Build the tree from these words, so that every fold of a search has the same classes.
        By default, from the words of ``X``.
    min_count : int, default=1
        A word with fewer context counts does not shape the tree, and joins the nearest class.
        In a space without counts, this is the word's number of rows in ``X`` or ``vocabulary``.
    marginals : {"fitted", "corpus"}, default="fitted"
        Whether PMI compares a word with the other fitted words or with the whole corpus.
    pronouns : "auto" or list of str, default="auto"
        The words to label ``"pronoun"``, in any letter case. By default, those that the corpus
        tags more often as pronouns than as content words.

    Attributes
    ----------
    mapping_ : dict
        The label of each fitted word; at the finest level, if there are several.
    class_names_ : list of str
        The classes at that level, in the order of the tree's labels.
    words_ : ndarray of str
        The words in the tree, in the order of its rows.
    space_ : Pipeline
        The fitted copy of ``space``, cut at that level.
    n_sentences_left_out_ : int
        How many sentences of the corpus were not counted.

    See Also
    --------
    SemanticClassesCV : Chooses the context and the cut by an outcome.
    SemanticScale : A number for each word in place of a class.

    References
    ----------
    Levshina, N. and Heylen, K. (2014). A radically data-driven Construction Grammar: Experiments
    with Dutch causative constructions. In *Extending the Scope of Construction Grammar*.

    Examples
    --------
    >>> import pandas as pd
    >>> from skcausal_ling import Corpus
    >>> from skcausal_ling.semantics import make_space
    >>> text = ["dog barks", "fox barks", "wolf barks", "ice melts", "wax melts"]
    >>> corpus = Corpus.from_sentences([line.split() for line in text])
    >>> table = pd.DataFrame({"noun": ["dog", "ice", "fox", "wax", "yeti", None]})
    >>> space = make_space(corpus, n_clusters=2)
    >>> classes = SemanticClasses(space).fit(table)
    >>> classes.mapping_["fox"], classes.mapping_["yeti"]
    ('...: dog, fox', 'unknown')
    >>> classes.transform(["wolf", None])["noun"].tolist()
    ['...: dog, fox', 'empty']
    """

    def __init__(
        self,
        space: Pipeline,
        *,
        columns: Any = None,
        suffix: str | None = None,
        n_clusters: Any = None,
        vocabulary: Iterable[str] | None = None,
        min_count: int = 1,
        marginals: str = "fitted",
        pronouns: str | Iterable[str] = "auto",
    ) -> None:
        self.space = space
        self.columns = columns
        self.suffix = suffix
        self.n_clusters = n_clusters
        self.vocabulary = vocabulary
        self.min_count = min_count
        self.marginals = marginals
        self.pronouns = pronouns

    def fit(self, X: Any, y: Any = None) -> Self:
        """Build the classes. ``X`` is a frame, or a list, Series or array of words."""
        levels: list[Any] = [None] if self.n_clusters is None else check_levels(self.n_clusters)
        slots = self._read_slots(X)
        is_chosen = y is not None and _won_a_search()
        self._seen = frozenset(word for slot in slots for word in slot.words if is_chosen)
        space = without_own_sentences(self.space, X, y)
        return self._name_classes(grow_tree(space, self._vocabulary(slots), levels[-1]), levels)

    def at(self, n_clusters: Any) -> "SemanticClasses":
        """Return fitted classes at another cut, or several, of the same tree."""
        check_is_fitted(self)
        other = copy(self).set_params(n_clusters=n_clusters)
        return other._name_classes(self._vectors, check_levels(n_clusters))

    def summary(
        self,
        X: Any = None,
        y: ArrayLike | None = None,
        *,
        column: Hashable = None,
        pos_label: Hashable = None,
        n_examples: int = 8,
    ) -> pd.DataFrame:
        """Describe each class and, given a table with its outcome, how the class behaves there.

        Parameters
        ----------
        X, y : optional
            Occurrences and their two-valued outcome.
        column : optional
            The column of ``X`` to count, if several are classified.
        pos_label : optional
            The outcome whose share is given; by default the second in sorted order.
        n_examples : int, default=8
            How many members and contexts to list.

        Returns
        -------
        DataFrame
            A row per class: ``n_words``, ``typical`` members and defining ``contexts`` (blank in a
            space without counts). With ``y``, also ``n_rows``, ``share`` (of rows) and
            ``share_by_word`` (one vote a word), and rows for the unclassified fillers.
        """
        check_is_fitted(self)
        check_integer("n_examples", n_examples)
        members, profiles = self._vectors.members(self._levels[-1]), self._vectors.profiles()
        contexts: list[list[str]] = [[]] * len(members)
        if profiles is not None:
            contexts = defining_contexts(*profiles, self.space_[-1].labels_, n_examples)
        table = pd.DataFrame(
            {
                "n_words": pd.Series(self.mapping_).value_counts(),
                "typical": [", ".join(words[:n_examples]) for words in members],
                "contexts": [", ".join(names) for names in contexts],
            },
            index=pd.Index(self.class_names_, name="class"),
        )
        if X is None and y is None:
            return table
        if X is None or y is None:
            raise ValueError("summary needs both X and y, or neither.")
        slot = Slot.read(self._as_frame(X)[self._one_column(column)], self._pronouns)
        check_consistent_length(slot.places, y)
        shares = outcome_shares(
            slot.places, self._values(None, slot, -1), is_positive(y, pos_label)
        )
        order = self.class_names_ + [name for name in UNCLASSIFIED if name in shares.index]
        table = table.reindex(order).join(shares)
        table["n_words"] = pd.Series(self.mapping_).value_counts()
        filled = table.fillna({"n_words": 0, "typical": "", "contexts": "", "n_rows": 0})
        return filled.astype({"n_words": int, "n_rows": int})

    def stability(self, n_resamples: int = 20, random_state: Any = None) -> pd.Series:
        """Measure how well each class survives clustering a random four fifths of the words.

        Returns the mean Jaccard overlap with the best-matching new class: 1 if the class always
        comes back, and under 0.5 if it mostly dissolves.
        """
        check_is_fitted(self)
        check_integer("n_resamples", n_resamples)
        rows, random = self._vectors.rows[self._vectors.core], check_random_state(random_state)
        overlaps = jaccard_stability(rows, self.space_[-1], n_resamples, random)
        return pd.Series(overlaps, pd.Index(self.class_names_, name="class"), name="stability")

    def _name_classes(self, tree: WordTree, levels: Sequence[int | None]) -> Self:
        self._vectors, self._levels, mark = tree, levels, CHOSEN if self._seen else ""
        self._names = [
            [
                f"{number}: {', '.join(words[:_WORDS_IN_A_NAME])}{mark}"
                for number, words in enumerate(tree.members(level), 1)
            ]
            for level in levels
        ]
        self._outputs()
        self.class_names_, self.words_ = self._names[-1], tree.words[tree.core].to_numpy()
        self.space_ = tree.fitted_space(levels[-1])
        self.n_sentences_left_out_ = tree.n_sentences_left_out
        words, labels = tree.words.tolist(), np.array([*self.class_names_, "unknown"], dtype=object)
        self.mapping_ = dict(zip(words, labels[tree.labels(words, levels[-1])], strict=True))
        self.mapping_.update(dict.fromkeys(self._fitted_pronouns, "pronoun"))
        return self

    def _endings(self) -> list[str]:
        return [f"_{level}" for level in self._levels] if len(self._levels) > 1 else [""]

    def _values(self, source: Hashable, slot: Slot, output: int) -> pd.Categorical:
        names = self._names[output]
        codes = slot.spread(self._vectors.labels(slot.words, self._levels[output]), len(names))
        return pd.Categorical.from_codes(codes, [*names, *UNCLASSIFIED])

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "mapping_")


def _won_a_search() -> bool:
    """Whether a search such as ``GridSearchCV`` is refitting classes that it has tuned.

    A search tells the winner nothing, so its ``fit`` is looked for among the callers.
    """
    for frame, _ in traceback.walk_stack(None):
        caller = frame.f_locals.get("self") if frame.f_code.co_name == "fit" else None
        search = getattr(caller, "__dict__", {})
        if (best := search.get("best_params_")) and "best_estimator_" in search:
            parts = search["best_estimator_"].get_params()
            steps = [name for name, part in parts.items() if isinstance(part, SemanticClasses)]
            if any(f"{key}__".startswith(f"{step}__") for key in best for step in steps):
                return True
    return False
