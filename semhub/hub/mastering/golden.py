"""Names and merges the clusters of some groups. Where a hook fails, its entities stay as they were."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import polars as pl

from semhub.hub.mastering.ids import Identities, assign_ids
from semhub.hub.mastering.pinning import pins_by_entity
from semhub.model.components import components
from semhub.model.decisions import Same
from semhub.model.documents import Documents
from semhub.model.entity_types import EntityType
from semhub.model.errors import HookError
from semhub.paths.instances import leaf_values, replace_values
from semhub.project.project import Project
from semhub.store.reader import among

if TYPE_CHECKING:
    from semhub.hub.mastering.groups import Groups
    from semhub.merging.merger import Merged, Merger


@dataclass(frozen=True, slots=True)
class Rebuilt:
    """The entities of some groups, as they should now be."""

    entity_type: str
    groups: Groups
    identities: Identities
    merged: Merged
    failures: Mapping[str, HookError]
    """By the id of each entity that was held back."""
    links: pl.DataFrame | None = None
    """[entity_id, property, value, target, problem], once foreign keys are resolved."""


def rebuild(
    entity_type: str,
    groups: Groups,
    merger: Merger,
    foreign_keys: list[str],
    issued: int,
    unmatched: Mapping[str, HookError],
) -> Rebuilt:
    """`unmatched` are the records, by key, that a match hook failed on."""

    def attempt(clusters: pl.DataFrame) -> Rebuilt:
        chosen = [d.surviving_id for d in groups.decisions if isinstance(d, Same) and d.surviving_id]
        identities = assign_ids(clusters, groups.former, groups.stored, chosen, issued)
        rows = groups.records.frame.select("key").with_row_index("row")
        members = identities.members.join(rows, on="key", maintain_order="left").select("row", "entity_id")
        pins = pins_by_entity(groups.decisions, identities.members)
        merged = merger.merge(groups.records, members, pins, foreign_keys)
        return Rebuilt(entity_type, groups, identities, merged, merged.failures)

    first = attempt(groups.members)
    if not first.failures and not unmatched:
        return first
    errors = _errors_by_record(first, unmatched)
    second = attempt(_held_back(groups, list(errors)))
    held = second.identities.members.filter(among("key", list(errors)))
    failures = {entity_id: errors[key] for key, entity_id in held.iter_rows()} | dict(second.failures)
    return replace(second, merged=_with_unmerged(second, merger.entity_type), failures=failures)


def _errors_by_record(failed: Rebuilt, unmatched: Mapping[str, HookError]) -> dict[str, HookError]:
    """A failure holds back every record that is tied to it by an old or a new entity."""
    both = failed.identities.members.join(failed.groups.former, on="key", how="left")
    ties = tied(both["entity_id"], both["entity_id_right"].fill_null(both["entity_id"]))
    rows = list(zip(both["key"], both["entity_id"], ties, strict=True))
    errors = {
        tie: error for key, home, tie in rows if (error := unmatched.get(key) or failed.failures.get(home))
    }
    return {key: errors[tie] for key, _, tie in rows if tie in errors}


def tied(left: pl.Series, right: pl.Series) -> pl.Series:
    """A label per pair of ids, equal for pairs that are connected."""
    codes = (pl.concat([left, right]).rank("dense") - 1).to_numpy()
    labels = components(int(codes.max(initial=0)) + 1, codes[: len(left)], codes[len(left) :])
    return pl.Series(labels[codes[: len(left)]])


def _held_back(groups: Groups, keys: list[str]) -> pl.DataFrame:
    """The clusters, but with these records in the entities that they had, or alone if they are new."""
    home = (
        pl.when(among("key", keys))
        .then(pl.coalesce("entity_id", "key"))
        .otherwise(pl.col("cluster").cast(pl.String))
    )
    members = groups.members.join(groups.former, on="key", how="left", maintain_order="left")
    return members.select("key", cluster=home.rank("dense").cast(pl.UInt32))


def _with_unmerged(rebuilt: Rebuilt, model: EntityType | None) -> Merged:
    """Entities that cannot be merged at all keep their stored envelope or, if they are new, their record's."""
    merged, groups = rebuilt.merged, rebuilt.groups
    if not merged.failures:
        return merged
    failed = rebuilt.identities.members.filter(among("entity_id", list(merged.failures))).unique("entity_id")
    columns = ["uri", "format", "collections", "content"]
    live = groups.stored.filter(pl.col("members").list.len() > 0)
    stored = live.select(*columns, "golden", entity_id="key")
    rows = failed.join(groups.records.frame.select("key", *columns), on="key")
    rows = rows.join(stored, on="entity_id", how="left", suffix="_stored")
    rows = rows.with_columns(pl.coalesce(f"{name}_stored", name).alias(name) for name in columns)
    golden = Documents.from_columns(rows.with_columns(content=pl.coalesce("golden", "content")))
    served = Documents.from_columns(rows)
    if model:
        served = _with_keys_as_sent(served, golden, model)

    def extended(documents: Documents, more: Documents) -> Documents:
        return Documents.concat([Documents.from_columns(documents.frame), more])

    return replace(
        merged,
        entity_ids=pl.concat([merged.entity_ids, rows["entity_id"]]),
        golden=extended(merged.golden, golden),
        served=extended(merged.served, served),
    )


def _with_keys_as_sent(served: Documents, golden: Documents, model: EntityType) -> Documents:
    """Takes back the rewriting of single foreign keys, so that they go on following what the records named."""
    single = [path for path in model.foreign_keys() if not any(step.many for step in model.chain(path))]
    sent = leaf_values(golden, model).filter(among("property", single)).sort("position")
    sent = sent.unique(["row", "property"], keep="first").select("row", "property", new="value")
    both = leaf_values(served, model).rename({"value": "old"}).join(sent, on=["row", "property"])
    return replace_values(served, model, both.filter(pl.col("old") != pl.col("new")))


def merger_for(project: Project, entity_type: str) -> Merger:
    """What the match options call a placeholder is no value in merging either."""
    from semhub.merging.merger import Merger

    mastering, model = project.mastering(entity_type), project.models.get(entity_type)
    every_path = model.leaves() if model else ()
    placeholders: dict[str, frozenset[str]] = defaultdict(frozenset)
    for options in mastering.matching.values():
        for placeholder in options.placeholders:
            for path in [placeholder.field.path] if placeholder.field else every_path:
                placeholders[path] |= frozenset(placeholder.values)
    content = [name for options in mastering.matching.values() for name in options.content_collections or ()]
    return Merger(mastering.merging, model, project.resources, dict(placeholders), tuple(content))
