"""The mapping editor, which tries each expression on a sample as it is typed."""

import json
from dataclasses import asdict

from starlette.responses import JSONResponse, Response

from semhub.hub.configuration.artifacts import Artifact, Kind
from semhub.hub.configuration.options import Settings
from semhub.hub.configuration.texts import as_object
from semhub.mapping.preview import Outcome
from semhub.model.access import Role
from semhub.model.documents import Database, Document, Format
from semhub.model.errors import InputError, NotFoundError, SemhubError
from semhub.model.flows import Step, StepKind
from semhub.project.source_queries import parse_query
from semhub.server.console.editing import require_as_seen, settle
from semhub.server.console.mapping_forms import chosen_sections, sections_of, step_from
from semhub.server.console.rendering import HEADERS, url
from semhub.server.console.visits import Visit, action, page

_SAMPLE_CHARACTERS = 20_000
_SAMPLE_VALUES = 20


def _steps(visit: Visit) -> dict[str, Step]:
    return {
        id_: step for id_, step in visit.hub.workspace.served.steps.items() if step.kind is StepKind.MAPPING
    }


def _stored(visit: Visit) -> tuple[Artifact, Settings]:
    artifact = visit.hub.artifact(Kind.STEP, visit["step"])
    return artifact, as_object(artifact.text, artifact.file)


def _mappings(visit: Visit) -> Response:
    return visit.page("mappings.html", steps=_steps(visit))


def _mapping(visit: Visit) -> Response:
    hub, step = visit.hub, _steps(visit).get(visit["step"])
    if step is None:
        raise NotFoundError(f"there is no mapping step {visit['step']!r}", "Mappings lists them.")
    if step.file.startswith("flows/") or "mapping" in step.options:
        return visit.page("mapping_elsewhere.html", step=step)
    artifact, written = _stored(visit)
    may_try = visit.may(Role.DEVELOPER) and not hub.is_restricted
    query = parse_query(step.source_query, step.file) if may_try else None
    return visit.page(
        "mapping.html",
        step=step,
        artifact=artifact,
        sections=sections_of(written, hub.workspace.served.models),
        may_try=may_try,
        samples=hub.staged_uris(min(query.collections or (), default=None) if query else None)
        if may_try
        else [],
    )


def _save(visit: Visit) -> Response:
    artifact, written = _stored(visit)
    require_as_seen(visit, artifact)
    chosen = chosen_sections(sections_of(written, visit.hub.workspace.served.models), visit.fields)
    edits = visit.hub.editor().put(Kind.STEP, step_from(chosen, visit.fields), artifact.name)
    return settle(visit, edits, url("/mappings", artifact.name), f"edit {artifact.name}")


def _try(visit: Visit) -> Response:
    """The sample, and each field's outcome on it, by the field's name."""
    hub, fields = visit.hub, visit.fields
    hub.require_clearance("staging documents")
    try:
        if not (uri := fields.text("sample", fields.text("first sample"))):
            raise InputError("Nothing is staged for this step yet", "Run its ingestion step, or give a URI.")
        chosen = chosen_sections(sections_of(_stored(visit)[1], hub.workspace.served.models), fields)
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
    return JSONResponse({"document": _readable(document), "outcomes": shown}, headers=HEADERS)


def _readable(document: Document) -> str:
    text = document.content
    if document.format is Format.JSON:
        text = json.dumps(json.loads(text), indent=2, ensure_ascii=False)
    return text if len(text) <= _SAMPLE_CHARACTERS else f"{text[:_SAMPLE_CHARACTERS]}\n…"


routes = [
    page("/mappings", _mappings),
    page("/mappings/{step}", _mapping),
    action("/mappings/{step}", _save, Role.DEVELOPER),
    action("/mappings/{step}/try", _try, Role.DEVELOPER),
]
