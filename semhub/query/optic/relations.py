"""The rows after each step. A step is one common table expression, which DuckDB flattens again."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count

import pyarrow as pa
from sqlglot import exp

from semhub.model.documents import Document
from semhub.model.errors import QueryError
from semhub.model.templates import ViewName
from semhub.query.catalog import Catalog
from semhub.query.optic import limits
from semhub.query.optic.columns import Field, Name, find
from semhub.query.optic.plan import Argument
from semhub.query.optic.types import Type
from semhub.query.optic.values import Value
from semhub.query.results import Column, Result
from semhub.query.sql import Compiled


@dataclass(frozen=True, slots=True)
class Sources:
    """What a plan reads while it is compiled. Each gives only what the plan's reader may see."""

    sparql: Callable[[str, Mapping[str, str]], Result]
    """Takes a SELECT, and N-Triples terms for some of its variables."""
    rows: Callable[[Compiled], Result]
    """Runs the plan so far, for a step that needs to know its input."""
    documents: Callable[[Sequence[str]], Mapping[str, Document]]
    """By URI or by fragment id."""
    suppliers: Callable[[], Sequence[tuple[str, str]]]
    """Each triple that comes from a document, as N-Triples, with that document's fragment id."""


@dataclass(frozen=True, slots=True)
class SortKey:
    slot: str
    descending: bool = False
    asked: bool = True
    """False for the order that rows merely came in, which is not worth a sort after a large join."""


class Compilation:
    """The query that a plan is becoming."""

    def __init__(self, catalog: Catalog, bindings: Mapping[str, Argument], sources: Sources) -> None:
        self.catalog, self.bindings, self._sources = catalog, bindings, sources
        self.views: set[ViewName] = set()
        self._steps: list[exp.CTE] = []
        self._tables: dict[str, pa.Table] = {}
        self._slots = count()
        self._terms = self.reads = 0

    def read(self) -> Sources:
        """Counts each read, since every one has a time limit of its own."""
        self.reads += 1
        limits.READS.check(self.reads)
        return self._sources

    def measured(self, value: Value) -> Value:
        """A formula may repeat an argument, so nesting can multiply an expression's size."""
        terms = sum(1 for _ in value.sql.walk())
        self._terms += terms
        limits.TERMS.check(terms)
        limits.ALL_TERMS.check(self._terms)
        return value

    def slot(self) -> str:
        return f"c{next(self._slots)}"

    def field(self, name: Name, type_: Type) -> Field:
        return Field(name, self.slot(), type_)

    def step(self, query: exp.Query) -> str:
        name = f"optic_step_{len(self._steps)}"
        self._steps.append(exp.CTE(this=query, alias=exp.TableAlias(this=exp.to_identifier(name))))
        return name

    def register(self, columns: Mapping[str, object]) -> str:
        """Makes a table of Arrow or Python columns, named by their slots."""
        name = f"optic_table_{len(self._tables)}"
        self._tables[name] = pa.table(columns)
        return name

    def compiled(self, query: exp.Select, fields: Sequence[Field]) -> Compiled:
        query.set(
            "with_", exp.With(expressions=[step.copy() for step in self._steps]) if self._steps else None
        )
        return Compiled(query, frozenset(self.views), tuple(map(_reported, fields)), dict(self._tables))


def _reported(field: Field) -> Column:
    name = field.name
    return Column(name.column, str(name), field.type.reported, tuple(filter(None, (name.schema, name.view))))


def select(columns: Iterable[exp.Expr | str], table: str | exp.Expr) -> exp.Select:
    listed = [exp.column(column) if isinstance(column, str) else column for column in columns]
    source = exp.table_(table) if isinstance(table, str) else table
    return exp.Select(expressions=listed, from_=exp.From(this=source))


def named(value: Value | exp.Expr, slot: str) -> exp.Alias:
    return exp.Alias(this=value.sql if isinstance(value, Value) else value, alias=exp.to_identifier(slot))


def row_number(order: exp.Order | None = None) -> exp.Expr:
    return exp.Window(this=exp.RowNumber(), order=order, over="OVER")


@dataclass(frozen=True, slots=True)
class Relation:
    compilation: Compilation
    table: str
    fields: tuple[Field, ...]
    order: tuple[SortKey, ...] = ()
    """Carried as columns, and applied only where it shows: in a limit, an ordered aggregate and the result."""
    fragments: tuple[str, ...] = ()
    """The slots that say which document of each view a row came from."""

    def __post_init__(self) -> None:
        limits.COLUMNS.check(len(self.fields))
        if twice := [name for name, uses in Counter(f.name for f in self.fields).items() if uses > 1]:
            raise QueryError(f"two columns are named {twice[0]}", "Rename one with as.")

    def find(self, reference: Argument) -> Field:
        return find(self.fields, Name.of(reference))

    def select(self, *added: exp.Expr) -> exp.Select:
        """Every slot of these rows, and more."""
        return select([exp.Star(), *added], self.table)

    def then(self, query: exp.Query) -> Relation:
        """The rows of a query that keeps these slots."""
        return replace(self, table=self.compilation.step(query))

    def adding(self, *fields: Field) -> Relation:
        """Names slots that the rows hold. A field replaces one of the same name."""
        return replace(self, fields=tuple({field.name: field for field in (*self.fields, *fields)}.values()))

    def qualified(self, qualifier: str | None) -> Relation:
        return replace(self, fields=tuple(replace(f, name=f.name.under(qualifier)) for f in self.fields))

    def ordering(self) -> exp.Order | None:
        keys = [
            exp.Ordered(this=exp.column(key.slot), desc=key.descending, nulls_first=False)
            for key in self.order
        ]
        return exp.Order(expressions=keys) if keys else None

    def compiled(self) -> Compiled:
        query = select((field.slot for field in self.fields), self.table)
        query.set("order", self.ordering())
        return self.compilation.compiled(query, self.fields)

    def distinct(self, fields: Sequence[Field]) -> pa.Table:
        """Runs the plan so far, for the values that these slots take together."""
        query = select((field.slot for field in fields), self.table).distinct().limit(limits.LOOKUPS.most + 1)
        found = self.compilation.read().rows(self.compilation.compiled(query, fields)).table
        limits.LOOKUPS.check(found.num_rows)
        return found

    def looked_up(self, keys: Mapping[str, object], values: Mapping[str, object], side: str) -> Relation:
        """Joins a table whose `keys` are columns for slots of these rows, and whose `values` are new slots."""
        slots = {slot: self.compilation.slot() for slot in keys}
        table = self.compilation.register({**{slots[slot]: keys[slot] for slot in keys}, **values})
        same = (exp.NullSafeEQ(this=exp.column(a), expression=exp.column(b)) for a, b in slots.items())
        return self.then(
            self.select().join(exp.table_(table), on=exp.and_(*same), join_type=side, copy=False)
        )
