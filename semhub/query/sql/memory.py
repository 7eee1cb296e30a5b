"""How much memory a query has taken, in a process that it shares."""

import os
from collections.abc import Callable

from duckdb import DuckDBPyConnection

from semhub.query.limits import growth_of


class Gauge:
    """The growth of the process, since DuckDB's own count misses some texts and lists.

    A write makes the process grow too. For as long as one runs, DuckDB's count is followed instead.
    """

    def __init__(self, cursor: DuckDBPyConnection, is_being_written: Callable[[], bool]) -> None:
        self._counter = cursor.cursor()  # The query's own is busy until it ends.
        self._is_being_written = is_being_written
        self._growth = growth_of(os.getpid())
        self._counted: int | None = None
        self._grown = self._used = 0

    def used_bytes(self) -> int:
        grown, counted = self._growth(), self._count() if self._is_being_written() else None
        if counted is None or self._counted is None:
            self._used += grown - self._grown
        else:
            self._used += counted - self._counted
        self._grown, self._counted = grown, counted
        return self._used

    def close(self) -> None:
        self._counter.close()

    def _count(self) -> int:
        return int(
            self._counter.execute("SELECT sum(memory_usage_bytes) FROM duckdb_memory()").fetchall()[0][0]
        )
