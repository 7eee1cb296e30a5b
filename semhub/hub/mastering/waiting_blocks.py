"""Blocks on URIs that are not records yet. Each becomes a decision in the commit that makes both records."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

import polars as pl

from semhub.model.decisions import NotSame
from semhub.paths.parsing import dump_json
from semhub.store.changes import Part
from semhub.store.reader import among
from semhub.store.shelves import shelf

if TYPE_CHECKING:
    from semhub.hub.draft import Draft

BLOCK = "block"
WAITING_BLOCKS = shelf("block", left=pl.String(), right=pl.String())


def block_key(one: str, other: str) -> str:
    return dump_json(sorted((one, other)))


def wait(draft: Draft, pairs: Iterable[tuple[str, str]]) -> None:
    rows = pl.DataFrame([(block_key(*pair), *pair) for pair in pairs], ["key", "left", "right"], orient="row")
    draft.put_part(Part(WAITING_BLOCKS, WAITING_BLOCKS.rows(rows)))


def decide_waiting(draft: Draft) -> None:
    store = draft.workspace.store
    if not store.holds(WAITING_BLOCKS.predicate):
        return
    waiting = store.rows(WAITING_BLOCKS).sort("key")
    for name in draft.entity_types:
        claims = draft.records(name).with_uri(pl.concat([waiting["left"], waiting["right"]]).unique())
        keys = dict(claims.sort("key").group_by("uri").agg("key").iter_rows())
        due = waiting.filter(among("left", list(keys)), among("right", list(keys)))
        for left, right in due.select("left", "right").iter_rows():
            draft.decide([NotSame(name, tuple(keys[left]), tuple(keys[right]))], action=BLOCK)
        if due.height:
            draft.put_part(Part(WAITING_BLOCKS, WAITING_BLOCKS.rows(), due["key"].to_list()))
