"""What two entities would be as one, for a page that must not wait for a running load."""

from datetime import UTC, datetime

import polars as pl

from semhub.hub.entities.entities import Entity, entities_in
from semhub.hub.mastering.decision_log import DecisionLog
from semhub.hub.mastering.foreign_keys import Targets, linked
from semhub.hub.mastering.golden import merger_for, rebuild
from semhub.hub.mastering.pending import PendingRecords
from semhub.hub.mastering.revision import revise
from semhub.hub.stewardship.stewardship import Stewardship, same_of
from semhub.model.decisions import Bundle


class Comparing(Stewardship):
    def merged_alone(self, *ids: str, entity_type: str | None = None) -> Entity:
        """As `merge_preview`, but of these entities' own records only, and so with no need of the write lock.

        Which further records the merge would draw in is known only to the match index, which a write moves on.
        """
        from semhub.hub.mastering.groups import regroup

        store, project = self.workspace.store, self.workspace.active
        with store.gate.reading(), self.running_hooks():
            same = same_of(self._of_one_type(ids, entity_type))
            name, log = same.entity_type, DecisionLog(parent=self.workspace.decisions)
            log.put(Bundle(log.next_number, "merge", self.principal.name, datetime.now(UTC), "", (same,)))
            groups = regroup(PendingRecords(store, name), [], log, pl.Series(same.keys))
            foreign_keys = list(model.foreign_keys()) if (model := project.models.get(name)) else []
            rebuilt = rebuild(name, groups, merger_for(project, name), foreign_keys, store.issued_ids, {})
            for error in rebuilt.failures.values():
                raise error
            targets = {
                each: Targets(model, PendingRecords(store, each), [rebuilt] if each == name else [])
                for each, model in project.models.items()
            }
            rows = revise(linked(rebuilt, project.models, targets), rewrite=True).rows
        merged = rows.filter(pl.col("members").list.contains(same.keys[0])).with_columns(commit=self.commit)
        return next(entities_in(self, name, merged))
