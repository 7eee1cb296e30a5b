"""Reads what a rule, a strategy or a group says. The keys of both generations are taken anywhere."""

from __future__ import annotations

from semhub.model.errors import suggest
from semhub.model.hooks import HookRef
from semhub.model.merge_options import ALL, Criterion, Settings
from semhub.project.sections import Section

_KEYS = (
    *("strategy", "algorithmRef", "maxValues", "maxSources", "length", "sourceWeights", "timeWeight"),
    *("mergeStrategyName", "mergeType", "priorityOrder", "retainDuplicateValues", "rankBy", "valuePriority"),
    *("mergeModulePath", "mergeModuleFunction", "mergeModuleNamespace", "description", "namespaces"),
)
_CARRIED_KEYS = ("options", "doubleMetaphone", "synonymsSupport", "thesaurus", "sourceRef", "postalCode")
"""The standard algorithm ignores these, but files written for MarkLogic have them."""


class SettingsReader:
    def __init__(self, algorithms: dict[str, HookRef], strategies: dict[str, Section]) -> None:
        self.algorithms = algorithms
        """Grows by the functions that rules name directly."""
        self._strategies = strategies

    def read(self, section: Section, *own_keys: str) -> Settings:
        """`own_keys` are those that the caller reads."""
        if not self._is_custom(section):
            section.allow(*_KEYS, *own_keys, *_CARRIED_KEYS)
        if section.text("mergeType") == "strategy" and "strategy" not in section:
            section.require("mergeStrategyName")
        order, length = section.section("priorityOrder"), section.section("length")
        order.allow("lengthWeight", "timeWeight", "sources")
        length.allow("weight")
        retains = "retainDuplicateValues"
        return Settings(
            strategy=self._strategy(section),
            algorithm=self._algorithm(section),
            max_values=_limit(section, "maxValues"),
            max_sources=_limit(section, "maxSources"),
            length_weight=length.number("weight") if "weight" in length else order.number("lengthWeight"),
            time_weight=(section if "timeWeight" in section else order).number("timeWeight"),
            source_weights=_source_weights(section, order) or None,
            retain_duplicates=section.flag(retains) if retains in section else None,
            rank_by=_criteria(section) or None,
            value_priority=section.texts("valuePriority", "value") or None,
            parameters=section.rest(*_KEYS, *own_keys),
        )

    def _lineage(self, section: Section) -> list[Section]:
        """The section and the strategies that it draws on, as far as they exist and do not repeat."""
        found = [section]
        while (base := self._strategies.get(_strategy_name(found[-1]))) and all(base is not s for s in found):
            found.append(base)
        return found

    def _is_custom(self, section: Section) -> bool:
        """A custom function may be given any further keys."""
        return any(
            "mergeModulePath" in said or self.algorithms.get(said.text("algorithmRef"), HookRef("", "")).at
            for said in self._lineage(section)
        )

    def _strategy(self, section: Section) -> str | None:
        name = _strategy_name(section)
        key = "strategy" if "strategy" in section else "mergeStrategyName"
        if name and name not in self._strategies:
            section.fault(key, f"no strategy is named {name!r}", suggest(name, self._strategies))
        elif name and self._strategies.get(_strategy_name(self._lineage(section)[-1])) is section:
            section.fault(key, f"the strategy {name!r} leads back to this one", f"Remove {key}.")
        return name or None

    def _algorithm(self, section: Section) -> str | None:
        if "mergeModulePath" not in section and "mergeModuleFunction" not in section:
            return section.text("algorithmRef") or None
        section.require("mergeModulePath", "mergeModuleFunction")
        hook = section.hook("mergeModulePath", "mergeModuleFunction", "mergeModuleNamespace")
        name = section.text("algorithmRef") or hook.function
        if self.algorithms.get(name, hook) != hook:
            name = f"{hook.at}#{hook.function}"
        self.algorithms[name] = hook
        return name


def _strategy_name(section: Section) -> str:
    return section.text("strategy", "mergeStrategyName")


def _limit(section: Section, key: str) -> int | None:
    if str(section.data.get(key)).strip().lower() == "all":
        return ALL
    limit = section.count(key, minimum=1)
    return limit and min(limit, ALL)


def _source_weights(section: Section, order: Section) -> dict[str, float]:
    entries = order.sections("sources")
    for wrapper in section.sections("sourceWeights"):
        entries += wrapper.sections("source") if "source" in wrapper.data else [wrapper]
    weights: dict[str, float] = {}
    for entry in entries:
        entry.allow("name", "sourceName", "weight")
        entry.require("sourceName" if "sourceName" in entry.data else "name", "weight")
        if (name := entry.text("name", "sourceName")) in weights:
            entry.fault("", f"the source {name!r} has two weights", "Remove one.")
        weights[name] = entry.number("weight") or 0.0
    return weights


def _criteria(section: Section) -> tuple[Criterion, ...]:
    known = {criterion.value: criterion for criterion in Criterion}
    words = [word for text in section.texts("rankBy") for word in text.replace(",", " ").lower().split()]
    for word in words:
        if word not in known:
            section.fault("rankBy", f"values cannot be ranked by {word!r}", suggest(word, known))
    return tuple(known[word] for word in words if word in known)
