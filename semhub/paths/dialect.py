"""elementpath's XPath 3.1, with nothing that reads outside the document and a budget for each evaluation."""

from __future__ import annotations

import math
import types
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from itertools import islice
from typing import TYPE_CHECKING, Any

from elementpath.datatypes import AbstractDateTime, Duration, Integer, Timezone, UntypedAtomic
from elementpath.tdop import Parser
from elementpath.xpath31 import XPath31Parser
from elementpath.xpath_nodes import XPathNode
from elementpath.xpath_tokens import XPathArray, XPathMap, XPathToken

from semhub.paths.functions import Function
from semhub.paths.nodes import Node, text_of
from semhub.paths.path import ExpressionError
from semhub.paths.twins import ElementTwin, item_of, twin_of

if TYPE_CHECKING:
    _Mixin = XPathToken
else:
    _Mixin = object

CALL = "semhub-call"
"""The one function through which all Python functions are called. Its last argument says which."""

UTC = Timezone(timedelta())

MAX_STEPS = 1_000_000
STEPS_PER_NODE = 50
"""Added for each element, so that a large document is no runaway."""

_MAX_DIGITS = 10_000
_CHARACTERS_PER_ITEM = 100
_MULTIPLYING = ("distinct-values", "string-join", "pow", "exp10", "round", "round-half-to-even")
_NUMERIC = ("xs:numeric", "xs:double")

STRAY_ERRORS = (ArithmeticError, AssertionError, AttributeError, LookupError, TypeError, ValueError)
"""What elementpath lets through, beside its own errors, on arguments that it does not expect."""

FORBIDDEN = frozenset(
    {
        *("doc", "doc-available", "collection", "uri-collection", "json-doc", "static-base-uri"),
        *("unparsed-text", "unparsed-text-lines", "unparsed-text-available"),
        *("environment-variable", "available-environment-variables"),
        *("function-lookup", "load-xquery-module", "transform", "parse-xml", "parse-xml-fragment"),
        *("random-number-generator", "trace"),
    }
)


@dataclass(frozen=True, slots=True)
class Call:
    name: str
    function: Function
    seed: str


class Run:
    """One evaluation: where it started, and what it may still spend."""

    __slots__ = ("left", "start")

    def __init__(self, start: Node, nodes: int) -> None:
        self.start, self.left = start, MAX_STEPS + STEPS_PER_NODE * nodes

    def spend(self, items: int) -> None:
        self.left -= items
        if self.left < 0:
            raise over_budget()


def over_budget() -> ExpressionError:
    problem = f"it takes more than {MAX_STEPS:,} steps on one document"
    return ExpressionError(problem, "Use a smaller range or fewer loops, or a custom function.", kind="limit")


def weight(value: Any) -> int:
    if isinstance(value, str):
        return 1 + len(value) // _CHARACTERS_PER_ITEM
    if isinstance(value, int):
        return 1 + value.bit_length() ** 2 // 10_000  # Multiplying costs about the square of the length.
    if isinstance(value, XPathArray):
        return weight(value._array)
    if isinstance(value, XPathMap):
        return weight(list((value._map or {}).values()))
    return sum(map(weight, value)) + 1 if isinstance(value, list) else 1


def _is_temporal(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, AbstractDateTime | Duration)


class _Lenient(_Mixin):
    """Arguments convert as people expect, where elementpath refuses or fails.

    Text passes as a number or a date, JSON's numbers pass as text, and JSON's false is false.
    """

    def get_argument(self, context: Any, index: int = 0, *more: Any, **options: Any) -> Any:
        item = super().get_argument(context, index, *more, **options)
        if item is None and index == 2 and self.symbol in ("format-date", "format-dateTime", "format-time"):
            return "en"  # With no language, months and days would have no names.
        declared = getattr(self, "sequence_types", ())[index:-1]
        if declared and declared[0].startswith(_NUMERIC) and isinstance(item, XPathNode | UntypedAtomic):
            value = self.data_value(item)
            return self.cast_to_double(str(value)) if isinstance(value, UntypedAtomic) else value
        if declared and declared[0].startswith("xs:integer") and isinstance(item, float):
            if not item.is_integer():
                raise self.error("FORG0001", f"{item} is not an integer")
            return int(item)
        return item

    def validated_value(
        self, item: Any, cls: type[Any], promote: Any = None, index: int | None = None
    ) -> Any:
        if cls is str and isinstance(item, ElementTwin):
            return item.node.text
        if isinstance(item, XPathNode | UntypedAtomic | str) and _is_temporal(cls):
            try:
                return cls.fromstring(self.string_value(item))
            except ValueError as error:
                raise self.error("FORG0001", error) from None
        return super().validated_value(item, cls, promote, index)

    def boolean_value(self, obj: Any) -> bool:
        if isinstance(obj, Iterator):
            obj = list(islice(obj, 2))
        only = obj[0] if isinstance(obj, list) and len(obj) == 1 else obj
        return not (isinstance(only, ElementTwin) and only.node.value is False) and super().boolean_value(obj)

    def string_value(self, obj: Any) -> str:
        return text_of(obj) if isinstance(obj, float | Decimal) else super().string_value(obj)


class _Isolated(_Mixin):
    """Works on its own copy of the focus. elementpath leaves it moved after `head(a)` or `/a`, for one."""

    def select(self, context: Any = None) -> Iterator[Any]:
        return super().select(context if context is None or context.axis else copy(context))

    def evaluate(self, context: Any = None) -> Any:
        return super().evaluate(context if context is None or context.axis else copy(context))


class _Metered(_Mixin):
    """Pays for what it yields. Every loop turns on some token, so none can run away."""

    def select(self, context: Any = None) -> Iterator[Any]:
        run = self._run(context)
        run.spend(1)
        for item in super().select(context):
            run.spend(weight(item))
            yield item

    def evaluate(self, context: Any = None) -> Any:
        run = self._run(context)
        if self._steps_ahead(context) > run.left:
            raise over_budget()
        value = super().evaluate(context)
        run.spend(weight(value))
        return value

    def _run(self, context: Any) -> Run:
        if context is None:  # Nothing is computed while parsing.
            raise self.missing_context()
        return context.run  # type: ignore[no-any-return]

    def iter_comparison_data(self, context: Any) -> Iterator[Any]:
        for pair in super().iter_comparison_data(context):
            context.run.spend(1)
            yield pair

    def _steps_ahead(self, context: Any) -> float:
        """For what can multiply its input, or its work, in a single call."""
        symbol = self.symbol
        if symbol == "to":
            start, stop = self.get_operands(copy(context), cls=Integer)
            return 0 if start is None or stop is None else int(stop - start)
        if symbol not in _MULTIPLYING or not len(self):
            return 0
        first, last = (list(self[index].select(copy(context))) for index in (0, min(len(self) - 1, 2)))
        if symbol == "distinct-values":
            return len(first) ** 2 / 100
        if symbol == "string-join":
            filler = sum(len(self.string_value(item)) for item in last) if len(self) > 1 else 0
            return len(first) * filler / _CHARACTERS_PER_ITEM
        # The last argument is an exponent or a precision, and so a number of digits.
        is_wide = (len(self) > 1 or symbol == "exp10") and any(
            abs(self.number_value(n)) > _MAX_DIGITS for n in last
        )
        return math.inf if is_wide else 0


class _Forbidden(_Mixin):
    def nud(self) -> Any:
        if self.parser.next_token.symbol in ("(", "#"):
            problem = f"{self.symbol}() is not available, since it would read or write outside the document"
            raise ExpressionError(
                problem, "Use documentLookup or a custom function.", kind="unknown-function"
            )
        return self.as_name()

    def evaluate(self, context: Any = None) -> Any:
        raise self.error("XPST0017")


class Dialect(XPath31Parser):
    PATH_STEP_LABELS = (*XPath31Parser.PATH_STEP_LABELS, "function", "constructor function")  # type: ignore[assignment]

    calls: Sequence[Call] = ()

    def parse(self, source: str) -> XPathToken:
        """Only parses. elementpath would also evaluate what it could."""
        if self.tokenizer is None:
            type(self).tokenizer = self.create_tokenizer(self.symbol_table)
        return Parser.parse(self, source)


@Dialect.method(Dialect.function(CALL, nargs=(1, None), sequence_types=("item()*", "item()*")))
def evaluate__call(self: Any, context: Any = None) -> Any:
    if context is None:
        raise self.missing_context()
    call = self.parser.calls[self[-1].value]
    arguments = [[item_of(twin) for twin in each.select_flatten(copy(context))] for each in self[:-1]]
    focus = item_of(context.item)
    if isinstance(focus, Node):
        items = call.function.call(focus, call.seed, *arguments)
    else:
        items = call.function.call(context.run.start, f"{call.seed}/{context.position}", *arguments)
    return [twin_of(item) for item in items]


def _adapted(token: type[XPathToken]) -> type[XPathToken]:
    forbidden = token.symbol in FORBIDDEN
    # Literals and names are not metered: the parser evaluates them.
    fixed = token.symbol.startswith("(") and len(token.symbol) > 1
    mixins = (
        [_Forbidden] if forbidden else [_Isolated, _Lenient] if fixed else [_Metered, _Isolated, _Lenient]
    )
    return types.new_class(token.__name__, (*mixins, token))


Dialect.symbol_table.update({name: _adapted(token) for name, token in Dialect.symbol_table.items()})
