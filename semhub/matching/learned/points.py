"""Grades to points."""

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np
import polars as pl
from numpy.typing import NDArray

from semhub.matching.learned.features import Values
from semhub.matching.learned.grading import Grades, levels_of_grades
from semhub.matching.learned.statistics import RARITY_STEPS
from semhub.model.arrays import Mask, Rows, Scores
from semhub.model.learned import (
    DIFFERENT,
    LEVELS,
    OVERLAPS,
    SAME,
    WORDY,
    Band,
    Context,
    LearnedField,
    Points,
    Role,
)

BANDS = tuple(Band)
SAME_BAND, ALIKE_BAND, DIFFERENT_BAND = range(len(BANDS))
Bands = NDArray[np.uint8]
"""Positions in `BANDS`, and one past the last where a value is missing."""

_WEAK_LEVELS = frozenset(
    {"same-year", "same-area", "same-street", "within-10%", "within-30%", *OVERLAPS[-3:], DIFFERENT}
)
_SPELT = frozenset({Role.GIVEN_NAME, Role.SURNAME, Role.NAME, Role.ADDRESS})
"""Of these a close value is nearly always the same one misspelt. A close number is as likely a neighbour's."""
_RARITY_SHARES = {SAME: 1.0, "swapped": 0.5, "close": 0.5, "nickname": 0.5}


@cache
def bands_of_levels(role: Role) -> NDArray[np.uint8]:
    """The position in `BANDS` of each level's band, and then one past the last for a missing value."""
    same = {SAME, *OVERLAPS[:2], *(("close", "swapped", "nickname") if role in _SPELT else ())}
    bands = [
        Band.SAME if level in same else Band.DIFFERENT if level in _WEAK_LEVELS else Band.ALIKE
        for level in LEVELS[role]
    ]
    return np.array([*map(BANDS.index, bands), len(BANDS)], np.uint8)


def bands(role: Role, grades: Grades) -> Bands:
    return bands_of_levels(role)[levels_of_grades(role)].take(grades)


def rarities(features: pl.DataFrame, field: LearnedField, left: Rows, right: Rows) -> NDArray[np.float32]:
    """That of the commoner value of each pair."""
    values = Values(features, field.name)
    steps = np.minimum(values.at("rarity", left), values.at("rarity", right))
    return steps * np.float32(1 / RARITY_STEPS)  # type: ignore[no-any-return]


class PointsTable:
    """A field's points by grade. A rare value adds to them, a common one takes from them, contexts limit them."""

    def __init__(self, field: LearnedField) -> None:
        self._points = _by_grade(field.role, field.points).astype(np.float32)
        self._shares = _rarity_shares(field.role)
        # Under a limit, more overlap must still earn more, so for words the limit shrinks with the points.
        scaled = field.role in WORDY and self._points[0] > 0
        self._scale = (self._points / self._points[0]).clip(0.01, 1) if scaled else None
        self._floors = [context for context in field.contexts if context.band is Band.DIFFERENT]
        ceilings = [context for context in field.contexts if context.band is not Band.DIFFERENT]
        self._ceilings = sorted(ceilings, key=lambda context: -context.limit)
        self._limits = np.array([np.inf, *(context.limit for context in self._ceilings)], np.float32)

    def points(
        self, grades: Grades, rarity: NDArray[np.float32], banded: Mapping[str, Bands]
    ) -> NDArray[np.float32]:
        places = grades.astype(np.intp)
        points = self._points.take(places) + self._shares.take(places) * rarity
        if self._ceilings:
            tightest = np.zeros(len(grades), np.uint16)
            for rank, context in enumerate(self._ceilings, 1):
                np.maximum(tightest, holds(context, banded) * np.uint16(rank), out=tightest)
            ceiling = self._limits.take(tightest)
            np.minimum(
                points, ceiling if self._scale is None else ceiling * self._scale.take(places), out=points
            )
        for context in self._floors:
            np.maximum(
                points, np.float32(context.limit) - np.float32(1e9) * ~holds(context, banded), out=points
            )
        return points


def holds(context: Context, banded: Mapping[str, Bands]) -> Mask:
    band = BANDS.index(context.band)
    held: Mask = banded[context.field] == band
    return held & (banded[context.also] == band) if context.also else held


@cache
def _rarity_shares(role: Role) -> NDArray[np.float32]:
    shares = [_RARITY_SHARES.get(level, 0.0) for level in LEVELS[role]]
    return np.array([*shares, 0.0], np.float32)[levels_of_grades(role)]


def _by_grade(role: Role, points: Points) -> Scores:
    """A level that has no points takes those of the next one down."""
    listed = [0.0]
    for level in reversed(LEVELS[role]):
        listed.append(points.get(level, listed[-1]))
    by_level: Sequence[float] = listed[::-1]
    if role not in WORDY:
        return np.array(by_level)
    grades = len(levels_of_grades(role))
    middles = [0.0, *np.arange(5.5, 100, 10)]
    return np.append(np.interp(np.arange(grades - 1), middles, by_level[:-1]), 0.0)
