"""A simulated table of datives."""

from numbers import Integral, Real

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.utils import Bunch, check_random_state, check_scalar

from skcausal_ling.datasets._truth import adjusted_rates, true_effects

MAX_LENGTH = 10
LEVELS: dict[str, list] = {
    "modality": ["spoken", "written"],
    "recipient_access": ["accessible", "given", "new"],
    "recipient_pronominal": [False, True],
    "theme_definite": [False, True],
}


def make_alternation(
    n_samples: int = 1000,
    *,
    n_speakers: int = 50,
    speaker_effect: float = 0.3,
    random_state: int | np.random.RandomState | None = None,
) -> Bunch:
    """Simulate a table of datives whose true effects are known.

    The variables depend on one another, so raw differences mislead: ``modality`` goes with the
    outcome and has no effect on it. Every level occurs in every context.

    Parameters
    ----------
    n_samples : int, default=1000
        Number of rows.
    n_speakers : int, default=50
        Number of speakers to draw from.
    speaker_effect : float, default=0.3
        Standard deviation of the speakers' own preferences, in log odds.
    random_state : int, RandomState or None, default=None
        Seed, for a reproducible table.

    Returns
    -------
    Bunch
        ``data`` has ``modality`` and ``recipient_access`` (strings), ``recipient_pronominal`` and
        ``theme_definite`` (booleans) and ``theme_length`` (1 to 10). ``target`` is ``"DO"`` or
        ``"PD"``, ``groups`` the speaker, and ``frame`` all three together. The truth, averaged
        over these rows, is in ``effects`` (``variable``, ``level``, ``reference`` and ``effect``
        on the probability of ``"PD"``) and ``length_curve`` (that probability at each length).

    Examples
    --------
    >>> from skcausal_ling.datasets import make_alternation
    >>> datives = make_alternation(random_state=0)
    >>> datives.data.shape
    (1000, 5)
    >>> datives.effects.round(2)
                   variable    level   reference  effect
    0              modality  written      spoken    0.00
    1      recipient_access    given  accessible   -0.14
    2      recipient_access      new  accessible    0.12
    3  recipient_pronominal     True       False   -0.24
    4        theme_definite     True       False    0.15
    """
    check_scalar(n_samples, "n_samples", Integral, min_val=1)
    check_scalar(n_speakers, "n_speakers", Integral, min_val=1)
    check_scalar(speaker_effect, "speaker_effect", Real, min_val=0)
    rng = check_random_state(random_state)
    data = _draw_contexts(n_samples, rng)
    speaker = rng.randint(n_speakers, size=n_samples)
    preference = rng.normal(0, speaker_effect, n_speakers)[speaker]

    def probability(rows: pd.DataFrame) -> pd.Series:
        return expit(
            0.7
            + preference
            + rows["recipient_access"].map({"accessible": 0, "given": -0.7, "new": 0.6})
            - 1.2 * rows["recipient_pronominal"]
            + 0.8 * rows["theme_definite"]
            - 0.9 * np.log(rows["theme_length"])
        )

    chosen = rng.random(n_samples) < probability(data)
    frame = data.assign(
        speaker=[f"s{number}" for number in speaker], construction=np.where(chosen, "PD", "DO")
    )
    return Bunch(
        data=data,
        target=frame["construction"],
        groups=frame["speaker"],
        frame=frame,
        effects=true_effects(probability, data, LEVELS),
        length_curve=adjusted_rates(probability, data, "theme_length", range(1, MAX_LENGTH + 1)),
    )


def _draw_contexts(n: int, rng: np.random.RandomState) -> pd.DataFrame:
    written = rng.random(n) < 0.4
    novelty = rng.logistic(size=n) + written
    access = np.select([novelty < 0, novelty < 1.3], ["given", "accessible"], "new")
    pronominal = rng.random(n) < expit(1.2 * (access == "given") - written - 0.2)
    definite = rng.random(n) < expit(0.6 * written - 0.5 * pronominal)
    length = rng.geometric(np.where(definite, 0.4, 0.3))
    return pd.DataFrame(
        {
            "modality": np.where(written, "written", "spoken"),
            "recipient_access": access,
            "recipient_pronominal": pronominal,
            "theme_definite": definite,
            "theme_length": np.minimum(length, MAX_LENGTH),
        }
    )
