"""Evaluates the expressions that people mostly write as Python closures, many times faster than elementpath.

Only the usual case is handled. An expression with any other construct is not compiled here, and an
evaluation that meets anything else, errors included, raises `UnusualError` to be done again in full.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

from semhub.paths.dialect import CALL
from semhub.paths.direct_functions import UnusualError, as_number, as_text, concat, function_for, is_true
from semhub.paths.functions import items_of
from semhub.paths.nodes import ANY, ES, Item, JsonNode, Node, XmlNode
from semhub.paths.on_values import on_values
from semhub.paths.path import Variables

Evaluate: TypeAlias = Callable[[Node, Variables], Sequence[Item]]
_Token: TypeAlias = Any

_LITERALS = ("(string)", "(integer)", "(decimal)", "(float)")
_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_ORDER = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_OF_ONE_VALUE = {"eq": operator.eq, "ne": operator.ne}


def direct(token: _Token) -> Evaluate | None:
    # Only elementpath's evaluation is metered, so whatever could loop over a document many times goes there.
    if _reaches(token) > 1:
        return None
    try:
        return _compile(token)
    except UnusualError:
        return None


def _reaches(token: _Token, inside: bool = False) -> int:
    """Counts the places where a loop's body can reach more than what lies below its own node."""
    if token.symbol in ("[", "!", "/", "//") and len(token) == 2:
        return _reaches(token[0], inside) + _reaches(token[1], True)
    reaches_out = inside and token.symbol in ("/", "//", "..", "$", ",")
    return reaches_out + sum(_reaches(each, inside) for each in token)


def _compile(token: _Token) -> Evaluate:
    symbol = token.symbol
    if symbol in _LITERALS:
        constant = (token.value,)
        return lambda node, variables: constant
    if test := _name_test(token):
        name, namespace = test
        return lambda node, variables: node.children(name, namespace)
    if symbol == ":" and token[0].value == "fn":
        return _compile(token[1])
    if symbol == ":" and token[0].value == "xs":
        if token[1].symbol == "string":
            return _applied(lambda items: concat(items) if items else (), token[1])
        return _applied(*on_values(token[1]))
    if symbol == "text" and token.label == "kind test":
        return _own_text
    if symbol in _BY_SYMBOL and (len(token) or not symbol.isalpha()):
        return _BY_SYMBOL[symbol](token)
    if token.label == "function" and (function := function_for(symbol, len(token))):
        return _applied(function, token)
    return _applied(*on_values(token))


def _name_test(token: _Token) -> tuple[str, str | None] | None:
    if token.symbol == "(name)":
        return token.value, ""
    if token.symbol == ANY and not len(token):
        return ANY, None
    if token.symbol == ":" and token[1].symbol == "(name)":
        namespace = None if token[0].symbol == ANY else token.parser.namespaces[token[0].value]
        return token[1].value, "" if namespace == ES else namespace
    if token.symbol == "[" and token.label != "array" and token[0].source == ANY and token[1].symbol == "=":
        left, right = token[1]
        if left.source in ("local-name(.)", "local-name()") and right.symbol == "(string)":
            return right.value, None
    return None


def _applied(function: Callable[..., Sequence[Item]], operands: Iterable[_Token]) -> Evaluate:
    arguments = [_compile(each) for each in operands]
    if not arguments:
        return lambda node, variables: function([node])
    if len(arguments) == 1:
        only = arguments[0]
        return lambda node, variables: function(only(node, variables))
    return lambda node, variables: function(*[each(node, variables) for each in arguments])


def _call(token: _Token) -> Evaluate:
    call = token.parser.calls[token[-1].value]
    function, seed, arguments = call.function.call, call.seed, [_compile(each) for each in token[:-1]]
    return lambda node, variables: function(node, seed, *[each(node, variables) for each in arguments])


def _own_text(node: Node, variables: Variables) -> Sequence[Item]:
    if not isinstance(node, JsonNode | XmlNode) or (
        isinstance(node, XmlNode) and (not node.parent or len(node.value))
    ):
        raise UnusualError
    return (Node("", node.text, node),) if node.is_leaf and node.parent and node.text else ()


def _for_each(token: _Token) -> Evaluate:
    source, step = map(_compile, token)
    return lambda node, variables: [
        item for each in _nodes(source(node, variables)) for item in step(each, variables)
    ]


def _attribute(token: _Token) -> Evaluate:
    if not (test := _name_test(token[0])):
        raise UnusualError
    return lambda node, variables: node.attributes(*test)


def _variable(token: _Token) -> Evaluate:
    name = token[0].value
    return lambda node, variables: items_of(variables.get(name))


def _bracketed(token: _Token) -> Evaluate:
    if len(token) > 1 or (len(token) and token[0].span[0] < token.span[0]):  # A call of a function item.
        raise UnusualError
    return _compile(token[0]) if len(token) else lambda node, variables: ()


def _start(token: _Token) -> Evaluate:
    return _compile(token[0]) if len(token) == 2 else lambda node, variables: (node.root,)


def _path(token: _Token) -> Evaluate:
    start = _start(token)
    if not len(token):
        return start
    step = _compile(token[-1])
    is_disjoint = bool(_name_test(token[-1])) and not any(token.iter("$", ",", CALL))

    def evaluate(node: Node, variables: Variables) -> Sequence[Item]:
        nodes = start(node, variables)
        if len(nodes) == 1 and isinstance(nodes[0], Node):
            return step(nodes[0], variables)
        found = [item for each in _nodes(nodes) for item in step(each, variables)]
        return found if is_disjoint else _distinct(found)

    return evaluate


def _descendants(token: _Token) -> Evaluate:
    start = _start(token)
    if not (test := _name_test(token[-1])):
        raise UnusualError
    name, namespace = test

    def evaluate(node: Node, variables: Variables) -> Sequence[Item]:
        nodes = _nodes(start(node, variables))
        if len(nodes) > 1:
            raise UnusualError
        below = nodes[0].descendants() if nodes else ()
        return [each for each in below if name in (ANY, each.name) and namespace in (None, each.namespace)]

    return evaluate


def _filter(token: _Token) -> Evaluate:
    if token.label == "array":
        raise UnusualError
    source = _compile(token[0])
    if token[1].symbol == "(integer)":
        position = token[1].value
        return lambda node, variables: source(node, variables)[position - 1 : position]
    if token[1].source == "last()":
        return lambda node, variables: source(node, variables)[-1:]
    condition = _compile(token[1])

    def holds(node: Node, variables: Variables) -> bool:
        result = condition(node, variables)
        if len(result) == 1 and not isinstance(result[0], bool | str | Node):  # A position.
            raise UnusualError
        return is_true(result)

    return lambda node, variables: [
        each for each in _nodes(source(node, variables)) if holds(each, variables)
    ]


def _if(token: _Token) -> Evaluate:
    condition, then, otherwise = map(_compile, token)
    return lambda node, variables: (then if is_true(condition(node, variables)) else otherwise)(
        node, variables
    )


def _logic(token: _Token) -> Evaluate:
    left, right = map(_compile, token)
    if token.symbol == "and":
        return lambda node, variables: (is_true(left(node, variables)) and is_true(right(node, variables)),)
    return lambda node, variables: (is_true(left(node, variables)) or is_true(right(node, variables)),)


def _sequence(token: _Token) -> Evaluate:
    left, right = map(_compile, token)
    return lambda node, variables: [*left(node, variables), *right(node, variables)]


def _union(token: _Token) -> Evaluate:
    left, right = map(_compile, token)

    def evaluate(node: Node, variables: Variables) -> Sequence[Item]:
        ones, others = left(node, variables), right(node, variables)
        if len(ones) + len(others) > 1:  # They would have to be put in document order.
            raise UnusualError
        return _nodes(ones or others)

    return evaluate


def _comparison(token: _Token) -> Evaluate:
    left, right = map(_compile, token)
    of_one_value = token.symbol in _OF_ONE_VALUE
    holds = _OF_ONE_VALUE[token.symbol] if of_one_value else _ORDER[token.symbol]
    by_number = token[1].symbol == "(integer)" and not of_one_value
    value: Callable[[Item], Any] = as_number if by_number else _comparable_text

    def evaluate(node: Node, variables: Variables) -> Sequence[Item]:
        ones, others = [*map(value, left(node, variables))], [*map(value, right(node, variables))]
        if len(ones) == 1 == len(others):
            return (holds(ones[0], others[0]),)
        if of_one_value:
            raise UnusualError
        return (any(holds(one, other) for one in ones for other in others),)

    return evaluate if by_number or holds in (operator.eq, operator.ne) else _applied(*on_values(token))


def _arithmetic(token: _Token) -> Evaluate:
    if len(token) != 2:
        return _applied(*on_values(token))
    left, right = map(_compile, token)
    apply = _ARITHMETIC[token.symbol]

    def evaluate(node: Node, variables: Variables) -> Sequence[Item]:
        ones, others = left(node, variables), right(node, variables)
        if len(ones) != 1 or len(others) != 1:
            raise UnusualError
        one, other = as_number(ones[0]), as_number(others[0])
        if isinstance(one, float) or isinstance(other, float):
            return (apply(float(one), float(other)),)
        return (apply(one, other),)

    return evaluate


def _comparable_text(item: Item) -> str:
    if isinstance(item, JsonNode) and type(item.value) is not str:
        raise UnusualError
    return as_text((item,))


def _nodes(items: Sequence[Item]) -> Sequence[Node]:
    if not all(isinstance(item, Node) for item in items):
        raise UnusualError
    return items


def _distinct(items: Sequence[Item]) -> Sequence[Item]:
    if not any(isinstance(item, Node) for item in items):
        return items
    return list({(id(node.root), node.address): node for node in _nodes(items)}.values())


_BY_SYMBOL: dict[str, Callable[[_Token], Evaluate]] = {
    ".": lambda token: lambda node, variables: (node,),
    "..": lambda token: lambda node, variables: (node.parent,) if node.parent else (),
    "@": _attribute,
    "$": _variable,
    "(": _bracketed,
    "/": _path,
    "//": _descendants,
    "[": _filter,
    "!": _for_each,
    ",": _sequence,
    "|": _union,
    "||": lambda token: _applied(concat, token),
    "if": _if,
    "and": _logic,
    "or": _logic,
    CALL: _call,
    **dict.fromkeys((*_ORDER, *_OF_ONE_VALUE), _comparison),
    **dict.fromkeys(_ARITHMETIC, _arithmetic),
}
