"""Typed pieces of SQL, and the conversions between their types."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sqlglot import exp

from semhub.model.errors import QueryError
from semhub.query.optic.plan import Scalar
from semhub.query.optic.types import (
    ANY,
    BOOLEAN,
    DATE,
    DATE_TIME,
    DECIMAL,
    DOUBLE,
    DURATION,
    INTEGER,
    NODE,
    NULL,
    NUMBER,
    STRING,
    TIME,
    Type,
    common_type,
    scalar_type,
)
from semhub.query.sql.formulas import filled

_PLAIN_DECIMAL = re.compile(r"[+-]?\d+(?:\.(\d{0,30}))?", re.ASCII)
_NUMERAL = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)


@dataclass(frozen=True, slots=True)
class Value:
    sql: exp.Expr
    type: Type

    @property
    def text(self) -> str | None:
        """The string, if the value is a constant one."""
        return self.sql.name if self.sql.is_string else None


def sql(template: str, *arguments: Value | exp.Expr) -> exp.Expr:
    return filled(template, *(each.sql if isinstance(each, Value) else each for each in arguments))


def function(name: str, arguments: Iterable[Value]) -> exp.Expr:
    return exp.Anonymous(this=name, expressions=[argument.sql for argument in arguments])


def constant(value: Scalar | None) -> Value:
    if (type_ := scalar_type(value)) == DOUBLE:
        # DuckDB would read bare digits as a decimal, which overflows where a double does not.
        return Value(sql("CAST(_0 AS DOUBLE)", exp.Literal.string(repr(value))), DOUBLE)
    return Value(exp.convert(value), type_)


def numeral(text: str) -> int | float | None:
    """The number that the text spells, if it spells one."""
    if not _NUMERAL.fullmatch(text := text.strip()):
        return None
    number = float(text)
    return int(text) if text.lstrip("+-").isdigit() and math.isfinite(number) else number


# XML Schema's spellings, where DuckDB's differ.
_DURATION_TEXT = """list_extract(list_transform([greatest(_0, -_0)], lambda span:
    CASE WHEN span = to_days(0) THEN 'PT0S' WHEN span IS NOT NULL THEN if(span = _0, 'P', '-P') || rtrim(concat(
        nullif(date_part('year', span), 0) || 'Y', nullif(date_part('month', span), 0) || 'M',
        nullif(date_part('day', span), 0) || 'D', 'T',
        nullif(date_part('hour', span), 0) || 'H', nullif(date_part('minute', span), 0) || 'M',
        printf('%.9gS', nullif(date_part('microsecond', span), 0) / 1e6)), 'T') END), 1)"""
_AS_TEXT = {
    DOUBLE: "replace(replace(printf('%.15g', CAST(_0 AS DOUBLE)), 'inf', 'INF'), 'nan', 'NaN')",
    DECIMAL: r"regexp_replace(CAST(_0 AS VARCHAR), '(\.\d*[1-9])0+$|\.0+$', '\1')",
    DATE_TIME: "replace(CAST(CAST(_0 AS TIMESTAMP) AS VARCHAR), ' ', 'T') || 'Z'",
    DURATION: _DURATION_TEXT,
    NODE: """CASE WHEN starts_with(_0, '<') THEN replace(replace(replace(replace(
            regexp_replace(_0, '<[^>]*>', '', 'g'), '&lt;', '<'), '&gt;', '>'), '&quot;', '"'), '&amp;', '&')
        ELSE json_extract_string(_0, '$') END""",
}
AS_JSON = "CASE WHEN starts_with({0}, '<') THEN CAST(to_json({0}) AS VARCHAR) ELSE coalesce({0}, 'null') END"
"""A node as part of a JSON node, where XML can only be a string."""
_FROM_TEXT = {
    DATE: r"CAST(regexp_replace(trim(_0), '(Z|[+-]\d\d:\d\d)$', '') AS DATE)",
    DURATION: r"""CAST(regexp_replace(regexp_replace(trim(_0),
        '^(-?)P(?:(\d+)Y)?(?:(\d+)M)?(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?)?$',
        '0\2 years 0\3 months 0\4 days 0\5 hours 0\6 minutes 0\7 seconds\1'), '-$', ' ago') AS INTERVAL)""",
}


def convert(value: Value, target: Type) -> Value:
    """The value as another type. One item is a sequence of one, and a sequence stands for its first item."""
    if target.many:
        return _each(as_sequence(value), target.item)
    if target == ANY or target == value.type or (target == NUMBER and value.type.is_number):
        return value
    if target == NODE:
        items = f"CAST(list_transform(_0, lambda item: {AS_JSON.format('item')}) AS JSON[])"
        return Value(
            sql(f"CAST(to_json({items if value.type.item == NODE else '_0'}) AS VARCHAR)", value), NODE
        )
    if value.type.many:
        return convert(Value(sql("list_extract(_0, 1)", value), value.type.item), target)
    if value.type == NODE:
        return convert(Value(sql(_AS_TEXT[NODE], value), STRING), target)
    if target == NUMBER:
        number = numeral(value.text or "")
        return convert(value, DOUBLE) if number is None else constant(number)
    if target.is_text and value.type.is_text:
        return Value(value.sql, target)
    template = f"CAST(_0 AS {target.storage})"
    if target.is_text:
        template = _AS_TEXT.get(value.type, template)
    elif target == DECIMAL and (digits := _PLAIN_DECIMAL.fullmatch(value.text or "")):
        template = f"CAST(_0 AS DECIMAL(38, {len(digits[1] or '')}))"  # A constant keeps all its places.
    elif value.type.is_text:
        template = _FROM_TEXT.get(target, template)
    elif (value.type, target) == (DATE_TIME, TIME):
        template = "CAST(CAST(_0 AS TIMESTAMP) AS TIME)"
    elif target == INTEGER and value.type.is_number:
        template = "CAST(trunc(_0) AS BIGINT)"  # A bare cast would round.
    return Value(sql(template, value), target)


def as_sequence(value: Value) -> Value:
    if value.type.many:
        return value
    if value.type == NODE:
        items = """CASE WHEN starts_with(_0, '[') THEN CAST(json_extract(_0, '$[*]') AS VARCHAR[])
            WHEN _0 IS NULL THEN [] ELSE [_0] END"""
        return Value(sql(items, value), NODE.sequence)
    return Value(sql("list_filter([_0], lambda item: item IS NOT NULL)", value), value.type.sequence)


def _each(sequence: Value, target: Type) -> Value:
    item = Value(exp.column("item"), sequence.type.item)
    converted = convert(item, target)
    if converted.sql is not item.sql:
        return Value(sql("list_transform(_0, lambda item: _1)", sequence, converted), converted.type.sequence)
    return Value(sequence.sql, converted.type.sequence)


def unified(values: Sequence[Value]) -> list[Value]:
    """The values, all of one type."""
    target = common_type(value.type for value in values)
    return [Value(value.sql, target) if value.type == NULL else convert(value, target) for value in values]


def as_quantity(value: Value) -> Value:
    """Views hold durations as text, which neither sorts nor adds as they do."""
    return convert(value, DURATION) if value.type.name.lower().endswith("duration") else value


def comparable(values: Sequence[Value]) -> list[Value]:
    """Numbers compare across types, and text is read as whatever it is compared with."""
    items = [
        as_quantity(convert(value, STRING if value.type.item == NODE else value.type.item))
        for value in values
    ]
    typed = {value.type for value in items if not value.type.is_text} - {NULL}
    if not typed:
        return items
    target = common_type(typed)
    if target == STRING:
        raise QueryError(f"{' and '.join(sorted(each.name for each in typed))} cannot be compared")
    return [_read_as(value, target) if value.type.is_text else value for value in items]


def _read_as(text: Value, target: Type) -> Value:
    """Text that spells no such value is null, so it equals nothing."""
    read = convert(text, NUMBER if target.is_number else target)
    return read if read.sql.is_number else Value(exp.Try(this=read.sql), read.type)


def truth(value: Value) -> Value:
    """The effective boolean value, except that null stays null."""
    if value.type.many:
        return Value(sql("len(_0) > 0", value), BOOLEAN)
    if value.type.is_number or value.type.is_text:
        return Value(sql("_0 <> _1", value, constant("" if value.type.is_text else 0)), BOOLEAN)
    return convert(value, BOOLEAN)


def sequence_of(values: Sequence[Value]) -> Value:
    """Sequences never nest, so those among the values are spliced in."""
    items = unified(values)
    if any(item.type.many for item in items):
        return Value(function("list_concat", items), items[0].type)
    listed = exp.Array(expressions=[item.sql for item in items])
    return Value(listed, (items[0].type if items else NULL).sequence)
