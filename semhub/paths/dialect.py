"""elementpath's XPath 3.1, with nothing that reads outside the document and a budget for each evaluation."""

from __future__ import annotations

import types
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice
from typing import TYPE_CHECKING, Any

from elementpath.datatypes import Integer
from elementpath.tdop import Parser
from elementpath.xpath31 import XPath31Parser
from elementpath.xpath_tokens import XPathToken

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

MAX_ITEMS = 1_000_000
_CHARACTERS_PER_ITEM = 100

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

    def __init__(self, start: Node) -> None:
        self.start, self.left = start, MAX_ITEMS

    def spend(self, items: int) -> None:
        self.left -= items
        if self.left < 0:
            raise over_budget()


def over_budget() -> ExpressionError:
    problem = f"it takes more than {MAX_ITEMS:,} steps on one document"
    return ExpressionError(problem, "Use a smaller range or fewer loops, or a custom function.", kind="limit")


def weight(value: Any) -> int:
    if isinstance(value, str):
        return 1 + len(value) // _CHARACTERS_PER_ITEM
    if isinstance(value, int):
        return 1 + value.bit_length() ** 2 // 10_000  # Multiplying costs about the square of the length.
    return sum(map(weight, value)) + 1 if isinstance(value, list) else 1


class _Lenient(_Mixin):
    """JSON's numbers pass as text where a function wants text, and JSON's false is false."""

    def validated_value(
        self, item: Any, cls: type[Any], promote: Any = None, index: int | None = None
    ) -> Any:
        if cls is str and isinstance(item, ElementTwin):
            return item.node.text
        return super().validated_value(item, cls, promote, index)

    def boolean_value(self, obj: Any) -> bool:
        if isinstance(obj, Iterator):
            obj = list(islice(obj, 2))
        only = obj[0] if isinstance(obj, list) and len(obj) == 1 else obj
        return not (isinstance(only, ElementTwin) and only.node.value is False) and super().boolean_value(obj)

    def string_value(self, obj: Any) -> str:
        return text_of(obj) if isinstance(obj, float | Decimal) else super().string_value(obj)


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
        self._pay_ahead(run, context)
        value = super().evaluate(context)
        run.spend(weight(value))
        return value

    def _run(self, context: Any) -> Run:
        if context is None:  # Nothing is computed while parsing.
            raise self.missing_context()
        return context.run  # type: ignore[no-any-return]

    def _pay_ahead(self, run: Run, context: Any) -> None:
        """These can multiply their input in a single step."""
        if self.symbol == "to":
            start, stop = self.get_operands(copy(context), cls=Integer)
            if start is not None and stop is not None and stop - start > run.left:
                raise over_budget()
        elif self.symbol in ("replace", "string-join") and len(self) > 1:
            first = list(self[0].select(copy(context)))
            places = (
                len(first) if self.symbol == "string-join" else sum(len(self.string_value(i)) for i in first)
            )
            filler = sum(len(self.string_value(i)) for i in self[min(len(self) - 1, 2)].select(copy(context)))
            if places * filler > run.left * _CHARACTERS_PER_ITEM:
                raise over_budget()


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
    PATH_STEP_LABELS = (*XPath31Parser.PATH_STEP_LABELS, "function", "constructor function")

    calls: Sequence[Call] = ()

    def parse(self, source: str) -> XPathToken:
        """Only parses. elementpath would also evaluate what it could."""
        if self.tokenizer is None:
            type(self).tokenizer = self.create_tokenizer(self.symbol_table)
        return Parser.parse(self, source)  # type: ignore[no-any-return]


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
    # Literals, names and the parts of types are not metered: the parser evaluates them.
    fixed = token.symbol.startswith("(") and len(token.symbol) > 1
    mixins = [_Forbidden] if forbidden else [_Lenient] if fixed else [_Metered, _Lenient]
    return types.new_class(token.__name__, (*mixins, token))


Dialect.symbol_table.update({name: _adapted(token) for name, token in Dialect.symbol_table.items()})
