"""What a set of rules can and cannot do, for `validate`. No hook is loaded and no file is read."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from semhub.matching.rules.combinations import Combination, Combinations, ways_of
from semhub.model.entity_types import EntityType
from semhub.model.linking import Threshold
from semhub.model.match_options import Locator, MatchOptions

MAX_LISTED = 50
"""Twenty rulesets can have a hundred thousand smallest combinations."""


@dataclass(frozen=True, slots=True)
class Listing:
    """Combinations of rulesets, by name, from which none can be dropped. Shortest first."""

    combinations: tuple[tuple[str, ...], ...]
    more: bool

    def __str__(self) -> str:
        return "; ".join([*(" + ".join(names) for names in self.combinations), *(["..."] * self.more)])


@dataclass(frozen=True, slots=True)
class RuleReview:
    enough: tuple[tuple[Threshold, Listing], ...]
    """What reaches each threshold that can be reached, highest first."""
    warnings: tuple[str, ...]

    def lines(self) -> list[str]:
        """The findings, other than the warnings, as `validate` prints them."""
        return [
            f"{threshold.name} ({threshold.score:g}, action {threshold.action}) is reached by: {listing}"
            for threshold, listing in self.enough
        ]


def review_rules(options: MatchOptions, entity_type: EntityType | None = None) -> RuleReview:
    thresholds = () if options.learned else options.linking.thresholds
    ways = ways_of(options.rulesets)
    enough = [(t, _listing(Combinations(ways, t.score).smallest())) for t in reversed(thresholds)]
    without_key = [way for way in ways if not way.has_key]
    unkeyed = _listing(Combinations(without_key, thresholds[0].score).smallest() if thresholds else ())
    warnings = [
        f"The threshold {t.name} ({t.score:g}) exceeds the best score, {options.best_score:g}."
        for t, listing in enough
        if not listing.combinations
    ]
    if unkeyed.combinations:
        warnings.append(f"These have no key, so approximate keys may miss some of their pairs: {unkeyed}.")
    if not options.linking.thresholds:
        warnings.append("There is no threshold, so nothing matches.")
    warnings += _idle_fields(options, entity_type)
    return RuleReview(tuple(pair for pair in enough if pair[1].combinations), tuple(warnings))


def _listing(combinations: Iterable[Combination]) -> Listing:
    found = list(islice(combinations, MAX_LISTED + 1))
    in_order = (sorted(ways, key=lambda way: way.number) for ways in found[:MAX_LISTED])
    names = dict.fromkeys(tuple(way.ruleset.name for way in ways) for ways in in_order)
    return Listing(tuple(sorted(names, key=len)), len(found) > MAX_LISTED)


def _idle_fields(options: MatchOptions, entity_type: EntityType | None) -> Iterator[str]:
    for field in options.fields:
        if field.locator is Locator.UNDEFINED:
            yield f"No property is defined as {field.name!r}, so its rules never hold."
        elif field.locator is Locator.NAME and entity_type:
            definitions = entity_type.definitions
            names = {
                *definitions,
                *entity_type.leaves(),
                *(p for d in definitions.values() for p in d.properties),
            }
            if field.path not in names:
                yield f"{entity_type.name} has no property {field.path!r}, so its rules may never hold."
