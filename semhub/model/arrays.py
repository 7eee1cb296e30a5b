"""The kinds of array that the engines pass around, and runs, ranges and pairs of sorted numbers."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.uint32]
Integers = NDArray[np.integer[Any]]
Hashes = NDArray[np.uint64]
Scores = NDArray[np.float64]
Mask = NDArray[np.bool_]
Scalar = TypeVar("Scalar", bound=np.generic)

NO_ROWS: Rows = np.empty(0, np.uint32)
_DENSE = 64
"""A table of this many slots for each value sought is filled faster than a binary search finds them."""


def firsts(column: NDArray[Any], *others: NDArray[Any]) -> Mask:
    """Where each run of rows that are equal in all these columns begins."""
    begins = np.ones(len(column), np.bool_)
    np.not_equal(column[1:], column[:-1], out=begins[1:])
    for other in others:
        begins[1:] |= other[1:] != other[:-1]
    return begins


def runs(ordered: NDArray[Any]) -> tuple[Integers, Integers]:
    """The start and the length of each run of equal values."""
    bounds = np.append(firsts(ordered), True).nonzero()[0]
    return bounds[:-1], bounds[1:] - bounds[:-1]


def run_starts(ordered: NDArray[Any]) -> Integers:
    """For each value, where its run begins."""
    starts: Integers = np.maximum.accumulate(np.arange(len(ordered)) * firsts(ordered))
    return starts


def distinct(values: NDArray[Scalar]) -> NDArray[Scalar]:
    """In order. On integers this is several times as fast as `np.unique`, which hashes."""
    ordered = np.sort(values)
    return ordered[firsts(ordered)]


def ranges(starts: Integers, lengths: Integers) -> Integers:
    """The ranges that begin at `starts`, end to end."""
    places: Integers = (starts - (lengths.cumsum(dtype=np.int64) - lengths)).repeat(lengths)
    places += np.arange(len(places))
    return places


def pack(high: Integers, low: Integers) -> NDArray[np.uint64]:
    """Two 32-bit numbers as one, so that a plain sort orders by both."""
    packed = high.astype(np.uint64)
    packed <<= np.uint64(32)
    packed |= low.astype(np.uint32, copy=False)
    return packed


def unpack(packed: NDArray[np.uint64]) -> tuple[Rows, Rows]:
    return (packed >> np.uint64(32)).astype(np.uint32), packed.astype(np.uint32)


def places_in(values: Integers, ordered: Integers) -> Integers:
    """The place of each value in a sorted array that is not empty. A value that it lacks gets any place."""
    if ordered[-1] > _DENSE * len(values):
        return np.minimum(ordered.searchsorted(values), len(ordered) - 1)
    table = np.zeros(int(ordered[-1]) + 1, np.uint32)
    table[ordered] = np.arange(len(ordered), dtype=np.uint32)
    places: Integers = table[np.minimum(values, ordered[-1])]
    return places


def renumber(left: Rows, right: Rows) -> tuple[Rows, Rows, Rows]:
    """The distinct rows of some pairs, ascending, and the pairs as places among those."""
    ends = np.concatenate([left, right])
    rows = distinct(ends)
    places = places_in(ends, rows).astype(np.uint32, copy=False) if len(rows) else rows
    return rows, places[: len(left)], places[len(left) :]


def among(values: Integers, ordered: Integers) -> Mask:
    """Which of `values` a sorted array holds."""
    if not len(ordered) or not len(values):
        return np.zeros(len(values), np.bool_)
    held: Mask = ordered[places_in(values, ordered)] == values
    return held
