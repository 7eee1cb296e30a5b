"""The answer to a query, in any language."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl
import pyarrow as pa

from semhub.query.errors import BadValueError

_TYPE_NAMES = (
    (pa.types.is_boolean, "xs:boolean"),
    (pa.types.is_integer, "xs:integer"),
    (pa.types.is_decimal, "xs:decimal"),
    (pa.types.is_floating, "xs:double"),
    (pa.types.is_date, "xs:date"),
    (pa.types.is_timestamp, "xs:dateTime"),
    (pa.types.is_time, "xs:time"),
    (pa.types.is_interval, "xs:duration"),
    (pa.types.is_null, "null"),
    (pa.types.is_struct, "object"),
    (pa.types.is_map, "object"),
    (pa.types.is_nested, "array"),
)


def type_name(arrow_type: pa.DataType) -> str:
    return next((name for holds, name in _TYPE_NAMES if holds(arrow_type)), "xs:string")


@dataclass(frozen=True, slots=True)
class Column:
    name: str
    qualified_name: str
    """As Optic prints it, such as `shop.cart.id`."""
    type: str | None = None
    """Such as `xs:integer` or `sem:iri`. None, before a query has run, if only running it will tell."""
    qualifiers: tuple[str, ...] = ()
    """For a column of a view or subquery: its schema and view, or the alias that stands for them."""


@dataclass(frozen=True, slots=True)
class Result:
    columns: tuple[Column, ...]
    table: pa.Table
    """Its columns have the plain names, which may repeat."""

    def __len__(self) -> int:
        return int(self.table.num_rows)

    def unique_names(self) -> list[str]:
        """The plain names, with repeats numbered: `id`, `id_2`."""
        taken = {column.name for column in self.columns}
        names: dict[str, None] = {}
        for column in self.columns:
            name, number = column.name, 1
            while name in names or (number > 1 and name in taken):
                name = f"{column.name}_{(number := number + 1)}"
            names[name] = None
        return list(names)

    def rows(self) -> list[tuple[Any, ...]]:
        return list(self.iter_rows())

    def iter_rows(self) -> Iterator[tuple[Any, ...]]:
        """Python values, made a batch at a time. An interval is ISO 8601 text."""
        for batch in self.table.to_batches(10_000):
            yield from zip(*(python_values(_plain(column)) for column in batch.columns), strict=True)

    def to_arrow(self) -> pa.Table:
        """With unique names."""
        return pa.table(list(map(_plain, self.table.columns)), names=self.unique_names())

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """So that any library which takes an Arrow table takes a result."""
        return self.to_arrow().__arrow_c_stream__(requested_schema)

    def to_polars(self) -> pl.DataFrame:
        return pl.DataFrame(self.to_arrow())

    def to_pandas(self) -> Any:
        return self.to_arrow().to_pandas()


def python_values(column: pa.Array) -> list[Any]:
    try:
        return list(column.to_pylist())
    except (OverflowError, ValueError):
        raise BadValueError("a date or time is outside the years 1 to 9999", "Cast it to text.") from None


def _plain(column: pa.Array) -> pa.Array:
    """Neither Python nor Polars has a type for months and days together."""
    if not pa.types.is_interval(column.type):
        return column
    return pa.array([span and _duration(*span) for span in column.to_pylist()], pa.string())


def _duration(months: int, days: int, nanoseconds: int) -> str:
    if max(months, days, nanoseconds) <= 0 > min(months, days, nanoseconds):
        return f"-{_duration(-months, -days, -nanoseconds)}"
    sign = "-" if nanoseconds < 0 else ""
    minutes, rest = divmod(abs(nanoseconds), 60 * 10**9)
    clock = ((minutes // 60, "H"), (minutes % 60, "M"), (f"{rest / 1e9:f}".rstrip("0").rstrip("."), "S"))
    time = "".join(f"{sign}{amount}{unit}" for amount, unit in clock if float(amount))
    years, months = divmod(months, 12) if months > 0 else (0, months)
    date = "".join(f"{amount}{unit}" for amount, unit in ((years, "Y"), (months, "M"), (days, "D")) if amount)
    return f"P{date}T{time}" if time else f"P{date or 'T0S'}"
