"""Clients mix reads and writes on one server. None may get an error, and what the server holds must stay level."""

import argparse
import random
import statistics
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import asdict, astuple, dataclass
from itertools import pairwise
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
_SAMPLES = 100


def own_bytes(process: psutil.Process) -> int:
    """Without the pages of files, which the system drops when it likes, and which would then hide growth."""
    memory = process.memory_info()
    return memory.rss - getattr(memory, "shared", 0)


@dataclass(frozen=True)
class Sample:
    server_mb: float
    workers_mb: float
    """Of the processes that run SPARQL, together."""
    open_files: float
    checkpoints: float

    @classmethod
    def of(cls, server: psutil.Process, project: Path) -> "Sample":
        workers_bytes, open_files = 0, server.num_fds()
        for worker in server.children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                workers_bytes += own_bytes(worker)
                open_files += worker.num_fds()
        checkpoints = len(list(project.glob(".semhub/checkpoints/*")))
        return cls(own_bytes(server) / 2**20, workers_bytes / 2**20, open_files, checkpoints)

    @classmethod
    def median(cls, samples: Sequence["Sample"]) -> "Sample":
        return cls(*map(statistics.median, zip(*map(astuple, samples), strict=True)))


def growing(warm: Sample, last: Sample) -> list[str]:
    """What has not stayed level. Workers come and go with the queries, so there may be one more of those."""
    allowed = Sample(
        server_mb=warm.server_mb + 18,
        workers_mb=warm.workers_mb * 1.05 + 20,
        open_files=warm.open_files * 1.05 + 25,
        checkpoints=warm.checkpoints + 1,
    )
    return [name for name, most in asdict(allowed).items() if getattr(last, name) > most]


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
        while not wait(running, timeout=seconds / _SAMPLES, return_when=FIRST_COMPLETED).done:
            samples.append(Sample.of(process, project))
        wait(running)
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
    print("| Fifth of the run | Server, MB | Workers, MB | Open files | Checkpoints |\n|---|--:|--:|--:|--:|")
    ends = [len(samples) * n // 5 for n in range(6)]
    fifths = [Sample.median(samples[start:end]) for start, end in pairwise(ends)]
    for number, fifth in enumerate(fifths, 1):
        print(f"| {number} | {' | '.join(f'{value:.0f}' for value in astuple(fifth))} |")
    if grown := growing(fifths[1], fifths[-1]):  # The first fifth is warming up.
        sys.exit(f"Not level: {', '.join(grown)}.")
    print("\nAll stayed level.")


if __name__ == "__main__":
    main()
