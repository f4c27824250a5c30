"""What transformers of a table's columns of words share: the frame, the slots and the space."""

from collections.abc import Hashable, Iterable, Sequence
from copy import copy
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from skcausal_ling._held_out import note_seen_words, seen_among
from skcausal_ling._provenance import sentence_keys
from skcausal_ling.semantics._checks import check_integer, check_option, check_space, check_words
from skcausal_ling.semantics._slots import Slot
from skcausal_ling.semantics._vectors import Vocabulary, counters


class WordTransformer(TransformerMixin, BaseEstimator):
    """Frame in, frame out. A subclass gives the new columns' ``_endings`` and ``_values``.

    ``_seen`` holds the words whose outcomes have shaped the new columns, if any.
    """

    space: Any
    columns: Any
    suffix: str | None
    vocabulary: Iterable[str] | None
    min_count: int
    marginals: str
    pronouns: str | Iterable[str]
    _seen: frozenset[str] = frozenset()

    def transform(self, X: Any) -> pd.DataFrame:
        """Return the table, with new values in place of or beside each column of words."""
        check_is_fitted(self)
        frame, outputs = self._as_frame(X), self._outputs()
        slots = {source: Slot.read(frame[source], self._pronouns) for source in self._columns}
        columns = {
            name: frame[source].array if i is None else self._values(source, slots[source], i)
            for name, (source, i) in outputs.items()
        }
        table = pd.DataFrame(columns, index=frame.index)
        table.attrs = frame.attrs
        for name, (source, i) in outputs.items():
            if self._seen and i is not None:
                note_seen_words(table, name, source, seen_among(slots[source].words, self._seen))
        return table

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray:
        """Return the columns of the transformed table."""
        check_is_fitted(self)
        labels = self._labels_in if input_features is None else np.asarray(input_features).tolist()
        expected = list(getattr(self, "feature_names_in_", labels))
        if labels != expected or len(labels) != self.n_features_in_:
            raise ValueError(f"input_features must match the fitted columns, {self._labels_in}.")
        return np.array([str(name) for name in self._outputs(labels)], dtype=object)

    def _endings(self) -> list[str]:
        """What follows the suffix in the name of each column made from one column of words."""
        return [""]

    def _values(self, source: Hashable, slot: Slot, output: int) -> Any:
        raise NotImplementedError

    def _read_slots(self, X: Any) -> list[Slot]:
        """Check the parameters, learn the table's layout, and return the columns of words."""
        check_integer("min_count", self.min_count)
        check_option("marginals", self.marginals, ("fitted", "corpus"))
        if self.suffix is not None and not isinstance(self.suffix, str):
            raise ValueError(f"suffix must be a string such as '_class', got {self.suffix!r}.")
        frame, named = _to_frame(X)
        validate_data(self, frame if named else frame.to_numpy(), skip_check_array=True)
        self._labels_in = frame.columns.tolist()
        self._columns = _select(self.columns, self._labels_in)
        if isinstance(self.pronouns, str) and self.pronouns == "auto":
            found = counters(check_space(self.space))
            self._pronouns = clone(found[0]).slot_pronouns() if found else set()
        else:
            self._pronouns = {word.lower() for word in check_words("pronouns", self.pronouns)}
        slots = [Slot.read(frame[column], self._pronouns) for column in self._columns]
        self._fitted_pronouns = [word for slot in slots for word in slot.pronouns]
        return slots

    def _vocabulary(self, slots: Sequence[Slot]) -> Vocabulary:
        listed = None
        if self.vocabulary is not None:
            words = check_words("vocabulary", self.vocabulary, distinct=False)
            listed = Slot.read(pd.Series(words, name="vocabulary"), self._pronouns)
        vocabulary = Vocabulary.of(slots, listed, self.min_count, self.marginals == "corpus")
        if not vocabulary.words:
            raise ValueError(f"The columns {self._columns} hold only pronouns and empty slots.")
        return vocabulary

    def _outputs(self, labels: list[Any] | None = None) -> dict[Hashable, tuple[Any, int | None]]:
        """Map each output column to its source and its ending's number; None passes it through."""
        outputs: list[tuple[Hashable, tuple[Any, int | None]]] = []
        for label, source in zip(labels or self._labels_in, self._labels_in, strict=True):
            if source not in self._columns or self.suffix:
                outputs.append((label, (source, None)))
            for i, ending in enumerate(self._endings() if source in self._columns else []):
                ending = (self.suffix or "") + ending
                outputs.append((f"{label}{ending}" if ending else label, (source, i)))
        _check_distinct([name for name, _ in outputs], "Rename it in X, or choose another suffix.")
        return dict(outputs)

    def _as_frame(self, X: Any) -> pd.DataFrame:
        frame, _ = _to_frame(X)
        if frame.columns.tolist() == self._labels_in:
            return frame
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

    def __sklearn_clone__(self) -> Self:
        # scikit-learn would clone a list word by word, which takes longer than a fit in a search.
        bare = copy(self)
        bare.vocabulary = None
        other = BaseEstimator.__sklearn_clone__(bare)
        other.vocabulary = copy(self.vocabulary)
        return other

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.categorical = True
        tags.input_tags.allow_nan = tags.input_tags.one_d_array = True
        tags.transformer_tags.preserves_dtype = []
        return tags


def without_own_sentences(space: Pipeline, X: Any, y: Any) -> Pipeline:
    """Return a copy of a space that does not count the sentences of the table ``X``."""
    space = clone(check_space(space))
    if found := counters(space):
        keys = sentence_keys(X)
        for counter in found:
            counter.corpus = counter.corpus_outside(keys, has_outcome=y is not None)
    return space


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
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise ValueError(f"Two columns are named {twice!r}. {advice}")
