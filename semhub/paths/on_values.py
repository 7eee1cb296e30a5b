"""Has elementpath apply one function or operator to values, which spares building the document's twin."""

from collections.abc import Callable, Sequence
from copy import copy
from typing import Any

from elementpath import ElementPathError, XPathContext
from elementpath.datatypes import AnyAtomicType, UntypedAtomic
from elementpath.namespaces import XSD_NAMESPACE

from semhub.paths.dialect import STRAY_ERRORS, UTC, Run
from semhub.paths.direct_functions import UnusualError
from semhub.paths.nodes import Item, Node
from semhub.paths.path import ExpressionError
from semhub.paths.twins import item_of, typed_value

_OPERATORS = frozenset({"+", "-", "div", "idiv", "mod", "<", "<=", ">", ">=", "lt", "le", "gt", "ge"})
_CASTS = ("cast", "castable")
_NOWHERE = Node("", "", None)


def on_values(token: Any) -> tuple[Callable[..., Sequence[Item]], Sequence[Any]]:
    """The token as a function of its operands' items, and those operands. It must need only their values."""
    operands = token[:1] if token.symbol in _CASTS else token[:]
    types = _parameter_types(token, len(operands))
    template = copy(token)
    template._items = [*(token.parser.parse(f"$v{i}") for i in range(len(operands))), *token[len(operands) :]]
    blank = XPathContext(item="", timezone=UTC)

    def apply(*arguments: Sequence[Item]) -> Sequence[Item]:
        context = copy(blank)
        context.run = Run(_NOWHERE, 0)  # type: ignore[attr-defined]
        context.variables = {
            f"v{index}": _atomized(items, as_text=kind.startswith("xs:string"))
            for index, (items, kind) in enumerate(zip(arguments, types, strict=True))
        }
        try:
            results = [item for item in template.select(context) if item is not None]
        except (ElementPathError, ExpressionError, *STRAY_ERRORS):
            raise UnusualError from None
        if not all(isinstance(item, AnyAtomicType) for item in results):
            raise UnusualError
        return [item_of(item) for item in results]

    return apply, operands


def _parameter_types(token: Any, count: int) -> Sequence[str]:
    if count and (token.symbol in _OPERATORS or token.symbol in _CASTS or token.namespace == XSD_NAMESPACE):
        return ["xs:anyAtomicType"] * count
    types: Sequence[str] = getattr(token, "sequence_types", ())[:-1]
    takes_atoms = all(each.startswith("xs:") for each in types)
    if token.label == "function" and 0 < count <= len(types) and takes_atoms:
        return types[:count]
    raise UnusualError


def _atomized(items: Sequence[Item], as_text: bool) -> Any:
    values = [
        (UntypedAtomic(item.text) if as_text else typed_value(item)) if isinstance(item, Node) else item
        for item in items
    ]
    return values[0] if len(values) == 1 else values
