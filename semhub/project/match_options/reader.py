"""Match options in any spelling, to their typed form."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from semhub.model.entity_types import EntityType, Models
from semhub.model.errors import SemhubError, suggest
from semhub.model.hooks import HookRef
from semhub.model.learned import LearnedModel
from semhub.model.linking import Action, Linkage, Linking, Threshold
from semhub.model.match_options import DEFAULT_BLOCK_CAP, DEFAULT_MAX_SCAN, MatchOptions, Placeholder, Veto
from semhub.paths.parsing import dump_json, parse_json
from semhub.project.learned import read_learned
from semhub.project.match_options.fields import FIELD_KEYS, Names, read_aliases, read_normaliser
from semhub.project.match_options.filters import parse_filter
from semhub.project.match_options.rulesets import RulesetReader
from semhub.project.models import find_type, type_name
from semhub.project.sections import Section
from semhub.project.spelling import STEP_KEYS, open_options

_SCORERS = ("matchRulesets", "scoring", "learnedModel")
_QUERY_HOOKS = ("baselineQueryInterceptors", "filterQueryInterceptors")
_ACTION_KEYS = ("actionModulePath", "actionModuleFunction", "actionModuleNamespace")
OPTION_KEYS = (
    *_SCORERS, *_QUERY_HOOKS, "matchOptions", "targetEntityType", "targetEntity", "dataFormat",
    "propertyDefs", "algorithms", "actions", "thresholds", "tuning", "collections", "contentCollections",
    "filterQuery", "scoreDocumentInterceptors", "vetoes", "placeholders", "exclusionLists", "uniqueSources",
    "phoneRegion",
)  # fmt: skip


@dataclass(frozen=True, slots=True)
class _Layers:
    """The options and what wraps them, innermost first. A step may keep a setting in any of them."""

    sections: list[Section]

    def holding(self, key: str) -> Section:
        return next((section for section in self.sections if key in section), self.sections[0])

    def text(self, key: str) -> str:
        return self.holding(key).text(key)

    def section(self, key: str) -> Section:
        return self.holding(key).section(key)

    def listed(self, key: str, *wrappers: str, shorthand: str = "") -> list[Section]:
        return self.holding(key).sections(key, *wrappers, shorthand=shorthand)


def read_match_options(
    source: bytes | str | Mapping[str, Any], models: Models, file: Path | str | None, in_step: bool = False
) -> MatchOptions:
    """Raises every fault at once. `source` may be a whole step.

    Inside a step, Smart Mastering's spelling follows Data Hub's rules. Without `models`, properties are
    checked when the options are compiled.
    """
    layers = _unwrap(open_options(source, file))
    in_step = in_step or any("matchOptions" in section for section in layers.sections)
    target, entity_type = _target(layers, models)
    names = Names(read_aliases(layers.section("propertyDefs")), target is not None, entity_type)
    algorithms, actions = _declared(layers, "algorithms", "algorithm"), _declared(layers, "actions", "action")
    reader = RulesetReader(names, algorithms, in_step)
    rulesets = reader.from_scoring(layers.section("scoring"))
    rulesets += map(reader.from_step, layers.listed("matchRulesets", "matchRuleset"))
    learned = _learned(layers.holding("learnedModel"))
    if learned and rulesets:
        layers.sections[0].fault("learnedModel", "rules and a learned model both give scores", "Keep one.")
    tuning = layers.section("tuning")
    tuning.allow("maxScan", "blockCap", "initialScan")
    thresholds = [(_threshold(s, actions), s) for s in layers.listed("thresholds", "threshold")]
    options = MatchOptions(
        linking=Linking(
            tuple(sorted((t for t, _ in thresholds), key=lambda t: (t.score, list(Action).index(t.action)))),
            Linkage.MEAN if learned else Linkage.BEST,
            tuning.count("maxScan", minimum=1) or (None if learned else DEFAULT_MAX_SCAN),
            frozenset(layers.holding("uniqueSources").texts("uniqueSources", "source")),
        ),
        rulesets=tuple(rulesets),
        learned=learned,
        entity_type=target,
        vetoes=tuple(_veto(s, names) for s in layers.listed("vetoes", "veto", shorthand="propertyName")),
        placeholders=tuple(
            _placeholder(s, names) for s in layers.listed("placeholders", "placeholder", shorthand="values")
        ),
        exclusion_lists=dict(map(read_exclusion_list, layers.listed("exclusionLists", "exclusionList"))),
        content_collections=_content_collections(layers),
        filter_query=_filter_query(layers.holding("filterQuery")),
        score_hooks=tuple(map(_score_hook, layers.listed("scoreDocumentInterceptors"))),
        block_cap=tuning.count("blockCap", minimum=2) or DEFAULT_BLOCK_CAP,
        phone_region=_phone_region(layers.holding("phoneRegion")),
        data_format=layers.text("dataFormat").lower(),
        aliases=tuple(names.aliases.values()),
        algorithms=algorithms,
        actions=actions,
    )
    _check_merging_is_possible(options, thresholds)
    tuning.faults.raise_any()
    return options


def _unwrap(outermost: Section) -> _Layers:
    sections = [outermost]
    while not any(sections[0].data.get(key) for key in _SCORERS):
        wrappers = [key for key in ("matchOptions", "options") if sections[0].data.get(key)]
        if not wrappers:
            break
        sections.insert(0, sections[0].section(wrappers[0]))
    for section in sections:
        replace(section, data=section.rest(*STEP_KEYS)).allow(*OPTION_KEYS)
        for key in _QUERY_HOOKS:
            if section.data.get(key):
                section.fault(key, "a hook cannot rewrite the search", "Narrow the pool with filterQuery.")
    return _Layers(sections)


def _target(layers: _Layers, models: Models) -> tuple[str | None, EntityType | None]:
    key = "targetEntityType" if layers.text("targetEntityType") else "targetEntity"
    if not (target := layers.text(key)):
        return None, None
    if models:
        try:
            entity_type = find_type(models, target)
        except SemhubError as fault:
            layers.holding(key).fault(key, fault.problem, fault.fix)
        else:
            return entity_type.name, entity_type
    return type_name(target), None


def _declared(layers: _Layers, key: str, wrapper: str) -> dict[str, HookRef]:
    declared = {}
    for section in layers.listed(key, wrapper):
        section.allow("name", "function", "namespace", "at")
        section.require("name")
        name = section.text("name")
        declared[name] = replace(section.hook(), function=section.text("function", default=name))
    return declared


def _learned(holder: Section) -> LearnedModel | None:
    with holder.faults.gathering():
        if isinstance(text := holder.data.get("learnedModel"), str) and text:  # As XML carries it.
            holder = replace(holder, data={"learnedModel": parse_json(text, holder.file)})
        section = holder.section("learnedModel")
        return read_learned(dict(section.data), section.file, section.place) if section.data else None
    return None


def _threshold(section: Section, actions: Mapping[str, HookRef]) -> Threshold:
    section.allow("thresholdName", "label", "score", "above", "action", "type", *_ACTION_KEYS)
    if "above" not in section:
        section.require("score")
    score, action = section.number("score", "above") or 0, section.text("action", default="none")
    threshold = Threshold(section.text("thresholdName", "label", default=f"{score:g}"), score)
    if action in actions and action not in (Action.MERGE, Action.NOTIFY):
        return replace(threshold, action=Action.CUSTOM, hook=actions[action])
    if action.lower() == Action.CUSTOM:
        section.require("actionModuleFunction")
        return replace(threshold, action=Action.CUSTOM, hook=section.hook(*_ACTION_KEYS))
    if action.lower() in tuple(Action):
        return replace(threshold, action=Action(action.lower()))
    section.fault("action", f"no action is named {action!r}", suggest(action, [*Action, *actions]))
    return threshold


def _check_merging_is_possible(options: MatchOptions, thresholds: list[tuple[Threshold, Section]]) -> None:
    best = options.best_score
    # Options that reach a threshold with no action still serve a search, so `validate` only warns of them.
    searches = any(t.action is Action.NONE and t.score <= best for t, _ in thresholds)
    if searches or options.learned or options.score_hooks or options.linking.merge_score <= best:
        return
    for threshold, section in thresholds:
        if threshold.action is Action.MERGE:
            section.fault(
                "above" if "above" in section else "score",
                f"the merge threshold {threshold.score:g} exceeds the best score, {best:g}",
                "Lower it, or raise the weights.",
            )


def _veto(section: Section, names: Names) -> Veto:
    section.allow(*FIELD_KEYS, "normaliser", "normalizer")
    return Veto(replace(names, strict=True).field(section), read_normaliser(section))


def _placeholder(section: Section, names: Names) -> Placeholder:
    section.allow(*FIELD_KEYS, "values")
    section.require("values")
    field = replace(names, strict=True).field(section) if any(key in section for key in FIELD_KEYS) else None
    return Placeholder(field, section.texts("values", "value"))


def read_exclusion_list(section: Section) -> tuple[str, tuple[str, ...]]:
    section.require("name")
    return section.text("name"), section.texts("values", "value")


def _content_collections(layers: _Layers) -> tuple[str, ...] | None:
    for section in layers.sections:
        key = "contentCollections"
        # A step's own `collections` is a list, of the collections that it writes to.
        if isinstance(section.data.get("collections"), Mapping):
            section, key = section.section("collections"), "content"
            section.allow("content", "merged", "archived", "notification", "auditing")
        if key in section.data:
            return None if section.data[key] is None else section.texts(key)
    return ()


def _filter_query(section: Section) -> str:
    query = section.data.get("filterQuery")
    if not query:
        return ""
    text = dump_json(query) if isinstance(query, Mapping) else section.text("filterQuery")
    try:
        parse_filter(text)
    except SemhubError as fault:
        section.fault("filterQuery", fault.problem, fault.fix)
    return text


def _score_hook(section: Section) -> HookRef:
    section.allow("path", "function", "namespace")
    section.require("path", "function")
    return section.hook(at="path")


def _phone_region(section: Section) -> str:
    if region := section.text("phoneRegion").upper():
        from phonenumbers import SUPPORTED_REGIONS

        if region not in SUPPORTED_REGIONS:
            section.fault(
                "phoneRegion", f"{region!r} is no country's code", "Use two letters, such as GB or US."
            )
    return region
