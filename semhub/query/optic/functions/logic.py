"""Comparisons, conditions and casts."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from itertools import pairwise

from sqlglot import exp

from semhub.paths.terms import XSD
from semhub.query.optic.functions.kinds import Formula, Function
from semhub.query.optic.types import (
    ANY,
    BOOLEAN,
    DATE,
    DATE_TIME,
    DECIMAL,
    DOUBLE,
    DURATION,
    INTEGER,
    IRI,
    NUMBER,
    STRING,
    TIME,
    Type,
)
from semhub.query.optic.values import (
    Value,
    as_sequence,
    comparable,
    constant,
    convert,
    function,
    sql,
    truth,
    unified,
)
from semhub.query.sql.formulas import enclosed

_INTEGERS = "integer int long short byte unsignedLong unsignedInt unsignedShort unsignedByte"
_SIGNED = "positiveInteger negativeInteger nonPositiveInteger nonNegativeInteger"
_LABELLED = "anyURI base64Binary hexBinary gDay gMonth gMonthDay gYear gYearMonth QName"
_STRINGS = "string untypedAtomic normalizedString token language Name NCName NMTOKEN"
SCHEMA_TYPES: Mapping[str, Type] = {
    **{f"xs:{name}": INTEGER for name in f"{_INTEGERS} {_SIGNED}".split()},
    **{f"xs:{name}": Type(f"xs:{name}") for name in _LABELLED.split()},
    **{f"xs:{name}": STRING for name in _STRINGS.split()},
    **{each.name: each for each in (BOOLEAN, DECIMAL, DOUBLE, DATE, TIME, DATE_TIME, DURATION, IRI)},
    "xs:float": DOUBLE,
    **{name: replace(DURATION, label=name) for name in ("xs:dayTimeDuration", "xs:yearMonthDuration")},
}


def all_of(first: Value, *others: Value) -> Value:
    return Value(exp.and_(*(truth(value).sql for value in (first, *others)), copy=False), BOOLEAN)


def any_of(first: Value, *others: Value) -> Value:
    return Value(exp.or_(*(truth(value).sql for value in (first, *others)), copy=False), BOOLEAN)


def compare(operator: str, left: Value, right: Value) -> Value:
    return Value(sql(f"_0 {operator} _1", *comparable([left, right])), BOOLEAN)


def equal(left: Value, right: Value, *others: Value) -> Value:
    return all_of(*(compare("=", *pair) for pair in pairwise((left, right, *others))))


def is_in(value: Value, any_of: Value) -> Value:
    if isinstance(any_of.sql, exp.Array) and any_of.sql.expressions:
        # A written list becomes IN, which DuckDB can push into the scan.
        sought, *listed = comparable([value, *(Value(e, any_of.type.item) for e in any_of.sql.expressions)])
        return Value(exp.In(this=enclosed(sought.sql), expressions=[item.sql for item in listed]), BOOLEAN)
    sequence = as_sequence(any_of)
    found = compare("=", Value(exp.column("member"), sequence.type.item), value)
    return Value(sql("len(list_filter(_0, lambda member: _1)) > 0", sequence, found), BOOLEAN)


def choose(condition: Value, then: Value, otherwise: Value | None = None) -> Value:
    return first_that_holds([(condition, then)], otherwise or constant(None))


def first_that_holds(cases: list[tuple[Value, Value]], otherwise: Value) -> Value:
    *results, default = unified([*(result for _, result in cases), otherwise])
    branches = [
        exp.If(this=truth(condition).sql, true=result.sql)
        for (condition, _), result in zip(cases, results, strict=True)
    ]
    return Value(exp.Case(ifs=branches, default=default.sql), default.type)


def coalesce(first: Value, *others: Value) -> Value:
    values = unified([first, *others])
    return Value(function("coalesce", values), values[0].type)


def null_if(value: Value, other: Value) -> Value:
    return choose(equal(value, other), constant(None), value)


def _cast(target: Type) -> Callable[[Value], Value]:
    return lambda value: convert(value, target.sequence if value.type.many else target)


def _named_type(name: Value, prefix: str) -> Type:
    return SCHEMA_TYPES.get(f"xs:{(name.text or '').removeprefix(prefix)}", STRING)


def _castable(namespace: Value, local_name: Value, value: Value) -> Value:
    return Value(sql("TRY(_0) IS NOT NULL", convert(value, _named_type(local_name, ""))), BOOLEAN)


def _of_type(answer: Callable[[Type], bool | str], result: Type = BOOLEAN) -> Callable[[Value], Value]:
    """A question that a value's type answers, since all of a column has one type."""
    return lambda value: Value(
        sql("CASE WHEN _0 IS NOT NULL THEN _1 END", value, constant(answer(value.type))), result
    )


LOGIC: Mapping[str, Function] = {
    "eq": equal,
    "ne": partial(compare, "<>"),
    "gt": partial(compare, ">"),
    "ge": partial(compare, ">="),
    "lt": partial(compare, "<"),
    "le": partial(compare, "<="),
    "in": is_in,
    "and": all_of,
    "or": any_of,
    "not": lambda operand: Value(sql("NOT _0", truth(operand)), BOOLEAN),
    "is-defined": Formula((ANY,), BOOLEAN, "_0 IS NOT NULL"),
    "fn:true": partial(constant, True),
    "fn:false": partial(constant, False),
    "fn:boolean": lambda value: Value(sql("coalesce(_0, false)", truth(value)), BOOLEAN),
    "fn:not": lambda value: Value(sql("NOT coalesce(_0, false)", truth(value)), BOOLEAN),
    "fn:deep-equal": lambda left, right: Value(sql("_0 = _1", *unified([left, right])), BOOLEAN),
    "fn:string": Formula((STRING,), STRING, "coalesce(_0, '')"),
    "fn:number": Formula((DOUBLE,), DOUBLE, "coalesce(TRY(_0), CAST('NaN' AS DOUBLE))"),
    "sem:if": choose,
    "sem:coalesce": coalesce,
    "sem:sameTerm": equal,
    "sem:isIRI": _of_type(lambda each: each == IRI),
    "sem:isLiteral": _of_type(lambda each: each != IRI),
    "sem:isNumeric": _of_type(lambda each: each.is_number),
    "sem:isBlank": Formula((STRING,), BOOLEAN, "starts_with(_0, '_:')"),
    "sem:datatype": _of_type(lambda each: each.name.replace("xs:", XSD), IRI),
    "sem:typed-literal": lambda value, datatype: convert(value, _named_type(datatype, XSD)),
    "sem:default-graph-iri": Formula((), IRI, "'http://marklogic.com/semantics#default-graph'"),
    "sem:uuid": Formula((), IRI, "'urn:uuid:' || uuid()"),
    "sem:uuid-string": Formula((), STRING, "CAST(uuid() AS VARCHAR)"),
    "rdf:langString": Formula((STRING, STRING), STRING, "_0"),
    "sql:ifnull": coalesce,
    "sql:nullif": null_if,
    "xdmp:type": _of_type(lambda each: each.name.partition(":")[2] or each.name, STRING),
    "xdmp:castable-as": _castable,
    "xs:numeric": _cast(NUMBER),
    **{name: _cast(target) for name, target in SCHEMA_TYPES.items()},
}
