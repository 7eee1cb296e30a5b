"""Reads of rows, each the cheapest way: by key, by a scan, or from the shelf's copy."""

from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing
from itertools import islice

import orjson
import polars as pl

from semhub.store.copies import Copies, packed
from semhub.store.handle import Handle
from semhub.store.quad_reader import MANY, SCANNED_PER_LOOKUP, QuadReader, Texts, in_slices
from semhub.store.shelves import Shelf
from semhub.store.vocabulary import BASE, COMMIT

_SCAN_ROWS = 5_000
_COPIED_PER_LOOKUP = 60
"""As measured: a lookup costs what reading this many rows of a copy does."""


def among(column: str, values: Texts) -> pl.Expr:
    return pl.col(column).is_in(pl.Series(values, dtype=pl.String).implode())


def changed_predicate(shelf: Shelf) -> str:
    return f"{BASE}changed:{shelf.name}"


class Reader(QuadReader):
    def __init__(self, handle: Handle) -> None:
        super().__init__(handle)
        self.copies = Copies(handle)
        self.head = 0
        """The number of the last commit."""

    def rows(self, shelf: Shelf, keys: Texts | None = None) -> pl.DataFrame:
        """The rows with these keys, or all of them, in no particular order."""
        if keys is None:
            return self.rows_where(shelf, pl.lit(True))
        found = self.rows_if_cheaper(shelf, lambda: among("key", keys), len(keys))
        return self._looked_up(shelf, keys) if found is None else found

    def rows_in_order(self, shelf: Shelf, keys: Sequence[str]) -> pl.DataFrame:
        """The rows with these keys, in the order asked."""
        return pl.DataFrame({"key": keys}).join(self.rows(shelf, keys), on="key", maintain_order="left")

    def rows_where(self, shelf: Shelf, wanted: pl.Expr) -> pl.DataFrame:
        found = self._copied(shelf, wanted)
        return self._scanned(shelf, wanted) if found is None else found

    def rows_if_cheaper(self, shelf: Shelf, test: Callable[[], pl.Expr], lookups: int) -> pl.DataFrame | None:
        """The rows that pass the test, unless finding them would take longer than so many lookups."""
        if lookups < MANY:  # Building the test would be a good part of their cost.
            return None
        found = self._copied(shelf, wanted := test(), lookups)
        if found is None and self.scan_is_cheaper(shelf.predicate, lookups):
            return self._scanned(shelf, wanted)
        return found

    def some_rows(self, shelf: Shelf, wanted: pl.Expr, count: int) -> pl.DataFrame:
        """At least `count` of the wanted rows, if there are so many. It reads no further than it must."""
        found = shelf.rows()
        with closing(self._scan(shelf, MANY)) as batches:
            while found.height < count and (rows := next(batches, None)) is not None:
                found = pl.concat([found, rows.filter(wanted)])
        return found

    def content(self, shelf: Shelf, key: str) -> str | None:
        found = self.literals([shelf.subject(key)], shelf.predicate)
        return found[0].partition("\n")[2] if found else None

    def changed(self, shelf: Shelf, since: int, until: int) -> list[str]:
        """The keys written or removed by the commits after `since`, up to and with `until`."""
        return self._changed_by(shelf, range(since + 1, until + 1))

    def _changed_by(self, shelf: Shelf, commits: Iterable[int]) -> list[str]:
        lists = self.literals((f"{COMMIT}{number}" for number in commits), changed_predicate(shelf))
        return list(dict.fromkeys(key for text in lists for key in orjson.loads(text)))

    def _looked_up(self, shelf: Shelf, keys: Texts) -> pl.DataFrame:
        def read(some: Sequence[str]) -> pl.DataFrame:
            return shelf.decode(
                pl.Series(self.literals(map(shelf.subject, some), shelf.predicate), dtype=pl.String)
            )

        found = in_slices(read, list(keys))
        return pl.concat(found, rechunk=True) if len(found) > 1 else found[0]

    def _copied(self, shelf: Shelf, wanted: pl.Expr, lookups: int | None = None) -> pl.DataFrame | None:
        """None unless the shelf's copy gives them sooner than a scan would, and than so many lookups."""
        if not shelf.copied or not (copy := self.copies.of(shelf, self.head)):
            return None
        spare = min(lookups or copy.rows, copy.rows // SCANNED_PER_LOOKUP)
        spare -= copy.rows // _COPIED_PER_LOOKUP + copy.gaps
        if spare <= 0:
            return None
        outdated = pl.DataFrame({"key": self._changed_by(shelf, copy.lacking())}, {"key": pl.String})
        outdated = outdated.filter(wanted) if wanted.meta.root_names() == ["key"] else outdated
        if outdated.height > spare or (found := copy.rows_where(wanted)) is None:
            return None
        kept = pl.concat([shelf.rows(), *found]).filter(~among("key", outdated["key"]))
        return pl.concat([kept, self._looked_up(shelf, outdated["key"]).filter(wanted)], rechunk=True)

    def _scanned(self, shelf: Shelf, wanted: pl.Expr) -> pl.DataFrame:
        """It leaves a new copy of a large shelf behind."""
        found, count, head = [], 0, self.head
        batches: list[bytes] = []
        with self.handle.borrowed():  # Or an erasure could replace the store before the copy is written.
            for rows in self._scan(shelf, _SCAN_ROWS):
                found.append(rows.filter(wanted))
                if shelf.copied and (batches or rows.height >= MANY):
                    batches.append(packed(landed := rows.filter(pl.col("commit") <= head)))
                    count += landed.height
            if batches:
                self.copies.set_base(shelf, head, count, batches)
        return pl.concat(found)

    def _scan(self, shelf: Shelf, batch: int) -> Generator[pl.DataFrame, None, None]:
        """The caller drains or closes it."""
        yield shelf.rows()
        found = self.every_literal(shelf.predicate)
        try:
            while literals := list(islice(found, batch)):
                yield shelf.decode(pl.Series(literals, dtype=pl.String))
        finally:
            del found
