"""Loads a file as a source that the project knows: through that source's ingestion and mapping steps."""

from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path

import polars as pl

from semhub.hub.draft import Draft
from semhub.hub.flows.batches import Context
from semhub.hub.flows.jobs import StepRun
from semhub.hub.flows.steps import ReadyStep
from semhub.hub.intake import Counts
from semhub.hub.loading.request import Input, Request
from semhub.hub.outcome import Tally
from semhub.model.columns import ROLES, Columns, find_header
from semhub.model.errors import InputError
from semhub.model.flows import Ingestion, Step
from semhub.project.project import Project
from semhub.project.readings import mapping_steps_after


def saved_sources(project: Project, entity_type: str | None) -> list[tuple[Step, Ingestion]]:
    """The ingestion steps whose documents are mapped to this type, or to any."""
    return [
        (step, step.ingestion)
        for step in project.steps.values()
        if step.ingestion
        and any(entity_type in (None, later.entity_type) for later in mapping_steps_after(step, project))
    ]


def fits(ingestion: Ingestion, headers: Sequence[str]) -> bool:
    """Whether a table has the columns that the step lists, or the nested ones that hold them."""
    return (
        ingestion.is_keyed
        and bool(ingestion.fields)
        and all(
            find_header(each.header, headers) or each.header.partition(".")[0] in headers
            for each in ingestion.fields
        )
    )


def with_defaults(
    given: Columns, saved: Sequence[Ingestion], headers: Sequence[str] | None = None
) -> Columns:
    """What is not given comes from the first step that says it: if `headers` are known, of a column among them."""

    def first(name: str) -> object:
        values = [getattr(ingestion.columns, name) for ingestion in saved]
        known = [v for v in values if v and (name not in ROLES or headers is None or find_header(v, headers))]
        return getattr(given, name) or next(iter(known), None)

    return replace(given, **{name: first(name) for name in (*ROLES, "date_order", "decimal_mark")})  # type: ignore[arg-type]


def usual_columns(project: Project, entity_type: str, given: Columns, headers: Sequence[str]) -> Columns:
    """What is not given is as the type's ingestion steps have it, or else under the names that people use."""
    columns = with_defaults(
        given, [ingestion for _, ingestion in saved_sources(project, entity_type)], headers
    )
    model = project.models.get(entity_type)
    ids = ("sourceId", "id", model and model.root.primary_key)
    usual_id = next((found for name in ids if name and (found := find_header(name, headers))), None)
    return replace(
        columns, id=columns.id or usual_id, source=columns.source or find_header("source", headers)
    )


def load_as(draft: Draft, step: Step, inputs: Sequence[Input], request: Request, counts: Counts) -> None:
    context = Context(draft, force=request.force, probe=True)
    later = [replace(each, only_this_job=True) for each in mapping_steps_after(step, draft.project)]
    chosen = [_as_requested(step, inputs, request), *later]
    steps = [ReadyStep(context, each, "load", number) for number, each in enumerate(chosen, 1)]
    runs = [StepRun(ready.number, ready.step) for ready in steps]
    for ready, run in zip(steps, runs, strict=True):
        ready.run(run, inputs=inputs)
        counts.warn([*run.counts.warnings, *run.errors])
    staged, *mapped = (run.counts for run in runs)
    # A row that several mappings refuse is still one row.
    refused = pl.concat([each.rejects for each in mapped]).unique(
        ["file", "line"], keep="first", maintain_order=True
    )
    counts.reject(staged.rejects)
    counts.reject(refused)
    counts.accepted += staged.accepted - refused.height
    counts.absent += staged.absent
    counts.tally += _tally(staged, mapped)


def _as_requested(step: Step, inputs: Sequence[Input], request: Request) -> Step:
    assert step.ingestion is not None
    saved, given = step.ingestion, request.columns.of(step.ingestion.source)
    if not saved.reads_rows and not all(isinstance(each, Path) for each in inputs):
        raise InputError(f"the source {saved.source} is one of {saved.format} files", "Pass their paths.")
    said = {each.name: value for each in fields(given.layout) if (value := getattr(given.layout, each.name))}
    columns = replace(with_defaults(given, [saved]), layout=replace(saved.columns.layout, **said))
    # A delta must not pass for the snapshot that the step's own file may be.
    return replace(step, ingestion=replace(saved, columns=columns, snapshot=request.snapshot))


def _tally(staged: Counts, mapped: Sequence[Counts]) -> Tally:
    """Mapping tells what was added or updated, and ingestion what was stale or deleted."""
    records, rows = sum((each.tally for each in mapped), Tally()), staged.tally
    # A stale row leaves its staged document as it was, and mapping that again is no news.
    remapped = mapped[0].read - rows.added - rows.updated - rows.unchanged
    records = replace(records, unchanged=records.unchanged - min(max(remapped, 0), records.unchanged))
    return records + replace(rows, added=0, updated=0, unchanged=0)
