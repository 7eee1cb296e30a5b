"""Review tasks: one for each pair of entities that a link connects and nothing keeps apart."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Sequence
from dataclasses import dataclass

import orjson
import polars as pl

from semhub.hub.mastering.golden import Rebuilt
from semhub.hub.mastering.pending import PendingRecords
from semhub.model.decisions import NotSame
from semhub.model.errors import NotFoundError
from semhub.store.reader import among

_COMPARED = ("left_id", "right_id", "threshold", "reason", "score", "ambiguous")


@dataclass(frozen=True, slots=True)
class Tasks:
    rows: pl.DataFrame
    """New and changed ones, with `fresh`."""
    closed: list[str]
    former: pl.DataFrame
    """The stored rows, of these and perhaps others."""


def review_tasks(pending: PendingRecords, rebuilt: Sequence[Rebuilt]) -> Tasks:
    shelf = pending.shelves.reviews
    keys = pl.concat(part.groups.keys for part in rebuilt)
    stored = pending.lookups.reviews(keys)
    links = pl.concat(part.groups.open_links for part in rebuilt)
    if not links.height:
        return Tasks(shelf.rows().with_columns(fresh=True), stored["key"].to_list(), stored)

    blocks = [d for part in rebuilt for d in part.groups.decisions if isinstance(d, NotSame)]
    named = pl.Series([key for block in blocks for key in (*block.keys, *block.others)], dtype=pl.String)
    ends = pl.concat([links["left"], links["right"], named]).unique()
    beyond = _homes(pending, ends.filter(~ends.is_in(keys.implode())), stored)
    homes = pl.concat([beyond, *(part.identities.members for part in rebuilt)])

    wanted = _best_links(links, homes, blocks)
    rows = wanted.join(stored, on=["left", "right"], how="left", suffix="_old")
    closed = stored["key"].filter(~stored["key"].is_in(rows["key"].implode()))
    rows = rows.filter(pl.any_horizontal(map(_differs, _COMPARED)))
    pairs = zip(rows["left"], rows["right"], strict=True)
    names = pl.Series([review_id(pending.entity_type, left, right) for left, right in pairs], dtype=pl.String)
    still_read = pl.col("read") & ~_differs("left_id") & ~_differs("right_id")
    rows = rows.with_columns(key=names, fresh=pl.col("commit").is_null(), read=still_read.fill_null(False))
    return Tasks(shelf.rows(rows.drop("commit")).with_columns(rows["fresh"]), closed.to_list(), stored)


def _homes(pending: PendingRecords, keys: pl.Series, tasks: pl.DataFrame) -> pl.DataFrame:
    """[key, entity_id] of records that stay where they are. Stored tasks tell it for most."""
    sides = (tasks.select_seq(key=side, entity_id=f"{side}_id") for side in ("left", "right"))
    told = pl.concat(sides).filter(among("key", keys)).unique("key")
    return pl.concat([told, pending.lookups.entity_ids(keys.filter(~keys.is_in(told["key"].implode())))])


def _differs(column: str) -> pl.Expr:
    return pl.col(column).ne_missing(pl.col(f"{column}_old"))


def _best_links(links: pl.DataFrame, homes: pl.DataFrame, blocks: Sequence[NotSame]) -> pl.DataFrame:
    links = links.with_columns(
        left=pl.min_horizontal("left", "right"), right=pl.max_horizontal("left", "right")
    )
    for side in ("left", "right"):
        links = links.join(
            homes.select(pl.col("key").alias(side), pl.col("entity_id").alias(f"{side}_id")), on=side
        )
    pair = pl.concat_str(
        pl.min_horizontal("left_id", "right_id"), pl.max_horizontal("left_id", "right_id"), separator=" "
    )
    links = links.with_columns(pair=pair).filter(pl.col("left_id") != pl.col("right_id"))
    if blocks:
        links = links.filter(~among("pair", _kept_apart(blocks, homes)))
    return links.sort(-pl.col("score"), "left", "right").unique("pair", keep="first")


def _kept_apart(blocks: Sequence[NotSame], homes: pl.DataFrame) -> list[str]:
    named = {key for block in blocks for key in (*block.keys, *block.others)}
    home = dict(homes.filter(among("key", list(named))).iter_rows())
    return [
        " ".join(sorted((home[key], home[other])))
        for block in blocks
        for key in block.keys
        for other in block.others
        if key in home and other in home
    ]


def review_id(entity_type: str, left: str, right: str) -> str:
    """It spells out the pair, so a verdict can be understood even after its task has closed."""
    return "R" + urlsafe_b64encode(orjson.dumps([entity_type, left, right])[1:-1]).decode().rstrip("=")


def reviewed_pair(review_id: str) -> tuple[str, str, str]:
    """The entity type and the two record keys."""
    try:
        entity_type, left, right = map(str, orjson.loads(b"[%s]" % urlsafe_b64decode(review_id[1:] + "==")))
    except ValueError:
        raise NotFoundError(f"{review_id!r} is not the id of a review", "List the queue again.") from None
    return entity_type, left, right
