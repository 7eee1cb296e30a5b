"""Lets many readers or one writer through: Oxigraph has no snapshot that several reads can share."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager


class Gate:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._readers: list[int] = []
        self._closed = False

    @contextmanager
    def reading(self) -> Iterator[None]:
        thread = threading.get_ident()
        with self._changed:
            # A reader that is already inside must not wait for the writer that waits for it.
            self._changed.wait_for(lambda: not self._closed or thread in self._readers)
            self._readers.append(thread)
        try:
            yield
        finally:
            with self._changed:
                self._readers.remove(thread)
                self._changed.notify_all()

    @contextmanager
    def writing(self) -> Iterator[None]:
        try:
            with self._changed:
                self._closed = True
                self._changed.wait_for(lambda: not self._readers)
            yield
        finally:
            with self._changed:
                self._closed = False
                self._changed.notify_all()
