"""The inputs that filter and sort entities, and their reading as the hub's selections."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date, datetime, time
from decimal import Decimal
from enum import Enum
from typing import Any, ClassVar

import strawberry

from semhub.hub.browsing.selections import AllOf, AnyOf, Condition, Filter, Not, Operator, Order
from semhub.model.entity_types import Definition, EntityType
from semhub.model.errors import InputError
from semhub.model.templates import ENTITY_ID
from semhub.server.graphql.generating import blank, fill_input
from semhub.server.graphql.names import Names
from semhub.server.graphql.scalars import BigInt, scalar_of

_OPERATORS = {
    Operator.EQ: ("eq", "Equal."),
    Operator.NE: ("ne", "No value is equal. It holds where there is none."),
    Operator.IN: ("in", "Equal to one of these."),
    Operator.LT: ("lt", "Less."),
    Operator.LTE: ("lte", "Less or equal."),
    Operator.GT: ("gt", "Greater."),
    Operator.GTE: ("gte", "Greater or equal."),
    Operator.CONTAINS: ("contains", "In any case, and with or without accents."),
    Operator.STARTS_WITH: ("startsWith", "In any case, and with or without accents."),
    Operator.EXISTS: ("exists", "Whether it has a value."),
}
_LOGIC = {"all_of": "and", "any_of": "or", "negated": "not"}


class ValueFilter:
    def filters(self, path: str) -> Iterator[Filter]:
        for operator in Operator:
            value = getattr(self, operator.name, strawberry.UNSET)
            if value is None:  # Skipping it would widen the selection when a client's variable is missing.
                raise InputError(
                    f"the filter on {path} has a null", "Use {exists: false} to find absent values."
                )
            if value is not strawberry.UNSET:
                yield Condition(path, operator, value)


def _value_filter(name: str, scalar: Any) -> Any:
    left_out = {Operator.CONTAINS, Operator.STARTS_WITH} if scalar is not str else set()
    if scalar is bool:
        left_out |= {Operator.LT, Operator.LTE, Operator.GT, Operator.GTE, Operator.IN}
    types = {Operator.IN: list[scalar], Operator.EXISTS: bool}
    fields = {
        operator.name: (spelling, types.get(operator, scalar), description)
        for operator, (spelling, description) in _OPERATORS.items()
        if operator not in left_out
    }
    description = "Tests that must all hold. Of a list, each must hold for some member."
    return fill_input(blank(f"{name}Filter", description, ValueFilter), fields)


VALUE_FILTERS = {
    scalar: _value_filter(name, scalar)
    for name, scalar in {
        "String": str,
        "Int": int,
        "BigInt": BigInt,
        "Float": float,
        "Decimal": Decimal,
        "Boolean": bool,
        "Date": date,
        "DateTime": datetime,
        "Time": time,
    }.items()
}


class PropertiesFilter:
    properties: ClassVar[Mapping[str, str]]
    """The model's name of each attribute."""
    all_of: "list[PropertiesFilter] | None"
    any_of: "list[PropertiesFilter] | None"
    negated: "PropertiesFilter | None"

    def whole(self, path: str = "") -> Filter:
        return AllOf(tuple(self.filters(path)))

    def filters(self, path: str) -> Iterator[Filter]:
        for attribute, name in self.properties.items():
            if given := getattr(self, attribute):
                yield from given.filters(f"{path}.{name}" if path else name)
        yield from (each.whole(path) for each in self.all_of or ())
        if isinstance(self.any_of, list):
            yield AnyOf(tuple(each.whole(path) for each in self.any_of))
        if self.negated:
            yield Not(self.negated.whole(path))


def filter_input(model: EntityType, type_names: Mapping[str, str], names: Names) -> Any:
    """The filter of an entity type, which holds one for each structure."""
    inputs = {
        definition: blank(names.claim(f"{name}Filter"), "Tests that must all hold.", PropertiesFilter)
        for definition, name in type_names.items()
    }
    for definition, cls in inputs.items():
        _fill_filter(cls, model.definitions[definition], inputs)
    return inputs[model.name]


def _fill_filter(cls: Any, definition: Definition, inputs: Mapping[str, Any]) -> None:
    spellings = Names(_LOGIC.values()).claim_all(definition.properties)
    steps = {f"field_{number}": step for number, step in enumerate(definition.properties.values())}
    cls.properties = {attribute: step.name for attribute, step in steps.items()}
    fields: dict[str, tuple[str, Any, str | None]] = {
        attribute: (
            spellings[step.name],
            inputs[step.structure] if step.structure else VALUE_FILTERS[scalar_of(step)],
            None,
        )
        for attribute, step in steps.items()
    }
    fields |= {name: (word, cls if word == "not" else list[cls], None) for name, word in _LOGIC.items()}
    fill_input(cls, fields)


@strawberry.enum
class Direction(Enum):
    """Entities with no value come last either way."""

    ASC = "asc"
    DESC = "desc"


@strawberry.input
class Sort:
    direction: Direction = Direction.ASC


def sort_input(model: EntityType, type_name: str, names: Names) -> Any:
    paths = [path for path, chain in model.leaves().items() if not any(step.many for step in chain)]
    spellings = Names(("true", "false", "null", "id")).claim_all(paths) | {ENTITY_ID: "id"}
    paths.insert(0, ENTITY_ID)
    members = {f"path_{n}": strawberry.enum_value(path, name=spellings[path]) for n, path in enumerate(paths)}
    choices: Any = Enum(names.claim(f"{type_name}SortField"), members)  # type: ignore[misc]
    choices.__doc__ = "The entity id, by age, and the properties that have one value."
    cls = blank(names.claim(f"{type_name}Sort"), "One key of an order. Ties go to the oldest id.", Sort)
    cls.__annotations__ = {"field": strawberry.enum(choices)}
    return strawberry.input(cls)


def order_of(sorts: Sequence[Any] | None) -> tuple[Order, ...]:
    return tuple(Order(sort.field.value, sort.direction is Direction.DESC) for sort in sorts or ())
