"""Words or occurrences as points in two dimensions."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize
from sklearn.utils import check_consistent_length, check_random_state
from sklearn.utils.validation import check_is_fitted

from skcausal_ling.semantics._checks import check_integer, check_option
from skcausal_ling.semantics._columns import WordTransformer
from skcausal_ling.semantics._ridge import narrowed
from skcausal_ling.semantics._slots import Slot

_FEWEST_FOR_TSNE = 30


def semantic_map(
    estimator: Any,
    X: Any,
    y: ArrayLike | None = None,
    *,
    column: Hashable = None,
    method: str = "tsne",
    max_points: int = 1000,
    random_state: Any = 0,
) -> pd.DataFrame:
    """Place words or occurrences in two dimensions, for `SemanticMapDisplay`.

    The outcome plays no part in the places, so regions of one construction are a finding.

    Parameters
    ----------
    estimator : SemanticClasses, SemanticScale, OccurrenceVectors or WordSenses
        Fitted. The first two give a point for each word, the others one for each row.
    X : DataFrame
        Occurrences. Their concordance lines are taken from a column ``text``.
    y : array-like, optional
        Their constructions; by default the column ``construction``, if there is one.
    column : optional
        The column of words, if the estimator has several.
    method : {"tsne", "pca"}, default="tsne"
        t-SNE keeps neighbours together, and distances between groups mean little. Fewer than 30
        points are always placed by their principal components.
    max_points : int, default=1000
        Beyond this, the most frequent words are shown, or a random sample of the rows.
    random_state : int or RandomState, default=0

    Returns
    -------
    DataFrame
        A row a point, the most frequent first: ``x``, ``y``, ``label``, ``n_rows``, the commonest
        ``construction`` with its ``share``, and ``lines``, a concordance line of each construction.

    Examples
    --------
    >>> from skcausal_ling import SemanticClasses
    >>> from skcausal_ling.semantics import make_space
    >>> space = make_space(vectors={"dog": [1, 0], "fox": [2, 1], "ice": [0, 2]}, n_clusters=2)
    >>> words = ["dog", "ice", "dog", "fox"]
    >>> semantic_map(SemanticClasses(space).fit(words), words, list("abab"))["label"].tolist()
    ['dog', 'fox', 'ice']
    """
    check_is_fitted(estimator)
    check_option("method", method, ("tsne", "pca"))
    check_integer("max_points", max_points, minimum=2)
    random, table = check_random_state(random_state), X if isinstance(X, pd.DataFrame) else {}
    y = table.get("construction") if y is None else y
    check_consistent_length(X, y)
    rows = pd.DataFrame(index=range(len(X)))
    for name, values in {"construction": y, "line": table.get("text")}.items():
        rows[name] = None if values is None else np.ravel(values)
    if isinstance(estimator, WordTransformer):
        source = estimator._one_column(column)
        words = table[source] if source in table else estimator._as_frame(X)[source]
        slot = Slot.read(words, estimator._pronouns)
        vectors, known = estimator._vectors.embed(slot.words)
        shown = np.argsort(-slot.sizes * known, kind="stable")[: min(max_points, known.sum())]
        labels, rows["point"] = np.array(slot.words, dtype=object), slot.places
    else:
        vectors, labels = estimator._points(X)
        shown = random.permutation(np.flatnonzero(vectors.any(axis=1)))[:max_points]
        rows["point"] = rows.index
    if len(shown) < 2:
        raise ValueError("A map takes at least two words or rows that have a vector.")
    points = pd.DataFrame(_place(vectors[shown], method, random), shown, ["x", "y"])
    points = points.assign(label=labels[shown]).join(_describe(rows[rows["point"].isin(shown)]))
    return points.reset_index(drop=True)


def _place(vectors: Any, method: str, random: np.random.RandomState) -> NDArray:
    rows = narrowed(normalize(vectors))[0]
    rows = np.pad(rows, [(0, 0), (0, max(2 - rows.shape[1], 0))])
    with np.errstate(invalid="ignore"):
        rows = np.asarray(PCA(min(50, *rows.shape), random_state=random).fit_transform(rows))
    if method == "pca" or len(rows) < _FEWEST_FOR_TSNE or not rows[:, 1].any():
        return rows[:, :2]
    from sklearn.manifold import TSNE

    options: dict[str, Any] = {"perplexity": min(30, len(rows) / 4), "max_iter": 400, "angle": 0.7}
    return np.asarray(TSNE(random_state=random, **options).fit_transform(rows))


def _describe(rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows.assign(construction=rows["construction"].astype(object).fillna("").map(str))
    cells = rows.groupby(["point", "construction"])["line"].agg(["size", "first"]).reset_index()
    by_point = cells.sort_values("size", ascending=False, kind="stable").groupby("point")
    return pd.DataFrame(
        {
            "n_rows": by_point["size"].sum(),
            "construction": by_point["construction"].first(),
            "share": by_point["size"].first() / by_point["size"].sum(),
            "lines": by_point["first"].apply(lambda lines: lines.dropna().map(str).tolist()),
        }
    )
