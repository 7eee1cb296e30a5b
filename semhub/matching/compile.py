"""From match options to the matcher that they describe."""

import polars as pl

from semhub.matching.matcher import Matcher
from semhub.matching.rules.matcher import FAILURE_SCHEMA, RuleMatcher
from semhub.model.documents import Documents
from semhub.model.entity_types import EntityType
from semhub.model.hooks import Resources
from semhub.model.match_options import MatchOptions


def compile_matcher(options: MatchOptions, entity_type: EntityType | None, resources: Resources) -> Matcher:
    """A missing hook, thesaurus or exclusion list is a `ConfigError`."""
    if options.learned:
        from semhub.matching.learned.matcher import LearnedMatcher

        return LearnedMatcher(options, entity_type, resources)
    return RuleMatcher(options, entity_type, resources)


def hook_failures(matcher: Matcher, records: Documents) -> pl.DataFrame:
    """The `row` and `reason` of each record on which a hook fails, to set it aside."""
    if isinstance(matcher, RuleMatcher):
        return matcher.failures(records)
    return pl.DataFrame(schema=FAILURE_SCHEMA)
