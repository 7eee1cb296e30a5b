"""A whole run, from file to queryable store, beside a bare Oxigraph bulk load of the same quads."""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from benchmarks.projects import ENTITY, HISTORICAL_RULES, people_rules, write_project
from benchmarks.timing import SHARED, Row, people, report, seconds

_BARE_LOAD = "import sys, pyoxigraph; pyoxigraph.Store(sys.argv[1]).bulk_load(path=sys.argv[2])"


def run_hub(folder: Path) -> None:
    """In a process of its own. The run counts until a first write and a first SPARQL query have succeeded."""
    stages: Counter[str] = Counter()
    current, since = "Starting", time.perf_counter()

    def enter(stage: str, *_: object) -> None:
        nonlocal current, since
        stages[current] += time.perf_counter() - since
        current, since = stage, time.perf_counter()

    from semhub import Hub

    with Hub.open(folder, enter) as hub:
        hub.run()
        hub.progress = lambda *_: None
        enter("First write")
        hub.pin("E1", "gender", "unknown")
        enter("First SPARQL query")
        hub.sparql("ASK { entity:E1 ?property 'unknown' }")
        enter("Caching views, and closing")
    enter("")
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(json.dumps({"stages": stages, "peak_mb": peak_mb}))


def measure(records: Path, rules: dict[str, object], scratch: Path) -> None:
    from pyoxigraph import RdfFormat, Store

    project = write_project(scratch / "project", records, rules)
    start = time.perf_counter()
    child = subprocess.run(
        [sys.executable, "-m", "benchmarks.run", "--hub", project], stdout=subprocess.PIPE, check=True
    )
    whole, found = time.perf_counter() - start, json.loads(child.stdout)

    dump = scratch / "quads.nq"
    Store(project / ".semhub" / "store").dump(dump, RdfFormat.N_QUADS)
    bare = seconds(
        lambda: subprocess.run([sys.executable, "-c", _BARE_LOAD, scratch / "bare", dump], check=True)
    )
    rows = [Row(f"... {stage}", took, "Bare bulk load", bare) for stage, took in found["stages"].items()]
    report([Row(f"Whole run of {ENTITY} records", whole, "Bare bulk load", bare, target=2), *rows])
    with dump.open("rb") as quads, records.open("rb") as lines:
        per_record = sum(1 for _ in quads) / (sum(1 for _ in lines) - 1)
    print(
        f"\n{per_record:.1f} quads a record (target 35); peak memory {found['peak_mb']:,.0f} MB (target 4,096)"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, help="generated people; by default, the historical_50k set")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--hub", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.hub:
        run_hub(arguments.hub)
        return
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.rows:
            measure(people(arguments.rows, arguments.seed) / "records.csv", people_rules(), Path(scratch))
        else:
            measure(
                SHARED.resolve() / "data" / "historical_50k" / "records.csv", HISTORICAL_RULES, Path(scratch)
            )


if __name__ == "__main__":
    main()
