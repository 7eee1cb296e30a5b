"""The Source Explorer configuration: which types form hierarchies, and how to show them."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Lookup:
    field: str
    object: str
    ref_field: str | None
    """The target's property that the field holds. None for its source's id."""
    owns: bool = True
    """Whether it makes its record a child of the target."""
    single: bool = True
    """False for a list, or for a key inside a structured value. Those never own, and cannot be remapped."""


@dataclass(frozen=True, slots=True)
class SourceObject:
    """An entity type. Every name in it is spelt as the model spells it."""

    name: str
    display_name: str
    id_col: str | None
    """None if records go by their source's id."""
    migration_id_col: str | None
    fields: Mapping[str, str]
    """Labels by property, in the order to show them."""
    facet_fields: tuple[str, ...]
    """Properties."""
    lookups: tuple[Lookup, ...]
    """A record's parent is the target of its first owning lookup that has one."""


@dataclass(frozen=True, slots=True)
class Explorer:
    name: str
    label: str
    objects: Mapping[str, SourceObject]

    def lookups_to(self, entity_type: str) -> list[tuple[SourceObject, Lookup]]:
        """Who can point at a record of this type, and through which field."""
        return [
            (holder, lookup)
            for holder in self.objects.values()
            for lookup in holder.lookups
            if lookup.object == entity_type
        ]
