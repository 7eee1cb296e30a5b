"""A mapping step, as data."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any

from semhub.model.documents import Format

SOURCE_URI = "URI"
"""The variable that holds the URI of the document being mapped."""


class Validation(StrEnum):
    OFF = "off"
    ACCEPT = "accept"
    REJECT = "reject"


@dataclass(frozen=True, slots=True)
class PropertyMapping:
    name: str
    expression: str
    properties: tuple[PropertyMapping, ...] = ()
    """Of a structured property, whose expression selects their context."""


@dataclass(frozen=True, slots=True)
class EntityMapping:
    """Makes an instance for each item that `context` selects."""

    entity_type: str
    properties: tuple[PropertyMapping, ...]
    context: str = "/"
    uri: str = f"${SOURCE_URI}"
    collections: tuple[str, ...] = ()
    permissions: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The capabilities of each role."""
    place: str = ""
    """Where the file has it, for messages."""


@dataclass(frozen=True, slots=True)
class MappingSpec:
    name: str
    entities: tuple[EntityMapping, ...]
    """The main entity, then the related ones."""
    namespaces: Mapping[str, str] = field(default_factory=dict)
    entire_record: bool = False
    """Whether `/` is the whole document, and not its instance."""
    format: Format = Format.JSON
    attach_source: bool = False
    inherit_collections: bool = False
    validation: Validation = Validation.OFF
    parameters_module: str | None = None
    headers: Mapping[str, Any] = field(default_factory=dict)
    triples: tuple[Any, ...] = ()
    source_name: str | None = None
    source_type: str | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    """The step as written, which its parameters module is shown."""
    file: Path | str | None = None
    warnings: tuple[str, ...] = ()
    """About entries that map nothing."""
