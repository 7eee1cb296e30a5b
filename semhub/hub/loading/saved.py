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
from semhub.hub.loading.routes import with_defaults
from semhub.hub.outcome import Tally
from semhub.model.errors import InputError
from semhub.model.flows import Step
from semhub.project.readings import mapping_steps_after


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
