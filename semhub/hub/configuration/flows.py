"""Adds a step to a flow's file or takes one out, and numbers the rest again."""

from collections.abc import Mapping
from typing import Any

from semhub.hub.configuration.texts import JsonObject
from semhub.model.errors import ConfigError, InputError, NotFoundError, suggest


def with_step(flow: JsonObject, name: str, step_id: str, position: int | None) -> JsonObject | None:
    """None if the flow has the step already, and no position is asked for."""
    entries, entry = _in_order(_steps_of(flow, name)), {"stepId": step_id}
    if position is not None and not 1 <= position <= len(entries) + 1:
        raise InputError(f"{name} can have no step {position}", f"Use 1 to {len(entries) + 1}.")
    if position is None and entry in entries:
        return None
    entries = [other for other in entries if other != entry]
    entries.insert(position - 1 if position else len(entries), entry)
    return flow | _numbered(entries)


def without_step(flow: JsonObject, name: str, number: int) -> JsonObject:
    steps = _steps_of(flow, name)
    if steps.pop(str(number), None) is None:
        raise NotFoundError(f"{name} has no step {number}", suggest(str(number), steps))
    return flow | _numbered(_in_order(steps))


def _steps_of(flow: Mapping[str, Any], name: str) -> dict[str, Any]:
    if not isinstance(steps := flow.get("steps") or {}, Mapping):
        raise ConfigError(f"the steps of {name} are not an object", 'Number them, as in {"1": {...}}.')
    return dict(steps)


def _in_order(steps: Mapping[str, Any]) -> list[Any]:
    return [steps[number] for number in sorted(steps, key=lambda number: (len(number), number))]


def _numbered(entries: list[Any]) -> JsonObject:
    return {"steps": {str(number): entry for number, entry in enumerate(entries, 1)}}
