"""The rows that one feed gives one view, as a DuckDB table."""

from __future__ import annotations

from dataclasses import dataclass, replace

import polars as pl
import pyarrow as pa
from duckdb import DuckDBPyConnection, DuckDBPyRelation

from semhub.model.templates import OWNER

OWNER_HASH = "__owner_hash"
"""Finding one owner among a million rows takes an eighth of the time by number that it takes by text."""

_FEW_OWNERS = 8
_MIN_DEAD_ROWS = 100_000


def quoted(name: object) -> str:
    return '"' + str(name).replace('"', '""') + '"'


@dataclass(frozen=True, slots=True)
class Table:
    """Each change gives a new value, so a transaction that fails leaves the old one true."""

    name: str
    schema: pl.Schema
    rows: int = 0
    dead_rows: int = 0
    """DuckDB in memory keeps deleted rows until the table is written anew."""

    @classmethod
    def create(cls, writer: DuckDBPyConnection, name: str, visible: pl.Schema) -> Table:
        schema = pl.Schema({**visible, OWNER: pl.String()})
        _hashed(writer, schema, schema.to_frame().to_arrow()).create(name)
        return cls(name, schema)

    def without(self, writer: DuckDBPyConnection, owners: pl.Series) -> Table:
        if not self.rows:
            return self
        delete = f"DELETE FROM {self.name} WHERE"
        if len(owners) <= _FEW_OWNERS:
            statement = f"{delete} {OWNER_HASH} = hash($1::VARCHAR) AND {OWNER} = $1"
            gone = sum(writer.execute(statement, [owner]).fetchall()[0][0] for owner in owners)
        else:
            writer.register("owners", pl.DataFrame({OWNER: owners}).to_arrow())
            gone = writer.execute(f"{delete} {OWNER} IN (FROM owners)").fetchall()[0][0]
            writer.unregister("owners")
        table = replace(self, rows=self.rows - gone, dead_rows=self.dead_rows + gone)
        return table._rewritten(writer, {}) if table.dead_rows > max(table.rows, _MIN_DEAD_ROWS) else table

    def adding(self, writer: DuckDBPyConnection, rows: pa.Table) -> Table:
        if not rows.num_rows:
            return self
        # A decimal column has as many places as its values need, so none is rounded.
        wider = {
            field.name: field.type.scale
            for field in rows.schema
            if isinstance(held := self.schema[field.name], pl.Decimal) and field.type.scale > held.scale
        }
        table = self._rewritten(writer, wider) if wider else self
        _hashed(writer, self.schema, rows).insert_into(self.name)
        return replace(table, rows=table.rows + rows.num_rows)

    def read(self, cursor: DuckDBPyConnection) -> pa.RecordBatchReader:
        return cursor.sql(f"SELECT * EXCLUDE ({OWNER_HASH}) FROM {self.name}").to_arrow_reader(100_000)

    def _rewritten(self, writer: DuckDBPyConnection, scales: dict[str, int]) -> Table:
        casts = ", ".join(f"{quoted(c)}::DECIMAL(38, {scale}) AS {quoted(c)}" for c, scale in scales.items())
        columns = f"* REPLACE ({casts})" if casts else "*"
        writer.execute(f"CREATE OR REPLACE TABLE {self.name} AS SELECT {columns} FROM {self.name}")
        widened = {column: pl.Decimal(38, scale) for column, scale in scales.items()}
        return replace(self, schema=pl.Schema({**self.schema, **widened}), dead_rows=0)


def _hashed(writer: DuckDBPyConnection, schema: pl.Schema, rows: pa.Table) -> DuckDBPyRelation:
    """To be read once. Given a table in place of a stream, DuckDB keeps some bytes of each query for good."""
    stream = rows.select(schema.names()).__arrow_c_stream__()
    return writer.from_arrow(stream).project(f"*, hash({OWNER}) AS {OWNER_HASH}")
