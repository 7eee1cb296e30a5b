"""How common each value and trigram is. These are users' data, so they are kept apart from the options."""

from __future__ import annotations

import io
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from semhub.matching.learned import sketches
from semhub.model.errors import ConfigError

RARITY_STEPS = 8
"""Rarity is held in eighths of a point."""

NO_EVIDENCE = -128
"""The weight of a value that so many share that it is taken as missing."""

SCHEMA = pl.Schema({"value": pl.String(), "trigram": pl.UInt16(), "weight": pl.Int8()})


@dataclass(frozen=True)
class FieldStatistics:
    """A row with neither value nor trigram is for the values not listed. Unlisted trigrams are the rarest."""

    frame: pl.DataFrame = field(default_factory=SCHEMA.to_frame)

    def rarities(self, hashes: NDArray[np.uint32]) -> NDArray[np.int8]:
        """What agreeing on each value adds to agreeing on a typical one."""
        listed, weights, unlisted = self._values
        if not len(listed):
            return np.full(len(hashes), unlisted, np.int8)
        places = listed[:-1].searchsorted(hashes)
        return np.where(listed[places] == hashes, weights[places], unlisted)

    @cached_property
    def trigram_weights(self) -> NDArray[np.uint8]:
        listed = self.frame.filter(pl.col("trigram").is_not_null())
        found = listed["weight"].to_numpy()
        weights = np.full(sketches.TRIGRAMS, found.max(initial=1), np.uint8)
        weights[listed["trigram"].to_numpy()] = found
        return weights

    @cached_property
    def _values(self) -> tuple[NDArray[np.uint32], NDArray[np.int8], np.int8]:
        """The ascending hashes of the listed values, their weights, and the weight of any other."""
        rows = self.frame.filter(self.frame["trigram"].is_null())
        hashed, weights = sketches.hashes(rows["value"]), rows["weight"].to_numpy()
        order = np.argsort(hashed, kind="stable")[(hashed == 0).sum() :]
        return hashed[order], weights[order], weights[hashed == 0].sum(dtype=np.int8)


Statistics = Mapping[str, FieldStatistics]
"""By field name."""

NO_STATISTICS = FieldStatistics()


def write_statistics(statistics: Statistics) -> bytes:
    frames = [found.frame.with_columns(field=pl.lit(name)) for name, found in statistics.items()]
    buffer = io.BytesIO()
    pl.concat(frames or [SCHEMA.to_frame().with_columns(field=pl.lit(""))]).write_ipc(
        buffer, compression="zstd"
    )
    return buffer.getvalue()


def read_statistics(data: bytes, file: str) -> Statistics:
    try:
        frame = pl.read_ipc(io.BytesIO(data)).select("field", *SCHEMA).cast(SCHEMA)
    except (OSError, pl.exceptions.PolarsError) as error:
        fix = "Learn the model again, or delete the file to match without value frequencies."
        raise ConfigError("the statistics cannot be read", fix, file) from error
    parts = frame.partition_by("field", as_dict=True, include_key=False)
    return {str(name): FieldStatistics(part) for (name,), part in parts.items()}
