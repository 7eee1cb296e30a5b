"""Works out what a draft's facts do to the entities. A full run and a one-record upsert both come through here."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field

import polars as pl

from semhub.hub.mastering import reports
from semhub.hub.mastering.actions import due_actions
from semhub.hub.mastering.activation import Activation, TypeState
from semhub.hub.mastering.decision_log import DecisionLog
from semhub.hub.mastering.foreign_keys import Targets, linked, referrers
from semhub.hub.mastering.golden import Rebuilt, merger_for, rebuild
from semhub.hub.mastering.groups import outside, regroup
from semhub.hub.mastering.indexes import TypeIndexes
from semhub.hub.mastering.pending import PendingRecords
from semhub.hub.mastering.revision import Revision, events, revise
from semhub.hub.mastering.tasks import Tasks, review_tasks
from semhub.hub.outcome import Outcome
from semhub.merging.merger import Merger
from semhub.model.documents import Documents
from semhub.model.entity_types import UNTYPED
from semhub.model.errors import ConfigError
from semhub.model.merge_options import MergeOptions
from semhub.model.progress import Progress
from semhub.project.project import Project


@dataclass(slots=True)
class TypePlan:
    pending: PendingRecords
    state: TypeState
    records: Documents
    """The record rows to write."""
    rewrite: bool
    indexes: TypeIndexes | None = None
    rebuilt: list[Rebuilt] = field(default_factory=list)
    revisions: list[Revision] = field(default_factory=list)
    tasks: Tasks | None = None
    actions: list[pl.DataFrame] = field(default_factory=list)
    history: pl.DataFrame = field(default_factory=pl.DataFrame)
    """Former versions to write again, since their triples may differ."""
    removed: pl.Series = field(init=False)
    """The keys of the records that go, in one order."""

    def __post_init__(self) -> None:
        self.removed = pl.Series(list(self.pending.removed), dtype=pl.String)


@dataclass(frozen=True, slots=True)
class Plan:
    types: Mapping[str, TypePlan]
    issued_ids: int
    outcome: Outcome


@dataclass(slots=True)
class Planner:
    project: Project
    activation: Activation
    log: DecisionLog
    records_of: Callable[[str], PendingRecords]
    indexes_of: Callable[[str], TypeIndexes]
    """Indexes that are level with the store. Planning moves them on."""
    issued_ids: int
    progress: Progress
    follows_referrers: bool = True
    """A preview of one entity can do without them."""
    set_aside: Callable[[TypeIndexes], None] = lambda _: None
    """Called on indexes once their groups are clustered, so that merging can have their memory."""
    outcome: Outcome = field(default_factory=Outcome)

    def plan(
        self, seeds: Mapping[str, Collection[str]], rebuilding: Collection[str], rewrite: bool = False
    ) -> Plan:
        """`seeds` has every type with pending records, and any other keys whose groups must be recomputed."""
        plans = {}
        for name in sorted({*seeds, *self.activation.types}):
            if plan := self._start(name, seeds.get(name, ()), name in rebuilding, rewrite):
                plans[name] = plan
        targets = {
            name: Targets(model, self.records_of(name), list(plans[name].rebuilt) if name in plans else [])
            for name, model in self.project.models.items()
        }
        if self.follows_referrers:
            self._follow_referrers(plans, targets)
        for name, plan in plans.items():
            plan.rebuilt = [linked(part, self.project.models, targets) for part in plan.rebuilt]
            plan.revisions = [revise(part, plan.rewrite) for part in plan.rebuilt]
            plan.tasks = review_tasks(plan.pending, plan.rebuilt)
            self._report(name, plan, plan.tasks)
        self._report_shared_keys(plans, targets)
        return Plan(plans, self.issued_ids, self.outcome)

    def _start(self, name: str, seeds: Collection[str], rebuilding: bool, rewrite: bool) -> TypePlan | None:
        pending, stored = self.records_of(name), self.activation.types.get(name)
        if name not in self.project.models and name != UNTYPED:
            if pending or pending.store.holds(pending.shelf.predicate):
                raise ConfigError(
                    f"the hub holds records of {name}, which has no model",
                    "Put the model back. To drop the type, delete its records first.",
                    self.project.folder / "entities" / f"{name}.entity.json",
                )
            return None
        mastered = (
            bool(stored and stored.mastered) or name in self.log.touched() or _has_probes(pending.written)
        )
        state = TypeState.of(self.project, name, mastered)
        everything = rebuilding or state != stored
        if not (everything or pending or seeds):
            return None

        rewrite = rewrite or bool(stored and stored.shape != state.shape)
        records = pending.get() if everything else pending.written
        plan = TypePlan(pending, state, records if rewrite else pending.written, rewrite)
        if rewrite:
            plan.history = pending.store.rows(pending.shelves.revisions)
        removed = list(pending.removed)
        touched = [records.frame["key"], pl.Series("key", [*removed, *seeds], pl.String)]
        if mastered:
            plan.indexes = TypeIndexes.empty(self.project, name) if everything else self.indexes_of(name)
            for step, change in plan.indexes.update(records, removed, self.log, self.progress).items():
                touched.append(change.touched.alias("key"))
                options = self.project.mastering(name).matching[step]
                plan.actions += due_actions(name, step, options.linking, change.new_links)
                self.outcome.comparisons += change.comparisons
                self.outcome.warnings += reports.of_matching(name, change)
                if len(records) and not len(plan.indexes.steps[step]):
                    self.outcome.warnings.append(reports.of_empty_pool(name, step))
        self._rebuild(plan, pl.concat(touched))
        return plan

    def _rebuild(self, plan: TypePlan, seeds: pl.Series) -> None:
        name = plan.pending.entity_type
        self.progress(f"Clustering {name}", 0, None)
        groups = regroup(
            plan.pending, list(plan.indexes.steps.values()) if plan.indexes else [], self.log, seeds
        )
        self.progress(f"Merging {name}", 0, None)
        if plan.indexes:
            self.set_aside(plan.indexes)
        model = self.project.models.get(name)
        if plan.state.mastered:
            merger = merger_for(self.project, name)
        else:
            merger = Merger(MergeOptions(), model, self.project.resources)
        unmatched = plan.indexes.unmatched(groups.records) if plan.indexes else {}
        rebuilt = rebuild(
            name, groups, merger, list(model.foreign_keys()) if model else [], self.issued_ids, unmatched
        )
        self.issued_ids = rebuilt.identities.issued
        plan.rebuilt.append(rebuilt)

    def _follow_referrers(self, plans: dict[str, TypePlan], targets: Mapping[str, Targets]) -> None:
        """A referrer keeps its own key and members, so it has no referrers to follow in turn."""
        for name, model in self.project.models.items():
            pending, plan = self.records_of(name), plans.get(name)
            seeds = referrers(model, pending, targets, self.log)
            if plan and len(seeds):
                seeds = outside(seeds, [part.groups for part in plan.rebuilt])
            if len(seeds):
                if plan is None:
                    state = self.activation.types[name]
                    indexes = self.indexes_of(name) if state.mastered else None
                    plan = plans[name] = TypePlan(pending, state, pending.written, False, indexes)
                self._rebuild(plan, seeds)

    def _report_shared_keys(self, plans: Mapping[str, TypePlan], targets: Mapping[str, Targets]) -> None:
        for name, model in self.project.models.items():
            links = (
                [part.links for part in plans[name].rebuilt if part.links is not None]
                if name in plans
                else []
            )
            for path, foreign_key in model.foreign_keys().items():
                target = targets.get(foreign_key.entity_type)
                if target and (links or target.rebuilt):
                    referred = [
                        pl.Series(dtype=pl.String),
                        *(own.filter(property=path)["value"] for own in links),
                    ]
                    shared = target.shared(foreign_key.join_property, pl.concat(referred))
                    self.outcome.warnings += reports.of_shared_keys(name, path, foreign_key, shared)

    def _report(self, name: str, plan: TypePlan, tasks: Tasks) -> None:
        outcome = self.outcome
        outcome.events = pl.concat(
            [outcome.events, *(events(name, revision.rows) for revision in plan.revisions)]
        )
        outcome.reviews_opened += int(tasks.rows["fresh"].sum())
        outcome.reviews_closed += len(tasks.closed)
        for part in plan.rebuilt:
            outcome.warnings += reports.of_links(part)
            outcome.failures += reports.of_failures(part)


def _has_probes(records: Documents) -> bool:
    return bool(records.frame["probes"].list.len().max())
