"""Entity ids, the only thing that depends on history.

Each id follows an anchor: the record that it was issued for. A cluster takes one of the ids that follow its
records, and the others redirect to it. So a merge keeps the oldest id, and a split hands each part its own.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

PREFIX = "E"


def age(entity_id: str | pl.Expr) -> pl.Expr:
    column = pl.col(entity_id) if isinstance(entity_id, str) else entity_id
    return column.str.slice(len(PREFIX)).cast(pl.Int64, strict=False)


@dataclass(frozen=True, slots=True)
class Identities:
    members: pl.DataFrame
    """[key, entity_id], in the order given."""
    ids: pl.DataFrame
    """[key, anchor, successor]: every id, with the id that it now resolves to (itself, another, or null)."""
    issued: int


def assign_ids(
    members: pl.DataFrame, former: pl.DataFrame, known: pl.DataFrame, preferred: Sequence[str], issued: int
) -> Identities:
    """Names the clusters of `members` [key, cluster].

    `former` [key, entity_id] is the membership so far, and `known` [key, anchor] the ids that follow any record
    of either. `preferred` are the ids that stewards chose to keep, the newest choice last.
    """
    ids = known.select("key", "anchor").join(members.rename({"key": "anchor"}), on="anchor", how="left")
    if ids["cluster"].has_nulls():
        ids = _reanchored(ids, members, former)
    order = [~pl.col("key").is_in(former["entity_id"].implode()), age("key")]
    if preferred:
        places = {entity_id: place for place, entity_id in enumerate(preferred)}
        order.insert(0, -pl.col("key").replace_strict(places, default=-1))
    ranked = ids.drop_nulls("cluster").sort(order)
    names = ranked.unique("cluster", keep="first").select("cluster", successor="key")

    unnamed = members.join(names, on="cluster", how="anti") if names.height else members
    if unnamed.height:
        firsts = unnamed.group_by("cluster").agg(anchor=pl.col("key").min()).sort("anchor")
        number = pl.int_range(pl.len(), dtype=pl.Int64) + issued + 1
        new = firsts.select(key=pl.concat_str(pl.lit(PREFIX), number), anchor="anchor", cluster="cluster")
        ids, issued = pl.concat([ids, new]), issued + new.height
        names = pl.concat([names, new.select("cluster", successor="key")])
    named = members.join(names, on="cluster", maintain_order="left").select("key", entity_id="successor")
    return Identities(named, ids.join(names, on="cluster", how="left").drop("cluster"), issued)


def _reanchored(ids: pl.DataFrame, members: pl.DataFrame, former: pl.DataFrame) -> pl.DataFrame:
    """An id whose anchor is gone passes to what remains of its entity: its own anchor, else its largest part."""
    anchors = ids.select(entity_id="key", own="anchor")
    heirs = (
        former.join(members, on="key")
        .join(anchors, on="entity_id", how="left")
        .sort(pl.col("key") != pl.col("own"), -pl.len().over("entity_id", "cluster").cast(pl.Int64), "key")
        .unique("entity_id", keep="first")
        .select("entity_id", heir="key", heir_cluster="cluster")
    )
    ids = ids.join(former, left_on="anchor", right_on="key", how="left")
    ids = ids.join(heirs, on="entity_id", how="left")
    return ids.select(
        "key",
        anchor=pl.when(pl.col("cluster").is_null()).then(pl.coalesce("heir", "anchor")).otherwise("anchor"),
        cluster=pl.coalesce("cluster", "heir_cluster"),
    )
