"""Grows changed records to all that must be recomputed with them, and clusters those."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import polars as pl

from semhub.hub.mastering.decision_log import DecisionLog
from semhub.hub.mastering.pending import PendingRecords
from semhub.matching.index import MatchIndex
from semhub.matching.resolution import resolve
from semhub.model.decisions import Decision, NotSame, Pin, Retire, Same, named_keys
from semhub.model.documents import Documents
from semhub.store.reader import among


@dataclass(frozen=True, slots=True)
class Groups:
    """Whole groups of one type, before and after a change."""

    keys: pl.Series
    """Every record concerned, deleted and retired ones too."""
    records: Documents
    """Those that exist."""
    members: pl.DataFrame
    """[key, cluster], in merge order."""
    open_links: pl.DataFrame
    decisions: Sequence[Decision]
    former: pl.DataFrame
    """[key, entity_id]: the stored membership."""
    stored: pl.DataFrame
    """The rows of every id that follows one of the records."""


def retired_keys(decisions: Sequence[Decision]) -> list[str]:
    return [key for decision in decisions if isinstance(decision, Retire) for key in decision.keys]


def regroup(
    pending: PendingRecords, indexes: Sequence[MatchIndex], log: DecisionLog, seeds: pl.Series
) -> Groups:
    """Links, decisions, shared URIs and stored entities each pull in more records, until none does."""
    keys = pl.Series("key", dtype=pl.String)
    records, stored = pending.get([]), pending.shelves.entities.rows()
    new = seeds.unique()
    while True:
        while len(new):
            stored = _entities_following(pending, new, stored)
            new = _unseen(pl.concat([new.alias("key"), _members(stored)["key"]]), keys)
            keys = pl.concat([keys, new])
            found = pending.get(new)
            records = Documents.concat([records, found]) if len(found) else records
            claims = pending.with_uri(_open_uris(pending, log, found, stored))
            ties = [d for d in log.naming(pending.entity_type, new) if isinstance(d, Same | Pin)]
            pulled = pl.Series([key for tie in ties for key in named_keys(tie)], dtype=pl.String)
            new = _unseen(pl.concat([claims["key"], pulled]), keys)

        decisions = log.naming(pending.entity_type, keys)
        live = records.frame["key"]
        if retired := retired_keys(decisions):
            live = _unseen(live, pl.Series(retired))
        joins = [
            *_one_per_uri(pending.entity_type, records),
            *(d for d in decisions if isinstance(d, Same | NotSame)),
        ]
        resolution = resolve(indexes, live, joins, partial(_holds, live))
        new = _unseen(resolution.members["key"], keys)
        if not len(new):
            return Groups(
                keys, records, resolution.members, resolution.open_links, decisions, _members(stored), stored
            )


def _entities_following(pending: PendingRecords, keys: pl.Series, known: pl.DataFrame) -> pl.DataFrame:
    """`known`, with the rows of the ids that follow or hold these records."""
    store, lookups, shelf = pending.store, pending.lookups, pending.shelves.entities
    keys = _unseen(keys, _members(known)["key"]) if known.height else keys
    written = pending.written.frame
    live = lookups.entities(_unseen(keys, written["key"].filter(written["fresh"])))
    # An id that follows a member redirects to the member's entity. Others follow records that are in none.
    former = [lookups.redirected_ids(live["key"]), lookups.anchored_ids(_unseen(keys, _members(live)["key"]))]
    known = pl.concat([known, live]).unique("key") if known.height else live
    ids = _unseen(pl.concat(former), known["key"])
    return pl.concat([known, store.rows(shelf, ids)]) if len(ids) else known


def _open_uris(
    pending: PendingRecords, log: DecisionLog, found: Documents, stored: pl.DataFrame
) -> pl.Series:
    """The URIs that may have claimants elsewhere. An entity has them all, unless a decision or a fault parted them."""
    settled = {
        key
        for members, stale in zip(stored["members"].to_list(), stored["stale"].to_list(), strict=True)
        if members and not stale and not log.bundles_naming(pending.entity_type, members)
        for key in members
    }
    uris, keys = found.frame["uri"], found.frame["key"]
    if settled:
        uris = uris.filter(~keys.is_in(list(settled.difference(pending.written.frame["key"]))))
    return uris.unique()


def _members(entities: pl.DataFrame) -> pl.DataFrame:
    if not entities.height:
        return pl.DataFrame(schema={"key": pl.String, "entity_id": pl.String})
    return entities.select(key="members", entity_id="key").explode("key").drop_nulls()


def _holds(keys: pl.Series, asked: pl.Series) -> pl.Series:
    return asked.is_in(keys.implode())


def _unseen(keys: pl.Series, seen: pl.Series) -> pl.Series:
    return keys.filter(~keys.is_in(seen.implode())).unique() if len(keys) else keys


def _one_per_uri(entity_type: str, records: Documents) -> list[Same]:
    """Records that claim one URI are one entity, unless a steward says otherwise."""
    uris = records.frame["uri"]
    if uris.n_unique() == len(uris):
        return []
    shared = records.frame.select("uri", "key").filter(uris.is_duplicated())
    sets = shared.sort("uri", "key").group_by("uri", maintain_order=True).agg("key")
    return [Same(entity_type, tuple(keys)) for keys in sets["key"].to_list()]


def outside(keys: pl.Series, groups: Sequence[Groups]) -> pl.Series:
    """Those of the keys that none of the groups holds."""
    frame = keys.to_frame("key")
    for group in groups:
        frame = frame.filter(~among("key", group.keys))
    return frame["key"]
