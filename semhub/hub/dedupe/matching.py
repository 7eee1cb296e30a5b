"""The matcher that `dedupe` runs: learned from the records, or compiled from the user's options."""

from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from semhub.hub.dedupe.inputs import Records
from semhub.learning.learner import STATISTICS_FILE, Learned, learn
from semhub.matching.learned.matcher import LearnedMatcher
from semhub.matching.learned.statistics import write_statistics
from semhub.matching.links import normalise
from semhub.matching.matcher import Matcher
from semhub.model.documents import Documents
from semhub.model.entity_types import UNTYPED, Definition, EntityType, Property
from semhub.model.errors import ConfigError, InputError, NotFoundError
from semhub.model.match_options import Locator, MatchOptions
from semhub.model.progress import Progress
from semhub.project.resources import ProjectResources


@dataclass(frozen=True, slots=True)
class Matching:
    options: MatchOptions
    matcher: Matcher
    features: pl.DataFrame
    notes: tuple[str, ...]
    learned: Learned | None = None
    given_statistics: bytes | None = None

    @property
    def statistics(self) -> bytes | None:
        return write_statistics(self.learned.statistics) if self.learned else self.given_statistics


def learned_matching(records: Records, unique_per_source: bool, progress: Progress) -> Matching:
    sources = records.about["source"] if unique_per_source else None
    learned = learn(records.evidence, unique_sources=sources, progress=progress)
    matcher = LearnedMatcher(learned.options, None, ProjectResources(Path()))
    return Matching(learned.options, matcher, learned.features, learned.notes, learned)


def given_matching(records: Records, unique_per_source: bool, file: Path) -> Matching:
    from semhub.matching.compile import compile_matcher
    from semhub.paths.envelopes import envelopes
    from semhub.project.match_options.reader import read_match_options

    options, resources = read_match_options(options_text(file), {}, file), resources_beside(file)
    if unique_per_source:
        options = replace(options, linking=replace(options.linking, unique_sources=frozenset("*")))
    name = options.entity_type or UNTYPED
    definition = Definition(name, {column: Property(column) for column in records.values.columns})
    entity_type = EntityType(name, {name: definition})
    try:
        for field in options.fields:
            if field.locator is Locator.NAME:
                entity_type.chain(field.path)
        matcher = compile_matcher(options, entity_type, resources)
    except (ConfigError, NotFoundError) as fault:
        raise ConfigError(fault.problem, fault.fix, fault.file or file, fault.place) from fault
    content, flat = envelopes(entity_type, records.evidence, "{}")
    documents = Documents.from_columns(records.about.with_columns(uri="key", content=content), flat)
    matching = Matching(options, matcher, normalise(matcher, documents), ())
    if not options.learned or not options.learned.statistics:
        return matching
    if (statistics := resources.read(options.learned.statistics)) is None:
        note = f"{options.learned.statistics} is not beside {file}, so rare and common values count alike."
        return replace(matching, notes=(note,))
    moved = replace(options, learned=replace(options.learned, statistics=STATISTICS_FILE))
    return replace(matching, options=moved, given_statistics=statistics)


def options_text(file: Path) -> bytes:
    try:
        return file.read_bytes()
    except OSError as error:
        raise InputError(f"it cannot be read: {error.strerror}", "Check the path.", file) from error


def resources_beside(file: Path) -> ProjectResources:
    """Hooks are in `modules/` beside the options or, for options that are in a project's folder, one level up."""
    beside = file.resolve().parent
    in_project = beside.name in ("match-options", "merge-options")
    return ProjectResources(beside.parent if in_project else beside, beside)
