"""The commands that bring records in and take them out."""

from __future__ import annotations

import json
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from semhub.cli.columns import NO_FLAGS, ColumnFlags, Repeated, listed
from semhub.cli.output import (
    HERE,
    INTERRUPTED,
    EntityTypeName,
    Flag,
    ProjectFolder,
    Scheduler,
    ids_in,
    on_interrupt,
    opened,
    print_table,
    printable,
    say,
    text_or_file,
)
from semhub.model.errors import InputError

if TYPE_CHECKING:
    from semhub.hub.intake import Counts
    from semhub.hub.loading.loading import Loaded

SHOWN_REJECTS = 10


def run(
    *flows: str,
    steps: str | None = None,
    options: str | None = None,
    resume: Flag = False,
    force: Flag = False,
    scheduler: Scheduler = None,
    project: ProjectFolder = HERE,
) -> int:
    """Run flows in order, or the only one. Ctrl-C stores what is done and stops.

    Parameters
    ----------
    steps
        The steps to run, by number or name, such as 1,2.
    options
        Options that outrank the steps' own, as JSON or @FILE.
    resume
        Go on where the latest job stopped, or the job whose id is given in place of a flow.
    force
        Let a snapshot step delete more than 10% of a source, and read files that later changes have overtaken.
    """
    from semhub.project.spelling import open_options

    stronger = open_options(text_or_file(options), "--options").data if options else None
    cancelled = threading.Event()
    with opened(project) as hub, on_interrupt(cancelled.set):
        if resume:
            result = hub.resume(*flows[:1], force=force, cancelled=cancelled, scheduler=scheduler)
        else:
            result = hub.run(
                *flows,
                steps=listed(steps or "") or None,
                options=stronger,
                force=force,
                cancelled=cancelled,
                scheduler=scheduler,
            )
    for job in result.jobs:
        print(f"{job.flow}: {job.status} (job {job.id})")
        for each in job.steps:
            print(f"  {each.status} {each.number}, {each.step.title}: {each.counts}")
            for error in each.errors:
                say(f"Error: {printable(error)}")
            _explain(each.counts)
    print(result.outcome)
    if cancelled.is_set() and not result.succeeded:
        say("Go on with: semhub run --resume")
        return INTERRUPTED
    return 0 if result.succeeded else 1


def jobs(id: str | None = None, /, *, project: ProjectFolder = HERE) -> None:
    """List the latest jobs, or print the report of one as JSON."""
    with opened(project) as hub:
        reports = [hub.job(id)] if id else hub.jobs()
    if id:
        print(json.dumps({"job": reports[0]}, indent=2))
    else:
        rows = [
            (job["jobId"], job["flow"], job["jobStatus"], job["timeStarted"], job["user"]) for job in reports
        ]
        print_table(("job", "flow", "status", "started", "user"), rows)


def load(
    *files: Path,
    entity: str | None = None,
    as_source: Annotated[str | None, Parameter(name="--as")] = None,
    snapshot: Flag = False,
    force: Flag = False,
    deleted: Repeated = (),
    flags: ColumnFlags = NO_FLAGS,
    project: ProjectFolder = HERE,
) -> int:
    """Add or update records from files, and master them.

    Parameters
    ----------
    files
        CSV, workbooks, Parquet, JSON, JSON Lines or XML, gzipped or not. Turtle gives reference triples.
    entity
        The entity type, whose properties the columns are.
    as_source
        The source, whatever the file's name. Its saved mapping and id are applied.
    snapshot
        The files hold all of their source: delete its other records.
    force
        Let a snapshot delete more than 10% of a source.
    deleted
        The column that marks a row as a tombstone.
    """
    if not files:
        raise InputError("no file is named", "Write: semhub load FILE --entity NAME")
    with opened(project) as hub:
        columns = flags.columns(deleted)
        loaded = hub.load(files, entity, as_source=as_source, columns=columns, snapshot=snapshot, force=force)
    return _summarise(loaded)


def delete(*ids: str, reason: str = "", entity: EntityTypeName = None, project: ProjectFolder = HERE) -> int:
    """Delete records, and master what is left of their entities.

    Parameters
    ----------
    ids
        Records as SOURCE/ID, entity ids, or @FILE with one on each line.
    reason
        Why, for the history.
    """
    named = ids_in(ids, "delete")
    with opened(project) as hub:
        loaded = hub.delete(*named, entity_type=entity, reason=reason)
    print(f"Records: {loaded.tally.deleted:,} deleted.\n{loaded.outcome}")
    return 1 if loaded.outcome.failures else 0


def _summarise(loaded: Loaded) -> int:
    print(f"Records: {loaded}.\n{loaded.outcome}")
    _explain(loaded)
    return 1 if loaded.outcome.failures or (loaded.rejected and not loaded.accepted) else 0


def _explain(counts: Counts) -> None:
    for warning in counts.warnings:
        say(f"Warning: {printable(warning)}")
    for reason in counts.reasons(SHOWN_REJECTS):
        say(f"Rejected: {printable(reason)}")
    if counts.rejected > SHOWN_REJECTS:
        say(f'See all {counts.rejected:,} with: semhub sql "SELECT * FROM semhub.rejects"')
