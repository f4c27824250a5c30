"""``skcausal-ling demo``: every step on a simulated corpus, or the real dative study."""

from argparse import Namespace
from typing import Any

import pandas as pd
from sklearn.metrics import adjusted_rand_score

from skcausal_ling.commands._console import Console
from skcausal_ling.commands._explain import note_roles, save, show
from skcausal_ling.commands._inputs import describe_outcome
from skcausal_ling.commands._outputs import Outputs
from skcausal_ling.constructions import find_causatives
from skcausal_ling.corpus import Corpus
from skcausal_ling.datasets import fetch_dative, make_corpus
from skcausal_ling.metrics import c_index
from skcausal_ling.report import Style, curves_table, digest, listed, verdict
from skcausal_ling.study import classify_words, explain


def run(args: Namespace, console: Console) -> None:
    demo = _dative if args.data == "dative" else _simulated
    demo(args, Outputs(args, console), console)


def _dative(args: Namespace, outputs: Outputs, console: Console) -> None:
    dative = fetch_dative()
    table = dative.data.assign(Realization=dative.target, Speaker=dative.groups)
    effects = explain(table, "Realization", groups="Speaker", seed=args.seed, jobs=args.jobs)
    note_roles(effects, console)
    save(effects, outputs, "the dative data", console)
    console.heading(
        "REAL DATA: the English datives of Bresnan, Cueni, Nikitina and Baayen (R package "
        "languageR). PP is the prepositional dative. These are Chambaz and Desagulier's Tables 1 "
        "and 2, estimated with this library's defaults and not with the paper's recipe."
    )
    console.heading("Table 1: the effects")
    show(digest(effects), console)
    console.heading("Table 2: the terms of the two curves (w is the length in words)")
    console.table(curves_table(effects))


def _simulated(args: Namespace, outputs: Outputs, console: Console) -> None:
    console.quiet = True
    truth = make_corpus(random_state=args.seed)
    corpus = Corpus(truth.path, cache=False)
    console.say(
        f"SIMULATED DATA: a parsed corpus of {corpus.n_words:,} nonce-Dutch words with planted "
        "verb classes and effects. Nothing below is a finding about Dutch."
    )
    table = find_causatives(corpus)
    console.heading(
        f"1. Extraction. Found {len(table):,} causatives "
        f"({describe_outcome(table['construction'])}); {len(truth.frame):,} were planted."
    )
    classes = classify_words(corpus, table, "verb", random_state=args.seed)
    search, table = classes.search, classes.table
    found = pd.Series(search.mapping_)
    console.heading(
        f"2. Word classes. {verdict(search)} The truth: {truth.classes.nunique()} classes, planted "
        "in the dependencies. Agreement with them (adjusted Rand index, at most 1): "
        f"{adjusted_rand_score(truth.classes[found.index], found):.2f}."
    )
    options = {"variables": [*truth.variables, "verb_class"], "adjust": []}
    effects = explain(table, "construction", **options, seed=args.seed, jobs=args.jobs)
    weights = listed(f"{name} {weight:.2f}" for name, weight in effects.weights_.items())
    rows = effects.outcome_predictions_
    console.heading(
        f"3. Super learner. Weights: {weights}. On held-out speakers it predicts the construction "
        f"with C = {c_index(rows['observed'], rows['probability']):.2f}."
    )
    console.heading(
        f"4. Effects on the probability of {effects.pos_label_}, in percentage points. Classes are "
        "tested on the verbs that the search did not see. By chance, about one interval in twenty "
        "misses the truth."
    )
    console.table(_beside_truth(effects, truth, found))
    console.quiet = False
    save(effects, outputs, "a simulated corpus", console)
    console.heading(
        "Next: skcausal-ling demo --report report.html, or skcausal-ling explain --help"
    )


def _beside_truth(effects: Any, truth: Any, found: pd.Series) -> pd.DataFrame:
    planted = truth.effects.set_index("variable")["effect"]
    # A class that was found stands for its verbs, whichever classes they were planted in.
    rates = truth.classes.map(truth.class_rates).groupby(found).mean()
    style, rows = Style(), []
    for fitted in [effects, *effects.class_effects_]:
        for row in fitted.summary().dropna(subset="estimate").itertuples():
            is_class = row.variable not in planted
            true = rates[row.level] - rates[row.reference] if is_class else planted[row.variable]
            levels = " vs ".join(str(x).partition(":")[0] for x in (row.level, row.reference))
            interval = style.interval(row.ci_low, row.ci_high)
            covered = "yes" if row.ci_low <= true <= row.ci_high else "no"
            estimate = style.effect(row.estimate)
            rows.append((row.variable, levels, estimate, interval, style.effect(true), covered))
    names = ["Variable", "Comparison", "Estimate", style.ci, "Truth", "In the interval"]
    return pd.DataFrame(rows, columns=names)
