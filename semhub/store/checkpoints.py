"""Read-only copies of the store, made of hard links, on which users' SPARQL runs in other processes."""

import shutil
import threading
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from semhub.model.errors import StoreError
from semhub.store.store import Store


@dataclass(frozen=True, slots=True)
class Checkpoint:
    folder: Path
    commit: int
    graphs: tuple[str, ...]


class Checkpoints:
    """Keeps the newest checkpoint, and older ones only while a query uses them."""

    def __init__(self, store: Store, folder: Path) -> None:
        self._store, self._folder = store, folder
        self._lock = threading.Lock()
        self._newest: Checkpoint | None = None
        self._users: Counter[Checkpoint] = Counter()
        self._removals = ThreadPoolExecutor(1, "checkpoint-removal")  # Off the path of the query.
        self.clear()

    @contextmanager
    def current(self) -> Iterator[Checkpoint]:
        """A checkpoint that has every commit acknowledged before this call."""
        needed = self._store.head
        with self._lock:
            if self._newest is None or self._newest.commit < needed:
                self._newest = self._make()
            checkpoint = self._newest
            self._users[checkpoint] += 1
        try:
            yield checkpoint
        finally:
            with self._lock:
                self._users[checkpoint] -= 1
                for unused in [
                    old for old, users in self._users.items() if not users and old != self._newest
                ]:
                    del self._users[unused]
                    self._removals.submit(shutil.rmtree, unused.folder, ignore_errors=True)

    def clear(self) -> None:
        with self._lock:
            self._newest = None
            shutil.rmtree(self._folder, ignore_errors=True)

    def _make(self) -> Checkpoint:
        commit, folder = self._store.head, self._folder / uuid4().hex
        try:
            self._folder.mkdir(exist_ok=True)
            self._store.handle.link_into(folder)
        except (OSError, RuntimeError) as error:  # The second, if a full disk has left the store read-only.
            raise StoreError(
                f"no checkpoint could be made: {error}", "Free some disk space.", folder
            ) from None
        return Checkpoint(folder, commit, tuple(self._store.graphs()))
