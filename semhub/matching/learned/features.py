"""The columns that stand for one field of each record."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from semhub.matching.learned import sketches
from semhub.matching.learned.cleaning import clean
from semhub.matching.learned.statistics import NO_EVIDENCE, NO_STATISTICS, FieldStatistics, Statistics
from semhub.model.arrays import Rows, firsts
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

    field: LearnedField
    spellings: pl.Series
    values: pl.Series
    places: Rows
    """Where each record's value is in `values`."""

    @classmethod
    def of(cls, column: pl.Series, field: LearnedField, placeholders: Sequence[str] = ()) -> Cleaned:
        if len(column) == 1:
            return cls(field, column, clean(column, field, placeholders), np.zeros(1, np.uint32))
        column = column.fill_null("")
        hashes = column.hash().to_numpy()
        order = np.argsort(hashes)
        fresh = firsts(hashes[order])
        places = np.empty(len(column), np.uint32)
        places[order] = np.cumsum(fresh, dtype=np.uint32) - 1
        spellings = column[order[fresh]]
        return cls(field, spellings, clean(spellings, field, placeholders), places)


def field_features(fields: Sequence[Cleaned], statistics: Statistics) -> list[pl.Series]:
    hashes = _together(sketches.hashes, {cleaned.field.name: cleaned.values for cleaned in fields})
    kinds: dict[str, dict[str, Any]] = {}
    signed, starts = {}, {}
    for cleaned in fields:
        name, role = cleaned.field.name, cleaned.field.role
        kinds[name] = _weighed(cleaned, hashes[name], statistics.get(name, NO_STATISTICS))
        values = kinds[name]["text"]
        if role not in (*WORDY, Role.NUMBER, Role.CATEGORY):
            signed[name] = values
        if role in STARTS:
            is_address = role is Role.ADDRESS
            starts[name] = values.str.extract("([0-9]+)") if is_address else values.str.head(STARTS[role])
    for name, signatures in _together(sketches.signatures, signed).items():
        kinds[name]["signature"] = signatures
    for name, start in _together(sketches.hashes, starts).items():
        kinds[name]["start"] = start
    return [
        pl.Series(column_name(cleaned.field.name, kind), column[cleaned.places])
        for cleaned in fields
        for kind, column in kinds[cleaned.field.name].items()
    ]


def _weighed(cleaned: Cleaned, hashes: NDArray[np.uint32], statistics: FieldStatistics) -> dict[str, Any]:
    """By kind, a Series or an array for the distinct values. Those that are no evidence count as missing."""
    values, rarities = cleaned.values, statistics.rarities(hashes)
    if len(overused := (rarities == NO_EVIDENCE).nonzero()[0]):
        values, hashes[overused] = values.clone().scatter(overused, None), 0
    kinds = {"text": values, "hash": hashes, "rarity": rarities * (hashes != 0)}
    if cleaned.field.role in WORDY:
        kinds["trigrams"], kinds["length"] = sketches.weighted_trigrams(values, statistics.trigram_weights)
    elif cleaned.field.role is Role.NUMBER:
        kinds["number"] = values.cast(pl.Float32).fill_null(0)
    return kinds


def _together(
    sketch: Callable[[pl.Series], NDArray[Any]], columns: Mapping[str, pl.Series]
) -> dict[str, NDArray[Any]]:
    """The sketch of each column. All are made in one call, since one record pays for each that is made."""
    if not columns:
        return {}
    whole = sketch(pl.concat(columns.values(), rechunk=True))
    bounds = pairwise(accumulate(map(len, columns.values()), initial=0))
    return {name: whole[start:end] for name, (start, end) in zip(columns, bounds, strict=True)}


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
        return column.to_numpy().take(rows) if column.n_chunks() == 1 else column[rows].to_numpy()
