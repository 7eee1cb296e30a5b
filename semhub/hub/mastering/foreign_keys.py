"""Points foreign keys at merged entities, and finds the referrers that must follow a change."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain

import polars as pl

from semhub.hub.mastering.decision_log import DecisionLog
from semhub.hub.mastering.golden import Rebuilt
from semhub.hub.mastering.pending import PendingRecords
from semhub.hub.mastering.pinning import placed
from semhub.hub.mastering.spellings import keys_spelling
from semhub.model.decisions import Relink
from semhub.model.documents import Documents
from semhub.model.entity_types import EntityType, ForeignKey, Models
from semhub.model.records import SOURCE_OF_KEY
from semhub.paths.columns import extract, property_path
from semhub.paths.datatypes import cast
from semhub.paths.instances import leaf_values, replace_values
from semhub.store.reader import among
from semhub.store.statements import golden, served


class Targets:
    """One type as foreign keys see it: what is stored, overlaid with what is being rebuilt."""

    def __init__(self, entity_type: EntityType, pending: PendingRecords, rebuilt: Sequence[Rebuilt]) -> None:
        self.entity_type, self.pending, self.rebuilt = entity_type, pending, rebuilt

    def holding(self, join_property: str, values: pl.Series) -> pl.DataFrame:
        """[wanted, key, source]: the records that have these values."""
        stored = self.pending.lookups.keys_with_value(self.entity_type, join_property, values)
        found = [stored.filter(~among("key", self._rebuilt_keys))]
        for part in self.rebuilt:
            records = part.groups.records
            own = pl.DataFrame({"value": self._values(records, join_property), "key": records.frame["key"]})
            found.append(own.explode("value").filter(among("value", values)))
        return pl.concat(found).select("key", SOURCE_OF_KEY, wanted="value")

    def entities(self, join_property: str, keys: pl.Series) -> pl.DataFrame:
        """[key, target, surviving]: each record's entity, and the key value that this serves."""
        stored = self.pending.lookups.entity_ids(keys.filter(~keys.is_in(self._rebuilt_keys.implode())))
        rows = self.pending.store.rows(self.pending.shelves.entities, stored["entity_id"].unique())
        # A key that is itself a foreign key counts as sent, or each rewriting would call for another.
        envelopes = golden(rows) if join_property in self.entity_type.foreign_keys() else served(rows)
        found = [stored.join(self._surviving(rows["key"], envelopes, join_property), on="entity_id")]
        for part in self.rebuilt:
            members = part.identities.members.filter(among("key", keys))
            surviving = self._surviving(part.merged.entity_ids, part.merged.served, join_property)
            found.append(members.join(surviving, on="entity_id"))
        return pl.concat(found).rename({"entity_id": "target"})

    def moved(self, join_property: str) -> pl.DataFrame:
        """[key, value]: old and new key values of the records that now resolve to something else."""
        keys = self._rebuilt_keys
        old = Documents(self.pending.store.rows(self.pending.shelf, keys))
        before = Targets(self.entity_type, self.pending, ())._answers(join_property, old)
        after = pl.concat(self._answers(join_property, part.groups.records) for part in self.rebuilt)
        both = pl.concat([before.unique(), after.unique()])
        return both.filter(both.is_unique()).select("key", "value")

    def shared(self, join_property: str, referred: pl.Series) -> pl.Series:
        """Of these key values and those of the rebuilt entities, the ones that several entities serve."""
        own = (self._values(part.merged.served, join_property).list.first() for part in self.rebuilt)
        wanted = (
            referred.to_frame("value")
            .select(_as(pl.col("value"), self.entity_type, join_property))
            .to_series()
        )
        holders = self.holding(join_property, pl.concat([wanted, *own]).drop_nulls().unique())
        holders = holders.filter(pl.col("wanted").is_duplicated())
        served_by = (
            self.entities(join_property, holders["key"].unique()).drop_nulls().unique("target")["surviving"]
        )
        return served_by.filter(served_by.is_duplicated()).unique().sort()

    def _answers(self, join_property: str, records: Documents) -> pl.DataFrame:
        own = pl.DataFrame({"key": records.frame["key"], "value": self._values(records, join_property)})
        return own.explode("value").join(self.entities(join_property, own["key"]), on="key")

    @property
    def _rebuilt_keys(self) -> pl.Series:
        return pl.concat([pl.Series("key", dtype=pl.String), *(part.groups.keys for part in self.rebuilt)])

    def _values(self, documents: Documents, join_property: str) -> pl.Series:
        if not len(documents):
            return pl.Series(dtype=pl.List(pl.String))
        return extract(documents, [property_path(self.entity_type, join_property)])[0]

    def _surviving(self, entity_ids: pl.Series, documents: Documents, join_property: str) -> pl.DataFrame:
        return pl.DataFrame(
            {"entity_id": entity_ids, "surviving": self._values(documents, join_property).list.first()}
        )


def referrers(
    entity_type: EntityType, pending: PendingRecords, targets: Mapping[str, Targets], log: DecisionLog
) -> pl.Series:
    """The stored records of this type whose foreign keys may now resolve differently."""
    found = [pl.Series("key", dtype=pl.String)]
    if not pending.store.holds(pending.shelves.entities.predicate):
        return found[0]
    for path, foreign_key in entity_type.foreign_keys().items():
        target = targets.get(foreign_key.entity_type)
        if not target or not target.rebuilt:
            continue
        moved = target.moved(foreign_key.join_property)
        values = moved.select(_as(pl.col("value"), entity_type, path)).to_series().drop_nulls().unique()
        found.append(pending.lookups.keys_with_value(entity_type, path, values)["key"])
        found.append(keys_spelling(entity_type, path, values, pending))
        found.append(
            pl.Series(log.overriding(entity_type.name, chain(values, moved["key"])), dtype=pl.String)
        )
    return pl.concat(found).unique()


def linked(rebuilt: Rebuilt, models: Models, targets: Mapping[str, Targets]) -> Rebuilt:
    """Resolves the foreign keys of the served envelopes, and rewrites each to its target's surviving key."""
    entity_type, merged = models.get(rebuilt.entity_type), rebuilt.merged
    foreign_keys = entity_type.foreign_keys() if entity_type else {}
    if not entity_type or not foreign_keys or not len(merged.served):
        return rebuilt
    values = leaf_values(merged.served, entity_type).filter(among("property", list(foreign_keys)))
    values = values.select("row", "property", "value", entity_id=merged.entity_ids[values["row"]]).unique()
    credited = merged.origins.unique(["entity_id", "property", "value"], keep="first")
    sources = credited.select(
        "entity_id",
        "property",
        "value",
        source=rebuilt.groups.records.frame["source"].gather(credited["row"]),
    )
    values = values.join(sources, on=["entity_id", "property", "value"], how="left")

    found = []
    for path, foreign_key in foreign_keys.items():
        asked, target = values.filter(pl.col("property") == path), targets.get(foreign_key.entity_type)
        if target:
            links = _overridden(_resolved(asked, foreign_key, target), rebuilt, path, foreign_key, target)
            found.append(
                links.with_columns(new=pl.coalesce(_as(pl.col("surviving"), entity_type, path), "value"))
            )
    if not found:
        return rebuilt
    links = pl.concat(found)
    rewritten = links.filter(pl.col("new").ne_missing(pl.col("value"))).select(
        "row", "property", old="value", new="new"
    )
    if rewritten.height:
        merged = replace(merged, served=replace_values(merged.served, entity_type, rewritten))
    links = links.select("entity_id", "property", value="new", target="target", problem="problem")
    return replace(rebuilt, merged=merged, links=links.drop_nulls("value").unique().sort(pl.all()))


_RESOLVED = ("row", "entity_id", "property", "value", "target", "surviving", "problem")


def _resolved(asked: pl.DataFrame, foreign_key: ForeignKey, target: Targets) -> pl.DataFrame:
    """A key resolves in the source that the model names, else in its own, else in any. It is never guessed."""
    join_property = foreign_key.join_property
    asked = asked.with_columns(wanted=_as(pl.col("value"), target.entity_type, join_property))
    holders = target.holding(join_property, asked["wanted"].drop_nulls().unique())
    holders = holders.join(target.entities(join_property, holders["key"].unique()), on="key")
    if foreign_key.source:
        holders = holders.filter(pl.col("source") == foreign_key.source)

    def answers(*by: str) -> pl.DataFrame:
        answer = pl.struct(pl.col("target", "surviving").first(), count=pl.col("target").n_unique())
        return holders.group_by(by).agg(answer.alias(by[-1] + "_answer"))

    asked = asked.join(answers("wanted", "source"), on=["wanted", "source"], how="left")
    asked = asked.join(answers("wanted"), on="wanted", how="left")
    answer = pl.coalesce("source_answer", "wanted_answer").struct
    is_sure = answer.field("count") == 1
    return asked.with_columns(
        target=pl.when(is_sure).then(answer.field("target")),
        surviving=pl.when(is_sure).then(answer.field("surviving")),
        problem=pl.when(is_sure.is_null())
        .then(pl.lit("unresolved"))
        .when(~is_sure)
        .then(pl.lit("ambiguous")),
    ).select(_RESOLVED)


def _overridden(
    links: pl.DataFrame, rebuilt: Rebuilt, path: str, foreign_key: ForeignKey, target: Targets
) -> pl.DataFrame:
    """An entity's newest link override replaces what its records say, unless a pin is newer still."""
    chosen = [
        (entity_id, decision.target_key if isinstance(decision, Relink) else None)
        for entity_id, decision in placed(rebuilt.groups.decisions, rebuilt.identities.members)
        if decision.property == path
    ]
    if not any(target_key for _, target_key in chosen):
        return links
    overrides = pl.DataFrame(chosen, {"entity_id": pl.String, "key": pl.String}, orient="row")
    overrides = (
        overrides.unique("entity_id", keep="last")
        .join(target.entities(foreign_key.join_property, overrides["key"].drop_nulls().unique()), on="key")
        .join(rebuilt.merged.entity_ids.to_frame("entity_id").with_row_index("row"), on="entity_id")
        .join(links.select("entity_id", "value"), on="entity_id", how="left")
        .with_columns(property=pl.lit(path), problem=pl.lit(None, pl.String))
    )
    return pl.concat([links.join(overrides, on="entity_id", how="anti"), overrides.select(_RESOLVED)])


def _as(text: pl.Expr, entity_type: EntityType, path: str) -> pl.Expr:
    """A key as the other side spells it: one may be text where the other is a number."""
    return cast(text, entity_type.chain(path)[-1].datatype or "string")
