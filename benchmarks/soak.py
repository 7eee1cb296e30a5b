"""Kills loads, stewards' writes, erasures and the server at random moments.

After each kill the hub must open, pass `verify`, hold every write that was acknowledged, and have no leftovers.
"""

import argparse
import pkgutil
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, suppress
from importlib import import_module
from itertools import count, cycle, islice
from pathlib import Path

import httpx

import semhub
from benchmarks.crowd import MERGE, UPSERT, ask
from semhub import Hub
from semhub.cli.app import run
from tests.support.suppliers import write_project

KINDS = ("load", "merge", "server", "load", "merge", "server", "erase")
ROUNDS_OF_A_PROJECT = 7
_WRITING_SECONDS = 0.4
_ENGINES = ("semhub.matching", "semhub.merging", "semhub.paths", "semhub.ingest", "semhub.views")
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


def be_a_victim(kind: str) -> None:
    """Imports first, so that kills land in the hub's work, and only then asks where to do it."""
    for module in pkgutil.walk_packages(semhub.__path__, "semhub."):
        if module.name.startswith(("semhub.server", *_ENGINES) if kind == "server" else _ENGINES):
            import_module(module.name)
    print("ready", flush=True)
    project, source = input(), input()
    if kind == "server":
        run(["serve", "--port", "0", "-p", project])
        return
    for promise in writes(Hub.open(project), kind, source):
        print(*promise, flush=True)


class Victim:
    """A process that is started a round ahead, and so gets through its imports while the last kill is checked."""

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self._process = subprocess.Popen(
            [sys.executable, "-m", "benchmarks.soak", "--victim", kind],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT if kind == "server" else None,
            text=True,
            cwd=Path(__file__).parents[1],
        )

    def kill_in_a_command(
        self, project: Path, source: str, seconds: float
    ) -> tuple[list[Promise], float | None]:
        """Also gives how long it took, if it ended before the kill."""
        self._begin(project, source)
        started = time.perf_counter()
        with suppress(subprocess.TimeoutExpired):
            assert self._process.wait(seconds) == 0, "the victim failed by itself"
        took = None if self._process.returncode is None else time.perf_counter() - started
        self._process.kill()
        return [tuple(line.split()) for line in self._process.stdout if line.endswith("\n")], took

    def kill_as_a_server(self, project: Path, source: str, secret: str, seconds: float) -> list[Promise]:
        self._begin(project, source)
        url = next(line.split()[-1] for line in self._process.stdout if line.startswith("Serving on"))
        promises: list[Promise] = []
        killer = threading.Timer(seconds, self._process.kill)
        with (
            httpx.Client(base_url=url, auth=("soak", secret), timeout=60) as client,
            suppress(httpx.TransportError),
        ):
            for n in count():
                records = [{"id": f"{n}{side}", "name": f"{source} {n}{side}"} for side in "ab"]
                ask(client, UPSERT, source=source, records=records)
                promises.append(("has", f"{source}/{n}a"))
                if not n:
                    killer.start()
                ask(client, MERGE, ids=(keys := [f"{source}/{n}{side}" for side in "ab"]))
                promises.append(("same", *keys))
                client.get("/sparql", params={"query": "ASK {}"})
        assert self._process.wait(10) == -signal.SIGKILL, "the server failed by itself"
        return promises

    def close(self) -> None:
        with self._process:
            self._process.kill()

    def _begin(self, project: Path, source: str) -> None:
        said = self._process.stdout.readline()
        assert said == "ready\n", said + self._process.stdout.read()
        print(project, source, sep="\n", file=self._process.stdin, flush=True)


def victims(kinds: Sequence[str]) -> Generator[Victim, None, None]:
    coming = Victim(kinds[0])
    try:
        for kind in islice(cycle(kinds), 1, None):
            with closing(coming) as victim:
                coming = Victim(kind)
                yield victim
    finally:
        coming.close()


def check(hub: Hub, promises: list[Promise]) -> None:
    assert not (problems := hub.verify()), problems
    homes = dict(hub.sql("SELECT source || '/' || source_id, entity_id FROM semhub.crosswalk").rows())
    for what, *keys in promises:
        found = {homes.get(key) for key in keys}
        kept = found == {None} if what == "lacks" else len(found) == 1 and None not in found
        assert kept, f"lost: {what} {keys}"
    data = hub.workspace.data
    leftovers = {
        path.name for path in data.iterdir() if path.name != hub.workspace.store.handle.folder.name
    } - _DATA
    assert not leftovers | set(data.glob("store*/bulk-*")), leftovers


def soak(folder: Path, kills: int, seed: int, rows: int, kinds: Sequence[str] = KINDS) -> Counter[str]:
    """Counts the kills of each kind. A load that ends first is not one."""
    chance, killed, load_seconds = random.Random(seed), Counter[str](), rows / 2000
    with closing(victims(kinds)) as started:
        for number, victim in enumerate(started):
            if not number % ROUNDS_OF_A_PROJECT:
                project, promises = write_project(folder / str(number)), list[Promise]()
                with Hub.open(project) as hub:
                    secret = hub.add_user("soak", "steward")
            kind, source, took = victim.kind, f"s{number}", None
            if kind == "server":
                acknowledged = victim.kill_as_a_server(
                    project, source, secret, chance.uniform(0, _WRITING_SECONDS)
                )
            elif kind == "load":
                write_rows(project / f"{source}.csv", rows, chance)
                acknowledged, took = victim.kill_in_a_command(
                    project, source, chance.uniform(0, load_seconds)
                )
                load_seconds = took or load_seconds * 1.1
            else:
                acknowledged, _ = victim.kill_in_a_command(
                    project, source, chance.uniform(0, 2 * _WRITING_SECONDS)
                )
            promises += acknowledged
            killed[kind] += took is None
            with Hub.open(project) as hub:
                check(hub, promises)
                if kind == "load":  # Running it again must finish it.
                    hub.load(project / f"{source}.csv", "Supplier", id="id")
                    promises += [("has", f"{source}/{n}") for n in range(rows)]
            print(f"{killed.total()} kills checked", end="\r", file=sys.stderr)
            if killed.total() >= kills:
                break
    return killed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--rows", type=int, default=3_000, help="of each load")
    parser.add_argument("--seed", type=int, default=1, help="of the rows, and of the moments of the kills")
    parser.add_argument("--victim", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.victim:
        be_a_victim(arguments.victim)
        return
    scratch = Path(tempfile.mkdtemp(prefix="semhub-soak-"))
    print(f"Working in {scratch}, which is kept if a check fails.", file=sys.stderr)
    killed = soak(scratch, arguments.kills, arguments.seed, arguments.rows)
    shutil.rmtree(scratch)
    print(f"{killed.total()} kills with seed {arguments.seed}, of {dict(killed)}.")
    print("Each time, verify passed and no write was missing.")


if __name__ == "__main__":
    main()
