"""The parts of a Data Hub step that can be edited one at a time, by the keys that they are written under."""

from typing import Literal, Self

from semhub.hub.configuration.written import Key, Written, flag, number, one, several, text, texts
from semhub.project.sections import Section

Limit = int | Literal["All"] | None

_PATHS = ("entityPropertyPath", "documentXPath", "propertyName")


def _limit(key: str) -> Key[Limit]:
    def read(section: Section) -> Limit:
        return "All" if section.text(key).lower() == "all" else section.count(key)

    return Key(read, key)


def _criteria(section: Section) -> list[str]:
    return " ".join(section.texts("rankBy")).replace(",", " ").lower().split()


class Entry(Written):
    """A member of one of the lists in the options."""

    name = text("name")


class PropertyEntry(Entry):
    """One that is called by what it applies to."""

    name = text(*_PATHS)

    def point_at(self, path: str) -> None:
        if path != self.name:
            self.drop(*_PATHS, "namespaces")
            self.data["entityPropertyPath"] = path


class Comparing(Written):
    min_similarity = number("minSimilarity")
    max_distance = number("maxDistance")
    distance_threshold = number("distanceThreshold")
    thesaurus = text("thesaurusURI")
    dictionary = text("dictionaryURI")


class MatchRule(PropertyEntry):
    match_type = text("matchType")
    normaliser = text("normaliser", "normalizer")
    options = one(Comparing, "options")
    module = text("algorithmModulePath")
    function = text("algorithmFunction")


class Ruleset(Entry):
    weight = number("weight")
    penalty = number("penalty")
    reduce = flag("reduce")
    fuzzy = flag("fuzzyMatch")
    rules = several(MatchRule, "matchRules", "matchRule")


class Threshold(Entry):
    name = text("thresholdName", "label")
    action = text("action")
    score = number("score", "above")
    module = text("actionModulePath")
    function = text("actionModuleFunction")


def _vetoes(section: Section) -> list[PropertyEntry]:
    return [PropertyEntry(each.data) for each in section.sections("vetoes", "veto", shorthand="propertyName")]


class MatchStep(Written):
    rulesets = several(Ruleset, "matchRulesets", "matchRuleset")
    thresholds = several(Threshold, "thresholds", "threshold")
    vetoes = Key(_vetoes, "vetoes")

    def veto(self, paths: list[str]) -> None:
        """A veto that stays keeps its settings. One that has none is written as its path alone."""
        kept = {each.name: each.data for each in self.vetoes if each.data.keys() != {"propertyName"}}
        self.drop("vetoes")
        if paths:
            self.data["vetoes"] = [kept.get(path, path) for path in paths]


class SourceWeight(Written):
    name = text("sourceName", "name")
    weight = number("weight")

    @classmethod
    def of(cls, name: str, weight: float) -> Self:
        return cls({"sourceName": name, "weight": weight})


class PriorityOrder(Written):
    time_weight = number("timeWeight")
    length_weight = number("lengthWeight")
    sources = several(SourceWeight, "sources")


class MergeEntry(Entry):
    """What strategies, merge rules and groups can all say."""

    default = flag("default")
    strategy = text("mergeStrategyName", "strategy")
    max_values = _limit("maxValues")
    max_sources = _limit("maxSources")
    preferred_values = texts("valuePriority", "value")
    priority_order = one(PriorityOrder, "priorityOrder")
    rank_by = Key(_criteria, "rankBy")
    retains_duplicates = flag("retainDuplicateValues")


class Strategy(MergeEntry):
    name = text("strategyName", "name")


class MergeRule(MergeEntry, PropertyEntry):
    name = text("propertyName", "entityPropertyPath", "documentXPath")
    module = text("mergeModulePath")
    function = text("mergeModuleFunction")
    namespace = text("mergeModuleNamespace")

    @property
    def merge_type(self) -> str:
        if self.module or self.section.text("algorithmRef") not in ("", "standard"):
            return "custom"
        return "strategy" if self.strategy else "property-specific"

    @merge_type.setter
    def merge_type(self, merge_type: str) -> None:
        """The settings of another type of rule go."""
        if merge_type != self.merge_type:
            self.drop("algorithmRef")
            self.module = self.function = self.namespace = self.strategy = ""
            self.max_values = self.max_sources = None
            self.preferred_values, self.rank_by = [], []
            self.priority_order, self.retains_duplicates = PriorityOrder(), False
        self.data["mergeType"] = merge_type


class MergeGroup(MergeEntry):
    properties = texts("properties", "property")
    prefer = text("prefer")


class Location(Written):
    path = text("documentXPath")


class MergeStep(Written):
    strategies = several(Strategy, "mergeStrategies")
    rules = several(MergeRule, "mergeRules")
    groups = several(MergeGroup, "mergeGroups")
    timestamp = one(Location, "lastUpdatedLocation")


class Mapped(Written):
    """How a property gets its value, and the properties inside it theirs."""

    expression = text("sourcedFrom")

    @property
    def names(self) -> list[str]:
        return list(self.section.section("properties").data)

    def inner(self, name: str) -> "Mapped":
        found = self.section.section("properties").sections(name, shorthand="sourcedFrom")
        return Mapped(found[0].data if found else None)

    def put_inner(self, name: str, inner: "Mapped") -> None:
        """One that has lost its expression goes."""
        properties, former = dict(self.section.section("properties").data), self.inner(name)
        if inner.expression and inner.data != former.data:
            self.data["properties"] = properties | {name: inner.data}
        elif former.expression and not inner.expression:
            self.data["properties"] = {key: value for key, value in properties.items() if key != name}


class EntityMapping(Mapped):
    target = text("targetEntityType", "targetEntity")
    context = text("expressionContext")
    uri = text("uriExpression")
    collections = texts("collections")


class MappingStep(EntityMapping):
    source_query = text("sourceQuery")
    related = several(EntityMapping, "relatedEntityMappings")

    @property
    def attaches(self) -> bool:
        return self.section.flag("attachSourceDocument")

    @attaches.setter
    def attaches(self, attaches: bool) -> None:
        """Written out even when it is off, since an inline step attaches by default."""
        if attaches != self.attaches:
            self.data["attachSourceDocument"] = attaches
