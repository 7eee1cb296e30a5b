"""MarkLogic's additions to the syntax of XPath, rewritten as standard XPath."""

import re
from collections.abc import Callable

NAME = r"[^\W\d][\w.\-]*"
STRING = r"""(?:'(?:[^']|'')*'|"(?:[^"]|"")*")"""

_ENTITIES = {"&amp;": "&", "&lt;": "<", "&gt;": ">"}
_KIND_TESTS = {
    "object-node": "*[*]",
    "number-node": "*[data(.) instance of xs:decimal or data(.) instance of xs:double]",
    "boolean-node": "*[data(.) instance of xs:boolean]",
    "null-node": "*[false()]",
}
_ADDITION = re.compile(
    rf"""{STRING}
       | (?<![\w.:$-]) (?: array-node \s*\(\s* (?P<array>{STRING}) \s*\) (?:/(?:(?:object-)?node\(\)|\*(?!:)))?
                         | (?:text|(?:object-|number-|boolean-)?node) \s*\(\s* (?P<key>{STRING}) \s*\)
                         | (?P<kind>{"|".join(_KIND_TESTS)}) \s*\(\s*\) )""",
    re.VERBOSE,
)
_PIECE = re.compile(rf"{STRING}|\(:.*?:\)|(?P<call>\$?{NAME}(?::{NAME})?)\s*\((?!:)|{NAME}|[()]", re.DOTALL)


def to_standard(text: str) -> str:
    return _ADDITION.sub(_rewritten, text)


def string_value(literal: str) -> str:
    return literal[1:-1].replace(literal[0] * 2, literal[0])


def called_names(text: str) -> set[str]:
    return {piece["call"] for piece in _PIECE.finditer(text) if piece["call"]}


def variable_names(text: str) -> set[str]:
    return {name for name in re.findall(rf"{STRING}|\(:.*?:\)|\$\s*({NAME})", text) if name}


def route_calls(text: str, through: str, number: Callable[[str], int | None]) -> str:
    """Turns `f(a)` into `through(a, n)` wherever `number("f")` gives an n.

    So the parser needs to know one function only, and users' names never collide with its symbols.
    """
    open_calls: list[tuple[int | None, int]] = []

    def rewritten(piece: re.Match[str]) -> str:
        if piece["call"] or piece[0] == "(":
            call = number(piece["call"]) if piece["call"] else None
            open_calls.append((call, piece.end()))
            return piece[0] if call is None else f"{through}("
        if piece[0] == ")" and open_calls:
            call, start = open_calls.pop()
            if call is not None:
                return f", {call})" if text[start : piece.start()].strip() else f"{call})"
        return piece[0]

    return _PIECE.sub(rewritten, text)


def _rewritten(found: re.Match[str]) -> str:
    if found["kind"]:
        return _KIND_TESTS[found["kind"]]
    key = found["array"] or found["key"]
    literal = re.sub("|".join(_ENTITIES), lambda entity: _ENTITIES[entity[0]], key or found[0])
    return f"*[local-name(.)={literal}]" if key else literal
