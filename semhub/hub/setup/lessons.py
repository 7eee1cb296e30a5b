"""What a type is learned from, and the match options that learning gives it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice, pairwise, product

import polars as pl

from semhub.hub.draft import Draft
from semhub.hub.intake import Counts
from semhub.hub.loading.request import Request
from semhub.hub.loading.routes import key_properties, routes_to
from semhub.hub.loading.saved import load_as
from semhub.hub.statistics import statistics_file
from semhub.ingest.sources import files_in
from semhub.learning.frequencies import measure
from semhub.learning.learner import LABEL_SCHEMA, learn
from semhub.matching.clustering.decided import standing
from semhub.matching.learned.statistics import Statistics, write_statistics
from semhub.model.columns import Columns
from semhub.model.decisions import Decision, NotSame, Same
from semhub.model.entity_types import EntityType
from semhub.model.linking import Action
from semhub.model.match_options import MatchOptions, Placeholder
from semhub.model.progress import Progress
from semhub.paths.columns import extract, property_path
from semhub.store.reader import among

_PAIRS_OF_A_DECISION = 100


@dataclass(frozen=True, slots=True)
class Lesson:
    about: pl.DataFrame
    """The `key` and `source` of each record."""
    values: pl.DataFrame
    """Text, a column for each property that may be evidence."""
    labels: pl.DataFrame | None = None

    def extended(self, other: Lesson) -> Lesson:
        values = pl.concat([self.values, other.values], how="diagonal")
        return Lesson(pl.concat([self.about, other.about]), values, self.labels)


@dataclass(frozen=True, slots=True)
class Model:
    options: MatchOptions
    statistics: dict[str, bytes]
    """The file that the options name, if any."""
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, options: MatchOptions, statistics: Statistics, notes: tuple[str, ...] = ()) -> Model:
        assert options.learned is not None
        file = statistics_file(str(options.entity_type), statistics)
        named = replace(options, learned=replace(options.learned, statistics=file))
        return cls(named, {file: write_statistics(statistics)}, notes)


def lesson_of(draft: Draft, model: EntityType) -> Lesson:
    """The type's records, with those of the input files of any source that has none yet. Never commit the draft."""
    project, pending = draft.project, draft.records(model.name)
    records = pending.get()
    for route in routes_to(project, model.name):
        ingestion = route.ingestion
        stored = (pl.col("step") == route.mapping.name) | (pl.col("source") == ingestion.source)
        place = project.folder / ingestion.path
        if ingestion.path and place.exists() and records.frame.filter(stored).is_empty():
            files, _ = files_in(place, ingestion.format, ingestion.path)
            load_as(draft, route.loading, files, Request(model.name, None, Columns(), False, False), Counts())
    records = pending.get() if pending else records
    keys = key_properties(project, model)
    paths = [path for path in model.leaves() if path not in keys]
    found = extract(records, [property_path(model, path) for path in paths])
    values = {path: column.list.first().replace("", None) for path, column in zip(paths, found, strict=True)}
    about = records.frame.select("key", "source")
    labels = _labels(draft.log.naming(model.name, about["key"]), about["key"])
    return Lesson(about, pl.DataFrame(values or None, height=len(about)), labels)


def learned_model(entity_type: str, lesson: Lesson, former: MatchOptions, progress: Progress) -> Model:
    """Weights, keys and thresholds are learned. All else that the former options say is kept."""
    unique, sources = former.linking.unique_sources, lesson.about["source"]
    all_unique = sources.n_unique() > 1 and ("*" in unique or unique.issuperset(sources.unique()))
    learned = learn(
        _blanked(lesson.values, former.placeholders),
        unique_sources=sources if all_unique else None,
        labels=lesson.labels,
        progress=progress,
    )
    linking = former.linking if former.learned else replace(learned.options.linking, unique_sources=unique)
    hooked = [each for each in linking.thresholds if each.action in (Action.CUSTOM, Action.NONE)]
    thresholds = sorted([*learned.options.linking.thresholds, *hooked], key=lambda each: each.score)
    options = replace(
        former,
        entity_type=entity_type,
        learned=learned.options.learned,
        linking=replace(linking, thresholds=tuple(thresholds)),
        placeholders=_united([*former.placeholders, *learned.options.placeholders]),
    )
    return Model.of(options, learned.statistics, learned.notes)


def measured_again(options: MatchOptions, lesson: Lesson) -> Model | None:
    """The model with its statistics, if these are the records that it was learned from."""
    assert options.learned is not None
    fields = [field for field in options.learned.fields if field.property in lesson.values.columns]
    # The placeholders may have been found in these records, or have been known before.
    for values in (lesson.values, _blanked(lesson.values, options.placeholders)):
        found = Model.of(options, {f.name: measure(values, f).statistics for f in fields})
        if options.learned.statistics in found.statistics:
            return found
    return None


def _labels(decisions: Sequence[Decision], keys: pl.Series) -> pl.DataFrame:
    """Of two decisions on one pair, the newer."""
    pairs: dict[tuple[str, ...], bool] = {}
    for decision in standing([each for each in decisions if isinstance(each, Same | NotSame)]):
        named = (
            pairwise(decision.keys) if isinstance(decision, Same) else product(decision.keys, decision.others)
        )
        for pair in islice(named, _PAIRS_OF_A_DECISION):
            pairs[tuple(sorted(pair))] = isinstance(decision, Same)
    wanted = among("key", [key for pair in pairs for key in pair])
    rows = dict(keys.to_frame().with_row_index().filter(wanted).select("key", "index").rows())
    labels = [(rows[a], rows[b], same) for (a, b), same in pairs.items() if a in rows and b in rows]
    return pl.DataFrame(labels, LABEL_SCHEMA, orient="row")


def _blanked(values: pl.DataFrame, placeholders: Sequence[Placeholder]) -> pl.DataFrame:
    def blanked(column: pl.Series) -> pl.Series:
        own = [
            v.lower() for p in placeholders if not p.field or p.field.path == column.name for v in p.values
        ]
        return column.set(column.str.to_lowercase().is_in(own).fill_null(False), None) if own else column

    return pl.DataFrame(list(map(blanked, values))) if placeholders else values


def _united(placeholders: Sequence[Placeholder]) -> tuple[Placeholder, ...]:
    by_path: dict[str | None, Placeholder] = {}
    for each in placeholders:
        first = by_path.get(path := each.field.path if each.field else None, each)
        by_path[path] = replace(first, values=tuple(dict.fromkeys((*first.values, *each.values))))
    return tuple(by_path.values())
