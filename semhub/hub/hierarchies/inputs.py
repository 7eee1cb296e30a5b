"""Reads the input tables, from a folder or from frames, into one form that ignores the order of rows."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from semhub.hierarchy.tables import INPUTS, LARGEST_FACTOR, SHAPES, Tables
from semhub.ingest.frames import table_of
from semhub.ingest.spreadsheet import revived
from semhub.ingest.table import Table
from semhub.ingest.tables import read_table
from semhub.model.columns import find_header
from semhub.model.errors import InputError, suggest

if TYPE_CHECKING:
    from semhub.hub.hierarchies.survey import Survey

Inputs = str | PathLike[str] | Mapping[str, Any]
"""A folder of `<table>.csv`, or tables by name: Polars, pandas, Arrow or lists of dicts."""

_ENDING = re.compile(r"(?i)\.(csv|tsv|txt|xlsx|xls|ods|parquet|jsonl)(\.gz)?$")


def read_inputs(inputs: Inputs) -> dict[str, Table]:
    """The tables that are given and have rows, each with exactly its own columns."""
    where = None
    if isinstance(inputs, Mapping):
        tables = {_input_name(name): table_of(given, name) for name, given in inputs.items() if len(given)}
    else:
        where = Path(inputs)
        tables = {name: read_table(file) for name, file in _files(where).items()}
    if not len(tables.get("top_level_matches", ())):
        fix = "List masterid and non_masterid there, or let `semhub hierarchy duplicates` propose them."
        raise InputError("top_level_matches is missing or has no rows", fix, where)
    return {name: shaped(name, table) for name, table in tables.items() if table.read}


def shaped(name: str, table: Table) -> Table:
    for file, line, reason, _ in table.rejects.iter_rows():
        raise InputError(reason, "Correct the row.", file, f"line {line}")
    columns = {column: revived(table.columns[table.header(column, name)]) for column in SHAPES[name].columns}
    return replace(table, columns=pl.DataFrame(columns))


def settled(tables: Mapping[str, Table], survey: Survey) -> tuple[Tables, list[str]]:
    """All the inputs, sorted and with the settings checked; and notes on settings that apply to nothing."""
    settings = _Settings(survey)
    readers: dict[str, Callable[..., Setting]] = {
        "source_confidence": settings.base,
        "confidence_functions": settings.function,
        "field_groups": settings.group,
    }
    frames = {}
    for name, shape in INPUTS.items():
        table = tables.get(name)
        if table is None or name not in readers:
            frames[name] = shape.empty() if table is None else table.columns
            continue
        rows: dict[tuple[str, ...], tuple[object, ...]] = {}
        for line, cells in zip(table.lines, table.columns.iter_rows(), strict=True):
            try:
                if None in cells:
                    raise InputError(f"{shape.columns[cells.index(None)]} is blank", "Fill it in.")
                subject, row = readers[name](*cells)
                if rows.setdefault(subject, row) != row:
                    raise InputError(f"an earlier row says otherwise for {', '.join(subject)}", "Keep one.")
            except InputError as fault:
                raise InputError(fault.problem, fault.fix, table.file, f"line {line}") from None
        frames[name] = pl.DataFrame(list(rows.values()), shape.schema, orient="row")
    notes = [f"{table.file}: {note}" for table in tables.values() for note in table.notes]
    return {name: frame.unique().sort(pl.all()) for name, frame in frames.items()}, notes + sorted(
        settings.notes
    )


Setting = tuple[tuple[str, ...], tuple[object, ...]]
"""What a row is about, which no other row may contradict, and the row."""


class _Settings:
    def __init__(self, survey: Survey) -> None:
        self._survey, self._sources = survey, survey.entities["source"].unique().to_list()
        self.notes: set[str] = set()

    def base(self, source: str, base: str) -> Setting:
        whole = re.fullmatch(r"\+?0*([0-9]{1,10})([.,]0{1,2})?", base)
        if not whole or not 1 <= int(whole[1]) <= LARGEST_FACTOR:
            raise InputError(
                f"the base {base!r} is not an integer from 1 to {LARGEST_FACTOR:,}", "Correct it."
            )
        source = self._source(source)
        return (source,), (source, int(whole[1]))

    def function(self, source: str, object_type: str, function: str) -> Setting:
        subject = self._source(source), known(object_type, self._survey.explorer.objects, "entity type")
        return subject, (*subject, function)

    def group(self, object_type: str, group: str, column: str) -> Setting:
        object_type = known(object_type, self._survey.explorer.objects, "entity type")
        column = known(column, self._survey.mergeable(object_type), f"mergeable column of {object_type}")
        return (object_type, column), (object_type, group.casefold(), column)

    def _source(self, name: str) -> str:
        if not (found := find_header(name, self._sources)):
            self.notes.add(f"No record is from the source {name!r}. {suggest(name, self._sources)}")
        return found or name


def known(name: str, choices: Iterable[str], kind: str) -> str:
    if found := find_header(name, choices):
        return found
    raise InputError(f"{name!r} is no {kind}", suggest(name, choices))


def _input_name(name: str) -> str:
    return known(name.rpartition(".")[2], INPUTS, "input table")


def _files(folder: Path) -> dict[str, Path]:
    if not folder.is_dir():
        raise InputError("this is not a folder", "Name the folder that holds top_level_matches.csv.", folder)
    files: dict[str, Path] = {}
    for file in sorted(folder.iterdir()):
        stem, is_table = _ENDING.subn("", file.name)
        if not is_table or stem.startswith((".", "~")):
            continue
        stem = stem.rpartition(".")[2]  # An export may be named after the schema too.
        name = find_header(stem, SHAPES)
        # Ignoring a misspelt file of remaps or exclusions would retire the very records that it was to keep.
        if name is None and (close := _resembling(stem)):
            raise InputError("this is no input table", f"Name it {close[0]}.csv, or move it away.", file)
        if name in files:
            raise InputError(f"{files[name].name} is the same table", "Keep one of them.", file)
        if name and name in INPUTS:
            files[name] = file
    return files


def _resembling(stem: str) -> Sequence[str]:
    return get_close_matches(stem.lower(), INPUTS, 1, 0.8)
