"""Runs every benchmark at each size, and prints their tables. Nothing else should be running."""

import argparse
import random
import subprocess
import sys

import benchmarks.hubs  # noqa: F401 - makes the scratch folder in which the benchmarks share their hubs.
from benchmarks.projects import PEOPLE_PROJECTS

SIZES = (1_000, 100_000, 1_000_000)
AT_THE_LARGEST = ("incremental", "api", "console", "queries", "ingestion", "mapping", "rules", "merging")
AT_THEIR_OWN = ("splink", "matching", "hierarchy", "batching")
SEEDED = ("splink", "run", "doors", "incremental", "api", "console", "batching")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="the benchmarks to run; by default, all")
    parser.add_argument("--sizes", type=int, nargs="+", default=SIZES)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="by default, a new one")
    arguments = parser.parse_args()
    largest, sizes = str(max(arguments.sizes)), [str(size) for size in arguments.sizes]
    runs = [
        *((name, ["--rows", largest]) for name in AT_THE_LARGEST),
        *((name, []) for name in AT_THEIR_OWN),
        *(("doors", ["--rows", size]) for size in sizes),
        ("run", ["--shapes", "historical"]),
        *(("run", ["--rows", size, "--shapes", *PEOPLE_PROJECTS]) for size in sizes),
    ]
    failed = False
    for name, flags in runs:
        if name in (arguments.names or [name]):
            command = [
                "-m",
                f"benchmarks.{name}",
                *flags,
                *(["--seed", str(arguments.seed)] * (name in SEEDED)),
            ]
            print(f"\n## python {' '.join(command)}\n", flush=True)
            failed |= subprocess.run([sys.executable, *command], check=False).returncode != 0
    sys.exit(failed)


main()
