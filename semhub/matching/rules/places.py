"""From a field of the options to the path that reads it."""

from collections.abc import Sequence
from dataclasses import dataclass

from semhub.model.entity_types import EntityType
from semhub.model.match_options import Field, Locator
from semhub.paths.columns import named_path, property_path
from semhub.paths.compiler import compile_path
from semhub.paths.nodes import Item, Node
from semhub.paths.path import NO_VARIABLES, Path, Variables
from semhub.project.match_options.fields import property_paths


@dataclass(frozen=True, slots=True)
class Place:
    """Where a field's values are. With a `context`, the path starts at each item that it selects."""

    path: Path
    context: Path | None = None

    def select(self, document: Node) -> list[Item]:
        starts = self.context.select(document) if self.context else [document]
        return [item for start in starts for item in self.path.select(start)]


@dataclass(frozen=True)
class _AnyOf(Path):
    paths: tuple[Path, ...]

    def select(self, node: Node, variables: Variables = NO_VARIABLES) -> Sequence[Item]:
        return [item for path in self.paths for item in path.select(node)]


@dataclass(frozen=True)
class _Below(Path):
    """Down by property names, from `start` or from an item, through any wrapper that names a type."""

    start: Path | None
    names: tuple[str, ...]

    def select(self, node: Node, variables: Variables = NO_VARIABLES) -> Sequence[Item]:
        nodes = self.start.select(node) if self.start else [node]
        for name in self.names:
            nodes = [found for each in nodes for found in each.children(name) or _wrapped(each, name)]
        return nodes

    def properties(self) -> tuple[str, ...] | None:
        return None if self.start else self.names


def _wrapped(node: Node, name: str) -> Sequence[Node]:
    children = node.children()
    return children[0].children(name) if len(children) == 1 else ()


def field_path(field: Field, entity_type: EntityType | None) -> Path:
    match field.locator:
        case Locator.NAME if entity_type and "." in field.path and field.path in entity_type.leaves():
            return property_path(entity_type, field.path)  # As Data Hub reads an older step's `localname`.
        case Locator.NAME:
            return named_path(field.path, field.namespace)
        case Locator.XPATH:
            return compile_path(field.path, dict(field.prefixes))
        case Locator.UNDEFINED:
            return _AnyOf(field.name, ())
    if entity_type is None:
        first, *rest = field.path.split(".")
        return _Below(field.path, named_path(first), tuple(rest)) if rest else named_path(first)
    paths = tuple(property_path(entity_type, dotted) for dotted in property_paths(entity_type, field.path))
    return paths[0] if len(paths) == 1 else _AnyOf(field.path, paths)


def place_of(field: Field, entity_type: EntityType | None, parent: str = "") -> Place:
    """Given one of the field's `parents`, the place within each of its items."""
    if not parent:
        return Place(field_path(field, entity_type))
    below = field.path.removeprefix(f"{parent}.")
    return Place(_Below(below, None, tuple(below.split("."))), field_path(Field.of(parent), entity_type))


def parents(field: Field, entity_type: EntityType | None) -> list[str]:
    """The structured properties that hold the field, outermost first."""
    if field.locator is not Locator.PROPERTY:
        return []
    if entity_type and (field.path in entity_type.root.properties or field.path not in entity_type.leaves()):
        return []
    names = field.path.split(".")
    return [".".join(names[:depth]) for depth in range(1, len(names))]
