"""The command that runs a GraphQL operation, with no server."""

from collections.abc import Iterator
from typing import Annotated, Any

from cyclopts import Parameter

from semhub.cli.output import HERE, OutputFormat, ProjectFolder, opened, say, text_or_file
from semhub.cli.queries import Query, print_result

Variables = Annotated[str, Parameter(help="A JSON object, or @FILE.")]


def graphql(
    text: Query,
    /,
    *,
    variables: Variables = "{}",
    operation: Annotated[str | None, Parameter(help="Which to run, if the text has several.")] = None,
    format: OutputFormat = "json",
    project: ProjectFolder = HERE,
) -> int:
    """Run a GraphQL query or mutation. A table or CSV has a row for each entry of the answer's list."""
    from semhub.paths.parsing import parse_json
    from semhub.server.graphql.declaring import json_object

    given = json_object(parse_json(text_or_file(variables), "--variables"), "--variables")
    with opened(project) as hub:
        response = hub.graphql(text_or_file(text), given, operation)
    if format == "json":
        print(_indented(response))
    elif response["data"]:
        _print_rows(list(_rows(response["data"])), format)
    for error in response.get("errors", ()):
        place = "".join(
            f"line {at['line']}, column {at['column']}: " for at in error.get("locations", [])[:1]
        )
        say(f"semhub: {place}{error['message']}")
    return int("errors" in response)


def _indented(value: Any, margin: str = "") -> str:
    """JSON in which an object of scalars takes one line."""
    from semhub.paths.parsing import dump_json

    if isinstance(value, dict):
        members, brackets = [(f"{dump_json(key)}: ", each) for key, each in value.items()], "{}"
    elif isinstance(value, list | tuple):
        members, brackets = [("", each) for each in value], "[]"
    else:
        return dump_json(value)
    inner = f"{margin}  "
    lines = [label + _indented(each, inner) for label, each in members]
    if any(isinstance(each, dict | list | tuple) for _, each in members):
        return f"{brackets[0]}\n{inner}" + f",\n{inner}".join(lines) + f"\n{margin}{brackets[1]}"
    return brackets[0] + ", ".join(lines) + brackets[1]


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
    from semhub.paths.parsing import dump_json

    if not isinstance(value, dict):
        return {name or "value": value if isinstance(value, str | None) else dump_json(value)}
    below = (_cells(member, f"{name}.{key}" if name else key) for key, member in value.items())
    return {key: cell for cells in below for key, cell in cells.items()}


def _print_rows(rows: list[dict[str, Any]], format: str) -> None:
    import pyarrow as pa

    from semhub.query.results import Column, Result

    names = list(dict.fromkeys(name for row in rows for name in row))
    table = pa.table({name: pa.array([row.get(name) for row in rows], pa.string()) for name in names})
    print_result(Result(tuple(Column(name, name) for name in names), table), format)
