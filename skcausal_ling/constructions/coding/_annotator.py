"""The transformer that codes a table of occurrences."""

import warnings
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skcausal_ling._provenance import CODED_BY
from skcausal_ling.constructions._located import ID_COLUMNS, check_table, slots_of
from skcausal_ling.constructions._occurrences import as_corpus
from skcausal_ling.constructions.coding._evidence import Evidence
from skcausal_ling.constructions.coding._feature import Feature, Slot, all_features
from skcausal_ling.constructions.coding._lexicon import Lexicon, default_lexicon, read_lexicon
from skcausal_ling.constructions.coding._priming import METHODS, priming_columns
from skcausal_ling.constructions.coding._record import PRIMING, write_record
from skcausal_ling.corpus import Corpus

_NOMINAL = ["NOUN", "PROPN", "PRON"]


class Annotator(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Code a table of occurrences for animacy, givenness, frequency, surprisal and priming.

    No column depends on the choice that its row records: whatever looks at the text stops at the
    first word of the construction. What cannot be known is missing. For each slot it adds:

    - ``SLOT_animate``, ``SLOT_given`` (noun phrases only): from the corpus's ``Entity=`` marks
      where it has them, and else from rules, named entities and a lexicon.
    - ``SLOT_noun`` (only with such marks): the lemma, or for a pronoun its antecedent's.
    - ``SLOT_frequency``, ``SLOT_surprisal``, ``SLOT_characters``.
    - ``possessor_sibilant``: whether the possessor ends in a sibilant.

    ``previous_construction`` and ``previous_distance`` (in words) give the last choice before each
    row, and ``coded_by`` records the methods, for a report. A column that the table already has is
    left as it is.

    Parameters
    ----------
    corpus : Corpus
        The corpus in which the occurrences were found, or its path.
    lexicon : path, mapping, DataFrame or False, default=None
        Nouns and their classes, in as many rows as a noun has senses. A noun is animate if at
        least half are ``person``, ``animal``, ``human``, ``animate`` or True. By default, WordNet
        for English or Dutch is fetched once, when it is first needed. False does without.
    features : list of str, default=None
        What to code, if not all the above: features (``"animate"``) or single columns
        (``"theme_sibilant"``). Priming has its own parameter.
    priming : {"document", "speaker"} or None, default="document"
        Where the previous choice is sought: in the document, or among the same speaker's choices
        in it. None leaves priming out, as does a table without ``construction``.

    Attributes
    ----------
    slots_ : list of str
        The slots of the table.
    choices_ : DataFrame
        Where each row seen in ``fit`` stands, and its construction. These rows prime those given
        to ``transform``, so a row is coded alike on its own and in the whole table.
    feature_names_in_ : ndarray of str
        The columns seen in ``fit``.
    n_features_in_ : int
        Their number.

    See Also
    --------
    find_occurrences : Makes the table.
    predictors : Selects the columns that may enter a model.

    References
    ----------
    Bresnan, J., Cueni, A., Nikitina, T. and Baayen, R. H. (2007). Predicting the dative
    alternation. In *Cognitive Foundations of Interpretation*, 69-94.

    Szmrecsanyi, B. (2006). *Morphosyntactic Persistence in Spoken English*. Mouton de Gruyter.

    Examples
    --------
    >>> from skcausal_ling import Corpus, find_datives
    >>> corpus = Corpus.from_string(
    ...     "1\\tGive\\tgive\\tVERB\\t_\\t_\\t0\\troot\\t_\\t_\\n"
    ...     "2\\tme\\tI\\tPRON\\t_\\t_\\t1\\tiobj\\t_\\t_\\n"
    ...     "3\\ttea\\ttea\\tNOUN\\t_\\t_\\t1\\tobj\\t_\\t_\\n"
    ... )
    >>> annotator = Annotator(corpus, lexicon={"tea": "food", "dog": "animal"})
    >>> coded = annotator.fit_transform(find_datives(corpus))
    >>> coded[["recipient_animate", "recipient_given", "theme_animate", "theme_given"]]
       recipient_animate  recipient_given  theme_animate  theme_given
    0               True             True          False        False
    """

    def __init__(
        self,
        corpus: Corpus,
        *,
        lexicon: Any = None,
        features: Sequence[str] | None = None,
        priming: str | None = "document",
    ) -> None:
        self.corpus = corpus
        self.lexicon = lexicon
        self.features = features
        self.priming = priming

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        """Note the table's slots and choices.

        Parameters
        ----------
        X : DataFrame
            A table of occurrences, with its ids and positions.
        y : array-like, default=None
            The constructions, if ``X`` has no such column.
        """
        check_table(X, "Annotator")
        if self.priming is not None and self.priming not in METHODS:
            raise ValueError(
                f"priming must be 'document', 'speaker' or None; got {self.priming!r}."
            )
        if self.priming == "speaker" and ("speaker" not in X or X["speaker"].isna().all()):
            raise ValueError("priming='speaker' needs speakers, and the table has none.")
        self.slots_ = slots_of(X)
        self._check_features()
        self.feature_names_in_ = np.asarray(X.columns, dtype=object)
        self.n_features_in_ = X.shape[1]
        self.choices_ = _places(X, self.slots_)
        if y is not None and "construction" not in X:
            self.choices_["construction"] = np.asarray(y)
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        """Return the table with the new columns, before those that say where each row is.

        Parameters
        ----------
        X : DataFrame
            A table of occurrences with the slots seen in ``fit``.
        """
        check_is_fitted(self)
        check_table(X, "Annotator")
        if slots_of(X) != self.slots_:
            raise ValueError(f"The table has the slots {slots_of(X)}; fit saw {self.slots_}.")
        given = (
            None if self.lexicon is None or self.lexicon is False else read_lexicon(self.lexicon)
        )
        table = self._with_other_choices(_places(X, self.slots_))
        tests = {name: test for f in all_features().values() for name, test in f.tests.items()}
        corpus = as_corpus(self.corpus)
        evidence = Evidence(corpus, table, tests)
        if not evidence.locator.found.all():
            if not evidence.locator.found[: len(X)].any():
                raise ValueError(evidence.locator.describe_missing())
            warnings.warn(f"{evidence.locator.describe_missing()} They stay uncoded.", stacklevel=2)

        @cache
        def lexicon() -> Lexicon | None:
            return default_lexicon(evidence.language.code) if self.lexicon is None else given

        columns: dict[str, Any] = {}
        methods: dict[str, list[str]] = defaultdict(list)
        features = _usable_features(corpus)
        for slot in self.slots_:
            filled = evidence.filled[slot][: len(X)]
            facts = {name: fact[: len(X)][filled] for name, fact in evidence.facts[slot].items()}
            for name, feature in features.items():
                if f"{slot}_{name}" in X or not self._is_wanted(slot, name, feature, evidence):
                    continue
                values, codes = feature.code(Slot(facts, lexicon)) if facts else (np.zeros(0), [])
                if values is not None:
                    columns[f"{slot}_{name}"] = _spread(values, filled)
                    methods[name] += [code for code in codes if code not in methods[name]]
        if self.priming and "construction" in table:
            places = evidence.document, evidence.first, evidence.last
            for name, values in priming_columns(table, *places, self.priming).items():
                if name not in X:
                    columns[name], methods[PRIMING] = values[: len(X)], [self.priming]
        return _joined(X, columns, write_record(methods))

    def set_output(self, *, transform: str | None = None) -> Self:
        """Do nothing: the output is always a pandas DataFrame.

        Parameters
        ----------
        transform : str, default=None
            Ignored.
        """
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.allow_nan = True, True
        return tags

    def _check_features(self) -> None:
        names = list(all_features())
        known = {*names, *(f"{slot}_{name}" for slot in self.slots_ for name in names)}
        if isinstance(self.features, str) or not known.issuperset(self.features or ()):
            raise ValueError(
                f"features must be a list of {names}, each perhaps after one of the slots "
                f"{self.slots_} and an underscore; got {self.features!r}."
            )

    def _with_other_choices(self, table: pd.DataFrame) -> pd.DataFrame:
        """Append the rows seen in ``fit`` that are not in the table, since they may prime it."""
        if not self.priming or "construction" not in self.choices_ or table.equals(self.choices_):
            return table
        both = pd.concat([table, self.choices_], ignore_index=True)
        is_repeated = both.duplicated([*ID_COLUMNS, "construction"]).to_numpy()
        return both[~is_repeated | (both.index < len(table))]

    def _is_wanted(self, slot: str, name: str, feature: Feature, evidence: Evidence) -> bool:
        if self.features is not None and f"{slot}_{name}" in self.features:
            return True
        if self.features is not None and name not in self.features:
            return False
        if feature.only_for and slot not in feature.only_for:
            return False
        if not feature.nouns_only or evidence.locator.is_noun_phrase(slot):
            return True
        # A slot that is one word counts by its tags; a clause does not.
        n_nominal = np.isin(evidence.facts[slot].get("tag", []), _NOMINAL).sum()
        is_word = f"{slot}_length" not in self.choices_
        return bool(is_word and 2 * n_nominal > evidence.filled[slot].sum())


def _usable_features(corpus: Corpus) -> dict[str, Feature]:
    if corpus.scheme is None or corpus.is_translatable:
        return all_features()
    warnings.warn(
        "Animacy and givenness are not coded: their rules need UD, and the corpus's relations "
        f"({corpus.scheme}) cannot be translated.",
        stacklevel=3,
    )
    return {name: feature for name, feature in all_features().items() if not feature.nouns_only}


def _places(table: pd.DataFrame, slots: list[str]) -> pd.DataFrame:
    """Select the columns that tell where each row is, what its slots span, and its choice."""
    suffixes = ("position", "length", "pronominal")
    names = [*ID_COLUMNS, "text", "speaker", "construction"]
    names += [f"{slot}_{suffix}" for slot in slots for suffix in suffixes]
    places = table[[name for name in names if name in table]].reset_index(drop=True)
    places.attrs = {}
    return places


def _spread(values: Any, filled: np.ndarray) -> Any:
    """Put values in the filled rows, in a nullable type only if some are missing."""
    values = pd.Series(values).array if values.dtype == object else pd.array(values)
    if filled.all() and not values.isna().any():
        return values if values.dtype.kind in "OU" else values.to_numpy(values.dtype.numpy_dtype)
    spread = values.take(np.where(filled, np.cumsum(filled) - 1, -1), allow_fill=True)
    return spread.to_numpy(float, na_value=np.nan) if spread.dtype.kind == "f" else spread


def _joined(table: pd.DataFrame, columns: dict[str, Any], record: str) -> pd.DataFrame:
    names = list(table.columns)
    at = next((i for i, name in enumerate(names) if name in ("speaker", *ID_COLUMNS)), len(names))
    plain = table.copy(deep=False)
    plain.attrs = {}
    added = pd.DataFrame(columns, index=table.index)
    coded = pd.concat([plain.iloc[:, :at], added, plain.iloc[:, at:]], axis=1)
    earlier = table[CODED_BY].dropna().unique().tolist() if CODED_BY in table else []
    coded[CODED_BY] = ";".join(filter(None, [*earlier, record]))
    coded.attrs = table.attrs
    return coded
