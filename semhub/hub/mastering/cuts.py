"""Decides which rows of a plan go in which commit: whole entities, old and new, with the referrers that follow them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import polars as pl

from semhub.hub.mastering.golden import tied

if TYPE_CHECKING:
    from semhub.hub.mastering.planner import Plan, TypePlan

RECORDS, REMOVED = -1, -2


@dataclass(frozen=True, slots=True)
class Selection:
    entity_type: str
    what: int
    """`RECORDS`, `REMOVED`, or the position of a revision."""
    rows: pl.Series


@dataclass(frozen=True, slots=True)
class Cut:
    fresh: bool
    selections: list[Selection]


def cuts(plan: Plan, bulk_rows: int, update_rows: int) -> list[Cut]:
    """Those of new rows alone come first, and have up to `bulk_rows`."""
    names = list(plan.types)
    items = pl.concat(
        frame for number, part in enumerate(plan.types.values()) for frame in _items(number, part)
    )
    if not items["fresh"].all():
        items = items.with_columns(unit=_units(items, pl.concat(map(_ties, plan.types.values()))))
        # New records are most of the quads, so those that join stored entities go ahead through the bulk loader.
        ahead = (pl.col("what") == RECORDS) & pl.col("fresh") & ~pl.col("fresh").all().over("unit")
        items = items.with_columns(unit=pl.when(ahead).then(-1 - pl.int_range(pl.len())).otherwise("unit"))
    units = items.group_by("unit", maintain_order=True).agg(pl.col("fresh").all(), pl.len())
    bulk = even(int(units.filter("fresh")["len"].sum()), bulk_rows)
    start = pl.col("len").cum_sum().over("fresh") - pl.col("len")
    units = units.select("unit", "fresh", cut=start // pl.when("fresh").then(bulk).otherwise(update_rows))
    items = items.drop("fresh").join(units, on="unit").drop("unit").sort(~pl.col("fresh"), "cut", "row")
    return [
        Cut(
            bool(fresh),
            [
                Selection(names[number], what, rows["row"])
                for (number, what), rows in own.group_by("type", "what", maintain_order=True)
            ],
        )
        for (fresh, _), own in items.group_by("fresh", "cut", maintain_order=True)
    ]


def even(total: int, limit: int) -> int:
    """The size of equal chunks of at most `limit`."""
    return -(-total // -(-total // limit)) if total else limit


def _items(number: int, part: TypePlan) -> Iterator[pl.DataFrame]:
    """`unit` is a hash of the id of the entity that a row belongs with. Two that collide only share a commit."""

    def described(frame: pl.DataFrame, home: pl.Expr, what: int) -> pl.DataFrame:
        return frame.select("fresh", unit=home.hash(), type=pl.lit(number), what=pl.lit(what)).with_row_index(
            "row"
        )

    for position, revision in enumerate(part.revisions):
        yield described(revision.rows, pl.col("key"), position)
    homes = pl.concat(frame for r in part.rebuilt for frame in (r.identities.members, r.groups.former))
    homes = homes.unique("key", keep="first")
    removed = part.removed.to_frame("key").with_columns(fresh=False)
    for frame, what in ((part.records.frame.select("key", "fresh"), RECORDS), (removed, REMOVED)):
        frame = frame.join(homes, on="key", how="left", maintain_order="left")
        yield described(frame, pl.coalesce("entity_id", "key"), what)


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
    left, right = (pl.concat([items["unit"], ties[side].hash()]) for side in ("one", "other"))
    return tied(left, right).head(items.height)
