"""An answer's data as a table, for a terminal or a spreadsheet."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from semhub.paths.parsing import dump_json
from semhub.query.results import Column, Result


def as_rows(data: dict[str, Any]) -> Result:
    """A row for each entry of its list, and a column of text for each dotted path."""
    # A scalar beside the list, such as `commit`, must not fold it into one cell.
    others = {name: value for name, value in data.items() if isinstance(value, dict | list)}
    rows = list(_rows(others if len(others) == 1 else data))
    names = list(dict.fromkeys(name for row in rows for name in row))
    table = pa.table({name: pa.array([row.get(name) for row in rows], pa.string()) for name in names})
    return Result(tuple(Column(name, name) for name in names), table)


def _rows(value: Any) -> Iterator[dict[str, Any]]:
    """Goes down through what only wraps a list or an object, such as `customers` and `nodes`."""
    if isinstance(value, list):
        for member in value:
            yield from _rows(member) if isinstance(member, dict) and "node" in member else [_cells(member)]
    elif isinstance(value, dict) and (page := value.keys() & {"nodes", "edges", "node", "rows"}):
        yield from _rows(value[min(page)])
    elif isinstance(only := _only_member(value), dict | list):
        yield from _rows(only)
    else:
        yield _cells(value)


def _only_member(value: Any) -> Any:
    return next(iter(value.values())) if isinstance(value, dict) and len(value) == 1 else None


def _cells(value: Any, name: str = "") -> dict[str, str | None]:
    if not isinstance(value, dict):
        return {name or "value": value if isinstance(value, str | None) else dump_json(value)}
    below = (_cells(member, f"{name}.{key}" if name else key) for key, member in value.items())
    return {key: cell for cells in below for key, cell in cells.items()}
