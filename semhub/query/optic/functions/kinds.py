"""The forms that an entry in a table of functions can take."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from semhub.model.errors import QueryError
from semhub.query.optic.plan import Scalar
from semhub.query.optic.types import ANY, Type
from semhub.query.optic.values import Value, constant, convert, sql


@dataclass(frozen=True, slots=True)
class Formula:
    """A function that is one piece of SQL. A result of `ANY` has the item type of the first argument."""

    parameters: tuple[Type, ...]
    result: Type
    template: str
    defaults: tuple[Scalar | None, ...] = ()
    """For the last parameters."""

    def __call__(self, *given: Value) -> Value:
        arguments = converted(given, self.parameters, self.defaults)
        result = self.result
        if result.item == ANY:
            result = arguments[0].type.sequence if result.many else arguments[0].type.item
        return Value(sql(self.template, *arguments), result)


@dataclass(frozen=True, slots=True)
class Computed:
    """A function that SQL lacks. Python computes it, once for each distinct set of arguments."""

    parameters: tuple[Type, ...]
    result: Type
    """One that is held as text."""
    compute: Callable[..., Any]
    defaults: tuple[Scalar | None, ...] = ()


Function = Callable[..., Value] | Computed


def converted(
    given: Sequence[Value], parameters: Sequence[Type], defaults: Sequence[Scalar | None]
) -> list[Value]:
    most, fewest = len(parameters), len(parameters) - len(defaults)
    if not fewest <= len(given) <= most:
        expected = most if fewest == most else f"{fewest} to {most}"
        raise QueryError(f"the number of arguments must be {expected}, not {len(given)}")
    arguments = [*given, *map(constant, defaults[len(given) - fewest :])]
    return [convert(argument, parameter) for argument, parameter in zip(arguments, parameters, strict=True)]
