"""The commands that run a query."""

from __future__ import annotations

import io
import sys
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from semhub.cli.output import (
    HERE,
    OutputFormat,
    ProjectFolder,
    cancellation,
    counted,
    opened,
    print_table,
    say,
    text_or_file,
)

if TYPE_CHECKING:
    from semhub.query.results import Result

Query = Annotated[
    str, Parameter(help="The query, or @FILE to read it from a file.", allow_leading_hyphen=True)
]


def sql(text: Query, /, *, format: OutputFormat = "table", project: ProjectFolder = HERE) -> None:
    """Run one SELECT over the views."""
    with opened(project) as hub:
        result = hub.sql(text_or_file(text), cancelled=cancellation())
    print_result(result, format)


def optic(text: Query, /, *, format: OutputFormat = "table", project: ProjectFolder = HERE) -> None:
    """Run an Optic script or JSON plan."""
    with opened(project) as hub:
        result = hub.optic(text_or_file(text), cancelled=cancellation())
    print_result(result, format)


def sparql(text: Query, /, *, format: OutputFormat = "table", project: ProjectFolder = HERE) -> None:
    """Run a SPARQL query over the entities and their provenance."""
    with opened(project) as hub:
        result = hub.sparql(text_or_file(text), cancelled=cancellation())
    print_result(result, format)


def print_result(result: Result, format: str) -> None:
    """JSON is a list with an object for each row."""
    if format == "table":
        print_table([column.name for column in result.columns], list(result.rows()))
        say(counted(len(result), "row", "rows"))
    elif format == "csv":
        from semhub.ingest.spreadsheet import write_csv

        sys.stdout.flush()
        write_csv(result.to_polars(), text := io.BytesIO())  # Polars would hide a broken pipe.
        sys.stdout.buffer.write(text.getbuffer())
    else:
        from semhub.query.rows_format import plain_json

        names = result.unique_names()
        rows = (plain_json(dict(zip(names, row, strict=True))).decode() for row in result.rows())
        print("[" + ",\n ".join(rows) + "]")
