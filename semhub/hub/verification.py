"""Masters everything again, to compare the result with the store or to write it there."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import polars as pl

from semhub.hub.entities.history import events_of
from semhub.hub.mastering import chunks
from semhub.hub.outcome import Outcome
from semhub.hub.session import Session
from semhub.model.access import Role
from semhub.store.audit import disagreements
from semhub.store.shelves import EVENT_SCHEMA

if TYPE_CHECKING:
    from semhub.hub.draft import Draft
    from semhub.hub.mastering.planner import TypePlan


class Verification(Session):
    def verify(self) -> list[str]:
        """Each kind of problem found. None means that the store is sound. Nothing is written."""
        workspace = self.workspace
        with self.drafting("verify", Role.DEVELOPER, project=workspace.active) as draft:
            workspace.store.copies.clear()  # It is the store that is checked.
            for name in draft.entity_types:
                draft.rebuild(name)
            plan = draft.plan(rewrite=True)
            feed = [events_of(workspace.store, number) for number in range(1, self.commit + 1)]
            replayed = pl.concat([pl.DataFrame(schema=EVENT_SCHEMA), *feed]).unique("entity_id", keep="last")
            problems = [
                p for name, part in plan.types.items() for p in _problems(draft, name, part, replayed)
            ]
            if not problems and plan.types:
                subjects, done, total = [], 0, chunks.size(plan)
                for rows, changes in chunks.chunked(plan, draft.maker):
                    self.progress("Checking triples", done := done + rows, total)
                    subjects += [
                        subject for part in changes.parts for subject in disagreements(workspace.store, part)
                    ]
                problems += _counted("have triples that differ from their stored form", subjects)
        return problems

    def rebuild(self) -> Outcome:
        """Masters everything again from the facts, with new match indexes, and stores whatever differs."""
        with self.drafting("rebuild", Role.DEVELOPER) as draft:
            for name in draft.entity_types:
                draft.rebuild(name)
            return draft.commit()


def _problems(draft: Draft, name: str, plan: TypePlan, replayed: pl.DataFrame) -> Iterator[str]:
    stored = draft.workspace.store.rows(plan.pending.shelves.entities).select("key", "members")
    members = stored["members"].explode().drop_nulls()
    yield from _counted(
        f"{name} records are in several entities", members.filter(members.is_duplicated()).unique()
    )
    gone = members.filter(~members.is_in(plan.records.frame["key"].implode()))
    yield from _counted(f"members of {name} entities do not exist", gone)

    differing = [key for revision in plan.revisions for key in revision.rows.filter("changed")["key"]]
    yield from _counted(f"{name} entities differ from a rebuild", differing)
    if differing and plan.state != draft.workspace.activation.types[name]:
        yield f"a hook or a reference file of {name} has been edited since the last write, which the next will apply"
    if plan.tasks:
        yield from _counted(
            f"{name} reviews differ from a rebuild", [*plan.tasks.rows["key"], *plan.tasks.closed]
        )

    told = replayed.filter(pl.col("entity_type") == name).select(key="entity_id", told="members")
    both = stored.join(told, on="key", how="full", coalesce=True)
    untold = both.filter(pl.col("members").ne_missing(pl.col("told")))["key"]
    yield from _counted(f"{name} entities differ from a replay of the change feed", untold)


def _counted(what: str, names: list[str] | pl.Series) -> list[str]:
    return [f"{len(names):,} {what}, such as {', '.join(names[:3])}"] if len(names) else []
