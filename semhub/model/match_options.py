"""Match options, whichever way they were spelt."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from semhub.model.hooks import HookRef
from semhub.model.learned import LearnedModel
from semhub.model.linking import Linking

DEFAULT_BLOCK_CAP = 1000
DEFAULT_MAX_SCAN = 500
DEFAULT_SOUND_DISTANCE = 100
ALGORITHM_PARAMETERS = "values, rule, options"
SCORE_PARAMETERS = "score, left, right, rulesets"


class Locator(StrEnum):
    PROPERTY = "property"
    """A dotted path through the entity type, or `Type.property`."""
    NAME = "name"
    """Every node of this name, at any depth of the instance."""
    XPATH = "xpath"
    UNDEFINED = "undefined"
    """A name that nothing defines. Smart Mastering skips such a rule, so it reads no value."""


@dataclass(frozen=True, slots=True)
class Field:
    """Where a rule finds its values."""

    name: str
    """What rules call it: an alias, or else the path."""
    locator: Locator
    path: str
    namespace: str = ""
    prefixes: tuple[tuple[str, str], ...] = ()
    index_references: tuple[Mapping[str, Any], ...] = field(default=(), hash=False)
    """Kept to be written back. Every field is indexed, and compared without case or diacritics."""

    @classmethod
    def of(cls, dotted: str) -> Field:
        return cls(dotted, Locator.PROPERTY, dotted)


class Normaliser(StrEnum):
    TEXT = "text"
    VERBATIM = "verbatim"
    IDENTIFIER = "identifier"
    NAME = "name"
    COMPANY = "company"
    ADDRESS = "address"
    PHONE = "phone"
    EMAIL = "email"
    DATE = "date"
    NUMBER = "number"


class Measure(StrEnum):
    JARO_WINKLER = "jaroWinkler"
    TOKEN_SET = "tokenSet"
    EDIT_DISTANCE = "editDistance"
    DATE = "date"
    NUMBER = "number"

    @property
    def is_distance(self) -> bool:
        """A distance is 0 for equal values. The others are similarities, from 0 to 1."""
        return self not in (Measure.JARO_WINKLER, Measure.TOKEN_SET)


@dataclass(frozen=True, slots=True)
class Exact:
    pass


@dataclass(frozen=True, slots=True)
class Synonym:
    thesaurus: str
    filter: str = ""
    """XML that a synonym must contain."""


@dataclass(frozen=True, slots=True)
class Nickname:
    pass


@dataclass(frozen=True, slots=True)
class SoundAlike:
    dictionary: str = ""
    distance: float = DEFAULT_SOUND_DISTANCE
    scores_identical: bool = True


@dataclass(frozen=True, slots=True)
class Zip:
    scores_identical: bool = True
    origin_weights: tuple[tuple[int, float], ...] = ()
    """Weights by the probe's form, 5 or 9 digits, in place of the ruleset's."""


@dataclass(frozen=True, slots=True)
class Similar:
    measure: Measure
    limit: float
    """The least similarity, or the greatest distance, that agrees."""


@dataclass(frozen=True, slots=True)
class Custom:
    hook: HookRef
    parameters: Mapping[str, Any] = field(default_factory=dict, hash=False)


Comparison = Exact | Synonym | Nickname | SoundAlike | Zip | Similar | Custom


@dataclass(frozen=True, slots=True)
class Rule:
    field: Field
    comparison: Comparison = Exact()
    normaliser: Normaliser | None = None
    """None leaves the choice to the comparison and the property's datatype."""
    exclusion_lists: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Ruleset:
    """Adds its weight, once, when all its rules hold."""

    name: str
    weight: float
    rules: tuple[Rule, ...]
    reduce: bool = False
    """The weight is subtracted."""
    penalty: float = 0
    """Subtracted when both records have all the values, and the rules do not hold."""
    fuzzy: bool = False
    exclusion_lists: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Veto:
    """Records that both have this field, and share no value of it, never merge by rule."""

    field: Field
    normaliser: Normaliser | None = None


@dataclass(frozen=True, slots=True)
class Placeholder:
    """Values that stand for "unknown", in one field or in all."""

    field: Field | None
    values: tuple[str, ...]


def exclusion_list_uris(name: str) -> tuple[str, ...]:
    """Where the list of this name may be."""
    return f"/exclusionLists/{name}.json", f"/exclusionLists/{name}.exclusionList.json"


@dataclass(frozen=True, slots=True)
class MatchOptions:
    linking: Linking
    rulesets: tuple[Ruleset, ...] = ()
    learned: LearnedModel | None = None
    entity_type: str | None = None
    vetoes: tuple[Veto, ...] = ()
    placeholders: tuple[Placeholder, ...] = ()
    exclusion_lists: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The lists that the options spell out. Any other is a file of the project."""
    content_collections: tuple[str, ...] | None = ()
    """A record must be in all of these. Empty leaves it to the caller's default; None lifts even that."""
    filter_query: str = ""
    score_hooks: tuple[HookRef, ...] = ()
    block_cap: int = DEFAULT_BLOCK_CAP
    phone_region: str = ""
    """The country, such as `GB`, of phone numbers that name none."""
    data_format: str = ""
    aliases: tuple[Field, ...] = ()
    # Declarations that rules and thresholds have already been resolved against, kept to be written back.
    algorithms: Mapping[str, HookRef] = field(default_factory=dict, compare=False)
    actions: Mapping[str, HookRef] = field(default_factory=dict, compare=False)

    @property
    def best_score(self) -> float:
        return round(sum(ruleset.weight for ruleset in self.rulesets if not ruleset.reduce), 9)

    @property
    def fields(self) -> tuple[Field, ...]:
        """Every field that a rule, a veto or a placeholder names."""
        named = [rule.field for ruleset in self.rulesets for rule in ruleset.rules]
        named += [veto.field for veto in self.vetoes]
        named += [placeholder.field for placeholder in self.placeholders if placeholder.field]
        return tuple(dict.fromkeys(named))

    def placeholders_of(self, path: str) -> tuple[str, ...]:
        """The values that stand for nothing in this field: its own, and those of every field."""
        applying = (p for p in self.placeholders if p.field is None or p.field.path == path)
        return tuple(value for placeholder in applying for value in placeholder.values)

    def hooks(self) -> list[tuple[HookRef, str]]:
        """Each hook that scoring calls, with its parameters. Thresholds hold the hooks of actions."""
        comparisons = [rule.comparison for ruleset in self.rulesets for rule in ruleset.rules]
        algorithms = [(c.hook, ALGORITHM_PARAMETERS) for c in comparisons if isinstance(c, Custom)]
        return algorithms + [(hook, SCORE_PARAMETERS) for hook in self.score_hooks]

    def resource_uris(self) -> list[str]:
        """Each thesaurus, dictionary and exclusion list that scoring may read."""
        uris: list[str] = []
        for ruleset in self.rulesets:
            for rule in ruleset.rules:
                for name in (*ruleset.exclusion_lists, *rule.exclusion_lists):
                    uris += exclusion_list_uris(name)
                match rule.comparison:
                    case Synonym(thesaurus=uri) | SoundAlike(dictionary=uri) if uri:
                        uris.append(uri)
        return list(dict.fromkeys(uris))
