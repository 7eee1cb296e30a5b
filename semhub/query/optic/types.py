"""The types of Optic values, with the names that results give them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import pyarrow as pa

from semhub.query.optic.plan import Scalar
from semhub.query.results import Result, type_name


@dataclass(frozen=True, slots=True)
class Type:
    name: str
    storage: str = "VARCHAR"
    """The DuckDB type of one item."""
    many: bool = False
    label: str = field(default="", compare=False)
    """What a result calls it, where that differs from how it behaves."""

    @property
    def item(self) -> Type:
        return replace(self, many=False, label="")

    @property
    def sequence(self) -> Type:
        return replace(self, many=True, label="")

    @property
    def array(self) -> Type:
        """An array of one is still an array in a result, where a sequence of one is its item."""
        return replace(self, many=True, label="array")

    @property
    def reported(self) -> str:
        return self.label or ("sequence" if self.many else self.name)

    @property
    def is_number(self) -> bool:
        return self in _NUMBERS

    @property
    def is_text(self) -> bool:
        return self.storage == "VARCHAR" and not self.many


STRING = Type("xs:string")
IRI = Type("sem:iri")
BOOLEAN = Type("xs:boolean", "BOOLEAN")
INTEGER = Type("xs:integer", "BIGINT")
DECIMAL = Type("xs:decimal", "DECIMAL(38, 12)")
DOUBLE = Type("xs:double", "DOUBLE")
DATE = Type("xs:date", "DATE")
TIME = Type("xs:time", "TIME")
DATE_TIME = Type("xs:dateTime", "TIMESTAMPTZ")
DURATION = Type("xs:duration", "INTERVAL")
NODE = Type("node")
"""JSON text, or XML markup, which starts with `<`. A text node is a JSON string."""
NULL = Type("null", "NULL")
OBJECT = Type("object", "STRUCT")
# These two only describe parameters.
ANY = Type("item", "ANY")
NUMBER = Type("number", "ANY")

_NUMBERS = (INTEGER, DECIMAL, DOUBLE)  # Each holds the ones before it.


def scalar_type(value: Scalar | None) -> Type:
    match value:
        case None:
            return NULL
        case bool():
            return BOOLEAN
        case str():
            return STRING
    return INTEGER if isinstance(value, int) and abs(value) < 2**63 else DOUBLE


def quotient_type(*operands: Type) -> Type:
    """XPath divides exact numbers into a decimal. DuckDB's has a double's precision."""
    return DOUBLE if DOUBLE in operands else replace(DOUBLE, label=DECIMAL.name)


def type_named(name: str | None) -> Type:
    """The type that a result reports by this name."""
    held = (BOOLEAN, *_NUMBERS, DATE, TIME, DATE_TIME, DURATION, NULL, OBJECT)
    return next((each for each in held if each.name == name), Type(name or STRING.name))


def types_of(result: Result) -> list[Type]:
    return [
        type_named(type_name(held.type.value_type)).array
        if pa.types.is_list(held.type)
        else type_named(column.type)
        for column, held in zip(result.columns, result.table.schema, strict=True)
    ]


def common_type(types: Iterable[Type]) -> Type:
    """The type of a column that holds values of all these."""
    known = set(types) - {NULL}
    if any(each.many for each in known):
        return common_type(each.item for each in known).sequence
    if len(known) < 2:
        return known.pop() if known else NULL
    if all(each.is_number for each in known):
        return max(known, key=_NUMBERS.index)
    if known == {DATE, DATE_TIME}:
        return DATE_TIME
    return NODE if NODE in known else STRING
