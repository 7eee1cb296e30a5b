"""Refuses an operation that is too long, too deep or too costly, before any of it runs."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from graphql import (
    DocumentNode,
    FieldNode,
    FragmentDefinitionNode,
    GraphQLField,
    GraphQLNamedType,
    GraphQLSchema,
    GraphQLSyntaxError,
    InlineFragmentNode,
    OperationDefinitionNode,
    SelectionSetNode,
    get_named_type,
    get_nullable_type,
    is_introspection_type,
    is_list_type,
    parse,
    value_from_ast_untyped,
)

from semhub.hub.browsing.selections import MAX_PAGE
from semhub.model.errors import LimitError
from semhub.query.limits import check_length
from semhub.server.graphql.listings import PAGE_SIZE

MAX_BODY_BYTES = 16 * 2**20
MAX_TOKENS = 100_000
MAX_SELECTIONS = 1_000
MAX_DEPTH = 15
MAX_COST = 500_000

_ROOT_COST = 2_000
_READ_COST = 20
_READ_ONE_BY_ONE = frozenset({"history", "valueHistory", "decisions", "facets"})
_UNPAGED = 5
"""The length that a list with no page size is taken to have."""
WORTH_KEEPING = 10_000
"""A longer text carries its own data, and seldom comes again."""


def parsed(text: str) -> DocumentNode:
    return (_parse_kept if len(text) < WORTH_KEEPING else _parse)(text)


def _parse(text: str) -> DocumentNode:
    check_length(text)
    try:
        document = parse(text, max_tokens=MAX_TOKENS)
    except GraphQLSyntaxError as error:
        if "nested too deeply" in error.message:
            raise _too_deep() from None
        if f"{MAX_TOKENS} tokens" not in error.message:
            raise
        raise LimitError(
            f"the operation has more than {MAX_TOKENS:,} tokens", "Send its data as variables."
        ) from None
    # Validation compares selections pair by pair.
    waiting: list[Any] = list(document.definitions)
    for count, node in enumerate(waiting):
        if count > MAX_SELECTIONS:
            raise LimitError(f"the operation selects more than {MAX_SELECTIONS:,} fields", "Split it.")
        if below := getattr(node, "selection_set", None):
            waiting += below.selections
    return document


_parse_kept = lru_cache(maxsize=256)(_parse)


def check_cost(
    schema: GraphQLSchema,
    document: DocumentNode,
    operation: OperationDefinitionNode,
    variables: Mapping[str, Any],
) -> None:
    """The cost is about the number of values in the answer, were every page full."""
    defaults = {
        each.variable.name.value: value_from_ast_untyped(each.default_value)
        for each in operation.variable_definitions or ()
        if each.default_value
    }
    root = schema.get_root_type(operation.operation)
    cost = _Estimate(schema, document, defaults | dict(variables)).of(operation.selection_set, root, 1, None)
    if cost > MAX_COST:
        fix = "Ask for smaller pages with `first`, or for fewer fields."
        raise LimitError(f"the operation costs {cost:,}, and the limit is {MAX_COST:,}", fix)


class _Estimate:
    def __init__(self, schema: GraphQLSchema, document: DocumentNode, variables: dict[str, Any]) -> None:
        self._schema, self._variables = schema, variables
        self._fragments = {
            d.name.value: d for d in document.definitions if isinstance(d, FragmentDefinitionNode)
        }
        self._known: dict[tuple[int, int, int | None], int] = {}

    def of(
        self, selections: SelectionSetNode, parent: GraphQLNamedType | None, depth: int, page: int | None
    ) -> int:
        """`page` is the length of the lists in `parent`, if that is a page."""
        if (key := (id(selections), depth, page)) not in self._known:
            self._known[key] = sum(
                self._selection(each, parent, depth, page) for each in selections.selections
            )
        return self._known[key]

    def _selection(self, node: Any, parent: GraphQLNamedType | None, depth: int, page: int | None) -> int:
        if not isinstance(node, FieldNode):
            fragment = node if isinstance(node, InlineFragmentNode) else self._fragments[node.name.value]
            named = fragment.type_condition
            return self.of(
                fragment.selection_set,
                self._schema.get_type(named.name.value) if named else parent,
                depth,
                page,
            )
        name = node.name.value
        field: GraphQLField | None = getattr(parent, "fields", {}).get(name)
        if parent is None or field is None or is_introspection_type(parent):
            # Validation has checked the depth of introspection.
            weight = _READ_COST if name in ("__schema", "__type") else 1
            return 1 + (weight * self.of(node.selection_set, None, 0, None) if node.selection_set else 0)
        if depth > MAX_DEPTH:
            raise _too_deep()
        own = _ROOT_COST if depth == 1 else _READ_COST if name in _READ_ONE_BY_ONE else 1
        if not node.selection_set:
            return own
        size, is_list = self._size(node, field), is_list_type(get_nullable_type(field.type))
        below = self.of(node.selection_set, get_named_type(field.type), depth + 1, None if is_list else size)
        return own + below * (next(n for n in (size, page, _UNPAGED) if n is not None) if is_list else 1)

    def _size(self, node: FieldNode, field: GraphQLField) -> int | None:
        if "first" not in field.args:
            return None
        given = (a.value for a in node.arguments or () if a.name.value in ("first", "last"))
        values = [
            *(value_from_ast_untyped(value, self._variables) for value in given),
            field.args["first"].default_value,
        ]
        size = next((int(value) for value in values if isinstance(value, int | float)), PAGE_SIZE)
        return min(max(size, 0), MAX_PAGE)


def _too_deep() -> LimitError:
    return LimitError(f"the operation is nested more than {MAX_DEPTH} deep", "Split it.")
