"""The columns of a table of occurrences that may enter a model."""

from collections.abc import Sequence

import pandas as pd

from skcausal_ling._provenance import CODED_BY, coding_of, note_sentences
from skcausal_ling.roles import bookkeeping_columns


def predictors(table: pd.DataFrame, *, lemmas: bool | Sequence[str] = True) -> pd.DataFrame:
    """Select the columns of a table of occurrences that may predict its construction.

    The construction itself, ids, positions, phrases and the concordance line are left out.

    Parameters
    ----------
    table : DataFrame
        A table of occurrences, also after a round trip through a file or with columns added.
    lemmas : bool or list of str, default=True
        Which lemma columns to keep: all, none, or those listed. ``verb``, the slots that have a
        phrase and their ``SLOT_noun`` count as lemma columns.

    Returns
    -------
    DataFrame
        The other columns. It still knows its sentences, which word classes then do not count.

    Examples
    --------
    >>> from skcausal_ling.constructions import find_causatives, predictors
    >>> from skcausal_ling.datasets import make_corpus
    >>> table = find_causatives(make_corpus(n_occurrences=50, n_verbs=8, random_state=0).corpus)
    >>> predictors(table, lemmas=["verb"]).columns.tolist()
    ['verb', 'causer_length', 'causer_pronominal', 'causer_definite', 'causee_length',
     'causee_pronominal', 'causee_definite', 'negated', 'reflexive']
    """
    described = [name.removesuffix("_phrase") for name in table if str(name).endswith("_phrase")]
    words = ["verb", *described, *(f"{slot}_noun" for slot in described)]
    if isinstance(lemmas, bool):
        lemmas = words if lemmas else []
    elif isinstance(lemmas, str) or not set(lemmas) <= set(table.columns):
        known = [name for name in words if name in table]
        raise ValueError(f"lemmas must be True, False or a list among {known}; got {lemmas!r}.")
    unwanted = ["construction", *bookkeeping_columns(table), *set(words).difference(lemmas)]
    X = note_sentences(table.copy(deep=False)).drop(columns=unwanted, errors="ignore")
    if coding := coding_of(table):
        X.attrs[CODED_BY] = coding
    return X
