"""From a corpus to a coded table of occurrences, and its files."""

import inspect
import os
from collections.abc import Collection, Sequence
from functools import partial
from hashlib import blake2b
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from skcausal_ling import constructions
from skcausal_ling.corpus import Corpus
from skcausal_ling.study._revisions import revise
from skcausal_ling.study._revisions_record import ID
from skcausal_ling.tables import table_format, write_files

StrPath = str | os.PathLike[str]


class Extraction(NamedTuple):
    """What `extract` found, and what it did to its files.

    Attributes
    ----------
    table : DataFrame
        The occurrences, or the sample, as found and coded. Your corrections are in the files.
    near_misses : DataFrame or None
        The candidates that were left out, with the ``reason``, if they were asked for.
    changes : dict of Path to DataFrame
        For each file, what `update_table` returns.
    n_found : int
        The number of occurrences, also where ``table`` is a sample.
    """

    table: pd.DataFrame
    near_misses: pd.DataFrame | None
    changes: dict[Path, pd.DataFrame]
    n_found: int


def extract(
    corpus: Any,
    construction: str | None = None,
    *,
    patterns: StrPath | None = None,
    verbs: Sequence[str] | None = None,
    metadata: Sequence[str] = (),
    features: Sequence[str] = (),
    annotate: bool = True,
    lexicon: Any = None,
    sample: int | None = None,
    random_state: int = 0,
    output: StrPath | Sequence[StrPath] = (),
    near_misses: StrPath | bool = False,
    restore: Collection[str] | bool = False,
) -> Extraction:
    """Find the occurrences of an alternation, code them, and write the table.

    This is what the command of the same name runs. A file that is already there keeps your
    corrections, as in `update_table`.

    Parameters
    ----------
    corpus : Corpus or path
        The corpus to search.
    construction : str, optional
        A built-in recipe, such as ``"dative"``, ``"genitive"`` or ``"causative"``.
    patterns : path, optional
        A file of your own patterns, in place of a recipe.
    verbs : list of str, optional
        The verbs to look for, in place of the recipe's own list.
    metadata : list of str, default=()
        Sentence or document metadata to add as columns, such as ``"genre"``.
    features : list of str, default=()
        FEATS or MISC values of a slot to add as columns, such as ``"theme.Number"``.
    annotate : bool, default=True
        Code animacy, givenness, frequency, priming and more, with `Annotator`.
    lexicon : path, mapping or False, optional
        The noun classes from which `Annotator` takes animacy. By default, WordNet's.
    sample : int, optional
        Keep this many rows, drawn at random, to check. They are coded before they are drawn.
    random_state : int, default=0
        Which sample to draw.
    output : path or list of paths, default=()
        The ``.csv``, ``.tsv``, ``.xlsx`` or ``.parquet`` files to write: all of them, or none.
    near_misses : path or bool, default=False
        Also find the candidates that are left out and, given a path, write them there.
    restore : list of str or True, default=False
        Row ids and column names in which to give up your corrections. True brings back every
        row that a file lacks.

    Returns
    -------
    Extraction
        With the ``table``, the ``near_misses`` and each file's ``changes``.

    See Also
    --------
    agreement : Compares a checked sample with the automatic coding.
    explain : Estimates the effects of the table's columns.

    Examples
    --------
    >>> from skcausal_ling.datasets import make_corpus
    >>> corpus = make_corpus(n_occurrences=50, n_verbs=8, random_state=0).corpus
    >>> found = extract(corpus, "causative", annotate=False, sample=10)
    >>> len(found.table), found.n_found
    (10, 50)
    """
    if sample is not None and sample < 1:
        raise ValueError(f"The sample must have at least one row, not {sample}.")
    names = [output] if isinstance(output, str | os.PathLike) else output
    paths = [Path(name).expanduser() for name in names]
    misses_path = None if isinstance(near_misses, bool) else Path(near_misses).expanduser()
    for path in filter(None, [*paths, misses_path]):
        table_format(path)
    search = _search(construction, patterns, verbs)
    corpus = corpus if isinstance(corpus, Corpus) else Corpus(corpus)
    find = partial(search, corpus, metadata=metadata, columns=features)

    table = find()
    if table.empty:
        raise ValueError(
            f"No {construction or 'occurrence'} was found in {corpus.n_words:,} words. "
            "Check the corpus's language, and that it has lemmas."
        )
    if annotate:
        table = constructions.Annotator(corpus, lexicon=lexicon).fit_transform(table)
        table = table.round(4)  # A spreadsheet saves fewer digits, which would look like edits.
    misses = find(near_misses=True) if near_misses else None

    draw = None
    if sample is not None:
        # Ranking the ids by a hash makes a larger sample hold the smaller one.
        ranks = {i: blake2b(f"{random_state} {i}".encode()).digest() for i in table[ID]}
        draw = sample, pd.Index(sorted(ranks, key=ranks.__getitem__), dtype=object)
    recode = partial(_priming, corpus, table) if annotate else None
    revised = {path: revise(table, path, restore, draw, recode) for path in paths}
    if misses_path and misses is not None:
        revised[misses_path] = revise(misses, misses_path)
    write_files({path: data for files, _ in revised.values() for path, data in files.items()})
    shown = table[table[ID].isin(draw[1][:sample])] if draw else table
    return Extraction(shown, misses, {path: done[1] for path, done in revised.items()}, len(table))


def _priming(corpus: Corpus, table: pd.DataFrame, labels: pd.Series) -> pd.DataFrame:
    """Code priming anew for other ``labels``. A row whose label is missing primes nothing."""
    names = ["previous_construction", "previous_distance"]
    relabelled = table.drop(columns=names).assign(construction=labels.to_numpy())
    return constructions.Annotator(corpus, features=[]).fit_transform(relabelled)[names]


def _search(construction: str | None, patterns: StrPath | None, verbs: Sequence[str] | None) -> Any:
    """Return the function that searches a corpus."""
    if (construction is None) == (patterns is None):
        recipes = ", ".join(constructions.recipe_names())
        raise ValueError(f"Name either a construction ({recipes}) or a file of patterns.")
    if construction is None:
        search: Any = partial(constructions.find_occurrences, constructions=patterns)
    else:
        search = constructions.get_recipe(construction).find
    if verbs and "verbs" not in inspect.signature(search).parameters:
        raise ValueError(f"The {construction or 'pattern'} search takes no list of verbs.")
    return partial(search, verbs=verbs) if verbs else search
