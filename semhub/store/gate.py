"""Lets many readers or one writer through: Oxigraph has no snapshot that several reads can share."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager


class Gate:
    """A thread that is inside may enter again, or it would wait for itself."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._readers: list[int] = []
        self._writer: int | None = None

    @contextmanager
    def reading(self) -> Iterator[None]:
        thread = threading.get_ident()
        with self._changed:
            self._changed.wait_for(lambda: self._writer in {None, thread} or thread in self._readers)
            self._readers.append(thread)
        try:
            yield
        finally:
            with self._changed:
                self._readers.remove(thread)
                self._changed.notify_all()

    @contextmanager
    def writing(self) -> Iterator[None]:
        """The caller keeps other writers out."""
        outer = self._writer
        try:
            with self._changed:
                self._writer = threading.get_ident()
                self._changed.wait_for(lambda: not self._readers)
            yield
        finally:
            with self._changed:
                self._writer = outer
                self._changed.notify_all()
