"""Smart Mastering's notifications: the review tasks of one threshold that share an entity, seen as one."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime
from hashlib import md5

import polars as pl
from lxml import etree

from semhub.hub.mastering.golden import merger_for, tied
from semhub.hub.workspace import Workspace
from semhub.model.documents import Document, Format
from semhub.model.merge_options import Event
from semhub.paths.nodes import SM
from semhub.paths.parsing import dump_xml
from semhub.project.spelling import plain
from semhub.store.lookups import Lookups
from semhub.store.shelves import COMMITS, shelves_of

DIRECTORY = "/com.marklogic.smart-mastering/matcher/notifications/"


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

    def __init__(self, workspace: Workspace, tasks: Mapping[str, pl.DataFrame]) -> None:
        """`tasks` are rows of reviews, by entity type."""
        self._workspace = workspace
        grouped = [_grouped(name, rows) for name, rows in tasks.items() if rows.height]
        self._rows = pl.concat(grouped).sort(-pl.col("score"), "uri") if grouped else None

    @classmethod
    def current(cls, workspace: Workspace) -> "Notifications":
        """Grouping reads every task, so the result is kept until the next commit."""
        store, kept = workspace.store, workspace.service(_by_commit)
        if (found := kept.get(head := store.head)) is None:
            tasks = {name: store.rows(shelves_of(name).reviews) for name in workspace.activation.types}
            kept.clear()
            found = kept[head] = cls(workspace, tasks)
        return found

    @classmethod
    def about(cls, workspace: Workspace, entity_type: str, entity_ids: Collection[str]) -> list[Notification]:
        """Reads only the tasks that lead to these entities."""
        store, shelves = workspace.store, shelves_of(entity_type)
        tasks, seen, new = shelves.reviews.rows(), set[str](), set(entity_ids)
        while new:
            seen |= new
            members = store.rows(shelves.entities, new)["members"].explode().drop_nulls()
            found = store.rows(shelves.reviews, Lookups(store, entity_type).review_ids(members))
            tasks, new = pl.concat([tasks, found]), {*found["left_id"], *found["right_id"]} - seen
        concerned = pl.col("entity_ids").list.eval(pl.element().is_in(list(entity_ids))).list.any()
        return cls(workspace, {entity_type: tasks.unique("key")})._where(concerned)

    def __len__(self) -> int:
        return 0 if self._rows is None else self._rows.height

    @property
    def unread(self) -> int:
        return 0 if self._rows is None else int((~self._rows["read"]).sum())

    def page(self, offset: int = 0, limit: int | None = None) -> list[Notification]:
        return [] if self._rows is None else self._filled(self._rows.slice(offset, limit))

    def at(self, uris: Collection[str]) -> list[Notification]:
        return self._where(pl.col("uri").is_in(list(uris)))

    def _where(self, condition: pl.Expr) -> list[Notification]:
        return [] if self._rows is None else self._filled(self._rows.filter(condition))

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


def _by_commit(workspace: Workspace) -> dict[int, Notifications]:
    return {}


def _grouped(entity_type: str, tasks: pl.DataFrame) -> pl.DataFrame:
    tasks = tasks.sort(-pl.col("score"), "key")
    label = tasks["threshold"].fill_null("") + " "
    rows = tasks.group_by(tied(label + tasks["left_id"], label + tasks["right_id"]).alias("tie")).agg(
        pl.col("threshold", "score", "reason").first(),
        pl.col("read").all(),
        pl.col("commit").max(),
        entity_ids=pl.col("left_id").append(pl.col("right_id")).unique(),
        review_ids=pl.col("key").sort(),
    )
    digests = (md5(first.encode(), usedforsecurity=False) for first in rows["review_ids"].list.first())
    uris = pl.Series([f"{DIRECTORY}{digest.hexdigest()}.xml" for digest in digests])
    return rows.with_columns(entity_type=pl.lit(entity_type), uri=uris)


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
