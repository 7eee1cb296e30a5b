"""The live ids of each type, so that a plain page and its total cost the same in a hub of any size."""

import io
import threading
from collections import Counter, defaultdict

import numpy as np
import polars as pl

from semhub.hub.mastering.ids import age
from semhub.hub.workspace import Workspace
from semhub.store.shelves import EVENT_SCHEMA, FEED

_BATCH_CHARACTERS = 2**24


class Roster:
    """A byte per id ever issued, which follows the change feed. Call it inside `gate.reading()`."""

    def __init__(self, workspace: Workspace) -> None:
        self._store, self._lock = workspace.store, threading.Lock()
        self._commit = 0
        self._live: defaultdict[str, bytearray] = defaultdict(bytearray)
        self._totals: Counter[str] = Counter()

    def total(self, entity_type: str) -> int:
        with self._lock:
            self._catch_up()
            return self._totals[entity_type]

    def between(self, entity_type: str, low: int, high: int | None, limit: int, from_end: bool) -> list[int]:
        """The ages above `low` and below `high`, from one end."""
        with self._lock:
            self._catch_up()
            live = self._live[entity_type]
            high = len(live) if high is None else high
            find = live.rfind if from_end else live.find
            found: list[int] = []
            while len(found) < limit and (next_age := find(1, low + 1, high)) >= 0:
                found.append(next_age)
                low, high = (low, next_age) if from_end else (next_age, high)
            return found

    def _catch_up(self) -> None:
        head, waiting, size = self._store.head, [], 0
        for number in range(self._commit + 1, head + 1):
            if text := self._store.content(FEED, str(number)):
                waiting.append(text.strip())
                size += len(text)
            if waiting and (size > _BATCH_CHARACTERS or number == head):
                self._apply(pl.read_ndjson(io.StringIO("\n".join(waiting)), schema=EVENT_SCHEMA))
                waiting, size = [], 0
        self._commit = head

    def _apply(self, events: pl.DataFrame) -> None:
        is_live = pl.col("members").list.len().fill_null(0) > 0
        latest = events.select("entity_type", age=age("entity_id"), live=is_live).unique("age", keep="last")
        for (name,), part in latest.partition_by("entity_type", as_dict=True).items():
            live, ages, flags = self._live[name], part["age"].to_numpy(), part["live"].to_numpy()
            live.extend(bytes(max(int(ages.max()) + 1 - len(live), 0)))
            self._totals[name] += _set(live, ages, flags)


def _set(live: bytearray, ages: np.ndarray, flags: np.ndarray) -> int:
    """Returns the change in the count. The array cannot grow while a view of it lives, hence a function."""
    view = np.frombuffer(live, np.uint8)
    before = int(view[ages].sum())
    view[ages] = flags
    return int(flags.sum()) - before
