"""Reads Optic's JavaScript text. It is parsed and never run: only calls of the builder mean anything."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import tree_sitter_javascript
from tree_sitter import Language, Node, Parser

from semhub.model.errors import QueryError, suggest
from semhub.query.optic import limits
from semhub.query.optic.builder import Library, PlanBuilder, called, extended, op
from semhub.query.optic.plan import Plan, text_of
from semhub.query.optic.values import numeral
from semhub.query.optic.vocabulary import LIBRARIES, canonical, names_parameters

_MODULE = re.compile(r"/MarkLogic/optic(\.[sm]js|\.js)?")
_KEYWORDS = {"true": True, "false": False, "null": None, "undefined": None}
_ESCAPES = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v", "0": "\0", "\n": "", "\r": ""}
_AS_ROWS = ("result", "toArray", "export")
"""What scripts call last to get rows, which a plan gives anyway."""


@dataclass(frozen=True, slots=True)
class _Prefixer:
    iri: Callable[[str], Any]


def read_script(text: str) -> Plan:
    """The plan that the last statement gives or declares."""
    root = Parser(Language(tree_sitter_javascript.language())).parse(text.encode(errors="replace")).root_node
    if root.has_error:
        while faulty := next((child for child in root.children if child.has_error), None):
            root = faulty
        problem = (
            f"{root.type!r} is missing" if root.is_missing else f"{_text(root)[:40]!r} is not valid here"
        )
        raise QueryError(f"the script has a syntax error: {problem}", place=_place(root))
    script, last = _Script(), None
    for statement in _children(root):
        last = script.statement(statement) or last
    if not isinstance(last, Plan):
        raise QueryError(
            "the script does not end with a plan", "Write op.fromView('Schema', 'View') and so on."
        )
    return last


class _Script:
    def __init__(self) -> None:
        self._names: dict[str, Any] = {"op": op, **{name: getattr(op, name) for name in LIBRARIES}}

    def statement(self, node: Node) -> Any:
        value = None
        match node.type:
            case "lexical_declaration" | "variable_declaration":
                for declarator in _children(node):
                    name, *given = _children(declarator)
                    if name.type != "identifier" or not given:
                        raise _refused(declarator)
                    value = self._names[_text(name)] = self._value(given[0], 0)
            case "import_statement" if _MODULE.fullmatch(_text(_children(node)[-1])[1:-1]):
                self._names[_text(_children(node)[0]).split()[-1]] = op
            case "expression_statement":
                value = self._value(_children(node)[0], 0)
            case kind if kind != "empty_statement":
                raise _refused(node)
        return value

    def _value(self, node: Node, depth: int) -> Any:
        limits.NESTING.check(depth)
        parts = _children(node)
        match node.type:
            case "call_expression" | "member_expression":
                return self._chain(node, depth)
            case "identifier" if _text(node) in self._names:
                return self._names[_text(node)]
            case "identifier":
                name = _text(node)
                raise QueryError(f"{name} is not defined", suggest(name, self._names), place=_place(node))
            case "string" | "template_string":
                return _string(node)
            case "number" | "unary_expression" if (
                number := numeral(_text(node).replace("_", ""))
            ) is not None:
                return number
            case "binary_expression" if _text(node.children[1]) == "+":
                return self._sum(node, depth)
            case "array":
                return [self._value(part, depth + 1) for part in parts]
            case "object":
                return dict(self._pair(part, depth + 1) for part in parts)
            case "parenthesized_expression":
                return self._value(parts[0], depth + 1)
            case keyword if keyword in _KEYWORDS:
                return _KEYWORDS[keyword]
        raise _refused(node)

    def _sum(self, node: Node, depth: int) -> str:
        """Long SQL and SPARQL are often written as strings joined by `+`."""
        operands = []
        while node.type == "binary_expression" and _text(node.children[1]) == "+":
            node, right = _children(node)
            operands.append(right)
        texts = [text_of(self._value(part, depth + 1), "each side of +") for part in (node, *operands[::-1])]
        limits.CHARACTERS.check(sum(map(len, texts)) * 10)  # A name may stand for a long string many times.
        return "".join(texts)

    def _pair(self, node: Node, depth: int) -> tuple[str, Any]:
        if node.type != "pair" or (key := _children(node)[0]).type == "computed_property_name":
            raise _refused(node)
        return _string(key) if key.type == "string" else _text(key), self._value(_children(node)[1], depth)

    def _chain(self, node: Node, depth: int) -> Any:
        """Follows `a.b(c).d(e)` from its start, in a loop, since a long chain is not a deep one."""
        links: list[tuple[Node, Node | None]] = []
        while node.type in ("call_expression", "member_expression"):
            arguments = None
            if node.type == "call_expression":
                node, arguments = _children(node)[0], _children(node)[-1]
            if node.type != "member_expression":
                value = self._function(node, self._arguments(arguments, depth))
                break
            links.append((_children(node)[-1], arguments))
            node = _children(node)[0]
        else:
            value = self._value(node, depth + 1)
        for name, arguments in reversed(links):
            given = None if arguments is None else self._arguments(arguments, depth)
            with _at(name):
                value = _member(value, _text(name), given)
        return value

    def _arguments(self, node: Node | None, depth: int) -> list[Any]:
        if node is None or node.type != "arguments":
            raise QueryError("a call needs its arguments in parentheses")
        return [self._value(argument, depth + 1) for argument in _children(node)]

    def _function(self, name: Node, arguments: list[Any]) -> Any:
        match self._names.get(_text(name), _text(name)), arguments:
            case "require", [str(module)] if _MODULE.fullmatch(module):
                return op
            case _Prefixer(iri), [str(local_name)]:
                return iri(local_name)
        raise _refused(name)


def _member(owner: Any, name: str, arguments: list[Any] | None) -> Any:
    """Only Optic's own names are looked up, so no attribute of a Python object is within a script's reach."""
    match owner, arguments:
        case Library(""), None if name in LIBRARIES:
            return Library(f"{name}:")
        case Library(""), [str(base)] if name == "prefixer":
            return _Prefixer(op.prefixer(base))
        case PlanBuilder(), [str(column)] if name == "col":
            return owner.col(column)
        case PlanBuilder(), [] | ["object"] if name in _AS_ROWS:
            return owner
        case PlanBuilder(steps), list():
            limits.STEPS.check(len(steps))
            return _apply(partial(extended, owner), canonical(name), arguments)
        case Library(prefix), list():
            return _apply(called, canonical(prefix + name), arguments)
    raise QueryError(f"{name} cannot be used here", "Call the methods of op and of plans.")


def _apply(build: Callable[..., Any], name: str, arguments: list[Any]) -> Any:
    """JavaScript gives named arguments as one object."""
    match arguments:
        case [dict(named)] if names_parameters(name, list(named)):
            return build(name, **named)
    return build(name, *arguments)


def _string(node: Node) -> str:
    pieces = []
    for part in node.named_children:
        text = _text(part)
        if part.type == "template_substitution":
            raise _refused(part)
        if part.type == "escape_sequence" and text[1] in "ux":
            text = chr(min(int(text[2:].strip("{}") or "0", 16), 0x10FFFF))
        elif part.type == "escape_sequence":
            text = _ESCAPES.get(text[1], text[1:])
        pieces.append(text)
    # JavaScript escapes a character beyond 16 bits as two halves.
    return "".join(pieces).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _children(node: Node) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"]


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def _place(node: Node) -> str:
    row, column = node.start_point
    return f"line {row + 1}, column {column + 1}"


def _refused(node: Node) -> QueryError:
    fix = "A script is read, not run: use constants, const, and calls of op and of plans."
    return QueryError(f"{_text(node)[:40]!r} is not allowed in a script", fix, place=_place(node))


@contextmanager
def _at(node: Node) -> Iterator[None]:
    try:
        yield
    except QueryError as error:
        raise QueryError(error.problem, error.fix, place=_place(node)) from None
