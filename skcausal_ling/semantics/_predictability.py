"""How predictable a choice is: from the word, from its sentence, and from the coded variables."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import normalize
from sklearn.utils import check_random_state

from skcausal_ling._concordance import Concordance, is_positive
from skcausal_ling._held_out import HELD_OUT, unseen_rows
from skcausal_ling._progress import progress
from skcausal_ling.constructions import predictors
from skcausal_ling.corpus import Corpus
from skcausal_ling.learners import SuperLearnerClassifier
from skcausal_ling.roles import assign_roles, require_columns
from skcausal_ling.semantics._columns import without_own_sentences
from skcausal_ling.semantics._heldout import HeldOut, deal, require_pairs, require_words
from skcausal_ling.semantics._occurrences import OccurrenceVectors
from skcausal_ling.semantics._ridge import fit_ridge, narrowed, word_weights
from skcausal_ling.semantics._slots import Slot
from skcausal_ling.semantics._space import make_space
from skcausal_ling.semantics._vectorizer import CooccurrenceVectorizer
from skcausal_ling.semantics._vectors import Vocabulary, WordVectors

_N_SHUFFLES = 40
# A word has one vote, so more of its rows add little; leaving them out takes their number cubed.
_TRAINING_ROWS_PER_WORD = 200


def predictability(
    corpus: Corpus,
    table: pd.DataFrame,
    outcome: Hashable = "construction",
    *,
    slot: str = "verb",
    model: Any = None,
    space: Pipeline | None = None,
    variables: Sequence[Hashable] | None = None,
    cv: int = 5,
    random_state: Any = 0,
) -> pd.DataFrame:
    """Measure how well a two-valued choice is predicted from words, sentences and the table.

    The gap between the coded variables and the whole context shows how much the table leaves
    unexplained. All sources are scored on the same folds, which hold out whole words of ``slot``
    and give each one vote. Rows with a pronoun or nothing in that slot are left out. Vectors
    predict by ridge regression and the variables by the super learner, tuned inside each training
    fold.

    Parameters
    ----------
    corpus : Corpus
        The corpus that the table was found in.
    table : DataFrame
        A table of occurrences, with its ids and positions.
    outcome : str, default="construction"
    slot : str, default="verb"
    model : str or path, optional
        A transformer for `OccurrenceVectors`. Without one, the context is only a bag of words.
    space : Pipeline, optional
        The vectors of words alone; by default ``make_space(corpus)``.
    variables : list of str, optional
        The coded variables; by default the `predictors` that are not words.
    cv : int, default=5
    random_state : int or RandomState, default=0

    Returns
    -------
    DataFrame
        ``heldout_c_index``, ``heldout_std_error`` and ``heldout_chance_c_index`` for each source:
        the ``"word"`` alone, its ``"occurrence"`` in the sentence, the whole ``"context"``, the
        ``"coded"`` variables, and ``"coded+context"``. Only the first measures the word's meaning.

    Examples
    --------
    >>> from skcausal_ling import find_causatives
    >>> from skcausal_ling.datasets import make_corpus
    >>> corpus = make_corpus(n_occurrences=300, n_verbs=30, random_state=0).corpus
    >>> predictability(corpus, find_causatives(corpus), cv=2).index.tolist()
    ['word', 'occurrence', 'context', 'coded', 'coded+context']
    """
    for name, given in {"outcome": [outcome], "slot": [slot], "variables": variables}.items():
        require_columns(given or (), table, name)
    random, space = check_random_state(random_state), space or make_space(corpus)
    space = without_own_sentences(space, table, table[outcome])
    table = table[table[outcome].notna()]
    # Only a slot for phrases holds pronouns. Among verbs, Dutch "zijn" is a verb.
    pronouns = CooccurrenceVectorizer(corpus).pronouns() if f"{slot}_pronominal" in table else ()
    table = table[Slot.read(table[slot], pronouns).filled]
    words, y = Slot.read(table[slot], ()), is_positive(table[outcome]).astype(float)
    require_words(words.families, cv)
    folds = deal(words.families, cv, 1, random)
    require_pairs(folds, words.means(y))

    vectors = {"word": WordVectors(space, Vocabulary.plain(words.words)).rows}
    vectors["word"] = narrowed(vectors["word"])[0][words.places]
    for source, described in {"occurrence": slot, "context": None}.items():
        occurrences = OccurrenceVectors(corpus, described, model=model)
        vectors[source] = normalize(occurrences.fit_transform(table, table[outcome]))
    coded = _coded(table, outcome, slot, variables)

    shuffles = [random.permutation(words.means(y))[words.places] for _ in range(_N_SHUFFLES)]
    outcomes, votes = np.column_stack([y, *shuffles]), 1 / words.sizes[words.places]
    order = random.permutation(len(y))
    trains = pd.Series(order).groupby(words.places).rank().to_numpy() <= _TRAINING_ROWS_PER_WORD
    sizes = np.minimum(words.sizes, _TRAINING_ROWS_PER_WORD)
    weights, groups = (word_weights(sizes) / sizes)[words.places], words.families[words.places]
    scores: dict[str, list[NDArray]] = {}
    for fold in progress(range(cv), "Predicting held-out words"):
        test = folds[0, words.places] == fold
        train = trains & ~test
        predicted = {}
        for source, rows in vectors.items():
            fit = fit_ridge(rows[train], outcomes[train], weights[train], groups[train])
            predicted[source] = rows[test] @ fit.coef + fit.intercept
        # The last fit is the context's. The learner must see it as it does on unseen words.
        context = np.zeros(len(y))
        context[train], context[test] = fit.left_out[:, 0], predicted["context"][:, 0]
        tables = {"coded": coded, "coded+context": coded.assign(**{"(context)": context})}
        for source, X in tables.items() if coded.shape[1] else ():
            learner = SuperLearnerClassifier(random_state=random.randint(2**31))
            learner.fit(X[train], y[train], groups=groups[train])
            # Shuffles of the learner would be slow. Chance varies as much for the context.
            predicted[source] = predicted["context"].copy()
            predicted[source][:, 0] = learner.predict_proba(X[test])[:, 1]
        positive = outcomes[test].T * votes[test]
        for source, values in predicted.items():
            c_index = Concordance(values.T.round(10), positive, votes[test] - positive).c_index
            scores.setdefault(source, []).append(c_index)
    results = {source: HeldOut.of_columns(by_fold).columns() for source, by_fold in scores.items()}
    return pd.DataFrame(results).T.rename_axis("source")


def _coded(table: pd.DataFrame, outcome: Hashable, slot: str, variables: Any) -> pd.DataFrame:
    """The coded variables, without ids, copies of the outcome and columns that it has shaped."""
    X = table[list(variables)] if variables is not None else predictors(table, lemmas=False)
    shaped = [name for name in X if unseen_rows(table, name) is not None]
    X = X.drop(columns=[outcome, slot, slot + HELD_OUT, *shaped], errors="ignore")
    if not X.shape[1]:
        return X
    return assign_roles(X, table[outcome], group_column=[]).data.rename(columns=str)
