"""Two entities side by side: those that wait for review, or any two that a steward picks."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from starlette.responses import Response

from semhub.hub.entities.entities import Entity
from semhub.hub.entities.explanations import PairExplanation
from semhub.hub.stewardship.reviews import Review, Verdict
from semhub.model.access import Role
from semhub.model.errors import HookError, InputError, NotFoundError
from semhub.model.linking import Threshold
from semhub.server.console import values
from semhub.server.console.pages.decisions import announce
from semhub.server.console.visits import Visit, action, page

_PAGE_SIZES = (25, 100, 500)
_PREVIEWED_RECORDS = 50
"""A larger merge is worked out only when it is asked for, since that takes longer than all the rest of the page."""


class Preview(StrEnum):
    SHOWN = "shown"
    OFFERED = "offered"
    FAILED = "failed"


@dataclass(frozen=True, slots=True)
class Row:
    path: str
    left: Sequence[values.Span]
    right: Sequence[values.Span]
    merged: Any
    is_hidden: bool


@dataclass(frozen=True, slots=True)
class Comparison:
    left: Entity
    right: Entity
    preview: Preview
    rows: Sequence[Row]
    explanation: PairExplanation
    thresholds: dict[str, Sequence[Threshold]]
    """By matching step."""


def _comparison(visit: Visit, one: str, other: str, left: Entity, right: Entity) -> Comparison:
    """`one` and `other` name the two entities, or the record of each that is to be scored."""
    hub, name = visit.hub, left.entity_type
    explanation = hub.explain_pair(one, other)
    merged, preview = None, Preview.OFFERED
    if left.id == right.id:
        merged, preview = left, Preview.SHOWN
    elif len(left.members) + len(right.members) <= _PREVIEWED_RECORDS or visit.fields.flag("preview"):
        try:
            merged, preview = hub.merge_preview(one, other, wait=False), Preview.SHOWN
        except HookError:  # The pair can still be judged.
            preview = Preview.FAILED
    model = hub.models.get(name)
    ours, theirs, golden = (values.cells(entity.values if entity else {}) for entity in (left, right, merged))
    rows = [
        Row(
            path,
            *values.compared(values.shown(ours.get(path)), values.shown(theirs.get(path))),
            golden.get(path),
            path not in golden and hub.hides(name, path),
        )
        for path in values.paths(model, left.values, right.values)
        if path in ours or path in theirs or hub.hides(name, path)
    ]
    matching = hub.workspace.active.mastering(name).matching
    return Comparison(
        left,
        right,
        preview,
        rows,
        explanation,
        {step: o.linking.thresholds for step, o in matching.items()},
    )


def _of_review(visit: Visit, review: Review, known: Mapping[str, Entity]) -> Comparison:
    one, other = (f"{review.entity_type}:{key}" for key in (review.left, review.right))
    left, right = (known.get(id_) or visit.hub.entity(id_) for id_ in (review.left_id, review.right_id))
    return _comparison(visit, one, other, left, right)


def _queue(visit: Visit) -> Response:
    """`at` is the place in the queue of the review that is open, so deciding one brings up the next."""
    hub, fields = visit.hub, visit.fields
    size = min(fields.count("size") or _PAGE_SIZES[0], _PAGE_SIZES[-1])
    at = fields.count("at") or 0
    queue = hub.reviews(
        fields.text("type") or None,
        min_score=fields.number("min"),
        max_score=fields.number("max"),
        ambiguous=fields.answer("ambiguous"),
        entity_id=fields.text("entity") or None,
        offset=at - at % size,
        limit=size,
    )
    if at >= queue.total > 0:
        return visit.done(visit.here(at=queue.total - 1))
    review = next(iter(queue.reviews[at % size :]), None)
    if named := fields.text("id"):
        with suppress(NotFoundError):
            review = hub.review(named)
    if review in queue.reviews:
        at += queue.reviews.index(review) - at % size
    entities = hub.entities([id_ for each in queue.reviews for id_ in (each.left_id, each.right_id)])
    return visit.page(
        "reviews.html",
        queue=queue,
        review=review,
        at=at,
        size=size,
        sizes=_PAGE_SIZES,
        entities=entities,
        comparison=review and _of_review(visit, review, entities),
        types=sorted(hub.models),
    )


def _decide(visit: Visit) -> Response:
    fields = visit.fields
    if not (ids := fields.texts("review")):
        raise InputError("no review is chosen", "Tick some in the list.")
    same, seen = fields.required("verdict") == "same", fields.count("seen")
    if seen is None:
        raise InputError("the form does not say what you saw", "Reload the page.")
    reviewed = visit.hub.decide(*(Verdict(id_, same, seen) for id_ in ids), reason=fields.text("reason"))
    visit.desk.verdicts.append([bundle.number for bundle in reviewed.bundles])
    pairs = "the pair" if len(ids) == 1 else f"{len(ids):,} pairs"
    return visit.done(
        visit.back("/reviews"), f"Merged {pairs}." if same else f"Kept {pairs} apart.", reviewed.outcome
    )


def _undo(visit: Visit) -> Response:
    """Takes back this session's latest verdict, and opens its review again."""
    if not visit.desk.verdicts:
        raise InputError("there is nothing to undo", "Decisions lists the earlier ones.")
    numbers = visit.desk.verdicts[-1]
    outcome = visit.hub.revoke_all(numbers)
    visit.desk.verdicts.pop()
    review = visit.hub.workspace.decisions.bundles[numbers[0]].reference
    return visit.done(visit.back("/reviews", id=review), "Undone.", outcome)


def _compare(visit: Visit) -> Response:
    seen, ids = visit.hub.commit, visit.fields.texts("id")
    if len(ids) != 2:
        raise InputError("a comparison takes two entities", "Tick exactly two.")
    comparison = _comparison(visit, ids[0], ids[1], *map(visit.hub.entity, ids))
    lookups = (lookup for own in visit.explorer.source_objects().values() for lookup in own.lookups)
    has_children = any(lookup.owns and lookup.object == comparison.left.entity_type for lookup in lookups)
    return visit.page("compare.html", comparison=comparison, seen=seen, has_children=has_children)


def _judge(visit: Visit) -> Response:
    hub, fields = visit.hub, visit.fields
    left, right, reason = fields.required("left"), fields.required("right"), fields.text("reason")
    if fields.required("verdict") == "same":
        return announce(
            visit, left, hub.merge(left, right, reason=reason, seen=fields.count("seen")), "Merged."
        )
    return announce(
        visit, left, hub.not_same(left, right, reason=reason), f"{left} and {right} will stay apart."
    )


routes = [
    page("/reviews", _queue),
    action("/reviews/decide", _decide, Role.STEWARD),
    action("/reviews/undo", _undo, Role.STEWARD),
    page("/compare", _compare),
    action("/compare", _judge, Role.STEWARD),
]
