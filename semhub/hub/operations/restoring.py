"""Puts a backup in the place of a project's data, which need not be readable any more."""

import shutil
from dataclasses import dataclass
from os import PathLike
from pathlib import Path, PurePosixPath
from zipfile import ZipFile

from semhub.durable import rename_durably, replacing
from semhub.hub.folders import STORE, data_folder, lock_project
from semhub.hub.operations import archive
from semhub.hub.restored_files import PLACES, UNPACKED, UNPACKING, displaced, finish_restore
from semhub.model.errors import InputError, StoreError, unwritable
from semhub.model.progress import Progress, silent
from semhub.store.dump import build
from semhub.store.store import Store


@dataclass(frozen=True, slots=True)
class Restored:
    backup: archive.Backup
    replaced: Path | None
    """The folder that keeps the configuration files which differed from the backup's."""


def restore(
    file: str | PathLike[str],
    folder: str | PathLike[str] = ".",
    *,
    force: bool = False,
    progress: Progress = silent,
) -> Restored:
    """All or nothing, into a project that is not open. The folder is made if it is missing."""
    file, project = Path(file), Path(folder).resolve()
    progress("Checking the backup", 0, None)
    with archive.reading(file) as (zipped, backup):
        project.mkdir(parents=True, exist_ok=True)
        with lock_project(project):
            finish_restore(project)
            unpacking = data_folder(project) / UNPACKING
            try:
                _unpack_files(zipped, unpacking, file)
                if not force:
                    _check_nothing_is_lost(project, unpacking)
                progress("Building the store", 0, None)
                _unpack_store(zipped, unpacking, file)
                rename_durably(unpacking, unpacking.with_name(UNPACKED))
            except OSError as error:
                raise unwritable(error, project, "Check the folder's permissions.") from error
            finally:
                shutil.rmtree(unpacking, ignore_errors=True)
            return Restored(backup, finish_restore(project))


def _unpack_files(zipped: ZipFile, folder: Path, file: Path) -> None:
    folder.mkdir()
    for name in set(zipped.namelist()) - {archive.MANIFEST, archive.QUADS}:
        path = PurePosixPath(name)
        if ".." in path.parts or not any(map(path.is_relative_to, PLACES)):
            raise InputError(
                f"the backup holds {name!r}, which is no file of a project", "Use another.", file
            )
        with replacing(folder / name) as stream:
            stream.write(zipped.read(name))


def _unpack_store(zipped: ZipFile, folder: Path, file: Path) -> None:
    try:
        with zipped.open(archive.QUADS) as quads:
            build(folder / STORE, quads)
    except (KeyError, SyntaxError):
        raise InputError("the backup's quads cannot be read", "Use another.", file) from None


def _check_nothing_is_lost(project: Path, unpacked: Path) -> None:
    fix = "To replace it, repeat with --force. Or restore into a new folder, with -p."
    if _has_data(data_folder(project) / STORE):
        raise InputError("the project already has data", fix, project)
    if differing := displaced(project, unpacked):
        raise InputError("the backup lacks this file, or has another version", fix, project / differing[0])


def _has_data(folder: Path) -> bool:
    try:
        store = Store(folder)
    except StoreError:
        return True
    store.handle.close()
    return store.head > 0
