"""The store on disk: one writer, numbered commits, each on disk before it is acknowledged."""

import os
import shutil
from collections import deque
from collections.abc import Iterable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import polars as pl
import pyoxigraph
from pyoxigraph import RdfFormat

from semhub.model.errors import FREE_SPACE, StoreError
from semhub.store import formats, generations
from semhub.store import vocabulary as v
from semhub.store.changes import Activity, Changes
from semhub.store.commit import commit_quads, n_quads, stored_quads, update_text
from semhub.store.durable import sync
from semhub.store.gate import Gate
from semhub.store.reader import Reader
from semhub.store.shelves import COMMITS

_LOADERS = 2
_BULK_QUADS = 10_000  # Below this an update is quicker, and many small bulk loads stall the next one.
_THREAD_QUADS = 1_000  # A smaller update is not worth a thread.
_FLUSH_QUADS = 100_000  # More than this in the log makes the next open slow.
_FLUSHES_PER_OPENING = 24
"""And one more for each megabyte, since closing breaks off compactions, which take long in a large store."""


@dataclass(frozen=True, slots=True)
class _Write:
    """A commit on its way to the disk."""

    number: int
    done: Future[None]
    subjects: set[str]
    """Those that it replaces. A bulk load replaces none."""


class Store(Reader):
    def __init__(self, folder: Path) -> None:
        """The caller keeps other processes out."""
        self.folder = folder
        generations.settle(folder)
        self._unwritable: StoreError | None = None
        super().__init__(self._open())
        self.gate = Gate()
        self._logs: set[str] = set()
        self._unflushed = 0
        self.head = 0
        """The number of the last commit."""
        self.issued_ids = 0
        self._check_format()
        self._find_head()

    def commit(self, activity: Activity, chunks: Iterable[Changes]) -> None:
        """Writes each chunk as one commit, all or nothing. The caller keeps other writers out."""
        if self._flushes_left <= 0:
            self._renew()
        if self._unwritable and (fault := self._reopen(self._unwritable)):
            raise fault
        writes: deque[_Write] = deque()
        number = self.head
        try:
            with ThreadPoolExecutor(_LOADERS) as threads:
                for changes in chunks:
                    number += 1
                    self.issued_ids = max(self.issued_ids, changes.issued_ids)
                    new = commit_quads(changes, activity, number, self.issued_ids)
                    if changes.fresh and new.height >= _BULK_QUADS:
                        self._start_load(threads, writes, number, n_quads(new))
                    else:
                        self._start_update(threads, writes, number, changes.subjects(), new)
                self._await(writes)
        except OSError as error:
            problem = f"the store could not be written: {error}"
            self._reopen(fault := StoreError(problem, FREE_SPACE, self.folder))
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
            self._flushes_left -= 1

    def link_into(self, folder: Path) -> None:
        """A copy made of hard links. Oxigraph flushes first."""
        with self._handle.reading():
            self.oxigraph.backup(folder)
            self._flushes_left -= 1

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

    def _open(self) -> pyoxigraph.Store:
        """For reading only, if it cannot be written."""
        megabytes = sum(file.stat().st_size for file in self.folder.glob("*.sst")) >> 20
        self._flushes_left = _FLUSHES_PER_OPENING + megabytes
        try:
            return _opened(self.folder)
        except StoreError as fault:
            self._unwritable = fault
            return _for_reading(self.folder, fault)

    def _renew(self) -> None:
        """Closes Oxigraph and opens it again, which is the only way to drop what its flushes leave behind.

        Its caches keep up to 160 MB of files that compaction has removed, and its manifest, which each checkpoint
        copies, lists all such files until it has 1 GB.
        """
        with self.gate.writing(), self._handle.writing():
            self.close()
            self.oxigraph, self._logs = self._open(), set()

    def _reopen(self, fault: StoreError) -> StoreError | None:
        """After one write has failed, Oxigraph refuses all others. Until it can be opened anew, reads go on."""
        with self.gate.writing(), self._handle.writing():
            self.oxigraph = _for_reading(self.folder, fault)
            try:
                self.oxigraph, self._unwritable = _opened(self.folder), None
            except StoreError:
                self._unwritable = StoreError(fault.problem, fault.fix, self.folder)
        self._logs, self._unflushed = set(), 0
        return self._unwritable

    def _start_load(self, threads: Executor, writes: deque[_Write], number: int, text: bytes) -> None:
        # Only loads may overtake each other.
        self._await(writes, keep=0 if any(write.subjects for write in writes) else _LOADERS - 1)
        load = threads.submit(self.oxigraph.bulk_load, text, RdfFormat.N_QUADS, lenient=True)
        writes.append(_Write(number, load, set()))

    def _start_update(
        self, threads: Executor, writes: deque[_Write], number: int, subjects: set[str], new: pl.DataFrame
    ) -> None:
        """Reading what an update replaces takes as long as making it, so it goes on during earlier writes."""
        if any(write.subjects & subjects for write in writes):
            self._await(writes)
        stored = stored_quads(self, subjects)
        self._await(writes)
        text, size = update_text(self, subjects, stored, new)
        if size < _THREAD_QUADS:
            self._update(number, text, size)
        else:
            writes.append(_Write(number, threads.submit(self._update, number, text, size), subjects))

    def _await(self, writes: deque[_Write], keep: int = 0) -> None:
        while len(writes) > keep:
            write = writes.popleft()
            write.done.result()
            self.head = write.number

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
        found = formats.format_of(self)
        if found and found > v.FORMAT_VERSION:
            del self.oxigraph
            raise formats.too_new(found, self.folder)
        if not self._unwritable:
            formats.upgrade(self)
        elif found != v.FORMAT_VERSION:
            raise self._unwritable

    def _find_head(self) -> None:
        """Gallops to the last commit. A crash between parallel loads can leave one number unused."""

        def near(number: int) -> bool:
            return any(self.content(COMMITS, str(number + gap)) is not None for gap in range(_LOADERS))

        head, step = 0, 1
        while step:
            head, step = (head + step, step * 2) if near(head + step) else (head, step // 2)
        self.head = head
        self.issued_ids = self.rows(COMMITS, [str(head)])["issued_ids"][0] if head else 0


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
