"""One principal's view of an open project. Every use case is a method of a session."""

from __future__ import annotations

import getpass
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Self

import polars as pl

from semhub.hub.flags import Flags
from semhub.hub.mastering.actions import run_actions
from semhub.hub.outcome import Outcome
from semhub.hub.references import type_named
from semhub.hub.workspace import Workspace
from semhub.model.access import Principal, Role, not_cleared
from semhub.model.decisions import Bundle, Pin
from semhub.model.documents import Documents
from semhub.model.entity_types import Models
from semhub.model.errors import HookError, InputError
from semhub.model.progress import Progress, silent
from semhub.project.project import Project
from semhub.store.changes import Activity, Changes, Part
from semhub.store.shelves import ACTIONS

if TYPE_CHECKING:
    from semhub.hub.draft import Draft

_NOTHING = Flags()
_HOOK_FAILED = "a hook failed; its error is for readers with the pii right"

_current: ContextVar[Session] = ContextVar("current")
_acting: ContextVar[bool] = ContextVar("acting", default=False)


def owner() -> Principal:
    """Whoever can open the project's folder can read all of it, so has every right."""
    try:
        name = getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        name = "owner"
    return Principal(name, Role.ADMIN, cleared=True)


def hook_session() -> Session:
    """That of the hook which is running in this context."""
    try:
        return _current.get()
    except LookupError:
        raise InputError("no hub is running a hook here", "Open one with semhub.Hub.open.") from None


class Session:
    def __init__(self, workspace: Workspace, principal: Principal, progress: Progress = silent) -> None:
        self.workspace, self.principal, self.progress = workspace, principal, progress

    @classmethod
    def of(cls, session: Session) -> Self:
        """These use cases, for the same caller."""
        return cls(session.workspace, session.principal, session.progress)

    def acting_as(self, principal: Principal, progress: Progress | None = None) -> Self:
        return type(self)(self.workspace, principal, progress or self.progress)

    @property
    def commit(self) -> int:
        """The number of the last commit."""
        return self.workspace.store.head

    @contextmanager
    def drafting(
        self,
        action: str,
        role: Role,
        *,
        reason: str = "",
        job: str | None = None,
        project: Project | None = None,
    ) -> Iterator[Draft]:
        """A draft, with other writers kept out. It is stored only if its `commit` is called."""
        from semhub.hub.draft import Draft

        self.principal.require(role)
        with self.workspace.exclusive(), self.running_hooks():
            activity = Activity(datetime.now(UTC), self.principal.name, action, reason, job)
            draft = Draft(self.workspace, project or self.workspace.latest, activity, self.progress)
            try:
                yield draft
            finally:
                if draft.is_ahead:
                    self.workspace.indexes.drop()
            with suppress(OSError):  # An index that cannot be saved is rebuilt.
                self.workspace.indexes.save()
        if draft.outcome is not None:
            draft.outcome.failures += self._run_actions(draft)
            self.told(draft.outcome)

    @property
    def awaits_flags(self) -> bool:
        """Whether what is stored could still show this principal a value that has been flagged by hand."""
        return self.is_restricted and self.workspace.has_new_flags

    def apply_configuration(self) -> None:
        """A write of no facts, which any reader may need. If a new flag cannot be applied, it fails."""
        project = self.workspace.latest if self.awaits_flags else self.workspace.project
        with self.drafting("apply configuration", Role.READER, project=project) as draft:
            draft.commit()

    @contextmanager
    def running_hooks(self) -> Iterator[None]:
        """Hooks are the project's own code, so they read all values, whoever caused them to run."""
        token = _current.set(self.acting_as(Principal(self.principal.name, Role.DEVELOPER, cleared=True)))
        try:
            yield
        except HookError as error:
            if self.is_restricted:
                raise HookError(_HOOK_FAILED, file=error.file) from None
            raise
        finally:
            _current.reset(token)

    def entity_type_named(self, name: str) -> str:
        return type_named(self.workspace, name)

    @property
    def models(self) -> Models:
        return self.workspace.project.models

    @property
    def hidden(self) -> Flags:
        """What this principal may not read."""
        return _NOTHING if self.principal.cleared else self.workspace.flags

    @property
    def is_restricted(self) -> bool:
        """Whether the project has any value that this principal may not read."""
        return bool(self.hidden)

    def hides(self, entity_type: str, path: str | None = None) -> bool:
        """Whether this principal may not read a property or, with no path, some property of the type."""
        return self.hidden.cover(entity_type, path)

    def visible(self, documents: Documents, entity_type: str) -> Documents:
        """Envelopes as this principal may read them."""
        return self.hidden.redact(documents, entity_type)

    def visible_values(self, rows: pl.DataFrame, entity_type: str) -> pl.DataFrame:
        """The rows whose `property` this principal may read."""
        hidden = [path for path in rows["property"].unique() if self.hides(entity_type, path)]
        return rows.filter(~pl.col("property").is_in(hidden)) if hidden else rows

    def visible_bundle(self, bundle: Bundle) -> Bundle:
        """Without the pinned values that this principal may not read."""
        if not (hidden := self.hidden):
            return bundle
        decisions = (
            replace(d, value=None) if isinstance(d, Pin) and hidden.cover(d.entity_type, d.property) else d
            for d in bundle.decisions
        )
        return replace(bundle, decisions=tuple(decisions))

    def told(self, outcome: Outcome) -> Outcome:
        """Warnings and hooks' errors may quote any value."""
        if self.is_restricted:
            if outcome.warnings:
                outcome.warnings = [f"{len(outcome.warnings)} warnings, for readers with the pii right"]
            if outcome.failures:
                outcome.failures = [_HOOK_FAILED]
        return outcome

    def require_clearance(self, what: str) -> None:
        """For what may hold any value, and so cannot be redacted."""
        if self.is_restricted:
            raise not_cleared(f"{what} may hold personal data")

    def _run_actions(self, draft: Draft) -> list[str]:
        """Actions run outside the write lock, since they may write. Their own actions wait for the next round."""
        store = self.workspace.store
        if _acting.get() or not store.holds(ACTIONS.predicate):
            return []
        token = _acting.set(True)
        try:
            while True:
                with self.running_hooks():
                    done, errors = run_actions(store, draft.project)
                if done:
                    with self.workspace.exclusive():
                        store.commit(draft.activity, [Changes([Part(ACTIONS, ACTIONS.rows(), done)])])
                if errors or not done:
                    return errors
        finally:
            _acting.reset(token)
