"""What GraphQL calls cost over HTTP in a large hub, beside a small hub, and while a load runs."""

import argparse
import json
import statistics
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import httpx2
import polars as pl

from benchmarks.projects import ENTITY, people_rules, write_project
from benchmarks.timing import Row, people, report, seconds
from semhub import Hub
from tests.support.server import serving

SMALL_ROWS = 10_000
CALLS = 30
PAGE = "A page of 100 people with orders and lineage"
LOOKUP = "A lookup by id"
MATCH = "A match of a posted record"
OPERATIONS = {
    PAGE: """query ($after: String) { persons(first: 100, after: $after) { totalCount pageInfo { endCursor }
        nodes { id values lineage { property value source } orders { nodes { id total } } } } }""",
    LOOKUP: "query ($id: ID!) { person(id: $id) { id values records { id } } }",
    MATCH: "query ($record: JSON) { match(record: $record) { nodes { score entity { id } } } }",
}


def write_people_and_orders(folder: Path, table: pl.DataFrame) -> Hub:
    """One record in ten has an order, which names it by a number of its own."""
    folder.mkdir()
    table.write_csv(folder / "people.csv")
    project = write_project(folder / "project", folder / "people.csv", people_rules())
    buyer = {"datatype": "string", "relatedEntityType": ENTITY, "joinPropertyName": "number"}
    order = {"properties": {"buyer": buyer, "total": {"datatype": "decimal"}}}
    model = {"info": {"title": "Order"}, "definitions": {"Order": order}}
    (project / "entities" / "Order.entity.json").write_text(json.dumps(model))
    hub = Hub.open(project)
    hub.run()
    hub.load(
        table.gather_every(10).select(id="number", buyer="number", total=pl.lit("9.5")),
        "Order",
        as_source="shop",
        id="id",
    )
    return hub


def measure(rows: int, seed: int, folder: Path) -> dict[str, list[float]]:
    table = pl.read_csv(people(rows, seed) / "records.csv", infer_schema=False)
    table = table.with_columns(number=pl.int_range(pl.len()).cast(pl.String))
    later, stored = table.head(rows // 10), table.slice(rows // 10)
    with write_people_and_orders(folder, stored) as hub, serving(hub) as url:
        client = httpx2.Client(auth=("bench", hub.add_user("bench", "reader")), timeout=600)

        def call(name: str, **variables: object) -> dict:
            answer = client.post(
                f"{url}/graphql", json={"query": OPERATIONS[name], "variables": variables}
            ).json()
            assert "errors" not in answer, answer
            return answer["data"]

        cursor = None

        def next_page() -> None:
            nonlocal cursor
            cursor = call(PAGE, after=cursor)["persons"]["pageInfo"]["endCursor"]

        known = (
            stored.sample(CALLS, seed=seed).select(pl.concat_str("source", "id", separator="/")).to_series()
        )
        lookups: list[Callable[[], object]] = [partial(call, LOOKUP, id=key) for key in known]
        posted = later.head(CALLS).drop("id", "source", "updated_at").to_dicts()
        times = {
            PAGE: [seconds(next_page) for _ in range(CALLS)],
            LOOKUP: list(map(seconds, lookups)),
            MATCH: [seconds(partial(call, MATCH, record=record)) for record in posted],
            "meanwhile": [],
        }
        with ThreadPoolExecutor(1) as pool:
            load = pool.submit(
                seconds, partial(hub.load, later, ENTITY, id="id", source="source", updated="updated_at")
            )
            while not load.done():
                times["meanwhile"].append(seconds(lookups[len(times["meanwhile"]) % CALLS]))
        return times | {"load": [load.result()]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        small = measure(SMALL_ROWS, arguments.seed, Path(scratch, "small"))
        large = measure(arguments.rows, arguments.seed, Path(scratch, "large"))
    median, meanwhile = statistics.median, large["meanwhile"]
    among, in_small = f"among {arguments.rows:,} records", f"The same among {SMALL_ROWS:,}"
    during = f"{len(meanwhile):,} lookups while {arguments.rows // 10:,} records load"
    report(
        [
            *(
                Row(f"{name} {among}", median(large[name]), in_small, median(small[name]), 2)
                for name in OPERATIONS
            ),
            Row(
                f"The median of {during}",
                median(meanwhile),
                "A lookup in the idle hub",
                median(large[LOOKUP]),
            ),
            Row(f"The slowest of {during}", max(meanwhile), "That load", large["load"][0]),
        ]
    )


if __name__ == "__main__":
    main()
