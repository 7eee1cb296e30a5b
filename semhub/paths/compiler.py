"""The one compiler for the paths and expressions of mappings, templates, and match and merge options."""

import re
from collections.abc import Callable, Collection, Mapping
from typing import Any

from semhub.paths.functions import Function
from semhub.paths.nodes import ES, SEM, SM
from semhub.paths.path import Constant, ExpressionError, Path, PlainPath, Step
from semhub.paths.syntax import NAME, STRING, string_value, to_standard

MAX_CHARACTERS = 10_000

NAMESPACES = {
    "es": ES,
    "sem": SEM,
    "sm": SM,
    "xdmp": "http://marklogic.com/xdmp",
    "xml": "http://www.w3.org/XML/1998/namespace",
}

_STEP = re.compile(
    rf"""(?: (?P<attribute>@)? (?:(?P<prefix>{NAME}|\*):)? (?P<name>{NAME}|\*)
           | (?:\*|node\(\)) \[ \s* (?:local-)?name\(\.?\) \s*(?:=|eq)\s* (?P<key>{STRING}) \s* \]
           | \.
         ) (?:/(?!$)|$)""",
    re.VERBOSE,
)


def compile_path(
    text: str,
    namespaces: Mapping[str, str] | None = None,
    functions: Mapping[str, Function | Callable[..., Any]] | None = None,
    variables: Collection[str] = (),
    salt: str = "",
) -> Path:
    """XPath 3.1. `salt` sets apart the ids that the same expression generates in different places."""
    if len(text) > MAX_CHARACTERS:
        problem = f"the expression is longer than {MAX_CHARACTERS:,} characters"
        raise ExpressionError(problem, "Move its data into a file, and use documentLookup.", kind="limit")
    prefixes = {**NAMESPACES, **(namespaces or {})}
    standard = to_standard(text.strip())
    if re.fullmatch(STRING, standard):
        return Constant(text, string_value(standard))
    if re.fullmatch(r"[0-9]{1,18}", standard):
        return Constant(text, int(standard))
    if (steps := _plain_steps(standard.removeprefix("/"), prefixes)) is not None and standard:
        return PlainPath(text, standard.startswith("/"), steps)

    from semhub.paths.expressions import Expression  # elementpath is slow to import.

    return Expression(text, prefixes, dict(functions or {}), frozenset(variables), salt)


def _plain_steps(text: str, prefixes: Mapping[str, str]) -> tuple[Step, ...] | None:
    steps = []
    position = 0
    while position < len(text):
        if not (found := _STEP.match(text, position)):
            return None
        position, prefix, name = found.end(), found["prefix"], found["name"]
        if found["key"]:
            steps.append(Step(string_value(found["key"]), None))
        elif prefix == "*" or (name == "*" and not prefix):
            steps.append(Step(name, None, bool(found["attribute"])))
        elif prefix and prefix not in prefixes:
            return None
        elif name:
            namespace = prefixes[prefix] if prefix else ""
            steps.append(Step(name, "" if namespace == ES else namespace, bool(found["attribute"])))
    return tuple(steps)
