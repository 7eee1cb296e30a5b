"""The view tables: one DuckDB in memory, which catches up with the store when a query needs it."""

from __future__ import annotations

import threading
from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager, closing, suppress
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection

from semhub.model.templates import OWNER, ViewName
from semhub.views.cache import Cache, Cached
from semhub.views.feeds import Batch, Feed
from semhub.views.table import OWNER_HASH, Table, quoted

WORTH_SAVING = 2_000
"""Fewer changed owners than this are extracted again sooner than a cache is written."""


def relation_name(view: ViewName, with_owner: bool = False) -> str:
    """What DuckDB calls a view. It is one identifier, so no schema can collide with DuckDB's own."""
    return f"{view} with owners" if with_owner else str(view)


def locked_database() -> DuckDBPyConnection:
    """An empty database that reaches no file, extension or Python variable, and whose settings are fixed."""
    database = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "allow_community_extensions": False,
            "python_enable_replacements": False,
            "temp_directory": "",
        }
    )
    database.execute("""
        SET GLOBAL timezone = 'UTC';
        SET GLOBAL immediate_transaction_mode = true;
        SET enable_external_access = false;
        SET lock_configuration = true
    """)
    return database


@dataclass(frozen=True, slots=True)
class _Filled:
    """How far one feed has been read."""

    fingerprint: str
    commit: int
    tables: dict[ViewName, Table]
    unsaved: int = 0
    """Owners changed since the cache was written."""


class ViewTables:
    def __init__(self, cache_folder: Path) -> None:
        self._cache = Cache(cache_folder)
        self._lock = threading.Lock()
        self._numbers = count(1)
        self._start()

    def reading(
        self, feeds: Sequence[Feed], names: Collection[ViewName], commit: int
    ) -> AbstractContextManager[DuckDBPyConnection]:
        """A read-only cursor on these views as they are at `commit`, whatever is committed later.

        `feeds` lists them all. They are read during this call, so no commit may land until it returns.
        """
        needed = [feed for feed in feeds if any(name in feed.views for name in names)]
        with self._lock:
            self._forget(self._filled.keys() - {feed.name for feed in feeds})
            for feed in needed:
                self._catch_up(feed, commit)
            for name in names:
                self._define(name, [feed for feed in needed if name in feed.views])
            cursor = self._database.cursor()
            cursor.execute("BEGIN TRANSACTION READ ONLY")
        return closing(cursor)

    def save(self) -> None:
        """Writes the cache of each feed that has changed much. A full disk costs only the next start's time."""
        with self._lock, self._database.cursor() as cursor, suppress(OSError):
            for name, filled in self._filled.items():
                if filled.unsaved >= WORTH_SAVING:
                    tables = ((view, table.read(cursor)) for view, table in filled.tables.items())
                    self._cache.write(name, filled.fingerprint, filled.commit, tables)
                    self._filled[name] = replace(filled, unsaved=0)

    def clear(self) -> None:
        """Forgets every row, in memory and on disk. Open cursors keep what they see."""
        with self._lock:
            self._cache.clear()
            self._start()

    def close(self) -> None:
        self.save()
        self._database.close()

    def _start(self) -> None:
        self._database = locked_database()
        self._filled: dict[str, _Filled] = {}
        self._defined: dict[ViewName, list[str]] = {}

    def _forget(self, feeds: Collection[str]) -> None:
        for feed in feeds:
            for table in self._filled.pop(feed).tables.values():
                self._database.execute(f"DROP TABLE {table.name}")

    def _catch_up(self, feed: Feed, commit: int) -> None:
        filled = self._filled.get(feed.name)
        if filled and (filled.fingerprint != feed.fingerprint or filled.commit > commit):
            self._forget([feed.name])
            filled = None
        if filled and filled.commit == commit:
            return
        with self._database.cursor() as writer:  # Closing it rolls back.
            writer.begin()
            since: int | None
            filled, since = (filled, filled.commit) if filled else self._restored(writer, feed, commit)
            for batch in feed.changes(since) if since != commit else ():
                filled = _applied(writer, filled, batch, replacing=since is not None)
            writer.commit()
        self._filled[feed.name] = replace(filled, commit=commit)

    def _restored(self, writer: DuckDBPyConnection, feed: Feed, commit: int) -> tuple[_Filled, int | None]:
        """New tables that hold what the cache does, and the commit that it had reached."""
        tables = {
            view: Table.create(writer, quoted(f"{view} #{next(self._numbers)}"), schema)
            for view, schema in feed.views.items()
        }
        cached = self._cache.read(feed.name, feed.fingerprint)
        if cached is None or cached.commit > commit or not _fits(cached, tables):
            return _Filled(feed.fingerprint, commit, tables), None
        tables = {view: table.adding(writer, cached.tables[view]) for view, table in tables.items()}
        return _Filled(feed.fingerprint, cached.commit, tables), cached.commit

    def _define(self, view: ViewName, feeds: Sequence[Feed]) -> None:
        # Widening a decimal changes a column's type, so that is part of the definition.
        tables = [self._filled[feed.name].tables[view] for feed in feeds]
        definition = [f"{table.name}{table.schema.dtypes()}" for table in tables]
        if not tables or self._defined.get(view) == definition:
            return
        for with_owner, hidden in ((False, f"{OWNER}, {OWNER_HASH}"), (True, OWNER_HASH)):
            union = " UNION ALL BY NAME ".join(f"SELECT * EXCLUDE ({hidden}) FROM {t.name}" for t in tables)
            name = quoted(relation_name(view, with_owner))
            self._database.execute(f"CREATE OR REPLACE VIEW {name} AS {union}")
        self._defined[view] = definition


def _fits(cached: Cached, tables: dict[ViewName, Table]) -> bool:
    held = {view: rows.column_names for view, rows in cached.tables.items()}
    return held == {view: table.schema.names() for view, table in tables.items()}


def _applied(writer: DuckDBPyConnection, filled: _Filled, batch: Batch, replacing: bool) -> _Filled:
    tables = {}
    for view, table in filled.tables.items():
        kept = table.without(writer, batch.owners) if replacing else table
        tables[view] = kept.adding(writer, batch.rows[view].to_arrow()) if view in batch.rows else kept
    return replace(filled, tables=tables, unsaved=filled.unsaved + len(batch.owners))
