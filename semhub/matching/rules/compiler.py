"""From match options to terms and checks. What several rules share is built once."""

from collections import Counter
from collections.abc import Iterable
from functools import partial

from semhub.matching import comparators, normalisers
from semhub.matching.normalisers import NORMALISERS, Normalise
from semhub.matching.rules import checks
from semhub.matching.rules.checks import Check
from semhub.matching.rules.combinations import Way
from semhub.matching.rules.conditions import CompiledRuleset, Condition
from semhub.matching.rules.custom import CustomCheck
from semhub.matching.rules.places import parents, place_of
from semhub.matching.rules.sounds import SignatureCheck, sound_check_type
from semhub.matching.rules.terms import Term
from semhub.matching.rules.vocabulary import excluded_values, read_dictionary, read_thesaurus
from semhub.model.entity_types import EntityType
from semhub.model.hooks import Resources
from semhub.model.match_options import (
    ALGORITHM_PARAMETERS,
    Comparison,
    Custom,
    Exact,
    Field,
    MatchOptions,
    Measure,
    Nickname,
    Normaliser,
    Rule,
    Ruleset,
    Similar,
    SoundAlike,
    Synonym,
    Zip,
)
from semhub.paths.datatypes import UNQUOTED
from semhub.project.match_options.writer import as_step, write_rule

_BY_MEASURE = {Measure.DATE: Normaliser.DATE, Measure.NUMBER: Normaliser.NUMBER}


class RuleCompiler:
    def __init__(self, options: MatchOptions, entity_type: EntityType | None, resources: Resources) -> None:
        self._options, self._entity_type, self._resources = options, entity_type, resources
        self._terms: dict[object, Term] = {}
        self._checks: dict[object, Check] = {}
        self.customs: list[CustomCheck] = []

    @property
    def terms(self) -> list[Term]:
        return list(self._terms.values())

    def ruleset(self, ways: list[Way]) -> CompiledRuleset:
        ruleset = ways[0].ruleset
        groups = self._groups(ruleset)
        conditions = {}
        for way in sorted(ways, key=lambda way: (way.weight, not way.fuzzy)):
            built = [Condition(tuple(self._check(r, way, parent) for r in rules)) for parent, rules in groups]
            conditions[way] = tuple(sorted(built, key=lambda c: sum(check.fan_out for check in c.checks)))
        parent_of = {rule: parent for parent, rules in groups for rule in rules}
        terms = tuple(self._rule_term(rule, ruleset, parent_of[rule]) for rule in ruleset.rules)
        return CompiledRuleset(ruleset, terms, conditions)

    def term(
        self, field: Field, normaliser: Normaliser | None, excluded: Iterable[str] = (), parent: str = ""
    ) -> Term:
        normaliser = normaliser or self._default_normaliser(field)
        normalise = self._normalise(normaliser)
        ignored = frozenset(map(normalise, (*excluded, *self._options.placeholders_of(field.path))))
        if (key := (field, normaliser, ignored, parent)) not in self._terms:
            place = place_of(field, self._entity_type, parent)
            self._terms[key] = Term(f"{field.name}#{len(self._terms)}", field.name, place, normalise, ignored)
        return self._terms[key]

    def _groups(self, ruleset: Ruleset) -> list[tuple[str, list[Rule]]]:
        """The rules under each structured property that several share, and then each other rule alone."""
        above = {
            rule: [] if isinstance(rule.comparison, Custom) else parents(rule.field, self._entity_type)
            for rule in ruleset.rules
        }
        sharers = Counter(parent for found in above.values() for parent in found)
        shared = [parent for parent, count in sharers.items() if count > 1]
        groups = [(parent, [rule for rule in above if parent in above[rule]]) for parent in shared]
        return groups + [("", [rule]) for rule in above if not set(above[rule]) & set(shared)]

    def _rule_term(self, rule: Rule, ruleset: Ruleset, parent: str) -> Term:
        lists = (*ruleset.exclusion_lists, *rule.exclusion_lists)
        excluded = [
            value for name in lists for value in excluded_values(name, self._options, self._resources)
        ]
        implied = _BY_MEASURE.get(rule.comparison.measure) if isinstance(rule.comparison, Similar) else None
        return self.term(rule.field, rule.normaliser or implied, excluded, parent)

    def _check(self, rule: Rule, way: Way, parent: str) -> Check:
        term = self._rule_term(rule, way.ruleset, parent)
        origin = way.zip_origin if isinstance(rule.comparison, Zip) else None
        if (key := (term, None if way.fuzzy else rule.comparison, origin)) not in self._checks:
            self._checks[key] = SignatureCheck(term) if way.fuzzy else self._build(term, rule, way)
        return self._checks[key]

    def _build(self, term: Term, rule: Rule, way: Way) -> Check:
        comparison: Comparison = rule.comparison
        match comparison:
            case Exact():
                return checks.ExactCheck(term)
            case Zip():
                return checks.ZipCheck(term, comparison.scores_identical, way.zip_origin)
            case Similar(measure, limit):
                return checks.SIMILAR_CHECKS[measure](term, measure, limit)
            case Nickname():
                return checks.NicknameCheck(term, comparators.nicknames())
            case Synonym():
                synonyms: dict[str, set[str]] = {}
                for headword, words in read_thesaurus(comparison, self._resources).items():
                    synonyms.setdefault(term.normalise(headword), set()).update(map(term.normalise, words))
                return checks.SynonymCheck(term, synonyms)
            case SoundAlike():
                listed = read_dictionary(comparison.dictionary, self._resources)
                dictionary = None if listed is None else frozenset(map(term.normalise, listed))
                return sound_check_type(comparison)(term, comparison, dictionary)
            case Custom():
                return self._custom(term, rule, comparison, way.weight)

    def _custom(self, term: Term, rule: Rule, custom: Custom, weight: float) -> CustomCheck:
        # Smart Mastering's hooks find their parameters in the rule, and Data Hub's under its `options`.
        described = {
            **custom.parameters,
            "propertyName": rule.field.name,
            "weight": weight,
            **write_rule(rule),
        }
        check = CustomCheck(
            term,
            column=f"{term.column}:hook{len(self.customs)}",
            written=self.term(rule.field, Normaliser.VERBATIM),
            ref=custom.hook,
            hook=self._resources.hook(custom.hook, ALGORITHM_PARAMETERS),
            rule={"options": {}, **described},
            options=as_step(self._options),
        )
        self.customs.append(check)
        return check

    def _default_normaliser(self, field: Field) -> Normaliser:
        """Folding a number as text would lose its sign."""
        chain = self._entity_type and self._entity_type.leaves().get(field.path)
        numeric = chain and chain[-1].datatype in UNQUOTED - {"boolean"}
        return Normaliser.NUMBER if numeric else Normaliser.TEXT

    def _normalise(self, normaliser: Normaliser) -> Normalise:
        if normaliser is Normaliser.PHONE:
            return partial(normalisers.phone, region=self._options.phone_region)
        return NORMALISERS[normaliser]
