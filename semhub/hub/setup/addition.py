"""Works out all the files that adding some sources to a type would write."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from semhub.hub.configuration.options import MATCHING, MERGING
from semhub.hub.dedupe.inputs import records_of
from semhub.hub.loading.routes import routes_to
from semhub.hub.setup.design import Design
from semhub.hub.setup.given_options import given_model
from semhub.hub.setup.lessons import Lesson, Model, learned_model
from semhub.hub.setup.references import reference_to
from semhub.hub.setup.sources import Source
from semhub.hub.setup.writing import Writer
from semhub.learning.alignment.aligner import align
from semhub.matching.learned.cleaning import clean
from semhub.model.errors import InputError, suggest
from semhub.model.linking import Linking
from semhub.model.match_options import MatchOptions
from semhub.model.merge_options import trusting
from semhub.model.progress import Progress
from semhub.project.project import Project
from semhub.project.source_queries import parse_query


@dataclass(frozen=True, slots=True)
class Wishes:
    references: Mapping[str, str]
    corrections: Mapping[str, str]
    match: bool
    match_options: Path | None
    trust: Sequence[str]


class Addition:
    def __init__(
        self,
        project: Project,
        entity_type: str,
        sources: Sequence[Source],
        lesson_of: Callable[[str], Lesson],
        progress: Progress,
    ) -> None:
        self._project, self._type, self._sources = project, entity_type, sources
        self._lesson_of, self._progress = lesson_of, progress
        self._earlier = [route.ingestion.source for route in routes_to(project, entity_type)]
        if known := next((source.name for source in sources if source.name in self._earlier), None):
            fix = (
                f"Update it with `semhub load FILE --as {known}`, or give this source another name with --as."
            )
            raise InputError(f"{entity_type} has a source {known} already", fix)
        self.design = Design(entity_type, sources, project.models.get(entity_type))
        self.writer = Writer(project, entity_type)
        self.notes = [note for source in sources for note in source.notes()]
        self.statistics: dict[str, bytes] = {}
        self.others = {source.path: source.content for source in sources if source.content}
        """The files that are not configuration."""

    def work_out(self, wishes: Wishes) -> None:
        design, writer = self.design, self.writer
        design.add_ids()
        tables = self._without_references(wishes.references)
        stored = self._lesson_of(self._type) if design.former else None
        known = [name for name in stored.values.columns if name in design.all_properties] if stored else []
        alignment = align(
            [(source.name, table) for source, table in zip(self._sources, tables, strict=True)],
            wishes.corrections,
            stored.values[known] if stored and known else None,
            self._sources[0].columns.date_order,
        )
        names = design.add_aligned(alignment, known)
        records = records_of([source.rows for source in self._sources], alignment.apply(tables).rename(names))
        fresh = Lesson(records.about.select("key", "source"), records.values)
        lesson = stored.extended(fresh) if stored else fresh
        models = self._models(wishes, lesson, names)
        design.give_datatypes(list(names.values()), lambda *change: self._reads_alike(models, *change))

        writer.put_properties(self._type, design.properties)
        for source in self._sources:
            writer.put_source(source, design)
        for step, model in models.items():
            writer.replace_options(MATCHING, self._with_respelt_placeholders(model.options), step)
            self.statistics |= model.statistics
            self.notes += model.notes
        self._put_trust(wishes.trust, lesson, bool(models))
        self.notes += [*design.notes, *self._narrow_steps()]

    def _narrow_steps(self) -> Iterator[str]:
        for step in self._project.steps.values():
            if step.kind.matches and step.entity_type == self._type:
                query = parse_query(step.source_query, step.file)
                if query and query.collections and self._type not in query.collections:
                    yield f"{step.file} does not select the new records: add {self._type!r} to its sourceQuery."

    def _without_references(self, written: Mapping[str, str]) -> list[pl.DataFrame]:
        tables = {source.name: source.values for source in self._sources}
        for column, target in written.items():
            reference = self.design.reference_to_itself(column, target) or reference_to(
                self.writer.editor.project, column, target, lambda t: set(self._lesson_of(t).about["source"])
            )
            if reference.lacking:
                self.writer.put_join_property(reference)
            for source, header in self.design.add_reference(reference):
                tables[source] = tables[source].drop([header], strict=False)
        return list(tables.values())

    def _models(self, wishes: Wishes, lesson: Lesson, names: Mapping[str, str]) -> dict[str | None, Model]:
        """The options that change, by matching step. Under None are those of a type that has no such step."""
        steps = self._project.mastering(self._type).matching
        if not wishes.match and (steps or wishes.match_options):
            raise InputError(f"{self._type} has match options, so it is matched", "Leave out --no-match.")
        if wishes.match_options:
            if steps:
                raise InputError(f"{self._type} has match options already", "Edit those, and add the source.")
            headers = {
                f.columns[0]: name
                for own in self.design.feeds.values()
                for name, f in own.items()
                if not f.part
            }
            model, needed = given_model(wishes.match_options, self._type, {**headers, **names})
            self.others |= needed
            return {None: replace(model, options=self._with_unique_sources(model.options, lesson))}
        if wishes.match and not self.design.former:
            blank = self._with_unique_sources(MatchOptions(Linking(())), lesson)
            return {None: learned_model(self._type, lesson, blank, self._progress)}
        models: dict[str | None, Model] = {}
        for step, former in steps.items():
            options = self._with_unique_sources(former, lesson)
            if options.learned:
                models[step] = learned_model(self._type, lesson, options, self._progress)
                self.notes.append(f"{self._type} was learned again, from {len(lesson.about):,} records.")
            elif options != former:
                models[step] = Model(options, {})
        return models

    def _with_unique_sources(self, options: MatchOptions, lesson: Lesson) -> MatchOptions:
        """What was declared of the earlier sources says nothing of these."""
        own = {name for source in self._sources for name in source.rows.source.unique()}
        unique, is_declared = options.linking.unique_sources, self._sources[0].columns.unique_per_source
        if not self.design.former:
            unique = frozenset("*") if is_declared else unique
        elif "*" in unique and not is_declared:
            unique = frozenset({*self._earlier, *lesson.about["source"].unique()} - own)
        elif "*" not in unique and is_declared:
            unique |= own
        return replace(options, linking=replace(options.linking, unique_sources=unique))

    def _reads_alike(
        self, models: Mapping[str | None, Model], name: str, sent: pl.Series, read: pl.Series
    ) -> bool:
        """A datatype must not change what was learned from: `yes` would become `true`."""
        fields = [f for m in models.values() if m.options.learned for f in m.options.learned.fields]
        if any(own[name].dates for own in self.design.feeds.values() if name in own):
            return True
        return all(clean(sent, f).equals(clean(read, f)) for f in fields if f.property == name)

    def _with_respelt_placeholders(self, options: MatchOptions) -> MatchOptions:
        placeholders = tuple(
            replace(
                each,
                values=tuple(
                    dict.fromkeys([*each.values, *self.design.respelt(each.field.path, each.values)])
                ),
            )
            if each.field
            else each
            for each in options.placeholders
        )
        return replace(options, placeholders=placeholders)

    def _put_trust(self, trust: Sequence[str], lesson: Lesson, is_matched: bool) -> None:
        known = {*self._earlier, *lesson.about["source"].unique()} if trust else set()
        for name in trust:
            if name not in known:
                raise InputError(f"there is no source {name!r} to trust", suggest(name, known))
        mastering = self._project.mastering(self._type)
        options = trusting(self.writer.editor.project.models[self._type], trust)
        if not mastering.merging_step and (trust or is_matched):
            self.writer.put_options(MERGING, options)
        elif trust:
            former, name = (
                mastering.merging,
                mastering.merging.default_strategy or str(options.default_strategy),
            )
            default = replace(
                former.strategies.get(name, options.default), source_weights=options.default.source_weights
            )
            strategies = {**former.strategies, name: default}
            self.writer.replace_options(
                MERGING, replace(former, strategies=strategies, default_strategy=name)
            )
