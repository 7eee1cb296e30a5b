"""What the values of two tables say about which of their columns are alike."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from semhub.ingest.values import BOOLEANS
from semhub.learning import roles
from semhub.learning.roles import Sample, mean
from semhub.matching.learned.cleaning import clean, words
from semhub.model.learned import WORDY, LearnedField, Role

_ROLE_ROWS = 1000
_FEWEST_TWINS, _FEWEST_AGREEING = 15, 3
_RARE = 3
_TELLING = (Role.EMAIL, Role.PHONE, Role.ADDRESS)
"""Roles that few tables have twice."""
_DIGITS = (Role.PHONE, Role.IDENTIFIER, Role.POSTCODE, Role.NUMBER)


@dataclass(frozen=True)
class Column:
    """A sample of one column's rows, in no order."""

    values: pl.Series

    @cached_property
    def sample(self) -> Sample:
        """With no header, so that its role is a second opinion."""
        return Sample("", self.values.drop_nulls().head(_ROLE_ROWS))

    @cached_property
    def role(self) -> Role | None:
        return roles.role_of(self.sample) if len(self.sample.values) else None

    @cached_property
    def plain(self) -> pl.Series:
        """Each row's value, without what sources spell differently."""
        dialled = self.role is Role.IDENTIFIER and self.sample.share(r"^\d{9,}$") > 0.5
        role = self.role if self.role in (Role.DATE, *_TELLING) else Role.PHONE if dialled else Role.CATEGORY
        day_first = role is Role.DATE and roles.is_day_first(self.sample)
        return clean(self.values, LearnedField("", "", role, day_first=day_first))

    @cached_property
    def distinct(self) -> pl.Series:
        return self.plain.drop_nulls().unique()

    @cached_property
    def vocabulary(self) -> pl.Series:
        return words(self.values.drop_nulls()).str.split(" ").explode().unique()

    @cached_property
    def is_counter(self) -> bool:
        """Whether its values are numbers so close together that another table's would meet them by chance."""
        if not self.role or self.sample.share(r"^[a-z]{0,8}[-_]?\d{1,15}$") < 0.95:
            return False
        numbers = self.values.str.extract(r"(\d{1,15})$").cast(pl.Int64).drop_nulls().unique().sort()
        return len(numbers) > 2 and numbers.diff().drop_nulls().sort()[len(numbers) // 2 - 1] <= 50

    @property
    def numbers_its_rows(self) -> bool:
        return self.sample.collision == 0 and self.is_counter and not self.values.has_nulls()


def overlap(one: pl.Series, other: pl.Series) -> float:
    """The share of the fewer distinct values that the others have too. A single one may be chance."""
    shared = int(one.is_in(other.implode()).sum())
    return shared / min(len(one), len(other)) if shared > 1 else 0.0


def clash(one: Column, other: Column) -> bool:
    """Whether they plainly hold different kinds of thing."""
    if not one.role or not other.role or one.role is other.role:
        return False
    return any(abs(one.sample.share(mark) - other.sample.share(mark)) > 0.8 for mark in ("@", r"\d{4}"))


def of_a_kind(one: Column, other: Column) -> bool:
    if Role.CATEGORY in (one.role, other.role):
        return bool(overlap(one.distinct, other.distinct))
    return one.role is other.role or {one.role, other.role} <= WORDY


def likeness(one: Column, other: Column) -> float:
    """From 0 to 1: how much two columns look like samples of one property."""
    if not one.role or not other.role or clash(one, other):
        return 0.0
    shared, both = overlap(one.distinct, other.distinct), {one.role, other.role}
    if Role.DATE in both:  # Any two recent dates look alike, whatever happened on them.
        births = len(both) == 1 and all(roles.spans_lifetimes(c.sample) for c in (one, other))
        return 0.4 + shared / 2 if births else 0.0
    if len(both) == 1 and one.role in _TELLING:
        return 0.4 + shared / 2
    if Role.NUMBER in both or any(c.numbers_its_rows or _is_flag(c) for c in (one, other)):
        return 0.0
    shorter, longer = sorted(column.sample.mean_characters for column in (one, other))
    if both.issubset(_DIGITS):
        sparse = shorter >= 7 and not (one.is_counter or other.is_counter)
        return 0.4 + shared / 2 if shared and sparse else shared * (both == {Role.POSTCODE})
    if both.issubset(WORDY):
        shared = max(shared, 0.8 * overlap(one.vocabulary, other.vocabulary))
    if both == {Role.GIVEN_NAME} or all(roles.is_whole_name(column.sample) for column in (one, other)):
        shared = 0.4 + shared / 2
    return shared * shorter / longer


def _is_flag(column: Column) -> bool:
    return bool(column.distinct.is_in(list(BOOLEANS)).all()) or column.sample.share(r"^\d{1,3}$") > 0.5


class Twins:
    """Pairs of rows, one from each table, that share several rare values and so are probably one thing."""

    def __init__(self, left: Mapping[str, Column], right: Mapping[str, Column]) -> None:
        ours, theirs = _cells(left), _cells(right)
        shared = _rare(ours).join(_rare(theirs), on="value")
        pairs = shared.group_by("row", "row_right").len().filter(pl.col("len") > 1).drop("len")
        # Neighbours share a town and its postcode too, but little else.
        common = pairs.join(ours, on="row").join(
            theirs, left_on=["row_right", "value"], right_on=["row", "value"]
        )
        most = pl.len() * 2 >= pl.min_horizontal("cells", "cells_right").first()
        most |= pl.col("value").str.contains("@").any()
        pairs = common.group_by("row", "row_right").agg(most=most).filter("most")
        self._left, self._right = pairs["row"], pairs["row_right"]

    def agreement(self, left: Column, right: Column) -> float | None:
        """How much more often than by chance they agree, up to 1. None if too few have both values."""
        same = left.plain.gather(self._left) == right.plain.gather(self._right)
        chance = min(left.sample.collision, right.sample.collision)
        if {left.role, right.role} <= WORDY and len(same):  # Each source words a title in its own way.
            ours, theirs = left.values.gather(self._left), right.values.gather(self._right)
            same |= _share_words(ours, theirs)
            chance = max(chance, mean(_share_words(ours, theirs.reverse())) * (len(same) >= _FEWEST_TWINS))
        if same.count() * (1 - chance) < (_FEWEST_AGREEING if mean(same) > 0.8 else _FEWEST_TWINS):
            return None
        return (mean(same) - chance) / (1 - chance)


def _share_words(one: pl.Series, other: pl.Series) -> pl.Series:
    """Whether most of the words of the longer are in the shorter."""
    ours, theirs = (words(values).str.split(" ").list.unique() for values in (one, other))
    shared = 2 * ours.list.set_intersection(theirs).list.len()
    return (shared > ours.list.len()) & (shared > theirs.list.len())


def _cells(columns: Mapping[str, Column]) -> pl.DataFrame:
    """Each `row` and `value`, with the number of `cells` that the row fills."""
    cells = pl.concat(column.plain.to_frame("value").with_row_index("row") for column in columns.values())
    return cells.drop_nulls().unique().with_columns(cells=pl.len().over("row"))


def _rare(cells: pl.DataFrame) -> pl.DataFrame:
    return cells.filter(pl.len().over("value") <= _RARE, pl.col("value").str.len_bytes() > 3)
