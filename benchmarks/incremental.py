"""What a change costs in a large hub, beside a small hub and beside the full run."""

import statistics
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import polars as pl

from benchmarks.hubs import SCRATCH, SPARE_SINGLES, BuiltHub, people_hub
from benchmarks.projects import ENTITY
from benchmarks.timing import Row, report, seconds, sized
from semhub import Hub

SMALL_ROWS = 10_000
SHAPES = ("flat", "learned")


@dataclass(frozen=True)
class Costs:
    run: float
    upsert: float
    match: float
    one_percent: float


def measure(built: BuiltHub, scratch: Path) -> Costs:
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
    parser = sized(__doc__, 1_000_000)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=SHAPES)
    arguments = parser.parse_args()
    among, in_small = f"among {arguments.rows:,} records", f"The same among {SMALL_ROWS:,}"
    for shape in arguments.shapes:
        with tempfile.TemporaryDirectory(dir=SCRATCH) as scratch:
            small = measure(people_hub(SMALL_ROWS, arguments.seed, shape), Path(scratch, "small"))
            large = measure(people_hub(arguments.rows, arguments.seed, shape), Path(scratch, "large"))
        report(
            [
                Row(f"One durable upsert {among}, {shape}", large.upsert, in_small, small.upsert, target=2),
                Row(f"One match {among}, {shape}", large.match, in_small, small.match, target=2),
                Row(
                    f"Loading 1% more rows, {shape}",
                    large.one_percent,
                    "The full run",
                    large.run,
                    target=0.05,
                ),
            ]
        )


if __name__ == "__main__":
    main()
