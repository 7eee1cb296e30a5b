"""Checks by Double Metaphone. A value's two keys are held in one number, the primary in its low half."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from zlib import crc32

import numpy as np
import polars as pl
from numpy.typing import NDArray

from semhub.matching.comparators import edit_distance, sounds
from semhub.matching.rules.checks import Check, RowKeys, identical
from semhub.matching.rules.ragged import Features, Positions, Ragged, ValuePairs, hashes
from semhub.model.arrays import Hashes, Mask, among
from semhub.model.match_options import SoundAlike

Codes = NDArray[np.uint32]

_DIGITS_AS_LETTERS = str.maketrans("0123456789", "abcdfghlmn")
_BEFORE_LETTER = np.array([0, 0xFF, 0xFFFF, 0xFFFFFF], dtype=np.uint32)
_NEAR_FROM = 100
_ANY_SPELLING_FROM = 50


def sound_code(value: str) -> int:
    """A byte to a letter, so that keys can be edited in bulk. Zero is no sound, which agrees with nothing."""
    primary, alternate = (int.from_bytes(key.encode()[:4], "little") for key in sounds(value))
    return primary | alternate << 32


def signature_code(value: str) -> int:
    """Digits count as letters. Four letters would make most numbers alike, so those keep the whole key."""
    spelt = value.translate(_DIGITS_AS_LETTERS)
    primary, alternate = (
        crc32((key or value).encode()) for key in sounds(spelt, 4 if spelt == value else None)
    )
    return primary | alternate << 32


class _Coded(Check):
    code: Callable[[str], int]

    def __post_init__(self) -> None:
        self.term.codes[self._column] = self.code

    @property
    def _column(self) -> str:
        return f"{self.term.column}:{self.code.__name__}"

    def _codes(self, features: Features) -> Codes:
        """A row per value: its primary and its alternate key."""
        return np.ascontiguousarray(features[self._column].numbers).view(np.uint32).reshape(-1, 2)

    def _row_keys(self, features: Features, codes: Codes) -> RowKeys:
        """Each value's primary key, and its alternate where that differs."""
        keep = np.ones(codes.size, np.bool_)
        keep[1::2] = codes[:, 0] != codes[:, 1]
        places = keep.nonzero()[0]
        return features[self.term.column].rows[places >> 1], codes.ravel()[places].astype(np.uint64)


@dataclass(frozen=True, eq=False)
class SignatureCheck(_Coded):
    """What `fuzzyMatch` asks of each rule's values."""

    code = staticmethod(signature_code)

    def matches(self, features: Features, probes: Positions, candidates: Positions) -> ValuePairs:
        _, pairs = self._all_pairs(features, probes, candidates)
        codes = self._codes(features)
        return pairs.keeping(_share(codes[pairs.left], codes[pairs.right]))

    def keys(self, features: Features) -> RowKeys:
        return self._row_keys(features, self._codes(features))


@dataclass(frozen=True, eq=False)
class SoundCheck(_Coded):
    """Equal keys agree. Below a distance of 50 the spellings must also be within an edit per 20."""

    comparison: SoundAlike
    dictionary: frozenset[str] | None
    """The values that can be found, or None for all."""

    code = staticmethod(sound_code)

    @property
    def symmetric(self) -> bool:
        return self.dictionary is None

    def matches(self, features: Features, probes: Positions, candidates: Positions) -> ValuePairs:
        values, pairs = self._all_pairs(features, probes, candidates)
        if self.dictionary is not None:
            pairs = pairs.keeping(among(values.numbers[pairs.right], self._words))
        same = identical(values, pairs)
        agree = same & self.comparison.scores_identical
        if not same.all():
            agree[~same] = self._sound_alike(values, self._codes(features), pairs.keeping(~same))
        return pairs.keeping(agree)

    def keys(self, features: Features) -> RowKeys:
        values, codes = features[self.term.column], self._codes(features)
        # What has no sound still agrees with itself.
        codes = np.where(codes == 0, values.numbers.astype(np.uint32)[:, None], codes)
        return self._row_keys(features, codes)

    def _sound_alike(self, values: Ragged, codes: Codes, pairs: ValuePairs) -> Mask:
        left, right = codes.take(pairs.left, axis=0), codes.take(pairs.right, axis=0)
        agree: Mask = _share(left, right) & (left[:, 0] != 0)
        if self.comparison.distance < _ANY_SPELLING_FROM:
            agree[agree] = _edits(values, pairs.keeping(agree)) <= np.ceil(self.comparison.distance / 20)
        return agree

    @cached_property
    def _words(self) -> Hashes:
        return np.sort(hashes(pl.Series(list(self.dictionary or ()), dtype=pl.String)))


class NearSoundCheck(SoundCheck):
    """From a distance of 100, keys one edit apart agree too, if the spellings are within an edit per 50."""

    fan_out = 6

    @cached_property
    def narrowed(self) -> Check:
        return SoundCheck(self.term, replace(self.comparison, distance=_ANY_SPELLING_FROM), self.dictionary)

    def keys(self, features: Features) -> RowKeys:
        # Keys one edit apart are equal once either, or each, has lost a letter.
        rows, whole = super().keys(features)
        # A key of under four letters is among its own shortenings, and a longer one need not be.
        return rows.repeat(4), _shortened(whole.astype(np.uint32)).T.ravel().astype(np.uint64)

    def _sound_alike(self, values: Ragged, codes: Codes, pairs: ValuePairs) -> Mask:
        agree = super()._sound_alike(values, codes, pairs)
        left, right = codes.take(pairs.left, axis=0), codes.take(pairs.right, axis=0)
        near = ~agree & (left[:, 0] != 0) & (right[:, 0] != 0)
        if near.any():
            near &= _one_edit_apart(left, right)
            agree[near] = _edits(values, pairs.keeping(near)) <= self.comparison.distance // 50
        return agree


def sound_check_type(comparison: SoundAlike) -> type[SoundCheck]:
    return NearSoundCheck if comparison.distance >= _NEAR_FROM else SoundCheck


def _edits(values: Ragged, pairs: ValuePairs) -> NDArray[np.float64]:
    if not len(pairs.pair):
        return np.empty(0)
    return edit_distance(values.values[pairs.left], values.values[pairs.right])


def _share(left: Codes, right: Codes) -> Mask:
    (primary, alternate), (other, another) = left.T, right.T
    shared: Mask = (primary == other) | (primary == another) | (alternate == other) | (alternate == another)
    return shared


def _shortened(keys: Codes) -> Codes:
    """The keys without their first, second, third and fourth letter, along a new first axis."""
    before = _BEFORE_LETTER.reshape(-1, *[1] * keys.ndim)
    shortened: Codes = (keys & before) | ((keys >> np.uint32(8)) & ~before)
    return shortened


def _one_edit_apart(left: Codes, right: Codes) -> Mask:
    # Pairs lie along the last axis, since NumPy is slow on short rows.
    ours, theirs = left.T.copy()[:, None], right.T.copy()[None]
    our_rest, their_rest = _shortened(ours), _shortened(theirs)
    edited = (our_rest == their_rest) | (our_rest == theirs) | (their_rest == ours)
    return np.asarray(edited.any(axis=(0, 1, 2)))
