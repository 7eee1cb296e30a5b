"""What the configuration pages share: an edit is previewed or saved, and keeps what its form does not show."""

from collections.abc import Callable, Mapping
from typing import Any

from starlette.responses import Response

from semhub.hub.configuration.editor import Edits, Part
from semhub.hub.configuration.options import Settings
from semhub.model.errors import Faults, InputError, NotFoundError, OutdatedError, suggest
from semhub.project.spelling import filled
from semhub.server.console.rendering import digest
from semhub.server.console.visits import Visit

_SHOWN = 20


def settle(visit: Visit, edits: Edits, back: str, reason: str) -> Response:
    """Shows the effect if that button was pressed, and else saves."""
    if not visit.fields.flag("preview"):
        saved = visit.hub.save(edits, reason=reason)
        saved.outcome.warnings += saved.warnings
        return visit.done(back, f"Saved. {str(saved.outcome).splitlines()[0]}", saved.outcome)
    checked, faults = visit.hub.check(edits), Faults()
    faults.found += checked.faults
    faults.raise_any()
    return visit.page("effect.html", checked=checked, preview=visit.hub.preview(edits), shown=_SHOWN)


def require_as_seen(visit: Visit, text: str, file: str) -> None:
    """A form that holds a whole file would undo any edit made since it was opened."""
    if visit.fields.text("seen") != digest(text):
        raise OutdatedError("it has changed since you opened it", "Reload the page, and edit again.", file)


def updated(entry: Mapping[str, Any], **managed: Any) -> Settings:
    """The entry with these keys set, or gone where they are blank. Keys keep their order, so files diff well."""
    given = filled(**managed)
    return {key: value for key, value in {**entry, **given}.items() if key in given or key not in managed}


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
        self.name = visit.fields.raw("entry")
        """Blank for a new one."""
        self.settings = visit.hub.editor().settings(part.value.side, self.entity_type, self.step)
        self._entries = {part.name_of(each): each for each in self.settings.get(part.value.key) or ()}
        if self.name and self.name not in self._entries:
            raise NotFoundError(f"there is no {part} {self.name!r}", suggest(self.name, self._entries))
        self.entry: Settings = self._entries[self.name] if self.name else {}

    def settle(self, read: Callable[[Settings], Settings], back: str) -> Response:
        """`read` gives the entry as the form leaves it."""
        editor, part = self._visit.hub.editor(), self._part
        if self._visit.fields.flag("delete"):
            edits = editor.delete_part(part, self.entity_type, self.name, self.step)
            return settle(self._visit, edits, back, f"delete the {part} {self.name}")
        entry = read(self.entry)
        if (name := part.name_of(entry)) in self._entries and not self.name:
            raise InputError(f"there is a {part} {name!r} already", "Edit that one.")
        edits = editor.put_part(part, self.entity_type, entry, self.name or None, self.step)
        return settle(self._visit, edits, back, f"edit the {part} {name}")
