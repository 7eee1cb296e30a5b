"""Checks: what a rule asks of two values, and the keys that any two agreeing values share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
import polars as pl

from semhub.matching import comparators
from semhub.matching.normalisers import map_distinct
from semhub.matching.rules.ragged import Features, Positions, Ragged, ValuePairs, cross, expanded, hashes, mix
from semhub.matching.rules.terms import Term
from semhub.model.arrays import Hashes, Mask, among
from semhub.model.match_options import Measure

RowKeys = tuple[Positions, Hashes]
"""Keys, and the row that has each."""

_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Check(ABC):
    term: Term

    fan_out: ClassVar[int] = 1
    """About how many keys a value has. Those with more also take longer to compare."""
    approximate: ClassVar[bool] = False
    """Whether values can agree without sharing a key."""

    @property
    def symmetric(self) -> bool:
        return True

    @property
    def narrowed(self) -> Check:
        """A check with fewer and rarer keys, which find most of what this one does."""
        return self

    @abstractmethod
    def matches(self, features: Features, probes: Positions, candidates: Positions) -> ValuePairs:
        """The pairs of values that agree."""

    @abstractmethod
    def keys(self, features: Features) -> RowKeys: ...

    def _all_pairs(
        self, features: Features, probes: Positions, candidates: Positions
    ) -> tuple[Ragged, ValuePairs]:
        values = features[self.term.column]
        return values, cross(values, values, probes, candidates)


def identical(values: Ragged, pairs: ValuePairs) -> Mask:
    same: Mask = values.numbers[pairs.left] == values.numbers[pairs.right]
    return same


def pooled(*keys: RowKeys) -> RowKeys:
    return np.concatenate([rows for rows, _ in keys]), np.concatenate([found for _, found in keys])


class ExactCheck(Check):
    def matches(self, features: Features, probes: Positions, candidates: Positions) -> ValuePairs:
        values, pairs = self._all_pairs(features, probes, candidates)
        return pairs.keeping(identical(values, pairs))

    def keys(self, features: Features) -> RowKeys:
        values = features[self.term.column]
        return values.rows, values.numbers


@dataclass(frozen=True, eq=False)
class ZipCheck(Check):
    """Five digits agree with any longer code that starts with them."""

    scores_identical: bool
    origin: int | None
    """The form that the probe must have, 5 or 9."""

    @property
    def symmetric(self) -> bool:
        return self.origin is None

    def matches(self, features: Features, probes: Positions, candidates: Positions) -> ValuePairs:
        values, pairs = self._all_pairs(features, probes, candidates)
        areas = self._areas(values)
        pairs = pairs.keeping(areas[pairs.left] == areas[pairs.right])
        short = areas == values.numbers
        agree = short[pairs.left] != short[pairs.right]
        if self.scores_identical:
            agree |= identical(values, pairs)
        if self.origin:
            agree &= short[pairs.left] == (self.origin == 5)
        return pairs.keeping(agree)

    def keys(self, features: Features) -> RowKeys:
        values = features[self.term.column]
        return values.rows, self._areas(values)

    @staticmethod
    def _areas(values: Ragged) -> Hashes:
        return hashes(values.values.str.head(5))


@dataclass(frozen=True, eq=False)
class SynonymCheck(Check):
    """A headword finds itself and its synonyms. A value's keys are the headwords that find it."""

    synonyms: Mapping[str, Collection[str]]

    @property
    def symmetric(self) -> bool:
        return False

    def matches(self, features: Features, probes: Positions, candidates: Positions) -> ValuePairs:
        values, pairs = self._all_pairs(features, probes, candidates)
        return pairs.keeping(self._finds(values.numbers[pairs.left], values.numbers[pairs.right]))

    def keys(self, features: Features) -> RowKeys:
        values = features[self.term.column]
        headwords, found = self._entries
        first = np.searchsorted(found, values.numbers)
        position, entry = expanded(first, np.searchsorted(found, values.numbers, "right") - first)
        return values.rows[position], headwords[entry]

    def _finds(self, headwords: Hashes, values: Hashes) -> Mask:
        return among(mix(headwords, values), self._links)

    @cached_property
    def _entries(self) -> tuple[Hashes, Hashes]:
        """Each headword beside each value that it finds, in the order of the latter."""
        entries = [(head, word) for head, words in self.synonyms.items() for word in (head, *words)]
        headwords, found = (hashes(pl.Series([e[side] for e in entries], dtype=pl.String)) for side in (0, 1))
        order = found.argsort()
        return headwords[order], found[order]

    @cached_property
    def _links(self) -> Hashes:
        return np.sort(mix(*self._entries))


class NicknameCheck(SynonymCheck):
    """The same name, or a formal name and its nickname, either way round."""

    fan_out = 3

    @property
    def symmetric(self) -> bool:
        return True

    def keys(self, features: Features) -> RowKeys:
        values = features[self.term.column]
        return pooled(super().keys(features), (values.rows, values.numbers))

    def _finds(self, headwords: Hashes, values: Hashes) -> Mask:
        found: Mask = super()._finds(headwords, values) | super()._finds(values, headwords)
        found |= headwords == values
        return found


@dataclass(frozen=True, eq=False)
class SimilarCheck(Check):
    measure: Measure
    limit: float

    def matches(self, features: Features, probes: Positions, candidates: Positions) -> ValuePairs:
        values, pairs = self._all_pairs(features, probes, candidates)
        agree = identical(values, pairs)
        if not agree.all():
            others = pairs.keeping(~agree)
            compare = comparators.COMPARATORS[self.measure]
            excess = compare(values.values[others.left], values.values[others.right]) - self.limit
            agree[~agree] = (excess if self.measure.is_distance else -excess) <= _ROUNDING
        return pairs.keeping(agree)


class TokenCheck(SimilarCheck):
    fan_out = 3

    def keys(self, features: Features) -> RowKeys:
        values = features[self.term.column]
        words = Ragged.of(values.values.str.split(" "))
        return values.rows[words.rows], words.numbers


class RangeCheck(SimilarCheck):
    """Dates and numbers. Two within the limit lie in one bucket of that width, or in neighbours."""

    fan_out = 2

    def keys(self, features: Features) -> RowKeys:
        values = features[self.term.column]
        read = comparators.days if self.measure is Measure.DATE else comparators.numbers
        buckets = np.floor(read(values.values) / (self.limit * 1.001 + 2 * _ROUNDING))
        unread = np.isnan(buckets)
        return pooled(
            *((values.rows, np.where(unread, values.numbers, (buckets + n).view(np.uint64))) for n in (0, 1))
        )


class SpellingCheck(SimilarCheck):
    """Similar spellings mostly share their start, their end or their sound."""

    fan_out = 3
    approximate = True

    # How many characters of each end are a key, for which lengths. One slip spares one of the ends, and
    # the lengths overlap because a slip may add a character.
    _ENDS = ((3, 1, 9), (4, 9, 17), (8, 17, np.inf))

    def keys(self, features: Features) -> RowKeys:
        values = features[self.term.column]
        sounds = map_distinct(values.values, lambda v: comparators.sounds(v, None)[0] or v, pl.String())
        keys = [(values.rows, hashes(sounds))]
        lengths = values.values.str.len_chars().to_numpy()
        for size, shortest, longest in self._ENDS:
            if len(fit := np.flatnonzero((shortest <= lengths) & (lengths <= longest))):
                texts, rows = values.values[fit], values.rows[fit]
                keys += [(rows, hashes(texts.str.head(size))), (rows, ~hashes(texts.str.tail(size)))]
        return pooled(*keys)


SIMILAR_CHECKS: Mapping[Measure, type[SimilarCheck]] = {
    Measure.JARO_WINKLER: SpellingCheck,
    Measure.EDIT_DISTANCE: SpellingCheck,
    Measure.TOKEN_SET: TokenCheck,
    Measure.DATE: RangeCheck,
    Measure.NUMBER: RangeCheck,
}
