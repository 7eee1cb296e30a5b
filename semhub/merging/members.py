"""The records of a batch of entities, and where and when each came from."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import polars as pl

from semhub.merging.scoring import NO_TIME, Column
from semhub.model.arrays import firsts
from semhub.model.documents import Documents
from semhub.paths.columns import extract
from semhub.paths.datatypes import typed
from semhub.paths.path import Path

ORIGIN_SCHEMA = pl.Schema(
    {
        "entity_id": pl.String(),
        "property": pl.String(),
        "rank": pl.UInt32(),
        "value": pl.String(),
        "row": pl.UInt32(),
    }
)


@dataclass(frozen=True, slots=True)
class Members:
    """A row per member, each entity's together and in merge order."""

    records: Documents
    entity: Column
    """A place in `entity_ids`, never falling."""
    row: Column
    """The record's row in the caller's batch."""
    entity_ids: pl.Series

    def __len__(self) -> int:
        return len(self.entity)

    @property
    def entities(self) -> Column:
        distinct: Column = self.entity[firsts(self.entity)]
        return distinct

    def take(self, rows: Column | slice) -> Members:
        if not isinstance(rows, slice):
            if rows.all():
                return self
            rows = np.flatnonzero(rows)
        records = self.records.take(rows if isinstance(rows, slice) else pl.Series(rows))
        return Members(records, self.entity[rows], self.row[rows], self.entity_ids)

    def times(self, timestamp: Path | None) -> Column:
        """The first valid time at the path, or else the time that the source gave."""
        updated = self.records.frame["updated"]
        if timestamp:
            (texts,) = extract(self.records, [timestamp])
            found = pl.DataFrame({"text": texts}).with_row_index().explode("text")
            found = found.with_columns(read_times(found["text"])).drop_nulls().unique("index", keep="first")
            updated = updated.clone().scatter(found["index"], found["text"])
        return microseconds(updated)


def read_times(text: pl.Series) -> pl.Series:
    """XML Schema's times and dates, also with a space for the T or without seconds."""
    spelt = text.str.strip_chars().str.replace(r"^(\d{4}-\d\d-\d\d)$", "${1}T00:00")
    spelt = spelt.str.replace(r"^(.{10})[T ](\d\d:\d\d)($|[Z+-])", "${1}T${2}:00${3}").str.replace(" ", "T")
    return spelt.to_frame().select(typed(pl.first(), "dateTime")).to_series().alias(text.name)


def microseconds(times: pl.Series) -> Column:
    if times.null_count() == len(times):
        return np.full(len(times), NO_TIME)
    # NumPy holds a null as the least integer.
    counted: Column = np.maximum(times.to_numpy().astype("datetime64[us]").view(np.int64), NO_TIME)
    return counted
