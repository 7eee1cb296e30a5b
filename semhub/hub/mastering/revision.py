"""Compares rebuilt entities with the stored ones, and says what happened to each id."""

from dataclasses import dataclass
from functools import cache

import polars as pl

from semhub.hub.mastering.golden import Rebuilt
from semhub.hub.mastering.ids import age
from semhub.hub.outcome import Change
from semhub.model.documents import Documents
from semhub.store.reader import among
from semhub.store.shelves import EVENT_SCHEMA, LINK, shelves_of

_SERVED = ("members", "links", "uri", "format", "golden", "content")
_QUIET = ("anchor", "other_id", "stale", "collections")  # Kept current, but no new version of the entity.


@dataclass(frozen=True, slots=True)
class Revision:
    rows: pl.DataFrame
    """Entity rows, with `fresh`, `changed`, `event` (the feed tells of it) and `served` (a row number)."""
    served: Documents
    former: pl.DataFrame
    """The stored rows that they replace."""

    @property
    def superseded(self) -> pl.DataFrame:
        """The stored rows that get a newer version."""
        events = self.rows["event"]
        return (
            self.former if events.all() else self.former.filter(among("key", self.rows["key"].filter(events)))
        )


def revise(rebuilt: Rebuilt, rewrite: bool) -> Revision:
    """With `rewrite`, unchanged rows are written too, since the quads derived from them may differ."""
    shelf, stored = shelves_of(rebuilt.entity_type).entities, rebuilt.groups.stored
    rows = _wanted(rebuilt).join(stored.select(pl.all().name.suffix("_old"), key="key"), on="key", how="left")
    rows = rows.with_columns(**_verdicts()).with_columns(changed=pl.col("event") | _differs(_QUIET))
    rows = rows if rewrite else rows.filter("changed")
    rows = rows.select(*shelf.schema, "fresh", "changed", "event", "served").sort(age("key"))
    return Revision(rows, rebuilt.merged.served, stored.filter(among("key", rows["key"])))


def events(entity_type: str, rows: pl.DataFrame) -> pl.DataFrame:
    told = rows.filter("event").with_columns(entity_type=pl.lit(entity_type), entity_id="key")
    return told.select(EVENT_SCHEMA.names())


@cache
def _verdicts() -> dict[str, pl.Expr]:
    """What the wanted row of an id, beside its stored one, says has happened to it."""
    is_live, was_live = (pl.col(name).list.len().fill_null(0) > 0 for name in ("members", "members_old"))
    event = (is_live != was_live) | (is_live & _differs(_SERVED))
    ended = pl.when(pl.col("successor").is_null()).then(_kind(Change.RETIRED)).otherwise(_kind(Change.MERGED))
    begun = pl.when(pl.col("parent").is_null()).then(_kind(Change.CREATED)).otherwise(_kind(Change.SPLIT))
    kind = pl.when(~is_live).then(ended).when(was_live).then(_kind(Change.UPDATED)).otherwise(begun)
    other_id = (
        pl.when(~is_live).then("successor").when(~event).then("other_id_old").when(~was_live).then("parent")
    )
    return {
        "event": event,
        "fresh": pl.col("version_old").is_null(),
        "kind": pl.when(event).then(kind).otherwise("kind_old"),
        "other_id": other_id,
        "version": pl.col("version_old").fill_null(0) + event.cast(pl.Int64),
        "commit": pl.when(~event).then("commit_old"),
    }


def _differs(names: tuple[str, ...]) -> pl.Expr:
    return pl.any_horizontal(pl.col(name).ne_missing(pl.col(f"{name}_old")) for name in names)


def _kind(change: Change) -> pl.Expr:
    return pl.lit(change.value)


def _wanted(rebuilt: Rebuilt) -> pl.DataFrame:
    """A row per id. `parent` is the oldest entity that any of its records came from."""
    merged, golden = rebuilt.merged, rebuilt.merged.golden.frame
    live = golden.select(
        "uri",
        "format",
        pl.col("collections").list.sort(),
        key=merged.entity_ids,
        content=merged.served.frame["content"],
        golden=pl.when(pl.col("content") != merged.served.frame["content"]).then("content"),
    ).with_row_index("served")
    former = rebuilt.groups.former.rename({"entity_id": "parent"})
    members = rebuilt.identities.members.join(former, on="key", how="left", maintain_order="left")
    members = members.group_by("entity_id").agg(members="key", parent=pl.col("parent").min_by(age("parent")))
    rows = rebuilt.identities.ids.join(live, on="key", how="left")
    rows = rows.join(members, left_on="key", right_on="entity_id", how="left")
    if rebuilt.links is None:
        rows = rows.with_columns(links=pl.lit(None, pl.List(LINK)))
    else:
        links = rebuilt.links.group_by("entity_id").agg(links=pl.struct(field.name for field in LINK.fields))
        rows = rows.join(links, left_on="key", right_on="entity_id", how="left")
    return rows.with_columns(stale=among("key", list(rebuilt.failures)))
