"""The store on disk: one writer, numbered commits, each on disk before it is acknowledged."""

from collections import deque
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import polars as pl
from pyoxigraph import RdfFormat

from semhub.model.errors import FREE_SPACE, StoreError
from semhub.store import formats
from semhub.store import vocabulary as v
from semhub.store.changes import Activity, Changes
from semhub.store.commit import commit_quads, n_quads, stored_quads, stored_rows, update_text
from semhub.store.gate import Gate
from semhub.store.handle import Handle, reporting_damage
from semhub.store.reader import Reader
from semhub.store.shelves import COMMITS, Shelf

_LOADERS = 2
_BULK_QUADS = 10_000  # Below this an update is quicker, and many small bulk loads stall the next one.
_BULK_BYTES = 2 << 20
_THREAD_QUADS = 1_000  # A smaller update is not worth a thread.
_FLUSH_QUADS = 100_000  # More than this in the log makes the next open slow.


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
        super().__init__(Handle(folder))
        self.gate = Gate()
        self.issued_ids = 0
        self._check_format()
        self._find_head()

    def commit(self, activity: Activity, chunks: Iterable[Changes]) -> None:
        """Writes each chunk as one commit, all or nothing. The caller keeps other writers out."""
        self._make_writable()
        writes: deque[_Write] = deque()
        number = self.head
        try:
            with reporting_damage(self.handle.folder), ThreadPoolExecutor(_LOADERS) as threads:
                for changes in chunks:
                    number += 1
                    self.issued_ids = max(self.issued_ids, changes.issued_ids)
                    new = commit_quads(changes, activity, number, self.issued_ids)
                    if changes.fresh and (new.height >= _BULK_QUADS or new.estimated_size() >= _BULK_BYTES):
                        self._start_load(threads, writes, number, n_quads(new), changes)
                    else:
                        self._start_update(threads, writes, number, changes, new)
                    del changes, new  # Or they would stay while the next are built.
                self._await(writes)
        except OSError as error:
            problem = f"the store could not be written: {error}"
            with self.gate.writing():
                self.handle.recover(fault := StoreError(problem, FREE_SPACE, self.handle.folder))
            raise fault from None
        finally:
            if self.head != number:
                self._find_head()

    def _make_writable(self) -> None:
        handle = self.handle
        if handle.is_worn:
            handle.renew()
        if handle.fault:
            with self.gate.writing():
                handle.recover(handle.fault)
        if handle.fault:
            raise handle.fault

    def _start_load(
        self, threads: Executor, writes: deque[_Write], number: int, text: bytes, changes: Changes
    ) -> None:
        # Only loads may overtake each other.
        self._await(writes, keep=0 if any(write.subjects for write in writes) else _LOADERS - 1)
        copied = {}
        for shelf in {part.shelf for part in changes.parts if part and part.shelf.copied}:
            if not self.holds(shelf.predicate):
                self.copies.set_base(shelf, self.head, 0)
            copied[shelf] = pl.concat(stored_rows(p, number) for p in changes.parts if p and p.shelf is shelf)
        writes.append(_Write(number, threads.submit(self._load, number, text, copied), set()))

    def _load(self, number: int, text: bytes, copied: Mapping[Shelf, pl.DataFrame]) -> None:
        self.handle.oxigraph.bulk_load(text, RdfFormat.N_QUADS, lenient=True)
        for shelf, rows in copied.items():
            self.copies.add_load(shelf, number, rows)

    def _start_update(
        self, threads: Executor, writes: deque[_Write], number: int, changes: Changes, new: pl.DataFrame
    ) -> None:
        """Reading what an update replaces takes as long as making it, so it goes on during earlier writes."""
        subjects = changes.subjects()
        if any(write.subjects & subjects for write in writes):
            self._await(writes)
        stored = stored_quads(self, changes)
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
            self.handle.oxigraph.update(text)
            self.handle.sync_logs()
            self.head = number
        self.handle.unflushed += size
        if self.handle.unflushed > _FLUSH_QUADS:
            self.handle.flush()

    def _check_format(self) -> None:
        found = formats.format_of(self)
        if found and found > v.FORMAT_VERSION:
            self.handle.close()
            raise formats.too_new(found, self.handle.folder)
        if not self.handle.fault:
            formats.upgrade(self, found)
        elif found != v.FORMAT_VERSION:
            raise self.handle.fault

    def _find_head(self) -> None:
        """Gallops to the last commit. A crash between parallel loads can leave one number unused."""

        def near(number: int) -> bool:
            return any(self.content(COMMITS, str(number + gap)) is not None for gap in range(_LOADERS))

        head, step = 0, 1
        while step:
            head, step = (head + step, step * 2) if near(head + step) else (head, step // 2)
        self.head = head
        self.issued_ids = self.rows(COMMITS, [str(head)])["issued_ids"][0] if head else 0
