"""Finds the columns of flat documents that answer a mapping's expressions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from semhub.mapping.plan import EntityPlan, Plan, PropertyPlan
from semhub.model.documents import Format
from semhub.model.mapping import SOURCE_URI
from semhub.paths.path import INSTANCE, Constant, Keys, Path


class NotFlatError(Exception):
    """The mapping does not give each document one instance of one shape."""


@dataclass(frozen=True, slots=True)
class Column:
    name: str | None
    """None stands for the source's URI."""


Joined: TypeAlias = Sequence[str | Column]


@dataclass(frozen=True, slots=True, eq=False)
class Computed:
    """An expression that has to be evaluated on each document."""

    entity: EntityPlan
    context: Keys
    property: PropertyPlan | None
    """None stands for the entity's URI."""
    many: bool = False


@dataclass(frozen=True, slots=True)
class EntityColumns:
    plan: EntityPlan
    uri: Joined | Computed
    values: Sequence[tuple[PropertyPlan, Joined | Computed]]

    @property
    def computed(self) -> list[Computed]:
        return [each for each in self._all() if isinstance(each, Computed)]

    @property
    def names(self) -> set[str]:
        """Of the source's columns that it reads."""
        parts = (part for each in self._all() if not isinstance(each, Computed) for part in each)
        return {part.name for part in parts if isinstance(part, Column) and part.name is not None}

    def _all(self) -> list[Joined | Computed]:
        return [self.uri, *(value for _, value in self.values)]


def plan_columns(plan: Plan, root: Keys) -> list[EntityColumns]:
    """`root` is where the documents have their flat objects."""
    if plan.spec.format is not Format.JSON:
        raise NotFlatError
    return [
        _Planner(entity, root, () if plan.spec.entire_record else INSTANCE).plan() for entity in plan.entities
    ]


@dataclass(frozen=True, slots=True)
class _Planner:
    entity: EntityPlan
    root: Keys
    scope: Keys
    """The keys that lead to what `/` stands for."""

    def plan(self) -> EntityColumns:
        entity = self.entity
        context = self._context(entity.context, ())
        values = list(self._values(entity.properties, context))
        if not {plan.dotted for plan, _ in values} <= entity.entity_type.leaves().keys():  # A recursive type.
            raise NotFlatError
        return EntityColumns(
            entity, self._joined(entity.uri, context) or Computed(entity, context, None), values
        )

    def _context(self, path: Path, above: Keys) -> Keys:
        """It must select exactly one node of every flat document."""
        keys = path.keys(above)
        if keys is None or self.root[: len(self.scope + keys)] != self.scope + keys:
            raise NotFlatError
        return keys

    def _values(
        self, plans: Sequence[PropertyPlan], context: Keys
    ) -> Iterator[tuple[PropertyPlan, Joined | Computed]]:
        for plan in plans:
            if plan.target.structure:
                yield from self._values(plan.properties, self._context(plan.path, context))
            else:
                joined = self._joined(plan.path, context)
                yield plan, joined or Computed(self.entity, context, plan, plan.target.many)

    def _joined(self, path: Path, context: Keys) -> Joined | None:
        if isinstance(path, Constant):
            return [str(path.value)]
        if path.text.strip() == f"${SOURCE_URI}":
            return [Column(None)]
        if operands := path.concatenated():
            parts = [self._joined(operand, context) for operand in operands]
            return None if None in parts else [part for each in parts for part in each or ()]
        keys = path.keys(context)
        return [Column(keys[-1])] if keys and (self.scope + keys)[:-1] == self.root else None
