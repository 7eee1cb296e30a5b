"""Each feature through each interface of a running `semhub serve`, beside the same call in Python."""

import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import httpx2
import polars as pl
import psycopg

from benchmarks.hubs import SCRATCH, people_hub
from benchmarks.projects import ENTITY
from benchmarks.timing import Row, report, seconds, sized
from semhub import Hub

CALLS = 15
COMMANDS = 3
SQL = f"SELECT state, count(*) AS people FROM {ENTITY} GROUP BY state"
OPTIC = f"op.fromView('{ENTITY}', '{ENTITY}').groupBy('state', op.count('people'))"
SPARQL = "SELECT * { entity:E7 ?property ?value }"

Calls = Mapping[str, Callable[[], object]]


class Subjects:
    """Hands each call records that no earlier call has changed."""

    def __init__(self, stored: pl.DataFrame, spare: pl.DataFrame) -> None:
        self._keys = iter(stored.select(pl.concat_str("source", "id", separator="/")).to_series())
        self._spare = spare.iter_rows(named=True)

    def key(self) -> str:
        return next(self._keys)

    def uri(self) -> str:
        return f"/people/{self.key()}.json"

    def row(self) -> dict[str, str]:
        return next(self._spare)


def in_python(hub: Hub, next_: Subjects) -> Calls:
    return {
        "SQL": lambda: hub.sql(SQL),
        "Optic": lambda: hub.optic(OPTIC),
        "SPARQL": lambda: hub.sparql(SPARQL),
        "Lookup": lambda: hub.entity(next_.key()),
        "Match": lambda: hub.match(next_.key()),
        "Explain": lambda: hub.explain_entity(next_.key()),
        "Reviews": lambda: hub.reviews(limit=20),
        "Upsert": lambda: hub.upsert(ENTITY, [next_.row()], id="id", source="source", updated="updated_at"),
        "Merge": lambda: hub.merge(next_.key(), next_.key()),
        "Pin": lambda: hub.pin(next_.key(), "gender", "unknown"),
    }


def in_graphql(client: httpx2.Client, next_: Subjects) -> Calls:
    def call(query: str, **variables: object) -> None:
        answer = client.post("/graphql", json={"query": query, "variables": variables}).json()
        assert "errors" not in answer, answer

    upsert = (
        'upsertRecords(records: $r, source: "new", idField: "id", updatedField: "updated_at") { __typename }'
    )
    return {
        "SQL": lambda: call("query ($q: String!) { sql(query: $q) { rows } }", q=SQL),
        "Optic": lambda: call("query ($q: JSON!) { optic(query: $q) { rows } }", q=OPTIC),
        "SPARQL": lambda: call("query ($q: String!) { sparql(query: $q) { rows } }", q=SPARQL),
        "Lookup": lambda: call("query ($id: ID!) { entity(id: $id) { id values } }", id=next_.key()),
        "Match": lambda: call("query ($id: ID!) { match(id: $id) { nodes { score } } }", id=next_.key()),
        "Explain": lambda: call("query ($id: ID!) { explain(id: $id) { __typename } }", id=next_.key()),
        "Reviews": lambda: call("{ reviews { nodes { id score } } }"),
        "Upsert": lambda: call(f"mutation ($r: [JSON!]!) {{ {upsert} }}", r=[next_.row() | {"source": None}]),
        "Merge": lambda: call(
            "mutation ($i: [ID!]!) { merge(ids: $i) { __typename } }", i=[next_.key(), next_.key()]
        ),
        "Pin": lambda: call(
            'mutation ($id: ID!) { pin(id: $id, property: "gender", value: "unknown") { __typename } }',
            id=next_.key(),
        ),
    }


def over_http(client: httpx2.Client, next_: Subjects) -> dict[str, Calls]:
    def get(path: str, parameters: Mapping[str, str] | None = None) -> None:
        client.get(path, params=parameters, follow_redirects=True).raise_for_status()

    def post(path: str, media_type: str, text: str) -> None:
        client.post(
            path, content=text, headers={"Content-Type": f"application/{media_type}"}
        ).raise_for_status()

    return {
        "SPARQL protocol": {"SPARQL": partial(post, "/sparql", "sparql-query", SPARQL)},
        "REST": {
            "SQL": partial(post, "/v1/rows", "sql", SQL),
            "Optic": partial(post, "/v1/rows", "vnd.marklogic.querydsl+javascript", OPTIC),
            "SPARQL": partial(post, "/v1/graphs/sparql", "sparql-query", SPARQL),
            "Lookup": lambda: get("/v1/documents", {"uri": next_.uri()}),
            "Match": lambda: get("/v1/resources/sm-match", {"rs:uri": next_.uri()}),
            "Reviews": partial(get, "/v1/resources/sm-notifications"),
        },
        "console": {"Explain": lambda: get(f"/entities/{next_.key()}"), "Reviews": partial(get, "/reviews")},
    }


def on_the_command_line(project: Path, next_: Subjects) -> Calls:
    def run(*arguments: str) -> None:
        subprocess.run(
            [sys.executable, "-m", "semhub", *arguments, "-p", project], check=True, capture_output=True
        )

    return {
        "SQL": partial(run, "sql", SQL),
        "Optic": partial(run, "optic", OPTIC),
        "SPARQL": partial(run, "sparql", SPARQL),
        "Explain": lambda: run("explain", next_.key()),
        "Merge": lambda: run("merge", next_.key(), next_.key()),
    }


def medians(calls: Calls, repeat: int = CALLS) -> dict[str, float]:
    """Warm: the first call of each is not counted."""
    return {
        name: statistics.median([seconds(call) for _ in range(repeat + 1)][1:])
        for name, call in calls.items()
    }


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def served(project: Path, secret: str, pg_port: int) -> Iterator[httpx2.Client]:
    port = free_port()
    command = ["serve", "--host", "127.0.0.1", "--port", str(port), "--pg-port", str(pg_port), "-p", project]
    server = subprocess.Popen([sys.executable, "-m", "semhub", *command], stderr=subprocess.DEVNULL)
    try:
        with httpx2.Client(
            base_url=f"http://127.0.0.1:{port}", auth=("bench", secret), timeout=600
        ) as client:
            while server.poll() is None:
                with suppress(httpx2.TransportError):
                    client.get("/health")
                    break
                time.sleep(0.02)
            yield client
    finally:
        server.terminate()
        server.wait()


def measure(rows: int, seed: int, project: Path) -> Sequence[Row]:
    built = people_hub(rows, seed)
    stored = pl.read_csv(built.project.parent / "people.csv", infer_schema=False, n_rows=1000)
    next_, pg_port = Subjects(stored, pl.read_csv(built.spare, infer_schema=False)), free_port()
    with Hub.open(built.copy(project)) as hub:
        secret = hub.add_user("bench", "admin", pii=True)

    start = time.perf_counter()
    with served(project, secret, pg_port) as client:
        graphql = in_graphql(client, next_)
        for name in ("Lookup", "Match", "SQL"):
            graphql[name]()
        first = time.perf_counter() - start
        doors = {
            door: medians(calls) for door, calls in {"GraphQL": graphql, **over_http(client, next_)}.items()
        }
        with psycopg.connect(
            host="127.0.0.1", port=pg_port, dbname="semhub", user="bench", password=secret
        ) as port:
            doors["PostgreSQL port"] = medians({"SQL": lambda: port.execute(SQL).fetchall()})
        doors["command line, through the server"] = medians(on_the_command_line(project, next_), COMMANDS)
    doors["command line"] = medians(on_the_command_line(project, next_), COMMANDS)
    with Hub.open(project) as hub:
        python = medians(in_python(hub, next_))

    cold = f"A new server's first lookup, match and SQL query, {rows:,} records"
    return [
        Row(
            cold,
            first,
            "The run that built its store",
            built.run.seconds,
            0.05 if rows >= 1_000_000 else None,
        ),
        *(
            Row(f"{name}, {door}", times[name], "Python", floor)
            for name, floor in python.items()
            for door, times in doors.items()
            if name in times
        ),
    ]


def main() -> None:
    arguments = sized(__doc__, 100_000).parse_args()
    with tempfile.TemporaryDirectory(dir=SCRATCH) as scratch:
        report(measure(arguments.rows, arguments.seed, Path(scratch, "project")))


if __name__ == "__main__":
    main()
