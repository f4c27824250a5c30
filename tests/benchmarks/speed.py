"""Time every feature beside its fastest peer, and print the table as Markdown.

python -m tests.benchmarks.speed [--only corpus effects] [--sizes small usual large]
"""

import argparse
from importlib import import_module
from pathlib import Path

from tests.benchmarks.harness import SIZES

HEADER = ["Job", "Interface", "Size", "Ours", "Peak MB", "Peer", "Its time", "Ratio"]


def cells(row):
    def seconds(timing):
        value, unit = (timing.cpu_seconds, "CPU s") if row.per_core else (timing.seconds, "s")
        return f"{float(f'{value:.3g}'):g} {unit}"

    peer = ["", ""] if row.peer is None else [seconds(row.peer), f"{row.ratio:.1f}x"]
    job = f"{row.job} ({row.note})" if row.note else row.job
    ours = [seconds(row.ours), f"{row.ours.peak_mb:.0f}"]
    return [job, row.interface, row.size, *ours, row.peer_name, *peer]


def main():
    names = sorted(p.stem.removeprefix("bench_") for p in Path(__file__).parent.glob("bench_*.py"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=SIZES)
    args = parser.parse_args()
    for name in args.only:
        print(f"\n### {name.capitalize()}\n\n| {' | '.join(HEADER)} |\n{'|---' * len(HEADER)}|")
        for row in import_module(f"tests.benchmarks.bench_{name}").run(args.sizes):
            print(f"| {' | '.join(cells(row))} |", flush=True)


if __name__ == "__main__":
    main()
