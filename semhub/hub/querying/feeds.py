"""Fills the view tables from the store: the views of entities and templates, and the hub's own."""

import io
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial

import polars as pl

from semhub.hub.documents.lookup import visible_plain
from semhub.hub.entities.history import events_of
from semhub.hub.entities.lineage import LINEAGE_SCHEMA, lineage_of
from semhub.hub.mastering.ids import age
from semhub.hub.session import Session
from semhub.model.documents import Database, Documents
from semhub.model.entity_types import UNTYPED
from semhub.model.records import REJECT_SCHEMA, SOURCE_ID_OF_KEY, SOURCE_OF_KEY
from semhub.model.templates import HUB_SCHEMA, OWNER, ViewName
from semhub.project.project import Project
from semhub.store.lookups import Lookups
from semhub.store.shelves import COMMITS, DOCUMENTS, EVENT_SCHEMA, LINK, REJECTS, Shelf, shelves_of
from semhub.store.statements import served
from semhub.views.feeds import Batch
from semhub.views.generated import EntityColumns

Rows = Mapping[ViewName, pl.DataFrame]

_BATCH_ROWS = 50_000


def _view(name: str, *texts: str, **others: pl.DataType) -> tuple[ViewName, pl.Schema]:
    return ViewName(HUB_SCHEMA, name), pl.Schema({**dict.fromkeys(texts, pl.String()), **others})


CROSSWALK = _view("crosswalk", "entity_type", "entity_id", "source", "source_id", "uri")
LINEAGE = _view("lineage", **LINEAGE_SCHEMA)
LINKS = _view("links", "entity_id", "property", "target_entity_id", "value", "problem", "entity_type")
REDIRECTS = _view("redirects", "old_id", "entity_id", "entity_type")
CHANGES = _view("changes", commit=pl.Int64(), **EVENT_SCHEMA)
COMMIT_LOG = _view(
    "commits",
    commit=pl.Int64(),
    **{name: COMMITS.columns[name] for name in ("time", "author", "action", "reason", "job")},
)
REJECTED = _view("rejects", **REJECT_SCHEMA)
REVIEWS = _view(
    "reviews",
    *("review_id", "entity_type", "entity_id", "other_entity_id"),
    *("record", "other_record", "threshold", "reason"),
    score=pl.Float64(),
    ambiguous=pl.Boolean(),
    read=pl.Boolean(),
)


@dataclass(slots=True)
class Horizon:
    """The commit that the tables are catching up with. A bulk load may land more rows meanwhile."""

    commit: int = 0


@dataclass(frozen=True, slots=True)
class ShelfFeed:
    """Views whose rows are a function of one shelf's rows. A row's key is their owner."""

    name: str
    fingerprint: str
    views: Mapping[ViewName, pl.Schema]
    session: Session
    horizon: Horizon
    shelf: Shelf
    extract: Callable[[pl.DataFrame], Rows]
    also_changed: Callable[[int], Iterable[str]]
    """The owners whose views changed after a commit, though their own row did not."""

    def changes(self, since: int | None) -> Iterator[Batch]:
        store, until = self.session.workspace.store, self.horizon.commit
        if since is None:
            stored = self._ordered(store.rows(self.shelf).filter(pl.col("commit") <= until))
            for rows in stored.iter_slices(_BATCH_ROWS):
                yield Batch(rows["key"], self.extract(rows))
            return
        if self.shelf is COMMITS:
            keys = [str(number) for number in range(since + 1, until + 1)]
        else:
            keys = list({*store.changed(self.shelf, since, until), *self.also_changed(since)})
        for start in range(0, len(keys), _BATCH_ROWS):
            owners = keys[start : start + _BATCH_ROWS]
            rows = store.rows(self.shelf, owners)
            yield Batch(pl.Series(owners), self.extract(self._ordered(rows)) if rows.height else {})

    def _ordered(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The store gives rows in the order of their hashes."""
        return rows.sort("commit") if self.shelf is COMMITS else rows.sort(age("key"), "key")


class Feeds:
    """The feeds of one project's configuration, with the values that one session may read."""

    def __init__(self, session: Session, project: Project, horizon: Horizon) -> None:
        self._session, self._project, self._horizon = session, project, horizon
        self._store, self.extractor = session.workspace.store, session.workspace.extractor(project)

    def all(self) -> list[ShelfFeed]:
        feed, templated = partial(self._feed, None), self.extractor.views(None).items()
        return [
            feed("changes", COMMITS, [CHANGES], self._changes),
            feed("commits", COMMITS, [COMMIT_LOG], partial(shaped, COMMIT_LOG)),
            feed("rejects", REJECTS, [REJECTED], self._rejects),
            feed("documents", DOCUMENTS[Database.FINAL], templated, self._documents),
            *(each for name in (*self._project.models, UNTYPED) for each in self._of_type(name)),
        ]

    def _of_type(self, name: str) -> list[ShelfFeed]:
        entities, reviews = shelves_of(name).entities, shelves_of(name).reviews
        feed, follow = partial(self._feed, name), partial(self._holding_changed_records, name)
        own = self.extractor.views(name if name != UNTYPED else None).items()
        return [
            feed(f"entities-{name}", entities, [*own, LINKS, REDIRECTS], partial(self._entities, name)),
            feed(f"crosswalk-{name}", entities, [CROSSWALK], partial(self._crosswalk, name), follow),
            feed(f"lineage-{name}", entities, [LINEAGE], partial(self._lineage, name), follow),
            feed(f"reviews-{name}", reviews, [REVIEWS], partial(self._reviews, name)),
        ]

    def _feed(
        self,
        entity_type: str | None,
        name: str,
        shelf: Shelf,
        views: Iterable[tuple[ViewName, pl.Schema]],
        extract: Callable[[pl.DataFrame], Rows],
        also_changed: Callable[[int], Iterable[str]] = lambda since: (),
    ) -> ShelfFeed:
        """One that serves no single modelled type is redacted by all the models, and so depends on them all."""
        models = self._project.models
        types = [entity_type] if entity_type and entity_type in models else list(models)
        fingerprint = "".join([self.extractor.fingerprint(None), *map(self._project.shape, types)])
        session, horizon = self._session, self._horizon
        fingerprint += repr(session.hidden) if session.is_restricted else ""
        return ShelfFeed(name, fingerprint, dict(views), session, horizon, shelf, extract, also_changed)

    def _entities(self, name: str, rows: pl.DataFrame) -> Rows:
        named = pl.lit(name).alias("entity_type")
        live, former = rows.drop_nulls("members"), rows.filter(pl.col("members").is_null())
        links = live.select("key", "links").explode("links").drop_nulls()
        links = links.select("key", *(pl.col("links").struct.field(field.name) for field in LINK.fields))
        links = links.with_columns(named, entity_id="key", target_entity_id="target")
        links = self._session.visible_values(links, name)
        entities = EntityColumns(name, live["key"], links.select("entity_id", "property", "target_entity_id"))
        found: dict[ViewName, pl.DataFrame] = {}
        if live.height:
            found |= self.extractor.rows(self._session.visible(served(live), name), entities)
        if links.height:
            found |= shaped(LINKS, links)
        if former.height:
            found |= shaped(REDIRECTS, former.with_columns(named, old_id="key", entity_id="other_id"))
        return found

    def _crosswalk(self, name: str, rows: pl.DataFrame) -> Rows:
        members = rows.select(entity_id="key", key="members").explode("key").drop_nulls()
        uris = Lookups(self._store, name).uris(members["key"])
        members = members.join(uris, on="key", maintain_order="left")
        members = members.with_columns(SOURCE_OF_KEY, SOURCE_ID_OF_KEY, entity_type=pl.lit(name))
        return shaped(CROSSWALK, members, "entity_id")

    def _lineage(self, name: str, rows: pl.DataFrame) -> Rows:
        live = rows.drop_nulls("members")
        return shaped(LINEAGE, lineage_of(self._session, name, live), "entity_id") if live.height else {}

    def _reviews(self, name: str, rows: pl.DataFrame) -> Rows:
        names = {
            "review_id": "key",
            "entity_id": "left_id",
            "other_entity_id": "right_id",
            "record": "left",
            "other_record": "right",
        }
        return shaped(REVIEWS, rows.with_columns(**names, entity_type=pl.lit(name)))

    def _documents(self, rows: pl.DataFrame) -> Rows:
        return self.extractor.rows(visible_plain(self._session, Documents.from_columns(rows)), None)

    def _changes(self, rows: pl.DataFrame) -> Rows:
        events = (
            events_of(self._store, number).with_columns(commit=number) for number in rows["commit"].sort()
        )
        return shaped(CHANGES, pl.concat(events), "commit")

    def _rejects(self, rows: pl.DataFrame) -> Rows:
        found = pl.concat(
            pl.read_ndjson(io.StringIO(content), schema=REJECT_SCHEMA).with_columns(key=pl.lit(scope))
            for scope, content in rows.select("key", "content").iter_rows()
        )
        if self._session.is_restricted:  # A reason quotes the value at fault.
            found = found.with_columns(reason=pl.lit("for readers with the pii right"), row=None)
        return shaped(REJECTED, found)

    def _holding_changed_records(self, name: str, since: int) -> Iterable[str]:
        """A record can change its URI or a losing value, and leave its entity as it was."""
        keys = self._store.changed(shelves_of(name).records, since, self._horizon.commit)
        return Lookups(self._store, name).entity_ids(keys)["entity_id"]


def shaped(
    view: tuple[ViewName, pl.Schema], rows: pl.DataFrame, owner: str = "key"
) -> dict[ViewName, pl.DataFrame]:
    name, schema = view
    owners = pl.col(owner).cast(pl.String).alias(OWNER)
    return {name: rows.select(*(pl.col(column).cast(dtype) for column, dtype in schema.items()), owners)}
