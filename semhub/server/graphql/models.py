"""A GraphQL type for each entity model, with its structures, its relations and its root fields."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from strawberry.types.field import StrawberryField

from semhub.model.entity_types import EntityType, Models, Property
from semhub.model.errors import NotFoundError
from semhub.server.graphql.connections import Browsable, listing_field, referrers_field
from semhub.server.graphql.context import Batch, Info
from semhub.server.graphql.declaring import Json, Reference
from semhub.server.graphql.entities import Entity, UntypedEntity
from semhub.server.graphql.filters import filter_input, sort_input
from semhub.server.graphql.generating import blank, computed, fill_object
from semhub.server.graphql.names import Names, capitalised, plural, uncapitalised
from semhub.server.graphql.scalars import scalar_of


@dataclass(frozen=True, slots=True)
class Taken:
    """The names that the fixed part of the schema has."""

    types: Collection[str] = ()
    queries: Collection[str] = ()
    entity_fields: Collection[str] = ()


@dataclass(frozen=True, slots=True)
class _Structure:
    """A structured value, or the entity's own values."""

    entity: Entity
    values: Mapping[str, Any]
    prefix: str = ""

    def members(self, step: Property) -> list[Any]:
        value = self.values.get(step.name)
        return [] if value is None else value if isinstance(value, list) else [value]


class ModelTypes:
    def __init__(self, models: Models, taken: Taken) -> None:
        self._models, self._taken, self._names = models, taken, Names(taken.types)
        titles = self._names.claim_all(models, suffix="Entity")
        self.entities = {
            name: blank(titles[name], model.root.description or f"An entity of the {name} model.", Entity)
            for name, model in models.items()
        }
        self._structures = {name: self._blank_structures(model) for name, model in models.items()}
        self._browsable = {name: self._browsable_of(model) for name, model in models.items()}
        for model in models.values():
            self._fill(model)

    def entity_class(self, name: str) -> type[Entity]:
        found: type[Entity] = self.entities.get(name, UntypedEntity)
        return found

    def queries(self) -> Iterator[StrawberryField]:
        names = Names(self._taken.queries)
        titles = {name: uncapitalised(cls.__name__) for name, cls in self.entities.items()}
        singulars = {name: names.claim(title, f"{title}Entity") for name, title in titles.items()}
        for name, title in titles.items():
            yield _lookup_field(singulars[name], name, self.entities[name])
            yield listing_field(names.claim(plural(title), f"{title}List"), self._browsable[name])
        for name in filter(self._is_renamed, titles):
            if own := names.claim_free(uncapitalised(name), plural(uncapitalised(name))):
                yield _lookup_field(own[0], name, self.entities[name])
                yield listing_field(own[1], self._browsable[name])

    def _is_renamed(self, name: str) -> bool:
        """The type of a model `Member` has to be `MemberEntity`, but a field can still be `member`."""
        return bool(self.entities[name].__name__ == f"{name}Entity")

    def _blank_structures(self, model: EntityType) -> dict[str, Any]:
        embedded = {
            step.structure: None
            for definition in model.definitions.values()
            for step in definition.properties.values()
            if step.structure
        }
        title = self.entities[model.name].__name__
        return {
            name: blank(
                self._names.claim(title + capitalised(name)),
                model.definitions[name].description or f"A structured value in a {model.name}.",
            )
            for name in embedded
        }

    def _browsable_of(self, model: EntityType) -> Browsable:
        cls = self.entities[model.name]
        type_names = {
            name: each.__name__ for name, each in (self._structures[model.name] | {model.name: cls}).items()
        }
        filters = filter_input(model, type_names, self._names)
        return Browsable.of(
            model.name, cls, filters, sort_input(model, cls.__name__, self._names), self._names
        )

    def _fill(self, model: EntityType) -> None:
        for name, cls in self._structures[model.name].items():
            fields = self._fields(model, name, Names())
            fill_object(cls, fields or [computed("values", Json, lambda root: root.values)])
        names = Names(self._taken.entity_fields)
        fields = [*self._fields(model, model.name, names), *self._referrers(model, names)]
        fill_object(self.entities[model.name], fields)

    def _fields(self, model: EntityType, definition: str, names: Names) -> list[StrawberryField]:
        steps = model.definitions[definition].properties
        spellings = names.claim_all(steps)
        fields = [
            _property_field(spellings[name], step, self._structures[model.name].get(step.structure or ""))
            for name, step in steps.items()
        ]
        keys = [(step, step.foreign_key.entity_type) for step in steps.values() if step.foreign_key]
        counts = Counter(target for _, target in keys)
        for step, target in keys:
            cls = self.entities[target]
            title = plural(cls.__name__) if step.many else cls.__name__
            plain = [uncapitalised(title)] if counts[target] == 1 and target != model.name else []
            claimed = [names.claim(*plain, spellings[step.name] + capitalised(title))]
            if plain and self._is_renamed(target):
                claimed += names.claim_free(uncapitalised(plural(target) if step.many else target))
            fields += [_target_field(each, step, cls) for each in claimed]
        return fields

    def _referrers(self, model: EntityType, names: Names) -> Iterator[StrawberryField]:
        for name, other in self._models.items():
            paths = [path for path, key in other.foreign_keys().items() if key.entity_type == model.name]
            title = plural(uncapitalised(self.entities[name].__name__))
            for path in paths:
                plain = [title] if len(paths) == 1 and name != model.name else []
                by = "".join(map(capitalised, path.split(".")))
                claimed = [names.claim(*plain, f"{title}By{by}")]
                if plain and self._is_renamed(name):
                    claimed += names.claim_free(plural(uncapitalised(name)))
                yield from (referrers_field(each, self._browsable[name], path) for each in claimed)


def _holder(root: Entity | _Structure) -> _Structure:
    return _Structure(root, root.stored.values) if isinstance(root, Entity) else root


def _type_of(step: Property, member: Any) -> Any:
    return list[member] if step.many else member | None


def _shaped(step: Property, members: list[Any]) -> Any:
    return members if step.many else next(iter(members), None)


def _property_field(name: str, step: Property, structure: Any) -> StrawberryField:
    def resolve(root: Any) -> Any:
        holder = _holder(root)
        members = holder.members(step)
        if structure:
            prefix = f"{holder.prefix}{step.name}."
            members = [_Structure(holder.entity, each, prefix) for each in members if isinstance(each, dict)]
        return _shaped(step, members)

    notes = (
        step.description,
        f"The model's `{step.name}`." if name != step.name else "",
        "Personal data: empty without the pii right." if step.pii else "",
    )
    kind = structure or scalar_of(step)
    return computed(name, _type_of(step, kind), resolve, " ".join(filter(None, notes)))


def _target_field(name: str, step: Property, target: Any) -> StrawberryField:
    def resolve(root: Any) -> Any:
        holder = _holder(root)
        entity, path = holder.entity, holder.prefix + step.name
        found = entity.batch.once(("targets", path), lambda: _targets(entity.batch, path))
        ids = {link.value: link.target for link in entity.stored.references if link.property == path}
        wanted = dict.fromkeys(ids.get(str(value)) or "" for value in holder.members(step))
        return _shaped(step, [found[entity_id] for entity_id in wanted if entity_id in found])

    description = f"What `{step.name}` points at. It follows merges and unmerges."
    return computed(name, _type_of(step, target), resolve, description)


def _targets(batch: Batch, path: str) -> Mapping[str, Entity]:
    links = (link for entity in batch.stored.values() for link in entity.references)
    return batch.context.entities({link.target for link in links if link.property == path and link.target})


def _lookup_field(name: str, entity_type: str, cls: Any) -> StrawberryField:
    def resolve(info: Info, id: Reference) -> Entity:
        entity = info.context.hub.entity(id, entity_type)
        if entity.entity_type != entity_type:
            raise NotFoundError(f"{id} is a {entity.entity_type}", "Ask for it with `entity`.")
        return info.context.single(entity)

    return computed(name, cls | None, resolve, f"The {entity_type} that an id or a record now belongs to.")
