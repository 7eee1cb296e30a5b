"""Copies of large shelves as Parquet, which gives a row in a sixtieth of the time that Oxigraph takes to look it up.

A shelf's copy is a base, with all its rows as of one commit, and a file for each bulk load after that. Any other
commit's rows must be read from Oxigraph, so any file may go missing. Each is a zip, for the sake of its checksums.
"""

import io
import re
import shutil
import zlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate, pairwise
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import polars as pl

from semhub.store.handle import Handle
from semhub.store.shelves import Shelf
from semhub.store.vocabulary import FORMAT_VERSION

_BASE, _LOAD = "base", "load"


@dataclass(frozen=True, order=True, slots=True)
class CopiedFile:
    commit: int
    rows: int
    path: Path

    def batches(self) -> list[bytes] | None:
        """None if the file is damaged, which is then removed."""
        try:
            with ZipFile(self.path) as archive:
                return [archive.read(name) for name in archive.namelist()]
        except (OSError, EOFError, ValueError, RuntimeError, BadZipFile, zlib.error):
            self.remove()
            return None

    def remove(self) -> None:
        with suppress(OSError):
            self.path.unlink()


@dataclass(frozen=True, slots=True)
class Copy:
    files: list[CopiedFile]
    """The base first."""
    head: int

    @property
    def rows(self) -> int:
        return sum(file.rows for file in self.files)

    @property
    def gaps(self) -> int:
        """How many commits it lacks."""
        return self.head - self.files[0].commit - len(self.files) + 1

    def lacking(self) -> Iterable[int]:
        return set(range(self.files[0].commit, self.head + 1)) - {file.commit for file in self.files}

    def rows_where(self, wanted: pl.Expr) -> list[pl.DataFrame] | None:
        """Of a copy that has rows. None if a file is damaged."""
        batches: list[bytes] = []
        for file in self.files:
            if (own := file.batches()) is None:
                return None
            batches += own
        # All are tested at once, since a test may build a set of its values each time that it runs.
        scans = list(map(pl.scan_parquet, batches))
        columns = {"key", *wanted.meta.root_names()}
        tested = pl.collect_all(scan.select(*columns) for scan in scans) if scans else []
        if sum(map(len, tested)) != self.rows:  # A zip's table of contents has no checksum.
            self.files[0].remove()
            return None
        keys = pl.concat(tested).select(pl.when(wanted).then("key")).to_series()
        ends = pairwise(accumulate(map(len, tested), initial=0))
        # Filtered as they are read, rows keep none of the others' text in memory.
        return pl.collect_all(
            scan if len(hits) == end - start else scan.filter(pl.col("key").is_in(hits.implode()))
            for scan, (start, end) in zip(scans, ends, strict=True)
            if len(hits := keys[start:end].drop_nulls())
        )


class Copies:
    """They are in the store's own folder, so that they go with it when it is erased or replaced."""

    def __init__(self, handle: Handle) -> None:
        self._handle = handle

    def of(self, shelf: Shelf, head: int) -> Copy | None:
        bases = [base for base in self._files(shelf, _BASE) if base.commit <= head]
        if not bases:
            return None
        return Copy(
            [bases[-1], *(f for f in self._files(shelf, _LOAD) if bases[-1].commit < f.commit <= head)], head
        )

    def add_load(self, shelf: Shelf, commit: int, rows: pl.DataFrame) -> None:
        """Once the commit is on disk, with all the rows that it gave this shelf."""
        self._write(shelf, _LOAD, commit, rows.height, [packed(rows)])

    def set_base(self, shelf: Shelf, commit: int, rows: int, batches: Iterable[bytes] = ()) -> None:
        outdated = [
            file for kind in (_BASE, _LOAD) for file in self._files(shelf, kind) if file.commit <= commit
        ]
        for file in outdated:
            file.remove()
        self._write(shelf, _BASE, commit, rows, batches)

    def clear(self) -> None:
        shutil.rmtree(self._handle.folder / "copies", ignore_errors=True)

    def _folder(self, shelf: Shelf) -> Path:
        return self._handle.folder / "copies" / str(FORMAT_VERSION) / shelf.name

    def _files(self, shelf: Shelf, kind: str) -> list[CopiedFile]:
        named = (
            (re.fullmatch(r"(\d+)-(\d+)", path.stem), path) for path in self._folder(shelf).glob(f"*.{kind}")
        )
        return sorted(CopiedFile(int(name[1]), int(name[2]), path) for name, path in named if name)

    def _write(self, shelf: Shelf, kind: str, commit: int, rows: int, batches: Iterable[bytes]) -> None:
        """A file that a crash cuts short has no table of contents, and so counts as damaged."""
        file = CopiedFile(commit, rows, self._folder(shelf) / f"{commit}-{rows}.{kind}")
        try:
            file.path.parent.mkdir(parents=True, exist_ok=True)
            with ZipFile(file.path, "x") as archive:
                for number, batch in enumerate(batches):
                    archive.writestr(f"{number}.parquet", batch)
        except OSError:
            file.remove()


def packed(rows: pl.DataFrame) -> bytes:
    rows.write_parquet(stream := io.BytesIO(), compression="lz4", statistics=False)
    return stream.getvalue()
