"""Runs a compiled query within its limits."""

import re
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from decimal import Decimal
from typing import Any, TypeAlias

import duckdb
import pyarrow as pa
from duckdb import DuckDBPyConnection, DuckDBPyRelation

from semhub.model.errors import LimitError, QueryError, SemhubError, suggest
from semhub.query import errors
from semhub.query.limits import CHECK_SECONDS, Allowance, Limits, too_deep
from semhub.query.results import Column, Result, type_name
from semhub.query.sql.compiled import Compiled
from semhub.query.sql.memory import Gauge

Parameters: TypeAlias = Sequence[Any] | Mapping[str, Any]

PLAN = Column("QUERY PLAN", "QUERY PLAN", "xs:string")

_BATCH_ROWS = 32_768
_FAULTS: tuple[tuple[str, type[SemhubError]], ...] = (
    (r"Ambiguous reference", errors.AmbiguousColumnError),
    (r"Referenced column|does not have a column|Column .* does not exist", errors.UnknownColumnError),
    (r"Referenced table", errors.UnknownViewError),
    (r"No function matches|Function with name", errors.UnknownFunctionError),
    (r"^(Conversion|Out of Range|Invalid Input) Error", errors.BadValueError),
    (r"^Parser Error", errors.QuerySyntaxError),
    (r"^Out of Memory Error", LimitError),
)


def execute(
    compiled: Compiled,
    cursor: DuckDBPyConnection,
    parameters: Parameters | None = None,
    limits: Limits = Limits(),  # noqa: B008
    cancelled: threading.Event | None = None,
    describe: bool = False,
    is_being_written: Callable[[], bool] = lambda: False,
) -> Result:
    """The whole result, or an error. With `describe`, the columns alone: nothing is run."""
    values = _bound(compiled.parameters, parameters or ())
    values |= {name: _as_number(values[name]) for name in compiled.operands}
    if compiled.explain and describe:
        return _plan([])
    try:
        with (
            closing(Gauge(cursor, is_being_written)) as gauge,
            _watched(cursor, Allowance(limits, gauge.used_bytes, cancelled)),
        ):
            for name, table in compiled.tables.items():
                cursor.register(name, table)
            if compiled.explain:
                plans = cursor.execute(f"{compiled.explain} {compiled.sql}", values).fetchall()
                return _plan([line for _, plan in plans for line in plan.splitlines()])
            sql = f"SELECT * FROM ({compiled.sql}) LIMIT 0" if describe else compiled.sql
            return _result(compiled.columns, _fetched(cursor.sql(sql, params=values), limits))
    except (duckdb.Error, OSError, pa.ArrowException) as error:  # Arrow passes on a fault in a later batch.
        raise _explained(str(error)) from None


def _bound(names: Sequence[str], parameters: Parameters) -> dict[str, Any]:
    if not isinstance(parameters, Mapping):
        wanted = max((int(name) for name in names if name.isdecimal()), default=0)
        if len(parameters) > wanted:
            problem = f"the query has {wanted} numbered parameters, but {len(parameters)} values were given"
            raise QueryError(problem, "Give one value for each.")
        parameters = {str(number): value for number, value in enumerate(parameters, 1)}
    for name in names:
        if name not in parameters:
            fix = suggest(name, parameters) if parameters and not name.isdecimal() else "Give it one."
            raise QueryError(f"the parameter {name} has no value", fix)
    return {f"p{position}": parameters[name] for position, name in enumerate(names)}


def _as_number(operand: Any) -> Any:
    """Many clients send every value as text, which DuckDB would cast to the other operand's type, or refuse."""
    if not (isinstance(operand, str) and re.fullmatch(r"-?[0-9]{1,18}(\.[0-9]{1,18})?", operand)):
        return operand
    return Decimal(operand) if "." in operand else int(operand)


@contextmanager
def _watched(cursor: DuckDBPyConnection, allowance: Allowance) -> Iterator[None]:
    done = threading.Event()
    overruns: list[LimitError] = []

    def watch() -> None:
        while not done.wait(CHECK_SECONDS):
            with suppress(duckdb.Error):  # The query has just ended.
                if overrun := overruns[0] if overruns else allowance.overrun():
                    overruns[:] = [overrun]
                    cursor.interrupt()

    watchdog = threading.Thread(target=watch, name="query-watchdog", daemon=True)
    watchdog.start()
    try:
        yield
    finally:
        done.set()
        watchdog.join()  # It may be reading the gauge, whose cursor cannot be closed meanwhile.
        if overruns:
            raise overruns[0] from None


def _fetched(relation: DuckDBPyRelation, limits: Limits) -> pa.Table:
    reader = relation.to_arrow_reader(_BATCH_ROWS)
    batches, rows, size_bytes = [], 0, 0
    for batch in reader:
        rows, size_bytes = rows + batch.num_rows, size_bytes + batch.get_total_buffer_size()
        limits.check_result(rows, size_bytes)
        batches.append(batch)
    table = pa.Table.from_batches(batches, reader.schema)
    for index, field in enumerate(table.schema):
        # The sum of integers has 128 bits, which Arrow holds as a decimal.
        if pa.types.is_decimal(field.type) and relation.types[index].id == "hugeint":
            with suppress(pa.ArrowInvalid):
                table = table.set_column(index, field.name, table.column(index).cast(pa.int64()))
    return table


def _result(columns: Sequence[Column], table: pa.Table) -> Result:
    if len(columns) != table.num_columns:
        raise QueryError("an expression in the select list gives several columns", "Select each of them.")
    typed = tuple(
        replace(column, type=column.type or type_name(field.type))
        for column, field in zip(columns, table.schema, strict=True)
    )
    return Result(typed, table.rename_columns([column.name for column in columns]))


def _plan(lines: list[str]) -> Result:
    return _result([PLAN], pa.table([pa.array(lines, pa.string())], names=[PLAN.name]))


def _explained(message: str) -> SemhubError:
    """DuckDB's message, less its excerpt of a text that the user did not write."""
    if "expression depth" in message:
        return too_deep()
    kind = next((kind for pattern, kind in _FAULTS if re.search(pattern, message)), QueryError)
    problem, _, advice = message.partition("\n\nLINE ")[0].strip().partition("\n")
    problem = re.sub(r"^[\w ]+ Error: ", "", problem).rstrip("!").replace("Values list", "Table")
    if candidates := re.search(r"Candidate (?:bindings|tables):[ :]*(.*)", advice):
        closest = candidates[1].replace('"', "").split(", ")[:3]
        return kind(problem, f"Did you mean {' or '.join(closest)}?")
    return kind(problem, advice.strip().partition("\n")[0] if "Candidate" not in advice else "")
