"""Rulesets, from Data Hub's `matchRulesets` and from Smart Mastering's `scoring`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from semhub.model.errors import SemhubError, suggest
from semhub.model.hooks import HookRef
from semhub.model.match_options import (
    DEFAULT_SOUND_DISTANCE,
    Comparison,
    Custom,
    Exact,
    Measure,
    Nickname,
    Rule,
    Ruleset,
    Similar,
    SoundAlike,
    Synonym,
    Zip,
)
from semhub.paths.parsing import parse_xml
from semhub.project.match_options.fields import FIELD_KEYS, Names, read_normaliser
from semhub.project.sections import Section
from semhub.project.spelling import kebab_case

FUNCTIONS = {
    "exact": "standard-reduction",
    "synonym": "thesaurus",
    "doubleMetaphone": "double-metaphone",
    "zip": "zip-match",
    "nickname": "nickname",
    **{measure.value: kebab_case(measure) for measure in Measure},
}
"""The built-in function that Smart Mastering's spelling has for each `matchType`."""

_MATCH_TYPES = {
    **{name: match_type for match_type, function in FUNCTIONS.items() for name in (match_type, function)},
    "standard-reduction-query": "exact",
    "dbl-metaphone": "doubleMetaphone",
}
_DEFAULT_LIMITS = {Measure.JARO_WINKLER: 0.9, Measure.TOKEN_SET: 0.6, Measure.EDIT_DISTANCE: 1.0}
_RULE_KEYS = (*FIELD_KEYS, "normaliser", "normalizer")
_RULESET_KEYS = ("name", "weight", "penalty", "fuzzyMatch", "exclusionLists")
_HOOK_KEYS = ("algorithmModulePath", "algorithmFunction", "algorithmModuleNamespace")
ENTRY_KEYS = (*_RULE_KEYS, *_RULESET_KEYS, "algorithmRef", "allMatch")
# Any built-in tolerates these, as MarkLogic does: its own example gives a thesaurus a distance.
_SETTINGS = (
    "thesaurusURI", "thesaurus", "filter", "dictionaryURI", "dictionary", "distanceThreshold", "collation",
    "zip", "scoresIdentical",
)  # fmt: skip


def built_in(algorithm: HookRef) -> str | None:
    """The `matchType` of a declared algorithm, unless it is the user's own."""
    ours = not algorithm.at or algorithm.at.startswith("/com.marklogic.smart-mastering/")
    return _MATCH_TYPES.get(algorithm.function) if ours else None


def match_type(comparison: Comparison) -> str:
    if isinstance(comparison, Similar):
        return comparison.measure.value
    name = type(comparison).__name__.lower()
    return "doubleMetaphone" if isinstance(comparison, SoundAlike) else name


def default_name(rules: tuple[Rule, ...], reduce: bool) -> str:
    """As Data Hub names what it converts, such as `surname - Double Metaphone`."""
    kinds = dict.fromkeys(kebab_case(match_type(rule.comparison)).replace("-", " ").title() for rule in rules)
    return f"{','.join(rule.field.name for rule in rules)} - {'Reduce' if reduce else ', '.join(kinds)}"


@dataclass(frozen=True, slots=True)
class RulesetReader:
    names: Names
    algorithms: Mapping[str, HookRef]
    in_step: bool

    def from_step(self, section: Section) -> Ruleset:
        section.allow(*_RULESET_KEYS, "reduce", "matchRules", "rulesetType")
        rules = tuple(map(self._rule, section.sections("matchRules", "matchRule")))
        if not rules:
            section.fault("", "the ruleset has no rule", "Add matchRules.")
        return _ruleset(section, rules, section.flag("reduce"))

    def from_scoring(self, scoring: Section) -> list[Ruleset]:
        scoring.allow("add", "expand", "reduce")
        return [
            self._entry(entry, kind)
            for kind in ("add", "expand", "reduce")
            for entry in scoring.sections(kind)
        ]

    def _rule(self, section: Section) -> Rule:
        section.allow(*_RULE_KEYS, *_HOOK_KEYS, "matchType", "options", "exclusionLists")
        settings, name = section.section("options"), section.text("matchType", default="exact")
        comparison: Comparison = Exact()
        if name == "custom":
            section.require("algorithmFunction")
            comparison = Custom(section.hook(*_HOOK_KEYS), settings.data)
        elif name in _MATCH_TYPES:
            comparison = _comparison(_MATCH_TYPES[name], settings, (), scores_identical=True)
        else:
            section.fault(
                "matchType", f"no matchType is named {name!r}", suggest(name, [*FUNCTIONS, "custom"])
            )
        field = self.names.field(section)
        return Rule(field, comparison, read_normaliser(section), section.texts("exclusionLists"))

    def _entry(self, entry: Section, kind: str) -> Ruleset:
        if kind == "expand":
            entry.require("algorithmRef")
        comparison = self._algorithm(entry)
        listed = entry.texts("allMatch", "property")
        fields = [self.names.named(entry, "allMatch", name) for name in listed] or [self.names.field(entry)]
        normaliser = read_normaliser(entry)
        ruleset = _ruleset(entry, tuple(Rule(f, comparison, normaliser) for f in fields), kind == "reduce")
        if self.in_step and isinstance(comparison, Zip):
            by_ruleset = replace(comparison, origin_weights=())
            return replace(
                ruleset, rules=tuple(replace(rule, comparison=by_ruleset) for rule in ruleset.rules)
            )
        return ruleset

    def _algorithm(self, entry: Section) -> Comparison:
        name = entry.text("algorithmRef", default="exact")
        algorithm = self.algorithms.get(name, HookRef("", name))
        if known := built_in(algorithm):
            return _comparison(known, entry, ENTRY_KEYS, scores_identical=self.in_step)
        if name not in self.algorithms:
            fix = suggest(name, [*self.algorithms, *FUNCTIONS.values()])
            entry.fault("algorithmRef", f"no algorithm is named {name!r}", fix)
        return Custom(algorithm, entry.rest(*ENTRY_KEYS))


def _ruleset(section: Section, rules: tuple[Rule, ...], reduce: bool) -> Ruleset:
    by_origin = [
        w for rule in rules if isinstance(rule.comparison, Zip) for _, w in rule.comparison.origin_weights
    ]
    if not by_origin:
        section.require("weight")
    weight = max(by_origin, default=section.number("weight") or 0)
    reduce = reduce or weight < 0
    return Ruleset(
        name=section.text("name", default=default_name(rules, reduce)),
        weight=abs(weight),
        rules=rules,
        reduce=reduce,
        penalty=abs(section.number("penalty") or 0),
        fuzzy=section.flag("fuzzyMatch"),
        exclusion_lists=section.texts("exclusionLists"),
    )


def _comparison(name: str, settings: Section, beside: tuple[str, ...], scores_identical: bool) -> Comparison:
    if name in tuple(Measure):
        return _similar(Measure(name), settings, beside)
    settings.allow(*_SETTINGS, *beside)
    scores_identical = settings.flag("scoresIdentical", default=scores_identical)
    match name:
        case "synonym":
            return _synonym(settings)
        case "doubleMetaphone":
            distance = settings.number("distanceThreshold", minimum=0)
            dictionary = settings.text("dictionaryURI", "dictionary")
            return SoundAlike(
                dictionary, DEFAULT_SOUND_DISTANCE if distance is None else distance, scores_identical
            )
        case "zip":
            return Zip(scores_identical, tuple(sorted(map(_origin_weight, settings.sections("zip")))))
        case "nickname":
            return Nickname()
    return Exact()


def _similar(measure: Measure, settings: Section, beside: tuple[str, ...]) -> Similar:
    key = "maxDistance" if measure.is_distance else "minSimilarity"
    settings.allow(key, *beside)
    limit = settings.number(key, minimum=0)
    if limit is not None and not measure.is_distance and not 0 < limit <= 1:
        settings.fault(key, f"{limit:g} is not a similarity", "Give a number above 0 and at most 1.")
    return Similar(measure, _DEFAULT_LIMITS.get(measure, 0) if limit is None else limit)


def _synonym(settings: Section) -> Synonym:
    if not (thesaurus := settings.text("thesaurusURI", "thesaurus")):
        settings.fault("", "no thesaurus is named", "Add thesaurusURI, or thesaurus, with the file's URI.")
    if fragment := settings.text("filter"):
        try:
            parse_xml(f"<filter>{fragment}</filter>")
        except SemhubError as fault:
            settings.fault("filter", fault.problem, "Give XML, such as <qualifier>informal</qualifier>.")
    return Synonym(thesaurus, fragment)


def _origin_weight(section: Section) -> tuple[int, float]:
    section.allow("origin", "weight")
    section.require("weight")
    if (origin := section.count("origin")) not in (5, 9):
        section.fault(
            "origin", "the origin is neither 5 nor 9", "Give the number of digits in the probe's code."
        )
    return origin or 0, section.number("weight", minimum=0) or 0
