"""SQL, Optic and SPARQL through the hub, beside the bare engines on the same data."""

import argparse
import json
import statistics
import tempfile
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path

import duckdb
import polars as pl
import pyoxigraph as ox

from benchmarks.timing import Row, report, seconds
from semhub import Hub, op

REPEAT = 9
CITY_TOTALS = """
    SELECT c.city, count(*) AS orders, sum(o.total) AS spent
    FROM Customer c JOIN "Order" o ON o.customer_entity_id = c._entity_id GROUP BY c.city
"""
SQL = {
    "join and aggregate": CITY_TOTALS,
    "grouped count": "SELECT city, count(*), count(DISTINCT name) FROM Customer GROUP BY city",
}
PREFIXES = """
    PREFIX c: <http://example.org/Customer-1.0.0/Customer/> PREFIX o: <http://example.org/Order-1.0.0/Order/>
"""
SPARQL = {
    "one customer's orders": PREFIXES + "SELECT ?total { ?c c:number 7 . ?o o:customer ?c ; o:total ?total }",
    "one city's totals": PREFIXES
    + "SELECT (SUM(?total) AS ?spent) { ?c c:city 'City 7' . ?o o:customer ?c ; o:total ?total }",
}


def write_models(folder: Path) -> None:
    number, text = {"datatype": "integer"}, {"datatype": "string"}
    key = number | {
        "relatedEntityType": "http://example.org/Customer-1.0.0/Customer",
        "joinPropertyName": "number",
    }
    models = {
        "Customer": {"number": number, "name": text, "city": text},
        "Order": {"number": number, "customer": key, "total": {"datatype": "decimal"}},
    }
    (folder / "entities").mkdir()
    for name, properties in models.items():
        model = {
            "info": {"title": name, "version": "1.0.0"},
            "definitions": {name: {"primaryKey": "number", "properties": properties}},
        }
        (folder / "entities" / f"{name}.entity.json").write_text(json.dumps(model))


def load(hub: Hub, records: int) -> None:
    """A third of the records are customers, and the rest their orders."""
    customers, number = records // 3, pl.col("number")
    numbers = pl.select(number=pl.int_range(records - customers))
    people = numbers.head(customers).with_columns(
        name=pl.format("Name {}", number.hash(1) % 50_000), city=pl.format("City {}", number.hash(2) % 200)
    )
    orders = numbers.with_columns(
        customer=number.hash(3) % customers, total=pl.format("{}.{}", number.hash(4) % 500, number % 90 + 10)
    )
    hub.load(people, "Customer", as_source="shop", id="number")
    hub.load(orders, "Order", as_source="shop", id="number")


def in_turns(*works: Callable[[], object]) -> list[float]:
    """Median warm times. Taking turns shares out whatever else the machine is doing."""
    rounds = [[seconds(work) for work in works] for _ in range(REPEAT + 1)]
    return [statistics.median(times[1:]) for times in zip(*rounds, strict=True)]


def warm_sql(hub: Hub) -> Iterator[Row]:
    bare = duckdb.connect()
    for view in ("Customer", "Order"):
        bare.from_arrow(hub.sql(f'SELECT * FROM "{view}"').to_arrow()).create(f'"{view}"')
    customers, orders = op.from_view("Customer", "Customer"), op.from_view("Order", "Order")
    plan = customers.join_inner(orders, op.on(customers.col("_entity_id"), orders.col("customer_entity_id")))
    plan = plan.group_by("city", [op.count("orders"), op.sum("spent", "total")])
    cases = [(f"SQL: {name}", lambda text=text: hub.sql(text), text) for name, text in SQL.items()]
    for what, ours, text in [*cases, ("Optic: join and aggregate", lambda: hub.optic(plan), CITY_TOTALS)]:
        own, floor = in_turns(ours, lambda text=text: bare.sql(text).to_arrow_table())
        yield Row(what, own, "bare DuckDB", floor, 1.5)


def warm_sparql(hub: Hub, folder: Path) -> Iterator[Row]:
    hub.workspace.store.handle.link_into(folder)
    bare = ox.Store.read_only(str(folder))
    for name, text in SPARQL.items():
        own, floor = in_turns(
            lambda text=text: hub.sparql_answer(text),
            lambda text=text: bare.query(text).serialize(format=ox.QueryResultsFormat.JSON),
        )
        yield Row(f"SPARQL: {name}", own, "1.3 x bare pyoxigraph + 5 ms", 1.3 * floor + 0.005, 1)


def after_a_write(hub: Hub) -> Iterator[Row]:
    versions = count()
    cases = [
        ("SQL", hub.sql, CITY_TOTALS, 50),
        ("SPARQL", hub.sparql_answer, SPARQL["one customer's orders"], 100),
    ]
    for language, ask, text, allowed_ms in cases:
        first, warm = [], []
        for _ in range(REPEAT):
            record = {"number": 7, "name": f"Renamed {next(versions)}", "city": "City 7"}
            hub.upsert("Customer", [record], as_source="shop", id="number")
            for times in (first, warm):
                times.append(seconds(lambda ask=ask, text=text: ask(text)))
        allowed = 2 * statistics.median(warm) + allowed_ms / 1000
        what = f"{language}: first query after a one-record write"
        yield Row(what, statistics.median(first), f"2 x warm + {allowed_ms} ms", allowed, 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    rows = parser.parse_args().rows
    with tempfile.TemporaryDirectory() as scratch:
        write_models(folder := Path(scratch))
        with Hub.open(folder) as hub:
            load(hub, rows)
            report([*warm_sql(hub), *warm_sparql(hub, folder / "bare"), *after_a_write(hub)])


if __name__ == "__main__":
    main()
