"""Calls the confidence functions, and checks what they return."""

import re
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any

import polars as pl

from semhub.hierarchy.holdings import Holdings
from semhub.hierarchy.problems import Code, Problems
from semhub.hierarchy.tables import LARGEST_FACTOR, OUTPUTS
from semhub.model.errors import ConfigError, HookError
from semhub.model.hooks import HookRef, Resources

_SHAPE = OUTPUTS["confidence_multiplier"]

Multiplier = tuple[str, str, str, int | None]


def multipliers(
    holdings: Holdings,
    matched: pl.DataFrame,
    functions: pl.DataFrame,
    resources: Resources,
    problems: Problems,
) -> pl.DataFrame:
    """The functions' rows for the matched records [rowid, object_type, source]."""
    rows: list[Multiplier] = []
    called = matched.join(functions, on=["source", "object_type"]).sort("rowid")
    for (name, object_type), records in called.group_by("function", "object_type", maintain_order=True):
        try:
            function = resources.hook(_reference(name), "record_id, object_type")
        except ConfigError as fault:
            problems.add(Code.BAD_MULTIPLIER, records["rowid"][0], str(fault))
            continue
        columns = holdings.columns[object_type]
        for id_ in records["rowid"].to_list():
            try:
                rows += _checked(_rows(function(id_, object_type)), id_, object_type, columns)
            except HookError as fault:
                problems.add(Code.BAD_MULTIPLIER, id_, f"{name}: {fault}")
    return pl.DataFrame(rows, _SHAPE.schema, orient="row").sort("object_type", "rowid", "column_name")


def _reference(name: str) -> HookRef:
    """`scoring.erp.account` is the function `account` in modules/scoring/erp.py."""
    *path, function = re.split(r"(?:\.py)?[.:/]", name)
    return HookRef("/".join(path), function)


def _rows(returned: Any) -> list[Any]:
    if isinstance(returned, pl.DataFrame):
        return returned.to_dicts()
    if returned is None:
        return []
    if isinstance(returned, str | Mapping) or not isinstance(returned, Iterable):
        raise HookError(f"it returned a {type(returned).__name__}", "Return a list of rows.")
    try:
        return list(returned)
    except Exception as error:  # A generator's body runs only now.
        raise HookError(f"it raised {type(error).__name__}: {error}") from error


def _checked(rows: list[Any], id_: str, object_type: str, columns: Sequence[str]) -> list[Multiplier]:
    checked: dict[str, Multiplier] = {}
    for row in rows:
        cells = [row.get(name) for name in _SHAPE.columns] if isinstance(row, Mapping) else row
        if not isinstance(cells, list | tuple) or len(cells) != len(_SHAPE.columns):
            raise HookError("a row has the wrong shape", f"Return rows of {', '.join(_SHAPE.columns)}.")
        rowid, row_type, column, multiplier = cells
        if (str(rowid), str(row_type)) != (id_, object_type):
            raise HookError(f"it returned a row for another record, the {row_type} {rowid}")
        if not isinstance(column, str) or column not in columns:
            raise HookError(f"{object_type} has no column {column!r}")
        if column in checked:
            raise HookError(f"it returned {column} twice")
        is_whole = isinstance(multiplier, Integral) and not isinstance(multiplier, bool)
        if multiplier is not None and not (is_whole and 0 <= int(multiplier) <= LARGEST_FACTOR):
            raise HookError(f"the multiplier of {column} is not an integer from 0 to {LARGEST_FACTOR:,}")
        checked[column] = id_, object_type, column, None if multiplier is None else int(multiplier)
    return list(checked.values())
