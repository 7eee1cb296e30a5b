"""The mapping editor, which tries each expression on a sample as it is typed."""

import json
from contextlib import suppress
from dataclasses import asdict

from starlette.responses import JSONResponse, Response

from semhub.hub.configuration.artifacts import Kind
from semhub.hub.configuration.mappings import MappingHome, mapping_home, mapping_steps
from semhub.mapping.preview import Outcome
from semhub.model.access import Role
from semhub.model.documents import Database, Document, Format
from semhub.model.errors import InputError, SemhubError
from semhub.model.flows import Step
from semhub.project.source_queries import parse_query
from semhub.server.console.editing import require_as_seen, settle
from semhub.server.console.mapping_forms import chosen_sections, sections_of, step_from
from semhub.server.console.rendering import HEADERS, url
from semhub.server.console.visits import Visit, action, page

_SAMPLE_CHARACTERS = 20_000
_SAMPLE_VALUES = 20


def _home(visit: Visit) -> MappingHome:
    return mapping_home(visit.hub.workspace.served, visit["step"])


def _mappings(visit: Visit) -> Response:
    project = visit.hub.workspace.served
    return visit.page(
        "mappings.html", homes=[MappingHome(project, step) for step in mapping_steps(project).values()]
    )


def _mapping(visit: Visit) -> Response:
    hub, home = visit.hub, _home(visit)
    samples = None
    if visit.may(Role.DEVELOPER) and not hub.is_restricted:
        query = parse_query(home.step.source_query, home.step.file)
        samples = hub.staged_uris(min(query.collections or (), default=None) if query else None)
    flows = [name for name, flow in home.project.flows.items() if flow.file == home.step.file]
    return visit.page(
        "mapping.html",
        step=home.step,
        file=url("/file", kind=Kind.FLOW if flows else Kind.STEP, name=flows[0] if flows else home.step.id),
        seen=json.dumps(home.settings),
        sections=sections_of(home.settings, home.project.models),
        samples=samples,
    )


def _save(visit: Visit) -> Response:
    home = _home(visit)
    require_as_seen(visit, json.dumps(home.settings), home.step.file)
    chosen = chosen_sections(sections_of(home.settings, home.project.models), visit.fields)
    edits = visit.hub.editor().mapping(home.step.id, step_from(chosen, visit.fields))
    return settle(visit, edits, url("/mappings", home.step.id), f"edit {home.step.id}")


def _try(visit: Visit) -> Response:
    """The sample, and each field's outcome on it, by the field's name."""
    visit.hub.require_clearance("staging documents")
    hub, fields, home = visit.hub, visit.fields, _home(visit)
    try:
        if not (uri := fields.text("sample", fields.text("first sample"))):
            raise InputError("Nothing is staged for this step yet", "Run its ingestion step, or give a URI.")
        chosen = chosen_sections(sections_of(home.settings, home.project.models), fields)
        previews = hub.preview_mapping(step_from(chosen, fields), uri)
    except SemhubError as error:
        return JSONResponse({"problem": str(error)}, headers=HEADERS)
    outcomes: dict[str, Outcome] = {}
    for section, preview in zip(chosen, previews, strict=True):
        instances = (
            f"{preview.instances:,} found; the first is shown"
            if preview.instances > 1
            else f"{preview.instances} found"
        )
        outcomes[f"{section.key} context"] = Outcome((instances,), preview.error)
        outcomes[f"{section.key} uri"] = preview.uri
        outcomes |= {f"{section.key}/{path}": outcome for path, outcome in preview.properties.items()}
    document = (hub.read_documents([uri], Database.STAGING) or hub.read_documents([uri]))[uri]
    shown = {name: asdict(each) | {"values": each.values[:_SAMPLE_VALUES]} for name, each in outcomes.items()}
    return JSONResponse({"document": _readable(document, home.step), "outcomes": shown}, headers=HEADERS)


def _readable(document: Document, step: Step) -> str:
    """Of a JSON envelope, only the part that expressions start from."""
    text = document.content
    if document.format is Format.JSON:
        source = json.loads(text)
        if step.options.get("sourceRecordScope") != "entireRecord":
            with suppress(KeyError, TypeError):
                source = source["envelope"]["instance"]
        text = json.dumps(source, indent=2, ensure_ascii=False)
    return text if len(text) <= _SAMPLE_CHARACTERS else f"{text[:_SAMPLE_CHARACTERS]}\n…"


routes = [
    page("/mappings", _mappings),
    page("/mappings/{step}", _mapping),
    action("/mappings/{step}", _save, Role.DEVELOPER),
    action("/mappings/{step}/try", _try, Role.DEVELOPER),
]
