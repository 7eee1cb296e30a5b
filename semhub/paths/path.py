"""Compiled paths. Those here are direct reads, and can name the flat column that answers them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path as File
from types import MappingProxyType
from typing import Any, TypeAlias

from semhub.model.entity_types import Property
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

    def column(self, root: Keys, context: Keys = ()) -> str | None:
        """The child that it selects of a flat object at `root`, if it can select nothing else."""
        keys = self.keys(context)
        return keys[-1] if keys and keys[:-1] == root else None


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

    type_name: str
    chain: tuple[Property, ...]

    def select(self, node: Node, variables: Variables = NO_VARIABLES) -> Sequence[Item]:
        nodes = [entity_node(node.root, self.type_name)]
        for step in self.chain:
            nodes = [unwrapped(child, step.structure) for each in nodes for child in each.children(step.name)]
        return nodes

    def column(self, root: Keys, context: Keys = ()) -> str | None:
        at_entity = root in (INSTANCE, (*INSTANCE, self.type_name))
        return self.chain[0].name if at_entity and len(self.chain) == 1 else None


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

    def column(self, root: Keys, context: Keys = ()) -> str | None:
        return (
            self.step.name
            if root[:2] == INSTANCE and root[2:] != (self.step.name,) and len(root) < 4
            else None
        )
