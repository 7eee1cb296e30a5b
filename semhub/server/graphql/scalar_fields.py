"""Answers scalar fields directly. They are most of an answer, and the general way costs several times as much."""

from collections.abc import Callable, Iterator
from operator import attrgetter
from typing import Any

from graphql import GraphQLField, GraphQLObjectType, GraphQLSchema, get_nullable_type, is_leaf_type
from graphql.pyutils import Path
from strawberry.schema.schema import StrawberryGraphQLCoreExecutionContext

_SHORTCUT = "semhub-shortcut"


def add_shortcuts(schema: GraphQLSchema) -> None:
    for field in _fields(schema):
        declared = field.extensions.get("strawberry-definition")
        if declared is None or field.args or not is_leaf_type(get_nullable_type(field.type)):
            continue
        if declared.base_resolver is None:
            field.extensions[_SHORTCUT] = _shortcut(field, attrgetter(declared.python_name))
        elif not declared.base_resolver.info_parameter:
            field.extensions[_SHORTCUT] = _shortcut(field, declared.base_resolver.wrapped_func)


def _fields(schema: GraphQLSchema) -> Iterator[GraphQLField]:
    for each in schema.type_map.values():
        if isinstance(each, GraphQLObjectType):
            yield from each.fields.values()


def _shortcut(field: GraphQLField, read: Callable[[Any], Any]) -> Callable[[Any], Any]:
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
        field = parent_type.fields.get(details[0].node.name.value)
        is_intercepted = self.middleware_manager and self.middleware_manager.middlewares
        if field and not is_intercepted and (shortcut := field.extensions.get(_SHORTCUT)):
            try:
                return shortcut(source)
            except Exception as error:
                self.handle_field_error(error, field.type, details, path)
                return None
        return super().execute_field(parent_type, source, details, path, *rest)
