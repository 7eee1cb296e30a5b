"""Checks that a scheduler and two workers give the results of a local run, also when one worker is killed."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.dask_cluster import cluster
from benchmarks.timing import SHARED, Row, people, report, sized

_COLUMNS = ("--id", "id", "--source", "source", "--updated", "updated_at")


@dataclass(frozen=True)
class Measured:
    seconds: float
    peak_bytes: int
    results: Sequence[bytes]


def measured(*arguments: object) -> tuple[float, int]:
    """The seconds of one command, and its peak memory in bytes."""
    started = time.perf_counter()
    with subprocess.Popen([sys.executable, "-m", "semhub", *arguments], stdout=sys.stderr) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments[0]} failed")
    return time.perf_counter() - started, usage.ru_maxrss * 1024


def dedupe(records: Path, out: Path, options: Sequence[object], where: Sequence[str]) -> Measured:
    used = measured("dedupe", records, "--out", out, *_COLUMNS, *options, *where)
    return Measured(*used, [(out / name).read_bytes() for name in ("clusters.csv", "golden.csv")])


def run(records: Path, project: Path, options: Sequence[object], where: Sequence[str]) -> Measured:
    measured("init", project, "--from", records, "--entity", "Person", *_COLUMNS, *options)
    used, results = measured("run", "-p", project, *where), []
    for view in ("semhub.crosswalk", "Person"):
        measured("export", view, "--out", file := project / f"{view}.csv", "-p", project)
        results += sorted(file.read_bytes().splitlines())
    return Measured(*used, results)


def main() -> None:
    parser = sized(__doc__, 1_000_000)
    parser.add_argument("--rules", action="store_true", help="match by rules, and not by a learned model")
    parser.add_argument("--run", action="store_true", help="run a project's flow, and not dedupe")
    arguments = parser.parse_args()
    records, job = people(arguments.rows, arguments.seed) / "records.csv", run if arguments.run else dedupe
    options = ["--match-options", SHARED / "bench" / "people-rules.json"] if arguments.rules else []

    with tempfile.TemporaryDirectory() as scratch, cluster() as dask:
        on_workers = ["--scheduler", dask.address]
        local = job(records, Path(scratch, "local"), options, [])
        whole = job(records, Path(scratch, "whole"), options, on_workers)
        tasks = dask.tasks.done.copy()
        dask.kill_a_worker_after(tasks.total() // 2)
        maimed = job(records, Path(scratch, "maimed"), options, on_workers)
        was_killed = dask.workers[0].poll() is not None

    runs = {"Two workers": whole, "One of them killed midway": maimed}
    report([Row(name, own.seconds, "Local", local.seconds) for name, own in runs.items()])
    print(f"\nTasks: {', '.join(f'{count:,} {name}' for name, count in tasks.items())}.")
    print(f"A local run's peak memory is {local.peak_bytes / arguments.rows:,.0f} bytes a record.")
    if not (was_killed and local.results == whole.results == maimed.results):
        sys.exit("The results differ." if was_killed else "No worker was killed.")
    print("All three runs gave the same clusters and golden records.")


if __name__ == "__main__":
    main()
