"""Any XPath 3.1 expression that is more than a plain path."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from elementpath import ElementPathError, XPathContext
from elementpath.collations import UNICODE_CODEPOINT_COLLATION
from elementpath.xpath_tokens import XPathFunction, XPathToken

from semhub.model.errors import suggest
from semhub.model.hooks import snake_case
from semhub.paths.dialect import CALL, STRAY_ERRORS, UTC, Call, Dialect, Run
from semhub.paths.direct import Evaluate, direct
from semhub.paths.direct_functions import UnusualError
from semhub.paths.functions import COMMON_FUNCTIONS, CUSTOM_FUNCTIONS, Function, items_of
from semhub.paths.nodes import Item, Node
from semhub.paths.path import NO_VARIABLES, NOW, ExpressionError, Path, Variables
from semhub.paths.syntax import called_names, route_calls, to_standard, variable_names
from semhub.paths.twins import item_of, twin_of

_BINDERS = ("for", "let", "some", "every")
_KINDS = {
    "XPST0017": "unknown-function",
    "XPTY0004": "bad-argument",
    "XPTY0019": "bad-argument",
    "FORG0001": "type-mismatch",
    "FORG0006": "cannot-compute",
}


@dataclass(frozen=True)
class Expression(Path):
    namespaces: Mapping[str, str] = field(compare=False)
    functions: Mapping[str, Any] = field(compare=False)
    variables: frozenset[str]
    salt: str
    _token: XPathToken = field(init=False, compare=False, repr=False)
    _direct: Evaluate | None = field(init=False, compare=False, repr=False)
    _read: frozenset[str] = field(init=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        try:
            token = self._parse()
            object.__setattr__(self, "_token", token)
            object.__setattr__(self, "_read", self._variables_read(token))
            object.__setattr__(self, "_direct", direct(token))
        except ElementPathError as error:
            raise self._compile_error(error) from None
        except RecursionError:
            raise self._error("it nests too deeply", "Use fewer brackets.", "limit") from None

    def __reduce__(self) -> tuple[Any, ...]:
        return Expression, (self.text, self.namespaces, self.functions, self.variables, self.salt)

    def select(self, node: Node, variables: Variables = NO_VARIABLES) -> Sequence[Item]:
        if self._direct:
            try:
                return self._direct(node, variables)
            except (UnusualError, ArithmeticError):
                pass
        return self.select_in_full(node, variables)

    def select_in_full(self, node: Node, variables: Variables = NO_VARIABLES) -> Sequence[Item]:
        """By elementpath alone, which is the reference for the direct evaluation."""
        top, now = twin_of(node.root), variables.get(NOW)
        context = XPathContext(top, item=twin_of(node), timezone=UTC, current_dt=now and now.astimezone(UTC))
        context.run = Run(node, len(top.tree.elements))  # type: ignore[attr-defined]
        for name in self._read:
            twins = [twin_of(item) for item in items_of(variables.get(name))]
            context.variables[name] = twins[0] if len(twins) == 1 else twins
        try:
            found = list(self._token.select_flatten(context))
        except ExpressionError as error:
            raise (
                self._error(error.problem, error.fix, error.kind) if error.kind == "limit" else error
            ) from None
        except ElementPathError as error:
            raise self._error(_cause(error), "", _KINDS.get(_code(error), "cannot-compute")) from None
        except RecursionError:
            raise self._error("it recurses too deeply", "Use a custom function.", "limit") from None
        except STRAY_ERRORS as error:
            raise self._error(str(error) or "an argument has the wrong type", "", "cannot-compute") from None
        if any(isinstance(item, XPathFunction) for item in found):
            raise self._error("it gives a map or a function, not a value", "Look up a key.", "type-mismatch")
        return [item_of(twin) for twin in found if twin is not None]

    def concatenated(self) -> list[Path] | None:
        if self._token.symbol != "concat" or any(self._token.iter(CALL)):
            return None
        from semhub.paths.compiler import compile_path  # Which imports this module only when it needs it.

        return [compile_path(each.source, self.namespaces, {}, self.variables) for each in self._token]

    def _parse(self) -> XPathToken:
        known, calls = {**COMMON_FUNCTIONS, **self.functions}, list[Call]()

        def number(name: str) -> int | None:
            function = known.get(name) or COMMON_FUNCTIONS.get(name.removeprefix("fn:"))
            if function is None:
                return None
            function = function if isinstance(function, Function) else Function.of(function)
            calls.append(Call(name, function, f"{self.salt}\0{self.text}\0{len(calls)}"))
            return len(calls) - 1

        if CALL in self.text:
            raise self._error(f"no function is named {CALL}", "", "unknown-function")
        parser = Dialect(dict(self.namespaces), default_collation=UNICODE_CODEPOINT_COLLATION)
        parser.calls = calls
        token = parser.parse(route_calls(to_standard(self.text), CALL, number))
        for each in token.iter(CALL):
            call = calls[int(each[-1].source)] if len(each) else None  # After `=>` it has no arguments.
            if call and not call.function.accepts(len(each) - 1):
                problem = f"no function {call.name}() takes {len(each) - 1} arguments"
                standard = call.name.removeprefix("fn:") in Dialect.symbol_table
                kind = "argument-count" if standard else "unknown-function"
                raise self._error(problem, f"Give it {call.function.fewest}.", kind)
        return token

    def _variables_read(self, token: XPathToken) -> frozenset[str]:
        named = variable_names(self.text)
        bound = {name[0].source for binder in token.iter(*_BINDERS) for name in binder[:-1:2]}
        # The parser does not show what an inline function binds, so there a misspelling fails when it runs.
        if "function" not in called_names(self.text):
            for name in sorted(named - bound - self.variables):
                raise self._error(f"no variable is named ${name}", suggest(name, self.variables), "syntax")
        return self.variables & named

    def _compile_error(self, error: ElementPathError) -> ExpressionError:
        cause = _cause(error)
        if re.search("Too (few|many) arguments|has no arguments", cause) and _is_balanced(self.text):
            return self._error(cause, "Check the function's signature.", "argument-count")
        if _code(error) == "XPST0017" and (name := re.search(r"unknown function '(.+?)'", cause)):
            standard = (each for each, kind in Dialect.symbol_table.items() if kind.label == "function")
            fix = suggest(name[1], {*self.functions, *COMMON_FUNCTIONS, *standard} - {CALL})
            prefix, _, bare = name[1].rpartition(":")
            own = f"write `def {snake_case(bare)}(...)` in a file of modules/{CUSTOM_FUNCTIONS}/"
            own += ", and call it with no prefix." if prefix else "."
            fix = f"{fix} Otherwise {own}" if fix.startswith("Did") else f"For a mapping, {own}"
            return self._error(f"no function is named {name[1]}()", fix, "unknown-function")
        if re.fullmatch(r"\w+( \w+)+", self.text):
            return self._error(cause, f"For a key with spaces, write node('{self.text}').", "syntax")
        return self._error(cause, "Check its brackets, quotes, commas and prefixes.", "syntax")

    def _error(self, problem: str, fix: str, kind: str) -> ExpressionError:
        return ExpressionError(f"in `{self.text}`, {problem}", fix, kind=kind)


def _code(error: ElementPathError) -> str:
    return (error.code or "").rpartition(":")[2]


def _cause(error: ElementPathError) -> str:
    message = error.message.replace("semhub.paths.twins.ElementTwin", "node")
    message = re.sub(r"<class '(?:[\w.]+\.)?(\w+)'>", r"\1", message)
    named = (
        f"{error.token}: "
        if isinstance(error.token, XPathFunction) and str(error.token) not in message
        else ""
    )
    return (named + message).replace(f"'fn:{CALL}'", "a custom").replace(f"'{CALL}'", "a custom")


def _is_balanced(text: str) -> bool:
    return text.count("(") == text.count(")")
