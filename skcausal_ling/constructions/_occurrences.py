"""From patterns to a table with one row per occurrence."""

import fnmatch
import os
import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from hashlib import blake2b
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from skcausal_ling._provenance import note_sentences
from skcausal_ling.constructions._excerpts import batches
from skcausal_ling.constructions._language import Language
from skcausal_ling.constructions._pattern import Pattern
from skcausal_ling.constructions._search import Condition, Search
from skcausal_ling.corpus import Corpus

# A corpus this small is a few example sentences, which may lack lemmas and most relations.
_EXAMPLE_WORDS = 1000


def find_occurrences(
    corpus: Corpus,
    constructions: Mapping[str, Pattern | str] | str | os.PathLike,
    *,
    phrases: Sequence[str] = (),
    clauses: Sequence[str] = (),
    flags: Mapping[str, Condition | str] | None = None,
    exclude: Mapping[str, Condition | str] | None = None,
    near_misses: bool = False,
    metadata: Sequence[str] = (),
    columns: Sequence[str] = (),
) -> pd.DataFrame:
    """Find the occurrences of competing constructions in a corpus.

    An occurrence is a word that the top of a pattern matches. It counts once, for the first
    construction that fits, and with the leftmost dependents that fit.

    Parameters
    ----------
    corpus : Corpus
        A corpus, or the path of one. It needs a parse, unless all patterns are CQL.
    constructions : dict of str to pattern, or path
        Each construction's label and its pattern: a :class:`Node`, a request in the syntax of
        Grew-match, or a CQL query. Or a TOML file of such text, which may also give the
        arguments below.
    phrases : list of str, default=()
        The slots to describe as noun phrases, with ``SLOT_phrase``, ``SLOT_length`` (in words),
        ``SLOT_pronominal`` and ``SLOT_definite``. A phrase leaves out punctuation, filled pauses,
        the other slots, the words that mark the construction, and what is predicated of it.
    clauses : list of str, default=()
        The slots to describe as clauses, with ``SLOT_phrase`` and ``SLOT_length``.
    flags : dict of str to condition, default=None
        Further true-or-false columns. A condition is a pattern for the top word, a request that
        names slots, or a dict of slot names and patterns that must all hold. A flag replaces a
        column of the same name, such as ``theme_definite``.
    exclude : dict of str to condition, default=None
        Reasons to leave an occurrence out, each with its condition.
    near_misses : bool, default=False
        Return the occurrences that were left out instead, with the first ``reason`` that applies.
    metadata : list of str, default=()
        Sentence or document metadata to add as columns, such as ``"speaker_role"``.
    columns : list of str, default=()
        Values of a slot's head to add: ``"object.Number"`` gives the column ``object_Number``.
        Any key in FEATS or MISC will do, or ``form``, ``upos``, ``xpos`` or ``deprel``.

    Returns
    -------
    DataFrame
        In corpus order: ``row_id``, ``construction``, the slots' columns (missing for an empty
        slot), flags, metadata, ``speaker``, ``document``, ``sent_id``, the top word's
        ``position`` in its sentence, each ``SLOT_position``, and a concordance line, ``text``.
        A ``row_id`` depends only on the ids, ``position`` and ``text``, so it survives changes to
        the patterns, the parse and other sentences.

    See Also
    --------
    Annotator : Adds animacy, givenness, frequency and priming to the table.
    predictors : Selects the columns that may enter a model.

    Examples
    --------
    >>> from skcausal_ling.constructions import Node, find_occurrences
    >>> from skcausal_ling.datasets import make_corpus
    >>> corpus = make_corpus(n_occurrences=100, sentences_per_verb=0, random_state=0).corpus
    >>> subject = Node("subject", relation="nsubj")
    >>> table = find_occurrences(
    ...     corpus,
    ...     {
    ...         "negated": Node("verb", dependents=[subject, Node(lemma="niet")]),
    ...         "plain": Node("verb", dependents=[subject]),
    ...     },
    ...     phrases=["subject"],
    ... )
    >>> table.loc[0, ["construction", "subject", "text"]].tolist()
    ['negated', 'zij', 'zij zullen een klonk niet [laten] frankeren']
    """
    lists = {"phrases": phrases, "clauses": clauses, "metadata": metadata, "columns": columns}
    arguments = _arguments(constructions, lists, {"flags": flags or {}, "exclude": exclude or {}})
    search, corpus = Search(near_misses=near_misses, **arguments), as_corpus(corpus)
    if search.needs_parse:
        corpus.require("parse", "find_occurrences")
        read = corpus.for_relations(search.relations, "find_occurrences")
        if read.scheme == corpus.scheme and corpus.n_words > _EXAMPLE_WORDS:
            _check_relations(search, corpus)
        corpus = read
    return _find(corpus, search, has_articles=False)


def find_by_recipe(
    corpus: Corpus,
    user: str,
    constructions: Mapping[str, Pattern],
    *,
    schemes: Sequence[str] = ("ud",),
    flags: Mapping[str, Condition] | None = None,
    exclude: Mapping[str, Condition],
    near_misses: bool,
    **lists: Sequence[str],
) -> pd.DataFrame:
    """Run the recipe named ``user``: on UD 2 or Alpino's trees, in a language with articles."""
    corpus = as_corpus(corpus).as_ud(user)
    if corpus.scheme not in schemes:
        raise ValueError(
            f"{user} reads the annotation schemes {list(schemes)}, and this corpus has "
            f"{corpus.scheme!r}. Write patterns for its relations with find_occurrences."
        )
    if corpus.n_words > _EXAMPLE_WORDS and not corpus.index().has_lemmas:
        raise ValueError(
            f"{user} needs lemmas, and this corpus has none, so inflected verbs would be "
            "missed. Parse it with a lemmatiser."
        )
    lists = {"phrases": (), "clauses": ()} | lists
    arguments = _arguments(constructions, lists, {"flags": flags or {}, "exclude": exclude})
    return _find(corpus, Search(near_misses=near_misses, **arguments), has_articles=True)


def as_corpus(source: Corpus | str | os.PathLike) -> Corpus:
    return source if isinstance(source, Corpus) else Corpus(source)


def _arguments(constructions: Any, lists: dict[str, Any], tables: dict[str, Any]) -> dict[str, Any]:
    """Read the patterns that are text, and add what a file gives to the other arguments."""
    given: dict[str, Any] = {"constructions": constructions}
    conditions = [value for table in tables.values() for value in table.values()]
    if isinstance(constructions, str | os.PathLike) or _has_text([constructions, *conditions]):
        # The parser library takes longer to import than most searches take.
        from skcausal_ling.constructions._pattern_text import read_patterns

        given, tables = read_patterns(constructions, tables)
    for name, value in lists.items():
        if isinstance(value, str):
            raise TypeError(f"{name} must be a list: write {name}=[{value!r}].")
        given[name] = list(dict.fromkeys([*given.get(name, ()), *value]))
    return given | {name: {**given.get(name, {}), **table} for name, table in tables.items()}


def _has_text(values: Any) -> bool:
    return any(
        _has_text(value.values()) if isinstance(value, Mapping) else isinstance(value, str)
        for value in values
    )


def _find(corpus: Corpus, search: Search, has_articles: bool) -> pd.DataFrame:
    language, parts, unseen = Language(), [], set(search.keys)
    # In an unknown scheme an article cannot be recognised, so no noun is known to lack one.
    may_have_articles = search.phrases and not has_articles and corpus.is_translatable
    for excerpt in batches(corpus.map(search.excerpt, description="Finding occurrences")):
        parts.append(search.tabulate(excerpt))
        unseen = {key for key in unseen if not pc.max(excerpt.chunk[key].values).as_py()}
        if may_have_articles:
            language.read(excerpt.ud)
    found = _settle_bare_nouns(
        pa.concat_tables(parts), search, has_articles or language.has_articles
    )
    _check_found(found, corpus, search, unseen)
    return note_sentences(to_frame(found.add_column(0, "row_id", _row_ids(found))))


def _settle_bare_nouns(found: pa.Table, search: Search, has_articles: bool) -> pa.Table:
    """Call a bare noun indefinite only in a language where a definite one would have an article."""
    for slot in set(search.phrases).intersection(search.slots).difference(search.clauses):
        name, bare = f"{slot}_definite", found[f"{slot} is bare"]
        if has_articles and name not in search.flags:
            definite = pc.if_else(bare, False, found[name])
            found = found.set_column(found.column_names.index(name), name, definite)
        found = found.drop_columns(f"{slot} is bare")
    return found


def _check_relations(search: Search, corpus: Corpus) -> None:
    """A misspelt relation in ``without``, a flag or one construction would go unnoticed."""
    if absent := sorted(r for r in search.relations if not fnmatch.filter(corpus.relations, r)):
        warnings.warn(
            f"The patterns name the relations {absent}, which no word has. The corpus has "
            f"{sorted(corpus.relations)}.",
            stacklevel=3,
        )


def _check_found(found: pa.Table, corpus: Corpus, search: Search, unseen: set[str]) -> None:
    for key in search.metadata:
        if 0 < len(found) == found[key].null_count:
            raise ValueError(f"metadata names {key!r}, which no matching sentence has.")
    for value in search.values:
        if value.key in unseen:
            raise ValueError(f"columns names {value.key!r}, which is in no word's FEATS or MISC.")
    for key in sorted(unseen):
        warnings.warn(
            f"The patterns test {key!r}, which is no column of the corpus, and in no word's FEATS "
            "or MISC. Check its spelling and its capitals.",
            stacklevel=4,
        )
    if not len(found) and not search.near_misses:
        warnings.warn(
            "No occurrence was found. Check the language, and the patterns against the corpus's "
            f"tags {sorted(corpus.tags)} and relations {sorted(corpus.relations)}.",
            stacklevel=4,
        )


def _row_ids(found: pa.Table) -> pa.Array:
    """Hash where each row is and what it says. Exact copies are numbered."""
    parts = [found[name].cast(pa.string()) for name in ("document", "sent_id", "position", "text")]
    # The folders in a name depend on what else is in the corpus.
    parts[:2] = (pc.replace_substring_regex(part, "^.*/", "") for part in parts[:2])
    seen: Counter[str] = Counter()
    ids = []
    for key in pc.binary_join_element_wise(*parts, "\t").to_pylist():
        digest = blake2b(key.encode(), digest_size=8).hexdigest()
        seen[digest] += 1
        ids.append(f"r{digest}" if seen[digest] == 1 else f"r{digest}-{seen[digest]}")
    return pa.array(ids, pa.string())


def to_frame(found: pa.Table) -> pd.DataFrame:
    """Use nullable types only where a value is missing, since not every estimator takes them."""
    nullable = {pa.bool_(): pd.BooleanDtype(), pa.int64(): pd.Int64Dtype()}
    frame = pd.DataFrame(
        {
            name: column.to_pandas(types_mapper=nullable.get if column.null_count else None)
            for name, column in zip(found.column_names, found.columns, strict=True)
        }
    )
    # Text gets pandas' usual type, also where all of it is missing.
    return frame.astype(dict.fromkeys(frame.columns[frame.dtypes == "O"], pd.Series([""]).dtype))
