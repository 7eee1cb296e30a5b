"""Compiled paths. Those here are direct reads, and can name the column that answers them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path as File
from types import MappingProxyType
from typing import Any, TypeAlias

from semhub.model.documents import Format, Shape
from semhub.model.entity_types import EntityType, Property
from semhub.model.errors import ConfigError
from semhub.paths.nodes import ANY, Item, Node, entity_node, instance_node, is_info, unwrapped

Variables: TypeAlias = Mapping[str, Any]
Keys: TypeAlias = tuple[str, ...]

NO_VARIABLES: Variables = MappingProxyType({})
NOW = "#now"
"""Among the variables, the `datetime` that `current-dateTime()` gives in place of the clock's."""

INSTANCE: Keys = ("envelope", "instance")


class ExpressionError(ConfigError):
    """An expression that cannot be compiled, or cannot be evaluated on one document."""

    code = "BAD_EXPRESSION"

    def __init__(
        self,
        problem: str,
        fix: str = "",
        file: File | str | None = None,
        place: str = "",
        kind: str = "syntax",
    ) -> None:
        super().__init__(problem, fix, file, place)
        self.kind = kind

    def at(self, file: File | str | None, place: str) -> ExpressionError:
        return ExpressionError(self.problem, self.fix, file, place, self.kind)


@dataclass(frozen=True)
class Path(ABC):
    text: str

    @abstractmethod
    def select(self, node: Node, variables: Variables = NO_VARIABLES) -> Sequence[Item]:
        """The nodes or atomic values that the path gives from this node."""

    def concatenated(self) -> list[Path] | None:
        """Its operands, if it only joins text."""
        return None

    def keys(self, context: Keys = ()) -> Keys | None:
        """The JSON keys that lead from the document to all that it selects, if it is that simple."""
        return None

    def properties(self) -> Keys | None:
        """The names of the properties that it follows from a structured value, if that is all it does."""
        return None

    def column(self, shape: Shape, context: Keys = ()) -> Keys | None:
        """The column, and the fields within it, that hold the text of all that it selects, if some do."""
        keys, model = self.keys(context), shape.entity_type
        if not keys or keys[: len(shape.root)] != shape.root or _has_namespaces(shape):
            return None
        below = keys[len(shape.root) :]
        if model is None or not below or below[0] not in model.root.properties:
            return below if len(below) == 1 else None
        chain = model.leaves().get(".".join(below[::2]), ())
        wrapped = tuple(key for step in chain for key in (step.name, step.structure) if key)
        return below[::2] if wrapped == below else None


@dataclass(frozen=True)
class Constant(Path):
    value: str | int

    def select(self, node: Node, variables: Variables = NO_VARIABLES) -> Sequence[Item]:
        return [self.value]


@dataclass(frozen=True, slots=True)
class Step:
    name: str
    namespace: str | None = ""
    """None matches any."""
    attribute: bool = False


@dataclass(frozen=True)
class PlainPath(Path):
    """Steps down by name, such as `/order/p:line/@id`."""

    absolute: bool
    steps: tuple[Step, ...]

    def select(self, node: Node, variables: Variables = NO_VARIABLES) -> Sequence[Item]:
        nodes: Sequence[Node] = [node.root if self.absolute else node]
        for step in self.steps:
            if step.attribute:
                nodes = [found for each in nodes for found in each.attributes(step.name, step.namespace)]
            elif len(nodes) == 1:
                nodes = nodes[0].children(step.name, step.namespace)
            else:
                nodes = [found for each in nodes for found in each.children(step.name, step.namespace)]
        return nodes

    def keys(self, context: Keys = ()) -> Keys | None:
        if any(step.attribute or step.namespace or step.name == ANY for step in self.steps):
            return None
        return (*(() if self.absolute else context), *(step.name for step in self.steps))


@dataclass(frozen=True)
class PropertyPath(Path):
    """A property of a model, whether or not the document wraps values in their type names."""

    chain: tuple[Property, ...]
    entity_type: EntityType = field(compare=False, repr=False)

    def select(self, node: Node, variables: Variables = NO_VARIABLES) -> Sequence[Item]:
        nodes = [entity_node(node.root, self.entity_type.name)]
        for step in self.chain:
            nodes = [unwrapped(child, step.structure) for each in nodes for child in each.children(step.name)]
        return nodes

    def column(self, shape: Shape, context: Keys = ()) -> Keys | None:
        if shape.entity_type:
            is_held = shape.entity_type.name == self.entity_type.name and not self.chain[-1].structure
        else:
            is_held = shape.root in (INSTANCE, (*INSTANCE, self.entity_type.name)) and len(self.chain) == 1
        return tuple(step.name for step in self.chain) if is_held else None


@dataclass(frozen=True)
class NamedPath(Path):
    """Every node of one name in the instance, outside its `info`."""

    step: Step

    def select(self, node: Node, variables: Variables = NO_VARIABLES) -> Sequence[Item]:
        name, namespace = self.step.name, self.step.namespace
        return [
            found
            for top in instance_node(node.root).children()
            if not is_info(top)
            for found in (top, *top.descendants())
            # JSON has no namespaces, so options that name one still read it.
            if found.name == name and (found.namespace == namespace or isinstance(node.root.value, dict))
        ]

    def column(self, shape: Shape, context: Keys = ()) -> Keys | None:
        name, root, model = self.step.name, shape.root, shape.entity_type
        if root[:2] != INSTANCE or root[2:] == (name,) or len(root) > 3:
            return None
        if shape.format is Format.XML and (self.step.namespace or _has_namespaces(shape)):
            return None
        steps = (
            [step for each in model.definitions.values() for step in each.properties.values()]
            if model
            else []
        )
        is_nested = model and any(
            step.structure
            and name in (step.name, step.structure, *model.definitions[step.structure].properties)
            for step in steps
        )
        return None if is_nested else (name,)


def _has_namespaces(shape: Shape) -> bool:
    definitions = shape.entity_type.definitions.values() if shape.entity_type else ()
    return shape.format is Format.XML and any(definition.namespace for definition in definitions)
