"""`read_table` against pandas on clean files. It checks every cell, and pandas none."""

import csv
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from tests.benchmarks.harness import Row, time_python


def tables(n=50_000):
    rng = np.random.default_rng(0)

    def words(prefix, k):
        return [f"{prefix}{i}" for i in rng.integers(0, k, n)]

    coded = pd.DataFrame(
        {"Speaker": words("S", 400), "Verb": words("verb", 75)}
        | {f"Factor{i}": words("level", 3) for i in range(10)}
        | {f"Length{i}": rng.integers(1, 40, n) for i in range(3)}
    )
    measures = {f"x{i}": rng.normal(size=n) for i in range(5)}
    days = pd.Timestamp("1980-01-01") + pd.to_timedelta(rng.integers(0, 14_000, n), "D")
    lines = [
        f'then, {a} said "{b}" to them' for a, b in zip(words("a", n), words("b", n), strict=True)
    ]
    yield "coded, 15 columns", coded, {}
    yield "the same, quoted as by R", coded, {"quoting": csv.QUOTE_NONNUMERIC}
    yield "3 columns", coded.iloc[:, [1, 2, -1]], {}
    yield "with 5 measures", coded.iloc[:, :4].assign(**measures), {}
    yield "with dates", coded.assign(Date=days), {}
    yield "with concordance lines", coded.assign(Context=lines), {}
    ids = {"document": words("d", 500), "sent_id": [f"s-{i}" for i in range(n)]}
    text = [line.replace("said", "[said]") for line in lines]
    yield "with ids and lines to hash", coded.assign(**ids, text=text), {}


def timed(read, path):
    """The best of three, after a first call that does the imports."""
    call = f"{read}({str(path)!r})"
    setup = f"import pandas\nfrom skcausal_ling import _provenance, read_table\n{call}\n"
    setup += "_provenance._encode.cache_clear()"
    return min((time_python(setup, call) for _ in range(3)), key=lambda t: t.cpu_seconds)


def run(sizes):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for name, table, options in tables() if "usual" in sizes else ():
            table.to_csv(path, index=False, **options)
            ours, peer = timed("read_table", path), timed("pandas.read_csv", path)
            yield Row(f"50,000 rows, {name}", "read_table", "usual", ours, "pandas", peer, True)
