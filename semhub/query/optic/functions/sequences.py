"""The functions of sequences. A single value is a sequence of one, and null is the empty one."""

import math
from collections.abc import Mapping

from semhub.query.optic.functions.kinds import Formula, Function
from semhub.query.optic.types import ANY, BOOLEAN, DOUBLE, INTEGER, NODE, NUMBER
from semhub.query.optic.values import Value, as_sequence, constant, convert, sql, unified

_ITEMS = ANY.sequence

# list_distinct alone would lose the order.
DISTINCT = Formula(
    (_ITEMS, ANY),
    _ITEMS,
    "list_select(_0, list_sort(list_transform(list_distinct(_0), lambda found: list_position(_0, found))))",
    (None,),
)
_COUNT = Formula((_ITEMS,), INTEGER, "coalesce(list_count(_0), 0)")
_SUBSEQUENCE = Formula(
    (_ITEMS, DOUBLE, DOUBLE),
    _ITEMS,
    "list_filter(_0, lambda kept, n: n >= round(_1) AND n < round(_1) + round(_2))",
    (math.inf,),
)


def as_array(value: Value) -> Value:
    items = as_sequence(value)
    return convert(items, NODE) if items.type.item == NODE else Value(items.sql, value.type.array)


def _index_of(sequence: Value, sought: Value, collation: Value | None = None) -> Value:
    items, wanted = unified([as_sequence(sequence), sought])
    found = "list_filter(range(1, len(_0) + 1), lambda n: list_contains(_1, list_extract(_0, n)))"
    return Value(sql(found, items, wanted), INTEGER.sequence)


def _insert_before(target: Value, position: Value, inserts: Value) -> Value:
    items, added = unified([as_sequence(target), inserts])
    before = sql("greatest(_0, 1)", convert(position, INTEGER))
    spliced = "list_concat(list_slice(_0, 1, _1 - 1), _2, list_slice(_0, _1, len(_0)))"
    return Value(sql(spliced, items, before, added), items.type)


def _sum(sequence: Value, zero: Value | None = None) -> Value:
    numbers = convert(sequence, NUMBER.sequence)
    total = Value(sql(f"CAST(list_sum(_0) AS {numbers.type.storage})", numbers), numbers.type.item)
    return Value(sql("coalesce(_0, _1)", total, zero or constant(0)), total.type)


SEQUENCES: Mapping[str, Function] = {
    "fn:count": _COUNT,
    "fn:empty": Formula((_ITEMS,), BOOLEAN, "coalesce(list_count(_0), 0) = 0"),
    "fn:exists": Formula((_ITEMS,), BOOLEAN, "coalesce(list_count(_0), 0) > 0"),
    "fn:head": Formula((_ITEMS,), ANY, "list_extract(_0, 1)"),
    "fn:tail": Formula((_ITEMS,), _ITEMS, "list_filter(_0, lambda kept, n: n > 1)"),
    "fn:remove": Formula((_ITEMS, INTEGER), _ITEMS, "list_filter(_0, lambda kept, n: n <> _1)"),
    "fn:reverse": Formula((_ITEMS,), _ITEMS, "list_reverse(_0)"),
    "fn:unordered": as_sequence,
    "fn:subsequence": _SUBSEQUENCE,
    "fn:distinct-values": DISTINCT,
    "fn:index-of": _index_of,
    "fn:insert-before": _insert_before,
    "fn:sum": _sum,
    "fn:avg": Formula((DOUBLE.sequence,), DOUBLE, "list_avg(_0)"),
    "fn:min": Formula((_ITEMS, ANY), ANY, "list_aggregate(_0, 'min')", (None,)),
    "fn:max": Formula((_ITEMS, ANY), ANY, "list_aggregate(_0, 'max')", (None,)),
    "json:to-array": as_array,
    "json:array-size": _COUNT,
    "json:array-values": as_sequence,
    "json:subarray": _SUBSEQUENCE,
}
