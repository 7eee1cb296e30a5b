"""A model, step or flow as the text of its file, for the settings that no form shows."""

from starlette.responses import Response

from semhub.hub.configuration.artifacts import Artifact, Kind
from semhub.model.access import Role
from semhub.server.console.editing import require_as_seen, settle
from semhub.server.console.rendering import url
from semhub.server.console.visits import Visit, action, page


def _artifact(visit: Visit) -> Artifact:
    return visit.hub.artifact(visit.fields.choice("kind", Kind), visit.fields.required("name"))


def _file(visit: Visit) -> Response:
    return visit.page("file.html", artifact=_artifact(visit))


def _save(visit: Visit) -> Response:
    artifact, editor = _artifact(visit), visit.hub.editor()
    require_as_seen(visit, artifact.text, artifact.file)
    if visit.fields.flag("delete"):
        back = "/models" if artifact.kind is Kind.MODEL else "/flows"
        return settle(visit, editor.delete(artifact.kind, artifact.name), back, f"delete {artifact.file}")
    edits = editor.put(artifact.kind, visit.fields.raw("text"), artifact.name)
    return settle(visit, edits, url("/file", kind=artifact.kind, name=artifact.name), f"edit {artifact.file}")


routes = [page("/file", _file), action("/file", _save, Role.DEVELOPER)]
