"""The files of an ingestion step, as raw documents."""

from __future__ import annotations

import base64
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import polars as pl

from semhub.ingest.columns import Occurrences
from semhub.ingest.records import json_lines
from semhub.ingest.rows import REPLACED_WHOLE, Parts, RowReader, Rows
from semhub.ingest.table import NO_REJECTS, json_string, rejects_of
from semhub.ingest.tables import JSON_LINES, WORKBOOKS, read_parts
from semhub.ingest.text import UTF8, encoding_of, is_utf8, read_whole, suffix_of
from semhub.ingest.triples import RDF_SUFFIXES
from semhub.ingest.uris import file_uri, keyed_uris, row_uris
from semhub.ingest.values import BLANKS
from semhub.model.documents import Document, Documents, Flat, Format, Shape
from semhub.model.errors import InputError, LimitError
from semhub.model.flows import Field, Ingestion, SourceFormat
from semhub.paths.datatypes import cast_column
from semhub.paths.parsing import dump_json, dump_xml, parse_json, parse_xml

FILES_AT_ONCE = 5000

_DELIMITED = (".csv", ".tsv", ".psv", ".txt")
_SUFFIXES = {
    SourceFormat.JSON: (".json", *JSON_LINES, ""),
    SourceFormat.XML: (".xml", ".xhtml", ".html", ""),
    SourceFormat.CSV: (*_DELIMITED, *WORKBOOKS, ".parquet"),
    SourceFormat.TABLE: (*_DELIMITED, *WORKBOOKS, ".parquet", ".json", *JSON_LINES, ".xml"),
    SourceFormat.TEXT: (".txt",),
    SourceFormat.TURTLE: RDF_SUFFIXES,
}
_NOT_BINARY = (*_DELIMITED, ".json", ".xml", ".xhtml", ".html", "")


@dataclass(frozen=True, slots=True)
class Raw:
    """Documents with no envelopes. All that was read is here: as one of them, a tombstone or a reject."""

    documents: Documents
    rejects: pl.DataFrame = field(default_factory=lambda: NO_REJECTS)
    tombstones: Documents = field(default_factory=lambda: Documents.of([]))
    notes: tuple[str, ...] = ()
    table: str | None = None
    """The file, if they are its rows."""
    overtaken: int = 0
    """Tombstones that a later row of the same record undoes."""


def files_in(place: Path, format: SourceFormat, file: str) -> tuple[list[Path], int]:
    """The file itself or those of this format in the folder, at any depth, and how many others there are."""
    if place.is_file():
        return [place], 0
    if not place.is_dir():
        raise InputError("there is no such file or folder", "Correct the step's inputFilePath.", file)
    paths = []
    for folder, below, names in os.walk(place):
        below[:] = [name for name in below if not name.startswith(".")]
        # Office keeps a lock file, ~$NAME, beside each workbook that is open.
        paths += [Path(folder, name) for name in names if not name.startswith((".", "~$"))]
    if format is SourceFormat.BINARY:
        fitting = [path for path in paths if path.suffix.lower() not in _NOT_BINARY]
    else:
        fitting = [path for path in paths if suffix_of(path) in _SUFFIXES[format]]
    return sorted(path for path in fitting if path.is_file()), len(paths) - len(fitting)


@dataclass(frozen=True, slots=True)
class Source:
    ingestion: Ingestion
    step: str
    target: Format
    wanted: Sequence[Field] = ()
    """What later steps read, so that headers and values can be given in the spelling that they expect."""
    occurrences: Occurrences = field(default_factory=Occurrences)

    def table(self, path: Path, file: str) -> Iterator[Raw]:
        return self.rows(lambda: read_parts(path, self.ingestion.columns.layout, file), path)

    def rows(self, parts: Parts, path: Path = Path()) -> Iterator[Raw]:
        ingestion, fields = self.ingestion, self._fields()
        reader = RowReader(ingestion.columns, ingestion.source, fields, ingestion.is_keyed, self.occurrences)
        for rows in reader.read(parts):
            identified, table = rows.identified, rows.table
            if ingestion.is_keyed:
                uris = keyed_uris(self.step, identified, self.target)
            else:
                uris = row_uris(ingestion, self.step, path, identified.source_id, self.target)
                identified = replace(identified, source_id=identified.source_id.clear(len(table)))
            content, flat = self._objects(rows)
            documents = Documents.from_columns(identified.frame(uri=uris, content=content), flat)
            notes = (*table.notes, *self._lacking(rows))
            living, tombstones = identified.split(documents)
            yield Raw(
                living,
                table.rejects,
                tombstones,
                notes,
                table.file,
                len(table) - len(living) - len(tombstones),
            )

    def documents(self, files: Sequence[tuple[Path, str]]) -> Iterator[Raw]:
        """One for each file, or for each line of JSON Lines or object of a JSON array."""
        found: list[Document] = []
        owners: dict[str, str] = {}
        rejects = [NO_REJECTS]
        for position, (path, file) in enumerate(files, 1):
            try:
                if suffix_of(path) in JSON_LINES and self.ingestion.format is SourceFormat.JSON:
                    for values, refused in json_lines(path, file, self.ingestion.columns.layout):
                        yield Raw(self._listed(values, path, file), refused)
                else:
                    content, format_ = self._content(path, file)
                    uri = file_uri(self.ingestion, path)
                    if format_ is Format.JSON and content.startswith("[{"):
                        yield Raw(self._listed(list(enumerate(parse_json(content), 1)), path, file))
                    elif (other := owners.setdefault(uri, file)) != file:
                        raise InputError(
                            f"{other} has the URI {uri} too; outputURIReplacement can keep folders"
                        )
                    else:
                        found.append(Document(uri, content, format_, source=self.ingestion.source, file=file))
            except (InputError, LimitError) as fault:
                line = fault.place.removeprefix("line ").partition(",")[0]
                number = int(line) if line.isdecimal() else None
                rejects.append(rejects_of(file, [number], [fault.problem], [None]))
            if position % FILES_AT_ONCE == 0 or position == len(files):
                yield Raw(Documents.of(found), pl.concat(rejects))
                found, rejects = [], [NO_REJECTS]

    def _listed(self, values: Sequence[tuple[int, object]], path: Path, file: str) -> Documents:
        frame = pl.Series("content", [dump_json(value) for _, value in values], pl.String).to_frame()
        return Documents.from_columns(
            frame.with_columns(
                uri=row_uris(self.ingestion, self.step, path, self.occurrences.ids(frame), self.target),
                line=pl.Series([line for line, _ in values], dtype=pl.Int64),
                file=pl.lit(file),
                source=pl.lit(self.ingestion.source),
            )
        )

    def _content(self, path: Path, file: str) -> tuple[str, Format]:
        format_ = self.ingestion.format
        if format_ is SourceFormat.BINARY or self.target is Format.BINARY:
            return base64.b64encode(read_whole(path, file, unzip=False)).decode(), Format.BINARY
        data = read_whole(path, file)
        if format_ is SourceFormat.XML and self.target is not Format.TEXT:
            return dump_xml(parse_xml(data, file)), Format.XML
        encoding = self.ingestion.columns.layout.encoding or (
            UTF8 if is_utf8(data) else encoding_of(path, file)
        )
        try:
            text = data.decode("utf-8-sig" if encoding == UTF8 else encoding)
        except (UnicodeError, LookupError) as error:
            raise InputError(
                f"it cannot be read as {encoding}: {error}", "Save it as UTF-8.", file
            ) from error
        if format_ is SourceFormat.JSON and self.target is not Format.TEXT:
            return dump_json(parse_json(text, file)), Format.JSON
        return text, Format.TEXT

    def _fields(self) -> list[Field]:
        """The step's own, with the datatypes that later steps want of them, and then the others."""
        wanted = {each.name: each for each in self.wanted}
        own = []
        for each in self.ingestion.fields:
            later = wanted.pop(each.name, each)
            datatype = later.format.datatype if each.format.datatype == "string" else each.format.datatype
            own.append(replace(each, format=replace(each.format, datatype=datatype)))
        headers = {each.header for each in own}
        return [*own, *(each for each in wanted.values() if each.header not in headers)]

    def _lacking(self, rows: Rows) -> list[str]:
        file, present = rows.table.file, {each.header for each in rows.fields.values()}
        expected = [each.header for each in self._fields() if each.expected]
        lacking = [header for header in expected if header not in present]
        if not lacking or rows.identified.deleted.all():
            return []
        problem = f"it has no column {', '.join(map(repr, lacking))}, which {self.step} is to give"
        only_identifies = set(present) <= set(rows.identified.consumed)
        if self.ingestion.is_keyed and only_identifies:
            raise InputError(problem, "Check that it is a file of this source.", file)
        known = {*rows.fields, *rows.identified.consumed}
        new = [header for header in rows.table.columns.columns if header not in known]
        # A renamed column would empty its property in every record. Objects leave out keys as they please.
        has_header = file and suffix_of(Path(file)) in _SUFFIXES[SourceFormat.CSV]
        if self.ingestion.is_keyed and has_header and 0 < len(new) <= len(lacking):
            names = " or ".join(map(repr, new))
            fix = f"If it is now {names}, rename it here or in the step. If it has gone, add it, empty."
            raise InputError(problem, fix, file, "the header")
        return [str(InputError(problem, REPLACED_WHOLE if self.ingestion.is_keyed else "", file))]

    def _objects(self, rows: Rows) -> tuple[pl.Series, Flat | None]:
        """Each row as a JSON object of text."""
        table, named, nested = rows.table, {}, set()
        deleted = self.ingestion.columns.deleted and rows.identified.consumed[-1]
        for text in table.columns:
            each = rows.fields.get(text.name)
            name = each.name if each else text.name
            if text.name != deleted and (each or name not in {other.name for other in rows.fields.values()}):
                column = self._spelt(text, rows.values[text.name], each) if each else text
                named[name] = column.alias(name)
                nested |= {name} if text.name in table.nested else set()
        if self.ingestion.is_keyed:
            named = dict(sorted(named.items()))  # So that the order of the columns is no change.
        else:
            named = {n: column if n in nested else column.fill_null("") for n, column in named.items()}
        if not nested and named:
            columns = pl.DataFrame(list(named.values()))
            return columns.to_struct().struct.json_encode(), Flat(Shape(()), columns)
        members = [
            f",{dump_json(name)}:" + (pl.lit(column) if name in nested else json_string(pl.lit(column)))
            for name, column in named.items()
        ]
        joined = pl.concat_str(pl.repeat("", len(table), eager=True), *members, ignore_nulls=True)
        return pl.select("{" + joined.str.slice(1) + "}").to_series(), None

    @staticmethod
    def _spelt(text: pl.Series, values: pl.Series, each: Field) -> pl.Series:
        """As it was sent, unless a mapping would not read that as the same value."""
        if values is text:
            return text
        sent, read = pl.lit(text), pl.lit(values)
        blank = read.is_null() & sent.str.to_lowercase().is_in(BLANKS)
        fine = pl.lit(cast_column(text, each.format.datatype)) == read
        return pl.select(
            pl.when(blank).then(None).when(fine).then(sent).otherwise(read.fill_null(sent))
        ).to_series()
