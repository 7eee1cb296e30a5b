"""Cuts a plan into commits. A chunk holds whole entities, old and new, with the referrers that change with them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

import polars as pl

from semhub.hub.mastering.golden import tied
from semhub.hub.mastering.pending import PendingDocuments
from semhub.model.documents import Database
from semhub.store.changes import Changes, Part
from semhub.store.shelves import VERSION_KEY

if TYPE_CHECKING:
    from semhub.hub.mastering.parts import PartMaker
    from semhub.hub.mastering.planner import Plan, TypePlan
    from semhub.hub.mastering.tasks import Tasks

# Rows a commit, as measured: bulk loads want to be as large as memory allows, and updates slow down when they are.
BULK_ROWS = 15_000
UPDATE_ROWS = 1_500


def size(plan: Plan) -> int:
    return sum(
        len(part.records)
        + part.history.height
        + len(part.pending.removed)
        + sum(revision.rows.height for revision in part.revisions)
        for part in plan.types.values()
    )


def whole(plan: Plan, maker: PartMaker) -> Changes:
    parts: list[Part] = []
    for name, part in plan.types.items():
        parts.append(maker.records(name, part.records, list(part.pending.removed)))
        for revision in part.revisions:
            parts += [
                maker.entities(name, revision.rows, revision.served),
                maker.revisions(name, revision.superseded),
            ]
        parts.append(maker.revisions(name, part.history))
        if part.tasks:
            parts.append(maker.reviews(name, part.tasks.rows, part.tasks.closed))
    return Changes(parts, plan.outcome.events, plan.issued_ids)


def chunked(plan: Plan, maker: PartMaker) -> Iterator[tuple[int, Changes]]:
    """Each commit's changes, with their number of rows. They are built one at a time, to bound memory."""
    from semhub.hub.mastering.revision import events

    items = _items(plan)
    for name, part in plan.types.items():
        part.rebuilt.clear()  # Its revisions have all that is still needed, in half the memory.
        yield from ((0, changes) for changes in _former_versions(name, part, maker))
    new_first = items.sort(~pl.col("fresh"), "chunk", "at")
    for (fresh, _), chunk in new_first.group_by("fresh", "chunk", maintain_order=True):
        parts: list[Part] = []
        told = []
        for (name, what), found in chunk.group_by("entity_type", "what", maintain_order=True):
            part = plan.types[str(name)]
            if what == _RECORDS:
                parts.append(maker.records(str(name), part.records.take(found["at"])))
            elif what == _REMOVED:
                parts.append(maker.records(str(name), part.records.take([]), found["key"].to_list()))
            else:
                revision = part.revisions[what]
                rows = revision.rows[found["at"]]
                entities = maker.entities(str(name), rows, revision.served)
                parts.append(
                    entities
                    if part.rewrite
                    else maker.replacing_entities(str(name), entities, revision.former)
                )
                told.append(events(str(name), rows))
        yield chunk.height, Changes(parts, pl.concat(told) if told else None, plan.issued_ids, bool(fresh))
    for name, part in plan.types.items():
        for rows in part.history.iter_slices(UPDATE_ROWS):
            yield rows.height, Changes([maker.revisions(name, rows)])
        if part.tasks:
            yield from ((0, changes) for changes in _review_chunks(name, part.tasks, maker))


def of_documents(
    documents: Mapping[Database, PendingDocuments], maker: PartMaker
) -> Iterator[tuple[int, Changes]]:
    for database, pending in documents.items():
        for rows, fresh in _slices(pending.written.frame["fresh"]):
            yield len(rows), Changes([maker.documents(database, pending.written.take(rows))], fresh=fresh)
        if removed := list(pending.removed):
            yield len(removed), Changes([maker.documents(database, pending.written.take([]), removed)])


def _slices(fresh: pl.Series) -> Iterator[tuple[pl.Series, bool]]:
    """Row numbers for each commit of rows that stand alone, and whether they are all new."""
    for is_fresh, limit in ((True, BULK_ROWS), (False, UPDATE_ROWS)):
        rows = (fresh == is_fresh).arg_true()
        step = _even(len(rows), limit)
        yield from ((rows[start : start + step], is_fresh) for start in range(0, len(rows), step))


def _even(total: int, limit: int) -> int:
    """The size of equal chunks of at most `limit`."""
    return -(-total // -(-total // limit)) if total else limit


def _former_versions(name: str, part: TypePlan, maker: PartMaker) -> Iterator[Changes]:
    """They are half of an update's quads, and new, so they go ahead through the bulk loader.

    If the job then fails, history passes over them until their entities do change.
    """
    rows = pl.concat(revision.superseded for revision in part.revisions)
    keys = rows.select(VERSION_KEY).to_series()
    stored = part.pending.store.rows(part.pending.shelves.revisions, keys)["key"]
    for numbers, fresh in _slices(~keys.is_in(stored.implode())):
        yield Changes([maker.revisions(name, rows[numbers])], fresh=fresh)


def _review_chunks(name: str, tasks: Tasks, maker: PartMaker) -> Iterator[Changes]:
    rows, closed = tasks.rows, tasks.closed
    for start in range(0, len(closed), UPDATE_ROWS):
        part = maker.reviews(name, rows.clear(), closed[start : start + UPDATE_ROWS])
        yield Changes([maker.replacing_reviews(name, part, tasks.former)])
    for numbers, fresh in _slices(rows["fresh"]):
        part = maker.reviews(name, rows[numbers], [])
        yield Changes([part if fresh else maker.replacing_reviews(name, part, tasks.former)], fresh=fresh)


_RECORDS, _REMOVED = -1, -2  # Any other `what` is the position of a revision.


def _items(plan: Plan) -> pl.DataFrame:
    """[entity_type, what, at, key, fresh, chunk] for each row to write or remove."""
    items = pl.concat(frame for name, part in plan.types.items() for frame in _rows(name, part))
    if items["fresh"].all():
        items = items.with_columns(unit="home")
    else:
        items = items.with_columns(unit=_units(items, pl.concat(_ties(part) for part in plan.types.values())))
        # New records are most of the quads, so those that join stored entities go ahead through the bulk loader.
        ahead = (pl.col("what") == _RECORDS) & pl.col("fresh") & ~pl.col("fresh").all().over("unit")
        items = items.with_columns(unit=pl.when(ahead).then(-1 - pl.int_range(pl.len())).otherwise("unit"))
    units = items.group_by("unit", maintain_order=True).agg(pl.col("fresh").all(), pl.len())
    bulk = _even(int(units.filter("fresh")["len"].sum()), BULK_ROWS)
    start = pl.col("len").cum_sum().over("fresh") - pl.col("len")
    units = units.select("unit", "fresh", chunk=start // pl.when("fresh").then(bulk).otherwise(UPDATE_ROWS))
    return items.drop("fresh").join(units, on="unit")


def _rows(name: str, part: TypePlan) -> Iterator[pl.DataFrame]:
    """`home` is the id of the entity that a row belongs with."""

    def described(frame: pl.DataFrame, what: int) -> pl.DataFrame:
        rows = frame.select("key", "fresh", "home", entity_type=pl.lit(name), what=pl.lit(what))
        return rows.with_row_index("at")

    for position, revision in enumerate(part.revisions):
        yield described(revision.rows.with_columns(home="key"), position)
    homes = pl.concat(frame for r in part.rebuilt for frame in (r.identities.members, r.groups.former))
    removed = pl.DataFrame({"key": list(part.pending.removed)}, {"key": pl.String}).with_columns(fresh=False)
    for frame, what in ((part.records.frame.select("key", "fresh"), _RECORDS), (removed, _REMOVED)):
        frame = frame.join(homes.unique("key", keep="first"), on="key", how="left", maintain_order="left")
        yield described(frame.with_columns(home=pl.coalesce("entity_id", "key")), what)


def _ties(part: TypePlan) -> pl.DataFrame:
    """[one, other]: ids that must change in one commit."""
    ties = []
    for rebuilt, revision in zip(part.rebuilt, part.revisions, strict=True):
        moves = rebuilt.identities.members.join(rebuilt.groups.former, on="key")
        ties.append(moves.select(one="entity_id", other="entity_id_right"))
        ties.append(revision.rows.select(one="key", other="other_id").drop_nulls())
        if rebuilt.links is not None:
            followers = rebuilt.links.join(
                revision.rows.filter(~pl.col("fresh")), left_on="entity_id", right_on="key", how="semi"
            )
            ties.append(followers.select(one="entity_id", other="target").drop_nulls())
    return pl.concat(ties)


def _units(items: pl.DataFrame, ties: pl.DataFrame) -> pl.Series:
    homes = items["home"]
    return tied(pl.concat([homes, ties["one"]]), pl.concat([homes, ties["other"]])).head(len(homes))
