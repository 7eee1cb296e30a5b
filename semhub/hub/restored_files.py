"""The files that a backup holds beside the store, and how a restore that was unpacked whole takes their places."""

import shutil
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from semhub.durable import rename_durably, replacing
from semhub.hub.folders import DATA_FOLDER, INDEXES, STATISTICS, STORE, USERS
from semhub.project.files import FOLDERS
from semhub.project.resources import EXCLUSION_LISTS, MODULES, REFERENCE_DATA
from semhub.store import generations

PLACES = (
    *FOLDERS,
    MODULES,
    REFERENCE_DATA,
    EXCLUSION_LISTS,
    f"{DATA_FOLDER}/{STATISTICS}",
    f"{DATA_FOLDER}/{USERS}",
)
"""Files and folders, by path in the project. Input files are not among them."""

UNPACKING, UNPACKED = "restore.partial", "restore"
"""Folders beside the store. Renaming the first to the second is what makes a restore happen."""


def kept_files(project: Path) -> Iterator[str]:
    """By path in the project."""
    for place in map(project.joinpath, PLACES):
        for file in (place, *sorted(place.rglob("*"))):
            if file.is_file() and "__pycache__" not in file.relative_to(project).parts:
                yield file.relative_to(project).as_posix()


def displaced(project: Path, unpacked: Path) -> list[str]:
    """The project's files that the backup lacks, or has in another form."""
    return [
        name
        for name in kept_files(project)
        if not (unpacked / name).is_file() or (unpacked / name).read_bytes() != (project / name).read_bytes()
    ]


def finish_restore(project: Path) -> Path | None:
    """Every step can be repeated. Returns where displaced configuration went. The caller holds the lock."""
    data = project / DATA_FOLDER
    unpacked, unpacking = data / UNPACKED, data / UNPACKING
    shutil.rmtree(unpacking, ignore_errors=True)
    if not unpacked.exists():
        return None
    shutil.rmtree(data / INDEXES, ignore_errors=True)
    if (unpacked / STORE).exists():
        generations.promote(unpacked / STORE, data / STORE)
    generations.settle(data / STORE)

    aside = data / "replaced" / f"{datetime.now(UTC):%Y%m%dT%H%M%S}"
    for name in displaced(project, unpacked):
        if not name.startswith(DATA_FOLDER):  # Configuration may be work that is kept nowhere else.
            _copy(project / name, aside / name)
        (project / name).unlink()
    for name in kept_files(unpacked):
        if not (project / name).exists():
            _copy(unpacked / name, project / name)
    rename_durably(unpacked, unpacking)
    shutil.rmtree(unpacking)
    return aside if aside.exists() else None


def _copy(source: Path, target: Path) -> None:
    with replacing(target) as stream:
        stream.write(source.read_bytes())
