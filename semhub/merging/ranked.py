"""The contests of a table with a row per member and a column per property, however nested."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from semhub.merging.ranking import Candidates, Outcome, first_equal, rank
from semhub.merging.rulebook import Field, Rulebook
from semhub.merging.scoring import Column, Sources, greatest
from semhub.model.arrays import firsts
from semhub.model.documents import Format
from semhub.model.entity_types import Definition, Property
from semhub.paths.datatypes import UNQUOTED
from semhub.paths.nesting import listed, scattered, structs, unlisted


@dataclass(frozen=True, slots=True)
class _Level:
    """The rows of a table: members, or their objects of one structured property."""

    entity: Column
    """What each row is merged into, numbered from 0. It never falls."""
    member: Column
    owner: Definition | None
    parent: Field | None = None


@dataclass(frozen=True, slots=True)
class _Compared:
    """Values as an `Entry` would have them compared."""

    key: pl.Series
    text: pl.Series
    measured: pl.Series
    """The part of the text that has a length."""


class RankedTable:
    def __init__(
        self, columns: pl.DataFrame, level: _Level, sources: Sources, rulebook: Rulebook, format_: Format
    ) -> None:
        self._rulebook, self._format, self._count = rulebook, format_, int(level.entity[-1]) + 1
        self.names = columns.columns
        self._steps = [level.owner.properties[name] if level.owner else Property(name) for name in self.names]
        present, self._values = zip(*map(unlisted, columns), strict=True)
        fields = [rulebook.field(name, level.owner, level.parent) for name in self.names]
        compared = [self._compared(*each) for each in zip(self._values, self._steps, strict=True)]
        keys = [each.key for each in compared]
        self._inner: dict[int, tuple[Column, RankedTable]] = {}
        """For a column of objects that are merged child by child: what each is merged into, and their table."""
        for n, (field, step, rows) in enumerate(zip(fields, self._steps, present, strict=True)):
            if field.by_children and step.structure and len(rows):
                objects = _Level(level.entity[rows], level.member[rows], rulebook.structure_of(step), field)
                keys[n] = self._object_keys(self._values[n], keys[n], step, objects)
                self._inner[n] = self._children(self._values[n], keys[n], objects, sources)

        sizes, rows = [len(each) for each in present], np.concatenate(present)
        self._starts, number = np.cumsum([0, *sizes]), np.repeat(np.arange(len(sizes)), sizes)
        lengths = pl.concat(each.measured.str.len_chars() for each in compared)
        self.candidates = Candidates(
            fields=fields,
            field=number,
            contest=number * self._count + level.entity[rows],
            entity=level.entity[rows],
            member=level.member[rows],
            key=pl.concat(keys, rechunk=True),
            text=pl.concat([each.text for each in compared], rechunk=True),
            length=lengths.fill_null(0).to_numpy().astype(np.int64),
        )
        blanks_compete = rulebook.options.conventions.blanks_compete
        self.ranking = rank(self.candidates, sources, blanks_compete=blanks_compete)

    @classmethod
    def of(
        cls,
        columns: pl.DataFrame,
        entity: Column,
        sources: Sources,
        rulebook: Rulebook,
        format_: Format = Format.JSON,
    ) -> RankedTable:
        """`entity` numbers the members' entities from 0, and never falls."""
        owner = rulebook.entity_type.root if rulebook.entity_type else None
        return cls(columns, _Level(entity, np.arange(len(entity)), owner), sources, rulebook, format_)

    @property
    def keeps_more_than_is_served(self) -> bool:
        single = np.array([not step.many for step in self._steps])[self.candidates.field[self.ranking.kept]]
        inside = any(table.keeps_more_than_is_served for _, table in self._inner.values())
        return inside or bool(self.ranking.rank[self.ranking.kept[single]].any())

    def served(self) -> pl.DataFrame:
        """A row per entity, with only the best value of each single property."""
        return pl.DataFrame(list(self._survivors(only_best=True)))

    def golden(self) -> pl.DataFrame:
        """As `served`, but a single property of which some entity keeps several values has lists."""
        return pl.DataFrame(list(self._survivors(only_best=False)))

    def credits(self, names: Collection[str]) -> pl.DataFrame:
        """The entity, property, rank, value and member of these columns' survivors, each winner first."""
        candidates, ranking = self.candidates, self.ranking
        wanted = np.array([name in names for name in self.names])[candidates.field]
        rows = np.flatnonzero(wanted & (ranking.outcome == Outcome.KEPT))
        rows = rows[np.lexsort((ranking.best[rows] != rows, ranking.rank[rows], candidates.contest[rows]))]
        return pl.DataFrame(
            {
                "entity": candidates.entity[rows],
                "property": pl.Series(self.names).gather(candidates.field[rows]),
                "rank": ranking.rank[rows],
                "value": candidates.text.gather(ranking.best[rows]),
                "member": candidates.member[rows],
            }
        ).unique(maintain_order=True)

    def _survivors(self, only_best: bool) -> Iterator[pl.Series]:
        ends = np.searchsorted(self.candidates.field[self.ranking.kept], np.arange(1, len(self.names)))
        for n, (step, kept) in enumerate(zip(self._steps, np.split(self.ranking.kept, ends), strict=True)):
            if only_best and not step.many:
                kept = kept[self.ranking.rank[kept] == 0]
            values, places = self._values[n], kept - self._starts[n]
            if n in self._inner:
                merged_into, table = self._inner[n]
                leaders = np.sort(np.unique(merged_into[places], return_index=True)[1])
                kept, places = kept[leaders], merged_into[places[leaders]]
                values = structs(step.name, list(table._survivors(only_best)))
            entity = self.candidates.entity[kept]
            as_column = listed if step.many or not firsts(entity).all() else scattered
            yield as_column(entity, values.gather(places), self._count)

    def _compared(self, values: pl.Series, step: Property) -> _Compared:
        """A null gives nulls."""
        if values.dtype == pl.List:
            rows, items = unlisted(values)
            each = self._compared(items, step)

            def joined(parts: pl.Series, separator: str) -> pl.Series:
                return listed(rows, parts, len(values)).list.join(separator).replace("", None)

            return _Compared(
                joined(_delimited(each.key), ""), joined(each.text, " "), joined(each.measured, " ")
            )
        if values.dtype == pl.Struct and (structure := self._rulebook.structure_of(step)):
            fields = values.struct.unnest()
            inside = [
                self._compared(fields[name], p) for name, p in structure.properties.items() if name in fields
            ]
            return _Compared(
                _side_by_side([_delimited(each.key).fill_null("-") for each in inside], ""),
                _side_by_side([each.text for each in inside], " "),
                _side_by_side([each.measured for each in inside], " "),
            )
        if step.datatype in UNQUOTED and self._format is Format.JSON:
            return _Compared(_number_key(values), values, values.clear(len(values)))
        return _Compared(values, values, values)

    def _object_keys(self, objects: pl.Series, whole: pl.Series, step: Property, level: _Level) -> pl.Series:
        """Objects with one key are merged into one: those of one primary key, else all or equal ones."""
        assert level.owner and level.parent
        one = pl.lit("one")
        if name := level.owner.primary_key:
            key = pl.lit(whole) if step.many else one
            if name in objects.struct.fields:
                primary = objects.struct.field(name)
                primary = primary.list.first() if primary.dtype == pl.List else primary
                text = pl.lit(self._compared(primary, level.owner.properties[name]).text)
                key = pl.when(text.str.strip_chars() != "").then("key " + text).otherwise(key)
        elif not step.many or level.parent.rule.settings.max_values == 1:
            key = one
        else:
            contest = np.cumsum(firsts(level.entity)) - 1
            several = greatest(level.member, contest) != -greatest(-level.member, contest)
            key = pl.when(pl.Series(several & self._rulebook.options.conventions.merge_children)).then(one)
            key = key.otherwise(pl.lit(whole))
        return whole.to_frame("key").with_columns(key=key).to_series()

    def _children(
        self, objects: pl.Series, keys: pl.Series, level: _Level, sources: Sources
    ) -> tuple[Column, RankedTable]:
        merged_into = np.unique(first_equal(level.entity, keys), return_inverse=True)[1]
        order = np.argsort(merged_into, kind="stable")
        inner = replace(level, entity=merged_into[order], member=level.member[order])
        children = objects.gather(order).struct.unnest()
        return merged_into, RankedTable(children, inner, sources, self._rulebook, self._format)


def _delimited(text: pl.Series) -> pl.Series:
    return text.str.len_bytes().cast(pl.String) + ":" + text


def _side_by_side(parts: list[pl.Series], separator: str) -> pl.Series:
    joined = pl.concat_str(map(pl.lit, parts), separator=separator, ignore_nulls=True)
    return pl.select(joined.replace("", None)).to_series()


def _number_key(text: pl.Series) -> pl.Series:
    """1.50 and 1.5 are one number."""
    trimmed = text.str.strip_chars_end("0").str.strip_chars_end(".")
    return trimmed.zip_with(text.str.contains(r"\.[0-9]*$").fill_null(False), text)
