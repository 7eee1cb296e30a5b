"""Where pure functions of chunks run: on this machine or, for the length of a job, on a cluster."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

Chunk = TypeVar("Chunk")
Outcome = TypeVar("Outcome")

Executor = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
"""Like `map`: applies a pure function to each chunk, wherever it likes, and gives the results in order."""

_cluster: ContextVar[Executor | None] = ContextVar("cluster", default=None)


def spread(
    work: Callable[[Chunk], Outcome], chunks: Iterable[Chunk], locally: Executor = map
) -> Iterable[Outcome]:
    return (_cluster.get() or locally)(work, chunks)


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
