"""The open reviews in their order, so that a page and the counts cost the same in a queue of any length."""

import heapq
import math
import threading
from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from itertools import islice
from operator import itemgetter
from typing import NamedTuple

import polars as pl

from semhub.hub.stewardship.following import review_changes
from semhub.hub.workspace import Workspace
from semhub.model.entity_types import UNTYPED

_VIEWED = 'review_id AS key, score, entity_type, ambiguous, "read"'

Place = tuple[float, str]
"""A review's score, negated so that the likeliest sorts first, and its id."""


class Lane(NamedTuple):
    """The reviews that no filter but the score tells apart."""

    entity_type: str
    ambiguous: bool
    read: bool


class Queue:
    """It follows the commits. Call it inside `gate.reading()`."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._lock = workspace, threading.Lock()
        self._reached: dict[str, int] = {}
        self._lanes: defaultdict[Lane, list[Place]] = defaultdict(list)
        self._places: dict[str, Place] = {}
        workspace.forgetting.append(self._clear)

    def total(self, entity_type: str) -> int:
        with self._lock:
            self._catch_up()
            return sum(len(places) for lane, places in self._lanes.items() if lane.entity_type == entity_type)

    def page(
        self,
        wanted: Callable[[Lane], bool],
        scores: tuple[float | None, float | None],
        among: Collection[str] | None,
        offset: int,
        limit: int | None,
    ) -> tuple[int, list[str]]:
        """How many reviews are in the wanted lanes and between the two scores, and the ids of one page."""
        low, high = scores
        with self._lock:
            self._catch_up()
            lanes = [places for lane, places in self._lanes.items() if wanted(lane)]
            if among is not None:
                own = sorted(self._places[review_id] for review_id in among if review_id in self._places)
                lanes = [[place for place in own if _position(places, place) is not None] for places in lanes]
            spans = [
                range(
                    bisect_left(places, -math.inf if high is None else -high, key=itemgetter(0)),
                    bisect_right(places, math.inf if low is None else -low, key=itemgetter(0)),
                )
                for places in lanes
            ]
            merged = heapq.merge(
                *(map(lane.__getitem__, span) for lane, span in zip(lanes, spans, strict=True))
            )
            page = islice(islice(merged, offset, None), limit)
            return sum(map(len, spans)), [review_id for _, review_id in page]

    def _catch_up(self) -> None:
        if not self._reached:
            self._start_from_view()
        for name, dropped, rows in review_changes(self._workspace, self._reached):
            self._remove(dropped)
            self._add(rows.with_columns(entity_type=pl.lit(name)))

    def _start_from_view(self) -> None:
        """The view is cached on disk, and so is read ten times sooner than the store."""
        from semhub.hub.querying.feeds import REVIEWS
        from semhub.hub.querying.view_tables import whole_views
        from semhub.views.tables import relation_name

        views, (view, _) = self._workspace.service(whole_views), REVIEWS
        head, configured = self._workspace.store.head, views.configured()
        with views.snapshot(configured, [view]) as cursor:
            self._add(cursor.table(f'"{relation_name(view)}"').project(_VIEWED).pl())
        self._reached.update(dict.fromkeys([*configured.project.models, UNTYPED], head))

    def _clear(self) -> None:
        with self._lock:
            self._reached.clear()
            self._lanes.clear()
            self._places.clear()

    def _remove(self, review_ids: Sequence[str]) -> None:
        for place in filter(None, (self._places.pop(review_id, None) for review_id in review_ids)):
            for places in self._lanes.values():
                if (position := _position(places, place)) is not None:
                    del places[position]

    def _add(self, rows: pl.DataFrame) -> None:
        ranked = rows.select(-pl.col("score"), "key", *Lane._fields).sort("score", "key")
        for lane, part in ranked.partition_by(Lane._fields, as_dict=True).items():
            places, new = self._lanes[Lane(*lane)], part.select("score", "key").rows()
            self._places.update((place[1], place) for place in new)
            if len(new) > len(places) // 100:  # Each insertion moves half of the lane.
                places += new
                places.sort()
            else:
                for place in new:
                    insort(places, place)


def _position(places: Sequence[Place], place: Place) -> int | None:
    position = bisect_left(places, place)
    return position if position < len(places) and places[position] == place else None
