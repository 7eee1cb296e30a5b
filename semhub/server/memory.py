"""Keeps glibc from holding on to the memory that a server's many threads have freed."""

import ctypes
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_M_ARENA_MAX = -8
_ARENAS = 2
"""By default there are eight for each core, and each keeps its own free memory: 100 MB in all, on two cores."""
_TRIM_SECONDS = 5


@contextmanager
def frugal_heap() -> Iterator[None]:
    """Enter it before the hub opens: glibc settles its number of arenas once a few threads have run."""
    libc, stopped = ctypes.CDLL(None), threading.Event()

    def trim() -> None:
        while not stopped.wait(_TRIM_SECONDS):  # Or the server would stay as large as its largest load.
            libc.malloc_trim(0)

    if hasattr(libc, "malloc_trim"):
        libc.mallopt(_M_ARENA_MAX, _ARENAS)
        threading.Thread(target=trim, name="trim", daemon=True).start()
    try:
        yield
    finally:
        stopped.set()
