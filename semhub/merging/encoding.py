"""Dictionary encoding, so that work on few distinct values is done once for each."""

import numpy as np
import polars as pl

from semhub.merging.scoring import Column
from semhub.paths.scanning import FEW


def encoded(text: pl.Series) -> tuple[Column, pl.Series]:
    """A code for each text, and the distinct texts by code, in order of first appearance."""
    if len(text) <= FEW:
        seen: dict[str, int] = {}
        codes = [seen.setdefault(value, len(seen)) for value in text.to_list()]
        return np.array(codes, dtype=np.int64), pl.Series(text.name, list(seen), pl.String)
    rows = text.alias("text").to_frame().with_row_index()
    first = rows.select(pl.col("index").first().over("text")).to_series().to_numpy()
    is_first = first == np.arange(len(first))
    return (np.cumsum(is_first) - 1)[first], text.filter(is_first)
