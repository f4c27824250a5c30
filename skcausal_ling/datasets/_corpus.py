"""A simulated treebank of Dutch causatives, with nonce words in planted classes."""

import atexit
import shutil
from collections.abc import Iterator
from itertools import compress, product
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from tempfile import mkdtemp

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.utils import Bunch, check_random_state, check_scalar

from skcausal_ling._provenance import note_sentences
from skcausal_ling.corpus import Corpus
from skcausal_ling.datasets._truth import adjusted_rates, true_effects

N_NOUNS, N_TOPICS, ADJECTIVES_PER_TOPIC = 40, 7, 6
VARIABLES = ["causer_pronominal", "causee_definite", "negated"]
ONSETS = ["bl", "br", "dr", "fl", "fr", "gl", "gr", "kl", "kn", "kr", "pl", "pr", "sl", "sn", "tr"]
SYLLABLES = ["".join(parts) for parts in product(ONSETS, "aeiou", ["lf", "mp", "nk", "rt", "sp"])]
MAX_VERBS = 100_000
# Keyed by definiteness.
ARTICLES = {True: ("de", "DET", "Definite=Def"), False: ("een", "DET", "Definite=Ind")}
EXTRAS = [(("er", "ADV", "_"), "advmod"), (("hem", "PRON", "PronType=Prs"), "iobj")]

Word = tuple[str, str, str, str, str]  # lemma, tag, features, the head's lemma, relation


def make_corpus(
    path: str | PathLike[str] | None = None,
    *,
    n_occurrences: int = 4000,
    n_verbs: int = 160,
    n_classes: int = 4,
    n_speakers: int = 60,
    sentences_per_verb: int = 40,
    class_effect: float = 1.8,
    verb_effect: float = 0.0,
    random_state: int | np.random.RandomState | None = None,
) -> Bunch:
    """Simulate a parsed corpus with *doen*/*laten* causatives and a known truth.

    Each class of verbs takes its subjects from one half of the nouns and its objects from the
    other half. ``Dependencies`` therefore reveals the classes. ``Frames`` cannot, and a symmetric
    ``Window`` sees all nouns alike and finds topics that have nothing to do with the outcome.

    The choice of *laten* depends on the verb's class, the speaker, ``causer_pronominal`` and
    ``causee_definite``. These are confounded with one another and with ``negated``, which has
    no effect. ``find_causatives`` recovers every occurrence.

    Parameters
    ----------
    path : path, default=None
        The CoNLL-U file to create; it must not exist. By default a temporary file, which is
        removed when Python exits.
    n_occurrences : int, default=4000
        Number of causatives. Their verbs have skewed frequencies.
    n_verbs : int, default=160
        Number of verbs, shared equally among the classes.
    n_classes : int, default=4
        Number of planted classes.
    n_speakers : int, default=60
        Number of speakers.
    sentences_per_verb : int, default=40
        Ordinary sentences for each verb: the evidence for its class.
    class_effect : float, default=1.8
        The classes' log odds are evenly spaced from minus to plus this value. At 0, class has
        no bearing on the outcome.
    verb_effect : float, default=0.0
        Standard deviation of each verb's own preference, in log odds.
    random_state : int, RandomState or None, default=None
        Seed, for a reproducible corpus.

    Returns
    -------
    Bunch
        ``corpus`` and its ``path``, and the truth. ``classes`` is the class of each verb.
        ``frame`` has the causatives in corpus order, and ``variables`` names its three planted
        variables. Averaged over those rows, ``effects`` has the variables' effects on the
        probability of *laten* (``variable``, ``level``, ``reference``, ``effect``), and
        ``class_rates`` each class's adjusted probability.

    Examples
    --------
    >>> from skcausal_ling.datasets import make_corpus
    >>> simulated = make_corpus(n_occurrences=500, n_verbs=20, random_state=0)
    >>> simulated.effects.round(2)
                variable  level  reference  effect
    0  causer_pronominal   True      False    0.22
    1    causee_definite   True      False   -0.12
    2            negated   True      False    0.00
    """
    check_scalar(n_occurrences, "n_occurrences", Integral, min_val=1)
    check_scalar(n_classes, "n_classes", Integral, min_val=1)
    check_scalar(n_verbs, "n_verbs", Integral, min_val=n_classes, max_val=MAX_VERBS)
    check_scalar(n_speakers, "n_speakers", Integral, min_val=1)
    check_scalar(sentences_per_verb, "sentences_per_verb", Integral, min_val=0)
    check_scalar(class_effect, "class_effect", Real, min_val=0)
    check_scalar(verb_effect, "verb_effect", Real, min_val=0)
    rng = check_random_state(random_state)

    classes = pd.Series(
        rng.permutation(n_verbs) % n_classes,
        index=pd.Index(_nonce_words(n_verbs, "eren", rng), name="verb"),
        name="verb_class",
    )
    truth = _draw_causatives(classes, n_occurrences, n_speakers, class_effect, verb_effect, rng)
    nouns = _nonce_words(N_NOUNS, "", rng)
    causatives = _causative_sentences(truth.frame, nouns, rng)
    background = _background_sentences(classes, sentences_per_verb, nouns, rng)

    path = _temporary_path() if path is None else Path(path)
    with path.open("x", encoding="utf-8", newline="\n") as file:
        file.write("# newdoc id = conversations\n")
        for row, words in zip(truth.frame.itertuples(), causatives, strict=True):
            file.write(f"# sent_id = {row.sent_id}\n# speaker = {row.speaker}\n{_conllu(words)}\n")
        for number, words in enumerate(background):
            file.write(f"# sent_id = b{number}\n# speaker = narrator\n{_conllu(words)}\n")
    return Bunch(corpus=Corpus(path), path=path, classes=classes, variables=[*VARIABLES], **truth)


def _temporary_path() -> Path:
    folder = mkdtemp(prefix="skcausal-ling-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder, "simulated.conllu")


def _nonce_words(n: int, suffix: str, rng: np.random.RandomState) -> np.ndarray:
    """Return distinct words; a second syllable comes in when one is not enough."""
    first, second = rng.permutation(SYLLABLES), ["", *(f"e{syllable}" for syllable in SYLLABLES)]
    return np.array([first[i % len(first)] + second[i // len(first)] + suffix for i in range(n)])


def _draw_causatives(
    classes: pd.Series,
    n: int,
    n_speakers: int,
    class_effect: float,
    verb_effect: float,
    rng: np.random.RandomState,
) -> Bunch:
    frequency = 1 / (np.arange(len(classes)) + 10)
    verb = rng.choice(len(classes), size=n, p=frequency / frequency.sum())
    speaker = rng.randint(n_speakers, size=n)
    preference = (
        rng.normal(0, verb_effect, len(classes))[verb] + rng.normal(0, 0.3, n_speakers)[speaker]
    )
    class_odds = np.linspace(-class_effect, class_effect, classes.nunique())
    verb_class = classes.to_numpy()[verb]
    pronominal = rng.random(n) < expit(0.3 * class_odds[verb_class])
    definite = rng.random(n) < expit(1.2 * pronominal - 0.6)
    frame = pd.DataFrame(
        {
            "verb": classes.index[verb],
            "verb_class": verb_class,
            "causer_pronominal": pronominal,
            "causee_definite": definite,
            "negated": rng.random(n) < expit(1.5 * pronominal - definite - 0.8),
            "speaker": [f"s{number}" for number in speaker],
            "sent_id": [f"c{number}" for number in range(n)],
        }
    )

    def probability(rows: pd.DataFrame) -> pd.Series:
        planted = 1.2 * rows["causer_pronominal"] - 0.7 * rows["causee_definite"]
        return expit(class_odds[rows["verb_class"]] + preference + planted - 0.2)

    frame.insert(0, "construction", np.where(rng.random(n) < probability(frame), "laten", "doen"))
    return Bunch(
        frame=note_sentences(frame),
        effects=true_effects(probability, frame, {name: [False, True] for name in VARIABLES}),
        class_rates=adjusted_rates(probability, frame, "verb_class", range(len(class_odds))),
    )


def _causative_sentences(
    frame: pd.DataFrame, nouns: np.ndarray, rng: np.random.RandomState
) -> Iterator[list[Word]]:
    """Yield *de N zullen de N (niet) laten V*, with a pronoun as causer where the row has one."""
    causers, causees = (rng.choice(half, len(frame)).tolist() for half in np.split(nouns, 2))
    for row, causer, causee in zip(frame.itertuples(), causers, causees, strict=True):
        auxiliary = row.construction
        subject = [(*ARTICLES[True], causer, "det"), (causer, "NOUN", "_", auxiliary, "nsubj")]
        if row.causer_pronominal:
            subject = [("zij", "PRON", "PronType=Prs", auxiliary, "nsubj")]
        yield [
            *subject,
            ("zullen", "AUX", "VerbForm=Fin", auxiliary, "aux"),
            (*ARTICLES[row.causee_definite], causee, "det"),
            (causee, "NOUN", "_", auxiliary, "obj"),
            *([("niet", "ADV", "_", auxiliary, "advmod")] if row.negated else []),
            (auxiliary, "VERB", "VerbForm=Inf", "", "root"),
            (row.verb, "VERB", "VerbForm=Inf", auxiliary, "xcomp"),
        ]


def _background_sentences(
    classes: pd.Series, per_verb: int, nouns: np.ndarray, rng: np.random.RandomState
) -> Iterator[list[Word]]:
    """Yield *A N zullen V A N*, in which both nouns are two words from the verb."""
    halves = [np.split(rng.permutation(nouns), 2) for _ in range(classes.nunique())]
    topics = np.split(_nonce_words(N_TOPICS * ADJECTIVES_PER_TOPIC, "ige", rng), N_TOPICS)
    for verb, verb_class in classes.items():
        subjects, objects = (rng.choice(half, per_verb).tolist() for half in halves[verb_class])
        adjectives = rng.choice(topics[rng.randint(N_TOPICS)], (per_verb, 2)).tolist()
        # Each verb takes extra dependents at its own rates, so that its frames are its own.
        extras = (rng.random((per_verb, len(EXTRAS))) < rng.random(len(EXTRAS))).tolist()
        for subject, object_, (first, second), has_extra in zip(
            subjects, objects, adjectives, extras, strict=True
        ):
            yield [
                (first, "ADJ", "_", subject, "amod"),
                (subject, "NOUN", "_", verb, "nsubj"),
                ("zullen", "AUX", "VerbForm=Fin", verb, "aux"),
                (verb, "VERB", "VerbForm=Inf", "", "root"),
                (second, "ADJ", "_", object_, "amod"),
                (object_, "NOUN", "_", verb, "obj"),
                *((*word, verb, relation) for word, relation in compress(EXTRAS, has_extra)),
            ]


def _conllu(words: list[Word]) -> str:
    position = {"": 0} | {word[0]: number for number, word in enumerate(words, start=1)}
    return "".join(
        f"{number}\t{lemma}\t{lemma}\t{tag}\t_\t{features}\t{position[head]}\t{relation}\t_\t_\n"
        for number, (lemma, tag, features, head, relation) in enumerate(words, start=1)
    )
