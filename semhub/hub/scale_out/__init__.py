"""Runs the chunks of a job on the workers of a Dask scheduler."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from semhub.model.errors import InputError
from semhub.model.spreading import spreading_over


@contextmanager
def on_cluster(scheduler: str | None) -> Iterator[None]:
    """With no address, work stays on this machine."""
    if scheduler is None:
        yield
        return
    if not find_spec("distributed"):
        raise InputError(
            "a scheduler needs Dask, which is not installed", "Install semhub with its dask extra."
        )
    from semhub.hub.scale_out.workers import connected

    with connected(scheduler) as workers, spreading_over(workers.map):
        yield
