"""What two entities would be as one, for a page that must not wait for a running load."""

from datetime import UTC, datetime

import polars as pl

from semhub.hub.entities.entities import Entity, entities_in
from semhub.hub.mastering.decision_log import DecisionLog
from semhub.hub.mastering.foreign_keys import Targets, linked
from semhub.hub.mastering.golden import merger_for, rebuild
from semhub.hub.mastering.pending import PendingRecords
from semhub.hub.mastering.revision import revise
from semhub.hub.references import locate_live
from semhub.hub.session import Session
from semhub.hub.stewardship.decisions import same_of
from semhub.model.decisions import Bundle


def merged_alone(session: Session, one: str, other: str) -> Entity:
    """As `merge_preview` of two entities of one type, but with no need of the write lock.

    It merges their own records only. Which others the merge would draw in is known to the match index alone, and a
    running write moves that ahead of the store.
    """
    from semhub.hub.mastering.groups import regroup

    workspace = session.workspace
    store, project = workspace.store, workspace.active
    with store.gate.reading(), session.running_hooks():
        same = same_of([locate_live(workspace, reference) for reference in (one, other)])
        name, log = same.entity_type, DecisionLog(parent=workspace.decisions)
        log.put(Bundle(log.next_number, "merge", session.principal.name, datetime.now(UTC), "", (same,)))
        groups = regroup(PendingRecords(store, name), [], log, pl.Series(same.keys))
        foreign_keys = list(project.models[name].foreign_keys()) if name in project.models else []
        rebuilt = rebuild(name, groups, merger_for(project, name), foreign_keys, store.issued_ids, {})
        for error in rebuilt.failures.values():
            raise error
        targets = {
            each: Targets(model, PendingRecords(store, each), [rebuilt] if each == name else [])
            for each, model in project.models.items()
        }
        rows = revise(linked(rebuilt, project.models, targets), rewrite=True).rows
    merged = rows.filter(pl.col("members").list.contains(same.keys[0])).with_columns(commit=session.commit)
    return next(entities_in(session, name, merged))
