"""A `filterQuery`: a `cts` query, as a step's `sourceQuery` spells it or serialised as JSON."""

import json
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from semhub.model.errors import ConfigError, suggest
from semhub.paths.nodes import text_of
from semhub.paths.parsing import parse_json
from semhub.project.source_queries import EVERYTHING, SourceQuery, parse_query

_ARGUMENTS = {
    "collectionQuery": ("uris",),
    "documentQuery": ("uris",),
    "directoryQuery": ("uris", "depth"),
    "jsonPropertyValueQuery": ("property", "value", "options"),
    "elementValueQuery": ("element", "text", "options"),
    "andQuery": ("queries",),
    "orQuery": ("queries",),
    "notQuery": ("query",),
    "andNotQuery": ("positiveQuery", "negativeQuery"),
    "trueQuery": (),
    "falseQuery": (),
}


@lru_cache(maxsize=64)
def parse_filter(text: str) -> SourceQuery:
    return parse_query(_as_call(text)) or EVERYTHING


def _spelt(serialised: Any) -> str:
    if isinstance(serialised, list):
        return f"[{', '.join(map(_spelt, serialised))}]"
    if not isinstance(serialised, Mapping):
        return json.dumps(text_of(serialised), ensure_ascii=False)
    if "ctsquery" in serialised:
        return _spelt(serialised["ctsquery"])
    name, settings = next(iter(serialised.items()), ("", None))
    if len(serialised) != 1 or name not in _ARGUMENTS or not isinstance(settings, Mapping):
        raise ConfigError(f"{name!r} is not a query that a filter can use", suggest(name, _ARGUMENTS))
    keys = _ARGUMENTS[name]
    if keys and not settings.get(keys[0]) and keys[0] != "queries":
        raise ConfigError(f"{name} has no {keys[0]}", f"Add {keys[0]}.")
    arguments = {key: _spelt(settings.get(key, [])) for key in keys}
    if "element" in arguments:  # Serialised as {namespace}name.
        arguments["element"] = re.sub(r"\{[^}]*\}", "", arguments["element"])
    return f"cts.{name}({', '.join(arguments.values())})"


def both_filters(one: str, other: str) -> str:
    """A filter that passes what both do."""
    spelt = [_as_call(text) for text in (one, other) if text]
    return spelt[0] if len(set(spelt)) == 1 else f"cts.andQuery([{', '.join(spelt)}])"


def _as_call(text: str) -> str:
    return _spelt(parse_json(text)) if text.startswith("{") else text.strip().removesuffix(";")
