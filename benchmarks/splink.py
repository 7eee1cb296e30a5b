"""`semhub dedupe`, with no rules and no labels, beside a Splink model written by hand for each set.

Both run as whole processes, one after the other. Needs the `bench` extra.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from benchmarks.timing import SHARED, people

TARGETS = {
    "historical_50k": 0.93,
    "people_100000": 0.945,
    "people_1000000": 0.94,
    "febrl3": 0.998,
    "febrl4": 0.998,
    "chicago_sites": 0.955,
    "dblp_acm": 0.987,
    "abt_buy": 0.91,
    "affiliations": 0.65,
}
UNIQUE = ("febrl4", "dblp_acm", "abt_buy")
"""The sets whose sources hold no duplicates of their own. Both programs are told so."""

SEMHUB = [sys.executable, "-m", "semhub"]


@dataclass(frozen=True, order=True)
class Run:
    seconds: float
    megabytes: int


def measure(command: list[object], repeat: int) -> Run:
    """The median run. This process stays small, since a child's peak memory starts from its parent's."""
    runs = []
    for _ in range(repeat):
        with tempfile.TemporaryFile() as log:
            start = time.perf_counter()
            process = subprocess.Popen(list(map(str, command)), stdout=log, stderr=log)
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
            runs.append(Run(time.perf_counter() - start, usage.ru_maxrss // 1024))
            if process.returncode:
                log.seek(0)
                sys.exit(log.read().decode())
    return sorted(runs)[len(runs) // 2]


def f1(clusters: Path, truth: Path) -> float:
    command = [*SEMHUB, "evaluate", str(clusters), str(truth), "--format", "json"]
    return float(json.loads(subprocess.check_output(command))["pairwise"]["f1"])


def compare(name: str, seed: int, repeat: int, out: Path) -> list[str]:
    generated = name.startswith("people_")
    folder = people(int(name.removeprefix("people_")), seed) if generated else SHARED / "data" / name
    records, truth = folder / "records.csv", folder / "truth.csv"
    ours: list[object] = [*SEMHUB, "dedupe", records, "--out", out, "--id", "id", "--source", "source"]
    ours += ["--unique-per-source"] if name in UNIQUE else []
    peer = measure(
        [sys.executable, SHARED / "bench" / "splink_baseline.py", name, records, out / "peer.csv"], repeat
    )
    everything, clusters = measure(ours, repeat), measure([*ours, "--clusters-only"], repeat)
    return [
        name,
        f"{f1(out / 'clusters.csv', truth):.3f}",
        f"{f1(out / 'peer.csv', truth):.3f}",
        str(TARGETS.get(name, "")),
        *(f"{run.seconds:.2f}" for run in (clusters, everything, peer)),
        f"{peer.seconds / clusters.seconds:.1f}x",
        *(str(run.megabytes) for run in (clusters, peer)),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=list(TARGETS), help="default: all")
    parser.add_argument("--rows", type=int, help="only generated people, so many of them")
    parser.add_argument("--seed", type=int, default=1, help="of the generated people")
    parser.add_argument("--repeat", type=int, default=1)
    arguments = parser.parse_args()
    print(
        "| Set | F1 | Splink F1 | Target | Seconds | All outputs | Splink seconds | Faster | Peak MB | Splink MB |"
    )
    print("|---|" + "--:|" * 9)
    for name in [f"people_{arguments.rows}"] if arguments.rows else arguments.sets:
        with tempfile.TemporaryDirectory() as out:
            print(f"| {' | '.join(compare(name, arguments.seed, arguments.repeat, Path(out)))} |", flush=True)


if __name__ == "__main__":
    main()
