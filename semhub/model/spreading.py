"""Where pure functions of chunks run: on this machine or, for the length of a job, on a cluster."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import chain, islice
from typing import Any, TypeVar

Chunk = TypeVar("Chunk")
Outcome = TypeVar("Outcome")

Executor = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
"""Like `map`: applies a pure function to each chunk, wherever it likes, and gives the results in order."""

THREADS = min(os.cpu_count() or 1, 8)

_cluster: ContextVar[Executor | None] = ContextVar("cluster", default=None)


def spread(
    work: Callable[[Chunk], Outcome], chunks: Iterable[Chunk], locally: Executor = map
) -> Iterable[Outcome]:
    return (_cluster.get() or locally)(work, chunks)


def threaded(work: Callable[[Chunk], Outcome], chunks: Iterable[Chunk]) -> Iterator[Outcome]:
    """The local executor. It reads only a few chunks ahead, and starts no thread for a single chunk."""
    remaining = iter(chunks)
    ahead = list(islice(remaining, 2))
    if len(ahead) < 2:
        yield from map(work, ahead)
        return
    running: deque[Future[Outcome]] = deque()
    with ThreadPoolExecutor(THREADS) as pool:
        for chunk in chain(ahead, remaining):
            running.append(pool.submit(work, chunk))
            if len(running) > THREADS:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


def has_cluster() -> bool:
    return _cluster.get() is not None


def portions(count: int, size: int) -> list[slice]:
    """The chunks of work that a cluster shares, and that one machine does quickest in one piece."""
    if not has_cluster() or not count:
        return [slice(0, count)]
    return [slice(start, start + size) for start in range(0, count, size)]


@contextmanager
def spreading_over(cluster: Executor) -> Iterator[None]:
    token = _cluster.set(cluster)
    try:
        yield
    finally:
        _cluster.reset(token)
