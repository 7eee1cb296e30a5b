"""A column's identity, and how a plan refers to one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from sqlglot import exp

from semhub.model.errors import suggest
from semhub.query.errors import AmbiguousColumnError, UnknownColumnError
from semhub.query.optic.plan import Argument, Call, optional_text, text_of, unexpected
from semhub.query.optic.types import NULL, Type
from semhub.query.optic.values import Value

REFERENCES = {"col": 1, "view-col": 2, "schema-col": 3, "fragment-id-col": 1, "graph-col": 1}
"""The calls that name a column, and how many parts of its identity each gives."""


@dataclass(frozen=True, slots=True)
class Name:
    column: str
    view: str | None = None
    schema: str | None = None

    @classmethod
    def of(cls, reference: Argument) -> Name:
        """Where a column is expected, a string names one."""
        if isinstance(reference, Call) and reference.name in REFERENCES:
            column, *qualifiers = reversed(reference.padded(REFERENCES[reference.name]))
            if reference.name == "col" and isinstance(column, Call):
                return cls.of(column)
            return cls(text_of(column, "a column's name"), *(optional_text(q, "a name") for q in qualifiers))
        if isinstance(reference, str) or (isinstance(reference, Call) and reference.name == "xs:string"):
            return cls(text_of(reference, "a column's name"))
        raise unexpected(reference, "a column")

    def __str__(self) -> str:
        return ".".join(part for part in (self.schema, self.view, self.column) if part)

    def under(self, qualifier: str | None) -> Name:
        """A qualifier replaces the schema and view, and the empty one removes them."""
        return self if qualifier is None else Name(self.column, qualifier or None)

    def covers(self, other: Name) -> bool:
        """Whether the parts that this name gives are the other's, in any letter case."""
        given = ((self.column, other.column), (self.view, other.view), (self.schema, other.schema))
        return all(not mine or mine.lower() == (theirs or "").lower() for mine, theirs in given)


@dataclass(frozen=True, slots=True)
class Field:
    name: Name
    slot: str
    """Its name in the SQL. No two columns of a query share one, so none is ever qualified."""
    type: Type

    @property
    def value(self) -> Value:
        return Value(exp.Null() if self.type == NULL else exp.column(self.slot), self.type)


def matching(fields: Sequence[Field], name: Name) -> list[Field]:
    """The fields that the name may mean. One that it spells in full, as results print it, comes before others."""
    covered = [field for field in fields if name.column and name.covers(field.name)]
    printed = [field for field in fields if str(field.name) == str(name)]
    return printed or [field for field in covered if field.name.column == name.column] or covered


def find(fields: Sequence[Field], name: Name) -> Field:
    found = matching(fields, name)
    if not found:
        known = [str(field.name) if name.view else field.name.column for field in fields]
        raise UnknownColumnError(f"Column not found: {name}", suggest(str(name), known))
    if len(found) > 1:
        choices = " or ".join(str(field.name) for field in found)
        raise AmbiguousColumnError(
            f"Ambiguous column reference: {name}", f"Use viewCol or schemaCol to say {choices}."
        )
    return found[0]
