"""The command that runs a GraphQL operation, with no server."""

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
    from semhub.server.graphql.rows import as_rows

    given = json_object(parse_json(text_or_file(variables), "--variables"), "--variables")
    with opened(project) as hub:
        response = hub.graphql(text_or_file(text), given, operation)
    if format == "json":
        print(_indented(response))
    elif response["data"]:
        print_result(as_rows(response["data"]), format)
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
