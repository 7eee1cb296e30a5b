"""What planning reads of a hub. Here a record is a live entity, known by one id."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from semhub.model.explorer import Explorer

MIGRATION_ID, OWN_ID, RECORD_NAME, OTHER_NAME = range(4)
"""The kinds of name by which an input table can mean a record."""


@dataclass(frozen=True, slots=True)
class Holdings:
    explorer: Explorer
    columns: Mapping[str, Sequence[str]]
    """All the columns of each type."""
    records: pl.DataFrame
    """[id, object_type, source], in id order."""
    names: pl.DataFrame
    """[name, id, kind]"""
    references: pl.DataFrame
    """[id, column_name, value, target]: each filled lookup. The target is null if the value names no record."""
    cells: Callable[[pl.Series], pl.DataFrame]
    """[id, column_name, value] for every mergeable column of some records. A blank value is null."""

    def lookups(self) -> pl.DataFrame:
        """[object_type, column_name, precedence], the last only for a lookup that owns."""
        rows = [
            (name, lookup.field, place if lookup.owns else None)
            for name, source_object in self.explorer.objects.items()
            for place, lookup in enumerate(source_object.lookups)
        ]
        schema = {"object_type": pl.String(), "column_name": pl.String(), "precedence": pl.Int64()}
        return pl.DataFrame(rows, schema, orient="row")


class Directory:
    """Finds the records that some names mean. A name that could mean two is never guessed."""

    def __init__(self, holdings: Holdings, wanted: pl.Series, *, by_migration_id: bool = False) -> None:
        names = holdings.names.filter(pl.col("name").is_in(wanted.implode())).join(holdings.records, on="id")
        kind = pl.col("kind")
        rank = kind if by_migration_id else kind.replace(MIGRATION_ID, OTHER_NAME + 1)
        self._names = names.select("name", "id", "object_type", rank=rank)
        self.found = self._best("name")
        """[name, id, object_type] for each name that means one record."""
        self._untyped = {name: (id_, type_) for name, id_, type_ in self.found.iter_rows()}
        self._typed = {
            (name, type_): id_ for name, id_, type_ in self._best("name", "object_type").iter_rows()
        }

    def get(self, name: str | None, object_type: str | None = None) -> tuple[str, str] | None:
        """The id and type. `object_type` only chooses among records of several types."""
        if name and object_type and (name, object_type) in self._typed:
            return self._typed[name, object_type], object_type
        return self._untyped.get(name or "")

    def why_not(self, name: str | None) -> str:
        if not name:
            return "an id is blank"
        if name not in self._shared:
            return f"{name} is unknown or retired"
        return f"{name} names several records, so write one of {', '.join(self._shared[name][:5])}"

    @cached_property
    def _shared(self) -> dict[str, list[str]]:
        shared = self._names.join(self.found, on="name", how="anti")
        return dict(shared.group_by("name").agg(pl.col("id").unique().sort()).iter_rows())

    def _best(self, *by: str) -> pl.DataFrame:
        best = self._names.filter(pl.col("rank") == pl.col("rank").min().over(by))
        best = best.select("name", "id", "object_type").unique()
        return best.filter(pl.len().over(by) == 1)
