"""Grades to points."""

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np
import polars as pl
from numpy.typing import NDArray

from semhub.matching.learned.features import Values
from semhub.matching.learned.grading import Grades, levels_of_grades
from semhub.matching.learned.statistics import RARITY_STEPS
from semhub.matching.matcher import Rows, Scores
from semhub.model.learned import DIFFERENT, LEVELS, OVERLAPS, SAME, WORDY, Band, LearnedField, Points, Role

BANDS = tuple(Band)
Cells = NDArray[np.uint16]

_WEAK_LEVELS = frozenset(
    {"same-year", "same-area", "same-street", "within-10%", "within-30%", *OVERLAPS[-4:], DIFFERENT}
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


def bands(role: Role, grades: Grades) -> NDArray[np.uint8]:
    return bands_of_levels(role)[levels_of_grades(role)].take(grades)


def contexts_held(field: LearnedField, banded: Mapping[str, NDArray[np.uint8]]) -> NDArray[np.uint16]:
    """For each pair, the number from 1 of the field's first context that holds, or 0."""
    held = np.zeros(len(banded[field.name]), np.uint16)
    for number, context in enumerate(field.contexts, 1):
        held += np.uint16(number) * ((banded[context.field] == BANDS.index(context.band)) & (held == 0))
    return held


def rarities(features: pl.DataFrame, field: LearnedField, left: Rows, right: Rows) -> NDArray[np.float32]:
    """That of the commoner value of each pair."""
    values = Values(features, field.name)
    steps = np.minimum(values.at("rarity", left), values.at("rarity", right))
    return steps * np.float32(1 / RARITY_STEPS)  # type: ignore[no-any-return]


class PointsTable:
    """A field's points by context and grade.

    A rare value adds to its level's points, and a common one takes from them. Where another field already
    agrees, the context's points are instead a ceiling: relatives share a rare surname as readily as Smith.
    """

    def __init__(self, field: LearnedField) -> None:
        role = field.role
        self._width = len(levels_of_grades(role))
        plain = _by_grade(role, field.points)
        starts, ceilings = [plain], [np.full(self._width, np.inf)]
        for context in field.contexts:
            own = _by_grade(role, {**field.points, **context.points})
            capped = (_rarity_shares(role) > 0) & (context.band is not Band.DIFFERENT)
            starts.append(np.where(capped, plain, own))
            ceilings.append(np.where(capped, own, np.inf))
        self._starts = np.concatenate(starts).astype(np.float32)
        self._ceilings = np.concatenate(ceilings).astype(np.float32)
        self._shares = np.tile(_rarity_shares(role), len(starts))

    def points(
        self, grades: Grades, held: NDArray[np.uint16], rarity: NDArray[np.float32]
    ) -> NDArray[np.float32]:
        cells = (held * np.uint16(self._width) + grades).astype(np.intp)
        return np.minimum(
            self._starts.take(cells) + self._shares.take(cells) * rarity, self._ceilings.take(cells)
        )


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
