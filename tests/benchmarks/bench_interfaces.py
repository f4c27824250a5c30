"""Start-up time, and the three commands from the shell, imports and files included.

The commands have no peer. `explain` stands beside a script that calls the estimator, which shows
what the layer costs.
"""

import sys
import tempfile
from pathlib import Path

from tests.benchmarks.harness import Row, time_command

PROGRAM = [sys.executable, "-m", "skcausal_ling"]
TABLE_ROWS = {"small": 300, "usual": 3_000, "large": 30_000}
CORPUS_VERBS = {"small": 60, "usual": 600, "large": 6_000}  # about 330 words of text for each
SCRIPT = """
import sys, pandas
from skcausal_ling import VariableEffects
X = pandas.read_csv(sys.argv[1])
y = X.pop("construction")
VariableEffects(group_column="speaker", n_jobs=-1).fit(X, y).summary().to_csv(sys.argv[2])
"""


def run(sizes):
    yield from start_up()
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder:
            yield from explain(size, Path(folder))
            yield from corpus_route(size, Path(folder))


def python(code, *arguments):
    return [sys.executable, "-c", code, *arguments]


def quickest(commands, repeats):
    """Take turns, so that a busy moment does not fall on one command alone."""
    rounds = [[time_command(command) for command in commands] for _ in range(repeats)]
    return [min(timings, key=lambda t: t.cpu_seconds) for timings in zip(*rounds, strict=True)]


def start_up():
    bare = python("import argparse; argparse.ArgumentParser().print_help()")
    ours, peer = quickest([[*PROGRAM, "--help"], bare], 7)
    yield Row("--help", "command line", "", ours, "a bare argparse script", peer, True)
    demo = time_command([*PROGRAM, "demo"])
    yield Row("demo", "command line", "", demo, per_core=True)

    names = ["VariableEffects", "SuperLearnerClassifier", "SemanticClassesCV"]
    imports = [python(f"from skcausal_ling import {name}") for name in names]
    peer, *timings = quickest([python("import sklearn.ensemble"), *imports], 3)
    for name, ours in zip(names, timings, strict=True):
        yield Row(f"import {name}", "estimator", "", ours, "import sklearn.ensemble", peer, True)


def simulate(code, path):
    # In a process of its own: a child's peak memory starts from its parent's.
    time_command(python(f"import sys\nfrom skcausal_ling.datasets import *\n{code}", path))


def explain(size, folder):
    table, effects, n = folder / "table.csv", folder / "effects.csv", TABLE_ROWS[size]
    simulate(f"make_alternation({n}, random_state=1).frame.to_csv(sys.argv[1], index=False)", table)
    command = [*PROGRAM, "explain", table, "--outcome", "construction", "--output", effects]
    ours, script = time_command(command), time_command(python(SCRIPT, table, effects))
    note = f"{n:,} rows"
    yield Row(
        "explain", "command line", size, ours, "the estimator in a script", script, True, note
    )
    ours = time_command([*command, "--report", folder / "report.html"])
    yield Row("explain --report", "command line", size, ours, per_core=True, note=note)


def corpus_route(size, folder):
    corpus, table, n = folder / "corpus.conllu", folder / "found.csv", CORPUS_VERBS[size]
    simulate(
        f"make_corpus(sys.argv[1], n_verbs={n}, n_occurrences={10 * n}, random_state=1)", corpus
    )
    cache = ["--cache", folder / "cache"]
    extract = [*PROGRAM, "extract", corpus, "--construction", "causative", "--output", table]
    note = f"{n:,} verbs, {10 * n:,} causatives"
    yield Row(
        "extract", "command line", size, time_command([*extract, *cache]), per_core=True, note=note
    )
    classes = [*PROGRAM, "classes", corpus, table, "--slot", "verb", "--outcome", "construction"]
    ours = time_command([*classes, *cache, "--output", folder / "classes.csv"])
    yield Row("classes", "command line", size, ours, per_core=True, note=note)
