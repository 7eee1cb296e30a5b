"""The model, the steps and the flow for a design."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from semhub.hub.configuration.artifacts import Kind
from semhub.hub.configuration.editor import Editor, Edits
from semhub.hub.configuration.options import MATCHING, MERGING, Side
from semhub.hub.configuration.texts import as_object
from semhub.hub.setup.design import Design
from semhub.hub.setup.references import Reference
from semhub.hub.setup.sources import Source, legal_name
from semhub.ingest.values import settled
from semhub.learning.alignment.feeds import Feed
from semhub.model.columns import ColumnFormat, DateOrder, unused_name
from semhub.model.entity_types import EntityType, Models, Property
from semhub.model.errors import InputError
from semhub.model.flows import StepKind
from semhub.project.project import Project
from semhub.project.spelling import filled

FLOW = "main"

Json = dict[str, Any]


class Writer:
    """Gathers the edits. Nothing reaches the disk."""

    def __init__(self, project: Project, entity_type: str) -> None:
        self._project, self._type = project, entity_type
        self.edits = Edits()
        self.flow, self._position = _place_in_flows(project, entity_type)

    @property
    def editor(self) -> Editor:
        return Editor(self._project.folder, self.edits)

    def put_properties(self, entity_type: str, properties: Mapping[str, Property]) -> None:
        new = EntityType(entity_type, {})
        model: Json = {
            "info": {"title": entity_type, "version": new.version, "baseUri": new.base_uri},
            "definitions": {entity_type: {}},
        }
        if entity_type in self._project.models:
            model = self._content(Kind.MODEL, entity_type)
        listed = model["definitions"][entity_type].setdefault("properties", {})
        for name, own in properties.items():
            listed[name] = listed.get(name, {}) | _property(own, {entity_type: new, **self._project.models})
        self.edits = self.editor.put(Kind.MODEL, model)

    def put_join_property(self, reference: Reference) -> None:
        name, source = reference.key.join_property, str(reference.key.source)
        own = Property(name, description=f"The record's id in {source}.")
        self.put_properties(reference.target.name, {name: own})
        for route in reference.lacking:
            step = self._content(Kind.STEP, route.mapping.id)
            step.setdefault("properties", {})[name] = {"sourcedFrom": route.id_in(source)}
            self.edits = self.editor.put(Kind.STEP, step)

    def put_source(self, source: Source, design: Design) -> None:
        taken = [step.name for step in self.editor.project.steps.values()]
        stem, feeds = legal_name(source.name), design.feeds.get(source.name, {})
        loading, mapping = (
            unused_name(taken, f"{v}-{stem}", f"{v}-{stem}-{self._type}") for v in ("load", "map")
        )
        staged = _staged_names(source, feeds)
        self._put_step(loading, StepKind.INGESTION, _ingestion(source, staged, design))
        properties = {name: {"sourcedFrom": _expression(feed, staged)} for name, feed in feeds.items()}
        self._put_step(mapping, StepKind.MAPPING, self._reading(loading) | {"properties": properties})

    def put_options(self, side: Side[Any], options: object) -> None:
        """In a file of their own, with the step that uses them."""
        name = unused_name([each.name for each in self.editor.artifacts(side.kind)], self._type)
        self.edits = self.editor.put(side.kind, side.as_step(options), name)
        selecting = self._reading(self._type) if side is MATCHING else {"targetEntityType": self._type}
        taken = [step.name for step in self.editor.project.steps.values()]
        self._put_step(
            unused_name(taken, f"{side.verb}-{self._type}"), side.step_kind, selecting | {side.key: name}
        )

    def replace_options(self, side: Side[Any], options: object, step: str | None = None) -> None:
        mastering = self._project.mastering(self._type)
        if mastering.merging_step if side is MERGING else mastering.matching:
            self.edits = self.editor.options(side, self._type, side.as_step(options), step)
        else:
            self.put_options(side, options)

    def _reading(self, collection: str) -> Json:
        return {"targetEntityType": self._type, "sourceQuery": f"cts.collectionQuery(['{collection}'])"}

    def _put_step(self, name: str, kind: StepKind, settings: Json) -> None:
        self.edits = self.editor.put(Kind.STEP, {"name": name, "stepDefinitionType": kind.value, **settings})
        self.edits = self.editor.add_step(self.flow, f"{name}-{kind}", self._position)
        self._position = self._position and self._position + 1

    def _content(self, kind: Kind, name: str) -> Json:
        artifact = self.editor.artifact(kind, name)
        return as_object(artifact.text, artifact.file)


def _place_in_flows(project: Project, entity_type: str) -> tuple[str, int | None]:
    """Before the step that masters the type, or else at the end of the only flow."""
    for flow in project.flows.values():
        for position, step in enumerate(flow.steps.values(), 1):
            if step.entity_type == entity_type and (step.kind.matches or step.kind.merges):
                return flow.name, position
    return next(iter(project.flows)) if len(project.flows) == 1 else FLOW, None


def _property(own: Property, models: Models) -> Json:
    item: Json = {"datatype": own.datatype}
    if key := own.foreign_key:
        related = models[key.entity_type].iri
        item |= filled(
            relatedEntityType=related, joinPropertyName=key.join_property, relatedSource=key.source
        )
    return ({"datatype": "array", "items": item} if own.many else item) | filled(description=own.description)


def _staged_names(source: Source, feeds: Mapping[str, Feed]) -> dict[str, str]:
    """By header. A column is staged under the name of the property that it is, so that the mapping reads plainly."""
    names = {
        f.columns[0]: name for name, f in reversed([*feeds.items()]) if len(f.columns) == 1 and not f.part
    }
    for header in (headers := source.headers):
        names.setdefault(header, unused_name(names.values(), legal_name(header)))
    return {header: names[header] for header in headers}


def _expression(feed: Feed, staged: Mapping[str, str]) -> str:
    names = [staged[header] for header in feed.columns]
    value = names[0] if len(names) == 1 else f"string-join(({', '.join(names)}), ' ')[. != '']"
    return f"{feed.part}({value})" if feed.part else value


def _ingestion(source: Source, staged: Mapping[str, str], design: Design) -> Json:
    columns: dict[str, Json] = {
        header: filled(name=name != header and name) for header, name in staged.items()
    }
    for name, feed in design.feeds.get(source.name, {}).items():
        typed = design.formats.get((source.name, name), ColumnFormat())
        if len(feed.columns) == 1 and not feed.part and (typed.datatype != "string" or feed.dates):
            lenient = typed.datatype == "string"
            columns[feed.columns[0]] |= _spelling(feed.dates if lenient and feed.dates else typed)
            columns[feed.columns[0]] |= filled(keepInvalid=lenient)
    layout = source.columns.layout
    return filled(
        sourceName=source.name,
        inputFilePath=source.path,
        sourceFormat="table",
        idColumn=source.header("id"),
        sourceColumn=source.header("source"),
        updatedColumn=source.header("updated"),
        dateOrder=_order_of_times(source),
        decimalMark=source.columns.decimal_mark,
        separator=layout.separator,
        encoding=layout.encoding,
        headerLine=layout.header_line,
        sheet=layout.sheet,
    ) | {"columns": columns}


def _spelling(format: ColumnFormat) -> Json:
    """What this file has shown is kept, since tomorrow's may be too short to show it."""
    return filled(datatype=format.datatype, dateOrder=format.date_order, decimalMark=format.decimal_mark)


def _order_of_times(source: Source) -> DateOrder | None:
    given = source.columns.date_order
    if header := source.header("updated"):
        with suppress(InputError):
            return settled(source.rows.table.columns[header], ColumnFormat("dateTime", given)).date_order
    return given
