"""The Source Explorer: how each type is shown, and its lookups followed up and down."""

from collections.abc import Sequence
from dataclasses import dataclass

from semhub.hub.browsing import Browsing
from semhub.hub.browsing.selections import Condition, Operator, Selection, Window
from semhub.hub.entities.entities import Entity
from semhub.model.errors import InputError, NotFoundError
from semhub.model.explorer import Lookup, SourceObject
from semhub.project.explorer import shown_objects

_MAX_DEPTH = 20


@dataclass(frozen=True, slots=True)
class Children:
    """The first of the entities that point at one through a lookup."""

    entity_type: str
    field: str
    total: int
    entities: Sequence[Entity]


class Exploring(Browsing):
    def source_objects(self) -> dict[str, SourceObject]:
        """Every modelled type, as the first source that lists it shows it."""
        return shown_objects(self.workspace.folder, self.models)

    def parents(self, entity: Entity) -> list[tuple[Lookup, Entity]]:
        """What each of its lookups points at."""
        own = self.source_objects().get(entity.entity_type)
        return [
            (lookup, one) for lookup in (own.lookups if own else ()) for one in self._targets(entity, lookup)
        ]

    def ancestors(self, entity: Entity) -> list[Entity]:
        """From the root of its tree down to its parent."""
        line = {entity.id: entity}
        while len(line) <= _MAX_DEPTH:
            entity = next((parent for lookup, parent in self.parents(entity) if lookup.owns), entity)
            if entity.id in line:
                break
            line[entity.id] = entity
        return list(line.values())[:0:-1]

    def children(self, entity: Entity, limit: int = 10) -> list[Children]:
        found, window = [], Window(limit)
        for holder in self.source_objects().values():
            for lookup in holder.lookups:
                if lookup.object != entity.entity_type or self.hides(holder.name, lookup.field):
                    continue
                if lookup.field in self.models[holder.name].foreign_keys():
                    by_target = self.referrers([entity.id], holder.name, lookup.field, window=window)
                    total, page = by_target[entity.id].total, by_target[entity.id].page
                elif condition := self.pointing_at(entity, holder.name, lookup.field):
                    selection = Selection(holder.name, condition)
                    total, page = self.count(selection), self.browse(selection, window=window)
                else:
                    continue
                found.append(Children(holder.name, lookup.field, total, page.entities))
        return [children for children in found if children.total]

    def pointing_at(self, entity: Entity, entity_type: str, field: str) -> Condition | None:
        """Selects the entities of a type whose lookup holds this one's key. None if it has no key."""
        holder = self.source_objects().get(entity_type)
        for lookup in holder.lookups if holder else ():
            if (lookup.field, lookup.object) == (field, entity.entity_type):
                if lookup.ref_field is None:
                    return Condition(field, Operator.IN, [key.partition("/")[2] for key in entity.members])
                key = entity.values.get(lookup.ref_field)
                return None if key is None else Condition(field, Operator.EQ, key)
        raise NotFoundError(f"{entity_type}.{field} is no lookup to {entity.entity_type}", "Check the model.")

    def entity_called(self, text: str) -> Entity | None:
        """None if the text is no id, so that it can be searched for instead."""
        try:
            return self.entity(text.upper() if text[1:].isdecimal() else text)
        except (NotFoundError, InputError):
            return None

    def _targets(self, entity: Entity, lookup: Lookup) -> Sequence[Entity]:
        if lookup.field in self.models[entity.entity_type].foreign_keys():
            ids = [one.target for one in entity.references if one.property == lookup.field and one.target]
            return list(self.entities(ids).values())
        value = entity.values.get(lookup.field)
        if value is None:
            return []
        if lookup.ref_field is None:
            named = "SELECT entity_id FROM semhub.crosswalk WHERE entity_type = ? AND source_id = ? LIMIT 10"
            return list(
                self.entities(
                    [row[0] for row in self.sql(named, [lookup.object, str(value)]).rows()]
                ).values()
            )
        if self.hides(lookup.object, lookup.ref_field):
            return []
        try:
            return self.browse(
                Selection(lookup.object, Condition(lookup.ref_field, Operator.EQ, value))
            ).entities
        except InputError:  # The value is not of the key's datatype, so it names nothing.
            return []
