"""One rule applied to many contests at once. A contest is the candidates for one property of one entity."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from semhub.model.arrays import firsts
from semhub.model.merge_options import Criterion, Settings

Column = NDArray[Any]
SortKeys = dict[str, Column]
"""By name, the most important first. Higher is better."""

NO_TIME = -(2**62)
"""Older than any timestamp, and still safe to negate."""

_OF_RECORDS = (Criterion.TRUST, Criterion.NEWEST, Criterion.OLDEST)


@dataclass(frozen=True, slots=True)
class Sources:
    """Where and when each member came from."""

    names: Sequence[tuple[str, ...]]
    """The distinct sets of names that members go by."""
    codes: Column
    """Each member's place in `names`."""
    times: Column
    """Microseconds, or `NO_TIME`."""

    def weights(self, settings: Settings) -> Column:
        given = settings.source_weights or {}
        best = [max((given[name] for name in names if name in given), default=0.0) for names in self.names]
        return np.array(best, dtype=np.float64)[self.codes]


def chunks(entity: Column, size: int = 20_000) -> Iterator[slice]:
    """Runs of about this many members that cut no entity. They bound memory, and stay in the cache."""
    start = 0
    while start < len(entity):
        end = int(np.searchsorted(entity, entity[min(start + size, len(entity)) - 1], side="right"))
        yield slice(start, end)
        start = end


def count_within(counted: Column, first: Column) -> Column:
    """How many rows are `counted` before the latest one that is, starting again at each `first` row."""
    total = np.cumsum(counted)
    ordinal: Column = total - np.maximum.accumulate(np.where(first, total, 0))
    return ordinal


def greatest(values: Column, label: Column) -> Column:
    """For each row, the greatest value among the rows with its label. Labels are row numbers."""
    best = np.full(len(values), values.min(), dtype=values.dtype)
    np.maximum.at(best, label, values)
    return best[label]


def total(values: Column, label: Column) -> Column:
    return np.bincount(label, weights=values)[label]


class Contests:
    """Candidates in order of contest, then member, then position in the record.

    `equal` labels the candidates of a contest that have one value, by the row of the first.
    """

    def __init__(
        self,
        contest: Column,
        member: Column,
        equal: Column,
        length: Column,
        settings: Settings,
        sources: Sources,
    ) -> None:
        self.member, self.equal, self.length, self.settings = member, equal, length, settings
        self.first = firsts(contest)
        self.contest = np.cumsum(self.first) - 1
        self.trust, self.time = sources.weights(settings)[member], sources.times[member]

    @cached_property
    def value(self) -> Column:
        """Labels the candidates that collapse into one value. A lone record keeps its own repeats."""
        own = np.arange(len(self.member))
        if self.settings.retain_duplicates:
            return own
        lone = self.member[self.first] == self.member[np.roll(self.first, -1)]
        return np.where(lone[self.contest], own, self.equal)

    def order(self, scores: SortKeys) -> Column:
        """Rows by contest, then best first. Ties keep their order."""
        keys = [-score for score in reversed(scores.values()) if score.min() != score.max()]
        return np.lexsort((*keys, self.contest))

    def selected(self) -> Column:
        """Whether each candidate's value comes from one of the first `max_sources` records."""
        chosen = np.ones(len(self.member), dtype=bool)
        if self.settings.max_sources is None:
            return chosen
        if self.settings.rank_by:
            scores = {str(c): self._criterion(c) for c in self.settings.rank_by if c in _OF_RECORDS}
        else:
            scores = {
                "larger": np.maximum(self.trust, self._time_score),
                "smaller": np.minimum(self.trust, self._time_score),
                "newest": self.time,
            }
        order = self.order(scores)
        place = count_within(firsts(self.contest, self.member[order]), self.first)
        chosen[order] = place < self.settings.max_sources
        return greatest(chosen, self.value)

    def scores(self) -> SortKeys:
        if self.settings.rank_by:
            # Candidates are sorted one by one, so a value ranks as its best record does. Being the
            # newest in a poor source does not help it against a better source's other value.
            return {str(criterion): self._criterion(criterion) for criterion in self.settings.rank_by}
        source = total(self.trust * self._once_a_record(self.value), self.value)
        longest = self.length == greatest(self.length, self.contest)
        length = greatest(longest, self.value) * (self.settings.length_weight or 0.0)
        time = greatest(self._time_score, self.value)
        return {
            "weight": np.maximum(source, np.maximum(length, time)),
            "source weight": source,
            "newest": greatest(self.time, self.value),
        }

    def _criterion(self, criterion: Criterion) -> Column:
        match criterion:
            case Criterion.TRUST:
                return self.trust
            case Criterion.NEWEST:
                return self.time
            case Criterion.OLDEST:
                return np.where(self.time == NO_TIME, NO_TIME, -self.time)
            case Criterion.FREQUENCY:
                return total(self._once_a_record(self.equal), self.equal)
            case Criterion.LONGEST:
                return self.length
            case Criterion.SHORTEST:
                return -self.length

    def _once_a_record(self, label: Column) -> Column:
        """False for a value that its record has already given."""
        if firsts(self.contest, self.member).all():
            return np.ones(len(label), dtype=bool)
        order = np.argsort(label, kind="stable")
        once = np.empty(len(label), dtype=bool)
        once[order] = firsts(label[order], self.member[order])
        return once

    @cached_property
    def _time_score(self) -> Column:
        """The i-th oldest of a contest's n distinct timestamps scores `time_weight * i / n`."""
        score = np.zeros(len(self.member))
        if self.settings.time_weight:
            order = np.lexsort((self.time, self.contest))
            place = count_within(firsts(self.contest, self.time[order]), self.first) + 1
            score[order] = self.settings.time_weight * place / greatest(place, self.contest)
            score[self.time == NO_TIME] = 0
        return score
