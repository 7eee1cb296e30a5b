"""The store on disk: one writer, numbered commits, each on disk before it is acknowledged."""

import os
import shutil
from collections import deque
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pyoxigraph
from pyoxigraph import Literal, NamedNode, Quad, RdfFormat

from semhub.model.errors import StoreError
from semhub.store import generations
from semhub.store import vocabulary as v
from semhub.store.changes import Activity, Changes
from semhub.store.commit import commit_quads, n_quads, update_text
from semhub.store.durable import sync
from semhub.store.gate import Gate
from semhub.store.reader import Reader
from semhub.store.shelves import COMMITS

_LOADERS = 2
_BULK_QUADS = 10_000  # Below this an update is quicker, and many small bulk loads stall the next one.
_FLUSH_QUADS = 100_000  # More than this in the log makes the next open slow.
_FREE_SPACE = "Free some disk space, then repeat the command."


class Store(Reader):
    def __init__(self, folder: Path) -> None:
        """The caller keeps other processes out."""
        self.folder = folder
        generations.settle(folder)
        self._unwritable: StoreError | None = None
        try:
            super().__init__(_opened(folder))
        except StoreError as fault:
            super().__init__(_for_reading(folder, fault))
            self._unwritable = fault
        self.gate = Gate()
        self._logs: set[str] = set()
        self._unflushed = 0
        self.head = 0
        """The number of the last commit."""
        self._check_format()
        self._find_head()

    def commit(self, activity: Activity, chunks: Iterable[Changes]) -> None:
        """Writes each chunk as one commit, all or nothing. The caller keeps other writers out."""
        if self._unwritable and (fault := self._reopen(self._unwritable)):
            raise fault
        loads: deque[tuple[int, Future[None]]] = deque()
        number = self.head
        try:
            with ThreadPoolExecutor(_LOADERS) as loaders:
                for changes in chunks:
                    number += 1
                    self.issued_ids = max(self.issued_ids, changes.issued_ids)
                    new = commit_quads(changes, activity, number, self.issued_ids)
                    if changes.fresh and new.height >= _BULK_QUADS:
                        text = n_quads(new)
                        self._await(loads, keep=_LOADERS - 1)
                        loads.append((number, loaders.submit(self._bulk_load, text)))
                    else:
                        self._await(loads)
                        self._update(number, *update_text(self, changes, new))
                self._await(loads)
        except OSError as error:
            problem = f"the store could not be written: {error}"
            self._reopen(fault := StoreError(problem, _FREE_SPACE, self.folder))
            raise fault from None
        finally:
            if self.head != number:
                self._find_head()

    @property
    def is_open(self) -> bool:
        return hasattr(self, "oxigraph")

    def flush(self) -> None:
        if self._unflushed:
            self.oxigraph.flush()
            self._unflushed = 0

    def close(self) -> None:
        try:
            self.flush()
        except OSError:
            pass  # Every commit is in the synced log; flushing only speeds up the next open.
        finally:
            del self.oxigraph  # Oxigraph has no close: it lets go of the folder with its last reference.

    def move_to(self, built: Path) -> None:
        """Goes on in a closed copy of this store, and removes the old files."""
        old, newest = self.folder, generations.promote(built, self.folder)
        try:
            with self.gate.writing():
                self.oxigraph, self.folder = _opened(newest), newest
        except BaseException:
            shutil.rmtree(newest)  # Or the next opening would prefer it, and lose the writes in between.
            raise
        self._logs, self._unflushed = set(), 0
        shutil.rmtree(old)

    def _reopen(self, fault: StoreError) -> StoreError | None:
        """After one write has failed, Oxigraph refuses all others. Until it can be opened anew, reads go on."""
        with self.gate.writing():
            self.oxigraph = _for_reading(self.folder, fault)
            try:
                self.oxigraph, self._unwritable = _opened(self.folder), None
            except StoreError:
                self._unwritable = StoreError(fault.problem, fault.fix, self.folder)
        self._logs, self._unflushed = set(), 0
        return self._unwritable

    def _bulk_load(self, text: bytes) -> None:
        self.oxigraph.bulk_load(text, RdfFormat.N_QUADS, lenient=True)

    def _await(self, loads: deque[tuple[int, Future[None]]], keep: int = 0) -> None:
        while len(loads) > keep:
            number, load = loads.popleft()
            load.result()
            self.head = number

    def _update(self, number: int, text: str, size: int) -> None:
        with self.gate.writing():
            self.oxigraph.update(text)
            self._sync_logs()
            self.head = number
        self._unflushed += size
        if self._unflushed > _FLUSH_QUADS:
            self.flush()

    def _sync_logs(self) -> None:
        """Oxigraph writes its log without syncing it."""
        logs = {name for name in os.listdir(self.folder) if name.endswith(".log")}  # noqa: PTH208
        for name in logs if logs == self._logs else [*logs, "."]:
            with suppress(FileNotFoundError):  # Flushed and removed meanwhile.
                sync(self.folder / name)
        self._logs = logs

    def _check_format(self) -> None:
        store, predicate, graph = (
            NamedNode(f"{v.BASE}store"),
            NamedNode(v.FORMAT),
            NamedNode(v.PROVENANCE_GRAPH),
        )
        found = [int(quad.object.value) for quad in self.find(store, predicate, None, graph)]
        if not found and self._unwritable:
            raise self._unwritable
        if not found:
            self.oxigraph.add(Quad(store, predicate, Literal(v.FORMAT_VERSION), graph))
        elif max(found) > v.FORMAT_VERSION:
            del self.oxigraph
            raise too_new(max(found), self.folder)

    def _find_head(self) -> None:
        """Gallops to the last commit. A crash between parallel loads can leave one number unused."""

        def near(number: int) -> bool:
            return any(self.content(COMMITS, str(number + gap)) is not None for gap in range(_LOADERS))

        head, step = 0, 1
        while step:
            head, step = (head + step, step * 2) if near(head + step) else (head, step // 2)
        self.head = head
        self.issued_ids = self.rows(COMMITS, [str(head)])["issued_ids"][0] if head else 0


def too_new(format_: int, file: Path) -> StoreError:
    problem = f"it has format {format_}, and this release reads up to format {v.FORMAT_VERSION}"
    return StoreError(problem, "Upgrade semhub.", file)


def _opened(folder: Path) -> pyoxigraph.Store:
    for leftover in folder.glob("bulk-*.sst"):  # What a load that failed or was killed was writing.
        leftover.unlink()
    try:
        return pyoxigraph.Store(folder)
    except (OSError, RuntimeError) as error:  # The second is how Oxigraph reports corruption.
        fix = "If the disk is full, free some space. If the store is damaged, restore a backup."
        raise StoreError(f"the store cannot be opened: {error}", fix, folder) from None


def _for_reading(folder: Path, fault: StoreError) -> pyoxigraph.Store:
    try:
        return pyoxigraph.Store.read_only(str(folder))
    except (OSError, RuntimeError):
        raise fault from None
