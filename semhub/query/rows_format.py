"""A result in the encodings of MarkLogic's `/v1/rows`."""

import base64
import io
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import date, datetime, time
from decimal import Decimal
from functools import partial
from typing import Any

import orjson
import polars as pl
import pyarrow as pa

from semhub.ingest.spreadsheet import write_csv
from semhub.query.results import Result, type_name

_TABLE_NAMESPACE = "http://marklogic.com/table"
_NODE_TYPES = {
    "{": "object",
    "[": "array",
    '"': "text",
    "<": "element",
    "t": "boolean",
    "f": "boolean",
    "n": "null",
}
"""By a node's first character. Any other starts a number."""
_XML_ESCAPES = {
    **dict.fromkeys({*range(32), 0xFFFE, 0xFFFF}, "\ufffd"),  # XML has no way to write these.
    **{ord(character): f"&#{ord(character)};" for character in "\t\n\r"},
    **str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"}),
}

Cell = tuple[str, Any]
"""A type's name, and a value that JSON can hold."""


@dataclass(frozen=True, slots=True)
class RowsLayout:
    as_arrays: bool = False
    """Whether a row is a list of cells, and not an object of them."""
    types_in_header: bool = False


def plain_json(value: Any) -> bytes:
    """A value, or a row of them, as JSON: decimals are numbers, and dates are ISO text."""
    return orjson.dumps(_plain(value))


def json_records(result: Result, layout: RowsLayout) -> Iterator[bytes]:
    """The columns, then each row."""
    header = _header(result, layout)
    yield orjson.dumps(header if layout.as_arrays else {"columns": header})
    names = _names(result)
    for row in _rows(result):
        if layout.types_in_header:
            cells = [value for _, value in row]
        else:
            cells = [{"type": type_, "value": value} for type_, value in row]
        yield orjson.dumps(cells if layout.as_arrays else dict(zip(names, cells, strict=True)))


def as_json(result: Result, layout: RowsLayout) -> bytes:
    if not len(result):
        return b""
    records = json_records(result, layout)
    if layout.as_arrays:
        return b"[%b]" % b",\n".join(records)
    return b'%b,"rows":[%b]}' % (next(records).removesuffix(b"}"), b",\n".join(records))


def as_json_sequence(result: Result, layout: RowsLayout) -> bytes:
    return b"".join(b"\x1e%b\n" % record for record in json_records(result, layout)) if len(result) else b""


def as_csv(result: Result, layout: RowsLayout) -> bytes:
    if not len(result):
        return b""
    if layout.as_arrays:
        lines = (_names(result), *([value for _, value in row] for row in _rows(result)))
        return b"".join(b"[%b]\r\n" % b", ".join(map(orjson.dumps, line)) for line in lines)
    texts = [[None if value is None else _text(value) for _, value in row] for row in _rows(result)]
    write_csv(
        pl.DataFrame(texts, dict.fromkeys(_names(result), pl.String), orient="row"), body := io.BytesIO()
    )
    return body.getvalue()


def as_xml(result: Result, layout: RowsLayout) -> bytes:
    """Even with no rows, unlike the others."""
    lines = [f'<t:table xmlns:t="{_TABLE_NAMESPACE}">', "<t:columns>"]
    for column in _header(result, layout):
        attributes = " ".join(f'{key}="{value.translate(_XML_ESCAPES)}"' for key, value in column.items())
        lines.append(f"<t:column {attributes}/>")
    lines += ["</t:columns>", "<t:rows>"]
    names = [name.translate(_XML_ESCAPES) for name in _names(result)]
    for row in _rows(result):
        lines.append("<t:row>")
        for name, (type_, value) in zip(names, row, strict=True):
            typed = "" if layout.types_in_header else f' type="{type_}"'
            lines.append(f'<t:cell name="{name}"{typed}>{_text(value).translate(_XML_ESCAPES)}</t:cell>')
        lines.append("</t:row>")
    return "\n".join([*lines, "</t:rows>", "</t:table>"]).encode()


ENCODINGS: Mapping[str, Callable[[Result, RowsLayout], bytes]] = {
    "application/json": as_json,
    "application/json-seq": as_json_sequence,
    "text/csv": as_csv,
    "application/xml": as_xml,
    "text/xml": as_xml,
}


def _names(result: Result) -> list[str]:
    columns = tuple(replace(column, name=column.qualified_name) for column in result.columns)
    return replace(result, columns=columns).unique_names()


def _header(result: Result, layout: RowsLayout) -> list[dict[str, str]]:
    return [
        {"name": name, "type": str(column.type)} if layout.types_in_header else {"name": name}
        for name, column in zip(_names(result), result.columns, strict=True)
    ]


def _rows(result: Result) -> Iterator[list[Cell]]:
    makers = [
        _cell_maker(str(c.type), field.type)
        for c, field in zip(result.columns, result.table.schema, strict=True)
    ]
    for row in result.iter_rows():
        yield [
            ("null", None) if value is None else make(value) for make, value in zip(makers, row, strict=True)
        ]


def _cell_maker(type_: str, held: pa.DataType) -> Callable[[Any], Cell]:
    if type_ == "node":
        return _node
    if type_ == "sequence":
        return partial(_sequence, type_name(held.value_type))
    if pa.types.is_integer(held) or pa.types.is_string(held):
        return lambda value: (type_, value)
    return lambda value: (type_, _plain(value))


def _sequence(item_type: str, items: list[Any]) -> Cell:
    if len(items) > 1:
        return "array", _plain(items)
    return (item_type, _plain(items[0])) if items else ("null", None)


def _node(text: str) -> Cell:
    return _NODE_TYPES.get(text[0], "number"), text if text[0] == "<" else orjson.Fragment(text)


def _plain(value: Any) -> Any:
    match value:
        case None | bool() | int() | str():
            return value
        case float() if math.isfinite(value):
            return orjson.Fragment(f"{value:.15g}")
        case float():
            return "NaN" if math.isnan(value) else "INF" if value > 0 else "-INF"
        case Decimal():
            digits = f"{value:f}"
            return orjson.Fragment(digits.rstrip("0").rstrip(".") if "." in digits else digits)
        case datetime() | date() | time():
            return value.isoformat().replace("+00:00", "Z")
        case bytes():
            return base64.b64encode(value).decode()
        case list() | tuple():
            return [_plain(member) for member in value]
        case dict():
            return {key: _plain(member) for key, member in value.items()}
    return str(value)


def _text(value: Any) -> str:
    return "" if value is None else value if isinstance(value, str) else orjson.dumps(value).decode()
