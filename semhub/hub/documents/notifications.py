"""Smart Mastering's notifications: the review tasks of one threshold that share an entity, seen as one."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

import polars as pl
from lxml import etree

from semhub.hub.documents.task_groups import OpenTasks, TaskGroups
from semhub.hub.mastering.golden import merger_for
from semhub.hub.workspace import Workspace
from semhub.model.documents import Document, Format
from semhub.model.merge_options import Event
from semhub.paths.nodes import SM
from semhub.paths.parsing import dump_xml
from semhub.project.spelling import plain
from semhub.store.lookups import Lookups
from semhub.store.reader import among
from semhub.store.shelves import COMMITS, shelves_of


@dataclass(frozen=True, slots=True)
class Notification:
    uri: str
    entity_type: str
    threshold: str
    uris: tuple[str, ...]
    """Of the documents concerned. A merged one stands for its members."""
    score: float
    reason: str
    """Of its best pair."""
    read: bool
    time: datetime
    user: str
    review_ids: tuple[str, ...]

    @property
    def status(self) -> str:
        return "read" if self.read else "unread"

    def as_xml(self) -> str:
        def add(parent: etree._Element, name: str, text: object = None) -> etree._Element:
            element = etree.SubElement(parent, etree.QName(SM, name))
            element.text = None if text is None else str(text)
            return element

        top = etree.Element(etree.QName(SM, "notification"), nsmap={"sm": SM})
        meta = add(top, "meta")
        for name, text in (("dateTime", self.time.isoformat()), ("user", self.user), ("status", self.status)):
            add(meta, name, text)
        for name, text in (("threshold-label", self.threshold), ("reason", self.reason)):
            add(top, name, text)
        add(top, "score", plain(self.score))
        listed = add(top, "document-uris")
        for uri in self.uris:
            add(listed, "document-uri", uri)
        return dump_xml(top)


class Notifications:
    """Those that are open, the likeliest first. Only the ones that are asked for are filled in."""

    def __init__(self, workspace: Workspace, groups: TaskGroups) -> None:
        self._workspace, self._groups = workspace, groups

    @classmethod
    def current(cls, workspace: Workspace) -> "Notifications":
        """Call it inside `gate.reading()`."""
        return cls(workspace, workspace.service(OpenTasks).groups())

    @classmethod
    def about(cls, workspace: Workspace, entity_type: str, entity_ids: Collection[str]) -> list[Notification]:
        """Reads only the tasks that lead to these entities."""
        store, shelves = workspace.store, shelves_of(entity_type)
        tasks, seen, new = shelves.reviews.rows(), set[str](), set(entity_ids)
        while new:
            seen |= new
            members = store.rows(shelves.entities, new)["members"].explode().drop_nulls()
            found = Lookups(store, entity_type).reviews(members)
            tasks, new = pl.concat([tasks, found]), {*found["left_id"], *found["right_id"]} - seen
        groups = TaskGroups.of(entity_type, tasks.unique("key"))
        concerned = groups.holding(among("left_id", entity_ids) | among("right_id", entity_ids))
        return cls(workspace, groups)._filled(concerned)

    def __len__(self) -> int:
        return self._groups.summary.height

    @property
    def unread(self) -> int:
        return len(self) - int(self._groups.summary["read"].sum())

    def page(self, offset: int = 0, limit: int | None = None) -> list[Notification]:
        return self._filled(self._groups.page(offset, limit))

    def at(self, uris: Collection[str]) -> list[Notification]:
        return self._filled(self._groups.at(uris))

    def _filled(self, rows: pl.DataFrame) -> list[Notification]:
        store, uris = self._workspace.store, dict[str, str]()
        for (name,), own in rows.group_by("entity_type"):
            entities = store.rows(shelves_of(name).entities, own["entity_ids"].explode().unique())
            uris.update(entities.select("key", "uri").iter_rows())
        commits = store.rows(COMMITS, rows["commit"].unique().cast(pl.String))
        rows = rows.join(commits.select("commit", "time", "author"), on="commit", maintain_order="left")
        return [
            Notification(
                row["uri"],
                row["entity_type"],
                row["threshold"],
                tuple(sorted(uris[entity_id] for entity_id in row["entity_ids"])),
                row["score"],
                row["reason"],
                row["read"],
                row["time"],
                row["author"],
                tuple(row["review_ids"]),
            )
            for row in rows.iter_rows(named=True)
        ]


def notification_documents(workspace: Workspace, notifications: Collection[Notification]) -> list[Document]:
    mergers = {name: merger_for(workspace.active, name) for name in {n.entity_type for n in notifications}}
    return [
        Document(
            n.uri,
            n.as_xml(),
            Format.XML,
            mergers[n.entity_type].collections_for(Event.NOTIFICATION, {n.uri: ()}),
        )
        for n in notifications
    ]
