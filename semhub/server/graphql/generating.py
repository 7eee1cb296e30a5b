"""Makes Strawberry types at run time. A class exists before its fields do, so types can refer to each other."""

from collections.abc import Callable, Mapping
from typing import Any

import strawberry
from strawberry.types.field import StrawberryField


def blank(name: str, description: str, *bases: type) -> Any:
    return type(name, bases, {"__doc__": description})


def computed(
    name: str, graphql_type: Any, resolver: Callable[..., Any], description: str = "", **arguments: Any
) -> StrawberryField:
    """`arguments` are the types of those that the resolver can only call `Any`."""
    resolver.__annotations__ |= arguments
    field: StrawberryField = strawberry.field(
        resolver, name=name, graphql_type=graphql_type, description=description or None
    )
    return field


def fill_object(cls: type, fields: list[StrawberryField]) -> Any:
    for number, field in enumerate(fields):
        setattr(cls, f"field_{number}", field)
    return strawberry.type(cls)


def fill_input(cls: type, fields: Mapping[str, tuple[str, Any, str | None]]) -> Any:
    """`fields` has the GraphQL name, type and description of each attribute. All are optional."""
    cls.__annotations__ = {attribute: kind | None for attribute, (_, kind, _) in fields.items()}
    for attribute, (name, _, description) in fields.items():
        setattr(
            cls, attribute, strawberry.field(name=name, description=description, default=strawberry.UNSET)
        )
    return strawberry.input(cls)
