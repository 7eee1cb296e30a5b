"""Which candidate values are kept, and in what order. Every route to a golden value ends here."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import TypeVar

import numpy as np
import polars as pl

from semhub.merging.rulebook import Field, Group, Rule
from semhub.merging.scoring import Column, Contests, SortKeys, Sources, count_within, greatest, total
from semhub.model.arrays import firsts, run_starts
from semhub.model.merge_options import DEFAULT_MAX_VALUES

T = TypeVar("T")


class Outcome(IntEnum):
    KEPT = 0
    PLACEHOLDER = 1
    BLANK = 2
    OUTSIDE_GROUP = 3
    PAST_MAX_SOURCES = 4
    PAST_MAX_VALUES = 5


ELIGIBLE = (Outcome.KEPT, Outcome.PAST_MAX_SOURCES, Outcome.PAST_MAX_VALUES)
"""The outcomes of candidates that got as far as being sorted. A custom function is offered these."""


@dataclass(frozen=True, slots=True)
class Candidates:
    """A long table with a row per value that a member offers, in order of contest, member and position."""

    fields: Sequence[Field]
    field: Column
    """A place in `fields`."""
    contest: Column
    """Never falls from one row to the next."""
    entity: Column
    member: Column
    key: pl.Series
    """Equal where the values are."""
    text: pl.Series
    length: Column


@dataclass(frozen=True, slots=True)
class Ranking:
    """Columns that are aligned with the candidates, apart from `kept`."""

    outcome: Column
    rank: Column
    """The place of the candidate's value in its contest, from 0, where it got as far as being sorted."""
    best: Column
    """The row of the best candidate that has this value."""
    kept: Column
    """The row of the best candidate of each surviving value, by contest and rank."""
    scores: Sequence[tuple[Column, SortKeys]]
    """For each rule, the rows that it sorted and what it sorted them by."""


def rank(candidates: Candidates, sources: Sources, *, blanks_compete: bool) -> Ranking:
    count = len(candidates.contest)
    place, best, scored = np.zeros(count, dtype=np.int64), np.arange(count), []
    if not count:
        return Ranking(place, place, best, best, [])
    contest = np.cumsum(firsts(candidates.contest)) - 1
    equal = first_equal(contest, candidates.key)
    flaw = _flaws(candidates, blanks_compete)
    outcome = np.where(flaw > -greatest(-flaw, contest), flaw, Outcome.KEPT)
    for group, rows in _split([f.group for f in candidates.fields], candidates.field, outcome == 0):
        if group:
            chosen = _from_chosen_record(group, candidates, rows, equal, flaw, sources)
            outcome[rows[~chosen]] = Outcome.OUTSIDE_GROUP

    for rule, rows in _split([f.rule for f in candidates.fields], candidates.field, outcome == 0):
        contests = Contests(
            contest[rows],
            candidates.member[rows],
            np.searchsorted(rows, equal[rows]) if len(rows) < count else equal,
            candidates.length[rows],
            rule.settings,
            sources,
        )
        scores = {**_priority(rule, candidates.text, rows), **contests.scores()}
        selected = contests.selected()
        place[rows], best_row = _places(contests, {"selected": selected.astype(np.int8), **scores})
        best[rows] = rows[best_row]
        outcome[rows[place[rows] >= (rule.settings.max_values or DEFAULT_MAX_VALUES)]] = (
            Outcome.PAST_MAX_VALUES
        )
        outcome[rows[~selected]] = Outcome.PAST_MAX_SOURCES
        scored.append((rows, scores))

    winners = np.flatnonzero((outcome == Outcome.KEPT) & (best == np.arange(count)))
    kept = np.empty_like(winners)
    kept[run_starts(contest[winners]) + place[winners]] = winners
    return Ranking(outcome, place, best, kept, scored)


def first_equal(contest: Column, key: pl.Series) -> Column:
    """For each candidate, the row of the first in its contest that has the same value."""
    # Most agree with their contest's first, and comparing costs far less than hashing.
    equal = run_starts(contest)
    rows = np.flatnonzero((key != key[equal]).to_numpy())
    if len(rows):
        others = pl.DataFrame({"contest": contest[rows], "key": key[rows], "row": rows})
        equal[rows] = others.select_seq(pl.col("row").first().over("contest", "key")).to_series().to_numpy()
    return equal


def _split(of_field: Sequence[T], field: Column, among: Column) -> Iterator[tuple[T, Column]]:
    """The rows that share a rule, or whatever else their fields have."""
    for shared in dict.fromkeys(of_field):
        if shared and len(rows := np.flatnonzero(np.array([x == shared for x in of_field])[field] & among)):
            yield shared, rows


def _folded(text: pl.Series, rows: Column) -> pl.Series:
    return text[rows].str.strip_chars().str.to_lowercase()


def _is_among(text: pl.Series, rows: Column, values: frozenset[str]) -> Column:
    return _folded(text, rows).is_in(list(values)).to_numpy()


def _flaws(candidates: Candidates, blanks_compete: bool) -> Column:
    """Why a value would yield to any real one: 0 if it is real itself."""
    flaw = np.zeros(len(candidates.field), dtype=np.int8)
    placeholders = [field.placeholders for field in candidates.fields]
    if len(rows := np.array(list(map(bool, placeholders)))[candidates.field].nonzero()[0]):
        # One search for the placeholders of all fields leaves few values, mostly none, to check by field.
        suspect = np.zeros(len(flaw), dtype=bool)
        suspect[rows] = _is_among(candidates.text, rows, frozenset().union(*placeholders))
        for values, rows in _split(placeholders, candidates.field, suspect):
            flaw[rows[_is_among(candidates.text, rows, values)]] = Outcome.PLACEHOLDER
    if not blanks_compete:
        flaw[(candidates.text.str.strip_chars_start() == "").to_numpy()] = Outcome.BLANK
    return flaw


def _priority(rule: Rule, text: pl.Series, rows: Column) -> SortKeys:
    listed = rule.settings.value_priority
    if not listed:
        return {}
    points = {value.strip().lower(): n for n, value in enumerate(reversed(listed), start=1)}
    return {"priority": _folded(text, rows).replace_strict(points, default=0).to_numpy()}


def _places(contests: Contests, scores: SortKeys) -> tuple[Column, Column]:
    """For each candidate, the place of its value and the row of that value's best candidate."""
    rows, value = np.arange(len(contests.member)), contests.value
    # With weights, equal candidates score alike, so the value stands where its first one does.
    order = contests.order(scores)
    position = np.empty_like(order)
    position[order] = rows
    leading = -greatest(-position, value)
    place = count_within((position == leading)[order], contests.first)
    return place[leading], order[leading]


def _from_chosen_record(
    group: Group, candidates: Candidates, rows: Column, equal: Column, flaw: Column, sources: Sources
) -> Column:
    """Whether each of a group's candidates has a value that the group's winning record has.

    Each record stands in a contest of its own entity, with all its values in the group as one value.
    """
    members, first, record = np.unique(candidates.member[rows], return_index=True, return_inverse=True)
    values = (
        pl.DataFrame({"record": record, "value": equal[rows]})
        .group_by("record")
        .agg(pl.col("value").sort().cast(pl.String).str.join(" "))
        .sort("record")["value"]
    )
    entity = candidates.entity[rows[first]]
    length = np.bincount(record, weights=candidates.length[rows])
    contests = Contests(entity, members, first_equal(entity, values), length, group.rule.settings, sources)
    scores = {}
    if group.most_complete:
        real = (flaw[rows] == 0) & (candidates.text.gather(rows).str.strip_chars() != "").to_numpy()
        filled = real & firsts(candidates.contest[rows], record)
        scores["complete"] = total(filled, record)[first]
    for name, points in _priority(group.rule, candidates.text, rows).items():
        scores[name] = greatest(points, record)[first]
    place, _ = _places(contests, scores | contests.scores())
    return np.isin(equal[rows], equal[rows[place[record] == 0]])
