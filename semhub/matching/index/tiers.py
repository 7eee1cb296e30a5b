"""Immutable tables that grow by tiers: a large old one, and ever smaller recent ones.

A new tier is merged into the one before it only once it is comparable in size. So there are few tiers, adding
costs little more than what is added, and an old tier is saved once and then only mapped.
"""

from __future__ import annotations

import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from semhub.model.arrays import Integers, Rows, ranges

GROWTH = 8
SMALL = 1024
"""Copying a tier this small costs less than having one more tier to search."""

Array = NDArray[Any]
Content = TypeVar("Content")


@dataclass(frozen=True, slots=True)
class Tier(Generic[Content]):
    content: Content
    size: int
    name: str = field(default_factory=lambda: uuid.uuid4().hex)
    """Of its file, if it is ever saved."""


def _stacked(
    tiers: tuple[Tier[Content], ...], new: Tier[Content], merge: Callable[[Content, Content], Content]
) -> tuple[Tier[Content], ...]:
    while tiers and tiers[-1].size <= max(GROWTH * new.size, SMALL):
        new = Tier(merge(tiers[-1].content, new.content), tiers[-1].size + new.size)
        tiers = tiers[:-1]
    return (*tiers, new)


@dataclass(frozen=True, slots=True)
class Multimap:
    """Entries that are found by their first column. Each tier is sorted by it."""

    dtypes: tuple[type[np.generic], ...]
    tiers: tuple[Tier[Sequence[Array]], ...] = ()

    def __len__(self) -> int:
        return sum(tier.size for tier in self.tiers)

    def plus(self, *columns: Array) -> Multimap:
        if not len(columns[0]):
            return self
        first = columns[0]
        order = first.argsort() if (first[1:] < first[:-1]).any() else slice(None)
        typed = [
            column[order].astype(dtype, copy=False)
            for column, dtype in zip(columns, self.dtypes, strict=True)
        ]
        return Multimap(self.dtypes, _stacked(self.tiers, Tier(typed, len(first)), _merge_sorted))

    def count(self, wanted: Array) -> NDArray[np.int64]:
        counts = np.zeros(len(wanted), np.int64)
        for tier in self.tiers:
            counts += tier.content[0].searchsorted(wanted, "right") - tier.content[0].searchsorted(wanted)
        return counts

    def find(self, wanted: Array) -> list[Array]:
        """The entries of the wanted values, with the place in `wanted` for their first column."""
        found = []
        for tier in self.tiers:
            first, *others = tier.content
            starts = first.searchsorted(wanted)
            counts = first.searchsorted(wanted, "right") - starts
            if counts.any():
                entries = ranges(starts, counts)
                found.append([np.arange(len(wanted)).repeat(counts), *(column[entries] for column in others)])
        return _joined(found, (np.int64, *self.dtypes[1:]))

    def columns(self) -> list[Array]:
        return _joined([tier.content for tier in self.tiers], self.dtypes)


@dataclass(frozen=True, slots=True)
class Table:
    """Rows that are found by their number."""

    tiers: tuple[Tier[pl.DataFrame], ...] = ()

    def __len__(self) -> int:
        return sum(tier.size for tier in self.tiers)

    def plus(self, frame: pl.DataFrame) -> Table:
        if frame.is_empty():
            return self
        new = Tier(frame.rechunk(), frame.height)
        return Table(_stacked(self.tiers, new, lambda older, newer: older.vstack(newer).rechunk()))

    def take(self, rows: Rows) -> pl.DataFrame:
        """`rows` ascend, and the table is not empty."""
        first, *others = (frame[within] for frame, within in self._split(rows))
        for other in others:
            first = first.vstack(other)
        return first.rechunk() if others else first

    def column(self, name: str, rows: Rows) -> pl.Series:
        """The same for one column."""
        first, *others = (frame.get_column(name)[within] for frame, within in self._split(rows))
        for other in others:
            first.append(other)
        return first

    def _split(self, rows: Rows) -> Sequence[tuple[pl.DataFrame, Integers]]:
        parts, start, done = [], 0, 0
        for tier in self.tiers:
            end = int(rows.searchsorted(np.uint32(start + tier.size)))
            if end > done:
                parts.append((tier.content, rows[done:end] - np.uint32(start)))
            start, done = start + tier.size, end
        return parts or [(self.tiers[0].content, rows)]


def _merge_sorted(older: Sequence[Array], newer: Sequence[Array]) -> Sequence[Array]:
    places = older[0].searchsorted(newer[0]) + np.arange(len(newer[0]))
    rest = np.ones(len(older[0]) + len(places), np.bool_)
    rest[places] = False
    merged = [np.empty(len(rest), column.dtype) for column in older]
    for column, old, new in zip(merged, older, newer, strict=True):
        column[rest], column[places] = old, new
    return merged


def _joined(parts: Sequence[Sequence[Array]], dtypes: Sequence[type[np.generic]]) -> list[Array]:
    if len(parts) < 2:
        return list(parts[0]) if parts else [np.empty(0, dtype) for dtype in dtypes]
    return [np.concatenate(columns) for columns in zip(*parts, strict=True)]
