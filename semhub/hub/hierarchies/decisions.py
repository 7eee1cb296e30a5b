"""A plan as stewards' decisions: same for each match set, pins and link overrides, and retirements."""

from collections.abc import Iterator

import polars as pl

from semhub.hierarchy.holdings import Holdings
from semhub.hierarchy.tables import Tables
from semhub.hub.hierarchies.survey import Survey, cells_of
from semhub.hub.mastering.decision_log import DecisionLog
from semhub.hub.mastering.golden import merger_for
from semhub.hub.mastering.pinning import pins_by_entity, stored_overrides
from semhub.hub.stewardship.pins import checked_value
from semhub.model.decisions import Decision, Pin, Relink, Retire, Same
from semhub.model.documents import Documents
from semhub.model.explorer import Lookup
from semhub.store.reader import among
from semhub.store.shelves import shelves_of

_CELL = ("id", "column_name")


def decisions_for(survey: Survey, holdings: Holdings, tables: Tables, log: DecisionLog) -> list[Decision]:
    return [
        decision
        for name in survey.explorer.objects
        for decision in _Translation(survey, holdings, tables, name).decisions(log)
    ]


class _Translation:
    """Of one type's part in a plan."""

    def __init__(self, survey: Survey, holdings: Holdings, tables: Tables, name: str) -> None:
        self.survey, self.references, self.name = survey, holdings.references, name
        self.model = survey.project.models[name]
        self.groups, self.calculated, self.instructions, marked = (
            tables[table].filter(object_type=name)
            for table in ("field_groups", "confidence_calculated", "merge_instructions", "marked")
        )
        self.fates = tables["marked"].select("replaced_by", target="id")
        self.entities = survey.entities.filter(object_type=name).drop("object_type", "source")
        self.marked = marked.join(self.entities, on="id").sort("id")
        absorbed = (
            self.marked.drop_nulls("replaced_by")
            .group_by("replaced_by")
            .agg(absorbed=pl.col("members").explode())
        )
        self.sets = self.entities.join(absorbed, left_on="id", right_on="replaced_by").sort("id")
        self.sets = self.sets.with_columns(keys=pl.concat_list("members", "absorbed"))

    def decisions(self, log: DecisionLog) -> Iterator[Decision]:
        for keys, entity_id in self.sets.select("keys", "entity_id").iter_rows():
            yield Same(self.name, tuple(keys), entity_id)
        retired = self.marked.filter(pl.col("replaced_by").is_null())
        yield from (Retire(self.name, tuple(keys)) for keys in retired["members"].to_list())
        if self.sets.height or self.instructions.height:
            yield from self._pins(self._values_to_pin(log))
            for lookup in self.survey.explorer.objects[self.name].lookups:
                if lookup.single:
                    yield from self._links(lookup)

    def _values_to_pin(self, log: DecisionLog) -> pl.DataFrame:
        """What the plan changes, and what the merge options would choose otherwise.

        Every other value stays free, so that the sources' later corrections still reach the master.
        """
        winners = self.calculated.filter("is_winner").select(
            id="masterid", column_name="column_name", value="value"
        )
        merged = winners.join(self._merged_by_options(log), on=_CELL, suffix="_merged")
        changed = self.instructions.select(id="objectid", column_name="column_name")
        cells = pl.concat(
            [changed, merged.filter(pl.col("value").ne_missing(pl.col("value_merged"))).select(_CELL)]
        )
        with_groups = (
            cells.join(self.groups, on="column_name").select("id", "group").join(self.groups, on="group")
        )
        chosen = winners.join(pl.concat([cells, with_groups.select(_CELL)]), on=_CELL, how="semi")
        return pl.concat([self.survey.identities().join(self.sets, on="id", how="semi"), chosen])

    def _merged_by_options(self, log: DecisionLog) -> pl.DataFrame:
        members = self.sets.select(key="keys", entity_id="entity_id").explode("key").drop_nulls()
        rows = self.survey.store.rows(shelves_of(self.name).records, members["key"])
        placed = members.join(rows.select("key").with_row_index("row"), on="key", maintain_order="left")
        decisions, stored = stored_overrides(log, self.survey.store, self.name, members["key"])
        pins = pins_by_entity(decisions, pl.concat([stored, members]).unique("key", keep="last"))
        merged = merger_for(self.survey.project, self.name).merge(Documents(rows), placed.drop("key"), pins)
        for error in merged.failures.values():
            raise error
        ids = merged.entity_ids.replace(self.sets["entity_id"], self.sets["id"])
        return cells_of(merged.served, ids, self.model, self.survey.mergeable(self.name))

    def _links(self, lookup: Lookup) -> Iterator[Decision]:
        """A master keeps its own lookups, whatever those of the records that it takes in."""
        follows = self.survey.is_foreign_key(self.name, lookup)
        held = self.references.filter(column_name=lookup.field).join(self.entities, on="id", how="semi")
        held = held.join(self.fates, on="target", how="left")
        held = held.select("id", "value", target=pl.coalesce("replaced_by", "target"))
        told = self.instructions.filter(column_name=lookup.field).rename({"objectid": "id"})
        final = (
            self.entities.join(self.marked, on="id", how="anti")
            .join(held, on="id", how="left")
            .join(told.select("id", "new_value", "reason"), on="id", how="left")
            .select("id", "key", "value", "reason", target=pl.coalesce("new_value", "target"))
        )
        offered = held.join(self.marked, on="id").select(
            id="replaced_by", offer=pl.coalesce("target", "value")
        )
        disputed = offered.join(final, on="id")
        if follows:
            disputed = disputed.filter(pl.col("offer").ne_missing(pl.coalesce("target", "value")))
        reasons = ["remap"] if follows else ["remap", "repoint"]
        fixed = final.filter(among("id", disputed["id"]) | pl.col("reason").is_in(reasons)).sort("id")

        if follows:
            targets = self.survey.entities.select(target="id", target_key="key")
            relinked = fixed.join(targets, on="target", maintain_order="left")
            for key, target_key in relinked.select("key", "target_key").iter_rows():
                yield Relink(self.name, key, lookup.field, target_key)
            fixed = fixed.filter(pl.col("target").is_null())
        else:
            spelt = self.survey.key_values(lookup).select(target="id", spelt="value")
            fixed = fixed.join(spelt, on="target", how="left").with_columns(
                value=pl.coalesce("spelt", "value")
            )
        yield from self._pins(fixed.select("id", column_name=pl.lit(lookup.field), value="value"))

    def _pins(self, cells: pl.DataFrame) -> Iterator[Pin]:
        holders = self.entities.join(self.sets.select("id", "keys"), on="id", how="left")
        rows = cells.join(holders, on="id").sort(_CELL)
        listed = rows.select("key", "column_name", "value", pl.coalesce("keys", "members"))
        for key, column, value, keys in listed.iter_rows():
            heirs = tuple(other for other in keys if other != key)
            yield Pin(self.name, key, column, checked_value(self.model, column, value), heirs)
