"""The commands that back up, restore and erase."""

from pathlib import Path

from rich import filesize

from semhub.cli.output import (
    HERE,
    EntityTypeName,
    Flag,
    ProjectFolder,
    ids_in,
    opened,
    printable,
    progress_bars,
    say,
)


def backup(file: Path, /, *, project: ProjectFolder = HERE) -> None:
    """Write the data, users and configuration to one file. A server keeps serving.

    Parameters
    ----------
    file
        Where to write it. An earlier backup there is replaced.
    """
    with opened(project) as hub:
        made = hub.backup(file)
    print(f"Wrote {file} ({filesize.decimal(file.stat().st_size)}), as of commit {made.commit}.")


def restore(file: Path, /, *, force: Flag = False, project: ProjectFolder = HERE) -> None:
    """Make a project what it was when a backup was written.

    Parameters
    ----------
    file
        The backup.
    force
        Replace the project's data, users and configuration, if it has any.
    """
    from semhub.hub.operations.restoring import restore

    with progress_bars() as progress:
        restored = restore(file, project, force=force, progress=progress)
    backup = restored.backup
    print(f"Restored commit {backup.commit}, as backed up at {backup.time:%Y-%m-%d %H:%M} UTC.")
    if restored.replaced:
        say(f"The configuration files that it replaced are in {restored.replaced}.")


def erase(*ids: str, reason: str = "", entity: EntityTypeName = None, project: ProjectFolder = HERE) -> None:
    """Remove records' values for good, from history and the store's files too.

    Parameters
    ----------
    ids
        Records as SOURCE/ID, deleted ones too; entity ids; documents' URIs; reference graphs' names; or @FILE
        with one on each line.
    reason
        Why, for the audit trail.
    """
    named = ids_in(ids, "erase")
    with opened(project) as hub:
        erased = hub.erase(*named, entity_type=entity, reason=reason)
    print(*map(printable, str(erased).splitlines()), sep="\n")
