"""Reads the live entities as the records that hierarchy planning works on."""

from collections.abc import Sequence

import polars as pl

from semhub.hierarchy.holdings import MIGRATION_ID, OTHER_NAME, OWN_ID, RECORD_NAME, Holdings
from semhub.hub.draft import Draft
from semhub.model.columns import find_header
from semhub.model.documents import Documents
from semhub.model.entity_types import EntityType
from semhub.model.errors import ConfigError
from semhub.model.explorer import Lookup
from semhub.model.records import SOURCE_ID_OF_KEY, SOURCE_OF_KEY
from semhub.paths.columns import extract, property_path
from semhub.paths.instances import instance_of
from semhub.paths.parsing import dump_json
from semhub.project.explorer import merge_explorer
from semhub.project.project import Project
from semhub.store.reader import among
from semhub.store.shelves import shelves_of
from semhub.store.statements import served
from semhub.store.store import Store


def _no_rows(*columns: str) -> pl.DataFrame:
    return pl.DataFrame(schema=dict.fromkeys(columns, pl.String))


def cells_of(documents: Documents, ids: pl.Series, model: EntityType, columns: Sequence[str]) -> pl.DataFrame:
    """[id, column_name, value]. A list or a structured value is JSON, and a blank is null."""
    if not len(documents) or not columns:
        return _no_rows("id", "column_name", "value")
    properties = model.root.properties
    scalars = [name for name in columns if not (properties[name].many or properties[name].structure)]
    found = extract(documents, [property_path(model, name) for name in scalars]) if scalars else []
    values = {name: lists.list.first() for name, lists in zip(scalars, found, strict=True)}
    if len(scalars) < len(columns):
        instances = [instance_of(document, model) for document in documents]
        for name in set(columns) - set(scalars):
            texts = [dump_json(each[name]) if each.get(name) else None for each in instances]
            values[name] = pl.Series(texts, dtype=pl.String)
    cells = pl.concat(
        pl.DataFrame({"id": ids, "value": values[name]}).select("id", column_name=pl.lit(name), value="value")
        for name in columns
    )
    return cells.with_columns(value=pl.when(pl.col("value").str.strip_chars() != "").then("value"))


class Survey:
    """An entity goes by the value of its id column, or by a longer name where two would share that."""

    def __init__(self, store: Store, project: Project) -> None:
        self.store, self.project = store, project
        self.explorer = merge_explorer(project.folder, project.models)
        self._rows = {
            name: store.rows(shelves_of(name).entities).filter(pl.col("members").list.len() > 0)
            for name in self.explorer.objects
        }
        # [entity_id, column_name, value] as served, and the same for each record of a merged entity.
        self._served = pl.concat(self._cells(name, self.identifying(name)) for name in self._rows)
        self._held = pl.concat([self._served, *map(self._members_cells, self._rows)])
        self.entities = self._entities()
        """[id, object_type, source, entity_id, key, members]. `key` is the record that gives it its id."""
        self._ids = self.entities.select("entity_id", "id")

    def holdings(self) -> Holdings:
        models = self.project.models
        return Holdings(
            self.explorer,
            {name: list(models[name].root.properties) for name in self._rows},
            self.entities.select("id", "object_type", "source"),
            self._names(),
            pl.concat([_no_rows("id", "column_name", "value", "target"), *self._references()]),
            self.cells,
        )

    def identifying(self, name: str) -> list[str]:
        """The columns that say which record this is, and so stay the master's."""
        own, properties = self.explorer.objects[name], self.project.models[name].root.properties
        pointed_at = (lookup.ref_field for _, lookup in self.explorer.lookups_to(name))
        named = {own.id_col, own.migration_id_col, find_header("source", properties), *pointed_at}
        return [column for column in properties if column in named]

    def mergeable(self, name: str) -> list[str]:
        fixed = {*self.identifying(name), *(lookup.field for lookup in self.explorer.objects[name].lookups)}
        return [column for column in self.project.models[name].root.properties if column not in fixed]

    def is_foreign_key(self, name: str, lookup: Lookup) -> bool:
        """If so, the hub itself resolves the lookup, and makes it follow merges."""
        return lookup.field in self.project.models[name].foreign_keys()

    def cells(self, ids: pl.Series) -> pl.DataFrame:
        chosen = self.entities.filter(among("id", ids))["entity_id"]
        return self._by_id(pl.concat(self._cells(name, self.mergeable(name), chosen) for name in self._rows))

    def column_cells(self, name: str, columns: Sequence[str]) -> pl.DataFrame:
        return self._by_id(self._cells(name, columns))

    def identities(self) -> pl.DataFrame:
        """The cells of the identifying columns."""
        return self._by_id(self._served)

    def key_values(self, lookup: Lookup) -> pl.DataFrame:
        """[id, value]: what the lookup must hold to point at each record."""
        targets = self.entities.filter(pl.col("object_type") == lookup.object)
        column = lookup.ref_field or self.explorer.objects[lookup.object].id_col
        if column is None:
            return targets.select("id", value=SOURCE_ID_OF_KEY)
        return targets.join(self._served.filter(column_name=column), on="entity_id").select("id", "value")

    def _cells(self, name: str, columns: Sequence[str], only: pl.Series | None = None) -> pl.DataFrame:
        rows = self._rows[name] if only is None else self._rows[name].filter(among("key", only))
        cells = cells_of(served(rows), rows["key"], self.project.models[name], columns)
        return cells.rename({"id": "entity_id"})

    def _members_cells(self, name: str) -> pl.DataFrame:
        merged = self._rows[name].filter(pl.col("members").list.len() > 1)
        members = merged.select(key="members", entity_id="key").explode("key").drop_nulls()
        rows = self.store.rows(shelves_of(name).records, members["key"]).join(members, on="key")
        cells = cells_of(
            Documents(rows), rows["entity_id"], self.project.models[name], self.identifying(name)
        )
        return cells.rename({"id": "entity_id"})

    def _by_id(self, frame: pl.DataFrame) -> pl.DataFrame:
        return self._ids.join(frame, on="entity_id").drop("entity_id")

    def _role(self, cells: pl.DataFrame, role: str) -> pl.DataFrame:
        """[entity_id, value] of each type's `id_col` or `migration_id_col`."""
        parts = [
            cells.filter(among("entity_id", self._rows[name]["key"]), column_name=column)
            for name, own in self.explorer.objects.items()
            if (column := getattr(own, role))
        ]
        return pl.concat([cells.clear(), *parts]).drop("column_name").drop_nulls()

    def _entities(self) -> pl.DataFrame:
        entities = pl.concat(
            rows.select("members", entity_id="key", object_type=pl.lit(name))
            for name, rows in self._rows.items()
        ).join(self._role(self._served, "id_col"), on="entity_id", how="left")
        members = entities.with_columns(key="members").explode("key")
        leading = members.sort(SOURCE_ID_OF_KEY.ne_missing(pl.col("value")), maintain_order=True)
        leading = leading.unique("entity_id", keep="first").with_columns(
            id=pl.coalesce("value", SOURCE_ID_OF_KEY)
        )
        for longer in (pl.col("key"), pl.concat_str("object_type", "key", separator=":")):
            leading = leading.with_columns(
                id=pl.when(pl.col("id").is_duplicated()).then(longer).otherwise("id")
            )
        return leading.with_columns(SOURCE_OF_KEY).drop("value").sort("id")

    def _names(self) -> pl.DataFrame:
        members = self.entities.select("id", "object_type", key="members").explode("key")
        spellings = (SOURCE_ID_OF_KEY, pl.col("key"), pl.concat_str("object_type", "key", separator=":"))
        kinds = [
            (MIGRATION_ID, self._by_id(self._role(self._held, "migration_id_col"))),
            (OWN_ID, self.entities.select("id", value="id")),
            (RECORD_NAME, self._by_id(self._role(self._held, "id_col"))),
            *((RECORD_NAME, members.select("id", value=spelling)) for spelling in spellings),
            (OTHER_NAME, self.entities.select("id", value="entity_id")),
            *(
                (OTHER_NAME, self.key_values(lookup))
                for own in self.explorer.objects.values()
                for lookup in own.lookups
            ),
        ]
        return pl.concat(names.select("id", name="value", kind=kind) for kind, names in kinds).drop_nulls()

    def _references(self) -> list[pl.DataFrame]:
        found = []
        for name, own in self.explorer.objects.items():
            links = self._rows[name].select("links", entity_id="key").explode("links").unnest("links")
            links = self._by_id(links).join(self._ids, left_on="target", right_on="entity_id", how="left")
            found.append(
                links.drop_nulls("property").select(
                    "id", column_name="property", value="value", target="id_right"
                )
            )
            found += [
                self._resolved(name, each) for each in own.lookups if not self.is_foreign_key(name, each)
            ]
        return found

    def _resolved(self, name: str, lookup: Lookup) -> pl.DataFrame:
        """A lookup that the model does not declare, resolved as foreign keys are: in its own source first."""
        targets = self.entities.filter(pl.col("object_type") == lookup.object)
        column = lookup.ref_field or self.explorer.objects[lookup.object].id_col
        if column:
            holders = targets.join(self._held.filter(column_name=column), on="entity_id")
        else:
            holders = targets.with_columns(key="members").explode("key").with_columns(value=SOURCE_ID_OF_KEY)
        holders = holders.select("source", "value", target="id").unique()
        near = holders.filter(pl.len().over("source", "value") == 1)
        anywhere = holders.drop("source").unique().filter(pl.len().over("value") == 1)
        asked = (
            self.column_cells(name, [lookup.field])
            .drop_nulls()
            .join(self.entities.select("id", "source"), on="id")
        )
        asked = asked.join(near, on=["source", "value"], how="left").join(anywhere, on="value", how="left")
        return asked.select("id", "column_name", "value", target=pl.coalesce("target", "target_right"))


def survey_of(draft: Draft) -> Survey:
    if not draft.project.models:
        raise ConfigError("the project has no entity model", "Add one.", draft.project.folder / "entities")
    draft.commit()  # Edited options take effect first, so that what is surveyed is current.
    draft.progress("Reading hierarchies", 0, None)
    return Survey(draft.workspace.store, draft.project)
