"""What GraphQL calls cost over HTTP in a large hub, beside a small hub, and while a load runs."""

import json
import random
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle
from pathlib import Path

import httpx2
import polars as pl

from benchmarks.hubs import people_hub
from benchmarks.projects import ENTITY
from benchmarks.timing import Row, report, seconds, sized
from semhub import Hub
from semhub.hub.browsing import Browsing
from semhub.hub.browsing.selections import Position
from tests.support.server import serving

SMALL_ROWS = 10_000
CALLS = 30
PAGE_SIZE = 100
PAGE = f"A page of {PAGE_SIZE} people with orders and lineage"
EARLY_PAGE = "A page just after the orders were loaded,"
LOOKUP = "A lookup by id"
MATCH = "A match of a posted record"
OPERATIONS = {
    PAGE: """query ($first: Int, $after: String) { persons(first: $first, after: $after) { totalCount
        nodes { id values lineage { property value source } orders { nodes { id total } } } } }""",
    LOOKUP: "query ($id: ID!) { person(id: $id) { id values records { id } } }",
    MATCH: "query ($record: JSON) { match(record: $record) { nodes { score entity { id } } } }",
}


@dataclass(frozen=True)
class Served:
    hub: Hub
    stored: pl.DataFrame
    calls: dict[str, list[Callable[[], dict]]]


def add_orders(hub: Hub, stored: pl.DataFrame) -> None:
    """One record in ten has an order, which names its buyer by email."""
    buyer = {"datatype": "string", "relatedEntityType": ENTITY, "joinPropertyName": "email"}
    order = {"properties": {"buyer": buyer, "total": {"datatype": "decimal"}}}
    model = {"info": {"title": "Order"}, "definitions": {"Order": order}}
    (hub.workspace.folder / "entities" / "Order.entity.json").write_text(json.dumps(model))
    buyers = stored.drop_nulls("email").sample(stored.height // 10, seed=1)
    orders = buyers.select(id=pl.int_range(pl.len()), buyer="email", total=pl.lit("9.5"))
    hub.load(orders, "Order", as_source="orders", id="id")


@contextmanager
def served(rows: int, seed: int, folder: Path) -> Iterator[Served]:
    built = people_hub(rows, seed)
    stored = pl.read_csv(built.project.parent / "people.csv", infer_schema=False)
    with Hub.open(built.copy(folder)) as hub, serving(hub) as url:
        add_orders(hub, stored)
        client = httpx2.Client(auth=("bench", hub.add_user("bench", "reader")), timeout=600)

        def call(name: str, **variables: object) -> dict:
            request = {"query": OPERATIONS[name], "variables": variables}
            answer = client.post(f"{url}/graphql", json=request).json()
            assert "errors" not in answer, answer
            return answer["data"]

        # The oldest entities have the most records, so pages from all over a hub are alike and first pages are not.
        starts = random.Random(seed).sample(range(Browsing.of(hub).count(ENTITY) - PAGE_SIZE), 2 * CALLS)
        pages = [partial(call, PAGE, first=PAGE_SIZE, after=Position(age).cursor) for age in starts]
        keys = stored.sample(CALLS, seed=seed).select(pl.format("{}/{}", "source", "id")).to_series()
        posted = pl.read_csv(built.spare, infer_schema=False, n_rows=CALLS).drop("id", "source", "updated_at")
        calls = {
            PAGE: pages[:CALLS],
            EARLY_PAGE: pages[CALLS:],
            LOOKUP: [partial(call, LOOKUP, id=key) for key in keys],
            MATCH: [partial(call, MATCH, record=record) for record in posted.to_dicts()],
        }
        yield Served(hub, stored, calls)


def page_contents(one: Served) -> str:
    nodes = [node for call in one.calls[PAGE] for node in call()["persons"]["nodes"]]
    lineage = sum(len(node["lineage"]) for node in nodes) / CALLS
    orders = sum(len(node["orders"]["nodes"]) for node in nodes) / CALLS
    return f"Among {one.stored.height:,} records a page has {lineage:,.0f} rows of lineage and {orders:.0f} orders."


def beside_small(name: str, large: Served, small: Served) -> Row:
    """The hubs take turns, so that both meet the same noise."""
    turns = zip(large.calls[name], small.calls[name], strict=True)
    in_large, in_small = map(statistics.median, zip(*(map(seconds, turn) for turn in turns), strict=True))
    what = f"{name} among {large.stored.height:,} records"
    return Row(what, in_large, f"The same among {SMALL_ROWS:,}", in_small, 2)


def come_to_rest() -> None:
    """Waits until Oxigraph's threads are idle."""
    used = -1.0
    while time.process_time() - used > 0.1:
        used = time.process_time()
        time.sleep(1)


def during_a_load(large: Served, idle: Row) -> list[Row]:
    """A new source repeats one record in ten, so each of its records changes an entity."""
    repeated = large.stored.gather_every(10).with_columns(id=pl.int_range(pl.len()), source=pl.lit("archive"))
    lookups, times = cycle(large.calls[LOOKUP]), []
    with ThreadPoolExecutor(1) as pool:
        work = partial(large.hub.load, repeated, ENTITY, id="id", source="source", updated="updated_at")
        load = pool.submit(seconds, work)
        while not load.done():
            times.append(seconds(next(lookups)))
    during = f"{len(times):,} lookups while {repeated.height:,} records load"
    return [
        Row(f"The median of {during}", statistics.median(times), "A lookup in the idle hub", idle.seconds),
        Row(f"The slowest of {during}", max(times), "That load", load.result()),
    ]


def main() -> None:
    arguments = sized(__doc__, 1_000_000).parse_args()
    with (
        tempfile.TemporaryDirectory() as scratch,
        served(SMALL_ROWS, arguments.seed, Path(scratch, "small")) as small,
        served(arguments.rows, arguments.seed, Path(scratch, "large")) as large,
    ):
        early = replace(beside_small(EARLY_PAGE, large, small), target=None)
        come_to_rest()
        rows = {name: beside_small(name, large, small) for name in OPERATIONS}
        contents = [page_contents(large), page_contents(small)]
        report([early, *rows.values(), *during_a_load(large, rows[LOOKUP])])
    print("", *contents, sep="\n")


if __name__ == "__main__":
    main()
