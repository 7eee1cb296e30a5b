"""Compiles expressions over the columns of a relation."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import pyarrow as pa
from sqlglot import exp

from semhub.model.errors import QueryError, suggest
from semhub.paths.parsing import dump_json
from semhub.query.optic.columns import REFERENCES, Field, Name, find
from semhub.query.optic.functions.kinds import Computed, Formula, Function, converted
from semhub.query.optic.functions.logic import all_of, first_that_holds
from semhub.query.optic.functions.nodes import XPATH
from semhub.query.optic.functions.table import FIXED_ARGUMENTS, FUNCTIONS
from semhub.query.optic.plan import Argument, Call, Plan, binding, json_value, members, text_of, unexpected
from semhub.query.optic.relations import Compilation, Relation, named
from semhub.query.optic.types import BOOLEAN, NODE, NUMBER, STRING
from semhub.query.optic.values import Value, constant, convert, numeral, sequence_of, truth
from semhub.query.sql import compile_condition
from semhub.query.sql.dialect import is_operand
from semhub.query.sql.formulas import enclosed

T = TypeVar("T")


def call_with(name: str, entry: Callable[..., T], context: Sequence[Any], arguments: Sequence[Any]) -> T:
    """Calls an entry of a table, whose signature says which arguments a plan must give."""
    try:
        inspect.signature(entry).bind(*context, *arguments)
    except TypeError as error:
        raise QueryError(f"{name} cannot take these {len(arguments)} arguments: {error}") from None
    return entry(*context, *arguments)


class Scope:
    """The columns that expressions may name. `rows` gains hidden slots as Python computes functions."""

    def __init__(self, rows: Relation, *, joining: bool = False) -> None:
        self.rows = rows
        self._joining = joining

    def value(self, argument: Argument) -> Value:
        """Here a string is a constant."""
        match argument:
            case tuple():
                return self.rows.compilation.measured(
                    sequence_of([self.value(member) for member in argument])
                )
            case Mapping():
                return Value(constant(dump_json(json_value(argument))).sql, NODE)
            case Plan():
                raise unexpected(argument, "an expression")
            case Call(name) if name in REFERENCES:
                return self.rows.find(argument).value
            case Call():
                return self.rows.compilation.measured(self._call(argument))
        return constant(argument)

    def column(self, argument: Argument) -> Value:
        """Here a string names a column."""
        return self.rows.find(argument).value if isinstance(argument, str) else self.value(argument)

    def condition(self, argument: Argument) -> exp.Expr:
        return truth(self.column(argument)).sql

    def held(self, values: Sequence[Value]) -> list[Field]:
        """Puts the values in hidden slots."""
        if self._joining:
            raise QueryError(
                "this function cannot be used in a join's condition", "Use it in a bind or a where."
            )
        fields = [self.rows.compilation.field(Name(""), value.type) for value in values]
        added = (named(value, field.slot) for value, field in zip(values, fields, strict=True))
        self.rows = self.rows.then(self.rows.select(*added))
        return fields

    def _call(self, call: Call) -> Value:
        if call.name in FORMS:
            return call_with(call.name, FORMS[call.name], [self], call.args)
        if call.name not in FUNCTIONS:
            raise QueryError(f"{call.name} is not a function of values", suggest(call.name, FUNCTIONS))
        entry = FUNCTIONS[call.name]
        arguments = [self._argument(entry, position, given) for position, given in enumerate(call.args)]
        try:
            if (position := FIXED_ARGUMENTS.get(call.name, len(arguments))) < len(arguments):
                arguments[position] = self._fixed(arguments[position])
            if isinstance(entry, Computed):
                return self.computed(entry, arguments)
            return call_with("it", entry, [], arguments)
        except QueryError as error:
            raise QueryError(f"in {call.name}, {error.problem}", error.fix) from None

    def _argument(self, entry: Function, position: int, given: Argument) -> Value:
        """A list of nodes may mix types, where any other list has one."""
        wanted = entry.parameters[position : position + 1] if isinstance(entry, Formula) else ()
        if wanted == (NODE.sequence,) and isinstance(given, tuple):
            nodes = [convert(v, NODE.sequence if v.type.many else NODE) for v in map(self.value, given)]
            return self.rows.compilation.measured(sequence_of(nodes))
        return self.value(given)

    def _fixed(self, value: Value) -> Value:
        """A column may stand for a constant, if all its rows agree."""
        if isinstance(value.sql, exp.Literal | exp.Null):
            return value
        fields = self.held([convert(value, STRING)])
        found = self.rows.distinct(fields).column(0).drop_null().to_pylist()
        if len(found) > 1:
            raise QueryError(
                f"one argument is {found[0]!r:.40} in some rows and {found[1]!r:.40} in others",
                "Give a constant.",
            )
        return convert(constant(found[0]), value.type) if found else value

    def computed(self, entry: Computed, arguments: Sequence[Value]) -> Value:
        fields = self.held(converted(arguments, entry.parameters, entry.defaults))
        inputs = self.rows.distinct(fields)
        required = len(entry.parameters) - entry.defaults.count(None)
        try:
            results = [
                None if None in row[:required] else entry.compute(*row)
                for row in zip(*(column.to_pylist() for column in inputs.columns), strict=True)
            ]
        except (ValueError, OverflowError) as error:
            raise QueryError(str(error)) from None
        result = self.rows.compilation.field(Name(""), entry.result)
        keys = {field.slot: column for field, column in zip(fields, inputs.columns, strict=True)}
        self.rows = self.rows.looked_up(keys, {result.slot: pa.array(results, pa.string())}, "left")
        return result.value


def _case(scope: Scope, when: Argument, otherwise: Argument = None) -> Value:
    cases = []
    for branch in members(when) or (None,):
        if not isinstance(branch, Call) or branch.name != "when":
            raise unexpected(branch, "when(condition, value)")
        condition, result = branch.padded(2)
        cases.append((all_of(*map(scope.value, members(condition) or (None,))), scope.value(result)))
    return first_that_holds(cases, scope.value(otherwise))


def _as(scope: Scope, column: Argument, expression: Argument = None) -> Value:
    return scope.value(expression)


def _xpath(scope: Scope, column: Argument, path: Argument, namespace_bindings: Argument = None) -> Value:
    return scope.computed(
        XPATH, [scope.column(column), scope.value(path), scope.value(namespace_bindings or {})]
    )


def _sql_condition(scope: Scope, expression: Argument) -> Value:
    condition = exp.Paren(this=compile_condition(text_of(expression, "the condition")))
    for column in list(condition.find_all(exp.Column)):
        name = Name(column.name, column.table or None, column.db or None)
        column.replace(find(scope.rows.fields, name).value.sql)
    bind_parameters(condition, scope.rows.compilation, {})
    return Value(condition, BOOLEAN)


def bind_parameters(tree: exp.Expr, compilation: Compilation, names: Mapping[str, str]) -> None:
    """Puts the plan's bindings in place of the parameters of its SQL. `names` has those that were renamed."""
    constants = Scope(Relation(compilation, "", ()), joining=True)
    for parameter in list(tree.find_all(exp.Parameter, exp.Placeholder)):
        value = binding(compilation.bindings, names.get(parameter.name, parameter.name))
        bound = constants.value(value)
        if is_operand(parameter) and numeral(bound.text or "") is not None:
            bound = convert(bound, NUMBER)
        parameter.replace(enclosed(bound.sql))


FORMS: Mapping[str, Callable[..., Value]] = {
    "as": _as,
    "case": _case,
    "sql-condition": _sql_condition,
    "xpath": _xpath,
}
"""The expressions whose arguments are not all values."""
