"""Where a project keeps its data."""

import fcntl
from pathlib import Path
from typing import IO

from semhub.model.errors import InputError, StoreError

DATA_FOLDER = ".semhub"
STORE, INDEXES, CHECKPOINTS, STATISTICS, USERS = "store", "indexes", "checkpoints", "statistics", "users.json"


def data_folder(project: Path) -> Path:
    """Made on first use, for its owner alone, and kept out of version control."""
    data = project.resolve() / DATA_FOLDER
    if not project.is_dir():
        raise InputError(
            "there is no such project folder", "Name one with -p, or make one with init.", project
        )
    ignored = data / ".gitignore"
    if not ignored.exists() or not ignored.stat().st_size:  # A full disk leaves it empty.
        data.mkdir(exist_ok=True)
        data.chmod(0o700)
        ignored.write_text("*\n")
    return data


def lock_project(project: Path) -> IO[str]:
    """Keeps other processes out until the file is closed, or this process ends in any way."""
    lock = (data_folder(project) / "lock").open("a")
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        lock.close()
        raise StoreError(
            "another process has the project open",
            "Wait for it to end, or stop it. Beside `semhub serve`, most commands can run at once.",
            project.resolve(),
        ) from None
    return lock
