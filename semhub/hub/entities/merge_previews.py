"""What some entities would be as one, as the planner works it out. Nothing is written."""

from __future__ import annotations

from contextlib import nullcontext
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache, partial

import polars as pl

from semhub.hub.entities.entities import Entity, entities_in
from semhub.hub.mastering.activation import Activation, TypeState
from semhub.hub.mastering.decision_log import DecisionLog
from semhub.hub.mastering.indexes import TypeIndexes
from semhub.hub.mastering.pending import PendingRecords
from semhub.hub.references import locate_together
from semhub.hub.session import Session
from semhub.hub.stewardship.decisions import same_of
from semhub.model.decisions import Bundle
from semhub.model.progress import silent


class MergePreviews(Session):
    def merge_preview(self, *ids: str, entity_type: str | None = None, wait: bool = True) -> Entity:
        """The entity that `merge` would give.

        Unless it may `wait` for a running write, it then leaves out any third record that the merge would draw in.
        """
        from semhub.hub.mastering.planner import Planner

        workspace = self.workspace
        with workspace.exclusive() if wait else nullcontext(), self.running_hooks():
            same = same_of(locate_together(workspace, ids, entity_type))
            name, project, store = same.entity_type, workspace.active, workspace.store
            log = DecisionLog(parent=workspace.decisions)
            log.put(Bundle(log.next_number, "merge", self.principal.name, datetime.now(UTC), "", (same,)))
            # As if every type were up to date, so that none is mastered whole.
            states = {each: TypeState.of(project, each, each == name) for each in workspace.activation.types}
            indexes = self._level_indexes(name)
            with store.gate.reading():
                planner = Planner(
                    project,
                    Activation(project.files, states),
                    log,
                    cache(partial(PendingRecords, store)),
                    lambda _: indexes,
                    store.issued_ids,
                    silent,
                    follows_referrers=False,
                )
                plan = planner.plan({name: same.keys}, ()).types[name]
            for error in plan.rebuilt[0].failures.values():
                raise error
        changed, stored = (
            plan.revisions[0].rows.with_columns(commit=self.commit),
            plan.rebuilt[0].groups.stored,
        )
        holding = pl.col("members").list.contains(same.keys[0])
        rows = merged if (merged := changed.filter(holding)).height else stored.filter(holding)
        return next(entities_in(self, name, rows))

    def _level_indexes(self, entity_type: str) -> TypeIndexes:
        """A copy that no write moves on. It is empty while another's write may have moved them ahead of the store."""
        from semhub.matching.index import MatchIndex

        workspace = self.workspace
        own = workspace.match_indexes(entity_type)
        steps = {step: MatchIndex(index.matcher, index.snapshot) for step, index in own.steps.items()}
        return replace(own, steps=steps if workspace.is_writing or not workspace.has_writer() else {})
