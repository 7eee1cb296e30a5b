"""Arithmetic, which also applies to dates and durations, and the functions of numbers."""

from collections.abc import Mapping
from functools import partial, reduce

from semhub.query.optic import limits
from semhub.query.optic.functions.kinds import Formula, Function
from semhub.query.optic.types import (
    ANY,
    DATE,
    DATE_TIME,
    DOUBLE,
    DURATION,
    INTEGER,
    NUMBER,
    STRING,
    TIME,
    common_type,
    quotient_type,
)
from semhub.query.optic.values import Value, as_quantity, convert, sql

_MOMENTS = (DATE, DATE_TIME, TIME)


def arithmetic(operator: str, left: Value, right: Value) -> Value:
    left, right = as_quantity(left), as_quantity(right)
    if {left.type, right.type} & {*_MOMENTS, DURATION}:
        return _temporal(operator, left, right)
    left, right = convert(left, NUMBER), convert(right, NUMBER)
    result = quotient_type(left.type, right.type) if operator == "/" else common_type([left.type, right.type])
    # DuckDB reads a small constant as 32 bits, which a product would overflow.
    first = "CAST(_0 AS BIGINT)" if result == INTEGER else "_0"
    second = "nullif(_1, 0)" if operator in "/%" else "_1"
    return Value(sql(f"{first} {operator} {second}", left, right), result)


def _temporal(operator: str, left: Value, right: Value) -> Value:
    if left.type == right.type == TIME:
        return Value(
            sql(f"(DATE '2000-01-01' + _0) {operator} (DATE '2000-01-01' + _1)", left, right), DURATION
        )
    if left.type in _MOMENTS and right.type in _MOMENTS:
        return Value(sql(f"_0 {operator} _1", convert(left, DATE_TIME), convert(right, DATE_TIME)), DURATION)
    if left.type == right.type and operator == "/":
        return Value(sql("epoch(_0) / nullif(epoch(_1), 0)", left, right), DOUBLE)
    result = next((value.type for value in (left, right) if value.type in _MOMENTS), DURATION)
    return Value(sql(f"CAST(_0 {operator} _1 AS {result.storage})", left, right), result)


def _fold(operator: str, left: Value, right: Value, *others: Value) -> Value:
    limits.OPERANDS.check(2 + len(others))
    return reduce(partial(arithmetic, operator), (right, *others), left)


def _whole(template: str) -> Function:
    """A rounding, which leaves an integer as it is."""
    rounded = Formula((NUMBER,), ANY, template)
    return lambda value: value if value.type == INTEGER else rounded(value)


def _statistic(name: str) -> Formula:
    return Formula((DOUBLE.sequence,), DOUBLE, f"list_aggregate(_0, '{name}')")


_OF_ONE_DOUBLE = "acos asin atan cos cosh cot degrees exp log10 radians sin sinh sqrt tan tanh"

NUMBERS: Mapping[str, Function] = {
    "add": partial(_fold, "+"),
    "multiply": partial(_fold, "*"),
    "subtract": partial(arithmetic, "-"),
    "divide": partial(arithmetic, "/"),
    "modulo": partial(arithmetic, "%"),
    "fn:abs": Formula((NUMBER,), ANY, "abs(_0)"),
    "fn:ceiling": _whole("ceil(_0)"),
    "fn:floor": _whole("floor(_0)"),
    "fn:round": _whole("floor(_0 + 0.5)"),  # XPath rounds a half up, even below zero.
    "fn:round-half-to-even": Formula((DOUBLE, INTEGER), DOUBLE, "round_even(_0, CAST(_1 AS INT))", (0,)),
    **{f"math:{name}": Formula((DOUBLE,), DOUBLE, f"{name}(_0)") for name in _OF_ONE_DOUBLE.split()},
    "math:atan2": Formula((DOUBLE, DOUBLE), DOUBLE, "atan2(_0, _1)"),
    "math:ceil": Formula((DOUBLE,), DOUBLE, "ceil(_0)"),
    "math:fabs": Formula((DOUBLE,), DOUBLE, "abs(_0)"),
    "math:floor": Formula((DOUBLE,), DOUBLE, "floor(_0)"),
    "math:fmod": Formula((DOUBLE, DOUBLE), DOUBLE, "_0 % nullif(_1, 0)"),
    "math:ldexp": Formula((DOUBLE, INTEGER), DOUBLE, "_0 * pow(2, _1)"),
    "math:log": Formula((DOUBLE,), DOUBLE, "ln(_0)"),
    "math:modf": Formula((DOUBLE,), DOUBLE.sequence, "[_0 - trunc(_0), trunc(_0)]"),
    "math:pi": Formula((), DOUBLE, "pi()"),
    "math:pow": Formula((DOUBLE, DOUBLE), DOUBLE, "pow(_0, _1)"),
    "math:trunc": Formula((DOUBLE, INTEGER), DOUBLE, "trunc(_0 * pow(10, _1)) / pow(10, _1)", (0,)),
    "math:median": _statistic("median"),
    "math:mode": Formula((ANY.sequence,), ANY, "list_aggregate(_0, 'mode')"),
    "math:stddev": _statistic("stddev_samp"),
    "math:stddev-p": _statistic("stddev_pop"),
    "math:variance": _statistic("var_samp"),
    "math:variance-p": _statistic("var_pop"),
    "math:rank": Formula((ANY.sequence, ANY), INTEGER, "list_position(list_sort(_0), _1)"),
    "sem:random": Formula((), DOUBLE, "random()"),
    "sql:sign": Formula((NUMBER,), INTEGER, "sign(_0)"),
    "sql:bucket": Formula(
        (ANY.sequence, ANY, ANY), INTEGER, "len(list_filter(_0, lambda edge: edge <= _1))", (None,)
    ),
    "xdmp:random": Formula((INTEGER,), INTEGER, "CAST(floor(random() * (_0 + 1)) AS BIGINT)", (2**53,)),
    "xdmp:add64": Formula((INTEGER, INTEGER), INTEGER, "CAST(_0 AS BIGINT) + _1"),
    "xdmp:mul64": Formula((INTEGER, INTEGER), INTEGER, "CAST(_0 AS BIGINT) * _1"),
    "xdmp:and64": Formula((INTEGER, INTEGER), INTEGER, "_0 & _1"),
    "xdmp:or64": Formula((INTEGER, INTEGER), INTEGER, "_0 | _1"),
    "xdmp:xor64": Formula((INTEGER, INTEGER), INTEGER, "xor(_0, _1)"),
    "xdmp:lshift64": Formula((INTEGER, INTEGER), INTEGER, "CAST(_0 AS BIGINT) << _1"),
    "xdmp:rshift64": Formula((INTEGER, INTEGER), INTEGER, "_0 >> _1"),
    "xdmp:hex-to-integer": Formula((STRING,), INTEGER, "CAST('0x' || _0 AS BIGINT)"),
    "xdmp:integer-to-hex": Formula((INTEGER,), STRING, "printf('%x', _0)"),
    "xdmp:integer-to-octal": Formula((INTEGER,), STRING, "printf('%o', _0)"),
}
