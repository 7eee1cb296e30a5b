"""How much two texts overlap, by the weight of the trigrams that they share."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from semhub.matching.learned.features import Values
from semhub.matching.learned.sketches import TRIGRAMS
from semhub.model.arrays import Integers, Mask, Rows, Scores, among

_LEFTS = 256
_HELD = 0.6
"""A text that holds this share of a value holds the value, give or take a slip."""


def overlap(values: Values, left: Rows, right: Rows) -> Scores:
    """From 0 to 1, for pairs that have both values."""
    lists = values.column("trigrams")
    lengths = (values.at("length", rows).astype(np.float64) for rows in (left, right))
    return _scaled(_shared(lists, lists, left, right), *lengths)


def strayed(values: Values, host: Values, left: Rows, right: Rows) -> tuple[Integers, Rows, Scores]:
    """The pairs in which one record lacks the value and has the other's within its `host` field instead.

    With the row that has the value, and the share of it that was found.
    """
    ours, theirs = (values.at("hash", rows) != 0 for rows in (left, right))
    owners, others = np.where(ours, left, right), np.where(ours, right, left)
    places = np.flatnonzero((ours != theirs) & (host.at("hash", others) != 0))
    owners, others = owners[places], others[places]
    shared = _shared(values.column("trigrams"), host.column("trigrams"), owners, others)
    shares = shared / values.at("length", owners).astype(np.float64) ** 2
    held = shares >= _HELD
    return places[held], owners[held], shares[held]


def overlap_without(host: Values, strays: Sequence[Values], left: Rows, right: Rows) -> Scores:
    """The overlap, once any value of another field that strayed into one of the texts is taken out of it."""
    found = overlap(host, left, right)
    moves = [(stray, *strayed(stray, host, left, right)[:2]) for stray in strays]
    places = np.unique(np.concatenate([np.empty(0, np.intp), *(at for _, at, _ in moves)]))
    if not len(places):
        return found
    moved = [
        _Flat.of(stray.column("trigrams"), owners, places.searchsorted(at)).keys
        for stray, at, owners in moves
    ]
    removed = np.sort(np.concatenate(moved))
    ours, theirs = (
        _Flat.of(host.column("trigrams"), rows[places], np.arange(len(places))) for rows in (left, right)
    )
    ours_kept, theirs_kept = ~among(ours.keys, removed), ~among(theirs.keys, removed)
    shared = ours.sums(ours_kept & among(ours.keys, theirs.keys))
    rest = _scaled(shared, np.sqrt(ours.sums(ours_kept)).clip(1), np.sqrt(theirs.sums(theirs_kept)).clip(1))
    # Where nothing is left, as of a song named for its album, the whole texts have to do.
    found[places] = np.where(
        np.minimum(ours.sums(ours_kept), theirs.sums(theirs_kept)) > 0, rest, found[places]
    )
    return found


@dataclass(frozen=True, slots=True)
class _Flat:
    """The trigrams of some values, none of them empty, end to end."""

    keys: NDArray[np.int64]
    """Each trigram's number, within a range that its value's slot has to itself."""
    weights: NDArray[np.uint8]
    starts: Integers

    @classmethod
    def of(cls, lists: pl.Series, rows: Rows, slots: Integers) -> "_Flat":
        chosen = lists.gather(rows)
        sizes, flat = (
            chosen.list.len().to_numpy().astype(np.int64),
            chosen.explode(empty_as_null=False).to_numpy(),
        )
        keys = np.repeat(slots.astype(np.int64) * TRIGRAMS, sizes)
        keys |= flat >> np.uint32(8)
        return cls(keys, flat.astype(np.uint8), np.cumsum(sizes) - sizes)

    def sums(self, counted: Mask) -> Scores:
        return np.add.reduceat(np.square(self.weights * counted, dtype=np.float64), self.starts)


def _scaled(shared: Scores, ours: Scores, theirs: Scores) -> Scores:
    """The cosine, moved halfway towards how much of the shorter text the longer holds.

    One source often says more than another, and extra words are weaker evidence than different ones.
    """
    shorter = np.minimum(ours, theirs)
    return np.asarray(shared / (shorter * np.sqrt(shorter * np.maximum(ours, theirs))))


def _shared(ours: pl.Series, theirs: pl.Series, left: Rows, right: Rows) -> Scores:
    """The squared weights of the trigrams of each left value that the right one has too.

    A few left values at a time are spread over a table, in which the right ones look their trigrams up.
    """
    order = np.argsort(left)
    lefts, firsts, counts = np.unique(left[order], return_index=True, return_counts=True)
    table = np.zeros(min(len(lefts), _LEFTS) * TRIGRAMS, np.uint8)
    products = np.empty(len(left))
    for start in range(0, len(lefts), _LEFTS):
        batch = counts[start : start + _LEFTS]
        pairs, slots = order[firsts[start] : firsts[start] + batch.sum()], np.arange(len(batch))
        spread = _Flat.of(ours, lefts[start : start + _LEFTS], slots)
        sought = _Flat.of(theirs, right[pairs], np.repeat(slots, batch))
        table[spread.keys] = spread.weights
        products[pairs] = np.add.reduceat(np.square(table.take(sought.keys), dtype=np.uint32), sought.starts)
        table[spread.keys] = 0
    return products
