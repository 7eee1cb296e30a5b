"""The configuration files of a project, as text, and whether they have changed since."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from semhub.model.errors import ConfigError, Faults, LimitError

MAX_FILE_BYTES = 16 << 20
FOLDERS = {
    "entities": (".json",),
    "flows": (".json",),
    "steps": (".json",),
    "step-definitions": (".step.json",),
    "mappings": (".json",),
    "match-options": (".json", ".xml"),
    "merge-options": (".json", ".xml"),
    "tde": (".json", ".xml", ".tdej", ".tdex"),
}
"""The endings of the files that are read in each folder, at any depth."""

_DIAGRAM = "entities/entity.layout.json"
"""Where Data Hub's modeller keeps the positions of its boxes."""

Overlay = Mapping[str, str | bytes | None]
"""What stands in for some of a project's files, by path. None hides one. Configuration is text."""


class Files(dict[str, str]):
    """Text by path, relative to the project."""

    def below(self, folder: str) -> dict[str, str]:
        return {path: self[path] for path in sorted(self) if path.startswith(f"{folder}/")}


class Watch:
    """Remembers how files and folders looked when they were read."""

    def __init__(self) -> None:
        self._seen: dict[str, tuple[int, ...] | None] = {}

    def add(self, path: Path) -> None:
        self._seen.setdefault(str(path), _look(str(path)))

    def sees_change(self) -> bool:
        return any(_look(path) != seen for path, seen in list(self._seen.items()))


def is_configuration(file: str) -> bool:
    return file != _DIAGRAM and file.lower().endswith(FOLDERS.get(file.partition("/")[0], ()))


def read_files(folder: Path, overlay: Overlay, watch: Watch, faults: Faults) -> Files:
    files = Files()
    for name in FOLDERS:
        for path in _walk(folder / name, watch):
            file = path.relative_to(folder).as_posix()
            if is_configuration(file) and file not in overlay:
                watch.add(path)
                with faults.gathering():
                    files[file] = _text(path, file)
    files.update(
        {file: text for file, text in overlay.items() if isinstance(text, str) and is_configuration(file)}
    )
    return files


def _walk(top: Path, watch: Watch) -> Iterator[Path]:
    watch.add(top)
    for folder, below, names in os.walk(top):
        below[:] = [name for name in below if not name.startswith(".")]
        for name in below:
            watch.add(Path(folder, name))
        yield from (Path(folder, name) for name in names if not name.startswith("."))


def _text(path: Path, file: str) -> str:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise LimitError(f"it is larger than {MAX_FILE_BYTES >> 20} MB", "Keep data elsewhere.", file)
        data = path.read_bytes()
        return data.decode(json.detect_encoding(data))
    except OSError as error:
        raise ConfigError(f"it cannot be read: {error.strerror}", "Check its permissions.", file) from error
    except UnicodeError as error:
        raise ConfigError(f"this is not Unicode text: {error}", "Save it as UTF-8.", file) from error


def _look(path: str) -> tuple[int, ...] | None:
    try:
        found = os.stat(path)  # noqa: PTH116 (every call of the hub pays for this)
    except OSError:
        return None
    return found.st_mtime_ns, found.st_ctime_ns, found.st_size, found.st_ino
