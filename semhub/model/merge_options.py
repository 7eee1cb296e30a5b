"""Merge options, in the one form that every spelling is read into."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from enum import StrEnum
from typing import Any

from semhub.model.entity_types import EntityType
from semhub.model.hooks import HookRef

ALL = 2**31 - 1
"""The limit that options spell `All`."""
DEFAULT_MAX_VALUES = 99
DEFAULT_STRATEGY = "Default Strategy"
"""The strategy that holds the settings of a default rule."""

PROPERTY_HOOK = "property_name, values, rule"
TRIPLE_HOOK = "merge_options, documents, sources, options"
COLLECTIONS_HOOK = "event, collections_by_uri, options"


class Criterion(StrEnum):
    """What values can be ranked by, in place of the weights."""

    TRUST = "trust"  # The weight of one source, so that poor sources cannot add up to a good one.
    NEWEST = "newest"
    OLDEST = "oldest"
    FREQUENCY = "frequency"
    LONGEST = "longest"
    SHORTEST = "shortest"


@dataclass(frozen=True, slots=True)
class Settings:
    """What a rule or a strategy says. None means that it does not say."""

    strategy: str | None = None
    """The strategy that supplies whatever is not said here."""
    algorithm: str | None = None
    """A name that `MergeOptions.algorithms` lacks means the standard algorithm."""
    max_values: int | None = None
    max_sources: int | None = None
    length_weight: float | None = None
    time_weight: float | None = None
    source_weights: Mapping[str, float] | None = None
    retain_duplicates: bool | None = None
    rank_by: tuple[Criterion, ...] | None = None
    value_priority: tuple[str, ...] | None = None
    parameters: Mapping[str, Any] = field(default_factory=dict)
    """Further keys, which only a custom function reads."""

    def over(self, base: Settings) -> Settings:
        said = {f.name: value for f in fields(self) if (value := getattr(self, f.name)) is not None}
        return replace(base, **{**said, "parameters": {**base.parameters, **self.parameters}})


@dataclass(frozen=True, slots=True)
class DocumentPath:
    text: str
    namespaces: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class NamedProperty:
    localname: str
    namespace: str = ""


@dataclass(frozen=True, slots=True)
class FieldGroup:
    """Properties that take their values from one and the same record."""

    name: str
    properties: tuple[str, ...]
    settings: Settings = field(default_factory=Settings)
    most_complete: bool = True
    """Whether the record that fills the most of them comes first, before any ranking."""


@dataclass(frozen=True, slots=True)
class CustomFunction:
    hook: HookRef
    parameters: Mapping[str, Any] = field(default_factory=dict)


class Event(StrEnum):
    MERGE = "on-merge"
    ARCHIVE = "on-archive"
    NO_MATCH = "on-no-match"
    NOTIFICATION = "on-notification"
    AUDITING = "on-auditing"


@dataclass(frozen=True, slots=True)
class CollectionChange:
    """What an event does to collections, beyond its default."""

    add: tuple[str, ...] = ()
    remove: tuple[str, ...] = ()
    set: tuple[str, ...] = ()
    function: CustomFunction | None = None


@dataclass(frozen=True, slots=True)
class Conventions:
    """Where the two generations of options mean different things by the same words."""

    blanks_compete: bool = False
    """Null and empty values rank like any other, and can win."""
    fuse_structures: bool = False
    """Objects that do not contradict each other become one."""
    merge_children: bool = False
    """A modelled structure with no rule of its own is merged child by child."""
    whole_arrays: bool = False
    """A JSON array at a path is one value."""
    create_paths: bool = True
    """A path's values are written even where the winning parent has no such spot."""
    typed_collections: bool = True
    """Collections are named for the entity type, as in `sm-Customer-merged`, and not `mdm-merged`."""


DATA_HUB = Conventions()
SMART_MASTERING = Conventions(
    blanks_compete=True,
    fuse_structures=True,
    merge_children=True,
    whole_arrays=True,
    create_paths=False,
    typed_collections=False,
)


@dataclass(frozen=True, slots=True)
class MergeOptions:
    entity_type: str | None = None
    """The name of the type, if the options give one."""
    rules: Mapping[str, Settings] = field(default_factory=dict)
    """By a name in `properties`, or else by the property's own name or dotted path."""
    strategies: Mapping[str, Settings] = field(default_factory=dict)
    default_strategy: str | None = None
    groups: tuple[FieldGroup, ...] = ()
    properties: Mapping[str, NamedProperty | DocumentPath] = field(default_factory=dict)
    timestamp: DocumentPath | None = None
    algorithms: Mapping[str, HookRef] = field(default_factory=dict)
    triple_merge: CustomFunction | None = None
    events: Mapping[Event, CollectionChange] = field(default_factory=dict)
    collection_names: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Other names for `content`, `merged`, `archived`, `notification` and `auditing`. Empty means none."""
    step_collections: tuple[str, ...] = ()
    """What a merging step adds to all that it writes."""
    match_options: str | None = None
    """The name of the match options that these are paired with."""
    conventions: Conventions = DATA_HUB

    def filled(self, settings: Settings) -> Settings:
        """The settings with their strategy's filled in."""
        if settings.strategy is None:
            return settings
        return settings.over(self.filled(self.strategies[settings.strategy]))

    @property
    def default(self) -> Settings:
        return self.filled(Settings(strategy=self.default_strategy))

    def hook_of(self, settings: Settings) -> HookRef | None:
        """The custom function that takes the place of the standard algorithm, if any."""
        hook = self.algorithms.get(self.filled(settings).algorithm or "")
        return hook if hook and hook.at else None

    def hooks(self) -> Iterator[tuple[HookRef, str]]:
        """Each function that merging may call, with its parameters. Unused algorithms are left out."""
        for settings in (self.default, *self.rules.values()):
            if hook := self.hook_of(settings):
                yield hook, PROPERTY_HOOK
        if self.triple_merge:
            yield self.triple_merge.hook, TRIPLE_HOOK
        for change in self.events.values():
            if change.function:
                yield change.function.hook, COLLECTIONS_HOOK


def trusting(entity_type: EntityType | None, sources: Sequence[str]) -> MergeOptions:
    """One value: the most trusted source's, then the newest, then the most frequent. Lists keep all."""
    name = "trusted"
    strategy = Settings(
        max_values=1,
        source_weights={source: float(len(sources) - n) for n, source in enumerate(sources)} or None,
        rank_by=(Criterion.TRUST, Criterion.NEWEST, Criterion.FREQUENCY),
    )
    properties = entity_type.root.properties.values() if entity_type else ()
    return MergeOptions(
        entity_type=entity_type.name if entity_type else None,
        rules={p.name: Settings(strategy=name, max_values=ALL) for p in properties if p.many},
        strategies={name: strategy},
        default_strategy=name,
    )
