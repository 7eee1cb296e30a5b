"""The columns that stand for one field of each record."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from semhub.matching.learned import sketches
from semhub.matching.learned.cleaning import clean
from semhub.matching.learned.statistics import NO_EVIDENCE, FieldStatistics
from semhub.matching.matcher import Rows
from semhub.model.learned import WORDY, LearnedField, Role

STARTS = {
    Role.GIVEN_NAME: 2,
    Role.SURNAME: 3,
    Role.NAME: 3,
    Role.BIRTH_DATE: 4,
    Role.DATE: 4,
    Role.POSTCODE: 3,
    Role.ADDRESS: 0,
}
"""How many characters make a value's start. That of an address is its house number."""


@dataclass(frozen=True, slots=True)
class Cleaned:
    """A column as its distinct spellings, cleaned, so that the work on each is done once."""

    spellings: pl.Series
    values: pl.Series
    places: Rows
    """Where each record's value is in `values`."""

    @classmethod
    def of(cls, column: pl.Series, field: LearnedField, placeholders: Sequence[str] = ()) -> Cleaned:
        if len(column) == 1:
            return cls(column, clean(column, field, placeholders), np.zeros(1, np.uint32))
        column = column.fill_null("")
        packed = column.hash().to_numpy()
        order = np.argsort(packed)
        fresh = np.diff(packed[order], prepend=~packed[order[:1]]) != 0
        places = np.empty(len(column), np.uint32)
        places[order] = np.cumsum(fresh, dtype=np.uint32) - 1
        spellings = column.gather(order[fresh])
        return cls(spellings, clean(spellings, field, placeholders), places)


def field_features(cleaned: Cleaned, field: LearnedField, statistics: FieldStatistics) -> list[pl.Series]:
    hashes = sketches.hashes(cleaned.values)
    rarities = statistics.rarities(hashes)
    telling = rarities != NO_EVIDENCE
    values = (
        cleaned.values if telling.all() else cleaned.values.clone().scatter(np.flatnonzero(~telling), None)
    )
    columns: dict[str, object] = {
        "text": values,
        "hash": hashes * telling,
        "rarity": rarities * (hashes * telling != 0),
    }
    if field.role in WORDY:
        columns["trigrams"], columns["length"] = sketches.weighted_trigrams(
            values, statistics.trigram_weights
        )
    elif field.role is Role.NUMBER:
        columns["number"] = values.cast(pl.Float32).fill_null(0)
    elif field.role is not Role.CATEGORY:
        columns["signature"] = sketches.signatures(values)
    if field.role in STARTS:
        start = (
            values.str.extract("([0-9]+)")
            if field.role is Role.ADDRESS
            else values.str.head(STARTS[field.role])
        )
        columns["start"] = sketches.hashes(start)
    named = pl.DataFrame({column_name(field.name, kind): column for kind, column in columns.items()})
    return named[cleaned.places].get_columns()


def column_name(field: str, kind: str = "text") -> str:
    return field if kind == "text" else f"{field}\x1f{kind}"


@dataclass(frozen=True, slots=True)
class Values:
    """One field's columns in a frame of features."""

    features: pl.DataFrame
    field: str

    def column(self, kind: str = "text") -> pl.Series:
        return self.features.get_column(column_name(self.field, kind))

    def has(self, kind: str) -> bool:
        return column_name(self.field, kind) in self.features

    def at(self, kind: str, rows: Rows) -> NDArray[np.generic]:
        column = self.column(kind)
        return column.to_numpy().take(rows) if column.n_chunks() == 1 else column.gather(rows).to_numpy()
