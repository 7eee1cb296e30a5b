"""PostgreSQL's types: which one a column has, and the value of a parameter."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any

import pyarrow as pa
from pg_mimic import ARRAY_OID, PgError
from pg_mimic import types as pg


@dataclass(frozen=True, slots=True)
class PgType:
    oid: int
    name: str
    sql_name: str
    category: str
    holds: Callable[[pa.DataType], bool]
    read: Callable[[str], Any] = str
    """From a parameter's text. DuckDB reads what stays text as its place in the query needs."""
    sample: str | None = None
    """Stands in for a parameter while a statement is described."""


def _boolean(text: str) -> bool:
    if (word := text.strip().lower()) not in ("t", "true", "1", "on", "yes", "f", "false", "0", "off", "no"):
        raise ValueError(text)
    return word in ("t", "true", "1", "on", "yes")


def _bytes(text: str) -> bytes:
    return bytes.fromhex(text.removeprefix("\\x"))


def _date(text: str) -> date:
    return date.fromisoformat(text[:10])  # JDBC adds a zone.


def _is_zoned(kind: pa.DataType) -> bool:
    return bool(pa.types.is_timestamp(kind) and kind.tz)


def _is_binary(kind: pa.DataType) -> bool:
    return kind in (pa.binary(), pa.large_binary())


_DAY = "2000-01-01"
TYPES = (
    PgType(pg.BOOL, "bool", "boolean", "B", pa.types.is_boolean, _boolean, "t"),
    PgType(pg.INT2, "int2", "smallint", "N", lambda kind: kind in (pa.int8(), pa.int16()), int, "0"),
    PgType(pg.INT4, "int4", "integer", "N", pa.types.is_int32, int, "0"),
    PgType(
        pg.NUMERIC,
        "numeric",
        "numeric",
        "N",
        lambda k: pa.types.is_decimal(k) or k == pa.uint64(),
        Decimal,
        "0.0",
    ),
    PgType(pg.INT8, "int8", "bigint", "N", pa.types.is_integer, int, "0"),
    PgType(pg.FLOAT4, "float4", "real", "N", pa.types.is_float32, float, "0"),
    PgType(pg.FLOAT8, "float8", "double precision", "N", pa.types.is_floating, float, "0"),
    PgType(pg.DATE, "date", "date", "D", pa.types.is_date, _date, _DAY),
    PgType(pg.TIME, "time", "time without time zone", "D", pa.types.is_time, time.fromisoformat, "00:00"),
    PgType(
        pg.TIMESTAMPTZ,
        "timestamptz",
        "timestamp with time zone",
        "D",
        _is_zoned,
        datetime.fromisoformat,
        f"{_DAY}T00:00Z",
    ),
    PgType(
        pg.TIMESTAMP,
        "timestamp",
        "timestamp without time zone",
        "D",
        pa.types.is_timestamp,
        datetime.fromisoformat,
        _DAY,
    ),
    PgType(pg.INTERVAL, "interval", "interval", "T", pa.types.is_interval),
    PgType(pg.BYTEA, "bytea", "bytea", "U", _is_binary, _bytes, ""),
    PgType(pg.JSON, "json", "json", "U", pa.types.is_nested),
    PgType(pg.TEXT, "text", "text", "S", lambda _: True),
)
"""A column has the first that holds it."""

_BY_OID = {each.oid: each for each in TYPES}
_BY_ARRAY_OID = {ARRAY_OID[each.oid]: each for each in TYPES}


def type_of(kind: pa.DataType) -> PgType:
    return next(each for each in TYPES if each.holds(kind))


def oid_of(kind: pa.DataType) -> int:
    if pa.types.is_list(kind) and not pa.types.is_nested(kind.value_type):
        return int(ARRAY_OID[type_of(kind.value_type).oid])
    return type_of(kind).oid


def parameter_value(oid: int | None, text: str | list[Any] | None) -> Any:
    known = _BY_OID.get(oid or 0) or _BY_ARRAY_OID.get(oid or 0)
    if isinstance(text, list):
        return [parameter_value(oid, member) for member in text]
    try:
        return known.read(text) if known and text is not None else text
    except (ValueError, ArithmeticError):
        raise PgError("22P02", f"a parameter is not a valid {known and known.sql_name}") from None


def sample_value(oid: int | None) -> Any:
    known = _BY_OID.get(oid or 0)
    return parameter_value(oid, known.sample) if known else None
