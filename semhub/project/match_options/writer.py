"""Typed match options, to any spelling. What a spelling has no word for is written in the other's words."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from semhub.model.hooks import HookRef
from semhub.model.linking import Action, Threshold
from semhub.model.match_options import (
    DEFAULT_BLOCK_CAP,
    Comparison,
    Custom,
    Exact,
    Field,
    Locator,
    MatchOptions,
    Rule,
    Ruleset,
    Similar,
    SoundAlike,
    Synonym,
    Zip,
)
from semhub.paths.parsing import dump_json, parse_json
from semhub.project.learned import write_learned
from semhub.project.match_options.rulesets import ENTRY_KEYS, FUNCTIONS, built_in, default_name, match_type
from semhub.project.spelling import Spelling, filled, plain, to_xml

NAMESPACE = "http://marklogic.com/smart-mastering/matcher"
_ATTRIBUTES = frozenset(
    {"name", "localname", "namespace", "path", "function", "at", "propertyName", "algorithmRef", "weight"}
    | {"origin", "above", "label", "action", "penalty", "normaliser"}
)

Json = dict[str, Any]


def write_match_options(options: MatchOptions, spelling: Spelling | str) -> str:
    if spelling == Spelling.XML:
        return to_xml(_as_xml(as_smart_mastering(options)), NAMESPACE, _ATTRIBUTES)
    data = as_step(options) if spelling == Spelling.STEP else {"options": as_smart_mastering(options)}
    return json.dumps(data, indent=2, ensure_ascii=False) + "\n"


def as_step(options: MatchOptions) -> Json:
    """The keys of a Data Hub matching step."""
    step = filled(
        targetEntityType=options.entity_type,
        dataFormat=options.data_format,
        propertyDefs=_aliases(options),
        algorithms=_declarations(options.algorithms),
        matchRulesets=[_ruleset(ruleset) for ruleset in options.rulesets],
        actions=_declarations(options.actions),
        thresholds=[_step_threshold(threshold) for threshold in options.linking.thresholds],
        **_common(options),
    )
    return step | _content("contentCollections", options)


def as_smart_mastering(options: MatchOptions) -> Json:
    """What Smart Mastering's JSON holds under `options`."""
    declared = _Declared(dict(options.algorithms), dict(options.actions))
    scoring: dict[str, list[Json]] = {}
    others = []
    for ruleset in options.rulesets:
        if kind := _scoring_kind(ruleset, options):
            scoring.setdefault(kind, []).append(_entry(ruleset, kind, declared))
        else:
            others.append(_ruleset(ruleset))
    thresholds = [
        filled(above=str(plain(t.score)), label=t.name, action=declared.action(t))
        for t in options.linking.thresholds
    ]
    return filled(
        targetEntity=options.entity_type,
        dataFormat=options.data_format,
        propertyDefs=_aliases(options),
        collections=_content("content", options),
        algorithms=filled(algorithm=_declarations(declared.algorithms)),
        scoring=scoring,
        matchRulesets=others,
        actions=filled(action=_declarations(declared.actions)),
        thresholds=filled(threshold=thresholds),
        **_common(options),
    )


def _as_xml(data: Json) -> Json:
    """XML has no numbers or empty lists, so a learned model and a serialised query stay JSON, as text."""
    kept = [key for key in ("learnedModel", "filterQuery") if isinstance(data.get(key), Mapping)]
    return data | {key: dump_json(data[key]) for key in kept}


@dataclass(frozen=True, slots=True)
class _Declared:
    """The declarations that `scoring` and `thresholds` refer to. One is added where it is lacking."""

    algorithms: dict[str, HookRef]
    actions: dict[str, HookRef]

    def algorithm(self, comparison: Comparison) -> str:
        if isinstance(comparison, Custom):
            return _declare(self.algorithms, comparison.hook)
        kind = match_type(comparison)
        known = (hook for hook in self.algorithms.values() if built_in(hook) == kind)
        return _declare(self.algorithms, next(known, HookRef("", FUNCTIONS[kind])))

    def action(self, threshold: Threshold) -> str:
        if threshold.hook:
            return _declare(self.actions, threshold.hook)
        return "" if threshold.action is Action.NONE else threshold.action.value


def _declare(declared: dict[str, HookRef], hook: HookRef) -> str:
    name = next((name for name, known in declared.items() if known == hook), hook.function)
    while name in (Action.MERGE, Action.NOTIFY) or declared.setdefault(name, hook) != hook:
        name += "-2"
    return name


def _scoring_kind(ruleset: Ruleset, options: MatchOptions) -> str | None:
    """`add`, `expand` or `reduce`, if an entry of `scoring` can say all that the ruleset does."""
    first, aliases = ruleset.rules[0], {alias.name for alias in options.aliases}
    for rule in ruleset.rules:
        if rule.exclusion_lists or replace(rule, field=first.field) != first:
            return None
        by_property = rule.field.locator is Locator.PROPERTY and rule.field.name not in aliases
        if "propertyName" not in _field(rule.field) and not (by_property and options.entity_type):
            return None
    if isinstance(first.comparison, Custom) and first.comparison.parameters.keys() & ENTRY_KEYS:
        return None
    if ruleset.reduce:
        return "reduce"
    if len(ruleset.rules) > 1:
        return None
    return "add" if isinstance(first.comparison, Exact) else "expand"


def _entry(ruleset: Ruleset, kind: str, declared: _Declared) -> Json:
    names, rule = [rule.field.name for rule in ruleset.rules], ruleset.rules[0]
    settings = _settings(rule.comparison, identical_by_default=False)
    for key in ("thesaurus", "dictionary"):
        if f"{key}URI" in settings and not isinstance(rule.comparison, Custom):
            settings[key] = settings.pop(f"{key}URI")
    entry = filled(
        name=ruleset.name != default_name(ruleset.rules, ruleset.reduce) and ruleset.name,
        propertyName=kind != "reduce" and names[0],
        algorithmRef=kind != "add" and declared.algorithm(rule.comparison),
        weight=str(plain(ruleset.weight)),
        allMatch=kind == "reduce" and {"property": names},
        normaliser=rule.normaliser,
        **_modifiers(ruleset),
    )
    return entry | settings


def _ruleset(ruleset: Ruleset) -> Json:
    return filled(
        name=ruleset.name,
        weight=plain(ruleset.weight),
        reduce=ruleset.reduce,
        **_modifiers(ruleset),
        matchRules=[write_rule(rule) for rule in ruleset.rules],
    )


def _modifiers(ruleset: Ruleset) -> Json:
    penalty = plain(ruleset.penalty) or None
    return {"penalty": penalty, "fuzzyMatch": ruleset.fuzzy, "exclusionLists": list(ruleset.exclusion_lists)}


def write_rule(rule: Rule) -> Json:
    hook = rule.comparison.hook if isinstance(rule.comparison, Custom) else HookRef("", "")
    return filled(
        **_field(rule.field),
        matchType=match_type(rule.comparison),
        algorithmModulePath=hook.at,
        algorithmFunction=hook.function,
        algorithmModuleNamespace=hook.namespace,
        options=_settings(rule.comparison, identical_by_default=True),
        normaliser=rule.normaliser,
        exclusionLists=list(rule.exclusion_lists),
    )


def _settings(comparison: Comparison, identical_by_default: bool) -> Json:
    settings: Json = {}
    match comparison:
        case Synonym(thesaurus, fragment):
            settings = filled(thesaurusURI=thesaurus, filter=fragment)
        case SoundAlike(dictionary, distance):
            settings = filled(dictionaryURI=dictionary, distanceThreshold=str(plain(distance)))
        case Zip(origin_weights=weights):
            settings = filled(zip=[{"origin": origin, "weight": plain(w)} for origin, w in weights])
        case Similar(measure, limit):
            settings = {"maxDistance" if measure.is_distance else "minSimilarity": plain(limit)}
        case Custom(parameters=parameters):
            settings = dict(parameters)
    if isinstance(comparison, SoundAlike | Zip) and comparison.scores_identical != identical_by_default:
        settings["scoresIdentical"] = comparison.scores_identical
    return settings


def _field(field: Field | None) -> Json:
    if field is None:
        return {}
    if field.locator is Locator.PROPERTY:
        return {"entityPropertyPath": field.path}
    if field.locator is Locator.XPATH and field.name == field.path:
        return filled(documentXPath=field.path, namespaces=dict(field.prefixes))
    return {"propertyName": field.name}


def _aliases(options: MatchOptions) -> Json:
    def alias(field: Field) -> Json:
        if field.locator is Locator.XPATH:
            return filled(name=field.name, path=field.path, namespaces=dict(field.prefixes))
        named = {"namespace": field.namespace, "localname": field.path, "name": field.name}
        return named | filled(indexReferences=list(field.index_references))

    return filled(property=[alias(field) for field in options.aliases])


def _step_threshold(threshold: Threshold) -> Json:
    hook = threshold.hook or HookRef("", "")
    return filled(
        thresholdName=threshold.name,
        action=threshold.action is not Action.NONE and threshold.action.value,
        score=plain(threshold.score),
        actionModulePath=hook.at,
        actionModuleFunction=hook.function,
        actionModuleNamespace=hook.namespace,
    )


def _common(options: MatchOptions) -> Json:
    query = options.filter_query
    cap = options.block_cap != DEFAULT_BLOCK_CAP and options.block_cap
    return {
        "vetoes": [filled(**_field(v.field), normaliser=v.normaliser) for v in options.vetoes],
        "placeholders": [{**_field(p.field), "values": list(p.values)} for p in options.placeholders],
        "exclusionLists": [{"name": n, "values": list(v)} for n, v in options.exclusion_lists.items()],
        "uniqueSources": sorted(options.linking.unique_sources),
        "phoneRegion": options.phone_region,
        "filterQuery": parse_json(query) if query.startswith("{") else query,
        "scoreDocumentInterceptors": [
            filled(path=hook.at, function=hook.function, namespace=hook.namespace)
            for hook in options.score_hooks
        ],
        "tuning": filled(maxScan=options.linking.max_scan, blockCap=cap),
        "learnedModel": options.learned and write_learned(options.learned),
    }


def _content(key: str, options: MatchOptions) -> Json:
    names = options.content_collections
    return {key: None} if names is None else filled(**{key: list(names)})


def _declarations(declared: Mapping[str, HookRef]) -> list[Json]:
    return [
        filled(name=name, function=hook.function, namespace=hook.namespace, at=hook.at)
        for name, hook in declared.items()
    ]
