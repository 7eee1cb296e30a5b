"""Reads merge options in any spelling, and reports all their faults at once."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from semhub.model.entity_types import EntityType, Models
from semhub.model.errors import SemhubError, is_misspelt, suggest
from semhub.model.hooks import HookRef
from semhub.model.merge_options import (
    DATA_HUB,
    DEFAULT_STRATEGY,
    SMART_MASTERING,
    Conventions,
    DocumentPath,
    FieldGroup,
    MergeOptions,
    NamedProperty,
    Settings,
)
from semhub.paths.compiler import compile_path
from semhub.project.merge_options.collections import read_events, read_function, read_names
from semhub.project.merge_options.settings import SettingsReader
from semhub.project.models import find_type, type_name
from semhub.project.sections import Section
from semhub.project.spelling import STEP_KEYS, filled, open_options

CONVENTIONS = {"data-hub": DATA_HUB, "smart-mastering": SMART_MASTERING}
PREFERENCES = {"complete": True, "rank": False}

_DATA_HUB_KEYS = (
    "mergeRules",
    "lastUpdatedLocation",
    "targetCollections",
    "targetEntityType",
    "mergeOptions",
)
MERGE_KEYS = (
    *_DATA_HUB_KEYS,
    *("matchOptions", "targetEntity", "propertyDefs", "algorithms", "merging", "mergeStrategies"),
    *("mergeGroups", "tripleMerge", "collectionNames", "stepCollections", "conventions"),
    *("collections", "dataFormat", "targetPermissions", "customApplyDocumentContextInterceptors"),
)
_RULE_KEYS = ("propertyName", "entityPropertyPath", "documentXPath", "namespace", "default", "name")


def read_merge_options(
    source: bytes | str | Mapping[str, Any], models: Models, file: Path | str | None, in_step: bool
) -> MergeOptions:
    """`source` may be a whole merging step."""
    outer = open_options(source, file)
    wrapped = outer.section("options").data.keys() & {*MERGE_KEYS}
    if wrapped or outer.data.keys() == {"options"}:
        outer.allow("options", *STEP_KEYS)
        around = filled(
            targetEntity=outer.text("targetEntityType", "targetEntity"),
            additionalCollections=outer.texts("additionalCollections"),
        )
        outer = outer.section("options")
        outer = replace(outer, data={**around, **outer.data})
    outer.allow(*MERGE_KEYS, *sorted(STEP_KEYS))
    body = outer.section("mergeOptions")
    if body.data.keys() == {"options"}:  # A file of options, pasted whole.
        body = body.section("options")
    body.allow(*MERGE_KEYS, "lang", "language")
    said = {key: value for key, value in body.data.items() if key in body}
    body = replace(body, data={**outer.data, **said}) if said else outer

    options = _Reader(body, models).read()
    step_collections = body.texts("stepCollections")
    if isinstance(outer.data.get("collections"), list | str):
        step_collections += outer.texts("collections")
    step_collections += outer.texts("additionalCollections")
    conventions = _conventions(body, in_step)
    body.faults.raise_any()
    return replace(options, step_collections=tuple(dict.fromkeys(step_collections)), conventions=conventions)


def _conventions(body: Section, in_step: bool) -> Conventions:
    name = body.text("conventions")
    if name and name not in CONVENTIONS:
        body.fault("conventions", f"there are no conventions named {name!r}", suggest(name, CONVENTIONS))
    older = body.place == "options" or "merging" in body.data or "propertyDefs" in body.data
    in_step = in_step or any(key in body.data for key in _DATA_HUB_KEYS)
    return CONVENTIONS.get(name, SMART_MASTERING if older and not in_step else DATA_HUB)


class _Reader:
    def __init__(self, body: Section, models: Models) -> None:
        self.body = body
        self.type_name, self.model = _entity_type(body, models)
        self.properties = _property_definitions(body.section("propertyDefs"))
        self.algorithms = body.section("algorithms")
        # XML keeps rules, strategies and groups in one element, where JSON has a list for each.
        merging = body.data.get("merging")
        nested = isinstance(merging, Mapping) and merging.keys() & {"merge", "mergeStrategy", "mergeGroup"}
        inner = body.section("merging") if nested else replace(body, data={})
        inner.allow("merge", "mergeStrategy", "mergeGroup")
        listed = inner.sections("merge") if nested else body.sections("merging")
        self.rules = listed + body.sections("mergeRules")
        self.groups = inner.sections("mergeGroup") + body.sections("mergeGroups")
        self.strategies = _by_name(
            inner.sections("mergeStrategy") + body.sections("mergeStrategies"), "name", "strategyName"
        )
        self.settings = SettingsReader(_custom_algorithms(self.algorithms), self.strategies)

    def read(self) -> MergeOptions:
        body = self.body
        strategies = {
            name: self.settings.read(section, "name", "strategyName", "default")
            for name, section in self.strategies.items()
        }
        default = self._default(strategies)
        named = isinstance(body.data.get("collections"), Mapping)
        return MergeOptions(
            entity_type=self.type_name,
            rules=self._rules(),
            strategies=strategies,
            default_strategy=default,
            groups=self._groups(),
            properties=self.properties,
            timestamp=self._timestamp(),
            algorithms=self.settings.algorithms,
            triple_merge=read_function(body.section("tripleMerge")),
            events=read_events(self.algorithms.section("collections"), body.section("targetCollections")),
            collection_names=read_names(body.section("collections" if named else "collectionNames")),
            match_options=body.text("matchOptions") or None,
        )

    def _default(self, strategies: dict[str, Settings]) -> str | None:
        """The default strategy's name. A default rule that says more than a name becomes a strategy."""
        found = [(name, section) for name, section in self.strategies.items() if section.flag("default")]
        for section in self.rules:
            if not section.flag("default"):
                continue
            if section.text("propertyName", "entityPropertyPath", "documentXPath"):
                section.fault("default", "a default rule cannot name a property", "Remove one or the other.")
            said = self.settings.read(section, *_RULE_KEYS)
            name = said.strategy
            if name is None or said != Settings(strategy=name):
                name = DEFAULT_STRATEGY
                while name in strategies:
                    name += "'"
                strategies[name] = said
            found.append((name, section))
        for name, section in found[1:]:
            if name != found[0][0]:
                section.fault("default", f"{found[0][1].place} is the default already", "Keep one default.")
        return found[0][0] if found else None

    def _rules(self) -> dict[str, Settings]:
        rules = {}
        for section in self.rules:
            if section.flag("default"):
                continue
            name = self._property_of(section)
            if name and name in rules:
                section.fault("", f"{name} has a rule already", "Join the two rules into one.")
            rules[name] = self.settings.read(section, *_RULE_KEYS)
        return rules

    def _property_of(self, rule: Section) -> str:
        nickname, dotted = rule.text("propertyName"), rule.text("entityPropertyPath")
        if "documentXPath" in rule:
            path = _path(rule, "documentXPath", rule)
            self.properties[nickname or path.text] = path
            return nickname or path.text
        if dotted and nickname:
            self.properties[nickname] = NamedProperty(dotted, rule.text("namespace"))
        if name := nickname or dotted:
            self._check_property(rule, "entityPropertyPath" if dotted else "propertyName", name)
        else:
            rule.fault("", "the rule names no property", "Add entityPropertyPath, or make it the default.")
        return name

    def _check_property(self, section: Section, key: str, name: str) -> None:
        target = self.properties.get(name)
        if isinstance(target, DocumentPath):
            return
        if self.model is None:
            if target is None and self.properties and key == "propertyName":
                section.fault(key, f"no property is defined as {name!r}", suggest(name, self.properties))
            return
        path = target.localname if target else name
        structures = self.model.definitions.values()
        short_names = {s for d in structures for p in d.properties for s in (p, f"{d.name}.{p}")}
        # Shared definitions name properties that this model lacks. Such a rule is idle, unless it is a slip.
        alike = [each for each in short_names if abs(len(each) - len(path)) <= 1]
        is_idle = target and key == "propertyName" and not is_misspelt(path, alike)
        if path not in short_names and not is_idle:
            try:
                self.model.chain(path)
            except SemhubError as fault:
                section.fault(key, fault.problem, fault.fix)

    def _groups(self) -> tuple[FieldGroup, ...]:
        groups: list[FieldGroup] = []
        for name, section in _by_name(self.groups, "name").items():
            names = section.texts("properties", "property")
            if len(set(names)) < 2:
                section.fault("properties", "a group needs two properties or more", "List them.")
            for member in names:
                self._check_property(section, "properties", member)
                if isinstance(self.properties.get(member), DocumentPath):
                    section.fault("properties", f"{member} is a path", "Name the property itself.")
                if other := next((g.name for g in groups if member in g.properties), None):
                    section.fault(
                        "properties", f"{member} is in the group {other} already", "Keep it in one."
                    )
            prefer = section.text("prefer", default="complete")
            if prefer not in PREFERENCES:
                section.fault("prefer", f"a group cannot prefer {prefer!r}", suggest(prefer, PREFERENCES))
            said = self.settings.read(section, "name", "properties", "prefer")
            groups.append(FieldGroup(name, names, said, PREFERENCES.get(prefer, True)))
        return tuple(groups)

    def _timestamp(self) -> DocumentPath | None:
        location, standard = self.body.section("lastUpdatedLocation"), self.algorithms.section("stdAlgorithm")
        timestamp = standard.section("timestamp")
        location.allow("documentXPath")
        standard.allow("timestamp")
        timestamp.allow("path")
        if "documentXPath" in location:
            return _path(location, "documentXPath", location)
        return _path(timestamp, "path", standard) if "path" in timestamp else None


def _entity_type(body: Section, models: Models) -> tuple[str | None, EntityType | None]:
    name = body.text("targetEntityType", "targetEntity")
    if name and models:
        try:
            model = find_type(models, name)
        except SemhubError as fault:
            key = "targetEntityType" if "targetEntityType" in body else "targetEntity"
            body.fault(key, fault.problem, fault.fix)
        else:
            return model.name, model
    return type_name(name) or None, None


def _by_name(sections: list[Section], *keys: str) -> dict[str, Section]:
    named: dict[str, Section] = {}
    for section in sections:
        if not (name := section.text(*keys)):
            section.require(keys[-1])
        elif named.setdefault(name, section) is not section:
            section.fault("", f"the name {name!r} is taken by {named[name].place}", "Choose another.")
    return named


def _property_definitions(definitions: Section) -> dict[str, NamedProperty | DocumentPath]:
    definitions.allow("properties", "property")
    sections = definitions.sections("properties") + definitions.sections("property")
    properties: dict[str, NamedProperty | DocumentPath] = {}
    for name, section in _by_name(sections, "name").items():
        section.allow("name", "localname", "namespace", "path")
        if "path" in section:
            properties[name] = _path(section, "path", definitions)
        else:
            properties[name] = NamedProperty(section.text("localname") or name, section.text("namespace"))
    return properties


def _custom_algorithms(algorithms: Section) -> dict[str, HookRef]:
    algorithms.allow("custom", "algorithm", "stdAlgorithm", "collections")
    sections = _by_name(algorithms.sections("custom") + algorithms.sections("algorithm"), "name")
    for section in sections.values():
        section.allow("name", "function", "namespace", "at")
        if "at" in section:
            section.require("function")
    return {name: section.hook() for name, section in sections.items()}


def _path(section: Section, key: str, scope: Section) -> DocumentPath:
    """The path with the prefixes that it uses, so that every spelling of it reads the same."""
    text = section.text(key)
    used = set(re.findall(r"([\w.-]+):(?!:)", text))
    declared = scope.namespaces() | section.namespaces()
    path = DocumentPath(text, {prefix: uri for prefix, uri in declared.items() if prefix in used})
    try:
        compile_path(path.text, path.namespaces)
    except SemhubError as fault:
        section.fault(key, fault.problem, fault.fix)
    return path
