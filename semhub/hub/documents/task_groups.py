"""Groups review tasks into notifications, and follows the commits so that a listing need not read every task."""

import re
import threading
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from hashlib import md5

import polars as pl

from semhub.hub.mastering.golden import tied
from semhub.hub.stewardship.following import review_changes
from semhub.hub.workspace import Workspace
from semhub.model.entity_types import UNTYPED
from semhub.store.reader import among
from semhub.store.shelves import shelves_of

DIRECTORY = "/com.marklogic.smart-mastering/matcher/notifications/"

_DIGITS = 16
"""A group's number is the start of the digest in its URI, so both sort alike."""
_NUMBER = re.compile(rf"{re.escape(DIRECTORY)}([0-9a-f]{{{_DIGITS}}})")
_ENDS = ("left_end", "right_end")


@dataclass(frozen=True)
class TaskGroups:
    """A group is the tasks that have one threshold and are connected by their entities. The first names it."""

    tasks: pl.DataFrame

    @classmethod
    def of(cls, entity_type: str, rows: pl.DataFrame) -> "TaskGroups":
        return cls(_grouped(_numbered(entity_type, rows)))

    def replacing(self, keys: Collection[str], entity_type: str, rows: pl.DataFrame) -> "TaskGroups":
        """With `rows` in place of the tasks that have these keys. Only the groups that they touch are made again."""
        new, is_gone = _numbered(entity_type, rows), among("key", keys)
        ends = pl.concat(new.select(_ENDS).get_columns()).implode()
        touched = self.tasks["group"].filter(
            self.tasks.select(is_gone | pl.any_horizontal(pl.col(_ENDS).is_in(ends))).to_series()
        )
        is_touched = self.tasks["group"].is_in(touched.unique().implode())
        neighbours = self.tasks.filter(is_touched).filter(~is_gone).drop("group")
        return TaskGroups(pl.concat([self.tasks.filter(~is_touched), _grouped(pl.concat([neighbours, new]))]))

    @cached_property
    def summary(self) -> pl.DataFrame:
        """Each `group`, with its best `score` and whether it is `read`."""
        return self.tasks.group_by("group").agg(pl.col("score").max(), pl.col("read").all())

    def page(self, offset: int, limit: int | None) -> pl.DataFrame:
        ranked = self.summary.lazy().sort("score", "group", descending=[True, False])
        return self.holding(pl.col("group").is_in(ranked.slice(offset, limit).collect()["group"].implode()))

    def at(self, uris: Collection[str]) -> pl.DataFrame:
        numbers = pl.Series(
            [int(found[1], 16) for found in map(_NUMBER.match, uris) if found], dtype=pl.UInt64
        )
        return self.holding(pl.col("group").is_in(numbers.implode())).filter(among("uri", uris))

    def holding(self, wanted: pl.Expr) -> pl.DataFrame:
        """A row for each group that has such a task, the likeliest first."""
        tasks = self.tasks.filter(pl.col("group").is_in(pl.col("group").filter(wanted).implode()))
        rows = (
            tasks.sort(-pl.col("score"), "key")
            .group_by("group")
            .agg(
                pl.col("entity_type", "threshold", "score", "reason").first(),
                pl.col("read").all(),
                pl.col("commit").max(),
                entity_ids=pl.col("left_id").append(pl.col("right_id")).unique(),
                review_ids=pl.col("key").sort(),
            )
        )
        uris = [f"{DIRECTORY}{_digest(first)}.xml" for first in rows["review_ids"].list.first()]
        return rows.with_columns(uri=pl.Series(uris, dtype=pl.String)).sort(-pl.col("score"), "uri")


class OpenTasks:
    """The groups of all types at the last commit. Call it inside `gate.reading()`."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._lock = workspace, threading.Lock()
        self._clear()
        workspace.forgetting.append(self._clear)

    def _clear(self) -> None:
        with self._lock:
            self._groups = TaskGroups.of(UNTYPED, shelves_of(UNTYPED).reviews.rows())
            self._reached: dict[str, int] = {}

    def groups(self) -> TaskGroups:
        with self._lock:
            for name, dropped, rows in review_changes(self._workspace, self._reached):
                self._groups = self._groups.replacing(dropped, name, rows)
            return self._groups


def _digest(key: str) -> str:
    return md5(key.encode(), usedforsecurity=False).hexdigest()


def _numbered(entity_type: str, rows: pl.DataFrame) -> pl.DataFrame:
    """Numbers stand for texts, since one group may hold most of the queue and is made again whole."""
    return rows.select(
        *("key", "left_id", "right_id", "threshold", "score", "reason", "read", "commit"),
        entity_type=pl.lit(entity_type),
        number=pl.Series([int(_digest(key)[:_DIGITS], 16) for key in rows["key"]], dtype=pl.UInt64),
        left_end=pl.struct("threshold", id="left_id").hash(),
        right_end=pl.struct("threshold", id="right_id").hash(),
    )


def _grouped(tasks: pl.DataFrame) -> pl.DataFrame:
    tasks = tasks.with_columns(tie=tied(*tasks.select(_ENDS)))
    return tasks.with_columns(group=pl.col("number").min_by("key").over("tie")).drop("tie")
