"""The use cases of a hierarchy merge. Applying a plan is one bundle of decisions, and undoing revokes it."""

from __future__ import annotations

import json
from contextlib import suppress
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

import polars as pl

from semhub.hierarchy.problems import PlanRefusedError, Problems, StalePlanError
from semhub.hierarchy.tables import INPUTS
from semhub.hub.hierarchies import folders
from semhub.hub.hierarchies.duplicates import DuplicateCheck
from semhub.hub.hierarchies.inputs import Inputs, read_inputs, settled
from semhub.hub.hierarchies.plans import (
    APPLY,
    PLANS,
    HierarchyPlan,
    Status,
    StoredTables,
    plan_id,
    put_plan,
    require_visible_names,
)
from semhub.hub.outcome import Outcome
from semhub.model.access import Role
from semhub.model.decisions import Bundle, Relink, named_keys
from semhub.model.errors import InputError, NotFoundError

PlanReference = HierarchyPlan | Path | str
"""A plan, its folder, or its id. Text is always an id, so a request can never name a folder."""


@dataclass(frozen=True, slots=True)
class HierarchyChange:
    plan: HierarchyPlan
    outcome: Outcome
    changed: bool
    """False if the plan was already in the state that was asked for."""


class Hierarchies(DuplicateCheck):
    def plan_hierarchy(self, inputs: Inputs, out: str | PathLike[str] | None = None) -> HierarchyPlan:
        """Changes no record. The plan is kept, with or without errors, and SQL shows its tables."""
        from semhub.hierarchy.planner import plan as plan_merge
        from semhub.hub.hierarchies.survey import survey_of

        require_visible_names(self)
        with self.drafting("plan hierarchy", Role.STEWARD) as draft:
            given = read_inputs(inputs)
            survey = survey_of(draft)
            tables, notes = settled(given, survey)
            self.progress("Planning", 0, None)
            planned = plan_merge(survey.holdings(), tables, draft.project.resources)
            id_ = put_plan(draft, survey, tables, planned)
            draft.commit(atomic=True)
        plan = self.hierarchy_plan(id_)
        plan = replace(plan, tables=dict(plan.tables), notes=notes)
        if out is not None:
            with suppress(InputError, NotFoundError):
                former = self.hierarchy_plan(Path(out))
                if former.status is Status.APPLIED:
                    notes.append(f"{out} held an applied plan. Undo that one by its id, {former.id}.")
            folders.write_plan(plan, Path(out))
        return plan

    def hierarchy_plans(self) -> list[HierarchyPlan]:
        """The newest first."""
        return self._plans(self.workspace.store.rows(PLANS))

    def hierarchy_plan(self, plan: PlanReference) -> HierarchyPlan:
        id_ = (
            plan.id
            if isinstance(plan, HierarchyPlan)
            else plan
            if isinstance(plan, str)
            else folders.id_in(plan)
        )
        for found in self._plans(self.workspace.store.rows(PLANS, [id_])):
            return found
        raise NotFoundError(
            f"this hub has no plan {id_!r}",
            "`semhub hierarchy list` gives its plans. In Python, give a plan's folder as a Path.",
        )

    def apply_hierarchy(
        self, plan: PlanReference, *, delete_unmatched: bool = False, reason: str = ""
    ) -> HierarchyChange:
        """All or nothing. Records with no master are retired only with `delete_unmatched`."""
        from semhub.hierarchy.planner import plan as plan_merge
        from semhub.hub.hierarchies.decisions import decisions_for
        from semhub.hub.hierarchies.survey import survey_of

        require_visible_names(self)
        with self.drafting(APPLY, Role.STEWARD, reason=reason) as draft:
            found = self.hierarchy_plan(plan)
            if found.status is Status.APPLIED:
                return HierarchyChange(found, Outcome(self.commit), changed=False)
            if found.errors:
                raise PlanRefusedError.of(
                    "the plan has errors", "Correct them, and plan again.", found.errors
                )
            stored = StoredTables(self, found.id)
            self._check_again(found, stored, plan if isinstance(plan, Path) else None)

            survey, inputs = survey_of(draft), {name: stored.whole(name) for name in INPUTS}
            holdings = survey.holdings()
            planned = plan_merge(holdings, inputs, draft.project.resources)
            if plan_id(survey, inputs, planned) != found.id:
                problem = "STALE_PLAN: a record, a tree or a setting has changed since the plan was made"
                raise StalePlanError(problem, "Plan again.")
            if found.unmatched and not delete_unmatched:
                fix = "Pair, remap or exclude them, or consent with --delete-unmatched."
                raise PlanRefusedError.of(
                    "the plan retires records that have no master", fix, found.unmatched
                )
            decisions = decisions_for(survey, holdings, {**inputs, **planned.tables}, draft.log)
            draft.decide(decisions, reference=found.id)
            outcome = draft.commit(atomic=True)
        return HierarchyChange(self.hierarchy_plan(found), outcome, changed=True)

    def undo_hierarchy(self, plan: PlanReference, *, reason: str = "") -> HierarchyChange:
        """Restores values, parents and marked records. Refused while a later plan depends on this one."""
        with self.drafting("undo hierarchy", Role.STEWARD, reason=reason) as draft:
            found = self.hierarchy_plan(plan)
            if found.bundle is None or found.bundle.revoked:
                return HierarchyChange(found, Outcome(self.commit), changed=False)
            bundle = self.workspace.decisions.bundles[found.bundle.number]
            others = []
            for later, key in self._built_on(bundle):
                if later.action == APPLY:
                    problem = f"the later plan {later.reference} depends on this one, through {key}"
                    raise PlanRefusedError(problem, "Undo that plan first.")
                others.append(
                    f"decision {later.number} ({later.action}) on {key} came later, and still holds"
                )
            draft.revoke(bundle)
            outcome = draft.commit(atomic=True)
            outcome.warnings += others
        return HierarchyChange(self.hierarchy_plan(found), outcome, changed=True)

    def _plans(self, rows: pl.DataFrame) -> list[HierarchyPlan]:
        bundles = {
            b.reference: b for _, b in sorted(self.workspace.decisions.bundles.items()) if b.action == APPLY
        }
        listed = rows.sort("commit", descending=True).select("key", "author", "time", "content")
        return [
            HierarchyPlan(
                id_,
                author,
                time,
                json.loads(counts),
                self.visible_bundle(bundles[id_]) if id_ in bundles else None,
                StoredTables(self, id_),
                StoredTables(self, id_).trees,
            )
            for id_, author, time, counts in listed.iter_rows()
        ]

    def _check_again(self, plan: HierarchyPlan, stored: StoredTables, folder: Path | None) -> None:
        """The group check, on the instructions as the reviewer left them. What is applied is never an edit."""
        from semhub.hierarchy.scoring import check_groups

        edited = folders.edited_tables(plan, folder) if folder else {}
        instructions = edited.get("merge_instructions", stored.whole("merge_instructions"))
        problems = Problems()
        check_groups(
            stored.whole("confidence_calculated"), instructions, stored.whole("field_groups"), problems
        )
        fix = "Change the inputs instead, and plan again."
        if problems.errors:
            raise PlanRefusedError.of("the instructions split a group", fix, problems.errors)
        for name in edited:
            raise StalePlanError("STALE_PLAN: this is not what was planned", fix, f"{folder}/{name}.csv")

    def _built_on(self, bundle: Bundle) -> list[tuple[Bundle, str]]:
        """The later bundles in force that name one of its records, each with such a record."""
        own = self._records_in(bundle)
        later = (
            b
            for n, b in sorted(self.workspace.decisions.bundles.items())
            if n > bundle.number and not b.revoked
        )
        return [(other, min(shared)[1]) for other in later if (shared := own & self._records_in(other))][::-1]

    def _records_in(self, bundle: Bundle) -> set[tuple[str, str]]:
        named = {(decision.entity_type, key) for decision in bundle.decisions for key in named_keys(decision)}
        keys = {name: model.foreign_keys() for name, model in self.models.items()}
        for link in bundle.decisions:
            if isinstance(link, Relink) and (key := keys.get(link.entity_type, {}).get(link.property)):
                named.add((key.entity_type, link.target_key))
        return named
