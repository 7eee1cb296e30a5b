"""Keeps the match indexes of a project level with its store."""

from __future__ import annotations

import shutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from semhub.hub.mastering.decision_log import DecisionLog
from semhub.hub.mastering.pending import EVERY_STEP
from semhub.hub.statistics import absent_statistics
from semhub.model.documents import Documents
from semhub.model.errors import HookError
from semhub.model.match_options import MatchOptions
from semhub.model.progress import Progress, silent
from semhub.project.project import Project
from semhub.store.shelves import shelves_of
from semhub.store.store import Store
from semhub.store.vocabulary import escaped

if TYPE_CHECKING:
    from semhub.matching.index import IndexChange, MatchIndex

_WORTH_SAVING = 1_000  # Fewer records than this are quicker to catch up on than to save.
_WORTH_MOVING = 100_000
_NOT_COMMITTED = 2**62


@dataclass(slots=True)
class TypeIndexes:
    """An index for each matching step of one type."""

    entity_type: str
    fingerprint: str
    options: Mapping[str, MatchOptions]
    steps: Mapping[str, MatchIndex]
    unsaved: int = _WORTH_SAVING

    @classmethod
    def empty(cls, project: Project, entity_type: str) -> TypeIndexes:
        from semhub.matching.compile import compile_matcher
        from semhub.matching.index import MatchIndex

        model, options = project.models.get(entity_type), project.mastering(entity_type).matching
        for own in options.values():
            if fault := absent_statistics(project, own):
                raise fault
        steps = {
            step: MatchIndex(compile_matcher(own, model, project.resources)) for step, own in options.items()
        }
        return cls(entity_type, project.fingerprint(entity_type), options, steps)

    def update(
        self, records: Documents, removed: list[str], log: DecisionLog, progress: Progress = silent
    ) -> dict[str, IndexChange]:
        """An index holds the records of its pool, but none that is retired or that a hook fails on."""
        from semhub.hub.mastering.groups import retired_keys
        from semhub.matching.rules.pool import in_pool

        if not self.steps or not (len(records) or removed):
            return {}
        keys = records.frame["key"]
        barred = [*retired_keys(log.naming(self.entity_type, keys)), *self.failures(records)]
        self.unsaved += len(records) + len(removed)
        changes = {}
        for step, index in self.steps.items():
            inside = in_pool(self.options[step], records)
            if barred:
                inside &= ~keys.is_in(barred)
            pool = records if inside.all() else records.filter(inside)
            changes[step] = index.update(
                pool, self._probes(pool, step), [*removed, *keys.filter(~inside)], progress
            )
        return changes

    def failures(self, records: Documents) -> dict[str, HookError]:
        """The error of each record that a custom match algorithm fails on."""
        from semhub.matching.compile import hook_failures

        return {
            records.frame["key"][row]: HookError(reason)
            for index in self.steps.values()
            for row, reason in hook_failures(index.matcher, records).iter_rows()
        }

    def unmatched(self, records: Documents) -> dict[str, HookError]:
        """The error of each record that a hook fails on, alone or in a pair."""
        failures = self.failures(records)
        for step, index in self.steps.items():
            if self.options[step].hooks():
                failures |= index.failed_pairs(records.frame["key"])
        return failures

    def _probes(self, records: Documents, step: str) -> pl.Series:
        """A mark left by a step that has since been renamed counts for every step, or its clusters would part."""
        others = [name for name in self.steps if name != step and name != EVERY_STEP]
        probes = records.frame["probes"]
        if others:
            probes = probes.list.eval(pl.element().filter(~pl.element().is_in(others)))
        return probes.list.len() > 0


class Indexes:
    """Loaded or rebuilt on first use. A draft moves them ahead of the store, and drops them if it then fails."""

    def __init__(self, store: Store, folder: Path) -> None:
        self._store, self._folder = store, folder
        self._open: dict[str, TypeIndexes] = {}

    def held(self, project: Project, entity_type: str) -> TypeIndexes | None:
        found = self._open.get(entity_type)
        return found if found and found.fingerprint == project.fingerprint(entity_type) else None

    def of(
        self, project: Project, entity_type: str, log: DecisionLog, progress: Progress = silent
    ) -> TypeIndexes:
        """The caller holds the write lock."""
        found = self.held(project, entity_type) or self._caught_up(project, entity_type, log, progress)
        self._open[entity_type] = found
        return found

    def keep(self, moved: Mapping[str, TypeIndexes | None]) -> None:
        """Takes the indexes that a commit used. A type that it changed without any has none that is current."""
        self._open = {name: indexes for name, indexes in {**self._open, **moved}.items() if indexes}

    def drop(self) -> None:
        self._open.clear()

    def save(self) -> None:
        for indexes in self._open.values():
            if indexes.steps and indexes.unsaved >= _WORTH_SAVING:
                home = self._home(indexes)
                for step, index in indexes.steps.items():
                    index.save(home / escaped(step), self._store.head)
                for outdated in set(home.parent.iterdir()) - {home}:
                    shutil.rmtree(outdated, ignore_errors=True)
                indexes.unsaved = 0

    def move_to_disk(self, indexes: TypeIndexes) -> None:
        """Frees the memory of large indexes while their records are stored. They count as saved only after that."""
        from semhub.matching.index import MatchIndex

        with suppress(OSError):
            for step, index in indexes.steps.items() if indexes.unsaved >= _WORTH_MOVING else ():
                index.save(folder := self._home(indexes) / escaped(step), _NOT_COMMITTED)
                if mapped := MatchIndex.load(index.matcher, folder):
                    indexes.steps = {**indexes.steps, step: mapped[0]}

    def _home(self, indexes: TypeIndexes) -> Path:
        return self._folder / indexes.entity_type / indexes.fingerprint[:16]

    def _caught_up(
        self, project: Project, entity_type: str, log: DecisionLog, progress: Progress
    ) -> TypeIndexes:
        from semhub.matching.index import MatchIndex

        indexes, shelf = TypeIndexes.empty(project, entity_type), shelves_of(entity_type).records
        if not indexes.steps:
            return indexes
        home = self._home(indexes)
        saved = {
            step: found
            for step, index in indexes.steps.items()
            if (found := MatchIndex.load(index.matcher, home / escaped(step)))
            and found[1] <= self._store.head
        }
        changed = None
        if len(saved) == len(indexes.steps):
            indexes.steps, indexes.unsaved = {step: index for step, (index, _) in saved.items()}, 0
            changed = self._store.changed(
                shelf, min(commit for _, commit in saved.values()), self._store.head
            )
        records = Documents(self._store.rows(shelf, changed))
        indexes.update(
            records, list(set(changed) - set(records.frame["key"])) if changed else [], log, progress
        )
        return indexes
