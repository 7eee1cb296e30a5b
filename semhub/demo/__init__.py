"""An example project of invented customers and orders from three sources."""

import shutil
from pathlib import Path

from semhub.model.errors import InputError

_PROJECT = Path(__file__).with_name("project")
_FLOW = Path("flows/customers.flow.json")


def write_demo(folder: Path) -> None:
    """Copies the project there. An earlier copy is left as it is, with any edits."""
    if (folder / _FLOW).is_file():
        return
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError("the folder is not empty", "Name a new folder for the demo.", folder)
    shutil.copytree(_PROJECT, folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
