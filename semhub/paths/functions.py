"""Python functions as expressions call them, and those that every expression has."""

from __future__ import annotations

import hashlib
import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, time
from decimal import Decimal
from functools import partial
from typing import Any

from semhub.paths import patterns
from semhub.paths.nodes import Iri, Item, JsonNode, Node, XmlNode, text_of
from semhub.paths.parsing import Element, Numeral
from semhub.paths.path import ExpressionError

CUSTOM_FUNCTIONS = "custom-modules/mapping-functions"
"""The folder of a project's `modules/` whose functions mappings can call."""


@dataclass(frozen=True, slots=True)
class Function:
    """`call` takes the context node, a seed that is unique to the call's place, and a list per argument."""

    call: Callable[..., Sequence[Item]]
    fewest: int
    most: int | None

    @classmethod
    def of(cls, function: Callable[..., Any]) -> Function:
        """For a function of plain values, to which an empty argument is None and a longer one a list."""
        parameters = inspect.signature(function).parameters.values()
        named = [p for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
        most = None if any(p.kind is p.VAR_POSITIONAL for p in parameters) else len(named)
        return cls(_OnValues(function), sum(p.default is p.empty for p in named), most)

    def accepts(self, count: int) -> bool:
        return count >= self.fewest and (self.most is None or count <= self.most)


@dataclass(frozen=True, slots=True)
class _OnValues:
    function: Callable[..., Any]

    def __call__(self, node: Node, seed: str, *arguments: Sequence[Item]) -> Sequence[Item]:
        values = [
            _value(items[0]) if len(items) == 1 else [*map(_value, items)] or None for items in arguments
        ]
        return items_of(self.function(*values))


def items_of(value: Any) -> Sequence[Item]:
    """What a Python value, from a function or in a variable, is to an expression."""
    if type(value) is str:
        return [value]
    if value is None:
        return []
    if isinstance(value, list | tuple | Iterator):
        return [item for member in value for item in items_of(member)]
    if isinstance(value, dict):
        return [JsonNode("", value, None)]
    if isinstance(value, Element):
        return [XmlNode(value, None)]
    if isinstance(value, Numeral):
        return [number_of(value)]
    return [value.isoformat() if isinstance(value, date | time) else value]


def context_nodes(items: Sequence[Item], parent: Node) -> list[Node]:
    """Items as nodes that paths can start from. An atomic value becomes a nameless child of `parent`."""
    return [
        item if isinstance(item, Node) and item.root is parent.root else _adopted(item, parent, index)
        for index, item in enumerate(items)
    ]


def number_of(numeral: Numeral) -> Decimal | float:
    return float(numeral) if "e" in numeral.text.lower() else Decimal(numeral.text)


def stable_uuid(node: Node, seed: str) -> str:
    """Looks random, but is the same in every run for one place in a document and in the configuration."""
    h = hashlib.blake2b(f"{seed}\0{node.uri}\0{node.address}".encode(), digest_size=16).hexdigest()
    return f"{h[:8]}-{h[8:12]}-4{h[13:16]}-a{h[17:20]}-{h[20:]}"


def _adopted(item: Item, parent: Node, index: int) -> Node:
    if isinstance(item, XmlNode):
        return XmlNode(item.value, parent, index)
    return JsonNode("", _value(item), parent, index)


def _value(item: Item) -> Any:
    if isinstance(item, Node):
        return item.text if isinstance(item, XmlNode) and item.is_leaf else item.value
    return item if isinstance(item, str | int | float | Decimal) else text_of(item)


def _nodes(node: Node, arguments: tuple[Sequence[Item], ...]) -> Sequence[Node]:
    nodes = arguments[0] if arguments else [node]
    if not all(isinstance(item, Node) for item in nodes):
        raise ExpressionError("the argument must be a node", "Pass a path.", kind="bad-argument")
    return nodes


def _document_uri(node: Node, seed: str, *arguments: Sequence[Item]) -> Sequence[Item]:
    return [each.uri for each in _nodes(node, arguments)]


def _generate_id(node: Node, seed: str, *arguments: Sequence[Item]) -> Sequence[Item]:
    return ["n" + stable_uuid(each, "").replace("-", "") for each in _nodes(node, arguments)] or [""]


def _iri(node: Node, seed: str, items: Sequence[Item]) -> Sequence[Item]:
    return [Iri(text_of(item)) for item in items]


def _digest(algorithm: str, node: Node, seed: str, items: Sequence[Item]) -> Sequence[Item]:
    return [hashlib.new(algorithm, text_of(item).encode()).hexdigest() for item in items]


def _uuid_string(node: Node, seed: str) -> Sequence[Item]:
    return [stable_uuid(node, seed)]


def _uuid(node: Node, seed: str) -> Sequence[Item]:
    return [Iri(f"urn:uuid:{stable_uuid(node, seed)}")]


COMMON_FUNCTIONS: Mapping[str, Function] = {
    "analyze-string": Function(lambda node, seed, *arguments: patterns.analyze_string(*arguments), 2, 3),
    "base-uri": Function(_document_uri, 0, 1),
    "document-uri": Function(_document_uri, 0, 1),
    "generate-id": Function(_generate_id, 0, 1),
    "matches": Function(lambda node, seed, *arguments: patterns.matches(*arguments), 2, 3),
    "replace": Function(lambda node, seed, *arguments: patterns.replace(*arguments), 3, 4),
    "tokenize": Function(lambda node, seed, *arguments: patterns.tokenize(*arguments), 1, 3),
    "sem:coalesce": Function(lambda node, seed, *arguments: next(filter(None, arguments), []), 1, None),
    "sem:iri": Function(_iri, 1, 1),
    "sem:uuid": Function(_uuid, 0, 0),
    "sem:uuid-string": Function(_uuid_string, 0, 0),
    **{f"xdmp:{name}": Function(partial(_digest, name), 1, 1) for name in ("md5", "sha1", "sha256")},
    "xdmp:node-uri": Function(_document_uri, 1, 1),
}
