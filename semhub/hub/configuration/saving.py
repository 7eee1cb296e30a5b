"""Checks edits against the whole project, then writes all of them or none."""

import threading
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from semhub.durable import replacing
from semhub.hub.configuration.artifacts import require_readable, stored_text
from semhub.hub.configuration.editor import Editor, Edits
from semhub.hub.configuration.guards import edited_project
from semhub.hub.outcome import Outcome
from semhub.hub.session import Session
from semhub.hub.workspace import Workspace
from semhub.model.access import Role
from semhub.model.errors import Faults, ForbiddenError, OutdatedError, SemhubError, unwritable


@dataclass(frozen=True, slots=True)
class Checked:
    faults: tuple[SemhubError, ...]
    """Any one of them stops a save."""
    warnings: tuple[str, ...] = ()
    rules: tuple[str, ...] = ()
    """What is enough to reach each threshold."""

    @classmethod
    def stopped_by(cls, error: SemhubError) -> Self:
        (faults := Faults()).add(error)
        return cls(tuple(faults.found))

    def require_sound(self) -> Self:
        (faults := Faults()).found.extend(self.faults)
        faults.raise_any()
        return self


@dataclass(frozen=True, slots=True)
class Saved:
    files: tuple[str, ...]
    """Those that changed."""
    warnings: tuple[str, ...]
    outcome: Outcome
    """What the new configuration did to the entities."""


def _one_at_a_time(_: Workspace) -> threading.RLock:
    return threading.RLock()


class Saving(Session):
    def editor(self, earlier: Mapping[str, str | None] | None = None) -> Editor:
        """Makes edits, to hand to `check`, `preview` or `save`."""
        return Editor(self.workspace.folder, earlier)

    def check(self, edits: Mapping[str, str | None] | None = None) -> Checked:
        """What `save` would say to these edits, or of the project as it is."""
        try:
            return self._checked(edits or {})
        except ForbiddenError:
            raise
        except SemhubError as error:
            return Checked.stopped_by(error)

    def save(self, edits: Mapping[str, str | None], *, reason: str = "") -> Saved:
        """Writes the files and masters the types concerned again. If that fails, the files are put back."""
        folder = self.workspace.folder
        with self.workspace.service(_one_at_a_time):
            checked = self._checked(edits).require_sound()
            changed = {file: text for file, text in edits.items() if text != stored_text(folder, file)}
            for file, seen in edits.based_on.items() if isinstance(edits, Edits) else ():
                if file in changed and seen != stored_text(folder, file):
                    raise OutdatedError("it has changed since you read it", "Make your edit again.", file)
            former = {file: _bytes(folder / file) for file in changed}
            try:
                write_files(
                    self.workspace,
                    {file: None if text is None else text.encode() for file, text in changed.items()},
                )
                with self.drafting("configure", Role.DEVELOPER, reason=reason) as draft:
                    outcome = draft.commit()
            except SemhubError:
                write_files(self.workspace, former)
                raise
        return Saved(tuple(changed), checked.warnings, outcome)

    def _checked(self, edits: Mapping[str, str | None]) -> Checked:
        """A fault that the edits leave as it was is only warned of, so that faults can be mended one by one."""
        from semhub.hub.validation import validate

        folder = self.workspace.folder
        project = edited_project(self, edits)
        for file, text in edits.items():
            require_readable(project, file, text)
        if not project.files:
            return Checked(())
        findings = validate(folder, edits)
        had = findings.faults and edits and self.editor().project.files
        older = set(map(str, validate(folder).faults)) if had else set()
        return Checked(
            tuple(fault for fault in findings.faults if str(fault) not in older),
            (*findings.warnings, *(str(fault) for fault in findings.faults if str(fault) in older)),
            tuple(findings.rules),
        )


def write_files(workspace: Workspace, contents: Mapping[str, bytes | None]) -> None:
    """None deletes a file. All are written under hidden names before any takes its place."""
    try:
        with workspace.exclusive():
            with ExitStack() as finished:
                for file, content in contents.items():
                    if content is not None:
                        stream = finished.enter_context(replacing(workspace.folder / file))
                        stream.write(content)
                        stream.flush()
            for file, content in contents.items():
                if content is None and (workspace.folder / file).is_file():
                    (workspace.folder / file).unlink()
    except OSError as error:
        raise unwritable(
            error, ", ".join(contents), "Check the name, and the folder's permissions."
        ) from error


def _bytes(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None
