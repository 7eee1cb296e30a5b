"""Scalars that keep every digit, and every date as it was written."""

from datetime import date, datetime, time
from decimal import Decimal
from typing import Any, NewType

import strawberry
from graphql import (
    FloatValueNode,
    GraphQLError,
    ListValueNode,
    ObjectValueNode,
    ValueNode,
    value_from_ast_untyped,
)
from strawberry.scalars import JSON
from strawberry.types.scalar import ScalarDefinition

from semhub.model.entity_types import Property
from semhub.paths.datatypes import cast_text, dtype_of, json_value
from semhub.paths.parsing import Numeral

BigInt = NewType("BigInt", int)

_BY_DATATYPE: dict[str | None, Any] = {
    **dict.fromkeys(("int", "short", "byte", "unsignedShort", "unsignedByte"), int),
    **dict.fromkeys(("double", "float"), float),
    "decimal": Decimal,
    "boolean": bool,
    "date": date,
    "dateTime": datetime,
    "time": time,
}


def scalar_of(step: Property) -> Any:
    return _BY_DATATYPE.get(step.datatype, BigInt if dtype_of(step.datatype).is_integer() else str)


def _literal(node: ValueNode, variables: dict[str, Any] | None = None) -> Any:
    if isinstance(node, ObjectValueNode):
        return {field.name.value: _literal(field.value, variables) for field in node.fields}
    if isinstance(node, ListValueNode):
        return [_literal(member, variables) for member in node.values]
    return (
        Numeral(node.value) if isinstance(node, FloatValueNode) else value_from_ast_untyped(node, variables)
    )


def _text(value: object) -> str:
    return value.isoformat() if isinstance(value, date | time) else str(value)


def _scalar(name: str, datatype: str, description: str) -> ScalarDefinition:
    def checked(value: object) -> str:
        if (text := cast_text(_text(value), datatype)) is None:
            raise GraphQLError(f"{_text(value)!r} is not {description[0].lower()}{description[1:]}")
        return text

    return strawberry.scalar(
        name=name,
        description=description,
        serialize=(lambda value: json_value(checked(value), datatype)) if datatype == "integer" else _text,
        parse_value=checked,
        parse_literal=lambda node, variables=None: checked(_literal(node, variables)),
    )


SCALARS: dict[object, ScalarDefinition] = {
    BigInt: _scalar("BigInt", "integer", "A whole number of any size. It may be sent as a string."),
    Decimal: _scalar(
        "Decimal", "decimal", 'An exact decimal number, such as "12.5". It is returned as a string.'
    ),
    date: _scalar("Date", "date", 'A date, such as "2024-12-31".'),
    datetime: _scalar("DateTime", "dateTime", 'A date and time, such as "2024-12-31T23:59:00Z".'),
    time: _scalar("Time", "time", 'A time of day, such as "23:59:00".'),
    JSON: strawberry.scalar(
        name="JSON",
        description="Any JSON value. Numbers keep all their digits.",
        serialize=lambda value: value,
        parse_value=lambda value: value,
        parse_literal=_literal,
    ),
}
