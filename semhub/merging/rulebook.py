"""Which rule decides each property."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

from semhub.model.entity_types import Definition, EntityType, Property
from semhub.model.merge_options import DocumentPath, FieldGroup, MergeOptions, NamedProperty, Settings
from semhub.paths.compiler import compile_path


@dataclass(frozen=True, slots=True, eq=False)
class Rule:
    """Settings with their strategy filled in, under the name that explanations give them."""

    name: str
    settings: Settings


@dataclass(frozen=True, slots=True, eq=False)
class Group:
    rule: Rule
    most_complete: bool


@dataclass(frozen=True, slots=True, eq=False)
class Field:
    """A property, and all that bears on the choice of its values."""

    name: str
    """Its dotted path."""
    rule: Rule
    group: Group | None = None
    placeholders: frozenset[str] = frozenset()
    """Trimmed, in lower case."""
    by_children: bool = False
    """Whether its objects are merged child by child, and not chosen whole."""


class Rulebook:
    def __init__(
        self,
        options: MergeOptions,
        entity_type: EntityType | None,
        placeholders: Mapping[str, frozenset[str]],
    ) -> None:
        self.options, self.entity_type = options, entity_type
        self._placeholders = {
            name: frozenset(value.strip().lower() for value in values)
            for name, values in placeholders.items()
        }
        strategy = options.default_strategy
        self._default = Rule(f"default strategy {strategy}" if strategy else "standard", options.default)
        rules = {name: self._rule(f"rule for {name}", said) for name, said in options.rules.items()}
        self._named = {
            target.localname: (target.namespace, rule)
            for name, rule in rules.items()
            if isinstance(target := self._target(name), NamedProperty)
        }
        self._groups = {
            target.localname: group
            for declared, group in ((declared, self._group(declared)) for declared in options.groups)
            for name in declared.properties
            if isinstance(target := self._target(name), NamedProperty)
        }
        self.paths = [
            (compile_path(target.text, target.namespaces), Field(name, rules.get(name, self._default)))
            for name, target in options.properties.items()
            if isinstance(target, DocumentPath)
        ]
        timestamp = options.timestamp
        self.timestamp = compile_path(timestamp.text, timestamp.namespaces) if timestamp else None
        self._fields: dict[tuple[str, str | None], Field] = {}

    @property
    def names(self) -> set[str]:
        """The properties that rules and groups name."""
        return {*self._named, *self._groups}

    @property
    def grouped(self) -> set[str]:
        return set(self._groups)

    def field(
        self,
        name: str,
        owner: Definition | None = None,
        parent: Field | None = None,
        namespace: str | None = None,
    ) -> Field:
        """The field of a child of `parent`, or of the entity. A namespace is given only where it counts."""
        path = f"{parent.name}.{name}" if parent else name
        if (path, namespace) not in self._fields:
            own = self._own_rule(path, name, owner, namespace)
            group = self._groups.get(path)
            inherited = group.rule if group else parent.rule if parent else self._default
            field = Field(path, own or inherited, group, self._placeholders.get(path, frozenset()))
            modelled = owner.properties.get(name) if owner else None
            if self._has_rules_below(path, modelled) or (
                self.options.conventions.merge_children and modelled and modelled.structure and not own
            ):
                field = replace(field, by_children=True)
            self._fields[path, namespace] = field
        return self._fields[path, namespace]

    def structure_of(self, modelled: Property | None) -> Definition | None:
        if self.entity_type is None or modelled is None or modelled.structure is None:
            return None
        return self.entity_type.definitions[modelled.structure]

    def _target(self, name: str) -> NamedProperty | DocumentPath:
        return self.options.properties.get(name) or NamedProperty(name)

    def _rule(self, name: str, said: Settings) -> Rule:
        return Rule(f"{name}, strategy {said.strategy}" if said.strategy else name, self.options.filled(said))

    def _group(self, declared: FieldGroup) -> Group:
        said = declared.settings
        if said == Settings():
            said = Settings(strategy=self.options.default_strategy)
        return Group(self._rule(f"group {declared.name}", said), declared.most_complete)

    def _own_rule(self, path: str, name: str, owner: Definition | None, namespace: str | None) -> Rule | None:
        for spelling in (path, *self._short_names(name, owner)):
            wanted, rule = self._named.get(spelling, ("", None))
            if rule and (not wanted or namespace in (None, wanted)):
                return rule
        return None

    def _short_names(self, name: str, owner: Definition | None) -> tuple[str, ...]:
        """`Address.city`, and plain `city` unless the entity has a property of that name itself."""
        if owner is None or self.entity_type is None:
            return ()
        qualified = f"{owner.name}.{name}"
        return (qualified,) if name in self.entity_type.root.properties else (qualified, name)

    def _has_rules_below(self, path: str, modelled: Property | None) -> bool:
        if any(name.startswith(f"{path}.") for name in self.names):
            return True
        pending, seen = [self.structure_of(modelled)], set()
        while pending:
            if (owner := pending.pop()) is None or owner.name in seen:
                continue
            seen.add(owner.name)
            if any(s in self._named for name in owner.properties for s in self._short_names(name, owner)):
                return True
            pending.extend(self.structure_of(child) for child in owner.properties.values())
        return False
