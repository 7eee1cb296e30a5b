"""Reads a plan in any of its spellings into the one form that is compiled."""

import re
from collections.abc import Mapping
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any

from semhub.model.errors import QueryError
from semhub.paths.parsing import parse_json
from semhub.query.optic import limits
from semhub.query.optic.operators.table import SOURCES, STEPS
from semhub.query.optic.plan import Argument, Call, Plan, binding, unexpected
from semhub.query.optic.vocabulary import canonical

_HALF_A_CHARACTER = re.compile(r"[\ud800-\udfff]")
_CONSTRUCTORS = {datetime: "xs:dateTime", date: "xs:date", time: "xs:time", Decimal: "xs:decimal"}


def read_plan(source: Plan | Mapping[str, Any] | str) -> Plan:
    """From the builder's plan, an exported plan, or the text of one or of a script."""
    if isinstance(source, str):
        from semhub.query.optic.script import read_script  # Which builds with this module.

        limits.CHARACTERS.check(len(source))
        text = source.lstrip("\ufeff \t\r\n")
        source = parse_json(text) if text.startswith("{") else read_script(text)
    plan = _Reader(None).read(source.get("$optic", source) if isinstance(source, Mapping) else source)
    if not isinstance(plan, Plan):
        raise unexpected(plan, "a plan, which starts with a source such as fromView")
    return plan


def bound(plan: Plan, bindings: Mapping[str, Any]) -> tuple[Plan, Mapping[str, Argument]]:
    """The plan with its parameters replaced by their values, and those values as a plan holds them."""
    values = {name: _Reader(None).read(value) for name, value in bindings.items()}
    reader = _Reader(values)
    return Plan(tuple(reader.call(step.name, step.args, 1) for step in plan.steps)), values


class _Reader:
    """Counts as it goes, since a plan that uses one part many times is far larger than its text."""

    def __init__(self, bindings: Mapping[str, Argument] | None) -> None:
        self._bindings = bindings
        self._values = self._steps = 0

    def read(self, source: Any, depth: int = 0) -> Argument:
        self._values += 1
        limits.VALUES.check(self._values)
        limits.NESTING.check(depth)
        match source:
            case str() if _HALF_A_CHARACTER.search(source):
                raise QueryError(f"{source!a:.60} is not Unicode text")
            case None | bool() | int() | float() | str():
                return source
            case Plan(steps):
                return self._plan([self.call(step.name, step.args, depth) for step in steps])
            case Call("param", (str(name),)) if self._bindings is not None:
                return binding(self._bindings, name)
            case Call(name, args):
                call = self.call(name, args, depth)
                # The Node client sends only the last step of some joins' right-hand plans.
                return self._plan([call]) if call.name in SOURCES or call.name in STEPS else call
            case {"ns": "op", "fn": "operators", "args": list(steps)}:
                return self.read(Plan(tuple(map(_step, steps))), depth)
            case Mapping() if exported := _exported_call(source):
                return self.read(exported, depth)
            case Mapping():
                return {str(key): self.read(value, depth + 1) for key, value in source.items()}
            case list() | tuple():
                return tuple(self.read(member, depth + 1) for member in source)
        for python_type, constructor in _CONSTRUCTORS.items():
            if isinstance(source, python_type):
                return Call(constructor, (str(source),))
        raise QueryError(f"a plan cannot hold a {type(source).__name__}")

    def call(self, spelling: str, args: Any, depth: int) -> Call:
        name, arguments = canonical(spelling), [self.read(argument, depth + 1) for argument in args]
        if name in SOURCES or name in STEPS:
            while len(arguments) > 1 and arguments[-1] is None:
                arguments.pop()
            arguments = [a[0] if isinstance(a, tuple) and len(a) == 1 else a for a in arguments]
        return Call(name, tuple(arguments))

    def _plan(self, steps: list[Call]) -> Plan:
        self._steps += len(steps)
        limits.STEPS.check(self._steps)
        if not steps or steps[0].name not in SOURCES:
            raise QueryError(
                f"a plan starts with {steps[0].name if steps else 'nothing'}, which has no input",
                "Start with a source. The Node client drops the earlier steps of the right side of existsJoin, "
                "notExistsJoin and joinFullOuter: give those a bare source, such as fromSQL.",
            )
        for step in steps[1:]:
            if step.name not in STEPS:
                raise unexpected(step, "a step such as where or select")
        return Plan(tuple(steps))


def _exported_call(source: Any) -> Call | None:
    match source:
        case {"ns": str(library), "fn": str(function), "args": list(args)} | {
            "_ns": str(library),
            "_fn": str(function),
            "_args": list(args),
        }:
            return Call(function if library == "op" else f"{library}:{function}", tuple(args))
    return None


def _step(source: Any) -> Call:
    if call := _exported_call(source):
        return call
    raise unexpected(source, "a step with ns, fn and args")
