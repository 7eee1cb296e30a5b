"""An alignment: which columns of each table feed which property."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

import polars as pl

from semhub.ingest.values import BLANKS, read_values
from semhub.matching.normalisers import map_distinct
from semhub.model.columns import ColumnFormat
from semhub.model.person_names import NAME_PARTS


class Ground(StrEnum):
    """Why a column feeds its property."""

    OWN = "own"
    HEADER = "header"
    SYNONYM = "synonym"
    VALUES = "values"
    GIVEN = "--map"


@dataclass(frozen=True, slots=True)
class Feed:
    columns: tuple[str, ...]
    """Several are joined by spaces."""
    ground: Ground
    part: str | None = None
    """The function in `NAME_PARTS` that cuts the value out of a whole name."""
    dates: ColumnFormat | None = None
    """How this table spells dates. Those that can be read are respelt, since tables may disagree on that."""

    def __str__(self) -> str:
        columns = " + ".join(self.columns)
        text = f"{self.part}({columns})" if self.part else columns
        return text if self.ground in (Ground.OWN, Ground.HEADER) else f"{text} [{self.ground}]"

    def read(self, table: pl.DataFrame) -> pl.Series:
        values = table[self.columns[0]]
        if len(self.columns) > 1:
            joined = pl.concat_str([table[name] for name in self.columns], separator=" ", ignore_nulls=True)
            return pl.select(joined).to_series().replace("", None)
        if self.part:
            return map_distinct(values, NAME_PARTS[self.part], pl.String()).replace("", None)
        if self.dates:
            blank = values.str.to_lowercase().is_in(BLANKS).fill_null(False)
            return read_values(values, self.dates).fill_null(values.set(blank, None))
        return values


@dataclass(frozen=True, slots=True)
class Alignment:
    sources: tuple[str, ...]
    feeds: tuple[Mapping[str, Feed], ...]
    """For each source, by property."""
    is_trivial: bool = False
    """Whether the tables have the same headers, so that there is nothing to tell."""

    @property
    def properties(self) -> list[str]:
        return list(dict.fromkeys(name for own in self.feeds for name in own))

    def apply(self, tables: Sequence[pl.DataFrame]) -> pl.DataFrame:
        """The rows of all the tables, with a column for each property."""
        parts = [
            pl.DataFrame({name: feed.read(table) for name, feed in own.items()} or None, height=len(table))
            for own, table in zip(self.feeds, tables, strict=True)
        ]
        return pl.concat(parts, how="diagonal")

    def rows(self) -> Iterator[list[str]]:
        """Each property, and what feeds it in each source."""
        return ([name, *(str(own.get(name, "-")) for own in self.feeds)] for name in self.properties)
