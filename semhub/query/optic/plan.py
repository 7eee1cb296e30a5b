"""A plan as data: the one form that the builder, the JSON and the script text are all read into."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from semhub.model.errors import QueryError

Scalar: TypeAlias = bool | int | float | str
Argument: TypeAlias = "Scalar | Call | Plan | tuple[Argument, ...] | Mapping[str, Argument] | None"


@dataclass(frozen=True, slots=True)
class Call:
    name: str
    """Optic's own names stand alone, as in `join-inner`. A library's have its prefix, as in `fn:concat`."""
    args: tuple[Argument, ...] = ()

    def padded(self, count: int) -> tuple[Argument, ...]:
        """Exactly `count` arguments, with null for those left out."""
        if len(self.args) > count:
            raise QueryError(f"{self.name} takes at most {count} arguments, not {len(self.args)}")
        return self.args + (None,) * (count - len(self.args))


@dataclass(frozen=True, slots=True)
class Plan:
    """A source of rows, then the steps that apply to it, in order."""

    steps: tuple[Call, ...]

    def export(self) -> dict[str, Any]:
        """The JSON form, which `/v1/rows` takes."""
        return {"$optic": _exported(self)}


def _exported(argument: Argument) -> Any:
    match argument:
        case Plan(steps):
            return _exported(Call("operators", steps))
        case Call(name, args):
            library, _, function = name.rpartition(":")
            return {"ns": library or "op", "fn": function, "args": _exported(args)}
        case tuple():
            return [_exported(member) for member in argument]
        case Mapping():
            return {key: _exported(value) for key, value in argument.items()}
    return argument


def members(argument: Argument) -> tuple[Argument, ...]:
    """A list argument. Clients send a list of one as its bare member, and an empty one as null."""
    if argument is None:
        return ()
    return argument if isinstance(argument, tuple) else (argument,)


def literal(argument: Argument) -> Argument:
    """What a constructor such as `xs:integer("3")` was given. Anything else is returned as it is."""
    match argument:
        case Call(name, (value,)) if name.startswith("xs:") or name == "sem:iri":
            return literal(value)
    return argument


def json_value(argument: Argument) -> Any:
    """A constant as JSON would hold it."""
    match given := literal(argument):
        case tuple():
            return [json_value(member) for member in given]
        case Mapping():
            return {key: json_value(value) for key, value in given.items()}
        case Call() | Plan():
            raise QueryError("an object can hold only constants", "Build it with jsonObject and prop.")
    return given


def binding(bindings: Mapping[str, Argument], name: str) -> Argument:
    if name not in bindings:
        raise QueryError(f"the parameter {name!r} has no value", "Bind one when you run the plan.")
    return bindings[name]


def text_of(argument: Argument, what: str) -> str:
    if isinstance(text := literal(argument), str):
        return text
    raise unexpected(argument, f"{what} as a string")


def optional_text(argument: Argument, what: str) -> str | None:
    return None if argument is None else text_of(argument, what)


def options_of(argument: Argument) -> Mapping[str, Argument]:
    if argument is None or isinstance(argument, Mapping):
        return argument or {}
    raise unexpected(argument, "an object of options")


def unexpected(argument: Argument, expected: str) -> QueryError:
    match argument:
        case None:
            found = "nothing"
        case Call(name):
            found = f"{name}(...)"
        case Plan():
            found = "a plan"
        case tuple():
            found = "a list"
        case Mapping():
            found = "an object"
        case _:
            found = f"{argument!r:.60}"
    return QueryError(f"expected {expected}, but found {found}")
