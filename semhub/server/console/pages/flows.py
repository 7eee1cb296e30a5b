"""Flows and their steps, and the jobs that run them."""

from starlette.responses import Response

from semhub.hub.configuration.artifacts import Kind
from semhub.hub.configuration.texts import JsonObject
from semhub.model.access import Role
from semhub.model.errors import InputError
from semhub.model.flows import StepKind
from semhub.project.spelling import filled
from semhub.server.console.editing import settle
from semhub.server.console.fields import Fields
from semhub.server.console.rendering import url
from semhub.server.console.visits import Visit, action, page

_JOBS = 20


def _flows(visit: Visit) -> Response:
    hub, project = visit.hub, visit.hub.workspace.project
    listed = {step.id for flow in project.flows.values() for step in flow.steps.values()}
    return visit.page(
        "flows.html",
        project=project,
        unlisted=[step for step in project.steps.values() if step.id not in listed],
        step_ids=[artifact.name for artifact in hub.artifacts(Kind.STEP)],
        jobs=hub.jobs(_JOBS),
    )


def _add_step(visit: Visit) -> Response:
    """To a flow that exists, or as the first of a new one."""
    flow, step = visit.fields.required("flow"), visit.fields.required("step")
    edits = visit.hub.editor().add_step(flow, step, visit.fields.count("position"))
    return settle(visit, edits, "/flows", f"add {step} to {flow}")


def _remove_step(visit: Visit) -> Response:
    flow, number = visit.fields.required("flow"), visit.fields.count("number") or 0
    return settle(
        visit, visit.hub.editor().remove_step(flow, number), "/flows", f"remove step {number} of {flow}"
    )


def _new_step(visit: Visit) -> Response:
    hub, kind = visit.hub, visit.fields.choice("kind", StepKind)
    step = _step(visit.fields, kind)
    step_id = f"{step['name']}-{kind}"
    if any(artifact.name == step_id for artifact in hub.artifacts(Kind.STEP)):
        raise InputError(f"there is a step {step_id} already", "Choose another name.")
    edits = hub.editor().put(Kind.STEP, step)
    if flow := visit.fields.text("flow"):
        edits = hub.editor(edits).add_step(flow, step_id)
    return settle(
        visit, edits, url("/mappings", step_id) if kind is StepKind.MAPPING else "/flows", f"add {step_id}"
    )


def _step(fields: Fields, kind: StepKind) -> JsonObject:
    step: JsonObject = {"name": fields.required("name"), "stepDefinitionType": kind.value}
    if kind is StepKind.INGESTION:
        return step | filled(
            sourceName=fields.required("source"),
            inputFilePath=fields.required("path"),
            sourceFormat=fields.required("format"),
            idColumn=fields.text("id"),
        )
    step["targetEntityType"] = fields.required("type")
    step["sourceQuery"] = f"cts.collectionQuery([{fields.required('collection')!r}])"
    return step | {"properties": {}}


def _run(visit: Visit) -> Response:
    if not (steps := visit.fields.counts("step")):
        raise InputError("no step is chosen", "Tick the steps to run.")
    return visit.done(url("/jobs", visit.hub.start_run(visit.fields.required("flow"), steps)))


def _job(visit: Visit) -> Response:
    run = visit.hub.watch(visit["id"])
    return visit.page("job.html", run=run, flow=visit.hub.workspace.project.flows.get(run.flow))


def _cancel(visit: Visit) -> Response:
    visit.hub.cancel_run(visit["id"])
    return visit.done(url("/jobs", visit["id"]), "The run will stop after its current batch.")


routes = [
    page("/flows", _flows),
    action("/flows/add-step", _add_step, Role.DEVELOPER),
    action("/flows/remove-step", _remove_step, Role.DEVELOPER),
    action("/flows/new-step", _new_step, Role.DEVELOPER),
    action("/flows/run", _run, Role.DEVELOPER),
    page("/jobs/{id}", _job),
    action("/jobs/{id}/cancel", _cancel, Role.DEVELOPER),
]
