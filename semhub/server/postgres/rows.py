"""Results as the protocol's messages, built by column."""

import struct
from collections.abc import Sequence
from typing import Any

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc
from pg_mimic import ResultColumn, messages
from pg_mimic import types as pg
from pg_mimic.results import format_code_for

from semhub.query.results import Result
from semhub.server.postgres.types import oid_of

_CAST_BY_ARROW = (pg.INT2, pg.INT4, pg.INT8, pg.DATE, pg.TEXT)
_NOTHING = pa.scalar(b"", pa.large_binary())


def columns_of(result: Result) -> list[ResultColumn]:
    return [ResultColumn(field.name, oid_of(field.type)) for field in result.table.schema]


def row_description(result: Result) -> bytes:
    fields = [messages.FieldSpec(name=column.name, oid=column.oid) for column in columns_of(result)]
    return bytes(messages.make_row_description(fields))


def data_rows(rows: pa.Table, formats: Sequence[int]) -> bytes:
    """A DataRow message for each row. `formats` says which columns are wanted in binary."""
    parts = []
    sizes = np.full(rows.num_rows, 6 + 4 * rows.num_columns)
    for index, column in enumerate(rows.columns):
        cells = _cells(column.combine_chunks(), binary=bool(format_code_for(list(formats), index)))
        lengths = pc.binary_length(cells).fill_null(-1).to_numpy()
        sizes += lengths.clip(0)
        parts += [_int32s(lengths), cells.fill_null(_NOTHING)]
    tag, count = (pa.scalar(each, _NOTHING.type) for each in (b"D", struct.pack("!h", rows.num_columns)))
    joined = pc.binary_join_element_wise(tag, _int32s(sizes), count, *parts, _NOTHING)
    return bytes(joined.buffers()[2][: int(sizes.sum()) + rows.num_rows])


def _int32s(numbers: Any) -> pa.Array:
    packed = pa.py_buffer(numbers.astype(">i4").tobytes())
    return pa.Array.from_buffers(pa.binary(4), len(numbers), [None, packed]).cast(_NOTHING.type)


def _cells(column: pa.Array, binary: bool) -> pa.Array:
    oid = oid_of(column.type)
    if oid == pg.TEXT or (oid in _CAST_BY_ARROW and not binary):
        return column.cast(pa.large_string()).cast(_NOTHING.type)
    cells = [None if value is None else _cell(oid, value, binary) for value in column.to_pylist()]
    return pa.array(cells, _NOTHING.type)


def _cell(oid: int, value: Any, binary: bool) -> bytes:
    if oid == pg.JSON:
        return orjson.dumps(value, default=str)
    if oid == pg.INTERVAL:
        months, days, nanoseconds = value
        return (
            struct.pack("!qii", nanoseconds // 1000, days, months) if binary else _interval(*value).encode()
        )
    return bytes(pg.encode_value_binary(oid, value) if binary else pg.encode_value(oid, value).encode())


def _interval(months: int, days: int, nanoseconds: int) -> str:
    seconds, microseconds = divmod(abs(nanoseconds) // 1000, 10**6)
    clock = f"{'-' * (nanoseconds < 0)}{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    parts = [
        f"{amount} {unit}{'s' * (amount != 1)}" for amount, unit in ((months, "mon"), (days, "day")) if amount
    ]
    if nanoseconds or not parts:
        parts.append(f"{clock}.{microseconds:06}" if microseconds else clock)
    return " ".join(parts)
