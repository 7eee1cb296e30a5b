"""What the mapping steps of a project read of what an ingestion step stages."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from semhub.model.columns import ColumnFormat
from semhub.model.entity_types import Definition, EntityType
from semhub.model.errors import ConfigError
from semhub.model.flows import Field, Step, StepKind
from semhub.model.mapping import SOURCE_URI, MappingSpec, PropertyMapping
from semhub.project.mappings import read_mapping
from semhub.project.project import Project
from semhub.project.source_queries import parse_query

_NAME = r"[^\W\d][\w.-]*"
_QUOTED = r"""node\(['"]([^'"]+)['"]\)|local-name\(\.?\)\s*=\s*['"]([^'"]+)['"]"""
_COLUMN = rf"(?:\./|/)?(?:root/)?(?:({_NAME})|node\('([^']+)'\)|node\(\"([^\"]+)\"\))"
_PLAIN = re.compile(rf"(?:(?:fn:)?number|xs:\w+)\({_COLUMN}\)|{_COLUMN}")
_MENTION = re.compile(rf"""{_QUOTED}|'[^']*'|"[^"]*"|[$:]{_NAME}|({_NAME})(?![\w.-]|\s*[(:])""")


def mapping_of(step: Step, project: Project) -> MappingSpec:
    options = {**step.options, "collections": list(step.collections)}
    return read_mapping(options, project.models, step.file, project.files)


def mapping_steps_after(ingestion: Step, project: Project) -> list[Step]:
    """Those whose query names one of the step's collections."""
    found = []
    for step in project.steps.values():
        if step.kind is StepKind.MAPPING and step.source_database is ingestion.target_database:
            with suppress(ConfigError):  # Reported when that step is to run.
                query = parse_query(step.source_query)
                if query and (query.collections or frozenset()).intersection(ingestion.collections):
                    found.append(step)
    return found


def mapped_types(ingestion: Step, project: Project) -> set[str]:
    """The entity types that the step's documents are mapped to."""
    return {each.entity_type for each in mapping_steps_after(ingestion, project) if each.entity_type}


def takes_source_ids(step: Step, project: Project) -> bool:
    """Of the steps that map a source to one type under different URIs, only the first can take its rows' ids."""
    for ingestion in (each for each in project.steps.values() if each.ingestion and each.ingestion.is_keyed):
        rivals = [
            each for each in mapping_steps_after(ingestion, project) if each.entity_type == step.entity_type
        ]
        if step.id in (each.id for each in rivals[1:]):
            return _uri_expression(rivals[0]) == _uri_expression(step)
    return True


def _uri_expression(step: Step) -> object:
    return step.options.get("uriExpression", f"${SOURCE_URI}")


def wanted_fields(mappings: Sequence[Step], project: Project) -> list[Field]:
    """Each name in their expressions. It has a datatype if all that read it cast it straight to that."""
    datatypes: dict[str, set[str]] = {}
    plain: set[str] = set()
    for step in mappings:
        try:
            spec = mapping_of(step, project)
        except ConfigError:
            continue
        for entity in spec.entities:
            model = project.models[entity.entity_type]
            read = [*_expressions(entity.properties, model.root, model), (entity.uri, None)]
            for expression, datatype in read:
                if datatype and (found := _PLAIN.fullmatch(expression)):
                    plain.add(name := next(filter(None, found.groups())))
                    datatypes.setdefault(name, set()).add(datatype)
                    continue
                for name in filter(None, map("".join, _MENTION.findall(expression))):
                    # A URI may be made of a number's text, however that number is then spelt.
                    datatypes.setdefault(name, set()).update(["string"] if datatype else [])
    return [
        Field(name, name, ColumnFormat(next(iter(kinds)) if len(kinds) == 1 else "string"), name in plain)
        for name, kinds in datatypes.items()
    ]


def _expressions(
    mappings: Sequence[PropertyMapping], definition: Definition, model: EntityType
) -> Iterator[tuple[str, str | None]]:
    for mapping in mappings:
        step = definition.properties[mapping.name]
        yield mapping.expression, step.datatype
        if step.structure:
            yield from _expressions(mapping.properties, model.definitions[step.structure], model)
