"""Keeps Oxigraph open on a folder: through a full disk, piled-up flushes and a move to a rewritten copy."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import pyoxigraph

from semhub.durable import sync
from semhub.model.errors import InputError, StoreError
from semhub.store import generations
from semhub.store.gate import Gate

_FLUSHES_PER_OPENING = 6
_BYTES_PER_FLUSH = 32 << 20
"""A large store gets more flushes, since closing breaks off compactions, which take long there."""


class Handle:
    """Oxigraph has no close: it lets go of the folder with its last reference. So readers only borrow one."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.fault: StoreError | None = None
        """Why it is open for reading only."""
        self.unflushed = 0
        """How many quads only the log has."""
        self._logs: set[str] = set()
        self._flushes_left = 0
        self._borrowers = Gate()
        self._oxigraph: pyoxigraph.Store | None = None
        generations.settle(folder)
        self._open()

    @property
    def oxigraph(self) -> pyoxigraph.Store:
        """For the writer. Anyone else borrows it."""
        if self._oxigraph is None:
            raise InputError("this hub has been closed", "Open it again with Hub.open.")
        return self._oxigraph

    @property
    def is_open(self) -> bool:
        return self._oxigraph is not None

    @property
    def is_worn(self) -> bool:
        """Whether it should be renewed."""
        return self._flushes_left <= 0

    @contextmanager
    def borrowed(self) -> Iterator[None]:
        with self._borrowers.reading(), reporting_damage(self.folder):
            yield

    def bytes_on_disk(self, files: str = "*") -> int:
        size = 0
        for file in self.folder.glob(files):
            with suppress(FileNotFoundError):  # Compacted meanwhile.
                size += file.stat().st_size
        return size

    def sync_logs(self) -> None:
        """Oxigraph writes its log without syncing it."""
        logs = {name for name in os.listdir(self.folder) if name.endswith(".log")}  # noqa: PTH208
        for name in logs if logs == self._logs else [*logs, "."]:
            with suppress(FileNotFoundError):  # Flushed and removed meanwhile.
                sync(self.folder / name)
        self._logs = logs

    def flush(self) -> None:
        if self.unflushed:
            self.oxigraph.flush()
            self.unflushed = 0
            self._flushes_left -= 1

    def link_into(self, folder: Path) -> None:
        """A copy made of hard links. Oxigraph flushes first."""
        with self.borrowed():
            self.oxigraph.backup(folder)
            self._flushes_left -= 1

    def close(self) -> None:
        with suppress(OSError):  # Every commit is in the synced log; flushing only speeds up the next open.
            self.flush()
        self._oxigraph = None

    def renew(self) -> None:
        """Closes Oxigraph and opens it again, which is the only way to drop what its flushes leave behind.

        Its caches keep up to 160 MB of files that compaction has removed, and its manifest, which each checkpoint
        copies, lists all such files until it has 1 GB.
        """
        with self._borrowers.writing():
            self.close()
            self._open()

    def recover(self, fault: StoreError) -> None:
        """After one write has failed, Oxigraph refuses all others. Until it can be opened anew, reads go on."""
        with self._borrowers.writing():
            self._oxigraph = _for_reading(self.folder, fault)
            try:
                self._adopt(_opened(self.folder))
            except StoreError:
                self.fault, self.unflushed = StoreError(fault.problem, fault.fix, self.folder), 0

    def move_to(self, built: Path) -> None:
        """Goes on in a closed copy of the store, and removes the old files."""
        old, newest = self.folder, generations.promote(built, self.folder)
        try:
            with self._borrowers.writing():
                opened, self.folder = _opened(newest), newest
                self._adopt(opened)
        except BaseException:
            shutil.rmtree(newest)  # Or the next opening would prefer it, and lose the writes in between.
            raise
        shutil.rmtree(old)

    def _open(self) -> None:
        try:
            self._adopt(_opened(self.folder))
        except StoreError as fault:
            self._adopt(_for_reading(self.folder, fault), fault)

    def _adopt(self, oxigraph: pyoxigraph.Store, fault: StoreError | None = None) -> None:
        self._oxigraph, self.fault = oxigraph, fault
        self.unflushed, self._logs = 0, set()
        self._flushes_left = _FLUSHES_PER_OPENING + self.bytes_on_disk("*.sst") // _BYTES_PER_FLUSH


@contextmanager
def reporting_damage(folder: Path) -> Iterator[None]:
    """Oxigraph checks a block only when it reads it."""
    try:
        yield
    except RuntimeError as error:
        if not str(error).startswith("Corruption:"):
            raise
        raise StoreError(f"the store is damaged: {error}", "Restore a backup.", folder) from None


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
