"""Oxigraph keeps deleted text in its files, so erasing builds the store anew, in a folder beside the old one.

An open store's folder cannot be renamed. So the new one is `store.1` until the next opening, and the highest
number is always the real one.
"""

import shutil
from pathlib import Path

from semhub.durable import rename_durably


def partial(folder: Path) -> Path:
    """An empty place to build the next generation in."""
    place = folder.with_suffix(".partial")
    shutil.rmtree(place, ignore_errors=True)
    place.mkdir()
    return place


def promote(built: Path, folder: Path) -> Path:
    """Makes a store that is whole and closed the real one."""
    newest = folder.with_suffix(f".{max(_later(folder), default=0) + 1}")
    rename_durably(built, newest)
    return newest


def settle(folder: Path) -> None:
    """Leaves only the real store, under the plain name. None of them may be open."""
    shutil.rmtree(folder.with_suffix(".partial"), ignore_errors=True)
    if later := _later(folder):
        newest = later.pop(max(later))
        for older in filter(Path.exists, (folder, *later.values())):
            shutil.rmtree(older)
        rename_durably(newest, folder)


def _later(folder: Path) -> dict[int, Path]:
    return {int(path.suffix[1:]): path for path in folder.parent.glob(f"{folder.stem}.[0-9]*")}
