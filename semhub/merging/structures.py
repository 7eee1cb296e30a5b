"""Entries as a model sees them: typed scalars, and objects inside their type's wrapper."""

from collections.abc import Sequence

from semhub.merging.entries import Entry
from semhub.model.entity_types import Property
from semhub.paths.datatypes import lenient_value


def typed(text: str, modelled: Property | None) -> object:
    """The JSON value of text, if the model makes it a number or a boolean."""
    return lenient_value(text, modelled.datatype) if modelled else text


def wrapper_of(entry: Entry, modelled: Property | None) -> tuple[str, ...]:
    """The name of the type that a structured value is wrapped in, if it is."""
    name = modelled and modelled.structure
    return (name,) if name and entry.child(name) else ()


def inside(entry: Entry, modelled: Property | None) -> Entry:
    return entry.at(wrapper_of(entry, modelled))


def with_children(entry: Entry, path: Sequence[str], children: tuple[Entry, ...]) -> Entry:
    return entry.edited(path, lambda holder: holder._replace(value=None, children=children))
