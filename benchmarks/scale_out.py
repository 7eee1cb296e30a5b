"""Checks that `dedupe` on a scheduler and two workers gives the files of a local run, also when one is killed."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.dask_cluster import cluster
from benchmarks.timing import SHARED, Row, people, report


def dedupe(records: Path, out: Path, *more: object) -> tuple[float, int, list[bytes]]:
    """The seconds, the peak memory in bytes, and the results."""
    columns = ["--id", "id", "--source", "source", "--updated", "updated_at"]
    command = [sys.executable, "-m", "semhub", "dedupe", records, "--out", out, *columns, *more]
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=sys.stderr) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("dedupe failed")
    results = [(out / name).read_bytes() for name in ("clusters.csv", "golden.csv")]
    return time.perf_counter() - started, usage.ru_maxrss * 1024, results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rules", action="store_true", help="match by rules, and not by a learned model")
    arguments = parser.parse_args()
    records = people(arguments.rows, arguments.seed) / "records.csv"
    options = ["--match-options", SHARED / "bench" / "people-rules.json"] if arguments.rules else []

    with tempfile.TemporaryDirectory() as scratch, cluster() as dask:
        local, peak, expected = dedupe(records, Path(scratch, "local"), *options)
        options += ["--scheduler", dask.address]
        whole, _, found = dedupe(records, Path(scratch, "whole"), *options)
        tasks = dask.tasks.done
        dask.kill_a_worker_after(tasks // 2)
        maimed, _, found_after_kill = dedupe(records, Path(scratch, "maimed"), *options)
        was_killed = dask.workers[0].poll() is not None

    report(
        [Row("Two workers", whole, "Local", local), Row("One of them killed midway", maimed, "Local", local)]
    )
    print(f"\n{tasks:,} tasks. A local run's peak memory is {peak / arguments.rows:,.0f} bytes a record.")
    if not (was_killed and expected == found == found_after_kill):
        sys.exit("The results differ." if was_killed else "No worker was killed.")
    print("All three runs wrote the same clusters and golden records.")


if __name__ == "__main__":
    main()
