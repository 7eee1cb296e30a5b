"""A whole run, from file to queryable store, beside a bare Oxigraph bulk load of the same quads."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import polars as pl
from pyoxigraph import RdfFormat, Store

from benchmarks.hubs import SCRATCH, TimedRun, people_hub, timed_run
from benchmarks.projects import HISTORICAL_RULES, PEOPLE_PROJECTS, write_project
from benchmarks.timing import SHARED, Row, report, seconds, sized

SHAPES = (*PEOPLE_PROJECTS, "historical")
_BARE_LOAD = "import sys, pyoxigraph; pyoxigraph.Store(sys.argv[1]).bulk_load(path=sys.argv[2])"


def build(shape: str, rows: int, seed: int, scratch: Path) -> tuple[Path, int, TimedRun]:
    if shape in PEOPLE_PROJECTS:
        built = people_hub(rows, seed, shape)
        project = built.copy(scratch / "project")
        if shape in ("json", "xml"):  # No other benchmark uses these, and each may take gigabytes.
            shutil.rmtree(built.project.parent)
        return project, rows, built.run
    records = SHARED.resolve() / "data" / "historical_50k" / "records.csv"
    project = write_project(scratch / "project", records, HISTORICAL_RULES)
    return project, pl.read_csv(records, infer_schema=False).height, timed_run(project)


def measure(shape: str, rows: int, seed: int, scratch: Path) -> list[Row]:
    project, rows, run = build(shape, rows, seed, scratch)
    Store(project / ".semhub" / "store").dump(dump := scratch / "quads.nq", RdfFormat.N_QUADS)
    bare = seconds(
        lambda: subprocess.run([sys.executable, "-c", _BARE_LOAD, scratch / "bare", dump], check=True)
    )
    with dump.open("rb") as quads:
        per_record = sum(piece.count(b"\n") for piece in iter(lambda: quads.read(2**24), b"")) / rows
    what = f"Run, {shape}, {rows:,} records: {per_record:.1f} quads a record, peak {run.peak_mb:,.0f} MB"
    parts = [
        Row(f"... {stage}", took, "Bare bulk load", bare)
        for stage, took in run.stages.items()
        if took > run.seconds / 50
    ]
    return [Row(what, run.seconds, "Bare bulk load", bare, 2 if rows >= 1_000_000 else None), *parts]


def main() -> None:
    parser = sized(__doc__, 100_000)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=SHAPES)
    arguments = parser.parse_args()
    for shape in arguments.shapes:
        with tempfile.TemporaryDirectory(dir=SCRATCH) as scratch:
            report(measure(shape, arguments.rows, arguments.seed, Path(scratch)))


if __name__ == "__main__":
    main()
