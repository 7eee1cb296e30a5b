"""Kills loads, stewards' writes, erasures and the server at random moments.

After each kill the hub must open, pass `verify`, hold every write that was acknowledged, and have no leftovers.
"""

import argparse
import random
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import count, takewhile
from pathlib import Path

import httpx

from benchmarks.crowd import MERGE, UPSERT, ask
from semhub import Hub
from tests.support.processes import served
from tests.support.suppliers import write_project

KINDS = ("load", "merge", "server", "load", "merge", "server", "erase")
ROUNDS_OF_A_PROJECT = 7
_DATA = {".gitignore", "lock", "store", "indexes", "users.json", "users.lock", "server.sock"}

Promise = tuple[str, ...]
"""What an acknowledged write means: ("has", key), ("same", key, key) or ("lacks", key)."""


def write_rows(file: Path, rows: int, chance: random.Random) -> None:
    """Tax numbers repeat, within the file and across files, so that loads merge and update entities."""
    lines = (f"{n},T{chance.randrange(rows * 2)},Firm {chance.randrange(rows * 9)}\n" for n in range(rows))
    file.write_text(f"id,tax,name\n{''.join(lines)}")


def writes(hub: Hub, kind: str, source: str) -> Iterator[Promise]:
    """What a victim does until it is killed."""
    if kind == "load":
        loaded = hub.load(hub.workspace.folder / f"{source}.csv", "Supplier", id="id")
        yield "has", f"{source}/{loaded.accepted - 1}"
        hub.close()
        return
    for n in count():
        one, other = keys = f"{source}/{n}a", f"{source}/{n}b"
        rows = [{"id": key.partition("/")[2], "email": f"{key}@example.org"} for key in keys]
        hub.upsert("Supplier", rows, id="id", as_source=source)
        yield "has", one
        if kind == "merge":
            hub.merge(one, other)
            yield "same", one, other
        else:
            hub.erase(other)
            yield "lacks", other


def kill_a_command(
    project: Path, kind: str, source: str, seconds: float
) -> tuple[list[Promise], float | None]:
    """Also gives how long it took, if it ended before the kill."""
    command = [sys.executable, "-m", "benchmarks.soak", "--victim", str(project), kind, source]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, cwd=Path(__file__).parents[1]
    ) as victim:
        victim.stdout.readline()
        started = time.perf_counter()
        with suppress(subprocess.TimeoutExpired):
            assert victim.wait(seconds) == 0, "the victim failed by itself"
        took = None if victim.returncode is None else time.perf_counter() - started
        victim.kill()
        return [tuple(line.split()) for line in victim.stdout if line.endswith("\n")], took


def kill_the_server(project: Path, source: str, secret: str, seconds: float) -> list[Promise]:
    promises: list[Promise] = []
    with (
        served(project) as server,
        httpx.Client(base_url=server.url, auth=("soak", secret), timeout=60) as client,
    ):
        killer = threading.Timer(seconds, server.process.kill)
        with suppress(httpx.TransportError):
            for n in count():
                ask(
                    client,
                    UPSERT,
                    source=source,
                    records=[{"id": f"{n}{side}", "name": f"{source} {n}{side}"} for side in "ab"],
                )
                promises.append(("has", f"{source}/{n}a"))
                if not n:
                    killer.start()
                ask(client, MERGE, ids=(keys := [f"{source}/{n}{side}" for side in "ab"]))
                promises.append(("same", *keys))
                client.get("/sparql", params={"query": "ASK {}"})
    return promises


def check(hub: Hub, promises: list[Promise]) -> None:
    assert not (problems := hub.verify()), problems
    homes = dict(hub.sql("SELECT source || '/' || source_id, entity_id FROM semhub.crosswalk").rows())
    for what, *keys in promises:
        found = {homes.get(key) for key in keys}
        kept = found == {None} if what == "lacks" else len(found) == 1 and None not in found
        assert kept, f"lost: {what} {keys}"
    data = hub.workspace.data
    leftovers = {path.name for path in data.iterdir() if path.name != hub.workspace.store.folder.name} - _DATA
    assert not leftovers | set(data.glob("store*/bulk-*")), leftovers


def soak(folder: Path, kills: int, seed: int, rows: int, kinds: tuple[str, ...] = KINDS) -> Counter[str]:
    """Counts the kills of each kind. A load that ends first is not one."""
    chance, killed, load_seconds = random.Random(seed), Counter[str](), rows / 1000
    for number in takewhile(lambda _: killed.total() < kills, count()):
        if not number % ROUNDS_OF_A_PROJECT:
            project, promises = write_project(folder / str(number)), list[Promise]()
            with Hub.open(project) as hub:
                secret = hub.add_user("soak", "steward")
        kind, source, took = kinds[number % len(kinds)], f"s{number}", None
        if kind == "server":
            promises += kill_the_server(project, source, secret, chance.uniform(0, 0.8))
        else:
            write_rows(project / f"{source}.csv", rows, chance)
            acknowledged, took = kill_a_command(
                project, kind, source, chance.uniform(0, load_seconds if kind == "load" else 1.5)
            )
            promises += acknowledged
            load_seconds = took or load_seconds * 1.05
        killed[kind] += took is None
        with Hub.open(project) as hub:
            check(hub, promises)
            print(f"{killed.total()} kills checked", end="\r", file=sys.stderr)
            if kind == "load":  # Running it again must finish it.
                hub.load(project / f"{source}.csv", "Supplier", id="id")
                promises += [("has", f"{source}/{n}") for n in range(rows)]
    return killed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--rows", type=int, default=3_000, help="of each load")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--victim", nargs=3, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.victim:
        project, kind, source = arguments.victim
        print("ready", flush=True)
        for promise in writes(Hub.open(project), kind, source):
            print(*promise, flush=True)
        return
    with tempfile.TemporaryDirectory() as scratch:
        killed = soak(Path(scratch), arguments.kills, arguments.seed, arguments.rows)
    print(f"{killed.total()} kills, of {dict(killed)}. Each time, verify passed and no write was missing.")


if __name__ == "__main__":
    main()
