"""Checks a value that a steward pins against the model."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from semhub.ingest.values import read_value
from semhub.model.columns import ColumnFormat
from semhub.model.entity_types import EntityType, Property
from semhub.model.errors import InputError, suggest
from semhub.paths.datatypes import json_value
from semhub.paths.parsing import parse_json


def checked_value(entity_type: EntityType | None, path: str, value: Any) -> Any:
    """The value in the model's types. Text, as a command line gives it, may spell a list or an object as JSON."""
    if entity_type is None:
        return value
    target = entity_type.chain(path)[-1]
    return None if value is None else _checked(entity_type, target, value)


def _checked(entity_type: EntityType, target: Property, value: Any) -> Any:
    if isinstance(value, str) and (target.structure or (target.many and value.startswith("["))):
        value = parse_json(value)
    items = value if isinstance(value, list | tuple) else [value]
    if len(items) != 1 and not target.many:
        raise InputError(f"{target.name} holds one value", "Pin a single value.")
    checked = [_item(entity_type, target, item) for item in items]
    return checked if target.many else checked[0]


def _item(entity_type: EntityType, target: Property, item: Any) -> Any:
    if target.structure:
        children = entity_type.definitions[target.structure].properties
        if not isinstance(item, Mapping):
            raise InputError(
                f"{target.name} is structured",
                f"Give an object, or pin {target.name}.{next(iter(children), 'x')}.",
            )
        if unknown := [name for name in item if name not in children]:
            raise InputError(f"{target.name} has no property {unknown[0]!r}", suggest(unknown[0], children))
        return {
            name: _checked(entity_type, children[name], child)
            for name, child in item.items()
            if child is not None
        }
    datatype, spelt, text = target.datatype or "string", _spelt(item), None
    if not isinstance(item, Mapping):
        with suppress(InputError):  # It is ambiguous, and there is no option to settle it here.
            text = read_value(spelt, ColumnFormat(datatype), target.name)
    if text is None:
        raise InputError(
            f"{spelt!r} is not a valid {datatype} for {target.name}",
            "Write a date as 2024-12-31, and a number as 1234.5.",
        )
    return json_value(text, datatype)


def _spelt(item: Any) -> str:
    if isinstance(item, bool):
        return str(item).lower()
    return str(item.isoformat() if hasattr(item, "isoformat") else item)
