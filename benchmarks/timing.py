"""What every benchmark shares: a clock, generated people, and a table of ratios."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

SHARED = Path(os.environ.get("SEMHUB_SHARED", Path(__file__).parents[2] / "shared"))
CACHE = Path(tempfile.gettempdir(), "semhub-benchmarks")


@dataclass(frozen=True)
class Row:
    """A measurement beside its peer or floor from the same run."""

    what: str
    seconds: float
    against: str
    against_seconds: float
    target: float | None = None
    """The highest ratio that meets the target."""


def sized(description: str | None, rows: int) -> argparse.ArgumentParser:
    """The arguments of a benchmark on generated people."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--rows", type=int, default=rows)
    parser.add_argument("--seed", type=int, default=1)
    return parser


def seconds(work: Callable[[], object], repeat: int = 1) -> float:
    """The median wall time."""
    times = []
    for _ in range(repeat):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def people(rows: int, seed: int) -> Path:
    """A folder with `records.csv` and `truth.csv` of generated people, made once."""
    folder = CACHE / f"people-{rows}-{seed}"
    if not (folder / "truth.csv").exists():
        generator = SHARED / "bench" / "generate_people.py"
        command = [sys.executable, str(generator), str(rows), str(folder), "--seed", str(seed)]
        subprocess.run(command, check=True, stdout=sys.stderr)
    return folder


def report(rows: Iterable[Row]) -> None:
    print("| What | Seconds | Against | Seconds | Ratio | Target |\n|---|--:|---|--:|--:|---|")
    for row in rows:
        ratio = row.seconds / row.against_seconds
        verdict = f"{row.target:g}: {'met' if ratio <= row.target else 'missed'}" if row.target else ""
        cells = (
            row.what,
            f"{row.seconds:.3g}",
            row.against,
            f"{row.against_seconds:.3g}",
            f"{ratio:.2f}",
            verdict,
        )
        print(f"| {' | '.join(cells)} |", flush=True)
