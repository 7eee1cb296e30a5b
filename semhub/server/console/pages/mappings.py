"""The mapping editor, which tries each expression on a sample as it is typed."""

import json
from contextlib import suppress
from dataclasses import asdict

from lxml import etree
from starlette.responses import JSONResponse, Response

from semhub.hub.configuration.artifacts import Kind
from semhub.hub.configuration.entries import MappingStep
from semhub.hub.configuration.mappings import MappingHome, mapping_home, mapping_steps
from semhub.hub.documents.documents import DocumentAccess
from semhub.mapping.preview import Outcome
from semhub.model.access import Role
from semhub.model.documents import Database, Document, Format
from semhub.model.errors import ConfigError, InputError, SemhubError
from semhub.model.flows import Step
from semhub.paths.parsing import parse_xml
from semhub.project.source_queries import parse_query
from semhub.server.console.editing import require_as_seen, settle
from semhub.server.console.mapping_forms import fill_step, sections_of
from semhub.server.console.rendering import HEADERS, url
from semhub.server.console.visits import Visit, action, page

_SAMPLE_CHARACTERS = 20_000
_SAMPLE_VALUES = 20


def _home(visit: Visit) -> MappingHome:
    return mapping_home(visit.hub.workspace.project, visit["step"])


def _samples(visit: Visit, step: Step) -> list[str]:
    query = parse_query(step.source_query, step.file)
    return visit.hub.staged_uris(min(query.collections or (), default=None) if query else None)


def _mappings(visit: Visit) -> Response:
    project, listed = visit.hub.workspace.project, []
    for step in mapping_steps(project).values():
        try:
            listed.append((step, MappingHome(project, step).written))
        except ConfigError:  # Its own page says what is wrong with its file.
            listed.append((step, MappingStep(step.options)))
    return visit.page("mappings.html", listed=listed)


def _mapping(visit: Visit) -> Response:
    hub, home = visit.hub, _home(visit)
    may_try = visit.may(Role.DEVELOPER) and not hub.is_restricted
    flows = [name for name, flow in home.project.flows.items() if flow.file == home.step.file]
    return visit.page(
        "mapping.html",
        step=home.step,
        file=url("/file", kind=Kind.FLOW if flows else Kind.STEP, name=flows[0] if flows else home.step.id),
        written=home.written,
        seen=json.dumps(home.written.data),
        sections=sections_of(home.written, home.project.models),
        may_try=may_try,
        samples=_samples(visit, home.step) if may_try else [],
    )


def _save(visit: Visit) -> Response:
    home = _home(visit)
    step = home.written
    require_as_seen(visit, json.dumps(step.data), home.step.file)
    fill_step(step, home.project.models, visit.fields)
    edits = visit.hub.editor().mapping(home.step.id, step)
    return settle(visit, edits, url("/mappings", home.step.id), f"edit {home.step.id}")


def _try(visit: Visit) -> Response:
    """The sample, and each field's outcome on it, by the field's name."""
    visit.hub.require_clearance("staging documents")
    hub, fields, home = visit.hub, visit.fields, _home(visit)
    try:
        if not (uri := fields.text("sample") or next(iter(_samples(visit, home.step)), "")):
            raise InputError("Nothing is staged for this step yet", "Run its ingestion step, or give a URI.")
        chosen = fill_step(step := home.written, home.project.models, fields)
        previews = hub.preview_mapping(step.data, uri)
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
    document = (
        DocumentAccess.of(hub).read_documents([uri], Database.STAGING)
        or DocumentAccess.of(hub).read_documents([uri])
    )[uri]
    shown = {name: asdict(each) | {"values": each.values[:_SAMPLE_VALUES]} for name, each in outcomes.items()}
    return JSONResponse({"document": _readable(document, home.step), "outcomes": shown}, headers=HEADERS)


def _readable(document: Document, step: Step) -> str:
    """Indented and, of an envelope, only the part that expressions start from."""
    text, is_whole = document.content, step.options.get("sourceRecordScope") == "entireRecord"
    if document.format is Format.JSON:
        source = json.loads(text)
        with suppress(KeyError, TypeError):
            source = source if is_whole else source["envelope"]["instance"]
        text = json.dumps(source, indent=2, ensure_ascii=False)
    elif document.format is Format.XML:
        root = parse_xml(text, document.uri)
        parts = [root] if is_whole else root.findall("{*}instance/*") or [root]
        for part in parts:
            etree.indent(part)
        text = "\n".join(etree.tostring(part, encoding="unicode", with_tail=False) for part in parts)
    return text if len(text) <= _SAMPLE_CHARACTERS else f"{text[:_SAMPLE_CHARACTERS]}\n…"


routes = [
    page("/mappings", _mappings),
    page("/mappings/{step}", _mapping),
    action("/mappings/{step}", _save, Role.DEVELOPER),
    action("/mappings/{step}/try", _try, Role.DEVELOPER),
]
