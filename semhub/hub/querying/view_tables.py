"""The view tables of a workspace: one set with every value, and one extracted from redacted envelopes."""

import threading
from collections.abc import Collection
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from duckdb import DuckDBPyConnection

from semhub.hub.flags import Flags
from semhub.hub.hierarchies.feed import PlanFeed
from semhub.hub.querying.feeds import Feeds, Horizon
from semhub.hub.session import Session
from semhub.hub.workspace import Workspace
from semhub.model.access import Principal, Role
from semhub.model.templates import ViewName
from semhub.project.project import Project
from semhub.query.catalog import Catalog
from semhub.views.feeds import Feed
from semhub.views.tables import ViewTables


@dataclass(frozen=True, slots=True)
class Configured:
    project: Project
    hidden: Flags
    feeds: list[Feed]
    catalog: Catalog


class Views:
    def __init__(self, workspace: Workspace, cleared: bool, folder: Path) -> None:
        self._session = Session(workspace, Principal("views", Role.READER, cleared))
        self._lock, self._horizon = threading.Lock(), Horizon()
        self._configured: Configured | None = None
        self.tables = ViewTables(folder)
        workspace.closing.callback(self.tables.close)
        workspace.forgetting.append(self.tables.clear)

    def configured(self) -> Configured:
        project, hidden, known = self._session.workspace.project, self._session.hidden, self._configured
        if known is None or known.project is not project or known.hidden != hidden:
            feeds = Feeds(self._session, project, self._horizon)
            listed: list[Feed] = [*feeds.all(), PlanFeed(self._session)]
            catalog = Catalog(listed, feeds.extractor.datatypes)
            known = self._configured = Configured(project, hidden, listed, catalog)
        return known

    def snapshot(
        self, configured: Configured, views: Collection[ViewName]
    ) -> AbstractContextManager[DuckDBPyConnection]:
        """These views at the last commit."""
        store = self._session.workspace.store
        with store.gate.reading(), self._lock:
            self._horizon.commit = store.head
            return self.tables.reading(configured.feeds, views, self._horizon.commit)

    def extract_entities(self) -> None:
        """Fills the entities' own views now, so that they are cached for the next process."""
        configured = self.configured()
        views = [
            view for feed in configured.feeds if feed.name.startswith("entities-") for view in feed.views
        ]
        with self.snapshot(configured, set(views)):
            self.tables.save()


def whole_views(workspace: Workspace) -> Views:
    return Views(workspace, True, workspace.indexes_folder / "views")


def redacted_views(workspace: Workspace) -> Views:
    return Views(workspace, False, workspace.indexes_folder / "redacted-views")
