"""What the configuration pages share: an edit is previewed or saved, and keeps what its form does not show."""

from collections.abc import Callable
from typing import Any

from starlette.responses import Response
from starlette.routing import Route

from semhub.hub.configuration.editor import Edits, Part
from semhub.model.access import Role
from semhub.model.errors import InputError, NotFoundError, OutdatedError, suggest
from semhub.server.console.fields import Fields
from semhub.server.console.rendering import digest, url
from semhub.server.console.visits import Visit, action, page

_SHOWN = 20


def settle(visit: Visit, edits: Edits, back: str, reason: str) -> Response:
    """Shows the effect if that button was pressed, and else saves."""
    if not visit.fields.flag("preview"):
        saved = visit.hub.save(edits, reason=reason)
        saved.outcome.warnings += saved.warnings
        return visit.done(back, f"Saved. {str(saved.outcome).splitlines()[0]}", saved.outcome)
    checked = visit.hub.check(edits).require_sound()
    return visit.page("effect.html", checked=checked, preview=visit.hub.preview(edits), shown=_SHOWN)


def require_as_seen(visit: Visit, text: str, file: str) -> None:
    """A form that holds a whole file would undo any edit made since it was opened."""
    if visit.fields.text("seen") != digest(text):
        raise OutdatedError("it has changed since you opened it", "Reload the page, and edit again.", file)


def chosen_type(visit: Visit) -> str | None:
    """The type in the address, or else the first that is matched. None if there is no type."""
    project = visit.hub.workspace.project
    if name := visit.fields.text("type"):
        return visit.hub.entity_type_named(name)
    return min(project.models, key=lambda each: (not project.mastering(each).matching, each), default=None)


class PartForm:
    """One entry of a type's match or merge options, as a request names it."""

    def __init__(self, visit: Visit, part: Part) -> None:
        self._visit, self._part = visit, part
        self.entity_type = visit.hub.entity_type_named(visit.fields.required("type"))
        self.step = visit.fields.text("step") or None
        self.name = visit.fields.text("entry")
        """Blank for a new one."""
        self._entries = {
            each.name: each for each in visit.hub.editor().entries(part, self.entity_type, self.step)
        }
        if self.name and self.name not in self._entries:
            raise NotFoundError(f"there is no {part} {self.name!r}", suggest(self.name, self._entries))
        self.entry = self._entries[self.name] if self.name else part.value.entry()

    def settle(self, fill: Callable[[Any, Fields], None], back: str) -> Response:
        """`fill` sets what the form shows."""
        editor, part, entry = self._visit.hub.editor(), self._part, self.entry
        if self._visit.fields.flag("delete"):
            edits = editor.delete_part(part, self.entity_type, self.name, self.step)
            return settle(self._visit, edits, back, f"delete the {part} {self.name}")
        fill(entry, self._visit.fields)
        if entry.name in self._entries and not self.name:
            raise InputError(f"there is a {part} {entry.name!r} already", "Edit that one.")
        edits = editor.put_part(part, self.entity_type, entry, self.name or None, self.step)
        return settle(self._visit, edits, back, f"edit the {part} {entry.name}")


def part_routes(
    area: str,
    noun: str,
    part: Part,
    fill: Callable[[Any, Fields], None],
    show: Callable[[Visit, str, PartForm], Response],
) -> list[Route]:
    """The form of one kind of entry, and what it is sent to."""

    def save(visit: Visit) -> Response:
        sent = PartForm(visit, part)
        return sent.settle(fill, url(f"/{area}", type=sent.entity_type, step=sent.step))

    def form(visit: Visit) -> Response:
        return show(visit, f"{area}_{noun}.html", PartForm(visit, part))

    return [page(f"/{area}/{noun}", form, Role.DEVELOPER), action(f"/{area}/{noun}", save, Role.DEVELOPER)]
