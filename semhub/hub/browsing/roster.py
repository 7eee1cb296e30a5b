"""The live ids of each type, so that a plain page and the counts cost the same in a hub of any size."""

import io
import threading
from array import array
from collections import Counter, defaultdict

import numpy as np
import polars as pl

from semhub.hub.mastering.ids import age
from semhub.hub.workspace import Workspace
from semhub.store.shelves import EVENT_SCHEMA, FEED

_BATCH_CHARACTERS = 2**24
_MAKEUP = (
    pl.col("members").list.eval(pl.element().str.extract("^([^/]*/)")).list.sort().list.join("").fill_null("")
)
"""Such as `crm/crm/shop/`, and blank for an id that is not live."""


class Makeups:
    """The sources of each id's records. Few combinations occur, so an id holds the number of its own."""

    def __init__(self) -> None:
        self._numbers = {"": 0}
        self._by_age = array("I")
        self._counts = np.zeros(1, np.int64)

    def set(self, ages: np.ndarray, makeups: pl.Series) -> None:
        used = {text: self._numbers.setdefault(text, len(self._numbers)) for text in makeups.unique()}
        new = makeups.replace_strict(used, return_dtype=pl.UInt32).to_numpy()
        self._by_age.extend([0] * (int(ages.max()) + 1 - len(self._by_age)))
        self._counts = np.pad(self._counts, (0, len(self._numbers) - len(self._counts)))
        held = np.frombuffer(self._by_age, np.uint32)
        np.subtract.at(self._counts, held[ages], 1)
        np.add.at(self._counts, new, 1)
        held[ages] = new

    def counts(self) -> pl.DataFrame:
        frame = pl.DataFrame({"makeup": list(self._numbers), "count": self._counts})
        return frame.filter(pl.col("makeup") != "", pl.col("count") > 0)


class Roster:
    """A few bytes per id ever issued, which follows the change feed. Call it inside `gate.reading()`."""

    def __init__(self, workspace: Workspace) -> None:
        self._store, self._lock = workspace.store, threading.Lock()
        self._commit = 0
        self._live: defaultdict[str, bytearray] = defaultdict(bytearray)
        self._totals: Counter[str] = Counter()
        self._makeups: defaultdict[str, Makeups] = defaultdict(Makeups)

    def total(self, entity_type: str) -> int:
        with self._lock:
            self._catch_up()
            return self._totals[entity_type]

    def makeups(self) -> dict[str, pl.DataFrame]:
        """For each type, the `count` of entities that have each `makeup`."""
        with self._lock:
            self._catch_up()
            return {name: makeups.counts() for name, makeups in self._makeups.items()}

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
        latest = events.select("entity_type", age=age("entity_id"), makeup=_MAKEUP).unique("age", keep="last")
        for (name,), part in latest.partition_by("entity_type", as_dict=True).items():
            live, ages, flags = self._live[name], part["age"].to_numpy(), (part["makeup"] != "").to_numpy()
            live.extend(bytes(max(int(ages.max()) + 1 - len(live), 0)))
            self._totals[name] += _set(live, ages, flags)
            self._makeups[name].set(ages, part["makeup"])


def _set(live: bytearray, ages: np.ndarray, flags: np.ndarray) -> int:
    """Returns the change in the count. The array cannot grow while a view of it lives, hence a function."""
    view = np.frombuffer(live, np.uint8)
    before = int(view[ages].sum())
    view[ages] = flags
    return int(flags.sum()) - before
