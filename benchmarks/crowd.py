"""Clients mix reads and writes on one server. None may get an error, and what the server holds must stay level."""

import argparse
import random
import statistics
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import astuple, dataclass
from pathlib import Path

import httpx
import psutil

from tests.support.processes import served
from tests.support.suppliers import write_project

UPSERT = """mutation ($records: [JSON!]!, $source: String) {
    upsertRecords(records: $records, entityType: "Supplier", source: $source) { __typename } }"""
MERGE = "mutation ($ids: [ID!]!) { merge(ids: $ids) { __typename } }"
_ENTITY = "query ($id: ID!) { entity(id: $id) { id } }"
_SQL = "query ($text: String!) { sql(query: $text) { __typename } }"
_SPARQL = "SELECT (COUNT(*) AS ?n) { ?entity a ?type }"
_RECORDS_OF_A_CLIENT = 20


@dataclass(frozen=True)
class Sample:
    memory_mb: float
    open_files: int
    checkpoints: int


def ask(client: httpx.Client, query: str, **variables: object) -> None:
    answer = client.post("/graphql", json={"query": query, "variables": variables}).raise_for_status().json()
    assert "errors" not in answer, answer["errors"]


def work(url: str, secret: str, number: int, seconds: float) -> Counter[str]:
    """Each client rewrites a few records of its own, which join and leave the entities of others."""
    chance, done, end = random.Random(number), Counter[str](), time.monotonic() + seconds
    source, keys = f"c{number}", []
    with httpx.Client(base_url=url, auth=("admin", secret), timeout=120) as client:

        def upsert() -> None:
            keys.append(id_ := str(chance.randrange(_RECORDS_OF_A_CLIENT)))
            record = {"id": id_, "tax": f"T{chance.randrange(200)}", "name": f"Firm {chance.randrange(2000)}"}
            ask(client, UPSERT, records=[record], source=source)

        requests = {
            "upsert": upsert,
            "entity": lambda: ask(client, _ENTITY, id=f"{source}/{chance.choice(keys)}"),
            "sql": lambda: ask(client, _SQL, text="SELECT tax, count(*) FROM Supplier GROUP BY tax"),
            "sparql": lambda: client.get("/sparql", params={"query": _SPARQL}).raise_for_status(),
            "metrics": lambda: client.get("/metrics").raise_for_status(),
        }
        name = "upsert"
        while not done or time.monotonic() < end:
            requests[name]()
            done[name] += 1
            (name,) = chance.choices(list(requests), weights=(6, 6, 5, 2, 1))
    return done


def crowd(project: Path, clients: int, seconds: float) -> tuple[Counter[str], list[Sample]]:
    with served(write_project(project)) as server, ThreadPoolExecutor(clients) as pool:
        secret, process = server.process.stdout.readline().strip(), psutil.Process(server.process.pid)
        running = [pool.submit(work, server.url, secret, number, seconds) for number in range(clients)]
        samples = []
        while wait(running, timeout=seconds / 60).not_done:
            checkpoints = len(list(project.glob(".semhub/checkpoints/*")))
            samples.append(Sample(process.memory_info().rss / 2**20, process.num_fds(), checkpoints))
        _, log = server.stop()
    assert '"level": "error"' not in log and server.process.returncode == 0, log
    return sum((client.result() for client in running), Counter[str]()), samples


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=20)
    parser.add_argument("--seconds", type=float, default=300)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        done, samples = crowd(Path(scratch), arguments.clients, arguments.seconds)
    print(f"{done.total():,} requests and no error: {dict(done)}\n")
    print("| Fifth of the run | Memory, MB | Open files | Checkpoints |\n|---|--:|--:|--:|")
    fifths = [samples[len(samples) * n // 5 : len(samples) * (n + 1) // 5] for n in range(5)]
    medians = [[statistics.median(own) for own in zip(*map(astuple, fifth), strict=True)] for fifth in fifths]
    for number, row in enumerate(medians, 1):
        print(f"| {number} | {' | '.join(f'{value:.0f}' for value in row)} |")
    # The first fifth is warming up.
    if any(last > 1.25 * second + 4 for second, last in zip(medians[1], medians[-1], strict=True)):
        sys.exit("The server's use of something keeps growing.")


if __name__ == "__main__":
    main()
