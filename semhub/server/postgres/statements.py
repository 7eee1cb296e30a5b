"""A statement as the protocol sees it: described, bound to values, and then read in parts."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from threading import Event
from typing import Any

import pyarrow as pa
from pg_mimic import PgError, ResultColumn

from semhub.model.errors import ForbiddenError, LimitError, QueryError, SemhubError
from semhub.query import errors
from semhub.query.results import Result
from semhub.server.postgres.rows import columns_of
from semhub.server.postgres.types import parameter_value, sample_value

_SQLSTATES: dict[type[SemhubError], str] = {
    errors.QuerySyntaxError: "42601",
    errors.UnknownViewError: "42P01",
    errors.UnknownColumnError: "42703",
    errors.AmbiguousColumnError: "42702",
    errors.UnknownFunctionError: "42883",
    errors.ReadOnlyError: "25006",
    errors.BadValueError: "22000",
    errors.StoppedError: "57014",
    LimitError: "54000",
    ForbiddenError: "42501",
    QueryError: "42000",
    SemhubError: "58000",
}


@dataclass(frozen=True, slots=True)
class Call:
    values: Sequence[Any]
    cancelled: Event
    describe: bool
    """Whether only the columns are wanted."""


async def off_loop(work: Callable[[Event], Any]) -> Any:
    """Runs in a thread, which is told through its argument if the client cancels."""
    cancelled = Event()
    try:
        return await asyncio.to_thread(work, cancelled)
    except SemhubError as fault:
        sqlstate = next(code for kind, code in _SQLSTATES.items() if isinstance(fault, kind))
        raise PgError(sqlstate, str(fault)) from None
    finally:
        cancelled.set()


class Statement:
    def __init__(
        self,
        sql: str,
        tag: str,
        run: Callable[[Call], Result | None],
        gives_rows: bool = True,
        param_oids: Sequence[int | None] = (),
    ) -> None:
        self.sql, self.tag, self.param_oids = sql, tag, list(param_oids)
        self._run, self._gives_rows = run, gives_rows
        self._just_bound: Portal | None = None

    def bind(self, texts: Sequence[Any]) -> Portal:
        if len(texts) != len(self.param_oids):
            raise PgError("08P01", f"the statement takes {len(self.param_oids)} parameters, not {len(texts)}")
        self._just_bound = Portal(self, list(map(parameter_value, self.param_oids, texts)))
        return self._just_bound

    async def describe(self) -> list[ResultColumn] | None:
        """pg-mimic asks right after binding. Running the query then gives exact types, and binds it only once."""
        portal, self._just_bound = self._just_bound, None
        if not self._gives_rows:
            return None
        samples = list(map(sample_value, self.param_oids))
        result = await (portal.result() if portal else self.run(samples, describe=True))
        return None if result is None else columns_of(result)

    async def run(self, values: Sequence[Any], describe: bool = False) -> Result | None:
        result: Result | None = await off_loop(lambda cancelled: self._run(Call(values, cancelled, describe)))
        return result


class Portal:
    def __init__(self, statement: Statement, values: Sequence[Any]) -> None:
        self.statement, self._values = statement, values
        self._has_run, self._sent = False, 0
        self._result: Result | None = None

    async def result(self) -> Result | None:
        if not self._has_run:
            self._result, self._has_run = await self.statement.run(self._values), True
        return self._result

    async def take(self, most: int) -> pa.Table | None:
        """The next rows, or with 0 all that are left."""
        if (result := await self.result()) is None:
            return None
        rows = result.table.slice(self._sent, most if most > 0 else None)
        self._sent += rows.num_rows
        return rows
