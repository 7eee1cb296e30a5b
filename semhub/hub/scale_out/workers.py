"""An executor on Dask, which keeps only a few chunks under way and outlives the loss of workers."""

from __future__ import annotations

import pickle
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any
from uuid import uuid4

from dask.utils import funcname
from distributed import Client, Future, KilledWorker

from semhub.hub.scale_out.parcels import Parcel, apply
from semhub.model.errors import InputError, SemhubError

CONNECT_SECONDS = 10
WORKER_SECONDS = 60
"""How long to wait for a first worker, or for one to come back."""
ATTEMPTS = 4
_AHEAD = 2  # Chunks for each thread of the workers, so that none of them waits.


class ClusterError(SemhubError):
    code = "CLUSTER_UNAVAILABLE"


@contextmanager
def connected(address: str) -> Iterator[Workers]:
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError):
        fix = "Give the address that `dask scheduler` prints, such as tcp://127.0.0.1:8786."
        raise InputError(f"no Dask scheduler answers at {address!r}", fix) from None
    try:
        yield Workers(client)
    finally:
        client.close()


class Workers:
    def __init__(self, client: Client) -> None:
        self._client = client

    def map(self, work: Callable[[Any], Any], chunks: Iterable[Any]) -> Iterator[Any]:
        remaining = iter(chunks)
        if not (first := list(islice(remaining, 1))):
            return
        try:
            stage = _Stage(self._client, work)
            room = _AHEAD * sum(self._client.nthreads().values())
            running: deque[_Task] = deque()
            for chunk in chain(first, remaining):
                running.append(stage.submit(chunk))
                if len(running) > room:
                    yield stage.result(running.popleft())
            while running:
                yield stage.result(running.popleft())
        except (OSError, CancelledError, KilledWorker) as error:
            problem = f"the Dask cluster could not do the work ({type(error).__name__})"
            raise ClusterError(problem, "Check that its workers are up and have memory to spare.") from error


_Task = tuple[Any, Future, Future]
"""A chunk, the function that it was sent to, and its result."""


class _Stage:
    """One function, with what it holds (such as all the features), sent once to every worker."""

    def __init__(self, client: Client, work: Callable[[Any], Any]) -> None:
        self._client, self._work = client, work
        self._has_run_here = False
        self._send()

    def submit(self, chunk: Any) -> _Task:
        sent = self._scatter(pickle.dumps(chunk, pickle.HIGHEST_PROTOCOL), broadcast=False)
        key = (
            f"{funcname(self._work).lstrip('_')}-{uuid4().hex}"  # Dask's dashboard groups tasks by this name.
        )
        return chunk, self._parcel, self._client.submit(apply, self._parcel, sent, key=key)

    def result(self, task: _Task, attempts: int = ATTEMPTS) -> Any:
        chunk, parcel, future = task
        try:
            found = future.result()
        except (CancelledError, KilledWorker):  # A worker took the only copy of an input with it.
            if attempts == 1:
                raise
            if parcel is self._parcel:
                self._send()
            return self.result(self.submit(chunk), attempts - 1)
        if found:
            return found[0]
        outcome = self._work(chunk)
        if not self._has_run_here:  # It has now read its reference files, so workers may manage the rest.
            self._has_run_here = True
            self._send()
        return outcome

    def _send(self) -> None:
        self._parcel = self._scatter(Parcel.of(self._work), broadcast=True)

    def _scatter(self, data: object, broadcast: bool, attempts: int = ATTEMPTS) -> Future:
        try:
            return self._client.scatter(data, broadcast=broadcast, hash=False, timeout=WORKER_SECONDS)
        except (OSError, KeyError) as error:  # A worker died as it was being sent to.
            if attempts == 1 or isinstance(error, TimeoutError):
                raise
            return self._scatter(data, broadcast, attempts - 1)
