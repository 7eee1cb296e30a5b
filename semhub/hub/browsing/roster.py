"""The live ids of each type with their sources, so that plain pages and counts cost the same in a hub of any size."""

import io
import threading
from array import array
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import unquote

import numpy as np
import polars as pl

from semhub.hub.mastering.ids import age
from semhub.hub.workspace import Workspace
from semhub.store.shelves import EVENT_SCHEMA, FEED

_BATCH_CHARACTERS = 2**24
_SCANNED_IDS = 2**13
_MAKEUP = (
    pl.col("members").list.eval(pl.element().str.extract("^([^/]*/)")).list.sort().list.join("").fill_null("")
)
"""The sources of an entity's records, such as `crm/crm/shop/`. It is blank for an id that is not live."""


class Census:
    """The entities of one type. Few makeups occur, so each id holds only the number of its own.

    `source` and `merged` choose entities as they do in a selection.
    """

    def __init__(self) -> None:
        self._numbers = {"": 0}
        self._by_age = array("I")
        self._counts = np.zeros(1, np.int64)
        self._sizes = array("I", [0])
        self._holding: defaultdict[str, array[int]] = defaultdict(lambda: array("I"))
        """For each source, a makeup's number once for each record that it has from there."""

    @property
    def sources(self) -> list[str]:
        return sorted(source for source in self._holding if self.records(source))

    def records(self, source: str) -> int:
        return int(self._counts[self._holding[source]].sum())

    def entities(self, source: str | None = None, merged: bool | None = None) -> int:
        return int(self._counts[self._chosen(source, merged)].sum())

    def sizes(self) -> dict[int, int]:
        """How many entities have each number of records."""
        counts = np.bincount(self._sizes, self._counts)
        return {int(size): int(counts[size]) for size in np.flatnonzero(counts) if size}

    def ages(
        self, source: str | None, merged: bool | None, span: range, limit: int, from_end: bool
    ) -> list[int]:
        """The first ages within the span, from one end."""
        chosen, every = self._chosen(source, merged), range(len(self._by_age))[span.start : span.stop]
        starts = every[::_SCANNED_IDS]
        found: list[int] = []
        for start in reversed(starts) if from_end else starts:
            makeups = self._by_age[start : min(start + _SCANNED_IDS, every.stop)]
            ages = np.flatnonzero(chosen[makeups]) + start
            found += (ages[::-1] if from_end else ages)[: limit - len(found)].tolist()
            if len(found) == limit:
                break
        return found

    def set(self, ages: np.ndarray, makeups: pl.Series) -> None:
        used = {makeup: self._number(makeup) for makeup in makeups.unique()}
        new = makeups.replace_strict(used, return_dtype=pl.UInt32).to_numpy()
        self._by_age.extend([0] * (int(ages.max()) + 1 - len(self._by_age)))
        self._counts = np.pad(self._counts, (0, len(self._numbers) - len(self._counts)))
        held = np.frombuffer(self._by_age, np.uint32)
        np.subtract.at(self._counts, held[ages], 1)
        np.add.at(self._counts, new, 1)
        held[ages] = new

    def _number(self, makeup: str) -> int:
        if makeup not in self._numbers:
            self._numbers[makeup] = len(self._sizes)
            self._sizes.append(makeup.count("/"))
            for source in makeup.split("/")[:-1]:
                self._holding[unquote(source)].append(self._numbers[makeup])
        return self._numbers[makeup]

    def _chosen(self, source: str | None, merged: bool | None) -> np.ndarray:
        """A flag for each makeup."""
        sizes = np.array(self._sizes)
        chosen: np.ndarray = sizes > 0 if merged is None else sizes > 1 if merged else sizes == 1
        if source is not None:
            chosen &= np.bincount(self._holding.get(source, array("I")), minlength=len(sizes)) > 0
        return chosen


class Roster:
    """Four bytes for each id ever issued, which follow the change feed."""

    def __init__(self, workspace: Workspace) -> None:
        self._store, self._lock = workspace.store, threading.Lock()
        self._commit = 0
        self._censuses: defaultdict[str, Census] = defaultdict(Census)

    @contextmanager
    def reading(self) -> Iterator[defaultdict[str, Census]]:
        """The census of each type at the last commit."""
        with self._store.gate.reading(), self._lock:
            self._catch_up()
            yield self._censuses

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
            self._censuses[name].set(part["age"].to_numpy(), part["makeup"])
