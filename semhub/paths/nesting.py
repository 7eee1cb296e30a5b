"""Instances as columns: a property's column holds text, a struct for a structure, or lists of either.

Nothing in such a column is empty. Where a text, a struct or a list would be, it has null.
"""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
import polars as pl

from semhub.model.arrays import Integers, run_starts


def unlisted(column: pl.Series) -> tuple[Integers, pl.Series]:
    """The row of each value in the column, and the values. A list gives one for each of its items."""
    if column.dtype != pl.List:
        return np.flatnonzero(column.is_not_null().to_numpy()), column.drop_nulls()
    rows = np.repeat(np.arange(len(column)), column.list.len().fill_null(0).to_numpy())
    return rows, column.explode(empty_as_null=False, keep_nulls=False)


def listed(rows: Integers, values: pl.Series, height: int) -> pl.Series:
    """The reverse of `unlisted`, as lists. `rows` must never fall."""
    import pyarrow as pa  # Given the offsets, it copies no value.

    offsets = np.searchsorted(rows, np.arange(height + 1))
    items = values.rechunk().to_arrow(compat_level=pl.CompatLevel.newest())
    lists = pa.LargeListArray.from_arrays(offsets, items, mask=pa.array(np.diff(offsets) == 0))
    return pl.Series(values.name, lists)


def scattered(rows: Integers, values: pl.Series, height: int) -> pl.Series:
    """The reverse of `unlisted`, where no row has more than one value. `rows` must rise."""
    if len(rows) == height:
        return values
    index = np.full(height, np.nan)
    index[rows] = np.arange(len(rows))
    return values.gather(pl.Series(index, nan_to_null=True).cast(pl.UInt32))


def structs(name: str, children: Sequence[pl.Series]) -> pl.Series:
    """A struct for each row in which some child has a value."""
    filled = pl.any_horizontal(pl.all().is_not_null())
    return pl.DataFrame(children).select(pl.when(filled).then(pl.struct(pl.all())).alias(name)).to_series()


def joined_items(lists: pl.Series, write: Callable[[pl.Series], pl.Series], separator: str) -> pl.Series:
    """The text of each list, given a function from a column of items to their text."""
    rows, items = unlisted(lists)
    return listed(rows, write(items), len(lists)).list.join(separator)


def values_below(column: pl.Series, names: Iterable[str]) -> tuple[Integers, pl.Series]:
    """As `unlisted`, for what these names lead to within the column's structs."""
    rows, values = unlisted(column)
    for name in names:
        if values.dtype != pl.Struct or name not in values.struct.fields:
            return rows[:0], pl.Series(dtype=pl.String)
        inner, values = unlisted(values.struct.field(name))
        rows = rows[inner]
    return rows, values


def places(rows: Integers) -> Integers:
    """The place of each value among those of its row, from 0."""
    return np.arange(len(rows)) - run_starts(rows)
