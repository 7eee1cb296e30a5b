"""Rewrites what PostgreSQL's tools ask of the system into SQL that the hub runs."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from sqlglot import exp

from semhub.query.sql.dialect import as_written, parse
from semhub.server.postgres.empty_tables import prune
from semhub.server.postgres.system_tables import DATABASE, SYSTEM_SCHEMAS, SystemTables
from semhub.server.postgres.types import TYPES

VERSION = "16.0"

_HINT = re.compile(
    r"pg_|information_schema|version\s*\(|current_(?!date|time)|session_user|set_config|::\s*reg",
    re.IGNORECASE,
)
_CONSTANTS: Mapping[str, object] = {
    "version": f"PostgreSQL {VERSION} (semhub)",
    "current_version": f"PostgreSQL {VERSION} (semhub)",
    "current_database": DATABASE,
    "current_catalog": DATABASE,
    "current_schema": "public",
    "current_schemas": ["pg_catalog", "public"],
    "pg_get_userbyid": DATABASE,
    "pg_encoding_to_char": "UTF8",
    "pg_is_in_recovery": False,
    "pg_is_other_temp_schema": False,
    "pg_my_temp_schema": 0,
}
_TRUE = re.compile(r"pg_\w+_is_visible|pg_has_role")
_NULL = re.compile(r"pg_get_\w+|\w+_description|pg_\w*size\w*|pg_tablespace_location|pg_relation_\w+")
_SQL_NAMES = {kind.oid: kind.sql_name for kind in TYPES}
_TYPE_NAMES = {"name": "TEXT", "char": "TEXT", "bpchar": "TEXT", "oid": "BIGINT"}


@dataclass(frozen=True, slots=True)
class Rewritten:
    text: str
    reads_system: bool


@dataclass(frozen=True, slots=True)
class Rewriter:
    tables: Callable[[], SystemTables]
    user: str
    process_id: int
    settings: Mapping[str, str]

    def rewrite(self, text: str) -> Rewritten:
        if not _HINT.search(text) or re.match(r"\s*explain\b", text, re.IGNORECASE):
            return Rewritten(text, reads_system=False)
        tree = parse(text)
        reads_system = any(map(_is_system, tree.find_all(exp.Table)))
        if reads_system:
            prune(tree, lambda table: _is_system(table) and not self.tables().has(table.name))
        changed = reads_system
        for node in reversed(list(tree.walk())):
            if (new := self._call(node) or (self._syntax(node) if reads_system else None)) is None:
                continue
            changed, old = True, node.parent if _is_qualified(node) else node
            assert old is not None
            is_selected = isinstance(old.parent, exp.Select) and old.arg_key == "expressions"
            if is_selected and isinstance(node, exp.Func):
                new = exp.alias_(new, _name(node).replace("current_version", "version"), quoted=True)
            old.replace(new)
        return Rewritten(as_written(tree) if changed else text, reads_system)

    def _call(self, node: exp.Expr) -> exp.Expr | None:
        if isinstance(node, exp.Cast):
            return self._cast(node)
        if not isinstance(node, exp.Func):
            return None
        name, arguments = _name(node), node.expressions
        constants = {**_CONSTANTS, "pg_backend_pid": self.process_id}
        constants |= dict.fromkeys(("current_user", "session_user", "current_role"), self.user)
        if name in constants:
            return exp.convert(constants[name])
        match name, arguments:
            case "current_setting", [exp.Expr() as setting, *_]:
                return _looked_up(exp.Lower(this=setting), self.settings)
            case "quote_ident", [exp.Expr() as identifier]:
                return exp.func(
                    "regexp_replace", identifier, exp.convert("^(.*[^a-z0-9_].*)$"), exp.convert(r'"\1"')
                )
            case "array_upper", [exp.Expr() as array, _]:
                return exp.Anonymous(this="len", expressions=[array])
            case "set_config", [_, exp.Expr() as value, _]:
                return value
            case "format_type", [exp.Expr() as oid, *_]:
                return _looked_up(oid, _SQL_NAMES)
            case "to_regtype", [exp.Expr() as spelt]:
                return _looked_up(
                    spelt, {name: kind.oid for kind in TYPES for name in (kind.name, kind.sql_name)}
                )
            case "to_regclass", [exp.Literal() as spelt]:
                return self._oid(spelt.name)
            case "pg_table_is_visible", [exp.Expr() as oid]:
                return exp.paren(oid.isin(*self.tables().visible_oids(), 0))
            case _, [*_, exp.Literal() as privilege] if re.fullmatch(r"has_\w+_privilege", name):
                return exp.convert(bool(re.search("select|usage|connect", privilege.name, re.IGNORECASE)))
        if _TRUE.fullmatch(name):
            return exp.true()
        return exp.cast(exp.null(), "TEXT") if _NULL.fullmatch(name) else None

    def _cast(self, cast: exp.Cast) -> exp.Expr | None:
        written, value = as_written(cast.to).lower(), cast.this
        name = written.removeprefix("pg_catalog.").strip('"')
        if name == "regclass" and value.is_string and not value.name.isdecimal():
            return self._oid(value.name)
        if name == "regtype" and isinstance(value, exp.Column):
            return _looked_up(value, _SQL_NAMES)
        if name.startswith("reg"):
            return (
                exp.convert(value.name.removeprefix("pg_catalog.")) if value.is_string else exp.paren(value)
            )
        if name in _TYPE_NAMES or name != written:
            return exp.cast(value, _TYPE_NAMES.get(name, name), dialect="postgres")
        return None

    def _oid(self, spelt: str) -> exp.Expr:
        schema, _, view = spelt.replace('"', "").rpartition(".")
        return exp.convert(self.tables().oid_of(schema, view))

    def _syntax(self, node: exp.Expr) -> exp.Expr | None:
        match node:
            case exp.Collate():
                return exp.paren(node.this)
            case exp.Operator() if node.text("operator").endswith("~"):
                # psql folds the names in its patterns to lower case, and views are found in any case.
                found = exp.RegexpILike(this=node.this, expression=node.expression)
                return exp.not_(found) if "!" in node.text("operator") else found
        return None


def _is_system(table: exp.Table) -> bool:
    return table.db.lower() in SYSTEM_SCHEMAS or (not table.db and table.name.lower().startswith("pg_"))


def _is_qualified(node: exp.Expr) -> bool:
    return isinstance(node.parent, exp.Dot) and node.parent.this.name.lower() == "pg_catalog"


def _name(call: exp.Func) -> str:
    return (call.name if isinstance(call, exp.Anonymous) else call.sql_name()).lower()


def _looked_up(key: exp.Expr, values: Mapping[Any, object]) -> exp.Expr:
    cases = [exp.If(this=exp.convert(each), true=exp.convert(value)) for each, value in values.items()]
    return exp.Case(this=key, ifs=cases)
