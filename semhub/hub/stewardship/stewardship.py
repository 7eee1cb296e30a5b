"""Stewards' decisions. Each is a bundle with an author, a time and a reason, and each can be revoked."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from semhub.hub.entities.past import Past
from semhub.hub.mastering.pinning import placed, stored_overrides
from semhub.hub.outcome import Outcome
from semhub.hub.references import Located, locate, locate_live, locate_together
from semhub.hub.session import Session
from semhub.hub.stewardship.decisions import apart_within, parting, require_unchanged, same_of
from semhub.hub.stewardship.pins import checked_value
from semhub.model.access import Role, not_cleared
from semhub.model.decisions import Bundle, Decision, NotSame, Pin, Same, named_keys
from semhub.model.errors import InputError, NotFoundError

if TYPE_CHECKING:
    from semhub.hub.draft import Draft


@dataclass(frozen=True, slots=True)
class Decided:
    bundle: Bundle | None
    """None if there was nothing to decide."""
    entity_ids: tuple[str, ...]
    """The entities that the records concerned are now in."""
    outcome: Outcome


class Stewardship(Session):
    """An id is an entity id or a record. `seen` is the commit at which the caller looked, to refuse a stale view."""

    def merge(
        self,
        *ids: str,
        reason: str = "",
        into: str | None = None,
        entity_type: str | None = None,
        seen: int | None = None,
    ) -> Decided:
        """Makes these one entity, whatever the rules say. It keeps the oldest id, or that of `into`."""
        with self.drafting("merge", Role.STEWARD, reason=reason) as draft:
            named = [*ids, into] if into and into not in ids else ids
            entities = locate_together(self.workspace, named, entity_type)
            if len({entity.entity_id for entity in entities}) > 1:
                require_unchanged(entities, seen)
            kept = locate_live(self.workspace, into, entity_type).entity_id if into else None
            return self._decide(draft, [same_of(entities, kept)])

    def unmerge(
        self,
        id: str,
        *,
        members: Sequence[str] = (),
        last: bool = False,
        block: bool = True,
        reason: str = "",
        entity_type: str | None = None,
        seen: int | None = None,
    ) -> Decided:
        """Takes a record out of its entity; or, of an entity, these `members`, the `last` merge, or everything.

        An id that was merged away takes out the records that it had.
        With `block` they stay apart until the decision is revoked. Without, only until one of them changes.
        """
        with self.drafting("unmerge", Role.STEWARD, reason=reason) as draft:
            entity = locate_live(self.workspace, id, entity_type)
            members = [members] if isinstance(members, str) else members
            named = [locate(self.workspace, member, entity.entity_type) for member in members]
            if any(one.key is None for one in named):
                raise InputError("the members to take out must be records", "Give each as SOURCE/ID.")
            parts = self._leaving(entity, [str(one.key) for one in named], last)
            if not (decisions := parting(entity, parts, block)):
                return self._undecided(entity)
            require_unchanged([entity], seen)
            return self._decide(draft, decisions)

    def not_same(self, one: str, other: str, *, reason: str = "", entity_type: str | None = None) -> Decided:
        """Keeps two records or entities apart for good, directly and through any other record."""
        with self.drafting("not-same", Role.STEWARD, reason=reason) as draft:
            entities = locate_together(self.workspace, [one, other], entity_type)
            keys, others = (entity.records for entity in entities)
            if entities[0].entity_id == entities[1].entity_id:
                keys, others = apart_within(keys, others)
            return self._decide(draft, [NotSame(entities[0].entity_type, keys, others)])

    def pin(
        self,
        id: str,
        property: str,
        value: Any,
        *,
        reason: str = "",
        entity_type: str | None = None,
        seen: int | None = None,
    ) -> Decided:
        """Gives a property this value, whatever the records say. None blanks it."""
        with self.drafting("pin", Role.STEWARD, reason=reason) as draft:
            entity = locate_live(self.workspace, id, entity_type)
            model = draft.project.models.get(entity.entity_type)
            value = checked_value(model, property, value)
            if self.hides(entity.entity_type, property):
                raise not_cleared(f"{property} is personal data")
            require_unchanged([entity], seen)
            key = entity.key or str(entity.anchor)
            heirs = tuple(member for member in entity.members if member != key)
            return self._decide(draft, [Pin(entity.entity_type, key, property, value, heirs)])

    def unpin(self, id: str, property: str, *, reason: str = "", entity_type: str | None = None) -> Decided:
        """Revokes the pins of a property, so that the rules choose its value again."""
        with self.drafting("unpin", Role.STEWARD, reason=reason) as draft:
            entity = locate_live(self.workspace, id, entity_type)
            overrides = stored_overrides(draft.log, self.workspace.store, entity.entity_type, entity.members)
            own = [pin for home, pin in placed(*overrides) if home == entity.entity_id]
            pins = [
                bundle
                for bundle in draft.log.bundles_naming(entity.entity_type, entity.members)
                if not bundle.revoked
                and all(isinstance(d, Pin) and d.property == property and d in own for d in bundle.decisions)
            ]
            revoked = [draft.revoke(bundle) for bundle in pins]
            return self._decided(draft, revoked[-1]) if revoked else self._undecided(entity)

    def revoke(self, number: int, *, reason: str = "") -> Decided:
        """Takes a decision back. The entities become what they would be had it never been made."""
        with self.drafting("revoke", Role.STEWARD, reason=reason) as draft:
            return self._decided(draft, self._revoked(draft, number))

    def revoke_all(self, numbers: Sequence[int], *, reason: str = "") -> Outcome:
        """Takes several decisions back, all or none."""
        with self.drafting("revoke", Role.STEWARD, reason=reason) as draft:
            for number in set(numbers):
                self._revoked(draft, number)
            return draft.commit(atomic=True)

    def decisions(self, id: str | None = None, entity_type: str | None = None) -> list[Bundle]:
        """The decisions about one entity's records, or all of them, oldest first. Revoked ones are included."""
        log = self.workspace.decisions
        if id is None:
            bundles = [bundle for _, bundle in sorted(log.bundles.items())]
        else:
            entity = locate(self.workspace, id, entity_type)
            bundles = log.bundles_naming(entity.entity_type, entity.members or [str(entity.key)])
        return [self.visible_bundle(bundle) for bundle in bundles]

    def _revoked(self, draft: Draft, number: int) -> Bundle:
        bundle = self.workspace.decisions.bundles.get(number)
        if bundle is None:
            raise NotFoundError(f"there is no decision {number}", "`semhub decisions` lists them.")
        if bundle.action == "hierarchy":  # Later plans may rest on it, which undo checks.
            fix = f"Use: semhub hierarchy undo {bundle.reference}"
            raise InputError(f"decision {number} applied a hierarchy plan", fix)
        return bundle if bundle.revoked else draft.revoke(bundle)

    def _leaving(self, entity: Located, keys: Sequence[str], last: bool) -> Sequence[tuple[str, ...]]:
        entity_id, former = str(entity.entity_id), entity.redirected_from
        if last:
            return Past(self, entity.entity_type, entity.members, entity_id).last_inputs(entity_id)
        if former and not keys:
            had = Past(self, entity.entity_type, entity.members, former).last_members(former)
            if part := tuple(key for key in had if key in entity.members):
                return [part]
            return []
        return [(key,) for key in keys or entity.records if key in entity.members]

    def _decide(self, draft: Draft, decisions: Sequence[Decision]) -> Decided:
        """Repeating the newest decision about some records changes nothing, so a request is safe to retry."""
        keys = [key for decision in decisions for key in named_keys(decision)]
        standing = [
            b for b in draft.log.bundles_naming(decisions[0].entity_type, keys) if not (b.revoked or b.lapsed)
        ]
        if standing and [*map(_unordered, standing[-1].decisions)] == [*map(_unordered, decisions)]:
            return self._decided(draft, standing[-1])
        return self._decided(draft, draft.decide(decisions))

    def _undecided(self, entity: Located) -> Decided:
        return Decided(None, (str(entity.entity_id),), Outcome(self.commit))

    def _decided(self, draft: Draft, bundle: Bundle) -> Decided:
        outcome = draft.commit(atomic=True)
        homes: list[str] = []
        for decision in bundle.decisions:
            lookups = draft.records(decision.entity_type).lookups
            homes.extend(lookups.entity_ids(named_keys(decision))["entity_id"])
        return Decided(self.visible_bundle(bundle), tuple(dict.fromkeys(homes)), outcome)


def _unordered(decision: Decision) -> Decision:
    return replace(decision, keys=tuple(sorted(decision.keys))) if isinstance(decision, Same) else decision
