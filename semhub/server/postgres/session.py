"""One client's session: its settings, its transaction and its cursors, and what each statement does."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import pyarrow as pa
from pg_mimic import ARRAY_OID, PgError
from pg_mimic.connection import Connection
from pg_mimic.types import TEXT

from semhub.hub.use_cases import UseCases
from semhub.query.limits import Limits
from semhub.query.results import Column, Result
from semhub.query.sql.dialect import parameter_count
from semhub.server.postgres.statements import Call, Statement, off_loop
from semhub.server.postgres.system_queries import VERSION, Rewriter
from semhub.server.postgres.system_tables import SystemTables

FIXED_SETTINGS = {
    "server_version": VERSION,
    "server_encoding": "UTF8",
    "client_encoding": "UTF8",
    "DateStyle": "ISO, MDY",
    "IntervalStyle": "postgres",
    "TimeZone": "UTC",
    "integer_datetimes": "on",
    "standard_conforming_strings": "on",
    "is_superuser": "off",
}
"""Told to each client as it connects."""

_SETTINGS = {name.lower(): value for name, value in FIXED_SETTINGS.items()} | {
    "server_version_num": "160000",
    "application_name": "",
    "bytea_output": "hex",
    "client_min_messages": "notice",
    "default_transaction_isolation": "read committed",
    "default_transaction_read_only": "on",
    "extra_float_digits": "1",
    "idle_in_transaction_session_timeout": "0",
    "jit": "off",
    "lc_collate": "C",
    "lock_timeout": "0",
    "max_identifier_length": "63",
    "search_path": "public",
    "statement_timeout": "0",
    "transaction_isolation": "read committed",
    "transaction_read_only": "on",
}
_CHANGEABLE = ("application_name", "statement_timeout")
_WITHOUT_EFFECT = re.compile(
    r"names|schema|work_mem|row_security|synchronous_commit|(?:lc|max_parallel)_\w+|\w+_cost|\w+\.\w+|"
    r"enable_(?:\w+scan|\w+join|nestloop|hashagg|sort)",
    re.IGNORECASE,
)
"""PostgreSQL's settings that tools set, and never read."""
_SPELT_OUT = {
    "time zone": "timezone",
    "transaction isolation level": "transaction_isolation",
}
_SECONDS = {"": 0.001, "ms": 0.001, "s": 1, "min": 60, "h": 3600}
_LEADING_COMMENTS = re.compile(r"(?:\s+|--[^\n]*|/\*.*?\*/)*+", re.DOTALL)
_NAME = r'("[^"]+"|\w+)'

_system_tables = lru_cache(maxsize=2)(SystemTables)


class Session:
    """Each query sees the commits made before it, in a transaction too: PostgreSQL's READ COMMITTED."""

    def __init__(self, connection: Connection, hub: Callable[[], UseCases]) -> None:
        """`hub` signs the user in again, so one who has been revoked is stopped at the next query."""
        self._connection, self._hub = connection, hub
        self._settings = dict(_SETTINGS)
        self._cursors: dict[str, Result] = {}
        self._rewriter = Rewriter(self._system_tables, connection.username, connection.pid, self._settings)
        self._commands: Sequence[tuple[str, str, Callable[..., None]]] = (
            (r"(?:begin|start\s+transaction)\b.*", "BEGIN", partial(self._enter, b"T")),
            (r"rollback\b.*\bto\b.*", "ROLLBACK", partial(self._enter, b"T")),
            (r"(?:rollback|abort)\b.*", "ROLLBACK", partial(self._enter, b"I")),
            (r"(?:commit|end)\b.*", "COMMIT", partial(self._enter, b"I")),
            (r"savepoint\s.*", "SAVEPOINT", lambda: None),
            (r"release\s.*", "RELEASE", lambda: None),
            (r"deallocate\s.*", "DEALLOCATE", lambda: None),
            (r"set\s+(?:session\s+characteristics|transaction)\s.*", "SET", lambda: None),
            (r"set\s+(?:session\s+|local\s+)?(time zone|[\w.]+)\s*(?:to\b|=)?(.*)", "SET", self._set),
            (r"(?:reset|discard)\s+(\w+)", "RESET", self._reset),
            (rf"close\s+{_NAME}", "CLOSE CURSOR", self._close_cursor),
        )

    async def init(self, _: Connection) -> None:
        """Applies the settings that came with the request to connect."""
        given = self._connection.startup_params
        for name, value in (*given.items(), *re.findall(r"(\w+)=(\S+)", given.get("options", ""))):
            if name in _CHANGEABLE:
                with suppress(PgError):  # It is too late to refuse the connection.
                    self._set(name, value)

    async def close(self) -> None:
        self._cursors.clear()

    async def prepare(self, sql: str, oids: Sequence[int | None]) -> Statement:
        statement: Statement = await off_loop(lambda _: self._statement(sql, oids))
        return statement

    def _statement(self, sql: str, oids: Sequence[int | None]) -> Statement:
        text = _LEADING_COMMENTS.sub("", sql, count=1).rstrip("; \t\r\n")
        if not text:
            return Statement(text, "", lambda _: None, gives_rows=False)
        for pattern, tag, command in self._commands:
            if found := _matching(pattern, text):
                return Statement(text, tag, partial(_without_call, command, found.groups()), gives_rows=False)
        if found := _matching(r"show\s+(.*)", text):
            return Statement(text, "SHOW", partial(self._show, found[1]))
        if found := _matching(
            rf"(fetch|move)\s+(?:forward\s+)?(all|next|\d+)?\s*(?:from\s+|in\s+)?{_NAME}", text
        ):
            fetch = partial(self._fetch, found[3], (found[2] or "next").lower())
            if found[1].lower() == "move":
                return Statement(text, "MOVE", partial(_without_rows, fetch), gives_rows=False)
            return Statement(text, "FETCH", fetch)
        oids = _parameter_types(text, oids)
        if found := _matching(rf"declare\s+{_NAME}\s[\w\s]*?\bcursor\b[\w\s]*?\bfor\s(.*)", text):
            return Statement(text, "DECLARE CURSOR", partial(self._declare, found[1], found[2]), False, oids)
        return Statement(text, "SELECT", partial(self._query, sql), param_oids=oids)

    def _query(self, sql: str, call: Call) -> Result:
        hub, limits = self._hub(), Limits.from_environment()
        if seconds := _seconds(self._settings["statement_timeout"]):
            limits = replace(limits, seconds=min(seconds, limits.seconds))
        rewritten = self._rewriter.rewrite(sql)
        if rewritten.reads_system:
            # Pruning may have taken parameters away.
            values: Any = {str(number): value for number, value in enumerate(call.values, 1)}
            return self._system_tables().query(rewritten.text, values, limits, call.cancelled, call.describe)
        return hub.sql(
            rewritten.text, call.values, cancelled=call.cancelled, describe=call.describe, limits=limits
        )

    def _system_tables(self) -> SystemTables:
        return _system_tables(self._hub().catalog())

    def _enter(self, status: bytes) -> None:
        self._connection.tx_status = status

    def _set(self, name: str, value: str) -> None:
        """Tools set these as they connect. The others are accepted, and change nothing."""
        if _WITHOUT_EFFECT.fullmatch(name):
            return
        name, value = self._setting(name), value.strip().strip("'\"")
        if value.lower() == "default":
            self._reset(name)
        elif name in _CHANGEABLE:
            if name == "statement_timeout":
                _seconds(value)
            self._settings[name] = value

    def _reset(self, name: str) -> None:
        self._settings.update(
            {key: value for key, value in _SETTINGS.items() if name.lower() in (key, "all")}
        )

    def _show(self, name: str, _: Call) -> Result:
        if name.lower() == "all":
            listed = pa.table({"name": list(self._settings), "setting": list(self._settings.values())})
            return Result(tuple(Column(each, each) for each in listed.column_names), listed)
        name = self._setting(name)
        return Result((Column(name, name),), pa.table({name: [self._settings[name]]}))

    def _setting(self, spelt: str) -> str:
        name = " ".join(spelt.lower().strip('"').split())
        if (name := _SPELT_OUT.get(name, name)) not in self._settings:
            raise PgError("42704", f'unrecognized configuration parameter "{spelt}"')
        return name

    def _declare(self, name: str, sql: str, call: Call) -> None:
        self._cursors[name.strip('"')] = self._query(sql, call)

    def _fetch(self, name: str, amount: str, call: Call) -> Result:
        if (left := self._cursors.get(name := name.strip('"'))) is None:
            raise PgError("34000", f'cursor "{name}" does not exist')
        count = 0 if call.describe else int({"all": len(left), "next": 1}.get(amount, amount))
        self._cursors[name] = replace(left, table=left.table.slice(min(count, len(left))))
        return replace(left, table=left.table.slice(0, count))

    def _close_cursor(self, name: str) -> None:
        for closed in list(self._cursors) if name.lower() == "all" else [name.strip('"')]:
            self._cursors.pop(closed, None)

    def cursor(self, name: str) -> Result | None:
        return self._cursors.get(name)


def _parameter_types(text: str, stated: Sequence[int | None]) -> list[int]:
    """A parameter of no stated type is text or, where only an array can stand, an array of text."""
    arrays = {int(number) for number in re.findall(r"\b(?:any|all)\s*\(\s*\$(\d{1,5})", text, re.IGNORECASE)}
    oids = [*stated, *[None] * (parameter_count(text) - len(stated))]
    return [oid or (ARRAY_OID[TEXT] if number in arrays else TEXT) for number, oid in enumerate(oids, 1)]


def _matching(pattern: str, text: str) -> re.Match[str] | None:
    return re.fullmatch(pattern, text, re.IGNORECASE | re.DOTALL)


def _without_call(command: Callable[..., None], arguments: Sequence[str], _: Call) -> None:
    command(*arguments)


def _without_rows(run: Callable[[Call], Result], call: Call) -> None:
    run(call)


def _seconds(timeout: str) -> float:
    if not (found := re.fullmatch(r"(\d{1,9})\s*(|ms|s|min|h)", timeout)):
        raise PgError("22023", f"{timeout!r} is not a time such as 500ms or 5s")
    return int(found[1]) * _SECONDS[found[2]]
