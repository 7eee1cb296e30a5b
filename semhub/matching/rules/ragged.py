"""Columns of lists as flat arrays, so that NumPy can compare any number of values per record."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from semhub.model.arrays import Hashes, Mask, ranges

Positions = NDArray[np.intp]


@dataclass(frozen=True)
class Ragged:
    """The values of all rows, end to end, and how many of them each row has."""

    values: pl.Series
    lengths: Positions

    @classmethod
    def of(cls, lists: pl.Series) -> Ragged:
        # Arrow hands over its buffers in a fifth of the time that Polars takes to plan an `explode`.
        arrow = lists.rechunk().to_arrow(compat_level=pl.CompatLevel.newest())
        offsets = pl.Series(arrow.offsets).to_numpy()
        return cls(pl.Series(arrow.flatten()), offsets[1:] - offsets[:-1])

    @classmethod
    def grouped(cls, values: pl.Series, rows: Positions, height: int) -> Ragged:
        """From the row of each value. `rows` ascend."""
        return cls(values, np.bincount(rows, minlength=height))

    @cached_property
    def starts(self) -> Positions:
        starts: Positions = self.lengths.cumsum() - self.lengths
        return starts

    @cached_property
    def rows(self) -> Positions:
        return np.arange(len(self.lengths)).repeat(self.lengths)

    @cached_property
    def longest(self) -> int:
        return int(self.lengths.max(initial=0))

    @cached_property
    def numbers(self) -> Hashes:
        """The values themselves if they are numbers, and else their hashes."""
        return hashes(self.values) if self.values.dtype == pl.String else self.values.to_numpy()

    def at(self, row: int) -> pl.Series:
        return self.values.slice(int(self.starts[row]), int(self.lengths[row]))

    def keeping(self, keep: Mask) -> Ragged:
        if keep.all():
            return self
        return Ragged.grouped(self.values.filter(pl.Series(keep)), self.rows[keep], len(self.lengths))

    def to_lists(self) -> pl.Series:
        from pyarrow import LargeListArray

        offsets = pl.Series(np.concatenate(([0], self.lengths.cumsum())), dtype=pl.Int64)
        return pl.Series(LargeListArray.from_arrays(offsets.to_arrow(), self.values.rechunk().to_arrow()))


@dataclass(frozen=True, slots=True)
class ValuePairs:
    """Pairs of positions in two `Ragged`s, each with the number of the pair of rows that it came from."""

    pair: Positions
    left: Positions
    right: Positions

    def keeping(self, keep: Mask) -> ValuePairs:
        places = keep.nonzero()[0]
        return ValuePairs(self.pair[places], self.left[places], self.right[places])


def cross(left: Ragged, right: Ragged, left_rows: Positions, right_rows: Positions) -> ValuePairs:
    """For each pair of rows, every value of the left with every value of the right."""
    if left.longest <= 1 and right.longest <= 1:
        pair = (left.lengths[left_rows] & right.lengths[right_rows]).nonzero()[0]
        return ValuePairs(pair, left.starts[left_rows[pair]], right.starts[right_rows[pair]])
    pair, ours = expanded(left.starts[left_rows], left.lengths[left_rows])
    owners, theirs = expanded(right.starts[right_rows[pair]], right.lengths[right_rows[pair]])
    return ValuePairs(pair[owners], ours[owners], theirs)


def expanded(starts: Positions, lengths: Positions) -> tuple[Positions, Positions]:
    """The positions of these ranges, end to end, each after the number of its range."""
    return np.arange(len(lengths)).repeat(lengths), ranges(starts, lengths).astype(np.intp, copy=False)


def hashes(texts: pl.Series) -> Hashes:
    return texts.hash().to_numpy()


def mix(left: Hashes, right: Hashes) -> Hashes:
    """One hash for each ordered pair."""
    mixed: Hashes = (left ^ (left >> np.uint64(31))) * np.uint64(0x9E3779B97F4A7C15) + right
    mixed ^= mixed >> np.uint64(29)
    mixed *= np.uint64(0xBF58476D1CE4E5B9)
    return mixed


class Features:
    """A frame of features for the length of one call. A column is flattened when it is first used."""

    def __init__(self, frame: pl.DataFrame) -> None:
        self.frame = frame
        self._flattened: dict[str, Ragged] = {}

    def __getitem__(self, column: str) -> Ragged:
        if column not in self._flattened:
            self._flattened[column] = Ragged.of(self.frame.get_column(column))
        return self._flattened[column]
