"""The whole store as N-Quads, which do not depend on Oxigraph's disk format, and back."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import IO, cast

import pyoxigraph
from pyoxigraph import RdfFormat

from semhub.store import generations
from semhub.store.handle import reporting_damage
from semhub.store.store import Store

_PIECE_BYTES = 16 * 2**20

Edit = Callable[[bytes], bytes]
"""From some whole lines of N-Quads to others."""


def write_n_quads(store: Store, target: IO[bytes]) -> None:
    with store.gate.reading(), store.handle.borrowed():
        store.handle.oxigraph.dump(target, RdfFormat.N_QUADS)


def write_checkpoint(folder: Path, target: IO[bytes], edit: Edit) -> None:
    """Holds up no writer, however long it takes."""
    with reporting_damage(folder):
        _dump(pyoxigraph.Store.read_only(str(folder)), target, edit)


def build(folder: Path, source: IO[bytes]) -> None:
    """A new store of these quads, on disk and closed."""
    built = pyoxigraph.Store(folder)
    try:
        built.bulk_load(source, RdfFormat.N_QUADS, lenient=True)
        built.flush()
    finally:
        del built  # A traceback would keep it open.


def rewrite(store: Store, edit: Edit) -> None:
    """Replaces the store with a copy of its live quads. The caller keeps other writers out; readers go on."""
    scratch = generations.partial(store.handle.folder)
    try:
        with (scratch / "quads.nq").open("w+b") as quads, reporting_damage(store.handle.folder):
            _dump(store.handle.oxigraph, quads, edit)
            quads.seek(0)
            build(scratch / "store", quads)
        with store.gate.writing():
            store.handle.move_to(scratch / "store")
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _dump(oxigraph: pyoxigraph.Store, target: IO[bytes], edit: Edit) -> None:
    lines = _Lines(target, edit)
    oxigraph.dump(cast(IO[bytes], lines), RdfFormat.N_QUADS)
    lines.flush()


class _Lines:
    """A stream that hands on whole lines, many at a time."""

    def __init__(self, target: IO[bytes], edit: Edit) -> None:
        self._target, self._edit, self._held = target, edit, bytearray()

    def write(self, data: bytes) -> int:
        self._held += data
        if len(self._held) > _PIECE_BYTES and b"\n" in data:
            self.flush()
        return len(data)

    def flush(self) -> None:
        if end := self._held.rfind(b"\n") + 1:
            self._target.write(self._edit(bytes(self._held[:end])))
            del self._held[:end]
