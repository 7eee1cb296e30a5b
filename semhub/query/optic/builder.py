"""Builds plans by calling methods, in Python's spelling or MarkLogic's: `join_inner` or `joinInner`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from semhub.model.errors import QueryError
from semhub.query.optic.operators.table import SOURCES, STEPS
from semhub.query.optic.plan import Call, Plan
from semhub.query.optic.reading import read_plan
from semhub.query.optic.vocabulary import LIBRARIES, canonical, positional


@dataclass(frozen=True, slots=True)
class PlanBuilder(Plan):
    """A plan, with a method for each step. Each gives a new plan."""

    def __getattr__(self, spelling: str) -> Callable[..., "PlanBuilder"]:
        return partial(extended, self, _attribute(spelling))

    def col(self, column: str) -> Call:
        """The column as the plan's source names it, which tells it from another source's after a join."""
        source = self.steps[0]
        if source.name == "from-view":
            schema, view, qualifier, _ = source.padded(4)
            if qualifier is None:
                return Call("schema-col", (schema, view, column))
        else:
            qualifier = source.padded(4)[1]
        return Call("view-col", (qualifier, column)) if qualifier else Call("col", (column,))

    def export(self) -> dict[str, Any]:
        return read_plan(self).export()


@dataclass(frozen=True, slots=True)
class Library:
    """`op`, or one of its libraries of functions, such as `op.fn`."""

    prefix: str = ""

    def __getattr__(self, spelling: str) -> Any:
        if not self.prefix and spelling in LIBRARIES:
            return Library(f"{spelling}:")
        return partial(called, _attribute(spelling, self.prefix))

    def prefixer(self, base: str) -> Callable[[str], Call]:
        """A function from a local name to its IRI under `base`."""
        stem = base if base.endswith(("/", "#", "?")) else f"{base}/"
        return lambda name: Call("sem:iri", (stem + name.lstrip("/#?"),))


def called(name: str, /, *args: Any, **named: Any) -> Call | PlanBuilder:
    call = Call(name, positional(name, args, named))
    return PlanBuilder((call,)) if name in SOURCES else call


def extended(plan: Plan, name: str, /, *args: Any, **named: Any) -> PlanBuilder:
    if name not in STEPS:
        raise QueryError(f"{name} is not a step of a plan", "Call it on op.")
    return PlanBuilder((*plan.steps, Call(name, positional(name, args, named))))


def _attribute(spelling: str, prefix: str = "") -> str:
    """Python and notebooks probe objects for attributes, and expect this error."""
    if spelling.startswith("_"):
        raise AttributeError(spelling)
    try:
        return canonical(prefix + spelling)
    except QueryError as error:
        raise AttributeError(str(error)) from None


op = Library()
