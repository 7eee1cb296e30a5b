"""Plans that merge two trees of related entities."""

from datetime import datetime
from typing import Annotated

import strawberry

from semhub.hub.browsing.selections import check_page_size
from semhub.hub.hierarchies import merges, plans
from semhub.model.errors import InputError, NotFoundError, suggest
from semhub.server.graphql.context import Info
from semhub.server.graphql.declaring import Id, Json, Reason, about, copied, json_object, meaning
from semhub.server.graphql.feed import Outcome, outcome_of


@strawberry.type
class PlanProblem:
    """Something that a plan found wrong or doubtful."""

    code: str
    id: str | None
    message: str


@strawberry.type
class HierarchyPlan:
    """What folding some trees into others would do."""

    id: Id
    status: str = about("blocked, planned, applied or undone.")
    author: str
    time: datetime
    counts: Json = about("The number of rows in each table.")
    plan: strawberry.Private[plans.HierarchyPlan]

    @strawberry.field
    def summary(self) -> str:
        """The plan in words."""
        return str(self.plan)

    @strawberry.field
    def errors(self) -> list[PlanProblem]:
        """Any one of them blocks the plan."""
        return [copied(PlanProblem, problem) for problem in self.plan.errors]

    @strawberry.field
    def warnings(self) -> list[PlanProblem]:
        """They block nothing."""
        return [copied(PlanProblem, problem) for problem in self.plan.warnings]

    @strawberry.field
    def table(self, name: str, first: int = 100, offset: int = 0) -> Json:
        """Rows of one of the plan's input or output tables, as objects."""
        check_page_size(first, offset)
        if name not in self.plan.tables:
            raise NotFoundError(f"a plan has no table {name!r}", suggest(name, self.plan.tables))
        return self.plan.tables[name].slice(offset, first).to_dicts()


@strawberry.type
class HierarchyResult:
    """What applying or undoing a plan did."""

    plan: HierarchyPlan
    changed: bool = about("False if it had been done already.")
    outcome: Outcome


@strawberry.type
class DuplicateCheck:
    """Proposed inputs of a plan, each a list of rows."""

    top_level_matches: Json
    duplicate_keys: Json


def _plan(plan: plans.HierarchyPlan) -> HierarchyPlan:
    return copied(HierarchyPlan, plan, counts=dict(plan.counts), plan=plan)


def _result(change: merges.HierarchyChange) -> HierarchyResult:
    return copied(HierarchyResult, change, plan=_plan(change.plan), outcome=outcome_of(change.outcome))


def _lists(value: object, name: str, member: type) -> Json:
    """A string in place of a list would be taken for a path on the server."""
    for key, members in json_object(value, name).items():
        if not isinstance(members, list) or not all(isinstance(each, member) for each in members):
            kind = "objects" if member is dict else "strings"
            raise InputError(f"{key} in {name} is not a list of {kind}", "Write it as one.")
    return value


@strawberry.type
class HierarchyQueries:
    @strawberry.field
    def hierarchy_plans(self, info: Info) -> list[HierarchyPlan]:
        """All plans, the newest first."""
        return list(map(_plan, info.context.hub.hierarchy_plans()))

    @strawberry.field
    def hierarchy_plan(self, info: Info, id: Id) -> HierarchyPlan | None:
        """One plan."""
        return _plan(info.context.hub.hierarchy_plan(id))

    @strawberry.field
    def check_duplicates(
        self,
        info: Info,
        keys: Annotated[
            Json | None, meaning('Such as {"Account": ["tax", "first+last"]}. By default, the match options.')
        ] = None,
        trust: Annotated[list[str] | None, meaning("Sources, the one whose records are kept first.")] = None,
    ) -> DuplicateCheck:
        """Proposes the roots and the children that a hierarchy plan should pair. Needs a steward."""
        found = info.context.hub.check_duplicates(keys=keys and _lists(keys, "keys", str), trust=trust or ())
        return DuplicateCheck(
            top_level_matches=found.top_level_matches.to_dicts(),
            duplicate_keys=found.duplicate_keys.to_dicts(),
        )


@strawberry.type
class HierarchyMutations:
    @strawberry.mutation
    def plan_hierarchy(
        self,
        info: Info,
        tables: Annotated[Json, meaning("The rows of each input table, such as top_level_matches, by name.")],
    ) -> HierarchyPlan:
        """Makes and keeps a plan. No entity changes. Needs a steward."""
        return _plan(info.context.hub.plan_hierarchy(_lists(tables, "tables", dict)))

    @strawberry.mutation
    def apply_hierarchy(
        self,
        info: Info,
        id: Id,
        delete_unmatched: Annotated[bool, meaning("Consents to the plan's UNMATCHED_DELETE.")] = False,
        reason: Reason = "",
    ) -> HierarchyResult:
        """Applies a plan as one decision, unless it is blocked or stale. Needs a steward."""
        return _result(info.context.hub.apply_hierarchy(id, delete_unmatched=delete_unmatched, reason=reason))

    @strawberry.mutation
    def undo_hierarchy(self, info: Info, id: Id, reason: Reason = "") -> HierarchyResult:
        """Revokes an applied plan. Needs a steward."""
        return _result(info.context.hub.undo_hierarchy(id, reason=reason))
