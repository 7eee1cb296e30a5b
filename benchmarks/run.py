"""A whole run, from file to queryable store, beside a bare Oxigraph bulk load of the same quads."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import polars as pl
from pyoxigraph import RdfFormat, Store

from benchmarks.hubs import SCRATCH, TimedRun, people_hub, timed_run
from benchmarks.projects import ENTITY, HISTORICAL_RULES, write_nested_project, write_project
from benchmarks.timing import SHARED, Row, people, report, seconds

SHAPES = ("flat", "json", "xml", "learned", "historical")
_BARE_LOAD = "import sys, pyoxigraph; pyoxigraph.Store(sys.argv[1]).bulk_load(path=sys.argv[2])"


def build(shape: str, rows: int, seed: int, scratch: Path) -> tuple[Path, int, TimedRun]:
    if shape == "flat":
        built = people_hub(rows, seed)
        return built.project, rows, built.run
    project = scratch / "project"
    folder = SHARED.resolve() / "data" / "historical_50k" if shape == "historical" else people(rows, seed)
    table = pl.read_csv(records := folder / "records.csv", infer_schema=False)
    if shape == "historical":
        write_project(project, records, HISTORICAL_RULES)
    elif shape == "learned":
        columns = ["--id", "id", "--source", "source", "--updated", "updated_at"]
        command = [
            sys.executable,
            "-m",
            "semhub",
            "init",
            project,
            "--from",
            records,
            "--entity",
            ENTITY,
            *columns,
        ]
        subprocess.run(command, check=True, capture_output=True)
    else:
        write_nested_project(project, table, shape)
    return project, table.height, timed_run(project)


def measure(shape: str, rows: int, seed: int, stages: bool, scratch: Path) -> list[Row]:
    project, rows, run = build(shape, rows, seed, scratch)
    Store(project / ".semhub" / "store").dump(dump := scratch / "quads.nq", RdfFormat.N_QUADS)
    bare = seconds(
        lambda: subprocess.run([sys.executable, "-c", _BARE_LOAD, scratch / "bare", dump], check=True)
    )
    with dump.open("rb") as quads:
        per_record = sum(piece.count(b"\n") for piece in iter(lambda: quads.read(2**24), b"")) / rows
    what = f"Run, {shape}, {rows:,} records: {per_record:.1f} quads a record, peak {run.peak_mb:,.0f} MB"
    parts = [
        Row(f"... {stage}", took, "Bare bulk load", bare) for stage, took in run.stages.items() if stages
    ]
    return [Row(what, run.seconds, "Bare bulk load", bare, target=2), *parts]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=SHAPES)
    arguments = parser.parse_args()
    rows = []
    for shape in arguments.shapes:
        with tempfile.TemporaryDirectory(dir=SCRATCH) as scratch:
            rows += measure(
                shape, arguments.rows, arguments.seed, shape in {"flat", "historical"}, Path(scratch)
            )
    report(rows)


if __name__ == "__main__":
    main()
