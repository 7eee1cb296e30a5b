"""Hubs of generated people, each built by one timed run in a process of its own and then shared."""

import atexit
import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from benchmarks.timing import people

SPARE_SINGLES = 200

if (
    "SEMHUB_BENCHMARK_SCRATCH" not in os.environ
):  # Set, so that the benchmarks of one command share their hubs.
    os.environ["SEMHUB_BENCHMARK_SCRATCH"] = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, os.environ["SEMHUB_BENCHMARK_SCRATCH"], ignore_errors=True)
SCRATCH = Path(os.environ["SEMHUB_BENCHMARK_SCRATCH"])


@dataclass(frozen=True)
class TimedRun:
    seconds: float
    stages: dict[str, float]
    peak_mb: float


@dataclass(frozen=True)
class BuiltHub:
    project: Path
    spare: Path
    """Rows of the same population that it has not seen: 1% of its size, and `SPARE_SINGLES` more."""
    run: TimedRun

    def copy(self, folder: Path) -> Path:
        return Path(shutil.copytree(self.project, folder, copy_function=_link_or_copy))


def _link_or_copy(source: str, target: str) -> None:
    """The store's tables never change, so copies can share them."""
    (os.link if source.endswith(".sst") else shutil.copy2)(source, target)


def people_hub(rows: int, seed: int, shape: str = "flat") -> BuiltHub:
    import polars as pl

    from benchmarks.projects import PEOPLE_PROJECTS

    home = SCRATCH / f"people-{rows}-{seed}{'' if shape == 'flat' else f'-{shape}'}"
    if not home.exists():
        home.mkdir()
        table = pl.read_csv(
            people(rows + rows // 100 + SPARE_SINGLES, seed) / "records.csv", infer_schema=False
        )
        table.head(rows).write_csv(home / "people.csv")
        table.slice(rows).write_csv(home / "spare.csv")
        del table
        run = timed_run(PEOPLE_PROJECTS[shape](home / "project", home / "people.csv"))
        (home / "run.json").write_text(json.dumps(vars(run)))
    return BuiltHub(
        home / "project", home / "spare.csv", TimedRun(**json.loads((home / "run.json").read_text()))
    )


def timed_run(project: Path) -> TimedRun:
    start = time.perf_counter()
    child = subprocess.run(
        [sys.executable, "-m", "benchmarks.hubs", project], stdout=subprocess.PIPE, check=True
    )
    return TimedRun(time.perf_counter() - start, **json.loads(child.stdout))


def _run(project: Path) -> None:
    """The run counts until a first write and a first SPARQL query have succeeded, and the hub is closed."""
    stages: Counter[str] = Counter()
    current, since = "Starting", time.perf_counter()

    def enter(stage: str, *_: object) -> None:
        nonlocal current, since
        stages[current] += time.perf_counter() - since
        current, since = stage, time.perf_counter()

    from semhub import Hub

    with Hub.open(project, enter) as hub:
        hub.run()
        hub.progress = lambda *_: None
        enter("First write")
        hub.pin("E1", "gender", "unknown")
        enter("First SPARQL query")
        assert hub.sparql("SELECT * { entity:E1 ?property 'unknown' }").rows()
        enter("Caching views, and closing")
    enter("")
    print(
        json.dumps({"stages": stages, "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024})
    )


if __name__ == "__main__":
    _run(Path(sys.argv[1]))
