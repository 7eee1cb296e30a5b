"""The review queue: pairs of entities that may be one. It follows the entities, so it never contradicts them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING

import polars as pl

from semhub.hub.mastering.golden import tied
from semhub.hub.mastering.tasks import reviewed_pair
from semhub.hub.outcome import Outcome
from semhub.hub.references import entity_rows, locate_live
from semhub.hub.session import Session
from semhub.hub.stewardship.decisions import require_unchanged, same_of
from semhub.hub.stewardship.queue import Lane, Queue
from semhub.model.access import Role
from semhub.model.decisions import Bundle, Decision, NotSame
from semhub.model.errors import InputError, NotFoundError, OutdatedError
from semhub.store.lookups import Lookups
from semhub.store.shelves import shelves_of

if TYPE_CHECKING:
    from semhub.hub.draft import Draft


@dataclass(frozen=True, slots=True)
class Verdict:
    review_id: str
    same: bool
    seen: int | None = None
    reason: str = ""


@dataclass(frozen=True, slots=True)
class Review:
    id: str
    entity_type: str
    left_id: str
    right_id: str
    left: str
    right: str
    """The records with the best link between the two entities."""
    score: float
    threshold: str
    reason: str
    ambiguous: bool
    """Another candidate is as good, and they cannot both be right."""
    read: bool
    seen: int
    """The commit at which this was read. A decision hands it back."""

    def verdict(self, *, same: bool, reason: str = "") -> Verdict:
        return Verdict(self.id, same, self.seen, reason)


@dataclass(frozen=True, slots=True)
class ReviewPage:
    total: int
    reviews: Sequence[Review]


@dataclass(frozen=True, slots=True)
class Reviewed:
    bundles: Sequence[Bundle]
    """One for each verdict, to revoke it by."""
    outcome: Outcome


class Reviews(Session):
    def reviews(
        self,
        entity_type: str | None = None,
        *,
        min_score: float | None = None,
        max_score: float | None = None,
        read: bool | None = None,
        ambiguous: bool | None = None,
        entity_id: str | None = None,
        offset: int = 0,
        limit: int | None = None,
    ) -> ReviewPage:
        """Open tasks, the likeliest first."""
        if min(offset, limit or 0) < 0:
            raise InputError("a page's size or offset is negative", "Give 0 or more.")
        asked = (self.entity_type_named(entity_type) if entity_type else None, ambiguous, read)

        def wanted(lane: Lane) -> bool:
            return all(value in (None, own) for value, own in zip(asked, lane, strict=True))

        with self.workspace.store.gate.reading():
            among = None if entity_id is None else self._review_ids(entity_id)
            seen, queue = self.commit, self.workspace.service(Queue)
            total, ids = queue.page(wanted, (min_score, max_score), among, offset, limit)
            found = {review.id: review for review in self._stored(ids, seen)}
        return ReviewPage(total, [found[review_id] for review_id in ids if review_id in found])

    def review(self, review_id: str) -> Review:
        for review in self._stored([review_id], self.commit):
            return review
        raise NotFoundError(
            f"no open review has the id {review_id!r}", "It may have been settled; list the queue again."
        )

    def mark_read(self, review_ids: Collection[str], read: bool = True) -> None:
        with self.drafting("mark read", Role.STEWARD, project=self.workspace.active) as draft:
            for name in draft.entity_types:
                rows = self.workspace.store.rows(shelves_of(name).reviews, review_ids)
                marked = rows.filter(pl.col("read") != read).with_columns(read=read)
                draft.put_part(draft.maker.reviews(name, marked, []))
            draft.commit(atomic=True)

    def decide(self, *verdicts: Verdict, reason: str = "") -> Reviewed:
        """Settles tasks, all or none. A verdict that is already in force changes nothing."""
        with self.drafting("review", Role.STEWARD, reason=reason) as draft:
            asked = {verdict.review_id for verdict in verdicts}
            accepted = {verdict.review_id for verdict in verdicts if verdict.same}
            still_open = {review.id: review for review in self._stored(asked, self.commit)}
            joining = [still_open[key] for key in accepted & still_open.keys()]
            _refuse_exclusive(joining)
            bundles = [self._bundle(draft, verdict, verdict.review_id in still_open) for verdict in verdicts]
            for name in draft.entity_types:
                _refuse_chains(draft, name, [review for review in joining if review.entity_type == name])
            return Reviewed(bundles, draft.commit(atomic=True))

    def _bundle(self, draft: Draft, verdict: Verdict, is_open: bool) -> Bundle:
        """Accepting joins whole entities, so both must be as they were seen. Rejecting concerns two records."""
        name, *keys = reviewed_pair(verdict.review_id)
        action = "merge" if verdict.same else "not-same"
        for bundle in () if is_open else draft.log.bundles_naming(name, keys[:1]):
            if (bundle.reference, bundle.action, bundle.revoked) == (verdict.review_id, action, False):
                return bundle
        records = draft.records(self.entity_type_named(name)).get(keys).frame
        if len(records.filter(pl.col("commit") <= (verdict.seen or self.commit))) < len(keys):
            raise OutdatedError(
                f"{' or '.join(keys)} has changed since you saw it", "Look at it again, then decide."
            )
        entities = [locate_live(self.workspace, key, name) for key in keys]
        if entities[0].entity_id == entities[1].entity_id:
            problem = f"{' and '.join(keys)} have since become one entity, {entities[0].entity_id}"
            raise OutdatedError(problem, "If that is wrong, unmerge them.")
        decision: Decision = NotSame(name, (keys[0],), (keys[1],))
        if verdict.same:
            require_unchanged(entities, verdict.seen)
            if not is_open:
                raise OutdatedError(
                    f"the review of {' and '.join(keys)} is no longer open", "List the queue again."
                )
            decision = same_of(entities)
        return draft.decide([decision], verdict.review_id, action, verdict.reason)

    def _review_ids(self, entity_id: str) -> list[str]:
        for name, rows in entity_rows(self.workspace, [entity_id]):
            members = rows["members"].explode().drop_nulls()
            return Lookups(self.workspace.store, name).review_ids(members).to_list()
        return []

    def _stored(self, ids: Collection[str], seen: int) -> Iterator[Review]:
        for name in self.workspace.activation.types:
            rows = self.workspace.store.rows(shelves_of(name).reviews, ids)
            for row in rows.drop("commit", "content").rename({"key": "id"}).iter_rows(named=True):
                yield Review(**row, entity_type=name, seen=seen)


def _refuse_exclusive(accepted: Sequence[Review]) -> None:
    ambiguous = Counter(entity_id for r in accepted if r.ambiguous for entity_id in (r.left_id, r.right_id))
    for entity_id, count in ambiguous.items():
        if count > 1:
            raise OutdatedError(
                f"{entity_id} is accepted with {count} candidates that exclude each other",
                "Accept one of them.",
            )


def _refuse_chains(draft: Draft, name: str, accepted: Sequence[Review]) -> None:
    """Pairs that are accepted together must not join what a steward keeps apart, as they could not one by one."""
    if len(accepted) < 2:
        return
    left, right = pl.Series([r.left_id for r in accepted]), pl.Series([r.right_id for r in accepted])
    labels = tied(left, right)
    chain_of = dict(zip([*left, *right], [*labels, *labels], strict=True))
    entities = draft.workspace.store.rows(shelves_of(name).entities, chain_of)
    home = dict(entities.select("members", "key").explode("members").iter_rows())
    blocks = (decision for decision in draft.log.naming(name, home) if isinstance(decision, NotSame))
    for key, other in (pair for block in blocks for pair in product(block.keys, block.others)):
        ids = {home.get(key), home.get(other)}
        if len(ids - {None}) == 2 and len({chain_of[entity_id] for entity_id in ids}) == 1:
            raise InputError(
                f"the accepted pairs would join {key} and {other}, which are decided not to be the same",
                "Reject a pair between them, or take that decision back.",
            )
