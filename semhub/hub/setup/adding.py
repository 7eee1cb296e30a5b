"""Adds sources and types to a project. Nothing is loaded."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from semhub.hub.configuration.saving import write_files
from semhub.hub.retraining import Retraining
from semhub.model.access import Role
from semhub.model.columns import Columns, columns_of, find_header
from semhub.model.entity_types import UNTYPED, Property
from semhub.model.errors import Faults, InputError

if TYPE_CHECKING:
    from semhub.hub.setup.addition import Addition
    from semhub.learning.alignment.feeds import Alignment


@dataclass(frozen=True, slots=True)
class Added:
    entity_type: str
    properties: Mapping[str, Property]
    alignment: Alignment
    created: tuple[str, ...]
    changed: tuple[str, ...]
    notes: tuple[str, ...]
    flow: str


class Adding(Retraining):
    def add(
        self,
        data: Any,
        entity: str,
        *,
        id: str | Mapping[str, str] | None = None,
        source: str | None = None,
        updated: str | Mapping[str, str] | None = None,
        unique_per_source: bool = False,
        columns: Columns | None = None,
        map: Mapping[str, str] | None = None,
        references: Mapping[str, str] | None = None,
        match: bool = True,
        match_options: str | PathLike[str] | None = None,
        trust: Sequence[str] = (),
    ) -> Added:
        """Writes the steps for each file or frame, and the type if it is new. A learned type is learned again.

        `data` and the columns are as for `dedupe`. `references` is like `{"customer_id": "Customer@crm"}`.
        """
        from semhub.hub.dedupe.inputs import named_inputs
        from semhub.hub.setup.addition import Addition, Wishes
        from semhub.hub.setup.sources import is_legal, read_sources

        self.principal.require(Role.DEVELOPER)
        self.require_clearance("a file")
        project = self.workspace.latest
        name = find_header(entity, project.models) or entity
        if name not in project.models and (not is_legal(name) or name == UNTYPED):
            raise InputError(
                f"{name!r} cannot name an entity type", "Use a word such as Customer or PostalAddress."
            )
        self.progress("Reading", 0, None)
        columns = columns or columns_of(id, source, updated, unique_per_source)
        sources = read_sources(named_inputs(data), columns, project.folder)
        addition = Addition(project, name, sources, cache(self.lesson), self.progress)
        options = None if match_options is None else Path(match_options)
        addition.work_out(Wishes(references or {}, map or {}, match, options, trust))
        edits, design = addition.writer.edits, addition.design
        self._put(addition)
        return Added(
            name,
            design.all_properties,
            design.alignment,
            tuple(file for file in (*edits, *addition.others) if file not in project.files),
            tuple(file for file, text in edits.items() if project.files.get(file, text) != text),
            tuple(addition.notes),
            addition.writer.flow,
        )

    def _put(self, addition: Addition) -> None:
        """All the files or none, and only if they add no fault to the project."""
        from semhub.hub.validation import validate

        folder, edits = self.workspace.folder, addition.writer.edits
        for file, content in addition.others.items():
            if (folder / file).exists() and (folder / file).read_bytes() != content:
                raise InputError("this file would be overwritten", "Move it, or rename the source.", file)
        had = set(map(str, validate(folder).faults)) if self.workspace.latest.files else set()
        faults = Faults()
        faults.found += [
            fault
            for fault in validate(folder, {**edits, **addition.statistics, **addition.others}).faults
            if str(fault) not in had
        ]
        faults.raise_any()
        self.keep_statistics(addition.statistics)
        texts = {file: (text or "").encode() for file, text in edits.items()}
        write_files(self.workspace, {**addition.others, **texts})
