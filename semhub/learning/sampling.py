"""Samples that depend on the records' content, and never on the order of rows or columns."""

import numpy as np
import polars as pl

from semhub.model.arrays import Hashes, Rows, run_starts


def content_order(table: pl.DataFrame) -> Rows:
    """A shuffle of the rows. Any first part of it is a fair sample."""
    hashes = np.zeros(len(table), np.uint64)
    for column in table.select(pl.all().hash()):
        hashes += column.to_numpy()
    # Identical rows must be drawn one by one, or a sample would hold too many of their pairs.
    order = np.argsort(hashes)
    ordered = hashes[order]
    occurrence = np.arange(len(order)) - run_starts(ordered)
    return order[np.argsort(scramble(ordered + occurrence.astype(np.uint64)))].astype(np.uint32)


def scramble(numbers: Hashes) -> Hashes:
    mixed = numbers * np.uint64(0x9E3779B97F4A7C15)
    mixed ^= mixed >> np.uint64(31)
    mixed *= np.uint64(0xBF58476D1CE4E5B9)
    return mixed
