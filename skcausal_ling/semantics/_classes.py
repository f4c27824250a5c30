"""Replace the words of a table by named classes."""

from collections.abc import Hashable, Iterable, Sequence
from copy import copy
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, check_consistent_length, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from skcausal_ling._concordance import is_positive
from skcausal_ling._provenance import Note, note_of
from skcausal_ling.semantics._checks import (
    check_integer,
    check_levels,
    check_option,
    check_space,
    check_words,
)
from skcausal_ling.semantics._describe import (
    defining_contexts,
    jaccard_stability,
    outcome_shares,
    typical_members,
)
from skcausal_ling.semantics._slots import UNCLASSIFIED, Slot
from skcausal_ling.semantics._vectorizer import CooccurrenceVectorizer
from skcausal_ling.semantics._vectors import WordTree

_WORDS_IN_A_NAME = 3


class SemanticClasses(TransformerMixin, BaseEstimator):
    """Cluster the word types of a table, and replace each word by its class.

    Frame in, frame out: other columns pass through, so steps for several slots, each with its
    own space, chain in a Pipeline. A class is named after its number and its most typical
    members, as in ``"3: melt, rise, fade"``. Three more labels stand for a word with no contexts
    in the corpus (``"unknown"``), a ``"pronoun"`` and an ``"empty"`` slot. A word first met in
    `transform` joins the nearest class. The outcome plays no part: if ``X`` comes from a table
    of occurrences whose own sentences would give it away, they are left out of the counts.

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
        return self._name_classes(self._grow(self.space, slots, levels[-1]), levels)

    def transform(self, X: Any) -> pd.DataFrame:
        """Return the table with a categorical column of classes for each column of words."""
        check_is_fitted(self)
        frame = self._as_frame(X)
        columns = {}
        for name, (source, level) in self._outputs().items():
            columns[name] = frame[source].array
            if level is not None:
                columns[name] = self._classify(Slot.read(frame[source], self._pronouns), level)
        table = pd.DataFrame(columns, index=frame.index)
        table.attrs = frame.attrs
        return table

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray:
        """Return the columns of the transformed table."""
        check_is_fitted(self)
        labels = self._labels_in if input_features is None else np.asarray(input_features).tolist()
        expected = list(getattr(self, "feature_names_in_", labels))
        if labels != expected or len(labels) != self.n_features_in_:
            raise ValueError(f"input_features must match the fitted columns, {self._labels_in}.")
        return np.array([str(name) for name in self._outputs(labels)], dtype=object)

    def at(self, n_clusters: Any) -> "SemanticClasses":
        """Return fitted classes at another cut, or several, of the same tree."""
        check_is_fitted(self)
        other = copy(self).set_params(n_clusters=n_clusters)
        return other._name_classes(self._tree, check_levels(n_clusters))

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
            A row per class: ``n_words``, ``typical`` members and defining ``contexts``. With
            ``y``, also ``n_rows``, ``share`` (of rows) and ``share_by_word`` (one vote a word),
            and rows for the unclassified fillers.
        """
        check_is_fitted(self)
        check_integer("n_examples", n_examples)
        labels = self.space_[-1].labels_
        members = typical_members(self._tree, labels)
        contexts = defining_contexts(self._tree, labels, n_examples)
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
        shares = outcome_shares(slot.places, self._classify(slot, -1), is_positive(y, pos_label))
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
        rows, random = self._tree.rows[self._tree.core], check_random_state(random_state)
        overlaps = jaccard_stability(rows, self.space_[-1], n_resamples, random)
        return pd.Series(overlaps, pd.Index(self.class_names_, name="class"), name="stability")

    def _read_slots(self, X: Any) -> list[Slot]:
        """Check the parameters, learn the table's layout, and return the columns of words."""
        check_integer("min_count", self.min_count)
        check_option("marginals", self.marginals, ("fitted", "corpus"))
        if self.suffix is not None and not isinstance(self.suffix, str):
            raise ValueError(f"suffix must be a string such as '_class', got {self.suffix!r}.")
        frame, named = _to_frame(X)
        validate_data(self, frame if named else frame.to_numpy(), skip_check_array=True)
        self._labels_in, self._note = frame.columns.tolist(), note_of(X)
        self._columns = _select(self.columns, self._labels_in)
        if isinstance(self.pronouns, str) and self.pronouns == "auto":
            self._pronouns = _corpus_pronouns(check_space(self.space)[0])
        else:
            self._pronouns = {word.lower() for word in check_words("pronouns", self.pronouns)}
        slots = [Slot.read(frame[column], self._pronouns) for column in self._columns]
        self._fitted_pronouns = [word for slot in slots for word in slot.pronouns]
        return slots

    def _grow(self, space: Pipeline, slots: Sequence[Slot], n_clusters: int | None) -> WordTree:
        words, vocabulary = {word for slot in slots for word in slot.words}, None
        if self.vocabulary is not None:
            listed = pd.Series(check_words("vocabulary", self.vocabulary), name="vocabulary")
            vocabulary = Slot.read(listed, self._pronouns).words
            words.update(vocabulary)
        if not words:
            raise ValueError(f"The columns {self._columns} hold only pronouns and empty slots.")
        index = pd.Index(sorted(words), dtype=object)
        space = _outside(space, self._note)
        tree = WordTree(space, index, vocabulary, self.min_count, self.marginals == "corpus")
        return tree.grow(n_clusters)

    def _name_classes(self, tree: WordTree, levels: Sequence[int | None]) -> Self:
        self._tree, self._levels, self._names = tree, levels, []
        for level in levels:
            members = typical_members(tree, tree.at(level).labels_)
            names = (", ".join(words[:_WORDS_IN_A_NAME]) for words in members)
            self._names.append([f"{number}: {name}" for number, name in enumerate(names, 1)])
        self._outputs()
        self.class_names_, self.words_ = self._names[-1], tree.words[tree.core].to_numpy()
        self.space_ = copy(tree.space)
        self.space_.steps = [*tree.space.steps[:-1], (tree.space.steps[-1][0], tree.at(levels[-1]))]
        labels = np.array([*self.class_names_, "unknown"], dtype=object)
        self.mapping_ = dict(
            zip(tree.words, labels[tree.labels(tree.words, levels[-1])], strict=True)
        )
        self.mapping_.update(dict.fromkeys(self._fitted_pronouns, "pronoun"))
        return self

    def _classify(self, slot: Slot, level: int) -> pd.Categorical:
        names = self._names[level]
        codes = slot.spread(self._tree.labels(slot.words, self._levels[level]), len(names))
        return pd.Categorical.from_codes(codes, [*names, *UNCLASSIFIED])

    def _outputs(self, labels: list[Any] | None = None) -> dict[Hashable, tuple[Any, int | None]]:
        """Map each output column to its input column and its level, None if it passes through."""
        outputs: list[tuple[Hashable, tuple[Any, int | None]]] = []
        for label, source in zip(labels or self._labels_in, self._labels_in, strict=True):
            if source not in self._columns or self.suffix:
                outputs.append((label, (source, None)))
            if source in self._columns:
                for level, k in enumerate(self._levels):
                    ending = (self.suffix or "") + (f"_{k}" if len(self._levels) > 1 else "")
                    outputs.append((f"{label}{ending}" if ending else label, (source, level)))
        _check_distinct([name for name, _ in outputs], "Rename it in X, or choose another suffix.")
        return dict(outputs)

    def _as_frame(self, X: Any) -> pd.DataFrame:
        frame, _ = _to_frame(X)
        if isinstance(X, pd.DataFrame) and hasattr(self, "feature_names_in_"):
            validate_data(self, frame, skip_check_array=True, reset=False)
        if frame.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {frame.shape[1]} columns, but {type(self).__name__} was fitted on "
                f"{self.n_features_in_}: {self._labels_in}."
            )
        return frame.set_axis(self._labels_in, axis=1)

    def _one_column(self, column: Hashable) -> Hashable:
        if column is None and len(self._columns) == 1:
            return self._columns[0]
        if column not in self._columns:
            raise ValueError(f"column must be one of {self._columns}, got {column!r}.")
        return column

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "mapping_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.categorical = True
        tags.input_tags.allow_nan = tags.input_tags.one_d_array = True
        tags.transformer_tags.preserves_dtype = []
        return tags


def _outside(space: Pipeline, note: Note | None) -> Pipeline:
    """Return the space with the noted sentences left out of its corpora."""
    if note is None:
        return space
    space = clone(check_space(space))
    for step in space.get_params().values():
        if isinstance(step, CooccurrenceVectorizer):
            step.set_params(corpus=step._corpus_outside(note))
    return space


def _corpus_pronouns(vectorizer: Any) -> set[str]:
    pos = getattr(vectorizer, "pos", None)
    # In a slot for verbs, "mine" and Dutch "zijn" are verbs.
    if not hasattr(vectorizer, "pronouns") or (pos and np.isin(pos, ["VERB", "AUX"]).all()):
        return set()
    return {word.lower() for word in vectorizer.pronouns()}


def _to_frame(X: Any) -> tuple[pd.DataFrame, bool]:
    """Return ``X`` as a frame, and whether the column names are its own."""
    if isinstance(X, str):
        raise TypeError(f"X must be a table or a list of words, got the string {X!r}.")
    if isinstance(X, pd.Series) and X.name is not None:
        X = X.to_frame()
    if isinstance(X, pd.DataFrame):
        _check_distinct(X.columns.tolist(), "Rename one in X.")
        return X, True
    return pd.DataFrame(X).rename(columns="x{}".format), False


def _select(columns: Any, labels: list[Any]) -> list[Any]:
    if columns is None:
        return labels
    selected = []
    for column in columns if pd.api.types.is_list_like(columns) else [columns]:
        if column in labels:
            selected.append(column)
        elif column in range(len(labels)):
            selected.append(labels[column])
        else:
            raise ValueError(f"columns names {column!r}, but the columns of X are {labels}.")
    if not selected:
        raise ValueError("columns is empty. Name the columns of words, or use None for all.")
    return list(dict.fromkeys(selected))


def _check_distinct(names: list[Any], advice: str) -> None:
    index = pd.Index(names)
    if index.has_duplicates:
        raise ValueError(f"Two columns are named {index[index.duplicated()][0]!r}. {advice}")
