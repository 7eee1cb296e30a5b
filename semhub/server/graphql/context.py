"""What resolvers share: the caller's hub, and reads that serve a whole list at once."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar, cast

import strawberry

from semhub.hub.browsing import Browsing
from semhub.hub.entities.entities import Entity as Stored
from semhub.hub.use_cases import UseCases
from semhub.model.errors import InputError, suggest

if TYPE_CHECKING:
    from semhub.server.graphql.entities import Entity

T = TypeVar("T")


class Batch:
    """Entities that were read together. What is asked of one is read for all, so a page costs as one does."""

    def __init__(self, context: Context, entities: Iterable[Stored]) -> None:
        self.context, self.hub = context, context.hub
        self.stored = {entity.id: entity for entity in entities}
        self._loaded: dict[Hashable, Any] = {}

    def once(self, what: Hashable, load: Callable[[], T]) -> T:
        if what not in self._loaded:
            self._loaded[what] = load()
        return cast(T, self._loaded[what])


@dataclass(slots=True)
class Context:
    hub: UseCases
    entity_class: Callable[[str], type[Entity]]
    sign_in: Callable[[], UseCases]
    """Checks the caller's secret again, since a connection may outlive its user."""

    def batched(self, entities: Iterable[Stored]) -> dict[str, Entity]:
        batch = Batch(self, entities)
        return {
            entity_id: self.entity_class(entity.entity_type)(stored=entity, batch=batch)
            for entity_id, entity in batch.stored.items()
        }

    def single(self, entity: Stored) -> Entity:
        return self.batched([entity])[entity.id]

    def entities(self, ids: Collection[str]) -> dict[str, Entity]:
        """The entities that these ids now stand for. A retired id is left out."""
        found = Browsing.of(self.hub).successors(ids)
        batched = self.batched(found.values())
        return {entity_id: batched[entity.id] for entity_id, entity in found.items()}

    def later(self, ids: Collection[str]) -> Callable[[], Mapping[str, Any]]:
        """`entities`, read when the first of them is asked for."""
        return cache(lambda: self.entities(ids))

    def type_named(self, name: str | None) -> str:
        if name:
            return self.hub.entity_type_named(name)
        project = self.hub.workspace.project
        for names in (list(project.models), [n for n in project.models if project.mastering(n).matching]):
            if len(names) == 1:
                return names[0]
        if not project.models:
            raise InputError(
                "the project has no entity model", "Save one with saveArtifact, or use semhub init."
            )
        raise InputError("the entity type is not named", f"Give entityType. {suggest('', project.models)}")


Info: TypeAlias = strawberry.Info[Context, None]
Later: TypeAlias = Callable[[], Mapping[str, Any]]
