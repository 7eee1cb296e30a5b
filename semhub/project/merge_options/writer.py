"""Writes merge options in each spelling. Where one has no key for a thing it borrows one, to lose nothing."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from semhub.model.hooks import HookRef
from semhub.model.merge_options import (
    ALL,
    DATA_HUB,
    DEFAULT_STRATEGY,
    SMART_MASTERING,
    CollectionChange,
    Conventions,
    CustomFunction,
    DocumentPath,
    MergeOptions,
    NamedProperty,
    Settings,
)
from semhub.project.merge_options.reader import CONVENTIONS
from semhub.project.spelling import Spelling, camel_case, filled, plain, to_xml

Json = dict[str, Any]

_NAMESPACE = "http://marklogic.com/smart-mastering/merging"
_ATTRIBUTES = (
    *("name", "localname", "namespace", "path", "function", "at", "weight", "default", "propertyName"),
    *("strategy", "algorithmRef", "maxValues", "maxSources", "timeWeight", "retainDuplicateValues"),
    *("prefer", "documentUri"),
)


def write_merge_options(options: MergeOptions, spelling: Spelling) -> str:
    if spelling == Spelling.XML:
        return to_xml(_as_xml(as_json(options)), _NAMESPACE, _ATTRIBUTES)
    data = as_step(options) if spelling == Spelling.STEP else {"options": as_json(options)}
    return json.dumps(data, indent=2, ensure_ascii=False) + "\n"


def as_json(options: MergeOptions) -> Json:
    """Smart Mastering's JSON, without the `options` around it."""
    strategies = dict(options.strategies)
    rules = [{"propertyName": name, **json_settings(said)} for name, said in options.rules.items()]
    if name := options.default_strategy:
        said = [*options.rules.values(), *strategies.values(), *(g.settings for g in options.groups)]
        inline = name == DEFAULT_STRATEGY and all(other.strategy != name for other in said)
        rules.append({"default": True, **json_settings(strategies.pop(name) if inline else Settings(name))})
    timestamp = options.timestamp and filled(
        namespaces=options.timestamp.namespaces, timestamp={"path": options.timestamp.text}
    )
    return filled(
        matchOptions=options.match_options,
        targetEntity=options.entity_type,
        conventions=_conventions(options, SMART_MASTERING),
        propertyDefs=_definitions(options.properties),
        algorithms=filled(
            stdAlgorithm=timestamp,
            custom=_algorithms(options.algorithms.items()),
            collections={camel_case(event): json_event(change) for event, change in options.events.items()},
        ),
        collections=_collection_names(options),
        stepCollections=list(options.step_collections),
        mergeStrategies=[{"name": name, **json_settings(said)} for name, said in strategies.items()],
        merging=rules,
        mergeGroups=_groups(options, json_settings),
        tripleMerge=json_function(options.triple_merge),
    )


def as_step(options: MergeOptions) -> Json:
    """The keys of a Data Hub merging step."""

    def settings(said: Settings) -> Json:
        return step_settings(said, options)

    everything = [
        *options.rules.values(),
        *options.strategies.values(),
        *(g.settings for g in options.groups),
    ]
    inline = {said.algorithm for said in everything if _own_hook(said, options)}
    timestamp = options.timestamp
    return {
        **filled(targetEntityType=options.entity_type),
        "mergeStrategies": [
            filled(strategyName=name, default=name == options.default_strategy) | settings(said)
            for name, said in options.strategies.items()
        ],
        "mergeRules": [
            _step_target(name, options) | {"mergeType": _merge_type(said, options)} | settings(said)
            for name, said in options.rules.items()
        ],
        **filled(
            mergeGroups=_groups(options, settings),
            lastUpdatedLocation=timestamp and _step_path(timestamp),
            targetCollections={camel_case(e): _event(change, list) for e, change in options.events.items()},
            tripleMerge=json_function(options.triple_merge),
            collections=list(options.step_collections),
            collectionNames=_collection_names(options),
            propertyDefs=_definitions(
                {n: p for n, p in options.properties.items() if n not in options.rules}
            ),
            algorithms=filled(
                custom=_algorithms(a for a in options.algorithms.items() if a[0] not in inline)
            ),
            matchOptions=options.match_options,
            conventions=_conventions(options, DATA_HUB),
        ),
    }


def json_settings(said: Settings) -> Json:
    weights = (said.source_weights or {}).items()
    return filled(
        strategy=said.strategy,
        algorithmRef=said.algorithm,
        length=filled(weight=_number(said.length_weight)),
        timeWeight=_number(said.time_weight),
        sourceWeights=[{"source": {"name": name, "weight": plain(weight)}} for name, weight in weights],
    ) | _shared_settings(said)


def step_settings(said: Settings, options: MergeOptions) -> Json:
    hook, weights = _own_hook(said, options), (said.source_weights or {}).items()
    return filled(
        mergeStrategyName=said.strategy,
        algorithmRef=None if hook and said.algorithm == hook.function else said.algorithm,
        mergeModulePath=hook and hook.at,
        mergeModuleFunction=hook and hook.function,
        mergeModuleNamespace=hook and hook.namespace,
        priorityOrder=filled(
            lengthWeight=_number(said.length_weight),
            timeWeight=_number(said.time_weight),
            sources=[{"sourceName": name, "weight": plain(weight)} for name, weight in weights],
        ),
    ) | _shared_settings(said)


def json_function(function: CustomFunction | None) -> Json:
    return {**_hook(function.hook), **function.parameters} if function else {}


def json_event(change: CollectionChange) -> Json:
    return _event(change, lambda names: filled(collection=list(names)))


def _event(change: CollectionChange, spell: Callable[[tuple[str, ...]], object]) -> Json:
    lists = filled(add=spell(change.add), remove=spell(change.remove), set=spell(change.set))
    return lists | json_function(change.function)


def _shared_settings(said: Settings) -> Json:
    # False is kept, since it overrides a strategy.
    retains = {} if said.retain_duplicates is None else {"retainDuplicateValues": said.retain_duplicates}
    return filled(
        maxValues="All" if said.max_values == ALL else said.max_values,
        maxSources="All" if said.max_sources == ALL else said.max_sources,
        rankBy=[criterion.value for criterion in said.rank_by or ()],
        valuePriority=list(said.value_priority or ()),
    ) | {**retains, **said.parameters}


def _groups(options: MergeOptions, settings: Callable[[Settings], Json]) -> list[Json]:
    return [
        filled(name=g.name, properties=list(g.properties), prefer=None if g.most_complete else "rank")
        | settings(g.settings)
        for g in options.groups
    ]


def _definitions(properties: Mapping[str, NamedProperty | DocumentPath]) -> Json:
    shared: dict[str, str] = {}
    listed: list[Json] = []
    for name, target in properties.items():
        if isinstance(target, NamedProperty):
            listed.append({"namespace": target.namespace, "localname": target.localname, "name": name})
        else:
            clashing = {p: uri for p, uri in target.namespaces.items() if shared.setdefault(p, uri) != uri}
            listed.append(filled(path=target.text, name=name, namespaces=clashing))
    return filled(properties=listed, namespaces=shared)


def _step_target(name: str, options: MergeOptions) -> Json:
    target = options.properties.get(name)
    if isinstance(target, DocumentPath):
        return _step_path(target) | filled(propertyName=None if name == target.text else name)
    if target is None:
        return {"entityPropertyPath": name}
    return filled(entityPropertyPath=target.localname, namespace=target.namespace, propertyName=name)


def _step_path(path: DocumentPath) -> Json:
    return filled(documentXPath=path.text, namespaces=path.namespaces)


def _own_hook(said: Settings, options: MergeOptions) -> HookRef | None:
    return options.hook_of(Settings(algorithm=said.algorithm))


def _merge_type(said: Settings, options: MergeOptions) -> str:
    return "custom" if _own_hook(said, options) else "strategy" if said.strategy else "property-specific"


def _algorithms(named: Iterable[tuple[str, HookRef]]) -> list[Json]:
    return [{"name": name, **_hook(hook)} for name, hook in named]


def _hook(hook: HookRef) -> Json:
    return filled(function=hook.function, namespace=hook.namespace, at=hook.at)


def _collection_names(options: MergeOptions) -> Json:
    return {role: list(names) or None for role, names in options.collection_names.items()}


def _conventions(options: MergeOptions, implied: Conventions) -> str | None:
    return next(
        (name for name, known in CONVENTIONS.items() if options.conventions == known != implied), None
    )


def _as_xml(data: Json) -> Json:
    """Renames and regroups the lists, since XML repeats a singular element in their place."""

    def rules(key: str) -> list[Json]:
        listed: list[Json] = data.pop(key, [])
        for rule in listed:
            if "sourceWeights" in rule:
                rule["sourceWeights"] = {"source": [entry["source"] for entry in rule["sourceWeights"]]}
            for plural, singular in (("properties", "property"), ("valuePriority", "value")):
                if isinstance(rule.get(plural), list):
                    rule[plural] = {singular: rule[plural]}
        return listed

    for parent, plural, singular in (
        ("propertyDefs", "properties", "property"),
        ("algorithms", "custom", "algorithm"),
    ):
        if plural in data.get(parent, {}):
            data[parent][singular] = data[parent].pop(plural)
    merging = filled(
        mergeStrategy=rules("mergeStrategies"), merge=rules("merging"), mergeGroup=rules("mergeGroups")
    )
    return data | filled(merging=merging)


def _number(weight: float | None) -> float | None:
    return None if weight is None else plain(weight)
