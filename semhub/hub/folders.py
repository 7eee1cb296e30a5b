"""Where a project keeps its data."""

from pathlib import Path

from semhub.model.errors import InputError

DATA_FOLDER = ".semhub"


def data_folder(project: Path) -> Path:
    """Made on first use, for its owner alone, and kept out of version control."""
    data = project.resolve() / DATA_FOLDER
    if not project.is_dir():
        raise InputError(
            "there is no such project folder", "Name one with -p, or make one with init.", project
        )
    if not (data / ".gitignore").exists():
        data.mkdir(exist_ok=True)
        data.chmod(0o700)
        (data / ".gitignore").write_text("*\n")
    return data
