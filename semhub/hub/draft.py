"""A write in the making: facts gather here, and `commit` masters and stores them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from datetime import datetime
from typing import TYPE_CHECKING

import polars as pl

from semhub.hub.mastering import chunks
from semhub.hub.mastering.activation import Activation, TypeState
from semhub.hub.mastering.decision_log import DecisionLog
from semhub.hub.mastering.groups import retired_keys
from semhub.hub.mastering.indexes import TypeIndexes
from semhub.hub.mastering.parts import PartMaker
from semhub.hub.mastering.pending import PendingDocuments, PendingRecords
from semhub.hub.mastering.personal_keys import former_key_parts
from semhub.hub.mastering.planner import Plan, Planner
from semhub.hub.mastering.waiting_blocks import decide_waiting
from semhub.hub.outcome import Outcome, Tally
from semhub.model.decisions import Bundle, Decision
from semhub.model.documents import Database, Documents
from semhub.model.progress import Progress
from semhub.model.records import REJECT_SCHEMA
from semhub.project.project import Project
from semhub.store.changes import Activity, Changes, Part
from semhub.store.shelves import ACTIONS, DOCUMENTS, GRAPHS, REJECTS, Shelf

if TYPE_CHECKING:
    from semhub.hub.workspace import Workspace


class Draft:
    """Reads see the store with the draft's own changes on top. Nothing is stored until `commit`."""

    def __init__(
        self, workspace: Workspace, project: Project, activity: Activity, progress: Progress
    ) -> None:
        self.workspace, self.project, self.activity, self.progress = workspace, project, activity, progress
        self.stamp = _stamp(activity.time)
        """The only spelling of the load time that may enter a document. It never counts as a change."""
        self.maker = PartMaker(project, workspace.extractor(project))
        self.outcome: Outcome | None = None
        """Of the last commit."""
        self._reset()

    def _reset(self) -> None:
        self.is_ahead = False
        """Whether planning has put records into the match indexes that the store does not have."""
        self.log = DecisionLog(parent=self.workspace.decisions)
        self._documents: dict[Database, PendingDocuments] = {}
        self._records: dict[str, PendingRecords] = {}
        self._parts: dict[tuple[Shelf, str], Part] = {}
        self._seeds: dict[str, set[str]] = defaultdict(set)
        self._rebuilding: set[str] = set()

    def documents(self, database: Database) -> PendingDocuments:
        """Plain documents: all of staging, and those of final that are not records."""
        if database not in self._documents:
            self._documents[database] = PendingDocuments(self.workspace.store, DOCUMENTS[database])
        return self._documents[database]

    def records(self, entity_type: str) -> PendingRecords:
        if entity_type not in self._records:
            self._records[entity_type] = PendingRecords(self.workspace.store, entity_type)
        return self._records[entity_type]

    @property
    def entity_types(self) -> list[str]:
        """The types that have, or have had, records."""
        pending = (name for name, records in self._records.items() if records)
        return sorted({*self.workspace.activation.types, *pending})

    def put_documents(self, database: Database, documents: Documents) -> Tally:
        return self.documents(database).put(documents, self.stamp)

    def put_records(
        self, entity_type: str, records: Documents, *, probe: bool, step: str | None = None
    ) -> Tally:
        """`step` names the mapping step that made them, and `probe` says whether they are matched at once."""
        return self.records(entity_type).upsert(records, self.stamp, step, probe)

    def master(self, entity_type: str) -> None:
        """What a merging step does: marked records become probes, and stale entities are tried again."""
        pending = self.records(entity_type)
        pending.promote_marks()
        stale = self.workspace.store.rows(pending.shelves.entities, pending.lookups.stale_ids())
        self._seeds[entity_type].update(stale["members"].explode().drop_nulls())

    def rebuild(self, entity_type: str) -> None:
        """Masters the whole type again from its facts, with a new index."""
        self._rebuilding.add(entity_type)

    def decide(
        self, decisions: Sequence[Decision], reference: str | None = None, action: str = "", reason: str = ""
    ) -> Bundle:
        activity = self.activity
        action, reason = action or activity.action, reason or activity.reason
        bundle = Bundle(
            self.log.next_number, action, activity.author, activity.time, reason, tuple(decisions), reference
        )
        return self._log(bundle)

    def revoke(self, bundle: Bundle) -> Bundle:
        return self._log(replace(bundle, revoked=True))

    def _log(self, bundle: Bundle) -> Bundle:
        self.log.put(bundle)
        for decision in bundle.decisions:
            if keys := retired_keys([decision]):
                # So that they leave or rejoin the match index.
                self.records(decision.entity_type).touch(keys)
        return bundle

    def put_rejects(self, scope: str, rejects: pl.DataFrame) -> None:
        """Replaces all that this file or step set aside before."""
        content = rejects.select(REJECT_SCHEMA.names()).write_ndjson() if rejects.height else None
        self.put_row(REJECTS, scope, content)

    def put_graph(self, name: str, triples: Sequence[str] | None) -> None:
        """Replaces or, with None, removes a graph of reference triples, given as N-Triples with no final dots."""
        self.put_row(GRAPHS, name, None if triples is None else "\n".join(sorted(set(triples))))

    def put_row(self, shelf: Shelf, key: str, content: str | None, **columns: object) -> None:
        """Writes a row of a shelf that mastering does not read. No content removes it."""
        self._parts.pop((shelf, key), None)
        if content == self.workspace.store.content(shelf, key) and not columns:
            return
        if content is None:
            rows, removed = shelf.rows(), [key]
        else:
            rows, removed = shelf.rows(pl.DataFrame([{"key": key, "content": content, **columns}])), []
        part = self.maker.graphs(rows, removed) if shelf is GRAPHS else Part(shelf, rows, removed)
        self._parts[shelf, key] = part

    def put_part(self, part: Part) -> None:
        self._parts[part.shelf, f"\n{len(self._parts)}"] = part

    def plan(self, *, rewrite: bool = False) -> Plan:
        """What committing would do. It moves the match indexes on, unless the types concerned are rebuilt."""
        return self._planner().plan(self._seeds, self._rebuilding, rewrite)

    def _planner(self) -> Planner:
        workspace = self.workspace
        for shelf in (*self._documents.values(), *self._records.values()):
            shelf.drop_reverted()
        for name, pending in self._records.items():
            if pending:
                self.log.lapse(name, pending.edited_keys())
                self._seeds.setdefault(name, set())
        for name, keys in self.log.touched().items():
            self._seeds[name].update(keys)

        def indexes_of(name: str) -> TypeIndexes:
            return workspace.indexes.of(self.project, name, workspace.decisions, self.progress)

        self.is_ahead = any(self._records.values())
        return Planner(
            self.project,
            workspace.activation,
            self.log,
            self.records,
            indexes_of,
            workspace.store.issued_ids,
            self.progress,
        )

    def commit(self, *, atomic: bool = False) -> Outcome:
        """Stores the draft, which may then gather more. A large one takes several commits, unless `atomic`."""
        workspace, store = self.workspace, self.workspace.store
        try:
            self._retemplate()
            decide_waiting(self)
            if not atomic and chunks.weight(self._documents) > chunks.UPDATE_ROWS:
                # Nothing is derived from plain documents, so they go first and free their memory for mastering.
                sized = chunks.of_documents(self._documents, self.maker)
                total = sum(map(len, self._documents.values()))
                store.commit(self.activity, self._counted(sized, "documents", total))
                self._documents.clear()
            planner = replace(self._planner(), set_aside=workspace.indexes.move_to_disk)
            plan = planner.plan(self._seeds, self._rebuilding)
            states = {**workspace.activation.types, **{name: part.state for name, part in plan.types.items()}}
            activation = Activation(self.project.files, states)
            # A huge decision would take gigabytes as one write. It is stored first and its entities after it, with
            # readers kept out meanwhile; if that is cut short, opening the hub completes it.
            in_steps = atomic and chunks.size(plan) > chunks.BULK_ROWS and not self._edits_records()
            with store.gate.writing() if in_steps else nullcontext():
                store.commit(self.activity, self._changes(plan, activation, atomic and not in_steps))
        except BaseException:
            workspace.forget()
            raise
        workspace.committed(activation, self.log, {name: part.indexes for name, part in plan.types.items()})
        self._reset()
        workspace.changed_entities += plan.outcome.events.height
        self.outcome, plan.outcome.commit = plan.outcome, store.head
        return plan.outcome

    def _edits_records(self) -> bool:
        return any(own.removed or own.written.frame["edited"].any() for own in self._records.values())

    def _retemplate(self) -> None:
        """Plain documents give other triples under other templates."""
        if self.workspace.activation.templates_differ(self.project):
            final = self.documents(Database.FINAL)
            final.touch(final.get().frame["key"])

    def _changes(self, plan: Plan, activation: Activation, atomic: bool) -> Iterator[Changes]:
        active, maker = self.workspace.activation, self.maker
        first = [
            self.log.part(),
            *former_key_parts(self.workspace.store, self.project.models, self._records),
            *(Part(ACTIONS, rows) for part in plan.types.values() for rows in part.actions),
        ]
        first += (maker.documents(db, own.written, list(own.removed)) for db, own in self._documents.items())
        last = [
            *self._parts.values(),
            *(Part(p.shelves.tombstones, p.tombstones) for p in self._records.values()),
        ]
        if atomic or (total := chunks.size(plan)) <= chunks.UPDATE_ROWS:
            changes = chunks.whole(plan, maker)
            if parts := list(filter(None, [*first, *changes.parts, *last, *active.parts_to(activation)])):
                yield replace(changes, parts=parts)
            return

        # Between these commits a type is consistent, but not yet what its facts give. A crash leaves it marked so.
        halves = {name: _unsettled(part.state, active.types.get(name)) for name, part in plan.types.items()}
        unsettled = Activation(activation.files, {**activation.types, **halves})
        if not self._edits_records():
            first, last = first + last, []
        yield Changes(first + active.parts_to(unsettled), issued_ids=plan.issued_ids)
        yield from self._counted(chunks.chunked(plan, maker), "records and entities", total)
        yield Changes(last + unsettled.parts_to(activation))

    def _counted(self, sized: Iterator[tuple[int, Changes]], what: str, total: int) -> Iterator[Changes]:
        done = 0
        for rows, changes in sized:
            self.progress(f"Storing {what}", done, total)
            done += rows
            yield changes
            del changes  # Or it would stay while the next is built.


def _stamp(time: datetime) -> str:
    """The last digit is odd because XPath drops trailing zeros, which would be a second spelling."""
    return time.replace(microsecond=time.microsecond | 1).isoformat().replace("+00:00", "Z")


def _unsettled(state: TypeState, before: TypeState | None) -> TypeState:
    return TypeState(None, state.shape if not before or before.shape == state.shape else None, state.mastered)
