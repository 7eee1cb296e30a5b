"""Makes a project from files of records."""

import shutil
from contextlib import closing
from os import PathLike
from pathlib import Path
from typing import Any

from semhub.hub.folders import DATA_FOLDER
from semhub.hub.session import owner
from semhub.hub.setup.adding import Added, Adding
from semhub.hub.workspace import Workspace
from semhub.model.errors import Faults, InputError
from semhub.model.progress import Progress, silent
from semhub.project.project import Project


def init(
    folder: str | PathLike[str], data: Any, entity: str, *, progress: Progress = silent, **options: Any
) -> Added:
    """Writes a project for these files or frames, and loads nothing. `options` are those of `Hub.add`."""
    project, faults = Path(folder), Faults()
    if project.exists() and not project.is_dir():
        raise InputError("this is a file", "Name a folder for the project.", project)
    if Project.read(project, faults=faults).files or faults.found:
        raise InputError(
            "this folder holds a project already", "Use `semhub add`, or name a new folder.", project
        )
    data_folder = project.resolve() / DATA_FOLDER
    made = [path for path in (data_folder, *data_folder.parents) if not path.exists()]
    project.mkdir(parents=True, exist_ok=True)
    try:
        with closing(Workspace(project)) as workspace:
            return Adding(workspace, owner(), progress).add(data, entity, **options)
    except BaseException:
        if made:
            shutil.rmtree(made[-1], ignore_errors=True)
        raise
