"""A weighted sample that stands for all the pairs of some records, with each pair graded."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from semhub.learning.blocking import Packed, Trial
from semhub.learning.sampling import scramble
from semhub.matching.learned.features import Values
from semhub.matching.learned.grading import Grades, grade, levels_of_grades
from semhub.matching.learned.points import BANDS, DIFFERENT_BAND, SAME_BAND, bands, rarities
from semhub.model.arrays import Integers, Mask, Rows, Scores, among, distinct, pack, runs, unpack
from semhub.model.learned import LEVELS, LearnedField
from semhub.model.spreading import threaded

_CANDIDATES = 30_000
_RANDOM = 8_000
_AGREEING = 800
_TELLING = 0.02


@dataclass(frozen=True, slots=True)
class Graded:
    """One field of each pair."""

    grades: Grades
    levels: NDArray[np.uint8]
    bands: NDArray[np.uint8]
    rarities: NDArray[np.float32]
    filled: float
    """The share of the records that have a value."""
    collision: float
    """How often two of those have the same."""


@dataclass(frozen=True)
class PairSample:
    records: int
    packed: Packed
    """Ascending."""
    weights: Scores
    """How many pairs each one stands for."""
    candidates: Mask
    """Whether a blocking key proposed it. Only those can be learned from as matches."""
    fields: Mapping[str, Graded]

    @cached_property
    def ends(self) -> tuple[NDArray[np.intp], ...]:
        return tuple(rows.astype(np.intp) for rows in unpack(self.packed))

    def resemblance(self, field: str) -> float:
        """How often two values of a field are at least alike."""
        found = self.fields[field].bands
        return float(
            self.weights[found < DIFFERENT_BAND].sum() / (self.weights[found < len(BANDS)].sum() + 1)
        )

    def is_idle(self, field: str) -> bool:
        """Whether a field all but never agrees where several others do, like each source's own customer number."""
        found = self.fields[field].bands
        others = self.telling - (found == SAME_BAND) * (self.fields[field].collision < _TELLING)
        weights = self.weights * (others >= 3) * (found < len(BANDS))
        agreeing = weights[found < DIFFERENT_BAND].sum()
        return bool(weights.sum() >= 5 and agreeing < (0.1 + 2 * self.resemblance(field)) * weights.sum())

    @cached_property
    def telling(self) -> NDArray[np.intp]:
        """On how many fields that seldom agree by chance each pair is the same."""
        same = [(g.bands == SAME_BAND) * (g.collision < _TELLING) for g in self.fields.values()]
        return np.asarray(np.sum(same, axis=0))

    def degrees(self, matches: Scores) -> Scores:
        """How many matches each record has."""
        left, right = (np.bincount(rows, matches, self.records) for rows in self.ends)
        return (left + right).astype(np.float64)

    def by_record(self, matches: Scores) -> Scores:
        """The same total, spread evenly over the records: one large cluster must not outvote many small ones."""
        degrees = self.degrees(matches).clip(1)
        fair: Scores = matches / np.maximum(degrees.take(self.ends[0]), degrees.take(self.ends[1]))
        fair *= matches.sum() / (fair.sum() + 1e-9)
        return fair

    def split(self, probabilities: Scores) -> tuple[Scores, Scores]:
        """How many matches each pair stands for, and how many other pairs."""
        return self.weights * probabilities * self.candidates, self.weights * (1 - probabilities)


def sample_pairs(
    features: pl.DataFrame, fields: Sequence[LearnedField], trials: Sequence[Trial], labelled: Packed
) -> PairSample:
    """Three draws: candidates, random pairs, and pairs that agree on each field in turn.

    The last shows what else strangers share when they share one field, which random pairs are too few to show.
    """
    proposed = np.sort(np.concatenate([labelled, *(trial.pairs for trial in trials)]))
    starts, votes = runs(proposed)
    proposed = proposed[starts]
    chances = np.where(among(proposed, labelled), 1, _chances(votes))
    drawn = scramble(proposed) <= chances * 2.0**64
    others, other_weights = _background(features, fields)
    unproposed = ~among(others, proposed)
    packed = np.concatenate([proposed[drawn], others[unproposed]])
    order = np.argsort(packed)
    weights = np.concatenate([1 / chances[drawn], other_weights[unproposed]])[order]
    left, right = unpack(packed[order])

    def graded(field: LearnedField) -> Graded:
        grades = grade(features, field, fields, left, right)
        filled = features.get_column(field.name).count() / len(features)
        levels = levels_of_grades(field.role).take(grades)
        collision = weights[levels == 0].sum() / (weights[levels < len(LEVELS[field.role])].sum() + 1)
        rare = rarities(features, field, left, right)
        return Graded(grades, levels, bands(field.role, grades), rare, filled, collision)

    by_field = dict(zip((field.name for field in fields), threaded(graded, fields), strict=True))
    return PairSample(len(features), packed[order], weights, order < drawn.sum(), by_field)


def _chances(votes: Integers) -> Scores:
    """Pairs that several keys propose are the likelier to be matches or near misses, so more of them are drawn."""
    pull = np.minimum(votes, 4) ** 2
    counts, pulls = np.bincount(pull, minlength=17), np.arange(17)
    scale = _CANDIDATES / max(pull.sum(), 1)
    for _ in range(8):
        scale *= _CANDIDATES / max((counts * np.minimum(pulls * scale, 1)).sum(), 1)
    chances: Scores = np.minimum(pull * scale, 1)
    return chances


def _background(features: pl.DataFrame, fields: Sequence[LearnedField]) -> tuple[Packed, Scores]:
    generator = np.random.default_rng(0)
    columns = [np.ones(len(features), np.uint32)]
    columns += [Values(features, field.name).column("hash").to_numpy() for field in fields]
    draws = [_agreeing(column, _AGREEING if n else _RANDOM, generator) for n, column in enumerate(columns)]
    packed = distinct(np.concatenate([pairs for pairs, _ in draws]))
    left, right = unpack(packed)
    expected = np.zeros(len(packed))
    for column, (_, rate) in zip(columns, draws, strict=True):
        expected += rate * ((column[left] == column[right]) & (column[left] != 0))
    return packed, -1 / np.expm1(-expected)


def _agreeing(hashes: NDArray[np.uint32], count: int, generator: np.random.Generator) -> tuple[Packed, float]:
    """Pairs drawn evenly from those that share a value, and how often each such pair can expect to be drawn."""
    filled = np.flatnonzero(hashes)
    values, rows = unpack(np.sort(pack(hashes[filled], filled)))
    starts, sizes = runs(values)
    totals = np.cumsum(sizes * (sizes - 1) // 2)
    if not len(totals) or not totals[-1]:
        return np.empty(0, np.uint64), 0.0
    blocks = totals.searchsorted(generator.integers(totals[-1], size=count), "right")
    one = generator.integers(sizes[blocks])
    other = (one + generator.integers(1, sizes[blocks])) % sizes[blocks]
    return ordered(rows[starts[blocks] + one], rows[starts[blocks] + other]), count / totals[-1]


def ordered(one: Rows, other: Rows) -> Packed:
    return pack(np.maximum(one, other), np.minimum(one, other))
