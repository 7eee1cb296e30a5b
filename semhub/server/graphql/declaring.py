"""Short ways to declare the API's types, and to fill them from the hub's."""

from collections.abc import Mapping
from dataclasses import fields
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias, TypeVar

import strawberry
from strawberry.scalars import JSON

from semhub.model.errors import InputError

T = TypeVar("T")

if TYPE_CHECKING:
    Json: TypeAlias = Any
    Id: TypeAlias = str
else:
    Json, Id = JSON, strawberry.ID


def about(description: str) -> Any:
    """Describes a plain field. Types and resolvers are described by their docstrings."""
    return strawberry.field(description=description)


def meaning(description: str) -> Any:
    """Describes an argument."""
    return strawberry.argument(description=description)


Reference = Annotated[Id, meaning("An entity id of any age, or a record as SOURCE/ID.")]
References = Annotated[list[Id], meaning("Entity ids of any age, or records as SOURCE/ID.")]
TypeHint = Annotated[str | None, meaning("The entity type, if records of several have that id.")]
TypeName = Annotated[str | None, meaning("Needed unless the project has one type, or matches only one.")]
Reason = Annotated[str, meaning("Why. It is kept with the author and the time.")]


def copied(api_type: type[T], source: object, /, **given: Any) -> T:
    """Each field that is not given is the source's attribute of that name."""
    names = (field.name for field in fields(api_type) if field.init and field.name not in given)  # type: ignore[arg-type]
    return api_type(**{name: getattr(source, name) for name in names}, **given)


def stated(value: T, name: str) -> T:
    """For an argument whose null takes something away. GraphQL lets a caller leave it out, which must not."""
    if value is strawberry.UNSET:
        raise InputError(f"{name} is not given", f"Give it, or write {name}: null.")
    return value


def json_object(value: object, name: str) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise InputError(f"{name} is not a JSON object", 'Write it as {"key": "value"}.')
    return value
