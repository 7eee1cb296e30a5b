"""Writes a selection as SQL. Values travel as parameters, and the hub checks the text as it does a user's."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

import polars as pl

from semhub.hub.browsing.selections import (
    AllOf,
    AnyOf,
    Condition,
    Filter,
    Not,
    Operator,
    Order,
    Position,
    Selection,
    Window,
)
from semhub.hub.mastering.ids import PREFIX
from semhub.hub.session import Session
from semhub.hub.stewardship.pins import checked_value
from semhub.model.access import not_cleared
from semhub.model.entity_types import Property
from semhub.model.errors import InputError, LimitError
from semhub.model.templates import ENTITY_ID
from semhub.paths.datatypes import dtype_of

MAX_WORDS = 32
MAX_CONDITIONS = 500

_ID = f"e.{ENTITY_ID}"
_AGE = f"CAST(substr({_ID}, {len(PREFIX) + 1}) AS BIGINT)"
_SIGNS = {Operator.EQ: "=", Operator.LT: "<", Operator.LTE: "<=", Operator.GT: ">", Operator.GTE: ">="}
_SQL_TYPES: dict[object, str] = {
    pl.Boolean: "BOOLEAN",
    pl.Date: "DATE",
    pl.Datetime: "TIMESTAMPTZ",
    pl.Time: "TIME",
}


class Statement:
    """One query about a selection. A single property is a column of the type's view; others are in lineage."""

    def __init__(self, session: Session, selection: Selection, among: Collection[str] | None = None) -> None:
        from semhub.views.generated import GeneratedViews
        from semhub.views.table import quoted

        self.parameters: list[Any] = []
        self._session, self._selection, self._among = session, selection, among
        self._model = session.models.get(selection.entity_type)
        self._type = self._parameter(selection.entity_type)
        self._conditions = 0
        self._columns: dict[str, str] = {}
        self._crosswalk = f"FROM semhub.crosswalk WHERE entity_type = {self._type}"
        self._table = f"(SELECT DISTINCT entity_id AS {ENTITY_ID} {self._crosswalk})"
        if self._model and self._model.generates_views:
            view, columns = next(iter(GeneratedViews(self._model).datatypes.items()))
            singles = [step for step in self._model.root.properties.values() if not step.many]
            self._columns = {
                step.name: f"e.{quoted(column)}"
                for step, column in zip(singles, columns, strict=False)
                if not step.structure
            }
            self._table = f"{quoted(view.schema)}.{quoted(view.view)}"

    def count(self) -> str:
        return f"SELECT count(*) {self._rows()}"

    def positions(
        self, order: Sequence[Order], window: Window, limit: int | None, counted: bool = False
    ) -> str:
        """Each entity's id, then the number of all that are found or NULL, then its sort values as text."""
        keys = [self._sort_key(by.property) for by in order]
        bounds = [
            self._beyond(Position.of(cursor, order), order, keys, backwards)
            for cursor, backwards in ((window.after, False), (window.before, True))
            if cursor
        ]
        back = window.from_end
        sorting = [
            f"{key} {'DESC' if by.descending != back else 'ASC'} NULLS {'FIRST' if back else 'LAST'}"
            for by, key in zip(order, keys, strict=True)
        ]
        columns = [
            _ID,
            "count(*) OVER ()" if counted else "NULL",
            *(f"CAST({key} AS VARCHAR)" for key in keys),
        ]
        # The same order as that of ages, for half the cost of a cast.
        sorting += (f"{key} DESC" if back else key for key in (f"length({_ID})", _ID))
        return (
            f"SELECT {', '.join(columns)} {self._rows(*bounds)}"
            f" ORDER BY {', '.join(sorting)} LIMIT {self._parameter(limit)}"
        )

    def facet(self, path: str, limit: int) -> str:
        """The commonest values of a property, each with the number of entities that have it."""
        self._chain(path)
        if column := self._columns.get(path):
            counted = f"{column} AS value, count(*) AS n {self._rows(f'{column} IS NOT NULL')}"
        else:
            selected = f"entity_id IN (SELECT {_ID} {self._rows()})"
            counted = f"value, count(DISTINCT entity_id) AS n {self._lineage(path)} AND {selected}"
        return f"SELECT {counted} GROUP BY 1 ORDER BY n DESC, 1 LIMIT {self._parameter(limit)}"

    def _rows(self, *more: str) -> str:
        selection = self._selection
        conditions = [f"{_ID} IS NOT NULL", *self._search(selection.search.split()), *more]
        if selection.filter is not None:
            conditions.append(self._filter(selection.filter))
        if self._among is not None:
            conditions.append(f"{_ID} IN (SELECT unnest({self._parameter(list(self._among))}::VARCHAR[]))")
        records = f"SELECT entity_id {self._crosswalk}"
        if selection.source is not None:
            conditions.append(f"{_ID} IN ({records} AND source = {self._parameter(selection.source)})")
        if selection.merged is not None:
            several = "> 1" if selection.merged else "= 1"
            conditions.append(f"{_ID} IN ({records} GROUP BY 1 HAVING count(*) {several})")
        return f"FROM {self._table} AS e WHERE {' AND '.join(conditions)}"

    def _search(self, words: Sequence[str]) -> list[str]:
        if len(words) > MAX_WORDS:
            raise LimitError(f"a search has at most {MAX_WORDS} words", "Search for fewer.")
        all_in_view = self._model and self._columns.keys() >= self._model.leaves().keys()
        text = _folded(f"concat_ws(' ', {', '.join(['NULL', *self._columns.values()])})")
        conditions = []
        for typed in words:
            word = _folded(self._parameter(typed))
            found = [f"contains({text}, {word})"]
            if typed.upper().removeprefix(PREFIX).isdecimal():
                found.append(f"{_ID} = {self._parameter(typed.upper())}")
            if not all_in_view:
                others = f"NOT list_contains({self._parameter(list(self._columns))}::VARCHAR[], property)"
                holding = f"entity_type = {self._type} AND {others} AND contains({_folded('value')}, {word})"
                found.append(f"{_ID} IN (SELECT entity_id FROM semhub.lineage WHERE {holding})")
            conditions.append(f"({' OR '.join(found)})")
        return conditions

    def _filter(self, filter: Filter) -> str:
        self._conditions += not (isinstance(filter, AllOf) and filter.filters)
        if self._conditions > MAX_CONDITIONS:
            raise LimitError(
                f"a filter has at most {MAX_CONDITIONS} tests", "Test for many values with `in`."
            )
        match filter:
            case AllOf(filters):
                return f"({' AND '.join(map(self._filter, filters)) or 'true'})"
            case AnyOf(filters):
                return f"({' OR '.join(map(self._filter, filters)) or 'false'})"
            case Not(inner):
                return f"(NOT coalesce({self._filter(inner)}, false))"
            case Condition(path, Operator.NE, value):
                return self._filter(Not(Condition(path, Operator.EQ, value)))
            case Condition(path, Operator.EXISTS, False):
                return self._filter(Not(Condition(path, Operator.EXISTS, True)))
        test = self._test(filter)
        if column := self._columns.get(filter.property):
            return test(column)
        value = self._typed("value", filter.property)
        return f"{_ID} IN (SELECT entity_id {self._lineage(filter.property)} AND {test(value)})"

    def _test(self, condition: Condition) -> Callable[[str], str]:
        path, operator, value = condition.property, condition.operator, condition.value
        self._chain(path)
        if operator is Operator.EXISTS:
            return lambda held: f"{held} IS NOT NULL"
        if operator in (Operator.CONTAINS, Operator.STARTS_WITH):
            wanted = _folded(self._parameter(str(value)))
            return lambda held: f"{operator}({_folded(f'CAST({held} AS VARCHAR)')}, {wanted})"
        if operator is Operator.IN:
            listed = self._parameter([self._spelt(path, item) for item in value])
            choices = f"SELECT {self._typed('choice', path)} FROM unnest({listed}::VARCHAR[]) AS t(choice)"
            return lambda held: f"{held} IN ({choices})"
        wanted = self._typed(self._parameter(self._spelt(path, value)), path)
        return lambda held: f"{held} {_SIGNS[operator]} {wanted}"

    def _sort_key(self, path: str) -> str:
        if path == ENTITY_ID:
            return _AGE
        if any(step.many for step in self._chain(path)):
            raise InputError(f"{path} can have several values", "Sort by a single property.")
        value = self._typed("value", path)
        return self._columns.get(path) or f"(SELECT min({value}) {self._lineage(path)} AND entity_id = {_ID})"

    def _beyond(
        self, position: Position, order: Sequence[Order], keys: Sequence[str], backwards: bool
    ) -> str:
        """The rows after a position in the order, or before it."""
        beyond = f"{_AGE} {'<' if backwards else '>'} {self._parameter(position.age)}"
        for by, key, text in reversed(list(zip(order, keys, position.values, strict=True))):
            if text is None:
                passed, tied = f"{key} IS NOT NULL" if backwards else "false", f"{key} IS NULL"
            else:
                value = self._typed(self._parameter(text), by.property)
                sign = "<" if by.descending != backwards else ">"
                passed, tied = f"coalesce({key} {sign} {value}, {not backwards})", f"{key} = {value}"
            beyond = f"({passed} OR ({tied} AND {beyond}))"
        return beyond

    def _lineage(self, path: str) -> str:
        """The values that are served, which of a single property is only the first."""
        served = "" if any(step.many for step in self._chain(path)) else ' AND "rank" = 1'
        return f"FROM semhub.lineage WHERE entity_type = {self._type} AND property = {self._parameter(path)}{served}"

    def _chain(self, path: str) -> tuple[Property, ...]:
        chain = self._model.chain(path) if self._model else (Property(path),)
        if self._session.hides(self._selection.entity_type, path):
            raise not_cleared(f"{path} is personal data")
        if chain[-1].structure:
            raise InputError(f"{path} is structured", "Name one of its properties, after a dot.")
        return chain

    def _typed(self, text: str, path: str) -> str:
        datatype = "integer" if path == ENTITY_ID else self._chain(path)[-1].datatype
        dtype = dtype_of(datatype)
        if datatype == "decimal":
            return f"TRY_CAST({text} AS DECIMAL(38, 18))"
        if dtype.is_numeric():
            return f"TRY_CAST({text} AS {'HUGEINT' if dtype.is_integer() else 'DOUBLE'})"
        return f"TRY_CAST({text} AS {_SQL_TYPES.get(dtype.base_type(), 'VARCHAR')})"

    def _spelt(self, path: str, value: object) -> str:
        checked = checked_value(self._model, path, [value])
        return str(checked[0] if isinstance(checked, list) else checked)

    def _parameter(self, value: object) -> str:
        self.parameters.append(value)
        return f"${len(self.parameters)}"


def _folded(text: str) -> str:
    return f"lower(strip_accents({text}))"
