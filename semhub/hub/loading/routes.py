"""The sources that a project's steps read, and what a load takes from them when it is not told."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from semhub.model.columns import ROLES, Columns, find_header, header_key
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


def saved_sources(project: Project, entity_type: str | None) -> list[tuple[Step, Ingestion]]:
    """The ingestion steps whose documents are mapped to this type, or to any."""
    return [
        (step, step.ingestion)
        for step in project.steps.values()
        if step.ingestion
        and any(entity_type in (None, later.entity_type) for later in mapping_steps_after(step, project))
    ]


def routes_to(project: Project, entity_type: str, source: str | None = None) -> Iterator[Route]:
    """All of them, or those by which rows of this source may come."""
    for step, ingestion in saved_sources(project, entity_type):
        if source not in (None, ingestion.source) and not ingestion.columns.source:
            continue
        for mapping in mapping_steps_after(step, project):
            if mapping.entity_type == entity_type:
                main = mapping_of(mapping, project).entities[0]
                yield Route(
                    step, ingestion, mapping, {each.name: each.expression for each in main.properties}
                )


def id_property(project: Project, entity_type: str, source: str) -> str | None:
    """The property that holds this source's ids, and that foreign keys join on."""
    routes = (route for route in routes_to(project, entity_type, source) if route.ingestion.columns.id)
    return next(filter(None, (route.holding(route.id_in(source)) for route in routes)), None)


def key_properties(project: Project, model: EntityType) -> set[str]:
    """Those that say which record something is, and so are no evidence for a match."""
    found = {*model.foreign_keys(), *filter(None, [model.root.primary_key])}
    for route in routes_to(project, model.name):
        staged = set(map(route.staged, route.ingestion.columns.named.values()))
        found |= {name for name, own in route.expressions.items() if own.partition("[")[0] in staged}
    return found


def fits(ingestion: Ingestion, headers: Sequence[str]) -> bool:
    """Whether a table has the columns that the step lists, or the nested ones that hold them."""
    return (
        ingestion.is_keyed
        and bool(ingestion.fields)
        and all(
            find_header(each.header, headers) or each.header.partition(".")[0] in headers
            for each in ingestion.fields
        )
    )


def with_defaults(
    given: Columns, saved: Sequence[Ingestion], headers: Sequence[str] | None = None
) -> Columns:
    """What is not given comes from the first step that says it: if `headers` are known, of a column among them."""

    def first(name: str) -> object:
        values = [getattr(ingestion.columns, name) for ingestion in saved]
        known = [v for v in values if v and (name not in ROLES or headers is None or find_header(v, headers))]
        return getattr(given, name) or next(iter(known), None)

    return replace(given, **{name: first(name) for name in (*ROLES, "date_order", "decimal_mark")})  # type: ignore[arg-type]


def usual_columns(project: Project, entity_type: str, given: Columns, headers: Sequence[str]) -> Columns:
    """What is not given is as the type's ingestion steps have it, or else under the names that people use."""
    columns = with_defaults(
        given, [ingestion for _, ingestion in saved_sources(project, entity_type)], headers
    )
    model = project.models.get(entity_type)
    ids = ("sourceId", "id", model and model.root.primary_key)
    usual_id = next((found for name in ids if name and (found := find_header(name, headers))), None)
    return replace(
        columns, id=columns.id or usual_id, source=columns.source or find_header("source", headers)
    )


def with_id_property(
    given: Columns, project: Project, entity_type: str, source: str | None, headers: Sequence[str]
) -> Columns:
    """Rows that are spelt as properties have their id in their source's id property."""
    name = id_property(project, entity_type, source) if source and not given.id else None
    return replace(given, id=find_header(name, headers)) if name else given


def as_saved(
    given: Columns, project: Project, entity_type: str, source: str, headers: Sequence[str]
) -> Columns:
    """The id and the time of rows that a program sends, where it names neither, are those of their source."""
    own = [ingestion for _, ingestion in saved_sources(project, entity_type) if ingestion.source == source]
    found = with_defaults(with_id_property(given, project, entity_type, source, headers), own, headers)
    return replace(given, id=found.id, updated=found.updated)
