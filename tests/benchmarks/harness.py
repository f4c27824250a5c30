"""What every speed benchmark shares: timing a job in a process of its own, and the peers.

A benchmark module ``bench_*.py`` has ``run(sizes)``, which yields a ``Row`` for each job.
"""

import json
import os
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

SIZES = ("small", "usual", "large")
ROOT = Path(__file__).parents[2]
# A child's peak memory starts from its parent's, so commands are started by a small process.
LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
seconds, usage = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
print("\\0", seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
"""


@dataclass(frozen=True)
class Timing:
    """Wall and CPU seconds of the timed part, and the peak memory of the largest process."""

    seconds: float
    cpu_seconds: float
    peak_mb: float
    result: object = None


@dataclass(frozen=True)
class Row:
    """One line of the benchmark table. ``ratio`` is the peer's time over ours."""

    job: str
    interface: str
    size: str
    ours: Timing
    peer_name: str = ""
    peer: Timing | None = None
    per_core: bool = False
    note: str = ""

    @property
    def ratio(self):
        clock = "cpu_seconds" if self.per_core else "seconds"
        return self.peer and getattr(self.peer, clock) / getattr(self.ours, clock)


def data_dir():
    return Path(os.environ["SKCAUSAL_LING_DATA"]).resolve()


def peer_python():
    """The interpreter of the environment that holds the Python peers."""
    return os.environ.get("SKCAUSAL_LING_PEER_PYTHON", sys.executable)


def rscript():
    return os.environ.get("SKCAUSAL_LING_RSCRIPT", "Rscript")


def time_command(command):
    """Time a whole command. ``result`` is what it printed."""
    launch = [sys.executable, "-c", LAUNCHER, *command]
    output, _, usage = subprocess.check_output(launch, text=True, cwd=ROOT).rpartition("\0")
    return Timing(*map(float, usage.split()), output)


def time_python(setup, job, python=sys.executable):
    """Time ``job`` after ``setup`` in a fresh interpreter; it may set ``result`` (JSON).

    CPU seconds are that process's own, threads included: compare per core with ``n_jobs=1``.
    BLAS and OpenMP get one thread, since idle ones spin. The set-up's garbage is collected first.
    """
    script = [
        "import gc as _gc, json as _json, os as _os, time as _time\nresult = None",
        "_os.environ.update(OMP_NUM_THREADS='1', OPENBLAS_NUM_THREADS='1')",
        textwrap.dedent(setup),
        "_gc.collect(); _gc.freeze()",
        "_wall, _cpu = _time.perf_counter(), _time.process_time()",
        textwrap.dedent(job),
        "print(_json.dumps([_time.perf_counter() - _wall, _time.process_time() - _cpu, result]))",
    ]
    return _inner_timing(time_command([python, "-c", "\n".join(script)]))


def time_r(setup, job):
    """Time ``job`` after ``setup`` in a fresh R; it may set ``result`` (numbers)."""
    script = [
        "result <- c()",
        f"suppressMessages({{{textwrap.dedent(setup)}}})",
        f".t <- system.time({{{textwrap.dedent(job)}}})",
        'cat(sprintf("\\n[%f, %f, [%s]]\\n", .t[3], .t[1] + .t[2], toString(result)))',
    ]
    return _inner_timing(time_command([rscript(), "-e", "\n".join(script)]))


def _inner_timing(whole):
    seconds, cpu_seconds, result = json.loads(whole.result.splitlines()[-1])
    return Timing(seconds, cpu_seconds, whole.peak_mb, result)
