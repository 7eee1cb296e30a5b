"""Match blocks: not-same decisions, by URI."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from typing import TYPE_CHECKING

import polars as pl

from semhub.hub.mastering.waiting_blocks import BLOCK, WAITING_BLOCKS, block_key, wait
from semhub.hub.named_options.setups import locate_uri
from semhub.hub.references import Located
from semhub.hub.session import Session
from semhub.model.access import Role
from semhub.model.decisions import Decision, NotSame
from semhub.model.errors import InputError, LimitError
from semhub.store.lookups import Lookups

if TYPE_CHECKING:
    from semhub.hub.draft import Draft

MAX_BLOCKED_URIS = 200
"""In one call, since every pair of them is blocked."""


class Blocks(Session):
    def blocks(self, uri: str) -> list[str]:
        """The URIs that this one is kept apart from."""
        waiting = self.workspace.store.rows(WAITING_BLOCKS)
        waiting = waiting.filter((pl.col("left") == uri) | (pl.col("right") == uri))
        found = {*waiting["left"], *waiting["right"]}
        if located := locate_uri(self.workspace, uri):
            keys = self._blocked_keys(located)
            found.update(Lookups(self.workspace.store, located.entity_type).uris(list(keys))["uri"])
        return sorted(found - {uri})

    def block(self, uris: Sequence[str]) -> None:
        """Keeps every pair of these apart. A URI need not name anything yet."""
        uris = list(dict.fromkeys(uris))
        if len(uris) < 2:
            raise InputError("a block takes at least two different URIs", "Name both documents.")
        if len(uris) > MAX_BLOCKED_URIS:
            raise LimitError(f"one call can block at most {MAX_BLOCKED_URIS} URIs", "Block them in pairs.")
        with self.drafting(BLOCK, Role.STEWARD) as draft:
            located, waiting = {uri: locate_uri(self.workspace, uri) for uri in uris}, []
            for pair in combinations(uris, 2):
                one, other = map(located.get, pair)
                if not (one and other and one.entity_type == other.entity_type):
                    waiting.append(pair)
                elif set(one.records) & set(other.records):
                    raise InputError(
                        f"{' and '.join(pair)} are a merge and its member", "Unmerge it instead."
                    )
                elif one.entity_id == other.entity_id or set(other.records) - self._blocked_keys(one):
                    draft.decide([NotSame(one.entity_type, one.records, other.records)])
            wait(draft, waiting)
            draft.commit(atomic=True)

    def unblock(self, uri: str, other_uri: str) -> bool:
        """Whether there was a block. The rules then decide again, but a merge that was undone stays undone."""
        with self.drafting("unblock", Role.STEWARD) as draft:
            key = block_key(uri, other_uri)
            existed = self.workspace.store.content(WAITING_BLOCKS, key) is not None
            draft.put_row(WAITING_BLOCKS, key, None)
            one, other = locate_uri(self.workspace, uri), locate_uri(self.workspace, other_uri)
            if one and other:
                existed |= _lift(draft, one.entity_type, set(one.records), set(other.records))
            draft.commit(atomic=True)
        return existed

    def _blocked_keys(self, located: Located) -> set[str]:
        keys = set(located.records)
        decisions = self.workspace.decisions.naming(located.entity_type, keys)
        return {key for decision in decisions for key in _kept_from(decision, keys)}


def _kept_from(decision: Decision, keys: set[str]) -> Iterator[str]:
    if isinstance(decision, NotSame) and not decision.lapses:
        for near, far in ((decision.keys, decision.others), (decision.others, decision.keys)):
            yield from far if keys.intersection(near) else ()


def _lift(draft: Draft, entity_type: str, keys: set[str], others: set[str]) -> bool:
    """A bundle is revoked whole, so what it says of other pairs is decided again."""
    bundles = [
        bundle
        for bundle in draft.log.bundles_naming(entity_type, keys)
        if not bundle.revoked and any(others.intersection(_kept_from(d, keys)) for d in bundle.decisions)
    ]
    lookups = draft.records(entity_type).lookups
    for bundle in bundles:
        draft.revoke(bundle)
        again: list[Decision] = [d for d in bundle.decisions if not isinstance(d, NotSame)]
        for block in (d for d in bundle.decisions if isinstance(d, NotSame)):
            homes = dict(lookups.entity_ids([*block.keys, *block.others]).iter_rows())
            for key in block.keys:
                freed = others if key in keys else keys if key in others else set()
                # A pair that has been merged by hand since must not be parted by a newer decision.
                apart = [other for other in block.others if homes.get(other, other) != homes.get(key)]
                for lapses in (False, True):
                    if rest := tuple(o for o in apart if (block.lapses or o in freed) == lapses):
                        again.append(NotSame(entity_type, (key,), rest, lapses))
        if again:
            draft.log.put(replace(draft.decide(again), lapsed=True))
    return bool(bundles)
