"""One open project: its store, its configuration and its indexes, shared by every caller."""

from __future__ import annotations

import shutil
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

from semhub.hub.flags import Flags
from semhub.hub.folders import CHECKPOINTS, INDEXES, STORE, data_folder, lock_project
from semhub.hub.mastering.activation import Activation
from semhub.hub.mastering.decision_log import DecisionLog
from semhub.hub.mastering.indexes import Indexes, TypeIndexes
from semhub.hub.restored_files import finish_restore
from semhub.model.entity_types import UNTYPED
from semhub.model.errors import Faults, InputError
from semhub.project.project import Project
from semhub.store.shelves import shelves_of
from semhub.store.store import Store

if TYPE_CHECKING:
    from semhub.views.extraction import Extractor

Service = TypeVar("Service")


class Workspace:
    """No reading of the project decides what is hidden; only `flags` does, through a `Session`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.data = data_folder(folder)
        self._lock = lock_project(folder)
        try:
            finish_restore(self.folder)
            shutil.rmtree(self.data / CHECKPOINTS, ignore_errors=True)  # A killed process's.
            self.store = Store(self.data / STORE)
        except BaseException:
            self._lock.close()
            raise
        self.indexes_folder = self.data / INDEXES
        """All that is in it can be deleted at any time, and is rebuilt."""
        if not self.store.head:
            shutil.rmtree(self.indexes_folder, ignore_errors=True)  # They were another store's.
        self.indexes = Indexes(self.store, self.indexes_folder / "match")
        self.changed_entities = 0
        """Since the workspace was opened."""
        self.closing = ExitStack()
        """What services must do when the workspace closes."""
        self.forgetting: list[Callable[[], None]] = []
        """What services that remember values must do when records are erased."""
        self._writer = threading.Lock()
        self._writing_thread: int | None = None
        self._services: dict[object, Any] = {}
        self._starting = threading.RLock()
        self._reading_decisions = threading.Lock()
        self._read: tuple[Project, bool] | None = None
        self._active: Project | None = None
        self._flags: tuple[Project, Mapping[str, str], Flags] | None = None
        self._extractor: tuple[Project, Extractor] | None = None
        self.forget()

    def forget(self) -> None:
        """Reads what is kept in memory from the store again, as after a write that failed."""
        self.indexes.drop()
        self.activation = Activation.read(self.store)
        with self._reading_decisions:
            self._decisions: DecisionLog | None = None

    @property
    def decisions(self) -> DecisionLog:
        """Read on first use, since a query needs none."""
        with self._reading_decisions:
            if self._decisions is None:
                self._decisions = DecisionLog.read(self.store)
            return self._decisions

    def committed(
        self, activation: Activation, log: DecisionLog, indexes: Mapping[str, TypeIndexes | None]
    ) -> None:
        self.activation = activation
        for bundle in log.own.values():
            self.decisions.put(bundle)
        self.indexes.keep(indexes)

    @property
    def project(self) -> Project:
        """What readers go by: the files as they are now, or the active ones if an edit has broken them."""
        project, is_sound = self._files_now()
        if not self.activation.types:
            return project if is_sound else self.latest
        unmodelled = self.activation.types.keys() - project.models.keys() - {UNTYPED}
        is_orphaning = any(self.store.holds(shelves_of(name).records.predicate) for name in unmodelled)
        return project if is_sound and not is_orphaning else self.active

    @property
    def latest(self) -> Project:
        """What a write activates: the files as they are now. A fault in them is raised."""
        project, is_sound = self._files_now()
        return project if is_sound else Project.read(self.folder)

    @property
    def active(self) -> Project:
        """What the stored entities were made with, and so what explains them: the files at the last write."""
        (project, is_sound), files = self._files_now(), self.activation.files
        if is_sound and (project.files == files or not self.activation.types):
            return project
        if self._active is None or self._active.files != files:
            self._active = Project.of(self.folder, files)
        return self._active

    @property
    def flags(self) -> Flags:
        """A flag in a sound model counts even while another file is broken."""
        (project, _), activation, known = self._files_now(), self.activation, self._flags
        if known is None or known[0] is not project or known[1] is not activation.files:
            known = self._flags = project, activation.files, Flags.of(project.models, self.active.models)
        return known[2]

    @property
    def has_new_flags(self) -> bool:
        """Whether stored triples and record keys have yet to be sorted by a flag."""
        flags, stored = self.flags, self.active.models
        return any(
            name in stored and flags.paths(name) != {*stored[name].pii_paths()}
            for name in flags.models.keys() & self.activation.types.keys()
        )

    def _files_now(self) -> tuple[Project, bool]:
        """The parts that are sound, and whether all are."""
        if self._read is None or not self._read[0].is_current():
            self._read = Project.read(self.folder, faults=(faults := Faults())), not faults.found
        return self._read

    def extractor(self, project: Project) -> Extractor:
        from semhub.views.extraction import Extractor

        known = self._extractor
        if known is None or known[0] is not project:
            known = self._extractor = project, Extractor(project.templates, project.models)
        return known[1]

    def service(self, start: Callable[[Workspace], Service]) -> Service:
        """The one instance of something that lives as long as the workspace, started on first use."""
        if start not in self._services:
            with self._starting:
                if start not in self._services:
                    self._services[start] = start(self)
        return cast(Service, self._services[start])

    @property
    def is_writing(self) -> bool:
        """Whether this thread is inside a write, as a hook is."""
        return self._writing_thread == threading.get_ident()

    def has_writer(self) -> bool:
        """Whether any thread is inside a write."""
        return self._writing_thread is not None

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Keeps other writers out. Readers go on."""
        if self.is_writing:
            raise InputError(
                "a hook cannot write to the hub while it runs in a write", "Use a custom action."
            )
        with self._writer:
            self._writing_thread = threading.get_ident()
            try:
                yield
            finally:
                self._writing_thread = None

    def match_indexes(self, entity_type: str) -> TypeIndexes:
        """For reading."""
        project = self.active
        if found := self.indexes.held(project, entity_type):
            return found
        with ExitStack() as stack:
            if not self.is_writing:
                stack.enter_context(self.exclusive())
            return self.indexes.of(project, entity_type, self.decisions)

    def close(self) -> None:
        with self.exclusive():
            if not self.store.handle.is_open:
                return
            try:
                with self.closing, suppress(OSError):  # An index that cannot be saved is rebuilt.
                    self.indexes.save()
            finally:
                self.changed_entities = 0
                self._services.clear()
                self.indexes.drop()
                self.store.handle.close()
                self._lock.close()
