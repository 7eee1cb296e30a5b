"""Answers scalar fields directly. They are most of an answer, and the general way costs several times as much."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from operator import attrgetter
from typing import Any

from graphql import GraphQLField, GraphQLObjectType, GraphQLSchema, get_nullable_type, is_leaf_type
from graphql.pyutils import Path
from strawberry.schema.schema import StrawberryGraphQLCoreExecutionContext

Shortcut = Callable[[Any], Any]
_SHORTCUT = "semhub-shortcut"


def add_shortcuts(schema: GraphQLSchema) -> None:
    for field in _fields(schema):
        declared = field.extensions.get("strawberry-definition")
        if declared is None or field.args or not is_leaf_type(get_nullable_type(field.type)):
            continue
        if declared.base_resolver is None:
            field.extensions[_SHORTCUT] = _shortcut_of(field, attrgetter(declared.python_name))
        elif not declared.base_resolver.info_parameter:
            field.extensions[_SHORTCUT] = _shortcut_of(field, declared.base_resolver.wrapped_func)


def _fields(schema: GraphQLSchema) -> Iterator[GraphQLField]:
    for each in schema.type_map.values():
        if isinstance(each, GraphQLObjectType):
            yield from each.fields.values()


def _shortcut_of(field: GraphQLField, read: Callable[[Any], Any]) -> Shortcut:
    scalar: Any = get_nullable_type(field.type)
    coerce, is_nullable = scalar.coerce_output_value, scalar is field.type

    def answer(source: Any) -> Any:
        if (value := read(source)) is not None:
            return coerce(value)
        if not is_nullable:
            raise TypeError(f"a field of type {field.type} is null")
        return None

    return answer


class Executor(StrawberryGraphQLCoreExecutionContext):
    def execute_field(
        self, parent_type: GraphQLObjectType, source: Any, details: Any, path: Path, *rest: Any
    ) -> Any:
        if shortcut := self._shortcut(parent_type, details):
            with suppress(Exception):  # The general way meets the same fault, and reports it in its place.
                return shortcut(source)
        return super().execute_field(parent_type, source, details, path, *rest)

    def complete_list_value(
        self, return_type: Any, details: Any, info: Any, path: Path, result: Any, *rest: Any
    ) -> Any:
        """A list of objects of which only scalars are asked, as lineage is, takes one pass."""
        member = get_nullable_type(return_type.of_type)
        if isinstance(member, GraphQLObjectType) and isinstance(result, list):
            asked = self.collect_subfields(member, details).grouped_field_set
            shortcuts: dict[str, Any] = {key: self._shortcut(member, each) for key, each in asked.items()}
            if all(shortcuts.values()):
                with suppress(Exception):
                    return [{key: answer(each) for key, answer in shortcuts.items()} for each in result]
        return super().complete_list_value(return_type, details, info, path, result, *rest)

    def _shortcut(self, parent_type: GraphQLObjectType, details: Any) -> Shortcut | None:
        """None over a WebSocket, where middleware sends each resolver to a thread."""
        if self.middleware_manager and self.middleware_manager.middlewares:
            return None
        field = parent_type.fields.get(details[0].node.name.value)
        return field.extensions.get(_SHORTCUT) if field else None
