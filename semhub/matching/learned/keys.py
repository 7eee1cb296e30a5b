"""The hashes of a model's blocking keys."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from semhub.matching.learned import sketches
from semhub.matching.learned.features import Values
from semhub.matching.matcher import Keys
from semhub.model.arrays import Rows, distinct, pack, unpack
from semhub.model.learned import BlockingKey, Cut, KeyPart

MAX_WORDS = 16
"""Only so many of a value's first words make keys."""


@dataclass(frozen=True, slots=True)
class PartHashes:
    hashes: NDArray[np.uint32]
    """Zero where there is no value."""
    rows: Rows | None = None
    """None if there is one hash for each record."""


def part_hashes(features: pl.DataFrame, part: KeyPart) -> PartHashes:
    values = Values(features, part.field)
    if part.cut is Cut.WHOLE:
        return PartHashes(values.column("hash").to_numpy())
    if part.cut is Cut.START:
        if values.has("start"):
            return PartHashes(values.column("start").to_numpy())
        return PartHashes(sketches.hashes(values.column().str.head(5)))
    words = values.column().str.split(" ").list.head(MAX_WORDS)
    flat = words.to_frame("word").with_row_index().explode("word").drop_nulls()
    rows, hashes = flat["index"].to_numpy(), sketches.hashes(flat["word"])
    if part.cut is Cut.WORD_PAIRS:
        neighbours = rows[1:] == rows[:-1]
        rows, hashes = rows[1:][neighbours], (hashes[1:] + hashes[:-1])[neighbours]
    rows, hashes = unpack(distinct(pack(rows, hashes)))
    return PartHashes(hashes, rows)


def combine(key: BlockingKey, parts: Sequence[PartHashes]) -> Keys:
    """The order of the parts does not count, so two values that were typed in each other's place still meet."""
    many = next((part for part in parts if part.rows is not None), None)
    columns = [
        part.hashes if many is None or many.rows is None or part is many else part.hashes.take(many.rows)
        for part in parts
    ]
    filled = np.flatnonzero(np.minimum.reduce(columns) != 0)
    hashes = np.zeros(len(filled), np.uint64)
    for column in columns:
        spread = column.take(filled).astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
        hashes += (spread ^ spread >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9)
    rows = filled.astype(np.uint32) if many is None or many.rows is None else many.rows.take(filled)
    return Keys(str(key), rows, hashes, key.cap, [part.field for part in key.parts], reported=many is None)
