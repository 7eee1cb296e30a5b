"""The commands that write a project's configuration from its data."""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from semhub.cli.columns import NO_FLAGS, ColumnFlags, Corrections, Repeated, listed, named_files, pairs
from semhub.cli.output import HERE, Flag, ProjectFolder, opened, print_table, printable, progress_bars, say
from semhub.cli.preview import print_preview

if TYPE_CHECKING:
    from semhub.hub.setup.adding import Added


def init(
    folder: Path,
    /,
    *,
    files: Annotated[list[Path], Parameter(name="--from", consume_multiple=True, negative=())],
    entity: str,
    flags: ColumnFlags = NO_FLAGS,
    map: Corrections = (),
    references: Repeated = (),
    trust: str = "",
    match_options: Path | None = None,
    no_match: Flag = False,
) -> None:
    """Write a project for some files: model, steps, flow and options. Nothing is loaded.

    Parameters
    ----------
    folder
        Where to write it.
    files
        Tables of one kind of record. Each is a source, named like the file unless written as SOURCE=FILE.
    entity
        What a row is, such as Customer.
    references
        A column that holds the id of another record of these, such as manager_id=Employee.
    trust
        Sources, the most trusted first, such as crm,billing. Then the newest value wins.
    match_options
        Rules, or a model that was learned before. Default: learned from the files.
    no_match
        Make each record an entity of its own.
    """
    from semhub.hub.setup.starting import init as start

    with progress_bars() as progress:
        added = start(
            folder,
            named_files(files),
            entity,
            columns=flags.columns(),
            map=pairs("--map", map),
            references=pairs("--references", references),
            trust=listed(trust),
            match_options=match_options,
            match=not no_match,
            progress=progress,
        )
    _describe(added, folder)


def add(
    file: Path,
    /,
    *,
    entity: str,
    as_source: Annotated[str | None, Parameter(name="--as")] = None,
    flags: ColumnFlags = NO_FLAGS,
    map: Corrections = (),
    references: Repeated = (),
    trust: str = "",
    match_options: Path | None = None,
    no_match: Flag = False,
    project: ProjectFolder = HERE,
) -> None:
    """Add a source or a type to a project. Nothing is loaded.

    Parameters
    ----------
    file
        A table of records.
    entity
        What a row is: one of the project's types, or a new one.
    as_source
        The name of the source. Default: the file's.
    references
        A foreign key, and the source whose ids it holds, such as customer_id=Customer@crm.
    trust
        All of the type's trusted sources, the most trusted first.
    match_options
        Rules for a new type. Default: learned from the file.
    no_match
        Make each record of a new type an entity of its own.
    """
    with opened(project) as hub:
        added = hub.add(
            {as_source: file} if as_source else file,
            entity,
            columns=flags.columns(),
            map=pairs("--map", map),
            references=pairs("--references", references),
            trust=listed(trust),
            match_options=match_options,
            match=not no_match,
        )
    _describe(added, project)


def retrain(
    *, preview: Flag = False, entity: str | None = None, limit: int = 20, project: ProjectFolder = HERE
) -> int:
    """Learn again, from the records and stewards' decisions, and apply the result.

    Parameters
    ----------
    preview
        Show what would change, and write nothing.
    entity
        The type to learn. Default: all that have a learned model.
    limit
        How many rows of each list a preview prints.
    """
    with opened(project) as hub:
        retrained = hub.retrain(entity, preview=preview)
    print(*retrained.notes, sep="\n")
    if retrained.preview:
        print_preview(retrained.preview, limit)
        say("Nothing was written. Leave out --preview to apply this.")
        return 0
    print(*(f"Changed {file}" for file in retrained.files), retrained.outcome, sep="\n")
    return int(bool(retrained.outcome.failures))


def _describe(added: Added, folder: Path) -> None:
    def datatype(name: str) -> str:
        own = added.properties[name]
        key = own.foreign_key
        return (
            f"-> {key.entity_type}.{key.join_property}" if key else "array" if own.many else str(own.datatype)
        )

    fed = {name: feeds for name, *feeds in added.alignment.rows()}
    rows = [[name, datatype(name), *fed[name]] for name in added.properties if name in fed]
    print_table([added.entity_type, "datatype", *added.alignment.sources], rows)
    print(
        f"\nWrote {len(added.created)} files.",
        *(f"Changed {file}" for file in added.changed),
        sep="\n",
    )
    for note in added.notes:
        say(printable(note))
    command = shlex.join(["semhub", "run", added.flow, *(["-p", str(folder)] if folder != HERE else [])])
    say(f"Nothing is loaded yet. Next: {command}")
