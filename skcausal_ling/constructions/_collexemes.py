"""Distinctive collexeme analysis (Gries and Stefanowitsch 2004)."""

from collections.abc import Hashable
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import rel_entr
from scipy.stats import false_discovery_control, hypergeom

# Tables whose log probabilities differ by less than this are equally extreme.
TIE = 1e-7


def distinctive_collexemes(
    words: ArrayLike,
    constructions: ArrayLike,
    *,
    pos_label: Hashable | None = None,
    alternative: Literal["two-sided", "one-sided"] = "two-sided",
) -> pd.DataFrame:
    """Measure how strongly each word, or class of words, prefers one construction.

    Each word is compared with all the others in a two-by-two table. The tests take rows to be
    independent, so for a class they describe its tokens: one frequent member can carry it.

    Parameters
    ----------
    words : array-like of shape (n_rows,)
        The word or class that fills a slot. Rows where it is missing are left out.
    constructions : array-like of shape (n_rows,)
        The construction of each row, paired with ``words`` by position.
    pos_label : label, default=None
        The construction that positive measures point to; by default the second in sorted order.
        With more than two constructions it is required, and is compared with all the others.
    alternative : {"two-sided", "one-sided"}, default="two-sided"
        "one-sided" tests each word in the direction in which it leans, as Gries's script
        Coll.analysis does. Use it to compare with published strengths. Since the data choose the
        direction, its p-values are about half as large as they should be.

    Returns
    -------
    DataFrame
        One row per word, the most distinctive first, with these columns.

        - ``n``, ``observed``, ``expected``: the word's frequency in all, with ``pos_label``, and
          with ``pos_label`` by chance.
        - ``prefers``: the construction it takes more often than chance; missing if neither.
        - ``p_value``, ``q_value``: Fisher's exact test, and its Benjamini-Hochberg
          adjustment over the words.
        - ``strength``: -log10 of the p-value, exact even where that rounds to zero.
        - ``log_likelihood``: the likelihood-ratio statistic G².
        - ``delta_p_construction``: P(``pos_label`` | word) - P(``pos_label`` | other words).
        - ``delta_p_word``: P(word | ``pos_label``) - P(word | other constructions).

    See Also
    --------
    skcausal_ling.effects.VariableEffects : Words' preferences with other variables held fixed.

    References
    ----------
    Gries, S. Th. and Stefanowitsch, A. (2004). Extending collostructional analysis.
    *International Journal of Corpus Linguistics* 9, 97-129.

    Examples
    --------
    >>> from skcausal_ling.constructions import distinctive_collexemes
    >>> verbs = ["give"] * 10 + ["sell"] * 6 + ["send"] * 4
    >>> chosen = ["DO"] * 9 + ["PD"] * 9 + ["DO"] * 2
    >>> distinctive_collexemes(verbs, chosen)[["n", "prefers", "p_value"]].round(3)
           n prefers  p_value
    word
    sell   6      PD    0.002
    give  10      DO    0.005
    send   4      PD    1.000
    """
    if alternative not in ("two-sided", "one-sided"):
        raise ValueError(f"alternative must be 'two-sided' or 'one-sided'; got {alternative!r}.")
    rows = _paired(words, constructions)
    positive, other = _contrast(rows["construction"], pos_label)
    counts = (rows["construction"] == positive).groupby(rows["word"]).agg(["size", "sum"])
    n, observed = counts.to_numpy(dtype=np.int64).T
    total, positives = n.sum(), observed.sum()
    if len(counts) < 2:
        raise ValueError(f"words holds only {counts.index[0]!r}: there is nothing to compare.")

    log_p = _fisher_log_p(observed, n, positives, total, alternative == "one-sided")
    cells = np.array([[observed, n - observed], [positives - observed, total - n]])
    cells[1, 1] -= cells[1, 0]
    by_chance = cells.sum(axis=1, keepdims=True) * cells.sum(axis=0, keepdims=True) / total
    excess = observed * total - n * positives
    table = pd.DataFrame(
        {
            "n": n,
            "observed": observed,
            "expected": by_chance[0, 0],
            "prefers": pd.Series(np.sign(excess)).map({1: positive, -1: other}).to_numpy(),
            "p_value": np.exp(log_p),
            "q_value": false_discovery_control(np.exp(log_p)),
            "strength": np.abs(log_p) / np.log(10),
            "log_likelihood": np.maximum(2 * rel_entr(cells, by_chance).sum(axis=(0, 1)), 0),
            "delta_p_construction": excess / (n * (total - n)),
            "delta_p_word": excess / (positives * (total - positives)),
        },
        index=counts.index,
    )
    return table.sort_values("strength", ascending=False, kind="stable")


def _paired(words: ArrayLike, constructions: ArrayLike) -> pd.DataFrame:
    word, construction = np.asarray(words, dtype=object), np.asarray(constructions, dtype=object)
    if word.ndim != 1 or word.shape != construction.shape:
        raise ValueError(
            "words and constructions must be single columns of one length; got the shapes "
            f"{word.shape} and {construction.shape}."
        )
    return pd.DataFrame({"word": word, "construction": construction}).dropna()


def _contrast(constructions: pd.Series, pos_label: Hashable | None) -> tuple[Hashable, Hashable]:
    """Return the positive construction and a name for what it is compared with."""
    labels = sorted(constructions.unique())
    if len(labels) < 2:
        raise ValueError(f"Rows with a word must show two constructions; they show {labels}.")
    if pos_label is None and len(labels) == 2:
        pos_label = labels[1]
    if pos_label not in labels:
        raise ValueError(f"pos_label must be one of {labels}; got {pos_label!r}.")
    labels.remove(pos_label)
    return pos_label, labels[0] if len(labels) == 1 else f"not {pos_label}"


def _fisher_log_p(
    observed: np.ndarray, n: np.ndarray, positives: int, total: int, one_sided: bool
) -> np.ndarray:
    """Return log p-values. Words of one frequency share their null distribution."""
    log_p = np.empty(len(n))
    for frequency, members in pd.Series(n).groupby(n).indices.items():
        log_mass = hypergeom.logpmf(np.arange(frequency + 1), total, positives, frequency)
        if one_sided:
            below = np.logaddexp.accumulate(log_mass)
            above = np.logaddexp.accumulate(log_mass[::-1])[::-1]
            seen = observed[members]
            tail = np.where(seen * total > frequency * positives, above[seen], below[seen])
            log_p[members] = np.minimum(tail - below[-1], 0)
            continue
        rising = np.sort(log_mass)
        as_extreme = np.searchsorted(rising, log_mass[observed[members]] + TIE, side="right")
        tails = np.logaddexp.accumulate(rising)
        log_p[members] = tails[as_extreme - 1] - tails[-1]
    return log_p
