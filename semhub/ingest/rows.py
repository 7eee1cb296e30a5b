"""The parts of a table as rows that have an identity, and values of their datatypes."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

import polars as pl

from semhub.ingest.columns import Identified, Occurrences, identify
from semhub.ingest.nesting import unnested_for
from semhub.ingest.table import Table, first_reason
from semhub.ingest.values import Survey, faults, read_values
from semhub.model.columns import ColumnFormat, Columns, find_header
from semhub.model.flows import Field
from semhub.paths.datatypes import is_text

REPLACED_WHOLE = "A row replaces its whole record, so what the row lacks is now empty."

Parts = Callable[[], Iterator[Table]]
"""Reads a table from its start. A long one is read twice: first to see how its columns are spelt."""


@dataclass(frozen=True, slots=True)
class Rows:
    identified: Identified
    fields: Mapping[str, Field]
    """By header."""
    values: Mapping[str, pl.Series]
    """The canonical text of each of those columns. Nested ones stay JSON."""

    @property
    def table(self) -> Table:
        return self.identified.table

    def set_aside(self, reasons: pl.Series | None) -> "Rows":
        """A tombstone is kept, since its values do not matter."""
        if reasons is None:
            return self
        reasons = reasons.set(self.identified.deleted, None)
        values = {header: column.filter(reasons.is_null()) for header, column in self.values.items()}
        return Rows(self.identified.set_aside(reasons), self.fields, values)


@dataclass(frozen=True, slots=True)
class RowReader:
    columns: Columns
    source: str | None
    fields: Sequence[Field]
    strict: bool = True
    """Whether a value that is not of its datatype rejects its row. If not, it is null in `values`."""
    occurrences: Occurrences = field(default_factory=Occurrences)

    def read(self, parts: Parts) -> Iterator[Rows]:
        first = next(rest := self._unnested(parts))
        second = next(rest, None)
        if second is None:
            yield self._rows(first, self._formats([first]))
            return
        tables = chain([first, second], rest)
        del first, second
        has_typed_fields = any(each.format.datatype != "string" for each in self.fields)
        if has_typed_fields or self.columns.of(self.source or "").updated:
            formats, tables = self._formats(tables), chain(self._unnested(parts))
        else:
            formats = {}
        yield from (self._rows(table, formats) for table in tables)

    def _unnested(self, parts: Parts) -> Iterator[Table]:
        wanted = {*(each.header for each in self.fields), *self.columns.of(self.source or "").named.values()}
        return (unnested_for(table, wanted) for table in parts())

    def _formats(self, tables: Iterator[Table] | Sequence[Table]) -> dict[str, ColumnFormat]:
        """The settled format of each typed column, by header. That of the source time is under ""."""
        columns, file = self.columns.of(self.source or ""), None
        surveys: dict[str, Survey] = {}
        for table in tables:
            file = table.file
            for header, each in match_fields(self.fields, table.columns.columns).items():
                if not is_text(each.format.datatype) and header not in table.nested:
                    order, mark = each.format.date_order, each.format.decimal_mark
                    given = replace(
                        each.format,
                        date_order=order or columns.date_order,
                        decimal_mark=mark or columns.decimal_mark,
                    )
                    surveys.setdefault(header, Survey(given, header)).see(table.columns[header])
            if columns.updated and (time := find_header(columns.updated, table.columns.columns)):
                own = surveys[time].given.date_order if time in surveys else columns.date_order
                surveys.setdefault("", Survey(ColumnFormat("dateTime", own), time)).see(table.columns[time])
        return {header: survey.settle(file) for header, survey in surveys.items()}

    def _rows(self, table: Table, formats: Mapping[str, ColumnFormat]) -> Rows:
        columns = replace(self.columns, date_order=formats[""].date_order) if "" in formats else self.columns
        identified = identify(table, columns, self.source, self.occurrences)
        fields = match_fields(self.fields, table.columns.columns)
        values, reasons = {}, []
        for header in fields:
            values[header] = text = identified.table.columns[header]
            if header in formats and header not in table.nested:
                values[header] = read_values(text, formats[header])
                if self.strict and not fields[header].keeps_invalid:
                    reasons.append(faults(text, values[header], formats[header].datatype))
        return Rows(identified, fields, values).set_aside(first_reason(reasons))


def match_fields(fields: Sequence[Field], headers: Sequence[str]) -> dict[str, Field]:
    """The field of each header that has one, in the order of the fields. Exact spellings choose first."""
    found: dict[str, Field] = {}
    exact = {each.header for each in fields}.intersection(headers)
    free = [header for header in headers if header not in exact]
    for each in fields:
        if header := each.header if each.header in exact else find_header(each.header, free):
            found.setdefault(header, each)
    return found
