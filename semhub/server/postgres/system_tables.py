"""`pg_catalog` and `information_schema`, filled from the hub's views. A table that is not here has no rows."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from threading import Event
from typing import Any

import polars as pl
from pg_mimic import ARRAY_OID

from semhub.model.templates import ViewName
from semhub.query.catalog import Catalog, View
from semhub.query.errors import UnknownViewError
from semhub.query.limits import Limits
from semhub.query.results import Result
from semhub.query.sql import compile_sql, execute
from semhub.server.postgres.types import TYPES, type_of
from semhub.views.tables import locked_database, relation_name

DATABASE = "semhub"
SYSTEM_SCHEMAS = ("pg_catalog", "information_schema")

_OWNER, _PG_CATALOG, _TABLESPACE, _FIRST_OID = 10, 11, 1663, 16_384


def _columns(**names_by_type: str) -> dict[str, tuple[pl.DataType, object]]:
    """The type and the default of each column."""
    kinds: dict[str, tuple[pl.DataType, object]] = {
        "text": (pl.String(), None),
        "blank": (pl.String(), ""),
        "number": (pl.Int32(), None),
        "zero": (pl.Int32(), 0),
        "false": (pl.Boolean(), False),
        "texts": (pl.List(pl.String), None),
    }
    return {name: kinds[kind] for kind, names in names_by_type.items() for name in names.split()}


_LAYOUTS = {
    "pg_catalog.pg_namespace": _columns(zero="oid nspowner", text="nspname", texts="nspacl"),
    "pg_catalog.pg_class": _columns(
        zero="oid relnamespace relowner reltype reloftype relam reltablespace reltoastrelid relchecks relnatts "
        "relpages reltuples relfilenode",
        text="relname relkind relpersistence relreplident relpartbound",
        false="relhasindex relhasrules relhastriggers relhassubclass relrowsecurity relforcerowsecurity "
        "relispartition relisshared",
        texts="relacl reloptions",
    ),
    "pg_catalog.pg_attribute": _columns(
        zero="attrelid attnum atttypid atttypmod attlen attndims attcollation attinhcount attstattarget",
        text="attname attstorage",
        blank="attidentity attgenerated attcompression",
        false="attnotnull atthasdef attisdropped attislocal",
        texts="attacl attoptions attfdwoptions",
    ),
    "pg_catalog.pg_type": _columns(
        zero="oid typnamespace typowner typlen typrelid typelem typarray typbasetype typtypmod typcollation typndims",
        text="typname typtype typcategory typdelim typinput typreceive typdefault",
        false="typnotnull",
    ),
    "pg_catalog.pg_database": _columns(
        zero="oid datdba encoding dattablespace",
        text="datname datcollate datctype daticulocale daticurules datlocale datlocprovider",
        false="datistemplate datallowconn",
        texts="datacl",
    ),
    "pg_catalog.pg_tables": _columns(
        text="schemaname tablename tableowner tablespace", false="hasindexes hasrules hastriggers rowsecurity"
    ),
    "pg_catalog.pg_roles": _columns(
        zero="oid rolconnlimit",
        text="rolname rolvaliduntil",
        false="rolsuper rolinherit rolcreaterole rolcreatedb rolcanlogin rolreplication rolbypassrls",
    ),
    "pg_catalog.pg_user": _columns(zero="usesysid", text="usename", false="usesuper usecreatedb"),
    "pg_catalog.pg_tablespace": _columns(zero="oid spcowner", text="spcname", texts="spcacl spcoptions"),
    "pg_catalog.pg_settings": _columns(text="name setting"),
    "information_schema.schemata": _columns(text="catalog_name schema_name schema_owner"),
    "information_schema.tables": _columns(
        text="table_catalog table_schema table_name table_type is_insertable_into"
    ),
    "information_schema.columns": _columns(
        text="table_catalog table_schema table_name column_name data_type udt_schema udt_name is_nullable "
        "column_default is_identity is_generated is_updatable collation_name domain_name",
        number="ordinal_position character_maximum_length character_octet_length numeric_precision "
        "numeric_precision_radix numeric_scale datetime_precision",
    ),
}


class SystemTables:
    def __init__(self, described: Catalog) -> None:
        self.described = described
        self.oids = {view.name: oid for oid, view in enumerate(described, _FIRST_OID)}
        self._frames = {
            ViewName(*name.split(".")): _frame(_LAYOUTS[name], rows) for name, rows in self._rows().items()
        }
        self.views = {name: frame.schema for name, frame in self._frames.items()}
        self._catalog = Catalog([self])
        self._database = locked_database()

    def has(self, table: str) -> bool:
        return any(name.view == table.lower() for name in self.views)

    def oid_of(self, schema: str | None, view: str) -> int | None:
        with suppress(UnknownViewError):
            return self.oids[self.described.find(schema, view).name]
        return None

    def visible_oids(self) -> list[int]:
        """Those of the views that a name finds without its schema."""
        return [oid for name, oid in self.oids.items() if self.oid_of(None, name.view) == oid]

    def query(
        self, text: str, values: Sequence[Any], limits: Limits, cancelled: Event, describe: bool
    ) -> Result:
        compiled = compile_sql(text, self._catalog)
        tables = {relation_name(name): self._frames[name].to_arrow() for name in compiled.views}
        with self._database.cursor() as cursor:
            return execute(replace(compiled, tables=tables), cursor, values, limits, cancelled, describe)

    def _rows(self) -> dict[str, Iterable[Mapping[str, object]]]:
        views = list(self.described)
        names = dict.fromkeys([*SYSTEM_SCHEMAS, "public", *(view.name.schema for view in views)])
        schemas = {name: oid for oid, name in enumerate(names, _PG_CATALOG)}
        fields = [
            (view, number, field.name, type_of(field.type))
            for view in views
            for number, field in enumerate(view.schema.to_frame().to_arrow().schema, 1)
        ]
        return {
            "pg_catalog.pg_namespace": [
                {"oid": oid, "nspname": name, "nspowner": _OWNER} for name, oid in schemas.items()
            ],
            "pg_catalog.pg_class": [
                {
                    "oid": self.oids[view.name],
                    "relname": view.name.view,
                    "relnamespace": schemas[view.name.schema],
                }
                | {"relowner": _OWNER, "relnatts": len(view.columns), "reltuples": -1}
                | {"relkind": "r", "relpersistence": "p", "relreplident": "d"}
                for view in views
            ],
            "pg_catalog.pg_attribute": [
                {"attrelid": self.oids[view.name], "attnum": number, "attname": name, "atttypid": kind.oid}
                | {"atttypmod": -1, "attlen": -1, "attstorage": "p", "attislocal": True, "attstattarget": -1}
                for view, number, name, kind in fields
            ],
            "pg_catalog.pg_type": _type_rows(),
            "pg_catalog.pg_database": [
                {"oid": 1, "datname": DATABASE, "datdba": _OWNER, "encoding": 6, "datallowconn": True}
                | {"datcollate": "C", "datctype": "C", "datlocprovider": "c", "dattablespace": _TABLESPACE}
            ],
            "pg_catalog.pg_tables": [
                {"schemaname": view.name.schema, "tablename": view.name.view, "tableowner": DATABASE}
                for view in views
            ],
            "pg_catalog.pg_roles": [{"oid": _OWNER, "rolname": DATABASE, "rolconnlimit": -1}],
            "pg_catalog.pg_user": [{"usesysid": _OWNER, "usename": DATABASE}],
            "pg_catalog.pg_tablespace": [{"oid": _TABLESPACE, "spcname": "pg_default", "spcowner": _OWNER}],
            "pg_catalog.pg_settings": [{"name": "max_index_keys", "setting": "32"}],
            "information_schema.schemata": [
                {"catalog_name": DATABASE, "schema_name": name, "schema_owner": DATABASE} for name in schemas
            ],
            "information_schema.tables": [
                _named(view) | {"table_type": "BASE TABLE", "is_insertable_into": "NO"} for view in views
            ],
            "information_schema.columns": [
                _named(view)
                | {"column_name": name, "ordinal_position": number, "data_type": kind.sql_name}
                | {"udt_schema": "pg_catalog", "udt_name": kind.name, "is_nullable": "YES"}
                | {"is_identity": "NO", "is_generated": "NEVER", "is_updatable": "NO"}
                for view, number, name, kind in fields
            ],
        }


def _named(view: View) -> dict[str, object]:
    return {"table_catalog": DATABASE, "table_schema": view.name.schema, "table_name": view.name.view}


def _type_rows() -> list[dict[str, object]]:
    common = {
        "typnamespace": _PG_CATALOG,
        "typowner": _OWNER,
        "typtype": "b",
        "typdelim": ",",
        "typtypmod": -1,
    }
    rows: list[dict[str, object]] = [
        common | {"oid": 19, "typname": "name", "typlen": 64, "typcategory": "S"}
    ]
    for kind in TYPES:
        array = ARRAY_OID[kind.oid]
        rows += [
            common
            | {"oid": kind.oid, "typname": kind.name, "typarray": array, "typcategory": kind.category}
            | {"typinput": f"{kind.name}in"},
            common
            | {"oid": array, "typname": f"_{kind.name}", "typelem": kind.oid, "typcategory": "A"}
            | {"typinput": "array_in"},
        ]
    return rows


def _frame(
    layout: Mapping[str, tuple[pl.DataType, object]], rows: Iterable[Mapping[str, object]]
) -> pl.DataFrame:
    listed = list(rows)
    return pl.DataFrame(
        pl.Series(name, [row.get(name, default) for row in listed], dtype)
        for name, (dtype, default) in layout.items()
    )
