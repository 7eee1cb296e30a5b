"""Reads the collection events and the collection names of merge options."""

from __future__ import annotations

from semhub.model.merge_options import CollectionChange, CustomFunction, Event
from semhub.project.sections import Section
from semhub.project.spelling import camel_case

_NAMES = ("content", "merged", "archived", "notification", "auditing")
_FUNCTION_KEYS = ("at", "function", "namespace")
_LISTS = ("add", "remove", "set")


def read_function(section: Section, *own_keys: str) -> CustomFunction | None:
    if "function" not in section and "at" not in section:
        section.allow(*_FUNCTION_KEYS, *own_keys)
        return None
    section.require("function")
    return CustomFunction(section.hook(), section.rest(*_FUNCTION_KEYS, *own_keys))


def read_events(*sections: Section) -> dict[Event, CollectionChange]:
    events = {}
    for section in sections:
        section.allow(*map(camel_case, Event))
        for event in Event:
            said = section.section(camel_case(event))
            add, remove, set_ = (_collections(said, key) for key in _LISTS)
            change = CollectionChange(add, remove, set_, read_function(said, *_LISTS))
            if change != CollectionChange():
                events[event] = change
    return events


def _collections(event: Section, key: str) -> tuple[str, ...]:
    said = event.data.get(key)
    if isinstance(said, list) and any(isinstance(item, dict) for item in said):  # A repeated element.
        return tuple(name for part in event.sections(key) for name in part.texts("collection"))
    return event.texts(key, "collection")


def read_names(section: Section) -> dict[str, tuple[str, ...]]:
    """Null means no collection, where an empty name means the usual one."""
    section.allow(*_NAMES)
    given = {role: section.texts(role) for role in _NAMES if role in section.data}
    return {role: names for role, names in given.items() if names or section.data[role] is None}
