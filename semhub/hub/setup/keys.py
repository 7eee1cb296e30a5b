"""The properties that say which record something is. They are no evidence, and foreign keys join on them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from semhub.hub.loading.saved import saved_sources
from semhub.model.columns import find_header, header_key
from semhub.model.entity_types import EntityType
from semhub.model.flows import Ingestion, Step
from semhub.project.project import Project
from semhub.project.readings import mapping_of, mapping_steps_after


@dataclass(frozen=True, slots=True)
class Route:
    """How the files of a source become records of a type."""

    loading: Step
    ingestion: Ingestion
    mapping: Step
    expressions: dict[str, str]
    """By property."""

    def staged(self, header: str) -> str:
        """The expression that reads a column."""
        names = (each.name for each in self.ingestion.fields if header_key(each.header) == header_key(header))
        name = next(names, header)
        return name if name.isidentifier() else f"node('{name}')"

    def id_in(self, source: str) -> str:
        """The expression for the id of a record of this source, which gives nothing for any other."""
        columns = self.ingestion.columns
        own, quoted = self.staged(columns.id or ""), source.replace("'", "''")
        return f"{own}[../{self.staged(columns.source)} = '{quoted}']" if columns.source else own

    def holding(self, expression: str) -> str | None:
        return next((name for name, own in self.expressions.items() if own == expression), None)


def routes_to(project: Project, entity_type: str) -> Iterator[Route]:
    for step, ingestion in saved_sources(project, entity_type):
        for mapping in mapping_steps_after(step, project):
            if mapping.entity_type == entity_type:
                main = mapping_of(mapping, project).entities[0]
                yield Route(
                    step, ingestion, mapping, {each.name: each.expression for each in main.properties}
                )


def id_column(project: Project, entity_type: str, source: str, headers: Sequence[str]) -> str | None:
    """Which header has the ids of a saved source: its id property, or the column that its files have."""
    for route in routes_to(project, entity_type):
        if route.ingestion.source == source and (column := route.ingestion.columns.id):
            names = route.holding(route.staged(column)), column
            return next((found for name in names if name and (found := find_header(name, headers))), None)
    return None


def key_properties(project: Project, model: EntityType) -> set[str]:
    found = {*model.foreign_keys(), *filter(None, [model.root.primary_key])}
    for route in routes_to(project, model.name):
        staged = set(map(route.staged, route.ingestion.columns.named.values()))
        found |= {name for name, own in route.expressions.items() if own.partition("[")[0] in staged}
    return found
