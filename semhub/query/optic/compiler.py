"""Turns a plan into one query."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from semhub.query.catalog import Catalog
from semhub.query.optic.expressions import call_with
from semhub.query.optic.operators.composers import COMPOSERS
from semhub.query.optic.operators.table import SOURCES, STEPS
from semhub.query.optic.plan import Plan, unexpected
from semhub.query.optic.reading import bound
from semhub.query.optic.relations import Compilation, Relation, Sources
from semhub.query.sql import Compiled

_WORTH_KEEPING = 20_000
"""A plan that prints longer carries its own data, and seldom comes again."""


def compile_plan(plan: Plan, catalog: Catalog, bindings: Mapping[str, Any], sources: Sources) -> Compiled:
    """`plan` is what `read_plan` gave. A binding is a Python value, or a constructor such as `op.xs.date(...)`."""
    text = repr((plan, dict(bindings)))  # Unlike equality, it tells 1 from 1.0 and True.
    place = _place(catalog, text) if len(text) < _WORTH_KEEPING else []
    if place:
        return place[0]
    plan, values = bound(plan, bindings)
    compilation = Compilation(catalog, values, sources)
    compiled = _rows(plan, compilation).compiled()
    if not compilation.reads:  # What was read holds for one commit and one reader.
        place.append(compiled)
    return compiled


@lru_cache(maxsize=256)
def _place(catalog: Catalog, text: str) -> list[Compiled]:
    """Holds the compiled plan, once it is known to depend on nothing else."""
    return []


def _rows(plan: Plan, compilation: Compilation) -> Relation:
    source, *steps = plan.steps
    rows = call_with(source.name, SOURCES[source.name], [compilation], source.args)
    for step in steps:
        inputs, arguments = [rows], step.args
        if step.name in COMPOSERS:
            right, arguments = arguments[0] if arguments else None, arguments[1:]
            if not isinstance(right, Plan):
                raise unexpected(right, f"a plan for the right side of {step.name}")
            inputs.append(_rows(right, compilation))
        rows = call_with(step.name, STEPS[step.name], inputs, arguments)
    return rows
