"""What a change costs in a large hub, beside a small hub and beside the full run."""

import argparse
import statistics
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import polars as pl

from benchmarks.hubs import SPARE_SINGLES, people_hub
from benchmarks.projects import ENTITY
from benchmarks.timing import Row, report, seconds
from semhub import Hub

SMALL_ROWS = 10_000


@dataclass(frozen=True)
class Costs:
    run: float
    upsert: float
    match: float
    one_percent: float


def measure(rows: int, seed: int, scratch: Path) -> Costs:
    built = people_hub(rows, seed)
    spare = pl.read_csv(built.spare, infer_schema=False)
    singles, project = spare.head(SPARE_SINGLES).to_dicts(), built.copy(scratch)
    spare.slice(SPARE_SINGLES).write_csv(scratch / "more.csv")
    with Hub.open(project) as hub:
        upsert = partial(hub.upsert, ENTITY, id="id", source="source", updated="updated_at")
        upserts = [seconds(partial(upsert, [row])) for row in singles]
        matches = [seconds(partial(hub.match, f"{row['source']}/{row['id']}")) for row in singles]
        more = seconds(partial(hub.load, scratch / "more.csv", ENTITY))
    return Costs(built.run.seconds, statistics.median(upserts), statistics.median(matches), more)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        small = measure(SMALL_ROWS, arguments.seed, Path(scratch, "small"))
        large = measure(arguments.rows, arguments.seed, Path(scratch, "large"))
    among, in_small = f"among {arguments.rows:,} records", f"The same among {SMALL_ROWS:,}"
    report(
        [
            Row(f"One durable upsert, mastered, {among}", large.upsert, in_small, small.upsert, target=2),
            Row(f"One match {among}", large.match, in_small, small.match, target=2),
            Row("Loading 1% more rows", large.one_percent, "The full run", large.run, target=0.05),
        ]
    )


if __name__ == "__main__":
    main()
