"""Turns a plan into the changes of one commit, or of many."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

import polars as pl

from semhub.hub.mastering.cuts import RECORDS, REMOVED, Selection, cuts, even
from semhub.hub.mastering.packing import Packed
from semhub.hub.mastering.pending import PendingDocuments
from semhub.model.documents import Database, Documents
from semhub.store.changes import Changes, Part
from semhub.store.shelves import VERSION_KEY

if TYPE_CHECKING:
    from semhub.hub.mastering.parts import PartMaker
    from semhub.hub.mastering.planner import Plan, TypePlan
    from semhub.hub.mastering.tasks import Tasks

# Rows a commit, as measured: bulk loads want to be as large as memory allows, and updates slow down when they are.
BULK_ROWS = 15_000
UPDATE_ROWS = 1_500
_ROW_BYTES = 2_000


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
        parts.append(maker.records(name, part.records, part.removed.to_list()))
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
    """Each commit's changes, with their number of rows. To bound memory, it empties the plan and builds them singly."""
    found = cuts(plan, BULK_ROWS, UPDATE_ROWS)
    for name, part in plan.types.items():
        part.rebuilt.clear()
        part.pending.written = part.pending.get([])
        part.records = part.records.rechunked()
        part.revisions = [replace(own, served=own.served.rechunked()) for own in part.revisions]
        yield from ((0, changes) for changes in _former_versions(name, part, maker))
    waiting = deque((cut, [_share(plan, selection, maker) for selection in cut.selections]) for cut in found)
    for part in plan.types.values():
        part.records, part.revisions = part.pending.written, []
    while waiting:
        cut, shares = waiting.popleft()
        yield (
            sum(len(selection.rows) for selection in cut.selections),
            _joined(shares, plan.issued_ids, cut.fresh),
        )
    for name, part in plan.types.items():
        for rows in part.history.iter_slices(UPDATE_ROWS):
            yield rows.height, Changes([maker.revisions(name, rows)])
        if part.tasks:
            yield from ((0, changes) for changes in _review_chunks(name, part.tasks, maker))


def _share(plan: Plan, selection: Selection, maker: PartMaker) -> Callable[[], Changes]:
    """What builds the changes of some rows, which it holds packed until then."""
    from semhub.hub.mastering.revision import events

    name, part = selection.entity_type, plan.types[selection.entity_type]
    if selection.what == REMOVED:
        removed = part.removed[selection.rows].to_list()
        return lambda: Changes([maker.records(name, Documents.of([]), removed)])
    if selection.what == RECORDS:
        records = Packed.of(part.records.take(selection.rows))
        return lambda: Changes([maker.records(name, records.unpacked())])

    revision = part.revisions[selection.what]
    own = revision.rows[selection.rows]
    served = Packed.of(revision.served.take(own["served"].drop_nulls()))
    is_served = pl.col("served").is_not_null()
    packed = Packed.of(Documents(own.with_columns(served=pl.when(is_served).then(is_served.cum_sum() - 1))))
    former = None if part.rewrite else revision.former

    def changes() -> Changes:
        rows = packed.unpacked().frame
        entities = maker.entities(name, rows, served.unpacked())
        return Changes(
            [entities if former is None else maker.replacing_entities(name, entities, former)],
            events(name, rows),
        )

    return changes


def _joined(shares: list[Callable[[], Changes]], issued_ids: int, fresh: bool) -> Changes:
    built = [share() for share in shares]
    told = [changes.events for changes in built if changes.events is not None]
    return Changes(
        [part for changes in built for part in changes.parts],
        pl.concat(told) if told else None,
        issued_ids,
        fresh,
    )


def of_documents(
    documents: Mapping[Database, PendingDocuments], maker: PartMaker
) -> Iterator[tuple[int, Changes]]:
    for database, pending in documents.items():
        for rows, fresh in _slices(pending.written.frame["fresh"], _weights(pending.written)):
            yield len(rows), Changes([maker.documents(database, pending.written.take(rows))], fresh=fresh)
        if removed := list(pending.removed):
            yield len(removed), Changes([maker.documents(database, pending.written.take([]), removed)])


def _slices(fresh: pl.Series, weights: pl.Series | None = None) -> Iterator[tuple[pl.Series, bool]]:
    """Row numbers for each commit of rows that stand alone, and whether they are all new."""
    rows = (
        pl.DataFrame({"fresh": fresh})
        .with_row_index("row")
        .with_columns(weight=1 if weights is None else weights)
    )
    for is_fresh, limit in ((True, BULK_ROWS), (False, UPDATE_ROWS)):
        own = rows.filter(fresh=is_fresh)
        start = pl.col("weight").cum_sum() - pl.col("weight")
        commits = own.group_by(start // even(int(own["weight"].sum()), limit), maintain_order=True)
        yield from ((commit["row"], is_fresh) for _, commit in commits)


def weight(documents: Mapping[Database, PendingDocuments]) -> int:
    """How many rows all their changes count as."""
    return sum(len(own.removed) + int(_weights(own.written).sum()) for own in documents.values())


def _weights(documents: Documents) -> pl.Series:
    """How many rows each document counts as: a file of a thousand records is one document."""
    return documents.frame["content"].str.len_bytes().fill_null(0).cast(pl.Int64) // _ROW_BYTES + 1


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
