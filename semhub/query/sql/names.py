"""Resolves the tables that a query names, and works out what its result's columns are called."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from sqlglot import exp

from semhub.model.errors import LimitError, QueryError, suggest
from semhub.model.templates import ViewName
from semhub.query.catalog import Catalog, View
from semhub.query.errors import UnknownColumnError
from semhub.query.results import Column
from semhub.query.sql.dialect import as_written

MAX_COLUMNS = 10_000

WRITTEN = "written"
"""The key, in the `meta` of a selected expression that the user did not name, of its text."""

CTE_PREFIX = "with "
"""No table of DuckDB's begins so, hence a name that is taken for a CTE can reach nothing else."""


@dataclass(frozen=True, slots=True)
class _Source:
    alias: str
    columns: tuple[Column, ...]


class Names:
    """Rewrites the tree that it is given, so that its tables are DuckDB's."""

    def __init__(self, tree: exp.Expr, catalog: Catalog) -> None:
        self._found: dict[int, View | exp.CTE] = {}
        self._aliases: dict[int, str] = {}
        self._cte_columns: dict[int, tuple[Column, ...]] = {}
        tables = [table for table in tree.find_all(exp.Table) if isinstance(table.this, exp.Identifier)]
        for table in tables:
            self._found[id(table)] = _cte_named(table) or catalog.find(table.db, table.name)
        self.views = frozenset(found.name for found in self._found.values() if isinstance(found, View))
        self._shared = Counter(name.view.lower() for name in self.views)
        for table in tables:
            self._rename(table)
        for cte in tree.find_all(exp.CTE):
            cte.args["alias"].set("this", exp.to_identifier(CTE_PREFIX + cte.alias))
        sources = defaultdict(list)
        for alias in tree.find_all(exp.TableAlias):
            sources[alias.name.lower()].append(None if alias.columns else self._found.get(id(alias.parent)))
        for column in tree.find_all(exp.Column):
            self._requalify(column)
            _check_column(column, sources.get(column.table.lower(), []))

    def columns(self, query: exp.Expr) -> tuple[Column, ...]:
        while isinstance(query, exp.Subquery | exp.SetOperation | exp.Lateral):
            query = query.this
        if isinstance(query, exp.Values):
            width = len(query.expressions[0].expressions)
            return tuple(_computed(f"col{number}") for number in range(width))
        if not isinstance(query, exp.Select):
            return (_computed("value"),)
        joins = query.args.get("joins") or []
        sources, every = (
            self._joined(query.args["from_"].this, joins) if query.args.get("from_") else ([], [])
        )
        columns = tuple(column for item in query.expressions for column in _projected(item, sources, every))
        if len(columns) > MAX_COLUMNS:
            raise LimitError(f"a SELECT has more than {MAX_COLUMNS:,} columns", "List those that you need.")
        return columns

    def _rename(self, table: exp.Table) -> None:
        found = self._found[id(table)]
        alias = table.args.get("alias") or exp.TableAlias()
        if alias.this:
            self._aliases[id(table)] = alias.name
        if isinstance(found, View):
            name, default = found.table().this, self._alias_of(found.name, table)
        else:
            name, default = exp.to_identifier(CTE_PREFIX + table.name), table.name
        alias.set("this", exp.to_identifier(alias.name or default))
        for part, value in {"catalog": None, "db": None, "this": name, "alias": alias}.items():
            table.set(part, value)

    def _alias_of(self, name: ViewName, table: exp.Table) -> str:
        return str(name) if table.db and self._shared[name.view.lower()] > 1 else name.view

    def _requalify(self, column: exp.Column) -> None:
        """`schema.view.c` becomes `view.c`."""
        for name in self.views if column.db else ():
            if column.table.lower() == name.view.lower() and column.db.lower() in (
                name.schema.lower(),
                "public",
            ):
                shared = self._shared[name.view.lower()] > 1
                column.set("table", exp.to_identifier(str(name) if shared else name.view))
                column.set("db", None)
                column.set("catalog", None)

    def _joined(self, first: exp.Expr, joins: Sequence[exp.Join]) -> tuple[list[_Source], list[Column]]:
        """The sources of a FROM clause, and the columns that `*` gives."""
        sources, every = self._sources(first)
        for join in [*(first.args.get("joins") or []), *joins]:
            added, columns = self._sources(join.this)
            merged = _lower(every if join.method == "NATURAL" else join.args.get("using") or [])
            if join.kind not in ("SEMI", "ANTI"):
                sources += added
                every += [column for column in columns if column.name.lower() not in merged]
        return sources, every

    def _sources(self, node: exp.Expr) -> tuple[list[_Source], list[Column]]:
        inner = node.unnest() if isinstance(node, exp.Subquery) else None
        if isinstance(inner, exp.Table):  # A join in parentheses.
            sources, columns = self._joined(node.this, [])
            if not node.alias:
                return sources, columns
        elif isinstance(found := self._found.get(id(node)), View):
            columns = list(found.columns)
        else:
            columns = list(self._of_cte(found) if found else self.columns(node))
        columns = _renamed(columns, node.alias_column_names)
        if isinstance(node, exp.Unnest) and (ordinal := node.args.get("offset")):
            columns.append(_computed(ordinal.name))
        if not isinstance(self._found.get(id(node)), View) or id(node) in self._aliases:
            columns = [_under(self._aliases.get(id(node), node.alias), column) for column in columns]
        return [_Source(node.alias.lower(), tuple(columns))], columns

    def _of_cte(self, cte: exp.CTE) -> tuple[Column, ...]:
        if id(cte) not in self._cte_columns:
            self._cte_columns[id(cte)] = ()  # What a CTE sees of itself.
            self._cte_columns[id(cte)] = tuple(_renamed(self.columns(cte.this), cte.alias_column_names))
        return self._cte_columns[id(cte)]


def _check_column(column: exp.Column, sources: Sequence[View | exp.CTE | None]) -> None:
    """DuckDB suggests a name only for a column that has no qualifier."""
    views = [source for source in sources if isinstance(source, View)]
    if column.table and views and len(views) == len(sources) and not column.is_star:
        known = [each for view in views for each in view.columns]
        if column.name.lower() not in _lower(known):
            problem = f"{views[0].name} has no column {column.name!r}"
            raise UnknownColumnError(problem, suggest(column.name, [each.name for each in known]))


def _cte_named(table: exp.Table) -> exp.CTE | None:
    """The nearest that is in scope: a CTE sees those before it, and itself only if it is recursive."""
    node: exp.Expr = table
    while not table.db and (parent := node.parent):
        visible = []
        if isinstance(parent, exp.With):
            visible = parent.expressions[: (node.index or 0) + bool(parent.args.get("recursive"))]
        elif not isinstance(node, exp.With) and (clause := parent.args.get("with_")):
            visible = clause.expressions
        if found := [cte for cte in visible if cte.alias.lower() == table.name.lower()]:
            return found[-1]  # type: ignore[no-any-return]
        node = parent
    return None


def _projected(item: exp.Expr, sources: Sequence[_Source], every: Sequence[Column]) -> list[Column]:
    inner = item.unalias().unnest()
    reachable = list(every)
    if isinstance(inner, exp.Column) and inner.table:
        reachable = [c for source in sources if source.alias == inner.table.lower() for c in source.columns]
    star = inner.this if isinstance(inner, exp.Column) else inner
    if isinstance(star, exp.Star):
        if star.args.get("rename") or star.args.get("replace"):
            raise QueryError("`*` takes no RENAME or REPLACE", "List the columns.")
        left_out = _lower(star.args.get("except_") or [])
        return [column for column in reachable if column.name.lower() not in left_out]
    if not isinstance(inner, exp.Column):
        written = item.meta.get(WRITTEN) or item.alias or as_written(item)
        return [Column(item.alias or written, written)]
    found = next((c for c in reachable if c.name.lower() == inner.name.lower()), _computed(inner.name))
    return [Column(item.alias, item.alias, found.type) if item.alias else found]


def _renamed(columns: Sequence[Column], names: Sequence[str]) -> list[Column]:
    named = [
        Column(name, name, columns[index].type if index < len(columns) else None)
        for index, name in enumerate(names)
    ]
    return [*named, *columns[len(named) :]]


def _under(alias: str, column: Column) -> Column:
    qualifiers = (alias,) if alias else ()
    return replace(column, qualified_name=".".join((*qualifiers, column.name)), qualifiers=qualifiers)


def _computed(name: str) -> Column:
    return Column(name, name)


def _lower(named: Iterable[Column | exp.Expr]) -> set[str]:
    return {each.name.lower() for each in named}
