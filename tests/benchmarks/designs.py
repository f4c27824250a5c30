"""Populations with a known truth, for measuring how often intervals cover it."""

from functools import cache, cached_property

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype
from scipy.special import expit, softmax
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import PolynomialFeatures

from skcausal_ling import read_table
from skcausal_ling.datasets import fetch_dative
from tests.benchmarks.harness import data_dir

NODES, MASS = np.polynomial.hermite_e.hermegauss(21)


class Design:
    """Rows with the log odds ``logit(rows)`` plus a normal intercept for each group.

    A draw takes ``n_groups`` whole groups, with replacement. Columns whose names start with an
    underscore act on the outcome but are withheld from the estimator.
    """

    def __init__(self, rows, logit, groups=None, n_groups=None, group_sd=0.5, weighting="row"):
        self.rows, self.logit, self.group_sd, self.weighting = rows, logit, group_sd, weighting
        self.groups = np.arange(len(rows)) if groups is None else pd.factorize(groups)[0]
        self.sizes = np.bincount(self.groups)
        self.n_groups = n_groups or len(self.sizes)
        self.weights = 1 / self.sizes[self.groups] if weighting == "group" else np.ones(len(rows))
        self.factors = {
            c: sorted(set(rows[c].dropna())) for c in rows if not is_numeric_dtype(rows[c])
        }
        self.shown = [c for c in rows if not c.startswith("_")]
        self.variables = list(self.shown)
        self.has_overlap_truth = len(self.shown) == rows.shape[1] < 20

    def draw(self, seed):
        rng = np.random.default_rng(seed)
        X, groups = self.sample(rng)
        log_odds = self.logit(X) + self.noise(rng, X, groups)
        return X[self.shown], (rng.random(len(X)) < expit(log_odds)).astype(int), groups

    def noise(self, rng, X, groups):
        return rng.normal(0, self.group_sd, self.n_groups)[groups]

    def noise_sd(self, X):
        return np.full(len(X), self.group_sd)

    def sample(self, rng):
        members = np.split(np.argsort(self.groups, kind="stable"), np.cumsum(self.sizes)[:-1])
        chosen = rng.integers(len(members), size=self.n_groups)
        X = self.rows.take(np.concatenate([members[k] for k in chosen])).reset_index(drop=True)
        return X, np.repeat(np.arange(self.n_groups), self.sizes[chosen])

    @cache  # noqa: B019  (designs live as long as the process)
    def risk(self, variable, value):
        """Every row's P(y = 1) with the variable set to the value."""
        X = self.rows.assign(**{variable: value})
        log_odds = np.asarray(self.logit(X))[:, None] + np.outer(self.noise_sd(X), NODES)
        return expit(log_odds) @ MASS / MASS.sum()

    def curve(self, variable, values):
        return np.array([np.average(self.risk(variable, v), weights=self.weights) for v in values])

    @cache  # noqa: B019
    def propensity(self, variable):
        """The population's propensities, by a model that is not the estimator's: a logistic one
        with all pairwise interactions (main terms past eight levels), fitted to every row."""
        others = self.rows[self.shown].drop(columns=variable)
        terms = Terms(others, pairs=len(self.factors[variable]) <= 8)
        model = LogisticRegression(max_iter=2000)
        model.fit(terms(self.rows), self.rows[variable], self.weights)
        return pd.DataFrame(model.predict_proba(terms(self.rows)), columns=model.classes_)

    def effect(self, variable, level, reference, estimand="average"):
        weights = self.weights * self.rows[variable].notna().to_numpy()
        if estimand == "overlap":
            g = self.propensity(variable)
            weights = weights * g[level] * g[reference] / (g[level] + g[reference])
        gain = self.risk(variable, level) - self.risk(variable, reference)
        return np.average(gain, weights=weights)

    @cached_property
    def contrasts(self):
        factors = {c: levels for c, levels in self.factors.items() if c in self.variables}
        return [(c, k, levels[0]) for c, levels in factors.items() for k in levels[1:]]


class Speakers(Design):
    """A few speakers of very unequal size, each of one sex."""

    def sample(self, rng):
        sizes = np.ceil(rng.lognormal(4.6, 0.9, self.n_groups)).astype(int)
        groups = np.repeat(np.arange(self.n_groups), sizes)
        X = self.rows.take(rng.integers(len(self.rows), size=len(groups))).reset_index(drop=True)
        return X.assign(Sex=rng.permutation(np.resize(["f", "m"], self.n_groups))[groups]), groups


class Slopes(Speakers):
    """Speakers who also differ in the effects of three variables."""

    def varying(self, X):
        columns = {"PronomOfRec": "pronominal", "DefinOfTheme": "definite", "Modality": "written"}
        return np.column_stack([X[name] == level for name, level in columns.items()]) - 0.5

    def noise(self, rng, X, groups):
        slopes = rng.normal(0, 1.5, (self.n_groups, 3))[groups]
        return super().noise(rng, X, groups) + (slopes * self.varying(X)).sum(axis=1)

    def noise_sd(self, X):
        return np.full(len(X), np.sqrt(self.group_sd**2 + 3 * (1.5 * 0.5) ** 2))


class Crossed(Speakers):
    """Speakers crossed with as many verbs, with Zipfian frequencies, a kind and intercepts."""

    def sample(self, rng):
        X, speakers = super().sample(rng)
        frequency = 1 / np.arange(3, self.n_groups + 3)
        verbs = rng.choice(self.n_groups, len(X), p=frequency / frequency.sum())
        kinds = rng.permutation(np.resize(["a", "b"], self.n_groups))
        return X.assign(VerbKind=kinds[verbs]), np.column_stack([speakers, verbs])

    def noise(self, rng, X, groups):
        return sum(Design.noise(self, rng, X, way) for way in groups.T)

    def noise_sd(self, X):
        return np.sqrt(2) * super().noise_sd(X)


class Primed(Design):
    """Speakers whose choices were drawn in sequence, so that each row knows the one before."""

    def draw(self, seed):
        X, groups = self.sample(np.random.default_rng(seed))
        return X[self.shown], np.where(X["_chosen"], 1, 0), groups


class Terms:
    """Logs of the numbers and indicators of the levels, with their pairwise products."""

    def __init__(self, rows, pairs=True):
        self.numbers = [c for c in rows if is_numeric_dtype(rows[c])]
        self.levels = [
            (c, k) for c in rows.drop(columns=self.numbers) for k in sorted(set(rows[c]))[1:]
        ]
        self.products = PolynomialFeatures(1 + pairs, interaction_only=True, include_bias=False)

    def __call__(self, X):
        indicators = [X[c].to_numpy() == k for c, k in self.levels]
        return self.products.fit_transform(np.column_stack([np.log(X[self.numbers]), *indicators]))


def fitted_truth(X, y, groups=None, model=None):
    """The log odds of a model fitted to a real outcome, each group weighing one."""
    model = model or LogisticRegression(solver="newton-cholesky", tol=1e-8)
    terms = Terms(X)
    weights = None if groups is None else 1 / groups.map(groups.value_counts())
    model.fit(terms(X), y, sample_weight=weights)
    return lambda rows: model.decision_function(terms(rows))


def as_text(X):
    return X.astype({c: object for c in X if not is_numeric_dtype(X[c]) or X[c].dtype == bool})


def dative(model=None, logit=None, **options):
    data = fetch_dative()
    X, groups = as_text(data.data), pd.Series(np.asarray(data.groups))
    logit = logit or fitted_truth(X, data.target == "PP", groups, model)
    return Design(X, logit, groups, **options)


def speakers(n_groups=20, group_sd=1.5, kind=Speakers):
    base = dative()
    rows = pd.concat([base.rows.assign(Sex=sex) for sex in "fm"], ignore_index=True)
    if kind is Crossed:
        rows = pd.concat([rows.assign(VerbKind=label) for label in "ab"], ignore_index=True)

    def logit(X):
        by_verb = 0.7 * (X["VerbKind"] == "b").to_numpy() if kind is Crossed else 0
        return base.logit(X) + 0.7 * (X["Sex"] == "m").to_numpy() + by_verb

    return kind(rows, logit, n_groups=n_groups, group_sd=group_sd)


def habits():
    """Sixty speakers of 40 rows, whose one habit sways both their contexts and their choices."""
    rng, base = np.random.default_rng(0), dative()
    terms = Terms(base.rows, pairs=False)(base.rows)
    taste = (terms - terms.mean(axis=0)) @ rng.normal(0, 0.6, terms.shape[1])
    habit = rng.normal(size=1000)
    chosen = [rng.choice(len(terms), 40, p=softmax(h * taste)) for h in habit]
    rows = base.rows.take(np.concatenate(chosen)).reset_index(drop=True)
    rows["_habit"] = habit.repeat(40)

    def logit(X):
        return base.logit(X) + 1.5 * X["_habit"].to_numpy()

    return Design(rows, logit, np.arange(1000).repeat(40), n_groups=60)


def few_interactions():
    """Main effects as in the real table, and four interactions of two log odds each."""
    data = fetch_dative()
    X = as_text(data.data)
    terms = Terms(X, pairs=False)
    main = LogisticRegression(solver="newton-cholesky").fit(terms(X), data.target == "PP")

    def logit(rows):
        written, short = rows["Modality"] == "written", rows["LengthOfTheme"] <= 2
        pronoun, new = rows["PronomOfRec"] == "pronominal", rows["AccessOfTheme"] == "new"
        definite, t = rows["DefinOfTheme"] == "definite", rows["SemanticClass"] == "t"
        both = np.column_stack([written & pronoun, short & t, definite & pronoun, new & t])
        return main.decision_function(terms(rows)) + both @ [2, -2, -2, 2]

    return dative(logit=logit)


def wide():
    """Thirty related columns, with small main effects and twenty interactions."""
    rng, n = np.random.default_rng(0), 30_000
    latent = rng.normal(size=(n, 3)) @ rng.normal(0, 0.6, (3, 30)) + rng.normal(size=(n, 30))
    cuts = rng.uniform(0, 1.2, 28)
    rows = pd.DataFrame({f"x{j}": np.where(latent[:, j] > cuts[j], "b", "a") for j in range(28)})
    for j in (28, 29):
        rows[f"length{j}"] = np.ceil(np.exp(0.8 + 0.5 * latent[:, j])).astype(int)
    rows = as_text(rows)
    terms = Terms(rows, pairs=False)
    centre, main = terms(rows).mean(axis=0), rng.normal(0, 0.6, 30)
    pairs, sizes = rng.integers(30, size=(2, 20)), rng.normal(0, 0.8, 20)

    def logit(X):
        z = terms(X) - centre
        return z @ main + (z[:, pairs[0]] * z[:, pairs[1]]) @ sizes

    return Design(rows, logit, n_groups=2000, group_sd=0)


def priming(n_rows, strength=0.6, burn_in=5):
    """Speakers with habits and a sex, 2,400 rows in all. Without a ``burn_in`` of unrecorded
    choices, a speaker's first row has no previous choice."""
    rng, n_speakers = np.random.default_rng(0), 200_000 // n_rows
    speakers = {"Sex": rng.choice(["f", "m"], n_speakers), "_habit": rng.normal(0, 1.2, n_speakers)}

    def logit(X):
        shown = np.column_stack([X["Sex"] == "m", X["Pronoun"] == "yes", X["Previous"] == "1"])
        return X["_habit"].to_numpy() + shown @ [1.2, -1, strength] - 0.4

    turns, previous = [], None
    for _ in range(burn_in + n_rows):
        pronoun = rng.choice(["no", "yes"], n_speakers)
        turn = pd.DataFrame(speakers | {"Pronoun": pronoun, "Previous": previous})
        turn["_chosen"] = rng.random(n_speakers) < expit(logit(turn))
        previous = np.where(turn["_chosen"], "1", "0")
        turns.append(turn)
    rows = pd.concat(turns[burn_in:]).sort_index(kind="stable")
    groups = rows.index.to_numpy()
    rows = as_text(rows.reset_index(drop=True)).astype({"_chosen": float})
    return Primed(rows, logit, groups, n_groups=2400 // n_rows, group_sd=0)


def zipf():
    """Fifty verbs with Zipfian frequencies and their own preferences for contexts and outcomes."""
    rng = np.random.default_rng(0)
    real = dative().rows[["PronomOfRec", "DefinOfTheme", "Modality", "LengthOfTheme"]]
    rows = real.take(rng.integers(len(real), size=30_000)).reset_index(drop=True)
    terms = Terms(rows, pairs=False)
    verbs = np.array([f"v{k:02}" for k in range(50)])
    centred = terms(rows) - terms(rows).mean(axis=0)
    chances = softmax(centred @ rng.normal(0, 0.5, (4, 50)) - np.log(np.arange(1, 51)), axis=1)
    rows["Verb"] = verbs[(chances.cumsum(axis=1) < rng.random((len(rows), 1))).sum(axis=1)]
    rows["Verb"] = rows["Verb"].astype(object)
    preference = pd.Series(rng.normal(0, 1.2, 50), verbs)

    def logit(X):
        return 1 + terms(X) @ [-0.7, -1.6, -0.8, 0.4] + X["Verb"].map(preference).to_numpy()

    return Design(rows, logit, n_groups=3000, group_sd=0)


def verbs():
    """Three hundred Zipfian verbs, held fixed, each with one taste for contexts and outcome."""
    rng, n = np.random.default_rng(0), 30_000
    frequency = 1 / np.arange(1, 301)
    verb = rng.choice(300, n, p=frequency / frequency.sum()).astype(str)
    taste = pd.Series(rng.normal(size=300), np.arange(300).astype(str))
    pull = taste[verb].to_numpy()
    chances = {f"x{j}": expit(slope * pull) for j, slope in enumerate([1.2, -0.8, 0.4])}
    rows = pd.DataFrame({x: np.where(rng.random(n) < p, "b", "a") for x, p in chances.items()})
    rows["length"] = np.ceil(np.exp(0.8 + 0.3 * pull + 0.65 * rng.normal(size=n))).astype(int)
    terms = Terms(rows, pairs=False)

    def logit(X):
        return terms(X) @ [-0.6, 0, 1, -0.5] + 1.5 * X["Verb"].map(taste).to_numpy()

    design = Design(as_text(rows.assign(Verb=verb)), logit, n_groups=2000, group_sd=0)
    design.variables.remove("Verb")
    design.propensity = lambda x: pd.DataFrame({"a": 1 - chances[x], "b": chances[x]})
    return design


def good_overlap():
    """Independent rows whose variables are related, but only mildly."""
    rng = np.random.default_rng(0)
    latent = 0.45 * rng.normal(size=(30_000, 1)) + rng.normal(size=(30_000, 5))
    rows = pd.DataFrame({f"x{j}": np.where(latent[:, j] > 0.2 * j, "b", "a") for j in range(3)})
    rows["x3"] = np.array(["a", "b", "c"])[np.digitize(latent[:, 3], [-0.5, 0.5])]
    rows["length"] = np.ceil(np.exp(0.8 + 0.7 * latent[:, 4])).astype(int)
    rows = as_text(rows)
    terms = Terms(rows)
    coef = np.concatenate([[-0.6, 0.9, -0.7, 0.4, 0.5, 1.0], rng.normal(0, 0.25, 15)])
    return Design(rows, lambda X: terms(X) @ coef, n_groups=2000, group_sd=0)


def lcod():
    """Web datives, collected by Goodwin, Levin and Morgan."""
    table = read_table(data_dir() / "tables" / "lcod_datives.rds")
    table = table[table["isDative"].astype(bool)].reset_index(drop=True)
    names = ["Given", "Definite", "Pronominal", "Number"]
    X = table[[role + name for role in ("theme", "recipient") for name in names] + ["verbSense"]]
    complete = X.notna().all(axis=1) & (X != "UNK").all(axis=1)
    X, table = X[complete].reset_index(drop=True), table[complete].reset_index(drop=True)
    X = as_text(X.astype(str)).assign(themeLength=table["themeLength"].astype(int))
    return Design(X, fitted_truth(X, table["structure"] == "PP"), n_groups=3000, group_sd=0)


def doen_laten():
    """Dutch causatives, coded by Levshina: 455 rows."""
    table = read_table(data_dir() / "tables" / "doenLaten.RData")
    X = as_text(table[["Country", "Causation", "EPTrans"]].astype(str))
    return Design(X, fitted_truth(X, table["Aux"] == "laten"), group_sd=0)


DESIGNS = {
    "dative": dative,
    "dative-groups": lambda: dative(weighting="group"),
    "boosted": lambda: dative(HistGradientBoostingClassifier(max_depth=4, random_state=0)),
    "interactions": few_interactions,
    "habits": habits,
    "30-columns": wide,
    "priming-5": lambda: priming(5),
    "priming-10": lambda: priming(10),
    "priming-40": lambda: priming(40),
    "no-priming-5": lambda: priming(5, strength=0, burn_in=0),
    "300-rows": lambda: dative(n_groups=122),
    "20-speakers": speakers,
    "8-speakers": lambda: speakers(8),
    "slopes": lambda: speakers(20, 1, Slopes),
    "crossed": lambda: speakers(30, 1, Crossed),
    "no-effect": lambda: dative(logit=lambda X: np.full(len(X), -1.0)),
    "zipf": zipf,
    "300-verbs": verbs,
    "good-overlap": good_overlap,
    "lcod": lcod,
    "doen-laten": doen_laten,
}


@cache
def design(name):
    return DESIGNS[name]()
