"""The functions that reduce a group of rows to one value. All of them skip nulls."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

from sqlglot import exp

from semhub.query.optic.functions.sequences import DISTINCT, as_array
from semhub.query.optic.types import INTEGER, NUMBER, STRING, quotient_type
from semhub.query.optic.values import Value, constant, convert, sql


@dataclass(frozen=True, slots=True)
class Aggregation:
    """What an aggregate is asked to reduce, and how."""

    value: Value
    distinct: bool
    separator: str
    order: exp.Order | None
    """That of the input rows."""

    def call(self, name: str, value: Value) -> exp.Expr:
        return sql(f"{name}(DISTINCT _0)" if self.distinct else f"{name}(_0)", value)


def _count(over: Aggregation) -> Value:
    return Value(over.call("count", over.value), INTEGER)


def _sum(over: Aggregation) -> Value:
    number = convert(over.value, NUMBER)
    total = over.call("sum", number)
    # DuckDB sums integers in 128 bits, which Arrow would report as a decimal.
    return Value(sql("CAST(_0 AS BIGINT)", total) if number.type == INTEGER else total, number.type)


def _average(over: Aggregation) -> Value:
    number = convert(over.value, NUMBER)
    return Value(over.call("avg", number), quotient_type(number.type))


def _one_value(name: str, over: Aggregation) -> Value:
    return Value(sql(f"{name}(_0)", over.value), over.value.type)


def ordered_list(item: exp.Expr, order: exp.Order | None) -> exp.Expr:
    ordered = exp.Order(this=item, expressions=order.copy().expressions) if order else item
    return exp.Anonymous(this="list", expressions=[ordered])


def _sequence(over: Aggregation) -> Value:
    listed = ordered_list(over.value.sql.copy(), over.order)
    defined = exp.Filter(this=listed, expression=exp.Where(this=sql("_0 IS NOT NULL", over.value)))
    items = sql("coalesce(_0, [])", defined)
    array = Value(sql("flatten(_0)", items) if over.value.type.many else items, over.value.type.sequence)
    return DISTINCT(array) if over.distinct else array


def _concatenation(over: Aggregation) -> Value:
    texts = convert(_sequence(over), STRING.sequence)
    return Value(sql("list_aggregate(_0, 'string_agg', _1)", texts, constant(over.separator)), STRING)


AGGREGATES: Mapping[str, Callable[[Aggregation], Value]] = {
    "count": _count,
    "sum": _sum,
    "avg": _average,
    "min": partial(_one_value, "min"),
    "max": partial(_one_value, "max"),
    "sample": partial(_one_value, "any_value"),
    "group-key": partial(_one_value, "any_value"),
    "array-aggregate": lambda over: as_array(_sequence(over)),
    "sequence-aggregate": _sequence,
    "group-concat": _concatenation,
}
